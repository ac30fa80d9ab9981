"""A bake or an import joins the keys on either side of it."""

import random

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text
from pytest import approx

from humangl_addon.core.actions.quick_plans import QuickMotion
from humangl_addon.scene.directing import quick_motions
from humangl_addon.scene.figure.figures import figure_of
from support import add, bend, curves, film, joints, largest_turn


def animate(root, motion, first, last, **settings):
    """Returns the warnings."""
    frames, figures = range(first, last + 1), [figure_of(root)]
    return quick_motions.animate(
        bpy.context, figures, QuickMotion(motion, **settings), frames, None, lambda _: None
    ).warnings


def longest_move(root, frames):
    return max(np.linalg.norm(np.diff(points, axis=0), axis=-1).max() for points in film(root, frames).values())


@pytest.mark.parametrize(("motion", "settings"), [("IDLE", {}), ("WALK", {"stride": 0.8})])
def test_a_bake_blends_into_later_keys_and_leaves_them_alone(motion, settings):
    root = add()
    animate(root, "WALK", 1, 90, in_place=not settings)
    before = curves(joints(root)["leftUpperLeg"])
    assert animate(root, motion, 20, 60, **settings) == []
    assert curves(joints(root)["leftUpperLeg"])[60:] == approx(before[60:])
    assert largest_turn(root) < 35 and longest_move(root, range(56, 64)) < 0.25


def test_later_keys_that_are_metres_away_are_reported():
    root = add()
    animate(root, "WALK", 1, 120)
    (warning,) = animate(root, "IDLE", 20, 90)
    assert "Later keys have the figure 3.3 m away" in warning


def test_baking_a_part_of_a_walk_again_changes_nothing():
    root = add()
    animate(root, "WALK", 1, 90)
    before = curves(joints(root)["leftLowerLeg"])
    assert animate(root, "WALK", 1, 50) == []
    assert curves(joints(root)["leftLowerLeg"]) == approx(before, abs=1e-3)


def test_an_import_blends_from_the_pose_before_it(tmp_path):
    (tmp_path / "walk.bvh").write_text(text(Family(), random.Random(0)))
    root = add()
    bend(root, leftUpperArm=(-150, 0, 0))
    bpy.ops.humangl.key_pose()
    bpy.context.scene.frame_set(2)
    bpy.ops.humangl.import_bvh(filepath=str(tmp_path / "walk.bvh"))
    assert len(curves(joints(root)["hips"])) == 38
    assert largest_turn(root) < 35 and longest_move(root, range(1, 5)) < 0.2
