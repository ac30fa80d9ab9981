"""Makes a skinned copy of a figure: one armature in a T-pose, and one rigidly weighted mesh."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, Context, Object
from mathutils import Matrix

from ...core.body.body import Part
from ...core.body.humanoid import label
from ...core.errors import HumanGLError
from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import LocalMatrices, ModelMatrices, Table
from ...core.math.channels import compose
from ...core.pose.humanoid_poses import on_body
from ...core.pose.library import LIBRARY
from ...core.pose.skeleton import Skeleton
from ..animation import keys, timeline
from ..animation.animating import require_size
from ..bulk_access import BulkAccess
from ..figure import figures
from ..figure.figures import Figure

SHEAR = 1e-3


@dataclass(frozen=True)
class Recording:
    """A figure's joints in the space of its root: now, and then on each of `frames`."""

    figure: Figure
    frames: range
    matrices: ModelMatrices
    warnings: list[str]


@dataclass(frozen=True)
class Skinned:
    armature: Object
    mesh: Object


def record(context: Context, figure: Figure) -> Recording:
    """Changes nothing, so that whatever it refuses leaves the scene as it was."""
    figure.require_whole()
    names = list(figure.body.parts)
    joints = BulkAccess([figure.joints[name] for name in names])
    frames = timeline.animated_frames(context.scene, joints.items)
    require_size(len(frames), 1)
    placement = np.array(figure.root.matrix_world, float)
    worlds = [joints.matrices("matrix_world")]
    with timeline.preserved(context):
        for frame in frames:
            context.scene.frame_set(frame)
            worlds.append(joints.matrices("matrix_world"))
    axes = rot.unit_columns(np.array(worlds)[..., :3, :3])
    for name, is_flat in zip(names, (np.abs(np.linalg.det(axes)) < 1e-6).any(0)):
        if is_flat:
            raise HumanGLError(f"The {label(name)} has a scale of zero, which a bone cannot pass on")
    shear = np.abs(axes.swapaxes(-1, -2) @ axes - np.eye(3)).max(axis=(0, 2, 3))
    warnings = [_shear_warning(figure, name) for name, amount in zip(names, shear) if amount > SHEAR][:1]
    skinned = set(figure.boxes.values())
    left_out = [member for member in figure.members if figures.role(member) == figures.BOX and member not in skinned]
    warnings += [f'"{box.name}" is a second copy of its part, and is left out' for box in left_out[:1]]
    warnings += [f'"{prop.name}" is not part of the figure, and is left out' for prop in figure.props[:1]]
    return Recording(figure, frames, np.linalg.inv(placement) @ np.array(worlds), warnings)


def build(context: Context, recording: Recording, collection: Collection) -> Skinned:
    figure = recording.figure
    body, rest = figure.body, _t_pose(figure)
    armature = bpy.data.objects.new(f"{figure.root.name} Rig", bpy.data.armatures.new(f"{figure.root.name} Rig"))
    collection.objects.link(armature)
    armature.matrix_world, armature.show_in_front = figure.root.matrix_world, True
    _add_bones(context, armature, figure, rest)
    mesh = _skin(collection, armature, figure, rest)

    placed = dict(zip(body.parts, recording.matrices.swapaxes(0, 1)))
    bones = {name: np.array(armature.pose.bones[name].bone.matrix_local, float) for name in body.parts}
    posed = {name: placed[name] @ np.linalg.inv(rest[name]) @ bones[name] for name in body.parts}
    present = []
    for name, part in body.parts.items():
        above = bones[part.parent] @ np.linalg.inv(posed[part.parent]) if part.parent else np.eye(4)
        bone = armature.pose.bones[name]
        for path, values in _channels(np.linalg.inv(bones[name]) @ above @ posed[name]).items():
            present.append((bone, path, values[0].tolist()))
            if recording.frames and (path == "rotation_quaternion" or np.ptp(values, axis=0).max() > 1e-5):
                keys.key_channel(armature, bone.path_from_id(path), np.array(recording.frames), values[1:])
    # Once the new keys have played, so that a pose that is not keyed shows too.
    context.view_layer.update()
    for bone, path, value in present:
        setattr(bone, path, value)
    return Skinned(armature, mesh)


def remove(skinned: Skinned) -> None:
    armature, mesh = skinned.armature, skinned.mesh
    action = armature.animation_data and armature.animation_data.action
    bpy.data.batch_remove([block for block in (armature, mesh, armature.data, mesh.data, action) if block])


def _shear_warning(figure: Figure, name: str) -> str:
    above = (obj for obj in figures.ancestors(figure.joints[name]) if np.ptp(np.abs(obj.scale[:])) > SHEAR)
    cause = next((f' by the uneven scale of "{obj.name}"' for obj in above), "")
    return f"The {label(name)} is sheared{cause}. Bones in game engines cannot hold that: change the Size instead"


def _t_pose(figure: Figure) -> dict[str, ModelMatrices]:
    """Without the user's own moves and scales, which the bones' channels carry."""
    body = figure.body
    offsets = np.array([figure.joints[name].delta_location for name in body.parts])
    skeleton = Skeleton(body, offsets, np.ones_like(offsets), np.tile(np.eye(4), (len(offsets), 1, 1)))
    return skeleton.joints(on_body(body, LIBRARY["T"].rotations))


def _bone_axes(part: Part) -> LocalMatrices:
    """A bone points along its Y. It keeps the joint's X where it can."""
    return compose(np.zeros(3), rot.between(rot.Y, part.direction), np.ones(3))


def _add_bones(context: Context, armature: Object, figure: Figure, rest: dict[str, ModelMatrices]) -> None:
    figures.select_only(context, [armature], armature)
    context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    skeleton: Any = armature.data
    edit_bones = skeleton.edit_bones
    for name, part in figure.body.parts.items():
        direction, size = _bone_axes(part), figures.data(figure.joints[name]).box_size
        # To the far end of the box.
        along = direction[:3, 1]
        offset = figure.boxes[name].delta_location[:] if name in figure.boxes else np.zeros(3)
        bone = edit_bones.new(name)
        bone.tail = (0, max(along @ offset + np.abs(along) @ size / 2, 1e-3), 0)
        bone.matrix = Matrix((rest[name] @ direction).tolist())
        bone.parent = edit_bones[part.parent] if part.parent else None
    bpy.ops.object.mode_set(mode="OBJECT")


def _skin(collection: Collection, armature: Object, figure: Figure, rest: dict[str, ModelMatrices]) -> Object:
    points: list[Any] = []
    faces, paints, groups = [], [], {}
    for name, box in figure.boxes.items():
        shape: Any = box.data
        matrix, first = Matrix(rest[name].tolist()) @ box.matrix_parent_inverse @ box.matrix_basis, len(points)
        points += [matrix @ vertex.co for vertex in shape.vertices]
        groups[name] = list(range(first, len(points)))
        faces += [[first + index for index in face.vertices] for face in shape.polygons]
        slots = [slot.material for slot in box.material_slots] or [None]
        paints += [slots[min(face.material_index, len(slots) - 1)] for face in shape.polygons]
    mesh = bpy.data.meshes.new(f"{figure.root.name} Skin")
    mesh.from_pydata(points, [], faces)
    materials = list(dict.fromkeys(paints))
    for material in materials:
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", [materials.index(paint) for paint in paints])
    skin = bpy.data.objects.new(mesh.name, mesh)
    collection.objects.link(skin)
    skin.parent = armature
    for name, indices in groups.items():
        skin.vertex_groups.new(name=name).add(indices, 1, "REPLACE")
    modifier: Any = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object = armature
    return skin


def _channels(bases: LocalMatrices) -> dict[str, Table]:
    scales = rot.length(bases[:, :3, :3].swapaxes(1, 2)) * np.sign(np.linalg.det(bases))[:, None]
    rotations = continuity.continuous(rot.nearest_rotation(bases[:, :3, :3]), rot.IDENTITY)
    return {"location": bases[:, :3, 3], "rotation_quaternion": rotations, "scale": scales}
