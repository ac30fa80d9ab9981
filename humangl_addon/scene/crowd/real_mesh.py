"""Turns a crowd's instances into one real mesh and back, for the exporters and for Convert to Mesh."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bmesh
import bpy
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ..figure import unused_data
from . import node_trees, pose_meshes

# A custom property that marks the node tree of the modifier.
REAL_MESH_PROPERTY = "humangl_real_mesh"
MAX_PEOPLE = 5000


def is_real(crowd: Object) -> bool:
    return bool(_modifiers_of(crowd))


def add(context: Context, crowd: Object, people: int) -> None:
    if people > MAX_PEOPLE:
        raise HumanGLError(f"A real mesh has at most {MAX_PEOPLE:,} people, not {people:,}: lower the count")
    modifier: Any = crowd.modifiers.new("Real Mesh", "NODES")
    modifier.node_group = node_trees.realizing_tree(f"{pose_meshes.NAME} Real Mesh")
    modifier.node_group[REAL_MESH_PROPERTY] = True
    # The glTF exporter ignores modifiers, so the crowd's own mesh also gets the people of this frame.
    people_now = bpy.data.meshes.new_from_object(crowd.evaluated_get(context.evaluated_depsgraph_get()))
    with _edited(crowd) as (mesh, editable):
        editable.from_mesh(people_now)
        paints = dict.fromkeys([*people_now.materials, *mesh.materials])
        mesh.materials.clear()
        for material in paints:
            mesh.materials.append(material)
    bpy.data.meshes.remove(people_now)


def remove(crowd: Object) -> None:
    for modifier in _modifiers_of(crowd):
        tree = modifier.node_group
        crowd.modifiers.remove(modifier)
        unused_data.remove_unused([tree], lambda _: True)
        with _edited(crowd) as (_, editable):
            bmesh.ops.delete(editable, geom=list(editable.faces), context="FACES")


@contextmanager
def _edited(crowd: Object) -> Iterator[tuple[Any, Any]]:
    """Yields the crowd's own mesh and a BMesh of it, which is then written back."""
    mesh: Any = crowd.data
    if mesh.users > 1:
        mesh = crowd.data = mesh.copy()
    editable = bmesh.new()
    editable.from_mesh(mesh)
    yield mesh, editable
    editable.to_mesh(mesh)
    editable.free()


def _modifiers_of(crowd: Object) -> list[Any]:
    modifiers: Any = crowd.modifiers
    return [each for each in modifiers if each.type == "NODES" and REAL_MESH_PROPERTY in (each.node_group or ())]
