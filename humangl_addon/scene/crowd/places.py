"""Reads a mesh or a curve as a place for a crowd."""

import numpy as np
from bpy.types import Context, Object

from ...core.crowd.places import Area, Road
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelVectors, Scalars
from ...core.math.channels import transform_points
from ...core.world.walkable import MAX_SLOPE
from ..world import curve_lines
from ..world.ray_casting import Solids
from ..world.scene_set import SceneSet
from ..world.scene_world import SceneWorld


def place_of(context: Context, obj: Object, from_world: Matrices, width: float) -> Area | Road:
    """Returns the area of a mesh, or the road along a curve.

    `from_world` converts to the crowd's model space, and `width` is in that space.
    """
    matrix = from_world @ np.array(obj.matrix_world)
    if not np.isfinite(matrix).all():
        raise HumanGLError(f'The transform of "{obj.name}" is not finite: correct it')
    if obj.type == "CURVE":
        line, is_closed = curve_lines.polyline_of(obj)
        return Road(transform_points(matrix, line), is_closed, width)
    if obj.type != "MESH":
        raise HumanGLError(f'"{obj.name}" is neither a mesh nor a curve: choose another object')
    context.evaluated_depsgraph_get()
    # The user has chosen this mesh, so it counts even if it is hidden or displayed as wire.
    world = SceneWorld(Solids(SceneSet(context), obj.__eq__, with_wires=True), np.linalg.inv(from_world))
    meshes = [
        pair for solid in world.solids.of_objects([obj]) for pair in zip(solid.geometries, from_world @ solid.matrices)
    ]
    if not meshes:
        raise HumanGLError(f'"{obj.name}" has no faces to stand on: choose another mesh')
    vertices = np.concatenate([transform_points(to_model, geometry.vertices) for geometry, to_model in meshes])
    above = float(vertices[:, 2].max()) + 1

    def heights(points: ModelVectors) -> Scalars:
        """Returns the height of the mesh's top at each point, or NaN where it is missing or too steep."""
        hits = world.raycast(points * (1, 1, 0) + above * rot.Z, -rot.Z, only=frozenset({obj.name}))
        return np.where(hits.normals[:, 2] > np.cos(MAX_SLOPE), above - hits.distances, np.nan)

    return Area.around(vertices, heights)
