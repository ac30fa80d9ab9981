import random

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from support import (
    add,
    box,
    boxes,
    color,
    corners,
    euler,
    extent,
    joints,
    random_rotation,
    random_vector,
    select,
    world,
)

SKIN = (0.767, 0.634, 0.591)
# part: parent, centre from the parent's centre, size, colour
CLASSIC = {
    "torso": (None, (0, 0, 2), (1, 0.3, 1), (1, 0, 0)),
    "head": ("torso", (0, 0, 0.75), (0.5, 0.3, 0.5), SKIN),
}
for side, x in (("left", 1), ("right", -1)):
    CLASSIC[f"{side}UpperArm"] = ("torso", (0.65 * x, 0, 0.15), (0.3, 0.3, 0.7), (1, 0, 0))
    CLASSIC[f"{side}LowerArm"] = (f"{side}UpperArm", (0, 0, -0.7), (0.3, 0.3, 0.7), SKIN)
    CLASSIC[f"{side}UpperLeg"] = ("torso", (0.25 * x, 0, -0.875), (0.45, 0.3, 0.75), (0, 0, 1))
    CLASSIC[f"{side}LowerLeg"] = (f"{side}UpperLeg", (0, 0, -0.75), (0.45, 0.3, 0.75), SKIN)
EVERY_KIND = pytest.mark.parametrize(
    ("preset", "pivots"), [(preset, pivots) for preset in ("ADULT", "CLASSIC") for pivots in ("JOINT", "CENTER")]
)


def diagonal(values):
    return Matrix.Diagonal((*values, 1))


@pytest.mark.parametrize("seed", range(10))
def test_classic_boxes_follow_an_independent_chain(seed):
    rng, parts = random.Random(seed), joints(add(preset="CLASSIC", pivots="CENTER"))
    assert parts.keys() == CLASSIC.keys()
    chain = {None: Matrix.Identity(4)}
    for name, (parent, centre, size, paint) in CLASSIC.items():
        move, turn, scale = random_vector(rng, -0.2, 0.2), random_rotation(rng), random_vector(rng, 0.5, 1.5)
        parts[name].location, parts[name].rotation_quaternion, parts[name].scale = move, turn, scale
        local = Matrix.Translation(Vector(centre) + Vector(move)) @ turn.to_matrix().to_4x4() @ diagonal(scale)
        chain[name] = chain[parent] @ local
        assert world(box(parts[name])) == approx(np.array(chain[name] @ diagonal(size)), abs=1e-5)
        assert color(box(parts[name])) == approx(paint, abs=1e-6)


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
def test_both_kinds_of_pivot_look_the_same_at_rest(preset):
    at_joints, at_centres = (boxes(add(preset=preset, pivots=pivots)) for pivots in ("JOINT", "CENTER"))
    for name, each in at_joints.items():
        assert world(each) == approx(world(at_centres[name]), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "height"),
    [({}, 1.75), ({"preset": "CLASSIC"}, 3), ({"preset": "CLASSIC", "height": 1.75}, 1.75), ({"height": 1.1}, 1.1)],
)
def test_height_is_in_the_sizes(options, height):
    root = add(**options)
    low, high = extent(root)
    assert (low[2], high[2]) == approx((0, height), abs=1e-5)
    assert all(tuple(obj.scale) == (1, 1, 1) for obj in (root, *joints(root).values()))


def test_adult_has_human_landmarks_and_faces_minus_y():
    root = add(height=1)
    parts = joints(root)
    assert len(parts) == 17
    heights = {
        "leftUpperArm": 0.818,
        "leftLowerArm": 0.632,
        "leftHand": 0.486,
        "leftUpperLeg": 0.53,
        "leftLowerLeg": 0.285,
        "leftFoot": 0.039,
    }
    assert {name: world(parts[name])[2, 3] for name in heights} == approx(heights, abs=1e-5)
    assert world(parts["leftHand"])[0, 3] > 0
    head = box(parts["head"])
    (face,) = (polygon for polygon in head.data.polygons if polygon.material_index == 1)
    assert tuple(face.normal) == (0, -1, 0)
    assert head.material_slots[0].material != head.material_slots[1].material
    assert {abs(c) for vertex in head.data.vertices for c in vertex.co} == {0.5}


def test_it_is_added_at_the_cursor_with_only_the_root_selected():
    add()
    bpy.context.scene.cursor.location = (1, 2, 3)
    bpy.ops.humangl.add_figure()
    root = bpy.context.active_object
    assert (root.parent, tuple(root.location), bpy.context.selected_objects) == (None, (1, 2, 3), [root])


def test_scale_is_inherited():
    parts = joints(add())
    before = np.ptp(corners(box(parts["leftHand"])), axis=0)
    parts["leftUpperArm"].scale = (2, 2, 2)
    assert np.ptp(corners(box(parts["leftHand"])), axis=0) == approx(2 * before, abs=1e-5)


@pytest.mark.parametrize("pivots", ["JOINT", "CENTER"])
def test_size_is_not_inherited_and_limbs_stay_attached(pivots):
    parts = joints(add(preset="CLASSIC", pivots=pivots))
    parts["leftUpperArm"].humangl.size = (0.5, 0.3, 1.2)
    parts["torso"].humangl.size = (2, 0.3, 1)
    torso, upper, lower = (corners(box(parts[name])) for name in ("torso", "leftUpperArm", "leftLowerArm"))
    assert np.ptp(upper, axis=0) == approx((0.5, 0.3, 1.2), abs=1e-6)
    assert np.ptp(lower, axis=0) == approx((0.3, 0.3, 0.7), abs=1e-6)
    assert lower[:, 2].max() == approx(upper[:, 2].min(), abs=1e-6)
    assert (upper[:, 0].min(), upper[:, 2].max()) == approx((torso[:, 0].max(), torso[:, 2].max()), abs=1e-6)


@EVERY_KIND
def test_soles_stay_on_the_floor_after_any_resize(preset, pivots):
    rng, root = random.Random(1), add(preset=preset, pivots=pivots)
    soles = [each for name, each in boxes(root).items() if name.endswith("Foot" if preset == "ADULT" else "LowerLeg")]
    for joint in joints(root).values():
        joint.humangl.size = np.multiply(joint.humangl.size, random_vector(rng, 0.6, 1.6))
        assert min(corners(sole)[:, 2].min() for sole in soles) == approx(0, abs=1e-5)


def test_a_resize_overwrites_no_edit_and_reset_undoes_them_all():
    parts = joints(add())
    elbow = parts["leftLowerArm"]
    before, paint = world(box(elbow)), color(box(elbow))
    elbow.location, elbow.rotation_quaternion, elbow.scale = (0.1, 0, 0), euler(10, 0, 0), (1, 2, 1)
    elbow.humangl.size, elbow.humangl.color = (0.2, 0.2, 0.2), (0, 1, 0)
    assert tuple(elbow.location) == approx((0.1, 0, 0))
    select(box(elbow))
    bpy.ops.humangl.reset_part()
    assert world(box(elbow)) == approx(before, abs=1e-6)
    assert color(box(elbow)) == paint


def test_keys_on_a_box_do_not_hold_back_its_size():
    head = joints(add())["head"]
    for channel in ("location", "scale"):
        box(head).keyframe_insert(channel)
    head.humangl.size = (0.4, 0.4, 0.4)
    bpy.context.scene.frame_set(5)
    assert np.ptp(corners(box(head)), axis=0) == approx((0.4, 0.4, 0.4), abs=1e-6)


def test_the_panel_s_degrees_are_the_quaternion_and_stay_as_typed():
    joint = joints(add())["leftUpperArm"]
    joint.humangl.rotation = np.radians((10, -120, 30))
    assert abs(joint.rotation_quaternion.dot(euler(10, -120, 30))) == approx(1)
    assert np.degrees(joint.humangl.rotation) == approx((10, -120, 30), abs=1e-3)
    joint.rotation_quaternion = euler(0, 0, 45)
    assert np.degrees(joint.humangl.rotation) == approx((0, 0, 45), abs=1e-3)


def test_nothing_of_ours_can_be_keyed_that_would_not_animate():
    properties = joints(add())["head"].humangl.bl_rna.properties
    assert [p.identifier for p in properties if p.is_animatable and p.is_runtime] == []


@pytest.mark.parametrize("pivot", ["MEDIAN_POINT", "CURSOR"])
def test_native_transforms_do_not_tear_a_box_off(pivot):
    bpy.context.scene.tool_settings.transform_pivot_point = pivot
    hand = boxes(add())["leftHand"]
    before = world(hand)
    select(hand)
    bpy.ops.transform.translate(value=(1, 2, 3))
    bpy.ops.transform.rotate(value=1)
    bpy.ops.transform.resize(value=(2, 2, 2))
    assert world(hand) == approx(before, abs=1e-6)
