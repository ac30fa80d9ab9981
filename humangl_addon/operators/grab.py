"""Defines the Pose tool's two operators: one highlights the part under the cursor, and the other drags it."""

from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator
from mathutils import Vector

from ..core.body.humanoid import label
from ..core.rotate.drag_input import DragInput
from ..draw import hover, stopped_joints
from ..scene import viewport
from ..scene.figure import figures
from ..scene.pose import attachment_following, part_dragging, picking
from .base import Status
from .modal import DragOperator, is_cancel, preferences, stop_playback

WHEEL_DIRECTIONS = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}
CTRL_KEYS = ("LEFT_CTRL", "RIGHT_CTRL")


class HUMANGL_OT_hover(Operator):
    bl_idname = "humangl.hover"
    bl_label = "Highlight Part"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> Status:
        if pane := viewport.current(context):
            hit = picking.pick(context, pane, Vector((event.mouse_region_x, event.mouse_region_y)))
            hover.show(pane.region, hit.box if hit else None)
        return {"PASS_THROUGH"}


class HUMANGL_OT_grab(DragOperator):
    bl_idname = "humangl.grab"
    bl_label = "Pose"
    bl_description = "Drag a figure's box to pose it"
    bl_options = {"UNDO", "BLOCKING", "INTERNAL"}

    trackball: BoolProperty(
        name="Trackball",
        description="Rotate the box instead of pulling it, to twist a limb or tilt a part. Ctrl+drag does the same",
        options={"SKIP_SAVE"},
    )

    def start(self, context: Context, event: Event) -> Status | None:
        pane = viewport.current(context)
        press = event.mouse_prev_press_x, event.mouse_prev_press_y
        mouse = Vector((press[0] - pane.region.x, press[1] - pane.region.y))
        hit = picking.pick(context, pane, mouse)
        if hit is None:
            # The event passes on to the tool's box select.
            return {"CANCELLED", "PASS_THROUGH"}
        self.grab = part_dragging.PartDrag(context, hit, pane, mouse, self.trackball or event.ctrl)
        stop_playback(context, self.grab.poser.joints.values())
        self.input = DragInput(press, preferences().sensitivity)
        self.session.undo = self.grab.poser.restore
        hover.show(pane.region, hit.box)
        self.session.cleanup.enter_context(attachment_following.paused_for([self.grab.poser.figure.root]))
        self.session.cleanup.callback(stopped_joints.show, [])
        keys = [("MOUSE_LMB", "Release to Confirm"), ("EVENT_ESC", "Cancel"), ("EVENT_SHIFT", "Precision")]
        keys += [("EVENT_CTRL", "Land on Surface")] * self.grab.can_land
        self.session.show_keys(keys + [("MOUSE_MMB", "Wheel: Push and Pull")] * self.grab.is_placed)
        self._follow(context, event)
        return None

    def step(self, context: Context, event: Event) -> Status | None:
        if is_cancel(event):
            return {"CANCELLED"}
        if event.type in ("MOUSEMOVE", *CTRL_KEYS, *WHEEL_DIRECTIONS):
            self.grab.push(WHEEL_DIRECTIONS.get(event.type, 0))
            self._follow(context, event)
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            if not self.grab.finish(context):
                return {"CANCELLED"}
            # The joint is selected, so that the panels, the timeline and Blender's shortcuts act on the posed part.
            joint = self.grab.poser.joints[self.grab.part]
            for chosen in (joint, self.grab.hit.box):
                if chosen.visible_get() and not chosen.hide_select:
                    figures.select_only(context, [chosen], chosen)
                    break
            return {"FINISHED"}
        return None

    def _follow(self, context: Context, event: Event) -> None:
        self.input.slow = event.shift
        self.input.move((event.mouse_x, event.mouse_y))
        # As in Blender's own transforms, Ctrl turns snapping on or off.
        lands = (context.scene.tool_settings.use_snap and self.grab.is_placed) != event.ctrl
        self.grab.pull(self.input.pixels(), self.input.sensitivity, lands)
        grab, stopped = self.grab, self.grab.stopped_joints
        stopped_joints.show([grab.poser.joints[part] for part in stopped])
        limits = f". At the joint limit: {', '.join(map(label, stopped))}" if stopped else ""
        self.session.show_header(grab.pane.area, f"{grab.kind.value} the {label(grab.part)}{limits}")
