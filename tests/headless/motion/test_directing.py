"""Lists of beats on real meshes: the feet, the marks, the seats and what is in the way."""

from dataclasses import replace
from random import Random

import boxes
import bpy
import joint_ranges
import numpy as np
import pytest
from ground_support import Set, contacts
from mathutils import noise
from motion_checks import FOOT_PARTS, assert_sound, at, judge, performed, points_on, solid

from humangl_addon.core.actions.script import Beat, BeatError
from humangl_addon.core.locomotion.styles import STYLES
from humangl_addon.core.math import rotations as rot
from humangl_addon.core.pose.library import LIBRARY
from support import add, film, joints, shaped

# Degrees at each tenth of a cycle from heel strike, from pyCGM2's CGM23-msm normative set.
MEASURED = {
    "leftUpperLeg": (36.1, 34.1, 23.2, 10.7, 2.6, -1.6, 4.3, 22.6, 34.6, 36.4),
    "leftLowerLeg": (7.5, 21.0, 18.6, 11.5, 10.0, 17.6, 40.8, 64.2, 53.7, 17.7),
    "leftFoot": (2.3, 0.7, 6.8, 9.4, 12.5, 12.0, -10.5, -5.6, 3.8, 4.5),
}
PELVIC_TILT = 12
# In these, a knee or an ankle of the shortest legs is at its limit on steep ground. docs/directing.md says so.
KNOWN_MISSES = (68, 80, 103, 181)
SLIDER_ENDS = dict.fromkeys(
    ("leg_length", "arm_length", "build", "hip_width", "shoulder_width", "head_size"), (0.6, 1.6)
)


def random_shot(random):
    """A set, and a function that gives the beats for any places of the marks."""
    course, start = Set(random.uniform(-np.pi, np.pi)), random.uniform(0.8, 1.4)
    if random.random() < 0.6:
        end = course.stairs(start, random.uniform(0.1, 0.2), random.uniform(0.27, 0.36), random.randint(1, 5), 1.6)
    else:
        end = course.ramp(start, np.radians(random.uniform(3, 20)), random.uniform(0.8, 2), 1.6)
    seat = course.block((0.8, -end - 2.45, 0), (1.3, -end - 2, random.uniform(0.3, 0.6)), "Seat")
    gaits = random.choices(("WALK", "RUN"), (4, 1), k=3)
    styles = [STYLES[name] for name in random.choices(list(STYLES), (5, 1, 1, 1, 1, 1), k=3)]
    pauses = [
        Beat("WAIT", seconds=0.5),
        Beat("TURN", at(course.point(3, end))),
        Beat("POSE", None, 1.5, LIBRARY["WAVE"]),
    ]
    on_the_landing = random.choice([[], [], [], *([pause] for pause in pauses)])
    sit, stand = Beat("SIT", solid(seat)), Beat("STAND")
    away = Beat("WALK", at(course.point(-1.5, end + 2.5)))
    after = random.choice([[], [sit, stand], [sit], [sit, stand, away], [sit, away], [Beat("JUMP")]])
    is_timed, stops = random.random() < 0.25, [random.random() < 0.15 for _ in gaits]

    def beats():
        middle = course.point(random.uniform(-0.5, 0.5), (start + end) / 2 + random.uniform(-0.3, 0.3))
        beyond = course.point(random.uniform(-1, 0), end + random.uniform(0.7, 1.2))
        aside = course.point(random.uniform(-3, -1.5), end + random.uniform(1, 3))
        first, second, third = (
            Beat(gait, at(mark), stop=stop, style=style)
            for gait, mark, stop, style in zip(gaits, (middle, beyond, aside), stops, styles)
        )
        return [replace(first, seconds=11 * is_timed), *on_the_landing, second, third, *after]

    return course, beats


def random_sliders(random):
    """Half of the bodies have the usual proportions, and the others have two sliders at one end."""
    names = random.sample(sorted(SLIDER_ENDS), 2) if random.random() < 0.5 else ()
    return {name: random.choice(SLIDER_ENDS[name]) for name in names}


@pytest.mark.sweep
def test_random_beats_keep_their_footing_and_again_when_the_marks_have_moved(shot_seed, request):
    random = Random(shot_seed)
    course, beats = random_shot(random)
    body, height, fps = random.choice(("ADULT", "MANNEQUIN")), random.uniform(1.1, 2), random.choice((24, 60))
    sliders = random_sliders(random)
    if shot_seed in KNOWN_MISSES:
        request.applymarker(pytest.mark.xfail(reason="legs of 0.6 are too short for this step or seat", strict=True))
    for _ in range(2):
        assert_sound(course, beats(), body, height, fps, shot_seed % 7, **sliders)


def test_the_checks_notice_a_run_in_the_air_and_a_knee_that_bends_back():
    beats = [Beat("RUN", at(0, -6, 0))]
    skeleton, performance = assert_sound(Set(), beats)
    with pytest.raises(AssertionError, match="runs in the air"):
        judge(Set(), beats, skeleton, replace(performance, clip=performance.clip.moved((0, 0, 0.1))), 24)
    bent_back = performance.clip.changed({"leftLowerLeg": rot.about(rot.X, -0.1)})
    assert joint_ranges.worst_in_clip(bent_back) == pytest.approx(np.degrees(0.1), abs=0.01)


@pytest.mark.parametrize(("preset", "height"), [("MANNEQUIN", 1.2), ("ADULT", 1.9)])
def test_blender_plays_the_stairs_as_they_were_planned(preset, height):
    course = Set(0.4)
    mark = course.mark(0.2, course.stairs(1, 0.17, 0.29, 3, 0.8) + 0.8)
    root = shaped(preset, height=height)
    bpy.ops.humangl.add_beat(kind="WALK", target=mark.name)
    frames = range(1, root.humangl.beats[0].frame_end + 1)
    soles = np.concatenate(list(film(root, frames, FOOT_PARTS).values()), axis=1)
    slide, depths = contacts(course.depth(soles), soles)
    assert slide <= 0.002 and depths.max() < 0.005
    assert soles[..., 2].min(-1).max() == pytest.approx(3 * 0.17, abs=0.001)
    assert max(joint_ranges.worst_while_playing(root, frames[::3], bpy.context.scene).values()) < 0.05


def test_the_mannequin_walks_as_people_were_measured_to():
    root = add(preset="MANNEQUIN")
    bpy.context.scene.render.fps = 120
    bpy.ops.humangl.add_beat(kind="WALK", target=Set().mark(0, 8).name)
    frames = np.arange(240, 600)
    heights = np.concatenate(list(film(root, frames, FOOT_PARTS[:2]).values()), axis=1)[..., 2].min(-1)
    strikes = frames[1:][(heights[1:] < 1e-4) & (heights[:-1] >= 1e-4)] - 0.5
    angles = []
    for frame in np.linspace(strikes[0], strikes[1], 10, endpoint=False):
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        downs = [-joints(root)[name].matrix_basis.col[2] for name in MEASURED]
        angles.append([np.degrees(np.arctan2(-down.y, -down.z)) for down in downs])
    errors = np.array(angles) * (1, -1, 1) + (PELVIC_TILT, 0, 0) - np.array(list(MEASURED.values())).T
    assert np.sqrt((errors**2).mean(0)).max() < 5


@pytest.mark.parametrize("body", ["ADULT", "MANNEQUIN"])
def test_feet_find_rough_terrain(body):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=80, y_subdivisions=80, size=8, location=(0, -2, 0))
    terrain = bpy.context.object
    for vertex in terrain.data.vertices:
        vertex.co.z = 0.2 * noise.noise(0.7 * vertex.co) + 0.02 * noise.noise(3 * vertex.co)

    class Terrain:
        def depth(self, points):
            above = points.reshape(-1, 3) * (1, 1, 0) + (0, 2, 2)
            heights = [terrain.ray_cast(point, (0, 0, -1))[1].z for point in above.tolist()]
            return np.reshape(heights, points.shape[:-1]) - points[..., 2]

    skeleton, performance = performed([Beat("WALK", at(1, -4, 0)), Beat("WALK", at(-2, -3, 0))], body)
    soles = points_on(skeleton, performance.clip, FOOT_PARTS)
    # A sole may settle into a bump, which the bound on depth judges. Sliding is across the ground.
    slide, depths = contacts(Terrain().depth(soles), soles[..., :2])
    assert slide <= 0.002 and depths.max() < 0.005 and depths.min() > -0.01


@pytest.mark.parametrize("kind", ["WALK", "RUN"])
def test_it_keeps_to_a_curve_and_stops_at_its_end(kind):
    angles = np.linspace(0, 5, 80)
    line = np.c_[2 - 2 * np.cos(angles), -2 * np.sin(angles), 0 * angles]
    _, performance = assert_sound(Set(), [Beat(kind, at(line))])
    assert np.abs(np.linalg.norm(performance.clip.shift[:, :2] - (2, 0), axis=1) - 2).max() < 0.08


@pytest.mark.parametrize(("start", "along"), [((0, -9), 1), ((-9, -9), 1.5)], ids=["one foot on it", "across it"])
def test_it_takes_a_kerb_at_any_angle(start, along):
    course = Set(0.9 * (start[0] < 0))
    course.block((*start, 0), (9, -along, 0.13), "Kerb")
    assert_sound(course, [Beat("WALK", at(0, -4, 0)), Beat("WALK", at(0, 0, 0))])


def test_a_turn_steps_round_without_crossing_the_legs():
    skeleton, performance = assert_sound(Set(), [Beat("TURN", at(0.1, 3, 0)), Beat("TURN", at(-3, -1, 0))])
    placed = skeleton.joints(performance.clip, ["hips", "leftFoot", "rightFoot"])
    apart = ((placed["leftFoot"] - placed["rightFoot"])[:, :3, 3] * placed["hips"][:, :3, 0]).sum(-1)
    assert apart.min() > 0.12
    assert -placed["hips"][-1, :2, 1] == pytest.approx(np.array((-3, -1)) / np.hypot(3, 1), abs=0.02)


def test_it_leans_into_a_start_and_brakes_for_a_stop():
    skeleton, performance = performed([Beat("RUN", at(0, -10, 0))])
    leans, speeds = -skeleton.joint(performance.clip, "chest")[:, 1, 2], -np.diff(performance.clip.shift[:, 1]) * 24
    assert leans[:30].max() > leans[len(leans) // 2] > leans[-24:].min() + 0.1
    assert speeds.max() > 2.5 and np.abs(np.diff(speeds)).max() * 24 < 12


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ((-1, -2.2, 0), (1, -2, 2.5)),
        ((-1, -3, 0.7), (1, -2, 0.75)),
        ((0.1, -2.2, 0), (0.3, -2, 2)),
        ((-1, -2.1, 1.6), (1, -2, 1.7)),
    ],
    ids=["wall", "table", "post", "beam"],
)
def test_what_is_in_the_way_is_gone_around_and_is_named_on_a_drawn_curve(low, high):
    (course := Set()).block(low, high, "Thing")
    skeleton, performance = assert_sound(course, [Beat("WALK", at(0, -5, 0))])
    assert course.depth(boxes.skin(skeleton, performance.clip, ["hips", "head", "leftHand", "rightHand"])).max() < 0
    with pytest.raises(BeatError, match='"Thing" is in the way') as raised:
        performed([Beat("WAIT"), Beat("WALK", at((0, 0, 0), (0, -5, 0)))])
    assert raised.value.index == 1 and -2.2 < raised.value.way[-1, 1] < -1.7


def test_a_ceiling_and_another_figure_are_not_ground():
    Set().block((-9, -9, 2.1), (9, 9, 2.3), "Ceiling")
    add((0, -2, 0))
    bpy.ops.humangl.apply_pose(pose="LIE")
    assert_sound(Set(), [Beat("WALK", at(0, -4, 0))])


def test_a_drop_is_named_and_a_running_jump_clears_it():
    roofs = Set()
    roofs.block((-9, -3, -1), (9, 9, 0), "Roof")
    roofs.block((-9, -12, -1), (9, -3.8, 0), "Next Roof")
    roofs.block((-19, -19, -4), (19, 19, -3), "Street")
    with pytest.raises(BeatError, match='drop or a steep slope in the way, at the edge of "Roof"'):
        performed([Beat("WALK", at(0, -6, 0))])
    skeleton, performance = performed([Beat("RUN", at(0, -2.7, 0)), Beat("JUMP")])
    soles = points_on(skeleton, performance.clip, FOOT_PARTS)
    slide, depths = contacts(roofs.depth(soles, -4), soles)
    assert slide <= 0.002 and depths.max() < 0.005 and depths.min() < -0.2
    assert soles[-1, :, 1].max() < -3.8 and soles[..., 2].min() > -0.005


def test_a_time_that_is_too_short_is_refused_with_one_that_will_do():
    with pytest.raises(BeatError, match="at least") as raised:
        performed([Beat("WALK", at(0, -4, 0), 1)])
    assert_sound(Set(), [Beat("WALK", at(0, -4, 0), float(str(raised.value).split()[-2]))])
