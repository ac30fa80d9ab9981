"""A crowd is an object with a modifier that plays one, whatever it is called."""

from typing import Any

from bpy.types import Context, Object

# On the playing tree, as JSON: the motion, the frame rate, and each look under its first pose.
RECIPE = "humangl_crowd"


def modifier_of(obj: Object | None) -> Any:
    modifiers: Any = obj.modifiers if obj else ()
    return next((each for each in modifiers if each.type == "NODES" and RECIPE in (each.node_group or ())), None)


def is_crowd(obj: Object | None) -> bool:
    return modifier_of(obj) is not None


def active_crowd(context: Context) -> Object | None:
    obj = context.view_layer.objects.active
    return obj if obj and obj.select_get() and is_crowd(obj) else None
