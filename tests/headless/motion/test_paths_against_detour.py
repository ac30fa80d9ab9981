"""The ways that HumanGL finds, against those of Recast and Detour with the same radius, step and headroom."""

import bpy
import numpy as np
import pytest
import rooms
from boxes import figure

from humangl_addon.core.locomotion.performer import Performer
from humangl_addon.core.world.path_finding import PathFinder
from humangl_addon.scene.world.ray_casting import Solids
from humangl_addon.scene.world.scene_world import SceneWorld
from humangl_addon.scene.world.scenery import is_scenery
from inside import detour

pytestmark = [pytest.mark.sweep, pytest.mark.skipif(not detour.is_available(), reason="Detour needs Node.js and npm")]


def random_trips(count, seed):
    """Between random points of the level faces. A floor that has a stair on it is left out."""
    random, triangles = np.random.default_rng(seed), detour.scene_triangles()
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = normals[:, 2] * (normals[:, 2] > 0.9 * np.linalg.norm(normals, axis=1))
    chosen = triangles[random.choice(len(triangles), (count, 2), p=areas / areas.sum())]
    trips = (random.dirichlet(np.ones(3), (count, 2))[..., None] * chosen).sum(-2)
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()

    def is_covered(point):
        return scene.ray_cast(depsgraph, np.add(point, (0, 0, 0.01)), (0, 0, 1), distance=1.7)[0]

    return np.array([trip for trip in trips if not any(map(is_covered, trip))])


def length_of(line):
    return np.linalg.norm(np.diff(line, axis=0)[:, :2], axis=1).sum()


def compare(trips, count):
    """Takes the first trips that Detour can make with the radius of a figure that turns its shoulders.

    We must find a way for each. Its length is compared with Detour's at the radius of a figure that walks freely.
    """
    agent, ratios = Performer(figure("MANNEQUIN")).agent, []
    tight, free = (
        detour.find_paths(agent, each, trips).paths for each in (agent.squeeze_clearance, agent.walking_clearance)
    )
    chosen = [row for row, path in enumerate(tight) if path is not None][:count]
    assert len(chosen) == count
    for row in chosen:
        (start, goal), to_world = trips[row], np.eye(4)
        to_world[:3, 3] = start
        world = SceneWorld(Solids.shown(bpy.context, is_scenery), to_world)
        world.choose_floor(0.86)
        ours = PathFinder(world, agent).way_to_point(np.zeros(3), goal - start, "Goal", is_exact=True).points
        assert (np.abs(ours[-1] + start - goal) < detour.MAX_MISS).all()
        length = length_of([(0, 0, 0), *ours])
        ratios.append([length / length_of(paths[row]) if paths[row] is not None else 0 for paths in (free, tight)])
    print("Length over Detour's, at the free and the tight radius:", np.round(ratios, 3).tolist())
    assert max(ratio for ratio, _ in ratios) <= 1.1


def test_ways_through_a_room(room_seed):
    rooms.random_room(room_seed)
    compare(random_trips(80, room_seed), 5)


def test_ways_through_recast_s_test_level(request):
    bpy.ops.wm.obj_import(filepath=str(rooms.real_file("nav_test.obj")))
    bpy.context.view_layer.update()
    count = 2 + request.config.getoption("--rooms") // 5
    compare(random_trips(10 * count, 0), count)
