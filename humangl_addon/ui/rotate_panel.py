"""Draws the panel that chooses the method and the feel of Drag Rotate."""

from typing import Any

from bpy.types import Context, UILayout

from ..operators.modal import preferences
from ..operators.rotate_options import METHODS, level_setting
from ..operators.rotate_tool import TOOL_NAMES, tool_settings
from ..scene.figure import figures
from ..scene.rotate import turns
from .sidebar import SidebarPanel, note


class HUMANGL_PT_rotate(SidebarPanel):
    bl_label = "Rotate"

    def draw(self, context: Context) -> None:
        session, tool = figures.data(context.window_manager), tool_settings(context)
        method, target = (tool.method, tool.target) if tool else (None, "SELECTION")
        column = self.layout.column(align=True)
        row = column.row(align=True)
        for name, text, *_ in METHODS:
            _tool_button(context, row, text, name == method and target == "SELECTION").method = name
        _tool_button(context, row, "Sky", target == "SKY").target = "SKY"
        split = column.split(factor=0.79, align=True)
        menus = split.row(align=True)
        menus.prop(preferences(), "feel", text="")
        # Without the tool, only Orbit works.
        method = method or ("VIEW" if context.mode in TOOL_NAMES else "ORBIT")
        if method == "ORBIT" and target == "SELECTION":
            menus.prop(session, "orbit", text="")
        level = level_setting(context, target, method, session.orbit, preferences().feel)
        split.prop(session, level, text="Level", toggle=True)
        if reason := turns.obstacle(context, "VIEW"):
            note(context, self.layout, reason, "INFO")


def _tool_button(context: Context, layout: UILayout, text: str, is_on: bool) -> Any:
    """Draws a button that activates the tool. In a mode that has no such tool, the button starts one drag."""
    operator = "humangl.use_rotate_tool" if context.mode in TOOL_NAMES else "humangl.rotate"
    return layout.operator(operator, text=text, depress=is_on)
