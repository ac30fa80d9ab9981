"""Twins, the demonstration and added figures keep out of each other's way."""

import random
from itertools import combinations

import bpy
import numpy as np
import pytest
from pytest import approx

from humangl_addon.core.math import cube
from humangl_addon.scene import figure_cache
from humangl_addon.scene.gl import comparison, demo_placement, twins
from support import add, bend, boxes, clear, world


def corners(root):
    return cube.corners_of(np.array([world(box) for box in boxes(root).values()])).reshape(-1, 3)


def twin_corners(formula="NESTED"):
    bpy.context.view_layer.update()
    cache = figure_cache.for_scene(bpy.context.scene)
    result, owners = comparison.by_formula(cache, formula), cache.figure_arrays.root_of_box
    shifts = twins.shifts(result, cache.evaluated())
    return [cube.corners_of(result.matrices[owners == n]).reshape(-1, 3) + shift for n, shift in enumerate(shifts)]


def apart(a, b):
    return (a.max(0) <= b.min(0)).any() or (b.max(0) <= a.min(0)).any()


@pytest.mark.parametrize("formula", ["NESTED", "FLAT"])
@pytest.mark.parametrize("seed", range(3))
def test_no_twin_meets_a_figure(formula, seed):
    rng = random.Random(seed)
    roots = [add((2 * n, rng.choice((0, 0, 5)), 0), preset=rng.choice(("ADULT", "CLASSIC"))) for n in range(6)]
    for root in roots:
        bend(root, leftUpperArm=(0, -90, 0), rightUpperArm=(0, 90, 0))
        root.rotation_euler.z, root.scale = rng.uniform(0, 6), (rng.uniform(0.2, 3), 1, rng.uniform(0.3, 2))
    assert all(apart(twin, corners(root)) for twin in twin_corners(formula) for root in roots)


def test_the_twins_of_a_row_are_a_row_and_a_loner_s_stays_near():
    roots = [add((x, 0, 0)) for x in (0, 1, 2, 3, 100)]
    found = twin_corners()
    assert all(apart(a, b) for a, b in combinations(found + [corners(root) for root in roots], 2))
    assert found[-1].min(0) == approx(corners(roots[-1]).min(0) + np.array([1.15 * 1.75, 0, 0]), abs=1e-4)


def test_the_demonstration_and_its_twin_stay_in_their_own_room():
    bpy.ops.mesh.primitive_cube_add()
    block = cube.CORNERS * 2
    bpy.ops.mesh.primitive_plane_add(size=500)
    other = add((3, 0, 0))
    bpy.ops.humangl.add_demonstration()
    root = bpy.context.active_object
    assert root.location.x < 12
    low, high = demo_placement.STAGE_BOUNDS * root.humangl.height + root.location[:]
    for frame in range(1, 90, 3):
        bpy.context.scene.frame_set(frame)
        for formula in ("NESTED", "FLAT"):
            others_twin, twin = twin_corners(formula)
            both = np.concatenate([corners(root), twin])
            assert all(apart(both, each) for each in (block, corners(other), others_twin))
            assert low[0] < both[:, 0].min() and both[:, 0].max() < high[0]


def test_only_step_aside_leaves_the_cursor():
    roots = []
    for options in ({}, {"preset": "CLASSIC"}, {"count": 4}, {}):
        bpy.ops.humangl.add_figure(step_aside=True, **options)
        roots += bpy.context.selected_objects
    assert roots[0].location[:] == (0, 0, 0)
    assert all(apart(corners(a), corners(b)) for a, b in combinations(roots, 2))
    bpy.ops.humangl.add_figure()
    assert bpy.context.active_object.location[:] == (0, 0, 0)


def test_a_figure_steps_out_of_a_cube_but_stays_inside_a_room():
    for size, stays in ((2, False), (12, True)):
        clear()
        bpy.ops.mesh.primitive_cube_add(size=size)
        bpy.ops.humangl.add_figure(step_aside=True)
        left_edge = corners(bpy.context.active_object)[..., 0].min()
        assert left_edge < 0 if stays else 1 < left_edge < 2
