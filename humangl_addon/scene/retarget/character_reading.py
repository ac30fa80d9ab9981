"""Reads the user's armature and its skin as a character, with the bone match that suits the skin."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.errors import HumanGLError
from ...core.retarget import bone_matching, skin_check
from ...core.retarget.capture import Capture
from ...core.retarget.character import Character
from ..figure import characters, figures
from . import armature_reading, rigify, skin_reading

SCALE_TOLERANCE = 1e-3  # share by which the armature's scale may differ between its axes


def read_character(armature: Object, corrections: Mapping[str, str]) -> Character:
    """Uses the first match that neither stretches nor sinks the skin. If there is none, a doubt says what is wrong."""
    skeleton = body_skeleton_of(_require_usable(armature))
    skin, seams = skin_reading.skin_of(armature, skeleton)
    candidates = (Character(skeleton, rig, skin) for rig in bone_matching.matches(skeleton, corrections))
    first = next(candidates)
    if not (fault := skin_check.fault_of(first, seams)):
        return first
    with suppress(HumanGLError):
        for other in candidates:
            if not skin_check.fault_of(other, seams):
                return other
    return replace(first, rig=replace(first.rig, doubts=[*first.rig.doubts, fault]))


def body_skeleton_of(armature: Object) -> Capture:
    skeleton = armature_reading.at_rest(armature)
    return rigify.body_of(skeleton) if rigify.is_generated(armature) else skeleton


def connected_parents(armature: Object, driven: Collection[str]) -> dict[str, str]:
    """Returns the bones that must go along with a top driven bone, because a connected bone cannot leave its parent."""
    found = {}
    for name in driven:
        bone = armature.pose.bones[name]
        is_top = not any(above.name in driven for above in bone.parent_recursive)
        while is_top and bone.bone.use_connect and bone.parent:
            bone = bone.parent
            found[bone.name] = name
    return found


def require_pose_position(armature: Object) -> None:
    if getattr(armature.data, "pose_position", "") == "REST":
        raise HumanGLError(f'"{armature.name}" is in Rest Position: switch it to Pose Position')


def _require_usable(armature: Object) -> Object:
    armature_reading.require_readable(armature)
    if characters.following_armature_of(armature):
        raise HumanGLError(f'"{armature.name}" already follows a figure: press Release Character first')
    if not armature.is_editable:
        raise HumanGLError(f'"{armature.name}" is linked from another file: make it local or override it first')
    if not figures.is_evaluated(armature):
        raise HumanGLError(f'"{armature.name}" is disabled or not in this scene: enable it, or link it to the scene')
    require_pose_position(armature)
    if armature.animation_data and armature.animation_data.use_tweak_mode:
        raise HumanGLError(f'An NLA strip of "{armature.name}" is being edited: leave Tweak Mode first')
    scales = np.linalg.svd(np.array(armature.matrix_world)[:3, :3], compute_uv=False)
    if not np.ptp(scales) < SCALE_TOLERANCE * scales.max():
        raise HumanGLError(
            f'"{armature.name}" has an uneven or zero scale, which would stretch its limbs: apply the scale'
        )
    return armature
