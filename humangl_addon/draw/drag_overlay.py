"""Shows a drag's pivot, axis, swept arc and angle while it lasts."""

from math import degrees, tau

import bpy
import numpy as np
from bpy.types import Region, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ..core.math import rotations as rot
from ..core.math.arrays import Vectors
from . import gpu_state

RADIUS = 70  # pixels
LEAST_TILT = 0.4


class DragOverlay:
    def __init__(self, region: Region) -> None:
        self._region = region
        self.pivot, self.turn = Vector((0, 0, 0)), Vector((0, 0, 0))
        # X, Y or Z while the turn is held to that axis.
        self.axis = ""
        # The radius of proportional editing, in the world.
        self.circle = 0.0
        self._handle = SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")

    def remove(self) -> None:
        SpaceView3D.draw_handler_remove(self._handle, "WINDOW")

    def _draw(self) -> None:
        context = bpy.context
        if context.region != self._region:
            return
        centre = location_3d_to_region_2d(context.region, context.region_data, self.pivot)
        if centre is None:
            return
        theme = context.preferences.themes[0].user_interface
        tint = getattr(theme, f"axis_{self.axis.lower()}")[:] if self.axis in ("X", "Y", "Z") else (1.0, 0.75, 0.3)
        radius = RADIUS * gpu_state.ui_scale()

        def pixels(points: Vectors) -> list[list[float]]:
            """From the view's axes, in radii from the pivot."""
            flat: list[list[float]] = (points * (radius, radius, 0) + (*centre[:], 0)).tolist()
            return flat

        with gpu_state.state("NONE"):
            ring = rot.rotate(rot.about(rot.Z, np.linspace(0, tau, 17)), rot.X)
            gpu_state.lines("LINE_STRIP", pixels(ring * 0.06), (1, 1, 1, 0.9), 1.5)
            if self.circle:
                self._draw_circle(centre)
            angle = self.turn.length
            if angle < 1e-6:
                return
            axis = np.array(context.region_data.view_matrix.to_3x3() @ self.turn.normalized())
            # A free turn's arc would be edge-on, so tip it towards the viewer.
            if abs(axis[2]) < LEAST_TILT:
                axis = rot.unit(np.array([axis[0], axis[1], LEAST_TILT]))
            # The arc starts on the side that faces the viewer: the surface that follows the cursor.
            start = rot.Z - axis * axis[2] if abs(axis[2]) < 0.95 else np.cross(axis, rot.X)
            circle, arc = (
                rot.rotate(rot.about(axis, np.linspace(0, sweep, 65)), rot.unit(start))
                for sweep in (tau, min(angle, tau))
            )
            fan = np.stack([np.zeros((64, 3)), arc[:-1], arc[1:]], axis=1).reshape(-1, 3)
            gpu_state.triangles(pixels(fan), (*tint, 0.25))
            gpu_state.lines("LINE_STRIP", pixels(circle), (1, 1, 1, 0.25), 1)
            gpu_state.lines("LINE_STRIP", pixels(arc), (*tint, 1), 2.5)
            gpu_state.lines("LINES", pixels(np.array([axis, -axis]) * 1.5), (*tint, 0.9), 1.5)
            gpu_state.text(f"{degrees(angle):.1f}°", centre.x + radius * 1.1, centre.y + radius * 1.1)

    def _draw_circle(self, centre: Vector) -> None:
        region, view = bpy.context.region, bpy.context.region_data
        edge = self.pivot + view.view_matrix.row[0].xyz.normalized() * self.circle
        if (seen := location_3d_to_region_2d(region, view, edge)) is not None:
            ring = rot.rotate(rot.about(rot.Z, np.linspace(0, tau, 97)), rot.X) * (seen - centre).length
            # A dark line under a light one shows on any background.
            for color, width in (((0, 0, 0, 0.5), 3.0), ((0.9, 0.9, 0.9, 0.9), 1.0)):
                gpu_state.lines("LINE_STRIP", np.add(ring, (*centre[:], 0)).tolist(), color, width)
