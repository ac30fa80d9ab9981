"""Finds free space along X, for the twins beside their figures and for new objects among existing ones."""

from typing import Annotated

import numpy as np

from ..math.arrays import Array, Indices, Scalars, WorldMatrices

Bounds = Annotated[Array, "(..., 2, 3): the lowest and the highest corner, along the world's axes"]

MIN_TWIN_DISTANCE = 1.15  # fraction of the figure's height
TWIN_GAP = 0.15  # fraction of the figure's height


def bounds_by_owner(boxes: WorldMatrices, owners: Indices) -> tuple[Indices, Bounds]:
    """Returns the sorted owners that have a box, and the bounding box of each owner's boxes."""
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    sides = np.abs(boxes[:, :3, :3])
    centres, half_extents = boxes[:, :3, 3], 0.5 * (sides[..., 0] + sides[..., 1] + sides[..., 2])
    low = np.minimum.reduceat((centres - half_extents).take(order, 0), starts)
    high = np.maximum.reduceat((centres + half_extents).take(order, 0), starts)
    return owners[order[starts]], np.stack([low, high], axis=1)


def around(bounds: Bounds) -> Bounds:
    """Returns the bounding box of all the bounds along the first axis."""
    return np.stack([bounds[..., 0, :].min(0), bounds[..., 1, :].max(0)], axis=-2)


def twin_distances(figures: Bounds, heights: Scalars) -> Scalars:
    """Returns each twin's offset along X, at which it overlaps no figure and no other twin.

    Figures that are close together form a group, and their twins get the same offset.
    """
    # Figures that overlap along Y form a row.
    by_depth = np.argsort(figures[:, 0, 1])
    front, back = figures[by_depth, :, 1].T
    rows = np.zeros(len(figures), int)
    rows[by_depth[1:]] = np.cumsum(front[1:] > np.maximum.accumulate(back)[:-1])

    # Along each row, a figure starts a new group if the previous group's twins fit before it.
    order = np.lexsort((figures[:, 0, 0], rows))
    distances: list[float] = []
    groups, last_row = [], -1
    start = end = tallest = 0.0
    for row, (low, high), height in zip(rows[order].tolist(), figures[order, :, 0].tolist(), heights[order].tolist()):
        if row != last_row or low > end + distances[-1]:
            last_row, start, end, tallest = row, low, high, height
            distances.append(0)
        end, tallest = max(end, high), max(tallest, height)
        distances[-1] = max(MIN_TWIN_DISTANCE * tallest, end - start + TWIN_GAP * tallest)
        groups.append(len(distances) - 1)
    return np.asarray(np.array(distances)[groups][np.argsort(order)])


def distance_to_free_space(wanted: Bounds, obstacles: Bounds, gap: float) -> float:
    """Returns how far `wanted` must move along X to overlap no obstacle. It stops `gap` past the last obstacle."""
    in_lane = ((obstacles[:, 0, 1:] < wanted[1, 1:]) & (obstacles[:, 1, 1:] > wanted[0, 1:])).all(-1)
    distance = 0.0
    for low, high in sorted(obstacles[in_lane, :, 0].tolist()):
        if low < wanted[1, 0] + distance and high > wanted[0, 0] + distance:
            distance = float(high + gap - wanted[0, 0])
    return distance
