"""Sets for crowds, which the tests, the benchmark and the pictures share. Each returns the objects to select."""

from math import pi
from pathlib import Path
from random import Random

import bpy
from bpy.types import Object
from mathutils import Matrix

from . import furniture, stage

CITY_SCALE = 4.5
TILE = 9.0  # metres
# The height of the city's pavements.
PAVEMENT = 0.45


def seeded_street(seed: int) -> list[Object]:
    """A street of blocks, with kerbs, houses, cars, lamps and benches. Stairs and a ramp lead up to two terraces."""
    random = Random(seed)
    length, road, kerb = random.uniform(40, 50), random.uniform(3, 4), random.uniform(0.08, 0.15)
    front = road + random.uniform(3.5, 5)
    ground = stage.add_block("Ground", (-length / 2, -front - 14, -1), (length / 2, front + 6, 0))
    stage.add_block("Pavement", (-length / 2, road, 0), (length / 2, front + 6, kerb))
    for x in range(-18, 19, 9):
        stage.add_block("House", (x - 4, front + random.random(), 0), (x + random.uniform(3, 5), front + 7, 8))
        stage.add_block("Lamp", (x - 0.06, road + 0.4, 0), (x + 0.06, road + 0.52, 4))
        if random.random() < 0.5:
            stage.add_block("Car", (x, road - 2, 0.2), (x + 4.2, road - 0.2, 1.4))
        if random.random() < 0.5:
            furniture.add_sofa((x + 4, front - 0.8, kerb), random.uniform(-0.2, 0.2))
    rise, steps, width = random.uniform(0.14, 0.18), 8, random.uniform(1.5, 2.5)
    top, edge = rise * steps, -front - 3
    for step in range(steps):
        stage.add_block("Step", (-10 - width, edge, 0), (-10 + width, edge + 0.3 * (steps - step), rise * (step + 1)))
    stage.add_block("Terrace", (-17, -front - 14, 0), (-3, edge, top))
    stage.add_block("Terrace", (3, -front - 14, 0), (17, edge, top))
    ramp = stage.add_block("Ramp", (10 - width, edge, 0), (10 + width, edge + 6, top))
    for vertex in ramp.data.vertices:
        vertex.co.z = min(vertex.co.z, top / 2 if vertex.co.y < 0 else -top / 2)
    _turn_everything(random.uniform(0, 2 * pi))
    return [ground]


def city_street(folder: Path) -> list[Object]:
    """A street of KayKit's city pieces, with a pavement on one side and a square with a terrace on the other."""

    def piece(name: str, x: float, y: float, z: float, turn: float = 0.0) -> None:
        before = set(bpy.data.objects)
        bpy.ops.import_scene.gltf(filepath=str(folder / f"{name}.gltf"))
        (top,) = (obj for obj in set(bpy.data.objects) - before if not obj.parent)
        placement = Matrix.Translation((x, y, z)) @ Matrix.Rotation(turn, 4, "Z") @ Matrix.Scale(CITY_SCALE, 4)
        top.matrix_world = placement @ top.matrix_world

    for number in range(-3, 4):
        x = number * TILE
        piece("road_straight", x, 0, 0, pi / 2)
        piece("building_A" if number % 3 else "building_C", x, 13.5, 0)
        piece("streetlight", x + 4, 4.7, PAVEMENT, pi / 2)
        piece("streetlight", x, -4.7, PAVEMENT, -pi / 2)
        if number % 2:
            piece("bench", x, -8.5, PAVEMENT)
            piece("car_sedan", x + number, 2.2 * (-1) ** (number // 2), 0.6, pi / 2)
    half = 3.5 * TILE
    pavement = stage.add_block("Pavement", (-half, 4.5, 0), (half, 10, PAVEMENT + 0.001))
    square = stage.add_block("Square", (-half, -26, 0), (half, -4.5, PAVEMENT))
    steps = [
        stage.add_block("Step", (-8.24 + 0.32 * step, -21, 0), (-7.92 + 0.32 * step, -14, PAVEMENT + 0.15 * (step + 1)))
        for step in range(7)
    ]
    terrace = stage.add_block("Terrace", (-6, -26, 0), (12, -12, PAVEMENT + 1.2))
    stage.paint([pavement, square], "Paving", (0.5, 0.49, 0.46))
    stage.paint([*steps, terrace], "Stone", (0.56, 0.5, 0.4))
    bpy.context.view_layer.update()
    return [square, pavement]


def town(size: float) -> list[Object]:
    """A square of ground with a building every 30 m, each of another size."""
    random, ground = Random(1), stage.add_block("Ground", (-size / 2, -size / 2, -1), (size / 2, size / 2, 0))
    middles = [30 * number + 15 - size / 2 for number in range(int(size / 30))]
    for x, y in ((x, y) for x in middles for y in middles):
        width, depth = random.uniform(5, 9), random.uniform(5, 9)
        stage.add_block("Building", (x - width, y - depth, 0), (x + width, y + depth, random.uniform(6, 20)))
    return [ground]


def auditorium(rows: int, chairs_in_row: int) -> list[Object]:
    """Curved rows of chairs on rising tiers, which face the origin from +Y."""
    chairs, tiers = [], []
    for row in range(rows):
        radius, level = 7 + 1.25 * row, 0.22 * row
        for number in range(chairs_in_row):
            offset = number - (chairs_in_row - 1) / 2
            turn = -(0.66 * offset + (0.6 if offset > 0 else -0.6)) / radius
            turning = Matrix.Rotation(turn, 4, "Z")
            chairs.append(furniture.add_chair((turning @ Matrix.Translation((0, radius, level))).translation, turn))
        for number in range(-12, 13):
            tiers.append(
                stage.add_block("Tier", (-0.4, radius - 0.85, -0.2), (0.4, radius + 0.5, level + number / 1e4))
            )
            tiers[-1].matrix_basis = Matrix.Rotation(0.62 * number / radius, 4, "Z") @ tiers[-1].matrix_basis
    stage.paint(chairs, "Chair", (0.3, 0.07, 0.05))
    stage.paint(tiers, "Tier", (0.3, 0.2, 0.11))
    return chairs


def _turn_everything(angle: float) -> None:
    for obj in bpy.context.scene.objects:
        obj.matrix_basis = Matrix.Rotation(angle, 4, "Z") @ obj.matrix_basis
    bpy.context.view_layer.update()
