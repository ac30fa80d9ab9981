import bpy
import pytest
from pytest import approx

from inside import driver
from support import add, film


@pytest.mark.parametrize("is_walking", [False, True])
def test_undoing_back_to_ctrl_a_keeps_the_figure_s_place(is_walking, undo_point):
    def walk_on():
        bpy.ops.humangl.animate(motion="WALK", frame_start=21, frame_end=40)
        return film(bpy.data.objects["Adult"], [10, 40])["head"]

    add((2, 1, 0.5)).rotation_euler.z = 1
    if is_walking:
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
    driver.redraw()
    undo_point()
    with driver.in_viewport():
        bpy.ops.object.transform_apply("EXEC_DEFAULT", True)
    driver.redraw()
    expected = walk_on()
    undo_point()
    driver.tap("Z", ctrl=True)
    driver.redraw()
    assert bpy.data.objects["Adult"].location[:] == (0, 0, 0)
    assert walk_on() == approx(expected, abs=1e-4) and expected[0, :, 0].min() > 1.5
