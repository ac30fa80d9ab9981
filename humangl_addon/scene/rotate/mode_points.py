"""Finds the selected points inside an object, in the modes where only Orbit works."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bpy.types import Context
from mathutils import Vector

from ...core.math.arrays import LocalVectors, WorldVectors
from .targets import pivot_among, to_world


def pivot(context: Context) -> WorldVectors | None:
    """Returns the pivot of the selected points, or None if this mode has no selection or nothing is selected."""
    read = READERS.get(context.mode)
    if read is None:
        return None
    objects = context.objects_in_mode_unique_data or [context.view_layer.objects.active]
    points = np.concatenate([to_world(obj, np.array(list(read(obj.data))).reshape(-1, 3)) for obj in objects])
    return pivot_among(context, points, None) if len(points) else None


def _masked_vertices(mesh: Any) -> LocalVectors:
    points, is_selected = np.empty((len(mesh.vertices), 3), np.float32), np.zeros(len(mesh.vertices), bool)
    if mesh.use_paint_mask or mesh.use_paint_mask_vertex:
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.vertices.foreach_get("select", is_selected)
    return points[is_selected]


def _attribute_points(geometry: Any) -> LocalVectors:
    """Returns the selected points of hair curves or a point cloud. With no selection attribute, all are selected."""
    positions, selection = geometry.attributes.get("position"), geometry.attributes.get(".selection")
    if positions is None:
        return np.empty((0, 3))
    points = np.empty((len(positions.data), 3), np.float32)
    positions.data.foreach_get("vector", points.ravel())
    if selection is None:
        return points
    is_selected = np.array([each.value > 0 for each in selection.data], bool)
    if selection.domain == "CURVE":
        is_selected = np.repeat(is_selected, np.diff([each.value for each in geometry.curve_offset_data]))
    return np.asarray(points[is_selected])


def _stroke_points(pencil: Any) -> Iterator[Vector]:
    """Yields the selected points of Blender 4.2's Grease Pencil."""
    for layer in pencil.layers:
        if not (layer.hide or layer.lock) and (frame := layer.active_frame):
            yield from (layer.matrix_layer @ p.co for stroke in frame.strokes for p in stroke.points if p.select)


READERS: dict[str, Callable[[Any], Any]] = {
    "EDIT_GPENCIL": _stroke_points,
    **dict.fromkeys(("EDIT_CURVES", "SCULPT_CURVES", "EDIT_POINTCLOUD"), _attribute_points),
    **dict.fromkeys(("PAINT_WEIGHT", "PAINT_VERTEX", "PAINT_TEXTURE"), _masked_vertices),
}
