"""Stores the keys of a performance. Each joint has one action in our own NLA track, below the user's action.

A prop that a figure moves has such a track too. The object has a pointer to its action. Nothing points to a copy
of the action, so a copy counts as the user's.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.anim.pose import Pose
from ...core.math.arrays import Signal
from ..animation import actions, keyframes
from ..animation.rotation_modes import rotation_values
from ..bulk_access import CHANNEL_DEFAULTS
from ..figure.figures import JOINT, Figure, data, role
from ..world.moving_objects import prop_action_of

TRACK = "HumanGL Beats"
SLOT = "Joint"
# An action that is not shared has two users: the joint's pointer and our strip.
OWN_USERS = 2
# This maps each curve's data path and array index to its frames and its values.
Keys = Mapping[tuple[str, int], tuple[Signal, ...]]


def action_of(obj: Object) -> Any:
    return data(obj).beats_action if role(obj) == JOINT else prop_action_of(obj)


def strip_of(joint: Object) -> Any:
    """Returns the strip that plays our action. If the user has added more such strips, the one on our track wins."""
    if (action := action_of(joint)) is None or not joint.animation_data:
        return None
    tracks = sorted(joint.animation_data.nla_tracks, key=lambda track: not track.name.startswith(TRACK))
    return next((strip for track in tracks for strip in track.strips if strip.action == action), None)


def is_shared(joint: Object) -> bool:
    """Returns whether our action is linked, or is also used by something else, such as a copy of the figure."""
    action = action_of(joint)
    return bool(strip_of(joint)) and (action.users - action.use_fake_user > OWN_USERS or not action.is_editable)


def can_rewrite(joint: Object) -> bool:
    """Returns whether the joint's baked keys can be replaced without a new datablock and without side effects."""
    return strip_of(joint) is not None and not is_shared(joint) and not joint.animation_data.use_tweak_mode


def has_keys(joint: Object) -> bool:
    """Returns whether the user's action on the joint has any keys."""
    return any(len(curve.keyframe_points) for curve in actions.curves_of(joint))


def takes_corrections(joint: Object) -> bool:
    """Returns whether the user's action is added on top of a performance, instead of replacing it."""
    return strip_of(joint) is not None and joint.animation_data.action_blend_type == "COMBINE"


def covered_frames(joints: Iterable[Object]) -> tuple[int, int] | None:
    """Returns the first and last frame on which the user's own keys replace the performance, if they do."""
    covering = [joint for joint in joints if strip_of(joint) and not takes_corrections(joint)]
    curves = [curve for joint in covering for curve in actions.curves_of(joint) if len(curve.keyframe_points)]
    ends = [end for curve in curves for end in curve.range()[:]]
    return (round(min(ends)), round(max(ends))) if ends else None


def set_keys_to_replace(joint: Object) -> None:
    """Makes the user's action replace the performance, but only within that action's frame range."""
    if strip_of(joint):
        joint.animation_data.action_blend_type, joint.animation_data.action_extrapolation = "REPLACE", "NOTHING"


def set_keys_to_combine(joint: Object) -> None:
    """Makes the user's action add to the performance on all frames."""
    if strip_of(joint) and not takes_corrections(joint):
        joint.animation_data.action_blend_type, joint.animation_data.action_extrapolation = "COMBINE", "HOLD"


def prepare(figure: Figure) -> None:
    """Gives each joint its own strip and action. This creates datablocks, so it must run inside an undo step."""
    blank: Any = None
    for joint in figure.joints.values():
        if strip_of(joint) is None:
            # Copying an action is faster than making one, because adding a slot is slow in a large file.
            blank = blank.copy() if blank else actions.new_action(f"{joint.name} Beats", SLOT)
            _add_strip(joint, blank, data(figure.root).start_frame)
        elif is_shared(joint):
            unshare(joint)
        if not has_keys(joint):
            set_keys_to_combine(joint)


def unshare(joint: Object) -> None:
    strip = strip_of(joint)
    strip.action = data(joint).beats_action = strip.action.copy()
    strip.action.name = f"{joint.name} Beats"
    actions.assign_first_slot(strip)


def write(figure: Figure, clip: Pose, first_frame: int) -> None:
    """Writes the clip into the strips that `prepare` has made. `clip.shift` is in the top joint's location units."""
    frames = first_frame + np.arange(clip.frame_count)
    for name in clip.body.parts:
        joint = figure.joints[name]
        path = actions.rotation_channel(joint)
        channels = {path: rotation_values(joint, clip.rotation(name), np.array(CHANNEL_DEFAULTS[path], float))}
        if name == clip.body.top:
            channels["location"] = clip.shift
        keys = {
            (path, index): (frames, column) if moves else (frames[:1], column[:1])
            for path, values in channels.items()
            for index, (column, moves) in enumerate(keyframes.columns_of(values))
        }
        replace_keys(joint, keys, (first_frame, max(int(frames[-1]), first_frame + 1)))


def replace_keys(joint: Object, keys: Keys, span: tuple[float, float]) -> None:
    strip = strip_of(joint)
    curves = actions.curves_in(strip)
    for curve in [curve for curve in curves if (curve.data_path, curve.array_index) not in keys]:
        curves.remove(curve)
    for (path, index), (frames, values) in keys.items():
        keyframes.replace(curves.find(path, index=index) or curves.new(path, index=index), frames, values)
    _set_span(strip, *span)
    strip.action.update_tag()
    joint.update_tag(refresh={"OBJECT", "TIME"})


def remove(joints: Iterable[Object]) -> None:
    """Removes the joints' strips and actions. This frees datablocks, so it must run inside an undo step."""
    released = set()
    for joint in filter(action_of, joints):
        released.add(action_of(joint))
        if strip := strip_of(joint):
            _remove_strip(joint, strip)
        data(joint).beats_action = None
    if unused := [action for action in released if not action.users]:
        bpy.data.batch_remove(unused)


def add_to_prop(prop: Object) -> None:
    """Gives a prop its own strip and action. This creates datablocks, so it must run inside an undo step."""
    if strip_of(prop) is None:
        _new_strip(prop, actions.new_action(f"{prop.name} Beats", SLOT), 1)
    elif is_shared(prop):
        unshare(prop)


def _remove_strip(obj: Object, strip: Any) -> None:
    animation = obj.animation_data
    track = next(track for track in animation.nla_tracks if strip in track.strips[:])
    track.strips.remove(strip)
    if not track.strips:
        animation.nla_tracks.remove(track)
    if role(obj) == JOINT:
        # An action that holds corrections keeps its blend mode, so that they apply to the next performance.
        if not has_keys(obj):
            animation.action_blend_type = "REPLACE"
        animation.action_extrapolation = "HOLD"


def _add_strip(joint: Object, action: Action, first_frame: int) -> None:
    strip = _new_strip(joint, action, first_frame)
    strip.extrapolation = "NOTHING" if any(other != strip for other in actions.strips_of(joint)) else "HOLD"
    if joint.animation_data.action_blend_type == "REPLACE":
        set_keys_to_replace(joint)


def _new_strip(obj: Object, action: Action, first_frame: int) -> Any:
    remove([obj])
    track = (obj.animation_data or obj.animation_data_create()).nla_tracks.new()
    action.name, data(obj).beats_action = f"{obj.name} Beats", action
    strip = track.strips.new("Beats", first_frame, action)
    actions.assign_first_slot(strip)
    if not len(actions.curves_in(strip)):
        _set_span(strip, first_frame, first_frame + 1)
    # The track is locked, because the next bake would overwrite any manual edit.
    track.name, track.lock, track.select, strip.select = TRACK, True, False, False
    return strip


def _set_span(strip: Any, first: float, last: float) -> None:
    """Sets the strip's frame range. Blender clamps each end by the other, so the order of the writes matters."""
    if (strip.action_frame_start, strip.action_frame_end, strip.frame_start, strip.frame_end) != (first, last) * 2:
        strip.action_frame_end = max(last, strip.action_frame_end)
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
