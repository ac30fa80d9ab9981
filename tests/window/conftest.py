import bpy
import pytest

import support
from inside import driver


@pytest.fixture(autouse=True)
def quiet_window(empty_scene, capfd):
    """Blender prints errors in modals, panels and draw handlers, and carries on. Here they fail the test."""
    driver.use_tool("builtin.select_box")
    # Blender starts no drag whose first move lands on a sidebar that an earlier test left open.
    driver.area().spaces.active.show_region_ui = False
    # The grid is most of a software renderer's work.
    overlay = driver.area().spaces.active.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_ortho_grid = False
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
