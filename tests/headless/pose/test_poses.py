import json
import random
import shutil

import bpy
import numpy as np
import pytest
from mathutils import Vector
from pytest import approx

from humangl_addon.core.pose import thumbnail
from humangl_addon.core.pose.library import LIBRARY
from humangl_addon.scene.pose import saved_poses
from inside.stage import add_camera
from support import (
    CHILD,
    FRONT,
    LONG_LEGGED,
    add,
    bend,
    boxes,
    channels,
    corners,
    euler,
    extent,
    joints,
    keys,
    limit_excess,
    select,
    shaped,
    snapshot,
    turn_randomly,
    world,
)

ON_THE_FLOOR = {
    "SIT": ["leftFoot", "rightFoot"],
    "SIT_ON_FLOOR": ["hips", "leftFoot", "rightFoot"],
    "KNEEL": ["rightLowerLeg", "rightFoot", "leftFoot"],
    "CROUCH": ["leftFoot", "rightFoot"],
    "LIE": ["chest", "hips", "head", "leftFoot", "rightHand"],
    "GUARD": ["leftFoot", "rightFoot"],
}


@pytest.fixture(autouse=True)
def no_saved_poses():
    shutil.rmtree(saved_poses.folder(), ignore_errors=True)


def rotations(root):
    return np.array([joint.matrix_basis.to_3x3() for _, joint in sorted(joints(root).items())])


@pytest.mark.sweep
@pytest.mark.parametrize(
    "body",
    [{}, CHILD, LONG_LEGGED, {"arm_length": 1.5}, {"preset": "CLASSIC"}],
    ids=["adult", "child", "long-legged", "long-armed", "classic"],
)
def test_every_library_pose_is_within_the_limits_and_rests_on_the_floor(body):
    root = shaped(**body)
    for name in LIBRARY:
        bpy.ops.humangl.apply_pose(pose=name)
        assert limit_excess(root) < 0.01, name
        assert extent(root)[0][2] == approx(LIBRARY[name].lift * root.humangl.height, abs=1e-5), name
        for part in ON_THE_FLOOR.get(name, []) if "preset" not in body else []:
            assert corners(boxes(root)[part])[:, 2].min() < 0.025 * root.humangl.height, (name, part)


@pytest.mark.sweep
def test_thumbnails_show_different_figures():
    pictures = [thumbnail.render(pose, 32) for pose in LIBRARY.values()]
    assert all(0.05 < picture[..., 3].mean() < 0.5 for picture in pictures)
    assert len({picture.tobytes() for picture in pictures}) == len(LIBRARY)


def test_flipping_mirrors_the_figure_and_twice_is_the_identity():
    rng, root = random.Random(0), add()
    for joint in joints(root).values():
        turn_randomly(joint, rng)
    joints(root)["hips"].location = (0.2, 0.1, -0.3)
    before = {name: world(each) for name, each in boxes(root).items()}
    bpy.ops.humangl.flip_pose()
    assert world(boxes(root)["leftHand"])[:3, 3] == approx(before["rightHand"][:3, 3] * (-1, 1, 1), abs=1e-5)
    bpy.ops.humangl.flip_pose()
    assert all(world(each) == approx(before[name], abs=1e-5) for name, each in boxes(root).items())


def test_mirror_copies_the_clicked_side_and_reset_stands_the_figure_up():
    root = add()
    rest = channels(joints(root).values())
    bend(root, rightUpperArm=(-30, 60, 10), rightLowerArm=(-50, 0, 0), leftUpperArm=(5, 5, 5))
    right = world(joints(root)["rightHand"])[:3, 3]
    select(boxes(root)["rightHand"])
    bpy.ops.humangl.mirror_pose()
    assert world(joints(root)["leftHand"])[:3, 3] == approx(right * (-1, 1, 1), abs=1e-5)
    bpy.ops.humangl.apply_pose(pose="Sit on floor")
    bpy.ops.humangl.reset_pose()
    assert channels(joints(root).values()) == rest


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
@pytest.mark.parametrize("target", ["CURSOR", "CAMERA"])
def test_look_at(preset, target):
    root = add((1, 1, 0), preset=preset)
    root.rotation_euler.z = 0.4
    point = bpy.context.scene.cursor.location = add_camera(FRONT, (4, 0, 3), 3).location
    bpy.ops.humangl.look_at(target=target)
    head = world(boxes(root)["head"])
    facing, towards = -head[:3, 1], point - Vector(head[:3, 3])
    assert towards.angle(facing) < 1e-3
    bpy.context.scene.cursor.location = (0, 9, -9)
    bpy.ops.humangl.look_at(target="CURSOR")
    assert limit_excess(root) < 0.01


def test_drop_to_floor_moves_the_body_and_not_the_root():
    root = add((0, 0, 2))
    bend(root, hips=(70, 10, 0))
    bpy.ops.humangl.drop_to_floor()
    assert (extent(root)[0][2], root.location.z) == (approx(2, abs=1e-5), 2)


def test_copy_and_paste_between_figures_of_any_kind():
    source = add()
    bpy.ops.humangl.apply_pose(pose="RUN")
    bpy.ops.humangl.copy_pose()
    child, classic = shaped(**CHILD), add(preset="CLASSIC")
    select(child, classic)
    bpy.ops.humangl.paste_pose()
    assert rotations(child) == approx(rotations(source), abs=1e-5)
    for name in ("head", "leftLowerArm", "rightLowerLeg"):
        assert world(joints(classic)[name])[:3, :3] == approx(world(joints(source)[name])[:3, :3], abs=1e-5)
    assert (extent(child)[0][2], extent(classic)[0][2]) == approx((0, 0), abs=1e-5)


def test_keyed_poses_play_and_applying_a_pose_removes_no_key():
    root, poses = add(), {}
    for frame, name in ((1, "STAND"), (20, "SIT")):
        bpy.context.scene.frame_set(frame)
        bpy.ops.humangl.apply_pose(pose=name)
        bpy.ops.humangl.key_pose()
        poses[frame] = world(boxes(root)["leftHand"])
    before = [keys(joint) for joint in joints(root).values()]
    bpy.ops.humangl.apply_pose(pose="LIE")
    bpy.ops.humangl.reset_pose()
    assert [keys(joint) for joint in joints(root).values()] == before
    for frame, expected in poses.items():
        bpy.context.scene.frame_set(frame)
        assert world(boxes(root)["leftHand"]) == approx(expected, abs=1e-5)


def test_posing_is_auto_keyed():
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    root = add()
    for frame, height in ((1, 1.3), (5, 1.1)):
        bpy.context.scene.frame_set(frame)
        bpy.ops.humangl.reach(part="leftHand", target=(0.3, -0.3, height))
    keyed = {name: set().union(*keys(joint).values()) for name, joint in joints(root).items()}
    assert keyed == {name: {1} for name in keyed} | {"leftUpperArm": {1, 5}, "leftLowerArm": {1, 5}}


@pytest.mark.parametrize("name", ["Mine", "../é \\ 手: *?", "CON"])
def test_a_saved_pose_is_found_again_and_never_overwritten_unasked(name):
    first = add()
    bpy.ops.humangl.apply_pose(pose="GUARD")
    joints(first)["hips"].location.z += 0.5
    bpy.ops.humangl.save_pose(name=name)
    second = add()
    with pytest.raises(RuntimeError, match="already"):
        bpy.ops.humangl.save_pose(name=name.lower())
    bpy.ops.humangl.apply_pose(pose=name)
    assert world(boxes(second)["leftHand"]) == approx(world(boxes(first)["leftHand"]), abs=1e-5)
    (path,) = saved_poses.files()
    assert "extensions" not in path.parts
    bpy.ops.humangl.save_pose(name=name, overwrite=True)
    bpy.ops.humangl.delete_pose(pose=name)
    assert saved_poses.files() == []


GOOD = {"format": 1, "name": "Bow", "rotations": {"SPINE ": [0.9659258, 0.258819, 0, 0]}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_pose_file_as_people_save_it(encoding):
    saved_poses.folder().mkdir(parents=True)
    (saved_poses.folder() / "bow.JSON").write_text(f"\n{json.dumps(GOOD, indent=8)}\n\n", encoding, newline="\r\n")
    root = add()
    bpy.ops.humangl.apply_pose(pose="bow")
    assert np.degrees(joints(root)["spine"].humangl.rotation) == approx((30, 0, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not JSON"),
        ("[" * 9000, "not JSON"),
        (" " * 200_000, "larger than"),
        ("[]", "rotations"),
        (json.dumps(GOOD | {"format": 3}), "format"),
        (json.dumps(GOOD | {"rotations": {"tail": [1, 0, 0, 0]}}), "tail"),
        (json.dumps(GOOD | {"rotations": {"head": [1, 0, float("nan"), 0]}}), "four numbers"),
    ],
    ids=range(7),
)
def test_a_damaged_pose_file_names_the_cause(content, cause):
    saved_poses.folder().mkdir(parents=True)
    (saved_poses.folder() / "bad.json").write_text(content)
    add()
    before = snapshot()
    with pytest.raises(RuntimeError, match=rf"bad\.json.*{cause}"):
        bpy.ops.humangl.apply_pose(pose="bad.json")
    assert snapshot() == before


def test_auto_keyed_poses_do_not_alter_each_other():
    root = add()
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.ops.humangl.apply_pose(pose="T")
    standing = world(boxes(root)["leftFoot"])
    bpy.context.scene.frame_set(20)
    bpy.ops.humangl.apply_pose(pose="SIT")
    bpy.context.scene.frame_set(1)
    assert world(boxes(root)["leftFoot"]) == approx(standing, abs=1e-6)


def test_away_from_its_root_a_figure_keeps_its_place_and_heading():
    root = add()
    hips = joints(root)["hips"]
    bpy.ops.humangl.apply_pose(pose="WAVE")
    hips.location, hips.rotation_quaternion = (3, 2, 0), euler(0, 0, 125)
    waving = rotations(root)
    bpy.ops.humangl.copy_pose()
    for pose in ("GUARD", "LIE", "SIT", "WAVE"):
        bpy.ops.humangl.apply_pose(pose=pose)
    assert rotations(root) == approx(waving, abs=1e-5)
    bpy.ops.humangl.flip_pose()
    assert (*hips.location.xy, *hips.rotation_quaternion) == approx((3, 2, *euler(0, 0, 125)), abs=1e-5)
    assert world(joints(root)["leftHand"])[2, 3] > 1.5
    bpy.ops.humangl.flip_pose()
    assert rotations(root) == approx(waving, abs=1e-5)
    other = add()
    bpy.ops.humangl.paste_pose()
    assert joints(other)["hips"].rotation_quaternion[:] == approx((1, 0, 0, 0), abs=1e-5)


def test_reset_part_and_symmetric_edits_are_auto_keyed():
    root, scene = add(), bpy.context.scene
    left, right = (joints(root)[f"{side}UpperArm"] for side in ("left", "right"))
    bpy.ops.humangl.apply_pose(pose="T")
    bpy.ops.humangl.key_pose()
    for arm in (left, right):
        arm.keyframe_insert("scale")
    scene.tool_settings.use_keyframe_insert_auto = root.humangl.symmetric = True
    scene.frame_set(10)
    left.humangl.scale = (2, 2, 2)
    scene.frame_set(20)
    select(left)
    bpy.ops.humangl.reset_part()
    for arm in (left, right):
        assert keys(arm)["scale", 0] == {1: 1, 10: 2, 20: 1}
        assert keys(arm)["rotation_quaternion", 0][20] == 1


@pytest.mark.parametrize("seed", range(5))
def test_flipping_twice_is_the_identity_away_from_the_root_too(seed):
    rng, root = random.Random(seed), add()
    for joint in joints(root).values():
        turn_randomly(joint, rng)
    joints(root)["hips"].location = (3, -2, 0)
    before = rotations(root)
    bpy.ops.humangl.flip_pose()
    assert rotations(root) != approx(before, abs=0.1)
    bpy.ops.humangl.flip_pose()
    assert rotations(root) == approx(before, abs=1e-4)


def test_reset_stands_a_figure_with_scaled_hips_on_the_floor():
    root = add()
    joints(root)["hips"].scale = (1.5, 1.5, 1.5)
    bpy.ops.humangl.reset_pose()
    assert extent(root)[0][2] == approx(0, abs=1e-5)


def test_a_figure_that_lies_on_its_side_is_flipped_across_its_length():
    root = add()
    hips = joints(root)["hips"]
    hips.location, hips.rotation_quaternion = (3, 2, 0), euler(-90, 90, 30)
    centre, across = world(hips)[:3, 3], np.cross(world(hips)[:3, 2], (0, 0, 1))
    points = np.array([world(joints(root)[part])[:3, 3] for part in ("head", "leftHand")])
    reflected = points - 2 * np.outer((points - centre) @ across, across)
    bpy.ops.humangl.flip_pose()
    flipped = np.array([world(joints(root)[part])[:3, 3] for part in ("head", "rightHand")])
    assert flipped == approx(reflected, abs=1e-4)


def test_reset_stands_a_tilted_root_upright_and_keeps_its_heading():
    root = add((1, 2, 0))
    root.rotation_euler = (0.4, 0, 1.1)
    bpy.ops.humangl.reset_pose()
    assert root.rotation_euler[:] == approx((0, 0, 1.1), abs=1e-5) and root.location[:] == (1, 2, 0)
