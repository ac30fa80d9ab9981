"""Reads and writes the elements of a metaball in Edit Mode. Each element has a rotation as well as a position."""

import numpy as np
from bpy.types import Context, Object

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalRotations, LocalVectors, WorldTurns, WorldVectors
from .points import EditedPoints, axes_from, read


class MetaballPoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        self._elements = self.obj.data.elements
        self._positions, self._rotations = read(self._elements, "co", 3), read(self._elements, "rotation", 4)
        is_selected = read(self._elements, "select", dtype=bool)
        (self._included,) = np.nonzero(is_selected | include_unselected)
        self.starts, self.is_selected = self._positions[self._included].astype(float), is_selected[self._included]

    def individual_origins(self) -> LocalVectors:
        return self.starts

    def active_centre(self) -> WorldVectors | None:
        active = self._elements.active
        return self.in_world(np.array(active.co)) if active else None

    def normal_axes(self, of_active: bool) -> Bases:
        active = self._elements.active if of_active else None
        rotations = np.array([active.rotation]) if active else self._rotations[self._included[self.is_selected]]
        axes = self.frames @ rot.to_matrix(rot.unit(rotations)).sum(0)
        return axes_from(axes[:, 2], axes[:, 1])

    def individual_normal_axes(self) -> Bases:
        axes = self.frames @ rot.to_matrix(rot.unit(self._rotations[self._included]))
        return axes_from(axes[..., 2], axes[..., 1])

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        all_positions, rotations, element_rows = self._positions.copy(), self._rotations.copy(), self._included[rows]
        local_turns = np.linalg.pinv(self.frames) @ rot.to_matrix(rot.exp(turns)) @ self.frames
        all_positions[element_rows], rotations[element_rows] = (
            positions,
            rot.multiply(rot.from_matrix(local_turns), rotations[element_rows]),
        )
        self._set(all_positions, rotations)

    def restore(self) -> None:
        self._set(self._positions, self._rotations)

    def _set(self, all_positions: LocalVectors, rotations: LocalRotations) -> None:
        self._elements.foreach_set("co", all_positions.ravel())
        self._elements.foreach_set("rotation", rotations.ravel())
        self.obj.data.update_tag()
