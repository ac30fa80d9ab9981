"""Figures find their way through rooms, judged on Blender's meshes. `--rooms=200` runs the long sweep."""

from random import Random

import bpy
import numpy as np
import pytest
import rooms
from room_checks import assert_clear, degrees_between, hips_on
from rooms import directed

import support
from humangl_addon.scene.directing import auto_rebake, trail
from inside import furniture
from inside.stage import add_block, add_stairs
from support import empty


def hips_path(root):
    return np.array([hips_on(root, frame)[0] for frame in range(1, root.humangl.beats[-1].frame_end + 1, 2)])


def wall_with_a_gap(width):
    add_block("Wall", (-30, -2.1, 0), (1 - width / 2, -2, 2.5))
    add_block("Wall", (1 + width / 2, -2.1, 0), (30, -2, 2.5))


@pytest.mark.sweep
def test_a_seeded_room_is_crossed_and_again_after_its_furniture_has_moved(room_seed):
    room, random = rooms.random_room(room_seed), Random(room_seed)
    beats = (
        ("RUN" if room_seed % 5 == 1 else "WALK", room.mark),
        ("SIT", room.chair),
        ("WALK", [*room.loose, room.mark][0]),
    )
    root = directed(room.start, *beats, preset="ADULT" if room_seed % 3 == 2 else "MANNEQUIN")
    for _ in range(2):
        assert_clear(root)
        hips, facing = hips_on(root, root.humangl.beats[1].frame_end)
        ahead = -np.array(room.chair.matrix_world)[:3, 1]
        assert degrees_between(facing, ahead) < 10 and 0.22 - (hips - room.chair.location) @ ahead >= 0.15
        with auto_rebake.paused():
            for piece in room.loose:
                piece.location.xy = np.add(piece.location.xy, [random.uniform(-0.1, 0.1) for _ in "xy"])
                piece.rotation_euler.z += random.uniform(-1, 1)
            room.chair.location = np.array(room.chair.location) - random.uniform(0.03, 0.15) * ahead
        performed = root.humangl.performed
        auto_rebake.bake_pending_edits(bpy.context)
        assert root.humangl.performed != performed


@pytest.mark.sweep
def test_a_real_doorway_and_real_stairs_lead_to_another_storey():
    rooms.real_piece("wall_doorway", (0, -2, 0), scale=0.75)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.name.endswith("_door")])
    for x in (-6, -3, 3, 6):
        rooms.real_piece("wall", (x, -2, 0), scale=0.75)
    stairs = rooms.real_piece("stairs_narrow", (3, -7, 0), np.pi, scale=0.4)
    top = max((stairs.matrix_world @ v.co).z for v in stairs.data.vertices if abs(v.co.x) < 0.8 * stairs.dimensions.x)
    add_block("Deck", (1, -10, 1.5), (5, -7, 1.6))
    root = directed((-2, 0, 0), ("WALK", empty("Mark", location=(2, -9, top))))
    assert_clear(root)
    path = hips_path(root)
    assert np.abs(path[np.abs(path[:, 1] + 2) < 0.3, 0]).max() < 0.5 and path[-1] == pytest.approx(
        (2, -9, 2.5), abs=0.06
    )


@pytest.mark.parametrize(("width", "turn"), [(0.6, (25, 60)), (0.9, (0, 12))])
@pytest.mark.sweep
def test_the_shoulders_turn_only_in_a_narrow_gap(width, turn):
    wall_with_a_gap(width)
    root = directed((0, 0, 0), ("WALK", empty("Mark", location=(1, -4.5, 0))))
    assert_clear(root)
    frame = 1 + 2 * int(np.abs(hips_path(root)[:, 1] + 2.05).argmin())
    hips, facing = hips_on(root, frame)
    chest = np.cross(np.array(support.joints(root)["chest"].matrix_world)[:3, 0], (0, 0, 1))
    assert abs(hips[0] - 1) < 0.1 and turn[0] <= degrees_between(facing, chest) <= turn[1]


@pytest.mark.sweep
def test_a_low_table_is_gone_around_unless_the_mark_is_on_it():
    furniture.add_table((0, -2, 0), 0, (1.2, 0.9), 0.38)
    mark = empty("Mark", location=(0, -4, 0))
    root = directed((0, 0, 0), ("WALK", mark))
    assert_clear(root)
    assert hips_path(root)[:, 2].max() < 1
    mark.location = 0, -2, 0.38
    bpy.context.view_layer.update()
    assert hips_on(root)[0] == pytest.approx((0, -2, 1.29), abs=0.04)


@pytest.mark.parametrize("target", ["Table", "Mug", "Empty"])
@pytest.mark.sweep
def test_a_walk_to_a_thing_ends_in_front_of_it_and_facing_it(target):
    # The nearest place to the mug is behind the wall.
    add_block("Wall", (-2, -2.55, 0), (2, -2.5, 2.5))
    furniture.add_table((0, -3, 0), 0, (1.6, 0.8))
    add_block("Mug", (0.5, -2.75, 0.75), (0.58, -2.67, 0.85))
    empty("Empty", location=(0.54, -2.71, 0.75))
    root = directed((0, 0, 0), ("WALK", bpy.data.objects[target]))
    assert_clear(root)
    hips, facing = hips_on(root)
    seen = np.clip(hips, (-0.5, -3.1, 0), (0.5, -2.9, 9)) if target == "Table" else np.array((0.54, -2.71, hips[2]))
    assert hips[1] < -2.55 and np.linalg.norm(seen - hips) < 0.8 and degrees_between(facing, seen - hips) < 10


def test_a_walk_to_a_rug_ends_on_it():
    root = directed((0, 0, 0), ("WALK", add_block("Rug", (-1, -4, 0), (1, -2, 0.02))))
    assert hips_on(root)[0][:2] == pytest.approx((0, -3), abs=0.04)


@pytest.mark.sweep
def test_a_deck_is_reached_by_its_stairs_and_with_none_the_way_ends_under_it():
    add_block("Deck", (-1, -10, 2.9), (4, -7.9, 3))
    root = directed((3, 0, 0), ("WALK", empty("Mark", location=(3, -9, 3))))
    assert "it is 3.0 m up" in root.humangl.beats[0].error
    assert trail.dead_end_of(root)[-1] == pytest.approx((0, -9, 0), abs=0.2)
    add_stairs(-3, 16, 3 / 16, 0.6)
    bpy.context.view_layer.update()
    assert trail.dead_end_of(root) is None
    assert_clear(root)
    assert hips_on(root)[0] == pytest.approx((3, -9, 3.91), abs=0.04)


def test_a_shut_room_names_its_door_and_opens_when_the_door_is_moved():
    for low, high in (
        ((-2, -6), (-1.9, -2)),
        ((1.9, -6), (2, -2)),
        ((-2, -6.1), (2, -6)),
        ((-2, -2.1), (-0.5, -2)),
        ((0.5, -2.1), (2, -2)),
    ):
        add_block("Wall", (*low, 0), (*high, 2.5))
    door = add_block("Door", (-0.5, -2.08, 0), (0.5, -2.04, 2))
    root = directed((0, 0, 0), ("WALK", empty("Mark", location=(0, -3.5, 0))))
    assert 'no way to "Mark": "Door" is in the way' in root.humangl.direction_error
    assert trail.dead_end_of(root)[-1] == pytest.approx((0, -1.75, 0), abs=0.15)
    door.location.z += 2
    bpy.context.view_layer.update()
    assert_clear(root)


def test_a_root_in_the_air_walks_on_the_floor_below_it():
    add_block("Floor", (-3, -6, -0.1), (3, 3, 0))
    path = hips_path(directed((0, 0, 1), ("WALK", empty("Mark", location=(0, -3, 0)))))
    assert path[:, 2].min() > 0.8 and path[:, 2].max() < 0.95


@pytest.mark.sweep
def test_the_air_beside_a_floor_is_no_short_cut():
    add_block("Floor", (-1, -5, -0.1), (1, 1, 0))
    add_block("Floor", (1, -5, -0.1), (6, -3, 0))
    x, y, _ = hips_path(directed((0, 0, 0), ("WALK", empty("Mark", location=(5, -4, 0))))).T
    assert ((x < 0.9) | (y < -3.1)).all() and x[-1] == pytest.approx(5, abs=0.04)


def test_a_keyed_door_that_is_still_shut_is_reported_until_it_opens_in_time():
    wall_with_a_gap(1)
    door = add_block("Door", (0.5, -2.08, 0), (1.5, -2.04, 2))
    for frame, x in ((100, 1), (120, 2)):
        door.location.x = x
        door.keyframe_insert("location", frame=frame)
    root = directed((1, 0, 0), ("WAIT", None), ("WALK", empty("Mark", location=(1, -4, 0))))
    warning = root.humangl.beats[1].warning
    assert warning.startswith('"Door" hits the ')
    frame = int(warning.split("on frame ")[1].split(":")[0])
    furthest = np.concatenate(list(support.film(root, [frame - 2, frame]).values()), axis=1)[..., 1].min(1)
    assert furthest[1] < -2.04 < furthest[0] + 0.02
    for key in (key for curve in support.fcurves(door) for key in curve.keyframe_points):
        key.co_ui.x -= 90
    door.update_tag(refresh={"TIME"})
    bpy.context.view_layer.update()
    assert not root.humangl.beats[1].warning
    assert_clear(root)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_turned_and_scaled_root_finds_the_same_way_at_any_unit_scale(unit, set_for_test):
    set_for_test(bpy.context.scene.unit_settings, "scale_length", unit)
    add_block("Wall", tuple(np.divide((-1, -2.1, 0), unit)), tuple(np.divide((2, -2, 2), unit)))
    root = directed((0, 0, 0), ("WALK", empty("Mark", location=(0, -4 / unit, 0))))
    root.rotation_euler.z, root.scale = 0.6, (1.2,) * 3
    bpy.context.view_layer.update()
    x, y, _ = hips_path(root).T * unit
    assert -1.7 < x[np.abs(y + 2.05).argmin()] < -1.35 and y[-1] == pytest.approx(-4, abs=0.05)


@pytest.mark.parametrize("start", [0.1, 0.37, 1.23, 2.9])
@pytest.mark.sweep
def test_a_wall_on_the_border_of_the_grid_s_cells_is_seen(start):
    add_block("Wall", (-0.4, -9, 0), (0, 9, 3))
    root = directed((start + 1, 0.013, 0), ("WALK", empty("Mark", location=(0.1, -2, 0))))
    assert 0.28 < hips_on(root)[0][0] < 0.45
