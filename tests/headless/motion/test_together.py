"""Give, Shake Hands, Walk With and Talk, and the pairs of rows that they make."""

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


def kinds(root):
    return [row.kind for row in root.humangl.beats]


@pytest.mark.parametrize("heights", [(1.75, 1.75), (1.0, 2.0), (2.1, 1.1)])
@pytest.mark.parametrize("seated", ["", "a", "b", "ab"])
@pytest.mark.sweep
def test_hands_meet_for_any_two_heights_standing_or_seated(heights, seated):
    ada, ben = add(preset="MANNEQUIN", height=heights[0]), add((3, -1, 0), height=heights[1])
    for root, letter, x, turn in ((ada, "a", 0.9, 0.4), (ben, "b", 2, -0.4)):
        if letter in seated:
            beat(root, "SIT", furniture.add_chair((x, -3, 0), turn, 0.25 * root.humangl.height))
    beat(ada, "SHAKE_HANDS", ben)
    assert_sound([ada, ben])
    if seated in ("a", "b"):
        sitter = ada if seated == "a" else ben
        assert hips_on(sitter)[0][2] < 0.36 * sitter.humangl.height


@pytest.mark.sweep
def test_the_two_rows_of_a_shared_beat_come_and_go_together():
    ada, ben, eve = add(), add((2, 0, 0)), add((-2, 0, 0))
    beat(ada, "SHAKE_HANDS", ben)
    beat(ada, "WALK_WITH", ben)
    assert kinds(ada) == kinds(ben) == ["SHAKE_HANDS", "WALK_WITH"]
    ops.move_beat(index=1, direction="UP")
    assert kinds(ben) == ["WALK_WITH", "SHAKE_HANDS"]
    assert_sound([ada, ben])
    ada.humangl.beats[1].target = support.boxes(eve)["chest"]
    assert (kinds(ben), kinds(eve), ada.humangl.beats[1].target) == (["WALK_WITH"], ["SHAKE_HANDS"], eve)
    select(ben)
    ops.remove_beat(index=0)
    assert kinds(ada) == ["SHAKE_HANDS"] and not ben.humangl.trail
    with pytest.raises(RuntimeError, match="needs another figure"):
        beat(ada, "GIVE")


@pytest.mark.parametrize("way", ["ours", "Blender's"])
def test_deleting_one_figure_leaves_the_other_a_red_row_and_its_last_motion(way):
    ada, ben = add(), add((2, 0, 0))
    mug = furniture.add_mug((0, -1.5, 0))
    beat(ada, "PICK_UP", mug)
    beat(ada, "GIVE", ben)
    end = ben.humangl.beats[0].frame_end
    before = support.film(ben, [end - 30, end])["rightHand"], np.array(mug.matrix_world)
    select(ada, *ada.children_recursive)
    ops.delete_figure() if way == "ours" else bpy.ops.object.delete()
    bpy.context.view_layer.update()
    assert '"Adult" has been deleted' in ben.humangl.beats[0].error
    assert (support.film(ben, [end - 30, end])["rightHand"] == before[0]).all()
    bpy.context.scene.frame_set(end)
    assert np.array(mug.matrix_world)[2, 3] > 0.6


@pytest.mark.sweep
def test_a_pair_that_is_duplicated_meets_its_own_copy():
    ada, ben = add(), add((2, 0, 0))
    beat(ada, "SHAKE_HANDS", ben)
    select(ada, ben)
    ops.copy_figure()
    copies = [obj for obj in bpy.context.selected_objects if obj.humangl.role == "ROOT"]
    for copy in copies:
        copy.location.y += 5
    assert {copy.humangl.beats[0].target for copy in copies} == set(copies)
    assert_sound([ada, ben, *copies])


@pytest.mark.sweep
@pytest.mark.parametrize("has_doorway", [False, True])
def test_two_walk_side_by_side_to_the_next_mark(has_doorway):
    ada, ben = add(height=1.9), add((3, 1, 0), height=1.3)
    if has_doorway:
        add_block("Wall", (-20, -4.1, 0), (-0.45, -4, 2.4)), add_block("Wall", (0.45, -4.1, 0), (20, -4, 2.4))
    beat(ada, "WALK_WITH", ben)
    beat(ada, "WALK", empty("Mark", location=(0, -9, 0)))
    film, end = assert_sound([ada, ben]), ada.humangl.beats[0].frame_end
    hips = [film.matrices[film.boxes[root]["hips"]][:end, :2, 3] for root in (ada, ben)]
    assert hips[0][-1] == pytest.approx((0, -9), abs=0.05) and np.linalg.norm(hips[0][-1] - hips[1][-1]) < 1
    assert np.linalg.norm(hips[0] - hips[1], axis=1)[hips[0][:, 1] < -0.5].max() < (2.2 if has_doorway else 1)


@pytest.mark.sweep
def test_a_talker_moves_its_hands_and_the_listener_looks_back_and_nods():
    ada, ben = add(), add((1, -1, 0))
    ben.rotation_euler.z = np.pi
    select(ada)
    ops.add_gesture(kind="TALK", target=ben.name, frame_start=10, frame_end=130)
    assert np.ptp(support.film(ada, range(30, 110, 3), ["leftHand"])["leftHand"].mean(1), axis=0).max() > 0.08
    pitches = []
    for frame in range(25, 115, 2):
        bpy.context.scene.frame_set(frame)
        heads = [np.array(joints(root)["head"].matrix_world) for root in (ada, ben)]
        for own, other in (heads, heads[::-1]):
            assert degrees_between(-own[:3, 1], (other - own)[:3, 3]) < 16
        pitches.append(heads[1][2, 1])
    assert np.degrees(np.ptp(pitches)) > 8
    ada.humangl.gestures[0].frame_end = 90
    assert ben.humangl.gestures[0].frame_end == 90
    ops.remove_gesture()
    assert not (ben.humangl.gestures or ben.humangl.trail)


@pytest.mark.sweep
def test_a_figure_keeps_its_motion_while_its_partner_is_locked():
    ada, ben, mug = add(), add((2, 0, 0)), furniture.add_mug((0, -1.5, 0))
    beat(ada, "PICK_UP", mug)
    beat(ada, "GIVE", ben)
    end, ben.humangl.auto_perform = ada.humangl.beats[1].frame_end, False
    ada.humangl.beats[0].seconds = 8
    assert "is locked" in ada.humangl.direction_error and ada.humangl.beats[1].frame_end == end
    ben.humangl.auto_perform = True
    assert_sound([ada, ben], [mug])
    assert ada.humangl.beats[1].frame_end > end


@pytest.mark.sweep
@pytest.mark.parametrize(("kind", "until"), [("WALK_WITH", 130), ("WALK_WITH", 400), ("SHAKE_HANDS", 200)])
def test_a_shared_beat_ends_on_its_frame_for_both(kind, until):
    ada, ben = add(), add((2, 0, 0))
    beat(ada, kind, ben, until=until)
    assert_sound([ada, ben])
    ben.humangl.beats[0].until = until + 20
    assert "different times" in ben.humangl.beats[0].error
