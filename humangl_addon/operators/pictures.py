"""Defines the operators that export pictures, and that export and import OpenPose files."""

from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..core.body.presets import BODIES
from ..core.errors import HumanGLError
from ..scene import units, viewport
from ..scene.figure import figures
from ..scene.pictures import openpose_export, openpose_import, picture_export, views
from ..scene.pictures.matching import Matcher
from ..scene.pictures.picture_export import Framing
from ..scene.pose import attachment_following
from .base import SKIP_SAVE, SceneOperator, Status, newer_format_error, progress
from .export import sync_file_extension
from .figure import add_at_cursor

# These limits are Blender's own range of frames.
FRAME_OPTIONS: dict[str, Any] = {"min": -1048574, "max": 1048574, "options": SKIP_SAVE}
SIDE_OPTIONS: dict[str, Any] = {"min": 0, "max": 65536, "subtype": "PIXEL", "options": SKIP_SAVE}
PASSES = [
    ("LINES", "Lines", "Black line art on a transparent background"),
    ("SHADED", "Shaded", "The viewport's colors with a simple light, on a transparent background"),
    ("DEPTH", "Depth", "A depth map for ControlNet. Near is white"),
    ("NORMAL", "Normal", "A normal map for ControlNet"),
    ("OPENPOSE", "OpenPose", "OpenPose's colored stick figures"),
]


class FrameRangeExport(SceneOperator):
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    use_range: BoolProperty(name="Frame Range", description="Write a numbered file for each frame", options=SKIP_SAVE)
    frame_start: IntProperty(name="Start", **FRAME_OPTIONS)
    frame_end: IntProperty(name="End", **FRAME_OPTIONS)
    overwrite: BoolProperty(name="Overwrite", description="Replace files that already exist", options=SKIP_SAVE)

    def chosen_frames(self, context: Context) -> range | None:
        """Turns on Frame Range if the caller gave either end. A missing end is taken from the scene."""
        unset = [name for name in ("frame_start", "frame_end") if not self.properties.is_property_set(name)]
        if not self.properties.is_property_set("use_range"):
            self.use_range = len(unset) < 2
        for name in unset:
            setattr(self, name, getattr(context.scene, name))
        return range(self.frame_start, self.frame_end + 1) if self.use_range else None

    def checked_frames(self, context: Context) -> range | None:
        frames = self.chosen_frames(context)
        if frames is not None and not frames:
            raise HumanGLError(
                f"The range ends at frame {self.frame_end}, before it starts at {self.frame_start}: raise End"
            )
        return frames

    def draw_range(self, *more: str) -> None:
        self.layout.prop(self, "use_range")
        column = self.layout.column(align=True)
        column.enabled = self.use_range
        for name in ("frame_start", "frame_end", *more):
            column.prop(self, name)

    def report_export(self, what: str, frames: range | None, shows_something: bool) -> None:
        written = f"{len(frames)} frames of {what}" if frames else what
        if shows_something:
            self.report({"INFO"}, f"Exported {written}")
        else:
            self.report({"WARNING"}, f"Exported {written}, but no figure is in the view")


class HUMANGL_OT_export_picture(FrameRangeExport):
    bl_idname = "humangl.export_picture"
    bl_label = "Export Picture"
    bl_description = "Export line art or a shaded picture to draw over, or depth, normal and OpenPose maps"

    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})
    passes: EnumProperty(name="Passes", items=PASSES, default={"LINES"}, options={"ENUM_FLAG"})
    view: EnumProperty(
        name="View",
        items=[("CAMERA", "Camera", "What the scene's camera sees"), ("VIEWPORT", "Viewport", "What you see now")],
        options=SKIP_SAVE,
    )
    whole_scene: BoolProperty(name="Whole Scene", description="Draw everything, not only the figures and their props")
    width: IntProperty(name="Width", description="With 0, the width follows the height and the view", **SIDE_OPTIONS)
    height: IntProperty(name="Height", description="With 0, the height follows the width and the view", **SIDE_OPTIONS)

    def invoke(self, context: Context, event: Event) -> Status:
        self.chosen_frames(context)
        pane = viewport.current(context)
        if (pane and pane.camera != context.scene.camera) or not context.scene.camera:
            self.view = self.view if self.properties.is_property_set("view") else "VIEWPORT"
        self.filepath = str(_unused_name(Path(bpy.path.abspath(self.filepath or "picture.png"))))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        passes = layout.column(heading="Passes", align=True)
        passes.prop(self, "passes")
        layout.prop(self, "view")
        layout.prop(self, "whole_scene")
        size = layout.column(align=True)
        size.prop(self, "width")
        size.prop(self, "height")
        self.draw_range()
        layout.prop(self, "overwrite")

    def check(self, context: Context) -> bool:
        before, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, ".png")
        return bool(self.filepath != before)

    def run(self, context: Context) -> None:
        frames, path = self.checked_frames(context), Path(bpy.path.abspath(self.filepath))
        pane = viewport.current(context) if self.view == "VIEWPORT" else None
        if self.view == "VIEWPORT" and pane is None:
            raise HumanGLError("There is no 3D Viewport: open one, or set View to Camera")
        framing = Framing(pane, self.width, self.height, self.whole_scene)
        with progress(context, 1) as report:
            is_seen = picture_export.export(context, path, self.passes, framing, frames, self.overwrite, report)
        names = [f'"{picture_export.path_for(path, name).name}"' for name, _, _ in PASSES if name in self.passes]
        self.report_export(", ".join(names), frames, is_seen)


def _unused_name(path: Path) -> Path:
    """Returns the path, with a number added if one of its passes exists."""
    stem = path.stem.rstrip("0123456789")
    names = (path if number == 1 else path.with_stem(f"{stem}{number}") for number in count(1))
    return next(
        each for each in names if not any(picture_export.path_for(each, name).exists() for name, _, _ in PASSES)
    )


class HUMANGL_OT_export_openpose(FrameRangeExport):
    bl_idname = "humangl.export_openpose"
    bl_label = "Export OpenPose"
    bl_description = "Export the figures in the camera's view as an OpenPose .png or .json, which ControlNet tools read"

    filter_glob: StringProperty(default="*.png;*.json", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    ending: EnumProperty(name="Format", items=[(".png", "Picture (.png)", ""), (".json", "Points (.json)", "")])
    as_list: BoolProperty(
        name="For ComfyUI", description="Put the points in a list, as ComfyUI's nodes do", options=SKIP_SAVE
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.scene.camera else views.NO_CAMERA

    def invoke(self, context: Context, event: Event) -> Status:
        self.chosen_frames(context)
        self.filepath = self.filepath or f"openpose{self.ending}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(self, "ending")
        if self.ending == ".json":
            self.layout.prop(self, "as_list")
        self.draw_range("overwrite")

    def check(self, context: Context) -> bool:
        return sync_file_extension(self, openpose_export.ENDINGS)

    def run(self, context: Context) -> None:
        frames, path = self.checked_frames(context), Path(bpy.path.abspath(self.filepath))
        with progress(context, 1) as report:
            people = openpose_export.export(context, path, frames, self.overwrite, self.as_list, report)
        self.report_export(f'"{path.name}"', frames, people > 0)


class HUMANGL_OT_import_openpose(SceneOperator):
    bl_idname = "humangl.import_openpose"
    bl_label = "Import OpenPose"
    bl_description = (
        "Pose the selected figures like the people in an OpenPose .json, as the scene's camera sees them. "
        "Each further person gets a new figure"
    )
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (newer_format_error(context) if context.scene.camera else views.NO_CAMERA)

    def invoke(self, context: Context, event: Event) -> Status:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        people = openpose_import.read(context, Path(bpy.path.abspath(self.filepath)))
        selected = openpose_import.from_left_to_right(figures.selected(context), people.camera)
        matchers = [Matcher(figure, people.camera) for figure in selected[: len(people.usable)]]
        height = units.from_metres(context.scene, BODIES["MANNEQUIN"].height)
        added = [add_at_cursor(context, "MANNEQUIN", "JOINT", height)[0] for _ in people.usable[len(matchers) :]]
        matchers += [Matcher(figures.figure_of(root), people.camera) for root in added]
        with progress(context, 1) as report:
            openpose_import.pose(context, matchers, people, report)
        attachment_following.key_followers(context)
        if added:
            figures.select_only(context, [each.poser.figure.root for each in matchers], added[0])
        notes = [f"Posed {len(matchers)} {'figure' if len(matchers) == 1 else 'figures'}"]
        notes += [f"Left out {people.skipped} with too few points"] * bool(people.skipped)
        notes += [f"Read only one of the file's {people.pictures} pictures"] * (people.pictures > 1)
        self.report({"WARNING" if notes[1:] else "INFO"}, ". ".join(notes))
