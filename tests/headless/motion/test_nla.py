"""A figure whose keys have been pushed down into NLA strips."""

import bpy
import pytest
from pytest import approx

from support import add, census, film, joints, select, snapshot


def walker():
    root = add()
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
    return root


def push_down(root):
    for joint in joints(root).values():
        animation = joint.animation_data
        track = animation.nla_tracks.new()
        track.strips.new("Walk", 1, animation.action).select = True
        animation.action, animation.nla_tracks.active = None, track
    return root


def test_a_motion_goes_on_from_strips_as_it_does_from_keys(no_variation):
    keyed, stripped = walker(), push_down(walker())
    shots = []
    for root in (keyed, stripped):
        select(root)
        bpy.ops.humangl.animate(motion="JUMP", frame_start=21, frame_end=70)
        shots.append(film(root, range(1, 71, 3), ["leftFoot"])["leftFoot"])
    assert shots[1] == approx(shots[0], abs=1e-4)


def test_clearing_says_that_strips_stay_and_deleting_removes_their_actions(capfd):
    before = census()
    push_down(walker())
    bpy.ops.humangl.clear_animation()
    assert "NLA strips stay" in capfd.readouterr().out
    bpy.ops.humangl.delete_figure()
    assert census() == before


@pytest.mark.parametrize("operator", ["animate", "clear_animation", "copy_figure"])
def test_tweak_mode_is_refused(operator):
    root = push_down(walker())
    animation = joints(root)["hips"].animation_data
    animation.use_tweak_mode = True
    assert animation.use_tweak_mode
    before = snapshot()
    with pytest.raises(RuntimeError, match="leave Tweak Mode"):
        getattr(bpy.ops.humangl, operator)()
    assert snapshot() == before


def test_an_auto_keyed_pose_leaves_the_strips_before_it():
    root = push_down(walker())
    before = film(root, [5, 15], ["leftHand"])["leftHand"]
    bpy.context.scene.frame_set(30)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    bpy.ops.humangl.reach(part="leftHand", target=(0.5, -1.3, 1.6))
    after = film(root, [5, 15, 30], ["leftHand"])["leftHand"]
    assert after[:2] == approx(before, abs=1e-6) and after[2, :, 2].min() > 1.4


@pytest.mark.parametrize("operator", ["convert_rotation_keys", "key_pose"])
def test_strips_are_converted_to_a_new_rotation_mode_and_a_linked_copy_keeps_its_own(operator):
    original = push_down(walker())
    select(original, *original.children_recursive)
    bpy.ops.object.duplicate(linked=True)
    root, frames = bpy.context.active_object, [3, 9, 15, 30]
    before = film(root, frames, ["leftFoot"])["leftFoot"]
    joints(root)["leftUpperLeg"].rotation_mode = "ZXY"
    getattr(bpy.ops.humangl, operator)()
    for each in (root, original):
        assert film(each, frames, ["leftFoot"])["leftFoot"] == approx(before, abs=1e-4)
