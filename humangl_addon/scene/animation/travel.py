"""Fits a figure's place and keys to a body that has been reshaped, so that it neither sinks nor skates."""

from collections.abc import Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.math.arrays import Signal
from ...core.motion import refooting
from ...core.pose import regrounding
from ...core.pose.pose import Pose
from ...core.pose.skeleton import Skeleton
from ...core.pose.stored_poses import has_travelled
from ...core.pose.two_bone_ik import legs
from ..directing import strips
from ..figure.figures import data
from ..pose.posing import Poser
from . import actions, curves, keyed_poses, ownership, timeline
from .rotation_modes import rotation_values

UNCHANGED = 1e-6


def refit(before: Poser, after: Poser) -> None:
    """The same figure, read before and after its sizes changed."""
    old, new, top = before.skeleton, after.skeleton, after.top
    ratio, pose = regrounding.leg_ratio(old, new), after.start
    is_keyed = bool(actions.curves_for(top, "location") or actions.strips_of(top))
    # A figure that was carried off by hand, or lifted onto a table, stays there.
    across = ratio if is_keyed or not has_travelled(old, pose) else 1
    shift = np.append(pose.shift[:2] * across, regrounding.regrounded_rise(old, new, pose, ratio if is_keyed else 1))
    is_baked_now = False
    # A performance is baked again for the new body.
    if (actions.curves_for(top, "location") or _kept_strips(after, top)) and not _are_alike(old, new):
        # Blender plays edited keys at once, over whatever has been posed but not keyed.
        with timeline.unkeyed_poses_kept(bpy.context):
            ownership.own_actions(after.figure)
            for part in (new.body.top, *new.body.leg_parts):
                ownership.own_strips(after.joints[part])
            if strips.takes_corrections(top):
                for curve in actions.curves_for(top, "location"):
                    curves.rewrite(curve, curves.frames_of(curve), curves.read(curve, "co")[:, 1] * ratio, ratio)
            for take in takes(after, top):
                baked = _baked_frames(after, take) if refooting.is_needed(old, new) else np.zeros(0)
                clip = keyed_poses.from_curves(after, take, baked) if len(baked) else None
                _refit_hips(before, after, take, ratio)
                if clip:
                    _write_legs(after, take, baked, refooting.refooted(old, new, clip))
                    is_baked_now |= bpy.context.scene.frame_current in baked
            bpy.context.view_layer.update()
    if is_baked_now:
        after.write(refooting.refooted(old, new, Pose.stacked([pose])).frames(0))
    elif np.abs(shift - pose.shift).max() > UNCHANGED:
        top.location = (shift / after.metres).tolist()


def _are_alike(old: Skeleton, new: Skeleton) -> bool:
    pairs = (old.offsets, new.offsets), (old.boxes, new.boxes)
    return old.body is new.body and all(np.allclose(a, b, atol=UNCHANGED) for a, b in pairs)


def takes(poser: Poser, lead: Object) -> Iterator[dict[Object, Any]]:
    """The curves of each joint that play together: those of the actions, and of the strips that start with `lead`'s."""
    joints = poser.joints.values()
    yield {joint: () if strips.takes_corrections(joint) else actions.curves_of(joint) for joint in joints}
    for strip in {strip.action: strip for strip in _kept_strips(poser, lead) if strip.action}.values():
        yield {
            joint: actions.curves_in(other)
            for joint in joints
            for other in _kept_strips(poser, joint)
            if other.frame_start == strip.frame_start
        } | {lead: actions.curves_in(strip)}


def _kept_strips(poser: Poser, joint: Object) -> list[Any]:
    """The user's, and a performance that starts with what cannot be baked again."""
    has_lead_in = data(poser.figure.root).is_property_set("lead_in_end")
    return [strip for strip in actions.all_strips_of(joint) if has_lead_in or not strips.is_ours(strip.action)]


def _refit_hips(before: Poser, after: Poser, take: Mapping[Object, Any], ratio: float) -> None:
    # The heights go first, since they are worked out from the old keys.
    for curve in sorted(_keyed(take, after.top, "location"), key=lambda curve: -curve.array_index):
        fitted = curves.read(curve, "co")[:, 1] * ratio
        if curve.array_index == 2:
            played = keyed_poses.from_curves(after, take, curves.frames_of(curve))
            fitted = regrounding.regrounded_rise(before.skeleton, after.skeleton, played, ratio) / after.metres
        curves.rewrite(curve, curves.frames_of(curve), fitted, ratio)


def _keyed(take: Mapping[Object, Any], joint: Object, path: str) -> list[Any]:
    return [curve for curve in take.get(joint, ()) if curve.data_path == path and len(curve.keyframe_points)]


def _leg_channels(poser: Poser) -> dict[str, tuple[Object, str]]:
    parts = (part for limb in legs(poser.skeleton) for part in (limb.upper, limb.lower, limb.end))
    return {part: (poser.joints[part], actions.rotation_channel(poser.joints[part])) for part in parts}


def _baked_frames(poser: Poser, take: Mapping[Object, Any]) -> Signal:
    """Where the hips and both legs have a key on every frame. A pose that was keyed by hand keeps its turns."""
    frames: Any = None
    for joint, path in [(poser.top, "location"), *_leg_channels(poser).values()]:
        held = _keyed(take, joint, path)
        if len(held) < len(getattr(joint, path)):
            return np.zeros(0)
        keyed = np.unique(np.concatenate([curves.frames_of(curve) for curve in held]))
        frames = keyed if frames is None else np.intersect1d(frames, keyed)
    return np.asarray(frames[np.isin(frames - 1, frames) | np.isin(frames + 1, frames)])


def _write_legs(poser: Poser, take: Mapping[Object, Any], frames: Signal, clip: Pose) -> None:
    columns = [(curve, clip.shift / poser.metres) for curve in _keyed(take, poser.top, "location")]
    for part, (joint, path) in _leg_channels(poser).items():
        held = sorted(_keyed(take, joint, path), key=lambda curve: curve.array_index)
        values = rotation_values(joint, clip.rotation(part), np.array([curve.evaluate(frames[0]) for curve in held]))
        columns += [(curve, values) for curve in held]
    for curve, values in columns:
        curves.update(curve, frames, values[:, curve.array_index])
