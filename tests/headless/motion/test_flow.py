"""Movement that flows and looks alive: marks, corners, turns, seats, styles and variation."""

from itertools import combinations

import bpy
import numpy as np
import pytest
from ground_support import Set, contacts
from motion_checks import FOOT_PARTS, assert_sound, at, performed, points_on, solid

from humangl_addon.core.actions.script import Beat
from humangl_addon.core.locomotion.styles import STYLES, Style
from support import add, empty, film, select, shaped

ops = bpy.ops.humangl
BODIES_AND_RATES = pytest.mark.parametrize(
    ("body", "height", "fps"),
    [("ADULT", 1.1, 24), ("ADULT", 2, 60), ("MANNEQUIN", 1.1, 60), ("MANNEQUIN", 1.75, 24), ("MANNEQUIN", 2, 24)],
)
BOTH_BODIES = pytest.mark.parametrize("body", ["ADULT", "MANNEQUIN"])


def walk(x, y, **options):
    return Beat("WALK", at(x, y, 0), **options)


def seconds_of(performance, fps=24):
    return performance.spans[-1][1] / fps


def speeds_of(clip, fps=24):
    return np.linalg.norm(np.diff(clip.shift[:, :2], axis=0), axis=1) * fps


def yaw_of(skeleton, clip, part):
    left = skeleton.joint(clip, part)[:, :3, 0]
    return np.degrees(np.unwrap(np.arctan2(left[:, 1], left[:, 0])))


def forward_angle(skeleton, clip, lower, upper):
    """In degrees from the vertical, of the line between two joints, for a figure that faces −Y."""
    line = (skeleton.joint(clip, upper) - skeleton.joint(clip, lower))[:, :3, 3]
    return np.degrees(np.arctan2(-line[:, 1], line[:, 2]))


@BODIES_AND_RATES
def test_marks_in_a_line_take_as_long_as_the_last_alone_unless_they_are_stops(body, height, fps):
    alone = seconds_of(assert_sound(Set(), [walk(0, -9)], body, height, fps)[1], fps)
    for stop, ratios in ((False, (0.97, 1.03)), (True, (1.1, 2))):
        beats = [walk(0, y, stop=stop) for y in (-3, -6, -9)]
        assert ratios[0] < seconds_of(assert_sound(Set(), beats, body, height, fps, seed=3)[1], fps) / alone < ratios[1]


@BODIES_AND_RATES
@pytest.mark.parametrize(("kind", "degrees"), [("WALK", 45), ("WALK", -90), ("WALK", 135), ("WALK", 178), ("RUN", 90)])
def test_a_corner_is_taken_through_its_mark_at_over_half_speed(kind, degrees, body, height, fps):
    beyond = (5 * np.sin(np.radians(degrees)), -5 - 5 * np.cos(np.radians(degrees)), 0)
    skeleton, made = assert_sound(Set(), [Beat(kind, at(0, -5, 0)), Beat(kind, at(*beyond))], body, height, fps)
    corner, speeds = made.spans[0][1], speeds_of(made.clip, fps)
    assert np.linalg.norm(made.clip.shift[:, :2] - (0, -5), axis=1).min() < 0.15
    assert speeds[corner // 2 : corner * 3 // 2].min() > 0.5 * np.median(speeds[corner // 3 : corner // 2])
    # The body leans to the inside, and the feet never meet.
    up, left = (
        skeleton.joint(made.clip.frames(slice(corner - 3, corner + 3)), "chest")[:, :3, axis] for axis in (2, 0)
    )
    assert np.sign(degrees) * -left[:, 2].mean() > np.radians(1) and up[:, 2].min() > 0.85
    ankles = [skeleton.joint(made.clip, foot)[:, :3, 3] for foot in ("leftFoot", "rightFoot")]
    assert np.linalg.norm(ankles[0] - ankles[1], axis=1).min() > 0.045 * height


@BODIES_AND_RATES
def test_half_a_turn_takes_two_seconds_and_the_head_leads_the_chest_and_the_hips(body, height, fps):
    skeleton, made = assert_sound(Set(), [Beat("TURN")], body, height, fps)
    head, chest, hips = (np.abs(yaw_of(skeleton, made.clip, part)) for part in ("head", "chest", "hips"))
    assert seconds_of(made, fps) <= 2 and hips[-1] == pytest.approx(180, abs=0.5)
    assert (head - hips).max() >= 15 and (head - chest).max() > 10 and (chest - hips).max() > 5


@BOTH_BODIES
def test_in_a_gentle_bend_the_head_is_about_12_degrees_ahead(body):
    # The measured walkers turned at 20 degrees a second.
    angles, radius = np.linspace(0, 4, 90), 3.7
    skeleton, made = performed(
        [Beat("WALK", at(radius * np.c_[1 - np.cos(angles), -np.sin(angles), 0 * angles]))], body
    )
    lead = yaw_of(skeleton, made.clip, "head") - yaw_of(skeleton, made.clip, "hips")
    assert lead[48:-48].mean() == pytest.approx(12, abs=3)


@BODIES_AND_RATES
def test_a_chair_three_metres_away_is_sat_on_in_one_movement_and_left_in_one(body, height, fps):
    course = Set()
    chair = solid(course.block((-0.23, -3.23, 0), (0.23, -2.77, 0.45), "Chair"))
    skeleton, made = assert_sound(course, [Beat("SIT", chair), walk(0, 2)], body, height, fps)
    seated = made.spans[0][1]
    assert seated / fps <= 5.5
    speeds = np.linalg.norm(np.diff(skeleton.joint(made.clip, "leftUpperArm")[:, :3, 3], axis=0), axis=1) * fps
    for moving in (speeds[fps // 2 : seated - fps // 2], speeds[seated + fps // 2 : -fps]):
        assert (moving < 0.03).sum() < 0.1 * fps, "it pauses"


@BOTH_BODIES
def test_it_sets_off_while_it_turns(body):
    ahead = seconds_of(performed([walk(0, -4)], body)[1])
    for place, most_delay in (((4, 0), 0.8), ((0, 4), 1.3)):
        assert seconds_of(assert_sound(Set(), [walk(*place)], body)[1]) < ahead + most_delay


@BOTH_BODIES
def test_a_walk_goes_into_a_run_and_back_in_stride(body):
    _, made = assert_sound(Set(), [walk(0, -4), Beat("RUN", at(0, -12, 0)), walk(0, -16)], body)
    speeds = speeds_of(made.clip)[30:-36]
    assert speeds.min() > 1.1 and speeds.max() > 2.7 and np.abs(np.diff(speeds)).max() * 24 < 8


@BOTH_BODIES
@pytest.mark.parametrize("seconds", [3.8, 4, 5, 8, 14])
def test_six_metres_take_the_time_that_is_given(body, seconds):
    _, made = assert_sound(Set(), [walk(0, -6, seconds=seconds)], body)
    assert speeds_of(made.clip)[round(24 * seconds * 0.8)] > 0.25, "it arrives early"


def test_timed_marks_are_passed_on_their_frames_and_one_with_time_to_spare_is_a_stop():
    _, made = assert_sound(Set(), [walk(0, -3, seconds=4), walk(0, -7, seconds=2.5), walk(0, -10)])
    assert speeds_of(made.clip)[30:-36].min() > 0.6
    _, made = performed([walk(0, -1, seconds=12), walk(0, -4)])
    assert made.spans[0] == (0, 288) and made.clip.shift[200:288, 1] == pytest.approx(-1, abs=0.02)


def test_a_curve_that_would_hit_a_wall_becomes_a_stop():
    course = Set()
    course.block((-1, -6, 0), (-0.35, 1, 2), "Wall")
    course.block((-1, -6, 0), (6, -4.35, 2), "Wall")
    assert_sound(course, [Beat("RUN", at(0, -4, 0), stop=True), walk(4, -4)])
    _, made = performed([Beat("RUN", at(0, -4, 0)), Beat("RUN", at(4, -4, 0))])
    assert made.clip.shift[:, 0].min() > -0.1 and made.clip.shift[:, 1].min() > -4.1


# Metres a second, degrees of arm swing, the elbow's range and degrees of lean, measured on Bandai Namco's clips.
MEASURED_STYLES = {
    "NORMAL": (1.1, 49, (6, 45), -3),
    "ELDERLY": (0.7, 22, (14, 43), 4),
    "TIRED": (1.0, 49, (7, 38), 8),
    "PROUD": (0.7, 46, (73, 98), -3),
}


@BOTH_BODIES
@pytest.mark.parametrize("name", MEASURED_STYLES)
def test_a_style_is_near_its_measured_values(name, body):
    skeleton, made = performed([walk(0, -10, style=STYLES[name])], body)
    clip, (speed, arm_swing, elbow, lean) = made.clip.frames(slice(60, -60)), MEASURED_STYLES[name]
    # The normal walk keeps to the clinical curves, whose walkers were taller and quicker.
    assert speeds_of(clip).mean() == pytest.approx(speed, rel=0.25 if name == "NORMAL" else 0.08)
    swing = forward_angle(skeleton, clip, "leftLowerArm", "leftUpperArm")
    assert np.ptp(np.percentile(swing, (2, 98))) == pytest.approx(arm_swing, abs=5)
    bends = np.degrees(2 * np.arccos(clip.rotation("leftLowerArm")[:, 0]))
    assert np.percentile(bends, (2, 98)) == pytest.approx(elbow, abs=5)
    assert forward_angle(skeleton, clip, "hips", "neck").mean() == pytest.approx(lean, abs=3)


def test_a_style_blends_in_stride_and_a_new_one_is_only_a_table():
    strut = Style("Strut", "", 99, speed=0.8, lean=-6, arm_spread=20)
    skeleton, made = assert_sound(Set(), [walk(0, -4, style=STYLES["SNEAK"]), walk(0, -9, style=strut)])
    leans, mark = forward_angle(skeleton, made.clip, "hips", "neck"), made.spans[0][1]
    assert leans[mark - 60] > 15 > leans[mark] > -2 > leans[mark + 40] and speeds_of(made.clip)[48:-48].min() > 0.45


@BOTH_BODIES
def test_backwards_goes_to_its_marks_facing_away_from_them(body):
    back = STYLES["BACKWARDS"]
    skeleton, made = assert_sound(Set(), [walk(0, 3, style=back), walk(1, 6, style=back)], body)
    assert np.abs(yaw_of(skeleton, made.clip, "hips")).max() < 35 and speeds_of(made.clip)[36:-36].min() > 0.7


@BOTH_BODIES
def test_on_stairs_it_leans_looks_at_the_treads_and_swings_its_arms(body):
    course = Set()
    skeleton, made = assert_sound(course, [walk(0, -course.stairs(3, 0.17, 0.28, 9, 2) / 2 - 1.5)], body)
    heights = made.clip.shift[:, 2]
    level, stairs = made.clip.frames(slice(20, 44)), made.clip.frames((heights > 0.4) & (heights < 1.1))
    leans = [forward_angle(skeleton, clip, "hips", "neck").mean() for clip in (level, stairs)]
    gaze = np.degrees(np.arcsin(skeleton.joint(stairs, "head")[:, 2, 1])).mean()
    assert leans[1] > leans[0] + 5 and gaze > 15
    assert np.ptp(forward_angle(skeleton, stairs, "leftLowerArm", "leftUpperArm")) > 28


def test_the_hands_and_the_head_follow_through_after_a_stop():
    _, made = performed([Beat("RUN", at(0, -6, 0))])
    wrist = np.degrees(2 * np.arcsin(made.clip.rotation("leftHand")[:, 1]))
    assert np.ptp(wrist) > 10 and abs(wrist[-1] - wrist[0]) < 2


@pytest.mark.parametrize("kind", ["WALK", "JUMP", "SIT"])
def test_long_arms_stay_out_of_the_floor_in_beats_too(kind):
    chair = solid(Set().block((-0.23, -2.23, 0), (0.23, -1.77, 0.3), "Chair"))
    skeleton, made = performed([Beat(kind, chair if kind == "SIT" else None)], "ADULT", arm_length=1.6, leg_length=0.7)
    assert points_on(skeleton, made.clip, ["leftHand", "rightHand"])[..., 2].min() > -0.002


def test_a_wave_moves_the_shoulder_and_the_trunk():
    root = add(preset="MANNEQUIN")
    ops.add_beat(kind="POSE", pose="Stand", seconds=4)
    still = film(root, [60], ["chest", "rightUpperArm"])
    ops.add_gesture(kind="WAVE", frame_start=30, frame_end=90)
    waving = film(root, range(48, 72), ["chest", "rightUpperArm"])
    assert np.abs(waving["chest"] - still["chest"]).max() > 0.02 and np.ptp(waving["chest"], axis=0).max() > 0.005
    assert np.ptp(waving["rightUpperArm"], axis=0).max() > 0.04


def test_it_idles_after_its_last_beat_for_as_long_as_the_scene_lasts():
    root, scene = add(), bpy.context.scene
    ops.add_beat(kind="WALK")
    early = film(root, range(1, 200, 7), ["head"])["head"]
    for scene.frame_end in (250, 900):
        bpy.context.view_layer.update()
        late = film(root, range(scene.frame_end - 130, scene.frame_end, 5), ["hips", "leftFoot"])
        assert np.ptp(late["hips"], axis=0).max() > 0.02 and np.ptp(late["leftFoot"], axis=0).max() < 0.001
    assert film(root, range(1, 200, 7), ["head"])["head"] == pytest.approx(early, abs=1e-5)


@pytest.mark.parametrize("kind", ["WAIT", "WALK"])
def test_no_two_figures_move_alike_and_each_repeats_itself(kind):
    def hand_path(root):
        select(root)
        ops.perform()
        return film(root, range(20, 90, 3), ["leftHand"])["leftHand"].mean(1) - np.array(root.location)

    first = add()
    ops.add_beat(kind=kind, seconds=5)
    second = add((2, 0, 0))
    ops.add_beat(kind=kind, seconds=5)
    ops.copy_figure()
    roots = [first, second, bpy.context.active_object]
    paths = [hand_path(root) for root in roots]
    assert all(np.abs(a - b).max() > 0.02 for a, b in combinations(paths, 2))
    first.name = "Renamed"
    assert all(np.array_equal(hand_path(root), path) for root, path in zip(roots, paths))


def test_stop_and_style_are_options_of_a_beat_and_editing_them_bakes_again():
    root = add()
    for y in (-3, -6):
        ops.add_beat(kind="WALK", target=empty("Mark", location=(0, y, 0)).name)
    ends = [root.humangl.beats[1].frame_end]
    for name, value in (("stop", True), ("style", "ELDERLY")):
        setattr(root.humangl.beats[0], name, value)
        ends.append(root.humangl.beats[1].frame_end)
    assert ends[0] + 12 < ends[1] < ends[2] - 24


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("motion", ["WALK", "RUN"])
def test_a_quick_motion_in_any_style_follows_stairs(motion, style, capfd):
    course = Set(np.pi * (style == "BACKWARDS"))
    course.stairs(1.5, 0.16, 0.3, 3, 1.2)
    root = shaped("MANNEQUIN")
    ops.animate(motion=motion, style=style, frame_start=1, frame_end=130)
    soles = np.concatenate(list(film(root, range(1, 131), FOOT_PARTS).values()), axis=1)
    slide, depths = contacts(course.depth(soles), soles)
    assert slide <= 0.002 and depths.max() < 0.005 and soles[..., 2].min(-1).max() > 0.3
    assert "Warning" not in capfd.readouterr().out


@pytest.mark.parametrize("motion", ["WALK", "JUMP"])
def test_a_quick_motion_takes_a_ramp_and_goes_on_level_through_a_wall_and_off_an_edge(motion):
    course = Set()
    course.hull([(x, -y, z) for x in (-2, 2) for y, z in ((0.5, 0), (3, 0.7), (3, 0))], "Ramp")
    course.block((-2, -5.2, 0), (2, -5, 4), "Wall")
    root = add()
    ops.animate(motion=motion, frame_start=1, frame_end=380 if motion == "JUMP" else 150)
    soles = np.concatenate(list(film(root, range(1, 381, 2), FOOT_PARTS).values()), axis=1)
    beyond = soles[soles[..., 1].max(-1) < -3.5]
    assert beyond[..., 1].min() < -6 and beyond[..., 2].min() == pytest.approx(0.68, abs=0.06)
