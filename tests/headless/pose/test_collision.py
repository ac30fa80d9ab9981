"""Reach, library poses, gestures and new shapes keep the limbs out of things."""

import bpy
import numpy as np
import pytest
from pytest import approx
from solid_checks import Solids, assert_solid, deepest

from humangl_addon.core.pose.library import LIBRARY
from inside import furniture
from inside.stage import add_block
from support import add, channels, joints, select, shaped, world

ops = bpy.ops.humangl


def place(root, part):
    return world(joints(root)[part])[:3, 3]


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
def test_reach_stops_on_the_chest_unless_collision_is_off(preset):
    root = add(preset=preset)
    ops.reach(part="leftHand", target=(0, -0.03, 1.3))
    assert_solid(root)
    assert np.linalg.norm(place(root, "leftHand") - (0, -0.03, 1.3)) < 0.2
    root.humangl.use_collision = False
    ops.reach(part="leftHand", target=(0, -0.03, 1.3))
    assert deepest(root)[0] > 0.04


def test_reach_keeps_out_of_a_sheet_with_any_normal_and_out_of_another_figure():
    bpy.ops.mesh.primitive_plane_add(size=0.6, location=(0.3, -0.45, 1), rotation=(np.pi, 0, 0))
    other, root = add((-0.5, -0.35, 0)), add()
    ops.reach(part="leftHand", target=(0.25, -0.35, 1.01))
    ops.reach(part="rightHand", target=place(other, "spine"))
    lowest = Solids(root)
    assert lowest.deepest(without=[bpy.data.objects["Plane"]])[0] < 0.01
    heights = next(part for part in lowest.parts if part.part == "leftHand").points[:, 2]
    assert heights.min() > 0.995 or heights.max() < 1.005
    assert_solid(root, other, without=[bpy.data.objects["Plane"]])


def test_a_figure_inside_a_block_can_still_be_posed():
    add_block("Cube", (-1, -1, -1), (1, 1, 1.2))
    root = add()
    ops.reach(part="leftHand", target=(0.3, -0.3, 1.5))
    assert place(root, "leftHand") == approx((0.3, -0.3, 1.5), abs=1e-3)


def test_a_seated_figure_that_leans_forwards_keeps_its_hands_out_of_its_thighs():
    furniture.add_chair((0, -0.05, 0), 0)
    root = add(preset="MANNEQUIN")
    ops.apply_pose(pose="SIT")
    head = place(root, "head")
    ops.reach(part="head", target=head + np.array((0, -0.28, -0.1)))
    assert place(root, "head")[1] < head[1] - 0.22
    assert_solid(root)


def test_folded_arms_stay_out_of_a_heavier_body_and_a_resting_pose_is_left_alone():
    root = add(preset="MANNEQUIN")
    before = [row[1] for row in channels(joints(root).values())]
    root.humangl.height = 1.8
    assert [row[1] for row in channels(joints(root).values())] == before
    ops.apply_pose(pose="ARMS_FOLDED")
    ops.set_shape(shape="HEAVY")
    assert_solid(root)


@pytest.mark.sweep
@pytest.mark.parametrize("shape", ["DEFAULT", "WOMAN", "HEAVY"])
def test_library_poses_are_clear_of_the_body(shape):
    root = add(preset="MANNEQUIN")
    ops.set_shape(shape=shape)
    solids, depths = Solids(root), {}
    for name in LIBRARY:
        ops.apply_pose(pose=name)
        depths[name] = solids.deepest()
    too_deep = {name: found for name, found in depths.items() if found[0] > 0.01}
    assert not too_deep, str(too_deep)


@pytest.mark.sweep
def test_a_gesture_keeps_the_arms_out_of_a_thick_body():
    depths = []
    for use_collision in (False, True):
        root = shaped("MANNEQUIN", weight=1.5, use_collision=use_collision)
        select(root)
        ops.add_beat(kind="WAIT", seconds=3)
        ops.add_gesture(kind="POSE", pose="Arms Folded", frame_start=1, frame_end=60)
        bpy.context.scene.frame_set(30)
        depths.append(deepest(root)[0])
        ops.delete_figure()
    assert depths[0] > 0.025 and depths[1] < 0.01
