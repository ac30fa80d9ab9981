import random
import sys

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from pytest import approx

from inside.stage import add_camera
from support import (
    FRONT,
    add,
    angle_between,
    box,
    channels,
    drawn_view,
    empty,
    euler,
    eye,
    joints,
    keys,
    linked,
    look,
    operator_calls,
    rotate,
    seeds,
    select,
    select_bones,
    snapshot,
    trackball,
    viewport,
    world,
)


def test_a_box_stands_for_its_joint():
    elbow = joints(add())["leftLowerArm"]
    select(box(elbow))
    before = channels([box(elbow)])
    rotate("VIEW", (0, 50))
    assert elbow.rotation_quaternion[:] == approx(Quaternion((1, 0, 0), -0.5)[:], abs=1e-6)
    assert tuple(elbow.location) == (0, 0, 0)
    assert channels([box(elbow)]) == before


@pytest.mark.parametrize("method", ["FIXED", "ORBIT", "VIEW"])
def test_rotating_calls_none_of_blender_s_operators(method, keys_everything):
    root, view = add(), look(FRONT)
    before = channels([root]), view.view_rotation[:]
    with operator_calls() as calls:
        rotate(method, (40, 30))
    assert (channels([root]), view.view_rotation[:]) != before
    assert calls == ["humangl.rotate"]


def test_no_module_keeps_an_operator_that_it_could_call_unnoticed():
    modules = [module for name, module in sys.modules.items() if "humangl_addon" in name]
    kind = type(bpy.ops.transform.trackball)
    assert modules and not [name for module in modules for name, value in vars(module).items() if type(value) is kind]


def test_a_call_of_blender_s_trackball_would_be_noticed():
    select(empty())
    with operator_calls() as calls:
        trackball((40, 30))
    assert calls == ["transform.trackball"]


def test_a_whole_selected_figure_turns_as_one():
    root = add()
    bpy.ops.humangl.select_figure()
    before = channels(root.children_recursive)
    rotate("VIEW", (50, 0))
    assert root.rotation_euler[:] == approx((0, 0, 0.5), abs=1e-6)
    assert channels(root.children_recursive) == before


def test_it_runs_with_no_viewport_in_the_context():
    thing = empty()
    select(thing)
    bpy.ops.humangl.rotate(method="VIEW", drag=(30, 0))
    assert thing.rotation_euler[:] == approx((0, 0, 0.3), abs=1e-6)


def test_orbit_circles_the_view_s_centre_when_nothing_is_selected():
    view = look(FRONT, (1, 2, 3))
    rotate("ORBIT", (50 * np.pi, 0))
    assert eye(view)[:] == approx((-9, 2, 3), abs=1e-4)


@pytest.mark.parametrize("how", ["asked", "locked"])
def test_orbit_moves_the_camera(how):
    camera, view = add_camera(FRONT, (1, 0, 0), 5), look(euler(30, 0, 70))
    select(empty(location=(1, 0, 0)), camera)
    before = view.view_rotation[:]
    with viewport():
        space = bpy.context.area.spaces.active
    if how == "locked":
        space.camera, space.lock_camera, view.view_perspective = camera, True, "CAMERA"
    rotate("ORBIT", (50 * np.pi, 0), orbit="CAMERA" if how == "asked" else "VIEWPORT")
    space.lock_camera = False
    assert world(camera)[:3, 3] == approx((-4, 0, 0), abs=1e-4)
    assert (camera.matrix_world.to_quaternion() @ Vector((0, 0, -1)))[:] == approx((1, 0, 0), abs=1e-5)
    assert view.view_rotation[:] == before


@pytest.mark.parametrize(
    ("method", "drag", "options", "message"),
    [
        ("VIEW", (5, 5), {}, "Select something"),
        ("ORBIT", (5, 5), {"orbit": "CAMERA"}, "no camera"),
        ("ORBIT", (float("nan"), 5), {}, "finite"),
        ("ORBIT", (float("inf"), 5), {}, "finite"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(method, drag, options, message):
    empty()
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        rotate(method, drag, **options)
    assert snapshot() == before


def posed_bone():
    bpy.ops.object.armature_add()
    rig = bpy.context.active_object
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(rig, rig.pose.bones[0])
    return rig.pose.bones[0]


@pytest.mark.parametrize("mode", ["QUATERNION", "AXIS_ANGLE", "XYZ", "ZXY"])
def test_a_700_pixel_drag_is_401_degrees(mode):
    thing = empty(rotation_mode=mode)
    select(thing)
    rotate("VIEW", (700, 0))
    if mode == "QUATERNION":
        assert thing.rotation_quaternion[:] == approx((np.cos(3.5), 0, 0, np.sin(3.5)), abs=1e-5)
    elif mode == "AXIS_ANGLE":
        assert np.multiply(thing.rotation_axis_angle[0], thing.rotation_axis_angle[1:]) == approx((0, 0, 7), abs=1e-5)
    else:
        assert thing.rotation_euler[:] == approx((0, 0, 7), abs=1e-5)


def test_eulers_stay_continuous_through_gimbal_lock():
    thing = empty()
    select(thing)
    look(Quaternion())
    rotate("VIEW", (700, 0))
    assert thing.rotation_euler[:] == approx((0, 7, 0), abs=1e-5)


def test_quaternions_are_still_unit_after_1000_drags():
    rng, thing = random.Random(0), empty(rotation_mode="QUATERNION")
    select(thing)
    for _ in seeds(1000):
        bpy.ops.humangl.rotate(method=rng.choice(["FIXED", "VIEW"]), drag=(rng.uniform(-99, 99), rng.uniform(-99, 99)))
    assert thing.rotation_quaternion.magnitude == approx(1, abs=1e-6)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_170_degrees_and_20_more_is_keyed_as_190(mode):
    thing = empty(rotation_mode=mode, rotation_euler=(0, 0, np.radians(170)), rotation_quaternion=euler(0, 0, 170))
    path = "rotation_euler" if mode == "XYZ" else "rotation_quaternion"
    thing.keyframe_insert(path)
    select(thing)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.context.scene.frame_set(11)
    rotate("VIEW", (np.radians(20) * 100, 0))
    index, expected = (2, np.radians(190)) if mode == "XYZ" else (0, np.cos(np.radians(95)))
    assert keys(thing)[path, index][11] == approx(expected, abs=1e-5)
    bpy.context.scene.frame_set(6)
    assert world(thing)[0, 0] == approx(-1, abs=1e-5)


@pytest.mark.parametrize("available", [False, True])
@pytest.mark.parametrize("needed", [False, True])
@pytest.mark.parametrize("keying", ["ADD_REPLACE_KEYS", "REPLACE_KEYS"])
def test_auto_keying_keys_what_blender_keys(available, needed, keying, set_for_test):
    edit, settings = bpy.context.preferences.edit, bpy.context.scene.tool_settings
    set_for_test(edit, "use_keyframe_insert_available", available)
    set_for_test(edit, "use_auto_keyframe_insert_needed", needed)
    look(drawn_view())
    settings.use_keyframe_insert_auto, settings.auto_keying_mode = True, keying
    results = []
    for turn in (lambda drag: rotate("VIEW", drag), trackball):
        bpy.context.scene.frame_set(1)
        plain, keyed = empty(), empty(location=(1, 0, 0))
        keyed.keyframe_insert("rotation_euler")
        select(plain, keyed)
        for frame in (1, 5):
            bpy.context.scene.frame_set(frame)
            turn((30, 40))
        results.append([{curve: sorted(points) for curve, points in keys(obj).items()} for obj in (plain, keyed)])
    assert results[0] == results[1]


def test_a_bone_is_auto_keyed_whatever_its_name(keys_everything):
    bone = posed_bone()
    bone.name = 'a"].b'
    rotate("FIXED", (40, 0))
    assert bone.rotation_quaternion[:] == approx(Quaternion((0, 0, 1), 0.4)[:], abs=1e-6)
    assert keys(bone.id_data)[bone.path_from_id("rotation_quaternion"), 3] == {1: approx(np.sin(0.2))}


@pytest.mark.parametrize(
    ("options", "drag", "axis"),
    [
        ({"axis": "Z"}, (50, 33), (0, 0, 1)),
        ({"axis": "X"}, (21, -50), (1, 0, 0)),
        ({"axis": "Y"}, (50, 12), (0, 1, 0)),
        ({"axis": "ROLL"}, (50, 12), (0, 1, 0)),
        ({"axis": "X", "local": True}, (50, 7), (0, 0, 1)),
    ],
)
def test_holding_to_an_axis(options, drag, axis):
    start = euler(0, -90, 0)
    thing = empty(rotation_mode="QUATERNION", rotation_quaternion=start)
    select(thing)
    rotate("VIEW", drag, **options)
    assert thing.rotation_quaternion[:] == approx((Quaternion(axis, 0.5) @ start)[:], abs=1e-5)


@pytest.mark.parametrize("start", [(0, 0, 0), (180, 0, 0), (60, 0, 30), (-100, 0, 10)])
@pytest.mark.parametrize("projection", ["PERSP", "ORTHO"])
def test_a_level_orbit_keeps_the_horizon_and_the_projection(start, projection):
    view = look(euler(*start), projection=projection)
    for drag in [(80, -30), (-200, 150), (33, 300)]:
        before = view.view_rotation.copy()
        rotate("ORBIT", drag, level=True)
        assert abs(view.view_rotation.dot(before)) < 0.99
        assert ((view.view_rotation @ Vector((1, 0, 0))).z, view.view_perspective) == (approx(0, abs=1e-5), projection)


def test_a_parented_camera_orbits_and_is_auto_keyed(keys_everything):
    camera = add_camera(FRONT, (0, 0, 0), 5)
    camera.parent = empty(location=(1, 2, 3), rotation_euler=(0.3, 0.2, 1), scale=(2, 2, 2))
    subject = empty(location=(4, 0, 1))
    select(subject)
    seen = np.linalg.inv(world(camera)) @ world(subject)[:, 3]
    rotate("ORBIT", (70, 40), orbit="CAMERA")
    after = world(camera)
    assert np.linalg.inv(after) @ world(subject)[:, 3] == approx(seen, abs=1e-4)
    camera.location = camera.rotation_euler = (0, 0, 0)
    bpy.context.scene.frame_set(2)
    assert world(camera) == approx(after, abs=1e-5)


def test_affect_only_parents_turns_a_joint_with_its_own_box():
    parts = joints(add())
    upper, lower = box(parts["leftUpperArm"]), box(parts["leftLowerArm"])
    before = world(upper), world(lower)
    bpy.context.scene.tool_settings.use_transform_skip_children = True
    select(upper)
    rotate("VIEW", (0, 80))
    assert angle_between(world(upper), before[0]) == approx(0.8, abs=1e-4)
    assert world(lower) == approx(before[1], abs=1e-5)
    bpy.ops.humangl.reset_part()
    assert np.array([world(upper), world(lower)]) == approx(np.array(before), abs=1e-5)


@pytest.mark.parametrize("case", ["Only Orbit works in this mode", "Affect Only Origins", "linked", "Rest Position"])
def test_what_is_not_supported_is_refused_with_the_reason(case, tmp_path):
    bone = posed_bone()
    rig = bone.id_data
    if case == "Rest Position":
        rig.data.pose_position = "REST"
    else:
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.context.scene.tool_settings.use_transform_data_origin = "Origins" in case
    if "mode" in case:
        bpy.ops.object.text_add(enter_editmode=True)
    if case == "linked":
        select(linked(empty(), tmp_path))
    before = snapshot(), channels(rig.pose.bones)
    with pytest.raises(RuntimeError, match=case):
        rotate("VIEW", (50, 50))
    assert (snapshot(), channels(rig.pose.bones)) == before


def test_linked_objects_in_a_mixed_selection_are_skipped(tmp_path):
    theirs, mine = linked(empty(), tmp_path), empty()
    select(theirs, mine)
    rotate("VIEW", (50, 0))
    assert (theirs.rotation_euler.z, mine.rotation_euler.z) == (0, approx(0.5))


def test_limbs_that_are_turned_by_their_boxes_stay_attached():
    root = add()
    arms = [joints(root)[f"{side}UpperArm"] for side in ("left", "right")]
    select(*map(box, arms))
    rotate("VIEW", (100, 0))
    for arm in arms:
        assert (arm.location[:], arm.rotation_quaternion.angle) == ((0, 0, 0), approx(1))
    select(*arms)
    rotate("VIEW", (100, 0))
    assert all(arm.location.length > 0.1 for arm in arms)
