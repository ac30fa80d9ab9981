"""Defines the operators that add marks on the floor for a figure to walk or run to."""

from math import isfinite
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty
from bpy.types import Context, Event

from ..core.errors import HumanGLError
from ..scene import viewport
from ..scene.directing import beat_properties, marks
from ..scene.figure.figures import data
from ..scene.pose import bake_checks, picking
from . import directing
from .base import SKIP_SAVE, FigureOperator, Status, require_open_collection
from .modal import DragOperator, is_cancel

HINTS = [("MOUSE_LMB", "Walk There"), ("EVENT_SHIFT", "Run There"), ("EVENT_ESC", "Done")]


class HUMANGL_OT_add_mark(FigureOperator):
    bl_idname = "humangl.add_mark"
    bl_label = "Add Mark"
    bl_description = "Add a mark, and a beat in which the figure walks or runs to it"

    location: FloatVectorProperty(name="Location", subtype="TRANSLATION", options=SKIP_SAVE)
    kind: EnumProperty(name="Beat", items=beat_properties.BEATS[:2], options=SKIP_SAVE)
    after_active: BoolProperty(**directing.AFTER_ACTIVE)

    def run(self, context: Context) -> None:
        selected = directing.require_directable(context)
        require_open_collection(context)
        if not isfinite(sum(self.location)):
            raise HumanGLError("The location must be three numbers")
        mark = marks.add(context, selected[0].root, self.location)
        directing.add_rows(context, selected, "beats", self.after_active, kind=self.kind, target=mark)
        directing.perform_and_warn(self, context, selected)


class HUMANGL_OT_place_marks(DragOperator, FigureOperator):
    """Adds a mark at each click. Each click is its own undo step, so no objects are kept between events."""

    bl_idname = "humangl.place_marks"
    bl_label = "Click to Walk"
    bl_description = "Click on the floor to add marks for the figure to walk to. Shift-click to make it run"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> None:
        raise HumanGLError("This needs clicks in a viewport: from a script, use add_mark")

    def start(self, context: Context, event: Event) -> Status | None:
        directing.require_directable(context)
        context.window.cursor_modal_set("CROSSHAIR")
        self.session.show_keys(HINTS)
        if pane := viewport.current(context):
            self.session.show_header(pane.area, "Click on the floor to walk there. Esc when done")
        return None

    def step(self, context: Context, event: Event) -> Status | None:
        if is_cancel(event) or event.type in ("RET", "NUMPAD_ENTER") or self.obstacle(context):
            return {"FINISHED"}
        if (event.type, event.value) != ("LEFTMOUSE", "PRESS") or event.alt:
            return {"PASS_THROUGH"}
        if (pane := viewport.under(context, event.mouse_x, event.mouse_y)) is None:
            return {"FINISHED", "PASS_THROUGH"}
        figure, ray = (
            directing.require_directable(context)[0],
            picking.ray(pane, pane.pixel((event.mouse_x, event.mouse_y))),
        )
        try:
            require_open_collection(context)
            place = marks.floor_point_on_ray(context, bake_checks.require_directable(figure), *ray)
        except HumanGLError as error:
            self.session.show_header(pane.area, str(error))
            return None
        operators: Any = bpy.ops
        operators.humangl.add_mark(
            "EXEC_DEFAULT", True, location=place, kind="RUN" if event.shift else "WALK", after_active=True
        )
        self.session.show_header(pane.area, data(figure.root).direction_error or "Click the next mark. Esc when done")
        return None
