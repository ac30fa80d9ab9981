"""Leads a line around a seat, before the line is smoothed into a track."""

from itertools import pairwise

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Table
from ..world.marks import Mark
from .seats import ground_rectangle_of

# A line must stay this far from the obstacle, which is less than the margin of the corners that it passes through.
MIN_MARGIN_SHARE = 0.7  # share of the margin
# If an end of the line is nearer than that, the line need only keep this much of the distance of that end.
END_GAP_SHARE = 0.95
LINE_SAMPLES = 200  # points that are tested on each straight piece


def with_detour(obstacle: Mark | None, start: ModelVectors, line: ModelVectors, margin: float) -> ModelVectors:
    """Returns the line, after up to two extra points that lead from `start` around the obstacle's bounds."""
    if obstacle is None or obstacle.corners is None:
        return line
    centre, axes, half_size = ground_rectangle_of(obstacle.corners)
    begin, end = ((point - centre) @ axes.T for point in (start, line[0]))

    def is_clear(a: Table, b: Table) -> bool:
        nearest_end_gap = min(float((np.abs(point) - half_size).max()) for point in (begin, end))
        clearance = np.clip(nearest_end_gap * END_GAP_SHARE, 0, MIN_MARGIN_SHARE * margin)
        return not (np.abs(np.linspace(a, b, LINE_SAMPLES)) < half_size + clearance).all(-1).any()

    corners = [(half_size + margin) * signs for signs in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
    paths = [[], *([corner] for corner in corners)]
    paths += [[corners[i], corners[(i + turn) % 4]] for i in range(4) for turn in (1, -1)]
    clear = [path for path in paths if all(is_clear(a, b) for a, b in pairwise([begin, *path, end]))]
    best = min(clear, key=lambda path: rot.length(np.diff([begin, *path, end], axis=0)).sum(), default=[])
    return np.concatenate([centre + np.reshape(best, (-1, 2)) @ axes, line])
