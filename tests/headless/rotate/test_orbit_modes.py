"""Orbit in the modes that work inside an object."""

import bmesh
import bpy
import pytest
from mathutils import Quaternion, Vector
from pytest import approx

from support import FRONT, look, rotate

AT = Vector((1, 2, 3))


def assert_orbits(centre):
    view = look(FRONT, (5, 0, 0))
    rotate("ORBIT", (100, 0))
    expected = Vector(centre) + Quaternion((0, 0, 1), -1) @ (Vector((5, 0, 0)) - Vector(centre))
    assert view.view_location[:] == approx(expected[:], abs=1e-4)


def enter(mode):
    bpy.context.active_object.location = AT
    bpy.ops.object.mode_set(mode=mode)
    return bpy.context.active_object.data


def test_a_mesh_s_selection_or_else_the_view_s_centre():
    bpy.ops.mesh.primitive_cube_add()
    mesh = bmesh.from_edit_mesh(enter("EDIT"))
    bpy.ops.mesh.select_all(action="DESELECT")
    assert_orbits((5, 0, 0))
    vertex = next(iter(mesh.verts))
    vertex.select = True
    assert_orbits(AT + vertex.co)


@pytest.mark.parametrize("mode", ["SCULPT", "VERTEX_PAINT", "WEIGHT_PAINT", "TEXTURE_PAINT"])
def test_the_object_that_is_sculpted_or_painted(mode):
    bpy.ops.mesh.primitive_cube_add()
    enter(mode)
    assert_orbits(AT)
    with pytest.raises(RuntimeError, match="Only Orbit"):
        rotate("VIEW", (5, 5))


def test_a_paint_mask():
    bpy.ops.mesh.primitive_cube_add()
    mesh = enter("WEIGHT_PAINT")
    mesh.use_paint_mask_vertex = True
    mesh.vertices.foreach_set("select", [index == 2 for index in range(8)])
    assert_orbits(AT + mesh.vertices[2].co)


def test_a_curve_s_point():
    bpy.ops.curve.primitive_bezier_curve_add()
    curve = enter("EDIT")
    bpy.ops.curve.select_all(action="DESELECT")
    point = curve.splines[0].bezier_points[1]
    point.select_control_point = True
    assert_orbits(AT + point.co)


def test_a_bone_s_tail():
    bpy.ops.object.armature_add()
    bone = enter("EDIT").edit_bones[0]
    bone.select, bone.select_head, bone.select_tail = False, False, True
    assert_orbits(AT + bone.tail)


def test_a_lattice_s_point():
    bpy.ops.object.add(type="LATTICE")
    lattice = enter("EDIT")
    bpy.ops.lattice.select_all(action="DESELECT")
    lattice.points[3].select = True
    assert_orbits(AT + lattice.points[3].co_deform)


def test_a_metaball():
    bpy.ops.object.metaball_add()
    element = enter("EDIT").elements[0]
    element.co, element.select = (1, 0, 1), True
    assert_orbits(AT + element.co)


def test_text():
    bpy.ops.object.text_add()
    enter("EDIT")
    assert_orbits(AT)


@pytest.mark.parametrize("domain", ["POINT", "CURVE"])
def test_hair_curves(domain):
    bpy.ops.curve.primitive_bezier_curve_add()
    bpy.ops.object.convert(target="CURVES")
    curves = enter("EDIT")
    bpy.ops.curves.set_selection_domain(domain=domain)
    bpy.ops.curves.select_all(action="DESELECT")
    assert_orbits((5, 0, 0))
    curves.attributes[".selection"].data[0].value = True
    assert_orbits(AT + Vector((-1 if domain == "POINT" else 0, 0, 0)))


def test_grease_pencil():
    is_old = bpy.app.version < (4, 3)
    (bpy.ops.object.gpencil_add if is_old else bpy.ops.object.grease_pencil_add)(type="STROKE")
    pencil = enter("EDIT_GPENCIL" if is_old else "EDIT")
    (bpy.ops.gpencil if is_old else bpy.ops.grease_pencil).select_all(action="DESELECT")
    frame = pencil.layers["Lines"].frames[0]
    point = (frame if is_old else frame.drawing).strokes[0].points[3]
    point.select = True
    assert_orbits(AT + Vector(point.co if is_old else point.position))
