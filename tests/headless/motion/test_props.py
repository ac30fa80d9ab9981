"""Picking up, putting down, doors and chairs, and the tracks on which they move."""

import bpy
import numpy as np
import pytest
import rooms
from room_checks import deepest_contact, hips_on, played
from scene_checks import assert_sound
from scenes import beat

import support
from inside import furniture, stage
from inside.stage import add_block
from support import add, empty, select

ops = bpy.ops.humangl


def mug_on_a_table(location=(0, -2.5, 0)):
    furniture.add_table(location, 0, (1, 0.7))
    return furniture.add_mug((location[0], location[1] + 0.15, 0.75))


def place_on(obj, frame):
    bpy.context.scene.frame_set(frame)
    return np.array(obj.matrix_world.translation)


def assert_clear_without(root, *moved):
    performance = played(root)
    bpy.data.batch_remove(moved)
    assert deepest_contact(performance).depth <= 0.02, deepest_contact(performance)


@pytest.mark.parametrize(("level", "size"), [(0, 0.04), (0.75, 0.04), (1.35, 0.04), (0, 0.17), (0.75, 0.17)])
@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
@pytest.mark.sweep
def test_a_prop_is_taken_at_any_height_and_rests_where_it_is_put(preset, level, size):
    if level:
        add_block("Stand", (-0.3, -2.4, 0), (0.3, -1.8, level))
    prop = furniture.add_piece("Prop", (0, -2, level), 0.3, [((-size, -size, 0), (size, size, 0.07 + size))])
    root = add(preset=preset)
    beat(root, "PICK_UP", prop)
    beat(root, "PUT_DOWN", furniture.add_table((3, 0, 0), 0, (1, 0.7), 0.6))
    film = assert_sound([root], [prop])
    carried = root.humangl.beats[0].frame_end + 15
    hands = [film.points(film.boxes[root][part], carried) for part in ("leftHand", "rightHand")]
    near = [np.linalg.norm(hand.mean(0) - film.points(prop, carried).mean(0)) < 1.5 * size + 0.08 for hand in hands]
    assert near == [size > 0.1, True]
    rest = film.points(prop, film.frames[-1])
    assert rest[:, 2].min() == pytest.approx(0.6, abs=0.002) and (np.abs(rest[:, :2] - (3, 0)) < (0.5, 0.35)).all()
    assert_clear_without(root, prop)


@pytest.mark.sweep
def test_a_mug_stays_upright_on_stairs_and_at_a_table():
    mug, root = mug_on_a_table((2, 0, 0)), add(preset="MANNEQUIN")
    stage.add_stairs(-1.8, steps=4, rise=0.15, landing=2)
    chair, table = furniture.add_chair((-4, 1, 0), 0), furniture.add_table((-4, 0.1, 0), 0, (1.2, 0.8))
    beat(root, "PICK_UP", mug)
    beat(root, "WALK", empty("Top", location=(0, -4, 0.6)))
    beat(root, "SIT", chair)
    beat(root, "PUT_DOWN", table)
    film = assert_sound([root], [mug])
    assert film.points(mug, film.frames[-1])[:, 2].min() == pytest.approx(0.75, abs=0.002)
    assert hips_on(root)[0][2] < 0.7, "it has got up to reach the table"


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
def test_the_track_is_ours_and_removing_the_beat_puts_the_prop_back(mode):
    mug, root = mug_on_a_table(), add()
    holder = empty("Holder", location=(1, 1, 0), rotation_euler=(0, 0, 1), scale=(2, 2, 2))
    bpy.context.view_layer.update()
    mug.parent, mug.matrix_parent_inverse, mug.rotation_mode = holder, holder.matrix_world.inverted(), mode
    mug.keyframe_insert("color", frame=1)
    beat(root, "WAIT")
    bpy.context.view_layer.update()
    home = np.array(mug.location)
    beat(root, "PICK_UP", mug)
    beat(root, "WALK", empty("Mark", location=(3, 0, 0)))
    assert_sound([root], [mug])
    assert place_on(mug, 240)[0] > 2 and (np.array(mug.location) == home).all()
    mug.location.x += 0.2
    assert_sound([root], [mug])
    assert place_on(mug, 1) == pytest.approx(np.add(home, (0.2, 0, 0)), abs=1e-4)
    mug.location = home
    bpy.context.scene.frame_set(200)
    for _ in "ab":
        ops.remove_beat(index=1)
    bpy.data.objects.remove(bpy.data.objects["Mark"])
    assert place_on(mug, 200) == pytest.approx(home, abs=1e-5) and not mug.animation_data.nla_tracks
    assert len(bpy.data.actions) == len(support.joints(root)) + 1


@pytest.mark.parametrize("conflict", ["keys", "constraint", "parent"])
def test_a_conflict_is_named_and_the_prop_is_not_touched(conflict):
    mug, root = mug_on_a_table(), add()
    moving = empty("Tray") if conflict == "parent" else mug
    if conflict == "constraint":
        mug.constraints.new("LIMIT_LOCATION")
    else:
        mug.parent = moving if conflict == "parent" else None
        for frame in (1, 9):
            moving.location.x += 0.01
            moving.keyframe_insert("location", frame=frame)
    beat(root, "PICK_UP", mug)
    assert conflict in root.humangl.beats[0].error and not mug.is_property_set("humangl")


def test_beats_without_a_prop_or_hands_say_what_is_missing():
    mug, ada, classic = mug_on_a_table(), add(), add((3, 0, 0), preset="CLASSIC")
    beat(ada, "PUT_DOWN")
    beat(classic, "PICK_UP", mug)
    assert "holds nothing" in ada.humangl.beats[0].error and "no hands" in classic.humangl.beats[0].error


def test_a_copy_of_a_carried_prop_stays_where_it_is_put():
    mug, root = mug_on_a_table(), add()
    beat(root, "PICK_UP", mug)
    select(mug)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    copy.location.x += 0.3
    bpy.context.view_layer.update()
    assert place_on(copy, 200) == pytest.approx(np.array(copy.location)) and place_on(mug, 200)[2] > 0.85


def test_an_export_has_the_prop_in_the_hand():
    mug, root = mug_on_a_table(), add()
    beat(root, "PICK_UP", mug)
    carried = place_on(mug, 200)
    bpy.context.scene.frame_set(1)
    ops.make_armature()
    armature = bpy.context.object
    bpy.context.scene.frame_set(200)
    assert np.array(armature.matrix_world @ armature.pose.bones["Mug"].head) == pytest.approx(carried, abs=0.002)


@pytest.mark.parametrize("is_blocked", [False, True], ids=["push", "pull"])
@pytest.mark.sweep
def test_a_door_is_opened_about_its_origin_and_another_figure_follows(is_blocked):
    add_block("Wall", (-20, -3.1, 0), (-0.45, -3, 2.4)), add_block("Wall", (0.45, -3.1, 0), (20, -3, 2.4))
    if is_blocked:
        add_block("Cabinet", (-1.2, -3.95, 0), (-0.2, -3.55, 1))
    door, ada, ben = furniture.add_door((-0.44, -3.03, 0), 0), add(), add((1.5, -1.5, 0))
    beat(ben, "WALK", empty("Mark", location=(1.5, -6, 0)))
    assert "There is no way" in ben.humangl.direction_error or ben.humangl.beats[0].frame_end > 500
    beat(ada, "OPEN", door)
    beat(ada, "WALK", empty("Mark", location=(0.5, -7, 0)))
    film = assert_sound([ada, ben])
    assert hips_on(ada)[0][1] < -6.9 and hips_on(ben)[0][1] < -5.9
    bpy.context.scene.frame_set(film.frames[-1])
    assert door.matrix_world.translation[:] == pytest.approx((-0.44, -3.03, 0), abs=1e-4)
    assert np.degrees(door.matrix_world.to_euler().z) == pytest.approx(90 if is_blocked else -90, abs=1)
    passing = np.flatnonzero(film.matrices[film.boxes[ben]["hips"]][:, 1, 3] < -2.7)[0]
    bpy.context.scene.frame_set(int(passing))
    assert abs(np.degrees(door.matrix_world.to_euler().z)) > 80


@pytest.mark.sweep
def test_a_real_door_in_its_wall_is_opened():
    wall = rooms.real_piece("wall_doorway", (0, -3, 0))
    root = add()
    beat(root, "OPEN", wall.children[0])
    assert_sound([root])
    assert hips_on(root)[0][1] < -3.5
    assert_clear_without(root)


@pytest.mark.parametrize("preset", ["MANNEQUIN", "ADULT"])
@pytest.mark.sweep
def test_a_tucked_chair_is_drawn_out_and_pulled_in(preset):
    chair, root = furniture.add_chair((0, 0, 0), 0), add((2.6, 1.2, 0), preset=preset)
    furniture.add_table((0, -0.35, 0), 0, (1.5, 0.8))
    beat(root, "SIT", chair)
    beat(root, "WALK", empty("Mark", location=(2, 2, 0)))
    film, seated = assert_sound([root], []), root.humangl.beats[0].frame_end
    places = np.array([place_on(chair, frame)[1] for frame in film.frames])
    assert places.max() > 0.5 and places[seated - 1] < places.max() - 0.25 and np.abs(np.diff(places)).max() < 0.06
    assert 0 < places[seated - 1] - hips_on(root, seated)[0][1] + 0.15 < 0.25
    assert_clear_without(root)


@pytest.mark.sweep
def test_drawing_out_a_chair_ends_on_a_given_frame():
    chair, root = furniture.add_chair((0, 0, 0), 0), add((2.6, 1.2, 0))
    furniture.add_table((0, -0.35, 0), 0, (1.5, 0.8))
    beat(root, "SIT", chair)
    row = root.humangl.beats[0]
    for frame in (row.frame_end, 400):
        row.until = frame
        assert_sound([root])


def test_hiding_a_prop_or_exporting_it_changes_no_key(bakes, tmp_path):
    mug, root = mug_on_a_table(), add()
    beat(root, "PICK_UP", mug)
    bakes.clear()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "scene.glb"), export_frame_step=50)
    mug.hide_viewport = mug.hide_render = True
    bpy.context.view_layer.update()
    root.humangl.beats[0].seconds = 8
    assert not bakes and "is hidden" in root.humangl.direction_error
    mug.hide_viewport = mug.hide_render = False
    assert_sound([root], [mug])
    assert root.humangl.beats[0].frame_end == 193
