"""Adapts a figure's position and keys to its reshaped body, so that its feet neither sink nor slide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.ik import hip_height_refitting, leg_refitting
from ...core.ik.two_bone_ik import legs
from ...core.math import rotations as rot
from ...core.math.arrays import Mask, Signal
from ...core.pose.stored_poses import has_travelled
from ..animation import actions, keyframes, timeline
from ..animation.rotation_modes import rotation_values
from ..keying import beat_strips, keyed_motion, shared_actions
from ..pose.posing import Poser

# Dot products of quaternions count as unchanged within this tolerance.
TOLERANCE = 1e-6
# A take is a set of curves that play together, by joint: the active actions, or NLA strips with the same start.
Take = Mapping[Object, Any]


class MotionBeforeChange(NamedTuple):
    poser: Poser
    # Each take has one entry: the frames on which the hips' location has keys, and the poses on those frames.
    clips: list[tuple[Signal, Pose | None]]


def read(poser: Poser) -> MotionBeforeChange:
    """Reads the figure's keyed motion. Call this before the change, which may remove joints."""
    keyed = [(take, _frames_of(_keyed_curves(take, poser.top, "location"))) for take in takes(poser, poser.top)]
    clips = [(frames, keyed_motion.from_curves(poser, take, frames) if len(frames) else None) for take, frames in keyed]
    return MotionBeforeChange(poser, clips)


def refit(changes: Sequence[tuple[MotionBeforeChange, Poser]]) -> None:
    """Refits each figure's pose and keys. Each pair is the result of `read` and a `Poser` of the changed figure."""
    poses = [_regrounded_pose(before, after) for before, after in changes]
    keyed = [number for number, (before, after) in enumerate(changes) if _needs_new_keys(before, after)]
    if keyed:
        # Blender evaluates edited keys at once, which would overwrite unkeyed poses.
        with timeline.unkeyed_poses_kept(bpy.context):
            for number in keyed:
                poses[number] = _refit_keys(*changes[number], poses[number])
    for (_, after), pose in zip(changes, poses):
        after.write(pose)


def _regrounded_pose(before: MotionBeforeChange, after: Poser) -> Pose:
    """Returns the current pose, with the hips moved so that the new body stands on the floor as the old one did."""
    old, new, top = before.poser.skeleton, after.skeleton, after.top
    ratio, old_pose, pose = hip_height_refitting.leg_ratio(old, new), before.poser.start, after.start
    is_keyed = bool(actions.curves_for(top, "location") or actions.strips_of(top))
    # A figure that the user has moved away by hand, or lifted onto a table, stays there.
    horizontal_ratio = ratio if is_keyed or not has_travelled(old, old_pose) else 1
    rise = hip_height_refitting.refit_hip_height(old, new, old_pose, pose, ratio if is_keyed else 1)
    return replace(pose, shift=np.append(pose.shift[:2] * horizontal_ratio, rise))


def _needs_new_keys(before: MotionBeforeChange, after: Poser) -> bool:
    """Only the user's own keys are refitted. A performance is baked again for the new body instead."""
    has_own_keys = actions.curves_for(after.top, "location") or _user_strips(after.top)
    return bool(has_own_keys) and not before.poser.skeleton.is_like(after.skeleton)


def _refit_keys(before: MotionBeforeChange, after: Poser, pose: Pose) -> Pose:
    """Rewrites the keys of the hips and legs in every take, and returns the pose to show on the current frame."""
    old, new, top = before.poser.skeleton, after.skeleton, after.top
    ratio = hip_height_refitting.leg_ratio(old, new)
    shared_actions.unshare_actions(after.figure)
    for part in (new.body.top, *new.body.leg_parts):
        shared_actions.unshare_strips(after.joints[part])
    if beat_strips.takes_corrections(top):
        for curve in actions.curves_for(top, "location"):
            keyframes.rewrite(curve, keyframes.frames_of(curve), keyframes.read(curve, "co")[:, 1] * ratio, ratio)
    for take, (frames, clip) in zip(list(takes(after, top)), before.clips):
        if clip is None:
            continue
        played = keyed_motion.from_curves(after, take, frames)
        rises = hip_height_refitting.refit_hip_height(old, new, clip, played, ratio)
        _write_hips(after, take, frames, rises, ratio)
        if leg_refitting.is_needed(old, new) and (is_baked := _is_baked(after, take, frames)).any():
            baked_frames, fps = frames[is_baked], timeline.frame_rate(bpy.context.scene)
            refitted = leg_refitting.refit_legs(old, new, clip.frames(is_baked), played.frames(is_baked), fps)
            _write_legs(after, take, baked_frames, refitted)
            pose = _pose_to_show(pose, before.poser.start, clip.frames(is_baked), refitted, baked_frames)
    return pose


def _pose_to_show(pose: Pose, old_pose: Pose, old_keys: Pose, new_keys: Pose, frames: Signal) -> Pose:
    """Returns the refitted key on the current frame, or `pose` if there is none or the user has posed over it."""
    for row in np.flatnonzero(frames == bpy.context.scene.frame_current).tolist():
        if np.allclose(np.abs(rot.dot(old_pose.rotations, old_keys.rotations[row])), 1, atol=TOLERANCE):
            return new_keys.frames(row)
    return pose


def takes(poser: Poser, lead: Object) -> Iterator[Take]:
    """Yields the take of the active actions, and then one take for each action in the user's NLA strips on `lead`.

    Such a take also holds the strips of the other joints that start on the same frame.
    """
    joints = poser.joints.values()
    yield {joint: () if beat_strips.takes_corrections(joint) else actions.curves_of(joint) for joint in joints}
    for strip in {strip.action: strip for strip in _user_strips(lead) if strip.action}.values():
        yield {
            joint: actions.curves_in(other)
            for joint in joints
            for other in _user_strips(joint)
            if other.frame_start == strip.frame_start
        } | {lead: actions.curves_in(strip)}


def _user_strips(joint: Object) -> list[Any]:
    return [strip for strip in actions.all_strips_of(joint) if strip.action != beat_strips.action_of(joint)]


def _keyed_curves(take: Take, joint: Object, path: str) -> list[Any]:
    return [curve for curve in take.get(joint, ()) if curve.data_path == path and len(curve.keyframe_points)]


def _frames_of(curves: list[Any]) -> Signal:
    return np.unique(np.concatenate([np.zeros(0, np.float32), *map(keyframes.frames_of, curves)]))


def _write_hips(poser: Poser, take: Take, frames: Signal, rises: Signal, ratio: float) -> None:
    for curve in _keyed_curves(take, poser.top, "location"):
        key_frames, values = keyframes.read(curve, "co").T
        fitted = rises[np.searchsorted(frames, key_frames)] / poser.metres if curve.array_index == 2 else values * ratio
        keyframes.rewrite(curve, key_frames, fitted, ratio)


def _leg_channels(poser: Poser) -> dict[str, tuple[Object, str]]:
    parts = (part for limb in legs(poser.skeleton) for part in (limb.upper, limb.lower, limb.end))
    return {part: (poser.joints[part], actions.rotation_channel(poser.joints[part])) for part in parts}


def _is_baked(poser: Poser, take: Take, frames: Signal) -> Mask:
    """Marks the frames in baked stretches, where the hips and both legs have a key on every frame.

    Only those frames get new leg rotations. A pose that the user keyed by hand keeps its rotations.
    """
    fully_keyed = frames
    for joint, path in [(poser.top, "location"), *_leg_channels(poser).values()]:
        curves = _keyed_curves(take, joint, path)
        has_all_components = len(curves) == len(getattr(joint, path))
        fully_keyed = np.intersect1d(fully_keyed, _frames_of(curves if has_all_components else []))
    has_keyed_neighbour = np.isin(frames - 1, fully_keyed) | np.isin(frames + 1, fully_keyed)
    return np.asarray(np.isin(frames, fully_keyed) & has_keyed_neighbour)


def _write_legs(poser: Poser, take: Take, frames: Signal, clip: Pose) -> None:
    columns = [(curve, clip.shift / poser.metres) for curve in _keyed_curves(take, poser.top, "location")]
    for part, (joint, path) in _leg_channels(poser).items():
        curves = sorted(_keyed_curves(take, joint, path), key=lambda curve: curve.array_index)
        first_value = np.array([curve.evaluate(frames[0]) for curve in curves])
        values = rotation_values(joint, clip.rotation(part), first_value)
        columns += [(curve, values) for curve in curves]
    for curve, values in columns:
        keyframes.update(curve, frames, values[:, curve.array_index])
