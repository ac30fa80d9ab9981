"""Reads a character's meshes, to find which bones deform them and where the skin on each bone is."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import MirrorModifier, Object
from mathutils import Matrix

from ...core.math.arrays import Indices, LocalVectors, WorldVectors
from ...core.math.channels import transform_points
from ...core.retarget.capture import Capture
from ...core.retarget.skin_check import Seams
from ...core.retarget.skin_extents import DIRECTIONS
from ..figure import characters

# Weights are read one by one, which is slow, so a large mesh is only sampled.
MAX_VERTICES = 10_000  # vertices of each mesh
MIN_WEIGHT = 0.05  # vertex weight above which a bone counts as deforming the mesh
NO_JOINT = -1


def bones_that_move_meshes(armature: Object) -> set[str]:
    """Returns the names of the bones that move a mesh, by vertex weights or as the parent of a rigid piece."""
    names = {obj.parent_bone for obj in characters.rigid_pieces_of(armature)}
    for obj in characters.skinned_meshes_of(armature):
        vertices = (obj.data.vertices[index] for index in _sample_of(obj)[0].tolist())
        used = {each.group for vertex in vertices for each in vertex.groups if each.weight > MIN_WEIGHT}
        names |= {bones[group] for _, bones in _mirror_copies(obj) for group in used & bones.keys()}
    return names


def skin_of(armature: Object, skeleton: Capture) -> tuple[dict[int, WorldVectors], Seams]:
    """Returns, for each joint, the rest positions of the vertices on which it has the largest weight, and the seams."""
    found, joints = defaultdict(list), {name: joint for joint, name in enumerate(skeleton.names)}
    seams = [Seams(np.zeros((0, 2), int), np.zeros((0, 2, 3)))]
    for obj in characters.shown(characters.skinned_meshes_of(armature)):
        (sample, edges), positions = _sample_of(obj), _positions_of(obj)
        groups = _heaviest_groups(obj, sample, {group.index for group in obj.vertex_groups if group.name in joints})
        for to_world, bones in _mirror_copies(obj):
            # The last row serves the vertices that have no group.
            owners = np.array([*(joints.get(name, NO_JOINT) for name in bones.values()), NO_JOINT])[groups]
            points = transform_points(np.array(to_world), positions[sample])
            for joint in np.unique(owners[owners != NO_JOINT]).tolist():
                found[joint].append(points[owners == joint])
            is_seam = (owners[edges].min(1) != NO_JOINT) & (owners[edges[:, 0]] != owners[edges[:, 1]])
            seams.append(Seams(owners[edges[is_seam]], points[edges[is_seam]]))
    # Beside skin, rigid pieces are weapons and helmets. Without skin, they are the body, as on a robot.
    for obj in () if found else characters.shown(characters.rigid_pieces_of(armature)):
        if obj.parent_bone in joints and len(obj.data.vertices):
            to_rest = armature.matrix_world @ _unposing(armature, obj.parent_bone) @ obj.matrix_world
            found[joints[obj.parent_bone]].append(transform_points(np.array(to_rest), _positions_of(obj)))
    return {joint: np.vstack(points) for joint, points in found.items()}, Seams(*map(np.concatenate, zip(*seams)))


def _unposing(armature: Object, bone_name: str) -> Matrix:
    """Returns the matrix that takes a point on the posed bone from the world to its rest place in the armature."""
    bone = armature.pose.bones[bone_name]
    return bone.bone.matrix_local @ (armature.matrix_world @ bone.matrix).inverted_safe()


def _positions_of(obj: Any) -> LocalVectors:
    positions = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", positions.ravel())
    return positions


def _sample_of(obj: Any) -> tuple[Indices, Indices]:
    """Returns an even sample of the vertices, and the edges between them as rows of that sample."""
    count, edges = len(obj.data.vertices), np.empty((len(obj.data.edges), 2), np.int32)
    obj.data.edges.foreach_get("vertices", edges.ravel())
    if count <= MAX_VERTICES:
        return np.arange(count), edges
    edges = edges[:: 2 * len(edges) // MAX_VERTICES + 1]
    # The outermost vertices include the lowest point of the soles.
    sample = np.union1d(edges, (_positions_of(obj) @ DIRECTIONS.T.astype(np.float32)).argmax(0))
    return sample, np.searchsorted(sample, edges)


def _heaviest_groups(obj: Any, sample: Indices, bound: set[int]) -> Indices:
    vertices, groups = obj.data.vertices, []
    for index in sample.tolist():
        weights = [(each.weight, each.group) for each in vertices[index].groups if each.group in bound]
        groups.append(max(weights, default=(0, NO_JOINT))[1])
    return np.array(groups, int)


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
