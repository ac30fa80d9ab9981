"""Finds a character's meshes, and the links between a figure and the character that follows it."""

import json
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ArmatureModifier, Object

from ...core.errors import HumanGLError

# The names of our constraints on a character's bones start with this.
CONSTRAINT_PREFIX = "HumanGL"


def skinned_meshes_of(armature: Object) -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.type == "MESH" and armature in _armatures_that_deform(obj)]


def rigid_pieces_of(armature: Object) -> list[Any]:
    """Returns the meshes that are parented to a bone, and have no weights for that armature."""
    pieces = (obj for obj in bpy.data.objects if obj.parent_type == "BONE" and obj.type == "MESH")
    return [obj for obj in pieces if obj.parent == armature and armature not in _armatures_that_deform(obj)]


def meshes_of(armature: Object) -> list[Any]:
    return [*skinned_meshes_of(armature), *rigid_pieces_of(armature)]


def shown(meshes: list[Any]) -> list[Any]:
    """Leaves out the hidden meshes, such as spare clothes. If all are hidden, they are all the character's body."""
    return [obj for obj in meshes if obj.visible_get()] or meshes


def following_armature_of(obj: Any) -> Any:
    """Returns the armature that follows a figure, if the object is one or is moved by one."""
    if obj is None:
        return None
    candidates: list[Any] = [obj] if obj.type == "ARMATURE" else [obj.parent, *_armatures_that_deform(obj)]
    # Merely reading `humangl` would store an empty group on the user's own objects.
    return next(
        (each for each in candidates if each and each.is_property_set("humangl") and each.humangl.following), None
    )


def link_of(armature: Any) -> dict[str, Any]:
    """Returns what Use Character has stored on the armature. docs/scripting.md lists the fields."""
    return dict(json.loads(armature.humangl.following))


def part_of_bone(armature: Object, name: str) -> str:
    """Returns the part that moves a bone, or "". A bone with no part of its own goes with its parent."""
    bone: Any = armature.pose.bones.get(name)
    return next(
        (each.humangl_part for each in ([bone, *bone.parent_recursive] if bone else ()) if each.humangl_part), ""
    )


def leading_joint_of(armature: Object) -> Any:
    """Returns a joint of the figure that the armature follows, or None if that figure was deleted."""
    constraints: Iterator[Any] = (each for bone in armature.pose.bones for each in bone.constraints)
    return next((each.target for each in constraints if each.name.startswith(CONSTRAINT_PREFIX) and each.target), None)


def character_of(root: Any) -> Any:
    """Returns the armature that follows this figure. A copy of the figure alone has the pointer but no character."""
    armature = following_armature_of(root.humangl.character) if has_character_shape(root) else None
    above = armature and leading_joint_of(armature)
    while above and above != root:
        above = above.parent
    return armature if above and armature and armature.users_collection else None


def has_character_shape(root: Any) -> bool:
    return bool(root.humangl.own_shape)


def require_own_shape(root: Object) -> None:
    if has_character_shape(root):
        raise HumanGLError(f'"{root.name}" has the shape of its character: press Release Character first')


def _armatures_that_deform(obj: Object) -> list[Object]:
    return [each.object for each in obj.modifiers if isinstance(each, ArmatureModifier)]
