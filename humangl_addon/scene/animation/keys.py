"""The one place where joint transforms become keyframes."""

from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations, Signal, Table
from ...core.pose.pose import Pose
from ..bulk_access import BulkAccess
from ..figure.figures import Figure
from . import actions

LINEAR = 1
# All that a keyframe holds: the width and type of each property.
KEY_FIELDS: dict[str, tuple[int, Any]] = {
    **dict.fromkeys(("co", "handle_left", "handle_right"), (2, np.float32)),
    **dict.fromkeys(("amplitude", "back", "period"), (1, np.float32)),
    **dict.fromkeys(("interpolation", "easing", "type", "handle_left_type", "handle_right_type"), (1, np.int32)),
}


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def key_clip(figure: Figure, clip: Pose, first_frame: int) -> int:
    """Keys outside the clip's frames stay. Returns how many inside them were replaced."""
    frames, replaced = first_frame + np.arange(clip.frame_count), 0
    for number, name in enumerate(clip.body.parts):
        joint = figure.joints[name]
        if name == clip.body.top and clip.shift.ndim > 1:
            replaced += key_channel(joint, "location", frames, clip.shift)
        if clip.scales is not None:
            replaced += key_channel(joint, "scale", frames, clip.scales[:, number])
        path = actions.rotation_channel(joint)
        values = rotation_values(joint, clip.rotation(name), value_at(joint, path, first_frame - 1))
        replaced += key_channel(joint, path, frames, values)
    return replaced


def key_channel(obj: Object, path: str, frames: Signal, values: Table) -> int:
    actions.own_action(obj)
    replaced = sum(_write(actions.ensure_curve(obj, path, i), frames, column) for i, column in enumerate(values.T))
    obj.animation_data.action.update_tag()
    obj.update_tag(refresh={"OBJECT", "TIME"})
    return replaced


def rotation_values(joint: Object, quaternions: LocalRotations, near: Table) -> Table:
    """What the joint's rotation channel must hold to give these rotations, whatever its mode and delta."""
    if any(joint.delta_rotation_euler[:] + joint.delta_rotation_quaternion[1:]):
        quaternions = rot.multiply(rot.inverse(BulkAccess([joint]).channels().delta_rotation()[0]), quaternions)
    return continuity.in_mode(quaternions, joint.rotation_mode, near)


def value_at(obj: Object, path: str, frame: float) -> Table:
    values = np.array(getattr(obj, path), float)
    for curve in actions.curves_for(obj, path):
        if len(curve.keyframe_points):
            values[curve.array_index] = curve.evaluate(frame)
    return values


def _write(curve: Any, frames: Signal, values: Signal) -> int:
    points = curve.keyframe_points
    old = {name: _read(points, name) for name in KEY_FIELDS} if len(points) else {}
    times = old["co"][:, 0] if old else np.zeros(0)
    before, after = times < frames[0] - 1e-3, times > frames[-1] + 1e-3
    kept = int(before.sum() + after.sum())
    points.clear()
    points.add(kept + len(frames))
    position = np.stack([frames, values], axis=-1, dtype=np.float32)
    ours = {"co": position, "interpolation": np.full((len(frames), 1), LINEAR, np.int32)}
    for name in KEY_FIELDS if kept else ours:
        column = ours.get(name)
        if kept:
            new = _read(points, name)[: len(frames)] if column is None else column
            column = np.concatenate([old[name][before], new, old[name][after]])
        points.foreach_set(name, column.ravel())
    curve.update()
    return len(times) - kept


def _read(points: Any, name: str) -> Table:
    width, dtype = KEY_FIELDS[name]
    column = np.empty((len(points), width), dtype)
    points.foreach_get(name, column.ravel())
    return column
