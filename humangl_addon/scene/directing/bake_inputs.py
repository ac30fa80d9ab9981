"""Reads everything that a performance depends on, in a form that can be compared with an earlier reading.

A reading is the same on every frame, and does not change when something is selected, hidden or renamed.
"""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.math.arrays import WorldMatrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ..animation import actions, keyframes, timeline
from ..figure import figures
from ..figure.figures import Figure, data
from ..keying import beat_strips
from ..transforms import needs_evaluation
from ..world import moving_objects
from ..world.mesh_triangles import Geometry
from ..world.ray_casting import Solid
from ..world.visibility import Visibility
from .figure_ground import FigureGround
from .targets import is_deleted

BEAT_FIELDS = ("kind", "seconds", "pose", "filepath", "stop", "style")
GESTURE_FIELDS = ("kind", "frame_start", "frame_end", "pose", "region")
DELTA_CHANNELS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
STRIP_FIELDS = (
    *("frame_start", "frame_end", "action_frame_start", "action_frame_end", "repeat", "use_reverse"),
    *("mute", "blend_type", "blend_in", "blend_out", "extrapolation"),
)
# These settings only change how a constraint or a modifier is shown.
DISPLAY_FIELDS = {"rna_type", "name", "active", "show_expanded", "enabled"}


@dataclass(frozen=True)
class SolidState:
    """The checksums and the matrices of those meshes of one object that reach into the searched space."""

    checksums: tuple[int, ...]
    matrices: WorldMatrices

    def matches(self, other: "SolidState") -> bool:
        return self.checksums == other.checksums and np.allclose(self.matrices, other.matrices, 1e-6, 1e-5)


@dataclass(frozen=True)
class Inputs:
    # A digest of the body, the beats and their targets.
    direction: str
    searched_space: Boxes
    # The keys are session ids.
    solids: dict[int, SolidState]
    # The session ids of the objects that were excluded or fully disabled.
    switched_off: frozenset[int]

    @classmethod
    def read(cls, direction: str, ground: FigureGround, searched_space: Boxes) -> "Inputs":
        near = ground.watched_solids.near(searched_space)
        states = {solid.obj.session_uid: state for solid in near if (state := _state_of(solid, searched_space))}
        return cls(direction, searched_space, states, ground.switched_off)

    def matches(self, later: "Inputs") -> bool:
        """Returns whether nothing has changed. Switching an object on or off does not count as a change."""
        removed = self.solids.keys() - later.solids.keys() - later.switched_off
        added = later.solids.keys() - self.solids.keys() - self.switched_off
        if self.direction != later.direction or removed or added:
            return False
        return all(state.matches(later.solids[uid]) for uid, state in self.solids.items() if uid in later.solids)

    def digest(self) -> str:
        """Returns a hash of the inputs. It uses no session ids, so it is the same after the file is opened again."""
        states = ((state.checksums, _rounded(state.matrices)) for state in self.solids.values())
        return _digest(self.direction, sorted(states))


def direction_digest(figure: Figure, timing: tuple[float, float], visibility: Visibility) -> str:
    stored = data(figure.root)
    rows = [(row, BEAT_FIELDS) for row in stored.beats] + [(row, GESTURE_FIELDS) for row in stored.gestures]
    return _digest(
        (stored.start_frame, timing, _placement_signature(figure.root)),
        sorted(_joint_signature(name, joint) for name, joint in figure.joints.items()),
        [[getattr(row, name) for name in names] for row, names in rows],
        [
            (_placement_signature(row.target), is_deleted(row.target, visibility)) if row.target else None
            for row, _ in rows
        ],
    )


def target_digest(obj: Object) -> str:
    return _digest(_placement_signature(obj))


def datablocks_of(root: Object) -> set[int]:
    """Returns the session ids of the datablocks that `direction_digest` reads, except the figure's own joints."""
    stored = data(root)
    targets = [row.target for row in (*stored.beats, *stored.gestures) if row.target]
    blocks: list[Any] = []
    for obj in timeline.with_dependencies([root, *targets]):
        blocks += [obj, obj.data, *(curve.id_data for curve in moving_objects.placing_curves(obj))]
    return {block.session_uid for block in blocks if block}


def _state_of(solid: Solid, searched_space: Boxes) -> SolidState | None:
    (near,) = np.nonzero(boxes.touching(solid.world_bounds, searched_space))
    local_hulls = boxes.transformed(boxes.hull(searched_space), solid.inverses[near])
    found = {row: _checksum_within(solid.geometries[row], box.tobytes()) for row, box in zip(near, local_hulls)}
    checksums = {row: checksum for row, checksum in found.items() if checksum is not None}
    return SolidState(tuple(checksums.values()), solid.matrices[list(checksums)]) if checksums else None


@lru_cache(maxsize=256)
def _checksum_within(geometry: Geometry, box: bytes) -> int | None:
    return geometry.checksum_within(np.frombuffer(box).reshape(2, 3))


def forget() -> None:
    _checksum_within.cache_clear()


def _joint_signature(name: str, joint: Object) -> Any:
    parent_part = data(joint.parent).part if figures.role(joint.parent) else ""
    # The top joint's parent inverse holds the figure's floor after Ctrl+A.
    floor = [] if parent_part else _rounded(joint.matrix_parent_inverse)
    return name, parent_part, joint.rotation_mode, floor, _rounded([joint.delta_location, data(joint).box_size])


def _placement_signature(obj: Object) -> Any:
    found = [_object_signature(each) for each in timeline.with_dependencies([obj])]
    # A constraint may depend on a mesh or a bone. A change to those shows only in the resulting matrix.
    is_constrained_and_still = needs_evaluation(obj) and not moving_objects.movers_of(obj)
    return found, _rounded(obj.matrix_world) if is_constrained_and_still else None


def _object_signature(obj: Object) -> Any:
    role, placing = figures.role(obj), moving_objects.placing_curves(obj)
    keyed = {(curve.data_path, curve.array_index) for curve in placing}
    still_channels = [
        _rounded(value)
        for path in (*actions.transform_channels(obj), *DELTA_CHANNELS)
        for index, value in enumerate(getattr(obj, path))
        if (path, index) not in keyed
    ]
    own_strip = beat_strips.strip_of(obj)
    own_action = own_strip.action if own_strip else None
    return (
        still_channels,
        _rounded(obj.matrix_parent_inverse) if obj.parent else None,
        [_fcurve_signature(curve) for curve in placing if curve.id_data != own_action],
        [[getattr(strip, name) for name in STRIP_FIELDS] for strip in actions.strips_of(obj) if strip != own_strip],
        [_settings_of(constraint) for constraint in obj.constraints],
        _data_signature(obj),
        # Another figure's trail is read instead of its baked keys, because two figures may be looking at each other.
        data(obj.parent).trail if role and figures.role(obj.parent) == figures.ROOT else None,
    )


def _fcurve_signature(curve: Any) -> Any:
    keys = [zlib.crc32(keyframes.read(curve, name).tobytes()) for name in keyframes.KEY_FIELDS if name != "type"]
    modifiers = [_settings_of(modifier) for modifier in curve.modifiers]
    driver = (curve.driver.expression, _custom_properties_of(curve.driver)) if curve.driver else None
    return curve.data_path, curve.array_index, curve.mute, curve.extrapolation, keys, modifiers, driver


def _custom_properties_of(driver: Any) -> list[Any]:
    """Returns the keys of each custom property that the driver reads, or its value if it has no keys."""
    found = []
    for target in (target for variable in driver.variables for target in variable.targets):
        if target.id and target.data_path.endswith('"]'):
            animating = moving_objects.curves_on(target.id, (target.data_path,))
            found.append([_fcurve_signature(curve) for curve in animating if not curve.driver])
            with suppress(ValueError, TypeError):
                found.append([] if animating else _rounded(target.id.path_resolve(target.data_path)))
    return found


def _data_signature(obj: Any) -> Any:
    if obj.type == "CURVE":
        return obj.data.path_duration, [_spline_signature(spline) for spline in obj.data.splines[:1]]
    return obj.data.pose_position if obj.type == "ARMATURE" else None


def _spline_signature(spline: Any) -> Any:
    handles = [point[:] for each in spline.bezier_points for point in (each.handle_left, each.co, each.handle_right)]
    settings = spline.type, spline.use_cyclic_u, spline.use_endpoint_u, spline.order_u
    return settings, handles, [point.co[:] for point in spline.points]


def _settings_of(owner: Any) -> list[Any]:
    """Returns the settings of a constraint or an F-curve modifier, except those that are keyed."""
    keyed = {curve.data_path for curve in actions.curves_of(owner.id_data)}
    return [
        np.ravel(getattr(owner, field.identifier)).tolist()
        for field in owner.bl_rna.properties
        if field.type in ("BOOLEAN", "INT", "FLOAT") or (field.type == "ENUM" and not field.is_enum_flag)
        if not field.is_readonly and field.identifier not in DISPLAY_FIELDS
        if not (keyed and owner.path_from_id(field.identifier) in keyed)
    ]


def _rounded(values: Any) -> Any:
    return (np.round(np.array(values, float), 5) + 0).tolist()


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()
