"""Reads and writes the heads and tails of bones in Edit Mode, with their rolls, envelopes and X-Axis Mirror."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Context, Object
from bpy.utils import flip_name

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalVectors, Table, WorldTurns, WorldVectors
from .points import EditedPoints, axes_from, read

# Each field of BoneValues has this many numbers for one bone.
FIELD_WIDTHS = (3, 3, 1, 1, 1, 1)
FLIP_X = np.array([-1, 1, 1])


class BoneValues(NamedTuple):
    """Holds the values that a rotation can change, with a row for each bone. The field names are Blender's."""

    head: Table
    tail: Table
    roll: Table
    head_radius: Table
    tail_radius: Table
    envelope_distance: Table


class BonePoints(EditedPoints):
    """The points are the selected tails, followed by the selected heads. Blender has no proportional editing here."""

    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        self._collection = self.obj.data.edit_bones
        self._bones: list[Any] = list(self._collection)
        self._row_of = {bone.name: row for row, bone in enumerate(self._bones)}
        self._saved = BoneValues(
            *(read(self._collection, name, width) for name, width in zip(BoneValues._fields, FIELD_WIDTHS))
        )
        self._axes = np.array([bone.matrix.to_3x3() for bone in self._bones]).reshape(-1, 3, 3)
        editable = [(row, bone) for row, bone in enumerate(self._bones) if _is_shown(bone) and not bone.lock]
        self._tails = np.array([row for row, bone in editable if bone.select_tail], int)
        self._heads = np.array([row for row, bone in editable if bone.select_head], int)
        self.starts = np.concatenate([self._saved.tail[self._tails], self._saved.head[self._heads]]).astype(float)
        self.is_selected = np.ones(len(self.starts), bool)

    def individual_origins(self) -> LocalVectors:
        """A bone with both ends selected rotates about its head."""
        origins, is_whole = self.starts.copy(), np.isin(self._tails, self._heads)
        origins[np.flatnonzero(is_whole)] = self._saved.head[self._tails[is_whole]]
        return origins

    def active_centre(self) -> WorldVectors | None:
        active = self._collection.active
        return self.in_world(np.array(active.head)) if active else None

    def normal_axes(self, of_active: bool) -> Bases:
        active = self._collection.active if of_active else None
        whole = np.intersect1d(self._tails, self._heads)
        selected = whole if len(whole) else np.append(self._tails, self._heads)
        rows = [self._row_of[active.name]] if active else selected
        axes = self.frames @ self._axes[rows].sum(0)
        return axes_from(axes[:, 2], axes[:, 1])

    def individual_normal_axes(self) -> Bases:
        axes = self.frames @ self._axes[np.append(self._tails, self._heads)]
        return axes_from(axes[..., 2], axes[..., 1])

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        values = BoneValues(*(saved.copy() for saved in self._saved))
        values.tail[self._tails], values.head[self._heads] = np.split(positions, [len(self._tails)])
        self._keep_connected(values)
        self._set(values)
        for row in np.union1d(self._tails, self._heads).tolist():
            values.roll[row] = self._roll_after_swing(row, values.tail[row] - values.head[row])
        if self.obj.data.use_mirror_x:
            self._mirror(values)
        self._set(values)

    def restore(self) -> None:
        self._set(self._saved)

    def _keep_connected(self, values: BoneValues) -> None:
        """Keeps connected bones joined to their parents, and scales each envelope with its bone's length."""
        for row, bone in enumerate(self._bones):
            parent = self._row_of[bone.parent.name] if bone.use_connect and bone.parent else None
            if parent is not None and _is_shown(bone.parent) and bone.parent.select_tail:
                values.head[row] = values.tail[parent]
            elif parent is not None:
                values.tail[parent] = values.head[row]
            if old_length := rot.length(self._saved.tail[row] - self._saved.head[row]):
                for sizes in (values.head_radius, values.tail_radius, values.envelope_distance):
                    sizes[row] *= rot.length(values.tail[row] - values.head[row]) / old_length
                if parent is not None:
                    values.tail_radius[parent] = values.head_radius[row]

    def _roll_after_swing(self, row: int, direction: LocalVectors) -> float:
        """Returns the new roll. As in Blender, the Z axis follows the shortest rotation to the bone's new direction."""
        bone, axes, old_roll = self._bones[row], self._axes[row], self._saved.roll[row]
        swing = rot.between(axes[:, 1], direction.astype(float))
        bone.align_roll(rot.rotate(swing, axes[:, 2]).tolist())
        return float(old_roll + rot.wrap(bone.roll - old_roll))

    def _mirror(self, values: BoneValues) -> None:
        for row, bone in enumerate(self._bones):
            twin = self._row_of.get(flip_name(bone.name), row)
            if twin == row or not (bone.select_head or bone.select_tail or bone.select):
                continue
            other = self._bones[twin]
            if bone.select_tail:
                heads = [self._row_of[child.name] for child in other.children if child.use_connect]
                values.tail[twin] = values.head[heads] = values.tail[row] * FLIP_X
                values.tail_radius[twin] = values.head_radius[heads] = values.tail_radius[row]
            if bone.select_head:
                tails = [self._row_of[other.parent.name]] if other.use_connect and other.parent else []
                values.head[twin] = values.tail[tails] = values.head[row] * FLIP_X
                values.head_radius[twin] = values.tail_radius[tails] = values.head_radius[row]
            values.roll[twin] = -values.roll[row]
            if bone.select:
                values.envelope_distance[twin] = values.envelope_distance[row]

    def _set(self, values: BoneValues) -> None:
        """Writes with `foreach_set`, because setting one bone's head directly would change other bones too."""
        for name, column in values._asdict().items():
            self._collection.foreach_set(name, column.ravel())
        self.obj.data.update_tag()


def _is_shown(bone: Any) -> bool:
    return not bone.hide and (not bone.collections or any(each.is_visible_effectively for each in bone.collections))
