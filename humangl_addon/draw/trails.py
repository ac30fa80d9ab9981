"""Shows each directed figure's path and footprints, and the end of a way that is blocked."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import SpaceView3D
from mathutils import Matrix

from ..core.math.arrays import Vectors
from ..scene.directing import auto_rebake, trail
from ..scene.figure.figures import data
from . import gpu_state

PATH_COLOR = (1.0, 0.75, 0.3)
ERROR_COLOR = (1.0, 0.25, 0.2)
# The last good path has this colour while a dead end is shown.
OLD_PATH_COLOR = (0.6, 0.6, 0.6)
CROSS = 0.08 * np.array([(-1, -1, 0), (1, 1, 0), (-1, 1, 0), (1, -1, 0)])  # fractions of the figure's height
FOOTPRINT_COLORS = ((0.3, 0.6, 1.0), (0.35, 0.85, 0.45))  # one for each foot
# The trail is drawn this far above the ground, so that the ground does not show through it.
LIFT = 0.003  # fraction of the figure's height

_handles: list[Any] = []


def _draw() -> None:
    context = bpy.context
    space: Any = context.space_data
    if not (space.overlay.show_overlays and space.overlay.show_motion_paths):
        return
    for root in auto_rebake.directed_roots(context):
        if not root.visible_get(viewport=space):
            continue
        stored, found, dead_end = data(root), trail.of(root), trail.dead_end_of(root)
        with gpu.matrix.push_pop():
            gpu.matrix.multiply_matrix(root.matrix_world @ Matrix.Translation((0, 0, LIFT * stored.height)))
            if found is not None:
                stale_color = ERROR_COLOR if dead_end is None else OLD_PATH_COLOR
                _draw_trail(found, stale_color if stored.direction_error else PATH_COLOR)
            if dead_end is not None:
                _draw_dead_end(dead_end, stored.height)


def _draw_trail(found: trail.Trail, path_color: tuple[float, float, float]) -> None:
    with gpu_state.state("LESS_EQUAL"):
        gpu_state.lines("LINE_STRIP", found.path, (*path_color, 0.9), 2)
        for soles, color in zip(found.soles, FOOTPRINT_COLORS):
            fan = [corner for each in range(1, soles.shape[1] - 1) for corner in (0, each, each + 1)]
            gpu_state.triangles(np.ascontiguousarray(soles[:, fan]).reshape(-1, 3), (*color, 0.55))


def _draw_dead_end(way: Vectors, height: float) -> None:
    """Draws the way with a cross at its end. It shows through the set, because a wall may be in front of it."""
    with gpu_state.state("NONE"):
        gpu_state.lines("LINE_STRIP", way, (*ERROR_COLOR, 0.9), 3)
        gpu_state.lines("LINES", (way[-1] + height * CROSS).astype(np.float32), (*ERROR_COLOR, 0.9), 4)


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
