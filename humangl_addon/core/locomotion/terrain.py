"""Surveys the ground along a track: what each foot would meet, and whether anything is in the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Scalars, Table
from ..math.headings import leftwards
from ..world.ground import HIGHEST_STEP, Unbroken
from ..world.track import Track
from .gaits import NARROWEST_WIDTH
from .performer import TOE_OUT
from .stage import STANCE_WIDTH, Stage

# In legs: the spacing of the first look, which is then halved wherever the ground bends.
SPACING, MOST_HALVINGS, FLAT_ENOUGH = 0.14, 4, 1e-3
SAMPLES_AT_ONCE = 24
# In legs: how high above the ground a wall is felt for, and how far to each side.
WALL_HEIGHTS, HALF_WIDTH = np.array([HIGHEST_STEP + 0.02, 1.5]), 0.18
# In legs: this near to either end it squeezes past things, as it must to reach a chair at a table.
SQUEEZE = 0.9
# In legs: the spacing of the result, and the least rise within one space that is an edge.
RESOLUTION, EDGE = 0.012, 0.022


class Blocked(HumanGLError):
    def __init__(self, message: str, name: str, distance: float) -> None:
        super().__init__(message)
        self.name, self.distance = name, distance


@dataclass(frozen=True)
class Terrain:
    """Evenly spaced along the track. For each foot, the highest and the lowest ground across its width."""

    distances: Scalars
    # (2, samples)
    high: Table
    low: Table
    has_edge: Mask

    @property
    def is_level(self) -> bool:
        return bool(np.ptp(self.high) < 1e-4)

    @property
    def climbed(self) -> Scalars:
        """How far the ground has gone up and down by each distance."""
        return np.cumsum(np.abs(np.diff(self.high.mean(0), prepend=self.high[:, 0].mean())))

    def high_at(self, side: int, distances: Scalars) -> Scalars:
        return np.asarray(np.interp(distances, self.distances, self.high[side]))

    def edges_between(self, side: int, starts: Scalars, ends: Scalars) -> Mask:
        counts = np.cumsum(self.has_edge[side])
        return np.asarray(np.interp(ends, self.distances, counts) - np.interp(starts, self.distances, counts) > 0.5)


def survey(stage: Stage, track: Track, length: float, level: float, leapt: Scalars, behind: float = 0.0) -> Terrain:
    """From `level` at the track's start, to a foot's length beyond each end. It also looks `behind` the start.

    `leapt` is the distances of a leap's take-off and landing, if there is one. What is between may be a gap.
    """
    ground, leg = stage.ground, stage.performer.leg_length
    way = np.linspace(0, length, max(ceil(length / (SPACING * leg)), 1) + 1)
    way = way[np.searchsorted(leapt, way) != 1]
    levels = followed(stage, track.at(way)[0], way, level)
    if behind:
        back = -np.arange(0, behind + SPACING * leg, SPACING * leg)
        earlier = followed(replace(stage, ground=Unbroken(ground)), track.at(back)[0], back, level)
        way, levels = np.concatenate([back[:0:-1], way]), np.concatenate([earlier[:0:-1], levels])
    # Across each foot, wherever between a stand's width and a run's it is put down.
    lines = []
    for side, each in enumerate(stage.performer.legs):
        across = [stage.performer.stance(side, width)[0] for width in (NARROWEST_WIDTH, STANCE_WIDTH)]
        slack = np.sin(TOE_OUT) * -each.corners[:, 1].min()
        lines += [min(across) + each.corners[:, 0].min() - slack, max(across) + each.corners[:, 0].max() + slack]

    def heights_at(distances: Scalars) -> Table:
        points, headings = track.at(distances)
        points[:, 2] = np.interp(distances, way, levels)
        found = ground.heights(points[:, None] + np.outer(lines, np.ones(3)) * leftwards(headings)[:, None], leg)
        return np.asarray(np.maximum(found, points[:, 2:] - 2 * HIGHEST_STEP * leg))

    beyond = SPACING * leg * np.arange(1, 4)
    distances = np.concatenate([way[0] - beyond[::-1], way, length + beyond])
    heights = heights_at(distances)
    for _ in range(MOST_HALVINGS):
        slopes = np.diff(heights, axis=0) / np.diff(distances)[:, None]
        bends = np.pad(np.abs(np.diff(slopes, axis=0)).max(-1), 1)
        is_uneven = np.maximum(bends[1:], bends[:-1]) * np.diff(distances) > FLAT_ENOUGH * leg
        # Beside an edge the ground is flat, however much it bends there.
        is_uneven &= np.abs(np.diff(heights, axis=0)).max(-1) > FLAT_ENOUGH * leg / 10
        if not is_uneven.any():
            break
        middles = (distances[1:] + distances[:-1])[is_uneven] / 2
        order = np.argsort(np.concatenate([distances, middles]))
        distances, heights = (
            np.concatenate([distances, middles])[order],
            np.concatenate([heights, heights_at(middles)])[order],
        )
    even = np.arange(distances[0], distances[-1], RESOLUTION * leg)
    by_foot = np.array([np.interp(even, distances, line) for line in heights.T]).reshape(2, 2, -1)
    has_edge = np.abs(np.diff(by_foot, prepend=by_foot[..., :1])).max(1) > EDGE * leg
    return Terrain(even, by_foot.max(1), by_foot.min(1), has_edge)


def followed(stage: Stage, points: ModelVectors, distances: Scalars, level: float) -> Scalars:
    """The ground's height at each point, where each is within a step of the one before."""
    ground, leg, levels = stage.ground, stage.performer.leg_length, [level]
    while len(levels) < len(points):
        ahead = points[len(levels) : len(levels) + SAMPLES_AT_ONCE] * (1, 1, 0) + levels[-1] * rot.Z
        found = ground.heights(ahead, leg)
        # Past a change of level, the rays started at the wrong height.
        (changes,) = np.nonzero(np.abs(found - levels[-1]) > 0.05 * leg)
        count, last = changes[0] + 1 if len(changes) else len(found), levels[-1]
        if found[count - 1] < last - HIGHEST_STEP * leg:
            levels += [*found[: count - 1]]
            _require_no_wall(stage, points, distances, levels)
            edge = ground.cast((points[len(levels) - 1] * (1, 1, 0) + (levels[-1] + 0.01) * rot.Z)[None], -rot.Z).names[
                0
            ]
            where = f'at the edge of "{edge}"' if edge else "in the floor"
            raise Blocked(f"There is a drop in the way, {where}", edge, float(distances[len(levels) - 1]))
        levels += [*found[:count]]
    _require_no_wall(stage, points, distances, levels)
    return np.array(levels)


def _require_no_wall(stage: Stage, points: ModelVectors, distances: Scalars, levels: Sequence[float]) -> None:
    """Feels ahead, and in the open also beside the body and up through it, where a table's top would be."""
    if not stage.ground.has_obstacles:
        return
    leg, count = stage.performer.leg_length, len(levels)
    way = points[:count] * (1, 1, 0) + np.outer(levels, rot.Z)
    raised = way[:, None] + np.outer(WALL_HEIGHTS, rot.Z) * leg
    ahead = np.diff(raised, axis=0)
    beside = HALF_WIDTH * leg * rot.unit(rot.cross(rot.Z, ahead[:, :1]))
    origins = np.concatenate([raised[:-1], raised[:-1, :1] + beside, raised[:-1, :1] - beside, raised[:-1, :1]], 1)
    rays = np.concatenate([ahead, ahead[:, :1], ahead[:, :1], np.diff(raised[:-1], axis=1)], 1)
    is_in_the_open = np.minimum(distances, distances[-1] - distances)[: count - 1] > SQUEEZE * leg
    rows, columns = np.nonzero(is_in_the_open[:, None] | (np.arange(rays.shape[1]) < len(WALL_HEIGHTS)))
    casts = stage.ground.cast(origins[rows, columns], rays[rows, columns], 1.0)
    for ray in np.flatnonzero(np.isfinite(casts.distances))[:1]:
        raise Blocked(f'"{casts.names[ray]}" is in the way', casts.names[ray], float(distances[rows[ray]]))
