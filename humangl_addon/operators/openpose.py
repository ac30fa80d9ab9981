"""Defines the operator that exports OpenPose files."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..core.errors import HumanGLError
from ..scene import openpose
from .base import SKIP_SAVE, SceneOperator, Status, progress
from .export import sync_file_extension

# These limits are Blender's own range of frames.
FRAME_OPTIONS: dict[str, Any] = {"min": -1048574, "max": 1048574, "options": SKIP_SAVE}


class HUMANGL_OT_export_openpose(SceneOperator):
    bl_idname = "humangl.export_openpose"
    bl_label = "Export OpenPose"
    bl_description = "Export the figures in the camera's view as an OpenPose .png or .json, which ControlNet tools read"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.png;*.json", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    ending: EnumProperty(name="Format", items=[(".png", "Picture (.png)", ""), (".json", "Points (.json)", "")])
    use_range: BoolProperty(name="Frame Range", description="Write a numbered file for each frame", options=SKIP_SAVE)
    frame_start: IntProperty(name="Start", **FRAME_OPTIONS)
    frame_end: IntProperty(name="End", **FRAME_OPTIONS)
    overwrite: BoolProperty(
        name="Overwrite", description="Replace numbered files that already exist", options=SKIP_SAVE
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.scene.camera else "The scene has no camera: add one first"

    def invoke(self, context: Context, event: Event) -> Status:
        self.fill_in_range(context)
        self.filepath = self.filepath or f"openpose{self.ending}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def fill_in_range(self, context: Context) -> None:
        """Turns on Frame Range if the caller gave either end. A missing end is taken from the scene."""
        unset = [name for name in ("frame_start", "frame_end") if not self.properties.is_property_set(name)]
        if not self.properties.is_property_set("use_range"):
            self.use_range = len(unset) < 2
        for name in unset:
            setattr(self, name, getattr(context.scene, name))

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "ending")
        self.layout.prop(self, "use_range")
        column = self.layout.column(align=True)
        column.enabled = self.use_range
        for name in ("frame_start", "frame_end", "overwrite"):
            column.prop(self, name)

    def check(self, context: Context) -> bool:
        return sync_file_extension(self, openpose.ENCODERS)

    def run(self, context: Context) -> None:
        self.fill_in_range(context)
        frames = range(self.frame_start, self.frame_end + 1) if self.use_range else None
        if self.use_range and not frames:
            raise HumanGLError(
                f"The range ends at frame {self.frame_end}, before it starts at {self.frame_start}: raise End"
            )
        path = Path(bpy.path.abspath(self.filepath))
        with progress(context, 1) as report:
            people = openpose.export(context, path, frames, self.overwrite, report)
        written = f'{len(frames)} frames of "{path.name}"' if frames else f'"{path.name}"'
        if people:
            self.report({"INFO"}, f"Exported {written}")
        else:
            self.report({"WARNING"}, f"Exported {written}, but no figure is in the camera's view")
