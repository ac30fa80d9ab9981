"""Reads what a character's meshes say of its bones: which move them, and how far the skin stands off."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Mesh, MeshVertex, MirrorModifier, Object
from mathutils import Matrix

from ...core.math.arrays import WorldVectors
from ...core.retarget.capture import Capture

# Of each mesh. They are read one by one, which is slow.
MOST_VERTICES = 5000
LEAST_WEIGHT = 0.05


def bones_that_move_meshes(armature: Object) -> set[str]:
    """By weights, or as the parent of a rigid piece."""
    pieces = (obj for obj in bpy.data.objects if obj.parent_type == "BONE" and obj.type == "MESH")
    names = {obj.parent_bone for obj in pieces if obj.parent == armature}
    for obj, vertices in _skins(armature):
        used = {each.group for vertex in vertices for each in vertex.groups if each.weight > LEAST_WEIGHT}
        names |= {bones[group] for _, bones in _halves(obj) for group in used & bones.keys()}
    return names


def skin_of(armature: Object, skeleton: Capture) -> dict[int, WorldVectors]:
    """By joint, at rest: the vertices that it moves most."""
    found, joints = defaultdict(list), {name: joint for joint, name in enumerate(skeleton.names)}
    for obj, vertices in _skins(armature):
        points, bound = defaultdict(list), {group.index for group in obj.vertex_groups if group.name in joints}
        for vertex in vertices if obj.visible_get() else ():
            if weights := [(each.weight, each.group) for each in vertex.groups if each.group in bound]:
                points[max(weights)[1]].append(vertex.co.to_4d())
        for to_world, bones in _halves(obj):
            for group in (group for group in points if bones[group] in joints):
                found[joints[bones[group]]].append(np.array(points[group]) @ np.array(to_world)[:3].T)
    return {joint: np.vstack(points) for joint, points in found.items()}


def _skins(armature: Object) -> Iterator[tuple[Object, Iterable[MeshVertex]]]:
    """Each mesh that it deforms, with a spread of its vertices."""
    for obj in bpy.data.objects:
        is_bound = any(isinstance(each, ArmatureModifier) and each.object == armature for each in obj.modifiers)
        if is_bound and isinstance(obj.data, Mesh):
            yield obj, islice(obj.data.vertices, 0, None, len(obj.data.vertices) // MOST_VERTICES + 1)


def _halves(obj: Object) -> Iterator[tuple[Matrix, dict[int, str]]]:
    """What was modelled, and what a Mirror modifier adds: its way into the world, and each vertex group's bone."""
    bones = {group.index: group.name for group in obj.vertex_groups}
    yield obj.matrix_world, bones
    for mirror in obj.modifiers:
        if isinstance(mirror, MirrorModifier) and mirror.show_viewport and mirror.use_mirror_vertex_groups:
            plane = (mirror.mirror_object or obj).matrix_world
            flip = Matrix.Diagonal([-1 if is_on else 1 for is_on in (*mirror.use_axis, False)])
            flipped = {group: bpy.utils.flip_name(name) for group, name in bones.items()}
            yield plane @ flip @ plane.inverted_safe() @ obj.matrix_world, flipped
