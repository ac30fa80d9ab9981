"""When an actor's feet bear weight, and how high the ground under them is. Z is up, and lengths are in legs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..body.humanoid import CHEST, HANDS, HEAD, LEGS, LOWER_ARMS, LOWER_LEGS, UPPER_ARMS, UPPER_LEGS, Chain
from ..math import rotations as rot
from ..math.arrays import Indices, Mask, ModelVectors, Signal
from ..math.easing import ease
from ..math.signals import floor_under
from .neutral_pose import Actor, end_of

# In legs a second. A foot is planted from when it is slower than the first, if it gets slower than the second.
SLOW, STILL = 0.4, 0.25
# A foot that creeps further than this is moving slowly: there it is planted only below CREEP.
WANDER, CREEP = 0.09, 0.07
NEAR_THE_FLOOR = 0.11
# A body that is lower than the first touches the floor. From the second it is as high as it was measured.
TOUCHING, CLEAR = 0.025, 0.07
# A smaller change of level is drift: from one foot to the other, across a leap, and in all.
LEAST_STEP, LEAST_LEAP, LEAST_LEVEL = 0.06, 0.25, 0.1
# In seconds: the gaps between stances that make a step and a leap.
LEAP_TIMES = (0.1, 0.7)
# In seconds. A foot is as slow at the top of a jump, but not for this long.
SHORTEST_STANCE = 0.12
# How far flesh reaches below each joint.
FLESH = (
    dict.fromkeys((*UPPER_LEGS, CHEST, HEAD), 0.13)
    | dict.fromkeys((*LOWER_LEGS, *UPPER_ARMS, *LOWER_ARMS), 0.06)
    | dict.fromkeys(HANDS, 0.03)
)


@dataclass(frozen=True)
class Contacts:
    # For each leg: when the foot keeps its place, and when it is down, as it also is on a treadmill.
    planted: dict[Chain, Mask]
    down: dict[Chain, Mask]
    # How much it is on its toe, not its heel.
    on_toe: dict[Chain, Signal]
    # The height of what it stands on. Between steps it is the lower of the two.
    levels: dict[Chain, Signal]
    # How far the ankle is above its lowest, over that.
    rises: dict[Chain, Signal]
    # The height of the body's lowest point, free of drift.
    lowest: Signal


class _Stance(NamedTuple):
    """A stretch over which one still foot is the lowest."""

    frames: slice
    first_height: float
    last_height: float


def find(actor: Actor, fps: float) -> Contacts:
    soles = np.array([_sole(actor, leg) for leg in LEGS])
    lowest = np.min([*soles, *(actor.at[bone][:, 2] - flesh for bone, flesh in FLESH.items())], axis=0)
    speeds = np.array([[_speeds(actor.at[bone], fps) for bone in (leg.end, end_of(leg.end))] for leg in LEGS])
    still = np.array([_lasting(speed.min(0) < SLOW, speed.min(0) < STILL) for speed in speeds])
    under_hips = soles < actor.middle(UPPER_LEGS)[:, 2] - 0.3
    level, is_known = _level(
        _stances(soles, still & under_hips & (soles < lowest + NEAR_THE_FLOOR), fps), len(lowest), fps
    )
    frames = np.arange(len(lowest))
    drift = floor_under(np.interp(frames, frames[is_known], (lowest - level)[is_known]), fps)
    soles, lowest = soles - drift, np.maximum(lowest - drift, 0)

    planted, levels, rises = {}, {}, {}
    for leg, sole, is_still, speed in zip(LEGS, soles, still, speeds):
        levels[leg], is_standing = _level_under(sole, is_still, level)
        ankle = actor.at[leg.end][:, 2] - levels[leg] - drift
        rises[leg] = ankle - ankle.min()
        planted[leg] = _without_creep(actor, leg, is_standing, speed)
    is_sliding = ~np.any(list(planted.values()), axis=0) & (soles == soles.min(0))
    # The bigger a foot is, the less its joints tell where its sole is.
    touching, clear = TOUCHING * actor.foot_size, CLEAR * actor.foot_size
    return Contacts(
        planted,
        {
            leg: planted[leg] | (slides & (sole < levels[leg] + touching))
            for leg, slides, sole in zip(LEGS, is_sliding, soles)
        },
        {leg: heel**2 / (heel**2 + toe**2 + 0.1**2) for leg, (heel, toe) in zip(LEGS, speeds)},
        levels,
        rises,
        level + (lowest - level) * ease(np.abs(lowest - level), touching / 2, clear),
    )


def _sole(actor: Actor, leg: Chain) -> Signal:
    """Under the heel or the toes. The ankle is as far above the toes as it usually is when it is lowest."""
    ankle, toe = actor.at[leg.end][:, 2], actor.at[end_of(leg.end)][:, 2]
    drop = np.median((ankle - toe)[ankle <= np.percentile(ankle, 25)])
    return np.asarray(np.minimum(ankle - max(drop, 0), toe) - 0.02)


def _lasting(loosely: Mask, surely: Mask) -> Mask:
    runs = np.cumsum(~loosely)
    return np.asarray(loosely & np.isin(runs, runs[loosely & surely]))


def _runs(labels: Indices) -> list[slice]:
    """Each stretch of one label other than 0."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [slice(start, stop) for start, stop in pairwise(edges) if labels[start]]


def _stances(soles: Signal, bearing: Mask, fps: float) -> list[_Stance]:
    for row in bearing:
        runs = np.cumsum(~row)
        row &= np.bincount(runs, row)[runs] >= SHORTEST_STANCE * fps
    heights, edge = np.where(bearing, soles, np.inf), max(round(fps / 4), 1)
    lower, runs_of_one_foot = heights.min(0).tolist(), _runs((heights.argmin(0) + 1) * bearing.any(0))
    return [_Stance(run, min(lower[run][:edge]), min(lower[run][-edge:])) for run in runs_of_one_foot]


def _level(stances: list[_Stance], count: int, fps: float) -> tuple[Signal, Mask]:
    """The height that the actor stands at, and the frames on which that is sure.

    A capture drifts while a foot stays down, and a little from step to step. A real rise is more than that.
    """
    levels, heights_left = [0.0], np.array([stance.last_height for stance in stances])
    for number, (before, after) in enumerate(pairwise(stances)):
        rise, gap = after.first_height - before.last_height, (after.frames.start - before.frames.stop + 1) / fps
        if abs(rise) < np.interp(gap, LEAP_TIMES, (LEAST_STEP, LEAST_LEAP)):
            levels.append(levels[-1])
            continue
        # Back on a level that it has stood on before, the errors on the way drop out.
        misses = np.abs(heights_left[: number + 1] - after.first_height)
        levels.append(levels[int(misses.argmin())] if misses.min() < LEAST_STEP / 2 else levels[-1] + rise)
    heights = np.array(levels) - min(levels)
    # What is left over after going up and coming down again is no new level.
    heights[heights < max(LEAST_LEVEL, 0.15 * heights.max())] = 0
    # Between two times on the floor a level is measured from it, so that errors do not add up.
    floor = np.flatnonzero(heights == 0)
    for height in np.unique(heights[floor[0] : floor[-1]])[1:]:
        same = np.flatnonzero(heights == height)
        heights[same] = max(np.median(heights_left[same] - np.interp(same, floor, heights_left[floor])), 0)
    level, is_known = np.full(count, heights[0]), np.full(count, not heights[0])
    ends = [*(stance.frames.start for stance in stances[1:]), count]
    for stance, end, height, following in zip(stances, ends, heights, [*heights[1:], heights[-1]]):
        level[stance.frames.stop : end], is_known[stance.frames.stop : end] = (
            min(height, following),
            not (height or following),
        )
        level[stance.frames], is_known[stance.frames] = height, True
    return level, is_known


def _level_under(sole: Signal, is_still: Mask, level: Signal) -> tuple[Signal, Mask]:
    """Also when the foot stands there. It may wait on a stair while the other is still on the one below."""
    if not level.any():
        return level, is_still & (np.abs(sole) < NEAR_THE_FLOOR)
    under, is_standing = np.full(len(sole), np.nan), np.zeros(len(sole), bool)
    for run in _runs(is_still):
        is_low = np.abs(sole[run] - level[run]) < NEAR_THE_FLOOR
        if is_low.any():
            height = level[run][is_low][np.abs(sole[run] - level[run])[is_low].argmin()]
            is_standing[run] = np.abs(sole[run] - height) < NEAR_THE_FLOOR
            under[run] = height
    known = np.flatnonzero(~np.isnan(under))
    if not len(known):
        return level, is_standing
    places = np.searchsorted(known, np.arange(len(sole)))
    before, after = (under[known[np.clip(places + step, 0, len(known) - 1)]] for step in (-1, 0))
    return np.where(np.isnan(under), np.minimum(np.minimum(before, after), level), under), is_standing


def _without_creep(actor: Actor, leg: Chain, is_still: Mask, speeds: Signal) -> Mask:
    heel, toe = speeds
    moves = [np.diff(actor.at[bone], axis=0, prepend=actor.at[bone][:1]) for bone in (leg.end, end_of(leg.end))]
    creep, runs = (
        np.where((heel < toe)[:, None], *moves) * (is_still & np.roll(is_still, 1))[:, None],
        np.cumsum(~is_still),
    )
    wanders = rot.length(np.stack([np.bincount(runs, column) for column in creep.T], axis=-1)) > WANDER
    return np.asarray(is_still & (~wanders[runs] | (np.minimum(heel, toe) < CREEP)))


def _speeds(points: ModelVectors, fps: float) -> Signal:
    """Over about a twentieth of a second, before or after each frame, whichever is the slower."""
    gap, frames = max(round(fps / 20), 1), np.arange(len(points))
    both = [np.clip(frames + step, 0, len(points) - 1) for step in (-gap, gap)]
    speeds = [
        np.where(o == frames, np.inf, rot.length(points[o] - points) * fps / np.maximum(abs(o - frames), 1))
        for o in both
    ]
    return np.nan_to_num(np.minimum(*speeds), posinf=0)
