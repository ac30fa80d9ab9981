"""Draws the panel that changes a figure's body, shape and colours."""

from bpy.types import Context

from ..core.body import shape_presets
from ..core.body.presets import BODIES
from ..core.body.proportions import Shape
from ..scene.figure import characters, figures
from ..scene.figure_editing import body_change
from .sidebar import TaskPanel, active_root, note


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
            grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
            for name in shape_presets.SHAPES:
                grid.operator("humangl.set_shape", text=name.title()).shape = name
        column = layout.column(align=True)
        for name in ("height", *filter(body.sliders.__contains__, Shape._fields)):
            column.prop(settings, name, slider=name != "height")
        layout.operator_menu_enum("humangl.set_colors", "scheme", text="Color Scheme", icon="COLOR")
