"""Pins, and pulls that the whole body follows."""

import random

import bpy
import joint_ranges
import numpy as np
import pytest
from mathutils import Matrix, Quaternion
from pytest import approx

from humangl_addon.core.ik.whole_body_ik import Target
from humangl_addon.core.pose import pull_setups
from humangl_addon.core.pose.library import LIBRARY
from humangl_addon.core.pose.pulling import Pull
from humangl_addon.core.pose.stored_poses import fit
from humangl_addon.scene.figure.figures import figure_of
from humangl_addon.scene.pose.posing import Poser
from humangl_addon.scene.pose.supports import Setting
from support import (
    add,
    angle_between,
    bend,
    boxes,
    channels,
    empty,
    extent,
    joints,
    random_rotation,
    random_vector,
    seeds,
    world,
)

BODIES = [(preset, shape) for preset in ("ADULT", "MANNEQUIN") for shape in ("DEFAULT", "MAN", "WOMAN", "CHILD")]
FEET, HANDS = ["leftFoot", "rightFoot"], ["leftHand", "rightHand"]


def figure(preset="MANNEQUIN", shape="DEFAULT", pose="STAND"):
    root = add(preset=preset)
    bpy.ops.humangl.set_shape(shape=shape)
    bpy.ops.humangl.apply_pose(pose=pose)
    return root, joints(root)


def place(obj):
    return world(obj)[:3, 3]


def reach(part, target, whole_body=True):
    bpy.ops.humangl.reach(part=part, target=target, whole_body=whole_body)


def assert_held(parts, before, note=None):
    for name, matrix in before.items():
        assert np.linalg.norm(place(parts[name]) - matrix[:3, 3]) < 1e-3, (name, note)
        assert np.degrees(angle_between(world(parts[name]), matrix)) < 0.5, (name, note)


def centre_of_mass(root):
    matrices = np.array([world(each) for each in boxes(root).values()])
    return np.average(matrices[:, :3, 3], axis=0, weights=np.linalg.det(matrices))


@pytest.mark.sweep
@pytest.mark.parametrize(("preset", "shape"), BODIES)
def test_1000_random_pulls_with_random_pins(preset, shape):
    """125 for each body. Every fifth target is far out of reach, and the rest come from valid poses."""
    root, parts = figure(preset, shape)
    poser = Poser(figure_of(root))
    skeleton, body = poser.skeleton, poser.skeleton.body
    starts = [fit(LIBRARY[name], skeleton, skeleton.rest()) for name in ("STAND", "GUARD", "CROUCH", "WAVE")]
    for seed in seeds(125):
        rng = random.Random(f"{preset} {shape} {seed}")
        start, part = (
            rng.choice(starts),
            rng.choice([*HANDS, *HANDS, "leftFoot", "head", "chest", "hips", "rightLowerArm"]),
        )
        pins = [name for name in rng.sample([*HANDS, *FEET, "head"], rng.randint(0, 3)) if name != part]
        situation, held = pull_setups.DragContext(skeleton, start, pins, FEET), sorted({*pins, *FEET} - {part})

        def pull(name, situation=situation):
            return Pull(skeleton, situation.pose, name, pull_setups.for_reach(situation, name, True), True)

        # Another pose that keeps the pins: the hips moved, and then any joint that carries no pin turned.
        hips = skeleton.joint(start, "hips")[:3, 3] + random_vector(rng, -0.15, 0.1)
        loose = [name for name in body.limits if set(held).isdisjoint(body.branch(name))]
        valid = pull("hips").follow(Target("hips", hips), 100, 100)
        valid = valid.changed({name: np.array(random_rotation(rng)) for name in loose}).clamped(loose)
        target = skeleton.joint(valid, part)[:3, 3] if seed % 5 else 4 * np.array(random_rotation(rng).axis)
        reached = pull(part).reach(Target(part, target))
        # Blender's own matrices judge it.
        poser.write(start)
        before = {name: world(parts[name]) for name in held}
        poser.write(reached)
        assert_held(parts, before, seed)
        assert max(joint_ranges.excesses_of(parts).values()) < 0.1 and skeleton.lowest(reached) > -0.003, seed
        if seed % 5 and skeleton.lowest(valid) > -1e-3:
            assert np.linalg.norm(place(parts[part]) - target) < 0.005, seed


def test_a_near_hand_moves_only_its_arm_and_a_far_one_draws_the_body_after_it():
    root, parts = figure()
    trunk = [parts[name] for name in ("hips", "spine", "chest", "leftUpperLeg", "rightUpperArm")]
    before, feet = channels(trunk), {name: world(parts[name]) for name in FEET}
    reach("leftHand", (0.3, -0.3, 1.2))
    assert channels(trunk) == before
    reach("leftHand", (0.2, -0.75, 1.2))
    assert place(parts["head"])[1] < -0.1 and place(parts["hips"])[2] > 0.88
    reach("leftHand", (0.2, -0.5, 0.2))
    assert place(parts["leftHand"]) == approx((0.2, -0.5, 0.2), abs=0.005)
    assert np.degrees(parts["leftLowerLeg"].rotation_quaternion.angle) > 15
    for far in ((0, -5, 1), (5, 0, 1), (0, 5, 1)):
        reach("leftHand", far)
        x, y, _ = centre_of_mass(root)
        assert abs(x) < 0.19 and -0.2 < y < 0.06
        assert_held(parts, feet)


def test_without_whole_body_the_trunk_stays():
    _, parts = figure()
    parts["rightHand"].humangl.pinned = True
    chest = world(parts["chest"])
    reach("leftHand", (0.2, -2, 1.2), whole_body=False)
    assert (world(parts["chest"]) == chest).all() and place(parts["leftHand"])[1] < -0.5


@pytest.mark.parametrize("preset", ["ADULT", "MANNEQUIN"])
def test_an_elbow_swings_about_its_hand(preset):
    _, parts = figure(preset)
    reach("leftHand", (0.2, -0.35, 1.25), whole_body=False)
    shoulder, elbow, wrist = (place(parts[name]) for name in ("leftUpperArm", "leftLowerArm", "leftHand"))
    aimed = wrist + np.array(Quaternion(wrist - shoulder, 0.6).to_matrix()) @ (elbow - wrist)
    reach("leftLowerArm", aimed, whole_body=False)
    assert np.linalg.norm(aimed - elbow) > 0.1
    assert np.array([place(parts["leftLowerArm"]), place(parts["leftHand"])]) == approx(
        np.array([aimed, wrist]), abs=0.003
    )


def test_a_hand_that_holds_a_prop_keeps_its_tilt():
    _, parts = figure()
    bend(parts["hips"].parent, rightLowerArm=(-90, 0, 0))
    cup = empty(parent=parts["rightHand"])
    cup.matrix_parent_inverse = Matrix(world(parts["rightHand"]).tolist()).inverted()
    for target in ((-0.3, -0.45, 1.45), (-0.5, -0.25, 1.15), (-0.2, -0.7, 1.1)):
        reach("rightHand", target)
        assert place(parts["rightHand"]) == approx(target, abs=0.005) and world(cup)[2, 2] > np.cos(np.radians(3))


@pytest.mark.sweep
def test_a_foot_stops_at_the_floor_and_feet_on_a_box_stay_on_it():
    root, parts = figure("ADULT")
    reach("leftFoot", (0.1, 0.35, -0.3))
    assert extent(root)[0][2] > -0.001
    bpy.ops.humangl.apply_pose(pose="STAND")
    parts["hips"].location.z += 0.5
    bpy.ops.mesh.primitive_cube_add(location=(0, 0, -0.5))
    root.select_set(True)
    feet = {name: world(parts[name]) for name in FEET}
    reach("hips", place(parts["hips"]) + np.array((0, 0.15, -0.25)))
    assert_held(parts, feet)
    assert place(parts["hips"])[2] < 1.2


def test_classic_and_a_mirrored_scaled_root_pull_too():
    root = add((1, 2, 0), preset="CLASSIC")
    root.scale, root.rotation_euler.z = (-0.5, 0.5, 0.5), 1
    parts = joints(root)
    parts["rightLowerArm"].humangl.pinned = True
    held = {"rightLowerArm": world(parts["rightLowerArm"])}
    target = np.array(root.matrix_world)[:3] @ (0.8, -0.8, 2.4, 1)
    reach("leftHand", target)
    assert (world(boxes(root)["leftLowerArm"]) @ (0, 0, -0.5, 1))[:3] == approx(target, abs=0.005)
    assert place(parts["rightLowerArm"]) == approx(held["rightLowerArm"][:3, 3], abs=1e-3)


PIXEL = 0.004
SLOW_DRAGS = {
    "through a straight arm": ("leftHand", [(0, -0.25, 0.3), (0, -0.8, 0.5)]),
    "behind the other shoulder": ("leftHand", [(-0.2, -0.35, 0.55), (-0.55, -0.1, 0.65), (-0.5, 0.3, 0.65)]),
    "from straight legs down to the floor": ("hips", [(0, 0.1, -0.9)]),
    "a foot back and under the floor": ("leftFoot", [(0, 0.5, -0.1), (0, 0.5, 0.4)]),
}


@pytest.mark.sweep
@pytest.mark.parametrize(("preset", "shape"), [("ADULT", "DEFAULT"), ("MANNEQUIN", "WOMAN"), ("MANNEQUIN", "CHILD")])
@pytest.mark.parametrize("drag", SLOW_DRAGS)
def test_a_slow_drag_never_pops_and_the_way_back_restores_the_pose(drag, preset, shape):
    root, _ = figure(preset, shape)
    bpy.ops.humangl.reset_pose()
    poser, (part, corners) = Poser(figure_of(root)), SLOW_DRAGS[drag]
    situation, size = Setting(bpy.context, poser).situation, root.humangl.height / 1.75
    grip = pull_setups.for_drag(situation, part, pull_setups.kind_of_drag(situation, part, np.zeros(3)))
    pull, corners = Pull(poser.skeleton, poser.start, part, grip, True), np.array([(0, 0, 0), *corners])
    along = np.cumsum(np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    way = np.array([np.interp(np.arange(PIXEL, along[-1], PIXEL), along, axis) for axis in corners.T]).T
    start, poses = pull.start_position_of(Target(part)), [poser.start]
    for by in (*way, *way[-2::-1]):
        poses.append(pull.follow(Target(part, start + by * size), 1, np.linalg.norm(by) / PIXEL))
    turns = np.array([pose.rotations for pose in (*poses, poser.start)])
    steps = np.degrees(2 * np.arccos(np.clip(np.abs((turns[1:] * turns[:-1]).sum(-1)), 0, 1)))
    assert steps.max() <= 5 and min(poser.skeleton.lowest(pose) for pose in poses[::5]) > -0.003
    assert max(np.linalg.norm(poser.skeleton.joint(pose, part)[:3, 3] - start) for pose in poses[::5]) > 0.4 * size
