"""A motion that goes on from keys that are not a tidy gait, and motion at another Unit Scale."""

import random

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text
from pytest import approx

from support import FRONT, add, bend, curves, extent, eye, film, joints, look, rotate, world


def animate(motion, first, last):
    bpy.ops.humangl.animate(motion=motion, frame_start=first, frame_end=last)


@pytest.mark.parametrize("first", [101, 102])
@pytest.mark.parametrize("motion", ["WALK", "IDLE", "JUMP"])
def test_the_jump_at_a_seam_is_not_read_as_speed(motion, first):
    root = add()
    animate("WALK", 1, 250)
    animate("IDLE", 50, 100)
    animate(motion, first, 250)
    hips = curves(joints(root)["hips"], "location")
    assert np.linalg.norm(np.diff(hips[first - 2 :], axis=0), axis=1).max() * 24 < 3


@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN", "CLASSIC"])
@pytest.mark.parametrize(("motion", "most_change"), [("WALK", 0.012), ("RUN", 0.028)])
def test_the_hips_do_not_pop_at_any_moment_of_a_stop(preset, motion, most_change):
    root = add(preset=preset, height=1.75)
    for last in range(36, 50, 2):
        bpy.ops.humangl.clear_animation()
        animate(motion, 1, last)
        animate("IDLE", last + 1, last + 30)
        heights = curves(root.children[0], "location")[last - 2 :, 2]
        assert np.abs(np.diff(heights, 2)).max() < most_change, last


@pytest.mark.parametrize("use_limits", [False, True])
def test_a_joint_that_was_keyed_past_its_limit_eases_back(use_limits):
    root = add()
    root.humangl.use_limits = use_limits
    bend(root, head=(0, 0, 100))
    bpy.ops.humangl.key_pose()
    animate("WALK", 2, 40)
    turns = np.degrees(2 * np.arcsin(curves(joints(root)["head"])[:, 3]))
    assert turns[1] > 95 and np.abs(np.diff(turns)).max() < 18 and abs(turns[-1]) < 5


def test_orbit_circles_a_figure_that_has_walked_off():
    root = add((1, 0, 0))
    animate("WALK", 1, 100)
    bpy.context.scene.frame_set(100)
    spot = world(joints(root)["hips"])[:3, 3] * (1, 1, 0)
    view = look(FRONT, spot)
    rotate("ORBIT", (50 * np.pi, 0))
    assert spot[1] < -5 and eye(view)[:] == approx(spot + np.array((-10, 0, 0)), abs=1e-3)


@pytest.mark.parametrize("unit", [0.01, 0.001, 10])
@pytest.mark.parametrize("action", ["WALK", "JUMP", "pose", "capture", "child"])
def test_any_unit_scale_gives_the_same_in_real_metres(action, unit, set_for_test, tmp_path, no_variation):
    results, scene = [], bpy.context.scene
    (tmp_path / "walk.bvh").write_text(text(Family(), random.Random(0)))
    for metres in (1, unit):
        set_for_test(scene.unit_settings, "scale_length", metres)
        scene.frame_set(1)
        # The first figure is solid, and would be a giant around the second one.
        for obj in list(scene.objects):
            bpy.data.objects.remove(obj)
        if action == "capture":
            bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "walk.bvh"))
            root = bpy.context.active_object
        else:
            root = add()
            assert (root.humangl.height, extent(root)[1][2]) == approx((1.75 / metres,) * 2, rel=1e-5)
        if action in ("WALK", "JUMP"):
            animate("RUN", 1, 20)
            animate(action, 21, 80)
        elif action != "capture":
            bpy.ops.humangl.apply_pose(pose="SIT_ON_FLOOR")
            bpy.ops.humangl.reach(part="leftHand", target=np.array((0.3, -0.3, 0.6)) / metres)
        if action == "child":
            bpy.ops.humangl.set_shape(shape="CHILD")
        results.append(metres * np.array(list(film(root, range(1, 81, 6)).values())))
    assert results[1] == approx(results[0], abs=1e-3)
