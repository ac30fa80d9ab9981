"""Motion capture on skeletons of many families, against the performance that they were written from."""

import random
import re

import bpy
import numpy as np
import pytest
from bvh_writer import Family, name_of, text, truth
from mocap_support import (
    ENDS,
    blender_import,
    direction_errors,
    joint_matrices,
    joint_paths,
    keyed_frames,
    step_faults,
    through,
    turn_between,
)
from pytest import approx

from support import (
    CHILD,
    add,
    clear,
    curves,
    empty,
    film,
    joints,
    keys,
    largest_turn,
    select,
    shaped,
    snapshot,
)


def written(family, folder, seed=0):
    path = folder / "clip.bvh"
    path.write_text(text(family, random.Random(seed)), encoding="utf-8")
    bpy.context.scene.render.fps = family.fps
    return str(path)


def play(family, folder, seed=0, **options):
    bpy.ops.humangl.import_bvh(filepath=written(family, folder, seed), **options)
    return bpy.context.active_object


@pytest.mark.parametrize("seed", range(60))
def test_any_family_of_skeleton(seed, tmp_path, capfd):
    family = Family.random(random.Random(seed))
    root = shaped(**CHILD) if seed % 2 else add()
    play(family, tmp_path, seed)
    report = dict(re.findall(r"(\w+) = (.+?)(?:,|$)", capfd.readouterr().out, re.MULTILINE))
    assert {part: report[part] for part in [*ENDS, "head"]} == {part: name_of(family, part) for part in [*ENDS, "head"]}

    first = int("calibration" in family.extras)
    expected = {part: matrices[first:] for part, matrices in truth(family).items()}
    frames = keyed_frames(root)[first:]
    ours, actor = joint_matrices(root, frames), {part: matrices[:, :3, 3] for part, matrices in expected.items()}
    assert max(direction_errors({part: m[:, :3, 3] for part, m in ours.items()}, actor).values()) < 5
    for part in ("head", "leftHand", "rightHand", "leftFoot", "rightFoot", "chest"):
        assert turn_between(ours[part], expected[part]).mean() < 12, part
    faults = step_faults(root, actor, frames, family.fps)
    assert len(faults) >= 2 and faults[:, 0].max() < 0.01 and faults[:, 1].max() < 0.002
    assert largest_turn(root) < 45


@pytest.mark.parametrize("rest", ["T", "down"])
def test_a_head_that_stays_turned_is_told_by_the_rest_pose(rest, tmp_path):
    # In its first quarter, the performance only ever looks to the left.
    family = Family(rest=rest, seconds=0.6)
    ours, expected = joint_matrices(play(family, tmp_path), range(1, 20)), truth(family)
    for part, parent in (("head", "chest"), ("leftHand", "leftUpperArm")):
        relative = [np.linalg.inv(m[parent]) @ m[part] for m in (ours, expected)]
        assert turn_between(*relative).max() < 4, part


def test_travel_is_scaled_starts_at_the_figure_and_can_be_switched_off(tmp_path):
    family, distances = Family(heading=2, floats_by=0.5), []
    for height in (1.75, 1):
        root = add((3, 4, 1), height=height)
        root.rotation_euler.z = np.pi / 2
        play(family, tmp_path)
        path = joint_paths(root, [1, 46])["hips"]
        bpy.context.scene.frame_set(1)
        assert path[0] == approx((3, 4, 1 + 0.51 * height), abs=0.03)
        assert path[1, 0] - 3 > 0.98 * np.linalg.norm(path[1] - path[0])
        distances.append(np.linalg.norm(path[1] - path[0]))
    assert distances[0] / distances[1] == approx(1.75, rel=0.01)
    play(family, tmp_path, travel=False)
    assert np.abs(curves(joints(root)["hips"], "location")[:, :2]).max() == 0


def test_it_keeps_its_duration_from_the_current_frame_and_goes_on_from_earlier_keys(tmp_path):
    root, path = add(), written(Family(fps=120), tmp_path)
    bpy.context.scene.render.fps = 24
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=49)
    bpy.context.scene.frame_set(50)
    bpy.ops.humangl.import_bvh(filepath=path)
    travel = keys(joints(root)["hips"])["location", 1]
    assert sorted(travel) == list(range(1, 50 + 37))
    assert travel[50] - travel[49] == approx(travel[49] - travel[48], abs=0.01) and travel[86] < travel[50] - 1.5


def test_a_jump_leaves_the_floor_and_comes_back(tmp_path):
    root = play(Family(motion="JUMP", seconds=2.2, floats_by=0.5), tmp_path)
    soles = film(root, keyed_frames(root), ["leftFoot"])["leftFoot"][..., 2].min(-1)
    assert soles.max() > 0.3 and soles.min() > -1e-4 and soles[[0, -1]] == approx(0, abs=1e-4)


def test_classic_plays_it_too(tmp_path):
    family, root = Family(), add(preset="CLASSIC")
    play(family, tmp_path)
    frames = keyed_frames(root)
    ours, expected = joint_matrices(root, frames), truth(family)
    for part in ("leftUpperArm", "rightLowerArm", "leftUpperLeg", "rightLowerLeg"):
        assert np.degrees(np.arccos((ours[part][:, :3, 2] * expected[part][:, :3, 2]).sum(-1))).mean() < 12, part
    soles = np.minimum(*(c[..., 2].min(-1) for c in film(root, frames, ["leftLowerLeg", "rightLowerLeg"]).values()))
    assert soles.min() > -1e-4 and soles.max() < 0.03


def test_the_user_can_correct_a_match(tmp_path):
    family = Family()
    root = play(family, tmp_path, matches=[{"name": "head", "joint": name_of(family, "chest")}])
    assert np.ptp(curves(joints(root)["head"]), axis=0).max() < 1e-4
    before = snapshot()
    for match, cause in (
        ({"name": "head", "joint": "Tail"}, "no joint called"),
        ({"name": "leftHand", "joint": "LeftForeArm"}, "are both at"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            play(family, tmp_path, matches=[match])
    assert snapshot() == before


@pytest.mark.parametrize("ending", ["bvh", "fbx", "glb"])
@pytest.mark.parametrize("rest", ["T", "scrambled"])
def test_an_imported_armature_agrees_with_the_direct_import(ending, rest, tmp_path):
    family = Family(rest=rest, extras={"collars", "toes", "buttocks"}, seconds=1.5)
    direct = play(family, tmp_path)
    frames = keyed_frames(direct)
    expected = joint_matrices(direct, frames)
    clear()
    rig = through(ending, blender_import(tmp_path / "clip.bvh", global_scale=0.01), tmp_path, len(frames))
    select()
    bpy.context.scene.frame_set(1)
    bpy.ops.humangl.retarget(source=rig.name)
    root = bpy.context.active_object
    assert (bpy.context.scene.frame_current, len(keyed_frames(root))) == (1, len(frames))
    errors = {part: turn_between(ours, expected[part]).max() for part, ours in joint_matrices(root, frames).items()}
    assert max(errors.values()) < 2, errors


@pytest.mark.parametrize("cause", ["no armature called", "not an armature", "has no animation", "not a humanoid"])
def test_retarget_says_what_is_wrong(cause):
    bpy.ops.object.armature_add()
    if "humanoid" in cause:
        bpy.context.active_object.keyframe_insert("location")
    source = {"no armature called": "Nobody", "not an armature": empty().name}.get(cause, "Armature")
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.retarget(source=source)
    assert snapshot() == before


def lying(content):
    """The same file with the actor on their back, by a turn of the still root."""
    header, rows = content.split("Frame Time: 0.0333333\n")
    channels = re.search(r"CHANNELS 3 (.*)", header)[1].split()
    turn = " ".join("-90" if channel == "Xrotation" else "0" for channel in channels)
    return header + "Frame Time: 0.0333333\n" + re.sub(r"(?m)^(\S+ ){3}", turn + " ", rows)


def test_a_clip_that_lies_down_throughout_goes_by_its_rest_pose_unless_told(tmp_path):
    family = Family(motion="IDLE", extras={"root", "toes"}, floats_by=-1)
    (tmp_path / "lying.bvh").write_text(lying(text(family, random.Random(0))))
    for up, head_height in (("AUTO", 0.1), ("-Z", 1.55)):
        select()
        bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "lying.bvh"), up=up)
        assert joint_paths(bpy.context.active_object, [1])["head"][0, 2] == approx(head_height, abs=0.1)


def test_a_rig_with_control_bones_and_a_flat_hierarchy(tmp_path):
    family = Family()
    rig = blender_import(written(family, tmp_path), global_scale=0.01)
    copy = rig.copy()
    copy.data = rig.data.copy()
    copy.animation_data_clear()
    bpy.context.scene.collection.objects.link(copy)
    select(copy)
    bpy.ops.object.mode_set(mode="EDIT")
    bones, followers = copy.data.edit_bones, [bone.name for bone in rig.data.bones]
    for side in ("Left", "Right"):
        bones[f"{side}UpLeg"].parent = bones[f"{side}Shoulder"].parent = control = None
        for name in (f"{side}UpLeg", f"{side}Leg", f"{side}Foot"):
            parent, control = control, bones.new(f"{name} control")
            control.head, control.tail, control.parent, control.use_deform = (
                bones[name].head * 1.2,
                bones[name].tail * 1.2,
                parent,
                False,
            )
    bpy.ops.object.mode_set(mode="OBJECT")
    for name in followers:
        constraint = copy.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = rig, name
    bpy.ops.humangl.retarget(source=copy.name)
    root, expected = bpy.context.active_object, truth(family)
    ours = joint_matrices(root, keyed_frames(root))
    assert max(turn_between(ours[part], expected[part]).mean() for part in ("hips", "chest", "head", *ENDS)) < 12


def test_a_dog_is_no_humanoid(tmp_path):
    def limb(x):
        return (
            "".join(f"JOINT a {{ OFFSET {o} CHANNELS 1 Xrotation " for o in (f"{x} 0 0", "0 -3 0", "0 -3 0")) + "} } } "
        )

    front = f"JOINT b {{ OFFSET 0 0 8 CHANNELS 1 Xrotation {limb(1)} {limb(-1)} }}"
    hierarchy = f"HIERARCHY ROOT c {{ OFFSET 0 6 0 {limb(1)} {limb(-1)} {front} }}"
    (tmp_path / "dog.bvh").write_text(f"{hierarchy} MOTION Frames: 1 Frame Time: 0.1\n{'5 ' * 13}\n")
    with pytest.raises(RuntimeError, match="four legs"):
        bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "dog.bvh"))


def test_a_straight_run_far_from_a_still_root_is_found_and_stays_straight():
    source = add()
    bpy.ops.humangl.animate(motion="RUN", frame_start=1, frame_end=130, speed=2)
    bpy.ops.humangl.make_armature()
    rig, root = bpy.context.active_object, add()
    bpy.ops.humangl.retarget(source=rig.name)
    ours, theirs = (curves(joints(each)["hips"], "location")[-1] for each in (root, source))
    assert theirs[1] < -25 and ours[1] == approx(theirs[1], rel=0.01) and abs(ours[0]) < 0.02 * abs(ours[1])
