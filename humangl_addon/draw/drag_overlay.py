"""Shows the pivot, the axis, the swept arc and the angle during a Drag Rotate."""

from math import degrees, tau

import bpy
import numpy as np
from bpy.types import Region, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ..core.math import rotations as rot
from ..core.math.arrays import Vectors
from . import gpu_state

RADIUS = 70  # pixels at a UI scale of 1
# These three are multiples of RADIUS.
PIVOT_RADIUS = 0.06
AXIS_HALF_LENGTH = 1.5
LABEL_OFFSET = 1.1
# These two are components of the unit axis towards the viewer.
MIN_AXIS_TILT = 0.4
END_ON_TILT = 0.95  # from here on, the axis counts as pointing at the viewer
PIVOT_SEGMENTS = 16
ARC_SEGMENTS = 64
PROPORTIONAL_SEGMENTS = 96
FREE_AXIS_COLOR = (1.0, 0.75, 0.3)


class DragOverlay:
    def __init__(self, region: Region) -> None:
        self._region = region
        self.pivot, self.turn = Vector((0, 0, 0)), Vector((0, 0, 0))
        # This is X, Y or Z while the rotation is constrained to that axis.
        self.axis = ""
        # The radius of proportional editing, in world units.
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
        tint = getattr(theme, f"axis_{self.axis.lower()}")[:] if self.axis in ("X", "Y", "Z") else FREE_AXIS_COLOR
        radius = RADIUS * gpu_state.ui_scale()

        def pixels(points: Vectors) -> list[list[float]]:
            """Converts points in view space, measured in radii from the pivot, to pixels."""
            flat: list[list[float]] = (points * (radius, radius, 0) + (*centre[:], 0)).tolist()
            return flat

        with gpu_state.state("NONE"):
            ring = rot.rotate(rot.about(rot.Z, np.linspace(0, tau, PIVOT_SEGMENTS + 1)), rot.X)
            gpu_state.lines("LINE_STRIP", pixels(ring * PIVOT_RADIUS), (1, 1, 1, 0.9), 1.5)
            if self.circle:
                self._draw_circle(centre)
            angle = self.turn.length
            if angle < 1e-6:
                return
            axis = np.array(context.region_data.view_matrix.to_3x3() @ self.turn.normalized())
            # The arc of a free rotation would be seen edge-on, so it is tilted towards the viewer.
            if abs(axis[2]) < MIN_AXIS_TILT:
                axis = rot.unit(np.array([axis[0], axis[1], MIN_AXIS_TILT]))
            # The arc starts on the side that faces the viewer: the surface that follows the cursor.
            start = rot.Z - axis * axis[2] if abs(axis[2]) < END_ON_TILT else np.cross(axis, rot.X)
            circle, arc = (
                rot.rotate(rot.about(axis, np.linspace(0, sweep, ARC_SEGMENTS + 1)), rot.unit(start))
                for sweep in (tau, min(angle, tau))
            )
            fan = np.stack([np.zeros((ARC_SEGMENTS, 3)), arc[:-1], arc[1:]], axis=1).reshape(-1, 3)
            gpu_state.triangles(pixels(fan), (*tint, 0.25))
            gpu_state.lines("LINE_STRIP", pixels(circle), (1, 1, 1, 0.25), 1)
            gpu_state.lines("LINE_STRIP", pixels(arc), (*tint, 1), 2.5)
            gpu_state.lines("LINES", pixels(np.array([axis, -axis]) * AXIS_HALF_LENGTH), (*tint, 0.9), 1.5)
            gpu_state.text(f"{degrees(angle):.1f}°", centre.x + radius * LABEL_OFFSET, centre.y + radius * LABEL_OFFSET)

    def _draw_circle(self, centre: Vector) -> None:
        region, view = bpy.context.region, bpy.context.region_data
        edge = self.pivot + view.view_matrix.row[0].xyz.normalized() * self.circle
        if (seen := location_3d_to_region_2d(region, view, edge)) is not None:
            angles = np.linspace(0, tau, PROPORTIONAL_SEGMENTS + 1)
            ring = rot.rotate(rot.about(rot.Z, angles), rot.X) * (seen - centre).length
            # A dark line under a light one shows on any background.
            for color, width in (((0, 0, 0, 0.5), 3.0), ((0.9, 0.9, 0.9, 0.9), 1.0)):
                gpu_state.lines("LINE_STRIP", np.add(ring, (*centre[:], 0)).tolist(), color, width)
