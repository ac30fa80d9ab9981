"""Nearest-neighbour search for many query points at once."""

import numpy as np

from . import rotations as rot
from .arrays import Indices, Scalars, Vectors

# A group is split until it is this small, and is then searched by brute force.
MAX_PAIRS = 60_000  # pairs of a query and a candidate


def nearest(points: Vectors, queries: Vectors, reach: float = np.inf) -> tuple[Scalars, Indices]:
    """Returns the distance to each query's nearest point, and that point's row. Beyond `reach`: infinity and −1.

    The queries are split in halves, as in a k-d tree. Each half keeps only the points that can be the nearest to one of
    its queries.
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
        group_columns = columns[:, group]
        low, high = group_columns.min(1), group_columns.max(1)
        centre, radius = (low + high) / 2, float(rot.length(high - low)) / 2
        offsets = points[candidates] - centre
        from_centre = rot.length(offsets)
        is_candidate = from_centre <= min(from_centre.min() + 2 * radius, reach + radius)
        candidates, offsets = candidates[is_candidate], offsets[is_candidate]
        if len(group) * len(candidates) > MAX_PAIRS and len(candidates) > 1 and radius > 0:
            axis = int((high - low).argmax())
            is_low = group_columns[axis] < centre[axis]
            if is_low.any():
                pending += [(group[is_low], candidates), (group[~is_low], candidates)]
                continue
        if len(candidates):
            # A query's own squared length is the same for all its candidates, so it is left out.
            squared_distances = rot.dot(offsets, offsets) - 2 * (group_columns.T - centre) @ offsets.T
            rows[group] = candidates[squared_distances.argmin(1)]
    (found,) = np.nonzero(rows >= 0)
    distances[found] = rot.length(queries[found] - points[rows[found]])
    rows[distances > reach], distances[distances > reach] = -1, np.inf
    return distances, rows
