"""Fits the hips' place and keys to a body that has been reshaped, so that it neither sinks nor skates."""

from collections.abc import Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.pose import regrounding
from ...core.pose.skeleton import Skeleton
from ...core.pose.stored_poses import has_travelled
from ..directing import strips
from ..pose.posing import Poser
from . import actions, curves, keyed_poses, ownership, timeline

UNCHANGED = 1e-6


def refit(before: Poser, after: Poser) -> None:
    """The same figure, read before and after its sizes changed."""
    old, new, top = before.skeleton, after.skeleton, after.top
    ratio, pose = regrounding.leg_ratio(old, new), after.start
    is_keyed = bool(actions.curves_for(top, "location") or actions.strips_of(top))
    # A figure that was carried off by hand, or lifted onto a table, stays there.
    across = ratio if is_keyed or not has_travelled(old, pose) else 1
    shift = np.append(pose.shift[:2] * across, regrounding.regrounded_rise(old, new, pose, ratio if is_keyed else 1))
    # A performance is baked again for the new body.
    if (actions.curves_for(top, "location") or _user_s_strips(top)) and not _are_alike(old, new):
        # Blender plays edited keys at once, over whatever has been posed but not keyed.
        with timeline.unkeyed_poses_kept(bpy.context):
            ownership.own_actions(after.figure)
            ownership.own_strips(top)
            if strips.takes_corrections(top):
                for curve in actions.curves_for(top, "location"):
                    curves.rewrite(curve, curves.frames_of(curve), curves.read(curve, "co")[:, 1] * ratio, ratio)
            for take in takes(after, top):
                _refit_keys(before, after, take, ratio)
            bpy.context.view_layer.update()
    if np.abs(shift - pose.shift).max() > UNCHANGED:
        top.location = (shift / after.metres).tolist()


def _are_alike(old: Skeleton, new: Skeleton) -> bool:
    pairs = (old.offsets, new.offsets), (old.boxes, new.boxes)
    return old.body is new.body and all(np.allclose(a, b, atol=UNCHANGED) for a, b in pairs)


def takes(poser: Poser, lead: Object) -> Iterator[dict[Object, Any]]:
    """The curves of each joint that play together: those of the actions, and of the strips that start with `lead`'s."""
    joints = poser.joints.values()
    yield {joint: () if strips.takes_corrections(joint) else actions.curves_of(joint) for joint in joints}
    for strip in {strip.action: strip for strip in _user_s_strips(lead) if strip.action}.values():
        yield {
            joint: actions.curves_in(other)
            for joint in joints
            for other in _user_s_strips(joint)
            if other.frame_start == strip.frame_start
        } | {lead: actions.curves_in(strip)}


def _user_s_strips(joint: Object) -> list[Any]:
    return [strip for strip in actions.all_strips_of(joint) if not strips.is_ours(strip.action)]


def _refit_keys(before: Poser, after: Poser, take: Mapping[Object, Any], ratio: float) -> None:
    located = [curve for curve in take[after.top] if curve.data_path == "location" and len(curve.keyframe_points)]
    # The heights go first, since they are worked out from the old keys.
    for curve in sorted(located, key=lambda curve: -curve.array_index):
        fitted = curves.read(curve, "co")[:, 1] * ratio
        if curve.array_index == 2:
            played = keyed_poses.from_curves(after, take, curves.frames_of(curve))
            fitted = regrounding.regrounded_rise(before.skeleton, after.skeleton, played, ratio) / after.metres
        curves.rewrite(curve, curves.frames_of(curve), fitted, ratio)
