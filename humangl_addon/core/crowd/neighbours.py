"""Finds pairs of nearby points with a uniform grid, which stays fast for very many points."""

import numpy as np

from ..math.arrays import Indices, Vectors


def close_pairs(points: Vectors, distance: float) -> tuple[Indices, Indices]:
    """Returns each pair of points that is nearer than `distance` in the XY plane, once, with the lower index first."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int)
    cells = ((points[:, :2] - points[:, :2].min(0)) / distance).astype(np.int64)
    row_length = cells[:, 1].max() + 2
    keys = cells[:, 0] * row_length + cells[:, 1]
    order = np.argsort(keys)
    keys, xy, indexes = keys[order], (points[:, 0] + 1j * points[:, 1])[order], np.arange(len(points))
    pairs = []
    # Each point is compared with the rest of its own cell and the next cell, and then with three cells of the next row.
    for first, last_key in (
        (indexes + 1, keys + 1),
        (np.searchsorted(keys, keys + row_length - 1), keys + row_length + 1),
    ):
        counts = np.searchsorted(keys, last_key, "right") - first
        one = np.repeat(indexes, counts)
        other = np.arange(len(one)) + np.repeat(first - np.cumsum(counts) + counts, counts)
        pairs.append(np.stack([one, other])[:, np.abs(xy[one] - xy[other]) < distance])
    found = order[np.concatenate(pairs, axis=1)]
    return found.min(0), found.max(0)
