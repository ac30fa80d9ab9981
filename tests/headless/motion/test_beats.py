"""Beats as Blender data: their keys, their errors, and how they follow the scene."""

import random

import bpy
import numpy as np
import pytest
from bvh_writer import Family, text
from random_rigs import Rig

import support
from support import add, empty, joints, select

ops = bpy.ops.humangl


def walker(to=(0.5, -1.5, 0), **options):
    mark, root = empty("Mark", location=to), add(**options)
    ops.add_beat(kind="WALK", target="Mark")
    return root, mark


def ankles(root, frame=None):
    bpy.context.view_layer.update()
    bpy.context.scene.frame_set(root.humangl.beats[-1].frame_end if frame is None else frame)
    return np.mean([joints(root)[side + "Foot"].matrix_world.translation[:] for side in ("left", "right")], axis=0)


def arrives(root, mark):
    return np.allclose(ankles(root)[:2], mark.matrix_world.translation[:2], atol=0.02)


def turns(joint, frames):
    played = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        played.append(joint.matrix_basis.copy())
    return played


def slab(at, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=at)
    bpy.context.object.scale = size
    return bpy.context.object


def test_it_follows_its_mark_root_beat_body_and_frame_rate_in_the_same_actions():
    root, mark = walker()
    beat, actions = root.humangl.beats[0], set(bpy.data.actions)
    assert arrives(root, mark)
    assert (beat.target, beat.frame_start) == (mark, 1)
    for owner, name, value in (
        (mark, "name", "Door"),
        (mark, "location", (-1, -2, 0)),
        (root, "location", (0.3, 0.2, 0)),
        (root, "rotation_euler", (0, 0, 0.5)),
        (root.humangl, "height", 1.3),
        (joints(root)["hips"], "rotation_mode", "XYZ"),
        (root.humangl, "start_frame", 200),
        (root.humangl, "start_frame", -20),
        (beat, "seconds", 4),
        (bpy.context.scene.render, "fps", 30),
    ):
        setattr(owner, name, value)
        assert arrives(root, mark), name
        assert np.allclose(ankles(root, beat.frame_start)[:2], root.location[:2], atol=0.02), name
    assert (beat.frame_start, beat.frame_end, set(bpy.data.actions)) == (-20, 100, actions)
    for preset in ("MANNEQUIN", "ADULT"):
        ops.set_body(preset=preset)
        assert arrives(root, mark)
        assert (len(bpy.data.actions), support.orphans()) == (len(joints(root)), [])


def test_it_follows_a_curve_and_the_ground():
    bpy.ops.curve.primitive_bezier_curve_add(location=(1, -1, 0))
    curve, root = bpy.context.object, add()
    ops.add_beat(kind="WALK", target=curve.name)
    curve.data.splines[0].bezier_points[1].co = (1, -1, 0)
    level = ankles(root)
    assert np.allclose(level[:2], (2, -2), atol=0.02)
    kerb = slab((2, -2, 0.05), (1.5, 1.5, 0.1))
    assert ankles(root)[2] - level[2] == pytest.approx(0.1, abs=0.005)
    for vertex in kerb.data.vertices:
        vertex.co.z *= 2
    assert ankles(root)[2] - level[2] == pytest.approx(0.15, abs=0.005)
    bpy.data.objects.remove(kerb)
    assert np.allclose(ankles(root), level, atol=1e-5)


def test_what_moves_is_read_on_the_first_frame_and_is_no_ground():
    root, mark = walker()
    car = slab((0, -1, 1), (3, 0.2, 2))
    for frame in (1, 40):
        for obj in (car, mark):
            obj.keyframe_insert("location", frame=frame)
            obj.location.x += 1
    bpy.context.scene.frame_set(30)
    select(root)
    ops.perform()
    assert np.allclose(ankles(root)[:2], (0.5, -1.5), atol=0.02)


@pytest.mark.parametrize("by_script", [False, True])
def test_a_deleted_mark_is_named_and_the_motion_stays(by_script):
    root, mark = walker()
    end = ankles(root)
    select(mark)
    bpy.data.objects.remove(mark) if by_script else bpy.ops.object.delete()
    assert np.allclose(ankles(root), end)
    assert root.humangl.beats[0].error == '"Mark" has been deleted'
    select(root)
    with pytest.raises(RuntimeError, match='Beat 1, Walk: "Mark" has been deleted'):
        ops.perform()
    assert "Mark" not in bpy.data.objects
    root.humangl.beats[0].target = other = empty("Other", location=(1, -1, 0))
    assert arrives(root, other)
    assert not root.humangl.beats[0].error


def test_a_beat_that_cannot_be_done_says_why_on_its_row():
    root, _ = walker()
    end, last = ankles(root), root.humangl.beats[0].frame_end
    for options, cause in (
        ({"kind": "WALK", "target": empty("Far", location=(0, -9, 0)).name, "seconds": 0.2}, "at least"),
        ({"kind": "POSE", "pose": "Lost"}, 'no pose called "Lost"'),
        ({"kind": "CLIP", "filepath": "//lost.bvh"}, '"//lost.bvh" is missing'),
    ):
        ops.add_beat(**options)
        assert [cause in beat.error for beat in root.humangl.beats] == [False, True]
        assert np.allclose(ankles(root, last), end)
        ops.remove_beat()
    with pytest.raises(RuntimeError, match='no object called "Nobody"'):
        ops.add_beat(target="Nobody")
    assert len(root.humangl.beats) == 1


def test_reordering_and_removing_beats():
    root, mark = walker()
    ops.add_beat(kind="WAIT", seconds=1)
    ops.move_beat(direction="UP")
    assert [(beat.kind, beat.frame_start) for beat in root.humangl.beats] == [("WAIT", 1), ("WALK", 25)]
    assert arrives(root, mark)
    ops.remove_beat(index=1)
    ops.remove_beat()
    assert not bpy.data.actions
    assert np.allclose(ankles(root, 30)[:2], 0, atol=0.02)


def test_the_range_grows_unless_the_user_has_set_it():
    scene, root = bpy.context.scene, add()
    ops.add_beat(kind="WAIT", seconds=11)
    root.humangl.beats[0].seconds = 12
    assert scene.frame_end == 289
    scene.frame_end = 100
    ops.perform()
    assert scene.frame_end == 100


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_a_correction_eases_in_and_out_and_survives(mode):
    root, mark = walker()
    head, frames = joints(root)["head"], range(10, 51, 2)
    head.rotation_mode = mode
    bpy.context.view_layer.update()
    plain = turns(head, frames)
    bpy.context.scene.frame_set(30)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    head.humangl.rotation = (0, 0, 0.8)
    posed, keyed = head.matrix_basis.copy(), support.keys(head)
    away = np.array(list(map(support.angle_between, plain, turns(head, frames))))
    assert support.angle_between(posed, turns(head, [30])[0]) < 2e-3
    assert max(*away[:5], *away[-5:]) < 2e-3 < away[5] < away[10] / 6
    assert (np.diff(away[4:11]) > 0).all()
    assert (np.diff(away[10:17]) < 0).all()
    mark.location.y -= 0.5
    assert arrives(root, mark)
    assert support.keys(head) == keyed
    corrected = turns(head, [30])[0]
    with pytest.raises(RuntimeError, match="corrections"):
        ops.animate()
    ops.clear_animation(keep_beats=True)
    assert support.angle_between(corrected, turns(head, [30])[0]) == pytest.approx(away[10], abs=0.02)


def test_key_pose_changes_only_the_frames_around_it():
    root, mark = walker()
    before = ankles(root, 20)
    ankles(root, 35)
    joints(root)["hips"].location.z += 0.1
    ops.key_pose()
    assert np.allclose(ankles(root, 20), before, atol=1e-5)
    assert arrives(root, mark)


def test_a_quick_bake_covers_only_its_own_frames():
    root, mark = walker()
    ops.animate(motion="IDLE", frame_start=1, frame_end=20)
    keyed = support.keys(joints(root)["hips"])
    mark.location.x = -1
    assert arrives(root, mark)
    assert np.allclose(ankles(root, 19)[:2], 0, atol=0.02)
    assert support.keys(joints(root)["hips"]) == keyed


@pytest.mark.parametrize("how", ["button", "shift", "alt"])
def test_a_copy_has_its_own_beats(how):
    root, mark = walker()
    ops.select_figure()
    ops.duplicate_figure() if how == "button" else bpy.ops.object.duplicate(linked=how == "alt")
    copy = next(obj for obj in bpy.context.selected_objects if obj.humangl.role == "ROOT")
    assert np.allclose(ankles(copy, 20), ankles(root, 20), atol=1e-6)
    copy.humangl.beats[0].target = other = empty("Other", location=(2, 0, 0))
    assert arrives(copy, other)
    assert arrives(root, mark)
    ops.delete_figure()
    assert len(bpy.data.actions) == len(joints(root))
    select(root)
    ops.clear_animation()
    assert (len(bpy.data.actions), len(root.humangl.beats)) == (0, 0)
    assert not joints(root)["hips"].animation_data.nla_tracks


def test_an_armature_copy_plays_the_performance():
    root, _ = walker()
    end = ankles(root)
    ops.make_armature()
    rig = bpy.context.object
    assert np.allclose(ankles(root), end)
    feet = [rig.matrix_world @ rig.pose.bones[side + "Foot"].head for side in ("left", "right")]
    assert np.allclose(np.mean(feet, axis=0), end, atol=1e-3)
    assert not root.humangl.direction_error


def test_a_look_follows_a_moving_object_and_outlasts_the_beats():
    bird, root = empty("Bird", location=(2, -2, 1.6)), add()
    for frame, bird.location.x in ((30, 2), (50, -2)):
        bird.keyframe_insert("location", frame=frame)
    ops.add_gesture(kind="LOOK", frame_start=1, frame_end=80, target="Bird")

    def facing(frame):
        bpy.context.scene.frame_set(frame)
        return -joints(root)["head"].matrix_world.col[1].x

    assert facing(25) > 0.5 > -0.5 > facing(60)
    bird.location.x = 2
    bird.keyframe_insert("location", frame=50)
    assert facing(60) > 0.5
    ops.add_gesture(kind="POINT")
    assert root.humangl.gestures[1].error == "Choose something to point at"


def test_it_survives_applied_transforms_and_a_unit_scale(set_for_test):
    root, mark = walker()
    root.location, root.rotation_euler, root.scale = (1, 0, 0), (0, 0, 0.4), (0.8, 0.8, 0.8)
    before = ankles(root, 20)
    bpy.ops.object.transform_apply()
    assert np.allclose(ankles(root, 20), before, atol=1e-3)
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.8)
    assert arrives(root, mark)


def test_the_user_s_strips_stay_as_they_are():
    root = add()
    ops.animate(motion="IDLE", frame_start=100, frame_end=120)
    for joint in joints(root).values():
        animation = joint.animation_data
        animation.nla_tracks.new().strips.new("Mine", 100, animation.action)
        animation.action = None
    hips = joints(root)["hips"]

    def mine():
        strip = hips.animation_data.nla_tracks[0].strips[0]
        return strip.frame_start, strip.frame_end, strip.action, support._played_keys(strip)

    before, mark = mine(), empty("Mark", location=(0, -1, 0))
    ops.add_beat(kind="WALK", target="Mark")
    mark.location.x = 0.5
    assert arrives(root, mark)
    assert np.allclose(ankles(root, 110)[:2], 0, atol=0.02)
    ops.clear_animation()
    assert (mine(), len(hips.animation_data.nla_tracks)) == (before, 1)


def test_a_clip_of_two_actors_with_no_frame_time_plays_the_first_and_says_so(tmp_path):
    header, rows = text(Family(fps=24, seconds=1), random.Random(0)).split("Frame Time:")
    rows, actor = rows.splitlines()[1:], header[header.index("ROOT") : header.index("MOTION")]
    frames = "".join(f"{row} {row}\n" for row in rows)
    (path := tmp_path / "two.bvh").write_text(f"{header.replace(actor, 2 * actor)}Frame Time: 0\n{frames}", "utf-8")
    root = add()
    ops.add_beat(kind="CLIP", filepath=str(path))
    assert "2 actors" in root.humangl.beats[0].warning and not root.humangl.direction_error
    assert ankles(root)[1] < -0.8


def test_a_clip_owns_up_to_a_doubtful_match():
    rig = Rig()
    armature = rig.armature(rig.clip(seconds=0.5))
    for bone in armature.data.bones[:]:
        bone.name = bone.name.replace("Left", "R").replace("Right", "Left").replace(":R", ":Right") + "_"
    root = add()
    ops.add_beat(kind="CLIP", target=armature.name)
    assert "left and right swapped" in root.humangl.beats[0].warning
    root.humangl.beats[0].kind = "WAIT"
    ops.perform()
    assert not root.humangl.beats[0].warning


def test_a_clip_plays_from_an_armature_and_follows_it():
    add((3, 0, 0))
    ops.animate(motion="WALK", frame_start=1, frame_end=30)
    ops.make_armature()
    rig, root = bpy.context.object, add()
    ops.add_beat(kind="CLIP", target=rig.name)
    assert not root.humangl.direction_error
    assert ankles(root)[1] < -1
    rig.data.pose_position = "REST"
    bpy.context.view_layer.update()
    assert "Rest Position" in root.humangl.beats[0].error


@pytest.mark.parametrize("kind", ["SIT", "WALK"])
@pytest.mark.parametrize("way", ["children", "instance"])
def test_a_chair_of_several_meshes_is_sat_on_or_walked_up_to(way, kind):
    pieces = slab((0, 0, 0.225), (0.45, 0.45, 0.45)), slab((0, -0.25, 0.45), (0.45, 0.05, 0.9))
    chair, held = empty("Chair", location=(0, -2, 0)), bpy.data.collections.new("Chair")
    for piece in pieces:
        if way == "children":
            piece.parent = chair
        else:
            piece.users_collection[0].objects.unlink(piece)
            held.objects.link(piece)
            chair.instance_type, chair.instance_collection = "COLLECTION", held
    root = add()
    ops.add_beat(kind=kind, target="Chair")
    assert root.humangl.beats[0].error == ""
    assert -1.7 < ankles(root)[1] < -1
    hips = joints(root)["hips"].matrix_world.translation
    assert (hips.z < 0.65 and hips.y < -1.8) == (kind == "SIT")
    bpy.data.collections.remove(held)
