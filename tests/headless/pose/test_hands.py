import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from pytest import approx

from humangl_addon.core.anim.hand_poses import HAND_POSES
from humangl_addon.core.pose import hand_pictures
from support import add, bend, boxes, empty, joints, keys, limit_excess, linked, select, snapshot, world

DIGITS = ("Thumb", "Index", "Middle", "Ring", "Little")


@pytest.fixture(autouse=True)
def both_hands(set_for_test):
    set_for_test(bpy.context.window_manager.humangl, "hand_side", "BOTH")


def mannequin(**options):
    return add(preset="MANNEQUIN", **options)


def turns(root, side):
    found = joints(root).items()
    return np.array([j.rotation_quaternion for name, j in sorted(found) if name.removeprefix(side).startswith(DIGITS)])


def corners(obj):
    return (np.array([(*vertex.co, 1) for vertex in obj.data.vertices]) @ world(obj).T)[:, :3]


def tree(obj):
    return BVHTree.FromPolygons(corners(obj).tolist(), [face.vertices[:] for face in obj.data.polygons])


def gap(a, b):
    surface = tree(b)
    return min(surface.find_nearest(point)[3] for point in corners(a).tolist())


def ball(radius, **options):
    bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, **options)
    return bpy.context.view_layer.objects.active


def cylinder(radius, depth=0.4, **options):
    bpy.ops.mesh.primitive_cylinder_add(radius=radius, depth=depth, **options)
    return bpy.context.view_layer.objects.active


def hold(root, prop, side="RIGHT"):
    select(prop, root)
    bpy.ops.humangl.hold(side=side)


def assert_held(root, prop, side="right", metre=1):
    surface, parts = tree(prop), boxes(root)

    def least(name):
        found = [(point, *surface.find_nearest(point)) for point in map(Vector, corners(parts[name]).tolist())]
        return min(away * np.sign((point - at).dot(normal)) for point, at, normal, _, away in found) / metre

    assert prop.parent == joints(root)[f"{side}Hand"]
    assert {digit: least(f"{side}{digit}Distal") for digit in DIGITS} == approx(dict.fromkeys(DIGITS, 0), abs=0.005)
    assert min(least(name) for name in parts if name.removeprefix(side).startswith((*DIGITS, "Hand"))) > -0.004
    assert limit_excess(root) < 0.01


def test_each_pose_is_its_own_and_within_limits_and_the_hands_mirror_each_other():
    root, seen = mannequin(), set()
    for name in HAND_POSES:
        bpy.ops.humangl.set_hand(pose=name, side="BOTH")
        assert limit_excess(root) < 0.01
        assert turns(root, "right") == approx(turns(root, "left") * (1, 1, -1, -1), abs=1e-6)
        seen.add(turns(root, "left").round(3).tobytes())
    assert len(seen) == len(HAND_POSES) >= 12


def test_each_pose_has_its_own_picture():
    pictures = [hand_pictures.render(name, 24) for name in HAND_POSES]
    assert len({each.tobytes() for each in pictures}) == len(pictures)
    assert all(0.1 < each[..., 3].mean() < 0.7 for each in pictures)


@pytest.mark.parametrize(
    ("pose", "finger"), [("Pinch", "IndexDistal"), ("OK", "IndexDistal"), ("Fist", "MiddleIntermediate")]
)
def test_the_thumb_meets_its_finger(pose, finger):
    parts = boxes(mannequin())
    bpy.ops.humangl.set_hand(pose=pose)
    assert gap(parts["leftThumbDistal"], parts[f"left{finger}"]) < 0.004


def test_one_hand_is_set_and_auto_keyed(keys_everything):
    root = mannequin()
    left, right = turns(root, "left"), turns(root, "right")
    bpy.ops.humangl.set_hand(pose="Fist", side="LEFT")
    fist = turns(root, "left")
    assert np.all(turns(root, "right") == right) and fist != approx(left, abs=0.1)
    bpy.context.scene.frame_set(10)
    root.humangl.hand_curl = 0
    assert set(keys(joints(root)["leftIndexProximal"])["rotation_quaternion", 0]) == {1, 10}
    bpy.context.scene.frame_set(1)
    assert turns(root, "left") == approx(fist, abs=1e-6)


def test_a_body_without_fingers_and_an_unknown_pose_are_refused():
    adult = add()
    with pytest.raises(RuntimeError, match="has no fingers"):
        bpy.ops.humangl.set_hand(pose="Fist")
    with pytest.raises(RuntimeError, match="has no fingers"):
        hold(adult, ball(0.03))
    adult.humangl.hand_curl = 1
    assert adult.humangl.hand_curl == 0
    root = mannequin()
    with pytest.raises(RuntimeError, match=r'no hand pose "Paw".*Fist'):
        bpy.ops.humangl.set_hand(pose="Paw")
    select(adult, root)
    bpy.ops.humangl.set_hand(pose="Fist")
    assert root.humangl.hand_curl == approx(1)


def test_a_slider_is_read_right_after_a_script_has_removed_a_joint():
    root = mannequin()
    bpy.ops.humangl.set_hand(pose="Fist")
    assert root.humangl.hand_curl == approx(1)
    bpy.data.objects.remove(joints(root)["head"])
    assert root.humangl.hand_curl == 0


@pytest.mark.parametrize("start", ["Relaxed", "Point", "Spread", "Fist"])
def test_the_sliders_show_the_hand_and_leave_each_other_alone(start):
    root = mannequin()
    settings = root.humangl
    bpy.ops.humangl.set_hand(pose=start)
    for curl, spread in ((0.5, 0.3), (1, 0.9), (0.2, 1), (0, 0), (0.7, 0.5)):
        settings.hand_curl, settings.hand_spread = curl, spread
        assert (settings.hand_curl, settings.hand_spread) == approx((curl, spread), abs=0.01)
        assert limit_excess(root) < 0.01
    bpy.context.window_manager.humangl.hand_side = "LEFT"
    settings.hand_curl, settings.hand_spread = 1, 0
    assert gap(boxes(root)["leftMiddleDistal"], boxes(root)["leftHand"]) < 0.005
    bpy.context.window_manager.humangl.hand_side = "RIGHT"
    assert settings.hand_curl == approx(0.7, abs=0.01)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("make", "radius"),
    [
        *((cylinder, r) for r in (0.006, 0.012, 0.02, 0.035, 0.06)),
        *((ball, r) for r in (0.012, 0.02, 0.033, 0.05, 0.12)),
    ],
)
def test_the_fingertips_touch_what_is_held(make, radius):
    root, side = mannequin(), "left" if radius in (0.012, 0.033, 0.06) else "right"
    bend(root, **{f"{side}UpperArm": (-50, 10, 20), f"{side}LowerArm": (-60, 0, 0)})
    prop = make(radius, location=(2, 1, 0), rotation=(0.3, 1, 2))
    hold(root, prop, side.upper())
    assert_held(root, prop, side)


@pytest.mark.sweep
def test_a_long_prop_lies_along_the_grip_even_with_its_rotation_applied():
    root, prop = mannequin(), cylinder(0.015, 1)
    prop.data.transform(Matrix.Rotation(0.7, 4, (1, 2, 0)))
    hold(root, prop)
    assert np.ptp(corners(prop), axis=0) == approx((0.03, 1, 0.03), abs=0.002)
    assert_held(root, prop)


@pytest.mark.sweep
def test_a_hoop_is_held_by_its_rim():
    root = mannequin()
    bpy.ops.mesh.primitive_torus_add(major_radius=0.18, minor_radius=0.015)
    prop = bpy.context.view_layer.objects.active
    hold(root, prop)
    assert_held(root, prop)


def test_a_prop_at_the_palm_stays_and_then_follows_the_hand():
    root = mannequin()
    hand = joints(root)["rightHand"]
    prop = cylinder(0.02, location=world(hand)[:3, 3] + (0.036, 0, -0.095), rotation=(1.45, 0, 0))
    before = world(prop)
    select(prop)
    bpy.ops.humangl.hold()
    assert world(prop) == approx(before, abs=1e-5)
    assert_held(root, prop)
    bend(root, rightUpperArm=(-90, 0, 0))
    assert_held(root, prop)


def test_the_clicked_arm_takes_a_scaled_and_parented_prop():
    root = mannequin()
    bpy.ops.humangl.set_shape(shape="CHILD")
    root.scale, root.rotation_euler.z = (1.2, 1.1, 1.3), 1
    prop = cylinder(1, 2, location=(-1, 0, 0))
    prop.scale, prop.parent = (0.01, 0.01, 0.1), empty(scale=(2, 2, 2))
    select(prop, boxes(root)["leftIndexDistal"])
    bpy.ops.humangl.hold()
    assert np.linalg.svd(world(prop)[:3, :3])[1] == approx((0.2, 0.02, 0.02), rel=1e-4)
    assert_held(root, prop, "left")


def test_an_empty_is_held_by_its_child_in_centimetres(set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.01)
    root, top, mesh = mannequin(), empty(), ball(3.5)
    mesh.parent = top
    hold(root, top)
    mesh.parent, mesh.matrix_parent_inverse = top.parent, top.matrix_parent_inverse
    assert_held(root, mesh, metre=100)


@pytest.mark.parametrize(
    "cause", ["keys", "constraint", "linked", "no faces", "parented to", "scale of zero", "one prop"]
)
def test_a_prop_that_cannot_be_held_is_refused_with_the_reason(cause, tmp_path):
    root, prop = mannequin(), empty() if cause == "no faces" else ball(0.03)
    if cause == "keys":
        prop.keyframe_insert("location")
    elif cause == "constraint":
        prop.constraints.new("COPY_LOCATION").target = empty()
    elif cause == "linked":
        prop = linked(prop, tmp_path)
    elif cause == "parented to":
        root.parent = prop
    elif cause == "scale of zero":
        prop.scale.x = 0
    select(prop, root, *([empty()] if cause == "one prop" else []))
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.hold()
    assert snapshot() == before
