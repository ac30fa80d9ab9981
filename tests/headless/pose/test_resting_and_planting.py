"""Figures rest on what is below them, pins last, and feet stay planted between keys."""

import bpy
import numpy as np
import pytest
from pytest import approx
from random_rigs import Rig

from support import add, boxes, corners, extent, fcurves, joints, limit_excess, select, world


def block(root, low, high):
    bpy.ops.mesh.primitive_cube_add(size=1, location=np.add(low, high) / 2, scale=np.subtract(high, low))
    made = bpy.context.active_object
    select(root)
    return made


def bottom(root, *parts):
    bpy.context.view_layer.update()
    return min(corners(box)[:, 2].min() for part, box in boxes(root).items() if part in parts or not parts)


def test_pins_survive_duplicate_and_another_body():
    root = add()
    bpy.ops.humangl.toggle_pin(joint=joints(root)["leftHand"].name)
    bpy.ops.humangl.set_body(preset="MANNEQUIN")
    bpy.ops.humangl.copy_figure()
    pinned = lambda: [obj.humangl.part for obj in bpy.data.objects if obj.humangl.pinned]  # noqa: E731
    assert pinned() == ["leftHand"] * 2
    bpy.ops.humangl.unpin_all()
    assert pinned() == ["leftHand"] and joints(root)["leftHand"].humangl.pinned


@pytest.mark.parametrize("top", [-0.5, 0.3])
def test_a_figure_rests_on_a_platform_and_not_on_a_ceiling_or_its_own_prop(top):
    root = add()
    block(root, (-2, -2, -1), (2, 2, top))
    block(root, (-2, -2, 2.4), (2, 2, 2.5))
    block(root, (-1, -1, 0.35), (1, 1, 0.4)).parent = root
    bpy.ops.humangl.drop_to_floor()
    assert bottom(root) == approx(top, abs=1e-4)
    for pose in ("CROUCH", "SIT", "STAND"):
        bpy.ops.humangl.apply_pose(pose=pose)
        assert bottom(root) == approx(top, abs=1e-4)
    bpy.ops.humangl.copy_pose()
    bpy.ops.humangl.paste_pose()
    assert bottom(root) == approx(top, abs=1e-4)


def test_a_figure_in_the_default_cube_stays_on_its_root():
    root = add()
    block(root, (-1, -1, -1), (1, 1, 1))
    bpy.ops.humangl.apply_pose(pose="STAND")
    assert bottom(root) == approx(0, abs=1e-4)


@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN"])
@pytest.mark.parametrize("seat", [0.2, 0.35, 0.8])
def test_sit_fits_a_seat(preset, seat):
    root = add(preset=preset)
    block(root, (-0.2, -0.1, 0), (0.2, 0.2, seat))
    for _ in range(2):
        bpy.ops.humangl.apply_pose(pose="SIT")
        assert bottom(root, "hips", "leftUpperLeg") == approx(seat, abs=0.025)
        assert bottom(root) == approx(0, abs=0.002) if seat < 0.5 else bottom(root) > 0.2
        assert limit_excess(root) < 0.05


@pytest.mark.parametrize("preset", ["CLASSIC", "ADULT", "MANNEQUIN"])
def test_feet_stay_on_the_floor_between_keys_that_stay_as_they_were(preset):
    root, scene, keyed = add(preset=preset), bpy.context.scene, {}

    def key(frame, pose):
        scene.frame_set(frame)
        bpy.ops.humangl.apply_pose(pose=pose)
        keyed[frame] = [world(joint) for joint in joints(root).values()]
        bpy.ops.humangl.key_pose()

    def generated():
        knee = fcurves(joints(root)["leftLowerLeg"])
        return {int(key.co.x) for curve in knee for key in curve.keyframe_points if key.type == "GENERATED"}

    key(1, "STAND")
    key(13, "CROUCH")
    key(13, "CROUCH")
    assert generated() == set(range(2, 13))
    key(7, "CROUCH")
    assert generated() == set(range(2, 7))
    for frame in range(1, 14):
        scene.frame_set(frame)
        assert bottom(
            root, *(part for part in joints(root) if "Leg" in part or "Foot" in part or "Toes" in part)
        ) == approx(0, abs=0.003)
        if frame in keyed:
            assert np.array([world(joint) for joint in joints(root).values()]) == approx(
                np.array(keyed[frame]), abs=1e-5
            )
    key(7, "STAND")
    assert generated() == set(range(8, 13))


def test_a_character_in_the_same_place_is_nothing_to_rest_on():
    armature, root = Rig().armature(), add()
    block(root, (-0.5, -0.5, 0.1), (0.5, 0.5, 0.3)).parent = armature
    bpy.ops.humangl.apply_pose(pose="Kneel")
    assert extent(root)[0][2] == pytest.approx(0, abs=1e-4)
