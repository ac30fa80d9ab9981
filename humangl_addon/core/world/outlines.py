"""An outline is the rectangle around an object, as seen from above."""

from typing import NamedTuple

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Scalars, Vectors


class Outline(NamedTuple):
    # The centre is at height zero.
    centre: Vectors
    # (2, 3): the directions of the sides.
    axes: Vectors
    half_size: Scalars

    @classmethod
    def of_corners(cls, corners: Vectors) -> "Outline":
        """`corners` are the eight corners of a bounding box, in Blender's order."""
        centre = corners.mean(0) * (1, 1, 0)
        # These lead from the first corner to its neighbours.
        edges = (corners[[4, 3, 1]] - corners[0]) * (1, 1, 0)
        along = rot.unit(edges[rot.length(edges).argmax()]) if edges.any() else rot.X
        axes = np.array([along, rot.cross(rot.Z, along)])
        return cls(centre, axes, np.abs((corners - centre) @ axes.T).max(0))

    def nearest(self, points: Vectors, margin: float = 0.0) -> Vectors:
        """Returns the nearest points that are at least `margin` inside the outline, at height zero."""
        slack = np.maximum(self.half_size - margin, 0)
        return np.asarray(self.centre + np.clip((points - self.centre) @ self.axes.T, -slack, slack) @ self.axes)

    def distances(self, points: Vectors) -> Scalars:
        return rot.length((self.nearest(points) - points)[..., :2])
