"""What is selected inside an object, in the modes where only Orbit works."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bpy.types import Context
from mathutils import Vector

from ...core.math.arrays import LocalVectors, WorldVectors
from .targets import pivot_among, to_world


def pivot(context: Context) -> WorldVectors | None:
    """None if this mode selects nothing, or nothing is selected."""
    read = READERS.get(context.mode)
    if read is None:
        return None
    objects = context.objects_in_mode_unique_data or [context.view_layer.objects.active]
    points = np.concatenate([to_world(obj, np.array(list(read(obj.data))).reshape(-1, 3)) for obj in objects])
    return pivot_among(context, points, _active_centre(context.view_layer.objects.active)) if len(points) else None


def _active_centre(obj: Any) -> WorldVectors | None:
    """Blender tells Python of no active point on a curve or lattice."""
    if obj.type == "ARMATURE" and (bone := obj.data.edit_bones.active):
        return to_world(obj, np.array(bone.head))
    if obj.type == "META" and (element := obj.data.elements.active):
        return to_world(obj, np.array(element.co))
    return None


def _bone_ends(armature: Any) -> Iterator[Vector]:
    for bone in armature.edit_bones:
        if not bone.hide and (not bone.collections or any(c.is_visible_effectively for c in bone.collections)):
            # A connected bone's head is its parent's tail.
            if bone.select_head and not (bone.use_connect and bone.parent and bone.parent.select_tail):
                yield bone.head
            if bone.select_tail:
                yield bone.tail


def _control_points(curve: Any) -> Iterator[Vector]:
    for spline in curve.splines:
        yield from (point.co.xyz for point in spline.points if point.select and not point.hide)
        for point in spline.bezier_points:
            if point.hide:
                continue
            if point.select_control_point:
                yield point.co
                continue
            if point.select_left_handle:
                yield point.handle_left
            if point.select_right_handle:
                yield point.handle_right


def _lattice_points(lattice: Any) -> Iterator[Vector]:
    return (point.co_deform for point in lattice.points if point.select)


def _metaballs(metaball: Any) -> Iterator[Vector]:
    return (element.co for element in metaball.elements if element.select and not element.hide)


def _masked_vertices(mesh: Any) -> LocalVectors:
    points, is_selected = np.empty((len(mesh.vertices), 3), np.float32), np.zeros(len(mesh.vertices), bool)
    if mesh.use_paint_mask or mesh.use_paint_mask_vertex:
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.vertices.foreach_get("select", is_selected)
    return points[is_selected]


def _attribute_points(geometry: Any) -> LocalVectors:
    """Of hair curves, a point cloud or a drawing. With no selection stored, everything is selected."""
    positions, selection = geometry.attributes.get("position"), geometry.attributes.get(".selection")
    if positions is None:
        return np.empty((0, 3))
    points = np.empty((len(positions.data), 3), np.float32)
    positions.data.foreach_get("vector", points.ravel())
    if selection is None:
        return points
    is_selected = np.array([each.value > 0 for each in selection.data], bool)
    if selection.domain == "CURVE":
        offsets = geometry.curve_offset_data if hasattr(geometry, "curve_offset_data") else geometry.curve_offsets
        is_selected = np.repeat(is_selected, np.diff([each.value for each in offsets]))
    return np.asarray(points[is_selected])


def _drawn_points(pencil: Any) -> Iterator[LocalVectors]:
    for layer in pencil.layers:
        if not (layer.hide or layer.lock) and (frame := layer.current_frame()):
            matrix = np.array(layer.matrix_local)
            yield from _attribute_points(frame.drawing) @ matrix[:3, :3].T + matrix[:3, 3]


def _stroke_points(pencil: Any) -> Iterator[Vector]:
    """Of Blender 4.2's Grease Pencil."""
    for layer in pencil.layers:
        if not (layer.hide or layer.lock) and (frame := layer.active_frame):
            yield from (layer.matrix_layer @ p.co for stroke in frame.strokes for p in stroke.points if p.select)


READERS: dict[str, Callable[[Any], Any]] = {
    "EDIT_ARMATURE": _bone_ends,
    "EDIT_LATTICE": _lattice_points,
    "EDIT_METABALL": _metaballs,
    "EDIT_GREASE_PENCIL": _drawn_points,
    "EDIT_GPENCIL": _stroke_points,
    **dict.fromkeys(("EDIT_CURVE", "EDIT_SURFACE"), _control_points),
    **dict.fromkeys(("EDIT_CURVES", "SCULPT_CURVES", "EDIT_POINTCLOUD"), _attribute_points),
    **dict.fromkeys(("PAINT_WEIGHT", "PAINT_VERTEX", "PAINT_TEXTURE"), _masked_vertices),
}
