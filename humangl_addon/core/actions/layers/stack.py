"""Samples segments on frames, and passes them through the layers. Every motion is made here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np

from ...anim.inertialization import inertialize
from ...anim.pose import Pose
from ...ik import leg_ik
from ...ik.foot_lock import FootGoal, lock_feet
from ...ik.hands_above_floor import keep_hands_above_floor
from ...ik.leg_ik import Plan
from ...ik.two_bone_ik import arms, legs
from ...locomotion.segments import Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, Mask, Seconds, Signal
from ...math.easing import ease
from ..script import Gesture
from . import arm_avoidance, follow_through, gesture_layer, joining, shoulder_turn, turn_anticipation

# Turn anticipation and follow-through do not change a held pose or a clip. They fade over this time beside one.
SECONDARY_MOTION_FADE = 0.3  # seconds
# A segment is inertialized over this time if the one before it was cut short.
SEAM_TIME = 0.75  # seconds, for an adult
MAX_LEG_STRETCH = 0.999  # share of the leg's length
# A hand can touch the ground only if its wrist is less than this far above the lower ankle.
LOW_WRIST_HEIGHT = 0.45  # leg lengths
# The ground under a hand is sampled this far around the wrist.
HAND_REACH = 0.15  # leg lengths


@dataclass(frozen=True)
class Rendered:
    clip: Pose
    # These are the frames whose legs were solved by IK, and the plan that gave their feet.
    is_planned: Mask
    plan: Plan


def render(
    stage: Stage,
    segments: Sequence[Segment],
    times: Seconds,
    entry: joining.Entry | None = None,
    starts_still: bool = False,
) -> Rendered:
    """Samples the segments at `times`, which are one frame apart. With an `entry`, the first time must be 0."""
    performer, fps = stage.performer, stage.fps
    starts = np.cumsum([0, *(segment.seconds for segment in segments)])
    first_frames = np.array([0, *np.searchsorted(times, starts[1:-1] + 1e-7), len(times)])
    pieces = [
        segment.at(times[first:last] - start)
        for segment, start, (first, last) in zip(segments, starts, pairwise(first_frames))
        if last > first
    ]
    poses = [piece.pose if isinstance(piece, Plan) else piece for piece in pieces]
    is_planned = np.repeat([isinstance(piece, Plan) for piece in pieces], [len(pose.shift) for pose in poses])
    clip = Pose.joined(poses)
    plans = [piece for piece in pieces if isinstance(piece, Plan)]
    plan = Plan.joined(plans) if plans else stage.standing(stage.standing_at(np.zeros(3), 0), 0)

    headings, weights = (
        _headings(plan, is_planned),
        _secondary_motion_weights(is_planned, starts_still or bool(entry), fps),
    )
    clip = turn_anticipation.apply(clip, headings, weights, fps)
    clip = follow_through.apply(clip, headings, weights, performer.leg_length, fps)
    clip, plan = _with_legs_solved(stage, clip, plan, is_planned, times, entry)
    for segment, first in zip(segments, first_frames[1:].tolist()):
        if segment.is_cut_short:
            clip = _across_seam(stage, clip, first)
    if stage.world.has_obstacles:
        gives_way = np.repeat([segment.arms_give_way for segment in segments], np.diff(first_frames)) | is_planned
        clip = shoulder_turn.apply(stage, clip, headings, weights)
        clip = arm_avoidance.apply(stage, clip, _secondary_motion_weights(gives_way, bool(entry), fps))
    return Rendered(_with_hands_above_ground(stage, clip), is_planned, plan)


def with_gestures(stage: Stage, clip: Pose, gestures: Sequence[Gesture]) -> Pose:
    return _with_hands_above_ground(stage, gesture_layer.apply(stage, clip, gestures)) if gestures else clip


def _headings(plan: Plan, is_planned: Mask) -> Angles:
    """Returns a heading for every frame. Frames that have no plan are interpolated from those that have one."""
    known = np.flatnonzero(is_planned)
    if not len(known):
        return np.zeros(len(is_planned))
    return np.asarray(np.interp(np.arange(len(is_planned)), known, np.unwrap(plan.headings)))


def _secondary_motion_weights(is_planned: Mask, starts_still: bool, fps: float) -> Signal:
    frames, is_fixed = np.arange(len(is_planned)), ~is_planned
    is_fixed[0] |= starts_still
    since = frames - np.maximum.accumulate(np.where(is_fixed, frames, -np.inf))
    until = np.minimum.accumulate(np.where(is_fixed, frames, np.inf)[::-1])[::-1] - frames
    return ease(np.minimum(since, until), 0, SECONDARY_MOTION_FADE * fps)


def _with_legs_solved(
    stage: Stage, clip: Pose, plan: Plan, is_planned: Mask, times: Seconds, entry: joining.Entry | None
) -> tuple[Pose, Plan]:
    """Solves the legs on all planned frames in one call, which is much faster than one call for each segment."""
    if not is_planned.any():
        return clip, plan
    plan = replace(plan, pose=clip.frames(is_planned))
    if entry and is_planned[:2].all():
        solved, plan = joining.solve_from(stage.performer, entry, plan, times[is_planned])
    else:
        solved = leg_ik.solve(stage.performer.legs, plan)
    return solved if is_planned.all() else clip.with_frames(is_planned, solved), plan


def _across_seam(stage: Stage, clip: Pose, first: int) -> Pose:
    """Inertializes the frames from `first` on, with the feet locked where the clip has them."""
    duration = SEAM_TIME / stage.performer.tempo
    frames = np.arange(first, min(first + ceil(duration * stage.fps), clip.frame_count))
    if first < 2 or len(frames) < 2:
        return clip
    after = clip.frames(np.append(first, frames))
    times = np.arange(len(frames) + 1) / stage.fps
    blended = inertialize(clip.frames(slice(first - 2, first)), after, times, duration)
    # IK starts from the clip's own legs, so that the toes stay on the floor and the knees keep their direction.
    blended = blended.changed({part: after.rotation(part) for part in clip.body.leg_parts})
    goals = [FootGoal(leg.limb, *leg.limb.end_transform(after)) for leg in stage.performer.legs]
    locked = lock_feet(blended, goals, max_stretch=MAX_LEG_STRETCH).frames(slice(1, None))
    return clip.with_frames(frames, locked.clamped())


def _with_hands_above_ground(stage: Stage, clip: Pose) -> Pose:
    skeleton, leg_length = stage.performer.skeleton, stage.performer.leg_length
    ends = [limb.last for limb in (*arms(skeleton), *legs(skeleton))]
    *wrists, left_ankle, right_ankle = (joint[:, :3, 3] for joint in skeleton.joints(clip, ends).values())
    levels = np.minimum(left_ankle[:, 2], right_ankle[:, 2])
    (low,) = np.nonzero(np.minimum(wrists[0][:, 2], wrists[1][:, 2]) < levels + LOW_WRIST_HEIGHT * leg_length)
    if not len(low):
        return clip
    around = HAND_REACH * leg_length * np.array([rot.X, -rot.X, rot.Y, -rot.Y])
    floors = []
    for wrist in wrists:
        near = wrist[low] * (1, 1, 0) + np.outer(levels[low], rot.Z)
        floors.append(stage.world.heights(near[:, None] + around, leg_length).min(-1))
    return clip.with_frames(low, keep_hands_above_floor(skeleton, clip.frames(low), (floors[0], floors[1])))
