"""Reads and writes the points of Grease Pencil strokes in Edit Mode, from Blender 4.3."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix

from ....core.math.arrays import Indices, LocalVectors, Scalars, Table, WorldTurns, WorldVectors
from ....core.rotate import connected_distances
from .points import EditedPoints, read

# This maps each attribute that holds a position to the attribute that holds its selection.
POSITION_ATTRIBUTES = {
    "handle_left": ".selection_handle_left",
    "position": ".selection",
    "handle_right": ".selection_handle_right",
}
BEZIER = 2  # Blender's value of the `curve_type` attribute for a Bézier stroke


class _Drawing:
    """Holds one drawing. Its arrays are (points, 3, …), for the left handle, the point and the right handle."""

    def __init__(self, obj: Any, layer: Any, frame: Any, include_unselected: bool) -> None:
        self.layer, self.frame_number, self.drawing = layer, frame.frame_number, frame.drawing
        self.to_world = np.array(_layer_to_world(obj, layer))[:3, :3]
        self.offsets = read(self.drawing.curve_offsets, "value", dtype=np.int32)
        self.strokes = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        self.names = [name for name in POSITION_ATTRIBUTES if name in self.drawing.attributes]
        self.starts = np.stack([self._attribute(name, np.zeros(3, np.float32)) for name in POSITION_ATTRIBUTES], axis=1)
        is_bezier = self._attribute("curve_type", np.int32(0)) == BEZIER
        locked = [number for number, slot in enumerate(obj.material_slots) if _is_locked(slot.material)]
        is_editable = ~np.isin(self._attribute("material_index", np.int32(0)), locked)
        exists = is_editable[:, None] & (is_bezier[:, None] | [False, True, False])
        picked = np.stack(
            [self._attribute(name, np.bool_(name == ".selection")) for name in POSITION_ATTRIBUTES.values()], axis=1
        )
        # The handles of a selected point move with it.
        self.is_selected = exists & (picked | picked[:, 1:2])
        self.is_included = exists if include_unselected else self.is_selected
        self.is_closed = self._attribute("cyclic", np.bool_(False))

    def write(self, positions: LocalVectors) -> None:
        for column, name in enumerate(POSITION_ATTRIBUTES):
            if name in self.names:
                self.drawing.attributes[name].data.foreach_set(
                    "vector", positions[:, column].astype(np.float32).ravel()
                )
        self.drawing.tag_positions_changed()

    def _attribute(self, name: str, default: Any) -> Table:
        """Returns an attribute's value at each point, or `default` if the drawing lacks the attribute."""
        if (attribute := self.drawing.attributes.get(name)) is None:
            return np.broadcast_to(default, (len(self.strokes), *np.shape(default)))
        if attribute.data_type == "FLOAT_VECTOR":
            return read(attribute.data, "vector", 3)
        dtype = {"BOOLEAN": bool, "FLOAT": np.float32}.get(attribute.data_type, np.int32)
        values = read(attribute.data, "value", dtype=dtype)
        return (values[self.strokes] if attribute.domain == "CURVE" else values).astype(default.dtype)


class DrawingPoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        found = (
            _Drawing(obj, layer, frame, include_unselected) for layer, frame in _edited_frames(context, self.obj.data)
        )
        self._drawings = [drawing for drawing in found if drawing.is_included.any()]
        counts = [int(drawing.is_included.sum()) for drawing in self._drawings]
        self._split_rows = np.cumsum(counts, dtype=int)[:-1]
        self.starts = np.concatenate([np.zeros((0, 3)), *(each.starts[each.is_included] for each in self._drawings)])
        self.is_selected = np.concatenate([np.zeros(0, bool), *(e.is_selected[e.is_included] for e in self._drawings)])
        self.frames = np.repeat(np.reshape([each.to_world for each in self._drawings], (-1, 3, 3)), counts, axis=0)
        self._scene: Any = context.scene

    def active_centre(self) -> WorldVectors | None:
        """A drawing has no active point. From Blender 4.4, the object's origin is used instead."""
        return self.matrix[:3, 3] if bpy.app.version >= (4, 4) else None

    def individual_origins(self) -> LocalVectors | None:
        """From Blender 4.4, each stroke's selected points rotate about their mean."""
        if bpy.app.version < (4, 4):
            return None
        origins = self.starts.copy()
        for rows, _ in self._strokes():
            if (is_selected := self.is_selected[rows]).any():
                origins[rows] = self.starts[rows[is_selected]].mean(0)
        return origins

    def shares_origins(self) -> bool:
        return True

    def connected_distances(self, reach: float) -> tuple[Scalars, Indices]:
        distances = np.empty(len(self.starts))
        for rows, is_closed in self._strokes():
            distances[rows] = connected_distances.along_line(self.starts[rows], self.is_selected[rows], is_closed)
        return distances, np.arange(len(distances))

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        all_positions = self.starts.copy()
        all_positions[rows] = positions
        for drawing, included_positions in zip(self._drawings, np.split(all_positions, self._split_rows)):
            drawing_positions = drawing.starts.astype(float)
            drawing_positions[drawing.is_included] = included_positions
            drawing.write(drawing_positions)
        self._latest = rows, positions
        self.obj.data.update_tag()

    def restore(self) -> None:
        for drawing in self._drawings:
            drawing.write(drawing.starts)
        self.obj.data.update_tag()

    def finish(self) -> None:
        """With Auto Keying on, this moves the rotation into a copy of the drawing on the current frame."""
        settings, now = self._scene.tool_settings, self._scene.frame_current
        if not settings.use_keyframe_insert_auto or settings.use_grease_pencil_multi_frame_editing:
            return
        self.restore()
        for each in self._drawings:
            if each.frame_number != now and each.is_selected.any():
                each.drawing = each.layer.frames.copy(each.frame_number, now).drawing
        self.write(*self._latest, np.zeros(3))

    def _strokes(self) -> Iterator[tuple[Indices, bool]]:
        """Yields the rows of each stroke, and whether the stroke is closed."""
        for drawing, rows in zip(self._drawings, np.split(np.arange(len(self.starts)), self._split_rows)):
            points = np.nonzero(drawing.is_included)[0]
            (starts,) = np.nonzero(np.diff(drawing.strokes[points], prepend=-1))
            yield from zip(np.split(rows, starts[1:]), drawing.is_closed[points[starts]].tolist())


def _edited_frames(context: Context, pencil: Any) -> Iterator[tuple[Any, Any]]:
    settings: Any = context.scene.tool_settings
    is_multi_frame = settings.use_grease_pencil_multi_frame_editing
    for layer in filter(_is_editable, pencil.layers):
        frames = [layer.current_frame(), *(frame for frame in layer.frames if is_multi_frame and frame.select)]
        by_drawing = {frame.drawing.as_pointer(): frame for frame in frames if frame and frame.drawing}
        yield from ((layer, frame) for frame in by_drawing.values() if len(frame.drawing.strokes))


def _is_editable(node: Any) -> bool:
    """Returns whether a layer or a layer group, and every group above it, is visible and unlocked."""
    return node is None or (not (node.hide or node.lock) and _is_editable(getattr(node, "parent_group", None)))


def _is_locked(material: Any) -> bool:
    return bool(material and material.grease_pencil and (material.grease_pencil.lock or material.grease_pencil.hide))


def _layer_to_world(obj: Any, layer: Any) -> Matrix:
    parent_world: Matrix = layer.parent.matrix_world @ layer.matrix_parent_inverse if layer.parent else obj.matrix_world
    return parent_world @ Matrix(layer.matrix_local)
