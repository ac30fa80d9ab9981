"""Makes the meshes of a skinned copy: one in which each surface follows one bone, and copies of a character's skin."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.math.arrays import Indices, Matrices, Table
from ..animation import timeline
from ..world.viewport_meshes import MeshArrays

MAX_UV_MAPS = 8  # Blender's limit


def build(name: str, armature: Object, by_bone: Mapping[str, Sequence[MeshArrays]]) -> Object:
    """Returns the skinned mesh object. The surfaces must be in the armature's space, in the rest pose."""
    mesh = bpy.data.meshes.new(name)
    if surfaces := [surface for group in by_bone.values() for surface in group]:
        _add_geometry(mesh, surfaces)
        _add_materials_and_layers(mesh, surfaces)
        _add_normals(mesh, surfaces)
    skin, first = _bound_object(mesh, armature), 0
    for bone, group in by_bone.items():
        count = sum(len(surface.points) for surface in group)
        skin.vertex_groups.new(name=bone).add(list(range(first, first + count)), 1, "REPLACE")
        first += count
    return skin


def copy_of(skin: Any, armature: Object, matrix: Matrices) -> Object:
    """Copies a skinned mesh with its weights. Other modifiers are applied, and then shape keys are applied too."""
    has_other_modifiers = any(each.show_viewport and each.type != "ARMATURE" for each in skin.modifiers)
    mesh = _mesh_at_rest(skin) if has_other_modifiers else skin.data.copy()
    for block in (mesh, mesh.shape_keys):
        if block:
            block.animation_data_clear()
    mesh.transform(Matrix(matrix.tolist()), shape_keys=True)
    if np.linalg.det(matrix) < 0:
        mesh.flip_normals()
    for number, slot in enumerate(skin.material_slots[: len(mesh.materials)]):
        mesh.materials[number] = slot.material
    return _bound_object(mesh, armature)


def _mesh_at_rest(skin: Object) -> Any:
    still = skin.copy()
    try:
        for modifier in still.modifiers:
            modifier.show_viewport &= modifier.type != "ARMATURE"
        with timeline.scratch_scene("Skin", [still]) as scene:
            scene.view_layers[0].update()
            depsgraph = scene.view_layers[0].depsgraph
            return bpy.data.meshes.new_from_object(
                still.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
            )
    finally:
        bpy.data.objects.remove(still)


def _bound_object(mesh: Any, armature: Object) -> Object:
    skin = bpy.data.objects.new(mesh.name, mesh)
    modifier: Any = skin.modifiers.new("Armature", "ARMATURE")
    skin.parent = modifier.object = armature
    return skin


def _add_geometry(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    first_points = _start_indices([len(each.points) for each in surfaces])
    first_edges = _start_indices([len(each.edges) for each in surfaces])
    face_sizes = np.concatenate([each.face_sizes for each in surfaces])
    mesh.vertices.add(sum(len(each.points) for each in surfaces))
    mesh.edges.add(sum(len(each.edges) for each in surfaces))
    mesh.loops.add(int(face_sizes.sum()))
    mesh.polygons.add(len(face_sizes))
    _write(mesh.vertices, "co", np.float32, [each.points for each in surfaces])
    _write(mesh.edges, "vertices", np.int32, [each.edges + first for each, first in zip(surfaces, first_points)])
    _write(mesh.loops, "vertex_index", np.int32, [each.corner_points + n for each, n in zip(surfaces, first_points)])
    _write(mesh.loops, "edge_index", np.int32, [each.corner_edges + n for each, n in zip(surfaces, first_edges)])
    _write(mesh.polygons, "loop_start", np.int32, [_start_indices(face_sizes)])
    mesh.update()


def _add_materials_and_layers(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    materials = list(dict.fromkeys(each.materials[slot] for each in surfaces for slot in np.unique(each.slots)))
    for material in materials:
        mesh.materials.append(material)
    slot_by_material = {material: index for index, material in enumerate(materials)}
    slots = [
        np.array([slot_by_material.get(material, 0) for material in each.materials])[each.slots] for each in surfaces
    ]
    _write(mesh.polygons, "material_index", np.int32, slots)
    _write(mesh.edges, "use_seam", bool, [each.seams for each in surfaces])

    counts = [len(each.corner_points) for each in surfaces]
    for name, values in list(_merged_layers([each.uv_maps for each in surfaces], counts, (0, 0)).items())[:MAX_UV_MAPS]:
        _write(mesh.uv_layers.new(name=name, do_init=False).uv, "vector", np.float32, values)
    for name, values in _merged_layers([each.colors for each in surfaces], counts, (1, 1, 1, 1)).items():
        _write(mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER").data, "color", np.float32, values)
    if mesh.color_attributes:
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0


def _add_normals(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    _write(mesh.polygons, "use_smooth", bool, [each.smooth for each in surfaces])
    _write(mesh.edges, "use_edge_sharp", bool, [each.sharp_edges for each in surfaces])
    # A box's normals are those of a cube, transformed by its scale. They differ from normals computed afterwards.
    if any(each.has_custom_normals or each.smooth.any() for each in surfaces):
        mesh.normals_split_custom_set(np.concatenate([each.normals for each in surfaces]).tolist())


def _merged_layers(
    layers: Sequence[dict[str, Table]], counts: Sequence[int], blank: tuple[float, ...]
) -> dict[str, list[Table]]:
    """Merges UV or colour layers by name.

    The first layer is the one that renders, so it takes the first layer of each surface, whatever its name.
    """
    names = list(dict.fromkeys(name for each in layers for name in each))
    blanks = [np.tile(blank, (count, 1)) for count in counts]
    merged = {name: [each.get(name, empty) for each, empty in zip(layers, blanks)] for name in names}
    if names:
        merged[names[0]] = [next(iter(each.values()), empty) for each, empty in zip(layers, blanks)]
    return merged


def _start_indices(sizes: Any) -> Indices:
    return np.asarray(np.cumsum(sizes) - sizes)


def _write(items: Any, name: str, dtype: Any, pieces: Sequence[Table]) -> None:
    items.foreach_set(name, np.concatenate(pieces).astype(dtype).ravel())
