"""Each box has a mesh of its own, so that editing one changes no other."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.body.body import Part
from ...core.math.arrays import Table
from .materials import FACE_SLOT

PREFIX = "HumanGL "
# All that a new mesh has, apart from those whose names start with a dot, which hold its topology and its selection.
OWN_ATTRIBUTES = {"position", "sharp_face", "material_index"}


def new_mesh(part: Part) -> Mesh:
    """Within the unit cube, with an empty material slot for each of the part's colours."""
    mesh = bpy.data.meshes.new(f"{PREFIX}Box")
    for _ in range(1 + part.has_face):
        mesh.materials.append(None)
    _fill(mesh, part)
    return mesh


def remake(box: Object, part: Part) -> None:
    """In place, since Blender is slow to remove many meshes. The material slots stay."""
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
    """Edited or not. One that the user has renamed, or brought from elsewhere, is theirs."""
    return mesh.name.startswith(PREFIX) and not mesh.library


def is_as_made(box: Object, part: Part, applied: Matrix | None) -> bool:
    """Whether a new mesh could replace the box's with no loss. `applied` is what Ctrl+A has moved into it."""
    mesh: Any = box.data
    surface = part.surface
    has_more = box.vertex_groups or mesh.shape_keys or len(mesh.materials) > 1 + part.has_face
    has_paint = any(each.name not in OWN_ATTRIBUTES and not each.name.startswith(".") for each in mesh.attributes)
    has_same_counts = (len(mesh.vertices), len(mesh.polygons)) == (len(surface.vertices), len(surface.faces))
    if has_more or has_paint or not (is_ours(mesh) and has_same_counts):
        return False
    slots = np.zeros(len(surface.faces))
    slots[list(surface.marked) if part.has_face else []] = FACE_SLOT
    to_unit_cube = np.array((applied or Matrix()).inverted_safe())
    vertices = _column(mesh.vertices, "co", np.float32, 3) @ to_unit_cube[:3, :3].T + to_unit_cube[:3, 3]
    return bool(
        np.allclose(vertices, surface.vertices, atol=1e-4)
        and (_column(mesh.polygons, "material_index", np.int32)[:, 0] == slots).all()
        and (_column(mesh.polygons, "use_smooth", bool) == surface.is_smooth).all()
    )


def _column(items: Any, name: str, dtype: Any, width: int = 1) -> Table:
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values
