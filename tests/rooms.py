"""Furnished rooms: seeded ones made of blocks, and real furniture from the folder that $HUMANGL_SETS names."""

import os
from dataclasses import dataclass
from pathlib import Path
from random import Random

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from humangl_addon.scene.directing import auto_rebake
from humangl_addon.scene.figure import figures
from inside.furniture import add_chair, add_piece, add_sofa, add_table
from inside.stage import add_block
from support import add, empty

# The scale at which each folder's pieces have their real size.
LIFE_SIZE = {"furniture": 0.8, "city": 4.5, "dungeon": 0.75}
REAL_SEATS = ["chair_A", "chair_B_wood", "chair_C", "chair_stool", "armchair", "couch", "bench"]


def directed(start, *beats, preset="MANNEQUIN"):
    root = add(start, preset=preset)
    with auto_rebake.paused():
        for kind, target in beats:
            row = root.humangl.beats.add()
            row.kind, row.target = kind, target
    auto_rebake.perform(bpy.context, [figures.figure_of(root)])
    return root


def real_file(pattern):
    found = sorted(Path(os.environ.get("HUMANGL_SETS", "missing")).glob(f"*/{pattern}"))
    return found[0] if found else pytest.skip("$HUMANGL_SETS does not name a folder with the real sets")


def real_piece(name, location=(0, 0, 0), turn=0.0, scale=None):
    """Returns the piece's top object. Its front faces −Y before it is turned."""
    path, before = real_file(f"{name}.gl*"), set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path))
    (top,) = (obj for obj in set(bpy.data.objects) - before if not obj.parent)
    size = Matrix.Scale(scale or LIFE_SIZE[path.parent.name], 4)
    top.matrix_world = Matrix.Translation(location) @ Matrix.Rotation(turn, 4, "Z") @ size @ top.matrix_world
    bpy.context.view_layer.update()
    return top


@dataclass
class Room:
    start: tuple
    mark: bpy.types.Object
    chair: bpy.types.Object
    table: bpy.types.Object
    # These stand alone, and can be moved a little without touching anything.
    loose: list


def random_room(seed):
    """Two rooms with a doorway between them. One has a chair at a table, and some have stairs to a deck."""
    random = Random(seed)
    width, depth, door = random.uniform(5, 6.5), random.uniform(4.6, 5.5), random.uniform(0.72, 1.1)
    door_at, has_deck = random.uniform(0.9, width - 3), seed % 4 == 0
    add_block("Floor", (-0.2, -depth - 0.2, -0.2), (width + 0.2, depth + 0.2, 0))
    for low, high in (
        ((-0.2, -depth, 0), (0, depth, 5)),
        ((width, -depth, 0), (width + 0.2, depth, 5)),
        ((0, -depth - 0.2, 0), (width, -depth, 5)),
        ((0, depth, 0), (width, depth + 0.2, 5)),
        ((0, -0.06, 0), (door_at - door / 2, 0.06, 5)),
        ((door_at + door / 2, -0.06, 0), (width, 0.06, 5)),
        ((door_at - door / 2, -0.06, 2.05), (door_at + door / 2, 0.06, 5)),
    ):
        add_block("Wall", low, high)

    # Each taken place is a circle: x, y and radius.
    taken = [(door_at, 0, 0.7)]

    def free_place(radius, side, gap=0.75):
        for _ in range(200):
            x, y = random.uniform(radius, width - radius), side * random.uniform(radius + 0.06, depth - radius)
            if all(np.hypot(x - a, y - b) > radius + other + gap for a, b, other in taken):
                taken.append((x, y, radius))
                return x, y, 0
        return None

    if has_deck:
        for step in range(13):
            add_block("Step", (width - 1, -1 - 0.26 * (step + 1), 0), (width, -1 - 0.26 * step, 0.18 * (step + 1)))
        add_block("Deck", (width - 3, -depth, 2.2), (width - 1, -1 - 0.26 * 8, 2.34))
        add_block("Deck", (width - 1, -depth - 0.1, 2.2), (width, -1 - 0.26 * 13, 2.34))
        taken += [(width - 0.5, -y, 0.6) for y in np.arange(0.5, depth, 0.5)]
    turn, place = random.uniform(-np.pi, np.pi), (random.uniform(2.2, width - 2.2), random.uniform(2.2, depth - 2.2), 0)
    table = add_table(place, turn, (random.uniform(1.1, 1.5), 0.8))
    chair = add_chair((0, 0.4 + 0.22 + random.uniform(0, 0.6), 0), 0, random.uniform(0.43, 0.48))
    chair.matrix_world = table.matrix_basis @ chair.matrix_basis
    taken.append((*place[:2], 1.3))
    start = free_place(0.45, -1)
    mark = empty("Mark", location=(width - 2.2, 0.5 - depth, 2.34) if has_deck else free_place(0.45, -1, 0.4))
    loose = []
    for side in (-1, -1, -1, 1, -1, 1):
        size, height = (random.uniform(0.3, 1), random.uniform(0.3, 0.6)), random.choice((0.38, 0.5, 0.9, 2.1))
        kind = random.choice(("Block", "Block", "Beam", "Sofa", "Coffee Table"))
        if not (at := free_place(1.05 if kind == "Sofa" else np.hypot(*size) / 2, side)):
            continue
        turn, (x, y) = random.uniform(-np.pi, np.pi), np.divide(size, 2)
        if kind == "Sofa":
            loose.append(add_sofa(at, turn))
        elif kind == "Coffee Table":
            loose.append(add_table(at, turn, size, 0.38))
        else:
            bottom, top = (1.3, 1.45) if kind == "Beam" else (0, height)
            loose.append(add_piece(kind, at, turn, [((-x, -y, bottom), (x, y, top))]))
    bpy.context.view_layer.update()
    return Room(start, mark, chair, table, loose)
