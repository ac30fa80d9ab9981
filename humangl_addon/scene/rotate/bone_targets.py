"""Collects the selected pose bones as the targets of a rotation."""

from typing import Any

import numpy as np
from bpy.types import Context, PoseBone
from mathutils import Matrix

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.rotate.channel_rotation import Subjects, invert
from ..bulk_access import BulkAccess
from ..transforms import has_space_constraint
from .targets import Targets, uses_individual_origins


def from_selection(context: Context) -> Targets:
    selected = list(context.selected_pose_bones or ())
    if not selected:
        raise HumanGLError("Select a bone to rotate")
    chosen = set(selected)
    has_selected_ancestor = {bone: not chosen.isdisjoint(bone.parent_recursive) for bone in selected}
    is_individual = uses_individual_origins(context)
    bones = [bone for bone in selected if not has_selected_ancestor[bone] or is_individual or _is_hinged(bone)]

    frames = np.array([_rotation_frame(bone) for bone in bones])
    to_location = invert(frames)
    for row, bone in enumerate(bones):
        if not bone.bone.use_local_location:
            armature = np.array(bone.id_data.matrix_world.to_3x3())[None]
            to_location[row] = np.array(bone.bone.matrix) @ to_location[row] if bone.parent else invert(armature)[0]
    access = BulkAccess(bones)
    origins = np.array([bone.id_data.matrix_world @ bone.head for bone in bones])
    subjects = Subjects(access.channels(), access.locks(), origins, frames, to_location)
    in_centre = np.array([not has_selected_ancestor[bone] for bone in bones])
    constrained = [row for row, bone in enumerate(bones) if bone.constraints]
    active = context.active_pose_bone
    if active is None:
        return Targets(access, subjects, in_centre, constrained=constrained)
    world = np.array(active.id_data.matrix_world @ active.matrix)
    axes = rot.nearest_rotation(world[:3, :3]) if active in chosen else None
    row_of_active = bones.index(active) if active in bones else None
    return Targets(access, subjects, in_centre, row_of_active, world[:3, 3], axes, constrained)


def obstacle(context: Context) -> str | None:
    """Returns a message if the selected bones cannot be rotated."""
    for armature in {bone.id_data for bone in context.selected_pose_bones or ()}:
        if armature.data.pose_position == "REST":
            return f'"{armature.name}" is in Rest Position: switch it to Pose Position'
        if not armature.is_editable:
            return f'"{armature.name}" is linked from another file: override it first'
    return None


def _is_hinged(bone: PoseBone) -> bool:
    """Returns whether the bone is connected but does not inherit rotation. It must then be rotated separately."""
    return bone.bone.use_connect and not bone.bone.use_inherit_rotation


def _rotation_frame(bone: PoseBone) -> Matrix:
    """Returns the 3x3 matrix from the space of the bone's rotation channel to world space."""
    armature: Matrix = bone.id_data.matrix_world.to_3x3()
    if has_space_constraint(bone):
        return armature @ bone.matrix.to_3x3() @ bone.matrix_basis.to_3x3().inverted_safe()
    parent = bone.parent
    parent_matrices: Any = (
        {"parent_matrix": parent.matrix, "parent_matrix_local": parent.bone.matrix_local} if parent else {}
    )
    frame = bone.bone.convert_local_to_pose(Matrix.Identity(4), bone.bone.matrix_local, **parent_matrices).to_3x3()
    # Aligned scale is applied after the bone's own rotation.
    return armature @ (frame.normalized() if parent and bone.bone.inherit_scale == "ALIGNED" else frame)
