import bpy
import numpy as np
import pytest
from pytest import approx

from inside import driver
from support import add, boxes, film, select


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


@pytest.mark.parametrize(("is_scale_only", "is_directed"), [(False, False), (True, False), (False, True)])
def test_undoing_back_to_ctrl_a_on_a_whole_walker_keeps_its_walk(is_scale_only, is_directed, undo_point):
    def head():
        box = boxes(bpy.data.objects["Adult"])["head"]
        frames = map(bpy.context.scene.frame_set, (1, 20, 7))
        return np.array([[box.matrix_world @ vertex.co for vertex in box.data.vertices] for _ in frames])

    root = add((2, 1, 0.5))
    root.rotation_euler.z = 1
    boxes(root)["chest"].data.vertices[0].co.x -= 0.4
    if is_directed:
        bpy.ops.humangl.add_beat(kind="WALK")
    else:
        bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
    before = head()
    bpy.ops.humangl.select_figure()
    driver.redraw()
    undo_point()
    with driver.in_viewport():
        bpy.ops.object.transform_apply("EXEC_DEFAULT", True, location=not is_scale_only, rotation=not is_scale_only)
    driver.redraw()
    assert head() == approx(before, abs=1e-3)
    bpy.ops.humangl.clear_animation()
    undo_point()
    driver.tap("Z", ctrl=True)
    driver.redraw()
    assert head() == approx(before, abs=1e-3)


def test_undoing_h_on_the_root_is_not_taken_for_ctrl_a(undo_point):
    root = add((5, 3, 1))
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=20)
    before = film(root, [10, 1])["head"]
    for chosen in ((), (root,)):
        select(*chosen)
        undo_point()
    driver.tap("H")
    driver.tap("Z", ctrl=True)
    driver.redraw()
    assert film(bpy.data.objects["Adult"], [10, 1])["head"] == approx(before, abs=1e-5)
