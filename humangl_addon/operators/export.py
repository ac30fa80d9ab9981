"""Defines the operators that turn a figure into an armature or export it to a file."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ..scene.export import armature_building, figure_recording, file_export
from ..scene.figure import figures
from ..scene.figure.scene_sharing import SceneSharing
from ..scene.properties import MOTIONS
from .base import FigureOperator, Status, progress, require_open_collection

# These are fractions of the progress bar of Make Armature.
RECORDING_PROGRESS = 0.6
BUILDING_PROGRESS = 0.4


def sync_file_extension(operator: Any, endings: Container[str]) -> bool:
    """Makes the file name and the Format setting agree, so that the overwrite warning is about the right file.

    Returns whether the path has changed.
    """
    before, typed = operator.filepath, Path(operator.filepath).suffix.lower()
    # A suffix of digits is part of the name, as in "Adult.001". An unknown extension is left for `run` to refuse.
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
            recordings = figure_recording.record(
                context, figures.selected(context), lambda done: report(RECORDING_PROGRESS * done)
            )
            (home,) = SceneSharing(context.scene).collections_for_new_object([context.collection])
            copies = armature_building.build(
                context, recordings, home, lambda done: report(RECORDING_PROGRESS + BUILDING_PROGRESS * done)
            )
        figures.select_only(
            context, [obj for copy in copies for obj in (copy.armature, *copy.meshes)], copies[0].armature
        )
        for warning in (warning for each in recordings for warning in each.warnings):
            self.report({"WARNING"}, warning)


class HUMANGL_OT_export_figure(FigureOperator):
    bl_idname = "humangl.export_figure"
    bl_label = "Export Figure"
    bl_description = "Export the figure with its skin and animation as .glb, .gltf or .fbx for a game engine"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.glb;*.gltf;*.fbx", options={"HIDDEN"})
    check_existing: bpy.props.BoolProperty(default=True, options={"HIDDEN"})
    ending: EnumProperty(
        name="Format",
        items=[(".glb", "glTF (.glb)", ""), (".gltf", "glTF (.gltf and .bin)", ""), (".fbx", "FBX (.fbx)", "")],
    )
    engine: EnumProperty(
        name="Engine",
        description="The game engine that will import the file",
        items=[
            ("ANY", "Other", "Use plain names, for Unity, three.js and other programs"),
            ("GODOT", "Godot", "Name the loops so that Godot turns looping on"),
            ("UNREAL", "Unreal", "Name the armature so that Unreal adds no extra root bone"),
        ],
    )
    clips: EnumProperty(
        name="Clips",
        description="Export these motions as named loops at the origin, instead of the figure's own motion",
        items=[
            (motion, name, "Export this motion as a loop that stays in place. Shift-click to choose several")
            for motion, name, _ in MOTIONS
        ],
        options={"ENUM_FLAG", "SKIP_SAVE"},
    )

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "engine")
        layout.prop(self, "ending")
        layout.column().prop(self, "clips")
        layout.label(text="Named loops, at the origin" if self.clips else "No clips: the figure's own motion")

    def invoke(self, context: Context, event: Event) -> Status:
        if not self.filepath:
            self.filepath = bpy.path.clean_name(figures.selected(context)[0].root.name) + self.ending
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        return sync_file_extension(self, file_export.EXPORTERS)

    def run(self, context: Context) -> None:
        path = Path(bpy.path.abspath(self.filepath))
        loops = {name: motion for motion, name, _ in MOTIONS if motion in self.clips}
        with progress(context, 1) as report:
            warnings = file_export.export(context, figures.selected(context), path, loops, self.engine, report)
        self.report({"INFO"}, f'Exported "{path.name}"')
        for warning in warnings:
            self.report({"WARNING"}, warning)
