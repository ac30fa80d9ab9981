"""Places convex shapes, and finds the contacts between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Mask, Matrices, Scalars, Table, Vectors
from .convex_shapes import GROUP_COUNT, PLANE_COUNT, POINT_COUNT, ConvexShape

# A point that is outside several planes is kept outside the one that faces it, unless another is this much further.
FACING_PREFERENCE = 0.03  # metres
PLANE_TOLERANCE = 0.001  # metres
# The points of a deeper overlap would be pushed to different sides, so they all get one direction.
DEEP_OVERLAP = 0.012  # metres

# It gets the numbers of two things for each contact, and returns the least gap that they may have.
MinGaps = Callable[[Indices, Indices], Scalars]


class ContactPoints(NamedTuple):
    """Points at which two things touch, or nearly touch."""

    firsts: Indices
    seconds: Indices
    points: Vectors
    # Moving the first thing in this direction widens the gap.
    normals: Vectors
    gaps: Scalars

    @classmethod
    def joined(cls, groups: Sequence["ContactPoints"]) -> "ContactPoints":
        return cls(*map(np.concatenate, zip(NO_CONTACTS, *groups)))


NO_CONTACTS = ContactPoints(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0))


@dataclass(frozen=True)
class ShapeTable:
    """Several convex shapes as arrays. Single precision makes the large products twice as fast."""

    planes: Table
    # (shapes, 4, points)
    points: Table
    normals: Vectors

    @classmethod
    def of(cls, shapes: Sequence[ConvexShape]) -> "ShapeTable":
        planes = np.array([each.planes for each in shapes], np.float32).reshape(-1, PLANE_COUNT, 4)
        points = np.array([each.points.T for each in shapes], np.float32).reshape(-1, 4, POINT_COUNT)
        return cls(planes, points, np.array([each.normals for each in shapes]).reshape(-1, POINT_COUNT, 3))


class Colliders:
    """Convex shapes in their places. Each matrix goes from a shape's unit cube to model space, and has an inverse."""

    def __init__(self, shapes: ShapeTable, matrices: Matrices) -> None:
        self.shapes, self.matrices = shapes, matrices
        self.centres = matrices[:, :3, 3]

    @cached_property
    def inverses(self) -> Matrices:
        return np.linalg.inv(self.matrices)

    @cached_property
    def sizes(self) -> Vectors:
        """The distances between the opposite faces of each shape's box."""
        return 1 / rot.length(self.inverses[:, :3, :3])

    def planes_of(self, rows: Indices) -> Table:
        """Returns (rows, planes, 4), with unit normals."""
        planes = self.shapes.planes[rows] @ self.inverses[rows].astype(np.float32)
        return np.asarray(planes / rot.length(planes[..., :3])[..., None])

    def points_of(self, rows: Indices) -> Table:
        """Returns (rows, 4, points)."""
        return np.asarray(self.matrices[rows].astype(np.float32) @ self.shapes.points[rows])

    def contacts(self, firsts: Indices, seconds: Indices, margin: float, min_gaps: MinGaps) -> ContactPoints:
        """Returns the contacts of these pairs that have a gap of less than `margin`."""
        is_near = self._boxes_are_near(firsts, seconds, margin)
        firsts, seconds = firsts[is_near], seconds[is_near]
        is_near = self._boxes_are_near(seconds, firsts, margin)
        if not is_near.any():
            return NO_CONTACTS
        # The points of each shape are tested against the planes of the other.
        firsts, seconds = np.append(firsts[is_near], seconds[is_near]), np.append(seconds[is_near], firsts[is_near])
        planes, points = self.planes_of(seconds), self.points_of(firsts)
        heights = planes @ points
        pairs, columns = deepest_of_each_group(heights.max(1), margin)
        own, other, plane_gaps = firsts[pairs], seconds[pairs], heights[pairs, :, columns]
        outwards = rot.unit(np.einsum("ni,nij->nj", self.shapes.normals[own, columns], self.inverses[own, :3, :3]))
        normals, gaps = separating_planes(planes[pairs], plane_gaps, outwards, min_gaps(own, other))
        for pair in np.unique(pairs[gaps < -DEEP_OVERLAP]).tolist():
            normals[(pairs == pair) & (gaps < 0)] = planes[pair, heights[pair].min(1).argmax(), :3]
        return ContactPoints(own, other, points[pairs, :3, columns], normals, gaps)

    def ray_spans(self, rows: Indices, origin: Vectors, direction: Vectors, radius: float) -> tuple[Table, Vectors]:
        """Returns where a ball on this ray enters and leaves each shape, and the normals where it enters.

        For a miss, it leaves before it enters.
        """
        planes = self.planes_of(rows).astype(float)
        heights, slopes = planes @ (*origin, 1) - radius, planes[..., :3] @ direction
        distances = -heights / np.where(np.abs(slopes) < rot.TINY, rot.TINY, slopes)
        entries, exits = (
            np.where(slopes <= -rot.TINY, distances, -np.inf),
            np.where(slopes > -rot.TINY, distances, np.inf),
        )
        return np.column_stack([entries.max(1), exits.min(1)]), planes[np.arange(len(rows)), entries.argmax(1), :3]

    def _boxes_are_near(self, firsts: Indices, seconds: Indices, margin: float) -> Mask:
        """Tests the three axes of each second box as separating axes."""
        relative = np.abs(self.inverses[seconds, :3] @ self.matrices[firsts])
        apart = relative @ (-0.5, -0.5, -0.5, 1) - 0.5
        return np.asarray((apart * self.sizes[seconds]).max(-1, initial=-np.inf) < margin)


def deepest_of_each_group(gaps: Table, margin: float) -> tuple[Indices, Indices]:
    """`gaps` has a column for each point of a shape. Returns the rows and the columns of those below the margin."""
    grouped = gaps.reshape(len(gaps), GROUP_COUNT, -1)
    rows, groups = np.nonzero(grouped.min(-1) < margin)
    return rows, groups * grouped.shape[-1] + grouped[rows, groups].argmin(-1)


def separating_planes(
    planes: Table, gaps: Table, surface_normals: Vectors, min_gaps: Scalars
) -> tuple[Vectors, Scalars]:
    """Chooses the plane of a shape that keeps each point out of it. Returns that plane's normal, and the point's gap.

    The plane that a point is furthest from would often be a side of the shape, and would stop it from sliding.
    """
    rows, widest = np.arange(len(gaps)), gaps.max(1)
    is_outside = gaps >= np.minimum(min_gaps - PLANE_TOLERANCE, widest)[:, None]
    facing = np.abs(np.einsum("npi,ni->np", planes[..., :3], surface_normals))
    chosen = np.where(is_outside, gaps + FACING_PREFERENCE * facing, -np.inf).argmax(1)
    return planes[rows, chosen, :3].astype(float), np.maximum(gaps[rows, chosen], np.minimum(widest, min_gaps))
