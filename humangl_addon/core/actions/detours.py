"""Leads a line round a seat, before the line is rounded into a track."""

from itertools import pairwise

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Table
from ..world.marks import Mark
from .seats import footprint_of


def round_about(obstacle: Mark | None, start: ModelVectors, line: ModelVectors, margin: float) -> ModelVectors:
    """The line, with the corners that take it from `start` round the obstacle, if that is in the way."""
    if obstacle is None or obstacle.corners is None:
        return line
    centre, axes, half = footprint_of(obstacle.corners)
    begin, end = ((point - centre) @ axes.T for point in (start, line[0]))

    def is_clear(a: Table, b: Table) -> bool:
        # It may be nearer than the margin at either end.
        keep = np.clip(min(float((np.abs(point) - half).max()) for point in (begin, end)) * 0.95, 0, 0.7 * margin)
        return not (np.abs(np.linspace(a, b, 200)) < half + keep).all(-1).any()

    corners = [(half + margin) * signs for signs in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
    ways = [[], *([corner] for corner in corners)]
    ways += [[corners[i], corners[(i + turn) % 4]] for i in range(4) for turn in (1, -1)]
    clear = [way for way in ways if all(is_clear(a, b) for a, b in pairwise([begin, *way, end]))]
    best = min(clear, key=lambda way: rot.length(np.diff([begin, *way, end], axis=0)).sum(), default=[])
    return np.concatenate([centre + np.reshape(best, (-1, 2)) @ axes, line])
