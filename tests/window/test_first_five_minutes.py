"""A newcomer's first session, from the factory file, with the mouse."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

import support
from humangl_addon.core.picture.png import encode_png
from humangl_addon.draw import chain, gl_path
from humangl_addon.scene import figure_cache
from inside import driver


@pytest.fixture(params=[1, 1.5])
def factory_file(request, own_file, set_for_test):
    """The sidebar has as many rows as it has at that UI scale in a window that is 900 px high."""
    set_for_test(bpy.context.preferences.view, "show_splash", False)
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    driver.tick(3)
    set_for_test(bpy.context.preferences.view, "ui_scale", request.param * driver.window().height / 900)
    driver.redraw()
    driver.move(driver.middle())
    driver.tap("N")
    driver.redraw()
    sidebar = driver.region("UI")
    upwards = range(sidebar.y, sidebar.y + sidebar.height, 30)
    click_until(0.96, upwards, lambda: sidebar.active_panel_category == "HumanGL")


@pytest.fixture
def take_picture(tmp_path):
    """Leaves screenshots in pytest's folder, for a person to look at."""

    def take(name):
        if driver.can_see_screen():
            (tmp_path / f"{name}.png").write_bytes(encode_png(driver.screenshot()[::-1]))

    return take


def click_until(across, heights, is_done):
    """For a tab, which has no Python call to find it by."""
    sidebar = driver.region("UI")
    for y in heights:
        driver.click((sidebar.x + round(sidebar.width * across), y))
        if is_done():
            return
    raise LookupError("No click had the effect")


def click_button(call, across, below=30):
    driver.click(at := driver.find_button(call, across, round(below * bpy.context.preferences.system.ui_scale)))
    driver.redraw()
    return at


def is_in_view(points):
    x, y = np.array([driver.on_screen(Vector(point)) for point in points]).T
    region = driver.region()
    return (
        region.x < x.min() < x.max() < driver.region("UI").x and region.y < y.min() < y.max() < region.y + region.height
    )


def test_add_a_figure_turn_it_by_each_method_and_step_through_the_demo(factory_file, take_picture):
    session, scale = bpy.context.window_manager.humangl, bpy.context.preferences.system.ui_scale
    session.property_unset("task")
    assert session.task == "POSE"
    click_button("add_figure", 0.25)
    root = bpy.data.objects["Mannequin"]
    corners = np.concatenate([support.corners(box) for box in support.boxes(root).values()])
    assert (np.abs(corners[:, :2]).max(1) > 1).all(), "the figure is in the cube"
    head, feet = (driver.on_screen(root.location + Vector((0, 0, z))) for z in (1.75, 0))
    assert is_in_view(corners) and head[1] - feet[1] > 0.3 * driver.region().height
    take_picture("figure")

    def state():
        return root.rotation_euler[:], driver.region().data.view_rotation[:]

    for method, across in (("FIXED", 0.15), ("ORBIT", 0.35), ("VIEW", 0.55)):
        button = click_button("use_rotate_tool", across, below=100)
        for dx in (30, -20):
            before, (x, y) = state(), driver.on_screen(root.location + Vector((0, 0, 1.2)))
            driver.drag((x, y), (x + dx, y))
            assert [old != new for old, new in zip(before, state())] == [method != "ORBIT", method == "ORBIT"]
            assert bpy.context.selected_objects == [root]
    take_picture("turned")

    downwards = range(button[1] - round(80 * scale), 0, -round(15 * scale))
    click_until(0.78, downwards, lambda: session.task == "GL")
    click_button("add_demonstration", 0.3, driver.TASK_TOP - 20)
    take_picture("demo")
    click_button("start_steps", 0.4, driver.TASK_TOP)
    assert not driver.window().screen.is_animation_playing
    # The arrow is narrow, and the sidebar's width depends on the tests that ran before.
    forward = driver.find_button("show_step(step=1)", (0.76, 0.8, 0.84), round(driver.TASK_TOP * scale))
    for number in range(1, 13):
        driver.click(forward)
        driver.redraw()
        assert chain.current_steps(bpy.context, chain.selected_box(bpy.context)).number == number
        assert bpy.context.window_manager.humangl_step == pytest.approx(number)
        if number == 7:
            take_picture("step")

    cache = figure_cache.for_scene(bpy.context.scene)
    head = support.boxes(bpy.data.objects["Classic"])["head"]
    shifts = gl_path.shifts(cache, "BESIDE", "NESTED", cache.evaluated())
    shift = shifts[list(cache.figure_arrays.roots).index(bpy.data.objects["Classic"])]
    driver.click(driver.on_screen(head.matrix_world.translation + Vector(shift)))
    assert bpy.context.selected_objects == [head]

    for session.task in ("HANDS", "GL"):
        driver.tick(20)
        driver.scroll_sidebar(to_end=True)
        driver.redraw()
        assert -driver.region("UI").view2d.region_to_view(0, 0)[1] <= driver.region("UI").height, "it needs scrolling"
        take_picture(session.task.lower())
