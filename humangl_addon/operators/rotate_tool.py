"""Defines the operator with which the sidebar activates the Drag Rotate tool and sets its method."""

from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context

from .base import SKIP_SAVE, SceneOperator, Status
from .rotate_options import METHODS, TARGETS

# Blender needs a separate tool for each mode.
TOOL_NAMES = {
    "OBJECT": "humangl.rotate_tool",
    "POSE": "humangl.rotate_bone_tool",
    "EDIT_MESH": "humangl.rotate_mesh_tool",
    "EDIT_CURVE": "humangl.rotate_curve_tool",
    "EDIT_SURFACE": "humangl.rotate_surface_tool",
    "EDIT_LATTICE": "humangl.rotate_lattice_tool",
    "EDIT_ARMATURE": "humangl.rotate_armature_tool",
    "EDIT_METABALL": "humangl.rotate_metaball_tool",
    **({"EDIT_GREASE_PENCIL": "humangl.rotate_drawing_tool"} if bpy.app.version >= (4, 3) else {}),
}


def tool_settings(context: Context) -> Any:
    """Returns the rotate operator's properties on the active tool, or None if another tool is active."""
    tool = context.workspace.tools.from_space_view3d_mode(context.mode, create=False)
    return tool.operator_properties("humangl.rotate") if tool and tool.idname == TOOL_NAMES.get(context.mode) else None


class HUMANGL_OT_use_rotate_tool(SceneOperator):
    bl_idname = "humangl.use_rotate_tool"
    bl_label = "Use Drag Rotate"
    bl_description = "Rotate by dragging in the viewport, until you choose another tool"
    bl_options = {"INTERNAL"}

    method: EnumProperty(name="Method", items=METHODS, default="VIEW", options=SKIP_SAVE)
    target: EnumProperty(name="Target", items=TARGETS, options=SKIP_SAVE)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if context.area is None or context.area.type != "VIEW_3D":
            return "This needs a 3D Viewport"
        return None if context.mode in TOOL_NAMES else "This mode has no Drag Rotate tool: switch to Object Mode"

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        choices, chosen = (TARGETS, "SKY") if properties.target == "SKY" else (METHODS, properties.method)
        return next(
            f"{text}. Drag in the viewport, as often as you like" for name, _, text, *_ in choices if name == chosen
        )

    def run(self, context: Context) -> Status | None:
        bpy.ops.wm.tool_set_by_id(name=TOOL_NAMES[context.mode])
        settings = tool_settings(context)
        settings.method, settings.target = self.method, self.target
        context.area.tag_redraw()
        return None
