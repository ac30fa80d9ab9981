"""Poses in which a body touches itself, a prop or another body. Each takes at most five drags from one view."""

from math import pi

import bpy
from mathutils import Vector

from . import driver, furniture, stage
from .shots import figure, look, middle, pull

TABLE_HEIGHT = 0.76
SEAT_HEIGHT = 0.45


def point_on(root: bpy.types.Object, part: str, in_box: tuple[float, float, float]) -> Vector:
    """`in_box` is a point of the part's unit cube."""
    bpy.context.view_layer.update()
    box = next(each for each in stage.joints(root)[part].children if each.type == "MESH" and each.humangl.role == "BOX")
    return box.matrix_world @ Vector(in_box)


def chin_on_hand() -> bpy.types.Object:
    furniture.add_chair((0, 0.45, 0), 0, SEAT_HEIGHT)
    furniture.add_table((0, -0.25, 0), 0, (1.2, 0.7), TABLE_HEIGHT)
    root = figure((-0.7, 0.5, 0))
    look(1.3, 1.3, (0, 0.3, 0.9), 3)
    pull(root, "hips", (0, 0.42, SEAT_HEIGHT), lands=True)
    pull(root, "leftUpperArm", (0.14, 0.03, TABLE_HEIGHT), lands=True)
    pull(root, "leftHand", point_on(root, "head", (0.2, -0.25, -0.43)), lands=True)
    return root


def cross_legged() -> bpy.types.Object:
    root = figure()
    look(1.0, 0, (0, -0.1, 0.5), 2.8)
    pull(root, "hips", (0, 0.3, 0), lands=True)
    pull(root, "leftFoot", (-0.08, 0, 0.06), wheels=True)
    pull(root, "leftUpperLeg", (0.36, 0.15, 0))
    pull(root, "rightFoot", (0.1, -0.15, 0.06), wheels=True)
    pull(root, "rightUpperLeg", (-0.36, 0.15, 0))
    return root


def add_sword() -> bpy.types.Object:
    """Its origin is on the hilt, just behind the guard."""
    hilt, guard = ((-0.015, -0.013, -0.2), (0.015, 0.013, 0.07)), ((-0.11, -0.015, 0.07), (0.11, 0.015, 0.095))
    return furniture.add_piece("Sword", (1, 0, 1), 0, [hilt, guard, ((-0.025, -0.005, 0.095), (0.025, 0.005, 1))])


def sword_overhead() -> tuple[bpy.types.Object, bpy.types.Object]:
    root, sword = figure(), add_sword()
    stage.select(sword)
    bpy.ops.humangl.hold(side="RIGHT")
    bpy.ops.humangl.hold(side="LEFT")
    look(1.5, -1.35, (0, -0.2, 1.4), 4.6)
    pull(root, "rightHand", (0, -0.22, 1.92))
    return root, sword


def swing(sword: bpy.types.Object, to: tuple[float, float, float]) -> None:
    bpy.context.view_layer.update()
    driver.drag(driver.on_screen(sword.matrix_world @ Vector((0, 0, 0.8))), driver.on_screen(Vector(to)))


def sword_swung() -> tuple[bpy.types.Object, bpy.types.Object]:
    root, sword = sword_overhead()
    swing(sword, (0, -1.15, 1.6))
    return root, sword


def hug() -> tuple[bpy.types.Object, bpy.types.Object]:
    left, right = figure((-0.19, 0.042, 0), pi / 2), figure((0.19, -0.042, 0), -pi / 2)
    look(0.9, 0, (0, 0, 1.1), 3)
    pull(right, "leftHand", point_on(left, "chest", (-0.2, 0.36, 0.15)), lands=True)
    pull(left, "rightHand", point_on(right, "spine", (0.4, 0.3, -0.1)), lands=True)
    pull(left, "leftUpperArm", middle(left, "leftUpperArm") + Vector((0.2, 0, 0.18)))
    pull(left, "leftHand", point_on(right, "chest", (-0.2, 0.25, 0.42)), lands=True)
    pull(right, "head", middle(right, "head") + Vector((-0.12, 0, -0.02)))
    return left, right


def piggyback() -> tuple[bpy.types.Object, bpy.types.Object]:
    carrier, rider = figure(), figure((0, 0.9, 0))
    stage.select(rider)
    bpy.ops.humangl.set_shape(shape="CHILD")
    look(1.4, 2.1, (0, 0.2, 1), 3.4)
    pull(carrier, "chest", middle(carrier, "chest") + Vector((0, -0.1, -0.02)))
    pull(rider, "hips", point_on(carrier, "spine", (0, 0.5, 0.1)), lands=True)
    pull(rider, "leftHand", point_on(carrier, "chest", (0.35, 0.1, 0.42)), lands=True)
    pull(carrier, "leftHand", point_on(rider, "leftUpperLeg", (0.45, 0.2, -0.1)), lands=True)
    return carrier, rider
