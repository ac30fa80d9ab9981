"""Renders the thumbnails of the pop-ups, and runs an operator when one is picked."""

from collections.abc import Callable
from typing import Any

import bpy
import bpy.utils.previews
from bpy.types import Context

from ..core.math.arrays import Colors

IMAGE_SIZE = 128  # pixels
ICON_SIZE = 32  # pixels
# A render function takes the size in pixels, and returns RGBA rows from the bottom up.
Render = Callable[[int], Colors]


class Thumbnails:
    previews: Any = None
    # Previews that are still blank. A timer draws one at a time, so that the panel never waits.
    undrawn: dict[str, Render] = {}


def icon(key: str, render: Render) -> int:
    if Thumbnails.previews is None:
        Thumbnails.previews = bpy.utils.previews.new()
    if key not in Thumbnails.previews:
        preview = Thumbnails.previews.new(key)
        preview.image_size, preview.icon_size = (IMAGE_SIZE, IMAGE_SIZE), (ICON_SIZE, ICON_SIZE)
        Thumbnails.undrawn[key] = render
        if not bpy.app.timers.is_registered(_draw_next):
            bpy.app.timers.register(_draw_next, persistent=True)
    return int(Thumbnails.previews[key].icon_id)


def _draw_next() -> float | None:
    key = next(iter(Thumbnails.undrawn))
    preview, pixels = Thumbnails.previews[key], Thumbnails.undrawn.pop(key)(IMAGE_SIZE).astype("float32")
    preview.image_pixels_float.foreach_set(pixels.ravel())
    stride = IMAGE_SIZE // ICON_SIZE
    preview.icon_pixels_float.foreach_set(pixels[::stride, ::stride].ravel())
    for window in bpy.context.window_manager.windows:
        for region in (region for area in window.screen.areas for region in area.regions if region.type == "UI"):
            region.tag_redraw()
    return 0.0 if Thumbnails.undrawn else None


def run_picked(context: Context, title: str, operator: str, **options: object) -> None:
    """Runs the operator as one undo step. An update callback cannot report, so an error is shown in a pop-up."""
    operators: Any = bpy.ops
    try:
        getattr(operators.humangl, operator)("EXEC_DEFAULT", True, **options)
    except RuntimeError as error:
        message = str(error).removeprefix("Error: ").strip()
        context.window_manager.popup_menu(lambda menu, _: menu.layout.label(text=message), title=title, icon="ERROR")


def register() -> None:
    """Nothing is drawn until a panel asks for it."""


def unregister() -> None:
    if bpy.app.timers.is_registered(_draw_next):
        bpy.app.timers.unregister(_draw_next)
    if Thumbnails.previews is not None:
        bpy.utils.previews.remove(Thumbnails.previews)
    Thumbnails.previews, Thumbnails.undrawn = None, {}
