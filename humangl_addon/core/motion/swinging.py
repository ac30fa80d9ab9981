"""Lifts each swinging foot over whatever lies between its prints."""

from dataclasses import replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ArrayLike, Indices, Scalars, Table
from ..math.headings import forwards
from .footing import Leg
from .footsteps import Footsteps
from .ground import Ground
from .moves import Stage
from .terrain import EDGE, RESOLUTION, Terrain

# In legs: how far a swinging foot clears an edge and any other uneven ground, and the most that it is raised to.
EDGE_CLEARANCE, BUMP_CLEARANCE, MOST_CLEARANCE = 0.03, 0.008, 0.35
# In legs: a riser that is further ahead of the toe does not hold the foot back.
RISER_NEAR = 0.3
SWING = np.linspace(0.06, 0.94, 45)


def over_the_ground(stage: Stage, footsteps: Footsteps, distances: Scalars, terrain: Terrain | None) -> Footsteps:
    """`distances` are those of the prints along the surveyed track."""
    leaving, is_turning = np.arange(len(distances) - 2), distances[2:] == distances[:-2]
    for side, leg in enumerate(stage.mover.legs):
        is_its = ((leaving + footsteps.first) % 2 == side) & footsteps.moves[:-2]
        if terrain and np.ptp(terrain.high) > 1e-4:
            footsteps = _along_the_track(leg, side, footsteps, leaving[is_its & ~is_turning], distances, terrain)
        for row in leaving[is_its & is_turning]:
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
    assert footsteps.tilts is not None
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
    places, headings = footsteps.places[[*row, *row + 2]], footsteps.headings[[*row, *row + 2]]
    (left, heel, _), (right, toe, _) = leg.corners.max(0), leg.corners.min(0)
    sole = np.array([(x, y, 0) for x in (left, right) for y in np.linspace(heel, toe, 4)])
    shares = np.linspace(0, 1, 15)
    turned = rot.rotate(rot.about(rot.Z, np.interp(shares, (0, 1), headings))[:, None], sole)
    highest = ground.heights(np.linspace(places[0], places[1], len(shares))[:, None] + turned, leg.length).max(-1)
    if np.abs(np.diff(highest)).max() < EDGE * leg.length:
        return footsteps
    footsteps = _with(footsteps, row, crosses_edge=True, under_riser=highest.max() > highest[0] + EDGE * leg.length)
    covered, height = footsteps.swung(row[:, None], SWING)
    on_either_side = np.maximum(highest[1:], highest[:-1])[np.searchsorted(shares[1:-1], covered)]
    return _cleared(leg, footsteps, row, np.where((covered > 0) & (covered < 1), on_either_side - height, 0))


def _cleared(leg: Leg, footsteps: Footsteps, rows: Indices, needs: Table) -> Footsteps:
    """`needs` is how much higher each foot must be, all through its swing."""
    spare = np.where(footsteps.crosses_edge[rows], EDGE_CLEARANCE, BUMP_CLEARANCE) * leg.length
    clearances = (needs / footsteps.raised(rows[:, None], SWING)).max(-1) + spare
    return _with(footsteps, rows, clearances=np.clip(clearances, 0, MOST_CLEARANCE * leg.length))


def _with(footsteps: Footsteps, rows: Indices, **columns: ArrayLike) -> Footsteps:
    changed = {name: getattr(footsteps, name).copy() for name in columns}
    for name, values in columns.items():
        changed[name][rows] = values
    return replace(footsteps, **changed)
