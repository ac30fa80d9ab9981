"""The rotate operator."""

from dataclasses import replace
from math import degrees, isfinite
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty
from bpy.types import Context, Event, OperatorProperties
from mathutils import Quaternion, Vector

from ..core.errors import HumanGLError
from ..core.rotate.drag import AXES, SENSITIVITY, Drag, held_axis, pull_direction
from ..core.rotate.drag_input import DragInput
from ..core.rotate.grip import Grip
from ..draw.drag_overlay import DragOverlay
from ..scene import navigation, viewport
from ..scene.figure import figures
from ..scene.properties import ORBITS
from ..scene.rotate import grabbing, sky, turns
from ..scene.rotate.orbits import CameraOrbit, ViewportOrbit
from ..scene.rotate.target_turn import TargetTurn
from ..scene.viewport import Pane
from .base import EACH_TIME, Status
from .drag_selecting import select_for_drag
from .modal import DragOperator, is_cancel, preferences, stop_playback
from .rotate_options import FEELS, HOLDS, METHODS, STARTS, TARGETS, level_setting

METHOD_KEYS = {"F": "FIXED", "O": "ORBIT", "V": "VIEW"}
EDITING_KEYS = {"TAB": "\t", "BACK_SPACE": "\b"}
KEYS = (
    ("EVENT_ESC", "Cancel"),
    ("EVENT_SHIFT", "Precision"),
    ("EVENT_CTRL", "Snap"),
    ("EVENT_X", ""),
    ("EVENT_Y", ""),
    ("EVENT_Z", "Axis"),
    ("EVENT_R", "Roll"),
    ("EVENT_G", "Feel"),
)
METHOD_HINTS = [(f"EVENT_{key}", method.title()) for key, method in METHOD_KEYS.items()]
UNSEEN: set[Any] = {"HIDDEN", "SKIP_SAVE"}


class HUMANGL_OT_rotate(DragOperator):
    bl_idname = "humangl.rotate"
    bl_label = "Drag Rotate"
    bl_description = "Rotate by dragging in the viewport"
    bl_options = {"REGISTER", "UNDO", "BLOCKING", "GRAB_CURSOR"}

    method: EnumProperty(name="Method", items=METHODS, default="VIEW", options=EACH_TIME)
    feel: EnumProperty(name="Feel", description="How the mouse is read", items=FEELS, options=EACH_TIME)
    target: EnumProperty(name="Target", description="What to turn", items=TARGETS, options=EACH_TIME)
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
    view: FloatVectorProperty(description="The view at the press, as a quaternion", size=4, options=UNSEEN)
    begin: EnumProperty(name="Begin", items=STARTS, options=UNSEEN)
    press: FloatVectorProperty(
        description="Where Grab takes hold, in pixels from the view's lower left. Unset, it is over the pivot",
        size=2,
        options=UNSEEN,
    )
    # What a redo needs of a drag with the Grab or the Accumulate feel. See Drag.
    grip: FloatVectorProperty(size=8, options=UNSEEN)
    detour: FloatVectorProperty(size=4, options=UNSEEN)
    snap: FloatProperty(min=0, max=1, options=UNSEEN)

    turn: turns.Turn | None = None

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return turns.obstacle(context, "ORBIT")

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        if getattr(properties, "target", "") == "SKY":
            return f"Drag in the viewport. {TARGETS[1][2]}"
        method = getattr(properties, "method", "VIEW")
        if method != "ORBIT" and not context.selected_objects:
            return "Select something to rotate first"
        return next(f"Drag in the viewport. {text}" for name, _, text, *_ in METHODS if name == method)

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        # Redo cannot take back a moved view, so a turn cannot become an orbit here.
        if self.method == "ORBIT" or self.target == "SKY":
            layout.prop(self, "level")
        else:
            row = layout.row(align=True)
            row.use_property_split = False
            for method in ("FIXED", "VIEW"):
                row.prop_enum(self, "method", method)
        layout.prop(self, "feel")
        layout.prop(self, "drag")
        layout.prop(self, "axis")
        if self.axis in AXES:
            layout.prop(self, "local")
        layout.prop(self, "invert")
        if self.feel != "GRAB":
            layout.prop(self, "sensitivity")
        if self.feel == "TRACKBALL":
            layout.label(text=f"Angle: {degrees(Vector(self.drag).length * self.sensitivity):.1f}°")

    def run(self, context: Context) -> Status:
        if not all(isfinite(pixels) and abs(pixels) < 1e12 for pixels in self.drag):
            raise HumanGLError("The drag must be two finite numbers of pixels")
        if not all(isfinite(pixels) and abs(pixels) < 1e6 for pixels in self.press):
            raise HumanGLError("The press must be two finite numbers of pixels")
        view = Quaternion(self.view).normalized() if any(self.view) else None
        pane = viewport.current(context)
        turn = self._begin(context, self.method, pane, view)
        self.view = turn.view
        if self.feel == "GRAB" and not any(self.grip):
            self._take_hold(context, pane, turn)
        turn.apply(context, self._drag())
        # A redo that changes nothing must still finish, or Blender puts the previous turn back.
        is_step = turn.commit(context) or not isinstance(turn, ViewportOrbit | sky.StudioLightTurn)
        return {"FINISHED"} if is_step else {"CANCELLED"}

    def start(self, context: Context, event: Event) -> Status | None:
        pane = viewport.current(context)
        if pane is None:
            raise HumanGLError("There is no 3D Viewport to drag in")
        level = getattr(figures.data(context.window_manager), level_setting(self.target, self.orbit))
        for name, usual in (("sensitivity", preferences().sensitivity), ("feel", preferences().feel), ("level", level)):
            if not self.properties.is_property_set(name):
                setattr(self, name, usual)
        if self.begin == "WAIT":
            # Refuse now what would be refused at the press.
            if self.method != "ORBIT" or self.orbit == "CAMERA" or self.target == "SKY":
                self._begin(context, self.method, pane)
            title = "Sky" if self.target == "SKY" else self.method.title()
            context.window.cursor_modal_set("SCROLL_XY")
            self.session.show_header(pane.area, f"{title}: press in the viewport and drag")
            self.session.show_keys([("MOUSE_LMB_DRAG", "Rotate"), ("EVENT_ESC", "Cancel")])
        elif event.value == "CLICK_DRAG":
            mouse = event.mouse_prev_press_x, event.mouse_prev_press_y
            turns_selection = self.target == "SELECTION" and self.method != "ORBIT"
            if turns_selection and not select_for_drag(context, pane, pane.pixel(mouse)):
                # On to the tool's box select.
                return {"CANCELLED", "PASS_THROUGH"}
            self._press(context, pane, mouse)
            self._follow(context, event)
        else:
            self._press(context, pane, (event.mouse_x, event.mouse_y))
        return None

    def step(self, context: Context, event: Event) -> Status | None:
        if self.turn is None and navigation.claims(context, event):
            return {"PASS_THROUGH"}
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
        if event.type == "INBETWEEN_MOUSEMOVE":
            # Part of the path, though not worth a redraw.
            self.input.slow = event.shift
            self.input.move((event.mouse_x, event.mouse_y))
        elif not event.type.startswith("TIMER"):
            self._follow(context, event)
        return None

    def _drag(self) -> Drag:
        dx, dy = self.drag
        drag = Drag(self.method, dx, dy, self.sensitivity, self.invert, self.axis, self.local, self.level)
        if self.feel == "GRAB":
            drag = replace(drag, grip=Grip.from_numbers(self.grip[:]), snap=self.snap)
        elif self.feel == "ACCUMULATE":
            drag = replace(drag, detour=Quaternion(self.detour) if any(self.detour) else None, snap=self.snap)
        return sky.as_sky_drag(drag) if self.target == "SKY" else drag

    def _begin(self, context: Context, method: str, pane: Pane | None, view: Quaternion | None = None) -> turns.Turn:
        if self.target == "SELECTION":
            return turns.begin(context, method, self.orbit, pane, view)
        turn = sky.begin(context, pane, view)
        self.level |= isinstance(turn, sky.StudioLightTurn)
        return turn

    def _take_hold(self, context: Context, pane: Pane | None, turn: turns.Turn) -> None:
        press = Vector(self.press) if self.properties.is_property_set("press") else None
        if self.target == "SKY":
            self.grip = grabbing.on_sky(pane, turn, press).numbers()
        else:
            self.grip = grabbing.on_surface(context, pane, turn, press, self.method == "ORBIT").numbers()

    def _wait(self, context: Context, event: Event) -> Status | None:
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            mouse = event.mouse_x, event.mouse_y
            pane = viewport.under(context, *mouse)
            if pane is None:
                return {"CANCELLED", "PASS_THROUGH"}
            self._press(context, pane, mouse)
        return None

    def _press(self, context: Context, pane: Pane, mouse: tuple[int, int]) -> None:
        self.pane, self.press, self.chosen_feel = pane, pane.pixel(mouse), self.feel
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
        self.turn = self._begin(context, method, self.pane)
        self.method, self.view, self.session.undo = method, self.turn.view, self.turn.restore
        self.grip = [0] * len(self.grip)
        if self.chosen_feel == "GRAB":
            self._take_hold(context, self.pane, self.turn)
        if isinstance(self.turn, TargetTurn):
            stop_playback(context, self.turn.targets.access.items)
        if isinstance(self.turn, CameraOrbit):
            self.orbit = "CAMERA"  # for a redo, by when the view may have left the camera
        confirm = ("MOUSE_LMB", "Confirm" if self.begin == "NOW" else "Release to Confirm")
        is_sky = self.target == "SKY"
        level = [("EVENT_L", "Level")] if method == "ORBIT" or is_sky else []
        self.session.show_keys([confirm, *KEYS, *([] if is_sky else METHOD_HINTS), *level, ("NONE", "0-9 Angle")])

    def _key(self, context: Context, event: Event) -> None:
        if event.is_repeat and event.type != "BACK_SPACE":
            return
        if event.type in METHOD_KEYS and self.target == "SELECTION":
            try:
                self._use(context, METHOD_KEYS[event.type])
            except HumanGLError as error:
                self.report({"WARNING"}, str(error))
        elif event.type == "G":
            feels = [name for name, *_ in FEELS]
            self.chosen_feel = feels[(feels.index(self.chosen_feel) + 1) % len(feels)]
            self._use(context, self.method)
        elif event.type in AXES:
            # Ctrl+Z is a habit, not a wish to hold to Z.
            if not (event.type == "Z" and (event.ctrl or event.oskey)):
                is_again = self.axis == event.type
                self.axis = "FREE" if is_again and self.local else event.type
                self.local = is_again and not self.local
        elif event.type == "R":
            self.axis, self.local = "FREE" if self.axis == "ROLL" else "ROLL", False
        elif event.type == "L":
            self.level = not self.level or isinstance(self.turn, sky.StudioLightTurn)
        elif event.type != "TAB" or self._drag().axis == "FREE":
            self.input.type(EDITING_KEYS.get(event.type, event.unicode))

    def _follow(self, context: Context, event: Event) -> None:
        self.input.slow, self.input.snap = event.shift, event.ctrl
        self.input.move((event.mouse_x, event.mouse_y))
        self._show(context)

    def _show(self, context: Context) -> None:
        turn = self.turn
        assert turn
        # Typed angles mean the same with every feel.
        self.feel = "TRACKBALL" if self.input.is_typing else self.chosen_feel
        drag, pull = self._drag(), None
        if drag.axis != "FREE":
            pull = pull_direction(held_axis(drag, turn.view, turn.axes), turn.view, drag.from_inside)
        self.snap = self.input.snap_angle
        if self.feel == "TRACKBALL":
            self.drag = self.input.pixels(pull)
        elif self.feel == "GRAB":
            # The preferences' inversion would take the point away from the cursor.
            self.drag = self.input.travel * Vector(self.input.signs)
        else:
            self.drag = self.input.travel
            self.detour = self.input.detour(self._drag())
        drag = self._drag()
        self.overlay.turn = turn.apply(context, drag)
        self.overlay.pivot, self.overlay.axis = turn.pivot, drag.axis
        self.session.show_header(self.pane.area, self.input.readout(drag, pull, self.feel, self.overlay.turn.length))
