"""Finds room along X: for the twins beside their figures, and for something new among what stands there."""

from typing import Annotated

import numpy as np

from ..math.arrays import Array, Indices, Scalars, WorldMatrices

Bounds = Annotated[Array, "(..., 2, 3): the lowest and the highest corner, along the world's axes"]

TWIN_DISTANCE, TWIN_GAP = 1.15, 0.15  # of the figure's height


def bounds_by_owner(boxes: WorldMatrices, owners: Indices) -> tuple[Indices, Bounds]:
    """Each owner that has a box, in order, and the bounds of all its boxes."""
    order = np.argsort(owners, kind="stable")
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    sides = np.abs(boxes[:, :3, :3])
    centres, reaches = boxes[:, :3, 3], 0.5 * (sides[..., 0] + sides[..., 1] + sides[..., 2])
    low = np.minimum.reduceat((centres - reaches).take(order, 0), starts)
    high = np.maximum.reduceat((centres + reaches).take(order, 0), starts)
    return owners[order[starts]], np.stack([low, high], axis=1)


def around(bounds: Bounds) -> Bounds:
    """Of all those along the first axis."""
    return np.stack([bounds[..., 0, :].min(0), bounds[..., 1, :].max(0)], axis=-2)


def twin_distances(figures: Bounds, heights: Scalars) -> Scalars:
    """How far along X each twin meets no figure and no other twin. Close neighbours move as one group."""
    by_depth = np.argsort(figures[:, 0, 1])
    front, back = figures[by_depth, :, 1].T
    rows = np.zeros(len(figures), int)
    rows[by_depth[1:]] = np.cumsum(front[1:] > np.maximum.accumulate(back)[:-1])

    order = np.lexsort((figures[:, 0, 0], rows))
    distances: list[float] = []
    groups, last_row = [], -1
    start = end = tallest = 0.0
    for row, (low, high), height in zip(rows[order].tolist(), figures[order, :, 0].tolist(), heights[order].tolist()):
        if row != last_row or low > end + distances[-1]:
            last_row, start, end, tallest = row, low, high, height
            distances.append(0)
        end, tallest = max(end, high), max(tallest, height)
        distances[-1] = max(TWIN_DISTANCE * tallest, end - start + TWIN_GAP * tallest)
        groups.append(len(distances) - 1)
    return np.asarray(np.array(distances)[groups][np.argsort(order)])


def distance_to_room(wanted: Bounds, obstacles: Bounds, gap: float) -> float:
    """How far along X `wanted` must go to meet no obstacle. It stops `gap` past the last one."""
    in_lane = ((obstacles[:, 0, 1:] < wanted[1, 1:]) & (obstacles[:, 1, 1:] > wanted[0, 1:])).all(-1)
    distance = 0.0
    for low, high in sorted(obstacles[in_lane, :, 0].tolist()):
        if low < wanted[1, 0] + distance and high > wanted[0, 0] + distance:
            distance = float(high + gap - wanted[0, 0])
    return distance
