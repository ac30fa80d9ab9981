"""Make Instances Real, Convert to Mesh, the exporters and Time Stretching."""

import bpy
import numpy as np
import pytest
from crowd_support import Shot, add_crowd, vertices_of

import support
from support import census, select

FORMATS = {
    "usdc": ("wm.usd_export", "wm.usd_import", {"export_animation": True}),
    "abc": ("wm.alembic_export", "wm.alembic_import", {}),
    "obj": ("wm.obj_export", "wm.obj_import", {}),
    "fbx": ("export_scene.fbx", "import_scene.fbx", {}),
    "glb": ("export_scene.gltf", "import_scene.gltf", {}),
}


def operator(name):
    group, own = name.split(".")
    if own not in dir(getattr(bpy.ops, group)):
        pytest.skip(f"this Blender has no {name}")
    return getattr(getattr(bpy.ops, group), own)


def points_of_meshes():
    depsgraph = bpy.context.evaluated_depsgraph_get()
    meshes = [obj.evaluated_get(depsgraph) for obj in bpy.context.scene.objects if obj.type == "MESH"]
    found = []
    for obj in meshes:
        matrix, used = np.array(obj.matrix_world), np.unique([loop.vertex_index for loop in obj.data.loops]).astype(int)
        found.append(vertices_of(obj.data)[used] @ matrix[:3, :3].T + matrix[:3, 3])
    return np.concatenate(found)


def assert_same_points(found, expected):
    distances = np.linalg.norm(found[:, None] - expected.reshape(-1, 3), axis=-1)
    assert max(distances.min(0).max(), distances.min(1).max()) < 1e-3


def test_make_instances_real_gives_one_object_for_each_person():
    crowd = add_crowd(count=6)
    expected = Shot.of([10]).bodies(0)
    bpy.ops.object.duplicates_make_real()
    select(crowd)
    bpy.ops.humangl.delete_crowd()
    assert len(bpy.context.scene.objects) == len(bpy.data.objects) == 6
    assert not any(each.is_instance for each in bpy.context.evaluated_depsgraph_get().object_instances)
    assert_same_points(points_of_meshes(), expected)


@pytest.mark.parametrize(("ending", "is_real"), [("usdc", False), ("obj", False), ("fbx", True), ("glb", True)])
def test_an_export_has_the_people(ending, is_real, tmp_path, set_for_test):
    check_export(ending, is_real, tmp_path, set_for_test)


def test_an_alembic_export_has_the_people(tmp_path, set_for_test):
    """Only the official wheels have USD and Alembic, and they run only the first case of a test."""
    check_export("abc", False, tmp_path, set_for_test)


def check_export(ending, is_real, tmp_path, set_for_test):
    writer, reader, options = FORMATS[ending]
    write, read, path = operator(writer), operator(reader), str(tmp_path / f"crowd.{ending}")
    set_for_test(bpy.context.scene, "frame_end", 4)
    add_crowd(count=3, motion="RUN")
    shot = Shot.of([4, 1])
    if is_real:
        bpy.ops.humangl.realize_crowd()
    write(filepath=path, **options)
    bpy.ops.humangl.delete_crowd()
    read(filepath=path)
    assert_same_points(points_of_meshes(), shot.bodies(1))
    assert ending == "abc" or len(bpy.data.materials) > 3
    if ending in ("usdc", "abc"):
        bpy.context.scene.frame_set(4)
        assert_same_points(points_of_meshes(), shot.bodies(0))


def test_a_real_mesh_plays_switches_back_and_converts():
    crowd = add_crowd(count=3, motion="RUN")
    shot, before, vertices = Shot.of([9, 1]), census(), vertices_of(crowd.data)
    bpy.ops.humangl.realize_crowd()
    bpy.context.scene.frame_set(9)
    assert_same_points(points_of_meshes(), shot.bodies(0))
    bpy.ops.humangl.realize_crowd()
    assert (census(), len(bpy.data.node_groups)) == (before, 1)
    assert np.array_equal(vertices_of(crowd.data), vertices)
    assert np.array_equal(Shot.of([9, 1]).matrices, shot.matrices)
    bpy.ops.humangl.realize_crowd()
    bpy.ops.object.convert(target="MESH")
    assert not crowd.modifiers
    assert_same_points(points_of_meshes(), shot.bodies(1))


def test_too_large_a_real_mesh_is_refused():
    add_crowd(count=5001, motion="IDLE")
    before = census()
    with pytest.raises(RuntimeError, match="at most 5,000"):
        bpy.ops.humangl.realize_crowd()
    assert census() == before


@pytest.mark.parametrize("stretched", [50, 300])
def test_make_figure_takes_the_picked_person_with_time_stretching(stretched, set_for_test):
    set_for_test(bpy.context.scene.render, "frame_map_new", stretched)
    set_for_test(bpy.context.scene, "frame_end", 96)
    add_crowd(count=12, body="MANNEQUIN", groups=0)
    shot = Shot.of([96, 60])
    bpy.context.scene.cursor.location = shot.places[1, 5]
    bpy.ops.humangl.make_figure()
    hips = support.boxes(bpy.context.object)["hips"]
    for row, frame in enumerate((96, 60)):
        assert Shot.of([frame]).places[0] == pytest.approx(np.delete(shot.places[row], 5, axis=0))
        assert support.world(hips)[:3, 3] == pytest.approx(shot.bodies(row)[5, :26].mean(0), abs=0.03)
