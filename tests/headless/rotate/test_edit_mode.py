"""Meshes in Edit Mode, against Blender's own trackball."""

import random

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion, Vector
from pytest import approx

import support
from support import random_rotation, random_vector, rotate, select, trackball

PIVOTS = ["BOUNDING_BOX_CENTER", "CURSOR", "INDIVIDUAL_ORIGINS", "MEDIAN_POINT", "ACTIVE_ELEMENT"]
KINDS = {"VERT": "verts", "EDGE": "edges", "FACE": "faces"}


@pytest.fixture(autouse=True)
def vertex_select_afterwards():
    yield
    bpy.context.scene.tool_settings.mesh_select_mode = (True, False, False)


def random_mesh(rng):
    shape, data = bmesh.new(), bpy.data.meshes.new("Mesh")
    for _ in range(rng.randint(1, 3)):
        at = Matrix.LocRotScale(random_vector(rng, -1, 1), random_rotation(rng), None)
        rng.choice(
            [
                lambda at: bmesh.ops.create_cube(shape, size=1, matrix=at),
                lambda at: bmesh.ops.create_grid(shape, x_segments=5, y_segments=4, size=1, matrix=at),
                lambda at: bmesh.ops.create_cone(shape, cap_ends=True, segments=5, radius1=1, depth=1, matrix=at),
            ]
        )(at)
    shape.edges.new([shape.verts.new(random_vector(rng, -1, 1)) for _ in range(2)])
    for vertex in shape.verts:
        vertex.co += Vector(random_vector(rng, -0.1, 0.1))
    shape.to_mesh(data)
    shape.free()
    return data


def random_scene(rng):
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    support.clear()
    scene, objects = bpy.context.scene, []
    for _ in range(rng.randint(1, 3)):
        obj = bpy.data.objects.new("Mesh", objects[0].data if objects and rng.random() < 0.15 else random_mesh(rng))
        scene.collection.objects.link(obj)
        obj.parent, obj.location = rng.choice([None, *objects]), random_vector(rng, -2, 2)
        obj.scale = [s * rng.choice((1, 1, -1)) for s in random_vector(rng, 0.5, 2)]
        support.turn_randomly(obj, rng)
        if rng.random() < 0.3:
            obj.shape_key_add()
            for point in obj.shape_key_add().data:
                point.co += Vector(random_vector(rng, -0.2, 0.2))
            obj.active_shape_key_index = rng.randint(0, 1)
        if rng.random() < 0.2:
            mirror = obj.modifiers.new("Mirror", "MIRROR")
            mirror.use_clip, mirror.merge_threshold, mirror.use_axis[1] = True, 0.05, rng.random() < 0.5
            mirror.mirror_object = rng.choice([None, *objects])
        objects.append(obj)
    select(*objects)
    kind = rng.choice(list(KINDS))
    scene.tool_settings.mesh_select_mode = [each == kind for each in KINDS]
    scene.tool_settings.transform_pivot_point, scene.cursor.location = rng.choice(PIVOTS), random_vector(rng, -2, 2)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    for obj in bpy.context.objects_in_mode_unique_data:
        mesh = bmesh.from_edit_mesh(obj.data)
        elements = list(getattr(mesh, KINDS[kind]))
        count = rng.choice([1, 2, rng.randint(obj == objects[0], len(elements)), len(elements)])
        for element in (chosen := rng.sample(elements, count)):
            element.select_set(True)
        mesh.select_flush_mode()
        if chosen and rng.random() < 0.7:
            mesh.select_history.add(chosen[0])
    return objects


def positions(objects):
    return np.array([v.co[:] for obj in objects for v in bmesh.from_edit_mesh(obj.data).verts])


def outcome(seed, turn):
    """All that the meshes and their shape keys store."""
    objects = random_scene(rng := random.Random(seed))
    turn((rng.uniform(-400, 400), rng.uniform(-400, 400)))
    bpy.ops.object.mode_set(mode="OBJECT")
    blocks = [key.data for obj in objects if obj.data.shape_keys for key in obj.data.shape_keys.key_blocks]
    return np.array([point.co[:] for points in (*blocks, *(obj.data.vertices for obj in objects)) for point in points])


def test_300_meshes_selections_and_pivots():
    support.look(support.drawn_view())
    errors = {
        seed: np.abs(outcome(seed, lambda drag: rotate("VIEW", drag)) - outcome(seed, trackball)).max()
        for seed in support.seeds(300)
    }
    assert {seed: error for seed, error in errors.items() if not error <= 1e-3} == {}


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


@pytest.mark.parametrize(
    "case",
    [
        "Proportional Editing",
        "Auto Merge",
        "Correct Face Attributes",
        "Symmetry",
        "locked",
        "On Cage",
        "Select vertices",
    ],
)
def test_what_is_not_supported_is_refused_by_name(case, set_for_test):
    bpy.ops.mesh.primitive_cube_add()
    cube, settings = bpy.context.active_object, bpy.context.scene.tool_settings
    cube.shape_key_add().lock_shape = case == "locked"
    cube.data.use_mirror_y = case == "Symmetry"
    wave = cube.modifiers.new("Wave", "WAVE")
    wave.show_in_editmode, wave.show_on_cage = True, case == "On Cage"
    set_for_test(settings, "use_proportional_edit", case == "Proportional Editing")
    set_for_test(settings, "use_mesh_automerge", case == "Auto Merge")
    set_for_test(settings, "use_transform_correct_face_attributes", case == "Correct Face Attributes")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT" if case == "Select vertices" else "SELECT")
    before = positions([cube])
    with pytest.raises(RuntimeError, match=case):
        rotate("VIEW", (50, 50))
    assert np.array_equal(positions([cube]), before)
