"""Reads a character's meshes, to find which bones deform them and where the skin on each bone is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Mesh, MeshVertex, MirrorModifier, Object
from mathutils import Matrix

from ...core.math.arrays import WorldVectors
from ...core.retarget.capture import Capture

# Vertices are read one by one, which is slow, so a large mesh is only sampled.
MAX_VERTICES = 5000  # vertices of each mesh
MIN_WEIGHT = 0.05  # vertex weight above which a bone counts as deforming the mesh


def bones_that_move_meshes(armature: Object) -> set[str]:
    """Returns the names of the bones that move a mesh, by vertex weights or as the parent of a rigid piece."""
    pieces = (obj for obj in bpy.data.objects if obj.parent_type == "BONE" and obj.type == "MESH")
    names = {obj.parent_bone for obj in pieces if obj.parent == armature}
    for obj, vertices in _skinned_meshes(armature):
        used = {each.group for vertex in vertices for each in vertex.groups if each.weight > MIN_WEIGHT}
        names |= {bones[group] for _, bones in _mirror_copies(obj) for group in used & bones.keys()}
    return names


def skin_of(armature: Object, skeleton: Capture) -> dict[int, WorldVectors]:
    """Returns, for each joint, the rest positions of the vertices on which it has the largest weight."""
    found, joints = defaultdict(list), {name: joint for joint, name in enumerate(skeleton.names)}
    for obj, vertices in _skinned_meshes(armature):
        points, bound = defaultdict(list), {group.index for group in obj.vertex_groups if group.name in joints}
        for vertex in vertices if obj.visible_get() else ():
            if weights := [(each.weight, each.group) for each in vertex.groups if each.group in bound]:
                points[max(weights)[1]].append(vertex.co.to_4d())
        for to_world, bones in _mirror_copies(obj):
            for group in (group for group in points if bones[group] in joints):
                found[joints[bones[group]]].append(np.array(points[group]) @ np.array(to_world)[:3].T)
    return {joint: np.vstack(points) for joint, points in found.items()}


def _skinned_meshes(armature: Object) -> Iterator[tuple[Object, Iterable[MeshVertex]]]:
    """Yields each mesh that the armature deforms, with an even sample of its vertices."""
    for obj in bpy.data.objects:
        is_bound = any(isinstance(each, ArmatureModifier) and each.object == armature for each in obj.modifiers)
        if is_bound and isinstance(obj.data, Mesh):
            yield obj, islice(obj.data.vertices, 0, None, len(obj.data.vertices) // MAX_VERTICES + 1)


def _mirror_copies(obj: Object) -> Iterator[tuple[Matrix, dict[int, str]]]:
    """Yields the modelled mesh and each copy from a Mirror modifier, as a world matrix and each vertex group's bone."""
    bones = {group.index: group.name for group in obj.vertex_groups}
    yield obj.matrix_world, bones
    for mirror in obj.modifiers:
        if isinstance(mirror, MirrorModifier) and mirror.show_viewport and mirror.use_mirror_vertex_groups:
            plane = (mirror.mirror_object or obj).matrix_world
            flip = Matrix.Diagonal([-1 if is_on else 1 for is_on in (*mirror.use_axis, False)])
            flipped = {group: bpy.utils.flip_name(name) for group, name in bones.items()}
            yield plane @ flip @ plane.inverted_safe() @ obj.matrix_world, flipped
