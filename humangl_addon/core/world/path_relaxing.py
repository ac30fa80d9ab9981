"""Rounding a path cuts its corners. This pushes the rounded line sideways until it has its clearance back."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Scalars

# The points of the line are about this far apart.
SPACING = 0.1  # metres
# These sideways moves are tried.
OFFSETS = np.linspace(-0.4, 0.4, 33)  # metres
# Missing clearance costs this many times as much as moving.
CROWDING_COST = 5.0
# Each round spreads its pushes this far along the line.
SPREADS = (5, 4, 3, 3)  # points
# A smaller push is not worth making.
MIN_PUSH = 0.03  # metres


def relaxed(
    clearances_at: Callable[[ModelVectors], Scalars], points: ModelVectors, wanted: float, freedom: Scalars
) -> ModelVectors | None:
    """Returns the moved points, or None if none has to move. `freedom` is 0 for a point that must stay, or up to 1."""
    has_moved = False
    for spread in SPREADS:
        (crowded,) = np.nonzero((clearances_at(points) < wanted - MIN_PUSH) & (freedom > 0))
        if not len(crowded):
            break
        lefts = rot.unit(rot.cross(rot.Z, np.gradient(points, axis=0)))
        clearances = clearances_at(points[crowded, None] + OFFSETS[:, None] * lefts[crowded, None])
        costs = np.abs(OFFSETS) + CROWDING_COST * np.maximum(wanted - clearances, 0)
        pushes = np.zeros(len(points))
        pushes[crowded] = OFFSETS[np.where(_is_on_this_side(clearances), costs, np.inf).argmin(1)]
        pushes = (_spread(np.maximum(pushes, 0), spread) - _spread(np.maximum(-pushes, 0), spread)) * freedom
        points, has_moved = points + pushes[:, None] * lefts, has_moved or np.abs(pushes).max() > MIN_PUSH
    return points if has_moved else None


def _is_on_this_side(clearances: Scalars) -> Mask:
    """Returns which offsets can be reached from the middle one without passing through an obstacle."""
    middle = len(OFFSETS) // 2
    is_free = (clearances > 0) | (clearances[:, middle, None] == 0)
    to_the_right = np.logical_and.accumulate(is_free[:, middle::-1], axis=1)[:, :0:-1]
    return np.hstack([to_the_right, np.logical_and.accumulate(is_free[:, middle:], axis=1)])


def _spread(pushes: Scalars, reach: int) -> Scalars:
    """Returns smooth pushes, each about as large as the largest push near it."""
    widest = sliding_window_view(np.pad(pushes, reach // 2), 2 * (reach // 2) + 1).max(-1)
    window = np.hanning(2 * reach + 3)
    return np.convolve(np.pad(widest, reach + 1), window / window.sum(), "valid")
