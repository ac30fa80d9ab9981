"""What a game engine needs: named clips from time zero, root motion, a whole humanoid and a T-pose."""

import json
import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from export_support import ENGINE_BONES, clip_seconds, document_of, fbx_values, imported_skin, make_armature
from pytest import approx
from skinned_rigs import Person

from support import add, bend, empty, joints, select, snapshot, world

ops = bpy.ops.humangl
POINTING_UP = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)])


def places(root, frames):
    played = {name: [] for name in joints(root)}
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        for name, joint in joints(root).items():
            played[name].append(joint.matrix_world.translation[:])
    return played


def bone_matrices(rig, name, frames):
    played = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        played.append(rig.matrix_world @ rig.pose.bones[name].matrix)
    return np.array(played)


def for_three_js(name, clips):
    """scripts/test.py plays the .glb of this name against these places."""
    path = Path(os.environ["HUMANGL_SCRATCH"], f"{name}.json")
    path.write_text(json.dumps({"fps": 24, "clips": clips}), encoding="utf-8")


def frame_counts(path):
    document = document_of(path)
    return {
        clip["name"]: round(24 * max(document["accessors"][each["input"]]["max"][0] for each in clip["samplers"]))
        for clip in document["animations"]
    }


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC", "MANNEQUIN"])
def test_every_body_has_the_same_humanoid_under_a_root(preset):
    add(preset=preset)
    bones = make_armature()[0].data.bones
    assert set(bones.keys()) >= ENGINE_BONES
    above = [bone.name for bone in bones["leftHand"].parent_recursive]
    assert above == ["leftLowerArm", "leftUpperArm", "leftShoulder", "chest", "spine", "hips", "root"]
    assert [bone.name for bone in bones if not bone.parent] == ["root"]
    assert np.array(bones["root"].matrix_local) == approx(POINTING_UP, abs=1e-6)
    assert bones["rightUpperArm"].head_local.x < bones["rightShoulder"].head_local.x < 0


def test_the_root_bone_takes_the_travel_and_leaves_the_sway():
    root, frames = add(), range(1, 49)
    ops.animate(motion="WALK", frame_start=1, frame_end=48)
    hips = np.array(places(root, frames)["hips"])
    played = bone_matrices(make_armature()[0], "root", frames)
    assert played[[0, -1], :2, 3] == approx(hips[[0, -1], :2], abs=1e-4)
    assert np.abs(played[:, :2, 3] - hips[:, :2]).max() < 0.05 and not played[:, 2, 3].any()
    assert np.ptp(played[12:-12, 0, 3]) < 0.3 * np.ptp(hips[:, 0])
    assert np.abs(played[:, :3, :3] - POINTING_UP[:3, :3]).max() < 1e-5


def test_the_root_bone_turns_and_climbs_but_does_not_jump():
    hips = joints(add())["hips"]
    hips.rotation_mode = "XYZ"
    for frame, height, turn in ((1, 0, 0), (20, 0, 0), (24, 0.5, 0), (28, 0, 0), (60, 0, 0), (90, 1, 2)):
        hips.location.z, hips.rotation_euler.z = height, turn
        hips.keyframe_insert("location", frame=frame)
        hips.keyframe_insert("rotation_euler", frame=frame)
    jumping, last = bone_matrices(make_armature()[0], "root", (24, 90))
    assert jumping == approx(POINTING_UP, abs=1e-4)
    assert last[:3, 0] == approx((np.cos(2), np.sin(2), 0), abs=1e-4) and last[2, 3] == approx(1, abs=1e-3)


@pytest.mark.parametrize(("preset", "motions"), [("ADULT", "WALK RUN"), ("MANNEQUIN", "IDLE WALK JUMP")])
def test_a_set_has_each_loop_by_name_at_the_origin(preset, motions):
    root, path = add((3, 2, 1), preset=preset), Path(os.environ["HUMANGL_SCRATCH"], f"{preset}.glb")
    root.rotation_euler.z, root.scale = 1, (1.1, 1.1, 1.1)
    ops.animate(motion="RUN", frame_start=1, frame_end=3)
    # The user's own names must not push ours aside.
    bpy.data.actions.new("Walk")
    before = snapshot(), len(bpy.data.actions)
    ops.export_figure(filepath=str(path), clips=set(motions.split()))
    assert (snapshot(), len(bpy.data.actions)) == before
    counts, expected = frame_counts(path), {}
    assert counts.keys() == set(motions.title().split()) and 20 < counts["Walk"] < 32
    root.location = root.rotation_euler = (0, 0, 0)
    for name, count in counts.items():
        ops.clear_animation()
        ops.animate(motion=name.upper(), frame_start=0, frame_end=count - 1, in_place=True)
        expected[name] = places(root, [*range(count), 0]) | {"root": [(0, 0, 0)] * count}
    for_three_js(preset, expected)


@pytest.mark.parametrize("clips", [set(), {"WALK", "RUN"}], ids=["own", "set"])
def test_an_fbx_names_its_clips_and_loads_in_its_t_pose(clips, tmp_path):
    root, path = add(), tmp_path / "Stroll.fbx"
    ops.animate(motion="WALK", frame_start=5, frame_end=30, in_place=True)
    hand = places(root, [5])["leftHand"][0]
    ops.export_figure(filepath=str(path), clips=clips)
    names = {each[1].split(b"\0")[0].decode() for each in fbx_values(path, b"AnimationStack")}
    assert names == ({"Walk", "Run"} if clips else {"Stroll"})
    assert {times[0] for (times,) in fbx_values(path, b"KeyTime")} == {0}
    rig = imported_skin(path).parent
    rig.animation_data.action = action = next(each for each in bpy.data.actions if "Run" not in each.name)
    if hasattr(action, "slots"):
        rig.animation_data.action_slot = action.slots[0]
    assert bone_matrices(rig, "leftHand", [0])[0, :3, 3] == approx(hand, abs=1e-3)
    bpy.ops.import_scene.fbx(filepath=str(path), use_anim=False)
    (still,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj != rig)
    for bone in still.pose.bones:
        assert np.array(bone.matrix_basis) == approx(np.eye(4), abs=1e-4), bone.name
    assert still.pose.bones["leftHand"].head.z == approx(still.pose.bones["leftUpperArm"].head.z, abs=1e-4)


def test_a_set_is_refused_for_several_figures(tmp_path):
    select(add(), add())
    with pytest.raises(RuntimeError, match="one figure, and 2 are selected"):
        ops.export_figure(filepath=str(tmp_path / "two.glb"), clips={"WALK"})


def test_beats_with_a_correction_export_as_they_play():
    empty("Mark", location=(1.5, -0.5, 0))
    root, path = add(), Path(os.environ["HUMANGL_SCRATCH"], "Shot.glb")
    ops.add_beat(kind="WALK", target="Mark")
    frames = range(1, root.humangl.beats[0].frame_end + 1)
    plain = places(root, [20])["leftHand"][0]
    bend(root, leftUpperArm=(0, -100, 0))
    ops.key_pose()
    expected = places(root, frames)
    assert expected["leftHand"][19][2] > plain[2] + 0.3 and world(joints(root)["hips"])[0, 3] > 1.4
    ops.export_figure(filepath=str(path))
    assert list(frame_counts(path)) == ["Shot"] and clip_seconds(path)[0] == 0
    for_three_js("Shot", {"Shot": expected})
    rig = imported_skin(path).parent
    for name in ("leftHand", "rightFoot"):
        played = bone_matrices(rig, name, range(len(frames)))[:, :3, 3]
        assert played == approx(np.array(expected[name]), abs=1e-3)


@pytest.mark.parametrize(("preset", "ending"), [("ADULT", "fbx"), ("CLASSIC", "glb"), ("MANNEQUIN", "glb")])
def test_an_export_reads_back_onto_a_figure(preset, ending, tmp_path):
    root, path = add(preset=preset), tmp_path / f"walk.{ending}"
    ops.animate(motion="WALK", frame_start=1, frame_end=30)
    expected = places(root, range(1, 31))
    ops.export_figure(filepath=str(path))
    rig = imported_skin(path).parent
    root = add(preset=preset)
    ops.retarget(source=rig.name)
    start = round(joints(root)["leftUpperLeg"].animation_data.action.frame_range[0])
    found = places(root, range(start, start + 30))
    for upper, lower in (("leftUpperArm", "leftLowerArm"), ("rightUpperLeg", "rightLowerLeg")):
        ours, theirs = (np.subtract(each[lower], each[upper]) for each in (found, expected))
        assert np.linalg.norm(ours - theirs, axis=1).mean() < np.radians(5) * np.linalg.norm(theirs[0])
    assert np.ptp(found["head"], axis=0)[1] == approx(np.ptp(expected["head"], axis=0)[1], rel=0.05)


def for_godot(path, loops, bones=None):
    """scripts/test.py imports the file into Godot. `bones` are the places at which root motion must leave them."""
    path.with_suffix(".godot.json").write_text(json.dumps({"loops": loops, "bones": bones or {}}), encoding="utf-8")


@pytest.mark.sweep
@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("who", ["boxes", "character", "turned"])
def test_godot_plays_a_directed_shot_with_root_motion(who, ending):
    root, path = add(preset="MANNEQUIN"), Path(os.environ["HUMANGL_SCRATCH"], f"{who}_{ending}.{ending}")
    if who == "character":
        person = Person(frozenset({"fingers"}), scale=0.01)
        ops.use_character(target=person.build().name)
    if who == "turned":
        root.location, root.rotation_euler.z = (2, 1, 0), 1
    for place in ((0, -3, 0), (2.5, -3, 0)):
        ops.add_beat(kind="WALK", target=empty("Mark", location=place).name)
    last = places(root, [root.humangl.beats[-1].frame_end])
    assert last["hips"][0][:2] == approx((2.5, -3), abs=0.03)
    ops.export_figure(filepath=str(path), engine="GODOT")
    # A game starts the clip wherever its own body stands.
    start = np.linalg.inv(world(root))
    names = {"head": "head", "leftFoot": "foot_l" if who == "character" else "leftFoot"}
    for_godot(
        path, {path.stem: False}, {bone: (start @ (*last[part][0], 1))[:3].tolist() for part, bone in names.items()}
    )


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_godot_gets_names_that_turn_looping_on(ending):
    add()
    path = Path(os.environ["HUMANGL_SCRATCH"], f"loops_{ending}.{ending}")
    ops.export_figure(filepath=str(path), clips={"WALK", "JUMP"}, engine="GODOT")
    for_godot(path, {"Walk": True, "Jump": False})
    assert b"Walk-loop" in path.read_bytes() and b"Jump-loop" not in path.read_bytes()


def test_unreal_gets_its_name_for_the_armature_and_no_object_is_renamed(tmp_path):
    empty("Armature")
    add()
    before = snapshot()
    ops.export_figure(filepath=str(tmp_path / "a.fbx"), engine="UNREAL")
    nulls = [each[1].split(b"\0")[0] for each in fbx_values(tmp_path / "a.fbx", b"Model") if each[2] == b"Null"]
    assert [name.lower() for name in nulls] == [b"armature"] and snapshot() == before
