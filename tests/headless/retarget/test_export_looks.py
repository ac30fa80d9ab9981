"""The skinned copy is what the viewport shows."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from export_support import ENGINE_BONES, exported_points, furthest_apart, imported_skin, make_armature, skin_points
from pytest import approx

from support import add, bend, boxes, empty, joints, select


def shown_corners(objects):
    """A row for each corner of each face: place, normal, UV, colour and the material's colour."""
    rows, depsgraph = [], bpy.context.evaluated_depsgraph_get()
    for obj in (each.evaluated_get(depsgraph) for each in objects):
        mesh, to_world = obj.to_mesh(), obj.matrix_world
        for_normals = to_world.to_3x3().inverted().transposed()
        uv, colors = mesh.uv_layers[:1], mesh.color_attributes[:1]
        for face in mesh.polygons:
            material = obj.material_slots[face.material_index].material if obj.material_slots else None
            for corner in face.loop_indices:
                point = mesh.loops[corner].vertex_index
                color = colors[0].data[point if colors[0].domain == "POINT" else corner].color if colors else [1] * 4
                rows.append(
                    [
                        *(to_world @ mesh.vertices[point].co),
                        *(for_normals @ mesh.corner_normals[corner].vector).normalized(),
                        *(for_normals @ face.normal).normalized(),
                        *(uv[0].uv[corner].vector if uv else (0, 0)),
                        *color,
                        *(material.diffuse_color if material else [0] * 4),
                    ]
                )
    return np.array([rows])


def own_mesh(box):
    box.data = box.data.copy()
    return box.data


def remodelled():
    """A posed figure with another habit on each of several boxes."""
    root, random = add((1, 2, 0)), np.random.default_rng(0)
    bend(root, leftLowerArm=(-50, 0, 0), head=(0, 0, 30))
    parts = boxes(root)
    parts["head"].modifiers.new("Round", "SUBSURF").levels = 1
    own_mesh(parts["head"]).shade_smooth()
    parts["neck"].modifiers.new("Off", "SUBSURF").show_viewport = False

    mesh = own_mesh(parts["chest"])
    mesh.shade_smooth()
    for edge in mesh.edges[:5]:
        edge.use_edge_sharp = True
    mesh = own_mesh(parts["hips"])
    mesh.shade_smooth()
    mesh.normals_split_custom_set_from_vertices([(each.co + each.co.yzx / 3).normalized() for each in mesh.vertices])

    for part, name, domain in (("leftHand", "A", "POINT"), ("rightHand", "B", "CORNER")):
        mesh = own_mesh(parts[part])
        for old in list(mesh.uv_layers):
            mesh.uv_layers.remove(old)
        mesh.uv_layers.new(name=f"Map {name}").uv.foreach_set("vector", random.random(48))
        colors = mesh.color_attributes.new(name, "FLOAT_COLOR", domain).data
        colors.foreach_set("color", random.random(4 * len(colors)))
    parts["rightHand"].scale.x = -1

    own_mesh(parts["leftFoot"])
    parts["leftFoot"].shape_key_add()
    key = parts["leftFoot"].shape_key_add()
    key.data[0].co *= 2
    key.value = 0.5
    parts["rightFoot"].material_slots[0].material = bpy.data.materials.new("Mine")
    return root


def test_the_skin_has_each_corner_that_the_viewport_shows():
    root = remodelled()
    expected = shown_corners(boxes(root).values())
    _, mesh = make_armature()
    assert not mesh.data.validate()
    assert sum(edge.use_edge_sharp for edge in mesh.data.edges) >= 5
    assert shown_corners([mesh]).shape == expected.shape
    assert furthest_apart(shown_corners([mesh]), expected) < 5e-3


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_a_file_has_the_shape_the_shading_and_the_uvs(ending):
    columns = [0, 1, 2, 3, 4, 5, 9, 10]
    expected = shown_corners(boxes(remodelled()).values())[..., columns]
    path = Path(os.environ["HUMANGL_SCRATCH"], f"remodelled.{ending}")
    bpy.ops.humangl.export_figure(filepath=str(path))
    mesh = imported_skin(path)
    assert mesh.data.color_attributes
    assert furthest_apart(shown_corners([mesh])[..., columns], expected) < 1e-2


def test_hidden_parts_are_left_out_and_their_bones_stay():
    root, hidden = add(), bpy.data.collections.new("Hidden")
    parts = boxes(root)
    parts.pop("head").hide_set(True)
    parts.pop("leftHand").hide_viewport = True
    foot = parts.pop("leftFoot")
    bpy.context.scene.collection.children.link(hidden)
    foot.users_collection[0].objects.unlink(foot)
    hidden.objects.link(foot)
    bpy.context.view_layer.layer_collection.children["Hidden"].hide_viewport = True
    rig, mesh = make_armature()
    bpy.data.collections.remove(hidden)
    assert {group.name for group in mesh.vertex_groups} == parts.keys()
    assert furthest_apart(shown_corners([mesh]), shown_corners(parts.values())) < 1e-3
    assert {bone.name for bone in rig.data.bones} == joints(root).keys() | ENGINE_BONES


@pytest.mark.parametrize("ending", ["glb", "fbx"])
def test_a_figure_that_is_all_hidden_exports_its_bones(ending, tmp_path):
    for box in boxes(add()).values():
        box.hide_set(True)
    bpy.ops.humangl.export_figure(filepath=str(tmp_path / f"bones.{ending}"))
    assert b"leftLowerArm" in (tmp_path / f"bones.{ending}").read_bytes()


def cone(name, parent):
    bpy.ops.mesh.primitive_cone_add(vertices=5, radius1=0.1, depth=0.5, location=(0.1, 0.2, 0), rotation=(1, 0, 0))
    prop = bpy.context.active_object
    prop.name, prop.parent = name, parent
    return prop


@pytest.mark.parametrize("ending", [None, "glb", "fbx"])
def test_props_move_as_they_do_in_the_scene(ending, tmp_path):
    root, frames = add(), range(1, 13)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=12)
    sword = cone("Sword", empty("Grip", joints(root)["rightHand"], location=(0, 0, -0.1)))
    base, spinner = cone("Base", root), cone("head", joints(root)["head"])
    spinner.scale = (1, 2, 0.5)
    for frame in (1, 12):
        spinner.rotation_euler.z = frame / 6
        spinner.keyframe_insert("rotation_euler", frame=frame)
    shown = [*boxes(root).values(), sword, base, spinner]
    expected = np.concatenate([skin_points(each, frames) for each in shown], axis=1)
    select(root)
    if ending:
        bpy.ops.humangl.export_figure(filepath=str(tmp_path / f"props.{ending}"))
        mesh = imported_skin(tmp_path / f"props.{ending}")
    else:
        rig, mesh = make_armature()
        assert {bone.name for bone in rig.data.bones} - ENGINE_BONES == {"Base", "head.001"}
    assert furthest_apart((exported_points if ending else skin_points)(mesh, frames), expected) < 1e-3


def test_text_and_instanced_collections_are_props_too():
    root, kit = add(), bpy.data.collections.new("Kit")
    bpy.ops.object.text_add()
    text, hat = bpy.context.active_object, cone("Hat", None)
    text.parent, text.data.body = joints(root)["chest"], "I"
    hat.users_collection[0].objects.unlink(hat)
    kit.objects.link(hat)
    holder = empty("Holder", joints(root)["head"], instance_type="COLLECTION", instance_collection=kit)
    expected = shown_corners([*boxes(root).values(), text])[0, :, :3].tolist()
    expected += [(holder.matrix_world @ hat.matrix_basis @ each.co)[:] for each in hat.data.vertices]
    select(root)
    _, mesh = make_armature()
    bpy.data.collections.remove(kit)
    assert furthest_apart(skin_points(mesh, [1]), np.array([expected])) == approx(0, abs=1e-4)
