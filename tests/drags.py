"""Drags parts as the Pose tool does, but with no events. A thousand drags with redraws would take an hour."""

import bpy
import numpy as np
from mathutils import Euler, Vector

from humangl_addon.scene import viewport
from humangl_addon.scene.pose import attachment_following, part_dragging, picking
from inside import driver, furniture, shots
from inside.stage import add_block
from support import add, boxes, select

PIXELS_PER_MOVE = 25


def furnished_figure(preset, shape):
    """The figure stands among a table, a chair, a wall and a post, which are all within its reach."""
    root = add(preset=preset)
    bpy.ops.humangl.set_shape(shape=shape)
    bpy.ops.humangl.apply_pose(pose="STAND")
    size = root.humangl.height / 1.75
    furniture.add_table((0.1, -0.42 - 0.3 * size, 0), 0.1, (1.2, 0.6), 0.75 * size)
    furniture.add_chair((-0.5 - 0.2 * size, 0.25, 0), 1, 0.45 * size)
    add_block("Wall", (-2, 0.3 + 0.3 * size, 0), (2, 0.9, 2.4))
    add_block("Post", (0.25 + 0.35 * size, -0.02, 0), (0.29 + 0.35 * size, 0.02, 2.2))
    select(root)
    return root


def look_from(tilt, turn, at, distance):
    view = driver.region().data
    view.view_rotation, view.view_location, view.view_distance = Euler((tilt, 0, turn)).to_quaternion(), at, distance
    view.view_perspective = "PERSP"
    with driver.in_viewport():
        view.update()


def drag(root, part, by, lands=False, trackball=False, pixels_per_move=PIXELS_PER_MOVE, after_move=None):
    """Drags from the middle of the part by these pixels, even if the part is hidden. Returns the drag."""
    with driver.in_viewport():
        pane, point = viewport.current(bpy.context), shots.middle(root, part)
        mouse = Vector(driver.on_screen(point)) - Vector((pane.region.x, pane.region.y))
        grab = part_dragging.PartDrag(
            bpy.context, picking.PartHit(boxes(root)[part], np.array(point)), pane, mouse, trackball
        )
        count = max(round(Vector(by).length / pixels_per_move), 1)
        with attachment_following.paused_for([root]):
            for step in range(1, count + 1):
                grab.pull(Vector(by) * step / count, 0.01, lands and step == count)
                if after_move:
                    after_move(grab)
            grab.finish(bpy.context)
    return grab


def drag_to(root, part, place, **options):
    start = Vector(driver.on_screen(shots.middle(root, part)))
    return drag(root, part, Vector(driver.on_screen(Vector(place))) - start, **options)


def random_drag(root, random):
    parts = [side + part for side in ("left", "right") for part in ("Hand", "Hand", "Hand", "Foot", "LowerArm")]
    parts += ["leftUpperArm", "rightLowerLeg", "leftUpperLeg", "hips", "chest", "head"]
    part, height = random.choice(parts), root.humangl.height
    look_from(random.uniform(1, 1.6), random.uniform(0, 6.3), shots.middle(root, "hips"), 2.4 * height)
    # Most drags go towards the body, where there is something to run into.
    goal = shots.middle(root, random.choice(["chest", "hips", "head", "leftUpperLeg", "rightLowerArm", part]))
    goal += Vector([random.gauss(0, 0.15 * height) for _ in range(3)])
    choice = random.random()
    return part, drag_to(root, part, goal, lands=choice < 0.15, trackball=choice > 0.92)
