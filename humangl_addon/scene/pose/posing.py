"""Reads a figure's skeleton and pose, and writes a pose back to its joints' own channels."""

from dataclasses import replace
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.anim.pose import Pose
from ...core.anim.skeleton import Skeleton
from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import ArrayLike, ModelVectors, Table
from .. import units
from ..animation import actions, autokey, keying, keys, rotation_modes
from ..bulk_access import BulkAccess
from ..figure import floor_frame, measurements, refitting
from ..figure.figures import Figure, data

UNCHANGED = 1e-7


class Poser:
    """An edit of one figure's pose. Making it moves nothing, and refuses a figure that cannot be posed.

    The skeleton and the poses are in real metres, whatever the scene's Unit Scale and the root's scale.
    """

    def __init__(self, figure: Figure) -> None:
        figure.require_whole()
        figure.require_editable()
        body = figure.body
        self.figure, self.limited = figure, data(figure.root).use_limits
        self.joints = {name: figure.joints[name] for name in body.parts}
        self.top = self.joints[body.top]
        refitting.refit(figure)
        floor = np.array(floor_frame.floor_of(self.top), float)
        # For each unit of the joints' channels.
        self.metres = units.metres_per_unit(bpy.context.scene) * (float(rot.length(floor[:3, 2])) or 1)
        self.to_world = floor / (self.metres, self.metres, self.metres, 1)
        channels = BulkAccess(list(self.joints.values())).channels()
        offsets = channels.translation()
        offsets[0] = self.top.delta_location
        # A missing box counts as a point at its joint.
        boxes = np.tile(np.diag([0.0, 0, 0, 1]), (len(offsets), 1, 1))
        for name in body.parts.keys() & figure.boxes.keys():
            boxes[body.index[name]] = measurements.unit_cube_in_joint(figure.boxes[name])
        boxes[:, :3] *= self.metres
        self.skeleton = Skeleton(body, offsets * self.metres, channels.scaling(), boxes)
        self.start = Pose(body, channels.rotation(), np.array(self.top.location, float) * self.metres)
        self._saved: dict[tuple[Object, str], tuple[float, ...]] = {}

    def from_world(self, point: ArrayLike) -> ModelVectors:
        return rot.transform(np.linalg.pinv(self.to_world[:3, :3]), np.array(point) - self.to_world[:3, 3])

    def require_unlocked(self, *names: str) -> None:
        for name in names:
            if any(self.joints[name].lock_rotation):
                raise HumanGLError(f"The rotation of the {label(name)} is locked")

    def write(self, pose: Pose) -> None:
        """Joints that the pose leaves as they were keep their exact values."""
        self.restore()
        before = self.start.rotations
        has_changed = np.abs(rot.align(pose.rotations, before) - before).max(-1) > UNCHANGED
        held = np.array([joint.rotation_quaternion[:] for joint in self.joints.values()])
        for joint, rotation in compress(zip(self.joints.values(), rot.align(pose.rotations, held)), has_changed):
            path = actions.rotation_channel(joint)
            if path != "rotation_quaternion" or rotation_modes.has_delta(joint):
                rotation = rotation_modes.rotation_values(joint, rotation[None], np.array(getattr(joint, path)))[0]
            self.set(joint, path, rotation)
        if np.abs(pose.shift - self.start.shift).max() > UNCHANGED:
            self.set(self.top, "location", pose.shift / self.metres)

    def set(self, joint: Object, path: str, values: Table) -> None:
        self._saved.setdefault((joint, path), getattr(joint, path)[:])
        setattr(joint, path, values.tolist())

    def restore(self) -> None:
        for (joint, path), values in self._saved.items():
            setattr(joint, path, values)
        self._saved.clear()

    def commit(self, context: Context, is_whole: bool = False, dragged: str | None = None) -> bool:
        """Auto-keys what has changed, or all of a whole pose. Returns whether anything has changed.

        The `dragged` part is keyed even if only those above it turned, since the timeline shows its keys.
        """
        settings = context.scene.tool_settings
        if settings.use_keyframe_insert_auto:
            edits: dict[Object, dict[str, Any]] = {}
            for joint in (
                self.joints.values() if is_whole else [self.joints[dragged]] if dragged and self._saved else ()
            ):
                path = actions.rotation_channel(joint)
                edits[joint] = {path: getattr(joint, path)[:]}
            for (joint, path), values in self._saved.items():
                edits.setdefault(joint, {})[path] = values
            if is_whole and settings.auto_keying_mode != "REPLACE_KEYS":
                keying.key_whole(self.figure, edits, settings.keyframe_type)
            else:
                autokey.key_changes(context, edits.items(), [self.figure])
        return bool(self._saved)

    def key_clip(self, clip: Pose, first_frame: int) -> int:
        """Returns how many keys were replaced."""
        return keys.key_clip(self.figure, replace(clip, shift=clip.shift / self.metres), first_frame)

    def key(self) -> None:
        keying.key_whole(self.figure, {})
