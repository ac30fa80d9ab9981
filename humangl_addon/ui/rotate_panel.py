from bpy.types import Context

from ..operators.rotate import METHODS
from ..scene.figure import figures
from ..scene.rotate import turns
from .sidebar import SidebarPanel, note


class HUMANGL_PT_rotate(SidebarPanel):
    bl_label = "Rotate"

    def draw(self, context: Context) -> None:
        settings = figures.data(context.window_manager)
        row = self.layout.row(align=True)
        row.scale_y = 1.4
        for name, text, *_ in METHODS:
            button = row.operator("humangl.rotate", text=text)
            button.method, button.orbit, button.level = name, settings.orbit, settings.level
        row = self.layout.row()
        row.prop(settings, "orbit", text="")
        row.prop(settings, "level", text="Level")
        if reason := turns.obstacle(context, "VIEW"):
            note(context, self.layout, reason, "INFO")
