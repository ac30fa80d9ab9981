import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from pytest import approx

from inside.stage import add_camera
from support import (
    FRONT,
    add,
    box,
    channels,
    empty,
    euler,
    eye,
    joints,
    look,
    rotate,
    select,
    snapshot,
    viewport,
    world,
)


def test_a_box_stands_for_its_joint():
    elbow = joints(add())["leftLowerArm"]
    select(box(elbow))
    before = channels([box(elbow)])
    rotate("VIEW", (0, 50))
    assert elbow.rotation_quaternion[:] == approx(Quaternion((1, 0, 0), -0.5)[:], abs=1e-6)
    assert tuple(elbow.location) == (0, 0, 0)
    assert channels([box(elbow)]) == before


def test_a_whole_selected_figure_turns_as_one():
    root = add()
    bpy.ops.humangl.select_figure()
    before = channels(root.children_recursive)
    rotate("VIEW", (50, 0))
    assert root.rotation_euler[:] == approx((0, 0, 0.5), abs=1e-6)
    assert channels(root.children_recursive) == before


def test_it_runs_with_no_viewport_in_the_context():
    thing = empty()
    select(thing)
    bpy.ops.humangl.rotate(method="VIEW", drag=(30, 0))
    assert thing.rotation_euler[:] == approx((0, 0, 0.3), abs=1e-6)


def test_orbit_circles_the_view_s_centre_when_nothing_is_selected():
    view = look(FRONT, (1, 2, 3))
    rotate("ORBIT", (50 * np.pi, 0))
    assert eye(view)[:] == approx((-9, 2, 3), abs=1e-4)


@pytest.mark.parametrize("how", ["asked", "locked"])
def test_orbit_moves_the_camera(how):
    camera, view = add_camera(FRONT, (1, 0, 0), 5), look(euler(30, 0, 70))
    select(empty(location=(1, 0, 0)), camera)
    before = view.view_rotation[:]
    with viewport():
        space = bpy.context.area.spaces.active
    if how == "locked":
        space.camera, space.lock_camera, view.view_perspective = camera, True, "CAMERA"
    rotate("ORBIT", (50 * np.pi, 0), orbit="CAMERA" if how == "asked" else "VIEWPORT")
    space.lock_camera = False
    assert world(camera)[:3, 3] == approx((-4, 0, 0), abs=1e-4)
    assert (camera.matrix_world.to_quaternion() @ Vector((0, 0, -1)))[:] == approx((1, 0, 0), abs=1e-5)
    assert view.view_rotation[:] == before


@pytest.mark.parametrize(
    ("method", "drag", "options", "message"),
    [
        ("VIEW", (5, 5), {}, "Select something"),
        ("ORBIT", (5, 5), {"orbit": "CAMERA"}, "no camera"),
        ("ORBIT", (float("nan"), 5), {}, "finite"),
        ("ORBIT", (float("inf"), 5), {}, "finite"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(method, drag, options, message):
    empty()
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        rotate(method, drag, **options)
    assert snapshot() == before
