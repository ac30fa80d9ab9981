"""Directing with the mouse: clicks on the floor, dragged marks, undo, and a sidebar that fits."""

import time

import bpy
import numpy as np
import pytest
from mathutils import Vector

import support
from humangl_addon.scene.animation import actions
from humangl_addon.scene.properties import MOTION_VIEWS, TASKS
from inside import driver, stage
from support import add, boxes, empty, joints, select

ops = bpy.ops.humangl
# In Blender's Layout workspace, in a window that is 900 px high.
SIDEBAR_HEIGHT = 728


def root():
    return bpy.data.objects["Adult"]


def keyed_end():
    """Where the strip leaves the hips, read without a change of frame, which might mend it."""
    hips = joints(root())["hips"]
    (strip,) = hips.animation_data.nla_tracks[0].strips
    last = root().humangl.beats[-1].frame_end
    assert strip.frame_end > last
    end = [curve.evaluate(last) for curve in actions.curves_in(strip) if curve.data_path == "location"]
    return np.array(root().matrix_world @ Vector(end))[:2]


def ends_at(x, y):
    return np.allclose(keyed_end(), (x, y), atol=0.08)


def soon(condition):
    deadline = time.monotonic() + 5
    while not condition() and time.monotonic() < deadline:
        driver.tick()
    return condition()


def undo(redo=False):
    with driver.in_viewport():
        bpy.ops.ed.redo() if redo else bpy.ops.ed.undo()


def test_each_click_on_the_floor_is_a_walk_and_an_undo_step(undo_point, screen):
    add()
    undo_point()
    driver.look(support.euler(40, 0, 0), (0, -1, 0), 6)
    with driver.in_viewport():
        ops.place_marks("INVOKE_DEFAULT")
    for place in ((0, -2, 0), (1.5, -2, 0)):
        driver.click(driver.on_screen(Vector(place)))
    driver.tap("ESC")
    assert [beat.target.name for beat in root().humangl.beats] == ["Mark", "Mark.001"]
    assert ends_at(1.5, -2)
    red, green, blue = screen().astype(int).transpose(2, 0, 1)
    assert ((green > red + 40) & (green > blue + 30)).sum() > 100
    undo()
    assert ends_at(0, -2)
    undo()
    assert (len(bpy.data.actions), "Mark" in bpy.data.objects) == (0, False)


def test_changes_are_followed_through_undo_and_redo(undo_point):
    empty("Mark", location=(0, -2, 0))
    add().location.x = 1
    ops.add_beat(kind="WALK", target="Mark")
    undo_point()
    with driver.in_viewport():
        bpy.ops.object.location_clear("EXEC_DEFAULT", True)
    assert soon(lambda: ends_at(0, -2))
    undo()
    assert root().location.x == 1
    assert ends_at(0, -2)
    select(bpy.data.objects["Mark"])
    for key, text in (("G", ""), ("X", ""), ("ONE", "1"), ("RET", "")):
        driver.tap(key, text)
    assert soon(lambda: ends_at(1, -2))
    undo()
    assert ends_at(0, -2)
    undo(redo=True)
    assert ends_at(1, -2)
    with driver.in_viewport():
        bpy.ops.object.delete("EXEC_DEFAULT", True)
    assert soon(lambda: "deleted" in root().humangl.beats[0].error)
    undo()
    assert (root().humangl.beats[0].target.name, root().humangl.beats[0].error) == ("Mark", "")


def test_a_curve_is_followed_in_edit_mode():
    with driver.in_viewport():
        bpy.ops.curve.primitive_bezier_curve_add(location=(1, -1, 0))
    curve = bpy.context.view_layer.objects.active
    add()
    ops.add_beat(kind="WALK", target=curve.name)
    select(curve)
    with driver.in_viewport():
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.curve.select_all(action="SELECT")
        bpy.ops.transform.translate(value=(0, -1, 0))
    assert soon(lambda: ends_at(2, -2))


def test_a_copy_that_the_redo_panel_moves_gets_its_own_motion(undo_point):
    empty("Mark", location=(0, -2, 0))
    add()
    ops.add_beat(kind="WALK", target="Mark")
    select(root(), *root().children_recursive)
    undo_point()
    driver.tap("D", shift=True)
    driver.move_by(30, 0)
    driver.tap("RET")
    bpy.context.window_manager.operators[-1].macros[1].properties.value = (1.5, 0, 0)
    with driver.in_viewport():
        bpy.ops.ed.undo_redo()
    driver.tick(2)
    bpy.data.objects["Mark"].location.x = 0.5
    assert soon(lambda: ends_at(0.5, -2))
    assert not any(bpy.data.objects[name].humangl.direction_error for name in ("Adult", "Adult.001"))


def test_it_waits_for_playback_to_stop():
    mark = empty("Mark", location=(0, -2, 0))
    add()
    ops.add_beat(kind="WALK", target="Mark")
    with driver.in_viewport():
        bpy.ops.screen.animation_play()
    mark.location.x = 1
    driver.tick(4)
    has_waited = ends_at(0, -2)
    with driver.in_viewport():
        bpy.ops.screen.animation_cancel()
    assert has_waited
    assert soon(lambda: ends_at(1, -2))


def test_every_task_fits_the_sidebar_of_a_900_px_window(set_for_test):
    figure, session = add(preset="MANNEQUIN"), bpy.context.window_manager.humangl
    ops.add_gesture(kind="POSE", pose="Wave")
    ops.add_beat(kind="CLIP", filepath="//captures/a clip with a long name that is missing.bvh")
    for _ in range(8):
        ops.add_beat(kind="WAIT")
    figure.humangl.active_beat = 0
    select(boxes(figure)["leftIndexDistal"])
    bpy.context.scene.humangl.gl_view = "BESIDE"
    driver.show_sidebar()
    sidebar, heights = driver.region("UI"), {}
    states = [{"task": name} for name, *_ in TASKS] + [{"task": "GL", "gl_stepping": True}]
    for state in states + [{"task": "MOTION", "motion_view": name} for name, *_ in MOTION_VIEWS[1:]]:
        for name, value in state.items():
            set_for_test(session, name, value)
        sidebar.tag_redraw()
        driver.tick(2)
        driver.scroll_sidebar(to_end=True)
        heights[str(state)] = -sidebar.view2d.region_to_view(0, 0)[1]
    driver.show_sidebar()
    assert sidebar.height < max(heights.values()) <= SIDEBAR_HEIGHT, heights


@pytest.mark.parametrize("key", [{"key": "NUMPAD_SLASH"}, {"key": "H", "shift": True}])
def test_isolating_the_figure_does_not_take_its_ground_away(key):
    stage.add_block("Kerb", (-2, -4, 0), (2, -1, 0.2)).hide_render = key["key"] != "H"
    mark = empty("Mark", location=(0, -2, 0))
    add()
    ops.add_beat(kind="WALK", target="Mark")
    ops.select_figure()
    driver.tap(**key)
    mark.location.x = 1
    with driver.in_viewport():
        ops.perform()
    height = support.film(root(), [200], ["leftFoot"])["leftFoot"][..., 2].min()
    if key["key"] != "H":
        driver.tap(**key)
    assert ends_at(1, -2) and height == pytest.approx(0.2, abs=0.005)


def test_esc_brings_back_the_motion_from_before_a_drag_also_where_that_was_a_failure():
    # The mark cannot be reached while it is inside this.
    stage.add_block("Wall", (-1.5, -3.5, 0), (1.5, -0.6, 2.5))
    mark = empty("Mark", location=(2, -2, 0))
    add()
    ops.add_beat(kind="WALK", target="Mark")
    mark.location.x = 0
    assert soon(lambda: "Wall" in root().humangl.direction_error)
    select(mark)
    for key, text in (("G", ""), ("X", ""), ("MINUS", "-"), ("TWO", "2")):
        driver.tap(key, text)
    assert soon(lambda: ends_at(-2, -2))
    driver.tap("ESC")
    assert soon(lambda: ends_at(2, -2)) and "Wall" in root().humangl.direction_error


def test_undo_takes_back_the_bake_that_waited_for_an_excluded_collection(undo_point):
    kerb, mark = stage.add_block("Kerb", (-2, -4, 0), (2, -1, 0.2)), empty("Mark", location=(0, -2, 0))
    bpy.context.scene.collection.children.link(collection := bpy.data.collections.new("Excluded"))
    collection.objects.link(kerb)
    bpy.context.scene.collection.objects.unlink(kerb)
    add()
    ops.add_beat(kind="WALK", target="Mark")

    def exclude(is_excluded):
        bpy.context.view_layer.layer_collection.children["Excluded"].exclude = is_excluded
        undo_point()
        driver.tick(2)

    exclude(True)
    # The new way does not touch the kerb.
    mark.location.y = 3
    undo_point()
    exclude(False)
    assert soon(lambda: ends_at(0, 3))
    undo()
    assert soon(lambda: ends_at(0, -2))
    bpy.data.collections.remove(bpy.data.collections["Excluded"])
