"""Landing on surfaces, pins, and the shots that the docs show."""

import bpy
import numpy as np
import pytest
from pytest import approx
from solid_checks import assert_solid

from inside import driver, shots
from support import add, boxes, corners, joints, keys, limit_excess, world

FLAT = np.cos(np.radians(3))


@pytest.fixture(autouse=True)
def window(quiet_window):
    yield
    bpy.context.scene.tool_settings.use_snap, bpy.context.scene.unit_settings.scale_length = False, 1


def bottom(root, *parts):
    return min(corners(boxes(root)[part])[:, 2].min() for part in parts)


def axis(root, part, column):
    return world(joints(root)[part])[:3, column]


def test_a_palm_leans_on_a_table():
    root = shots.table()
    assert bottom(root, "leftHand") == approx(shots.TABLE, abs=0.002) and axis(root, "leftHand", 0)[2] > FLAT
    assert bottom(root, "leftFoot", "rightFoot") == approx(0, abs=0.002) and limit_excess(root) < 0.05


def test_sitting_on_a_stool():
    root = shots.stool()
    assert bottom(root, "hips", "leftUpperLeg") == approx(shots.STOOL, abs=0.012)
    for foot in ("leftFoot", "rightFoot"):
        assert bottom(root, foot) == approx(0, abs=0.002) and axis(root, foot, 2)[2] > FLAT
        assert axis(root, foot, 3)[1] < axis(root, "hips", 3)[1] - 0.3


def test_climbing_a_ladder():
    root = shots.ladder()
    for part, rung in (("rightFoot", 0), ("leftFoot", 1), ("leftHand", 4), ("rightHand", 5)):
        assert bottom(root, part) == approx(shots.RUNGS[rung], abs=0.002), part
    assert limit_excess(root) < 0.05
    bpy.ops.humangl.set_hand(pose="Flat")
    assert_solid(root)


def test_a_handshake_lays_one_palm_on_the_other():
    near, far = shots.handshake()
    assert (shots.middle(near, "rightHand") - shots.middle(far, "rightHand")).length < 0.05
    assert axis(near, "rightHand", 0) @ axis(far, "rightHand", 0) < -0.9


def test_snapping_lands_a_sole_on_the_root_s_floor_and_a_palm_on_a_block_in_centimetres():
    scene = bpy.context.scene
    scene.unit_settings.scale_length, scene.tool_settings.use_snap = 0.01, True
    shots.block((30, -50, 0), (90, 30, 110))
    root = add()
    root.location.z = 20
    shots.look(1.2, -0.1, (0, 0, 100), 400)
    shots.pull(root, "rightFoot", (-25, -25, 20))
    shots.pull(root, "leftHand", (45, -20, 110))
    assert (bottom(root, "rightFoot"), bottom(root, "leftHand")) == approx((20, 110), abs=0.2)
    sole = (*shots.middle(root, "rightFoot")[:2], 20)
    assert driver.on_screen(sole) == approx(driver.on_screen((-25, -25, 20)), abs=1)
    assert axis(root, "rightFoot", 2)[2] > FLAT and axis(root, "leftHand", 0)[2] > FLAT


def test_a_pin_shows_and_is_one_undo_step(undo_point, screen):
    def is_red():
        pixels = screen().astype(int)
        return ((pixels[..., 0] > 230) & (pixels[..., 1:].max(-1) < 50)).sum() > 50

    root = add()
    shots.look(1.5, 0, (0, 0, 1))
    driver.area().spaces.active.overlay.show_overlays = True
    undo_point()
    assert not is_red()
    shots.pin(root, "leftHand")
    assert is_red()
    driver.tap("Z", ctrl=True)
    assert not is_red() and not joints(bpy.data.objects["Adult"])["leftHand"].humangl.pinned


def test_after_a_drag_the_joint_is_selected_and_i_keys_the_pose():
    root = add()
    shots.look(1.5, 0, (0, 0, 1))
    shots.pull(root, "leftHand", (0.5, 0, 1.3))
    assert bpy.context.selected_objects == [joints(root)["leftHand"]]
    driver.tap("I")
    assert keys(joints(root)["leftHand"]) and keys(joints(root)["leftUpperArm"])
