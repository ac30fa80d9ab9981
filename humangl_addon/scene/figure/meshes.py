"""Each box has a mesh of its own, so that editing one changes no other."""

from collections.abc import Iterable

import bpy
from bpy.types import Mesh, Object

from ...core.body.body import Part
from .materials import FACE_SLOT

PREFIX = "HumanGL "


def new_mesh(part: Part) -> Mesh:
    """Within the unit cube, with an empty material slot for each of the part's colours."""
    mesh, surface = bpy.data.meshes.new(f"{PREFIX}Box"), part.surface
    mesh.from_pydata(
        surface.vertices.tolist(), [], [list(face) for face in surface.faces], shade_flat=not surface.is_smooth
    )
    mesh.materials.append(None)
    if part.has_face:
        mesh.materials.append(None)
        for face in surface.marked:
            mesh.polygons[face].material_index = FACE_SLOT
    return mesh


def is_ours(mesh: Mesh) -> bool:
    """Edited or not. One that the user has renamed, or brought from elsewhere, is theirs."""
    return mesh.name.startswith(PREFIX) and not mesh.library


def unshare(objects: Iterable[Object]) -> None:
    """In format 1, all the boxes of a figure or a crowd had the same two meshes."""
    for obj in objects:
        mesh = obj.data
        if isinstance(mesh, Mesh) and is_ours(mesh) and mesh.users > 1 and not (obj.library or obj.override_library):
            obj.data = mesh.copy()
