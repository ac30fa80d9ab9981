"""One mouse move of the Pose tool with four pins in a furnished room, against a 60 Hz frame. It includes the update."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

from humangl_addon.scene import viewport
from humangl_addon.scene.pose import part_dragging, picking

from .. import driver, furniture, shots, stage
from . import milliseconds, target

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests"))
from skinned_rigs import Person

FRAME, MOVES = 1000 / 60, 40


def _move_time(preset: str, part: str, has_character: bool) -> float:
    stage.clear()
    furniture.add_table((0, -0.75, 0), 0.1, (1.4, 0.8))
    furniture.add_chair((0.55, 0.1, 0), -1)
    furniture.add_sofa((0, 0.85, 0), 0)
    stage.add_block("Floor", (-3, -3, -0.1), (3, 3, 0))
    stage.add((-0.6, 0, 0), preset="MANNEQUIN")
    root = stage.add(preset=preset)
    if has_character:
        armature = Person(frozenset({"fingers"})).build()
        stage.select(root)
        bpy.ops.humangl.use_character(target=armature.name)
    bpy.ops.humangl.apply_pose(pose="GUARD")
    for name in ("head" if part == "leftHand" else "leftHand", "rightHand", "leftFoot", "rightFoot"):
        stage.joints(root)[name].humangl.pinned = True
    shots.look(1.1, 2.6, (0, 0, 1))
    with driver.in_viewport():
        context, pane = bpy.context, viewport.current(bpy.context)
        mouse = Vector(driver.on_screen(shots.middle(root, part))) - Vector((pane.region.x, pane.region.y))
        grab = part_dragging.PartDrag(context, picking.pick(context, pane, mouse), pane, mouse, False)
        path = (Vector((step, -1.5 * step)) for step in range(1, MOVES + 1))

        def move() -> None:
            grab.pull(next(path), 0.01)
            context.view_layer.update()

        return milliseconds(move, MOVES)


def main(_arguments: list[str]) -> int:
    def measure() -> None:
        for title, preset in (("Adult", "ADULT"), ("Mannequin", "MANNEQUIN"), ("A character", "MANNEQUIN")):
            for part in ("hips", "head", "leftHand"):
                time = _move_time(preset, part, has_character=title.upper() != preset)
                target(f"{title}, {part}: {time:.1f} ms, {time / FRAME:.2f} of a frame (1 or less)", time <= FRAME)

    driver.start(measure)
    return 0
