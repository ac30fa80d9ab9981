"""What a figure stands on, in its model space."""

from dataclasses import dataclass

import numpy as np

from ..ik.leg_ik import Leg
from ..math import rotations as rot
from ..math.arrays import Angles, ModelRotations, ModelVectors, Scalars

# In legs: the highest step, up or down. Anything higher is a wall or a table, and anything deeper a drop.
HIGHEST_STEP = 0.45
# In legs: a sole that is this near to the ground is on it.
TOUCHING = 0.002
# Anything steeper is an edge.
STEEPEST_SLOPE = np.radians(32)
SOLE_SAMPLES, OVERHANG_SAMPLES = 9, 80


@dataclass(frozen=True)
class Casts:
    """For each ray. One that misses has an infinite distance."""

    distances: Scalars
    normals: ModelVectors
    names: list[str]


@dataclass(frozen=True)
class Footprint:
    """`place` is where the sole is under the ankle, and `tilt` takes a level foot to the ground's slope."""

    side: int
    place: ModelVectors
    heading: float
    tilt: ModelRotations
    # How far the toe sticks out over an edge.
    overhang: float = 0.0


class Ground:
    """A level floor at zero. A scene's meshes override `cast`."""

    # The root's floor also hides whatever is under it, unless the figure starts on a mesh.
    lowest = 0.0
    # Whether a wall stops a figure.
    has_obstacles = True

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> Casts:
        """`origins` is (rays, 3). Distances are in lengths of `directions`."""
        return Casts(np.full(len(origins), np.inf), np.zeros((len(origins), 3)), [""] * len(origins))

    def start_on(self, leg: float) -> None:
        is_on_a_mesh = np.isfinite(
            self.cast(HIGHEST_STEP * leg * rot.Z[None], -rot.Z, 2 * HIGHEST_STEP * leg).distances[0]
        )
        self.lowest = -np.inf if is_on_a_mesh else 0.0

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        """At points that are within a step of it. What is higher above them is no ground."""
        origins = near.reshape(-1, 3) + HIGHEST_STEP * leg * rot.Z
        found = origins[:, 2] - self.cast(origins, -rot.Z).distances
        found = np.where(np.isfinite(found) | (origins[:, 2] < 0), np.maximum(found, self.lowest), 0)
        return np.asarray(found.reshape(near.shape[:-1]))

    def footprints(self, leg: Leg, side: int, near: ModelVectors, headings: Angles) -> list[Footprint]:
        """A foot lies along a slope, and level on the upper side of an edge."""
        if not len(near):
            return []
        (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
        sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, SOLE_SAMPLES)])
        offsets = rot.rotate(rot.about(rot.Z, headings)[:, None], sole)
        heights = self.heights(near[:, None] + offsets, leg.length)
        heights = np.maximum(heights, near[:, 2:] - HIGHEST_STEP * leg.length)
        corners, by_side = [0, SOLE_SAMPLES - 1, SOLE_SAMPLES, -1], heights.reshape(-1, 2, SOLE_SAMPLES)
        along, across = (
            np.abs(np.diff(by_side)) * (SOLE_SAMPLES - 1) / (heel - toe),
            np.abs(np.diff(by_side, axis=1)) / (left - right),
        )
        is_slope = np.maximum(along.max((1, 2)), across.max((1, 2))) < np.tan(STEEPEST_SLOPE)
        slopes = heights[:, corners] @ np.linalg.pinv(sole[corners] + rot.Z).T * (1, 1, 0) * is_slope[:, None]
        levels = (heights - slopes @ sole.T).max(-1)
        tilts = rot.between(rot.Z, rot.Z - rot.rotate(rot.about(rot.Z, headings), slopes))
        # On a slope it is the ankle, not the sole under it, that is over the point.
        normals = rot.rotate(tilts, rot.Z)
        places = (
            near * (1, 1, 0) + np.outer(levels, rot.Z) + leg.corners[:, 2].min() * (normals - rot.Z / normals[:, 2:])
        )
        overhangs = np.zeros(len(near))
        for row in np.flatnonzero(~is_slope & (by_side[..., -1].max(-1) < levels - TOUCHING * leg.length)):
            backs = np.linspace(0, heel - toe, OVERHANG_SAMPLES)
            lines = sole[corners[1::2]] + backs[:, None, None] * rot.Y
            under = self.heights(near[row] + rot.rotate(rot.about(rot.Z, headings[row]), lines), leg.length)
            is_held = under.max(-1) > levels[row] - TOUCHING * leg.length
            overhangs[row] = backs[max(is_held.argmax() - 1, 0)]
        return [Footprint(side, *each) for each in zip(places, headings.tolist(), tilts, overhangs.tolist())]


class Unbroken(Ground):
    """Another ground, for a motion that cannot be refused. It has no walls, and goes on level over every drop."""

    has_obstacles = False

    def __init__(self, ground: Ground) -> None:
        self._ground, self.lowest = ground, ground.lowest

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> Casts:
        return self._ground.cast(origins, directions, reach)

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        origins = near.reshape(-1, 3) + HIGHEST_STEP * leg * rot.Z
        found = origins[:, 2] - self.cast(origins, -rot.Z, 2 * HIGHEST_STEP * leg).distances
        found = np.maximum(found, self.lowest).reshape(near.shape[:-1])
        return np.asarray(np.where(np.abs(found - near[..., 2]) <= HIGHEST_STEP * leg, found, near[..., 2]))


class Level(Ground):
    """An endless level floor at any height."""

    def __init__(self, height: float) -> None:
        self.lowest = height

    def heights(self, near: ModelVectors, leg: float) -> Scalars:
        return np.full(near.shape[:-1], self.lowest)
