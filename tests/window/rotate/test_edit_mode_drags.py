"""Drag Rotate on a mesh in Edit Mode, and on mirrored bones, with the mouse."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Quaternion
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
