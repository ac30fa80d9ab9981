"""Draws the panels that pose and shape a figure."""

from typing import Any

from bpy.types import Context

from ..core.body import shape_presets
from ..core.body.presets import BODIES
from ..core.body.proportions import Shape
from ..draw.hover import TOOL, is_tool_in_use
from ..scene.figure import characters, figures
from ..scene.figure_editing import body_change
from .pose_gallery import SAVED, shown_pose
from .sidebar import TaskPanel, active_root, note


class HUMANGL_PT_pose(TaskPanel):
    bl_label = "Pose"
    task = "POSE"

    def draw(self, context: Context) -> None:
        layout, root = self.layout, active_root(context, self.layout)
        if root is None:
            return
        manager: Any = context.window_manager
        row = layout.row()
        gallery, pose = row.column(align=True), shown_pose(manager)
        gallery.prop(manager, "humangl_pose_group", text="")
        if pose:
            gallery.template_icon_view(manager, "humangl_pose", show_labels=True, scale=3.4, scale_popup=5)
        else:
            gallery.label(text="None yet")
        column = row.column(align=True)
        is_in_use = is_tool_in_use(context)
        column.operator("wm.tool_set_by_id", text="Pose Tool", icon="VIEW_PAN", depress=is_in_use).name = TOOL
        column.prop(figures.data(root), "use_limits")
        column.separator()
        if pose:
            column.operator("humangl.apply_pose", text="Apply").pose = pose
        saving = column.row(align=True)
        saving.operator("humangl.save_pose", text="Save")
        if pose and manager.humangl_pose_group == SAVED:
            saving.operator("humangl.delete_pose", text="", icon="TRASH").pose = pose

        column = layout.column(align=True)
        for buttons in (
            {"mirror_pose": "Mirror", "flip_pose": "Flip", "reset_pose": "Reset"},
            {"copy_pose": "Copy", "paste_pose": "Paste", "key_pose": "Key"},
        ):
            row = column.row(align=True)
            for operator, text in buttons.items():
                row.operator(f"humangl.{operator}", text=text)
        row = column.row(align=True)
        row.operator("humangl.drop_to_floor", text="To Floor")
        row.operator_menu_enum("humangl.look_at", "target")
        row.operator("humangl.unpin_all", text="", icon="UNPINNED")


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
