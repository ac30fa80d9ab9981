"""Handles rigs that Rigify generated, in which control bones move the deforming bones.

Rigify's controls for the hips, chest, neck and head have the same names as the humanoid bones.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from bpy.types import Object, PoseBone

from ...core.body.humanoid import CHAINS, CHEST, HEAD, HIPS, NECK
from ...core.math import rotations as rot
from ...core.retarget.capture import Capture, Frames
from ...core.retarget.character import Character, RigidTransform

DEFORM_PREFIX = "DEF-"
ORIGINAL_PREFIX = "ORG-"
MECHANISM_PREFIX = "MCH-"
IK_FK_PROPERTY = "IK_FK"
FULL_FK = 1.0  # the value of that property at which a limb follows its FK controls
# This is whatever describes the movement of a bone.
Move = TypeVar("Move")


def is_generated(armature: Object) -> bool:
    """Returns whether this is a working Rigify rig. An exported one keeps the bones' names, but not the controls."""
    bones = armature.pose.bones
    return "torso" in bones and any(bone.name.startswith(DEFORM_PREFIX) and bone.constraints for bone in bones)


def is_control(bone: PoseBone) -> bool:
    return not bone.name.startswith((DEFORM_PREFIX, ORIGINAL_PREFIX, MECHANISM_PREFIX, "VIS_"))


def body_of(skeleton: Capture) -> Capture:
    """Returns the rest skeleton with only its deforming bones, parented as they are in the metarig."""
    index = {name: joint for joint, name in enumerate(skeleton.names)}

    def parent_of(joint: int) -> int:
        twins = (index.get(DEFORM_PREFIX + _stem(skeleton.names[above])) for above in skeleton.lineage(joint)[1:])
        return next((twin for twin in twins if twin not in (None, joint)), 0) or 0

    parents = {joint: parent_of(joint) for name, joint in index.items() if name.startswith(DEFORM_PREFIX)}
    kept = [0]
    for above in kept:
        kept += [joint for joint, parent in parents.items() if parent == above]
    place = {joint: number for number, joint in enumerate(kept)}
    rest = Frames(skeleton.rest.positions[:, kept], skeleton.rest.rotations[:, kept])
    return replace(
        skeleton,
        names=[skeleton.names[joint] for joint in kept],
        parents=[-1, *(place[parents[joint]] for joint in kept[1:])],
        is_tip=[skeleton.is_tip[joint] for joint in kept],
        rest=rest,
        sample=lambda frames, joints: skeleton.sample(frames, [kept[joint] for joint in joints]),
        skinned=frozenset(place[joint] for joint in skeleton.skinned if joint in place),
    )


def controls(armature: Object, character: Character, moves: Mapping[str, Move]) -> dict[str, Move]:
    """Returns the controls' transforms, given those of the deforming bones.

    The IK controls follow too, so that the user can switch a limb to IK.
    """
    bones: Any = armature.pose.bones
    rig, found = character.rig, {}
    for name, move in moves.items():
        if control := next((each for each in (_control_name(name, "_fk"), _stem(name)) if each in bones), None):
            found[control] = move
        found[_control_name(name, "_ik")] = move
    for chain in CHAINS:
        found[_control_name(rig.name_of(chain.upper), "_ik_target")] = moves[rig.name_of(chain.upper)]

    def names_between(low: str, high: str) -> list[str]:
        lineage = character.skeleton.lineage
        return [rig.names[j] for j in lineage(rig.joints[high])[::-1] if j not in lineage(rig.joints[low])[1:]]

    # The spine bends both ways from the torso. Each control below it sits at the far end of its bone.
    lower = [
        name
        for name in names_between(HIPS, CHEST)
        if (fk := bones.get(_control_name(name, "_fk")))
        and not np.allclose(fk.bone.head_local, bones[name].bone.head_local)
    ]
    found["torso"] = moves[lower[-1] if lower else rig.name_of(HIPS)]
    if neck := names_between(CHEST, HEAD)[1:]:
        found |= {NECK: moves[neck[0]], HEAD: moves[neck[-1]]}
    return {name: move for name, move in found.items() if name in bones and is_control(bones[name])}


def with_originals(moves: Mapping[str, RigidTransform]) -> dict[str, RigidTransform]:
    """Gives each ORG- bone the transform of its DEF- twin, because controls are parented to the ORG- bones."""
    return {prefix + _stem(name): move for name, move in moves.items() for prefix in (DEFORM_PREFIX, ORIGINAL_PREFIX)}


def switch_holders(armature: Object, driven: Container[str]) -> list[PoseBone]:
    """Returns the bones that hold the IK-FK sliders of the driven limbs."""
    bones: Any = armature.pose.bones
    return [bone for bone in bones if IK_FK_PROPERTY in bone and bone.name.replace("_parent", "_fk") in driven]


def switches(armature: Object, driven: Container[str]) -> dict[str, float]:
    """Returns the property values, by data path, that switch the driven limbs to their FK controls."""
    return {f'{bone.path_from_id()}["{IK_FK_PROPERTY}"]': FULL_FK for bone in switch_holders(armature, driven)}


def posed_controls(armature: Object) -> list[str]:
    """Returns the body's controls whose pose would add to the new motion. The face keeps its expression."""
    return [
        bone.name
        for bone in armature.pose.bones
        if is_control(bone)
        and (bone.name in (HIPS, CHEST) or not np.allclose(np.array(bone.matrix_basis), np.eye(4), atol=1e-6))
        and not any(above.name == f"{ORIGINAL_PREFIX}face" for above in bone.parent_recursive)
    ]


def constrained(bone: PoseBone, move: RigidTransform, move_of: Any) -> RigidTransform:
    """Applies a mechanism bone's constraints, which implement Rigify's Follow and Parent settings.

    `move` is the transform that the bone gets from its parent alone.
    """
    head = np.array(bone.bone.head_local)
    constraints: Any = bone.constraints
    for each in constraints:
        if each.mute or not each.influence or each.owner_space == "LOCAL":
            continue
        if each.type == "ARMATURE":
            move = next((move_of(target.subtarget) for target in each.targets if target.weight > 0.5), move)
        elif each.type == "COPY_ROTATION":
            step = rot.multiply(rot.inverse(move.turn), move_of(each.subtarget).turn)
            move = RigidTransform(head, move.apply(head), rot.multiply(move.turn, rot.scaled(step, each.influence)))
        elif each.type == "DAMPED_TRACK":
            aim = move_of(each.subtarget).apply(np.array(bone.id_data.pose.bones[each.subtarget].bone.head_local))
            swing = rot.between(
                rot.rotate(move.turn, bone.bone.tail_local - bone.bone.head_local), aim - move.apply(head)
            )
            move = RigidTransform(head, move.apply(head), rot.multiply(swing, move.turn))
    return move


def _stem(name: str) -> str:
    return name.removeprefix(DEFORM_PREFIX).removeprefix(ORIGINAL_PREFIX)


def _control_name(name: str, suffix: str) -> str:
    """Returns a control's name for a deforming bone: `DEF-thigh.L` with `_fk` becomes `thigh_fk.L`."""
    return re.sub(r"(?=([._-][LR])?(\.\d+)?$)", suffix, _stem(name), count=1)
