"""Draws lines, triangles and text, restores Blender's GPU state afterwards, and requests redraws."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

TEXT_SIZE = 13  # at a UI scale of 1
LARGE_TEXT_SIZE = 16  # at a UI scale of 1


@contextmanager
def state(depth_test: Any, depth_write: bool = False) -> Iterator[None]:
    before = gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()
    _set("ALPHA", depth_test, depth_write)
    try:
        yield
    finally:
        _set(*before)


def _set(blend: Any, depth_test: Any, depth_write: bool) -> None:
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set(depth_test)
    gpu.state.depth_mask_set(depth_write)


def lines(kind: Any, points: Any, color: Sequence[float], width: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * ui_scale())
    shader.uniform_float("color", color)
    batch_for_shader(shader, kind, {"pos": points}).draw(shader)


def triangles(points: Any, color: Sequence[float]) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    batch_for_shader(shader, "TRIS", {"pos": points}).draw(shader)


def outlined_shape(outline: Any, color: Sequence[float], line_color: Sequence[float], line_width: float) -> None:
    """Draws a convex shape over everything else. `outline` is an array of points that ends where it starts."""
    fan = [corner for start, end in pairwise(outline.tolist()) for corner in (outline[0].tolist(), start, end)]
    with state("NONE"):
        triangles(fan, color)
        lines("LINE_STRIP", outline.tolist(), line_color, line_width)


def text(words: str, x: float, y: float, color: Sequence[float] = (1, 1, 1, 1)) -> None:
    """Draws text that is centred on `x`."""
    _write([(words, color)], x, y, TEXT_SIZE * ui_scale())


def colored_text(pieces: Sequence[tuple[str, Sequence[float]]], x: float, y: float, max_width: float) -> None:
    """Draws large text that is centred on `x`. It shrinks if it would be wider than `max_width`."""
    size = LARGE_TEXT_SIZE * ui_scale()
    blf.size(0, size)
    width = sum(blf.dimensions(0, words)[0] for words, _ in pieces)
    _write(pieces, x, y, max(size * min(max_width / width, 1), 1))


def _write(pieces: Sequence[tuple[str, Sequence[float]]], x: float, y: float, size: float) -> None:
    blf.size(0, size)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 1)
    blf.shadow_offset(0, 0, 0)
    widths = [blf.dimensions(0, words)[0] for words, _ in pieces]
    x -= sum(widths) / 2
    for (words, color), width in zip(pieces, widths):
        blf.color(0, *color)
        blf.position(0, round(x), round(y), 0)
        blf.draw(0, words)
        x += width
    blf.disable(0, blf.SHADOW)


def ui_scale() -> float:
    return bpy.context.preferences.system.ui_scale


def redraw_viewports() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
