"""Furniture made of blocks, for the demo, the benchmarks and the tests. Each piece faces −Y until it is turned."""

from itertools import product

import bpy
from mathutils import Matrix

from .stage import BLOCK_FACES

Point = tuple[float, float, float]
Block = tuple[Point, Point]


def add_piece(name: str, location: Point, turn: float, blocks: list[Block]) -> bpy.types.Object:
    """Makes one mesh of all the blocks. Each block is its low corner and its high corner."""
    corners = [corner for low, high in blocks for corner in product(*zip(low, high))]
    faces = [[8 * number + corner for corner in face] for number in range(len(blocks)) for face in BLOCK_FACES]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(corners, [], faces)
    piece = bpy.data.objects.new(name, mesh)
    piece.location, piece.rotation_euler.z = location, turn
    bpy.context.scene.collection.objects.link(piece)
    return piece


def add_table(location: Point, turn: float, size: tuple[float, float], height: float = 0.75) -> bpy.types.Object:
    x, y = size[0] / 2, size[1] / 2
    top = (-x, -y, height - 0.05), (x, y, height)
    return add_piece("Table", location, turn, [top, *_legs(x - 0.05, y - 0.05, height - 0.05)])


def add_chair(location: Point, turn: float, height: float = 0.45) -> bpy.types.Object:
    """Its front edge is 0.22 m from its origin."""
    seat = (-0.22, -0.22, height - 0.05), (0.22, 0.2, height)
    back = (-0.22, 0.2, height - 0.05), (0.22, 0.25, height + 0.45)
    return add_piece("Chair", location, turn, [seat, back, *_legs(0.19, 0.19, height - 0.05)])


def add_sofa(location: Point, turn: float, length: float = 1.6) -> bpy.types.Object:
    """`length` is the distance between its arms."""
    x = length / 2
    seat, back = ((-x, -0.4, 0), (x, 0.2, 0.43)), ((-x, 0.2, 0), (x, 0.4, 0.85))
    arms = ((-x - 0.15, -0.4, 0), (-x, 0.4, 0.62)), ((x, -0.4, 0), (x + 0.15, 0.4, 0.62))
    return add_piece("Sofa", location, turn, [seat, back, *arms])


def add_bed(location: Point, turn: float) -> bpy.types.Object:
    mattress, headboard = ((-0.5, -1.05, 0.1), (0.5, 1.05, 0.48)), ((-0.5, 1.05, 0), (0.5, 1.1, 1))
    pillow = (-0.35, 0.6, 0.48), (0.35, 1, 0.58)
    return add_piece("Bed", location, turn, [mattress, headboard, pillow, *_legs(0.45, 1, 0.1)])


def add_door(hinge: Point, turn: float, width: float = 0.88) -> bpy.types.Object:
    """It reaches from its origin along +X."""
    handle = (width - 0.17, -0.06, 1), (width - 0.05, 0.06, 1.025)
    return add_piece("Door", hinge, turn, [((0, -0.02, 0.01), (width, 0.02, 2.03)), handle])


def add_mug(location: Point) -> bpy.types.Object:
    """Its origin is in the middle of its underside."""
    bpy.ops.mesh.primitive_cylinder_add(vertices=20, radius=0.04, depth=0.1, location=location)
    mug = bpy.context.view_layer.objects.active
    mug.name = "Mug"
    mug.data.transform(Matrix.Translation((0, 0, 0.05)))
    mug.select_set(False)
    return mug


def _legs(x: float, y: float, height: float) -> list[Block]:
    return [((a - 0.025, b - 0.025, 0), (a + 0.025, b + 0.025, height)) for a, b in product((-x, x), (-y, y))]
