"""Computes an object's world matrix and parent space, even when Blender does not evaluate the object."""

from typing import Any

from bpy.types import Object
from mathutils import Matrix


def world_matrix(obj: Object) -> Matrix:
    """Computes the matrix from the channels, because `matrix_world` is stale for a disabled or excluded object."""
    if not _follows_its_channels(obj):
        return obj.matrix_world.copy()
    if obj.parent is None:
        return obj.matrix_basis.copy()
    return world_matrix(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def needs_evaluation(obj: Object) -> bool:
    """Returns whether `world_matrix` must rely on Blender for this object or for one of its parents."""
    return not _follows_its_channels(obj) or (obj.parent is not None and needs_evaluation(obj.parent))


def _follows_its_channels(obj: Object) -> bool:
    has_plain_parent = obj.parent is None or (obj.parent_type == "OBJECT" and obj.parent.type != "CURVE")
    return has_plain_parent and not obj.constraints and not obj.rigid_body


# These constraints change the space of the channels, so Blender's transform tools allow for them and ignore others.
_SPACE_CONSTRAINTS = {"CHILD_OF", "FOLLOW_PATH", "CLAMP_TO", "OBJECT_SOLVER", "FOLLOW_TRACK", "TRANSFORM"}
_MIX_BEFORE_MODES = {"BEFORE", "BEFORE_FULL", "BEFORE_SPLIT"}


def live_constraints(owner: Any) -> list[Any]:
    return [c for c in owner.constraints if c.enabled and c.is_valid and c.influence > 0]


def has_space_constraint(owner: Any) -> bool:
    return any(
        c.type in _SPACE_CONSTRAINTS
        or (c.type in ("COPY_ROTATION", "COPY_TRANSFORMS", "ACTION") and c.mix_mode in _MIX_BEFORE_MODES)
        for c in live_constraints(owner)
    )


def parent_space_matrix(obj: Object) -> Matrix:
    """Returns the matrix from the space of the object's channels to world space."""
    parent = obj.parent
    if not (obj.constraints and has_space_constraint(obj)):
        if parent is None:
            return Matrix.Identity(4)
        if obj.parent_type in ("OBJECT", "ARMATURE", "LATTICE") and parent.type != "CURVE":
            return parent.matrix_world @ obj.matrix_parent_inverse
        bone = parent.pose.bones.get(obj.parent_bone) if obj.parent_type == "BONE" and parent.pose else None
        if bone and obj.constraints:
            tail = bone.matrix @ Matrix.Translation((0, bone.bone.length, 0))
            return parent.matrix_world @ tail @ obj.matrix_parent_inverse
    return obj.matrix_world @ obj.matrix_basis.inverted_safe()
