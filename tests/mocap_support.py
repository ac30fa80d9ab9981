"""Blender's own BVH importer as the oracle, and measures to compare a figure with it."""

import bpy
import numpy as np

from support import boxes, clear, curves, film, joints

SIDES = ("left", "right")
LIMBS = {"Arm": ("UpperArm", "LowerArm", "Hand"), "Leg": ("UpperLeg", "LowerLeg", "Foot")}
ENDS = [side + part for side in SIDES for parts in LIMBS.values() for part in parts]
SEGMENTS = [(side + a, side + b) for side in SIDES for a, b, c in LIMBS.values() for a, b in ((a, b), (b, c))]


def blender_import(path, up="Y", **options):
    forward = {"Y": "-Z", "Z": "Y"}[up]
    bpy.ops.import_anim.bvh(filepath=str(path), axis_up=up, axis_forward=forward, **options)
    return bpy.context.active_object


def bone_paths(rig, names, frames):
    """{part: (frames, 3)} for `names`, which gives each part's bone."""
    paths = {part: [] for part in names}
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        for part, name in names.items():
            paths[part].append(rig.matrix_world @ rig.pose.bones[name].head)
    return {part: np.array(points) for part, points in paths.items()}


def keyed_frames(root):
    return np.arange(1, len(curves(joints(root)["head"])) + 1)


def joint_matrices(root, frames):
    parts = joints(root)
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        matrices.append([np.array(joint.matrix_world) for joint in parts.values()])
    return dict(zip(parts, np.array(matrices, float).swapaxes(0, 1)))


def joint_paths(root, frames):
    return {part: matrices[:, :3, 3] for part, matrices in joint_matrices(root, frames).items()}


def direction_errors(ours, theirs):
    """The mean angle for each limb segment, in degrees, after the one turn about Z that fits best."""
    a, b = (np.array([paths[end] - paths[start] for start, end in SEGMENTS]) for paths in (ours, theirs))
    a, b = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (a, b))
    flat_a, flat_b = (v[..., 0] + 1j * v[..., 1] for v in (a, b))
    turned = flat_a * np.exp(1j * np.angle((flat_b * flat_a.conj()).sum()))
    cosines = (turned * flat_b.conj()).real + a[..., 2] * b[..., 2]
    return dict(zip((start for start, _ in SEGMENTS), np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean(1)))


def turn_between(a, b):
    """In degrees, between stacks of matrices."""
    cosines = (np.einsum("...ij,...ij->...", a[..., :3, :3], b[..., :3, :3]) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def planted_steps(actor, fps):
    """(side, frames) for each stretch over which the actor's ankle all but stands still, low down."""
    leg = sum(np.linalg.norm(actor[b] - actor[a], axis=-1).mean() for a, b in SEGMENTS[2:4])
    for side, other in (SIDES, SIDES[::-1]):
        ankle = actor[f"{side}Foot"] / leg
        still = np.linalg.norm(np.diff(ankle, axis=0), axis=-1) * fps < 0.15
        still &= ankle[1:, 2] < actor[f"{other}Foot"][1:, 2] / leg + 0.05
        for run in np.split(np.arange(len(still)), np.flatnonzero(np.diff(still)) + 1):
            if still[run[0]] and len(run) >= 3:
                yield side, np.append(run, run[-1] + 1)


def step_faults(root, actor, frames, fps):
    """For each step: how far the figure's foot drifts where it touches, and how far it is off the floor."""
    assert "leftFoot" in boxes(root)
    shot = film(root, frames, ["leftFoot", "rightFoot"])
    faults = []
    for side, run in planted_steps(actor, fps):
        corners = shot[f"{side}Foot"][run]
        # The foot may roll or pivot, so follow the point of its sole that is moving least.
        sole = corners[:, ::2]
        grid = np.array(
            [[(1 - u) * (1 - v), (1 - u) * v, u * (1 - v), u * v] for u in (0, 0.5, 1) for v in np.linspace(0, 1, 9)]
        )
        moves = np.diff(grid @ sole, axis=0)[..., :2]
        stillest = moves[np.arange(len(moves)), np.linalg.norm(moves, axis=-1).argmin(1)]
        faults.append((np.linalg.norm(stillest.cumsum(0), axis=-1).max(), np.abs(corners[..., 2].min(-1)).max()))
    return np.array(faults)


def through(ending, rig, folder, last_frame, skinned=False):
    """The rig after Blender has exported it in that format and imported it again."""
    if ending == "bvh":
        return rig
    scene, path = bpy.context.scene, str(folder / f"rig.{ending}")
    scene.frame_end = last_frame
    scene.frame_set(1)
    if skinned:
        bpy.ops.mesh.primitive_cube_add()
        skin = bpy.context.active_object
        skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
        for bone in rig.data.bones:
            skin.vertex_groups.new(name=bone.name).add([0], 1, "REPLACE")
    if ending == "fbx":
        bpy.ops.export_scene.fbx(
            filepath=path, bake_anim_simplify_factor=0, bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False
        )
    else:
        bpy.ops.export_scene.gltf(filepath=path)
    clear()
    (bpy.ops.import_scene.fbx if ending == "fbx" else bpy.ops.import_scene.gltf)(filepath=path)
    return next(obj for obj in scene.objects if obj.type == "ARMATURE")
