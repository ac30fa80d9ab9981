"""The place that holds a crowd: some meshes, a band along a curve, or open ground. It is in the crowd's model space."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, pi

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars, Table
from ..math.headings import forwards, leftwards
from ..world.track import Track
from ..world.walkable import EASY_STEP
from ..world.world import World

MAX_ROAD_WIDTH = 200  # metres
ROAD_STEP = 0.5  # metres
MIN_ROAD_STEPS = 80
MAX_ROAD_STEPS = 40_000
# A wider band is made of several strips, because a heightfield is slow to make from long, thin triangles.
MAX_STRIP_WIDTH = 8.0  # metres
# A curve's corners are rounded over the first of these lengths that lets the inner lane bend gently.
ROUNDING_LENGTHS = (1.5, 3.0, 4.5, 6.5, 9.0, 12.5)  # metres
# The rounding uses enough samples that the corners between them do not count as bends.
SMOOTH_SAMPLES = 160
# A mesh that is at most this far below a curve is the floor there.
MAX_CURVE_HEIGHT = 0.5  # metres
# The search for a place's heading uses at most this many vertices, and tries this many headings in each pass.
MAX_FIT_VERTICES = 2000
FIT_HEADINGS = 91


@dataclass(frozen=True)
class Place:
    # (triangles, 3, 3): people start on top of these, and stay above them.
    surface: ModelVectors
    # (triangles, 3, 3): the floor that cannot be seen, where the set has none.
    added_floor: ModelVectors
    # (triangles, 3): the painted density at each corner of the surface. With None, it is the same everywhere.
    weights: Table | None = None
    keeps_right: bool = False

    @property
    def areas(self) -> Scalars:
        """The area of each triangle as seen from above."""
        first, second, third = self.surface.swapaxes(0, 1)
        return np.asarray(np.abs(rot.cross(second - first, third - first)[:, 2]) / 2)

    def heading(self) -> float:
        """Returns the heading of the smallest rectangle around the place, so that a street may lie in any direction."""
        vertices = self.surface.reshape(-1, 3)
        sample, heading = vertices[:: len(vertices) // MAX_FIT_VERTICES + 1], 0.0
        for span in (pi / 4, pi / 180):
            headings = heading + np.linspace(-span, span, FIT_HEADINGS)
            areas = np.ptp(sample @ forwards(headings).T, axis=0) * np.ptp(sample @ leftwards(headings).T, axis=0)
            heading = float(headings[areas.argmin()])
        return heading


def on_meshes(triangles: ModelVectors, weights: Table | None) -> Place:
    if weights is not None:
        is_painted = weights.max(1) > 0
        triangles, weights = triangles[is_painted], weights[is_painted]
    return Place(triangles, np.zeros((0, 3, 3)), weights)


def open_ground(length: float, width: float) -> Place:
    ends = np.outer((-length / 2, length / 2), rot.Y)
    level = _strip(ends - width / 2 * rot.X, ends + width / 2 * rot.X).reshape(-1, 3, 3)
    return Place(level, level)


def along_curve(world: World, line: ModelVectors, is_closed: bool, width: float, bend_radius: float) -> Place:
    """Returns a band along the line. It lies on the set where that is near, and elsewhere at the line's height."""
    if width > MAX_ROAD_WIDTH:
        raise HumanGLError(f"A band along a curve is at most {MAX_ROAD_WIDTH} m wide: use a mesh for a wider crowd")
    track = _rounded(line, is_closed, bend_radius + width / 2)
    shares = np.linspace(0, 1, int(np.clip(track.distances[-1] / ROAD_STEP, MIN_ROAD_STEPS, MAX_ROAD_STEPS)))
    points, headings = track.at(shares * track.distances[-1])
    line = np.concatenate([line, line[:1]]) if is_closed else line
    distances = arc_lengths(line)
    points[:, 2] = np.interp(shares * distances[-1], distances, line[:, 2])

    drops = world.raycast(points + EASY_STEP * rot.Z, -rot.Z, EASY_STEP + MAX_CURVE_HEIGHT).distances - EASY_STEP
    is_on_set = np.isfinite(drops)
    points[is_on_set, 2] -= drops[is_on_set]
    edges = np.linspace(-width / 2, width / 2, ceil(width / MAX_STRIP_WIDTH) + 1)
    lines = points + edges[:, None, None] * leftwards(headings)
    band = np.concatenate([_strip(right, left) for right, left in pairwise(lines)], axis=1)
    is_in_the_air = ~(is_on_set[1:] & is_on_set[:-1])
    return Place(band.reshape(-1, 3, 3), band[is_in_the_air].reshape(-1, 3, 3), keeps_right=True)


def arc_lengths(points: ModelVectors) -> Scalars:
    return np.append(0, np.cumsum(rot.length(np.diff(points[:, :2], axis=0))))


def _rounded(line: ModelVectors, is_closed: bool, radius: float) -> Track:
    """Rounds the corners as little as gives this radius. If nothing does, it gives the largest radius that it can."""
    tried = list[tuple[float, Track]]()
    for rounding in ROUNDING_LENGTHS:
        if tried and (tried[-1][0] * radius <= 1 or rounding >= tried[0][1].distances[-1]):
            break
        track = Track.along(line, is_closed, rounding, SMOOTH_SAMPLES, turning=0)
        curvatures = np.abs(np.diff(track.headings)) / np.maximum(np.diff(track.distances), rot.TINY)
        tried.append((float(curvatures.max()), track))
    return min(tried, key=lambda each: each[0])[1]


def _strip(rights: ModelVectors, lefts: ModelVectors) -> ModelVectors:
    """Returns the two triangles between each pair of points and the next, as (pairs − 1, 2, 3, 3)."""
    halves = (rights[:-1], rights[1:], lefts[1:]), (rights[:-1], lefts[1:], lefts[:-1])
    return np.stack([np.stack(half, axis=1) for half in halves], axis=1)
