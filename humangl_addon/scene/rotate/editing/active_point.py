"""Finds the active point of a curve or a lattice, which Blender does not expose to Python."""

from typing import Any

import bpy
import numpy as np

from ....core.math.arrays import WorldVectors
from ... import viewport


def position() -> WorldVectors | None:
    """Returns the active point's world position. It snaps the 3D cursor there, and then moves the cursor back."""
    context = bpy.context
    if (pane := viewport.current(context)) is None:
        return None
    cursor = context.scene.cursor
    before = cursor.location.copy()
    with context.temp_override(area=pane.area, region=pane.region):
        operators: Any = bpy.ops.view3d
        is_found = "FINISHED" in operators.snap_cursor_to_active()
    found, cursor.location = np.array(cursor.location), before
    return found if is_found else None
