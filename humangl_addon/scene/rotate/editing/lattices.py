"""The points of a lattice in Edit Mode."""

import numpy as np
from bpy.types import Context, Object

from ....core.math.arrays import Indices, LocalVectors, WorldTurns, WorldVectors
from . import active_point
from .points import EditedPoints, read


class LatticePoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, takes_all: bool) -> None:
        super().__init__(obj)
        points = self.obj.data.points
        self._everywhere, is_selected = read(points, "co_deform", 3), read(points, "select", dtype=bool)
        (self._taken,) = np.nonzero(is_selected | takes_all)
        self.starts, self.is_selected = self._everywhere[self._taken].astype(float), is_selected[self._taken]

    def active_centre(self) -> WorldVectors | None:
        return active_point.place()

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        everywhere = self._everywhere.copy()
        everywhere[self._taken[rows]] = positions
        self._set(everywhere)
        # Setting Outside has Blender work out the inner points again.
        if self.obj.data.use_outside:
            self.obj.data.use_outside = True

    def restore(self) -> None:
        self._set(self._everywhere)

    def _set(self, positions: LocalVectors) -> None:
        self.obj.data.points.foreach_set("co_deform", positions.ravel())
        self.obj.data.update_tag()
