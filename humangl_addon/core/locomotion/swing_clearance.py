"""Lifts each swinging foot over whatever lies between its footprints."""

from dataclasses import replace

import numpy as np

from ..ik.leg_ik import Leg
from ..math import rotations as rot
from ..math.arrays import ArrayLike, Indices, Scalars, Table
from ..math.headings import forwards
from ..world.walkable import MAX_SLOPE
from ..world.world import World
from .footsteps import Footsteps
from .stage import Stage
from .terrain import MIN_EDGE_HEIGHT, TERRAIN_SPACING, Terrain

# A swinging foot passes this far above an edge, and this far above other uneven ground.
EDGE_CLEARANCE = 0.03  # leg lengths
BUMP_CLEARANCE = 0.008  # leg lengths
MAX_CLEARANCE = 0.35  # leg lengths
# A riser that is further ahead of the toe does not delay the foot.
RISER_LOOKAHEAD = 0.3  # leg lengths
# The share of that distance which is higher ground, times this gain, gives `Footsteps.under_riser`.
RISER_GAIN = 1.5
# A foot that turns further in one swing passes over ground that the terrain does not cover.
MAX_SURVEYED_TURN = np.radians(8)
# The clearance is checked at these times.
SWING_SAMPLES = np.linspace(0.06, 0.94, 45)  # shares of the swing


def with_swing_clearance(stage: Stage, footsteps: Footsteps, distances: Scalars, terrain: Terrain | None) -> Footsteps:
    """Adds the clearance that each swing needs. `distances` are the footprints' distances along the track."""
    leaving, is_turning = np.arange(len(distances) - 2), distances[2:] == distances[:-2]
    is_swivelling = np.abs(footsteps.headings[2:] - footsteps.headings[:-2]) > MAX_SURVEYED_TURN
    for side, leg in enumerate(stage.performer.legs):
        is_own_swing = ((leaving + footsteps.first) % 2 == side) & footsteps.moves[:-2]
        if terrain and not terrain.is_level:
            footsteps = _clear_along_track(
                leg, side, footsteps, leaving[is_own_swing & ~is_turning], distances, terrain
            )
        for row in leaving[is_own_swing & (is_turning | is_swivelling)]:
            if np.ptp(footsteps.places[max(row - 1, 0) : row + 4, 2]) > MIN_EDGE_HEIGHT * leg.length:
                footsteps = _clear_turning_swing(stage.world, leg, footsteps, np.array([row]))
    # On stairs a foot comes down flat.
    return replace(footsteps, strikes=footsteps.strikes & ~footsteps.crosses_edge)


def _clear_along_track(
    leg: Leg, side: int, footsteps: Footsteps, rows: Indices, distances: Scalars, terrain: Terrain
) -> Footsteps:
    """Raises the swings that follow the track, using the heights in the terrain."""
    places, margin = footsteps.places, TERRAIN_SPACING * leg.length
    sole = np.linspace(-leg.corners[:, 1].max() - margin, -leg.corners[:, 1].min() + margin, 9)
    starts, ends = distances[rows], distances[rows + 2]
    crosses = terrain.edges_between(side, starts, ends + sole[-1])
    ahead = terrain.high_at(side, (starts + sole[-1])[:, None] + np.linspace(0, RISER_LOOKAHEAD * leg.length, 8))
    under_riser = (ahead > places[rows, 2, None] + 2 * MIN_EDGE_HEIGHT * leg.length).mean(-1) * crosses
    footsteps = _with_rows(footsteps, rows, crosses_edge=crosses, under_riser=np.minimum(RISER_GAIN * under_riser, 1))
    covered, height = footsteps.swing_progress(rows[:, None], SWING_SAMPLES)
    normals = rot.rotate(footsteps.tilts, rot.Z)
    grades = -rot.dot(normals, forwards(footsteps.headings)) / normals[:, 2]

    def between(values: Scalars) -> Table:
        return np.asarray(values[rows, None] + (values[rows + 2] - values[rows])[:, None] * covered)

    # The terrain covers a strip that is wider than the foot, so its heights are too high on a sideways slope.
    allowance = between(terrain.high_at(side, distances) - places[:, 2]) * ~crosses[:, None]
    ground = terrain.high_at(side, between(distances)[..., None] + sole) - between(grades)[..., None] * sole
    return _with_clearances(leg, footsteps, rows, ground.max(-1) - height - allowance)


def _clear_turning_swing(world: World, leg: Leg, footsteps: Footsteps, row: Indices) -> Footsteps:
    """Raises the swing of a turning foot. It leaves the terrain's strip, so new rays are cast under its path."""
    (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
    sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, 6)])
    shares = np.linspace(0, 1, 25)
    places, headings = footsteps.between(row, shares)
    turned = rot.rotate(rot.about(rot.Z, headings)[:, None], sole)
    tilted = rot.rotate(rot.blend(footsteps.tilts[row], footsteps.tilts[row + 2], shares)[:, None], turned)
    highest = (world.heights(places[:, None] + tilted * (1, 1, 0), leg.length) - tilted[..., 2]).max(-1)
    # The ground has an edge where its height changes by more than the steepest slope can explain.
    sole_travel = rot.length(np.diff(turned + places[:, None], axis=0)[..., :2]).max(-1)
    rises = np.abs(np.diff(highest)) - np.tan(MAX_SLOPE) * sole_travel
    if rises.max() > MIN_EDGE_HEIGHT * leg.length / 2:
        is_near = (rot.length(places - places[0]) < RISER_LOOKAHEAD * leg.length / 2) | ~footsteps.crosses_edge[row]
        under_riser = max(
            highest[is_near].max() > highest[0] + MIN_EDGE_HEIGHT * leg.length, *footsteps.under_riser[row]
        )
        footsteps = _with_rows(footsteps, row, crosses_edge=True, under_riser=under_riser)
    covered, height = footsteps.swing_progress(row[:, None], SWING_SAMPLES)
    under = np.interp(covered, shares, highest)
    if footsteps.crosses_edge[row]:
        under = np.maximum(highest[1:], highest[:-1])[np.searchsorted(shares[1:-1], covered)]
    height = height - footsteps.clearances[row] * footsteps.raised(row[:, None], SWING_SAMPLES)
    return _with_clearances(leg, footsteps, row, np.where((covered > 0) & (covered < 1), under - height, 0))


def _with_clearances(leg: Leg, footsteps: Footsteps, rows: Indices, needed_lifts: Table) -> Footsteps:
    """Stores the clearances that give each foot its `needed_lifts`, which has a column for each swing sample."""
    margin = np.where(footsteps.crosses_edge[rows], EDGE_CLEARANCE, BUMP_CLEARANCE) * leg.length
    clearances = (needed_lifts / footsteps.raised(rows[:, None], SWING_SAMPLES)).max(-1) + margin
    clearances = np.clip(clearances, footsteps.clearances[rows], MAX_CLEARANCE * leg.length)
    return _with_rows(footsteps, rows, clearances=clearances)


def _with_rows(footsteps: Footsteps, rows: Indices, **columns: ArrayLike) -> Footsteps:
    """Returns a copy in which these rows of the named fields have new values."""
    changed = {name: getattr(footsteps, name).copy() for name in columns}
    for name, values in columns.items():
        changed[name][rows] = values
    return replace(footsteps, **changed)
