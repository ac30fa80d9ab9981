"""What the pop-ups of thumbnails share: their pictures, and running an operator when one is picked."""

from collections.abc import Callable
from typing import Any

import bpy
import bpy.utils.previews
from bpy.types import Context

from ..core.math.arrays import Colors

SIZE, SMALL_SIZE = 128, 32
# Takes the size, and gives RGBA rows from the bottom up.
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
        preview.image_size, preview.icon_size = (SIZE, SIZE), (SMALL_SIZE, SMALL_SIZE)
        Thumbnails.undrawn[key] = render
        if not bpy.app.timers.is_registered(_draw_next):
            bpy.app.timers.register(_draw_next, persistent=True)
    return int(Thumbnails.previews[key].icon_id)


def _draw_next() -> float | None:
    key = next(iter(Thumbnails.undrawn))
    preview, pixels = Thumbnails.previews[key], Thumbnails.undrawn.pop(key)(SIZE).astype("float32")
    preview.image_pixels_float.foreach_set(pixels.ravel())
    preview.icon_pixels_float.foreach_set(pixels[:: SIZE // SMALL_SIZE, :: SIZE // SMALL_SIZE].ravel())
    for window in bpy.context.window_manager.windows:
        for region in (region for area in window.screen.areas for region in area.regions if region.type == "UI"):
            region.tag_redraw()
    return 0.0 if Thumbnails.undrawn else None


def run_picked(context: Context, title: str, operator: str, **options: object) -> None:
    """One undo step. A property's update cannot report, so a refusal gets a pop-up."""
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
