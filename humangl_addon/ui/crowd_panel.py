"""Draws the panel that adds and edits a background crowd."""

from bpy.types import Context

from ..scene.crowd.settings import MOTIONS
from ..scene.figure import figures
from ..scene.figure.crowd_lookup import active_crowd
from .sidebar import TaskPanel, note


class HUMANGL_PT_crowd(TaskPanel):
    bl_label = "Crowd"
    task = "CROWD"

    def draw(self, context: Context) -> None:
        layout, crowd = self.layout, active_crowd(context)
        if crowd is None:
            row = layout.row(align=True)
            row.scale_y = 1.4
            for name, text, _ in MOTIONS:
                row.operator("humangl.add_crowd", text=text).motion = name
            note(context, layout, "Adds a crowd on the selected mesh or curve, or else around the 3D cursor.")
            return
        settings = figures.data(crowd).crowd
        layout.row().prop(settings, "motion", expand=True)
        column = layout.column(align=True)
        for name in ("count", "seed", "spacing"):
            column.prop(settings, name)
        if settings.place and settings.place.type == "CURVE":
            column.prop(settings, "width")
        column = layout.column(align=True)
        column.prop(settings, "place", text="", placeholder="Surface or Curve")
        if settings.motion == "IDLE":
            column.prop(settings, "facing", text="", icon="HIDE_OFF", placeholder="Face an Object")
        if settings.error:
            note(context, layout, f"{settings.error}.", "ERROR")
        column = layout.column(align=True)
        column.operator("humangl.make_figure", icon="OUTLINER_OB_ARMATURE")
        column.operator("humangl.lay_out_crowd", icon="FILE_REFRESH")
        column.operator("humangl.delete_crowd", icon="TRASH")
