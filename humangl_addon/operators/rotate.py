"""Defines the Drag Rotate operator, which rotates the selection or the sky, or orbits the view."""

from dataclasses import replace
from math import isfinite

from bpy.types import Context, Event, OperatorProperties
from mathutils import Matrix, Quaternion, Vector

from ..core.errors import HumanGLError
from ..core.rotate.drag import AXES, Drag, held_axis, pull_direction, with_level_constraint
from ..core.rotate.drag_input import DragInput
from ..core.rotate.grab_point import GrabPoint
from ..draw.drag_overlay import DragOverlay
from ..scene import view_navigation, viewport
from ..scene.figure import figures
from ..scene.rotate import grab_picking, orientations, sky, turns
from ..scene.rotate.editing.turn import EditTurn
from ..scene.rotate.orbits import CameraOrbit, ViewportOrbit
from ..scene.rotate.target_turn import TargetTurn
from ..scene.viewport import Pane
from .base import Status
from .drag_selecting import select_for_drag
from .modal import DragOperator, is_cancel, preferences, stop_playback
from .rotate_options import (
    FEELS,
    MAX_PROPORTIONAL_SIZE,
    METHODS,
    MIN_PROPORTIONAL_SIZE,
    TARGETS,
    RotateOptions,
    is_snapping_on,
    level_setting,
    snap_increments,
)

METHOD_KEYS = {"F": "FIXED", "O": "ORBIT", "V": "VIEW"}
EDITING_KEYS = {"TAB": "\t", "BACK_SPACE": "\b"}
KEY_HINTS = (
    ("EVENT_ESC", "Cancel"),
    ("EVENT_SHIFT", "Precision"),
    ("EVENT_CTRL", "Snap"),
    ("EVENT_X", ""),
    ("EVENT_Y", ""),
    ("EVENT_Z", "Axis"),
    ("EVENT_R", "Roll"),
    ("EVENT_G", "Feel"),
    ("EVENT_L", "Level"),
)
METHOD_HINTS = [(f"EVENT_{key}", method.title()) for key, method in METHOD_KEYS.items()]
# One notch of the wheel scales the proportional editing radius by the first factor, or by the second with Shift.
RESIZE_FACTORS = (1.1, 1.01)
MAX_DRAG = 1e12  # pixels
MAX_PRESS_COORDINATE = 1e6  # pixels


class HUMANGL_OT_rotate(RotateOptions, DragOperator):
    bl_idname = "humangl.rotate"
    bl_label = "Drag Rotate"
    bl_description = "Rotate by dragging in the viewport"
    bl_options = {"REGISTER", "UNDO", "BLOCKING", "GRAB_CURSOR"}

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

    def run(self, context: Context) -> Status:
        if not all(isfinite(pixels) and abs(pixels) < MAX_DRAG for pixels in self.drag):
            raise HumanGLError("The drag must be two finite numbers of pixels")
        if not all(isfinite(pixels) and abs(pixels) < MAX_PRESS_COORDINATE for pixels in self.press):
            raise HumanGLError("The press must be two finite numbers of pixels")
        view = Quaternion(self.view).normalized() if any(self.view) else None
        pane = viewport.current(context)
        turn = self._begin_turn(context, self.method, pane, view)
        self.view = turn.view
        self._read_orientation(context, turn)
        if not self.properties.is_property_set("snap") and self.turns_selection() and is_snapping_on(context):
            self.snap = snap_increments(context)[0]
        if self.feel == "GRAB" and not any(self.grip):
            self._pick_grab_point(context, pane, turn)
        turn.apply(context, self._drag())
        if self._is_sky_unseen(pane, turn):
            self.report({"WARNING"}, sky.SKY_HIDDEN_MESSAGE)
        # A redo that changes nothing must still finish, or Blender puts the previous turn back.
        needs_undo_step = turn.commit(context) or not isinstance(turn, ViewportOrbit | sky.StudioLightTurn)
        return {"FINISHED"} if needs_undo_step else {"CANCELLED"}

    def start(self, context: Context, event: Event) -> Status | None:
        pane = viewport.current(context)
        if pane is None:
            raise HumanGLError("There is no 3D Viewport to drag in: open one first")
        self.is_level_chosen = self.properties.is_property_set("level")
        orbit = figures.data(context.window_manager).orbit
        for name, default in (
            ("sensitivity", preferences().sensitivity),
            ("feel", preferences().feel),
            ("orbit", orbit),
        ):
            if not self.properties.is_property_set(name):
                setattr(self, name, default)
        if self.begin == "WAIT":
            # This raises any error now, instead of at the press.
            if self.method != "ORBIT" or self.orbit == "CAMERA" or self.target == "SKY":
                self._begin_turn(context, self.method, pane)
            title = "Sky" if self.target == "SKY" else self.method.title()
            context.window.cursor_modal_set("SCROLL_XY")
            self.session.show_header(pane.area, f"{title}: press in the viewport and drag")
            self.session.show_keys([("MOUSE_LMB_DRAG", "Rotate"), ("EVENT_ESC", "Cancel")])
        elif event.value == "CLICK_DRAG":
            mouse = event.mouse_prev_press_x, event.mouse_prev_press_y
            if self.turns_selection() and not select_for_drag(context, pane, pane.pixel(mouse)):
                # The event passes on to the tool's box select.
                return {"CANCELLED", "PASS_THROUGH"}
            self._start_drag(context, pane, mouse)
            self._follow(context, event)
        else:
            self._start_drag(context, pane, (event.mouse_x, event.mouse_y))
        return None

    def step(self, context: Context, event: Event) -> Status | None:
        if self.turn is None and view_navigation.is_navigation(context, event):
            return {"PASS_THROUGH"}
        if is_cancel(event):
            return {"CANCELLED"}
        if self.turn is None:
            return self._wait_for_press(context, event)
        is_press = event.value == "PRESS"
        is_click = event.type == "LEFTMOUSE" and event.value == ("PRESS" if self.begin == "NOW" else "RELEASE")
        if is_click or (is_press and event.type in ("RET", "NUMPAD_ENTER", "SPACE")):
            self.input.move((event.mouse_x, event.mouse_y))
            self._apply_and_show(context)
            # An orbited view keeps its new position, but adds no undo step.
            needs_undo_step = self.turn.commit(context)
            if self._proportional_turn():
                context.scene.tool_settings.proportional_distance = self.proportional_size
            if self._is_sky_unseen(self.pane, self.turn):
                self.report({"WARNING"}, sky.SKY_HIDDEN_MESSAGE)
            self.session.close(keep=True)
            return {"FINISHED"} if needs_undo_step else {"CANCELLED"}
        if is_press:
            self._handle_key(context, event)
        if event.type == "INBETWEEN_MOUSEMOVE":
            # This move is part of the mouse's path, but is not worth a redraw.
            self.input.slow = event.shift
            self.input.move((event.mouse_x, event.mouse_y))
        elif not event.type.startswith("TIMER"):
            self._follow(context, event)
        return None

    def _drag(self) -> Drag:
        dx, dy = self.drag
        drag = Drag(self.method, dx, dy, self.sensitivity, self.invert, self.axis, self.local, level=self.level)
        if self.axis in AXES and not self.local:
            drag = replace(drag, local=self.frame_name == "LOCAL", orientation=self.frame_name, frame=self.frame)
        if self.feel == "GRAB":
            drag = replace(drag, grip=GrabPoint.from_numbers(self.grip[:]), snap=self.snap)
        elif self.feel == "ACCUMULATE":
            drag = replace(drag, detour=Quaternion(self.detour) if any(self.detour) else None, snap=self.snap)
        else:
            drag = replace(drag, snap=self.snap, snaps_each_angle=True)
        return sky.as_sky_drag(drag) if self.target == "SKY" else with_level_constraint(drag)

    def _read_orientation(self, context: Context, turn: turns.Turn) -> None:
        """Reads the axes of the Transform Orientation. The scene must be as it was at the press."""
        is_used = self.axis in AXES and not self.local and self.target == "SELECTION"
        self.frame_name: str = orientations.resolved(context, self.orientation) if is_used else "GLOBAL"
        self.frame: Matrix = orientations.axes_of(context, self.frame_name, turn)

    def _proportional_turn(self) -> TargetTurn | EditTurn | None:
        """Returns the current turn if it uses proportional editing, and otherwise None."""
        return self.turn if isinstance(self.turn, TargetTurn | EditTurn) and self.turn.proportional else None

    @staticmethod
    def _is_sky_unseen(pane: Pane | None, turn: turns.Turn) -> bool:
        return bool(pane and isinstance(turn, sky.WorldTurn) and not sky.shows_world(pane))

    def _begin_turn(
        self, context: Context, method: str, pane: Pane | None, view: Quaternion | None = None
    ) -> turns.Turn:
        if self.target == "SELECTION":
            return turns.begin(context, method, self.orbit, pane, view, self.proportional(context))
        turn = sky.begin(context, pane, view)
        self.level |= isinstance(turn, sky.StudioLightTurn)
        return turn

    def _pick_grab_point(self, context: Context, pane: Pane | None, turn: turns.Turn) -> None:
        press = Vector(self.press) if self.properties.is_property_set("press") else None
        if self.target == "SKY":
            self.grip = grab_picking.on_sky(pane, turn, press).numbers()
        else:
            self.grip = grab_picking.on_surface(context, pane, turn, press, self.method == "ORBIT").numbers()

    def _wait_for_press(self, context: Context, event: Event) -> Status | None:
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            mouse = event.mouse_x, event.mouse_y
            pane = viewport.under(context, *mouse)
            if pane is None:
                return {"CANCELLED", "PASS_THROUGH"}
            self._start_drag(context, pane, mouse)
        return None

    def _start_drag(self, context: Context, pane: Pane, mouse: tuple[int, int]) -> None:
        self.pane, self.press, self.chosen_feel = pane, pane.pixel(mouse), self.feel
        self._switch_method(context, self.method)
        signs = (-1 if preferences().invert_x else 1, -1 if preferences().invert_y else 1)
        self.input = DragInput(mouse, self.sensitivity, signs, increments=snap_increments(context))
        self.input.snap = self.turns_selection() and is_snapping_on(context)
        self.overlay = DragOverlay(pane.region)
        self.session.cleanup.callback(self.overlay.remove)
        context.window.cursor_modal_set("SCROLL_XY")
        self._apply_and_show(context)

    def _switch_method(self, context: Context, method: str) -> None:
        if self.turn:
            self.turn.restore()
        if not self.is_level_chosen:
            setting = level_setting(context, self.target, method, self.orbit, self.chosen_feel)
            self.level = getattr(figures.data(context.window_manager), setting)
        self.turn = self._begin_turn(context, method, self.pane)
        self._read_orientation(context, self.turn)
        self.method, self.view, self.session.undo = method, self.turn.view, self.turn.restore
        self.grip = [0] * len(self.grip)
        if self.chosen_feel == "GRAB":
            self._pick_grab_point(context, self.pane, self.turn)
        if isinstance(self.turn, TargetTurn):
            stop_playback(context, self.turn.moving())
        if isinstance(self.turn, CameraOrbit):
            self.orbit = "CAMERA"  # a redo needs this, because the view may have left the camera by then
        confirm = ("MOUSE_LMB", "Confirm" if self.begin == "NOW" else "Release to Confirm")
        methods = [] if self.target == "SKY" else METHOD_HINTS
        wheel = [("MOUSE_MMB", "Proportional Size")] if self._proportional_turn() else []
        self.session.show_keys([confirm, *wheel, *KEY_HINTS, *methods, ("NONE", "0-9 Angle")])

    def _handle_key(self, context: Context, event: Event) -> None:
        if (turn := self._proportional_turn()) and (direction := _resize_direction(context, event)):
            size = self.proportional_size * RESIZE_FACTORS[event.shift] ** direction
            self.proportional_size = min(max(size, MIN_PROPORTIONAL_SIZE), MAX_PROPORTIONAL_SIZE)
            turn.resize(self.proportional_size)
            return
        if event.is_repeat and event.type != "BACK_SPACE":
            return
        if event.type in METHOD_KEYS and self.target == "SELECTION":
            try:
                self._switch_method(context, METHOD_KEYS[event.type])
            except HumanGLError as error:
                self.report({"WARNING"}, str(error))
        elif event.type == "G":
            feels = [name for name, *_ in FEELS]
            self.chosen_feel = feels[(feels.index(self.chosen_feel) + 1) % len(feels)]
            self._switch_method(context, self.method)
        elif event.type in AXES:
            # A user who presses Ctrl+Z means undo, and not the Z axis.
            if not (event.type == "Z" and (event.ctrl or event.oskey)):
                self._cycle_axis_constraint(context, event.type)
        elif event.type == "R":
            self.axis, self.local = "FREE" if self.axis == "ROLL" else "ROLL", False
        elif event.type == "L":
            self.level, self.is_level_chosen = not self.level or isinstance(self.turn, sky.StudioLightTurn), True
        elif event.type != "TAB" or self._drag().axis == "FREE":
            self.input.type(EDITING_KEYS.get(event.type, event.unicode))

    def _cycle_axis_constraint(self, context: Context, axis: str) -> None:
        """Cycles as Blender does: the scene's orientation, then Global (or Local, if that was Global), then free."""
        uses_scene_orientation = self.orientation == "SCENE" and not self.local
        if self.axis == axis and uses_scene_orientation:
            self.local, self.orientation = self.frame_name == "GLOBAL", "GLOBAL"
        else:
            self.axis, self.local, self.orientation = "FREE" if self.axis == axis else axis, False, "SCENE"
        assert self.turn
        if orientations.resolved(context, self.orientation) != "GLOBAL":
            self.turn.restore()
            context.view_layer.update()
        self._read_orientation(context, self.turn)

    def _follow(self, context: Context, event: Event) -> None:
        # Ctrl inverts the snapping setting of the header.
        self.input.slow, self.input.snap = (
            event.shift,
            event.ctrl != (self.turns_selection() and is_snapping_on(context)),
        )
        self.input.move((event.mouse_x, event.mouse_y))
        self._apply_and_show(context)

    def _apply_and_show(self, context: Context) -> None:
        turn = self.turn
        assert turn
        # Typed angles mean the same with every feel.
        self.feel = "TRACKBALL" if self.input.is_typing else self.chosen_feel
        drag, pull = self._drag(), None
        if drag.axis != "FREE":
            pull = pull_direction(held_axis(drag, turn.view, turn.axes), turn.view, drag.from_inside)
        self.snap = 0 if self.input.is_typing else self.input.snap_angle
        if self.feel == "TRACKBALL":
            self.drag = self.input.pixels(pull)
        elif self.feel == "GRAB":
            # The inversion in the preferences is cancelled, because it would move the point away from the cursor.
            self.drag = self.input.travel * Vector(self.input.signs)
        else:
            self.drag = self.input.travel
            self.detour = self.input.detour(self._drag())
        drag = self._drag()
        self.overlay.turn = turn.apply(context, drag)
        self.overlay.pivot, self.overlay.axis = turn.pivot, drag.axis
        self.overlay.circle = self.proportional_size if self._proportional_turn() else 0
        readout = self.input.readout(drag, pull, self.feel, self.overlay.turn.length)
        if self._proportional_turn():
            readout += f"   Proportional size: {self.proportional_size:.2f}"
        if self._is_sky_unseen(self.pane, turn):
            readout += f"   {sky.SKY_HIDDEN_MESSAGE}"
        self.session.show_header(self.pane.area, readout)


def _resize_direction(context: Context, event: Event) -> int:
    """Returns 1 or −1 for the keys that change the proportional size in Blender's own transforms, and otherwise 0."""
    directions = {"PROPORTIONAL_SIZE_UP": 1, "PROPORTIONAL_SIZE_DOWN": -1}
    items = context.window_manager.keyconfigs.user.keymaps["Transform Modal Map"].keymap_items
    return next((directions[i.propvalue] for i in items if i.type == event.type and i.propvalue in directions), 0)
