"""The Grab and Accumulate feels, from a script."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector
from pytest import approx

from support import FRONT, angle_between, channels, empty, look, rotate, select, viewport, world


def ortho_cube():
    """The cube, the view's middle pixel, and the pixels to a metre."""
    bpy.ops.mesh.primitive_cube_add()
    look(FRONT, projection="ORTHO")
    with viewport():
        region, lens = bpy.context.region, bpy.context.area.spaces.active.lens
    return bpy.context.object, Vector((region.width, region.height)) / 2, max(region.width, region.height) * lens / 720


def test_grab_holds_the_surface_in_front_of_the_pivot_or_at_the_press():
    cube, middle, scale = ortho_cube()
    rotate("VIEW", (scale / 2, 0), feel="GRAB")
    assert cube.rotation_euler[:] == approx((0, 0, np.pi / 6), abs=1e-4)
    cube.rotation_euler = (0, 0, 0)
    rotate("VIEW", (-0.7 * scale, 0.2 * scale), feel="GRAB", press=middle + Vector((0.5, 0.3)) * scale)
    assert (Matrix(world(cube)) @ Vector((0.5, -1, 0.3))).xz[:] == approx((-0.2, 0.5), abs=1e-3)


def test_grab_keeps_to_a_held_axis():
    cube, middle, scale = ortho_cube()
    rotate("VIEW", (-scale / 2, scale / 2), feel="GRAB", axis="ROLL", press=middle + Vector((scale / 2, 0)))
    assert cube.rotation_euler[:] == approx((0, -np.pi / 2, 0), abs=1e-3)


@pytest.mark.parametrize("method", ["FIXED", "VIEW"])
def test_grab_turns_a_thing_with_no_surface_and_a_zero_drag_does_not(method):
    thing = empty()
    select(thing)
    before = channels([thing])
    rotate(method, (0, 0), feel="GRAB")
    assert channels([thing]) == before
    bpy.ops.humangl.rotate(method=method, drag=(30, 0), feel="GRAB")
    assert thing.rotation_euler.z > 0.1 and angle_between(world(thing), np.eye(4)) == approx(
        thing.rotation_euler.z, 1e-3
    )


def test_a_script_s_accumulated_drag_is_a_straight_one():
    thing = empty()
    select(thing)
    rotate("VIEW", (700, 0), feel="ACCUMULATE")
    assert thing.rotation_euler[:] == approx((0, 0, 7), abs=1e-5)


def test_a_bad_press_is_refused():
    select(empty())
    with pytest.raises(RuntimeError, match="press must be"):
        rotate("VIEW", (5, 5), feel="GRAB", press=(float("nan"), 0))
