"""Draws the panel that changes a figure's body, shape and colours."""

from bpy.types import Context, Object

from ..core.body import shape_presets
from ..core.body.presets import BODIES
from ..scene import figure_cache
from ..scene.figure import characters, figures
from ..scene.figure_editing import body_change
from .sidebar import TaskPanel, active_root, note

# The sliders of each item of `shape_view`.
SLIDERS = {
    "BODY": ("age", "muscle", "weight", "build", "bust"),
    "PROPORTIONS": ("head_size", "shoulder_width", "waist", "hip_width", "arm_length", "leg_length", "arm_gap"),
}


class HUMANGL_PT_shape(TaskPanel):
    bl_label = "Shape"
    task = "SHAPE"

    def draw(self, context: Context) -> None:
        layout, root = self.layout, active_root(context, self.layout)
        if root is None:
            return
        settings = figures.data(root)
        if characters.has_character_shape(root):
            note(context, layout, "This figure has the shape of its character.", "INFO")
            layout.operator("humangl.release_character", icon="X")
            return
        body = BODIES[settings.preset]
        others = {name: each for name, each in BODIES.items() if body_change.can_change(body, each)}
        if len(others) > 1:
            row = layout.row(align=True)
            for name, each in others.items():
                row.operator("humangl.set_body", text=each.label, depress=each is body).preset = name
        if shape_presets.has_shape_sliders(body):
            grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
            for name in shape_presets.SHAPES:
                grid.operator("humangl.set_shape", text=name.title()).shape = name
        column = layout.column(align=True)
        column.prop(settings, "height")
        if "stature" in body.sliders:
            column.prop(settings, "heads", slider=True)
        self._draw_sliders(context, root)
        layout.operator_menu_enum("humangl.set_colors", "scheme", text="Color Scheme", icon="COLOR")

    def _draw_sliders(self, context: Context, root: Object) -> None:
        settings, session = figures.data(root), figures.data(context.window_manager)
        body, own_body = BODIES[settings.preset], figure_cache.shown_figure(root).body
        groups = {view: [name for name in names if name in body.sliders] for view, names in SLIDERS.items()}
        if all(groups.values()):
            self.layout.row().prop(session, "shape_view", expand=True)
            shown = groups[session.shape_view]
        else:
            shown = [name for names in groups.values() for name in names]
        column = self.layout.column(align=True)
        for name in shown:
            row = column.row(align=True)
            row.enabled = name in own_body.sliders
            row.prop(settings, name, slider=True)
        for name in (name for name in shown if name not in own_body.sliders):
            note(context, self.layout, f"This figure has no {name} part.", "INFO")
            self.layout.operator("humangl.set_body", text="Add Missing Parts", icon="ADD").preset = settings.preset
