"""Reads and writes the points of a lattice in Edit Mode."""

import numpy as np
from bpy.types import Context, Object

from ....core.math.arrays import Indices, LocalVectors, WorldTurns, WorldVectors
from . import active_point
from .points import EditedPoints, read


class LatticePoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        points = self.obj.data.points
        self._all_starts, is_selected = read(points, "co_deform", 3), read(points, "select", dtype=bool)
        (self._included,) = np.nonzero(is_selected | include_unselected)
        self.starts, self.is_selected = self._all_starts[self._included].astype(float), is_selected[self._included]

    def active_centre(self) -> WorldVectors | None:
        return active_point.position()

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        all_positions = self._all_starts.copy()
        all_positions[self._included[rows]] = positions
        self._set(all_positions)
        # Setting the Outside option makes Blender recompute the inner points.
        if self.obj.data.use_outside:
            self.obj.data.use_outside = True

    def restore(self) -> None:
        self._set(self._all_starts)

    def _set(self, positions: LocalVectors) -> None:
        self.obj.data.points.foreach_set("co_deform", positions.ravel())
        self.obj.data.update_tag()
