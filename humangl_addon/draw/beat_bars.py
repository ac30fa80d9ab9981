"""Shows the beats and gestures of the selected figures as named bars in the Timeline."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import blf
import bpy
from bpy.types import Context, Object, SpaceDopeSheetEditor

from ..scene.directing import auto_rebake, row_links
from ..scene.figure import figures
from ..scene.figure.figures import data
from . import gpu_state

# These sizes are in pixels, at a UI scale of 1. A lane shrinks when the Timeline is too low for all of them.
LANE_HEIGHTS = (12, 20)
TEXT_SIZE = 11
TEXT_MARGIN = 4
# The lanes leave room for the frame numbers above them, and for the scroll bar or the markers below.
RULER_HEIGHT = 23
SCROLL_BAR_HEIGHT = 12
MARKER_HEIGHT = 42
# The mouse takes a bar's end within this distance.
END_WIDTH = 5
BEAT_COLOR = (0.2, 0.33, 0.5, 0.95)
SHARED_COLOR = (0.42, 0.28, 0.5, 0.95)
WAIT_COLOR = (0.27, 0.29, 0.32, 0.95)
GESTURE_COLOR = (0.2, 0.43, 0.3, 0.95)
ERROR_COLOR = (0.65, 0.16, 0.13, 0.95)
ACTIVE_COLOR = (1.0, 0.75, 0.3, 1.0)
TEXT_COLOR = (1.0, 1.0, 1.0, 0.95)


class BarKey(NamedTuple):
    """Names a row without a reference to Blender's data, which an undo would make invalid."""

    root_id: int
    list_name: str
    number: int


@dataclass(frozen=True)
class Bar:
    key: BarKey
    root: Object
    row: Any
    # These are pixels of the region.
    left: float
    right: float
    bottom: float
    top: float


# While a bar is dragged, this has its first and last frame.
dragged: dict[BarKey, tuple[int, int]] = {}
_handles: list[Any] = []


def is_timeline(context: Context) -> bool:
    return bool(
        context.area and context.area.ui_type == "TIMELINE" and context.region and context.region.type == "WINDOW"
    )


def bars(context: Context) -> list[Bar]:
    """Each figure has a lane for its beats, and below it as many as its gestures need.

    If not all the lanes fit, those of the active figure come first.
    """
    lanes = [(root, *lane) for root in _shown_roots(context) for lane in _lanes_of(root)]
    region, scale, found = context.region, gpu_state.ui_scale(), []
    # Blender's default Timeline has room for one thin lane, if that covers the scroll bar.
    free = region.height - scale * RULER_HEIGHT
    margin = scale * (MARKER_HEIGHT if context.scene.timeline_markers else SCROLL_BAR_HEIGHT)
    bottom = max(min(margin, free - scale * LANE_HEIGHTS[0] * len(lanes)), 0)
    room = free - bottom
    height = min(max(room / max(len(lanes), 1), scale * LANE_HEIGHTS[0]), scale * LANE_HEIGHTS[1], max(room, 1))
    if height * len(lanes) > room + 1:
        active = figures.root_for(context.view_layer.objects.active)
        lanes.sort(key=lambda lane: lane[0] != active)
    top = bottom + min(height * len(lanes), room)
    for lane, (root, list_name, numbers) in enumerate(lanes):
        for number in numbers if (lane + 1) * height <= room + 1 else ():
            key, row = BarKey(root.session_uid, list_name, number), getattr(data(root), list_name)[number]
            left, right = (
                region.view2d.view_to_region(each, 0, clip=False)[0] for each in dragged.get(key, _frames_of(row))
            )
            found.append(Bar(key, root, row, left, right, top - (lane + 1) * height, top - lane * height))
    return found


def bar_at(context: Context, x: float, y: float) -> tuple[Bar, str] | None:
    """Returns the bar under a pixel, and which part of it: START, END or MIDDLE. Between two beats, the end wins."""
    lane, reach = [bar for bar in bars(context) if bar.bottom <= y < bar.top], END_WIDTH * gpu_state.ui_scale()
    for bar in lane:
        if -min(reach, (bar.right - bar.left) / 3) <= x - bar.right <= reach:
            return bar, "END"
    for bar in lane:
        has_start = bar.key.list_name == "gestures" or not bar.key.number
        if has_start and -reach <= x - bar.left <= min(reach, (bar.right - bar.left) / 3):
            return bar, "START"
    return next(((bar, "MIDDLE") for bar in lane if bar.left <= x <= bar.right), None)


def _shown_roots(context: Context) -> list[Object]:
    if not (directed := auto_rebake.directed_roots(context)):
        return []
    selected = set(map(figures.root_of, figures.selected_members(context)))
    return [root for root in directed if root in selected]


def _lanes_of(root: Object) -> list[tuple[str, list[int]]]:
    gestures, lanes = data(root).gestures, list[list[int]]()
    for number in sorted(range(len(gestures)), key=lambda each: gestures[each].frame_start):
        free = next((lane for lane in lanes if gestures[lane[-1]].frame_end <= gestures[number].frame_start), None)
        if free is None:
            lanes.append(free := [])
        free.append(number)
    beats = [number for number, row in enumerate(data(root).beats) if _frames_of(row) != (0, 0)]
    return [("beats", beats)] * bool(beats) + [("gestures", lane) for lane in lanes]


def _frames_of(row: Any) -> tuple[int, int]:
    return row.frame_start, row.frame_end


def _draw() -> None:
    context = bpy.context
    if not is_timeline(context) or not (shown := bars(context)):
        return
    active, named = figures.root_for(context.view_layer.objects.active), set()
    has_several = len({bar.root for bar in shown}) > 1
    with gpu_state.state("NONE"):
        for bar in (each for each in shown if each.right > 0 and each.left < context.region.width):
            left, right, bottom, top = bar.left + 1, max(bar.right - 1, bar.left + 2), bar.bottom + 1, bar.top
            corners = [(left, bottom, 0), (right, bottom, 0), (right, top, 0), (left, top, 0)]
            gpu_state.triangles([corners[each] for each in (0, 1, 2, 0, 2, 3)], _color_of(bar.row))
            if bar.root == active and bar.key.number == getattr(data(active), f"active_{bar.key.list_name[:-1]}"):
                gpu_state.lines("LINE_STRIP", [*corners, corners[0]], ACTIVE_COLOR, 1)
            owner = f"{bar.root.name}: " if has_several and bar.root not in named else ""
            named.add(bar.root)
            _label(owner + row_links.title_of(bar.row), bar)


def _color_of(row: Any) -> tuple[float, ...]:
    if row.error:
        return ERROR_COLOR
    if not row_links.is_beat(row):
        return GESTURE_COLOR
    return WAIT_COLOR if row.kind == "WAIT" else SHARED_COLOR if row.kind in row_links.PARTNER_KINDS else BEAT_COLOR


def _label(text: str, bar: Bar) -> None:
    """Writes as much of the text as fits the bar."""
    scale = gpu_state.ui_scale()
    size, left = min(TEXT_SIZE * scale, bar.top - bar.bottom), max(bar.left, 0) + TEXT_MARGIN * scale
    blf.size(0, size)
    while text and left + blf.dimensions(0, text)[0] > bar.right - scale:
        text = text[:-1]
    blf.color(0, *TEXT_COLOR)
    blf.position(0, round(left), round((bar.bottom + bar.top) / 2 - 0.33 * size), 0)
    blf.draw(0, text)


def register() -> None:
    _handles.append(SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
