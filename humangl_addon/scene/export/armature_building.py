"""Makes skinned copies from recordings: for each, one keyed armature and its meshes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object, PoseBone
from mathutils import Matrix

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import LocalMatrices, Table
from ..animation import actions, timeline
from ..bulk_access import CHANNEL_DEFAULTS
from ..keying import clip_keys
from . import skinned_mesh
from .recording import Recording

# A channel that changes less than this gets no keys. For a location it is a fraction of the figure's size.
MIN_CHANGE = 1e-5


@dataclass(frozen=True)
class SkinnedCopy:
    armature: Object
    meshes: list[Object]


def build(
    context: Context, recordings: Sequence[Recording], collection: Collection, progress: Callable[[float], None]
) -> list[SkinnedCopy]:
    """Builds copies that are posed and keyed as the figures are. `progress` goes from 0 to 1."""
    copies, current_values = [], []
    for number, (copy, recording) in enumerate(zip(at_rest(context, recordings, collection), recordings)):
        copies.append(copy)
        for (bone, path), values in _bone_channels(copy.armature, recording).items():
            current_values.append((bone, path, values[0].tolist()))
            if recording.frames and _needs_keys(path, values, recording.size):
                clip_keys.key_channel(copy.armature, bone.path_from_id(path), np.array(recording.frames), values[1:])
        progress(number / len(recordings))
    # The current pose is set after the new keys are evaluated, so that a pose that is not keyed shows too.
    context.view_layer.update()
    for bone, path, value in current_values:
        setattr(bone, path, value)
    return copies


def at_rest(context: Context, recordings: Sequence[Recording], collection: Collection) -> Iterator[SkinnedCopy]:
    names = (f"{recording.name} Rig" for recording in recordings)
    armatures = [bpy.data.objects.new(name, bpy.data.armatures.new(name)) for name in names]
    _add_bones(context, armatures, recordings)
    for armature, recording in zip(armatures, recordings):
        armature.matrix_world, armature.show_in_front = Matrix(recording.placement.tolist()), True
        meshes = [skinned_mesh.copy_of(skin, armature, matrix) for skin, matrix in recording.skins.items()]
        if recording.surfaces or not meshes:
            meshes.append(skinned_mesh.build(f"{recording.name} Skin", armature, recording.surfaces))
        for obj in (armature, *meshes):
            collection.objects.link(obj)
        yield SkinnedCopy(armature, meshes)


def key_clips(armature: Object, clips: Mapping[str, Recording], as_strips: bool) -> None:
    """Keys each channel that leaves the rest pose in any clip, in all clips, so that no clip affects another.

    With `as_strips`, each clip gets an NLA track of the same name, and before frame 0 the armature is in its T-pose.
    """
    channels = {name: _bone_channels(armature, clip) for name, clip in clips.items()}
    moving = {
        (bone, path)
        for name, clip in clips.items()
        for (bone, path), values in channels[name].items()
        if _needs_keys(path, np.vstack([CHANNEL_DEFAULTS[path], values[1:]]), clip.size)
    }
    for name, clip in clips.items():
        for (bone, path), values in channels[name].items():
            if (bone, path) in moving:
                clip_keys.key_channel(armature, bone.path_from_id(path), np.array(clip.frames), values[1:])
        if as_strips:
            animation: Any = armature.animation_data
            track = animation.nla_tracks.new()
            strip = track.strips.new(name, clip.frames.start, animation.action)
            actions.assign_first_slot(strip)
            track.name, strip.name, strip.extrapolation, animation.action = name, name, "HOLD_FORWARD", None


def remove(copies: Iterable[SkinnedCopy]) -> None:
    blocks: list[Any] = []
    for copy in copies:
        armature = copy.armature
        blocks += [block for obj in (armature, *copy.meshes) for block in (obj, obj.data)]
        blocks.append(armature.animation_data and armature.animation_data.action)
        blocks += [strip.action for strip in actions.all_strips_of(armature)]
    bpy.data.batch_remove([block for block in blocks if block])


def _add_bones(context: Context, armatures: Sequence[Object], recordings: Sequence[Recording]) -> None:
    """Adds all the bones in one visit to Edit Mode.

    It uses a temporary scene, so that the user's selection stays and nothing can stop the armatures being selected.
    """
    with timeline.scratch_scene("Bones", armatures) as scene:
        layer = scene.view_layers[0]
        with context.temp_override(scene=scene, view_layer=layer, active_object=armatures[0], area=None, region=None):
            layer.update()
            for armature in armatures:
                armature.select_set(True, view_layer=layer)
            layer.objects.active = armatures[0]
            bpy.ops.object.mode_set(mode="EDIT")
            for armature, recording in zip(armatures, recordings):
                skeleton: Any = armature.data
                for bone in recording.bones:
                    new = skeleton.edit_bones.new(bone.name)
                    new.tail = (0, bone.length, 0)
                    new.matrix = Matrix(bone.matrix.tolist())
                    new.parent = skeleton.edit_bones[bone.parent] if bone.parent else None
            bpy.ops.object.mode_set(mode="OBJECT")


def _needs_keys(path: str, values: Table, size: float) -> bool:
    # Rotations are always keyed.
    thresholds = {"location": MIN_CHANGE * size, "rotation_quaternion": -1, "scale": MIN_CHANGE}
    return bool(np.ptp(values, axis=0).max() > thresholds[path])


def _bone_channels(armature: Object, recording: Recording) -> dict[tuple[PoseBone, str], Table]:
    """Returns the values of each bone channel. Row 0 is the current pose, and the other rows are the frames."""
    rests, posed, channels = {}, {}, {}
    for bone, followed in zip(recording.bones, recording.matrices.swapaxes(0, 1)):
        name, pose_bone = bone.name, armature.pose.bones[bone.name]
        rests[name] = np.array(pose_bone.bone.matrix_local, float)
        posed[name] = followed @ np.linalg.pinv(bone.rest) @ rests[name]
        above = rests[bone.parent] @ np.linalg.inv(posed[bone.parent]) if bone.parent else np.eye(4)
        for path, values in _decompose(np.linalg.inv(rests[name]) @ above @ posed[name]).items():
            channels[pose_bone, path] = values
    return channels


def _decompose(bases: LocalMatrices) -> dict[str, Table]:
    scales = rot.length(bases[:, :3, :3].swapaxes(1, 2)) * np.sign(np.linalg.det(bases))[:, None]
    rotations = continuity.continuous(rot.nearest_rotation(bases[:, :3, :3]), rot.IDENTITY)
    return {"location": bases[:, :3, 3], "rotation_quaternion": rotations, "scale": scales}
