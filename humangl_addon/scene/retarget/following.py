"""Makes an armature follow a figure's joints with plain constraints, and restores the armature afterwards."""

import json
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix

from ...core.math.arrays import Matrices
from ...core.math.channels import compose, transform_points
from ...core.retarget.character import Character
from ...core.retarget.figure_fitting import FigureFit
from ..animation import actions
from ..bulk_access import CHANNEL_DEFAULTS
from ..figure import characters
from ..figure.characters import CONSTRAINT_PREFIX
from ..figure.figures import Figure, data
from ..updates import Update
from . import character_reading, rigify

# Blender solves these after all other constraints, so they would override ours.
CHAIN_CONSTRAINTS = ("IK", "SPLINE_IK")
POSE_CHANNELS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
FOLLOW_NAME = f"{CONSTRAINT_PREFIX} Follow"
REST_TOLERANCE = 1e-3  # share of the skeleton's size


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
    stance = compose(character.stance.end, character.stance.turn, np.ones(3))
    to_model = np.linalg.inv(stance) @ np.array(armature.matrix_world)
    data(armature).following = json.dumps({"to_model": to_model.tolist(), **_take_animation(armature)})
    for joint, part in fit.parts.items():
        if names[joint] in bones:
            bones[names[joint]].humangl_part = part
    for bone in resting:
        _store(bone, pose=_take_pose(bone))
    for bone in switches:
        _store(bone, switch=bone[rigify.IK_FK_PROPERTY])
        bone[rigify.IK_FK_PROPERTY] = rigify.FULL_FK
    for bone in () if is_rigify else bones:
        chains = [each for each in bone.constraints if each.type in CHAIN_CONSTRAINTS and not each.mute]
        _store(bone, muted=[each.name for each in chains])
        for constraint in chains:
            constraint.mute = True
    for name, joint in driven.items():
        rest = np.array(bones[name].bone.matrix_local)
        offset = fit.to_part[joint] @ to_model @ rest
        _store(bones[name], rest=rest.tolist())
        _constrain(bones[name], figure.joints[fit.parts[joint]], Matrix(offset.tolist()))


def stored_on(bone: Any) -> dict[str, Any]:
    """Returns what Use Character has stored on a bone. docs/scripting.md lists the fields."""
    return dict(json.loads(bone.humangl_following or "{}"))


def after_update(update: Update) -> None:
    """Keeps a live character in place when its rest pose changes, by Apply Transform (Ctrl+A) or in Edit Mode."""
    if update.is_after_undo or (not update.is_playback and update.depsgraph.id_type_updated("ARMATURE")):
        for obj in bpy.data.objects if update.is_after_undo else update.reshaped:
            if (
                obj.type == "ARMATURE"
                and obj.mode != "EDIT"
                and obj.is_editable
                and characters.following_armature_of(obj)
            ):
                _follow_new_rest_pose(obj)


def _follow_new_rest_pose(armature: Object) -> None:
    bones: list[Any] = [bone for bone in armature.pose.bones if "rest" in stored_on(bone)]
    old = np.array([stored_on(bone)["rest"] for bone in bones])
    new = np.array([np.array(bone.bone.matrix_local) for bone in bones])
    if np.array_equal(old, new):
        return
    undone, link = np.linalg.inv(_applied_transform(old, new)), characters.link_of(armature)
    data(armature).following = json.dumps(link | {"to_model": (np.array(link["to_model"]) @ undone).tolist()})
    for bone, before, rest in zip(bones, old, new):
        _store(bone, rest=rest.tolist())
        if follow := bone.constraints.get(FOLLOW_NAME):
            offset = np.array(follow.inverse_matrix) @ np.linalg.inv(before) @ undone @ rest
            follow.inverse_matrix = Matrix(offset.tolist())


def _applied_transform(old: Matrices, new: Matrices) -> Matrices:
    """Returns the transform that has moved all the rest matrices together, or the identity if some were edited."""
    heads = old[:, :3, 3], new[:, :3, 3]
    old_size, new_size = (np.linalg.norm(each - each[0]) for each in heads)
    transform = np.eye(4)
    transform[:3, :3] = new[0, :3, :3] @ old[0, :3, :3].T * (new_size / old_size if old_size else 1)
    transform[:3, 3] = heads[1][0] - transform[:3, :3] @ heads[0][0]
    error = np.linalg.norm(transform_points(transform, heads[0]) - heads[1])
    return transform if error < REST_TOLERANCE * new_size else np.eye(4)


def _store(bone: Any, **values: Any) -> None:
    if kept := {name: value for name, value in values.items() if value not in ({}, [])}:
        bone.humangl_following = json.dumps(stored_on(bone) | kept)


def stop(armature: Object) -> None:
    link, stored = characters.link_of(armature), data(armature)
    for bone in armature.pose.bones:
        own = stored_on(bone)
        for constraint in list(bone.constraints):
            if constraint.name.startswith(CONSTRAINT_PREFIX):
                bone.constraints.remove(constraint)
            elif constraint.name in own.get("muted", ()):
                constraint.mute = False
        for channel, values in own.get("pose", {}).items():
            setattr(bone, channel, values)
        if "switch" in own:
            bone[rigify.IK_FK_PROPERTY] = own["switch"]
        for name in ("humangl_part", "humangl_following"):
            bone.property_unset(name)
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
    follow.name, follow.target, follow.show_expanded = FOLLOW_NAME, joint, False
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
