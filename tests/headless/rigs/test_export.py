import json
import os
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest
from pytest import approx

from support import add, bend, boxes, clear, color, film, joints, select, snapshot, viewport, world

FRAMES = range(1, 25)


def skin_points(mesh, frames):
    points = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        points.append([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])
    return np.array(points)


def all_corners(root, frames):
    return np.concatenate(list(film(root, frames).values()), axis=1)


def furthest_apart(ours, theirs):
    """Between each point and the nearest of the other set, both ways, over all frames."""
    distances = np.linalg.norm(ours[:, :, None] - theirs[:, None], axis=-1)
    return max(distances.min(1).max(), distances.min(2).max())


def document_of(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def contents(path):
    return tuple(len(document_of(path).get(kind, ())) for kind in ("skins", "animations", "meshes"))


def clip_seconds(path):
    document = document_of(path)
    times = [document["accessors"][sampler["input"]] for sampler in document["animations"][0]["samplers"]]
    return min(each["min"][0] for each in times), max(each["max"][0] for each in times)


def runner(preset="ADULT"):
    root = add((2, 1, 0), preset=preset)
    root.rotation_euler.z, root.scale = 0.7, (1.2, 1.2, 1.2)
    joints(root)["leftLowerArm"].scale = (1.3, 1.3, 1.3)
    joints(root)["head"].location, joints(root)["head"].humangl.size = (0, 0, 0.05), (0.3, 0.2, 0.3)
    bpy.ops.humangl.animate(motion="RUN", frame_start=FRAMES[0], frame_end=FRAMES[-1])
    return root


def make_armature():
    bpy.ops.humangl.make_armature()
    (mesh,) = (obj for obj in bpy.context.selected_objects if obj.type == "MESH")
    assert len(bpy.context.selected_objects) == 2 and bpy.context.active_object.type == "ARMATURE"
    return bpy.context.active_object, mesh


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC"])
def test_the_skinned_mesh_follows_the_boxes_on_every_frame(preset):
    root = runner(preset)
    for frame, height in ((1, 0), (24, 1)):
        root.location.z = height
        root.keyframe_insert("location", frame=frame)
    rig, mesh = make_armature()
    assert furthest_apart(skin_points(mesh, FRAMES), all_corners(root, FRAMES)) < 1e-3
    assert {bone.name for bone in rig.data.bones} == joints(root).keys()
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
    assert furthest_apart(skin_points(mesh, frames), expected) < 1e-3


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
    assert furthest_apart(skin_points(mesh, range(1, 13)), expected) < 1e-3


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
    expected = all_corners(looping, [first + 16 if first else 0] * 2)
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
