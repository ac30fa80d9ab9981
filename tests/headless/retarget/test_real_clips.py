"""Four real captures. They are other people's, so they are not in the project: $HUMANGL_CLIPS names their folder."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from mocap_support import (
    ENDS,
    blender_import,
    bone_paths,
    direction_errors,
    joint_matrices,
    joint_paths,
    keyed_frames,
    step_faults,
    through,
    turn_between,
)

from support import CHILD, clear, film, largest_turn, select, shaped

MIXAMO = ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
# The up axis, the frame time, the first real frame, and each side's limb joints.
CLIPS = {
    "cmu_cgspeed_walk": ("Y", 0.0083333, 2, MIXAMO),
    "cmu_alt_jumping_jacks": ("Y", 0.03333, 1, ("Shoulder", "Elbow", "Wrist", "Hip", "Knee", "Ankle")),
    "fair_zup_dab": ("Z", 0.0333333, 1, MIXAMO),
    "rokoko_dance": ("Y", 0.01, 1, MIXAMO),
}


def path_of(name):
    path = Path(os.environ.get("HUMANGL_CLIPS", ""), f"{name}.bvh")
    if not path.is_file():
        pytest.skip("$HUMANGL_CLIPS does not name a folder with the real clips")
    return str(path)


@pytest.mark.sweep
@pytest.mark.parametrize("name", CLIPS)
def test_limbs_point_as_in_blender_s_importer_and_feet_stay_planted(name):
    path, (up, frame_time, first, names) = path_of(name), CLIPS[name]
    rig, actor = blender_import(path, up), None
    for body in ({}, CHILD):
        bpy.context.scene.frame_set(1)
        root = shaped(**body)
        bpy.ops.humangl.import_bvh(filepath=path)
        frames = keyed_frames(root)
        bones = dict(zip(ENDS, (side + bone for side in ("Left", "Right") for bone in names)))
        actor = actor or bone_paths(rig, bones, np.maximum(1 + (frames - 1) / 24 / frame_time, first))
        assert max(direction_errors(joint_paths(root, frames), actor).values()) < 5
        drift, gap = step_faults(root, actor, frames, 24).max(0)
        assert drift < 0.01 and gap < 0.002
        assert largest_turn(root) < 90


def test_the_walk_lasts_2_3_seconds_and_its_t_pose_causes_no_pop():
    bpy.ops.humangl.import_bvh(filepath=path_of("cmu_cgspeed_walk"))
    root = bpy.context.active_object
    assert (len(keyed_frames(root)) - 1) / 24 == pytest.approx(2.3, abs=0.03)
    steps = np.linalg.norm(np.diff(film(root, range(1, 9), ["leftHand"])["leftHand"].mean(1), axis=0), axis=-1)
    assert steps[0] < 1.2 * steps[1:].max()


def test_the_floating_dance_comes_down_to_the_floor():
    bpy.ops.humangl.import_bvh(filepath=path_of("rokoko_dance"))
    feet = film(bpy.context.active_object, range(1, 241), ["leftFoot", "rightFoot"])
    soles = np.minimum(*(corners[..., 2].min(-1) for corners in feet.values()))
    assert soles.min() > -0.002 and soles.reshape(-1, 24).min(-1).max() < 0.03


@pytest.mark.parametrize(("ending", "skinned"), [("fbx", True), ("fbx", False), ("glb", False)])
def test_through_fbx_and_gltf(ending, skinned, tmp_path):
    path = path_of("cmu_alt_jumping_jacks")
    bpy.context.scene.render.fps = 30
    bpy.ops.humangl.import_bvh(filepath=path)
    frames = keyed_frames(bpy.context.active_object)
    expected = joint_matrices(bpy.context.active_object, frames[::4])
    clear()
    rig = through(ending, blender_import(path), tmp_path, len(frames), skinned)
    select()
    bpy.ops.humangl.retarget(source=rig.name)
    ours = joint_matrices(bpy.context.active_object, frames[::4])
    for part in ours:
        # An FBX file with no mesh has no rest pose, and so not the same neutral for the head and the hands.
        if ending == "fbx" and not skinned and part.endswith(("neck", "head", "Hand", "LowerArm")):
            along = (ours[part][:, :3, 2] * expected[part][:, :3, 2]).sum(-1)
            assert not part.endswith("LowerArm") or along.min() > np.cos(np.radians(2))
        else:
            assert turn_between(ours[part], expected[part]).max() < 2, part


def test_the_climb_keeps_its_78_cm_and_comes_down_again():
    bpy.ops.humangl.import_bvh(filepath=path_of("cmu_climb"))
    feet = film(bpy.context.active_object, range(1, 900, 12), ["leftFoot", "rightFoot"])
    soles = np.minimum(*(corners[..., 2].min(-1) for corners in feet.values()))
    assert soles.max() == pytest.approx(0.78, abs=0.04) and soles[[0, 30, -1]] == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize(
    ("name", "bones", "bound"),
    [
        ("KayKit_Knight.glb", "upperarm.{s} lowerarm.{s} wrist.{s} upperleg.{s} lowerleg.{s} foot.{s}", 8),
        (
            "AnimationLibrary_Godot_Standard.gltf",
            "DEF-upper_arm.{S} DEF-forearm.{S} DEF-hand.{S} DEF-thigh.{S} DEF-shin.{S} DEF-foot.{S}",
            5,
        ),
    ],
)
@pytest.mark.sweep
def test_every_action_of_the_game_rigs(name, bones, bound):
    """$HUMANGL_RIGS names their folder."""
    path = Path(os.environ.get("HUMANGL_RIGS", ""), name)
    if not path.is_file():
        pytest.skip("$HUMANGL_RIGS does not name a folder with the real rigs")
    earlier = set(bpy.data.actions)
    bpy.ops.import_scene.gltf(filepath=str(path))
    rig = next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    names = dict(zip(ENDS, (bone.format(s=side, S=side.upper()) for side in "lr" for bone in bones.split())))
    for track in list(rig.animation_data.nla_tracks):
        rig.animation_data.nla_tracks.remove(track)
    # The skin still has its weights, and plays far sooner.
    for modifier in (modifier for obj in bpy.context.scene.objects for modifier in obj.modifiers):
        modifier.show_viewport = False
    actions, root = sorted(set(bpy.data.actions) - earlier, key=lambda action: action.name), shaped()
    assert len(actions) > 40
    for action in actions:
        rig.animation_data.action = action
        if hasattr(action, "slots"):
            rig.animation_data.action_slot = action.slots[0]
        bpy.context.scene.frame_set(1)
        bpy.ops.humangl.retarget(source=rig.name)
        frames = keyed_frames(root)
        actor = bone_paths(rig, names, frames - 1 + int(action.frame_range[0]))
        errors = np.reshape(list(direction_errors(joint_paths(root, frames), actor).values()), (2, 2, 2)).mean((0, 2))
        heights = np.min([corners[..., 2].min(1) for corners in film(root, frames).values()], axis=0)
        assert errors[0] < 5 and errors[1] < bound, action.name
        assert -0.002 < heights.min() < 0.005, action.name
        assert not action.name.startswith("Walk") or np.mean(heights < 0.005) > 0.85, action.name
        bpy.ops.humangl.clear_animation()
