from bpy.types import Context

from ..operators.modal import preferences
from ..operators.rotate_options import METHODS, level_setting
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
            button.method, button.orbit = name, settings.orbit
        grid = self.layout.split(factor=0.62, align=True)
        menus, beside = grid.column(align=True), grid.column(align=True)
        menus.prop(settings, "orbit", text="")
        beside.prop(settings, level_setting("SELECTION", settings.orbit), text="Level", toggle=True)
        menus.prop(preferences(), "feel", text="")
        beside.operator("humangl.rotate", text="Sky", icon="WORLD").target = "SKY"
        if reason := turns.obstacle(context, "VIEW"):
            note(context, self.layout, reason, "INFO")
