"""The one place where joint transforms become keyframes."""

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
    """Keys outside the clip's frames stay, and so do their poses. Returns how many inside them were replaced."""
    frames, replaced = first_frame + np.arange(clip.frame_count, dtype=float), 0
    for joint in figure.joints.values():
        beat_strips.let_keys_cover(joint)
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
                    # One curve marks the clip's frames, however still it is.
                    is_marker = is_top and (channel, index) == (path, 0)
                    if is_marker or moves:
                        replaced += keyframes.write(curve, frames, column)
                    else:
                        replaced += _write_still(joint, curve, frames, column[0])
            _tag(joint)
    return replaced


def key_channel(obj: Object, path: str, frames: Signal, values: Table) -> int:
    """On every frame, for an object that is no part of a figure."""
    shared_actions.ensure_actions([obj])
    replaced = sum(keyframes.write(actions.ensure_curve(obj, path, i), frames, each) for i, each in enumerate(values.T))
    _tag(obj)
    return replaced


def _write_still(joint: Object, curve: Any, frames: Signal, value: float) -> int:
    """One key, or one at each end where later keys or strips would take over too soon."""
    ends = frames[[0, -1]] if len(frames) > 1 else frames
    replaced, points = keyframes.write(curve, ends, np.full(len(ends), value)), curve.keyframe_points
    if len(points) == len(ends) == 2 and not actions.strips_of(joint) and not len(curve.modifiers):
        points.remove(points[1])
    return replaced


def _tag(obj: Object) -> None:
    obj.animation_data.action.update_tag()
    obj.update_tag(refresh={"OBJECT", "TIME"})
