"""The elements of a metaball in Edit Mode. Each has a rotation as well as a place."""

import numpy as np
from bpy.types import Context, Object

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalRotations, LocalVectors, WorldTurns, WorldVectors
from .points import EditedPoints, axes_from, read


class MetaballPoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, takes_all: bool) -> None:
        super().__init__(obj)
        self._elements = self.obj.data.elements
        self._places, self._rotations = read(self._elements, "co", 3), read(self._elements, "rotation", 4)
        is_selected = read(self._elements, "select", dtype=bool)
        (self._taken,) = np.nonzero(is_selected | takes_all)
        self.starts, self.is_selected = self._places[self._taken].astype(float), is_selected[self._taken]

    def individual_origins(self) -> LocalVectors:
        return self.starts

    def active_centre(self) -> WorldVectors | None:
        active = self._elements.active
        return self.in_world(np.array(active.co)) if active else None

    def normal_axes(self, of_active: bool) -> Bases:
        active = self._elements.active if of_active else None
        rotations = np.array([active.rotation]) if active else self._rotations[self._taken[self.is_selected]]
        axes = self.frames @ rot.to_matrix(rot.unit(rotations)).sum(0)
        return axes_from(axes[:, 2], axes[:, 1])

    def individual_normal_axes(self) -> Bases:
        axes = self.frames @ rot.to_matrix(rot.unit(self._rotations[self._taken]))
        return axes_from(axes[..., 2], axes[..., 1])

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        places, rotations, taken = self._places.copy(), self._rotations.copy(), self._taken[rows]
        local_turns = np.linalg.pinv(self.frames) @ rot.to_matrix(rot.exp(turns)) @ self.frames
        places[taken], rotations[taken] = positions, rot.multiply(rot.from_matrix(local_turns), rotations[taken])
        self._set(places, rotations)

    def restore(self) -> None:
        self._set(self._places, self._rotations)

    def _set(self, places: LocalVectors, rotations: LocalRotations) -> None:
        self._elements.foreach_set("co", places.ravel())
        self._elements.foreach_set("rotation", rotations.ravel())
        self.obj.data.update_tag()
