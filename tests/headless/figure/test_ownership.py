"""Ordinary Blender habits never cost users their meshes, materials, actions, props or other scenes."""

from pathlib import Path

import addon_utils
import bpy
import numpy as np
import pytest
from pytest import approx

import support
from humangl_addon.scene import figure_cache
from humangl_addon.scene.figure import figure_arrays, figures
from support import (
    ADDON,
    add,
    box,
    boxes,
    census,
    color,
    empty,
    joints,
    mesh_state,
    orphans,
    rotate,
    select,
    snapshot,
    state_of,
    states_of,
    world,
)

RELEASED = Path(support.__file__).parent / "fixtures" / "format_1"
humangl = bpy.ops.humangl
pytestmark = pytest.mark.usefixtures("own_file")


@pytest.fixture
def reopen(tmp_path):
    def save_and_open():
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "again.blend"), copy=True)
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "again.blend"))

    return save_and_open


def all_boxes():
    return [obj for obj in bpy.data.objects if obj.type == "MESH"]


def copy_of(*objects, linked=False):
    select(*objects)
    bpy.ops.object.duplicate(linked=linked)
    return bpy.context.view_layer.objects.active


def join_cone(target):
    bpy.ops.mesh.primitive_cone_add()
    cone, steel = bpy.context.active_object, bpy.data.materials.new("Steel")
    cone.data.materials.append(steel)
    select(target, cone)
    bpy.ops.object.join()
    return steel


@pytest.mark.parametrize("edit", ["vertex", "join"])
@pytest.mark.parametrize("count", [1, 3])
def test_editing_a_mesh_changes_one_box(count, edit):
    add(count=count)
    humangl.copy_figure()
    hand = boxes(bpy.context.active_object)["leftHand"]
    others = [each for each in all_boxes() if each != hand]
    before = states_of(others)
    if edit == "join":
        join_cone(hand)
    else:
        hand.data.vertices[0].co.z = 3
    assert states_of(others) == before
    assert len({each.data for each in all_boxes()}) == 34 * count


@pytest.mark.parametrize("name", ["crowd", "classic"])
def test_a_released_figure_stops_sharing_meshes_and_looks_the_same(name):
    addon_utils.disable(ADDON, default_set=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(RELEASED / f"{name}.blend"), load_ui=False)
        shared = len(bpy.data.meshes)
        before = {each.name: (mesh_state(each.data), color(each)) for each in all_boxes()}
    finally:
        addon_utils.enable(ADDON, default_set=True)
    bpy.ops.wm.open_mainfile(filepath=str(RELEASED / f"{name}.blend"), load_ui=False)
    assert {each.name: (mesh_state(each.data), color(each)) for each in all_boxes()} == before
    assert (shared, len(bpy.data.meshes), orphans()) == (2, len(before), [])


def in_collection(name="Cast"):
    collection, layer = bpy.data.collections.new(name), bpy.context.view_layer
    bpy.context.scene.collection.children.link(collection)
    layer.active_layer_collection = layer.layer_collection.children[name]
    return collection


def linked_copy():
    """Returns the first scene, and leaves us in the new one."""
    first = bpy.context.scene
    with support.viewport():
        bpy.ops.scene.new(type="LINK_COPY")
    assert bpy.context.scene != first
    return first


@pytest.mark.parametrize("way", ["linked copy", "nested", "instance", "one box"])
def test_delete_refuses_to_empty_a_collection_that_another_scene_shows(way):
    cast, other = in_collection(), bpy.data.scenes.new("Other")
    if way == "nested":
        other.collection.children.link(cast)
    root = add()
    if way == "linked copy":
        linked_copy()
    elif way == "nested":
        cast.children.link(inner := bpy.data.collections.new("Inner"))
        for obj in list(bpy.data.objects):
            inner.objects.link(obj)
    elif way == "instance":
        other.collection.objects.link(instance := bpy.data.objects.new("Instance", None))
        instance.instance_type, instance.instance_collection = "COLLECTION", cast
    else:
        other.collection.children.link(heads := in_collection("Heads"))
        heads.objects.link(boxes(root)["head"])
    select(root)
    before = snapshot()
    with pytest.raises(RuntimeError, match='would lose "Adult" too, as it shows the collection'):
        humangl.delete_figure()
    assert snapshot() == before


def test_delete_in_a_linked_copy_leaves_only_that_scene():
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection
    root = add((1, 2, 0))
    shared = empty("Hat", joints(root)["head"])
    first = linked_copy()
    own = empty("Sword", joints(root)["leftHand"])
    before, place = states_of(first.objects), world(own)
    select(root)
    humangl.delete_figure()
    assert (states_of(first.objects), set(bpy.context.scene.objects)) == (before, {shared, own})
    assert own.parent is None and world(own) == approx(place, abs=1e-6)


def test_delete_leaves_a_figure_to_the_instances_of_a_collection_outside_the_scene():
    root, source = add(), bpy.data.collections.new("Source")
    for obj in bpy.data.objects:
        source.objects.link(obj)
    instance = empty(instance_type="COLLECTION", instance_collection=source)
    select(root)
    humangl.delete_figure()
    assert (len(source.objects), list(bpy.context.scene.objects)) == (35, [instance])


@pytest.mark.parametrize("operator", ["add_figure", "copy_figure"])
def test_a_figure_that_is_made_in_a_linked_copy_is_only_there(operator):
    in_collection()
    root = add()
    first = linked_copy()
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Cast"]
    select(root)
    before = census()
    getattr(humangl, operator)()
    assert (len(first.objects), len(bpy.context.scene.objects)) == (35, 70)
    humangl.delete_figure()
    assert census() == before


def test_duplicate_and_delete_with_another_view_layer():
    root, layer = add(), bpy.context.scene.view_layers.new("Second")
    layer.update()
    boxes(root)["head"].hide_set(True, view_layer=layer)
    humangl.copy_figure()
    head = boxes(bpy.context.active_object)["head"]
    assert (head.hide_get(), head.hide_get(view_layer=layer)) == (False, True)
    humangl.delete_figure()
    assert set(bpy.data.objects) == {root, *root.children_recursive}


def test_a_duplicate_has_its_own_nla_actions():
    head = joints(add())["head"]
    head.keyframe_insert("location", frame=1), head.keyframe_insert("location", frame=9)
    animation = head.animation_data
    strip = animation.nla_tracks.new().strips.new("Nod", 5, animation.action)
    animation.action, strip.action_frame_end = None, 6
    before = census()
    humangl.copy_figure()
    copy = joints(bpy.context.active_object)["head"]
    assert copy.animation_data.nla_tracks[0].strips[0].action != strip.action
    assert state_of(copy)["animation"] == state_of(head)["animation"]
    humangl.delete_figure()
    assert census() == before


def test_delete_keeps_the_user_s_mesh_material_and_actions(reopen):
    root = add()
    humangl.animate(motion="WALK", frame_start=1, frame_end=5)
    parts = joints(root)
    (hook := bpy.data.meshes.new("Hook")).materials.append(None)
    box(parts["leftHand"]).data = hook
    join_cone(box(parts["rightHand"]))
    box(parts["chest"]).material_slots[0].material = bpy.data.materials.new("Silk")
    parts["head"].animation_data.action.name = "Nod"
    parts["neck"].animation_data_create().action = bpy.data.actions.new("CubeAction")
    select(root)
    humangl.delete_figure()
    reopen()
    left = [block.name for kind in ("objects", "materials", "actions", "meshes") for block in getattr(bpy.data, kind)]
    assert left == ["Silk", "Steel", "CubeAction", "Nod", "Hook"]


def make_sword(part, parent, linked=False):
    """By names, so that it works with the add-on off."""
    hand, hand_box = bpy.data.objects["Adult leftHand"], bpy.data.objects["Adult leftHand Box"]
    sword = copy_of(bpy.data.objects[f"Adult {part} Box"], linked=linked)
    sword.name = "A Sword"
    if not linked:
        sword.data.vertices[0].co.z = -4
    if parent != "as it was":
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
    if parent in ("joint", "box"):
        select(hand if parent == "joint" else hand_box, sword)
        bpy.ops.object.parent_set()


def assert_is_a_prop():
    sword, root, hand, hand_box = (
        bpy.data.objects[name] for name in ("A Sword", "Adult", "Adult leftHand", "Adult leftHand Box")
    )
    before = state_of(sword)
    hand.humangl.size, hand.humangl.color = (0.2, 0.2, 0.2), (0, 1, 0)
    select(root)
    humangl.set_colors(scheme="WOOD")
    select(hand)
    humangl.reset_part()
    hand.humangl.size = (0.3, 0.3, 0.3)
    assert (state_of(sword), hand_box.delta_scale[:]) == (before, approx((0.3, 0.3, 0.3)))
    # The Part panel asks the first, and the Pose tool and the GL path the second.
    assert figures.joint_of(sword) is None
    drawn = figure_cache.for_scene(bpy.context.scene).figure_arrays.boxes
    assert len(drawn) == 17 and sword not in drawn

    others = [root, *(obj for obj in root.children_recursive if obj != sword)]
    sword.lock_rotation, before, place = (False,) * 3, states_of(others), world(sword)
    select(sword)
    rotate("FIXED", (50, 0))
    assert states_of(others) == before and not np.allclose(world(sword), place)

    place, shape = world(sword), mesh_state(sword.data)
    select(root)
    humangl.delete_figure()
    assert world(sword) == approx(place, abs=1e-5)
    assert mesh_state(sword.data) == shape and sword.material_slots[0].material


@pytest.mark.parametrize("way", ["Shift+D", "Alt+D", "reopened", "format 1"])
@pytest.mark.parametrize("parent", ["as it was", "none", "joint", "box"])
@pytest.mark.parametrize("part", ["leftHand", "head"])
def test_a_copied_box_is_a_prop(part, parent, way, reopen):
    if way == "format 1":
        addon_utils.disable(ADDON, default_set=True)
        try:
            bpy.ops.wm.open_mainfile(filepath=str(RELEASED / "walker.blend"), load_ui=False)
            make_sword(part, parent)
        finally:
            addon_utils.enable(ADDON, default_set=True)
    else:
        add()
        make_sword(part, parent, linked=way == "Alt+D")
        assert not any(bpy.data.objects["A Sword"].lock_location)
    if way in ("reopened", "format 1"):
        reopen()
    assert_is_a_prop()


def test_a_copied_box_is_a_prop_to_make_armature_and_with_the_real_box_gone():
    root = add()
    make_sword("leftHand", "joint")
    select(root)
    humangl.make_armature()
    (skin,) = (obj for obj in bpy.context.selected_objects if obj.type == "MESH")
    assert not bpy.data.objects["A Sword"].is_property_set("humangl")
    assert len(skin.data.vertices) == 8 * (17 + 1)
    select(bpy.data.objects["Adult leftHand Box"])
    bpy.ops.object.delete()
    assert "Adult leftHand Box" not in bpy.data.objects
    select(root)
    humangl.delete_figure()
    assert "A Sword" in bpy.data.objects


@pytest.mark.parametrize("linked", [False, True])
def test_a_whole_copied_figure_stays_a_figure(linked, reopen):
    root = add()
    make_sword("leftHand", "as it was")
    name = copy_of(root, *root.children_recursive, linked=linked).name
    reopen()
    figure = figures.figure_of(bpy.data.objects[name])
    assert (len(figure.boxes), [prop.name for prop in figure.props]) == (17, ["A Sword.001"])
    select(figure.root)
    humangl.delete_figure()
    assert len(all_boxes()) == 19


@pytest.mark.parametrize("kind", ["assigned", "on the mesh", "worked on"])
def test_the_user_s_material_stays_until_that_part_is_recoloured(kind, reopen):
    slot = boxes(add())["head"].material_slots[0]
    if kind == "worked on":
        slot.material.metallic = 1
    else:
        slot.link = "DATA" if kind == "on the mesh" else "OBJECT"
        slot.material = bpy.data.materials.new("Silk")
    name = slot.material.name
    select(slot.id_data)
    humangl.reset_part()
    humangl.set_colors(scheme="SIDES")
    reopen()
    head = bpy.data.objects["Adult head"]
    assert box(head).material_slots[0].material.name == name
    for joint in joints(bpy.data.objects["Adult"]).values():
        joint.humangl.color = (0, 1, 0)
    assert color(box(head)) == (0, 1, 0)
    reopen()
    assert name in bpy.data.materials


@pytest.mark.parametrize("part", ["leftHand", "head"])
def test_joined_geometry_keeps_its_material(part):
    joint = joints(add())[part]
    first, steel = color(box(joint)), join_cone(box(joint))
    joint.humangl.color = joint.humangl.face_color = (0, 1, 0)
    humangl.reset_part()
    assert color(box(joint)) == first
    humangl.set_colors(scheme="WOOD")
    slots = box(joint).material_slots
    assert [slots[face.material_index].material == steel for face in box(joint).data.polygons] == [False] * 6 + [
        True
    ] * 33
    assert steel.diffuse_color[:] not in figure_arrays.box_colors(box(joint))


def test_reset_part_leaves_an_empty_second_slot_empty():
    hand = boxes(add())["leftHand"]
    hand.data.materials.append(None)
    select(hand)
    humangl.reset_part()
    assert hand.material_slots[1].material is None
