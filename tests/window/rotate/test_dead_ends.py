"""A drag that has nothing to turn, or is meant for the view, still does something of use."""

import bpy
import pytest
from mathutils import Vector
from pytest import approx

from inside import driver
from support import FRONT, channels, empty, select


def cube(x=0):
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(size=0.5, location=(x, 0, 1))
    return bpy.context.view_layer.objects.active


def selected():
    return [obj.name for obj in bpy.context.view_layer.objects.selected]


def wait_for_a_press():
    with driver.in_viewport():
        bpy.ops.humangl.rotate("INVOKE_DEFAULT", True)
    driver.tick()


@pytest.mark.parametrize("has_selection", [False, True])
def test_the_tool_selects_and_turns_what_it_drags_and_can_redo_that(has_selection, undo_point):
    cube()
    other = empty(location=(1.2, 0, 1))
    select(*[other] * has_selection)
    undo_point()
    driver.use_tool("humangl.rotate_tool")
    x, y = driver.middle()
    driver.drag((x, y), (x + 60, y))
    for _ in range(2):
        assert selected() == ["Cube"]
        assert [bpy.data.objects[name].rotation_euler.z for name in ("Cube", "Thing")] == approx([0.6, 0], abs=1e-5)
        with driver.in_viewport():
            bpy.ops.ed.undo_redo()
        driver.tick(2)


def test_the_tool_selects_and_turns_a_bone():
    with driver.in_viewport():
        bpy.ops.object.armature_add(location=(0, 0, 0.7))
        bpy.ops.object.mode_set(mode="POSE")
    rig = bpy.data.objects["Armature"]
    with driver.in_viewport():
        bpy.ops.pose.select_all(action="DESELECT")
    driver.use_tool("humangl.rotate_bone_tool")
    x, y = driver.middle()
    driver.drag((x, y), (x, y + 60))
    assert rig.pose.bones[0].rotation_quaternion.angle == approx(0.6, abs=1e-4)


@pytest.mark.parametrize("tool", ["humangl.rotate_tool", "humangl.pose_tool"])
def test_a_tool_with_nothing_to_turn_selects_in_a_box(tool):
    things = [cube(), cube(1.3)]
    select()
    before = channels(things)
    driver.use_tool(tool)
    driver.drag(driver.on_screen(Vector((-0.7, 0, 1.6))), driver.on_screen(Vector((0.6, 0, 0.4))))
    assert (selected(), channels(things)) == (["Cube"], before)


@pytest.mark.parametrize("sidebar", [False, True])
@pytest.mark.parametrize(("left", "down", "changes"), [(62, 62, "view_rotation"), (22, 138, "view_location")])
def test_the_navigation_gizmo_works_while_a_drag_waits(sidebar, left, down, changes):
    thing, view = cube(), driver.region().data
    if sidebar:
        driver.show_sidebar()
    before, was = channels([thing]), getattr(view, changes).copy()
    right = driver.region("UI").x if sidebar else driver.region().x + driver.region().width
    top = min(r.y for r in driver.area().regions if r.type in ("HEADER", "TOOL_HEADER") and r.height > 1)
    wait_for_a_press()
    driver.move((right - left, top - down + 1))
    driver.drag((right - left, top - down), (right - left - 80, top - down - 20))
    assert channels([thing]) == before and getattr(view, changes) != was
    driver.drag(driver.middle(), (driver.middle()[0] + 40, driver.middle()[1]))
    assert channels([thing]) != before


def test_the_keymap_s_own_orbit_works_while_a_drag_waits():
    thing, configs = cube(), bpy.context.window_manager.keyconfigs
    before = channels([thing])
    keymap = configs.addon.keymaps.new(name="3D View", space_type="VIEW_3D")
    item = keymap.keymap_items.new("view3d.rotate", "LEFTMOUSE", "PRESS", alt=True)
    configs.update()
    wait_for_a_press()
    driver.send("LEFTMOUSE", "PRESS", alt=True)
    driver.move_by(60, 0, alt=True)
    driver.release()
    driver.tap("ESC")
    keymap.keymap_items.remove(item)
    assert channels([thing]) == before and driver.region().data.view_rotation != FRONT
