"""Shows each directed figure's path and footprints."""

from typing import Any

import bpy
import gpu
import numpy as np
from bpy.types import SpaceView3D
from mathutils import Matrix

from ..scene.directing import auto_rebake, trail
from ..scene.figure.figures import data
from . import gpu_state

PATH_COLOR = (1.0, 0.75, 0.3)
STALE_PATH_COLOR = (1.0, 0.25, 0.2)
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
        if (found := trail.of(root)) is None or not root.visible_get(viewport=space):
            continue
        stored = data(root)
        with gpu_state.state("LESS_EQUAL"), gpu.matrix.push_pop():
            gpu.matrix.multiply_matrix(root.matrix_world @ Matrix.Translation((0, 0, LIFT * stored.height)))
            path_color = STALE_PATH_COLOR if stored.direction_error else PATH_COLOR
            gpu_state.lines("LINE_STRIP", found.path, (*path_color, 0.9), 2)
            for soles, color in zip(found.soles, FOOTPRINT_COLORS):
                fan = [corner for each in range(1, soles.shape[1] - 1) for corner in (0, each, each + 1)]
                gpu_state.triangles(np.ascontiguousarray(soles[:, fan]).reshape(-1, 3), (*color, 0.55))


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
