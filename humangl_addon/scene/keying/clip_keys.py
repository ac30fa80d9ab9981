"""Writes a clip, or one channel's values, as keyframes in the user's actions."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.math.arrays import Signal, Table
from ..animation import actions, keyframes
from ..animation.rotation_modes import rotation_values, value_at
from ..figure.figures import Figure
from . import beat_strips, pose_keys, shared_actions


def key_clip(figure: Figure, clip: Pose, first_frame: int) -> int:
    """Keys the clip from `first_frame` on, and returns how many old keys it replaced.

    Keys outside the clip's frames stay, and so do their poses.
    """
    frames, replaced = first_frame + np.arange(clip.frame_count, dtype=float), 0
    for joint in figure.joints.values():
        beat_strips.set_keys_to_replace(joint)
    with pose_keys.keying(figure, {figure.joints[name]: {} for name in clip.body.parts}, frames[0], frames[-1]):
        for number, name in enumerate(clip.body.parts):
            joint, is_top = figure.joints[name], name == clip.body.top
            path = actions.rotation_channel(joint)
            channels = {"location": clip.shift} if is_top and clip.shift.ndim > 1 else {}
            if clip.scales is not None:
                channels["scale"] = clip.scales[:, number]
            channels[path] = rotation_values(joint, clip.rotation(name), value_at(joint, path, first_frame - 1))
            for channel, values in channels.items():
                for index, (column, moves) in enumerate(keyframes.columns_of(values)):
                    curve = actions.ensure_curve(joint, channel, index)
                    # One curve gets a key on every frame even if it is constant, to mark the clip's frames.
                    is_marker = is_top and (channel, index) == (path, 0)
                    if is_marker or moves:
                        replaced += keyframes.write(curve, frames, column)
                    else:
                        replaced += _write_constant(joint, curve, frames, column[0])
            _tag_for_update(joint)
    return replaced


def key_channel(obj: Object, path: str, frames: Signal, values: Table) -> int:
    """Keys one channel of an object on all these frames, and returns how many old keys it replaced."""
    shared_actions.ensure_actions([obj])
    replaced = sum(keyframes.write(actions.ensure_curve(obj, path, i), frames, each) for i, each in enumerate(values.T))
    _tag_for_update(obj)
    return replaced


def _write_constant(joint: Object, curve: Any, frames: Signal, value: float) -> int:
    """Keys a constant value with one key, or with a key at each end if other keys, strips or modifiers need that."""
    ends = frames[[0, -1]] if len(frames) > 1 else frames
    replaced, points = keyframes.write(curve, ends, np.full(len(ends), value)), curve.keyframe_points
    if len(points) == len(ends) == 2 and not actions.strips_of(joint) and not len(curve.modifiers):
        points.remove(points[1])
    return replaced


def _tag_for_update(obj: Object) -> None:
    obj.animation_data.action.update_tag()
    obj.update_tag(refresh={"OBJECT", "TIME"})
