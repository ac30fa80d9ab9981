import random

import bpy
import numpy as np
import pytest
from pytest import approx

from humangl_addon.draw import chain
from humangl_addon.scene.figure.figure_arrays import FigureArrays
from support import add, bend, boxes, empty, joints, scramble, select, world


@pytest.mark.parametrize("preset", ["ADULT", "CLASSIC", "MANNEQUIN"])
@pytest.mark.parametrize("pivots", ["JOINT", "CENTER"])
def test_the_first_step_is_the_cube_and_the_last_is_the_part_s_matrix(preset, pivots):
    root = add(preset=preset, pivots=pivots)
    scramble(root, random.Random(5), negative=True)
    joints(root)["leftLowerArm"].parent = empty(parent=joints(root)["leftUpperArm"], rotation_euler=(1, 2, 3))
    bpy.context.view_layer.update()
    arrays = FigureArrays(bpy.context.scene)
    for box, flat in zip(arrays.boxes, arrays.computed_matrices("FLAT")):
        for formula, expected in (("NESTED", world(box)), ("FLAT", flat)):
            assert chain.steps_of(box, formula, 0).product() == approx(np.eye(4))
            assert chain.steps_of(box, formula, 1).product() == approx(
                expected, abs=1e-5 * max(1, float(abs(expected).max()))
            )


@pytest.mark.parametrize(
    ("formula", "order"), [("NESTED", "S3 R3 T3 S2 R2 T2 S1 R1 T1"), ("FLAT", "S3 S2 S1 R3 R2 R1 T3 T2 T1")]
)
def test_show_step_applies_one_factor_at_a_time(formula, order):
    box = boxes(add(preset="CLASSIC"))["leftLowerArm"]
    select(box)
    bpy.context.scene.humangl.gl_formula = formula
    lit = []
    for step in range(1, 14):
        bpy.ops.humangl.show_step(step=step)
        lit.append(chain.current_steps(bpy.context, box).current.symbol)
    assert " ".join(lit) == f"Size offset {order} root root"
    assert bpy.context.window_manager.humangl.gl_stepping
    bpy.context.window_manager.humangl.gl_stepping = False


def test_the_slider_never_jumps_and_a_turn_keeps_the_box_s_shape():
    root = add((0.5, 0, 0), preset="CLASSIC")
    root.scale.x, root.rotation_euler.z = -1, 2
    bend(root, leftUpperArm=(0, -180, 0), leftLowerArm=(-100, 0, 30))
    bpy.context.view_layer.update()
    box = boxes(root)["leftLowerArm"]
    products = np.array([chain.steps_of(box, "NESTED", t).product() for t in np.linspace(0, 1, 241)])
    # A jump would stay as large however finely it is sampled.
    fine, coarse = (np.abs(np.diff(products[::stride], axis=0)).max() for stride in (1, 4))
    assert fine < 0.3 * coarse
    assert np.linalg.norm(products[20:220, :3, :3], axis=1) == approx(
        np.tile(box.parent.humangl.size, (200, 1)), abs=1e-5
    )


def test_show_step_needs_a_part():
    add()
    with pytest.raises(RuntimeError, match="Click a box"):
        bpy.ops.humangl.show_step(step=1)
