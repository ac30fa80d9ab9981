"""Chooses where along a track the feet come down, so that they land on treads and take steps of an easy length."""

from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math.arrays import Scalars, Table
from ..world.ground import HIGHEST_STEP
from .course import Course
from .performer import Performer
from .stage import Stage
from .terrain import EDGE, Terrain

# Of an easy step: the grid that is searched, and the shortest and the longest step.
CELLS_IN_A_STEP, SHORTEST, LONGEST = 28, 0.2, 1.2
# The first step and the last are this much of an easy one.
OPENING = 0.75
# In easy steps: the most extra distance that the steps share between them, before there is one more.
MAX_STRETCH = 0.3
# A rise tires as much as this many times its height on the level: on a slope, and on stairs.
CLIMB, STAIR_CLIMB = 0.8, 3.0
# For the share of a foot that is over nothing, for its square, and for each riser that it nearly touches.
OVERHANG_COSTS, RISER_COST = (2, 40), 4
# For each leg's length that the ground under a sole is out of true.
BUMP_COST = 30
# In legs: how far a toe keeps from a riser, so that it can tip. A heel keeps a third of that.
RISER_MARGIN = 0.045
# In legs: the most that one step rises or falls in comfort. For each leg's length more.
EASY_RISE, STEEP_COST = 0.27, 60
IMPOSSIBLE = 1e6


def footholds(
    stage: Stage, course: Course, terrain: Terrain, start: float, first_side: int, first_share: float, stops: bool
) -> Scalars:
    """The distance of each step after `start`, on alternate feet. The last is at the course's end.

    `first_share` is the first step's length in easy steps. If the figure `stops`, its last step is shorter too.
    """
    performer = stage.performer
    distances, step_counts = course.step_counts(start, course.length)
    total = step_counts[-1]
    if total < 0.5 or terrain.is_level:
        count = max(
            ceil(total + 1 - first_share + (1 - OPENING) * stops - MAX_STRETCH), 1 + (total > 1.5 * first_share)
        )
        shares = np.ones(count)
        shares += stops * stage.variation.step_drift * np.linspace(-1, 1, len(shares))
        shares[-1], shares[0] = OPENING if stops else 1, first_share
        return np.asarray(np.interp(np.cumsum(shares) * total / shares.sum(), step_counts, distances))
    # The search is by dynamic programming, on a grid that has the same number of cells in every easy step.
    cell_counts = np.linspace(0, total, max(round(CELLS_IN_A_STEP * total), 1) + 1)
    places = np.interp(cell_counts, step_counts, distances)
    easy_lengths = np.gradient(places, cell_counts)
    levels, costs = np.array([_landing_costs(performer, terrain, side, places) for side in (0, 1)]).swapaxes(0, 1)
    costs[:, -1] = 0
    edges = np.interp(places, terrain.distances, np.cumsum(terrain.has_edge.any(0)))
    shortest, longest = round(SHORTEST * CELLS_IN_A_STEP), round(LONGEST * CELLS_IN_A_STEP)
    spans = np.arange(shortest, longest + 1)
    # By the foot that lands and where: the least that it costs to get there, and where the other foot then is.
    totals, before = np.full((2, len(places)), np.inf), np.zeros((2, len(places)), int)
    totals[1 - first_side, 0] = 0
    for block in range(shortest, len(places), shortest):
        ends = np.arange(block, min(block + shortest, len(places)))
        origins = ends[:, None] - spans
        rises = np.abs(levels[:, ends, None] - levels[::-1, origins.clip(0)])
        are_stairs = edges[ends, None] > edges[origins.clip(0)]
        easy = np.where(origins == 0, first_share, np.where(stops & (ends[:, None] == len(places) - 1), OPENING, 1))
        efforts = spans * cell_counts[1] + np.where(are_stairs, STAIR_CLIMB, CLIMB) * rises / easy_lengths[ends, None]
        tried = totals[::-1, origins.clip(0)] + (efforts / easy - 1) ** 2
        tried += STEEP_COST * np.maximum(rises / performer.leg_length - EASY_RISE, 0)
        tried = np.where(origins < 0, np.inf, tried + IMPOSSIBLE * (rises > HIGHEST_STEP * performer.leg_length))
        totals[:, ends], before[:, ends] = tried.min(-1) + costs[:, ends], ends - spans[tried.argmin(-1)]
    side, cell, chosen = int(totals[:, -1].argmin()), len(places) - 1, []
    while cell > 0:
        chosen.append(places[cell])
        side, cell = 1 - side, before[side, cell]
    return np.array(chosen[::-1])


def _landing_costs(performer: Performer, terrain: Terrain, side: int, places: Scalars) -> tuple[Scalars, Scalars]:
    """The level at which that foot would stand at each place, and how badly."""
    corners, spacing = performer.legs[side].corners, terrain.distances[1] - terrain.distances[0]
    heel, toe, margin = (
        ceil(reach / spacing) + 1
        for reach in (corners[:, 1].max(), -corners[:, 1].min(), RISER_MARGIN * performer.leg_length)
    )
    cells = np.round((places - terrain.distances[0]) / spacing).astype(int)

    def around(values: Table, ahead: int = 0) -> Table:
        behind = heel + ahead // 3
        padded = np.pad(values, (behind, toe + ahead), "edge")
        return np.asarray(sliding_window_view(padded, behind + toe + ahead + 1)[cells])

    top, is_uneven = around(terrain.high[side]).max(-1), around(terrain.has_edge[side]).any(-1)
    overhang = (around(terrain.low[side]) < top[:, None] - EDGE * performer.leg_length).mean(-1) * is_uneven
    risers = (around(terrain.high[side], margin) > top[:, None] + 2 * EDGE * performer.leg_length).sum(-1) / margin
    level = np.where(is_uneven, top, terrain.high_at(side, places))
    under = around(terrain.high[side])
    bumps = np.ptp(under - np.linspace(under[:, 0], under[:, -1], under.shape[1], axis=1), axis=1) * ~is_uneven
    costs = OVERHANG_COSTS[0] * overhang + OVERHANG_COSTS[1] * overhang**2 + RISER_COST * risers**2
    return level, costs + BUMP_COST * bumps / performer.leg_length
