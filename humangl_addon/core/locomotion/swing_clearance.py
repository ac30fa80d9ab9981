"""Lifts each swinging foot over whatever lies between its prints."""

from dataclasses import replace

import numpy as np

from ..ik.leg_ik import Leg
from ..math import rotations as rot
from ..math.arrays import ArrayLike, Indices, Scalars, Table
from ..math.headings import forwards
from ..world.ground import STEEPEST_SLOPE, Ground
from .footsteps import Footsteps
from .stage import Stage
from .terrain import EDGE, RESOLUTION, Terrain

# In legs: how far a swinging foot clears an edge and any other uneven ground, and the most that it is raised to.
EDGE_CLEARANCE, BUMP_CLEARANCE, MOST_CLEARANCE = 0.03, 0.008, 0.35
# In legs: a riser that is further ahead of the toe does not hold the foot back.
RISER_NEAR = 0.3
# A foot that turns further than this in one swing sweeps ground that was not surveyed.
SWIVEL = np.radians(25)
SWING = np.linspace(0.06, 0.94, 45)


def over_the_ground(stage: Stage, footsteps: Footsteps, distances: Scalars, terrain: Terrain | None) -> Footsteps:
    """`distances` are those of the prints along the surveyed track."""
    leaving, is_turning = np.arange(len(distances) - 2), distances[2:] == distances[:-2]
    is_swivelling = np.abs(footsteps.headings[2:] - footsteps.headings[:-2]) > SWIVEL
    for side, leg in enumerate(stage.performer.legs):
        is_its = ((leaving + footsteps.first) % 2 == side) & footsteps.moves[:-2]
        if terrain and not terrain.is_level:
            footsteps = _along_the_track(leg, side, footsteps, leaving[is_its & ~is_turning], distances, terrain)
        for row in leaving[is_its & (is_turning | is_swivelling)]:
            if np.ptp(footsteps.places[max(row - 1, 0) : row + 4, 2]) > EDGE * leg.length:
                footsteps = _on_the_spot(stage.ground, leg, footsteps, np.array([row]))
    # On stairs a foot comes down flat.
    return replace(footsteps, strikes=footsteps.strikes & ~footsteps.crosses_edge)


def _along_the_track(
    leg: Leg, side: int, footsteps: Footsteps, rows: Indices, distances: Scalars, terrain: Terrain
) -> Footsteps:
    places, spare = footsteps.places, RESOLUTION * leg.length
    sole = np.linspace(-leg.corners[:, 1].max() - spare, -leg.corners[:, 1].min() + spare, 9)
    starts, ends = distances[rows], distances[rows + 2]
    crosses = terrain.edges_between(side, starts, ends + sole[-1])
    ahead = terrain.high_at(side, (starts + sole[-1])[:, None] + np.linspace(0, RISER_NEAR * leg.length, 8))
    under_riser = (ahead > places[rows, 2, None] + 2 * EDGE * leg.length).mean(-1) * crosses
    footsteps = _with(footsteps, rows, crosses_edge=crosses, under_riser=np.minimum(1.5 * under_riser, 1))
    covered, height = footsteps.swung(rows[:, None], SWING)
    normals = rot.rotate(footsteps.tilts, rot.Z)
    grades = -rot.dot(normals, forwards(footsteps.headings)) / normals[:, 2]

    def between(values: Scalars) -> Table:
        return np.asarray(values[rows, None] + (values[rows + 2] - values[rows])[:, None] * covered)

    # The survey is of a strip that is wider than the foot, so on a side slope it reads high.
    allowance = between(terrain.high_at(side, distances) - places[:, 2]) * ~crosses[:, None]
    ground = terrain.high_at(side, between(distances)[..., None] + sole) - between(grades)[..., None] * sole
    return _cleared(leg, footsteps, rows, ground.max(-1) - height - allowance)


def _on_the_spot(ground: Ground, leg: Leg, footsteps: Footsteps, row: Indices) -> Footsteps:
    """A turning foot leaves the surveyed strip, so the ground is felt for under its own way."""
    (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
    sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, 4)])
    shares = np.linspace(0, 1, 25)
    places, headings = footsteps.between(row, shares)
    turned = rot.rotate(rot.about(rot.Z, headings)[:, None], sole)
    tilted = rot.rotate(rot.blend(footsteps.tilts[row], footsteps.tilts[row + 2], shares)[:, None], turned)
    highest = (ground.heights(places[:, None] + tilted * (1, 1, 0), leg.length) - tilted[..., 2]).max(-1)
    rises = np.abs(np.diff(highest)) - np.tan(STEEPEST_SLOPE) * rot.length(
        np.diff(turned + places[:, None], axis=0)[..., :2]
    ).max(-1)
    if rises.max() > EDGE * leg.length / 2 and not footsteps.crosses_edge[row]:
        under_riser = highest.max() > highest[0] + EDGE * leg.length
        footsteps = _with(footsteps, row, crosses_edge=True, under_riser=under_riser)
    covered, height = footsteps.swung(row[:, None], SWING)
    under = np.interp(covered, shares, highest)
    if footsteps.crosses_edge[row]:
        under = np.maximum(highest[1:], highest[:-1])[np.searchsorted(shares[1:-1], covered)]
    height = height - footsteps.clearances[row] * footsteps.raised(row[:, None], SWING)
    return _cleared(leg, footsteps, row, np.where((covered > 0) & (covered < 1), under - height, 0))


def _cleared(leg: Leg, footsteps: Footsteps, rows: Indices, needs: Table) -> Footsteps:
    """`needs` is how much higher each foot must be, all through its swing."""
    spare = np.where(footsteps.crosses_edge[rows], EDGE_CLEARANCE, BUMP_CLEARANCE) * leg.length
    clearances = (needs / footsteps.raised(rows[:, None], SWING)).max(-1) + spare
    return _with(
        footsteps, rows, clearances=np.clip(clearances, footsteps.clearances[rows], MOST_CLEARANCE * leg.length)
    )


def _with(footsteps: Footsteps, rows: Indices, **columns: ArrayLike) -> Footsteps:
    changed = {name: getattr(footsteps, name).copy() for name in columns}
    for name, values in columns.items():
        changed[name][rows] = values
    return replace(footsteps, **changed)
