"""Draws a ring on each joint whose limit stops the part that is being dragged."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d

from . import gpu_state

ORANGE = (1.0, 0.45, 0.05, 1.0)
GLOW = (1.0, 0.45, 0.05, 0.35)
_ANGLES = np.linspace(0, 2 * np.pi, 25)
RING = 13 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(len(_ANGLES))])  # pixels

_handles: list[Any] = []
# The list is empty outside a drag, so no undo can come while it refers to objects.
_joints: list[Object] = []


def show(joints: Sequence[Object]) -> None:
    _joints[:] = joints


def _draw() -> None:
    context = bpy.context
    for joint in _joints:
        if at := location_3d_to_region_2d(context.region, context.region_data, joint.matrix_world.translation):
            ring = RING * gpu_state.ui_scale() + (at.x, at.y, 0)
            gpu_state.outlined_shape(ring, GLOW, ORANGE, 2.5)


def register() -> None:
    _handles.append(SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
