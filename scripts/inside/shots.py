"""Four shots that are posed by mouse alone, each from one view. The docs show them, and a test measures them."""

from itertools import product
from math import hypot, pi

import bpy
from mathutils import Euler, Vector

from humangl_addon.scene import viewport
from humangl_addon.scene.pose import picking
from humangl_addon.scene.pose.part_dragging import WHEEL_STEP

from . import driver, stage

Triple = tuple[float, float, float]
TABLE, STOOL, RUNGS, LADDER = 0.8, 0.35, (0.28, 0.56, 0.84, 1.12, 1.4, 1.68, 1.96), -0.42


def block(low: Triple, high: Triple) -> bpy.types.Object:
    with driver.in_viewport():
        bpy.ops.mesh.primitive_cube_add(
            size=1, location=(Vector(low) + Vector(high)) / 2, scale=Vector(high) - Vector(low)
        )
    return bpy.context.view_layer.objects.active


def furniture(low: Triple, high: Triple) -> None:
    """A top on four legs."""
    block((low[0], low[1], high[2] - 0.04), high)
    for x in (low[0], high[0] - 0.04):
        for y in (low[1], high[1] - 0.04):
            block((x, y, 0), (x + 0.04, y + 0.04, high[2] - 0.04))


def figure(at: Triple = (0, 0, 0), turn: float = 0) -> bpy.types.Object:
    root = stage.add(at, preset="MANNEQUIN")
    root.rotation_euler.z = turn
    return root


def look(tilt: float, turn: float, at: Triple, distance: float = 3.6) -> None:
    driver.use_tool("humangl.pose_tool")
    driver.look(Euler((tilt, 0, turn)).to_quaternion(), at, distance)


def middle(root: bpy.types.Object, part: str) -> Vector:
    bpy.context.view_layer.update()
    joint = stage.joints(root)[part]
    return joint.matrix_world @ next(box for box in joint.children if box.type == "MESH").delta_location


def spot_on(root: bpy.types.Object, part: str) -> driver.Point:
    """The pixel nearest to a part's middle at which it lights up."""
    (x, y), joint = driver.on_screen(middle(root, part)), stage.joints(root)[part]
    with driver.in_viewport():
        pane = viewport.current(bpy.context)
        reach = max(pane.region.height // 45, 8) * 3
        for dx, dy in sorted(product(range(-reach, reach + 1, 3), repeat=2), key=lambda step: hypot(*step)):
            hit = picking.pick(bpy.context, pane, Vector((x + dx - pane.region.x, y + dy - pane.region.y)))
            if hit and hit.box.parent == joint:
                return x + dx, y + dy
    raise LookupError(f"The {part} is hidden")


def pull(root: bpy.types.Object, part: str, to: Triple | Vector, lands: bool = False, wheels: bool = False) -> None:
    """From a part to where a point shows. Ctrl is held after the press if it `lands`."""
    grip = middle(root, part)
    start, end = spot_on(root, part), driver.on_screen(Vector(to))
    driver.move(start)
    driver.press()
    driver.move(((start[0] + end[0]) // 2, (start[1] + end[1]) // 2))
    sight = driver.region().data.view_rotation @ Vector((0, 0, -1))
    notches = round((Vector(to) - grip).dot(sight) / (WHEEL_STEP * root.humangl.height)) * wheels
    for _ in range(abs(notches)):
        driver.send("WHEELUPMOUSE" if notches > 0 else "WHEELDOWNMOUSE", "PRESS")
    driver.move(end, ctrl=lands)
    driver.release()


def pin(root: bpy.types.Object, part: str) -> None:
    driver.move(spot_on(root, part))
    driver.tap("P")


def set_hands(root: bpy.types.Object, side: str, pose: str) -> None:
    stage.select(root)
    bpy.ops.humangl.set_hand(side=side, pose=pose)


def table() -> bpy.types.Object:
    furniture((0.32, -0.55, 0), (1.1, 0.35, TABLE))
    root = figure()
    look(1.25, -0.1, (0.35, 0, 0.85))
    pull(root, "leftHand", (0.47, -0.08, TABLE), lands=True)
    pull(root, "rightFoot", (-0.2, -0.16, 0), lands=True)
    pull(root, "head", middle(root, "head") + Vector((0.03, 0, 0)))
    return root


def stool() -> bpy.types.Object:
    furniture((-0.18, 0.17, 0), (0.18, 0.5, STOOL))
    root = figure()
    look(1.25, 0.4, (0, 0, 0.8))
    pull(root, "rightHand", (-0.17, -0.32, 1.01), wheels=True)
    pull(root, "hips", (0, 0.27, STOOL), lands=True)
    pull(root, "leftHand", (0.14, -0.04, 0.54), wheels=True)
    return root


def ladder() -> bpy.types.Object:
    for x in (-0.34, 0.3):
        block((x, LADDER - 0.05, 0), (x + 0.04, LADDER + 0.03, 2.1))
    for z in RUNGS:
        block((-0.3, LADDER - 0.04, z - 0.035), (0.3, LADDER + 0.04, z))
    root = figure()
    look(1.15, 2.3, (0, -0.2, 1.1), 4)
    pull(root, "rightFoot", (-0.1, LADDER + 0.02, RUNGS[0]), lands=True)
    pull(root, "leftFoot", (0.12, LADDER + 0.02, RUNGS[1]), lands=True)
    pull(root, "hips", middle(root, "hips") + Vector((0, -0.05, 0.22)))
    pull(root, "leftHand", (0.2, LADDER + 0.02, RUNGS[4]), lands=True)
    pull(root, "rightHand", (-0.25, LADDER + 0.02, RUNGS[5]), lands=True)
    set_hands(root, "BOTH", "Grip")
    return root


def handshake() -> tuple[bpy.types.Object, bpy.types.Object]:
    near, far = figure((-0.45, 0, 0), pi / 2), figure((0.45, 0, 0), -pi / 2)
    look(1.45, -0.5, (0, 0, 0.95))
    pull(far, "rightHand", (0.0, 0.02, 1.03), wheels=True)
    palm = middle(far, "rightHand") + 0.02 * stage.joints(far)["rightHand"].matrix_world.col[0].xyz
    pull(near, "rightHand", palm, lands=True)
    for root in (near, far):
        set_hands(root, "RIGHT", "Cup")
    return near, far
