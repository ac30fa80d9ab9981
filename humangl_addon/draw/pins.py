"""Marks each pinned part with a map pin."""

from typing import Any

import bpy
import numpy as np
from bpy.types import SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ..scene import figure_cache
from ..scene.figure import figures
from . import gpu_state, hover

RED = (0.95, 0.15, 0.12, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)
# The outline is in pixels from the joint. It starts at the pin's tip and goes around its head.
_ANGLES = np.radians(np.linspace(-30, 210, 13))
OUTLINE = np.array([(0, 0, 0), *((7 * np.cos(a), 14 + 7 * np.sin(a), 0) for a in _ANGLES), (0, 0, 0)])

_handles: list[Any] = []


def _draw() -> None:
    context = bpy.context
    space: Any = context.space_data
    if context.mode != "OBJECT" or not space.overlay.show_overlays:
        return
    if not (hover.is_tool_in_use(context) or figures.role(context.view_layer.objects.active)):
        return
    for box in figure_cache.for_picking(context.scene).figure_arrays.pinned_boxes:
        at = location_3d_to_region_2d(context.region, context.region_data, box.parent.matrix_world.translation)
        if at is not None and box.visible_get(viewport=space):
            outline = OUTLINE * gpu_state.ui_scale() + (at.x, at.y, 0)
            fan = np.stack([np.broadcast_to(outline[0], outline[1:].shape), outline[:-1], outline[1:]], axis=1)
            with gpu_state.state("NONE"):
                gpu_state.triangles(fan.reshape(-1, 3).tolist(), RED)
                gpu_state.lines("LINE_STRIP", outline.tolist(), WHITE, 1.2)


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
