"""Defines the toolbar's tools: Drag Rotate and Pose Figure."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, UILayout, WorkSpaceTool

from ..draw import hover
from ..operators.modal import preferences
from ..operators.rotate_options import level_setting
from ..operators.rotate_tool import TOOL_NAMES
from ..scene.figure import figures

ICONS = Path(__file__).parent / "icons"
DRAG = {"type": "LEFTMOUSE", "value": "CLICK_DRAG"}
# Box select takes the drags that a tool passes on. It is listed first, as Blender tries an add-on's last item first.
BOX_SELECT = tuple(
    ("view3d.select_box", DRAG | keys, {"properties": [("mode", mode)]})
    for mode, keys in (("SET", {}), ("ADD", {"shift": True}), ("SUB", {"ctrl": True}))
)


class RotateTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = TOOL_NAMES["OBJECT"]
    bl_label = "Drag Rotate"
    bl_description = "Press, drag and release to rotate the selection. Click to select"
    bl_icon = str(ICONS / "rotate")
    bl_keymap = (*BOX_SELECT, ("humangl.rotate", DRAG, {"properties": [("begin", "HELD")]}))

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        settings = tool.operator_properties("humangl.rotate")
        layout.prop(settings, "target", text="")
        is_sky = settings.target == "SKY"
        if not is_sky:
            layout.row().prop(settings, "method", expand=True)
        layout.prop(preferences(), "feel")
        session = figures.data(context.window_manager)
        if settings.method == "ORBIT" and not is_sky:
            layout.prop(session, "orbit")
        layout.prop(
            session, level_setting(context, settings.target, settings.method, session.orbit, preferences().feel)
        )
        layout.prop(settings, "invert")


def _rotate_tool_for(mode: str) -> Any:
    shared = {name: value for name, value in vars(RotateTool).items() if name.startswith(("bl_", "draw_"))}
    return type(
        f"RotateTool_{mode}", (WorkSpaceTool,), shared | {"bl_context_mode": mode, "bl_idname": TOOL_NAMES[mode]}
    )


class PoseTool(WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = hover.TOOL
    bl_label = "Pose Figure"
    bl_description = (
        "Drag any part of a figure to pose it. Pinned parts and planted feet stay in place. Press P to pin a part"
    )
    bl_icon = str(ICONS / "pose")
    bl_keymap = (
        *BOX_SELECT,
        ("humangl.hover", {"type": "MOUSEMOVE", "value": "ANY", "any": True}, None),
        ("humangl.grab", DRAG | {"shift": -1, "ctrl": -1}, None),
        ("humangl.toggle_pin", {"type": "P", "value": "PRESS"}, None),
        ("humangl.key_posed_joint", {"type": "I", "value": "PRESS"}, None),
    )

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: Any) -> None:
        layout.prop(tool.operator_properties("humangl.grab"), "trackball")


TOOLS: Any = (RotateTool, PoseTool, *(_rotate_tool_for(mode) for mode in TOOL_NAMES if mode != "OBJECT"))


def register() -> None:
    for tool in TOOLS:
        # The end of Edit Mode's toolbar is below the edge of most screens.
        after: Any = {"builtin.transform"} if tool.bl_context_mode.startswith("EDIT") else None
        bpy.utils.register_tool(tool, after=after, separator=tool.bl_label == RotateTool.bl_label)


def unregister() -> None:
    # Otherwise a workspace would keep a tool that no longer exists, and clicks would do nothing.
    for workspace in bpy.data.workspaces:
        for active in workspace.tools:
            if active.idname.startswith("humangl."):
                active.idname = "builtin.select_box"
    for tool in reversed(TOOLS):
        bpy.utils.unregister_tool(tool)
