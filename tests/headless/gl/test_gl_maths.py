import random

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from humangl_addon.draw import reference
from humangl_addon.scene import figure_cache
from humangl_addon.scene.figure.figure_arrays import FigureArrays
from humangl_addon.scene.gl import comparison
from support import (
    add,
    box,
    boxes,
    empty,
    euler,
    joints,
    random_rotation,
    random_vector,
    scramble,
    select,
    snapshot,
    world,
)


def batched(formula):
    bpy.context.view_layer.update()
    figure_arrays = FigureArrays(bpy.context.scene)
    return dict(zip(figure_arrays.boxes, figure_arrays.computed_matrices(formula)))


def recursive(formula):
    bpy.context.view_layer.update()
    figure_arrays, drawn = FigureArrays(bpy.context.scene), {}
    for root in figure_arrays.roots:
        reference.draw_figure(
            root, figure_arrays.children, formula, lambda obj, matrix: drawn.update({obj: np.array(matrix)})
        )
    return drawn


def compare():
    bpy.ops.humangl.compare()
    return bpy.context.window_manager.humangl.gl_error, comparison.verdict(bpy.context)


BOTH_FORMS = pytest.mark.parametrize("form", [batched, recursive])


@BOTH_FORMS
@pytest.mark.parametrize("seed", range(6))
def test_nested_equals_blender(form, seed):
    for preset, pivots in (("ADULT", "JOINT"), ("CLASSIC", "CENTER")):
        scramble(add(preset=preset, pivots=pivots), random.Random(seed), negative=True)
    ours = form("NESTED")
    assert len(ours) == 27
    for each, matrix in ours.items():
        assert matrix == approx(world(each), abs=1e-5 * max(1, float(np.abs(matrix).max())))
    assert not compare()[1].differs


@BOTH_FORMS
def test_a_user_s_object_in_the_chain_and_a_figure_on_a_figure(form):
    parts, rider = joints(add()), add()
    parts["leftHand"].parent = empty(parent=parts["leftLowerArm"], rotation_euler=(1, 2, 3))
    rider.parent = parts["head"]
    parts["neck"].rotation_quaternion = euler(30, 0, 0)
    ours = form("NESTED")
    assert len(ours) == 34
    assert all(matrix == approx(world(each), abs=1e-5) for each, matrix in ours.items())


@BOTH_FORMS
def test_flat_is_the_wrong_formula_and_right_at_rest(form):
    rng, root = random.Random(4), add((1, 2, 3))
    for each, matrix in form("FLAT").items():
        assert matrix == approx(world(each), abs=1e-6)
    for joint in joints(root).values():
        joint.rotation_quaternion, joint.scale = random_rotation(rng), random_vector(rng, 0.7, 1.3)
    for each, matrix in form("FLAT").items():
        t, r, s, joint = Matrix(), Matrix(), Matrix(), each.parent
        while joint != root:
            t = Matrix.Translation(joint.delta_location) @ t
            r = joint.rotation_quaternion.to_matrix().to_4x4() @ r
            s = Matrix.Diagonal((*joint.scale, 1)) @ s
            joint = joint.parent
        assert matrix == approx(np.array(root.matrix_world @ t @ r @ s @ each.matrix_basis), abs=1e-5)


def test_compare_gives_the_largest_corner_distance():
    joints(add(preset="CLASSIC"))["leftUpperArm"].rotation_quaternion = euler(0, -90, 0)
    bpy.context.scene.humangl.gl_formula = "FLAT"
    error, verdict = compare()
    # The elbow is 0.55 m from the shoulder, and FLAT leaves it below instead of beside.
    assert (error, verdict.part) == (approx(0.55 * 2**0.5, abs=1e-5), "Left Lower Arm")


def test_no_false_difference_far_from_the_origin():
    root = add()
    scramble(root, random.Random(1))
    root.location = (200, -200, 30)
    error, verdict = compare()
    assert error < 200 * 1e-5 and not verdict.differs


def test_a_constraint_is_a_true_difference_and_is_named():
    bent, straight = add(), add((200, 0, 0))
    joints(bent)["leftLowerArm"].constraints.new("DAMPED_TRACK").target = empty(location=(5, 0, 0))
    select()
    before = snapshot()
    error, verdict = compare()
    assert error > 0.1 and verdict.part == "Left Hand"
    assert 'constraint "Damped Track" on "Adult leftLowerArm"' in str(verdict)
    assert snapshot() == before
    select(straight)
    assert not compare()[1].differs


@BOTH_FORMS
def test_a_constraint_moves_blender_s_boxes_and_not_ours(form):
    root = add()
    scramble(root, random.Random(3))
    unconstrained = {each: world(each) for each in boxes(root).values()}
    joints(root)["leftLowerArm"].constraints.new("DAMPED_TRACK").target = empty(location=(5, 0, 0))
    ours = form("NESTED")
    assert all(ours[each] == approx(matrix, abs=1e-5) for each, matrix in unconstrained.items())
    gaps = {name: np.abs(ours[each] - world(each)).max() for name, each in boxes(root).items()}
    assert {name for name, gap in gaps.items() if gap > 1e-5} == {"leftLowerArm", "leftHand"}
    assert gaps["leftHand"] > 0.05


def test_compare_without_a_figure_says_so():
    with pytest.raises(RuntimeError, match="no figure"):
        bpy.ops.humangl.compare()


def test_the_chain_multiplies_out_to_blender_s_matrix():
    root = add()
    scramble(root, random.Random(2))
    hand = boxes(root)["rightHand"]
    expected = world(hand)
    parent, t, r, s, size, result = reference.matrix_factors(hand).values()
    assert np.array(parent) == approx(world(hand.parent.parent), abs=1e-5)
    assert np.array(parent @ t @ r @ s @ size) == approx(expected, abs=1e-5)
    assert np.array(result) == approx(expected, abs=1e-5)


def test_nothing_is_recomputed_until_something_changes():
    scene, parts = bpy.context.scene, joints(add())
    bpy.context.view_layer.update()
    first = comparison.current(scene)
    assert comparison.current(scene) is first
    parts["head"].location.z = 1
    bpy.context.view_layer.update()
    assert comparison.current(scene) is not first and comparison.current(scene).figure_arrays is first.figure_arrays
    parts["head"].parent = parts["hips"]
    parts["head"].humangl.color = (0, 1, 0)
    bpy.context.view_layer.update()
    figure_arrays = figure_cache.for_scene(scene).figure_arrays
    assert not comparison.current(scene).differs.any()
    assert tuple(figure_arrays.colors[figure_arrays.boxes.index(box(parts["head"])), 0]) == (0, 1, 0, 1)


def test_the_demonstration_changes_every_joint_on_every_frame():
    bpy.ops.humangl.add_demonstration()
    scene, parts = bpy.context.scene, joints(bpy.context.active_object)
    assert scene.humangl.gl_view == "BESIDE"
    previous = {}
    for frame in range(1, 30):
        scene.frame_set(frame)
        now = {(n, c): getattr(j, c)[:] for n, j in parts.items() for c in ("rotation_quaternion", "scale")}
        assert not now.items() & previous.items()
        previous = now
        for formula in ("NESTED", "FLAT"):
            scene.humangl.gl_formula = formula
            assert compare()[1].differs == (formula == "FLAT")


def test_a_disabled_box_is_no_difference():
    root = add()
    boxes(root)["leftHand"].hide_viewport = True
    root.location.x = 3
    assert compare()[0] < 1e-5
