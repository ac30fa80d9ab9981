"""Measures the ground along a track: its height under each foot, and whether anything is in the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Scalars, Table
from ..math.headings import leftwards
from ..world.track import Track
from ..world.walkable import MAX_STEP
from ..world.world import ObstacleFreeWorld
from .gaits import NARROWEST_WIDTH
from .performer import TOE_OUT
from .stage import STANCE_WIDTH, Stage

# The ground is first sampled at this spacing. The spacing is then halved wherever the ground is not flat.
COARSE_SPACING = 0.14  # leg lengths
MAX_HALVINGS = 4
FLATNESS_TOLERANCE = 1e-3  # leg lengths
# The finished terrain has samples at this spacing.
TERRAIN_SPACING = 0.012  # leg lengths
# A larger change of height between two of those samples is an edge.
MIN_EDGE_HEIGHT = 0.022  # leg lengths
# Rays are cast in batches from one height. A batch ends early where the ground's height changes by more than this.
MAX_BATCH_RISE = 0.05  # leg lengths
BATCH_SIZE = 24  # rays
# Rays look for walls at these heights above the ground, and this far to each side of the track.
WALL_HEIGHTS = np.array([MAX_STEP + 0.02, 1.2, 1.5, 1.8])  # leg lengths
BODY_HALF_WIDTH = 0.18  # leg lengths
# An upward ray looks for a table top or a beam, up to this height.
CEILING_HEIGHT = 0.97  # share of the headroom


class Blocked(HumanGLError):
    """An obstacle or a drop blocks the track. `distance` is where along the track."""

    def __init__(self, message: str, distance: float) -> None:
        super().__init__(message)
        self.distance = distance


@dataclass(frozen=True)
class Terrain:
    """The highest and the lowest ground across the width of each foot, at even distances along a track."""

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
        """The total height that the ground has risen and fallen, up to each distance."""
        return np.cumsum(np.abs(np.diff(self.high.mean(0), prepend=self.high[:, 0].mean())))

    def high_at(self, side: int, distances: Scalars) -> Scalars:
        return np.asarray(np.interp(distances, self.distances, self.high[side]))

    def edges_between(self, side: int, starts: Scalars, ends: Scalars) -> Mask:
        counts = np.cumsum(self.has_edge[side])
        return np.asarray(np.interp(ends, self.distances, counts) - np.interp(starts, self.distances, counts) > 0.5)


def survey(stage: Stage, track: Track, length: float, level: float, leap_span: Scalars, behind: float = 0.0) -> Terrain:
    """Measures the terrain from a little before the track's start to a little beyond `length`.

    `level` is the ground's height at the start. `behind` extends the terrain backwards. `leap_span` holds the distances
    of a leap's take-off and landing, or is empty. The ground between those two may have a gap.
    """
    world, leg = stage.world, stage.performer.leg_length
    coarse = np.linspace(0, length, max(ceil(length / (COARSE_SPACING * leg)), 1) + 1)
    coarse = coarse[np.searchsorted(leap_span, coarse) != 1]
    levels = ground_levels_along(stage, track.at(coarse)[0], coarse, level)
    if behind:
        back = -np.arange(0, behind + COARSE_SPACING * leg, COARSE_SPACING * leg)
        earlier = free_levels_along(stage, track.at(back)[0], level)
        coarse, levels = np.concatenate([back[:0:-1], coarse]), np.concatenate([earlier[:0:-1], levels])
    # Each foot is sampled along both sides of a strip that covers every stance width, from a run's to a stand's.
    side_offsets = []
    for side, each in enumerate(stage.performer.legs):
        across = [stage.performer.stance(side, width)[0] for width in (NARROWEST_WIDTH, STANCE_WIDTH)]
        slack = np.sin(TOE_OUT) * -each.corners[:, 1].min()
        side_offsets += [min(across) + each.corners[:, 0].min() - slack, max(across) + each.corners[:, 0].max() + slack]

    def heights_at(distances: Scalars) -> Table:
        points, headings = track.at(distances)
        points[:, 2] = np.interp(distances, coarse, levels)
        found = world.heights(points[:, None] + np.outer(side_offsets, np.ones(3)) * leftwards(headings)[:, None], leg)
        return np.asarray(np.maximum(found, points[:, 2:] - 2 * MAX_STEP * leg))

    beyond = COARSE_SPACING * leg * np.arange(1, 4)
    distances = np.concatenate([coarse[0] - beyond[::-1], coarse, length + beyond])
    heights = heights_at(distances)
    for _ in range(MAX_HALVINGS):
        slopes = np.diff(heights, axis=0) / np.diff(distances)[:, None]
        bends = np.pad(np.abs(np.diff(slopes, axis=0)).max(-1), 1)
        is_uneven = np.maximum(bends[1:], bends[:-1]) * np.diff(distances) > FLATNESS_TOLERANCE * leg
        # A level interval beside an edge needs no more samples, although the slope changes sharply at its end.
        is_uneven &= np.abs(np.diff(heights, axis=0)).max(-1) > FLATNESS_TOLERANCE * leg / 10
        if not is_uneven.any():
            break
        middles = (distances[1:] + distances[:-1])[is_uneven] / 2
        order = np.argsort(np.concatenate([distances, middles]))
        distances = np.concatenate([distances, middles])[order]
        heights = np.concatenate([heights, heights_at(middles)])[order]
    even = np.arange(distances[0], distances[-1], TERRAIN_SPACING * leg)
    by_foot = np.array([np.interp(even, distances, line) for line in heights.T]).reshape(2, 2, -1)
    has_edge = np.abs(np.diff(by_foot, prepend=by_foot[..., :1])).max(1) > MIN_EDGE_HEIGHT * leg
    return Terrain(even, by_foot.max(1), by_foot.min(1), has_edge)


def ground_levels_along(stage: Stage, points: ModelVectors, distances: Scalars, level: float) -> Scalars:
    """Returns the ground's height at each point, starting from `level`. Raises `Blocked` at a drop or a wall."""
    world, leg, levels = stage.world, stage.performer.leg_length, [level]
    while len(levels) < len(points):
        ahead = points[len(levels) : len(levels) + BATCH_SIZE] * (1, 1, 0) + levels[-1] * rot.Z
        found = world.heights(ahead, leg)
        # The rays beyond a change of level started at the wrong height, so the next batch casts them again.
        (changes,) = np.nonzero(np.abs(found - levels[-1]) > MAX_BATCH_RISE * leg)
        count, last = changes[0] + 1 if len(changes) else len(found), levels[-1]
        if found[count - 1] < last - MAX_STEP * leg:
            levels += [*found[: count - 1]]
            _require_no_wall(stage, points, distances, levels)
            above_last_point = points[len(levels) - 1] * (1, 1, 0) + (levels[-1] + 0.01) * rot.Z
            edge = world.raycast(above_last_point[None], -rot.Z).names[0]
            where = f'at the edge of "{edge}"' if edge else "in the floor"
            raise Blocked(
                f"There is a drop in the way, {where}: lead the figure around it",
                float(distances[len(levels) - 1]),
            )
        levels += [*found[:count]]
    _require_no_wall(stage, points, distances, levels)
    return np.array(levels)


def free_levels_along(stage: Stage, points: ModelVectors, level: float) -> Scalars:
    """Returns the ground's height at each point, starting from `level`. Walls and drops are ignored."""
    free = replace(stage, world=ObstacleFreeWorld(stage.world))
    return ground_levels_along(free, points, np.zeros(len(points)), level)


def _require_no_wall(stage: Stage, points: ModelVectors, distances: Scalars, levels: Sequence[float]) -> None:
    """Raises `Blocked` if a ray along the path hits something.

    Rays are also cast beside the body, and up through it.
    """
    if not stage.world.has_obstacles:
        return
    leg, count = stage.performer.leg_length, len(levels)
    ground_points = points[:count] * (1, 1, 0) + np.outer(levels, rot.Z)
    raised = ground_points[:, None] + np.outer(WALL_HEIGHTS, rot.Z) * leg
    ahead = np.diff(raised, axis=0)
    beside = BODY_HALF_WIDTH * leg * rot.unit(rot.cross(rot.Z, ahead[:, :1]))
    origins = np.concatenate([raised[:-1], raised[:-1, :1] + beside, raised[:-1, :1] - beside, raised[:-1, :1]], 1)
    upwards = np.broadcast_to(
        (CEILING_HEIGHT * stage.performer.agent.headroom - WALL_HEIGHTS[0] * leg) * rot.Z, beside.shape
    )
    rays = np.concatenate([ahead, ahead[:, :1], ahead[:, :1], upwards], 1)
    casts = stage.world.raycast(origins.reshape(-1, 3), rays.reshape(-1, 3), 1.0)
    for ray in np.flatnonzero(np.isfinite(casts.distances))[:1]:
        name, distance = casts.names[ray], float(distances[ray // rays.shape[1]])
        raise Blocked(f'"{name}" is in the way: move it, or lead the figure around it', distance)
