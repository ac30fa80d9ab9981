"""Detects when an actor's feet are planted, and how high the ground under them is.

Z is up, and lengths are in leg lengths.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..body.humanoid import CHEST, HANDS, HEAD, LEGS, LOWER_ARMS, LOWER_LEGS, UPPER_ARMS, UPPER_LEGS, Chain
from ..math import rotations as rot
from ..math.arrays import Indices, Mask, ModelVectors, Signal
from ..math.easing import ease
from ..math.signals import estimate_floor
from .neutral_pose import ActorFrames, end_of

# A foot is still for as long as it is slower than SLOW_SPEED, if at some time it is slower than STILL_SPEED too.
SLOW_SPEED = 0.4  # leg lengths per second
STILL_SPEED = 0.25  # leg lengths per second
# A still foot that creeps further than MAX_CREEP is really moving slowly. It is then planted only below CREEP_SPEED.
MAX_CREEP = 0.09  # leg lengths
CREEP_SPEED = 0.07  # leg lengths per second
PIVOT_SPEED = 0.1  # leg lengths per second that the heel must move at before the weight shifts to the toes
SPEED_WINDOWS_PER_SECOND = 20  # a speed is measured over one such window

NEAR_THE_FLOOR = 0.11  # leg lengths
MIN_FOOT_BELOW_HIPS = 0.3  # leg lengths; a higher foot bears no weight
SOLE_THICKNESS = 0.02  # leg lengths below the toe joint
LOW_ANKLE_PERCENTILE = 25  # percentile of the ankle's heights, below which the foot is taken to be flat
TOUCHING_HEIGHT = 0.025  # leg lengths; a lower body touches the floor
CLEAR_HEIGHT = 0.07  # leg lengths; a higher body keeps its measured height

# A smaller change of the ground's height is drift in the capture.
MIN_STEP_RISE = 0.06  # leg lengths, from one foot to the other
MIN_LEAP_RISE = 0.25  # leg lengths, across a leap
MIN_LEVEL_HEIGHT = 0.1  # leg lengths above the lowest level
MIN_LEVEL_SHARE = 0.15  # share of the highest level's height
STEP_AND_LEAP_GAPS = (0.1, 0.7)  # seconds between two stances that count as a step, and as a leap
# A foot is also slow at the top of a jump, but not for this long.
MIN_STANCE_TIME = 0.12  # seconds
# How far the flesh reaches below each joint, in leg lengths.
FLESH_DEPTHS = (
    dict.fromkeys((*UPPER_LEGS, CHEST, HEAD), 0.13)
    | dict.fromkeys((*LOWER_LEGS, *UPPER_ARMS, *LOWER_ARMS), 0.06)
    | dict.fromkeys(HANDS, 0.03)
)


@dataclass(frozen=True)
class Contacts:
    # For each leg: when the foot stays in place, and when it is on the ground. On a treadmill a foot is down but not
    # planted.
    planted: dict[Chain, Mask]
    down: dict[Chain, Mask]
    # How much of the weight is on the toes and not on the heel, from 0 to 1.
    on_toe: dict[Chain, Signal]
    # The height of the ground under the foot. Between two steps it is the lower of the two.
    levels: dict[Chain, Signal]
    # The ankle's height above that ground, minus its lowest such height.
    rises: dict[Chain, Signal]
    # The height of the body's lowest point, free of drift.
    lowest: Signal


class _Stance(NamedTuple):
    """A run of frames during which the same still foot is the lowest."""

    frames: slice
    first_height: float
    last_height: float


def find(actor: ActorFrames, fps: float) -> Contacts:
    soles = np.array([_sole_height(actor, leg) for leg in LEGS])
    lowest = np.min([*soles, *(actor.position[bone][:, 2] - flesh for bone, flesh in FLESH_DEPTHS.items())], axis=0)
    speeds = np.array([[_speeds(actor.position[bone], fps) for bone in (leg.end, end_of(leg.end))] for leg in LEGS])
    still = np.array([_hysteresis(speed.min(0) < SLOW_SPEED, speed.min(0) < STILL_SPEED) for speed in speeds])
    under_hips = soles < actor.middle(UPPER_LEGS)[:, 2] - MIN_FOOT_BELOW_HIPS
    bearing = still & under_hips & (soles < lowest + NEAR_THE_FLOOR)
    level, is_known = _ground_height(_stances(soles, bearing, fps), len(lowest), fps)
    frames = np.arange(len(lowest))
    drift = estimate_floor(np.interp(frames, frames[is_known], (lowest - level)[is_known]), fps)
    soles, lowest = soles - drift, np.maximum(lowest - drift, 0)

    planted, levels, rises = {}, {}, {}
    for leg, sole, is_still, speed in zip(LEGS, soles, still, speeds):
        levels[leg], is_standing = _ground_under_foot(sole, is_still, level)
        ankle = actor.position[leg.end][:, 2] - levels[leg] - drift
        rises[leg] = ankle - ankle.min()
        planted[leg] = _without_creep(actor, leg, is_standing, speed)
    is_sliding = ~np.any(list(planted.values()), axis=0) & (soles == soles.min(0))
    # The bigger a foot is, the less its joints tell where its sole is.
    touching, clear = TOUCHING_HEIGHT * actor.foot_size, CLEAR_HEIGHT * actor.foot_size
    return Contacts(
        planted,
        {
            leg: planted[leg] | (slides & (sole < levels[leg] + touching))
            for leg, slides, sole in zip(LEGS, is_sliding, soles)
        },
        {leg: heel**2 / (heel**2 + toe**2 + PIVOT_SPEED**2) for leg, (heel, toe) in zip(LEGS, speeds)},
        levels,
        rises,
        level + (lowest - level) * ease(np.abs(lowest - level), touching / 2, clear),
    )


def _sole_height(actor: ActorFrames, leg: Chain) -> Signal:
    """Returns the height of the sole under the heel or the toes, whichever is lower.

    The heel's depth is the ankle's usual height above the toes on the frames when the ankle is lowest.
    """
    ankle, toe = actor.position[leg.end][:, 2], actor.position[end_of(leg.end)][:, 2]
    drop = np.median((ankle - toe)[ankle <= np.percentile(ankle, LOW_ANKLE_PERCENTILE)])
    return np.asarray(np.minimum(ankle - max(drop, 0), toe) - SOLE_THICKNESS)


def _hysteresis(loosely: Mask, surely: Mask) -> Mask:
    """Applies hysteresis: keeps each run of `loosely` that contains a frame of `surely`."""
    runs = np.cumsum(~loosely)
    return np.asarray(loosely & np.isin(runs, runs[loosely & surely]))


def _runs(labels: Indices) -> list[slice]:
    """Returns each run of frames that have the same label, except for the label 0."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [slice(start, stop) for start, stop in pairwise(edges) if labels[start]]


def _stances(soles: Signal, bearing: Mask, fps: float) -> list[_Stance]:
    """Returns the stances in order. It first clears, in place, the runs of `bearing` that are too short."""
    for row in bearing:
        runs = np.cumsum(~row)
        row &= np.bincount(runs, row)[runs] >= MIN_STANCE_TIME * fps
    heights, edge = np.where(bearing, soles, np.inf), max(round(fps / 4), 1)
    lower, runs_of_one_foot = heights.min(0).tolist(), _runs((heights.argmin(0) + 1) * bearing.any(0))
    return [_Stance(run, min(lower[run][:edge]), min(lower[run][-edge:])) for run in runs_of_one_foot]


def _ground_height(stances: list[_Stance], count: int, fps: float) -> tuple[Signal, Mask]:
    """Returns the height of the ground that the actor stands on, and the frames on which that height is certain.

    A capture drifts while a foot stays down, and a little from step to step. Only a larger change is a real rise.
    """
    levels, last_heights = [0.0], np.array([stance.last_height for stance in stances])
    for number, (before, after) in enumerate(pairwise(stances)):
        rise, gap = after.first_height - before.last_height, (after.frames.start - before.frames.stop + 1) / fps
        if abs(rise) < np.interp(gap, STEP_AND_LEAP_GAPS, (MIN_STEP_RISE, MIN_LEAP_RISE)):
            levels.append(levels[-1])
            continue
        # A return to the height of an earlier stance reuses its level, which cancels the errors on the way.
        misses = np.abs(last_heights[: number + 1] - after.first_height)
        levels.append(levels[int(misses.argmin())] if misses.min() < MIN_STEP_RISE / 2 else levels[-1] + rise)
    heights = np.array(levels) - min(levels)
    # A small height that is left after going up and down again is an error, not a new level.
    heights[heights < max(MIN_LEVEL_HEIGHT, MIN_LEVEL_SHARE * heights.max())] = 0
    # A level that is visited between two stances on the floor is measured from the floor, so errors do not add up.
    floor = np.flatnonzero(heights == 0)
    for height in np.unique(heights[floor[0] : floor[-1]])[1:]:
        same = np.flatnonzero(heights == height)
        heights[same] = max(np.median(last_heights[same] - np.interp(same, floor, last_heights[floor])), 0)
    level, is_known = np.full(count, heights[0]), np.full(count, not heights[0])
    ends = [*(stance.frames.start for stance in stances[1:]), count]
    for stance, end, height, following in zip(stances, ends, heights, [*heights[1:], heights[-1]]):
        between = slice(stance.frames.stop, end)
        level[between], is_known[between] = min(height, following), not (height or following)
        level[stance.frames], is_known[stance.frames] = height, True
    return level, is_known


def _ground_under_foot(sole: Signal, is_still: Mask, level: Signal) -> tuple[Signal, Mask]:
    """Returns the height of the ground under one foot, and when the foot stands on it.

    The feet can differ, because one may wait on a stair while the other is still on the stair below.
    """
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


def _without_creep(actor: ActorFrames, leg: Chain, is_still: Mask, speeds: Signal) -> Mask:
    """Returns `is_still` without the frames on which the foot is really sliding slowly."""
    heel, toe = speeds
    moves = [
        np.diff(actor.position[bone], axis=0, prepend=actor.position[bone][:1]) for bone in (leg.end, end_of(leg.end))
    ]
    slower_moves = np.where((heel < toe)[:, None], *moves)
    creep = slower_moves * (is_still & np.roll(is_still, 1))[:, None]
    runs = np.cumsum(~is_still)
    wanders = rot.length(np.stack([np.bincount(runs, column) for column in creep.T], axis=-1)) > MAX_CREEP
    return np.asarray(is_still & (~wanders[runs] | (np.minimum(heel, toe) < CREEP_SPEED)))


def _speeds(points: ModelVectors, fps: float) -> Signal:
    """Returns the speed over a short window before or after each frame, whichever is slower."""
    gap, frames = max(round(fps / SPEED_WINDOWS_PER_SECOND), 1), np.arange(len(points))
    neighbours = [np.clip(frames + step, 0, len(points) - 1) for step in (-gap, gap)]
    speeds = [
        np.where(other == frames, np.inf, rot.length(points[other] - points) * fps / np.maximum(abs(other - frames), 1))
        for other in neighbours
    ]
    return np.nan_to_num(np.minimum(*speeds), posinf=0)
