"""Fits a figure's place and keys to a body that has been reshaped, so that it neither sinks nor skates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.ik import hip_height_refitting, leg_refitting
from ...core.ik.two_bone_ik import legs
from ...core.math import rotations as rot
from ...core.math.arrays import Mask, Signal
from ...core.pose.stored_poses import has_travelled
from ..animation import actions, keyframes, timeline
from ..animation.rotation_modes import rotation_values
from ..keying import beat_strips, keyed_motion, shared_actions
from ..pose.posing import Poser

UNCHANGED = 1e-6
# By joint: curves that play together.
Take = Mapping[Object, Any]


class Before(NamedTuple):
    poser: Poser
    # For each take: the frames on which the hips' place is keyed, and the clip there.
    clips: list[tuple[Signal, Pose | None]]


def read(poser: Poser) -> Before:
    """Ahead of the change, which may remove joints."""
    keyed = [(take, _frames_of(_keyed(take, poser.top, "location"))) for take in takes(poser, poser.top)]
    return Before(poser, [(at, keyed_motion.from_curves(poser, take, at) if len(at) else None) for take, at in keyed])


def refit(changes: Sequence[tuple[Before, Poser]]) -> None:
    """Each is a figure as it was read before the change, and as it is now."""
    poses = [_regrounded(before, after) for before, after in changes]
    keyed = [number for number, (before, after) in enumerate(changes) if _needs_new_keys(before, after)]
    if keyed:
        # Blender plays edited keys at once, over whatever has been posed but not keyed.
        with timeline.unkeyed_poses_kept(bpy.context):
            for number in keyed:
                poses[number] = _refit_keys(*changes[number], poses[number])
    for (_, after), pose in zip(changes, poses):
        after.write(pose)


def _regrounded(before: Before, after: Poser) -> Pose:
    old, new, top = before.poser.skeleton, after.skeleton, after.top
    ratio, was, pose = hip_height_refitting.leg_ratio(old, new), before.poser.start, after.start
    is_keyed = bool(actions.curves_for(top, "location") or actions.strips_of(top))
    # A figure that was carried off by hand, or lifted onto a table, stays there.
    across = ratio if is_keyed or not has_travelled(old, was) else 1
    rise = hip_height_refitting.regrounded_rise(old, new, was, pose, ratio if is_keyed else 1)
    return replace(pose, shift=np.append(pose.shift[:2] * across, rise))


def _needs_new_keys(before: Before, after: Poser) -> bool:
    """A performance does not: it is baked again for the new body."""
    has_own_keys = actions.curves_for(after.top, "location") or _user_s_strips(after.top)
    return bool(has_own_keys) and not _are_alike(before.poser.skeleton, after.skeleton)


def _refit_keys(before: Before, after: Poser, pose: Pose) -> Pose:
    """Returns the pose to show."""
    old, new, top = before.poser.skeleton, after.skeleton, after.top
    ratio = hip_height_refitting.leg_ratio(old, new)
    shared_actions.own_actions(after.figure)
    for part in (new.body.top, *new.body.leg_parts):
        shared_actions.own_strips(after.joints[part])
    if beat_strips.takes_corrections(top):
        for curve in actions.curves_for(top, "location"):
            keyframes.rewrite(curve, keyframes.frames_of(curve), keyframes.read(curve, "co")[:, 1] * ratio, ratio)
    for take, (frames, clip) in zip(list(takes(after, top)), before.clips):
        if clip is None:
            continue
        played = keyed_motion.from_curves(after, take, frames)
        _write_hips(after, take, frames, hip_height_refitting.regrounded_rise(old, new, clip, played, ratio), ratio)
        if leg_refitting.is_needed(old, new) and (is_baked := _is_baked(after, take, frames)).any():
            baked, fps = frames[is_baked], timeline.frame_rate(bpy.context.scene)
            refooted = leg_refitting.refooted(old, new, clip.frames(is_baked), played.frames(is_baked), fps)
            _write_legs(after, take, baked, refooted)
            pose = _following_keys(pose, before.poser.start, clip.frames(is_baked), refooted, baked)
    return pose


def _following_keys(pose: Pose, was: Pose, old_keys: Pose, new_keys: Pose, frames: Signal) -> Pose:
    """The pose that shows has the new legs too, unless the user has posed it since it was keyed."""
    for row in np.flatnonzero(frames == bpy.context.scene.frame_current).tolist():
        if np.allclose(np.abs(rot.dot(was.rotations, old_keys.rotations[row])), 1, atol=UNCHANGED):
            return new_keys.frames(row)
    return pose


def _are_alike(old: Skeleton, new: Skeleton) -> bool:
    pairs = (old.offsets, new.offsets), (old.boxes, new.boxes)
    return old.body is new.body and all(np.allclose(a, b, atol=UNCHANGED) for a, b in pairs)


def takes(poser: Poser, lead: Object) -> Iterator[Take]:
    """Those of the actions, and of the strips that start with one of `lead`'s."""
    joints = poser.joints.values()
    yield {joint: () if beat_strips.takes_corrections(joint) else actions.curves_of(joint) for joint in joints}
    for strip in {strip.action: strip for strip in _user_s_strips(lead) if strip.action}.values():
        yield {
            joint: actions.curves_in(other)
            for joint in joints
            for other in _user_s_strips(joint)
            if other.frame_start == strip.frame_start
        } | {lead: actions.curves_in(strip)}


def _user_s_strips(joint: Object) -> list[Any]:
    return [strip for strip in actions.all_strips_of(joint) if strip.action != beat_strips.action_of(joint)]


def _keyed(take: Take, joint: Object, path: str) -> list[Any]:
    return [curve for curve in take.get(joint, ()) if curve.data_path == path and len(curve.keyframe_points)]


def _frames_of(held: list[Any]) -> Signal:
    return np.unique(np.concatenate([np.zeros(0, np.float32), *map(keyframes.frames_of, held)]))


def _write_hips(poser: Poser, take: Take, frames: Signal, rises: Signal, ratio: float) -> None:
    for curve in _keyed(take, poser.top, "location"):
        own, values = keyframes.read(curve, "co").T
        fitted = rises[np.searchsorted(frames, own)] / poser.metres if curve.array_index == 2 else values * ratio
        keyframes.rewrite(curve, own, fitted, ratio)


def _leg_channels(poser: Poser) -> dict[str, tuple[Object, str]]:
    parts = (part for limb in legs(poser.skeleton) for part in (limb.upper, limb.lower, limb.end))
    return {part: (poser.joints[part], actions.rotation_channel(poser.joints[part])) for part in parts}


def _is_baked(poser: Poser, take: Take, frames: Signal) -> Mask:
    """Where the hips and both legs have a key on every frame. A pose that was keyed by hand keeps its turns."""
    shared = frames
    for joint, path in [(poser.top, "location"), *_leg_channels(poser).values()]:
        held = _keyed(take, joint, path)
        shared = np.intersect1d(shared, _frames_of(held if len(held) == len(getattr(joint, path)) else []))
    return np.asarray(np.isin(frames, shared) & (np.isin(frames - 1, shared) | np.isin(frames + 1, shared)))


def _write_legs(poser: Poser, take: Take, frames: Signal, clip: Pose) -> None:
    columns = [(curve, clip.shift / poser.metres) for curve in _keyed(take, poser.top, "location")]
    for part, (joint, path) in _leg_channels(poser).items():
        held = sorted(_keyed(take, joint, path), key=lambda curve: curve.array_index)
        values = rotation_values(joint, clip.rotation(part), np.array([curve.evaluate(frames[0]) for curve in held]))
        columns += [(curve, values) for curve in held]
    for curve, values in columns:
        keyframes.update(curve, frames, values[:, curve.array_index])
