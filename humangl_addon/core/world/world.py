"""The set as a figure sees it: rays, heights, footprints and triangles, in the figure's model space."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..ik.leg_ik import Leg
from ..math import rotations as rot
from ..math.arrays import Angles, Matrices, ModelRotations, ModelVectors, Scalars, Vectors
from ..math.channels import transform_points
from . import boxes
from .boxes import Boxes
from .walkable import MAX_SLOPE, MAX_STEP

# A sole that is this close to the ground touches it.
CONTACT_TOLERANCE = 0.002  # leg lengths
SOLE_SAMPLES = 9  # rays along each side of a sole
OVERHANG_SAMPLES = 80  # rays along each side of a sole, to find the edge under it


@dataclass(frozen=True)
class RayHits:
    """The results of a batch of ray casts, one for each ray. A miss has an infinite distance."""

    distances: Scalars
    # Each normal faces its ray.
    normals: ModelVectors
    names: list[str]


@dataclass(frozen=True)
class Footprint:
    """Where one foot stands. `place` is on the sole under the ankle, and `tilt` turns a level foot onto the slope."""

    side: int
    place: ModelVectors
    heading: float
    tilt: ModelRotations
    # How far the toe sticks out over an edge.
    overhang: float = 0.0


class Piece(NamedTuple):
    """One mesh of the set, in grid space."""

    name: str
    # Pieces with the same key have the same triangles in the same place.
    key: Hashable
    # It returns the triangles that may reach into a box, as (triangles, 3, 3).
    triangles_in: Callable[[Boxes], Vectors]


class World:
    """A level floor at height zero. A subclass adds meshes by overriding `raycast` and `pieces_in`."""

    # Where no mesh lies below a point, the ground is a level floor at this height.
    floor = 0.0
    # Meshes below this height are ignored. It is the floor's height, unless the figure starts on a mesh.
    lowest = 0.0
    # Whether a wall stops a figure.
    has_obstacles = True
    # This matrix turns about Z and translates. Grid space does not move with the root, so figures can share a grid.
    to_grid: Matrices = np.eye(4)

    def raycast(
        self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf, only: frozenset[str] = frozenset()
    ) -> RayHits:
        """Casts rays from `origins`, which is (rays, 3). Distances are in multiples of the length of `directions`.

        If `only` has the names of some objects, the rays pass through all others.
        """
        return RayHits(np.full(len(origins), np.inf), np.zeros((len(origins), 3)), [""] * len(origins))

    def pieces_in(self, box: Boxes) -> list[Piece]:
        """Returns the meshes that may reach into a box of grid space."""
        return []

    def note_searched(self, space: Boxes) -> None:
        """Records that a result depends on whatever is in these boxes. Rays record their own space."""

    def in_grid(self, points: ModelVectors) -> Vectors:
        return transform_points(self.to_grid, points)

    def in_model(self, points: Vectors) -> ModelVectors:
        return np.asarray((points - self.to_grid[:3, 3]) @ self.to_grid[:3, :3])

    def triangles_in(self, box: Boxes) -> dict[str, ModelVectors]:
        """Returns the triangles whose bounds overlap the box, as (triangles, 3, 3) under each object's name."""
        grid_box, found = boxes.transformed(box, self.to_grid), dict[str, list[ModelVectors]]()
        for piece in self.pieces_in(grid_box):
            triangles = self.in_model(piece.triangles_in(grid_box))
            found.setdefault(piece.name, []).append(triangles[boxes.overlap(boxes.around(triangles), box)])
        return {name: np.concatenate(groups) for name, groups in found.items()}

    def choose_floor(self, leg: float, max_drop: float = 0.0) -> None:
        """Starts the figure on the mesh under its root, if there is one within a step or within `max_drop`.

        `leg` is the figure's leg length.
        """
        step = MAX_STEP * leg
        height = step - float(self.raycast(step * rot.Z[None], -rot.Z, step + max(step, max_drop)).distances[0])
        self.lowest = -np.inf if np.isfinite(height) else 0.0
        self.floor = height if -np.inf < height < -step else 0.0

    def levels_under(self, points: ModelVectors) -> Scalars:
        """Returns the height of the mesh under each of (points, 3), or that of the level floor if there is none."""
        distances = self.raycast(points, -rot.Z).distances
        return np.where(np.isfinite(distances), points[:, 2] - distances, self.floor)

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        """Returns the ground's height at each point. Surfaces more than a step above the point are ignored."""
        origins = near.reshape(-1, 3) + MAX_STEP * leg * rot.Z
        found = origins[:, 2] - self.raycast(origins, -rot.Z).distances
        found = np.where(np.isfinite(found) | (origins[:, 2] < self.floor), np.maximum(found, self.lowest), self.floor)
        return np.asarray(found.reshape(near.shape[:-1]))

    def footprints(self, leg: Leg, side: int, near: ModelVectors, headings: Angles) -> list[Footprint]:
        """Places a foot at each point. It lies along a slope, and stays level on the upper side of an edge."""
        if not len(near):
            return []
        (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
        sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, SOLE_SAMPLES)])
        offsets = rot.rotate(rot.about(rot.Z, headings)[:, None], sole)
        heights = self.heights(near[:, None] + offsets, leg.length)
        heights = np.maximum(heights, near[:, 2:] - MAX_STEP * leg.length)
        corners, by_side = [0, SOLE_SAMPLES - 1, SOLE_SAMPLES, -1], heights.reshape(-1, 2, SOLE_SAMPLES)
        grades_along = np.abs(np.diff(by_side)) * (SOLE_SAMPLES - 1) / (heel - toe)
        grades_across = np.abs(np.diff(by_side, axis=1)) / (left - right)
        is_slope = np.maximum(grades_along.max((1, 2)), grades_across.max((1, 2))) < np.tan(MAX_SLOPE)
        # A least-squares plane through the four corners gives the slope. The sole then rests on the highest sample.
        slopes = heights[:, corners] @ np.linalg.pinv(sole[corners] + rot.Z).T * (1, 1, 0) * is_slope[:, None]
        levels = (heights - slopes @ sole.T).max(-1)
        tilts = rot.between(rot.Z, rot.Z - rot.rotate(rot.about(rot.Z, headings), slopes))
        # On a slope, the ankle stays over the given point, so the sole under it moves sideways.
        normals = rot.rotate(tilts, rot.Z)
        slope_shifts = leg.corners[:, 2].min() * (normals - rot.Z / normals[:, 2:])
        places = near * (1, 1, 0) + np.outer(levels, rot.Z) + slope_shifts
        overhangs = np.zeros(len(near))
        is_toe_unsupported = by_side[..., -1].max(-1) < levels - CONTACT_TOLERANCE * leg.length
        for row in np.flatnonzero(~is_slope & is_toe_unsupported):
            from_toe = np.linspace(0, heel - toe, OVERHANG_SAMPLES)
            lines = sole[corners[1::2]] + from_toe[:, None, None] * rot.Y
            under = self.heights(near[row] + rot.rotate(rot.about(rot.Z, headings[row]), lines), leg.length)
            is_supported = under.max(-1) > levels[row] - CONTACT_TOLERANCE * leg.length
            overhangs[row] = from_toe[max(is_supported.argmax() - 1, 0)]
        return [Footprint(side, *each) for each in zip(places, headings.tolist(), tilts, overhangs.tolist())]


class ObstacleFreeWorld(World):
    """Wraps a world for a motion that must not fail. Walls are ignored, and the ground stays level over drops."""

    has_obstacles = False

    def __init__(self, world: World) -> None:
        self._world, self.floor, self.lowest = world, world.floor, world.lowest

    def raycast(
        self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf, only: frozenset[str] = frozenset()
    ) -> RayHits:
        return self._world.raycast(origins, directions, reach, only)

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        origins = near.reshape(-1, 3) + MAX_STEP * leg * rot.Z
        found = origins[:, 2] - self.raycast(origins, -rot.Z, 2 * MAX_STEP * leg).distances
        found = np.maximum(found, self.lowest).reshape(near.shape[:-1])
        return np.asarray(np.where(np.abs(found - near[..., 2]) <= MAX_STEP * leg, found, near[..., 2]))


class LevelWorld(World):
    """An endless level floor at any height."""

    def __init__(self, height: float) -> None:
        self.floor = self.lowest = height

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        return np.full(near.shape[:-1], self.lowest)
