"""The GL path's settings, its readout, and the active part's chain of matrices."""

from bpy.types import Context

from ..draw import reference
from ..scene import viewport
from ..scene.figure import figures, scene_cache
from ..scene.gl import comparison
from .sidebar import SidebarPanel, active_member, note


class HUMANGL_PT_gl(SidebarPanel):
    bl_label = "GL Path"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, figures.data(context.scene)
        layout.row().prop(settings, "gl_view", expand=True)
        layout.row().prop(settings, "gl_formula", expand=True)
        layout.row().prop(settings, "gl_form", expand=True)
        if settings.gl_view != "OFF":
            if not viewport.current(context).space.overlay.show_overlays:
                note(context, layout, "This viewport's overlays are off.", "INFO")
            if verdict := comparison.verdict(context):
                note(context, layout, str(verdict), "ERROR" if verdict.differs else "CHECKMARK")
        row = layout.row(align=True)
        row.operator("humangl.compare")
        row.operator("humangl.add_demonstration", text="Demo", icon="PLAY")


class HUMANGL_PT_chain(SidebarPanel):
    bl_label = "Matrix Chain"
    bl_parent_id = "HUMANGL_PT_gl"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, joint = self.layout, figures.joint_of(active_member(context))
        figure_arrays = scene_cache.for_scene(context.scene).figure_arrays
        boxes = [child for child in figure_arrays.children.get(joint, ()) if figures.role(child) == figures.BOX]
        if not boxes or joint not in figure_arrays.index:
            note(context, layout, "Click a figure's box to see how its matrix is made.")
            return
        for title, matrix in reference.chain_of(boxes[0]).items():
            column = layout.column(align=True)
            column.label(text=title)
            table = column.box().column(align=True)
            table.scale_y = 0.7
            # The last row is always 0 0 0 1.
            for values in matrix.row[:3]:
                row = table.split(align=True)
                for value in values:
                    cell = row.row()
                    cell.alignment, cell.active = "RIGHT", abs(value) >= 5e-4
                    cell.label(text=f"{round(value, 3) + 0:.3f}")
