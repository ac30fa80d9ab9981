"""Draws the dots that Trace Picture puts on a figure's joints."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ..core.body.humanoid import LEFT, RIGHT, SIDE_OF
from ..core.math.arrays import WorldVectors
from ..core.openpose.keypoints import LIMB_POINTS
from ..scene.pictures.tracing import DOTS, Tracing
from . import gpu_state

COLORS = {LEFT: (0.15, 0.55, 1.0), RIGHT: (1.0, 0.3, 0.2), None: (1.0, 0.85, 0.15)}
WHITE = (1.0, 1.0, 1.0, 1.0)
DARK = (0.1, 0.1, 0.1, 0.8)
RADIUS = 6  # pixels at a UI scale of 1
PICKING_RADIUS = 16  # pixels at a UI scale of 1
_ANGLES = np.linspace(0, 2 * np.pi, 21)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)])


class TracingDots:
    """A placed dot is filled, and the others are rings."""

    def __init__(self, tracing: Tracing) -> None:
        self._tracing = tracing
        self.active: int | None = None
        self.label = ""

    def under(self, mouse: Vector) -> int | None:
        distances = {dot: (at - mouse).length for dot, at in self._on_screen(self._tracing.dots()).items()}
        nearest = min(distances, key=distances.__getitem__, default=None)
        return nearest if nearest is not None and distances[nearest] < PICKING_RADIUS * gpu_state.ui_scale() else None

    @contextmanager
    def shown(self) -> Iterator[None]:
        handle = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        try:
            yield
        finally:
            SpaceView3D.draw_handler_remove(handle, "WINDOW")

    def _on_screen(self, points: dict[int, WorldVectors]) -> dict[int, Vector]:
        pane = self._tracing.pane
        found = {dot: location_3d_to_region_2d(pane.region, pane.view, at.tolist()) for dot, at in points.items()}
        return {dot: at for dot, at in found.items() if at is not None}

    def _draw(self) -> None:
        if bpy.context.region != self._tracing.pane.region:
            return
        dots, scale = self._on_screen(self._tracing.dots()), gpu_state.ui_scale()
        with gpu_state.state("NONE"):
            for chain, rows in LIMB_POINTS.items():
                limb = [dots[row].to_3d() for row in rows if row in dots]
                gpu_state.lines("LINE_STRIP", limb, (*COLORS[chain.side], 0.8), 2)
        for dot, at in dots.items():
            color, radius = (*COLORS[SIDE_OF.get(DOTS[dot])], 1), RADIUS * scale * (1.4 if dot == self.active else 1)
            fill, ring = (color, WHITE) if dot in self._tracing.placed else (DARK, color)
            gpu_state.outlined_shape(CIRCLE * radius + (at.x, at.y, 0), fill, ring, 2)
        if self.active in dots:
            gpu_state.text(self.label, dots[self.active].x, dots[self.active].y + 3 * RADIUS * scale)
