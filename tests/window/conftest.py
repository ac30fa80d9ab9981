import bpy
import pytest

import support
from inside import driver


def make_cheap_to_draw():
    """Nearly all of these tests' time goes on a software renderer, and most of that on passes over every pixel."""
    while others := [area for area in driver.window().screen.areas if area != driver.area()]:
        with bpy.context.temp_override(window=driver.window(), area=others[0]):
            bpy.ops.screen.area_close()
        driver.tick()
    space = driver.area().spaces.active
    overlay = space.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_ortho_grid = False
    overlay.show_outline_selected = space.shading.show_object_outline = False
    bpy.context.preferences.system.use_overlay_smooth_wire = False


@pytest.fixture(autouse=True)
def quiet_window(empty_scene, capfd):
    """Blender prints errors in modals, panels and draw handlers, and carries on. Here they fail the test."""
    make_cheap_to_draw()
    with driver.in_viewport():
        bpy.ops.wm.tool_set_by_id(name="builtin.select_box")
    # Blender starts no drag whose first move lands on a sidebar that an earlier test left open.
    driver.area().spaces.active.show_region_ui = False
    driver.look(support.FRONT, (0, 0, 1), 4)
    driver.move(driver.middle())
    yield
    left_running = [operator.bl_idname for operator in driver.window().modal_operators]
    driver.tap("ESC")
    driver.redraw()
    assert not left_running
    assert "Traceback" not in "".join(capfd.readouterr())


@pytest.fixture
def undo_point():
    def push():
        with driver.in_viewport():
            bpy.ops.ed.undo_push(message="Test")

    return push


@pytest.fixture
def screen():
    if not driver.can_see_screen():
        pytest.skip("reading the screen needs xvfb-run")
    return lambda: driver.screenshot(driver.region())
