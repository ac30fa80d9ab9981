"""A performance's keys: on each joint, one action in an NLA track of our own, under the user's action.

The joint points to that action. A copy of the action has nothing pointing to it, and so is the user's.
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
from ..bulk_access import NEUTRAL
from ..figure.figures import JOINT, Figure, data, role

TRACK = "HumanGL Beats"
SLOT = "Joint"
# The joint's pointer and its strip.
OWN_USERS = 2
# By data path and index: the frames and the values of a curve.
Keys = Mapping[tuple[str, int], tuple[Signal, ...]]


def action_of(obj: Object) -> Any:
    return data(obj).beats_action if role(obj) == JOINT else None


def strip_of(joint: Object) -> Any:
    """If the user has made more strips of our action, ours is the one on our track."""
    if (action := action_of(joint)) is None or not joint.animation_data:
        return None
    tracks = sorted(joint.animation_data.nla_tracks, key=lambda track: not track.name.startswith(TRACK))
    return next((strip for track in tracks for strip in track.strips if strip.action == action), None)


def is_shared(joint: Object) -> bool:
    """Whether something else plays our action too, such as a copy of the figure."""
    action = action_of(joint)
    return bool(strip_of(joint)) and (action.users - action.use_fake_user > OWN_USERS or not action.is_editable)


def can_rewrite(joint: Object) -> bool:
    """Whether its keys can be replaced with no new datablock, and with no effect on anything else."""
    return strip_of(joint) is not None and not is_shared(joint) and not joint.animation_data.use_tweak_mode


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


def prepare(figure: Figure) -> None:
    """Gives each joint a strip and an action of its own. It makes datablocks, so it needs an undo step."""
    blank: Any = None
    for joint in figure.joints.values():
        if strip_of(joint) is None:
            # Adding a slot takes longer the more the file holds, and copying an action does not.
            blank = blank.copy() if blank else actions.new_action(f"{joint.name} Beats", SLOT)
            _add_strip(joint, blank, data(figure.root).start_frame)
        elif is_shared(joint):
            unshare(joint)
        if not has_keys(joint):
            let_keys_correct(joint)


def unshare(joint: Object) -> None:
    strip = strip_of(joint)
    strip.action = data(joint).beats_action = strip.action.copy()
    strip.action.name = f"{joint.name} Beats"
    actions.play_only_slot(strip)


def write(figure: Figure, clip: Pose, first_frame: int) -> None:
    """Into the strips that `prepare` has made. `clip.shift` is in the units of the top joint's location."""
    frames = first_frame + np.arange(clip.frame_count)
    for name in clip.body.parts:
        joint = figure.joints[name]
        path = actions.rotation_channel(joint)
        channels = {path: rotation_values(joint, clip.rotation(name), np.array(NEUTRAL[path], float))}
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
    held = actions.curves_in(strip)
    for curve in [curve for curve in held if (curve.data_path, curve.array_index) not in keys]:
        held.remove(curve)
    for (path, index), (frames, values) in keys.items():
        keyframes.replace(held.find(path, index=index) or held.new(path, index=index), frames, values)
    _set_span(strip, *span)
    strip.action.update_tag()
    joint.update_tag(refresh={"OBJECT", "TIME"})


def remove(joints: Iterable[Object]) -> None:
    """It frees datablocks, so it needs an undo step."""
    released = set()
    for joint in filter(action_of, joints):
        released.add(action_of(joint))
        if strip := strip_of(joint):
            _remove_strip(joint, strip)
        data(joint).beats_action = None
    if unused := [action for action in released if not action.users]:
        bpy.data.batch_remove(unused)


def _remove_strip(joint: Object, strip: Any) -> None:
    animation = joint.animation_data
    track = next(track for track in animation.nla_tracks if strip in track.strips[:])
    track.strips.remove(strip)
    if not track.strips:
        animation.nla_tracks.remove(track)
    # Corrections stay what they are, for the next performance.
    if not has_keys(joint):
        animation.action_blend_type = "REPLACE"
    animation.action_extrapolation = "HOLD"


def _add_strip(joint: Object, action: Action, first_frame: int) -> None:
    remove([joint])
    animation = joint.animation_data or joint.animation_data_create()
    has_others, is_new_to_keys = bool(actions.strips_of(joint)), animation.action_blend_type == "REPLACE"
    track = animation.nla_tracks.new()
    action.name, data(joint).beats_action = f"{joint.name} Beats", action
    strip = track.strips.new("Beats", first_frame, action)
    actions.play_only_slot(strip)
    # Whatever was done to it by hand would be lost at the next bake.
    track.name, track.lock, track.select, strip.select = TRACK, True, False, False
    strip.extrapolation = "NOTHING" if has_others else "HOLD"
    if is_new_to_keys:
        let_keys_cover(joint)


def _set_span(strip: Any, first: float, last: float) -> None:
    """Each end is clamped by the other, so the order matters."""
    if (strip.action_frame_start, strip.action_frame_end, strip.frame_start, strip.frame_end) != (first, last) * 2:
        strip.action_frame_end = max(last, strip.action_frame_end)
        strip.action_frame_start, strip.action_frame_end = first, last
        strip.frame_start_ui = first
