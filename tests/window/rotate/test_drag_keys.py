"""The rotate tool in mid-drag: its keys, its views, and everything that can interrupt it."""

import addon_utils
import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from pytest import approx

import support
from inside import driver, stage
from support import ADDON, FRONT, channels, empty, euler, select, world


def thing():
    return bpy.data.objects["Thing"]


def degrees():
    return tuple(np.degrees(thing().rotation_euler))


def begin():
    driver.tap("R", shift=True, alt=True)
    assert [operator.bl_idname for operator in driver.window().modal_operators] == ["HUMANGL_OT_rotate"]


def confirm():
    driver.press()
    driver.release()


def type_text(text):
    names = dict(zip("0123456789", ["ZERO", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"]))
    for character in text:
        key = {**names, "-": "MINUS", ".": "PERIOD", "\t": "TAB", "\b": "BACK_SPACE"}[character]
        driver.tap(key, character if character.isprintable() else "")


@pytest.fixture(autouse=True)
def one_selected_object(quiet_window):
    select(empty(location=(0, 0, 1)))


def test_the_shortcut_takes_no_key_from_blender():
    default = bpy.context.window_manager.keyconfigs.default
    places = (
        "Window",
        "Screen",
        "Screen Editing",
        "Frames",
        "3D View",
        "3D View Generic",
        "Object Mode",
        "Object Non-modal",
        "Pose",
    )
    on_r = [item for name in places for item in default.keymaps[name].keymap_items if item.type == "R"]
    assert on_r
    assert not [i.idname for i in on_r if i.any or (i.shift and i.alt and not i.ctrl and not i.oskey)]


def test_one_move_of_200_pixels_equals_200_moves_of_one():
    results = []
    for steps in (1, 200):
        thing().rotation_euler = (0.3, 0.2, 0.1)
        driver.move(driver.middle())
        begin()
        for step in range(1, steps + 1):
            x, y = driver.middle()
            # A key between moves stops Blender from merging them, and needs no redraw.
            driver.window().event_simulate("MOUSEMOVE", "NOTHING", x=x + step * 200 // steps, y=y + step * 100 // steps)
            driver.window().event_simulate("Q", "RELEASE", x=x + step * 200 // steps, y=y + step * 100 // steps)
        driver.move((x + 200, y + 100))
        confirm()
        results.append(channels([thing()]))
    assert results[0] == results[1]
    assert thing().rotation_euler.z > 1


def test_precision_and_snapping():
    begin()
    driver.move_by(30, 0)
    driver.send("LEFT_SHIFT", "PRESS", shift=True)
    assert thing().rotation_euler.z == approx(0.3)
    driver.move_by(60, 0, shift=True)
    assert thing().rotation_euler.z == approx(0.32)
    driver.move_by(0, 0, shift=True, ctrl=True)
    assert degrees() == approx((0, 0, 18), abs=1e-3)
    driver.move_by(0, 0, ctrl=True)
    assert degrees() == approx((0, 0, 20), abs=1e-3)
    driver.move_by(0, 0)
    assert thing().rotation_euler.z == approx(0.32)
    driver.tap("ESC")


def test_typed_angles_mean_what_they_do_in_blender():
    results = []
    for start in (begin, lambda: (driver.tap("R"), driver.tap("R"))):
        thing().rotation_euler = (0, 0, 0)
        start()
        driver.move_by(15, 5)
        type_text("307\b.5\t45-")
        driver.tap("RET")
        results.append(world(thing()))
    assert results[0] == approx(results[1], abs=1e-4)
    assert support.angle_between(results[0], np.eye(4)) == approx(np.radians(np.hypot(30.5, 45)), abs=1e-4)


def test_axis_keys_go_global_local_free_and_r_rolls():
    thing().rotation_euler = (0, np.pi / 2, 0)
    start = euler(0, 90, 0)
    begin()
    type_text("30")
    for key, expected in [
        ("Z", euler(0, 0, 30) @ start),
        ("Z", start @ euler(0, 0, 30)),
        ("Z", euler(30, 0, 0) @ start),
        ("R", euler(0, 30, 0) @ start),
    ]:
        driver.tap(key)
        assert world(thing())[:3, :3] == approx(np.array(expected.to_matrix()), abs=1e-5)
    driver.tap("ESC")


def test_switching_method_in_mid_drag():
    thing().rotation_euler = (0, np.pi, 0)
    start, view = world(thing()), driver.region().data
    begin()
    driver.move_by(50, 0)
    by_view = world(thing())
    driver.tap("O")
    assert (world(thing()) == start).all() and view.view_rotation != FRONT
    driver.tap("F")
    assert view.view_rotation[:] == approx(FRONT[:], abs=1e-6)
    assert support.angle_between(world(thing()), by_view) == approx(1, abs=1e-4)
    driver.tap("V")
    confirm()
    assert (world(thing()) == by_view).all()


def test_redo_keeps_the_drag_s_view_and_its_whole_angle(undo_point):
    undo_point()
    driver.move((driver.middle()[0] - 320, driver.middle()[1]))
    begin()
    driver.move_by(700, 0)
    confirm()
    driver.look(euler(20, 50, 70), (0, 0, 1), 4)
    last = bpy.context.window_manager.operators[-1]
    last.drag[0] += 10
    with driver.in_viewport():
        bpy.ops.ed.undo_redo()
    driver.tick(2)
    assert thing().rotation_euler[:] == approx((0, 0, 7.1), abs=1e-4)


def test_preferences_set_the_sensitivity_and_invert_each_axis(set_for_test):
    preferences = bpy.context.preferences.addons[ADDON].preferences
    set_for_test(preferences, "sensitivity", 0.02)
    set_for_test(preferences, "invert_x", True)
    begin()
    driver.move_by(20, 0)
    assert thing().rotation_euler[:] == approx((0, 0, -0.4), abs=1e-5)
    driver.move_by(-20, 20)
    assert thing().rotation_euler[:] == approx((-0.4, 0, 0), abs=1e-5)
    driver.tap("ESC")


def test_the_preferences_draw():
    class Holder(bpy.types.Menu):
        bl_idname, bl_label = "TEST_MT_preferences", "Preferences"

        def draw(self, context):
            preferences = context.preferences.addons[ADDON].preferences
            preferences.layout = self.layout
            drawn.append(preferences.draw(context))

    drawn = []
    bpy.utils.register_class(Holder)
    with driver.in_viewport():
        bpy.ops.wm.call_menu("INVOKE_DEFAULT", name=Holder.bl_idname)
    driver.tick(2)
    driver.tap("ESC")
    bpy.utils.unregister_class(Holder)
    assert drawn


def same_as_trackball(pane):
    driver.move(driver.middle(pane))
    results = []
    for is_ours in (True, False):
        thing().rotation_euler = (0.1, 0.2, 0.3)
        if is_ours:
            begin()
            driver.move_by(40, 25)
            confirm()
        else:
            with driver.in_viewport(pane):
                bpy.ops.transform.trackball(value=(-0.25, 0.4))
        results.append(world(thing()))
    return results[0] == approx(results[1], abs=1e-4)


def test_every_quad_view_pane():
    with driver.in_viewport():
        bpy.ops.screen.region_quadview()
    driver.redraw()
    agreement = [same_as_trackball(pane) for pane in driver.area().regions if pane.type == "WINDOW"]
    with driver.in_viewport():
        bpy.ops.screen.region_quadview()
    assert agreement == [True] * 4


def test_camera_view():
    driver.area().spaces.active.camera = camera = stage.add_camera(euler(60, 20, 110), (0, 0, 1), 5)
    driver.look(FRONT, (0, 0, 1), 4, "CAMERA")
    assert same_as_trackball(driver.region())
    before, view = channels([camera]), driver.region().data
    begin()
    driver.tap("O")
    driver.move_by(1, 0)
    assert view.view_perspective == "PERSP" and support.eye(view)[:] == approx(camera.location[:], abs=0.1)
    driver.tap("ESC")
    assert (view.view_perspective, channels([camera])) == ("CAMERA", before)


def test_orbit_leaves_top_view_orthographic_and_esc_returns_to_it():
    with driver.in_viewport():
        bpy.ops.view3d.view_axis(type="TOP")
    view = driver.region().data
    begin()
    driver.tap("O")
    driver.move_by(0, 50)
    assert (view.view_perspective, view.is_orthographic_side_view) == ("ORTHO", False)
    assert view.view_rotation[:] == approx(Quaternion((1, 0, 0), 0.5)[:], abs=1e-5)
    driver.tap("ESC")
    assert view.is_orthographic_side_view


def test_the_tool_turns_a_pose_bone():
    with driver.in_viewport():
        bpy.ops.object.armature_add()
        bpy.ops.object.mode_set(mode="POSE")
    rig = bpy.data.objects["Armature"]
    support.select_bones(rig, rig.pose.bones[0])
    driver.use_tool("humangl.rotate_bone_tool")
    driver.drag(driver.middle(), (driver.middle()[0], driver.middle()[1] + 60))
    assert rig.pose.bones[0].rotation_quaternion[:] == approx(Quaternion((1, 0, 0), -0.6)[:], abs=1e-5)


def test_ctrl_z_in_mid_drag_never_reaches_undo(undo_point):
    undo_point()
    empty("Later")
    undo_point()
    begin()
    driver.move_by(0, 50)
    driver.tap("Z", ctrl=True)
    driver.move_by(0, 0)
    confirm()
    assert "Later" in bpy.data.objects
    assert thing().rotation_euler[:] == approx((-0.5, 0, 0), abs=1e-5)


@pytest.mark.parametrize("interruption", ["load", "disable", "exception"])
def test_an_interrupted_drag_leaves_nothing_behind(interruption, tmp_path, monkeypatch, capfd, screen):
    def whole_area():
        """Less the toolbar and the redo panel, which come and go with the add-on."""
        return driver.screenshot(driver.area())[50:, driver.region("TOOLS").width :].astype(int)

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "calm.blend"))
    calm = whole_area()
    begin()
    driver.move_by(50, 20)
    assert (np.abs(whole_area() - calm).max(-1) > 40).sum() > 1000
    if interruption == "load":
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "calm.blend"), load_ui=False)
    elif interruption == "disable":
        addon_utils.disable(ADDON, default_set=True)
        driver.move_by(1, 1)
        addon_utils.enable(ADDON, default_set=True)
    else:
        with monkeypatch.context() as patch:
            patch.setattr("humangl_addon.core.rotate.drag_input.DragInput.readout", lambda *_: 1 / 0)
            driver.move_by(1, 1)
        assert "ZeroDivisionError" in capfd.readouterr().err
        driver.tap("ESC")  # the report's pop-up
    driver.tick(3)
    driver.move(driver.middle())
    assert not driver.window().modal_operators
    assert degrees() == (0, 0, 0)
    assert (np.abs(whole_area() - calm).max(-1) > 40).sum() == 0
    begin()
    driver.move_by(50, 0)
    confirm()
    assert thing().rotation_euler.z == approx(0.5)
