"""Poses on a region of the body, blends, and the small joints in saved poses."""

import json
import random
import shutil

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

from humangl_addon.core.anim.blending import blended
from humangl_addon.core.anim.pose import Pose
from humangl_addon.core.body.body import Region
from humangl_addon.core.body.presets import ADULT
from humangl_addon.scene.pose import saved_poses
from support import add, boxes, channels, corners, extent, joints, keys, limit_excess, select, turn_randomly

BODIES = ["MANNEQUIN", "ADULT", "CLASSIC"]


@pytest.fixture(autouse=True)
def no_saved_poses():
    shutil.rmtree(saved_poses.folder(), ignore_errors=True)
    yield
    shutil.rmtree(saved_poses.folder(), ignore_errors=True)


def turns(root):
    return {name: np.array(joint.matrix_basis.to_3x3()) for name, joint in joints(root).items()}


def posed(preset, pose):
    root = add(preset=preset)
    bpy.ops.humangl.apply_pose(pose=pose)
    return root


def is_in(region, name):
    is_low = name in ("hips", "torso") or name.endswith(("Leg", "Foot", "Toes"))
    return {
        "LEGS": is_low,
        "UPPER_BODY": not is_low,
        "LEFT_ARM": not is_low and name.startswith("left"),
        "RIGHT_ARM": not is_low and name.startswith("right"),
    }[region]


@pytest.mark.parametrize("preset", BODIES)
@pytest.mark.parametrize("region", ["UPPER_BODY", "LEGS", "LEFT_ARM", "RIGHT_ARM"])
def test_only_the_region_takes_the_pose(preset, region):
    whole, root = turns(posed(preset, "PUNCH")), posed(preset, "CHEER")
    before = turns(root)
    bpy.ops.humangl.apply_pose(pose="PUNCH", region=region)
    for name, turn in turns(root).items():
        assert turn == approx((whole if is_in(region, name) else before)[name], abs=1e-5), name
    assert extent(root)[0][2] == approx(0, abs=1e-5)


@pytest.mark.parametrize("preset", BODIES[:2])
def test_legs_sit_down_on_the_floor_under_hanging_arms(preset):
    root = posed(preset, "STAND")
    bpy.ops.humangl.apply_pose(pose="HUG_KNEES", region="LEGS")
    assert corners(boxes(root)["hips"])[:, 2].min() < 0.02
    assert extent(root)[0][2] == approx(0, abs=1e-3)


@pytest.mark.parametrize("preset", BODIES)
def test_a_blend_goes_part_of_the_way_and_stays_on_the_floor(preset):
    end = joints(posed(preset, "CROUCH"))["leftLowerLeg"].rotation_quaternion.copy()
    root = posed(preset, "STRETCH")
    start, before = joints(root)["leftLowerLeg"].rotation_quaternion.copy(), channels(joints(root).values())
    bpy.ops.humangl.apply_pose(pose="CROUCH", blend=0)
    assert channels(joints(root).values()) == before
    bpy.ops.humangl.apply_pose(pose="CROUCH", blend=0.3)
    assert joints(root)["leftLowerLeg"].rotation_quaternion[:] == approx(start.slerp(end, 0.3)[:], abs=1e-5)
    assert extent(root)[0][2] == approx(0, abs=1e-5)
    assert limit_excess(root) < 0.01


@pytest.mark.sweep
def test_each_figure_of_a_crowd_blends_from_its_own_pose():
    starts = ("SIT", "KICK", "LIE")
    alone, together = [], [posed("MANNEQUIN", start) for start in starts]
    for start in starts:
        alone.append(posed("MANNEQUIN", start))
        bpy.ops.humangl.apply_pose(pose="KNEEL", region="LEGS", blend=0.5)
    select(*together)
    bpy.ops.humangl.apply_pose(pose="KNEEL", region="LEGS", blend=0.5)
    for one, other in zip(alone, together):
        assert np.array(extent(one)) == approx(np.array(extent(other)), abs=1e-5)


def test_a_region_auto_keys_only_its_own_joints():
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    root = posed("ADULT", "STAND")
    bpy.context.scene.frame_set(10)
    bpy.ops.humangl.apply_pose(pose="STOP", region="RIGHT_ARM")
    keyed = {name for name, joint in joints(root).items() if 10 in set().union(*keys(joint).values())}
    assert keyed == {"rightUpperArm", "rightLowerArm", "rightHand"}


def test_clips_blend_with_a_weight_for_each_frame():
    rng, amounts = np.random.default_rng(0), np.linspace(0, 1, 4)
    rotations = rng.normal(size=(2, 4, len(ADULT.table), 4))
    rotations /= np.linalg.norm(rotations, axis=-1, keepdims=True)
    base, layer = Pose(ADULT, rotations[0], np.zeros((4, 3))), Pose(ADULT, rotations[1], np.ones((4, 3)))
    clip = blended(base, layer, ADULT.masks[Region.LEGS], amounts)
    assert clip.shift[:, 0] == approx(amounts)
    for frame, amount in enumerate(amounts):
        for name in ADULT.parts:
            start, end, found = (Quaternion(each.rotation(name)[frame]) for each in (base, layer, clip))
            assert abs(found.dot(start.slerp(end, amount * is_in("LEGS", name)))) == approx(1, abs=1e-5)


@pytest.mark.parametrize("by_file", [False, True])
def test_saved_and_copied_poses_hold_fingers_collarbones_and_toes(by_file):
    rng, source = random.Random(0), add(preset="MANNEQUIN")
    # The bust is no humanoid bone, so a pose does not hold it.
    for joint in (joint for name, joint in joints(source).items() if name != "bust"):
        turn_randomly(joint, rng)
    bpy.ops.humangl.save_pose(name="Odd")
    bpy.ops.humangl.copy_pose()
    other = add(preset="MANNEQUIN")
    bpy.ops.humangl.apply_pose(pose="Odd") if by_file else bpy.ops.humangl.paste_pose()
    assert all(turn == approx(turns(source)[name], abs=1e-5) for name, turn in turns(other).items())
    assert json.loads(saved_poses.files()[0].read_text())["format"] == 2


def test_a_format_1_pose_keeps_a_name_that_the_library_has_now():
    saved_poses.folder().mkdir(parents=True)
    fields = {"format": 1, "name": "Walk", "rotations": {"spine": [0.9659258, 0.258819, 0, 0]}}
    (saved_poses.folder() / "mine.json").write_text(json.dumps(fields))
    root = posed("MANNEQUIN", "Walk")
    assert np.degrees(joints(root)["spine"].rotation_quaternion.angle) == approx(30, abs=1e-3)
    assert joints(root)["leftIndexProximal"].rotation_quaternion.angle > 0.1
    bpy.ops.humangl.apply_pose(pose="WALK")
    assert np.degrees(joints(root)["spine"].rotation_quaternion.angle) < 10
    bpy.ops.humangl.save_pose(name="Walk", overwrite=True)
    bpy.ops.humangl.delete_pose(pose="Walk")
    assert saved_poses.files() == []
