"""Crowds among buildings, on stairs and slopes, around figures, and where a vertex group puts them."""

from math import radians

import bpy
import numpy as np
import pytest
import rooms
from crowd_support import LONG_SHOT, Shot, add_crowd, depths_in, heights_above, set_tree

import support
from inside import crowd_sets, stage
from support import select


def pytest_generate_tests(metafunc):
    if "street" in metafunc.fixturenames:
        metafunc.parametrize("street", [*range(metafunc.config.getoption("--streets")), "city"])


def add_ground(length, width):
    select(ground := stage.add_block("Ground", (-length / 2, -width / 2, -1), (length / 2, width / 2, 0)))
    return ground


@pytest.mark.sweep
def test_on_a_street_nobody_is_inside_anything_or_anybody_and_nobody_jumps(street):
    is_real = street == "city"
    select(
        *crowd_sets.city_street(rooms.real_file("bench.gltf").parent) if is_real else crowd_sets.seeded_street(street)
    )
    add_crowd(count=120, body="MANNEQUIN", seed=0 if is_real else street)
    shot, tree = Shot.of(LONG_SHOT), set_tree()
    assert shot.shown.shape[1] == 120
    steps = np.diff(shot.places, axis=0)
    assert np.linalg.norm(steps, axis=-1).max() < 0.12
    assert (shot.aheads[1:] * shot.aheads[:-1]).sum(-1).min() > np.cos(radians(15))
    some = Shot(shot.matrices[::3], shot.shown[::3], shot.poses)
    assert some.touching_pairs() == 0
    assert max(depths_in(tree, points).max() for points in some.outer_points()) < 0.03
    # People glide over the edges of steps, so they may be about one step above the ground.
    floating = np.array([heights_above(tree, points).min(1) for points in some.outer_points()])
    assert floating.max() < 0.25 and np.percentile(floating, 75) < 0.01
    # Some go up to a terrace, and some come down.
    climbs = shot.places[-1, :, 2] - shot.places[0, :, 2]
    assert climbs.max() > 1 and climbs.min() < -1


@pytest.mark.parametrize("motion", ["WALK", "IDLE", "RUN"])
def test_people_keep_out_of_closed_buildings_and_off_their_roofs(motion):
    ground = add_ground(30, 20)
    stage.add_block("House", (-5, -4, 0), (5, 4, 5))
    stage.add_block("Awning", (-5, 4, 2.6), (5, 8, 2.7))
    select(ground)
    add_crowd(count=60, motion=motion)
    shot = Shot.of(LONG_SHOT[::50])
    assert not depths_in(set_tree(), np.array(list(shot.outer_points())) + np.array((0, 0, 0.005))).any()
    x, y, z = shot.places.reshape(-1, 3).T
    assert z == pytest.approx(0, abs=1e-4) and ((np.abs(x) < 5) & (y > 4) & (y < 8)).any()


def test_people_fill_a_closed_hall():
    floor = add_ground(16, 12)
    stage.add_block("Hall", (-8, -6, -0.5), (8, 6, 4))
    stage.add_block("Pillar", (-1, -1, 0), (1, 1, 4))
    select(floor)
    add_crowd(count=100, motion="IDLE")
    assert np.abs(Shot.of([1]).places[0, :, :2]).max(1).min() > 1.2


@pytest.mark.parametrize(("degrees", "motion"), [(30, "WALK"), (27, "IDLE"), (15, "RUN")])
def test_soles_are_on_a_hillside_and_bodies_are_upright(degrees, motion):
    ground = add_ground(30, 24)
    ground.rotation_euler = (radians(degrees), 0, 0.6)
    add_crowd(count=80, motion=motion, body="MANNEQUIN")
    shot, to_ground = Shot.of(LONG_SHOT[::25]), np.linalg.inv(support.world(ground))
    for row, shown in enumerate(shot.shown):
        above = (shot.bodies(row) @ to_ground[2, :3] + to_ground[2, 3] - 0.5).min(1)
        # A runner is in the air on some frames.
        is_on_a_foot = shot.poses[shown, :, 2].min(1) < 0.01
        assert above.min() > -0.03 and above[is_on_a_foot].max() < 0.03
    assert np.abs(shot.matrices[..., :2, 2]).max() < 1e-6


def test_soles_are_on_rolling_hills():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=60, y_subdivisions=60, size=30)
    for vertex in bpy.context.object.data.vertices:
        vertex.co.z = 2.8 * np.sin(vertex.co.x / 5) * np.cos(vertex.co.y / 6)
    tree = set_tree()
    add_crowd(count=80, body="MANNEQUIN")
    shot = Shot.of(LONG_SHOT[::25])
    assert np.abs([heights_above(tree, points).min(1) for points in shot.outer_points()]).max() < 0.03


@pytest.mark.parametrize("motion", ["WALK", "IDLE"])
def test_people_keep_clear_of_a_directed_figure_s_path(motion):
    ground = add_ground(24, 16)
    root = stage.add((-8, 3, 0))
    stage.add_mark((7, -2, 0))
    bpy.ops.humangl.add_beat(kind="WALK", target="Mark")
    path = support.film(root, range(1, root.humangl.beats[0].frame_end, 4))["hips"].mean(1)
    select(ground)
    add_crowd(count=70, motion=motion)
    places = Shot.of(LONG_SHOT[::20]).places
    assert np.linalg.norm(places[..., None, :2] - path[:, :2], axis=-1).min() > 0.7


def test_some_walk_in_pairs_and_some_stand_in_groups_that_face_each_other():
    add_ground(36, 28)
    crowd = add_crowd(count=100, body="MANNEQUIN")
    shot = Shot.of([1, 200, 400])
    gaps = np.linalg.norm(shot.places[:, None] - shot.places[:, :, None], axis=-1).max(0) + 9 * np.eye(100)
    stands = np.ptp(shot.places, axis=0).max(1) < 1e-6
    assert 10 < (gaps[~stands].min(1) < 1).sum() < 40 and 5 < stands.sum() < 20
    # Each of a group has another person in front.
    to_others = shot.places[0, stands, None, :2] - shot.places[0, stands, :2]
    distances = np.linalg.norm(to_others, axis=-1) + 9 * np.eye(stands.sum())
    is_in_front = (to_others * shot.aheads[0, stands]).sum(-1) > 0.5 * distances
    assert (is_in_front & (distances < 1.4)).any(0).all()
    assert np.ptp(shot.bodies(0)[..., 2].max(1)) > 0.25
    crowd.humangl.crowd.groups = 0
    assert np.ptp(Shot.of([1, 20]).places, axis=0).max(1).min() > 0.2


@pytest.mark.parametrize("motion", ["WALK", "IDLE"])
def test_a_vertex_group_says_where_people_are_and_how_densely(motion):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=60, y_subdivisions=4, size=60)
    ground = bpy.context.object
    group = ground.vertex_groups.new(name="People")
    with pytest.raises(RuntimeError, match="has no weight"):
        add_crowd(density="People")
    for vertex in ground.data.vertices:
        if abs(vertex.co.x) < 20.5:
            group.add([vertex.index], 1 if vertex.co.x > 0 else 0.25, "REPLACE")
    with pytest.raises(RuntimeError, match='no mesh with a vertex group called "Folk"'):
        add_crowd(density="Folk")
    add_crowd(count=250, motion=motion, density="People")
    for x in Shot.of([1, 500]).places[..., 0]:
        assert np.abs(x).max() < 21
        assert 2.5 < (x > 0).sum() / (x < 0).sum() < 6
