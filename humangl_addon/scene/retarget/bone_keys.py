"""Turns the moves of an armature's bones into the keys of a new action."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from bpy.types import Action, Object, PoseBone

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import LocalRotations, LocalVectors, Quaternions, Table, Vectors
from ...core.retarget.character import STAY, Move
from ..animation import actions, keyframes
from ..bulk_access import NEUTRAL

# Of the armature's size. A bone that is out of place by less than this gets no location.
STILL = 1e-5
# By bone and then by channel: a row for each frame, or one for them all.
BoneChannels = dict[str, dict[str, Table]]


def channels_for(
    armature: Object, driven: Mapping[str, Move], resting: Iterable[str], move_of: Callable[[str], Move]
) -> BoneChannels:
    """Moves are in the armature's space. Locations and scales get keys only where they would otherwise be wrong."""
    bones, keyed, found = armature.pose.bones, keyed_paths(armature), {}
    size = max(bones[name].bone.head_local.length for name in driven)
    for name in dict.fromkeys([*driven, *resting]):
        bone = bones[name]
        path = actions.rotation_channel(bone)
        channels = {each: np.array([NEUTRAL[each]], float) for each in actions.transform_channels(bone)}
        if name in driven:
            move, above = driven[name], move_of(bone.parent.name) if bone.parent else STAY
            channels[path] = continuity.in_mode(_rotation(bone, move, above), bone.rotation_mode, channels[path][0])
            head = np.array(bone.bone.head_local)
            offset = (move.end if rot.length(move.start - head) < STILL * size / 10 else move.of(head)) - above.of(head)
            if np.abs(offset).max() > STILL * size:
                channels["location"] = _location(bone, offset, above)
        found[name] = {
            each: values
            for each, values in channels.items()
            if each == path or bone.path_from_id(each) in keyed or np.any(values != getattr(bone, each)[:])
        }
    return found


def keyed_paths(armature: Object) -> set[str]:
    """In its action, and in the strips that would show through a new one."""
    players = [armature.animation_data, *actions.strips_of(armature)]
    return {curve.data_path for player in players for curve in actions.curves_in(player)}


def write(armature: Object, name: str, frames: range, channels: BoneChannels, settings: Mapping[str, float]) -> Action:
    """`settings` are data paths that hold one value throughout. The action that played before is kept in the file."""
    animation: Any = armature.animation_data or armature.animation_data_create()
    if animation.action and animation.action.is_editable:
        animation.action.use_fake_user = True
    action: Any = actions.new_action(name, armature.name)
    # It is filled before it is assigned, so that Blender has nothing to update for each curve.
    holder = action.layers[0].strips[0].channelbags[0] if actions.HAS_SLOTS else action
    times = np.array(frames, float)
    for bone, held in channels.items():
        group = holder.groups.new(bone)
        for channel, values in held.items():
            path = armature.pose.bones[bone].path_from_id(channel)
            for index, (column, moves) in enumerate(keyframes.columns_of(values)):
                curve = holder.fcurves.new(path, index=index)
                curve.group = group
                count = len(column) if moves else 1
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


def _rotation(bone: PoseBone, move: Move, above: Move) -> LocalRotations:
    """Under a parent that has the move `above`."""
    rest = _axes(bone)
    turn = rot.multiply(rot.inverse(above.turn), move.turn) if bone.bone.use_inherit_rotation else move.turn
    return np.asarray(turn @ rot.multiply(rot.inverse(rest), np.eye(4), rest))


def _location(bone: PoseBone, offset: Vectors, above: Move) -> LocalVectors:
    """What puts it `offset` from where its parent would carry it."""
    axes = _axes(bone) if bone.bone.use_local_location else _axes(bone.parent) if bone.parent else rot.IDENTITY
    return rot.rotate(rot.inverse(rot.multiply(above.turn, axes)), offset)


def _axes(bone: PoseBone) -> Quaternions:
    return np.array(bone.bone.matrix_local.to_quaternion())
