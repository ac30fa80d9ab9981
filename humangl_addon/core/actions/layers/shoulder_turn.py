"""Turns the shoulders where the figure walks through a narrow gap."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, NECK, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, Scalars, Signal
from ...math.easing import ease
from ...math.headings import leftwards

# People turn in a gap that is narrower than the first of these (Hackney and others, 2013). The second gets a full turn.
GAP_WIDTHS = (1.3, 0.95)  # shoulder widths
TURN_RANGE = np.radians((18, 58))
# Rays look for the sides of the gap at these heights above the hips, each time that the hips have moved this far.
RAY_HEIGHTS = np.array([0.1, 0.55])  # leg lengths
SAMPLE_DISTANCE = 0.04  # leg lengths
SAMPLES_AT_ONCE = 256
NEIGHBOURS = 2  # samples on each side
# The shoulders are fully turned this far before and after the gap, and turn over `FADE_DISTANCE`.
HOLD_DISTANCE = 0.3  # leg lengths
FADE_DISTANCE = 0.7  # leg lengths


def apply(stage: Stage, clip: Pose, headings: Angles, weights: Signal) -> Pose:
    """`weights` is 0 on the frames that must not change."""
    leg, width = stage.performer.leg_length, 2 * stage.performer.agent.half_width
    travel = np.cumsum(rot.length(np.diff(clip.shift[:, :2], axis=0, prepend=clip.shift[:1, :2])) * weights)
    (samples,) = np.nonzero(np.diff(travel // (SAMPLE_DISTANCE * leg), prepend=0))
    angles = np.zeros(len(travel))
    for start in range(0, len(samples), SAMPLES_AT_ONCE):
        frames = samples[start : start + SAMPLES_AT_ONCE]
        gaps = _gap_widths(stage, clip.frames(frames), headings[frames], GAP_WIDTHS[0] * width)
        for frame, gap in zip(frames[gaps < GAP_WIDTHS[0] * width], gaps[gaps < GAP_WIDTHS[0] * width]):
            nearness = 1 - ease(np.abs(travel - travel[frame]) / leg, HOLD_DISTANCE, HOLD_DISTANCE + FADE_DISTANCE)
            angles = np.maximum(angles, nearness * np.interp(gap / width, GAP_WIDTHS[::-1], TURN_RANGE[::-1]))
    if not angles.any():
        return clip
    turns = np.outer(angles * weights, rot.Z)
    return distribute_rotation(distribute_rotation(clip, (SPINE, CHEST), turns), (NECK, HEAD), -turns)


def _gap_widths(stage: Stage, clip: Pose, headings: Angles, reach: float) -> Signal:
    """Returns the distance between the things to the left and to the right. It is infinite if either side is free."""
    skeleton = stage.performer.skeleton
    hips = clip.shift + skeleton.offset(skeleton.body.top)
    origins = (hips[:, None] + np.outer(RAY_HEIGHTS * stage.performer.leg_length, rot.Z)).reshape(-1, 3)
    lefts = leftwards(headings).repeat(len(RAY_HEIGHTS), 0)
    to_the_left = _nearest_around(stage.world.raycast(origins, lefts, reach).distances)
    if np.isinf(to_the_left).all():
        return to_the_left
    return to_the_left + _nearest_around(stage.world.raycast(origins, -lefts, reach).distances)


def _nearest_around(distances: Scalars) -> Signal:
    """Returns the nearest hit of each sample and its neighbours. A figure may pass the two posts of a door in turn."""
    nearest = np.pad(distances.reshape(-1, len(RAY_HEIGHTS)).min(-1), NEIGHBOURS, "edge")
    return np.asarray(sliding_window_view(nearest, 2 * NEIGHBOURS + 1).min(-1))
