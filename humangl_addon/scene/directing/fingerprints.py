"""Digests of all that a performance depends on. A root stores its own, so after an undo it knows if it is stale."""

import hashlib
import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Depsgraph, Object

from ..animation import actions, curves, keys, timeline
from ..figure import figures
from ..figure.figures import Figure, data
from ..solids import is_scenery
from . import movement, strips

BEAT_FIELDS = ("kind", "seconds", "pose", "filepath")
GESTURE_FIELDS = ("kind", "frame_start", "frame_end", "pose", "region")

# By session id, for an object's mesh and for a scene's scenery.
_meshes: dict[int, int] = {}
_scenery: dict[int, str] = {}


def forget() -> None:
    _meshes.clear()
    _scenery.clear()


def notice(depsgraph: Depsgraph) -> None:
    """Forgets what this update has changed."""
    if depsgraph.id_type_updated("SCENE") or depsgraph.id_type_updated("COLLECTION"):
        _scenery.clear()
    for update in depsgraph.updates:
        changed = update.id.original
        if isinstance(changed, Object) and _is_solid(changed) and not figures.role(changed):
            _scenery.clear()
            if update.is_updated_geometry:
                _meshes.pop(changed.session_uid, None)


def of_figure(context: Context, figure: Figure) -> str:
    scene, root, stored = context.scene, figure.root, data(figure.root)
    rows = [(row, BEAT_FIELDS) for row in stored.beats] + [(row, GESTURE_FIELDS) for row in stored.gestures]
    return _digest(
        # With the name, a copy is stale, and so gets strips of its own.
        (root.name, stored.start_frame, keys.frame_rate(scene), scene.unit_settings.scale_length, _of_place(root)),
        [_of_joint(name, joint) for name, joint in figure.joints.items()],
        [([getattr(row, name) for name in names], row.target_name, of_target(row.target)) for row, names in rows],
        [_size_of(beat.filepath) for beat in stored.beats if beat.filepath],
        _of_scenery(context),
    )


def of_target(obj: Object | None) -> str:
    if obj is None:
        return ""
    shape: Any = None
    if obj.type == "CURVE":
        shape = [_of_spline(spline) for spline in obj.data.splines[:1]]  # type: ignore[union-attr]
    elif obj.type == "ARMATURE":
        shape = obj.data.pose_position, figures.is_evaluated(obj)  # type: ignore[union-attr]
    return _digest(obj.name, _of_place(obj), shape)


def _of_joint(name: str, joint: Object) -> Any:
    sizes = joint.delta_location[:], data(joint).box_size[:]
    return name, joint.rotation_mode, sizes, joint.parent.name, strips.strip_of(joint) is None


def _of_spline(spline: Any) -> Any:
    handles = [point[:] for each in spline.bezier_points for point in (each.handle_left, each.co, each.handle_right)]
    settings = spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u
    return settings, handles, [point.co[:] for point in spline.points]


def _of_place(obj: Object) -> Any:
    """The same on every frame."""
    if not (movers := movement.movers_of(obj)):
        return _rounded(obj.matrix_world)
    return [_of_keys(each) if each in movers else _of_rest(each) for each in timeline.with_dependencies([obj])]


def _of_rest(obj: Object) -> Any:
    # Another figure's footprints stand for its performance, since two may be looking at each other.
    return _rounded(obj.matrix_basis), data(obj).trail if figures.role(obj) else None


def _of_keys(obj: Object) -> Any:
    ours = strips.strip_of(obj)
    placing = [curve for curve in movement.placing_curves(obj) if not strips.is_ours(curve.id_data)]
    keyed = [zlib.crc32(curves.read(curve, name).tobytes()) for curve in placing for name in ("co", "handle_left")]
    return keyed, [(strip.frame_start, strip.frame_end) for strip in actions.strips_of(obj) if strip != ours]


def _of_scenery(context: Context) -> str:
    if context.scene.session_uid not in _scenery:
        shown = [obj for obj in context.view_layer.objects if obj and _is_solid(obj) and not figures.role(obj)]
        shown = [obj for obj in shown if obj.visible_get() and is_scenery(obj)]
        _scenery[context.scene.session_uid] = _digest(sorted(_of_solid(context, obj) for obj in shown))
    return _scenery[context.scene.session_uid]


def _of_solid(context: Context, obj: Object) -> str:
    if obj.type == "MESH" and obj.session_uid not in _meshes:
        mesh: Any = obj.evaluated_get(context.view_layer.depsgraph).data
        points = np.empty(3 * len(mesh.vertices), np.float32)
        mesh.vertices.foreach_get("co", points)
        _meshes[obj.session_uid] = zlib.crc32(points.tobytes(), len(mesh.polygons))
    held = obj.instance_collection.all_objects if obj.instance_collection else ()
    return _digest(_of_place(obj), obj.display_type, _meshes.get(obj.session_uid), [_of_place(each) for each in held])


def _is_solid(obj: Object) -> bool:
    return obj.type == "MESH" or obj.is_instancer


def _size_of(filepath: str) -> int | None:
    try:
        return Path(bpy.path.abspath(filepath)).stat().st_size
    except (OSError, ValueError):
        return None


def _rounded(matrix: Any) -> list[float]:
    return [round(value, 5) + 0 for row in matrix for value in row]


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()
