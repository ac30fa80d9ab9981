"""A performance's keys: on each joint, one action in an NLA track of our own, under the user's action."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.math.arrays import Table
from ...core.pose.pose import Pose
from ..animation import actions, curves
from ..animation.rotation_modes import rotation_values
from ..bulk_access import NEUTRAL
from ..figure.figures import Figure

TRACK = "HumanGL Beats"
# The custom property that tells our actions from the user's.
TAG = "humangl_beats"


def is_ours(action: Action | None) -> bool:
    return action is not None and bool(action.get(TAG))


def strip_of(joint: Object) -> Any:
    return next((strip for strip in actions.all_strips_of(joint) if is_ours(strip.action)), None)


def has_keys(joint: Object) -> bool:
    """In the user's action."""
    return any(len(curve.keyframe_points) for curve in actions.curves_of(joint))


def takes_corrections(joint: Object) -> bool:
    """Whether the user's action adds to a performance, where it would otherwise replace it."""
    return strip_of(joint) is not None and joint.animation_data.action_blend_type == "COMBINE"


def covered_frames(joints: Iterable[Object]) -> tuple[int, int] | None:
    """Where the user's own keys play in place of the performance."""
    covering = [joint for joint in joints if strip_of(joint) and not takes_corrections(joint)]
    ends = [end for j in covering for c in actions.curves_of(j) if len(c.keyframe_points) for end in c.range()[:]]
    return (round(min(ends)), round(max(ends))) if ends else None


def let_keys_cover(joint: Object) -> None:
    """On their own frames only."""
    if strip_of(joint):
        joint.animation_data.action_blend_type, joint.animation_data.action_extrapolation = "REPLACE", "NOTHING"


def let_keys_correct(joint: Object) -> None:
    if strip_of(joint) and not takes_corrections(joint):
        joint.animation_data.action_blend_type, joint.animation_data.action_extrapolation = "COMBINE", "HOLD"


def write(figure: Figure, clip: Pose, first_frame: int) -> None:
    """`clip.shift` is in the units of the top joint's location."""
    frames = first_frame + np.arange(clip.frame_count)
    for name in clip.body.parts:
        joint = figure.joints[name]
        path = actions.rotation_channel(joint)
        channels = {path: rotation_values(joint, clip.rotation(name), np.array(NEUTRAL[path], float))}
        if name == clip.body.top:
            channels["location"] = clip.shift
        strip = _own_strip(joint, first_frame)
        _fill(actions.curves_in(strip), frames, channels)
        _span(strip, first_frame, max(int(frames[-1]), first_frame + 1))
        if not has_keys(joint):
            let_keys_correct(joint)
        strip.action.update_tag()
        joint.update_tag(refresh={"OBJECT", "TIME"})


def remove(joints: Iterable[Object]) -> None:
    for joint in joints:
        if (strip := strip_of(joint)) is None:
            continue
        animation, action = joint.animation_data, strip.action
        track = next(track for track in animation.nla_tracks if strip in track.strips[:])
        track.strips.remove(strip)
        if not track.strips:
            animation.nla_tracks.remove(track)
        if not action.users:
            bpy.data.actions.remove(action)
        # Corrections stay what they are, for the next performance.
        if not has_keys(joint):
            animation.action_blend_type = "REPLACE"
        animation.action_extrapolation = "HOLD"


def _own_strip(joint: Object, first_frame: int) -> Any:
    strip = strip_of(joint)
    if strip is None:
        animation = joint.animation_data or joint.animation_data_create()
        has_others, is_new_to_keys = bool(actions.strips_of(joint)), animation.action_blend_type == "REPLACE"
        track = animation.nla_tracks.new()
        strip = track.strips.new("Beats", first_frame, _new_action(joint))
        actions.play_only_slot(strip)
        # Whatever was done to it by hand would be lost at the next bake.
        track.name, track.lock, track.select, strip.select = TRACK, True, False, False
        strip.extrapolation = "NOTHING" if has_others else "HOLD"
        if is_new_to_keys:
            let_keys_cover(joint)
    elif strip.action.users - strip.action.use_fake_user > 1 or not strip.action.is_editable:
        strip.action = _new_action(joint)
        actions.play_only_slot(strip)
    return strip


def _new_action(joint: Object) -> Action:
    action = actions.new_action(f"{joint.name} Beats", joint)
    action[TAG] = True
    return action


def _fill(held: Any, frames: Table, channels: dict[str, Table]) -> None:
    for curve in [curve for curve in held if curve.data_path not in channels]:
        held.remove(curve)
    for path, values in channels.items():
        for index, (column, moves) in enumerate(curves.columns_of(values)):
            curve = held.find(path, index=index) or held.new(path, index=index)
            count = len(frames) if moves else 1
            curves.replace(curve, frames[:count], column[:count])


def _span(strip: Any, first: int, last: int) -> None:
    """Each end is clamped by the other, so the order matters."""
    if (strip.action_frame_start, strip.action_frame_end, strip.frame_start, strip.frame_end) != (first, last) * 2:
        strip.action_frame_end = max(last, strip.action_frame_end)
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
