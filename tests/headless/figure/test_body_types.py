"""Height in heads, muscle, weight, bust and age, and the presets that use them. All is measured on Blender's meshes."""

from itertools import product
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree
from pytest import approx

import support
from humangl_addon.core.body.mannequin import MANNEQUIN
from humangl_addon.core.body.shape_presets import SHAPES
from humangl_addon.scene.figure import meshes
from inside import furniture
from support import add, boxes, corners, extent, film, joints, keys, limit_excess, select, shaped, slide, world

ops = bpy.ops.humangl
BODIES = ["MANNEQUIN", "ADULT"]
RELEASED_FILE = Path(support.__file__).parent / "fixtures" / "format_2" / "directed.blend"


def with_preset(body, shape):
    root = add(preset=body)
    ops.set_shape(shape=shape)
    return root


def size(root, part):
    return np.ptp(corners(boxes(root)[part]), axis=0)


def measured_heads(root):
    return extent(root)[1][2] / size(root, "head")[2]


def tree(box):
    return BVHTree.FromPolygons(corners(box).tolist(), [face.vertices[:] for face in box.data.polygons])


def bust_beyond_chest(root):
    chest = tree(boxes(root)["chest"])
    nearest = ((point, *chest.find_nearest(point)[:2]) for point in corners(boxes(root)["bust"]))
    return max(np.dot(point - on_chest, normal) for point, on_chest, normal in nearest)


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("shape", ["DEFAULT", "CHILD", "HERO"])
def test_heads_is_read_from_the_real_sizes_and_set_within_the_same_height(body, shape):
    root = with_preset(body, shape)
    # Collision would tilt the enlarged head off the chest, and heads are measured upright.
    root.humangl.use_collision = False
    head = joints(root)["head"].humangl
    head.size = np.multiply(head.size, 1.1)
    assert root.humangl.heads == approx(measured_heads(root), abs=1e-3)
    for heads in (2.5, 4, 9):
        root.humangl.heads = heads
        assert (root.humangl.heads, measured_heads(root)) == approx((heads, heads), abs=1e-3)
        assert extent(root)[0][2] == approx(0, abs=1e-5)
        # The head that was made larger adds to the height.
        assert extent(root)[1][2] - size(root, "head")[2] / 11 == approx(SHAPES[shape].height, abs=0.005)


def test_classic_has_a_height_in_heads_but_no_new_slider_changes_it():
    root = shaped("CLASSIC", heads=3, muscle=2, weight=2, age=80, bust=1)
    assert root.humangl.heads == approx(6) and size(root, "torso") == approx((1, 0.3, 1), abs=1e-5)


@pytest.mark.parametrize("body", BODIES)
def test_a_chibi_is_round_and_plump_and_a_tall_figure_has_long_legs(body):
    chibi, usual, tall = shaped(body, heads=2.5), shaped(body), shaped(body, heads=9)
    width, _, height = size(chibi, "head")
    assert width > height and width > 1.7 * size(chibi, "chest")[0]
    assert corners(boxes(chibi)["head"])[:, 2].min() - corners(boxes(chibi)["chest"])[:, 2].max() < 0.03
    assert size(chibi, "leftLowerLeg")[0] > 1.2 * size(usual, "leftLowerLeg")[0]
    legs = [world(joints(root)["leftUpperLeg"])[2, 3] / 1.75 for root in (chibi, usual, tall)]
    assert legs[0] < 0.35 and legs[1] == approx(0.53, abs=1e-3) and legs[2] > 0.56


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(
    ("slider", "value", "grows", "shrinks"),
    [
        ("muscle", 1.5, "leftUpperArm", None),
        ("muscle", 0.6, None, "leftUpperArm"),
        ("weight", 1.5, "spine", None),
        ("weight", 0.6, None, "spine"),
        ("age", 6, "head", None),
        ("age", 80, "spine", "leftUpperArm"),
    ],
)
def test_each_slider_changes_its_parts_within_the_same_height(body, slider, value, grows, shrinks):
    usual, root = shaped(body), shaped(body, use_collision=False, **{slider: value})
    assert not grows or size(root, grows)[1] > 1.2 * size(usual, grows)[1]
    assert not shrinks or size(root, shrinks)[1] < 0.9 * size(usual, shrinks)[1]
    assert (extent(root)[0][2], extent(root)[1][2]) == approx((0, 1.75), abs=1e-5)


@pytest.mark.parametrize("pivots", ["JOINT", "CENTER"])
def test_old_age_stoops_with_no_rotation_and_can_be_taken_back(pivots):
    root = add(preset="MANNEQUIN", pivots=pivots)
    upright = {name: world(box) for name, box in boxes(root).items()}
    root.humangl.age = 80
    assert world(boxes(root)["head"])[1, 3] < upright["head"][1, 3] - 0.07
    assert all(joint.rotation_quaternion.angle == 0 for joint in joints(root).values())
    root.humangl.age = 30
    for name, box in boxes(root).items():
        assert world(box) == approx(upright[name], abs=1e-5), name


@pytest.mark.parametrize("shape", ["DEFAULT", "HEAVY", "CHIBI"])
def test_the_bust_is_inside_the_chest_at_zero_and_grows_out_of_it(shape):
    root, found = with_preset("MANNEQUIN", shape), []
    for root.humangl.bust in (0, 0.3, 0.6, 1):
        found.append(bust_beyond_chest(root) / root.humangl.height)
    assert found[0] < -0.02 and 0 < found[1] < found[2] < found[3] < 0.06


def test_the_bust_stays_on_the_chest_when_it_is_pulled_and_in_an_armature():
    root = with_preset("MANNEQUIN", "WOMAN")
    bust, chest = joints(root)["bust"], world(joints(root)["chest"])
    ops.reach(part="bust", target=world(bust)[:3, 3] + (0.05, -0.15, -0.05))
    assert bust.rotation_quaternion.angle == approx(0, abs=1e-3)
    assert world(joints(root)["chest"]) != approx(chest, abs=0.01)
    place = world(bust)[:3, 3]
    ops.make_armature()
    bone = bpy.context.active_object.pose.bones["bust"]
    assert bone.parent.name == "chest" and bone.head[:] == approx(place, abs=1e-4)


@pytest.mark.parametrize(("body", "shape"), list(product(BODIES, SHAPES)))
def test_at_rest_the_arms_the_shins_and_the_head_are_clear(body, shape):
    root = with_preset(body, shape)
    assert all(joint.rotation_quaternion.angle == 0 for joint in joints(root).values())
    trees = {name: tree(box) for name, box in boxes(root).items()}
    pairs = [("leftLowerLeg", "rightLowerLeg"), ("head", "chest")]
    for side in ("left", "right"):
        forearm = trees.keys() & MANNEQUIN.branch(f"{side}LowerArm")
        pairs += [*product(forearm, ("hips", "spine", f"{side}UpperLeg")), ("head", f"{side}UpperArm")]
    assert [(a, b) for a, b in pairs if trees[a].overlap(trees[b])] == []


@pytest.mark.sweep
@pytest.mark.parametrize(("body", "shape"), list(product(BODIES, SHAPES)))
def test_every_preset_walks_runs_and_sits(body, shape):
    root = with_preset(body, shape)
    soles = [name for name in joints(root) if name.endswith(("Foot", "Toes"))]
    for motion in ("WALK", "RUN"):
        ops.animate(motion=motion, frame_start=1, frame_end=40)
        points = np.concatenate(list(film(root, range(1, 41), soles).values()), axis=1)
        assert slide(points) <= 0.002 and points[..., 2].min() == approx(0, abs=0.002), motion
        assert limit_excess(root) < 0.1 and points[-1, :, 1].mean() < -0.5, motion
        ops.clear_animation()
    bpy.context.scene.frame_set(1)
    ops.reset_pose()
    seat = 0.75 * world(joints(root)["leftLowerLeg"])[2, 3]
    furniture.add_chair((0, -2, 0), np.pi, seat)
    select(root)
    ops.add_beat(kind="SIT", target="Chair")
    assert not root.humangl.beats[0].error
    seated = film(root, [root.humangl.beats[0].frame_end])
    seat_and_thigh = np.concatenate([seated["hips"][0], seated["leftUpperLeg"][0]])
    assert seat_and_thigh[:, 2].min() == approx(seat, abs=0.015)
    assert min(seated[name][..., 2].min() for name in soles) == approx(0, abs=0.005)


@pytest.mark.parametrize("part", ["head", "hips", "leftUpperLeg", "leftFoot"])
def test_the_lowest_point_of_a_mesh_is_exact_for_a_whole_clip(part):
    points = support.points_of(boxes(add(preset="MANNEQUIN"))[part])[:, :3]
    for spread in (0, 0.1, 3):
        directions = np.random.default_rng(0).normal((0.2, -0.3, 1), spread, (500, 3))
        lowest = MANNEQUIN.parts[part].surface.min_projection(directions)
        assert lowest == approx((points @ directions.T).min(0), abs=1e-5)


def test_every_hull_is_small_and_within_8_mm_of_its_mesh():
    directions = np.random.default_rng(0).normal(size=(3, 2000))
    directions /= np.linalg.norm(directions, axis=0)
    for name, box in boxes(add(preset="MANNEQUIN")).items():
        hull = MANNEQUIN.parts[name].surface.hull @ world(box)[:3, :3].T + world(box)[:3, 3]
        gaps = (corners(box) @ directions).max(0) - (hull @ directions).max(0)
        assert len(hull) <= 128 and gaps.min() > -1e-5 and gaps.max() < 0.008, name


def test_a_released_mannequin_is_unedited_takes_the_new_shapes_and_gains_a_bust(own_file):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED_FILE), load_ui=False)
    root = bpy.data.objects["Mannequin"]
    select(root)
    assert "bust" not in joints(root)
    assert (root.humangl.muscle, root.humangl.weight, root.humangl.bust, root.humangl.age) == (1, 1, 0, 30)
    assert all(meshes.is_unedited(box, MANNEQUIN.parts[name], None) for name, box in boxes(root).items())
    ops.set_shape(shape="WOMAN")
    root.humangl.heads = 6
    assert root.humangl.heads == approx(6, abs=1e-3)

    boxes(root)["spine"].data.vertices[0].co.x += 0.1
    counts = {name: len(box.data.vertices) for name, box in boxes(root).items()}
    frames, correction = range(1, 40, 6), keys(joints(root)["head"])
    before = film(root, frames, ["spine"])["spine"]
    ops.set_body(preset="MANNEQUIN")
    assert film(root, frames, ["spine"])["spine"] == approx(before, abs=2e-3)
    assert keys(joints(root)["head"]) == correction and bust_beyond_chest(root) > 0.02
    assert len(boxes(root)["head"].data.vertices) > 2 * counts["head"]


def test_coarse_and_fine_meshes_are_told_apart(own_file):
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED_FILE), load_ui=False)
    root = bpy.data.objects["Mannequin"]
    for name, box in boxes(root).items():
        assert meshes.surface_of(box.data, MANNEQUIN.parts[name]) is MANNEQUIN.parts[name].coarse_surface
    for name, box in boxes(add(preset="MANNEQUIN")).items():
        assert len(meshes.surface_of(box.data, MANNEQUIN.parts[name]).vertices) == len(box.data.vertices)
