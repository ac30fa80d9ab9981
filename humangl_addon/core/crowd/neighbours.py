"""Finds the points that are close together, among any number."""

import numpy as np

from ..math.arrays import Indices, Vectors


def close_pairs(points: Vectors, distance: float) -> tuple[Indices, Indices]:
    """Each pair that is nearer than this when seen from above, once, with the lower index first."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int)
    cells = ((points[:, :2] - points[:, :2].min(0)) / distance).astype(np.int64)
    row = cells[:, 1].max() + 2
    keys = cells[:, 0] * row + cells[:, 1]
    order = np.argsort(keys)
    keys, flat, own = keys[order], (points[:, 0] + 1j * points[:, 1])[order], np.arange(len(points))
    pairs = []
    # The rest of its own cell with the next one, and three cells of the next row.
    for first, last_key in ((own + 1, keys + 1), (np.searchsorted(keys, keys + row - 1), keys + row + 1)):
        counts = np.searchsorted(keys, last_key, "right") - first
        one = np.repeat(own, counts)
        other = np.arange(len(one)) + np.repeat(first - np.cumsum(counts) + counts, counts)
        pairs.append(np.stack([one, other])[:, np.abs(flat[one] - flat[other]) < distance])
    found = order[np.concatenate(pairs, axis=1)]
    return found.min(0), found.max(0)
