"""Other tests rely on `snapshot` to notice a change, so here it must notice each kind."""

import bpy
import pytest
from mathutils import Matrix

from support import add, box, joints, snapshot, states_of


def first_key(action):
    curves = action.fcurves if bpy.app.version < (4, 4) else action.layers[0].strips[0].channelbags[0].fcurves
    return curves[0].keyframe_points[0]


def strip(head):
    return head.parent.animation_data.nla_tracks[0].strips[0]


def shader(head):
    return box(head).material_slots[0].material.node_tree.nodes["Principled BSDF"]


CHANGES = {
    "a key": lambda head: (first_key(head.animation_data.action), "co", (1, 5)),
    "an interpolation": lambda head: (first_key(head.animation_data.action), "interpolation", "CONSTANT"),
    "a key in the NLA": lambda head: (first_key(strip(head).action), "co", (1, 5)),
    "a strip": lambda head: (strip(head), "frame_end", 30),
    "a delta": lambda head: (box(head), "delta_scale", (1, 1, 1)),
    "a parent": lambda head: (head, "parent", head.parent.parent),
    "a parent inverse": lambda head: (head, "matrix_parent_inverse", Matrix.Scale(2, 4)),
    "a rotation mode": lambda head: (head, "rotation_mode", "XYZ"),
    "a stored property": lambda head: (head.humangl, "base_size", (1, 1, 1)),
    "a vertex": lambda head: (box(head).data.vertices[0], "co", (0, 0, 0)),
    "a face's slot": lambda head: (box(head).data.polygons[0], "material_index", 1),
    "a slot": lambda head: (box(head).material_slots[0], "material", box(head).material_slots[1].material),
    "a shader": lambda head: (shader(head).inputs["Metallic"], "default_value", 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_snapshot_notices(change):
    other, head = add(preset="CLASSIC"), joints(add())["head"]
    for joint in (head, head.parent):
        joint.keyframe_insert("location")
    animation = head.parent.animation_data
    animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    animation.action = None
    before, untouched = snapshot(), states_of([other, *other.children_recursive])
    assert snapshot() == before
    setattr(*CHANGES[change](head))
    assert snapshot() != before
    assert states_of([other, *other.children_recursive]) == untouched
