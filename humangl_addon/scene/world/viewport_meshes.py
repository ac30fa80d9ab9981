"""Reads the meshes that the viewport shows into arrays."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Context, Material, Object

from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Mask, Matrices, Table, Vectors


@dataclass(frozen=True)
class MeshArrays:
    points: Vectors
    edges: Indices
    sharp_edges: Mask
    seams: Mask
    # These have one row for each face.
    face_sizes: Indices
    smooth: Mask
    slots: Indices
    # These have one row for each face corner. The UV map and the colour layer that render come first.
    corner_points: Indices
    corner_edges: Indices
    normals: Vectors
    uv_maps: dict[str, Table]
    colors: dict[str, Table]

    materials: list[Material | None]
    has_custom_normals: bool

    def transformed(self, matrix: Matrices) -> "MeshArrays":
        linear = matrix[:3, :3]
        is_mirrored = np.linalg.det(linear) < 0
        # The cofactor matrix is the inverse transpose up to a scale, and it also exists for a flattened object.
        cofactors = np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]) * (-1 if is_mirrored else 1)
        normals = self.normals @ cofactors.T
        normals /= np.maximum(rot.length(normals), np.finfo(float).tiny)[:, None]
        moved = replace(self, points=self.points @ linear.T + matrix[:3, 3], normals=normals)
        return moved._with_reversed_winding() if is_mirrored else moved

    def _with_reversed_winding(self) -> "MeshArrays":
        sizes = np.repeat(self.face_sizes, self.face_sizes)
        starts = np.repeat(np.cumsum(self.face_sizes) - self.face_sizes, self.face_sizes)
        places = np.arange(len(starts)) - starts
        order = starts + -places % sizes
        return replace(
            self,
            corner_points=self.corner_points[order],
            corner_edges=self.corner_edges[starts + sizes - 1 - places],
            normals=self.normals[order],
            uv_maps={name: values[order] for name, values in self.uv_maps.items()},
            colors={name: values[order] for name, values in self.colors.items()},
        )


def shown(context: Context, objects: Container[Object]) -> dict[Object, list[MeshArrays]]:
    """Returns each object's visible meshes in world space, after modifiers and shape keys.

    An object's instances count as its meshes, and so does the mesh that a curve generates.
    """
    found = defaultdict(list)
    for instance in context.evaluated_depsgraph_get().object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in objects and instance.object.type == "MESH" and instance.show_self and owner.visible_get():
            surface = _surface_of(instance.object)
            if len(surface.face_sizes):
                found[owner].append(surface.transformed(np.array(instance.matrix_world, float)))
    return dict(found)


def _surface_of(evaluated: Object) -> MeshArrays:
    mesh: Any = evaluated.data
    corner_points = read_attribute(mesh.loops, "vertex_index", np.int32)
    face_sizes = read_attribute(mesh.polygons, "loop_total", np.int32)
    materials = [slot.material and slot.material.original for slot in evaluated.material_slots] or [None]
    colors = {}
    for layer in sorted(mesh.color_attributes, key=lambda each: each.name != mesh.attributes.default_color_name):
        values = read_attribute(layer.data, "color", np.float32, 4)
        colors[layer.name] = values[corner_points] if layer.domain == "POINT" else values
    uv_layers = sorted(mesh.uv_layers, key=lambda each: not each.active_render)
    return MeshArrays(
        points=read_attribute(mesh.vertices, "co", np.float32, 3),
        edges=read_attribute(mesh.edges, "vertices", np.int32, 2),
        sharp_edges=read_attribute(mesh.edges, "use_edge_sharp", bool),
        seams=read_attribute(mesh.edges, "use_seam", bool),
        face_sizes=face_sizes,
        smooth=read_attribute(mesh.polygons, "use_smooth", bool),
        slots=read_attribute(mesh.polygons, "material_index", np.int32).clip(0, len(materials) - 1),
        corner_points=corner_points,
        corner_edges=read_attribute(mesh.loops, "edge_index", np.int32),
        normals=read_attribute(mesh.corner_normals, "vector", np.float32, 3),
        uv_maps={layer.name: read_attribute(layer.uv, "vector", np.float32, 2) for layer in uv_layers},
        colors=colors,
        materials=materials,
        has_custom_normals=mesh.has_custom_normals,
    )


def read_attribute(items: Any, name: str, dtype: Any, *width: int) -> Table:
    values = np.empty((len(items), *width), dtype)
    items.foreach_get(name, values.ravel())
    return values
