"""A mark is an object that a figure goes to, faces or sits on."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..math.arrays import ModelMatrices, ModelVectors
from ..math.channels import transform_points


@dataclass(frozen=True)
class Mark:
    name: str
    # (points, 3): the object's origin, or the points along it if it is a curve.
    points: ModelVectors
    # (8, 3): the corners of the bounding box, in Blender's order. It is None if the object has no surface.
    corners: ModelVectors | None = None
    # The names of the mesh objects that the mark is made of.
    pieces: frozenset[str] = frozenset()
    # The object's −Y axis points this way.
    heading: float = 0.0
    # (places, 3): points of the other figures that sit or lie somewhere in the scene.
    taken: ModelVectors = field(default_factory=lambda: np.zeros((0, 3)))

    def moved(self, matrix: ModelMatrices) -> "Mark":
        corners = None if self.corners is None else transform_points(matrix, self.corners)
        return replace(self, points=transform_points(matrix, self.points), corners=corners)
