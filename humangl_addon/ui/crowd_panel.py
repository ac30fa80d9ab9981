"""Draws the panel that adds and edits a background crowd."""

from bpy.types import Context

from ..scene.crowd import real_mesh
from ..scene.crowd.settings import BUTTON_BODY, MOTIONS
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
                button = row.operator("humangl.add_crowd", text=text)
                button.motion, button.body = name, BUTTON_BODY
            note(context, layout, "Adds a crowd on the selected meshes, curve or seats, or else around the 3D cursor.")
            return
        settings = figures.data(crowd).crowd
        layout.row().prop(settings, "motion", expand=True)
        layout.row().prop(settings, "body", expand=True)
        is_seated, place_type = settings.motion == "SIT", settings.place.type if settings.place else None
        column = layout.column(align=True)
        for name in ("count", "seed") if is_seated else ("count", "seed", "spacing", "groups"):
            column.prop(settings, name)
        if place_type == "CURVE":
            column.prop(settings, "width")
        column = layout.column(align=True)
        column.prop(settings, "place", text="", placeholder="Seat" if is_seated else "Surface or Curve")
        if settings.more_places:
            column.label(text=f"and {len(settings.more_places):,} more")
        if place_type == "MESH" and not is_seated:
            column.prop_search(settings, "density", settings.place, "vertex_groups", icon="GROUP_VERTEX")
        elif settings.density and not is_seated:
            column.prop(settings, "density", icon="GROUP_VERTEX")
        if settings.motion in ("IDLE", "SIT"):
            column.prop(settings, "facing", text="", icon="HIDE_OFF", placeholder="Face an Object")
        if settings.error:
            note(context, layout, f"{settings.error}.", "ERROR")
        column = layout.column(align=True)
        column.operator("humangl.make_figure", icon="OUTLINER_OB_ARMATURE")
        column.operator("humangl.lay_out_crowd", icon="FILE_REFRESH")
        column.operator("humangl.realize_crowd", icon="MESH_DATA", depress=real_mesh.is_real(crowd))
        column.operator("humangl.delete_crowd", icon="TRASH")
