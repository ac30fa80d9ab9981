"""A whole operation and one mouse move, against Blender's trackball. The scene's update is included."""

import random
from statistics import median
from time import perf_counter

import bpy

from humangl_addon.core.rotate.drag import Drag
from humangl_addon.scene.rotate import turns

from .. import driver, stage
from . import milliseconds, target


def measure(count: int) -> tuple[float, float, float]:
    stage.clear()
    rng, context = random.Random(0), bpy.context
    for _ in range(count):
        obj = bpy.data.objects.new("Thing", None)
        obj.location, obj.rotation_euler = ([rng.uniform(-3, 3) for _ in range(3)] for _ in range(2))
        context.scene.collection.objects.link(obj)

    def timed(action: object) -> float:
        start = perf_counter()
        action()
        context.view_layer.update()
        return 1000 * (perf_counter() - start)

    with driver.in_viewport():
        bpy.ops.object.select_all(action="SELECT")
        # In turns, so that a slow moment of the machine hits both.
        pairs = [
            (
                timed(lambda: bpy.ops.humangl.rotate(drag=(40, 30))),
                timed(lambda: bpy.ops.transform.trackball(value=(-0.3, 0.4))),
            )
            for _ in range(11)
        ]
        turn = turns.begin(context, "VIEW", "VIEWPORT", None)

        def move() -> None:
            turn.apply(context, Drag("VIEW", rng.uniform(0, 70), rng.uniform(0, 70)))
            context.view_layer.update()

        ours, theirs = map(median, zip(*pairs))
        return ours, theirs, milliseconds(move, 11)


def run() -> None:
    for count in (1, 1000, 10000):
        ours, theirs, move = measure(count)
        print(f"{count:6} objects: operation {ours:.1f} ms, trackball {theirs:.1f} ms, one move {move:.1f} ms")
        if count > 1:
            target(f"{ours / theirs:.2f}x the trackball's time (1.5x or less)", ours <= 1.5 * theirs)


def main(_arguments: list[str]) -> int:
    driver.start(run)
    return 0
