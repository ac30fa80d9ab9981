"""Cues, end frames, figures as targets, giving way, and gestures and corrections that move with their beats."""

import bpy
import numpy as np
import pytest
from room_checks import degrees_between, hips_on
from scene_checks import assert_sound
from scenes import beat

import support
from inside import furniture
from inside.stage import add_block
from support import add, empty, joints, select

ops = bpy.ops.humangl


def mark(x, y):
    return empty("Mark", location=(x, y, 0))


def test_a_gesture_and_a_correction_move_with_their_beat_and_come_back():
    root = add()
    beat(root, "WAIT", seconds=1)
    beat(root, "SIT", furniture.add_chair((0, -2, 0), np.pi))
    beat(root, "WAIT", seconds=4)
    beat(root, "STAND")
    first, _, seated, _ = root.humangl.beats
    ops.add_gesture(kind="WAVE", frame_start=seated.frame_start + 50, frame_end=seated.frame_start + 90)
    bpy.context.scene.frame_set(seated.frame_start + 60)
    joints(root)["leftUpperLeg"].rotation_quaternion.rotate(support.euler(-20, 0, 25))
    ops.key_pose()

    def seen():
        return np.concatenate(
            list(support.film(root, [seated.frame_start + 60], ["leftFoot", "rightHand"]).values()), axis=1
        )

    before = seen()
    first.seconds = 5
    assert root.humangl.gestures[0].frame_start == seated.frame_start + 50 and seen() == pytest.approx(
        before, abs=0.005
    )
    seated.seconds = 1
    assert root.humangl.gestures[0].frame_start == seated.frame_end - 1
    seated.seconds = 4
    assert root.humangl.gestures[0].frame_start == seated.frame_start + 50 and seen() == pytest.approx(
        before, abs=0.005
    )


@pytest.mark.sweep
def test_a_beat_ends_on_its_frame_even_in_a_flow():
    root = add()
    beat(root, "WALK", mark(0, -3))
    beat(root, "WALK", mark(3, -5), until=160)
    beat(root, "WAIT", until=200)
    assert [row.frame_end for row in root.humangl.beats][1:] == [160, 200]
    root.humangl.beats[1].until = 70
    assert "cannot end on frame 70: choose frame" in root.humangl.beats[1].error


def test_a_cue_keeps_to_its_beat_when_the_list_changes():
    ada, ben = add(), add((4, 0, 0))
    beat(ada, "WAIT", seconds=1)
    beat(ada, "WALK", mark(0, -3))
    beat(ben, "WAIT", ada, cue=2)
    wait = ben.humangl.beats[0]
    assert wait.frame_end == ada.humangl.beats[1].frame_end
    select(ada)
    ada.humangl.active_beat = 0
    ops.add_beat(kind="JUMP", after_active=True)
    assert (wait.cue, wait.frame_end) == (3, ada.humangl.beats[2].frame_end)
    ada.humangl.beats[0].seconds = 3
    assert wait.frame_end == ada.humangl.beats[2].frame_end
    ops.remove_beat(index=2)
    assert "has been removed" in wait.error
    with pytest.raises(RuntimeError, match="no beat 7"):
        beat(ben, "WAIT", ada, cue=7)


def test_a_circle_of_cues_is_named_on_both_rows():
    ada, ben = add(), add((4, 0, 0))
    beat(ada, "WAIT")
    beat(ben, "WAIT", ada, cue=1)
    ada.humangl.beats[0].target = ben
    for root in (ada, ben):
        assert all(word in root.humangl.beats[0].error for word in ("circle", '"Adult"', '"Adult.001"'))
    ada.humangl.beats[0].target = None
    assert not (ada.humangl.direction_error or ben.humangl.direction_error)


@pytest.mark.sweep
def test_walk_turn_and_look_use_the_place_where_the_other_is_at_the_time():
    ada, ben, eve = add(), add((3, 0, 0)), add((-3, -6, 0))
    beat(ben, "WALK", mark(4, -5))
    beat(ada, "WALK", ben)
    beat(eve, "WAIT", ben, cue=1)
    beat(eve, "TURN", ben)
    ops.add_gesture(kind="LOOK", target=ben.name, frame_start=1, frame_end=240)
    assert_sound([ada, ben, eve])
    for root, distances in ((ada, (0.8, 1.4)), (eve, (6, 8))):
        end = root.humangl.beats[-1].frame_end
        (own, facing), (other, _) = hips_on(root, end), hips_on(ben, end)
        assert distances[0] < np.linalg.norm(other - own) < distances[1] and degrees_between(facing, other - own) < 10
    head, face = joints(eve)["head"].matrix_world, joints(ben)["head"].matrix_world.translation
    assert degrees_between(-np.array(head.col[1])[:3], face - head.translation) < 5


@pytest.mark.sweep
def test_a_figure_with_no_beats_is_a_target_and_is_walked_around():
    ada, statue = add(), add((0, -2.5, 0))
    beat(ada, "WALK", mark(0, -5))
    assert_sound([ada, statue])
    statue.location.x = 3
    bpy.context.view_layer.update()
    assert abs(hips_on(ada, 50)[0][0]) < 0.06
    beat(ada, "WALK", statue)
    assert np.linalg.norm(hips_on(ada)[0][:2] - (3, -2.5)) == pytest.approx(1.05, abs=0.15) and not statue.humangl.trail


@pytest.mark.parametrize("layout", ["head on", "crossing", "doorway", "to each other"])
@pytest.mark.sweep
def test_two_figures_pass_each_other(layout):
    places = {"crossing": ((-3, -3), (3, -3))}.get(layout, ((0, -6), (0, 0)))
    if layout == "doorway":
        add_block("Wall", (-20, -3.1, 0), (-0.45, -3, 2.4)), add_block("Wall", (0.45, -3.1, 0), (20, -3, 2.4))
    ada, ben = add(), add((*places[0], 0))
    beat(ada, "WALK", ben if layout == "to each other" else mark(0, -6))
    beat(ben, "WALK", ada if layout == "to each other" else mark(*places[1]))
    assert_sound([ada, ben])
    ends = [hips_on(root)[0][:2] for root in (ada, ben)]
    expected = [(0, -2.5), (0, -3.5)] if layout == "to each other" else [(0, -6), places[1]]
    assert np.array(ends) == pytest.approx(np.array(expected), abs=0.3 if layout == "to each other" else 0.05)


@pytest.mark.sweep
def test_two_figures_with_one_mark_stand_beside_each_other():
    ada, ben = add(), add((1.5, 0, 0))
    select(ada, ben)
    ops.add_mark(location=(0, -4, 0))
    assert_sound([ada, ben])
    assert max(np.linalg.norm(hips_on(root)[0][:2] - (0, -4)) for root in (ada, ben)) < 1


@pytest.mark.sweep
def test_a_change_bakes_only_the_figures_that_depend_on_it(bakes):
    ada, ben, eve, far = add(), add((5, 0, 0)), add((1.1, 0, 0)), add((20, 0, 0))
    for root in (ada, eve, far):
        beat(root, "WALK", mark(root.location.x, -4))
    beat(ben, "WAIT", ada, cue=1)
    bakes.clear()
    ada.humangl.beats[0].seconds = 5
    assert sorted(bakes) == [ada.name, ben.name]
    bakes.clear()
    beat(ben, "JUMP")
    assert bakes == [ben.name]
