"""Defines the operators that pose a figure by tracing a picture."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object
from mathutils import Vector

from ..core.errors import HumanGLError
from ..draw.tracing_dots import TracingDots
from ..scene import view_navigation, viewport
from ..scene.figure import figures
from ..scene.figure.figures import Figure
from ..scene.pictures import tracing
from ..scene.pose import attachment_following
from .base import FigureOperator, Status, require_open_collection
from .modal import DragOperator, is_cancel, stop_playback

DEPTH_WORDS = {0: "", 1: ", away from you", -1: ", towards you"}
# While tracing, the figure is see-through and the picture shows. Blender draws an image Empty as an overlay.
VIEW_SETTINGS: dict[str, dict[str, Any]] = {
    "shading": {"type": "SOLID", "show_xray": True, "xray_alpha": 0.5},
    "overlay": {"show_overlays": True, "show_extras": True},
}
HINTS = [
    ("MOUSE_LMB_DRAG", "Place Joint"),
    ("MOUSE_LMB", "Flip Limb"),
    ("EVENT_CTRL", "Z: Undo"),
    ("EVENT_RETURN", "Confirm"),
    ("EVENT_ESC", "Cancel"),
]


def _one_figure(context: Context) -> Figure:
    selected = figures.selected(context)
    if len(selected) != 1:
        raise HumanGLError(f"Select one figure to trace with, not {len(selected)}")
    return selected[0]


def picture_to_trace(context: Context) -> Object | None:
    """Returns a selected image Empty, or else the shown one that is nearest to the active object."""
    shown = [obj for obj in context.view_layer.objects if obj and tracing.is_picture(obj) and obj.visible_get()]
    near = (context.view_layer.objects.active or context.scene.cursor).location
    return min(shown, key=lambda obj: (not obj.select_get(), (obj.location - near).length), default=None)


class HUMANGL_OT_trace_picture(FigureOperator):
    bl_idname = "humangl.trace_picture"
    bl_label = "Trace Picture"
    bl_description = "Put a picture behind the figure, and drag the figure's joints onto it"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"HIDDEN"})
    filter_image: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        figure, pane = _one_figure(context), viewport.current(context)
        if pane is None:
            raise HumanGLError("Open a 3D Viewport first")
        require_open_collection(context)
        picture = tracing.add_picture(context, Path(bpy.path.abspath(self.filepath)), figure, pane)
        if not bpy.app.background:
            with context.temp_override(area=pane.area, region=pane.region):
                operators: Any = bpy.ops
                operators.humangl.trace_joints("INVOKE_DEFAULT", picture=picture.name)


class HUMANGL_OT_trace_joints(DragOperator):
    bl_idname = "humangl.trace_joints"
    bl_label = "Trace Again"
    bl_description = "Drag the figure's joints onto a picture that is in the scene already"
    bl_options = {"UNDO"}

    picture: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return FigureOperator.obstacle(context)

    def run(self, context: Context) -> None:
        raise HumanGLError("Tracing needs the mouse. A script can use import_openpose")

    def start(self, context: Context, event: Event) -> None:
        figure, pane = _one_figure(context), viewport.current(context)
        picture = context.scene.objects.get(self.picture) or picture_to_trace(context)
        if pane is None or not tracing.is_picture(picture):
            raise HumanGLError("The viewport shows no picture: use Trace Picture to add one")
        context.view_layer.update()
        tracing.look_at(picture, pane)
        self.tracing = tracing.Tracing(context, figure, picture, pane)
        self.dots, self.is_dragging = TracingDots(self.tracing), False
        self.press: Vector | None = None
        stop_playback(context, figure.members)
        cleanup = self.session.cleanup
        for group, settings in VIEW_SETTINGS.items():
            for name, value in settings.items():
                owner = getattr(pane.space, group)
                cleanup.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        cleanup.enter_context(self.dots.shown())
        cleanup.enter_context(attachment_following.paused_for([figure.root]))
        self.session.undo = self.tracing.matcher.poser.restore
        self.session.show_keys(HINTS)
        self._show_state()

    def step(self, context: Context, event: Event) -> Status | None:
        mouse, is_press = self.tracing.pane.pixel((event.mouse_x, event.mouse_y)), event.value == "PRESS"
        if self.press is None:
            if is_cancel(event):
                return {"CANCELLED"}
            if event.type in ("RET", "NUMPAD_ENTER", "SPACE") and is_press:
                return {"FINISHED"} if self.tracing.finish(context) else {"CANCELLED"}
            if view_navigation.is_navigation(context, event):
                return {"PASS_THROUGH"}
            if event.type == "Z" and (event.ctrl or event.oskey) and is_press:
                self.tracing.undo_step()
            self.dots.active = self.dots.under(mouse)
            if event.type == "LEFTMOUSE" and is_press and self.dots.active is not None:
                self.press, self.is_dragging = mouse, False
                self.tracing.begin_step()
        elif is_cancel(event):
            self.press = None
            self.tracing.undo_step()
        elif event.type == "MOUSEMOVE":
            self.is_dragging |= (mouse - self.press).length > context.preferences.inputs.drag_threshold_mouse
            if self.is_dragging:
                self.tracing.drag(self.dots.active, mouse)
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.press = None
            if self.is_dragging:
                self.tracing.release()
            else:
                self.tracing.flip(self.dots.active)
        self._show_state()
        return None

    def _show_state(self) -> None:
        if (dot := self.dots.active) is not None:
            self.dots.label = tracing.name_of(dot) + DEPTH_WORDS[self.tracing.depth_sign(dot)]
        count = f"{len(self.tracing.placed)} of {len(tracing.DOTS)} placed"
        self.session.show_header(
            self.tracing.pane.area,
            f"Drag each dot onto the picture ({count}). Click one to flip its limb. Enter confirms",
        )
