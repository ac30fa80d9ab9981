"""Sliders, schemes, symmetry and crowds."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from pytest import approx

from support import add, box, boxes, census, channels, clear, color, extent, joints, keys, orphans, select, world


@pytest.mark.parametrize(
    ("slider", "part", "axis"),
    [
        ("build", "spine", 1),
        ("shoulder_width", "chest", 0),
        ("hip_width", "hips", 0),
        ("head_size", "head", 2),
        ("arm_length", "leftLowerArm", 2),
        ("leg_length", "rightUpperLeg", 2),
    ],
)
def test_each_slider_grows_its_part_within_the_same_height(slider, part, axis):
    root = add()
    before = joints(root)[part].humangl.size[axis]
    setattr(root.humangl, slider, 1.4)
    assert np.linalg.norm(world(boxes(root)[part])[:3, axis]) > 1.1 * before
    assert (extent(root)[0][2], extent(root)[1][2]) == approx((0, 1.75), abs=1e-5)


def test_sliders_keep_the_pose_the_keys_and_the_user_s_edits():
    root = add()
    parts = joints(root)
    bpy.ops.humangl.apply_pose(pose="POINT")
    bpy.ops.humangl.key_pose()
    parts["leftHand"].humangl.size = np.multiply(parts["rightHand"].humangl.size, 2)
    parts["leftHand"].humangl.color, parts["head"].scale = (0, 1, 0), (1.2, 1.2, 1.2)
    before = channels(parts.values()), [keys(joint) for joint in parts.values()]
    hand = world(box(parts["leftHand"]))
    for shape in ("MAN", "WOMAN", "CHILD"):
        bpy.ops.humangl.set_shape(shape=shape)
        assert np.divide(parts["leftHand"].humangl.size, parts["rightHand"].humangl.size) == approx((2, 2, 2), abs=1e-5)
    assert root.humangl.height == approx(1.15)
    assert (channels(parts.values()), [keys(joint) for joint in parts.values()]) == before
    assert color(box(parts["leftHand"])) == (0, 1, 0)
    bpy.ops.humangl.set_shape(shape="DEFAULT")
    assert world(box(parts["leftHand"])) == approx(hand, abs=1e-5)


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
def test_colour_schemes(preset):
    root = add(preset=preset)
    first = {name: color(each) for name, each in boxes(root).items()}
    bpy.ops.humangl.set_colors(scheme="SIDES")
    left, right = (color(boxes(root)[f"{side}LowerLeg"]) for side in ("left", "right"))
    assert (np.argmax(left), np.argmax(right)) == (2, 0)
    bpy.ops.humangl.set_colors(scheme="DEFAULT")
    assert {name: color(each) for name, each in boxes(root).items()} == first
    assert orphans() == []


def test_symmetric_editing():
    root = add()
    root.humangl.symmetric = True
    edited = joints(root)["rightUpperArm"].humangl
    edited.size, edited.color, edited.scale = (0.2, 0.1, 0.5), (1, 0, 1), (1, 1.2, 1.1)
    edited.rotation, edited.translate = (0.3, 0.8, -0.4), (-0.1, 0.05, 0)
    mirror = np.diag((-1, 1, 1, 1))
    assert world(boxes(root)["leftHand"]) == approx(mirror @ world(boxes(root)["rightHand"]) @ mirror, abs=1e-5)
    assert color(boxes(root)["leftUpperArm"]) == (1, 0, 1)


def crowd(**options):
    clear()
    bpy.ops.humangl.add_figure(**options)
    return sorted(bpy.context.selected_objects, key=lambda root: root.name)


def test_a_crowd_is_spaced_varied_and_seeded():
    def looks(roots):
        return [(root.humangl.build, color(boxes(root)["chest"]), root.location[:]) for root in roots]

    roots = crowd(count=9, seed=4, height=1.6)
    first = looks(roots)
    assert min((a.location - b.location).length for a, b in combinations(roots, 2)) > 0.9
    assert len({look[0] for look in first}) == 9 and len({look[1] for look in first}) > 2
    assert all(extent(root)[1][2] == approx(1.6, abs=1e-5) for root in roots)
    assert looks(crowd(count=9, seed=4, height=1.6)) == first != looks(crowd(count=9, seed=5, height=1.6))


def test_the_figures_of_a_crowd_are_independent():
    *others, last = crowd(count=12)
    assert len(bpy.data.objects) == 12 * 35 and orphans() == []
    joints(last)["chest"].humangl.color = (0, 1, 0)
    assert [obj.parent for obj in bpy.data.objects if obj.data and color(obj) == (0, 1, 0)] == [joints(last)["chest"]]
    select(last, *others)
    bpy.ops.humangl.delete_figure()
    assert not any(census()[kind] for kind in ("objects", "meshes", "materials"))


def test_too_large_a_crowd_is_refused():
    with pytest.raises(RuntimeError, match="at most 2,000"):
        bpy.ops.humangl.add_figure(count=2001)
    assert not bpy.data.objects
