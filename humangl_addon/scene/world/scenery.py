"""Decides which objects can be part of the set."""

from typing import Any

from bpy.types import Object

from ..figure import figures
from ..figure.crowd_lookup import is_crowd

TIMED_MODIFIERS = ("WAVE", "OCEAN", "HOOK", "MESH_CACHE", "MESH_SEQUENCE_CACHE")


def has_instances(obj: Object) -> bool:
    """Returns whether the object may have instances. Geometry Nodes make them without setting `is_instancer`."""
    return obj.is_instancer or any(modifier.type == "NODES" for modifier in obj.modifiers)


def has_surface(obj: Object) -> bool:
    """Returns whether the object is a mesh or may have instances. A crowd does not count."""
    return not is_crowd(obj) if has_instances(obj) else obj.type == "MESH"


def looks_solid(obj: Object) -> bool:
    """Returns False for an object that is displayed as a wire, which is usually a cutter or a guide.

    An object that is displayed as bounds is solid only if it renders: then it is just heavy to draw.
    """
    return obj.display_type != "WIRE" and not (obj.display_type == "BOUNDS" and obj.hide_render)


def is_scenery(obj: Object) -> bool:
    """Returns False for figures, rigged characters, anything that they carry, and crowds."""
    is_carried = any(figures.role(each) or each.type == "ARMATURE" for each in (obj, *figures.ancestors(obj)))
    return not (is_carried or is_crowd(obj) or any(modifier.type == "ARMATURE" for modifier in obj.modifiers))


def may_deform(obj: Object) -> bool:
    """Returns whether the object's shape may depend on the frame."""
    if obj.modifiers or obj.is_instancer:
        return True
    return bool(getattr(obj.data, "shape_keys", None) or getattr(obj.data, "animation_data", None))


def has_animated_shape(obj: Any) -> bool:
    """Returns whether the object's shape is known to depend on the frame."""
    owners = [obj.data, getattr(obj.data, "shape_keys", None), *([obj] if obj.modifiers else [])]
    trees = [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES" and modifier.node_group]
    return (
        any(owner and owner.animation_data for owner in (*owners, *trees))
        or any(modifier.type in TIMED_MODIFIERS for modifier in obj.modifiers)
        or any(node.bl_idname == "GeometryNodeInputSceneTime" for tree in trees for node in tree.nodes)
    )
