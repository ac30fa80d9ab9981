"""Limits, reaching, and moving the hips."""

import random

import bpy
import numpy as np
import pytest
from pytest import approx

from humangl_addon.core.body.presets import ADULT
from support import (
    add,
    bend,
    box,
    boxes,
    euler,
    joints,
    limit_excess,
    random_rotation,
    random_vector,
    seeds,
    select,
    shaped,
    snapshot,
    world,
)

LIMBS = {
    f"{side}{end}": (f"{side}Upper{limb}", f"{side}Lower{limb}")
    for side in ("left", "right")
    for end, limb in (("Hand", "Arm"), ("Foot", "Leg"))
}


def place(obj):
    return world(obj)[:3, 3]


def tip(parts, end):
    return place(parts[end]) if end in parts else (world(box(parts[LIMBS[end][1]])) @ (0, 0, -0.5, 1))[:3]


@pytest.mark.sweep
@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
@pytest.mark.parametrize("end", LIMBS)
def test_reach_lands_on_any_target_within_the_limits(preset, end):
    rng, root = random.Random(end), add((3, -2, 1), preset=preset)
    root.rotation_euler, root.scale = (0.4, -0.3, 2), (1.3, 0.8, -1.1)
    # Many of these targets are inside the body.
    root.humangl.use_collision = False
    parts, (upper, lower) = joints(root), LIMBS[end]
    parts[upper].parent.rotation_quaternion = euler(10, 5, -12)
    parts[upper].scale, parts[lower].rotation_mode = (1.1, 0.9, 1.2), "ZXY"
    for _ in seeds(60):
        # Any pose within the limits, often on their edge, gives a target that can be reached.
        for name in (upper, lower):
            rotation = ADULT.limits[name].clamp(np.array(random_rotation(rng)))
            parts[name].rotation_quaternion = rotation
            parts[name].rotation_euler = parts[name].rotation_quaternion.to_euler("ZXY")
        target = tip(parts, end)
        bend(root, **{upper: (0, 0, 0)})
        parts[lower].rotation_euler = (0, 0, 0)
        bpy.ops.humangl.reach(part=end, target=target)
        assert np.linalg.norm(tip(parts, end) - target) < 1e-3
        assert limit_excess(root) < 0.01
    assert parts[lower].rotation_mode == "ZXY"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("end", "path"),
    [
        ("leftHand", lambda t: 0.45 * np.array([0.05, -np.sin(t * 3.3), -np.cos(t * 3.3)])),
        ("rightHand", lambda t: 0.45 * np.array([-np.sin(t * 3.2), -0.05, -np.cos(t * 3.2)])),
        ("leftHand", lambda t: (0.1 + 0.3 * np.cos(t * 6.3), -0.3, 0.3 * np.sin(t * 6.3))),
        ("rightFoot", lambda t: (-0.1 * t, 0.3 * np.cos(t * 6.3) - 0.1, 0.15 * np.sin(t * 6.3) - 0.6)),
    ],
    ids=["forwards and overhead", "outwards and overhead", "a circle in front", "pedalling"],
)
def test_the_elbow_or_knee_does_not_jump_along_a_smooth_path(end, path):
    parts = joints(shaped(use_collision=False))
    upper, lower = (parts[name] for name in LIMBS[end])
    middles = []
    for t in np.linspace(0, 1, 60):
        bpy.ops.humangl.reach(part=end, target=place(upper) + path(t))
        assert place(parts[end]) == approx(place(upper) + path(t), abs=1e-3)
        middles.append(place(lower))
    assert np.linalg.norm(np.diff(middles, axis=0), axis=1).max() < 0.05


def test_a_target_out_of_reach_gives_a_straight_limb_pointing_at_it():
    parts = joints(add())
    bpy.ops.humangl.reach(part="rightHand", target=(-5, -6, 4))
    shoulder, elbow, wrist = (place(parts[name]) for name in (*LIMBS["rightHand"], "rightHand"))
    directions = [v / np.linalg.norm(v) for v in (elbow - shoulder, wrist - elbow, (-5, -6, 4) - shoulder)]
    assert np.ptp(directions, axis=0).max() < 1e-4


@pytest.mark.sweep
def test_no_target_passes_a_limit_unless_limits_are_off():
    rng, root = random.Random(3), add()
    for _ in seeds(100):
        bpy.ops.humangl.reach(part=rng.choice(list(LIMBS)), target=np.add(random_vector(rng, -0.9, 0.9), (0, 0, 1)))
        assert limit_excess(root) < 0.01
        for side in ("left", "right"):
            bent, sideways, twisted = np.degrees(joints(root)[f"{side}LowerLeg"].matrix_basis.to_euler())
            assert -0.01 < bent < 155.01 and (sideways, twisted) == approx((0, 0), abs=0.01)
    root.humangl.use_limits = False
    bpy.ops.humangl.reach(part="leftFoot", target=(0.1, 0.5, 1.4))
    assert place(joints(root)["leftFoot"]) == approx((0.1, 0.5, 1.4), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "allowed", "forbidden"),
    [
        (
            "leftUpperArm",
            [(-180, 0, 0), (60, 0, 0), (0, -180, 0), (0, 0, -70), (0, 0, 90), (-90, 0, -45)],
            [(120, 0, 0), (0, 60, 0)],
        ),
        ("rightLowerArm", [(-150, 0, 0), (0, 0, 80)], [(5, 0, 0), (-155, 0, 0), (0, 10, 0)]),
        ("rightUpperLeg", [(-120, 0, 0), (30, 0, 0), (0, 45, 0), (0, -30, 0), (0, 0, 45)], [(50, 0, 0), (0, -45, 0)]),
        ("leftLowerLeg", [(155, 0, 0)], [(-5, 0, 0), (160, 0, 0), (0, 0, 10)]),
    ],
)
def test_limits_span_the_clinical_ranges(name, allowed, forbidden):
    excesses = ADULT.limits[name].excess(np.array([euler(*angles) for angles in allowed + forbidden]))
    assert list(excesses > 1e-4) == [False] * len(allowed) + [True] * len(forbidden)


def move_hips(root, by):
    bpy.ops.humangl.reach(part="hips", target=place(joints(root)["hips"]) + by)


@pytest.mark.parametrize("by", [(0, 0.4, -0.42), (0, 0, -0.42), (0.2, 0, -0.1), (0, 0, 1), (0, -3, -3), (2, 2, 0)])
def test_the_feet_stay_planted_when_the_hips_move(by):
    root = add()
    feet = [boxes(root)[name] for name in ("leftFoot", "rightFoot")]
    before = [world(foot) for foot in feet]
    move_hips(root, by)
    assert np.array([world(foot) for foot in feet]) == approx(np.array(before), abs=1e-3)
    assert limit_excess(root) < 0.02
    if by == (0, 0.4, -0.42):
        assert joints(root)["hips"].location.z == approx(-0.42, abs=1e-3)


@pytest.mark.parametrize("cause", ["has no part called", "missing its Left Lower Arm", "locked", "finite"])
def test_reach_says_what_is_wrong(cause):
    root = add()
    if "missing" in cause:
        bpy.data.objects.remove(joints(root)["leftLowerArm"])
    joints(root)["leftUpperArm"].lock_rotation[0] = cause == "locked"
    select(root)
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.reach(
            part="tail" if "no part" in cause else "leftHand", target=(np.nan if cause == "finite" else 0, 0, 1)
        )
    assert snapshot() == before


@pytest.mark.sweep
def test_nudging_the_hips_of_a_lying_figure_leaves_its_arms():
    # With collision, arms that lie on the floor give way to it.
    root = shaped(use_collision=False)
    bpy.ops.humangl.apply_pose(pose="LIE")
    before = joints(root)["leftUpperArm"].rotation_quaternion[:]
    for by in ((0, 0, -0.02), (0.03, 0, 0)):
        move_hips(root, by)
        assert joints(root)["leftUpperArm"].rotation_quaternion[:] == before
