"""A figure through renaming, copying, saving and deleting."""

import bpy
import numpy as np
import pytest
from pytest import approx

from support import (
    add,
    box,
    boxes,
    census,
    color,
    corners,
    empty,
    euler,
    joints,
    keys,
    linked,
    orphans,
    select,
    snapshot,
    world,
)


def roots():
    return [obj for obj in bpy.data.objects if obj.parent is None and obj.children]


def assert_independent(first, second):
    for edited, other, paint in ((first, second, (0.1, 0.9, 0.2)), (second, first, (0.9, 0.1, 0.7))):
        before = {name: (world(each).tolist(), color(each)) for name, each in boxes(other).items()}
        wrist, arm = world(joints(edited)["leftHand"])[2, 3], joints(edited)["leftUpperArm"]
        arm.humangl.size, arm.humangl.color = (0.1, 0.1, 0.7), paint
        assert color(box(arm)) == approx(paint)
        assert world(joints(edited)["leftHand"])[2, 3] < wrist - 0.2
        assert before == {name: (world(each).tolist(), color(each)) for name, each in boxes(other).items()}
    assert orphans() == []


def test_renamed_figures_stay_apart():
    first, second = add(), add()
    for number, obj in enumerate(list(bpy.data.objects)):
        obj.name = f'"]; {number} é'
    assert_independent(first, second)


def test_shift_d_gives_an_independent_figure():
    root = add()
    select(boxes(root)["head"])
    bpy.ops.humangl.select_figure()
    bpy.ops.object.duplicate()
    assert_independent(*roots())


def test_duplicate_takes_hidden_parts_keys_and_constraints_along():
    root = add()
    parts = joints(root)
    parts["head"].keyframe_insert("rotation_quaternion")
    parts["neck"].hide_set(True)
    parts["rightHand"].constraints.new("COPY_ROTATION").target = parts["rightLowerArm"]
    select(boxes(root)["leftFoot"])
    bpy.ops.humangl.duplicate_figure()
    copy = bpy.context.active_object
    copied = joints(copy)
    assert copy != root and len(copied) == 17 and copied["neck"].hide_get()
    assert copied["rightHand"].constraints[0].target == copied["rightLowerArm"]
    assert copied["head"].animation_data.action != parts["head"].animation_data.action
    copied["head"].rotation_quaternion = euler(0, 0, 50)
    bpy.context.scene.frame_set(3)
    assert keys(copied["head"]) == keys(parts["head"])
    assert tuple(copied["head"].rotation_quaternion) == (1, 0, 0, 0)
    assert_independent(root, copy)


def test_appending_into_a_file_that_has_a_figure(tmp_path):
    root = add()
    bpy.data.libraries.write(str(tmp_path / "other.blend"), {root, *root.children_recursive})
    with bpy.data.libraries.load(str(tmp_path / "other.blend")) as (source, loaded):
        loaded.objects = source.objects
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    assert_independent(*roots())


def test_saving_and_reopening(tmp_path):
    add(), add()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "two.blend"), load_ui=False)
    assert_independent(*roots())


def test_recolouring_leaves_no_orphans_and_spares_an_edited_material():
    root = add()
    chest, spine = joints(root)["chest"], joints(root)["spine"]
    shirt = tuple(chest.humangl.color)
    for step in range(10):
        chest.humangl.color = (step / 10, 0, 0)
    box(spine).material_slots[0].material.diffuse_color = (0, 0, 0, 1)
    chest.humangl.color = shirt
    assert color(box(chest)) == approx(shirt)
    assert color(box(spine)) == (0, 0, 0)
    assert orphans() == []


def test_delete_removes_only_what_the_figure_alone_used():
    kept = add()
    before = census()
    root = add(preset="CLASSIC")
    joints(root)["head"].keyframe_insert("location")
    select(boxes(root)["head"])
    bpy.ops.humangl.delete_figure()
    assert census() == before
    assert len(boxes(kept)) == 17


@pytest.mark.parametrize("kind", ["plain", "sheared", "keyed", "figure"])
def test_delete_leaves_props_where_they_are(kind):
    root = add((1, 2, 0))
    hand = joints(root)["leftHand"]
    hand.rotation_quaternion = euler(20, 30, 40)
    prop = add() if kind == "figure" else empty("Sword")
    prop.parent, prop.location, prop.rotation_euler = hand, (0.1, 0.2, 0.3), (0.5, 0.2, 0)
    if kind == "sheared":
        hand.scale = (1, 3, 1)
    if kind == "keyed":
        prop.keyframe_insert("location")
    before = world(prop)
    select(root)
    bpy.ops.humangl.delete_figure()
    bpy.context.scene.frame_set(2)
    assert world(prop) == approx(before, abs=1e-5)
    assert len(bpy.data.objects) == {"plain": 1, "figure": 35}.get(kind, 2)


def test_the_rest_works_with_parts_deleted_by_hand():
    parts = joints(add())
    bpy.data.batch_remove([parts["leftUpperArm"], box(parts["head"]), parts["rightFoot"]])
    parts["chest"].humangl.size = (0.5, 0.2, 0.3)
    parts["head"].humangl.size, parts["head"].humangl.color = (0.3, 0.3, 0.3), (1, 1, 1)
    parts["leftHand"].humangl.size = (0.2, 0.2, 0.2)
    assert np.ptp(corners(box(parts["chest"])), axis=0) == approx((0.5, 0.2, 0.3), abs=1e-6)
    assert np.ptp(corners(box(parts["leftHand"])), axis=0) == approx((0.2, 0.2, 0.2), abs=1e-6)
    select(*bpy.data.objects)
    bpy.ops.humangl.delete_figure()
    assert not bpy.data.objects


def test_one_click_from_a_box():
    root = add()
    select(boxes(root)["leftHand"])
    bpy.ops.humangl.select_joint()
    assert bpy.context.selected_objects == [joints(root)["leftHand"]]
    bpy.ops.humangl.move_figure(TRANSFORM_OT_translate={"value": (1, 0, 0)})
    assert (bpy.context.selected_objects, tuple(root.location)) == ([root], (1, 0, 0))


def test_a_disabled_button_says_why_and_the_user_s_objects_get_no_data():
    thing = empty()
    select(thing)
    for operator in (bpy.ops.humangl.delete_figure, bpy.ops.humangl.duplicate_figure):
        with pytest.raises(RuntimeError, match="Select a figure first"):
            operator()
    assert not thing.is_property_set("humangl")


def test_a_material_that_the_user_worked_on_is_never_deleted_or_handed_on():
    first = add()
    hair = boxes(first)["head"].material_slots[0].material
    hair.node_tree.nodes.new("ShaderNodeTexNoise")
    second = add()
    assert boxes(second)["chest"].material_slots[0].material != boxes(first)["chest"].material_slots[0].material
    select(boxes(first)["head"])
    bpy.ops.humangl.reset_part()
    assert (boxes(first)["head"].material_slots[0].material, orphans()) == (hair, [])


@pytest.mark.parametrize("operator", ["copy_figure", "delete_figure", "set_colors", "flip_pose"])
def test_a_linked_figure_is_refused(operator, tmp_path):
    select(linked(add(), tmp_path))
    before = snapshot()
    with pytest.raises(RuntimeError, match="linked from another file"):
        getattr(bpy.ops.humangl, operator)()
    assert snapshot() == before


def test_delete_leaves_disabled_and_vertex_parented_props_where_they_are():
    root = add()
    hand = joints(root)["leftHand"]
    disabled, on_vertex = empty(parent=hand), empty(parent=boxes(root)["head"], parent_type="VERTEX")
    expected = [world(prop)[:3] + np.c_[np.zeros((3, 3)), (3, 0, 0)] for prop in (disabled, on_vertex)]
    disabled.hide_viewport = hand.hide_viewport = box(hand).hide_viewport = True
    root.location.x = 3
    bpy.ops.humangl.delete_figure()
    assert np.array([prop.matrix_basis for prop in (disabled, on_vertex)])[:, :3] == approx(
        np.array(expected), abs=1e-5
    )


def test_another_scene_keeps_its_figure():
    root, other = add(), bpy.data.scenes.new("Other")
    for obj in bpy.data.objects:
        other.collection.objects.link(obj)
    bpy.ops.humangl.copy_figure()
    select(root)
    bpy.ops.humangl.delete_figure()
    counts = len(other.objects), len(bpy.context.scene.objects), root.name in bpy.context.scene.objects
    bpy.data.scenes.remove(other)
    assert counts == (35, 35, False)


def test_duplicate_follows_a_chain_through_the_user_s_own_object():
    parts = joints(add())
    parts["neck"].parent = empty(parent=parts["chest"])
    bpy.ops.humangl.copy_figure()
    assert [len(root.children_recursive) for root in roots()] == [35, 35]


@pytest.mark.parametrize("setting", ["Transmission Weight", "Coat Weight", "IOR"])
def test_a_material_with_one_changed_setting_outlasts_a_colour_scheme(setting):
    slot = boxes(add())["head"].material_slots[0]
    hair = slot.material
    hair.node_tree.nodes["Principled BSDF"].inputs[setting].default_value = 1
    bpy.ops.humangl.set_colors(scheme="WOOD")
    assert (slot.material, orphans()) == (hair, [])


def test_a_duplicate_shows_a_pose_that_is_not_keyed_yet():
    original = add()
    bpy.ops.humangl.key_pose()
    bpy.ops.humangl.apply_pose(pose="SIT")
    sitting = world(boxes(original)["leftHand"])
    bpy.ops.humangl.copy_figure()
    for root in (original, bpy.context.active_object):
        assert world(boxes(root)["leftHand"]) == approx(sitting, abs=1e-6)


@pytest.mark.parametrize("hidden", ["by its eye", "by its screen"])
def test_a_figure_is_not_added_where_it_would_be_hidden(hidden):
    outer, inner, layer = bpy.data.collections.new("Outer"), bpy.data.collections.new("Inner"), bpy.context.view_layer
    bpy.context.scene.collection.children.link(outer)
    outer.children.link(inner)
    layer.active_layer_collection = layer.layer_collection.children["Outer"].children["Inner"]
    assert add().users_collection == (inner,)
    (layer.layer_collection.children["Outer"] if "eye" in hidden else outer).hide_viewport = True
    layer.active_layer_collection = layer.layer_collection.children["Outer"].children["Inner"]
    try:
        with pytest.raises(RuntimeError, match='"Inner", is hidden'):
            add()
    finally:
        bpy.data.batch_remove([inner, outer])
