"""Draws the panels that add a figure and edit its parts."""

from bpy.types import Context

from ..core.body.humanoid import label
from ..core.body.presets import BODIES
from ..scene.animation import actions, rotation_modes
from ..scene.figure import characters, figures, painting, versioning
from .sidebar import SidebarPanel, TaskPanel, active_member, note


class HUMANGL_PT_figure(SidebarPanel):
    bl_label = "Figure"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        split = column.split(factor=0.47, align=True)
        first, others = split.row(align=True), split.row(align=True)
        for number, (name, body) in enumerate(BODIES.items()):
            row, icon = (others, "NONE") if number else (first, "ADD")
            button = row.operator("humangl.add_figure", text=body.label, icon=icon)  # type: ignore[arg-type]
            button.preset, button.step_aside, button.variety = name, True, True
        row = column.row(align=True)
        row.operator("humangl.select_figure", text="Select")
        row.operator("humangl.move_figure", text="Move")
        row.operator("humangl.duplicate_figure", text="Duplicate")
        row.operator("humangl.delete_figure", text="", icon="TRASH")


class HUMANGL_PT_part(TaskPanel):
    bl_label = "Part"
    task = "PART"

    def draw(self, context: Context) -> None:
        layout = self.layout
        joint = figures.joint_of(active_member(context))
        if joint is None:
            note(context, layout, "Select a figure's box or joint to edit that part.")
            return
        if reason := versioning.refusal(figures.root_of(joint)):
            note(context, layout, f"{reason}.", "ERROR")
            return
        part = figures.data(joint)
        row = layout.row(align=True)
        row.label(text=label(part.part))
        settings = figures.data(figures.root_of(joint))
        row.prop(part, "pinned", text="", icon="PINNED" if part.pinned else "UNPINNED")
        row.prop(settings, "symmetric", text="", icon="MOD_MIRROR")
        row.operator("humangl.select_joint", text="", icon="EMPTY_AXIS")
        row.operator("humangl.reset_part", text="", icon="LOOP_BACK")
        if rotation_modes.has_stranded_keys(joint):
            note(context, layout, "This joint is frozen: its keys are for another rotation mode.", "ERROR")
            layout.operator("humangl.convert_rotation_keys")
        fields = {"Translate": (part, "translate"), "Rotate": (part, "rotation"), "Scale": (part, "scale")}
        # On a library override, only Blender's own transform properties can be edited.
        if joint.override_library:
            fields = {title: (joint, path) for title, path in zip(fields, actions.transform_channels(joint))}
        if not characters.has_character_shape(settings.id_data):
            fields["Size"] = (part, "size")
        column = layout.column(align=True)
        for title, (owner, name) in fields.items():
            heading = column.row()
            heading.scale_y = 0.75
            heading.label(text=title)
            column.row(align=True).prop(owner, name, text="")
        colors = layout.row()
        colors.prop(part, "color")
        if painting.has_face(joint):
            colors.prop(part, "face_color", text="Face")
