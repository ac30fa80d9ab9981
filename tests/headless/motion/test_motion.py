"""The four motions, measured on the boxes as Blender plays them."""

import addon_utils
import bpy
import joint_ranges
import numpy as np
import pytest
from pytest import approx

from humangl_addon.scene.animation.actions import curves_of
from support import (
    ADDON,
    CHILD,
    LONG_LEGGED,
    add,
    census,
    curves,
    empty,
    film,
    joints,
    keys,
    largest_turn,
    orphans,
    select,
    shaped,
    slide,
    snapshot,
    world,
)

MOTIONS = ["IDLE", "WALK", "RUN", "JUMP"]
FEET = ("leftFoot", "rightFoot")
STUMPY = {"height": 1.5, "leg_length": 0.6, "build": 1.5, "hip_width": 1.4, "arm_length": 1.3}
BODY_TYPES = {"adult": {}, "child": CHILD, "long-legged": LONG_LEGGED, "stumpy": STUMPY}


def animate(motion, first=1, last=60, fps=None, **options):
    bpy.context.scene.render.fps = fps or bpy.context.scene.render.fps
    bpy.ops.humangl.animate(motion=motion, frame_start=first, frame_end=last, **options)
    return range(first, last + 1)


def assert_sound(root, frames, walking=False, feet=FEET):
    shot = film(root, frames, feet)
    heights = np.concatenate([shot[foot][..., 2] for foot in feet], axis=1)
    assert max(slide(shot[foot]) for foot in feet) <= 0.002
    assert heights.min() >= -0.002
    assert not walking or heights.min(axis=1).max() <= 0.002
    worst = joint_ranges.worst_while_playing(root, frames, bpy.context.scene)
    assert {name: excess for name, excess in worst.items() if excess > 0.05} == {}
    for joint in joints(root).values():
        if joint.parent != root:
            moving = {path for (path, _), points in keys(joint).items() if len(set(points.values())) > 1}
            assert moving <= {"rotation_quaternion"}, "a limb may change its length"
    assert largest_turn(root) < 60


def hips_path(root):
    return curves(joints(root)["hips"], "location")


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize("body", BODY_TYPES)
@pytest.mark.parametrize("motion", MOTIONS)
def test_feet_stay_planted(motion, body, fps):
    root = shaped(**BODY_TYPES[body])
    assert_sound(root, animate(motion, last=round(2.4 * fps), fps=fps), walking=motion == "WALK")
    assert not root.animation_data


@pytest.mark.parametrize("motion", MOTIONS[1:])
@pytest.mark.parametrize(("speed", "stride"), [(0.25, 0.5), (0.25, 1.3), (2, 0.8), (2, 1.3)])
def test_feet_stay_planted_at_the_ends_of_the_sliders(motion, speed, stride):
    root = add()
    assert_sound(root, animate(motion, last=100, fps=48, speed=speed, stride=stride, arm_swing=2), motion == "WALK")


@pytest.mark.parametrize("motion", MOTIONS)
def test_classic_moves_on_the_corners_of_its_shins(motion):
    root = add(preset="CLASSIC")
    assert_sound(root, animate(motion, last=70), motion == "WALK", ("leftLowerLeg", "rightLowerLeg"))


@pytest.mark.parametrize(
    ("motion", "cadence", "stance", "knee"),
    [("WALK", (110, 116), (0.58, 0.63), (60, 75)), ("RUN", (150, 180), (0.35, 0.4), (90, 135))],
)
def test_the_gait_has_human_figures(motion, cadence, stance, knee):
    root = add()
    shot = film(root, animate(motion, last=400, fps=120), [*FEET, "leftHand"])
    down = shot["leftFoot"][..., 2].min(-1) < 1e-4
    strikes = np.flatnonzero(down[1:] & ~down[:-1]) + 1
    assert cadence[0] <= 2 * 60 * 120 / np.diff(strikes).mean() <= cadence[1]
    assert stance[0] <= down[strikes[0] : strikes[-1]].mean() <= stance[1]
    assert knee[0] <= np.degrees(2 * np.arcsin(curves(joints(root)["leftLowerLeg"])[:, 1].max())) <= knee[1]
    hips = hips_path(root)
    ahead = {name: hips[:, 1] - corners[..., 1].mean(-1) for name, corners in shot.items()}
    assert np.corrcoef(ahead["leftHand"], ahead["leftFoot"])[0, 1] < -0.6
    lowest = shot["leftFoot"][..., 2].argmin(-1)
    assert (shot["leftFoot"][strikes[0], lowest[strikes[0]], 1] - shot["leftFoot"][strikes[0], :, 1].mean()) > 0, (
        "heel first"
    )
    if motion == "WALK":
        assert 0.04 <= np.ptp(hips[:, 2]) <= 0.05 and np.ptp(hips[:, 0]) > 0.02
        assert (hips[strikes[0], 1] - hips[strikes[1], 1]) / 2 == approx(0.41 * 1.75, rel=0.02)
    else:
        assert (np.minimum(*(shot[foot][..., 2].min(-1) for foot in FEET)) > 0.002).mean() > 0.15


def test_a_jump_crouches_falls_under_gravity_and_lands_softly():
    root = add()
    airborne = film(root, animate("JUMP", last=140, fps=60), FEET)["leftFoot"][..., 2].min(-1) > 1e-3
    heights, (first, *_, last) = hips_path(root)[:, 2], np.flatnonzero(airborne)
    assert np.diff(heights[first : last + 1], 2) * 60**2 == approx(-9.81, abs=0.01)
    assert heights[:first].min() < -0.2 and heights[last:].min() < -0.15 and heights.max() > 0.25
    assert heights[-1] == approx(heights[0], abs=1e-3)


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_every_jump_of_a_group_falls_under_gravity_wherever_it_starts_between_frames(fps):
    bpy.ops.humangl.add_figure(count=3, variety=True)
    roots = list(bpy.context.selected_objects)
    frames = animate("JUMP", last=7 * fps + 1, fps=fps)
    for root in roots:
        assert_sound(root, frames, walking=False)
        airborne = film(root, frames, FEET)["leftFoot"][..., 2].min(-1) > 1e-3
        falling = airborne[:-2] & airborne[1:-1] & airborne[2:]
        assert (np.diff(airborne.astype(int)) == 1).sum() >= 3
        assert np.diff(hips_path(root)[:, 2], 2)[falling] * fps**2 == approx(-9.81, abs=0.05)


def test_it_travels_the_way_it_faces_in_real_time(no_variation):
    ends = []
    for fps in (24, 60):
        root = add((5, 5, 0))
        root.rotation_euler.z, root.scale = np.pi / 2, (2, 2, 2)
        frames = animate("WALK", last=1 + 2 * fps, fps=fps)
        assert_sound(root, frames, walking=True)
        ends.append(world(joints(root)["hips"])[:3, 3])
    assert ends[0] == approx(ends[1], abs=1e-4)
    assert ends[0][:2] == approx((5 + 2 * 1.35 * 2**0.5, 5), abs=0.06)


# In metres: a sway that can be seen, a step, a running stride, and hands swung from a crouch to overhead.
@pytest.mark.parametrize(("motion", "least_travel"), [("IDLE", 0.04), ("WALK", 0.7), ("RUN", 0.75), ("JUMP", 1.4)])
def test_in_place_is_a_seamless_loop(motion, least_travel):
    root = add()
    corners = np.concatenate(list(film(root, animate(motion, last=77, in_place=True)).values()), axis=1)
    # The change of speed across the seam is no more than it is anywhere else.
    jolts = np.linalg.norm(np.diff(np.concatenate([corners, corners[:2]]), 2, axis=0), axis=-1).max(-1)
    assert jolts[-2:].max() <= 1.2 * jolts[:-2].max()
    assert np.abs(hips_path(root)[:, :2]).max() < 0.15
    assert np.ptp(corners, axis=0).max() > least_travel


@pytest.mark.parametrize("motion", MOTIONS[1:])
@pytest.mark.parametrize("shape", ["circle", "corner"])
def test_it_follows_a_curve(motion, shape):
    if shape == "circle":
        bpy.ops.curve.primitive_bezier_circle_add(radius=1.5, location=(4, 1, 0))
        path = bpy.context.active_object
        path.data.bevel_depth = 0.1
    else:
        path = bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE"))
        spline = path.data.splines.new("POLY")
        spline.points.add(2)
        spline.points.foreach_set("co", [1, 0, 0, 1, 2.5, 0, 0, 1, 2.5, 40, 0, 1])
    root = add((1, -2, 0))
    root.rotation_euler.z = 1
    before = census()["objects"], len(bpy.data.curves)
    frames = animate(motion, last=110, curve=path.name)
    assert_sound(root, frames, walking=motion == "WALK")
    x, y, _ = film(root, frames[::5], ["hips"])["hips"].mean(1).T
    off = np.hypot(x - 4, y - 1) - 1.5 if shape == "circle" else np.minimum(np.abs(y), np.abs(x - 2.5))
    assert np.abs(off).max() < 0.15 and np.ptp(x) + np.ptp(y) > 1.5
    assert (census()["objects"], len(bpy.data.curves)) == before


CHAINS = [(a, b, split) for split in (40, 47, 53) for a in MOTIONS for b in MOTIONS]


@pytest.mark.parametrize(("first", "second", "split"), [("WALK", "JUMP", 44), *CHAINS])
def test_motions_chain_with_no_pop(first, second, split):
    root = add()
    animate(first, 1, split)
    before = curves(joints(root)["leftUpperLeg"])
    animate(second, split + 1, split + 60)
    assert (curves(joints(root)["leftUpperLeg"])[:split] == before).all()
    assert_sound(root, range(1, split + 61))
    corners = np.concatenate(list(film(root, range(split - 1, split + 2)).values()), axis=1)
    old, new = np.linalg.norm(np.diff(corners, axis=0), axis=-1).max(-1)
    assert new < 1.5 * old + 0.05
    hips = hips_path(root)
    assert np.abs(np.diff(hips[split - 2 : split + 12, 1], 2)).max() * 24**2 < 25
    assert np.abs(hips[:, 0]).max() < 0.08


def test_a_motion_that_starts_on_the_last_key_keeps_that_pose():
    root = add()
    animate("WALK", 1, 30)
    before = film(root, [30])
    animate("JUMP", 30, 80)
    assert all(corners == approx(before[name], abs=1e-4) for name, corners in film(root, [30]).items())


def test_keys_outside_the_range_stay_and_replacing_is_reported(capfd):
    root = add()
    head = joints(root)["head"]
    for frame in (-5, 20, 90):
        head.keyframe_insert("rotation_quaternion", frame=frame, keytype="BREAKDOWN")
    animate("WALK", 10, 50)
    assert sorted(keys(head)["rotation_quaternion", 0]) == [-5, *range(10, 51), 90]
    point = curves_of(head)[0].keyframe_points[-1]
    assert (point.type, point.interpolation) == ("BREAKDOWN", "BEZIER")
    assert "replacing 4 keys" in capfd.readouterr().out


def test_baking_again_and_clearing_leave_no_orphans_and_spare_a_duplicate():
    original = add()
    animate("WALK")
    walk = [keys(joint) for joint in joints(original).values()]
    animate("WALK")
    assert [keys(joint) for joint in joints(original).values()] == walk
    bpy.ops.humangl.select_figure()
    bpy.ops.object.duplicate(linked=True)
    animate("RUN")
    assert (len(bpy.data.actions), orphans()) == (34, [])
    bpy.ops.humangl.clear_animation()
    assert (len(bpy.data.actions), orphans()) == (17, [])
    assert [keys(joint) for joint in joints(original).values()] == walk


def test_every_rotation_mode_plays_the_same_walk(no_variation):
    plain, mixed = add(), add()
    for number, joint in enumerate(joints(mixed).values()):
        joint.rotation_mode = ["XYZ", "AXIS_ANGLE", "ZYX", "YXZ"][number % 4]
    for root in (plain, mixed):
        select(root)
        animate("RUN", last=20)
    expected = film(plain, np.arange(1, 20, 0.5))
    for name, corners in film(mixed, np.arange(1, 20, 0.5)).items():
        assert np.abs(corners - expected[name])[::2].max() < 1e-4
        assert np.abs(corners - expected[name]).max() < 0.05, "a half-frame spins"


def mixed_crowd():
    roots = []
    for preset in ("ADULT", "MANNEQUIN"):
        bpy.ops.humangl.add_figure(preset=preset, count=2, variety=True, seed=len(roots))
        roots += bpy.context.selected_objects
    select(*roots)
    return roots


@pytest.mark.parametrize("motion", ["WALK", "RUN"])
def test_a_mixed_crowd_is_as_sound_as_one_figure_and_goes_as_fast(motion):
    roots = mixed_crowd()
    # Long enough for each to repeat.
    frames = animate(motion, last=130)
    for root in roots:
        feet = [part for part in joints(root) if part.endswith(("Foot", "Toes"))]
        assert_sound(root, frames, motion == "WALK", feet)
        together = curves(joints(root)["hips"], "location")[-1, 1]
        select(root)
        animate(motion, last=130)
        assert curves(joints(root)["hips"], "location")[-1, 1] == pytest.approx(together, rel=1e-5)


@pytest.mark.parametrize("motion", ["IDLE", "WALK", "RUN", "JUMP"])
def test_a_mixed_crowd_on_the_spot_touches_the_floor_and_loops(motion):
    roots = mixed_crowd()
    frames = animate(motion, last=53, in_place=True)
    for root in roots:
        feet = [part for part in joints(root) if part.endswith(("Foot", "Toes"))]
        corners = np.concatenate(list(film(root, frames, feet).values()), axis=1)
        assert corners[..., 2].min() == approx(0, abs=0.002)
        steps = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=-1).max(-1)
        assert steps[0] <= 1.1 * steps[1:].max() + 1e-4
    assert len({round(curves(joints(root)["leftUpperArm"])[0, 1], 4) for root in roots}) == len(roots)


@pytest.mark.parametrize("motion", ["WALK", "RUN"])
def test_a_large_crowd_on_the_spot_moves_nearly_as_each_figure_does_alone(motion):
    bpy.ops.humangl.add_figure(count=34, variety=True)
    first = min(bpy.context.selected_objects, key=lambda root: root.name)
    frames = animate(motion, last=101, in_place=True)
    together = film(first, frames[::4])
    select(first)
    animate(motion, last=101, in_place=True)
    for part, corners in film(first, frames[::4]).items():
        assert corners == approx(together[part], abs=0.015), part


def test_a_crowd_is_out_of_step():
    bpy.ops.humangl.add_figure(count=5)
    animate("WALK", last=10)
    assert (
        np.diff(sorted(curves(joints(root)["leftUpperLeg"])[0, 1] for root in bpy.context.selected_objects)).min()
        > 1e-3
    )


@pytest.mark.sweep
@pytest.mark.parametrize("motion", MOTIONS)
def test_a_crowd_sets_off_from_a_keyed_stand_firmly_and_out_of_step(motion):
    bpy.ops.humangl.add_figure(count=3, height=1.9)
    roots = bpy.context.selected_objects
    bpy.ops.humangl.key_pose()
    animate(motion, 2, 70)
    for root in roots:
        assert_sound(root, range(1, 71))
    first, *others = (
        np.hstack([curves(joints(root)[part])[30:] for part in ("head", "leftUpperArm")]) for root in roots
    )
    assert all(np.abs(first - other).max() > 0.01 for other in others)


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize(("parts", "scale"), [(["hips"], 0.7), (["leftUpperLeg", "rightUpperLeg"], 1.5)])
def test_evenly_scaled_legs_stay_planted(motion, parts, scale):
    root = add()
    for part in parts:
        joints(root)[part].scale = (scale,) * 3
    assert_sound(root, animate(motion, last=100, fps=40), walking=motion == "WALK")


@pytest.mark.parametrize("motion", ["WALK", "JUMP"])
def test_very_long_arms_stay_above_the_floor(motion):
    root = shaped(arm_length=1.6, leg_length=0.7)
    assert film(root, animate(motion, last=50), ["leftHand"])["leftHand"][..., 2].min() > -0.002


def test_a_short_range_gets_a_whole_small_hop():
    root = add()
    animate("JUMP", last=24, in_place=True)
    heights = hips_path(root)[:, 2]
    assert heights.max() > 0.05 and heights[-1] == approx(heights[0], abs=0.005)


def test_a_saved_walk_plays_without_the_add_on(tmp_path):
    root = add()
    frames = animate("WALK", last=12)
    expected = film(root, frames)["leftFoot"].mean(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    addon_utils.disable(ADDON, default_set=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"), load_ui=False, use_scripts=False)
        for frame, place in zip(frames, expected):
            bpy.context.scene.frame_set(frame)
            assert world(bpy.data.objects["Adult leftFoot Box"])[:3, 3] == approx(place, abs=1e-6)
    finally:
        addon_utils.enable(ADDON, default_set=True)
    assert np.ptp(expected[:, 2]) > 0.01


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Center pivots"),
        ({"last": 1}, "must come after"),
        ({"last": 5, "motion": "JUMP"}, "needs at least"),
        ({"last": 900_000}, "the most is"),
        ({"curve": "Nothing"}, "no curve called"),
        ({"curve": "Thing"}, "not a curve"),
    ],
)
def test_what_cannot_be_animated_says_why(options, cause):
    empty()
    select(add(), add(pivots="JOINT" if options else "CENTER"))
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        animate(**{"motion": "WALK", **options})
    assert snapshot() == before
