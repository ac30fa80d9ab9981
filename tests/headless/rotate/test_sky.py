"""Turning the sky, judged by what Cycles renders."""

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector
from pytest import approx
from sky_support import nodes_of

from inside.stage import add_camera
from support import FRONT, euler, keys, look, rotate, viewport

VIEW = euler(70, 10, 40)


@pytest.fixture
def seen(tmp_path, set_for_test):
    """The colour that a render shows along a view, which names a direction in the texture."""
    scene, camera = bpy.context.scene, add_camera(FRONT, (0, 0, 0), 0)
    camera.data.lens = 2000
    for name, value in (("engine", "CYCLES"), ("resolution_x", 4), ("resolution_y", 4)):
        set_for_test(scene.render, name, value)
    set_for_test(scene.render, "filepath", str(tmp_path / "sky.exr"))
    set_for_test(scene.render.image_settings, "file_format", "OPEN_EXR")
    set_for_test(scene.cycles, "samples", 1)
    set_for_test(scene.cycles, "use_denoising", False)

    def render(view):
        camera.rotation_euler = view.to_euler()
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        color = np.reshape(image.pixels[:], (-1, 4))[:, :3].mean(0)
        bpy.data.images.remove(image)
        return Vector(color * 2 - 1)

    return render


def add_mapping(tree, kind="POINT", scale=(1, 1, 1)):
    mapping, coordinates = tree.nodes.new("ShaderNodeMapping"), tree.nodes.new("ShaderNodeTexCoord")
    mapping.vector_type = kind
    mapping.inputs["Rotation"].default_value, mapping.inputs["Scale"].default_value = (0.3, -0.2, 1), scale
    tree.links.new(coordinates.outputs["Generated"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs[0], tree.nodes["Sky"].inputs["Vector"])
    return mapping


@pytest.mark.parametrize(
    ("mapping", "added"),
    [(None, 2), (("POINT",), 0), (("TEXTURE",), 0), (("VECTOR", (-1, 1, 1)), 0), (("POINT", (1, 1, 2)), 1)],
)
def test_what_was_ahead_is_where_the_drag_takes_it(sky, seen, mapping, added):
    if mapping:
        add_mapping(sky, *mapping)
    look(VIEW)
    ahead, count = seen(VIEW), len(sky.nodes)
    # Half a radian, to the right and up.
    there = VIEW @ Quaternion((0.6, -0.8, 0), 0.5)
    assert np.degrees(seen(there).angle(ahead)) > 10
    rotate("VIEW", (40, 30), target="SKY")
    assert np.degrees(seen(there).angle(ahead)) < 1
    rotate("VIEW", (-40, -30), target="SKY")
    assert np.degrees(seen(VIEW).angle(ahead)) < 1
    assert len(sky.nodes) == count + added


def test_a_level_sky_turns_about_the_vertical_and_is_auto_keyed(sky):
    mapping = add_mapping(sky)
    mapping.inputs["Rotation"].default_value = (0, 0, 0)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    look(euler(60, 0, 40))
    rotate("VIEW", (700, 90), target="SKY", level=True)
    path = mapping.inputs["Rotation"].path_from_id("default_value")
    assert [keys(sky)[path, index][1] for index in range(3)] == approx((0, 0, 7), abs=1e-4)


def test_a_zero_drag_adds_no_node(sky):
    before = nodes_of(sky)
    rotate("VIEW", (0, 0), target="SKY")
    assert nodes_of(sky) == before


def test_material_preview_turns_its_studio_light(sky, set_for_test):
    with viewport():
        shading = bpy.context.area.spaces.active.shading
    set_for_test(shading, "type", "MATERIAL")
    set_for_test(shading, "studiolight_rotate_z", 0)
    before = nodes_of(sky)
    rotate("VIEW", (50, 20), target="SKY")
    assert (shading.studiolight_rotate_z, nodes_of(sky)) == (approx(0.5), before)


@pytest.mark.parametrize("reason", ["no world", "no Environment Texture", "Generated"])
def test_with_no_sky_to_turn_it_says_why(sky, reason):
    if reason == "no world":
        bpy.context.scene.world = None
    elif reason == "Generated":
        sky.links.new(sky.nodes.new("ShaderNodeTexCoord").outputs["Window"], sky.nodes["Sky"].inputs["Vector"])
    else:
        sky.links.remove(sky.nodes["Sky"].outputs["Color"].links[0])
    before = nodes_of(sky)
    with pytest.raises(RuntimeError, match=reason):
        rotate("VIEW", (50, 20), target="SKY")
    assert nodes_of(sky) == before
