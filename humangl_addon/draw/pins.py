"""Marks each pinned part with a red map pin, and each attached part with a blue one."""

from typing import Any

import bpy
import numpy as np
from bpy.types import SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d

from ..scene import figure_cache
from ..scene.figure import figures
from ..scene.pose import attachments
from . import gpu_state, hover

RED = (0.95, 0.15, 0.12, 1.0)
BLUE = (0.1, 0.45, 1.0, 1.0)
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
        joint, marks = box.parent, []
        if figures.data(joint).pinned:
            marks.append((joint.matrix_world.translation, RED))
        if (attachment := attachments.stored_on(joint)) and attachment.is_in_place:
            marks.append((attachment.point, BLUE))
        for point, color in marks if box.visible_get(viewport=space) else ():
            if at := location_3d_to_region_2d(context.region, context.region_data, point):
                gpu_state.outlined_shape(OUTLINE * gpu_state.ui_scale() + (at.x, at.y, 0), color, WHITE, 1.2)


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
