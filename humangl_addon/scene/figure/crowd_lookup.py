"""Recognises crowds. A crowd is any object with a Geometry Nodes modifier that plays one, whatever its name."""

from typing import Any

from bpy.types import Context, Object

# A custom property on the node tree that plays a crowd. It holds JSON with the motion, the frame rate,
# and each look (shape, colours and speed) by the index of its first pose.
RECIPE_PROPERTY = "humangl_crowd"


def modifier_of(obj: Object | None) -> Any:
    modifiers: Any = obj.modifiers if obj else ()
    return next(
        (each for each in modifiers if each.type == "NODES" and RECIPE_PROPERTY in (each.node_group or ())), None
    )


def is_crowd(obj: Object | None) -> bool:
    return modifier_of(obj) is not None


def active_crowd(context: Context) -> Object | None:
    obj = context.view_layer.objects.active
    return obj if obj and obj.select_get() and is_crowd(obj) else None
