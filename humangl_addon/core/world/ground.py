"""The ground that a figure stands on, in the figure's model space."""

from dataclasses import dataclass

import numpy as np

from ..ik.leg_ik import Leg
from ..math import rotations as rot
from ..math.arrays import Angles, ModelRotations, ModelVectors, Scalars

# A figure can step this far up or down. Anything higher is a wall or a table, and anything deeper is a drop.
MAX_STEP_RISE = 0.45  # leg lengths
# A sole that is this close to the ground touches it.
CONTACT_TOLERANCE = 0.002  # leg lengths
# Steeper ground counts as an edge, not as a slope.
MAX_SLOPE = np.radians(32)
SOLE_SAMPLES = 9  # rays along each side of a sole
OVERHANG_SAMPLES = 80  # rays along each side of a sole, to find the edge under it


@dataclass(frozen=True)
class RayHits:
    """The results of a batch of ray casts, one for each ray. A ray that misses has an infinite distance."""

    distances: Scalars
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


class Ground:
    """A level floor at height zero. A subclass adds meshes by overriding `cast`."""

    # The height of the root's floor. Meshes below it are ignored, unless the figure starts on a mesh.
    lowest = 0.0
    # Whether a wall stops a figure.
    has_obstacles = True

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> RayHits:
        """Casts rays from `origins`, which is (rays, 3). Distances are in multiples of the length of `directions`."""
        return RayHits(np.full(len(origins), np.inf), np.zeros((len(origins), 3)), [""] * len(origins))

    def choose_floor(self, leg: float) -> None:
        """Removes the floor at height zero if the figure starts on a mesh. `leg` is the figure's leg length."""
        hits = self.cast(MAX_STEP_RISE * leg * rot.Z[None], -rot.Z, 2 * MAX_STEP_RISE * leg)
        is_on_a_mesh = np.isfinite(hits.distances[0])
        self.lowest = -np.inf if is_on_a_mesh else 0.0

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        """Returns the ground's height at each point. Surfaces more than a step above the point are ignored."""
        origins = near.reshape(-1, 3) + MAX_STEP_RISE * leg * rot.Z
        found = origins[:, 2] - self.cast(origins, -rot.Z).distances
        found = np.where(np.isfinite(found) | (origins[:, 2] < 0), np.maximum(found, self.lowest), 0)
        return np.asarray(found.reshape(near.shape[:-1]))

    def footprints(self, leg: Leg, side: int, near: ModelVectors, headings: Angles) -> list[Footprint]:
        """Places a foot at each point. It lies along a slope, and stays level on the upper side of an edge."""
        if not len(near):
            return []
        (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
        sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, SOLE_SAMPLES)])
        offsets = rot.rotate(rot.about(rot.Z, headings)[:, None], sole)
        heights = self.heights(near[:, None] + offsets, leg.length)
        heights = np.maximum(heights, near[:, 2:] - MAX_STEP_RISE * leg.length)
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


class ObstacleFreeGround(Ground):
    """Wraps a ground for a motion that must not fail. Walls are ignored, and the ground stays level over drops."""

    has_obstacles = False

    def __init__(self, ground: Ground) -> None:
        self._ground, self.lowest = ground, ground.lowest

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> RayHits:
        return self._ground.cast(origins, directions, reach)

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        origins = near.reshape(-1, 3) + MAX_STEP_RISE * leg * rot.Z
        found = origins[:, 2] - self.cast(origins, -rot.Z, 2 * MAX_STEP_RISE * leg).distances
        found = np.maximum(found, self.lowest).reshape(near.shape[:-1])
        return np.asarray(np.where(np.abs(found - near[..., 2]) <= MAX_STEP_RISE * leg, found, near[..., 2]))


class LevelGround(Ground):
    """An endless level floor at any height."""

    def __init__(self, height: float) -> None:
        self.lowest = height

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        return np.full(near.shape[:-1], self.lowest)
