"""Draws the panel that poses a figure."""

from typing import Any

from bpy.types import Context

from ..draw.hover import TOOL, is_tool_in_use
from ..scene.figure import figures
from .pose_gallery import SAVED, shown_pose
from .sidebar import TaskPanel, active_root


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
        column.prop(figures.data(root), "use_collision")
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
