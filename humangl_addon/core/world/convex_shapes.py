"""Describes a part as a convex shape, with a few planes around it and a few points on it, for quick contact tests."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ..body.surfaces import Surface
from ..math import rotations as rot
from ..math.arrays import Indices, Scales, Table, Vectors

PLANE_COUNT = 64
# The points are in groups of neighbours. A test takes the deepest of each group, which supports a flat side evenly.
GROUP_COUNT = 8
POINT_COUNT = 24 * GROUP_COUNT
# Points are also taken along the edges, at most this far apart.
EDGE_SPACING = 0.015  # share of the shape's longest side
# One shape serves all sizes whose proportions are the same when rounded to this step.
PROPORTION_STEP = 0.1


@dataclass(frozen=True, eq=False)
class ConvexShape:
    """It is in the unit cube, so a matrix gives it any size."""

    # (planes, 4): a point is outside by a·x + b·y + c·z + d.
    planes: Table
    # (points, 4), with a last coordinate of 1.
    points: Table
    # The outward normal at each point.
    normals: Vectors


def of_surface(surface: Surface, size: Scales) -> ConvexShape:
    proportions = np.maximum(np.round(size / size.max() / PROPORTION_STEP), 1) * PROPORTION_STEP
    return _of_surface(surface, tuple(proportions.tolist()))


def of_points(points: Vectors, size: Scales) -> ConvexShape:
    """The points must be in the unit cube, and lie close enough together to describe the surface."""
    return _of_points(points.round(3).tobytes(), tuple((size / size.max()).round(2).tolist()))


@lru_cache(maxsize=512)
def _of_surface(surface: Surface, proportions: tuple[float, ...]) -> ConvexShape:
    pairs = {(min(a, b), max(a, b)) for face in surface.faces for a, b in zip(face, (*face[1:], face[0]))}
    starts, ends = surface.vertices[np.array(sorted(pairs)).T]
    counts = (rot.length((ends - starts) * proportions) / EDGE_SPACING).astype(int)
    # A rounded surface has its own vertices between the ends of all but its longest edges.
    points = [surface.vertices, points_along(starts, ends, counts // 4 if surface.is_smooth else counts)[0]]
    return _shape(np.concatenate(points), _planes_of(surface), np.array(proportions))


@cache
def _planes_of(surface: Surface) -> Table:
    return _planes_around(surface.vertices)


@lru_cache(maxsize=64)
def _of_points(packed: bytes, proportions: tuple[float, ...]) -> ConvexShape:
    points = np.frombuffer(packed).reshape(-1, 3)
    return _shape(points, _planes_around(points), np.array(proportions))


def points_along(starts: Vectors, ends: Vectors, counts: Indices) -> tuple[Vectors, Indices]:
    """Returns this many evenly spaced points inside each line, and the line of each point."""
    lines = np.repeat(np.arange(len(counts)), counts)
    shares = (np.arange(len(lines)) - (counts.cumsum() - counts)[lines] + 1) / (counts[lines] + 1)
    return starts[lines] + (ends - starts)[lines] * shares[:, None], lines


def _planes_around(points: Vectors) -> Table:
    """Adds one touching plane after another, each where the shape so far is furthest outside the convex hull."""
    grid = np.mgrid[-5:6, -5:6, -5:6].reshape(3, -1).T
    directions, centre = rot.unit(grid[np.abs(grid).max(1) == 5]), points.mean(0)
    reaches = np.maximum(((points - centre) @ directions.T).max(0), rot.TINY)
    # Entry [plane, ray] is one over the distance at which that ray from the centre meets that plane.
    nearness = directions @ directions.T / reaches[:, None]
    best_planes, hull_radii = nearness.argmax(0), 1 / nearness.max(0)
    chosen = np.flatnonzero(np.abs(directions).max(1) == 1).tolist()
    nearest = nearness[chosen].max(0)
    while len(chosen) < PLANE_COUNT:
        chosen.append(int(best_planes[(1 / nearest - hull_radii).argmax()]))
        nearest = np.maximum(nearest, nearness[chosen[-1]])
    return np.column_stack([directions[chosen], -reaches[chosen] - directions[chosen] @ centre])


def _shape(points: Vectors, planes: Table, proportions: Scales) -> ConvexShape:
    heights = points @ planes[:, :3].T + planes[:, 3]
    chosen = _spread_out(points * proportions, np.unique(heights.argmax(0)))
    chosen = chosen[_in_groups(points[chosen] * proportions)]
    # A point on an edge or a corner gets the mean of the normals that meet there.
    is_touching = heights[chosen] >= heights[chosen].max(1, keepdims=True) - 1e-6
    is_touching[:, np.setdiff1d(np.arange(len(planes)), np.unique(planes, axis=0, return_index=True)[1])] = False
    normals = rot.unit(is_touching @ planes[:, :3])
    return ConvexShape(planes, np.column_stack([points[chosen], np.ones(POINT_COUNT)]), normals)


def _spread_out(points: Vectors, first: Indices) -> Indices:
    """Farthest point sampling: each new point is the one that is furthest from all those before it."""
    columns, chosen, distances = np.ascontiguousarray(points.T), first.tolist(), np.full(len(points), np.inf)
    for number in range(POINT_COUNT):
        if number == len(chosen):
            chosen.append(int(distances.argmax()))
        np.minimum(distances, np.square(columns - columns[:, chosen[number], None]).sum(0), out=distances)
    return np.array(chosen)


def _in_groups(points: Vectors) -> Indices:
    """Returns an order in which each group is one corner of the shape: it is halved along each axis in turn."""
    groups = [np.arange(len(points))]
    for axis in np.argsort(-np.ptp(points, axis=0)):
        groups = [half for rows in groups for half in np.split(rows[np.argsort(points[rows, axis], kind="stable")], 2)]
    return np.concatenate(groups)
