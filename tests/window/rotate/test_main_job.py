"""Adding a figure and rotating it, with the mouse."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

from humangl_addon.core.body.mannequin import MANNEQUIN
from inside import driver
from support import FRONT, add, box, boxes, census, channels, color, joints, operator_calls, select, world


def root():
    return bpy.data.objects["Adult"]


def start(method, **options):
    with driver.in_viewport():
        assert bpy.ops.humangl.rotate("INVOKE_DEFAULT", True, method=method, **options) == {"RUNNING_MODAL"}
    driver.tick()


def state():
    view = driver.region().data
    return channels([root()]), view.view_rotation[:], view.view_location[:], view.view_perspective


def test_the_panel_s_button_makes_a_figure_in_one_undo_step(undo_point):
    undo_point()
    before = census()
    driver.show_sidebar()
    driver.click(driver.find_button("add_figure", across=0.25))
    assert set(boxes(bpy.data.objects["Mannequin"])) == set(MANNEQUIN.parts)
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert census() == before
    driver.tap("Z", ctrl=True, shift=True)
    head = joints(bpy.data.objects["Mannequin"])["head"]
    head.humangl.color = (0, 1, 0)
    assert color(box(head)) == (0, 1, 0)


@pytest.mark.parametrize("method", ["FIXED", "ORBIT", "VIEW"])
def test_a_drag_is_seen_live(method):
    add()
    start(method)
    driver.move(driver.middle())
    assert root().rotation_euler.z == 0
    driver.press()
    driver.move_by(60, 0)
    live = state()
    if method == "ORBIT":
        assert driver.region().data.view_rotation[:] == approx((Quaternion((0, 0, 1), -0.6) @ FRONT)[:], abs=1e-5)
    assert root().rotation_euler[:] == approx((0, 0, 0 if method == "ORBIT" else 0.6), abs=1e-5)
    driver.release()
    driver.move_by(50, 50)
    assert state() == live


def drag_through(method):
    start(method)
    driver.press()
    driver.move_by(70, 30)
    driver.release()


@pytest.mark.parametrize("method", ["FIXED", "ORBIT", "VIEW"])
def test_a_drag_calls_none_of_blender_s_transform_or_view_operators(method):
    add()
    before = state()
    with operator_calls() as calls:
        drag_through(method)
    assert state() != before and "humangl.rotate" in calls
    assert [name for name in calls if name.startswith(("transform.", "view3d.", "view2d."))] == []


def test_a_trackball_called_from_a_modal_handler_would_be_noticed():
    class TEST_OT_borrow_trackball(bpy.types.Operator):
        bl_idname, bl_label = "test.borrow_trackball", "Borrow Trackball"

        def invoke(self, context, _event):
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}

        def modal(self, _context, _event):
            return bpy.ops.transform.trackball(value=(0.3, 0.4))

    add()
    bpy.utils.register_class(TEST_OT_borrow_trackball)
    with driver.in_viewport():
        bpy.ops.test.borrow_trackball("INVOKE_DEFAULT")
    with operator_calls() as calls:
        driver.move_by(70, 30)
    bpy.utils.unregister_class(TEST_OT_borrow_trackball)
    assert calls == ["transform.trackball"]


@pytest.mark.parametrize("method", ["FIXED", "ORBIT", "VIEW"])
@pytest.mark.parametrize("ending", ["ESC", "RIGHTMOUSE", "zero"])
def test_cancelling_or_a_zero_drag_restores_exactly(method, ending):
    add((0.3, 0, 0)).rotation_euler = (0.1, 7.2, 0.3)
    before = state()
    start(method)
    driver.press()
    driver.move_by(70, 30)
    assert state() != before
    if ending == "zero":
        driver.move_by(-70, -30)
    else:
        driver.tap(ending)
    driver.release()
    assert state() == before


def test_a_drag_is_one_undo_step_and_an_orbit_is_none(undo_point):
    add()
    undo_point()
    for method in ("VIEW", "VIEW", "ORBIT"):
        start(method)
        driver.drag(driver.middle(), (driver.middle()[0] + 40, driver.middle()[1]))
    for expected in (0.4, 0):
        driver.tap("Z", ctrl=True)
        assert root().rotation_euler.z == approx(expected, abs=1e-5)


def test_the_tool_selects_on_a_click_and_turns_on_a_drag():
    elbow = joints(add())["leftLowerArm"]
    select()
    driver.look(FRONT, (0, 0, 1), 2.5)
    driver.use_tool("humangl.rotate_tool")
    at = driver.on_screen(world(box(elbow))[:3, 3])
    driver.click(at)
    assert bpy.context.view_layer.objects.active == box(elbow)
    driver.drag((at[0] - 200, at[1]), (at[0] - 200, at[1] + 80))
    assert elbow.rotation_quaternion[:] == approx(Quaternion((1, 0, 0), -0.8)[:], abs=1e-5)


def test_duplicate_follows_the_mouse_and_is_one_undo_step(undo_point):
    select(boxes(add())["head"])
    undo_point()
    driver.show_sidebar()
    driver.click(driver.find_button("duplicate_figure", across=0.65))
    driver.move_by(-200, 0)
    driver.move_by(-20, 0)
    driver.press()
    driver.release()
    assert len(bpy.data.objects) == 70
    assert bpy.data.objects["Adult.001"].location.x < -0.1
    driver.move(driver.middle())
    driver.tap("Z", ctrl=True)
    assert len(bpy.data.objects) == 35


def test_it_has_its_colours_in_solid_view(screen):
    parts = boxes(add(preset="CLASSIC"))
    driver.look(FRONT, (0, 0, 1.5), 6)
    pixels = screen()
    for name, channel in (("torso", 0), ("leftUpperLeg", 2)):
        x, y = driver.on_screen(world(parts[name])[:3, 3] + (0.1, 0, 0.1))
        pixel = pixels[y - driver.region().y, x - driver.region().x].astype(int)
        assert pixel[channel] > np.delete(pixel, channel).max() + 50


@pytest.mark.parametrize("menu", ["VIEW3D_MT_add", "VIEW3D_MT_object", "HUMANGL_MT_add", "HUMANGL_MT_rotate"])
def test_menus_draw(menu, screen):
    before = screen()
    with driver.in_viewport():
        bpy.ops.wm.call_menu("INVOKE_DEFAULT", name=menu)
    assert (screen() != before).any()
    driver.tap("ESC")
