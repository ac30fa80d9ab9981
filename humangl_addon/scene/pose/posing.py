"""Writes a pose to a figure's joints, in their own channels."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.anim.pose import Pose
from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Table
from ..animation import actions, rotation_modes
from ..figure.figure_model import FigureModel
from ..figure.figures import Figure
from ..keying import auto_keying, clip_keys, pose_keys

# A quaternion component or a position in metres that changes by less than this is not written.
MIN_CHANGE = 1e-7
# Writing a pose and reading it again changes such a number by less than this.
ROUNDING_ERROR = 1e-5


class Poser(FigureModel):
    """Edits one figure's pose. The edit can be reverted or keyed."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._saved: dict[tuple[Object, str], tuple[float, ...]] = {}

    def require_unlocked(self, *names: str) -> None:
        for name in names:
            if any(self.joints[name].lock_rotation):
                raise HumanGLError(
                    f"The rotation of the {label(name)} is locked: unlock it in the joint's Transform panel"
                )

    def has_pose(self, pose: Pose) -> bool:
        """Returns whether the figure had this pose when the poser was made."""
        if pose.body is not self.start.body:
            return False
        turns, shift = (
            rot.align(pose.rotations, self.start.rotations) - self.start.rotations,
            pose.shift - self.start.shift,
        )
        return bool(max(np.abs(turns).max(), np.abs(shift).max()) < ROUNDING_ERROR)

    def write(self, pose: Pose) -> None:
        """Writes the pose to the joints. A joint that the pose does not change keeps its exact values."""
        self.restore()
        before = self.start.rotations
        has_changed = np.abs(rot.align(pose.rotations, before) - before).max(-1) > MIN_CHANGE
        current = np.array([joint.rotation_quaternion[:] for joint in self.joints.values()])
        for joint, rotation in compress(zip(self.joints.values(), rot.align(pose.rotations, current)), has_changed):
            path = actions.rotation_channel(joint)
            if path != "rotation_quaternion" or rotation_modes.has_delta(joint):
                rotation = rotation_modes.rotation_values(joint, rotation[None], np.array(getattr(joint, path)))[0]
            self.set(joint, path, rotation)
        if np.abs(pose.shift - self.start.shift).max() > MIN_CHANGE:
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

        The `dragged` part is keyed even if only its parents turned, because the timeline shows its keys.
        """
        settings = context.scene.tool_settings
        if settings.use_keyframe_insert_auto:
            edits: dict[Object, dict[str, Any]] = {}
            always_keyed: Iterable[Object] = ()
            if is_whole:
                always_keyed = self.joints.values()
            elif dragged and self._saved:
                always_keyed = [self.joints[dragged]]
            for joint in always_keyed:
                path = actions.rotation_channel(joint)
                edits[joint] = {path: getattr(joint, path)[:]}
            for (joint, path), values in self._saved.items():
                edits.setdefault(joint, {})[path] = values
            if is_whole and settings.auto_keying_mode != "REPLACE_KEYS":
                pose_keys.key_all_joints(self.figure, edits, settings.keyframe_type)
                edits = {owner: values for owner, values in edits.items() if owner == self.figure.root}
            if edits:
                auto_keying.key_changes(context, edits.items(), [self.figure])
        return bool(self._saved)

    def key_clip(self, clip: Pose, first_frame: int) -> int:
        """Returns how many keys were replaced."""
        return clip_keys.key_clip(self.figure, replace(clip, shift=clip.shift / self.metres), first_frame)

    def key(self) -> None:
        pose_keys.key_all_joints(self.figure, {})
