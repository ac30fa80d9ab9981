import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from export_support import (
    ENGINE_BONES,
    all_corners,
    clip_seconds,
    contents,
    exported_points,
    furthest_apart,
    imported_skin,
    make_armature,
    skin_points,
)
from pytest import approx

from inside import stage
from support import FRONT, add, bend, boxes, clear, color, empty, film, joints, look, select, snapshot, viewport, world

FRAMES = range(1, 25)


def runner(preset="ADULT"):
    root = add((2, 1, 0), preset=preset)
    root.rotation_euler.z, root.scale = 0.7, (1.2, 1.2, 1.2)
    joints(root)["leftLowerArm"].scale = (1.3, 1.3, 1.3)
    joints(root)["head"].location, joints(root)["head"].humangl.size = (0, 0, 0.05), (0.3, 0.2, 0.3)
    bpy.ops.humangl.animate(motion="RUN", frame_start=FRAMES[0], frame_end=FRAMES[-1])
    return root


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
def test_the_skinned_mesh_follows_the_boxes_on_every_frame(preset):
    root = runner(preset)
    for frame, height in ((1, 0), (24, 1)):
        root.location.z = height
        root.keyframe_insert("location", frame=frame)
    rig, mesh = make_armature()
    assert furthest_apart(skin_points(mesh, FRAMES), all_corners(root, FRAMES)) < 1e-3
    assert {bone.name for bone in rig.data.bones} == joints(root).keys() | ENGINE_BONES
    assert rig.data.bones["leftLowerArm"].matrix_local.col[1][:3] == approx((1, 0, 0), abs=1e-5)
    assert {(len(vertex.groups), vertex.groups[0].weight) for vertex in mesh.data.vertices} == {(1, 1)}
    assert {slot.material.diffuse_color[:3] for slot in mesh.material_slots} >= set(map(color, boxes(root).values()))


def test_a_pose_that_is_not_keyed_is_carried_and_kept():
    root = runner()
    bend(root, leftUpperArm=(0, -150, 0))
    hand = world(boxes(root)["leftHand"])
    rig, _ = make_armature()
    assert world(boxes(root)["leftHand"]) == approx(hand, abs=1e-6)
    assert (rig.matrix_world @ rig.pose.bones["leftHand"].head)[:] == approx(
        world(joints(root)["leftHand"])[:3, 3], abs=1e-4
    )


def test_shear_is_reported_by_part(capfd):
    root = add()
    bend(root, leftLowerArm=(-50, 0, 0))
    joints(root)["leftUpperArm"].scale = (1, 1, 1.5)
    make_armature()
    assert 'Left Lower Arm is sheared by the uneven scale of "Adult leftUpperArm"' in capfd.readouterr().out


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("is_moving", [True, False], ids=["run", "pose"])
def test_an_export_matches_when_imported_again(ending, is_moving):
    root, frames = (runner(), FRAMES) if is_moving else (add(), [1])
    if not is_moving:
        bpy.ops.humangl.apply_pose(pose="KNEEL")
    make_armature()
    expected = all_corners(root, frames)
    select(boxes(root)["head"])
    # scripts/test.py gives the .glb files in this folder to Khronos's validator.
    path = Path(os.environ["HUMANGL_SCRATCH"], f"{'run' if is_moving else 'pose'}.{ending}")
    scene = bpy.context.scene
    before = snapshot(), scene.frame_current, scene.frame_end, bpy.context.active_object.name
    bpy.ops.humangl.export_figure(filepath=str(path))
    assert (snapshot(), scene.frame_current, scene.frame_end, bpy.context.active_object.name) == before
    clear()
    if ending == "glb":
        assert contents(path) == (1, 1, 1)
        bpy.ops.import_scene.gltf(filepath=str(path))
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    (mesh,) = (obj for obj in bpy.data.objects if obj.vertex_groups)
    assert furthest_apart(exported_points(mesh, frames), expected) < 1e-3


@pytest.mark.parametrize(
    ("name", "cause"), [("figure.obj", "must end in"), ("missing/figure.glb", "no folder"), ("folder.fbx", "failed")]
)
def test_a_failed_export_leaves_the_scene_as_it_was(name, cause, tmp_path):
    runner()
    (tmp_path / "folder.fbx").mkdir()
    before = snapshot()
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.humangl.export_figure(filepath=str(tmp_path / name))
    assert snapshot() == before


def test_a_clip_on_negative_frames_is_exported_whole(tmp_path):
    root = add()
    bpy.ops.humangl.animate(motion="WALK", frame_start=-6, frame_end=5)
    expected = all_corners(root, range(-6, 6))
    bpy.ops.humangl.export_figure(filepath=str(tmp_path / "early.fbx"))
    clear()
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "early.fbx"), anim_offset=0)
    (mesh,) = (obj for obj in bpy.data.objects if obj.vertex_groups)
    assert furthest_apart(skin_points(mesh, range(12)), expected) < 1e-3


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_an_export_does_not_depend_on_what_can_be_selected(ending, tmp_path, set_for_test):
    root, locked = add(), bpy.data.collections.new("Locked")
    expected = all_corners(root, [1])
    bpy.context.scene.collection.children.link(locked)
    locked.hide_select = True
    layer, path = bpy.context.view_layer, tmp_path / f"figure.{ending}"
    layer.active_layer_collection = layer.layer_collection.children["Locked"]
    with viewport():
        set_for_test(bpy.context.space_data, "show_object_viewport_armature", False)
        bpy.ops.humangl.export_figure(filepath=str(path))
    bpy.data.collections.remove(locked)
    clear()
    (bpy.ops.import_scene.gltf if ending == "glb" else bpy.ops.import_scene.fbx)(filepath=str(path))
    (mesh,) = (obj for obj in bpy.data.objects if obj.vertex_groups)
    assert furthest_apart(skin_points(mesh, [1]), expected) < 1e-3


@pytest.mark.parametrize("first", [0, 1])
def test_a_loop_is_closed_and_a_still_figure_does_not_lengthen_it(first, tmp_path):
    still, looping, path = add((2, 0, 0)), add(), tmp_path / "loop.glb"
    bpy.ops.humangl.animate(motion="RUN", frame_start=first, frame_end=first + 16, in_place=True)
    expected = all_corners(looping, [first] * 2)
    bpy.context.scene.frame_set(200)
    select(still, looping)
    bpy.ops.humangl.export_figure(filepath=str(path))
    assert clip_seconds(path) == approx((0, 17 / 24))
    select(looping)
    bpy.ops.humangl.export_figure(filepath=str(path))
    clear()
    bpy.ops.import_scene.gltf(filepath=str(path))
    (mesh,) = (obj for obj in bpy.data.objects if obj.vertex_groups)
    assert furthest_apart(skin_points(mesh, [0, 17]), expected) < 1e-3


def test_a_gltf_file_is_written_under_the_name_given(tmp_path):
    expected = all_corners(runner(), FRAMES)
    bpy.ops.humangl.export_figure(filepath=str(tmp_path / "two.gltf"))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["two.bin", "two.gltf"]
    assert contents(tmp_path / "two.gltf") == (1, 1, 1)
    assert furthest_apart(exported_points(imported_skin(tmp_path / "two.gltf"), FRAMES), expected) < 1e-3


def drive(owner, path, index, expression, block, data_path):
    driver = owner.driver_add(path, index).driver
    driver.expression, variable = expression, driver.variables.new()
    variable.targets[0].id_type = block.id_type
    variable.targets[0].id, variable.targets[0].data_path = block, data_path


@pytest.mark.parametrize("cause", ["parent", "constraint", "driver", "scene driver", "strip", "disabled joint"])
def test_whatever_moves_a_figure_is_carried(cause):
    root, mover = runner(), empty()
    head = joints(root)["head"]
    for frame in (1, 24):
        mover.location = (frame / 10, -2, frame / 20)
        mover.keyframe_insert("location", frame=frame)
    if cause == "parent":
        root.parent = mover
    elif cause == "constraint":
        head.constraints.new("DAMPED_TRACK").target = mover
    elif cause == "driver":
        drive(head, "location", 0, "var / 10", mover, "location.x")
    elif cause == "scene driver":
        drive(head, "location", 0, "var / 100", bpy.context.scene, "frame_current")
    elif cause == "strip":
        animation = head.animation_data
        animation.nla_tracks.new().strips.new("Strip", 5, animation.action)
        animation.action = None
    expected = film(root, FRAMES)
    if cause == "disabled joint":
        wrist, places = joints(root)["leftHand"], []
        for frame in FRAMES:
            bpy.context.scene.frame_set(frame)
            places.append(wrist.matrix_world.translation[:])
        wrist.hide_viewport = boxes(root)["leftHand"].hide_viewport = True
        del expected["leftHand"]
    scenes = len(bpy.data.scenes)
    rig, mesh = make_armature()
    assert furthest_apart(skin_points(mesh, FRAMES), np.concatenate(list(expected.values()), axis=1)) < 1e-3
    assert len(bpy.data.scenes) == scenes and all(obj.users for obj in bpy.data.objects)
    if cause == "disabled joint":
        for frame, place in zip(FRAMES, places):
            bpy.context.scene.frame_set(frame)
            assert (rig.matrix_world @ rig.pose.bones["leftHand"].head)[:] == approx(place, abs=1e-3)


def test_figures_with_their_own_frames_are_copied_together():
    early, late = runner(), add()
    bpy.ops.humangl.animate(motion="WALK", frame_start=40, frame_end=50)
    select(early, late)
    bpy.ops.humangl.make_armature()
    for root in (early, late):
        mesh, frames = bpy.data.objects[f"{root.name} Skin"], range(1, 55, 3)
        assert furthest_apart(skin_points(mesh, frames), all_corners(root, frames)) < 1e-3


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_an_export_plays_no_bystander_and_keeps_poses_and_the_camera_view(ending, tmp_path):
    bystander, root, scene = runner(), runner(), bpy.context.scene
    camera = stage.add_camera(FRONT, (0, 0, 1), 5)
    view = look(FRONT, projection="CAMERA")
    with viewport():
        space = bpy.context.space_data
    space.camera = camera
    for each in (bystander, root):
        bend(each, leftUpperArm=(0, -150, 0))
    bpy.context.view_layer.update()
    before, played = snapshot(), set()

    def note(changed, _depsgraph):
        if bystander.name in changed.objects:
            played.add(changed.frame_current)

    bpy.app.handlers.frame_change_post.append(note)
    try:
        bpy.ops.humangl.export_figure(filepath=str(tmp_path / f"one.{ending}"))
    finally:
        bpy.app.handlers.frame_change_post.remove(note)
    assert played <= {1} and snapshot() == before
    assert (bpy.context.scene, len(bpy.data.scenes), view.view_perspective, space.camera) == (
        scene,
        1,
        "CAMERA",
        camera,
    )


def test_an_armature_made_in_a_linked_scene_stays_out_of_the_first():
    first, shared = bpy.context.scene, bpy.data.collections.new("Shared")
    first.collection.children.link(shared)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[shared.name]
    add()
    second = bpy.data.scenes.new("Second")
    second.collection.children.link(shared)
    before = set(second.objects)
    assert set(make_armature()) <= set(first.objects) and set(second.objects) == before


@pytest.mark.sweep
def test_each_of_a_large_crowd_gets_its_own_motion():
    bpy.ops.humangl.add_figure(count=12)
    roots = list(bpy.context.selected_objects)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=4)
    bpy.ops.humangl.make_armature()
    for root in roots:
        assert furthest_apart(all_corners(root, [4]), skin_points(bpy.data.objects[f"{root.name} Skin"], [4])) < 1e-4
