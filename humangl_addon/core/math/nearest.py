"""Finds the nearest of many points, for many queries at once."""

import numpy as np

from . import rotations as rot
from .arrays import Indices, Scalars, Vectors

# A group of queries is compared with all its candidates once they make at most this many pairs.
MAX_PAIRS = 60_000


def nearest(points: Vectors, queries: Vectors, reach: float = np.inf) -> tuple[Scalars, Indices]:
    """Returns each query's distance and the row of its point. Beyond `reach`, they are infinity and −1.

    The queries are split as in a k-d tree, and each half keeps only the points that can be nearest to any of it.
    """
    distances, rows = np.full(len(queries), np.inf), np.full(len(queries), -1)
    if not len(points):
        return distances, rows
    is_near = ((queries >= points.min(0) - reach) & (queries <= points.max(0) + reach)).all(1)
    columns, pending = np.ascontiguousarray(queries.T), [(np.flatnonzero(is_near), np.arange(len(points)))]
    while pending:
        group, candidates = pending.pop()
        if not len(group):
            continue
        own = columns[:, group]
        low, high = own.min(1), own.max(1)
        centre, radius = (low + high) / 2, float(rot.length(high - low)) / 2
        offsets = points[candidates] - centre
        from_centre = rot.length(offsets)
        is_candidate = from_centre <= min(from_centre.min() + 2 * radius, reach + radius)
        candidates, offsets = candidates[is_candidate], offsets[is_candidate]
        if len(group) * len(candidates) > MAX_PAIRS and len(candidates) > 1 and radius > 0:
            axis = int((high - low).argmax())
            is_low = own[axis] < centre[axis]
            if is_low.any():
                pending += [(group[is_low], candidates), (group[~is_low], candidates)]
                continue
        if len(candidates):
            # A query's own squared length is the same for all its candidates, so it is left out.
            squares = rot.dot(offsets, offsets) - 2 * (own.T - centre) @ offsets.T
            rows[group] = candidates[squares.argmin(1)]
    (found,) = np.nonzero(rows >= 0)
    distances[found] = rot.length(queries[found] - points[rows[found]])
    rows[distances > reach], distances[distances > reach] = -1, np.inf
    return distances, rows
