"""Reads the triangles that the viewport shows, in a camera's space."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, LocalVectors, Matrices, Vectors
from ...core.math.channels import transform_points
from ...core.picture.camera import Camera
from ...core.picture.rasteriser import Triangles
from ...core.world import boxes
from ..world.viewport_meshes import read_attribute

MAX_TRIANGLES = 4 * 10**6
# This is Blender's colour for a surface with no material.
DEFAULT_COLOR = (0.8, 0.8, 0.8)
SEE_THROUGH_DISPLAYS = ("WIRE", "BOUNDS")


class _LocalMesh:
    def __init__(self, mesh: Any) -> None:
        points = read_attribute(mesh.vertices, "co", np.float32, 3)
        self.corners: LocalVectors = points[read_attribute(mesh.loop_triangles, "vertices", np.int32, 3)]
        corner_numbers = read_attribute(mesh.loop_triangles, "loops", np.int32, 3)
        self.normals: LocalVectors = read_attribute(mesh.corner_normals, "vector", np.float32, 3)[corner_numbers]
        self.slots: Indices = read_attribute(mesh.loop_triangles, "material_index", np.int32)
        self.box_corners: LocalVectors = boxes.corners_of(boxes.around(points))

    def placed(self, matrix: Matrices, colors: Vectors, owner: int) -> Triangles:
        linear = matrix[:3, :3]
        corners = self.corners.reshape(-1, 3) @ linear.T + matrix[:3, 3]
        # The cofactor matrix also exists for a flattened object. It follows the winding of a mirrored one.
        cofactors = rot.cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
        normals = rot.unit(self.normals.reshape(-1, 3) @ (cofactors / (np.abs(cofactors).max() or 1)).T)
        return Triangles(
            corners.astype(np.float32).reshape(-1, 3, 3),
            normals.astype(np.float32).reshape(-1, 3, 3),
            colors[self.slots.clip(0, len(colors) - 1)],
            np.full(len(self.slots), owner, np.int32),
        )


def in_view(context: Context, camera: Camera, is_wanted: Callable[[Object], bool]) -> Triangles:
    """An object's instances count as that object, and so does the mesh that a curve or a text generates."""
    meshes: dict[int, _LocalMesh] = {}
    found, count, from_world = [], 0, camera.from_world
    for instance in context.evaluated_depsgraph_get().object_instances:
        shown: Any = instance.object
        owner = (instance.parent if instance.is_instance else shown).original
        if shown.type != "MESH" or not instance.show_self or not len(shown.data.polygons):
            continue
        if shown.display_type in SEE_THROUGH_DISPLAYS or not is_wanted(owner):
            continue
        if (key := shown.data.as_pointer()) not in meshes:
            meshes[key] = _LocalMesh(shown.data)
        matrix = from_world @ np.array(instance.matrix_world, float)
        if _is_in_frame(transform_points(matrix, meshes[key].box_corners), camera):
            count += len(meshes[key].slots)
            if count > MAX_TRIANGLES:
                raise HumanGLError(
                    f"The view has more than {MAX_TRIANGLES // 10**6} million triangles: hide some objects"
                )
            found.append((meshes[key], matrix, _colors_of(shown)))
    return Triangles.joined([mesh.placed(matrix, colors, row) for row, (mesh, matrix, colors) in enumerate(found)])


def _is_in_frame(box_corners: Vectors, camera: Camera) -> bool:
    x, y, divisor = camera.homogeneous(box_corners).T
    (width, height), (near, far), depths = camera.size, camera.clip, -box_corners[:, 2]
    inside_by = np.array([x, y, width * divisor - x, height * divisor - y, depths - near, far - depths])
    return bool((inside_by.max(1) >= 0).all())


def _colors_of(shown: Object) -> Vectors:
    """Returns the colour of each material slot, as Solid shading shows it."""
    colors = [slot.material.diffuse_color[:3] if slot.material else DEFAULT_COLOR for slot in shown.material_slots]
    return np.array(colors or [DEFAULT_COLOR], np.float32)
