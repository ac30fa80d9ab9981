"""Turns triangles into a heightfield: for each column of a grid, the floors that have headroom above them.

The method is that of Recast, by Mikko Mononen.
"""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Indices, Mask, Scalars, Table, Vectors
from .walkable import MAX_SLOPE

CELL_SIZE = 0.05  # metres
# A gentle face that is this near to the top of a column makes that top gentle.
SAME_SURFACE = 0.04  # metres
# A face that lies exactly on the border of a cell does not reach into it.
BORDER = 1e-3  # cells
# This limits the memory for a dense mesh.
MAX_PAIRS_AT_ONCE = 400_000  # pairs of a triangle and a cell


class Base(NamedTuple):
    """The level floor that a world has without any mesh."""

    # It is −∞ if there is no such floor.
    height: float
    # The floor lies under everything. Otherwise it lies only in the columns that have no mesh at or below it.
    is_everywhere: bool


class Floors(NamedTuple):
    """Each array is (layers, *shape). A column's lowest floor is in the first layer, and a missing one is NaN."""

    heights: Table
    ceilings: Table
    is_gentle: Mask


class _Spans(NamedTuple):
    """The part of a triangle that is in one column."""

    columns: Indices
    bottoms: Scalars
    tops: Scalars
    is_gentle: Mask


def floors_of(
    triangles: Vectors, shape: tuple[int, int], headroom: float, max_step: float, base: Base, cell: float = CELL_SIZE
) -> Floors:
    """`triangles` is (triangles, 3, 3), in metres from the corner of a grid that has `shape` cells along X and Y."""
    count = shape[0] * shape[1]
    spans = _with_base(_spans_of(triangles, shape, cell), count, max_step, base)
    if not len(spans.columns):
        nothing = np.full((1, *shape), np.nan, np.float32)
        return Floors(nothing, nothing, np.zeros(nothing.shape, bool))
    columns, bottoms, tops, is_gentle = spans
    bottoms, tops = bottoms.astype(float), tops.astype(float)

    # Each column is raised above the one before it, so that one running maximum serves them all.
    raises = columns * (np.ptp(tops) + np.ptp(bottoms) + 2 * headroom + 1)
    order = np.argsort(bottoms + raises)
    columns, raises, bottoms = columns[order], raises[order], bottoms[order]
    highest = np.maximum.accumulate(tops[order] + raises) - raises
    highest_gentle = np.maximum.accumulate(np.where(is_gentle, tops, -np.inf)[order] + raises) - raises
    ceilings = np.where(np.diff(columns, append=-1) == 0, np.roll(bottoms, -1), np.inf)
    (kept,) = np.nonzero(ceilings - highest >= headroom)

    layers = np.arange(len(kept)) - np.searchsorted(columns[kept], columns[kept])
    found = np.full((3, layers.max() + 1, count), np.nan, np.float32)
    found[:, layers, columns[kept]] = highest[kept], ceilings[kept], (highest - highest_gentle)[kept]
    heights, ceilings, above_gentle = found.reshape(3, -1, *shape)
    return Floors(heights, ceilings, above_gentle < SAME_SURFACE)


def _joined(groups: list[_Spans]) -> _Spans:
    return _Spans(*map(np.concatenate, zip(*groups)))


def _with_base(spans: _Spans, count: int, max_step: float, base: Base) -> _Spans:
    if not np.isfinite(base.height):
        return spans
    has_base = np.ones(count, bool)
    if base.is_everywhere:
        spans = spans._replace(bottoms=spans.bottoms.clip(base.height), tops=spans.tops.clip(base.height))
    else:
        has_base[spans.columns[spans.bottoms < base.height + max_step]] = False
    level = np.full(np.count_nonzero(has_base), base.height)
    return _joined([spans, _Spans(np.flatnonzero(has_base), level, level, np.ones(len(level), bool))])


def _spans_of(triangles: Vectors, shape: tuple[int, int], cell: float) -> _Spans:
    corners = triangles.transpose(1, 2, 0).astype(np.float32, order="C")
    (ax, ay, az), (bx, by, bz) = corners[1] - corners[0], corners[2] - corners[0]
    # These are the squared vertical and horizontal parts of each normal.
    upwards, sideways = (ax * by - ay * bx) ** 2, (ay * bz - az * by) ** 2 + (az * bx - ax * bz) ** 2
    is_gentle = sideways < np.tan(MAX_SLOPE) ** 2 * upwards
    corners[:, :2] /= cell
    lows, highs = corners.min(0), corners.max(0)
    firsts = np.floor(lows[:2] + BORDER).astype(int)
    lasts = np.maximum(np.floor(highs[:2] - BORDER).astype(int), firsts)
    firsts, lasts = np.maximum(firsts, 0), np.minimum(lasts, np.array(shape)[:, None] - 1)
    widths = np.maximum(lasts - firsts + 1, 0)
    counts = widths[0] * widths[1]
    # The bounds of a small triangle, or of a low and narrow one, are exact enough. A dense mesh has few others.
    extents = highs - lows
    is_small = (extents[:2].max(0) < 1) | ((extents[:2].min(0) < 1) & (extents[2] < SAME_SURFACE))

    parts = []
    batch_of = np.cumsum(counts) // MAX_PAIRS_AT_ONCE
    for rows in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(batch_of)) + 1):
        owners = np.repeat(rows, counts[rows])
        within = np.arange(len(owners)) - np.repeat(np.cumsum(counts[rows]) - counts[rows], counts[rows])
        # Unlike indexing, `take` keeps the pairs next to each other in memory, which makes the later steps faster.
        cells = firsts.take(owners, -1) + np.divmod(within, widths[1].take(owners))
        bottoms, tops = lows[2, owners], highs[2, owners]
        (large,) = np.nonzero(~is_small[owners])
        bottoms[large], tops[large] = _heights_in_cells(corners.take(owners[large], -1), cells.take(large, -1))
        overlaps = bottoms <= tops
        columns = cells[0] * shape[1] + cells[1]
        parts.append(_Spans(columns[overlaps], bottoms[overlaps], tops[overlaps], is_gentle[owners[overlaps]]))
    return _joined(parts)


def _heights_in_cells(corners: Table, cells: Indices) -> tuple[Scalars, Scalars]:
    """Returns the bottom and the top of each triangle within its cell. For a miss, the bottom is above the top.

    `corners` is (3 corners, 3 axes, pairs). The edges are clipped to the cell, and the face is sampled at its middle.
    """
    starts = corners - np.vstack([cells + 0.5, np.zeros(cells.shape[1])]).astype(np.float32)
    steps = np.roll(starts, -1, axis=0) - starts
    across = np.where(np.abs(steps[:, :2]) < 1e-6, np.float32(1e-6), steps[:, :2])
    # A wall on the border between two cells must not miss both by a rounding error.
    half_cell = 0.5 + 2 * BORDER
    near, far = (-half_cell - starts[:, :2]) / across, (half_cell - starts[:, :2]) / across
    enters, leaves = np.minimum(near, far).max(1).clip(0, None), np.maximum(near, far).min(1).clip(None, 1)
    ends = starts[:, 2] + steps[:, 2] * np.array([enters.clip(None, 1), leaves.clip(0, None)])
    bottoms = np.where(enters <= leaves, ends.min(0), np.inf).min(0)
    tops = np.where(enters <= leaves, ends.max(0), -np.inf).max(0)

    # The area that each edge makes with the cell's middle is the weight of the opposite corner.
    areas = starts[:, 0] * steps[:, 1] - starts[:, 1] * steps[:, 0]
    total = areas.sum(0)
    is_inside = ((areas >= 0).all(0) | (areas <= 0).all(0)) & (np.abs(total) > 1e-3)
    middles = (areas * np.roll(starts[:, 2], 1, axis=0)).sum(0) / np.where(is_inside, total, 1)
    return np.where(is_inside, np.minimum(bottoms, middles), bottoms), np.where(
        is_inside, np.maximum(tops, middles), tops
    )
