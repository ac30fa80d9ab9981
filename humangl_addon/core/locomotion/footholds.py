"""Chooses where along a track the feet land, so that they stand fully on treads and take steps of a natural length."""

from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math.arrays import Scalars, Table
from ..world.walkable import MAX_STEP
from .course import Course
from .performer import Performer
from .stage import Stage
from .terrain import MIN_EDGE_HEIGHT, Terrain

CELLS_PER_STEP = 28  # cells of the search grid in one natural step
MIN_STEP_LENGTH = 0.2  # natural steps
MAX_STEP_LENGTH = 1.2  # natural steps
# The length of the first step from a stand, and of the last step before a stop.
END_STEP_LENGTH = 0.75  # natural steps
# The steps stretch to cover up to this much extra distance in all. Beyond that, one more step is added.
MAX_STRETCH = 0.3  # natural steps
# A rise takes as much effort as a level distance of this many times its height.
SLOPE_EFFORT = 0.8
STAIR_EFFORT = 3.0
# A toe stays this far from a riser, so that the foot has room to tip. A heel keeps a third of this distance.
RISER_MARGIN = 0.045  # leg lengths
# One step can comfortably rise or fall this far.
COMFORTABLE_RISE = 0.27  # leg lengths

# The weights of the search's costs. A step that is twice as long as it should be costs 1.
OVERHANG_COST = 2  # times the share of the sole that has no support
SQUARED_OVERHANG_COST = 40  # times the square of that share
RISER_COST = 4  # times the square of the share of `RISER_MARGIN` that a riser takes up
BUMP_COST = 30  # per leg length of unevenness under the sole
STEEP_COST = 200  # per leg length of rise beyond `COMFORTABLE_RISE`
IMPOSSIBLE_COST = 1e6  # for a rise that is too high to step


def footholds(
    stage: Stage, course: Course, terrain: Terrain, start: float, first_side: int, first_share: float, stops: bool
) -> Scalars:
    """Returns the distance of each step after `start`, on alternate feet. The last step is at the course's end.

    `first_share` is the first step's length in natural steps. If the figure `stops`, its last step is shorter too.
    """
    performer = stage.performer
    distances, step_counts = course.step_counts(start, course.length)
    total = step_counts[-1]
    if total < 0.5 or terrain.is_level:
        needed_steps = ceil(total + 1 - first_share + (1 - END_STEP_LENGTH) * stops - MAX_STRETCH)
        min_steps = 1 + (total > 1.5 * first_share)
        count = max(needed_steps, min_steps)
        shares = np.ones(count)
        shares += stops * stage.variation.step_drift * np.linspace(-1, 1, len(shares))
        shares[-1], shares[0] = END_STEP_LENGTH if stops else 1, first_share
        return np.asarray(np.interp(np.cumsum(shares) * total / shares.sum(), step_counts, distances))
    # Uneven ground is searched by dynamic programming, on a grid with the same number of cells in every natural step.
    cell_counts = np.linspace(0, total, max(round(CELLS_PER_STEP * total), 1) + 1)
    places = np.interp(cell_counts, step_counts, distances)
    natural_lengths = np.gradient(places, cell_counts)
    levels, costs = np.array([_landing_costs(performer, terrain, side, places) for side in (0, 1)]).swapaxes(0, 1)
    costs[:, -1] = 0
    edges = np.interp(places, terrain.distances, np.cumsum(terrain.has_edge.any(0)))
    shortest, longest = round(MIN_STEP_LENGTH * CELLS_PER_STEP), round(MAX_STEP_LENGTH * CELLS_PER_STEP)
    spans = np.arange(shortest, longest + 1)
    # For each foot and cell: the lowest cost of landing there, and the cell of the step before that one.
    best_costs, previous_cells = np.full((2, len(places)), np.inf), np.zeros((2, len(places)), int)
    best_costs[1 - first_side, 0] = 0
    for block in range(shortest, len(places), shortest):
        ends = np.arange(block, min(block + shortest, len(places)))
        origins = ends[:, None] - spans
        rises = np.abs(levels[:, ends, None] - levels[::-1, origins.clip(0)])
        are_stairs = edges[ends, None] > edges[origins.clip(0)]
        is_stopping_step = stops & (ends[:, None] == len(places) - 1)
        ideal_efforts = np.where(origins == 0, first_share, np.where(is_stopping_step, END_STEP_LENGTH, 1))
        climb_efforts = np.where(are_stairs, STAIR_EFFORT, SLOPE_EFFORT) * rises / natural_lengths[ends, None]
        efforts = spans * cell_counts[1] + climb_efforts
        candidates = best_costs[::-1, origins.clip(0)] + (efforts / ideal_efforts - 1) ** 2
        candidates += STEEP_COST * np.maximum(rises / performer.leg_length - COMFORTABLE_RISE, 0)
        is_too_high = rises > MAX_STEP * performer.leg_length
        candidates = np.where(origins < 0, np.inf, candidates + IMPOSSIBLE_COST * is_too_high)
        best_costs[:, ends] = candidates.min(-1) + costs[:, ends]
        previous_cells[:, ends] = ends - spans[candidates.argmin(-1)]
    side, cell, chosen = int(best_costs[:, -1].argmin()), len(places) - 1, []
    while cell > 0:
        chosen.append(places[cell])
        side, cell = 1 - side, previous_cells[side, cell]
    return np.array(chosen[::-1])


def _landing_costs(performer: Performer, terrain: Terrain, side: int, places: Scalars) -> tuple[Scalars, Scalars]:
    """Returns the height at which the foot would stand at each place, and the cost of standing there."""
    corners, spacing = performer.legs[side].corners, terrain.distances[1] - terrain.distances[0]
    heel, toe, margin = (
        ceil(reach / spacing) + 1
        for reach in (corners[:, 1].max(), -corners[:, 1].min(), RISER_MARGIN * performer.leg_length)
    )
    cells = np.round((places - terrain.distances[0]) / spacing).astype(int)

    def under_sole(values: Table, ahead: int = 0) -> Table:
        behind = heel + ahead // 3
        padded = np.pad(values, (behind, toe + ahead), "edge")
        return np.asarray(sliding_window_view(padded, behind + toe + ahead + 1)[cells])

    top, is_uneven = under_sole(terrain.high[side]).max(-1), under_sole(terrain.has_edge[side]).any(-1)
    overhang = (under_sole(terrain.low[side]) < top[:, None] - MIN_EDGE_HEIGHT * performer.leg_length).mean(
        -1
    ) * is_uneven
    risers = (under_sole(terrain.high[side], margin) > top[:, None] + 2 * MIN_EDGE_HEIGHT * performer.leg_length).sum(
        -1
    ) / margin
    level = np.where(is_uneven, top, terrain.high_at(side, places))
    under = under_sole(terrain.high[side])
    bumps = np.ptp(under - np.linspace(under[:, 0], under[:, -1], under.shape[1], axis=1), axis=1) * ~is_uneven
    costs = OVERHANG_COST * overhang + SQUARED_OVERHANG_COST * overhang**2 + RISER_COST * risers**2
    return level, costs + BUMP_COST * bumps / performer.leg_length
