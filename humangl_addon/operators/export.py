"""Taking a figure out of HumanGL."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ..scene.export import armature_building, figure_recording, file_export
from ..scene.figure import figures
from ..scene.figure.scene_sharing import Sharing
from ..scene.properties import MOTIONS
from .base import FigureOperator, Status, progress, require_open_collection


def keep_ending_in_step(operator: Any, endings: Container[str]) -> bool:
    """Keeps the name and the format in step, so that the browser's overwrite warning is about the right file."""
    before, typed = operator.filepath, Path(operator.filepath).suffix.lower()
    # Digits are part of a name, as in "Adult.001". Any other ending stays, for `run` to refuse.
    if typed[1:] and not typed[1:].isdecimal() and typed not in endings:
        return False
    if typed in endings and operator.ending == getattr(operator, "shown_ending", operator.ending):
        operator.ending = typed
    operator.shown_ending = operator.ending
    operator.filepath = (before[: -len(typed)] if typed in endings else before.rstrip(".")) + operator.ending
    return bool(operator.filepath != before)


class HUMANGL_OT_make_armature(FigureOperator):
    bl_idname = "humangl.make_armature"
    bl_label = "Make Armature"
    bl_description = "Make a skinned copy of the figure, with its pose and its animation. The figure is kept"

    def run(self, context: Context) -> None:
        require_open_collection(context)
        with progress(context, 1) as report:
            recordings = figure_recording.record(context, figures.selected(context), lambda done: report(0.6 * done))
            (home,) = Sharing(context.scene).homes_like([context.collection])
            copies = armature_building.build(context, recordings, home, lambda done: report(0.6 + 0.4 * done))
        figures.select_only(context, [obj for copy in copies for obj in (copy.armature, copy.mesh)], copies[0].armature)
        for warning in (warning for each in recordings for warning in each.warnings):
            self.report({"WARNING"}, warning)


class HUMANGL_OT_export_figure(FigureOperator):
    bl_idname = "humangl.export_figure"
    bl_label = "Export Figure"
    bl_description = "Write the figure, skinned and animated, as .glb, .gltf or .fbx for a game engine"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options={"HIDDEN"})
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    ending: EnumProperty(
        name="Format",
        items=[(".glb", "glTF (.glb)", ""), (".gltf", "glTF (.gltf and .bin)", ""), (".fbx", "FBX (.fbx)", "")],
    )
    clips: EnumProperty(
        name="Clips",
        description="Write these as named loops at the origin, in place of the figure's own motion. Shift picks more",
        items=[(motion, name, "A loop on the spot. Shift-click to pick several") for motion, name, _ in MOTIONS],
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "ending")
        layout.column().prop(self, "clips")
        layout.label(text="Named loops, at the origin" if self.clips else "No clips: the figure's own motion")

    def invoke(self, context: Context, event: Event) -> Status:
        if not self.filepath:
            self.filepath = bpy.path.clean_name(figures.selected(context)[0].root.name) + self.ending
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        return keep_ending_in_step(self, file_export.EXPORTERS)

    def run(self, context: Context) -> None:
        path = Path(bpy.path.abspath(self.filepath))
        loops = {name: motion for motion, name, _ in MOTIONS if motion in self.clips}
        with progress(context, 1) as report:
            warnings = file_export.export(context, figures.selected(context), path, loops, report)
        self.report({"INFO"}, f'Exported "{path.name}"')
        for warning in warnings:
            self.report({"WARNING"}, warning)
