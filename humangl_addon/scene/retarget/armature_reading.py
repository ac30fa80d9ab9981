"""Reads an armature's bones as the joints of a capture."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from bpy.types import Armature, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Signal, WorldMatrices
from ...core.retarget import bone_matching
from ...core.retarget.capture import MOST_DEPTH, MOST_JOINTS, Capture, Frames, neighbours
from ...core.retarget.rig_map import RigMap
from . import skin_reading

# Fewer bones than this cannot be a whole body.
FEWEST_BONES = 12


def rig_map(armature: Object, corrections: Mapping[str, str]) -> RigMap:
    """From the rest pose and the skin alone. Its joints are those of `at_rest`."""
    return bone_matching.match(at_rest(armature), corrections)


def at_rest(armature: Object) -> Capture:
    """One frame, in the world. Joint 0 is the object, and the others that are no tips have their bones' names."""
    require_readable(armature)
    return as_capture(armature, _rest_matrices(armature), 1.0)


def require_readable(armature: Object) -> None:
    if armature.type != "ARMATURE":
        raise HumanGLError(f'"{armature.name}" is not an armature')
    bones = armature.pose.bones
    if not 0 < len(bones) <= MOST_JOINTS or max(_depths(armature).values()) >= MOST_DEPTH:
        raise HumanGLError(f'"{armature.name}" must have 1 to {MOST_JOINTS:,} bones, at most {MOST_DEPTH} deep')


def as_capture(armature: Object, worlds: WorldMatrices, frame_time: float) -> Capture:
    """`worlds` has, for each frame, the matrix of every pose bone and then the object's."""
    all_bones = armature.pose.bones
    # A control rig shows the body in its deforming bones, and in those that carry them.
    deforming = [bone for bone in all_bones if bone.bone.use_deform]
    carrying = {each for bone in deforming for each in (bone, *bone.parent_recursive)}
    kept = carrying if len(deforming) >= FEWEST_BONES else all_bones
    depths = _depths(armature)
    bones = sorted(kept, key=lambda bone: (depths[bone.name], bone.name))
    # As in a BVH file, there is one root, which is the object, and each last bone has a tip.
    with_children = {bone.parent for bone in bones}
    last = [bone for bone in bones if bone not in with_children]
    rows = np.array([-1] + [all_bones.find(bone.name) for bone in bones + last])
    points = np.array([(0, 0, 0, 1)] * (1 + len(bones)) + [(0, bone.bone.length, 0, 1) for bone in last], float)
    joints = {None: 0} | {bone: number for number, bone in enumerate(bones, 1)}

    def frames_of(matrices: WorldMatrices, wanted: Indices) -> Frames:
        chosen = matrices[:, rows[wanted]].astype(float)
        return Frames(rot.transform(chosen, points[wanted])[..., :3], rot.nearest_rotation(chosen[..., :3, :3]))

    def sample(at: Signal, wanted: Sequence[int]) -> Frames:
        # Each of the armature's frames is one of the scene's, so there is nothing between them to find.
        return frames_of(worlds[neighbours(at.round(), len(worlds))[0]], np.array(wanted))

    moving = skin_reading.bones_that_move_meshes(armature)
    skinned = frozenset(joints[bone] for bone in bones if bone.name in moving)
    return Capture(
        [f"{armature.name} (object)", *(bone.name for bone in bones), *(f"{bone.name} End" for bone in last)],
        [-1, *(joints[bone.parent] for bone in bones), *(joints[bone] for bone in last)],
        [False] * (1 + len(bones)) + [True] * len(last),
        frame_time,
        len(worlds),
        frames_of(_rest_matrices(armature), np.arange(len(rows))),
        sample,
        skinned if len(skinned) >= FEWEST_BONES else frozenset(),
        worlds[0, -1].astype(float),
    )


def _depths(armature: Object) -> dict[str, int]:
    """Blender lists an armature's bones with each parent before its children."""
    depths: dict[str, int] = {}
    for bone in cast(Armature, armature.data).bones:
        depths[bone.name] = depths[bone.parent.name] + 1 if bone.parent else 0
    return depths


def _rest_matrices(armature: Object) -> WorldMatrices:
    world = armature.matrix_world
    return np.array([[*(world @ bone.bone.matrix_local for bone in armature.pose.bones), world]])
