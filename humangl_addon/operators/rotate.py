"""The rotate operator."""

from math import degrees, isfinite
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Context, Event, OperatorProperties
from mathutils import Quaternion, Vector

from ..core.errors import HumanGLError
from ..core.rotate.drag import AXES, SENSITIVITY, Drag, held_axis, pull_direction
from ..core.rotate.drag_input import DragInput
from ..draw.drag_overlay import DragOverlay
from ..scene import viewport
from ..scene.properties import ORBITS
from ..scene.rotate import turns
from ..scene.rotate.mesh_turn import MeshTurn
from ..scene.rotate.orbits import CameraOrbit
from ..scene.rotate.target_turn import TargetTurn
from ..scene.viewport import Pane
from .base import EACH_TIME, Status
from .modal import DragOperator, is_cancel, preferences, stop_playback

METHODS: Any = [
    (
        "FIXED",
        "Fixed",
        "Turn the selection about its own axes, as if the camera never left Front view",
        "ORIENTATION_LOCAL",
        0,
    ),
    ("ORBIT", "Orbit", "Carry the eye around the selection, which stays as it is", "ORIENTATION_GIMBAL", 1),
    ("VIEW", "View", "Turn the selection as the screen shows it, wherever the camera is", "ORIENTATION_VIEW", 2),
]
HOLDS = [
    ("FREE", "Free", "Turn about any axis"),
    *((axis, axis, f"Turn about {axis} only") for axis in AXES),
    ("ROLL", "Roll", "Turn about the line of sight"),
]
STARTS = [
    ("WAIT", "On Press", "Wait for a left press in the viewport, and confirm on release"),
    ("HELD", "Held", "The button is down already: confirm on its release"),
    ("NOW", "At Once", "Follow the mouse at once, and confirm on a click"),
]
METHOD_KEYS = {"F": "FIXED", "O": "ORBIT", "V": "VIEW"}
EDITING_KEYS = {"TAB": "\t", "BACK_SPACE": "\b"}
NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD", "TIMER")
KEYS = (
    ("EVENT_ESC", "Cancel"),
    ("EVENT_SHIFT", "Precision"),
    ("EVENT_CTRL", "Snap"),
    ("EVENT_X", ""),
    ("EVENT_Y", ""),
    ("EVENT_Z", "Axis"),
    ("EVENT_R", "Roll"),
    ("EVENT_F", "Fixed"),
    ("EVENT_O", "Orbit"),
    ("EVENT_V", "View"),
)


class HUMANGL_OT_rotate(DragOperator):
    bl_idname = "humangl.rotate"
    bl_label = "Drag Rotate"
    bl_description = "Rotate by dragging in the viewport"
    bl_options = {"REGISTER", "UNDO", "BLOCKING", "GRAB_CURSOR"}

    method: EnumProperty(name="Method", items=METHODS, default="VIEW", options=EACH_TIME)
    drag: FloatVectorProperty(
        name="Drag",
        description="Pixels from the press, y up",
        size=2,
        subtype="XYZ",
        step=100,
        precision=1,
        options=EACH_TIME,
    )
    invert: BoolProperty(
        name="Invert", description="Turn against the cursor, as suits a sky box seen from inside", options=EACH_TIME
    )
    orbit: EnumProperty(name="Orbit", description="What Orbit moves", items=ORBITS, options=EACH_TIME)
    level: BoolProperty(name="Level Horizon", description="Orbit without tilting the horizon", options=EACH_TIME)
    axis: EnumProperty(name="Axis", items=HOLDS, options=EACH_TIME)
    local: BoolProperty(name="Local Axis", description="Use the active object's own axis", options=EACH_TIME)
    sensitivity: FloatProperty(
        name="Sensitivity",
        description="Radians per pixel",
        default=SENSITIVITY,
        min=1e-4,
        max=1,
        step=0.1,
        precision=4,
        options=EACH_TIME,
    )
    view: FloatVectorProperty(
        description="The view at the press, as a quaternion", size=4, options={"HIDDEN", "SKIP_SAVE"}
    )
    begin: EnumProperty(name="Begin", items=STARTS, options={"HIDDEN", "SKIP_SAVE"})

    turn: turns.Turn | None = None

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return turns.obstacle(context, "ORBIT")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        method = getattr(properties, "method", "VIEW")
        if method != "ORBIT" and not context.selected_objects:
            return "Select something to rotate first"
        return next(f"Drag in the viewport. {text}" for name, _, text, *_ in METHODS if name == method)

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        # Redo cannot take back a moved view, so a turn cannot become an orbit here.
        if self.method == "ORBIT":
            layout.prop(self, "level")
        else:
            row = layout.row(align=True)
            row.use_property_split = False
            for method in ("FIXED", "VIEW"):
                row.prop_enum(self, "method", method)
        layout.prop(self, "drag")
        layout.prop(self, "axis")
        if self.axis in AXES:
            layout.prop(self, "local")
        layout.prop(self, "invert")
        layout.prop(self, "sensitivity")
        layout.label(text=f"Angle: {degrees(Vector(self.drag).length * self.sensitivity):.1f}°")

    def run(self, context: Context) -> Status:
        if not all(isfinite(pixels) and abs(pixels) < 1e12 for pixels in self.drag):
            raise HumanGLError("The drag must be two finite numbers of pixels")
        view = Quaternion(self.view).normalized() if any(self.view) else None
        turn = turns.begin(context, self.method, self.orbit, viewport.current(context), view)
        self.view = turn.view
        turn.apply(context, self._drag())
        # A redo that changes nothing must still finish, or Blender puts the previous turn back.
        is_step = turn.commit(context) or isinstance(turn, TargetTurn | MeshTurn)
        return {"FINISHED"} if is_step else {"CANCELLED"}

    def start(self, context: Context, event: Event) -> None:
        pane = viewport.current(context)
        if pane is None:
            raise HumanGLError("There is no 3D Viewport to drag in")
        if not self.properties.is_property_set("sensitivity"):
            self.sensitivity = preferences().sensitivity
        if self.begin == "WAIT":
            # Refuse now what would be refused at the press.
            if self.method != "ORBIT" or self.orbit == "CAMERA":
                turns.begin(context, self.method, self.orbit, pane)
            context.window.cursor_modal_set("SCROLL_XY")
            self.session.show_header(pane.area, f"{self.method.title()}: press in the viewport and drag")
            self.session.show_keys([("MOUSE_LMB_DRAG", "Rotate"), ("EVENT_ESC", "Cancel")])
        elif event.value == "CLICK_DRAG":
            self._press(context, pane, (event.mouse_prev_press_x, event.mouse_prev_press_y))
            self._follow(context, event)
        else:
            self._press(context, pane, (event.mouse_x, event.mouse_y))

    def step(self, context: Context, event: Event) -> Status | None:
        if is_cancel(event):
            return {"CANCELLED"}
        if self.turn is None:
            return self._wait(context, event)
        is_press = event.value == "PRESS"
        is_click = event.type == "LEFTMOUSE" and event.value == ("PRESS" if self.begin == "NOW" else "RELEASE")
        if is_click or (is_press and event.type in ("RET", "NUMPAD_ENTER", "SPACE")):
            self.input.move((event.mouse_x, event.mouse_y))
            self._show(context)
            # A moved view stays, and spends no undo step.
            is_step = self.turn.commit(context)
            self.session.close(keep=True)
            return {"FINISHED"} if is_step else {"CANCELLED"}
        if is_press:
            self._key(context, event)
        if not event.type.startswith(("TIMER", "INBETWEEN")):
            self._follow(context, event)
        return None

    def _drag(self) -> Drag:
        dx, dy = self.drag
        return Drag(self.method, dx, dy, self.sensitivity, self.invert, self.axis, self.local, self.level)

    def _wait(self, context: Context, event: Event) -> Status | None:
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            mouse = event.mouse_x, event.mouse_y
            pane = viewport.under(context, *mouse)
            if pane is None:
                return {"CANCELLED", "PASS_THROUGH"}
            self._press(context, pane, mouse)
        return {"PASS_THROUGH"} if event.type.startswith(NAVIGATION) else None

    def _press(self, context: Context, pane: Pane, mouse: tuple[int, int]) -> None:
        self.pane = pane
        self._use(context, self.method)
        signs = (-1 if preferences().invert_x else 1, -1 if preferences().invert_y else 1)
        self.input = DragInput(mouse, self.sensitivity, signs)
        self.overlay = DragOverlay(pane.region)
        self.session.cleanup.callback(self.overlay.remove)
        context.window.cursor_modal_set("SCROLL_XY")
        self._show(context)

    def _use(self, context: Context, method: str) -> None:
        if self.turn:
            self.turn.restore()
        self.turn = turns.begin(context, method, self.orbit, self.pane)
        self.method, self.view, self.session.undo = method, self.turn.view, self.turn.restore
        if isinstance(self.turn, TargetTurn):
            stop_playback(context, self.turn.targets.access.items)
        if isinstance(self.turn, CameraOrbit):
            self.orbit = "CAMERA"  # for a redo, by when the view may have left the camera
        confirm = ("MOUSE_LMB", "Confirm" if self.begin == "NOW" else "Release to Confirm")
        level = [("EVENT_L", "Level")] if method == "ORBIT" else []
        self.session.show_keys([confirm, *KEYS, *level, ("NONE", "0-9 Angle")])

    def _key(self, context: Context, event: Event) -> None:
        if event.is_repeat and event.type != "BACK_SPACE":
            return
        if event.type in METHOD_KEYS:
            try:
                self._use(context, METHOD_KEYS[event.type])
            except HumanGLError as error:
                self.report({"WARNING"}, str(error))
        elif event.type in AXES:
            # Ctrl+Z is a habit, not a wish to hold to Z.
            if not (event.type == "Z" and (event.ctrl or event.oskey)):
                is_again = self.axis == event.type
                self.axis = "FREE" if is_again and self.local else event.type
                self.local = is_again and not self.local
        elif event.type == "R":
            self.axis, self.local = "FREE" if self.axis == "ROLL" else "ROLL", False
        elif event.type == "L":
            self.level = not self.level
        elif event.type != "TAB" or self.axis == "FREE":
            self.input.type(EDITING_KEYS.get(event.type, event.unicode))

    def _follow(self, context: Context, event: Event) -> None:
        self.input.slow, self.input.snap = event.shift, event.ctrl
        self.input.move((event.mouse_x, event.mouse_y))
        self._show(context)

    def _show(self, context: Context) -> None:
        turn = self.turn
        assert turn
        is_held = self.axis != "FREE"
        pull = pull_direction(held_axis(self._drag(), turn.view, turn.axes), turn.view) if is_held else None
        self.drag = self.input.pixels(pull)
        drag = self._drag()
        self.overlay.turn = turn.apply(context, drag)
        self.overlay.pivot, self.overlay.axis = turn.pivot, self.axis
        self.session.show_header(self.pane.area, self.input.readout(drag, pull))
