"""Turns the recording of a figure into one of the character that follows it."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.math import rotations as rot
from ...core.math.arrays import ModelMatrices, WorldMatrices
from ...core.math.channels import compose
from ..animation import timeline
from ..bulk_access import BulkAccess
from ..figure import characters
from ..figure.figures import Figure
from ..retarget import character_reading
from ..retarget.joint_sampling import current_world_matrix
from ..world import viewport_meshes
from ..world.viewport_meshes import MeshArrays
from . import bone_layout
from .bone_layout import Bone
from .recording import Recording


def with_character(context: Context, figure: Figure, recording: Recording, plays_timeline: bool) -> Recording:
    """Replaces the figure's bones with the character's, if it has one. The root bone and the props stay.

    On the timeline the bones are recorded as Blender plays them. In any other clip, each goes rigidly with its part.
    """
    if not (armature := characters.character_of(figure.root)):
        return recording
    character_reading.require_pose_position(armature)
    link = characters.link_of(armature)
    to_model, rows = np.array(link["to_model"]), {bone.name: row for row, bone in enumerate(recording.bones)}
    parents = _body_bones(armature)
    worlds = _played_bones(context, armature, recording.frames) if plays_timeline else None
    played = armature.evaluated_get(context.evaluated_depsgraph_get())
    root = replace(recording.bones[0], name=bone_layout.free_name(recording.bones[0].name, parents))
    bones, matrices = [root], [recording.matrices[:, 0]]
    # For each bone, this takes a point on it from the world as it is now to the rest pose.
    to_rest: dict[str, ModelMatrices] = {}
    # For each part, this has a bone that follows it, and the matrix from the part's rest pose to that bone's.
    holders: dict[str, tuple[str, ModelMatrices]] = {}
    for name, parent in parents.items():
        part, pose_bone = characters.part_of_bone(armature, name), played.pose.bones[name]
        scaled_rest = to_model @ np.array(pose_bone.bone.matrix_local)
        rest = compose(scaled_rest[:3, 3], rot.nearest_rotation(scaled_rest[:3, :3]), np.ones(3))
        to_rest[name] = scaled_rest @ np.linalg.pinv(np.array(played.matrix_world @ pose_bone.matrix))
        joint_to_rest = to_rest[name] @ current_world_matrix(figure.joints[part])
        length = pose_bone.bone.length * float(rot.length(scaled_rest[:3, 1]))
        bones.append(Bone(name, parent or root.name, rest, rot.IDENTITY, length))
        if worlds is None:
            matrices.append(recording.matrices[:, rows[part]] @ np.linalg.inv(joint_to_rest) @ rest)
        else:
            world = worlds[:, armature.pose.bones.find(name)]
            matrices.append(np.linalg.inv(recording.placement) @ world @ np.linalg.inv(scaled_rest) @ rest)
        holders.setdefault(part, (name, joint_to_rest @ np.linalg.inv(recording.bones[rows[part]].rest)))

    surfaces = _rigid_pieces(context, armature, to_rest)
    for bone in recording.bones[1:]:
        if bone.name not in recording.surfaces:
            continue
        holder, moved = _holder_of(recording, bone, holders) or (root.name, np.eye(4))
        if bone.name not in figure.joints:
            name = bone_layout.free_name(bone.name, {each.name for each in bones})
            bones.append(replace(bone, name=name, parent=holder, rest=moved @ bone.rest))
            matrices.append(recording.matrices[:, rows[bone.name]])
            holder = name
        surfaces.setdefault(holder, []).extend(each.transformed(moved) for each in recording.surfaces[bone.name])
    from_world = to_model @ np.linalg.inv(np.array(played.matrix_world))
    shown = characters.shown(characters.skinned_meshes_of(armature))
    skins = {skin: from_world @ np.array(skin.matrix_world) for skin in shown}
    return replace(
        recording, name=armature.name, bones=bones, surfaces=surfaces, matrices=np.stack(matrices, axis=1), skins=skins
    )


def _played_bones(context: Context, armature: Object, frames: range) -> WorldMatrices:
    """Returns the world matrices of all the pose bones. Row 0 is the current pose, and the rest are the frames."""

    def read(played: Object) -> WorldMatrices:
        return np.asarray(np.array(played.matrix_world) @ BulkAccess(list(played.pose.bones)).matrices("matrix"))

    current = read(armature.evaluated_get(context.evaluated_depsgraph_get()))
    with timeline.playback(context, [armature]) as play:
        return np.array([current, *(read(play(frame)[0]) for frame in frames)])


def _body_bones(armature: Object) -> dict[str, str | None]:
    """Returns each bone that the figure moves, with its parent among them. Controls and root bones are left out."""
    skeleton = character_reading.body_skeleton_of(armature)
    names = {joint: name for joint, name in enumerate(skeleton.names) if characters.part_of_bone(armature, name)}
    return {
        name: next((names[above] for above in skeleton.lineage(joint)[1:] if above in names), None)
        for joint, name in names.items()
    }


def _holder_of(
    recording: Recording, bone: Bone, holders: dict[str, tuple[str, ModelMatrices]]
) -> tuple[str, ModelMatrices] | None:
    """Returns the holder of the nearest part at or above this bone."""
    above = next((each for each in recording.bones if each.name == bone.parent), None)
    return holders.get(bone.name) or (_holder_of(recording, above, holders) if above else None)


def _rigid_pieces(context: Context, armature: Object, to_rest: dict[str, ModelMatrices]) -> dict[str, list[MeshArrays]]:
    """Returns the meshes that are parented to bones, such as a helmet, in the rest pose."""
    surfaces: dict[str, list[MeshArrays]] = {}
    with context.temp_override(area=None, region=None):
        shown = viewport_meshes.shown(context, set(characters.rigid_pieces_of(armature)))
    for piece, meshes in shown.items():
        bone: Any = armature.pose.bones.get(piece.parent_bone)
        chain = [bone, *bone.parent_recursive] if bone else []
        name = next((each.name for each in chain if each.name in to_rest), next(iter(to_rest)))
        surfaces.setdefault(name, []).extend(each.transformed(to_rest[name]) for each in meshes)
    return surfaces
