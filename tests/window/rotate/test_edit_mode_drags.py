"""Drag Rotate in Edit Mode, with the header's settings, and on mirrored bones, with the mouse."""

import random
from math import radians

import bmesh
import bpy
import edit_scenes
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from pytest import approx

import support
from inside import driver


@pytest.fixture
def cube(undo_point):
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(size=0.7, location=(0, 0, 1))
        undo_point()
        bpy.ops.object.mode_set(mode="EDIT")
    undo_point()
    driver.redraw()
    yield
    driver.use_tool("builtin.select_box")


def positions():
    return np.array([vertex.co[:] for vertex in bmesh.from_edit_mesh(bpy.data.objects["Cube"].data).verts])


def turned(points, angle):
    return approx(points @ np.array(Quaternion((0, 0, 1), angle).to_matrix()).T, abs=1e-5)


def test_the_tool_turns_a_mesh_in_one_undo_step(cube):
    before, (x, y) = positions(), driver.middle()
    driver.use_tool("humangl.rotate_mesh_tool")
    driver.drag((x, y), (x + 60, y))
    assert positions() == turned(before, 0.6)
    driver.tap("Z", ctrl=True)
    assert np.array_equal(positions(), before)
    driver.tap("Z", ctrl=True, shift=True)
    assert positions() == turned(before, 0.6)


def test_the_redo_panel_turns_a_mesh_from_where_it_started(cube):
    before, (x, y) = positions(), driver.middle()
    driver.use_tool("humangl.rotate_mesh_tool")
    driver.drag((x, y), (x + 60, y))
    bpy.context.window_manager.operators[-1].properties.drag = (20, 0)
    with driver.in_viewport():
        bpy.ops.ed.undo_redo()
    driver.tick()
    assert positions() == turned(before, 0.2)


def test_the_shortcut_turns_a_mesh_live_and_esc_puts_it_back_exactly(cube):
    before = positions()
    driver.tap("R", shift=True, alt=True)
    driver.move_by(33, 71)
    driver.move_by(17, -71)
    assert positions() == turned(before, 0.5)
    driver.tap("O")
    assert np.array_equal(positions(), before)
    driver.tap("V")
    assert positions() == turned(before, 0.5)
    driver.tap("ESC")
    assert np.array_equal(positions(), before)


def test_the_mouse_s_path_leaves_no_rounding_in_a_mesh(cube):
    results, (x, y) = [], driver.middle()
    for path in ([(33, 71), (-90, 20), (50, 10)], [(50, 10)]):
        driver.move((x, y))
        with driver.in_viewport():
            bpy.ops.humangl.rotate("INVOKE_DEFAULT", True, begin="NOW")
        for dx, dy in path:
            driver.move((x + dx, y + dy))
        driver.tap("RET")
        results.append(positions())
        with driver.in_viewport():
            bpy.ops.ed.undo()
    assert np.array_equal(*results)
    assert results[0] != approx(positions(), abs=0.01)


def test_esc_puts_a_mirrored_bone_back_exactly():
    with driver.in_viewport():
        rig = support.new_armature()
        bpy.ops.object.mode_set(mode="EDIT")
        for name in ("arm.L", "arm.R"):
            rig.data.edit_bones.new(name).tail = (0, 0, 1)
        bpy.ops.object.mode_set(mode="POSE")
    left, right = rig.pose.bones
    rig.pose.use_mirror_x, right.location, right.scale = True, (0.1, 0.2, 0.3), (1, 2, 3)
    support.select_bones(rig, left)
    before = support.channels([left, right])
    driver.redraw()
    driver.tap("R", shift=True, alt=True)
    driver.move_by(50, 0)
    assert right.rotation_quaternion[:] == approx(left.rotation_quaternion.conjugated()[:], abs=1e-6)
    assert right.rotation_quaternion.angle == approx(0.5, abs=1e-5)
    driver.tap("ESC")
    assert support.channels([left, right]) == before


EVERY_SCENE = pytest.mark.parametrize("make_scene", edit_scenes.SCENES, ids=lambda scene: scene.__name__)


@EVERY_SCENE
def test_projected_proportional_editing_matches_the_trackball_in_a_drawn_view(make_scene):
    def projected(rng):
        made = make_scene(rng)
        settings = bpy.context.scene.tool_settings
        settings.use_proportional_edit = settings.use_proportional_edit_objects = True
        settings.use_proportional_projected = True
        return made

    driver.look(support.euler(63, 0, 41), (0, 0, 0), 9)
    with driver.in_viewport():
        assert edit_scenes.misses(projected, support.seeds(10)) == {}


@EVERY_SCENE
def test_the_shortcut_works_and_esc_and_undo_are_exact(make_scene, undo_point):
    with driver.in_viewport():
        names = [obj.name for obj in make_scene(random.Random(2))]
    undo_point()

    def numbers():
        return edit_scenes.numbers([bpy.data.objects[name] for name in names])

    before = numbers()
    driver.redraw()
    for ending in (["ESC"], ["RET", "Z"]):
        driver.tap("R", shift=True, alt=True)
        driver.move_by(40, 25)
        driver.tap("WHEELUPMOUSE")
        assert not np.array_equal(numbers(), before)
        for key in ending:
            driver.tap(key, ctrl=key == "Z")
        assert np.array_equal(numbers(), before)


def trackball():
    bpy.ops.transform.trackball("INVOKE_DEFAULT")


def test_the_wheel_resizes_the_drawn_circle_as_it_does_for_the_trackball(screen):
    with driver.in_viewport():
        bpy.ops.object.empty_add(location=(0.6, 0, 1), radius=0.02)
        neighbour = bpy.context.object
        bpy.ops.object.empty_add(location=(0, 0, 1), radius=0.02)
    settings, sizes = bpy.context.scene.tool_settings, []
    settings.use_proportional_edit_objects = True
    x, y = np.subtract(driver.on_screen(Vector((-0.5, 0, 1))), (driver.region().x, driver.region().y))
    around_rim = np.s_[y - 30 : y - 10, x - 3 : x + 8]
    for start in (lambda: bpy.ops.humangl.rotate("INVOKE_DEFAULT", begin="NOW"), trackball):
        settings.proportional_distance, neighbour.rotation_euler, neighbour.location = 0.5, (0, 0, 0), (0.6, 0, 1)
        with driver.in_viewport():
            start()
        driver.move_by(40, 0)
        assert neighbour.rotation_euler.z == 0
        with_rim = screen()[around_rim].astype(int)
        for _ in range(4):
            driver.tap("PAGE_UP")
        driver.tap("WHEELUPMOUSE")
        assert neighbour.rotation_euler.z != 0
        assert (np.abs(screen()[around_rim] - with_rim).max((1, 2)) > 10).all(), "the rim crossed each row"
        driver.tap("RET")
        sizes.append(settings.proportional_distance)
    assert sizes[0] == approx(sizes[1]) and sizes[0] > 0.6


def test_the_magnet_snaps_and_ctrl_turns_it_off(cube):
    before, settings = positions(), bpy.context.scene.tool_settings
    settings.use_snap = settings.use_snap_rotate = True
    driver.tap("R", shift=True, alt=True)
    driver.move_by(33, 0)
    assert positions() == turned(before, radians(20))
    driver.move_by(0, 0, ctrl=True)
    assert positions() == turned(before, 0.33)
    driver.tap("ESC")


def test_an_axis_key_holds_the_scene_s_orientation_then_global_and_then_lets_go(cube):
    before, scene = positions(), bpy.context.scene
    scene.transform_orientation_slots[0].type, scene.cursor.rotation_euler = "CURSOR", (0.5, 0, 0)
    driver.tap("R", shift=True, alt=True)
    driver.move_by(40, 20)
    free = positions()
    for axis in (scene.cursor.matrix.col[2][:3], (0, 0, 1)):
        driver.tap("Z")
        assert positions() @ axis == approx(before @ axis, abs=1e-5) and positions() != approx(before, abs=0.05)
    driver.tap("Z")
    assert positions() == approx(free, abs=1e-5)
    driver.tap("ESC")
