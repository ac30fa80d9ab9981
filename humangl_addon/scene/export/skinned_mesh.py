"""Joins surfaces into one mesh, in which each follows one bone."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.math.arrays import Indices, Table
from ..world.viewport_meshes import MeshArrays

MOST_UV_MAPS = 8


def build(name: str, armature: Object, by_bone: Mapping[str, Sequence[MeshArrays]]) -> Object:
    """The surfaces are in the armature's space, at rest."""
    mesh = bpy.data.meshes.new(name)
    if surfaces := [surface for group in by_bone.values() for surface in group]:
        _fill(mesh, surfaces)
        _paint(mesh, surfaces)
        _shade(mesh, surfaces)
    skin, first = bpy.data.objects.new(mesh.name, mesh), 0
    skin.parent = armature
    for bone, group in by_bone.items():
        count = sum(len(surface.points) for surface in group)
        skin.vertex_groups.new(name=bone).add(list(range(first, first + count)), 1, "REPLACE")
        first += count
    modifier: Any = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    return skin


def _fill(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    first_points = _starts([len(each.points) for each in surfaces])
    first_edges = _starts([len(each.edges) for each in surfaces])
    face_sizes = np.concatenate([each.face_sizes for each in surfaces])
    mesh.vertices.add(sum(len(each.points) for each in surfaces))
    mesh.edges.add(sum(len(each.edges) for each in surfaces))
    mesh.loops.add(int(face_sizes.sum()))
    mesh.polygons.add(len(face_sizes))
    _write(mesh.vertices, "co", np.float32, [each.points for each in surfaces])
    _write(mesh.edges, "vertices", np.int32, [each.edges + first for each, first in zip(surfaces, first_points)])
    _write(mesh.loops, "vertex_index", np.int32, [each.corner_points + n for each, n in zip(surfaces, first_points)])
    _write(mesh.loops, "edge_index", np.int32, [each.corner_edges + n for each, n in zip(surfaces, first_edges)])
    _write(mesh.polygons, "loop_start", np.int32, [_starts(face_sizes)])
    mesh.update()


def _paint(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    materials = list(dict.fromkeys(each.materials[slot] for each in surfaces for slot in np.unique(each.slots)))
    for material in materials:
        mesh.materials.append(material)
    places = {material: place for place, material in enumerate(materials)}
    slots = [np.array([places.get(material, 0) for material in each.materials])[each.slots] for each in surfaces]
    _write(mesh.polygons, "material_index", np.int32, slots)
    _write(mesh.edges, "use_seam", bool, [each.seams for each in surfaces])

    counts = [len(each.corner_points) for each in surfaces]
    for name, values in list(_merged([each.uv_maps for each in surfaces], counts, (0, 0)).items())[:MOST_UV_MAPS]:
        _write(mesh.uv_layers.new(name=name, do_init=False).uv, "vector", np.float32, values)
    for name, values in _merged([each.colors for each in surfaces], counts, (1, 1, 1, 1)).items():
        _write(mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER").data, "color", np.float32, values)
    if mesh.color_attributes:
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0


def _shade(mesh: Any, surfaces: Sequence[MeshArrays]) -> None:
    _write(mesh.polygons, "use_smooth", bool, [each.smooth for each in surfaces])
    _write(mesh.edges, "use_edge_sharp", bool, [each.sharp_edges for each in surfaces])
    # A box is shaded as a cube and then stretched, which gives other normals than its stretched points would.
    if any(each.has_custom_normals or each.smooth.any() for each in surfaces):
        mesh.normals_split_custom_set(np.concatenate([each.normals for each in surfaces]).tolist())


def _merged(
    layers: Sequence[dict[str, Table]], counts: Sequence[int], blank: tuple[float, ...]
) -> dict[str, list[Table]]:
    """By name. The first layer renders, so it takes what each surface renders with, under whatever name."""
    names = list(dict.fromkeys(name for each in layers for name in each))
    blanks = [np.tile(blank, (count, 1)) for count in counts]
    merged = {name: [each.get(name, empty) for each, empty in zip(layers, blanks)] for name in names}
    if names:
        merged[names[0]] = [next(iter(each.values()), empty) for each, empty in zip(layers, blanks)]
    return merged


def _starts(sizes: Any) -> Indices:
    return np.asarray(np.cumsum(sizes) - sizes)


def _write(items: Any, name: str, dtype: Any, pieces: Sequence[Table]) -> None:
    items.foreach_set(name, np.concatenate(pieces).astype(dtype).ravel())
