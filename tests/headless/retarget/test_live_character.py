"""A character that follows a figure live, judged on its skin as Blender deforms it."""

import addon_utils
import bpy
import numpy as np
import pytest
from export_support import contents, document_of
from mathutils import Vector
from skinned_rigs import REAL_FILES, Person, edge_lengths, real_character, skin_points, skins_of

import support
from humangl_addon.scene.retarget import character_reading
from inside.stage import add_block
from support import add, boxes, empty, joints, seeds, select, snapshot

ops = bpy.ops.humangl


def used(armature, preset="MANNEQUIN"):
    root = add((3, 3, 0), preset=preset)
    assert ops.use_character(target=armature.name) == {"FINISHED"}
    return root


def assert_exact_contacts(armature, preset="MANNEQUIN", seat_height=0.42):
    hand = character_reading.read_character(armature, {}).rig.name_of("leftHand")
    root = used(armature, preset)
    floor, rest = root.location.z, edge_lengths(armature)
    assert abs(skin_points(armature)[:, 2].min() - floor) < 0.01

    shoulder = joints(root)["leftUpperArm"].matrix_world.translation
    target = shoulder + Vector((0.1, -0.25, -0.1))
    # A stout character's own body can be in the way to this point.
    root.humangl.use_collision = False
    ops.reach(part="leftHand", target=target)
    root.humangl.use_collision = True
    bpy.context.view_layer.update()
    assert (armature.matrix_world @ armature.pose.bones[hand].head - target).length < 0.01
    ops.reset_pose()

    ops.add_beat(kind="WALK", target=empty("Mark", location=(0, -2.5, floor)).name)
    ops.add_beat(kind="SIT", target=add_block("Seat", (1.5, -2, floor), (2.3, -1.3, floor + seat_height)).name)
    seated = root.humangl.beats[1].frame_end
    assert max(abs(skin_points(armature, frame)[:, 2].min() - floor) for frame in range(1, seated - 45, 2)) < 0.01
    # An edge on the outside of a bent joint grows by about the thickness of the limb.
    assert max((edge_lengths(armature, frame) - rest).max() for frame in range(1, seated, 12)) < 0.11
    points = skin_points(armature, seated)
    over_the_seat = (np.abs(points[:, :2] - (1.9, -1.65)) < (0.37, 0.32)).all(1)
    assert points[over_the_seat, 2].min() - floor == pytest.approx(seat_height, abs=0.02)


@pytest.mark.sweep
@pytest.mark.parametrize("name", REAL_FILES)
def test_a_real_character_stands_reaches_walks_and_sits(name):
    assert_exact_contacts(real_character(name), seat_height=0.16 if "Knight" in name else 0.42)


@pytest.mark.sweep
@pytest.mark.parametrize("seed", seeds(12))
def test_a_seeded_character_stands_reaches_walks_and_sits(seed):
    assert_exact_contacts(Person.random(seed).build(), "ADULT" if seed % 4 == 3 else "MANNEQUIN")


def test_a_rigify_human_stands_reaches_walks_and_sits(rigify):
    assert_exact_contacts(rigify, seat_height=0.47)


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT", "CLASSIC"])
def test_the_figure_takes_the_place_of_the_character_and_gives_everything_back(preset):
    armature = Person(frozenset({"fingers"}), scale=0.01).build()
    armature.location, armature.rotation_euler.z = (1, 2, 0.5), 0.8
    bone = armature.pose.bones["spine_01"]
    bone.rotation_quaternion = support.euler(20, 0, 0)
    bone.keyframe_insert("rotation_quaternion")
    armature.pose.bones["hand_l"].scale = (2, 2, 2)
    armature.pose.bones["calf_l"].constraints.new("IK").target = empty("Control")
    root = add((3, 3, 0), preset=preset, height=1.5)
    boxes(root)["head"].hide_render = True
    skin, before = skin_points(armature, 1), snapshot()

    ops.use_character(target=armature.name)
    assert (*root.location, root.rotation_euler.z) == pytest.approx((1, 2, 0.5, 0.8), abs=1e-4)
    assert root.humangl.height == pytest.approx(1.76, abs=0.02)
    assert not any(box.visible_get() or not box.hide_render for box in boxes(root).values())
    bpy.context.view_layer.update()
    for part, name in (("leftLowerArm", "lowerarm_l"), ("leftLowerLeg", "calf_l"), ("rightUpperArm", "upperarm_r")):
        place = armature.matrix_world @ armature.pose.bones[name].head
        assert (joints(root)[part].matrix_world.translation - place).length < 1e-4

    ops.release_character()
    assert skin_points(armature, 1) == pytest.approx(skin, abs=1e-5)
    assert snapshot()[0] == before[0] and not armature.pose.bones["calf_l"].constraints[0].mute
    for name, state in snapshot()[2].items():
        changed = {key for key, value in state.items() if value != before[2][name][key]} - {"stored"}
        assert all(np.allclose(state[key], before[2][name][key], atol=1e-6) for key in changed), name
    assert root.humangl.height == pytest.approx(1.5)


def test_the_skin_selects_the_figure_and_the_shape_is_locked():
    armature = Person().build()
    root = used(armature)
    select(*skins_of(armature))
    ops.apply_pose(pose="Sit on Floor")
    assert skin_points(armature)[:, 2].min() == pytest.approx(0, abs=0.03) and skin_points(armature)[:, 2].max() < 1.1
    for refused in (lambda: ops.set_shape(shape="CHILD"), lambda: ops.set_body(preset="ADULT")):
        with pytest.raises(RuntimeError, match="press Release Character first"):
            refused()
    root.humangl.build = 2
    assert root.humangl.build == 1
    add()
    for operator in (ops.use_character, ops.apply_to_armature):
        with pytest.raises(RuntimeError, match="already follows a figure"):
            operator(target=armature.name)


def test_a_duplicate_has_its_own_character_and_deleting_a_figure_releases_its_character():
    armature = Person().build()
    rest, root = skin_points(armature), used(armature)
    standing = skin_points(armature)
    ops.copy_figure()
    copy = bpy.context.active_object
    copy.location.x += 2
    assert copy.humangl.character != armature
    assert skin_points(copy.humangl.character) == pytest.approx(np.add(standing, (2, 0, 0)), abs=1e-5)
    assert skin_points(armature) == pytest.approx(standing)
    select(root)
    ops.delete_figure()
    assert skin_points(armature) == pytest.approx(rest, abs=1e-5)
    assert not any(bone.constraints for bone in armature.pose.bones)


@pytest.mark.parametrize("lost", ["figure", "character"])
def test_either_side_can_be_released_after_the_other_was_deleted(lost):
    armature = Person().build()
    root = used(armature)
    bpy.data.batch_remove([root, *root.children_recursive] if lost == "figure" else [armature, *skins_of(armature)])
    select(armature if lost == "figure" else root)
    ops.release_character()
    if lost == "figure":
        assert not any(bone.constraints for bone in armature.pose.bones)
    else:
        assert all(box.visible_get() for box in boxes(root).values())
    assert not ops.release_character.poll()


def test_a_character_in_centimetres_walks_on_the_floor(set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", 0.01)
    armature = Person().build()
    armature.scale = (100,) * 3
    used(armature)
    ops.animate(motion="WALK", frame_start=1, frame_end=24)
    assert max(abs(skin_points(armature, frame)[:, 2].min()) for frame in range(1, 25, 3)) < 1
    assert skin_points(armature, 24)[:, 1].mean() < -70


@pytest.mark.parametrize("ending", ["glb", "fbx"])
@pytest.mark.parametrize("who", ["seeded", "mirrored", pytest.param("KayKit_Knight.glb", marks=pytest.mark.sweep)])
def test_export_writes_the_character_with_its_skin_its_prop_and_one_clip(who, ending, tmp_path):
    armature = real_character(who) if "." in who else Person.random(3).build()
    armature.location.x, armature.scale.x = 1, armature.scale.x * (-1 if who == "mirrored" else 1)
    root, path = used(armature), tmp_path / f"Shot.{ending}"
    prop = add_block("Mug", (0.2, -0.3, 1), (0.3, -0.2, 1.1))
    prop.parent = joints(root)["leftHand"]
    ops.animate(motion="WALK", frame_start=1, frame_end=12)
    expected, before = shown_points(9), snapshot()
    ops.export_figure(filepath=str(path))
    assert snapshot() == before
    if ending == "glb":
        assert contents(path)[:2] == (1, 1) and document_of(path)["materials"]
    support.clear()
    bpy.ops.import_scene.gltf(filepath=str(path)) if ending == "glb" else bpy.ops.import_scene.fbx(
        filepath=str(path), anim_offset=0
    )
    found = shown_points(8)
    directions = np.random.default_rng(0).normal(size=(3, 40))
    assert (found @ directions).max(0) == pytest.approx((expected @ directions).max(0), abs=0.003)


def shown_points(frame):
    bpy.context.scene.frame_set(frame)
    meshes = (obj for obj in bpy.context.visible_objects if obj.type == "MESH")
    played = [obj.evaluated_get(bpy.context.evaluated_depsgraph_get()) for obj in meshes]
    return np.array([obj.matrix_world @ vertex.co for obj in played for vertex in obj.data.vertices])


def test_make_armature_applies_a_mirror_modifier_and_keeps_shape_keys_without_one():
    armature = Person().build()
    (skin,) = skins_of(armature)
    skin.shape_key_add(name="Basis"), skin.shape_key_add(name="Smile")
    root = used(armature)
    for factor in (1, 2):
        select(root)
        ops.make_armature()
        (copy,) = skins_of(bpy.context.active_object)
        assert len(copy.data.vertices) == factor * len(skin.data.vertices) and bool(copy.data.shape_keys) == (
            factor == 1
        )
        assert len(skin_points(bpy.context.active_object)) and "hand_l" in copy.vertex_groups
        skin.modifiers.new("Mirror", "MIRROR").use_mirror_merge = False


def test_a_saved_character_follows_without_the_add_on(tmp_path):
    used(Person().build())
    ops.animate(motion="WALK", frame_start=1, frame_end=12)
    expected = skin_points(bpy.data.objects["Person"], 9)
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "walk.blend"))
    addon_utils.disable(support.ADDON, default_set=True)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "walk.blend"), load_ui=False, use_scripts=False)
        assert skin_points(bpy.data.objects["Person"], 9) == pytest.approx(expected, abs=1e-6)
    finally:
        addon_utils.enable(support.ADDON, default_set=True)


def test_apply_transform_and_a_new_roll_leave_a_live_character_as_it_is():
    armature = Person(scale=0.01).build()
    armature.location, armature.rotation_euler.z = (2, 0, 0), 1
    used(armature)
    before = skin_points(armature)
    select(armature, *skins_of(armature))
    bpy.ops.object.transform_apply()
    assert skin_points(armature) == pytest.approx(before, abs=1e-4)
    select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["lowerarm_l"].roll += 1.5
    bpy.ops.object.mode_set(mode="OBJECT")
    assert skin_points(armature) == pytest.approx(before, abs=1e-4)


def test_a_copy_keeps_renamed_bones_keyed_hair_and_a_hidden_skin():
    armature = Person(frozenset({"hair buns"})).build()
    root = used(armature)
    ops.animate(motion="WALK", frame_start=1, frame_end=24)
    armature.data.bones["lowerarm_r"].name = "Elbow"
    hair = armature.pose.bones["bun0a.L"]
    for frame in (1, 20):
        hair.location.y = 0.01 * frame
        hair.keyframe_insert("location", frame=frame)
    shown = skin_points(armature, 20)
    skins_of(armature)[0].hide_set(True)
    select(root)
    ops.make_armature()
    assert skin_points(bpy.context.object, 20) == pytest.approx(shown, abs=1e-3)
    armature.data.pose_position = "REST"
    select(root)
    with pytest.raises(RuntimeError, match="Rest Position"):
        ops.make_armature()


def test_the_character_comes_to_a_figure_whose_root_has_keys():
    armature, root = Person().build(), add((3, 0, 0), preset="MANNEQUIN")
    root.keyframe_insert("location", frame=1)
    ops.use_character(target=armature.name)
    assert skin_points(armature) == pytest.approx(skin_points(armature, 2), abs=1e-5)
    assert skin_points(armature)[:, 0].mean() == pytest.approx(3, abs=0.01)
