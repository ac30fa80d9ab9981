"""Converts the transforms of an armature's bones to the keyframes of a new action."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from bpy.types import Action, Object, PoseBone

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations, LocalVectors, Quaternions, Table, Vectors
from ...core.retarget.character import NO_TRANSFORM, RigidTransform
from ..animation import actions, keyframes
from ..bulk_access import CHANNEL_DEFAULTS

# A bone that is nearer than this to where its parent carries it needs no location.
LOCATION_TOLERANCE = 1e-5  # share of the armature's size
# The values by bone and then by channel. A table has a row for each frame, or one row if it is constant.
BoneChannels = dict[str, dict[str, Table]]


def channels_for(
    armature: Object,
    driven: Mapping[str, RigidTransform],
    resting: Iterable[str],
    move_of: Callable[[str], RigidTransform],
) -> BoneChannels:
    """Returns the channel values that give the `driven` bones their transforms and put the `resting` bones at rest.

    The transforms are in the armature's space. Locations and scales get keys only where they would otherwise be wrong.
    """
    bones, keyed, found = armature.pose.bones, keyed_paths(armature), {}
    size = max(bones[name].bone.head_local.length for name in driven)
    for name in dict.fromkeys([*driven, *resting]):
        bone = bones[name]
        path = actions.rotation_channel(bone)
        channels = {each: np.array([CHANNEL_DEFAULTS[each]], float) for each in actions.transform_channels(bone)}
        if name in driven:
            move, parent_move = driven[name], move_of(bone.parent.name) if bone.parent else NO_TRANSFORM
            channels[path] = continuity.to_channel_values(
                _local_rotation(bone, move, parent_move), bone.rotation_mode, channels[path][0]
            )
            head = np.array(bone.bone.head_local)
            pivots_at_head = rot.length(move.start - head) < LOCATION_TOLERANCE * size / 10
            offset = (move.end if pivots_at_head else move.apply(head)) - parent_move.apply(head)
            if np.abs(offset).max() > LOCATION_TOLERANCE * size:
                channels["location"] = _local_location(bone, offset, parent_move)
        found[name] = {
            each: values
            for each, values in channels.items()
            if each == path or bone.path_from_id(each) in keyed or np.any(values != getattr(bone, each)[:])
        }
    return found


def keyed_paths(armature: Object) -> set[str]:
    """Returns the data paths that are keyed in the armature's action, or in NLA strips that play under a new one."""
    players = [armature.animation_data, *actions.strips_of(armature)]
    return {curve.data_path for player in players for curve in actions.curves_in(player)}


def write(armature: Object, name: str, frames: range, channels: BoneChannels, settings: Mapping[str, float]) -> Action:
    """Creates an action with these channels and assigns it. The previous action is kept in the file.

    `settings` maps data paths to values that hold for the whole action.
    """
    animation: Any = armature.animation_data or armature.animation_data_create()
    if animation.action and animation.action.is_editable:
        animation.action.use_fake_user = True
    action: Any = actions.new_action(name, armature.name)
    # The action is filled before it is assigned, so that Blender has nothing to update for each curve.
    holder = action.layers[0].strips[0].channelbags[0] if actions.HAS_SLOTS else action
    times = np.array(frames, float)
    for bone, tables in channels.items():
        group = holder.groups.new(bone)
        for channel, values in tables.items():
            path = armature.pose.bones[bone].path_from_id(channel)
            for index, (column, is_animated) in enumerate(keyframes.columns_of(values)):
                curve = holder.fcurves.new(path, index=index)
                curve.group = group
                count = len(column) if is_animated else 1
                keyframes.write(curve, times[:count], column[:count])
    for path, value in settings.items():
        keyframes.write(holder.fcurves.new(path), times[:1], np.array([value]))
    animation.action = action
    if actions.HAS_SLOTS:
        animation.action_slot = action.slots[0]
    animation.action_blend_type, animation.action_extrapolation, animation.action_influence = "REPLACE", "HOLD", 1
    for track in animation.nla_tracks:
        if track.is_solo:
            track.is_solo = False
    armature.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    return action  # type: ignore[no-any-return]


def _local_rotation(bone: PoseBone, move: RigidTransform, parent_move: RigidTransform) -> LocalRotations:
    """Returns the bone's local rotation, given its own transform and its parent's."""
    rest = _rest_rotation(bone)
    turn = rot.multiply(rot.inverse(parent_move.turn), move.turn) if bone.bone.use_inherit_rotation else move.turn
    return np.asarray(turn @ rot.multiply(rot.inverse(rest), np.eye(4), rest))


def _local_location(bone: PoseBone, offset: Vectors, parent_move: RigidTransform) -> LocalVectors:
    """Returns the location that puts the bone at `offset` from where its parent would carry it."""
    axes = (
        _rest_rotation(bone)
        if bone.bone.use_local_location
        else _rest_rotation(bone.parent)
        if bone.parent
        else rot.IDENTITY
    )
    return rot.rotate(rot.inverse(rot.multiply(parent_move.turn, axes)), offset)


def _rest_rotation(bone: PoseBone) -> Quaternions:
    return np.array(bone.bone.matrix_local.to_quaternion())
