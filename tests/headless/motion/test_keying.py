"""A key changes no other figure and no other keyed pose."""

import random

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text
from pytest import approx

from support import add, box, empty, fcurves, film, joints, keys, orphans, rotate, select

OPS = bpy.ops.humangl
needs_slots = pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4")


def shots(root, frames):
    return np.array(list(film(root, frames).values()))


def all_keys(root):
    return [keys(obj) for obj in (root, *joints(root).values())]


def walker(last=12):
    root = add()
    OPS.animate(motion="WALK", frame_start=1, frame_end=last)
    return root


def linked_copy(root):
    select(root)
    OPS.select_figure()
    bpy.ops.object.duplicate(linked=True)
    return bpy.context.view_layer.objects.active


def merge(root, *others):
    select(*joints(root).values(), *others)
    bpy.ops.anim.merge_animation()
    select(root)
    (action,) = {joint.animation_data.action for joint in joints(root).values()}
    bpy.data.batch_remove([each for each in bpy.data.actions if each.users == 0])
    return action


def drag(root, amount):
    select(box(joints(root)["leftUpperArm"]))
    rotate("VIEW", (60 * amount, 20))


def field(name):
    return lambda root, amount: setattr(joints(root)["chest"].humangl, name, (amount, 0.9, 0.8))


def reset_part(root, _amount):
    select(joints(root)["leftUpperLeg"])
    OPS.reset_part()


def look_at(_root, amount):
    bpy.context.scene.cursor.location = (amount, -1, 2)
    OPS.look_at()


def key_by_hand(root, amount):
    joints(root)["hips"].location.z = -amount / 5
    OPS.key_pose()


def bake(_root, _amount):
    frame = bpy.context.scene.frame_current
    OPS.animate(motion="RUN", frame_start=frame, frame_end=frame + 1)


EDITS = {
    "drag": drag,
    **{name: field(name) for name in ("rotation", "translate", "scale")},
    "reset_part": reset_part,
    "reach": lambda root, amount: OPS.reach(part="rightHand", target=(-0.3, -0.3, 1 + amount / 3)),
    "look_at": look_at,
    "library": lambda root, amount: OPS.apply_pose(pose="SIT" if amount > 1 else "KNEEL"),
    "key": key_by_hand,
    "bake": bake,
}


@pytest.fixture(autouse=True)
def auto_keying(empty_scene):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True


def edit(name, root, frame, amount=0.7):
    bpy.context.scene.frame_set(frame)
    select(root)
    EDITS[name](root, amount)


@pytest.mark.parametrize("name", EDITS)
def test_a_key_on_a_linked_copy_spares_the_original_and_the_other_frames(name):
    original = walker()
    copy, before = linked_copy(original), all_keys(original)
    played = shots(copy, range(1, 13))
    edit(name, copy, 6)
    assert all_keys(original) == before != all_keys(copy)
    others = [0, 1, 2, 3, 4, 7, 8, 9, 10, 11]
    assert np.abs(shots(copy, range(1, 13)) - played)[:, others].max() < 1e-5


def test_a_linked_copy_s_root_gets_its_own_keys_but_a_user_s_object_does_not():
    original, thing = walker(), empty()
    for obj in (original, thing):
        obj.keyframe_insert("rotation_euler")
    twin = empty("Twin")
    twin.animation_data_create().action = thing.animation_data.action
    if bpy.app.version >= (4, 4):
        twin.animation_data.action_slot = thing.animation_data.action_slot
    copy, before = linked_copy(original), all_keys(original)
    select(copy, twin)
    rotate("VIEW", (40, 0))
    assert all_keys(original) == before and keys(copy) != keys(original)
    assert twin.animation_data.action == thing.animation_data.action


def test_a_keying_set_keys_the_copy_s_joint(set_for_test):
    original, scene = walker(), bpy.context.scene
    copy, before = linked_copy(original), all_keys(original)
    set_for_test(scene.tool_settings, "use_keyframe_insert_keyingset", True)
    scene.keying_sets_all.active = scene.keying_sets_all["Rotation"]
    try:
        edit("drag", copy, 20)
    finally:
        scene.keying_sets_all.active = None
    assert all_keys(original) == before
    assert 20 in keys(joints(copy)["leftUpperArm"])["rotation_quaternion", 0]


@pytest.mark.parametrize("seed", range(10))
def test_a_keyed_pose_outlasts_every_later_key(seed, set_for_test):
    rng, root, keyed = random.Random(seed), add(), {}
    for preference in ("use_keyframe_insert_available", "use_auto_keyframe_insert_needed"):
        set_for_test(bpy.context.preferences.edit, preference, rng.random() < 0.6)
    for frame in rng.sample(range(1, 60, 4), 7):
        before = all_keys(root)
        edit(name := rng.choice(list(EDITS)), root, frame, rng.uniform(0.5, 1.5))
        if all_keys(root) != before:
            keyed[frame] = shots(root, [frame])
        for at, expected in keyed.items():
            assert np.abs(shots(root, [at]) - expected).max() < 2e-5, (name, frame, at)


def test_a_pose_of_the_user_s_own_keys_outlasts_ours():
    root = add()
    joints(root)["head"].keyframe_insert("rotation_quaternion")
    standing = shots(root, [1])
    for frame, name in ((12, "library"), (20, "scale"), (-9, "bake")):
        edit(name, root, frame)
    assert shots(root, [1]) == approx(standing, abs=1e-5)


def test_an_import_holds_a_keyed_pose_and_converts_its_keys(tmp_path):
    root, path = add(), tmp_path / "clip.bvh"
    path.write_text(text(Family(fps=24), random.Random(0)), encoding="utf-8")
    joints(root)["head"].humangl.rotation = (0.3, 0, 0.4)
    posed = shots(root, [1])
    joints(root)["head"].rotation_mode = "ZYX"
    bpy.context.scene.frame_set(20)
    OPS.import_bvh(filepath=str(path))
    assert shots(root, [1]) == approx(posed, abs=1e-5)
    assert np.abs(shots(root, [40]) - posed).max() > 0.3


@needs_slots
@pytest.mark.parametrize("name", ["key", "drag", "library", "bake"])
def test_merged_animation_stays_one_action(name):
    root, thing = walker(), empty()
    thing.keyframe_insert("location")
    action = merge(root, thing)
    edit(name, root, 20)
    assert (bpy.data.actions[:], len(action.slots)) == ([action], 18)
    copy, before = linked_copy(root), all_keys(root)
    edit(name, copy, 30, 1.2)
    (own,) = {joint.animation_data.action for joint in joints(copy).values()}
    assert (len(bpy.data.actions), len(own.slots), all_keys(root)) == (2, 17, before)
    select(root, copy)
    OPS.clear_animation()
    assert (bpy.data.actions[:], len(action.slots), len(keys(thing)), orphans()) == ([action], 1, 3, [])


@pytest.mark.parametrize("way", ["convert_rotation_keys", "key_pose", "drag", "bake"])
@pytest.mark.parametrize("old, new", [("QUATERNION", "XYZ"), ("ZXY", "QUATERNION"), ("XYZ", "AXIS_ANGLE")])
def test_keys_follow_a_change_of_rotation_mode(old, new, way):
    root, scene = add(), bpy.context.scene
    for joint in joints(root).values():
        joint.rotation_mode = old
    for frame, pose in ((1, "GUARD"), (9, "WAVE")):
        scene.frame_set(frame)
        OPS.apply_pose(pose=pose)
    played, copy = shots(root, range(1, 10)), linked_copy(root)
    scene.frame_set(4)
    for joint in joints(root).values():
        joint.rotation_mode = new
    scene.frame_set(6)
    select(root)
    edit(way, root, 20) if way in EDITS else getattr(OPS, way)()
    for each in (root, copy):
        assert np.abs(shots(each, range(1, 10)) - played).max() < 1e-4
    assert len({path for path, _ in keys(joints(root)["head"]) if path.startswith("rotation")}) == 1


def test_a_motion_goes_on_from_keys_of_another_mode(no_variation):
    plain, changed = walker(), walker()
    for joint in joints(changed).values():
        joint.rotation_mode = "YZX"
    for root in (plain, changed):
        select(root)
        OPS.animate(motion="RUN", frame_start=13, frame_end=24)
    assert np.abs(shots(changed, range(1, 25)) - shots(plain, range(1, 25))).max() < 1e-4


def test_a_still_channel_has_one_key_and_other_keys_do_not_bend_it():
    root = walker()
    knee = joints(root)["leftLowerLeg"]
    assert list(keys(knee)["rotation_quaternion", 3]) == [1]
    for frame in (-10, 30):
        knee.rotation_quaternion = (0.8, 0, 0, 0.6)
        knee.keyframe_insert("rotation_quaternion", frame=frame)
    OPS.animate(motion="WALK", frame_start=-5, frame_end=20)
    twist = fcurves(knee)[3]
    assert [twist.evaluate(frame) for frame in (-10, 12, 20, 30)] == approx([0.6, 0, 0, 0.6], abs=1e-6)
