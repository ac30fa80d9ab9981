"""Draws the panels that animate a figure and that import and export motion."""

from bpy.types import Context

from ..operators.characters import HUMANGL_OT_release_character
from ..scene.figure import figures
from ..scene.properties import MOTIONS
from . import beat_lists
from .sidebar import TaskPanel, active_root, note


class HUMANGL_PT_motion(TaskPanel):
    bl_label = "Motion"
    task = "MOTION"

    def draw(self, context: Context) -> None:
        layout, root = self.layout, active_root(context, self.layout)
        if root is None:
            return
        if figures.data(root).pivots == "CENTER":
            note(
                context,
                layout,
                "With Center pivots, limbs come apart as they swing. Add a figure with Joint pivots.",
                "INFO",
            )
            return
        settings = figures.data(context.window_manager)
        layout.row().prop(settings, "motion_view", expand=True)
        if settings.motion_view == "BEATS":
            beat_lists.draw_beats(context, layout, root)
        elif settings.motion_view == "GESTURES":
            beat_lists.draw_gestures(context, layout, root)
        else:
            self._draw_quick_bakes(context)

    def _draw_quick_bakes(self, context: Context) -> None:
        layout, settings = self.layout, figures.data(context.window_manager)
        row = layout.row(align=True)
        row.scale_y = 1.4
        for name, text, _ in MOTIONS:
            button = row.operator("humangl.animate", text=text)
            button.motion = name
            for option in ("style", "in_place", "speed", "stride", "arm_swing", "curve"):
                setattr(button, option, getattr(settings, option))
            if settings.from_playhead:
                button.frame_start = context.scene.frame_current
        column = layout.column(align=True)
        column.prop(settings, "style", text="")
        for factor in ("speed", "stride", "arm_swing"):
            column.prop(settings, factor, slider=True)
        row = layout.row()
        row.prop(settings, "in_place")
        row.prop(settings, "from_playhead")
        row = layout.row()
        row.active = not settings.in_place
        row.prop(settings, "curve", text="", icon="CURVE_DATA", placeholder="Follow a Curve")
        layout.operator("humangl.clear_animation", icon="X")


class HUMANGL_PT_export(TaskPanel):
    bl_label = "Import and Export"
    task = "FILES"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("humangl.import_bvh", text="Import .bvh", icon="IMPORT")
        column.menu("HUMANGL_MT_retarget", icon="ARMATURE_DATA")
        column = self.layout.column(align=True)
        if HUMANGL_OT_release_character.poll(context):
            column.operator("humangl.release_character", icon="X")
        else:
            column.menu("HUMANGL_MT_use_character", icon="OUTLINER_OB_ARMATURE")
        column.menu("HUMANGL_MT_apply_to_armature", icon="ACTION")
        column = self.layout.column(align=True)
        column.operator("humangl.make_armature", icon="ARMATURE_DATA")
        column.operator("humangl.export_figure", text="Export .glb or .fbx", icon="EXPORT")
        column = self.layout.column(align=True)
        column.operator("humangl.export_picture", icon="IMAGE_DATA")
        row = column.row(align=True)
        row.operator("humangl.trace_picture", icon="IMAGE_REFERENCE")
        row.operator("humangl.trace_joints", text="", icon="FILE_REFRESH")
        row = column.row(align=True)
        row.label(text="OpenPose")
        row.operator("humangl.import_openpose", text="Import")
        row.operator("humangl.export_openpose", text="Export")
