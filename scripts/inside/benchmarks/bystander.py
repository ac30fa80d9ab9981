"""What the extension costs a user who is working on something else, among 10,000 objects."""

from collections.abc import Callable
from itertools import cycle

import addon_utils
import bpy

from .. import stage
from . import milliseconds, target

ADDON = "bl_ext.user_default.humangl"
OBJECTS = 10_000
MAX_RATIO = 1.5


def build(figure_count: int) -> None:
    stage.clear()
    stage.add_block("Floor", (-400, -400, -1), (400, 400, 0))
    bpy.ops.humangl.add_figure(count=figure_count)
    bpy.ops.humangl.add_beat(kind="WALK")
    mesh = stage.add_block("Prop 0", (200, 200, 0), (201, 201, 1)).data
    for number in range(1, OBJECTS):
        prop = bpy.data.objects.new(f"Prop {number:05}", mesh)
        prop.location = (20 + 2 * (number % 100), 20 + 2 * (number // 100), 0.5)
        bpy.context.scene.collection.objects.link(prop)
    flag = stage.add_block("Flag", (-200, 200, 3), (-199, 201, 4))
    flag.modifiers.new("Wave", "WAVE")
    stage.select()
    bpy.context.view_layer.update()


def actions() -> dict[str, Callable[[], None]]:
    scene, layer, prop = bpy.context.scene, bpy.context.view_layer, bpy.data.objects["Prop 0"]
    frames, clicked = cycle(range(2, 40)), cycle((prop, bpy.data.objects["Flag"]))

    def move() -> None:
        prop.location.x += 0.1
        layer.update()

    def click() -> None:
        stage.select(next(clicked))
        layer.update()

    def add() -> None:
        scene.collection.objects.link(added := prop.copy())
        added.location.y += 2
        layer.update()

    return {
        "moving a far prop": move,
        "adding a far prop": add,
        "a click": click,
        "a change of frame": lambda: scene.frame_set(next(frames)),
    }


def main(_arguments: list[str]) -> int:
    for figure_count in (1, 20):
        build(figure_count)
        ours = {name: milliseconds(action, 15) for name, action in actions().items()}
        addon_utils.disable(ADDON)
        plain = {name: milliseconds(action, 15) for name, action in actions().items()}
        addon_utils.enable(ADDON)
        for name, time in ours.items():
            times = f"{time:.1f} ms against {plain[name]:.1f} ms without the extension"
            claim = f"{figure_count} directed, {name}: {times}, {time / plain[name]:.2f}x ({MAX_RATIO}x at most)"
            target(claim, time <= MAX_RATIO * plain[name])
    return 0
