"""Makes an armature follow a figure's joints with plain constraints, and restores the armature afterwards."""

import json
from typing import Any

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix

from ...core.math.channels import compose
from ...core.retarget.character import Character
from ...core.retarget.figure_fitting import FigureFit
from ..animation import actions
from ..bulk_access import CHANNEL_DEFAULTS
from ..figure import characters
from ..figure.characters import CONSTRAINT_PREFIX
from ..figure.figures import Figure, data
from . import character_reading, rigify

# Blender solves these after all other constraints, so they would override ours.
CHAIN_CONSTRAINTS = ("IK", "SPLINE_IK")
POSE_CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


def start(armature: Object, character: Character, fit: FigureFit, figure: Figure) -> None:
    """The armature's own animation and pose are set aside, or they would still move the bones between ours."""
    bones: Any = armature.pose.bones
    names, is_rigify = character.skeleton.names, rigify.is_generated(armature)
    driven = {names[joint]: joint for joint in fit.to_part if joint and not character.skeleton.is_tip[joint]}
    if is_rigify:
        driven = rigify.controls(armature, character, driven)
    else:
        driven |= {name: driven[top] for name, top in character_reading.connected_parents(armature, driven).items()}
    resting = [bones[name] for name in rigify.posed_controls(armature)] if is_rigify else bones
    switches = rigify.switch_holders(armature, driven) if is_rigify else []
    chains = [each for bone in bones for each in bone.constraints if each.type in CHAIN_CONSTRAINTS and not each.mute]
    muted = [] if is_rigify else chains
    stance = compose(character.stance.end, character.stance.turn, np.ones(3))
    to_model = np.linalg.inv(stance) @ np.array(armature.matrix_world)
    link = {
        "parts": {names[joint]: part for joint, part in fit.parts.items() if names[joint] in bones},
        "to_model": to_model.tolist(),
        "pose": {bone.name: _take_pose(bone) for bone in resting},
        "switches": {bone.name: bone[rigify.IK_FK_PROPERTY] for bone in switches},
        "muted": [each.path_from_id() for each in muted],
        **_take_animation(armature),
    }
    data(armature).following = json.dumps(link)
    for bone in switches:
        bone[rigify.IK_FK_PROPERTY] = rigify.FULL_FK
    for constraint in muted:
        constraint.mute = True
    for name, joint in driven.items():
        offset = fit.to_part[joint] @ to_model @ np.array(bones[name].bone.matrix_local)
        _constrain(bones[name], figure.joints[fit.parts[joint]], Matrix(offset.tolist()))


def stop(armature: Object) -> None:
    link, bones, stored = characters.link_of(armature), armature.pose.bones, data(armature)
    for bone in bones:
        for constraint in list(bone.constraints):
            if constraint.name.startswith(CONSTRAINT_PREFIX):
                bone.constraints.remove(constraint)
            elif constraint.path_from_id() in link["muted"]:
                constraint.mute = False
        for channel, values in link["pose"].get(bone.name, {}).items():
            setattr(bone, channel, values)
        if bone.name in link["switches"]:
            bone[rigify.IK_FK_PROPERTY] = link["switches"][bone.name]
    animation: Any = armature.animation_data
    if animation:
        animation.use_nla = link["use_nla"]
    if stored.own_action:
        _give_action_back(armature, link["slot"])
    for name in ("following", "own_action"):
        stored.property_unset(name)
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})


def _constrain(bone: PoseBone, joint: Object, offset: Matrix) -> None:
    """Puts the bone at the joint's matrix times `offset`, with no helper object.

    The first constraint clears the bone's pose: a joint that is seen from its own space has no transform.
    """
    clear: Any = bone.constraints.new("COPY_TRANSFORMS")
    clear.name, clear.target, clear.space_object = f"{CONSTRAINT_PREFIX} Clear", joint, joint
    clear.target_space, clear.owner_space, clear.show_expanded = "CUSTOM", "POSE", False
    follow: Any = bone.constraints.new("CHILD_OF")
    follow.name, follow.target, follow.show_expanded = f"{CONSTRAINT_PREFIX} Follow", joint, False
    follow.inverse_matrix, follow.set_inverse_pending = offset, False


def _take_pose(bone: PoseBone) -> dict[str, tuple[float, ...]]:
    """Resets the bone, and returns the values that it had in the channels that have changed."""
    posed = {
        name: getattr(bone, name)[:]
        for name in POSE_CHANNELS
        if getattr(bone, name)[:] != tuple(CHANNEL_DEFAULTS[name])
    }
    for name in posed:
        setattr(bone, name, CHANNEL_DEFAULTS[name])
    return posed


def _take_animation(armature: Object) -> dict[str, Any]:
    animation: Any = armature.animation_data
    if not animation:
        return {"use_nla": True, "slot": 0}
    taken = {"use_nla": animation.use_nla, "slot": animation.action_slot_handle if actions.HAS_SLOTS else 0}
    data(armature).own_action = animation.action
    animation.action, animation.use_nla = None, False
    return taken


def _give_action_back(armature: Object, slot: int) -> None:
    animation: Any = armature.animation_data or armature.animation_data_create()
    # The user may have keyed the character in the meantime, for example its face.
    if animation.action and animation.action.is_editable and animation.action != data(armature).own_action:
        animation.action.use_fake_user = True
    animation.action = data(armature).own_action
    if actions.HAS_SLOTS:
        animation.action_slot = next((each for each in animation.action.slots if each.handle == slot), None)
