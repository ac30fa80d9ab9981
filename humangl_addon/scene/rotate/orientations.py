"""Finds the axes of Blender's Transform Orientations, for a rotation that is constrained to one axis."""

from typing import Any

import numpy as np
from bpy.types import Context
from mathutils import Euler, Matrix

from .editing.turn import EditTurn
from .object_targets import joint_or_self
from .targets import own_axes
from .turns import Turn


def resolved(context: Context, name: str) -> str:
    """Replaces `SCENE` with the orientation in the header. Outside Edit Mode, Normal is the same as Local."""
    name = context.scene.transform_orientation_slots[0].type if name == "SCENE" else name
    return "LOCAL" if name == "NORMAL" and not context.mode.startswith("EDIT") else name


def axes_of(context: Context, name: str, turn: Turn) -> Matrix:
    """Returns the orientation's world axes as matrix columns. The scene must be as it was at the mouse press."""
    slot, owner = context.scene.transform_orientation_slots[0], _active_owner(context)
    if slot.custom_orientation and slot.type == name:
        return slot.custom_orientation.matrix.copy()
    if name == "VIEW":
        return turn.view.to_matrix()
    if name == "CURSOR":
        return context.scene.cursor.matrix.to_3x3()
    if name == "PARENT" and owner and (owner.parent or owner.id_data != owner):
        return _world_axes(owner.parent or owner.id_data)
    if name == "GIMBAL" and owner and len(owner.rotation_mode) == len("XYZ"):
        return _gimbal_axes(owner)
    # With no Euler angles, Gimbal is the same as Normal.
    if name in ("NORMAL", "GIMBAL") and isinstance(turn, EditTurn):
        of_active = context.scene.tool_settings.transform_pivot_point == "ACTIVE_ELEMENT"
        axes = next(part for part in turn.parts if part.is_selected.any()).normal_axes(of_active)
        return Matrix.Identity(3) if axes is None else Matrix(np.asarray(axes).tolist())
    return turn.axes.to_matrix() if name in ("NORMAL", "GIMBAL") else Matrix.Identity(3)


def _active_owner(context: Context) -> Any:
    active = context.view_layer.objects.active
    return context.active_pose_bone if context.mode == "POSE" else active and joint_or_self(active)


def _world_axes(owner: Any) -> Matrix:
    """Returns the world axes of an object or a pose bone."""
    if owner.id_data == owner:
        return own_axes(owner).to_matrix()
    return Matrix(owner.id_data.matrix_world @ owner.matrix).to_quaternion().to_matrix()


def _gimbal_axes(owner: Any) -> Matrix:
    """Returns the axis that each Euler angle rotates about. The angles later in the order rotate that axis."""
    angles, order = owner.rotation_euler, owner.rotation_mode
    parent_axes = _world_axes(owner) @ angles.to_matrix().transposed()
    axes, later_angles = Matrix.Identity(3), Euler((0, 0, 0), order)
    for axis in reversed(["XYZ".index(letter) for letter in order]):
        axes.col[axis] = (parent_axes @ later_angles.to_matrix()).col[axis]
        later_angles[axis] = angles[axis]
    return axes
