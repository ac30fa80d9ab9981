"""Reads an armature's bones as the joints of a capture."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from bpy.types import Armature, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Signal, WorldMatrices
from ...core.retarget import bone_matching
from ...core.retarget.capture import MAX_DEPTH, MAX_JOINTS, Capture, Frames, surrounding_frames
from ...core.retarget.rig_map import RigMap
from . import skin_reading

# Fewer bones than this cannot be a whole body.
MIN_BONES = 12  # bones


def rig_map(armature: Object, corrections: Mapping[str, str]) -> RigMap:
    """Matches the bones from the rest pose and the skin alone. The joints are numbered as in `at_rest`."""
    return bone_matching.match(at_rest(armature), corrections)


def at_rest(armature: Object) -> Capture:
    """Returns the rest pose as a capture of one frame, in world space.

    Joint 0 is the armature object. The other joints have their bones' names, except for the tips.
    """
    require_readable(armature)
    return as_capture(armature, _rest_matrices(armature), 1.0)


def require_readable(armature: Object) -> None:
    if armature.type != "ARMATURE":
        raise HumanGLError(f'"{armature.name}" is not an armature: choose an armature object')
    bones = armature.pose.bones
    if not 0 < len(bones) <= MAX_JOINTS or max(_depths(armature).values()) >= MAX_DEPTH:
        raise HumanGLError(f'"{armature.name}" must have 1 to {MAX_JOINTS:,} bones, nested at most {MAX_DEPTH} deep')


def as_capture(armature: Object, worlds: WorldMatrices, frame_time: float) -> Capture:
    """Builds a capture. For each frame, `worlds` holds the world matrix of every pose bone and then the object's."""
    all_bones = armature.pose.bones
    # In a control rig, only the deforming bones and their ancestors describe the body.
    deforming = [bone for bone in all_bones if bone.bone.use_deform]
    carrying = {each for bone in deforming for each in (bone, *bone.parent_recursive)}
    kept = carrying if len(deforming) >= MIN_BONES else all_bones
    depths = _depths(armature)
    bones = sorted(kept, key=lambda bone: (depths[bone.name], bone.name))
    # As in a BVH file, there is one root, which is the object, and each leaf bone has a tip.
    with_children = {bone.parent for bone in bones}
    leaves = [bone for bone in bones if bone not in with_children]
    rows = np.array([-1] + [all_bones.find(bone.name) for bone in bones + leaves])
    points = np.array([(0, 0, 0, 1)] * (1 + len(bones)) + [(0, bone.bone.length, 0, 1) for bone in leaves], float)
    joints = {None: 0} | {bone: number for number, bone in enumerate(bones, 1)}

    def frames_of(matrices: WorldMatrices, wanted: Indices) -> Frames:
        chosen = matrices[:, rows[wanted]].astype(float)
        return Frames(rot.transform(chosen, points[wanted])[..., :3], rot.nearest_rotation(chosen[..., :3, :3]))

    def sample(at: Signal, wanted: Sequence[int]) -> Frames:
        # The armature was recorded on the scene's own frames, so no interpolation is needed.
        return frames_of(worlds[surrounding_frames(at.round(), len(worlds))[0]], np.array(wanted))

    moving = skin_reading.bones_that_move_meshes(armature)
    skinned = frozenset(joints[bone] for bone in bones if bone.name in moving)
    return Capture(
        [f"{armature.name} (object)", *(bone.name for bone in bones), *(f"{bone.name} End" for bone in leaves)],
        [-1, *(joints[bone.parent] for bone in bones), *(joints[bone] for bone in leaves)],
        [False] * (1 + len(bones)) + [True] * len(leaves),
        frame_time,
        len(worlds),
        frames_of(_rest_matrices(armature), np.arange(len(rows))),
        sample,
        skinned if len(skinned) >= MIN_BONES else frozenset(),
        worlds[0, -1].astype(float),
    )


def _depths(armature: Object) -> dict[str, int]:
    """Returns each bone's depth in the hierarchy. It relies on Blender listing each parent before its children."""
    depths: dict[str, int] = {}
    for bone in cast(Armature, armature.data).bones:
        depths[bone.name] = depths[bone.parent.name] + 1 if bone.parent else 0
    return depths


def _rest_matrices(armature: Object) -> WorldMatrices:
    world = armature.matrix_world
    return np.array([[*(world @ bone.bone.matrix_local for bone in armature.pose.bones), world]])
