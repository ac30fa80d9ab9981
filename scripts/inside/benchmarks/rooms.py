"""The first way through a house of a million triangles, against Recast; then moving a chair, against moving a mark."""

import tracemalloc
from itertools import cycle, product

import bmesh
import bpy
import numpy as np

from humangl_addon.core.world import nav_grid
from humangl_addon.core.world.walkable import Agent
from humangl_addon.scene.directing import auto_rebake

from .. import detour, furniture, stage
from . import milliseconds, target

ROOM = 5.0  # metres
DOOR = 0.9  # metres
AGENT = Agent.of_body(1.75, 0.859, 0.27)
# Each edge of a sofa is cut this often, which gives it about 20,000 triangles.
CUTS = 20


def build_house(columns: int, rows: int) -> None:
    """Each room has a doorway in two of its walls, and three sofas with meshes of their own."""
    stage.clear()
    stage.add_block("Floor", (0, 0, -0.2), (columns * ROOM, rows * ROOM, 0))
    sofa = furniture.add_sofa((0, 0, 0), 0)
    dense = bmesh.new()
    dense.from_mesh(sofa.data)
    bmesh.ops.subdivide_edges(dense, edges=dense.edges, cuts=CUTS, use_grid_fill=True)
    bpy.data.objects.remove(sofa)
    for number, (x, y) in enumerate(product(np.arange(columns) * ROOM, np.arange(rows) * ROOM)):
        for start, end in ((0, 2), (2 + DOOR, ROOM)):
            stage.add_block("Wall", (x + start, y - 0.06, 0), (x + end, y + 0.06, 2.6))
            stage.add_block("Wall", (x - 0.06, y + start, 0), (x + 0.06, y + end, 2.6))
        for place, turn in (((1.1, 0.6), np.pi), ((3.9, 4.4), 0), ((2.2 + 0.1 * (number % 3), 2.6), 0.7 * number)):
            piece = furniture.add_sofa((x + place[0], y + place[1], 0), turn)
            # Identical meshes would share their search structures.
            dense.verts.ensure_lookup_table()
            dense.verts[0].co.z -= 1e-4
            dense.to_mesh(piece.data)
    bpy.context.view_layer.update()


def first_way(columns: int, rows: int) -> tuple[bpy.types.Object, float]:
    build_house(columns, rows)
    root, mark = stage.add((0.8, 4, 0), preset="MANNEQUIN"), stage.add_mark((14, 6, 0))
    nav_grid.forget()
    return root, milliseconds(lambda: bpy.ops.humangl.add_beat(kind="WALK", target=mark.name), 1)


def moving(root: bpy.types.Object, obj: bpy.types.Object) -> float:
    steps = cycle((0.05, -0.04))

    def move() -> None:
        before, obj.location.y = root.humangl.performed, obj.location.y + next(steps)
        bpy.context.view_layer.update()
        assert root.humangl.performed != before and not root.humangl.direction_error, root.humangl.direction_error

    return milliseconds(move)


def search_memory(root: bpy.types.Object) -> float:
    """The peak in megabytes, for a bake that builds its tiles again."""
    nav_grid.forget()
    stage.select(root)
    tracemalloc.start()
    bpy.ops.humangl.perform()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(_arguments: list[str]) -> int:
    small = search_memory(first_way(4, 2)[0])
    root, ours = first_way(4, 4)
    print(f"The first way through {len(detour.scene_triangles()):,} triangles is found and baked in {ours:.0f} ms")
    if detour.is_available():
        theirs = detour.find_paths(AGENT, AGENT.walking_clearance, np.zeros((0, 2, 3))).build_milliseconds
        target(
            f"{ours / theirs:.1f}x the {theirs:.0f} ms that Recast takes to build it (3x at most)", ours <= 3 * theirs
        )
    else:
        print("Skipped Recast: it needs Node.js and npm.")
    print(f"The search needs {search_memory(root):.0f} MB, and {small:.0f} MB in half of the house")
    with auto_rebake.paused():
        chair = furniture.add_chair((14.2, 7.6, 0), 0)
    bpy.ops.humangl.add_beat(kind="SIT", target=chair.name)
    for_mark, for_chair = moving(root, root.humangl.beats[0].target), moving(root, chair)
    print(f"Moving the mark takes {for_mark:.0f} ms, and moving the chair {for_chair:.0f} ms")
    target(f"the chair takes {for_chair / for_mark:.1f}x the time (2x at most)", for_chair <= 2 * for_mark)
    return 0
