"""Lets the Drag Rotate tool select what it is about to turn."""

from typing import Any

import bpy
from bpy.types import Context
from mathutils import Vector

from ..scene.rotate import grab_picking
from ..scene.rotate.editing import modes
from ..scene.viewport import Pane


def select_for_drag(context: Context, pane: Pane, pixel: Vector) -> bool:
    """Selects what is under the press, as Blender's Tweak tool does. Returns whether there is anything to rotate."""
    if context.mode in modes.MODES:
        return modes.has_selection(context)
    if context.mode not in ("OBJECT", "POSE"):
        return True

    def selection() -> list[Any]:
        return list((context.selected_pose_bones if context.mode == "POSE" else context.selected_objects) or ())

    before = selection()
    if not grab_picking.is_on_selection(context, pane, pixel):
        bpy.ops.view3d.select(location=(int(pixel.x), int(pixel.y)), select_passthrough=True)
    if selection() != before:
        # The redo panel undoes one step, and it must find the new selection there.
        bpy.ops.ed.undo_push(message="Select")
    return bool(selection())
