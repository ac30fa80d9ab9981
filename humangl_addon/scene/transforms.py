"""Where an object is, also when Blender does not evaluate it."""

from bpy.types import Object
from mathutils import Matrix


def world_matrix(obj: Object) -> Matrix:
    """From the channels, since `matrix_world` is stale for an object that is disabled or excluded."""
    if not _follows_its_channels(obj):
        return obj.matrix_world.copy()
    if obj.parent is None:
        return obj.matrix_basis.copy()
    return world_matrix(obj.parent) @ obj.matrix_parent_inverse @ obj.matrix_basis


def needs_evaluation(obj: Object) -> bool:
    """Whether `world_matrix` must rely on Blender for this object or for one of its parents."""
    return not _follows_its_channels(obj) or (obj.parent is not None and needs_evaluation(obj.parent))


def _follows_its_channels(obj: Object) -> bool:
    has_plain_parent = obj.parent is None or (obj.parent_type == "OBJECT" and obj.parent.type != "CURVE")
    return has_plain_parent and not obj.constraints and not obj.rigid_body
