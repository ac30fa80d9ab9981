"""Ctrl+A on a box, a joint, the root or everything. Our next action takes the figure as it stands."""

from itertools import product

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from pytest import approx

from humangl_addon.scene import dispatcher
from humangl_addon.scene.figure.figure_arrays import FigureArrays
from support import add, bend, boxes, empty, film, joints, keys, select, world

PARTS_OF_IT = [dict(zip(("location", "rotation", "scale"), on)) for on in product((True, False), repeat=3) if any(on)]
EVERY_WAY = pytest.mark.parametrize("what", PARTS_OF_IT, ids=lambda what: "+".join(k for k, on in what.items() if on))
# Each test compares a figure with its twin.
pytestmark = pytest.mark.usefixtures("no_variation")


def placed(preset="ADULT"):
    root = add((2, 1, 0.5), preset=preset)
    root.rotation_euler.z, root.scale = 1, (1.5, 1.5, 1.5)
    return root


def skin(root):
    """Every vertex in the world, whatever Ctrl+A has moved into the meshes."""
    bpy.context.view_layer.update()
    return np.array([each.matrix_world @ v.co for _, each in sorted(boxes(root).items()) for v in each.data.vertices])


def apply(*objects, **what):
    select(*objects)
    bpy.ops.object.transform_apply(**what)


def apply_unseen(*objects, **what):
    """As with the add-on off."""
    listening, handler = bpy.app.handlers.depsgraph_update_pre, dispatcher._before_update
    place = listening.index(handler)
    listening.remove(handler)
    try:
        apply(*objects, **what)
    finally:
        listening.insert(place, handler)


@EVERY_WAY
@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
def test_an_applied_box_resizes_and_rests_as_any_other(preset, what):
    results = []
    for is_applied in (False, True):
        root = placed(preset)
        if is_applied:
            apply(*boxes(root).values(), **what)
        joints(root)["head"].humangl.size = (0.3, 0.3, 0.4)
        root.humangl.height = 1.4
        bpy.ops.humangl.apply_pose(pose="LIE")
        results.append(skin(root))
    assert results[1] == approx(results[0], abs=1e-4)


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_box_keeps_its_applied_scale_so_that_a_bevel_stays_even(is_alone):
    root = add()
    apply(*([boxes(root)["head"]] if is_alone else [root, *root.children_recursive]), location=False)
    joints(root)["leftHand"].humangl.size = (0.1, 0.1, 0.3)
    assert boxes(root)["head"].matrix_basis.to_scale()[:] == approx((1, 1, 1))


@EVERY_WAY
@pytest.mark.parametrize("pose", ["GUARD", "LIE"])
def test_an_applied_root_poses_and_walks_from_where_it_stood(pose, what):
    results = []
    for is_applied in (False, True):
        root = placed()
        bpy.ops.humangl.apply_pose(pose=pose)
        if is_applied:
            apply(root, **what)
        shots = [skin(root)]
        bpy.ops.humangl.apply_pose(pose="SIT")
        shots.append(skin(root))
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
        bpy.context.scene.frame_set(20)
        results.append(np.array([*shots, skin(root)]))
    assert results[1] == approx(results[0], abs=1e-4)
    assert (root.location.length == 0, root.scale.x == 1) == (what["location"], what["scale"])


@EVERY_WAY
def test_an_applied_root_keeps_its_keys_and_goes_on_from_them(what):
    results = []
    for is_applied in (False, True):
        root = placed()
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=30)
        bpy.context.scene.frame_set(17)
        before = keys(joints(root)["hips"])
        if is_applied:
            apply(root, **what)
            root.location.x += 1
            bpy.ops.object.transform_apply()
        else:
            root.location.x += 1
        bpy.context.scene.frame_set(5)
        assert keys(joints(root)["hips"]) == before
        bpy.ops.humangl.animate(motion="RUN", frame_start=31, frame_end=50)
        results.append(film(root, range(1, 51, 7))["leftHand"])
    assert results[1] == approx(results[0], abs=1e-3)


def test_clearing_the_root_s_place_is_not_taken_for_applying_it():
    root = placed()
    bpy.ops.object.location_clear()
    assert world(joints(root)["hips"])[:2, 3] == approx((0, 0), abs=1e-6)
    assert np.array(joints(root)["hips"].matrix_parent_inverse) == approx(np.eye(4))


@EVERY_WAY
@pytest.mark.parametrize("selection", ["a joint", "everything"])
@pytest.mark.parametrize("applying", [apply, apply_unseen])
def test_applied_joints_go_back_in_their_sockets_with_their_pose_and_props(applying, selection, what):
    results = []
    for is_applied in (False, True):
        root = add((2, 1, 0.5))
        root.rotation_euler.z = 1
        bend(root, leftLowerArm=(-70, 0, 20), leftHand=(0, 30, 0), spine=(20, 0, 10))
        chosen = [joints(root)["leftLowerArm"]] if selection == "a joint" else [root, *root.children_recursive]
        sword = empty(parent=joints(root)["leftHand"], location=(0.1, 0, 0), rotation_euler=(1, 0, 0))
        if is_applied:
            applying(*chosen, **what)
        select(root)
        bpy.ops.humangl.drop_to_floor()
        shots = [skin(root), world(sword)[:3, :3], world(sword)[None, :3, 3]]
        root.humangl.height = 1.5
        bpy.ops.humangl.apply_pose(pose="KNEEL")
        results.append(np.concatenate([*shots, skin(root)]))
    assert results[1] == approx(results[0], abs=1e-3)


def test_a_move_that_went_into_the_deltas_outlasts_a_resize():
    root = add()
    head = joints(root)["head"]
    head.location.y = 0.2
    select(head)
    bpy.ops.object.transforms_to_deltas(mode="LOC")
    before = world(head)
    joints(root)["leftHand"].humangl.size = (0.1, 0.1, 0.1)
    assert world(head) == approx(before, abs=1e-6)


def test_an_applied_box_is_picked_and_drawn_at_its_size():
    root = add()
    before = FigureArrays(bpy.context.scene).blender_matrices()
    apply(*boxes(root).values())
    after = FigureArrays(bpy.context.scene)
    assert after.blender_matrices() == approx(before, abs=1e-5) and after.computed_matrices("NESTED") == approx(
        before, abs=1e-5
    )


@EVERY_WAY
@pytest.mark.parametrize("selection", ["the root", "the hips", "a joint", "everything"])
def test_a_walker_plays_on_after_ctrl_a_with_no_action_of_ours(selection, what):
    root = add((2, 1, 0.5))
    root.rotation_euler.z = 1
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)

    def shots():
        return np.array([(bpy.context.scene.frame_set(frame), skin(root))[1] for frame in (1, 20, 7)])

    before, parts = shots(), joints(root)
    chosen = {"the root": [root], "the hips": [parts["hips"]], "a joint": [parts["leftLowerLeg"]]}
    apply(*chosen.get(selection, [root, *root.children_recursive]), **what)
    assert shots() == approx(before, abs=1e-3)


@EVERY_WAY
@pytest.mark.parametrize("is_walking", [True, False])
def test_ctrl_a_on_everything_leaves_remodelled_parts_on_their_joints(is_walking, what):
    results = []
    for is_applied in (False, True):
        root = add()
        parts = boxes(root)
        parts["leftUpperLeg"].data.vertices[0].co.x -= 0.4
        parts["chest"].data.transform(Matrix.Rotation(0.3, 4, "X") @ Matrix.Scale(1.3, 4, (0, 1, 0)))
        if is_walking:
            bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
            bpy.context.scene.frame_set(7)
        else:
            bpy.ops.humangl.apply_pose(pose="GUARD")
        for _ in range(2 * is_applied):
            apply(root, *root.children_recursive, **what)
        shots = [skin(root)]
        bpy.context.scene.frame_set(15)
        shots.append(skin(root))
        select(root)
        bpy.ops.humangl.apply_pose(pose="KNEEL")
        results.append(np.array([*shots, skin(root)]))
    assert results[1] == approx(results[0], abs=1e-3)


@pytest.mark.parametrize("is_placed", [True, False])
@pytest.mark.parametrize("motion", ["beats", "strips"])
def test_ctrl_a_on_everything_keeps_a_motion_that_is_in_strips(motion, is_placed):
    root = placed() if is_placed else add()
    if motion == "beats":
        bpy.ops.humangl.add_beat(kind="WALK", target=empty(location=(2, -2, 0.5 * is_placed)).name)
    else:
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=40)
        for animation in (joint.animation_data for joint in joints(root).values()):
            animation.nla_tracks.new().strips.new("Walk", 1, animation.action)
            animation.action = None

    def shots():
        return np.array([(bpy.context.scene.frame_set(frame), skin(root))[1] for frame in (1, 40, 20)])

    before = shots()
    apply(root, *root.children_recursive)
    assert shots() == approx(before, abs=1e-3)


@pytest.mark.parametrize("motion", ["keys", "beats"])
def test_ctrl_a_on_an_unevenly_scaled_root_keeps_the_walk_where_it_is(motion):
    root = add((5, 3, 1))
    root.scale.x, root.rotation_euler.z = 1.1, 0.6
    bpy.ops.humangl.animate(frame_end=30) if motion == "keys" else bpy.ops.humangl.add_beat(kind="WALK")
    before = film(root, [1, 30, 12])["head"]
    apply(root)
    assert film(root, [1, 30, 12])["head"] == approx(before, abs=1e-3) and root.scale.x == 1


def test_a_script_that_clears_the_root_and_sets_a_property_is_not_taken_for_ctrl_a():
    root = add()
    root.rotation_euler.z = 0.3
    bpy.context.view_layer.update()
    root.rotation_euler.z, root.humangl.symmetric = 0, True
    assert world(joints(root)["hips"])[:3, :3] == approx(np.eye(3), abs=1e-6)
