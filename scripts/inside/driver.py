"""Drives a real Blender window with simulated events, from plain top-to-bottom code.

Blender only handles events between timer calls. The driving code therefore runs in a greenlet,
and `tick` hands control back to Blender until the next call.
"""

import os
import struct
import sys
import traceback
from collections.abc import Callable
from itertools import product
from pathlib import Path

import bpy
import greenlet
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Quaternion, Vector

Point = tuple[int, int]
# How far down the sidebar a task's own buttons start.
TASK_TOP = 245
_mouse: Point = (0, 0)


def start(job: Callable[[], int | None]) -> None:
    """Runs `job` once the window is up, then quits with its result."""

    def run() -> None:
        status = 1
        try:
            bpy.context.preferences.view.smooth_view = 0
            bpy.context.preferences.view.show_tooltips = False
            bpy.context.preferences.system.viewport_aa = "OFF"
            tick(3)
            status = job() or 0
        except Exception:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(status)

    def step() -> float:
        worker.switch()
        return 0.001

    worker = greenlet.greenlet(run)
    bpy.app.timers.register(step, persistent=True)


def tick(count: int = 1) -> None:
    for _ in range(count):
        greenlet.getcurrent().parent.switch()


def window() -> bpy.types.Window:
    return bpy.context.window_manager.windows[0]


def area() -> bpy.types.Area:
    return max((a for a in window().screen.areas if a.type == "VIEW_3D"), key=lambda a: a.width * a.height)


def region(kind: str = "WINDOW") -> bpy.types.Region:
    return [r for r in area().regions if r.type == kind][-1]


def in_viewport(pane: bpy.types.Region | None = None) -> object:
    """A context for operators. Do not tick inside it."""
    return bpy.context.temp_override(window=window(), area=area(), region=pane or region())


def look(rotation: Quaternion, at: tuple[float, ...], distance: float, projection: str = "PERSP") -> None:
    view = region().data
    view.view_rotation, view.view_location, view.view_distance = rotation, at, distance
    view.view_perspective = projection
    redraw()


def redraw() -> None:
    for each in window().screen.areas:
        each.tag_redraw()
    tick(2)


def middle(pane: bpy.types.Region | None = None) -> Point:
    pane = pane or region()
    return pane.x + pane.width // 2, pane.y + pane.height // 2


def on_screen(point: Vector) -> Point:
    x, y = location_3d_to_region_2d(region(), region().data, point)
    return region().x + round(x), region().y + round(y)


def _queue(kind: str, value: str, **details: object) -> None:
    window().event_simulate(kind, value, x=_mouse[0], y=_mouse[1], **details)


def send(kind: str, value: str, **details: object) -> None:
    _queue(kind, value, **details)
    tick()


def move(to: Point, **modifiers: bool) -> None:
    global _mouse
    _mouse = to
    send("MOUSEMOVE", "NOTHING", **modifiers)


def move_by(dx: int, dy: int, **modifiers: bool) -> None:
    move((_mouse[0] + dx, _mouse[1] + dy), **modifiers)


def press() -> None:
    send("LEFTMOUSE", "PRESS")


def release() -> None:
    send("LEFTMOUSE", "RELEASE")
    tick()


def tap(key: str, text: str = "", **modifiers: bool) -> None:
    _queue(key, "PRESS", **({"unicode": text} if text else {}), **modifiers)
    send(key, "RELEASE", **modifiers)


def click(at: Point) -> None:
    move(at)
    move(at)
    press()
    release()


def drag(start: Point, end: Point) -> None:
    move(start)
    press()
    move(((start[0] + end[0]) // 2, (start[1] + end[1]) // 2))
    move(end)
    release()


def use_tool(name: str) -> None:
    with in_viewport():
        bpy.ops.wm.tool_set_by_id(name=name)
    tick(2)


def show_sidebar(task: str = "PART") -> None:
    bpy.context.window_manager.humangl.task = task
    area().spaces.active.show_region_ui = True
    for _ in range(3):
        redraw()
    region("UI").active_panel_category = "HumanGL"
    scroll_sidebar(to_end=False)
    redraw()


def scroll_sidebar(to_end: bool) -> None:
    """The tests' window is shorter than the sidebar is made for."""
    with in_viewport(region("UI")):
        if bpy.ops.view2d.pan.poll():
            bpy.ops.view2d.pan(deltay=-5000 if to_end else 5000)
    region("UI").tag_redraw()


def call_under(at: Point) -> str:
    """The Python call of the button or the menu item at this point, which Ctrl+C on it gives."""
    bpy.context.window_manager.clipboard = "-"
    move(at)
    move(at)
    tap("C", ctrl=True)
    return bpy.context.window_manager.clipboard


def find_button(call: str, across: float | tuple[float, ...] = 0.45, below: int = 30) -> Point:
    """Where the sidebar has the button whose Python call contains `call`, which Ctrl+C on it gives.

    `across` has one or more shares of the sidebar's width, which are tried in each row from the top.
    """
    sidebar = region("UI")
    rows = range(sidebar.y + sidebar.height - below, sidebar.y, -round(17 * bpy.context.preferences.system.ui_scale))
    for y, share in product(rows, np.atleast_1d(across).tolist()):
        if call in call_under((sidebar.x + round(sidebar.width * share), y)):
            # Until another key is pressed, Blender takes the simulated C as held, and starts no drag.
            tap("ESC")
            return _mouse
    raise LookupError(f"The sidebar has no button for {call}")


def can_see_screen() -> bool:
    return "HUMANGL_SCREEN" in os.environ


def screenshot(of: bpy.types.Region | bpy.types.Area | None = None) -> np.ndarray:
    """RGB rows from the bottom up, from the virtual display: Blender's own screenshots are black there."""
    redraw()
    redraw()
    dump = Path(os.environ["HUMANGL_SCREEN"]).read_bytes()
    width, height = struct.unpack_from(">2I", dump, 16)
    pixels = np.frombuffer(dump[-width * height * 4 :], np.uint8).reshape(height, width, 4)[::-1, :, 2::-1]
    return pixels if of is None else pixels[of.y : of.y + of.height, of.x : of.x + of.width]
