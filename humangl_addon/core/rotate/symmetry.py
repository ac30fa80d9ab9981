"""Mesh Symmetry: finds the vertices that follow a vertex on the other side as its mirror image, or twin."""

from dataclasses import dataclass

import numpy as np

from ..math.arrays import Indices, LocalVectors, Mask, Scales
from ..math.nearest import nearest

# Blender uses this tolerance to find a twin, and to decide whether a vertex is on the mirror plane.
TOLERANCE = 2e-5  # local units


@dataclass(frozen=True)
class Mirroring:
    followers: Indices
    leaders: Indices
    # Each follower has −1 on the axes across which it mirrors its leader, and 1 on the others.
    signs: Scales


def twins_by_position(points: LocalVectors, asked: Mask, axis: int) -> Indices:
    """Returns the index of the point at each point's mirrored position, or −1. It searches only from `asked` points."""
    (rows,) = np.nonzero(asked)
    found = nearest(points, points[rows] * _mirror_signs(axis), TOLERANCE)[1]
    is_pair = (found >= 0) & (found != rows)
    twins = np.full(len(points), -1)
    twins[found[is_pair]], twins[rows[is_pair]] = rows[is_pair], found[is_pair]
    return twins


def twins_by_topology(count: int, edges: Indices) -> Indices:
    """Finds twins by colour refinement. Two vertices are twins if no other vertex has the same surroundings."""
    colors = np.bincount(edges.ravel(), minlength=count).astype(np.uint32)
    previous_counts, iteration = (-1, -1), 0
    while True:
        iteration, previous = iteration + 1, colors.copy()
        np.add.at(colors, edges, previous[edges[:, ::-1]] * np.uint32(iteration))
        counts = len(np.unique(colors)), int(np.count_nonzero(previous[edges[:, 0]] != previous[edges[:, 1]]))
        if counts[0] <= previous_counts[0] and counts[1] <= previous_counts[1]:
            break
        previous_counts = counts
    order = np.argsort(colors, kind="stable")
    _, starts, sizes = np.unique(colors[order], return_index=True, return_counts=True)
    first, second = order[starts[sizes == 2]], order[starts[sizes == 2] + 1]
    twins = np.full(count, -1)
    twins[first], twins[second] = second, first
    return twins


def mirroring(points: LocalVectors, is_selected: Mask, may_lead: Mask, twins: dict[int, Indices]) -> Mirroring:
    """Decides which vertices lead and which follow. The side with most of the selection leads.

    `twins` has the twin of each vertex for each mirror axis.
    """
    axes = list(twins)
    # If both sides are selected, rounding error picks the side. This sums exactly as Blender does, to pick the same.
    total = np.cumsum(np.concatenate([np.zeros((1, 3)), points[is_selected]]), axis=0, dtype=np.float32)[-1]
    sides = np.where(total >= 0, 1, -1)
    is_leading = may_lead & (points[:, axes] * sides[axes] >= -TOLERANCE).all(1)
    leaders, signs = np.full(len(points), -1), np.ones((len(points), 3))
    for axis, twin in twins.items():
        (rows,) = np.nonzero(is_leading & (twin >= 0))
        # If both twins could lead, the one with the lower index leads.
        rows = rows[(leaders[twin[rows]] < 0) & ~(is_leading[twin[rows]] & (twin[rows] < rows))]
        leaders[twin[rows]], signs[twin[rows], axis] = rows, -1
    # With several axes, a follower has followers of its own.
    for axis, twin in twins.items() if len(twins) > 1 else ():
        (rows,) = np.nonzero((twin >= 0) & (leaders >= 0) & (signs[:, axis] > 0))
        leaders[twin[rows]] = leaders[rows]
        signs[twin[rows]] = np.minimum(signs[twin[rows]], np.minimum(signs[rows], _mirror_signs(axis)))
    (followers,) = np.nonzero(leaders >= 0)
    return Mirroring(followers, leaders[followers], signs[followers])


def _mirror_signs(axis: int) -> Scales:
    return np.where(np.arange(3) == axis, -1.0, 1.0)
