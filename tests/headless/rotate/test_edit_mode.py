"""Meshes in Edit Mode, against Blender's own trackball."""

import random

import bmesh
import bpy
import edit_scenes
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

import support
from support import rotate, trackball


def positions(objects):
    return np.array([v.co[:] for obj in objects for v in bmesh.from_edit_mesh(obj.data).verts])


def edited_cube(**placing):
    bpy.ops.mesh.primitive_cube_add(**placing)
    bpy.ops.object.mode_set(mode="EDIT")
    return bpy.context.active_object


@pytest.mark.parametrize("count", [3, 121])
def test_normals_follow(count):
    bpy.ops.mesh.primitive_grid_add()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    mesh = bmesh.from_edit_mesh(bpy.context.active_object.data)
    for vertex in list(mesh.verts)[:count]:
        vertex.select = True

    def normals():
        return np.array([each.normal[:] for each in (*mesh.verts, *mesh.faces)])

    rotate("FIXED", (30, 0), axis="ROLL")
    shown = normals()
    mesh.normal_update()
    assert shown == approx(normals(), abs=1e-4)
    assert shown[:, 2].min() < 0.99


def test_fixed_turns_a_mesh_about_its_object_s_axes():
    cube = edited_cube(location=(1, 2, 3), rotation=(1, 2, 3))
    before = positions([cube])
    rotate("FIXED", (50, 0))
    assert positions([cube]) == approx(before @ np.array(Quaternion((0, 0, 1), 0.5).to_matrix()).T, abs=1e-5)


def test_a_flattened_mesh_turns_within_its_plane_and_keeps_its_depth():
    cube = edited_cube()
    cube.scale.z = 0
    before = positions([cube])
    rotate("VIEW", (50, 0))
    assert positions([cube]) == approx(before @ np.array(Quaternion((0, 0, 1), 0.5).to_matrix()).T, abs=1e-5)


@pytest.mark.parametrize("case", ["Correct Face Attributes", "locked", "Select vertices"])
def test_what_is_not_supported_is_refused_by_name(case, set_for_test):
    bpy.ops.mesh.primitive_cube_add()
    cube, settings = bpy.context.active_object, bpy.context.scene.tool_settings
    cube.shape_key_add().lock_shape = case == "locked"
    set_for_test(settings, "use_transform_correct_face_attributes", case == "Correct Face Attributes")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT" if case == "Select vertices" else "SELECT")
    before = positions([cube])
    with pytest.raises(RuntimeError, match=case):
        rotate("VIEW", (50, 50))
    assert np.array_equal(positions([cube]), before)


def test_300_meshes_with_their_shape_keys_match_the_trackball_after_edit_mode():
    def outcome(seed, turn):
        objects = edit_scenes.meshes(rng := random.Random(1000 + seed))
        bpy.context.scene.tool_settings.use_proportional_edit = False
        turn((rng.uniform(-400, 400), rng.uniform(-400, 400)))
        bpy.ops.object.mode_set(mode="OBJECT")
        blocks = [key.data for obj in objects if obj.data.shape_keys for key in obj.data.shape_keys.key_blocks]
        return np.array(
            [point.co[:] for points in (*blocks, *(obj.data.vertices for obj in objects)) for point in points]
        )

    support.look(support.drawn_view())
    errors = {
        seed: np.abs(outcome(seed, lambda drag: rotate("VIEW", drag)) - outcome(seed, trackball)).max()
        for seed in support.seeds(300)
    }
    assert {seed: error for seed, error in errors.items() if not error <= 1e-3} == {}


def test_a_random_falloff_stays_under_the_linear_one_and_repeats():
    def moves(falloff):
        bpy.ops.mesh.primitive_grid_add()
        bpy.ops.object.mode_set(mode="EDIT")
        grid, settings = bpy.context.object, bpy.context.scene.tool_settings
        bpy.ops.mesh.select_all(action="DESELECT")
        next(iter(bmesh.from_edit_mesh(grid.data).verts)).select = True
        settings.use_proportional_edit, settings.proportional_edit_falloff = True, falloff
        before = positions([grid])
        rotate("VIEW", (40, 0), proportional_size=2)
        moved = np.linalg.norm(positions([grid]) - before, axis=1)
        bpy.ops.object.mode_set(mode="OBJECT")
        return moved

    linear, first, second = map(moves, ("LINEAR", "RANDOM", "RANDOM"))
    assert (first <= linear + 1e-6).all() and 0.3 < first.sum() / linear.sum() < 0.7 and (first == second).all()


def test_proportional_editing_turns_a_neighbouring_figure_as_a_whole():
    root, settings = support.add((1, 0, 0)), bpy.context.scene.tool_settings
    support.select(support.empty())
    settings.use_proportional_edit_objects, settings.proportional_distance = True, 2
    parts = support.channels(root.children_recursive)
    rotate("VIEW", (80, 0))
    assert root.rotation_euler.z == approx(0.4) and support.channels(root.children_recursive) == parts


@pytest.mark.skipif(bpy.app.version < (4, 3), reason="Blender 4.2 has the old Grease Pencil")
def test_with_auto_keying_a_drawing_is_turned_on_a_new_frame():
    (obj,) = edit_scenes.drawings(random.Random(0))
    frames, before = obj.data.layers[0].frames, edit_scenes.numbers([obj])
    bpy.context.scene.frame_set(5)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    rotate("VIEW", (50, 20))
    old, new = (np.array([each.vector for each in f.drawing.attributes["position"].data]).ravel() for f in frames)
    assert [frame.frame_number for frame in frames] == [1, 5]
    assert np.array_equal(old, before[: len(old)]) and np.abs(new - old).max() > 0.05


@pytest.mark.parametrize(("splits", "counts"), [(False, (4, 2)), (True, (4, 3))])
def test_auto_merge_splits_an_edge_that_a_vertex_lands_on(splits, counts):
    data, settings = bpy.data.meshes.new("Edges"), bpy.context.scene.tool_settings
    data.from_pydata([(1, 0, 0), (3, 3, 3), (-1, 1, 0), (1, 1, 0)], [(0, 1), (2, 3)], [])
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new("Edges", data))
    support.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    next(iter((mesh := bmesh.from_edit_mesh(data)).verts)).select = True
    settings.use_mesh_automerge, settings.use_mesh_automerge_and_split = True, splits
    settings.transform_pivot_point = "CURSOR"
    support.set_up_regions()
    rotate("VIEW", (50 * np.pi, 0))
    assert (len(mesh.verts), len(mesh.edges)) == counts
