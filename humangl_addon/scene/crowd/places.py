"""Reads a mesh or a curve as a place for a crowd."""

from math import hypot, nan
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils.bvhtree import BVHTree

from ...core.crowd.places import MAX_WALKABLE_SLOPE, Area, Road
from ...core.errors import HumanGLError
from ...core.math.arrays import Matrices, ModelVectors, Scalars
from ..world import curve_lines

DOWN = (0, 0, -1)
# Ground whose unit normal has a lower Z than this is too steep to stand on.
MIN_NORMAL_Z = 1 / hypot(1, MAX_WALKABLE_SLOPE)


def place_of(context: Context, obj: Object, from_world: Matrices, width: float) -> Area | Road:
    """Returns the area of a mesh, or the road along a curve.

    `from_world` converts to the crowd's model space, and `width` is in that space.
    """
    matrix = from_world @ np.array(obj.matrix_world)
    if not np.isfinite(matrix).all():
        raise HumanGLError(f'The transform of "{obj.name}" is not finite: correct it')
    if obj.type == "CURVE":
        line, is_closed = curve_lines.polyline_of(obj)
        return Road(line @ matrix[:3, :3].T + matrix[:3, 3], is_closed, width)
    if obj.type != "MESH":
        raise HumanGLError(f'"{obj.name}" is neither a mesh nor a curve: choose another object')
    mesh: Any = obj.evaluated_get(context.evaluated_depsgraph_get()).data
    if not len(mesh.polygons):
        raise HumanGLError(f'"{obj.name}" has no faces to stand on: choose another mesh')
    vertices, triangles = (
        np.empty((len(mesh.vertices), 3), np.float32),
        np.empty((len(mesh.loop_triangles), 3), np.int32),
    )
    mesh.vertices.foreach_get("co", vertices.ravel())
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    placed = vertices @ matrix[:3, :3].T + matrix[:3, 3]
    tree: Any = BVHTree.FromPolygons(placed.tolist(), triangles.tolist(), all_triangles=True)
    above = float(placed[:, 2].max()) + 1

    def heights(points: ModelVectors) -> Scalars:
        """Returns the height of the mesh's top at each point, or NaN where it is missing or too steep."""
        hits: Any = (tree.ray_cast((x, y, above), DOWN) for x, y in points[:, :2].tolist())
        return np.array(
            [at[2] if at is not None and abs(normal[2]) > MIN_NORMAL_Z else nan for at, normal, _, _ in hits]
        )

    return Area.around(placed, heights)
