"""Reads a curve object as a line of points."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import HumanGLError
from ...core.math.arrays import LocalVectors

CURVE_RESOLUTION = 32  # samples between two control points


def polyline_of(curve: Object) -> tuple[LocalVectors, bool]:
    """Returns the points of the curve's first spline, and whether it is closed.

    The points come from a copy with no bevel and no modifiers, because a bevel would turn the line into a tube.
    """
    if curve.type != "CURVE":
        raise HumanGLError(f'"{curve.name}" is not a curve: choose a curve object')
    curve.update_from_editmode()
    bare = bpy.data.objects.new("Track", curve.data.copy())
    shape: bpy.types.Curve = bare.data  # type: ignore[assignment]
    try:
        shape.dimensions, shape.bevel_mode, shape.bevel_depth, shape.extrude = "3D", "ROUND", 0, 0
        shape.resolution_u = CURVE_RESOLUTION
        for spline in shape.splines[1:]:
            shape.splines.remove(spline)
        points = np.array([vertex.co[:] for vertex in bare.to_mesh().vertices])
        if len(points) < 2:
            raise HumanGLError(f'The curve "{curve.name}" has fewer than two points: add a point to it')
        return points, shape.splines[0].use_cyclic_u
    finally:
        bpy.data.batch_remove([bare, shape])
