"""What must hold for the three methods, whatever the drag, the view and the object."""

from math import pi

import bpy
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from mathutils import Matrix, Quaternion, Vector
from pytest import approx

import support
from support import FRONT, MODES, channels, eye, look, rotate, select, trackball, world

pixels = st.integers(-700, 700)
drags = st.tuples(pixels, pixels)
small_drags = st.tuples(st.integers(-40, 40), st.integers(-40, 40)).filter(any)
points = st.tuples(*[st.integers(-50, 50).map(lambda n: n / 10)] * 3)
rotations = st.tuples(*[st.integers(-100, 100)] * 4).filter(any).map(lambda q: Quaternion(q).normalized())
modes = st.sampled_from(MODES)


def thing(rotation=None, at=(0, 0, 0), mode="QUATERNION"):
    support.clear()
    obj = support.empty(rotation_mode=mode)
    obj.matrix_basis = Matrix.LocRotScale(at, rotation, None)
    select(obj)
    return obj


def seen(obj, view):
    """The object's matrix in the eye's space."""
    return np.array(Matrix.LocRotScale(eye(view), view.view_rotation, None).inverted()) @ world(obj)


def shift_of_nearest_point(obj, view, action):
    before = seen(obj, view)
    nearest = before[:, 3] + (0, 0, 1, 0)
    action()
    return Vector((seen(obj, view) @ np.linalg.inv(before) @ nearest - nearest)[:2])


@pytest.mark.sweep
@given(small_drags, rotations, rotations, points, st.sampled_from(["VIEW", "ORBIT"]), st.booleans())
def test_the_nearest_surface_follows_the_cursor(drag, view, start, at, method, invert):
    shift = shift_of_nearest_point(thing(start, at), look(view, at), lambda: rotate(method, drag, invert=invert))
    assert shift.normalized().dot(Vector(drag).normalized()) == approx(-1 if invert else 1, abs=1e-3)


@pytest.mark.sweep
@given(drags, rotations, rotations, modes)
def test_fixed_is_its_formula_from_any_view(drag, view, start, mode):
    obj = thing(start, mode=mode)
    look(view)
    rotate("FIXED", drag)
    expected = start @ Quaternion(Vector((-drag[1], 0, drag[0])) * 0.01)
    assert world(obj)[:3, :3] == approx(np.array(expected.to_matrix()), abs=2e-4)
    assert obj.rotation_mode == mode


@pytest.mark.sweep
@given(drags)
def test_fixed_equals_view_for_an_unrotated_object_in_front_view(drag):
    look(FRONT)
    results = []
    for method in ("FIXED", "VIEW"):
        obj = thing()
        rotate(method, drag)
        results.append(world(obj))
    assert results[0] == approx(results[1], abs=1e-5)


@pytest.mark.sweep
@given(small_drags)
def test_fixed_runs_against_the_cursor_on_a_rolled_object(drag):
    shift = shift_of_nearest_point(thing(Quaternion((0, 1, 0), pi)), look(FRONT), lambda: rotate("FIXED", drag))
    assert shift.normalized().dot(Vector(drag).normalized()) == approx(-1, abs=1e-3)


@pytest.mark.sweep
@given(drags, rotations, rotations, points, points)
def test_orbit_and_view_look_the_same_on_screen(drag, rotation, start, at, looked_at):
    results = []
    for method in ("ORBIT", "VIEW"):
        obj, view = thing(start, at), look(rotation, looked_at)
        rotate(method, drag)
        results.append(seen(obj, view))
    assert results[0] == approx(results[1], abs=2e-4)


@pytest.mark.sweep
@given(drags, rotations, points, points)
def test_orbit_is_its_formula_about_any_centre(drag, rotation, centre, looked_at):
    assume(any(drag))
    obj, view = thing(at=centre), look(rotation, looked_at)
    before, untouched = eye(view), channels([obj])
    rotate("ORBIT", drag)
    d = rotation @ Vector((*drag, 0))
    turn = Quaternion(d.cross(rotation @ Vector((0, 0, 1))), 0.01 * d.length)
    assert (eye(view) - obj.location).length == approx((before - obj.location).length, abs=1e-4)
    assert eye(view)[:] == approx((obj.location + turn @ (before - obj.location))[:], abs=2e-4)
    assert abs(view.view_rotation.dot(turn @ rotation)) == approx(1, abs=1e-5)
    assert channels([obj]) == untouched


def test_orbit_passes_over_the_pole():
    view = look(FRONT, (1, 2, 3))
    for step in range(1, 13):
        rotate("ORBIT", (0, -100 * pi / 12))
        angle = step * pi / 12
        assert eye(view)[:] == approx((1, 2 - 10 * np.cos(angle), 3 + 10 * np.sin(angle)), abs=1e-4)


@pytest.mark.sweep
@given(drags, rotations, modes)
def test_view_equals_blender_s_trackball(drag, start, mode):
    look(support.drawn_view())
    obj = thing(start, mode=mode)
    rotate("VIEW", drag)
    ours = world(obj)
    obj = thing(start, mode=mode)
    trackball(drag)
    assert ours == approx(world(obj), abs=1e-3)


@pytest.mark.sweep
@given(rotations, rotations, points, modes, st.sampled_from(["FIXED", "ORBIT", "VIEW"]))
def test_a_zero_drag_changes_nothing(rotation, start, at, mode, method):
    obj, view = thing(start, at, mode), look(rotation)
    before = channels([obj]), view.view_rotation[:], view.view_location[:]
    rotate(method, (0, 0))
    assert (channels([obj]), view.view_rotation[:], view.view_location[:]) == before


@pytest.mark.parametrize("pivot", ["MEDIAN_POINT", "INDIVIDUAL_ORIGINS"])
def test_fixed_takes_the_active_object_s_axes_or_each_object_s_own(pivot):
    bpy.context.scene.tool_settings.transform_pivot_point = pivot
    first, second = support.euler(10, 50, 20), support.euler(-70, 0, 110)
    other = thing(second, (2, 0, 0))
    active = support.empty(rotation_mode="QUATERNION", rotation_quaternion=first)
    select(active, other)
    rotate("FIXED", (50, 0))
    own = Quaternion((0, 0, 1), 0.5)
    expected = second @ own if pivot == "INDIVIDUAL_ORIGINS" else first @ own @ first.inverted() @ second
    assert other.rotation_quaternion[:] == approx(expected[:], abs=1e-5)
    assert active.rotation_quaternion[:] == approx((first @ own)[:], abs=1e-5)
