"""Builds the meshes of boxes and detects edits to them. Each box has its own mesh, so an edit changes no other box."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.body.body import Part
from ...core.body.surfaces import Surface
from ...core.math.arrays import Table
from ...core.math.channels import transform_points
from .materials import FACE_SLOT

PREFIX = "HumanGL "
# A new mesh has these attributes, and internal ones for topology and selection whose names start with a dot.
ORIGINAL_ATTRIBUTES = {"position", "sharp_face", "material_index"}
# In box sizes. A vertex that has moved further than this has been edited.
VERTEX_TOLERANCE = 1e-4


def new_mesh(part: Part) -> Mesh:
    """Returns a mesh that fits the unit cube, with an empty material slot for each of the part's colours."""
    mesh = bpy.data.meshes.new(f"{PREFIX}Box")
    for _ in range(1 + part.has_face):
        mesh.materials.append(None)
    _fill(mesh, part)
    return mesh


def remake(box: Object, part: Part) -> None:
    """Rebuilds the box's mesh in place, because Blender is slow to remove many meshes. The material slots stay."""
    mesh: Any = box.data
    if mesh.users > 1:
        mesh = box.data = mesh.copy()
    mesh.clear_geometry()
    _fill(mesh, part)


def _fill(mesh: Mesh, part: Part) -> None:
    surface = part.surface
    mesh.from_pydata(surface.vertices.tolist(), [], surface.faces, shade_flat=not surface.is_smooth)  # type: ignore[arg-type]
    for face in surface.marked if part.has_face else ():
        mesh.polygons[face].material_index = FACE_SLOT


def is_ours(mesh: Mesh) -> bool:
    """Returns whether we made the mesh, even if it was edited since. A renamed or linked mesh counts as the user's."""
    return mesh.name.startswith(PREFIX) and not mesh.library


def surface_of(mesh: Mesh, part: Part) -> Surface:
    """Returns the surface that the mesh was made from. A figure from an earlier release has the coarse one."""
    faces = part.coarse_surface.faces
    is_coarse = len(mesh.polygons) >= len(faces) and tuple(mesh.polygons[len(faces) - 1].vertices) == faces[-1]
    return part.coarse_surface if is_coarse else part.surface


def is_unedited(box: Object, part: Part, applied: Matrix | None) -> bool:
    """Returns whether a new mesh could replace the box's mesh without losing any of the user's work.

    `applied` is the transform that Ctrl+A has moved into the mesh.
    """
    mesh: Any = box.data
    surface = surface_of(mesh, part)
    has_extra_data = box.vertex_groups or mesh.shape_keys or len(mesh.materials) > 1 + part.has_face
    has_extra_attributes = any(
        each.name not in ORIGINAL_ATTRIBUTES and not each.name.startswith(".") for each in mesh.attributes
    )
    has_same_counts = (len(mesh.vertices), len(mesh.polygons)) == (len(surface.vertices), len(surface.faces))
    if has_extra_data or has_extra_attributes or not (is_ours(mesh) and has_same_counts):
        return False
    slots = np.zeros(len(surface.faces))
    slots[list(surface.marked) if part.has_face else []] = FACE_SLOT
    to_unit_cube = np.array((applied or Matrix()).inverted_safe())
    vertices = transform_points(to_unit_cube, _read_property(mesh.vertices, "co", np.float32, 3))
    return bool(
        np.allclose(vertices, surface.vertices, atol=VERTEX_TOLERANCE)
        and (_read_property(mesh.polygons, "material_index", np.int32)[:, 0] == slots).all()
        and (_read_property(mesh.polygons, "use_smooth", bool) == surface.is_smooth).all()
    )


def _read_property(items: Any, name: str, dtype: Any, width: int = 1) -> Table:
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values
