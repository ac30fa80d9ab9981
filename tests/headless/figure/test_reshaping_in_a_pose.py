"""What touched the floor still does after a reshape, and a walk still does not skate."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support import add, curves, extent, film, joints, keys, select, slide, world

FEET = ("leftFoot", "rightFoot")


def soles(root, frames):
    return np.concatenate(list(film(root, frames, FEET).values()), axis=1)


@pytest.mark.parametrize("pose", ["SIT", "SIT_ON_FLOOR", "KNEEL", "CROUCH", "LIE"])
@pytest.mark.parametrize("change", ["child", "legs", "thigh"])
def test_a_posed_figure_stays_on_the_floor(pose, change):
    root = add((0, 0, 2))
    bpy.ops.humangl.apply_pose(pose=pose)
    if change == "child":
        bpy.ops.humangl.set_shape(shape="CHILD")
    elif change == "legs":
        root.humangl.leg_length = 1.3
    else:
        root.humangl.symmetric = True
        joints(root)["leftUpperLeg"].humangl.size = (0.14, 0.16, 0.6)
    assert extent(root)[0][2] == approx(2, abs=5e-4)


def test_a_figure_that_was_lifted_and_carried_off_stays_there():
    root = add()
    joints(root)["hips"].location = (3, 0, 1)
    root.humangl.height = 1.2
    assert (extent(root)[0][2], world(joints(root)["hips"])[0, 3]) == approx((1, 3), abs=1e-5)


@pytest.mark.parametrize("where", ["action", "strips"])
@pytest.mark.parametrize("change", ["height", "child"])
def test_a_walk_keeps_its_footing_and_a_linked_duplicate_keeps_its_own(change, where):
    other = add()
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=50)
    travel, before = curves(joints(other)["hips"], "location")[-1, 1], soles(other, range(1, 51))
    for animation in (joint.animation_data for joint in joints(other).values() if where == "strips"):
        animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
        animation.action = None
    bpy.ops.humangl.select_figure()
    bpy.ops.object.duplicate(linked=True)
    root = bpy.context.active_object
    if change == "height":
        root.humangl.height = 1.05
    else:
        bpy.ops.humangl.set_shape(shape="CHILD")
    after = soles(root, range(1, 51))
    assert after[..., 2].min(1) == approx(0, abs=0.002)
    assert slide(after) <= 0.002
    if change == "height":
        assert joints(root)["hips"].location.y == approx(0.6 * travel, rel=1e-4)
    assert soles(other, range(1, 51)) == approx(before, abs=1e-6)


def test_keyed_poses_each_stay_on_the_floor_and_an_unkeyed_one_is_kept():
    root = add()
    for frame, pose in ((1, "STAND"), (20, "SIT"), (40, "LIE")):
        bpy.context.scene.frame_set(frame)
        bpy.ops.humangl.apply_pose(pose=pose)
        bpy.ops.humangl.key_pose()
    bpy.ops.humangl.apply_pose(pose="KNEEL")
    knee, turns = joints(root)["rightLowerLeg"].rotation_quaternion[:], keys(joints(root)["rightLowerLeg"])
    bpy.ops.humangl.set_shape(shape="CHILD")
    assert extent(root)[0][2] == approx(0, abs=1e-4)
    assert (joints(root)["rightLowerLeg"].rotation_quaternion[:], keys(joints(root)["rightLowerLeg"])) == (knee, turns)
    for frame in (1, 20, 40):
        bpy.context.scene.frame_set(frame)
        assert extent(root)[0][2] == approx(0, abs=1e-4), frame


def test_a_figure_with_a_joint_missing_is_still_resized():
    root = add()
    bpy.data.objects.remove(joints(root)["leftLowerArm"])
    select(root)
    root.humangl.height = 1
    assert world(joints(root)["hips"])[2, 3] == approx(0.53)


@pytest.mark.parametrize("motion", ["WALK", "RUN"])
@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN"])
def test_baked_feet_stay_planted_through_any_change_of_proportions(preset, motion):
    def played():
        return np.concatenate(list(film(root, range(1, 41), (*FEET, "leftToes", "rightToes")).values()), axis=1)

    root = add(preset=preset)
    bpy.ops.humangl.animate(motion=motion, frame_start=1, frame_end=40)
    joints(root)["leftLowerLeg"].keyframe_insert("rotation_quaternion", frame=60)
    before, by_hand = played(), keys(joints(root)["leftLowerLeg"])
    for name, value in (("head_size", 1.5), ("leg_length", 0.75), ("hip_width", 1.4), ("leg_length", 1.2)):
        setattr(root.humangl, name, value)
        shown = world(joints(root)["leftFoot"])
        assert slide(played()) <= 0.002 and world(joints(root)["leftFoot"]) == approx(shown, abs=1e-4)
    assert all(keys(joints(root)["leftLowerLeg"])[name][60] == points[60] for name, points in by_hand.items())
    root.humangl.head_size = root.humangl.leg_length = root.humangl.hip_width = 1
    assert played() == approx(before, abs=0.002)
