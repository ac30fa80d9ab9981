"""Applies a figure's pose or motion to the armature of the user's character."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Action, Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import WorldMatrices
from ...core.math.channels import compose, transform_points
from ...core.math.headings import heading_by_left
from ...core.retarget.character import NO_TRANSFORM, Character, RigidTransform
from ...core.retarget.figure_motion import FigureMotion
from ...core.retarget.retarget_to_armature import retarget_motion
from ..animation import timeline
from ..figure.figures import Figure
from ..pose import bake_checks
from . import applied_actions, bone_keys, character_reading, joint_sampling, rigify

MAX_LISTED_BONES = 3  # bones that a warning lists by name


@dataclass(frozen=True)
class Applied:
    action: Action
    frames: range
    warnings: list[str]


def apply(
    context: Context,
    figure: Figure,
    armature: Object,
    character: Character,
    own_path: bool,
    pose_only: bool,
    progress: Callable[[float], None],
) -> Applied:
    """Keys the figure's motion on the armature as a new action. `progress` is called with 0 to 1.

    If it raises an error, the scene is unchanged.
    """
    frames, motion, floor = _sample_figure(context, figure, own_path, pose_only, progress)
    retargeted = retarget_motion(motion, character, own_path, floor)
    stance, into_world = character.stance, NO_TRANSFORM if own_path else character.stance
    placement, names = np.array(armature.matrix_world, float), character.skeleton.names
    moves = {
        names[joint]: move
        for joint, move in zip(
            retargeted.moves, _in_armature_space(placement, into_world, retargeted.moves.values(), stance)
        )
        if joint and not character.skeleton.is_tip[joint]
    }
    if not all(np.isfinite(values).all() for move in moves.values() for values in move):
        raise HumanGLError(
            f'"{figure.root.name}" has a pose that is not finite: check its keys, drivers and constraints'
        )
    if rigify.is_generated(armature):
        channels, settings, warnings = _keys_for_controls(armature, character, moves)
    else:
        channels, settings, warnings = _keys_for_bones(armature, moves)
    if len(frames) > 1 and (slips := int(retargeted.slipping.sum())):
        advice = ": shorten the figure's steps, or make the figure as tall as the character" if own_path else ""
        warnings.append(f'The legs of "{armature.name}" are too short, and a foot slides on {slips:,} frames{advice}')
    name = f"{figure.root.name} on {armature.name}"
    with applied_actions.replacing(armature, name):
        action = bone_keys.write(armature, name, frames, channels, settings)
    return Applied(action, frames, warnings)


def _sample_figure(
    context: Context, figure: Figure, own_path: bool, pose_only: bool, progress: Callable[[float], None]
) -> tuple[range, FigureMotion, float]:
    """Samples the figure, and returns the frames, the motion and the floor's height.

    With `own_path` the motion is in world space. Otherwise it is relative to the figure's floor on the first frame.
    """
    poser, scene = bake_checks.require_directable(figure), context.scene
    frames = range(0) if pose_only else timeline.animated_frames(scene, poser.joints.values())
    bake_checks.require_frame_budget(len(frames), 1)
    if len(frames) > 1:
        root, samples = joint_sampling.sample_frames(context, figure, frames, progress)
    else:
        frames = range(scene.frame_current, scene.frame_current + 1)
        root, samples = joint_sampling.current_world_matrix(figure.root), joint_sampling.sample_current(figure)
    floor = root @ np.array(poser.top.matrix_parent_inverse)
    left = floor[:3, 0] * np.sign(np.linalg.det(floor))
    if not own_path:
        samples = samples.seen_from(floor[:3, 3], rot.about(rot.Z, heading_by_left(left)))
    # The skeleton is in metres, but the samples are in Blender units.
    in_units = replace(poser.skeleton, offsets=poser.skeleton.offsets / poser.metres, boxes=poser.skeleton.boxes.copy())
    in_units.boxes[:, :3] /= poser.metres
    return frames, FigureMotion.of(in_units, samples, timeline.frame_rate(scene)), floor[2, 3] * own_path


def _in_armature_space(
    placement: WorldMatrices, into_world: RigidTransform, moves: Iterable[RigidTransform], stance: RigidTransform
) -> list[RigidTransform]:
    """Converts transforms to the space of the armature object, which is evenly scaled but may be mirrored.

    For speed, the constant matrices are multiplied together only once.
    """
    axes, back = rot.unit_columns(placement[:3, :3]), np.linalg.inv(placement)
    turning = rot.multiply(into_world.turn, np.eye(4), rot.inverse(stance.turn))
    turning[:, 1:] = turning[:, 1:] @ (axes * np.sign(np.linalg.det(axes)))
    at_rest, placing = (back @ compose(each.end, each.turn, np.ones(3)) for each in (stance, into_world))
    return [
        RigidTransform(at_rest[:3] @ (*move.start, 1), transform_points(placing, move.end), move.turn @ turning)
        for move in moves
    ]


Keys = tuple[bone_keys.BoneChannels, dict[str, float], list[str]]


def _keys_for_bones(armature: Object, moves: dict[str, RigidTransform]) -> Keys:
    """Returns the channels, constant settings and warnings for a plain armature, whose bones are keyed directly."""
    bones = armature.pose.bones
    moves = moves | {name: moves[top] for name, top in character_reading.connected_parents(armature, moves).items()}

    def move_of(name: str) -> RigidTransform:
        return next(
            (moves[each.name] for each in (bones[name], *bones[name].parent_recursive) if each.name in moves),
            NO_TRANSFORM,
        )

    carrying = _with_parents(armature, moves)
    active_constraints = [
        each for name in carrying for each in bones[name].constraints if not each.mute and each.influence
    ]
    constrained = [name for name in carrying if any(each in active_constraints for each in bones[name].constraints)]
    more = f" and {len(constrained) - MAX_LISTED_BONES} more" if len(constrained) > MAX_LISTED_BONES else ""
    warnings = (
        [f"The new action disables the constraints of {', '.join(constrained[:MAX_LISTED_BONES])}{more}"]
        if constrained
        else []
    )
    # Constraints that an earlier retarget has muted are keyed too, so that this action plays correctly on its own.
    settings = {each.path_from_id("mute"): 1.0 for name in carrying for each in bones[name].constraints}
    return bone_keys.channels_for(armature, moves, [*carrying, *_keyed_bones(armature)], move_of), settings, warnings


def _keys_for_controls(armature: Object, character: Character, moves: dict[str, RigidTransform]) -> Keys:
    """Returns the channels, constant settings and warnings for a Rigify rig, whose controls are keyed."""
    bones, driven = armature.pose.bones, rigify.controls(armature, character, moves)
    known = rigify.with_originals(moves) | driven

    @cache
    def move_of(name: str) -> RigidTransform:
        if name in known:
            return known[name]
        bone = bones[name]
        return rigify.constrained(bone, move_of(bone.parent.name) if bone.parent else NO_TRANSFORM, move_of)

    others = [*_with_parents(armature, driven), *_keyed_bones(armature), *rigify.posed_controls(armature), "root"]
    resting = [name for name in others if name in bones and rigify.is_control(bones[name])]
    return bone_keys.channels_for(armature, driven, resting, move_of), rigify.switches(armature, driven), []


def _with_parents(armature: Object, names: Mapping[str, Any]) -> list[str]:
    bones = armature.pose.bones
    return list(dict.fromkeys(each.name for name in names for each in (bones[name], *bones[name].parent_recursive)))


def _keyed_bones(armature: Object) -> list[str]:
    """Returns the bones that the old animation keys. Without new keys, they would stay where it last put them."""
    owners = {path.rpartition(".")[0] for path in bone_keys.keyed_paths(armature)}
    return [bone.name for bone in armature.pose.bones if bone.path_from_id() in owners]
