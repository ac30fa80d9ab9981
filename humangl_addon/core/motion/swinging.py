"""Lifts each swinging foot over whatever lies between its prints."""

from dataclasses import replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Scalars
from ..math.headings import forwards
from .footsteps import Footsteps
from .mover import Mover
from .terrain import EDGE, RESOLUTION, Terrain

# In legs: how far a swinging foot clears an edge and any other uneven ground, and the most that it is raised to.
EDGE_CLEARANCE, BUMP_CLEARANCE, MOST_CLEARANCE = 0.03, 0.008, 0.35


def over_the_ground(mover: Mover, footsteps: Footsteps, distances: Scalars, terrain: Terrain | None) -> Footsteps:
    """`distances` are those of the prints along the surveyed track."""
    places, leaving = footsteps.places, np.arange(len(distances) - 2)
    is_turning = distances[2:] == distances[:-2]
    crosses, clearances = np.zeros(len(distances), bool), np.zeros(len(distances))
    crosses[:-2] = is_turning & (np.abs(places[2:, 2] - places[:-2, 2]) > 2 * EDGE * mover.leg)
    if terrain is None or np.ptp(terrain.high) < 1e-4:
        return replace(footsteps, crosses_edge=crosses)
    swing = np.linspace(0.06, 0.94, 45)
    for side, leg in enumerate(mover.legs):
        rows = leaving[((leaving + footsteps.first) % 2 == side) & ~is_turning]
        sole = np.linspace(
            -leg.corners[:, 1].max() - RESOLUTION * leg.length, -leg.corners[:, 1].min() + RESOLUTION * leg.length, 9
        )
        starts, ends = distances[rows], distances[rows + 2]
        crosses[rows] = terrain.edges_between(side, starts, ends + sole[-1])
        crossing = replace(footsteps, crosses_edge=crosses)
        covered, height = crossing.swung(rows[:, None], swing)
        along = (starts[:, None] + (ends - starts)[:, None] * covered)[..., None] + sole
        assert footsteps.tilts is not None
        normals = rot.rotate(footsteps.tilts, rot.Z)
        grades = -rot.dot(normals, forwards(footsteps.headings)) / normals[:, 2]
        grade = grades[rows, None] + (grades[rows + 2] - grades[rows])[:, None] * covered
        # The survey is of a strip that is wider than the foot, so on a side slope it reads high.
        reads_high = [
            np.where(crosses[rows], 0, terrain.high_at(side, distances[at]) - places[at, 2]) for at in (rows, rows + 2)
        ]
        allowance = reads_high[0][:, None] * (1 - covered) + reads_high[1][:, None] * covered
        needs = (terrain.high_at(side, along) - grade[..., None] * sole).max(-1) - height - allowance
        clearances[rows] = np.clip(
            (needs / crossing.raised(rows[:, None], swing)).max(-1)
            + np.where(crosses[rows], EDGE_CLEARANCE, BUMP_CLEARANCE) * leg.length,
            0,
            MOST_CLEARANCE * leg.length,
        )
    # On stairs a foot comes down flat.
    return replace(footsteps, crosses_edge=crosses, clearances=clearances, strikes=footsteps.strikes & ~crosses)
