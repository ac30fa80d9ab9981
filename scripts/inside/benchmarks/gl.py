"""Time per frame of the batched path, the reference and Blender's own drawing, with every figure moving."""

import bpy
import gpu
import numpy as np
from mathutils import Euler, Matrix

from humangl_addon.draw import gl_path, gpu_state
from humangl_addon.scene import figure_cache
from humangl_addon.scene.figure import figures
from humangl_addon.scene.figure_editing import copy_and_delete

from .. import driver, stage
from . import milliseconds, target

WIDTH, HEIGHT = 1024, 640


def measure(count: int) -> dict[str, float]:
    stage.clear()
    with driver.in_viewport():
        roots = [stage.add()]
    while len(roots) < count:
        roots += copy_and_delete.duplicate(
            figures.figures_of(roots[: count - len(roots)]), bpy.context.scene, lambda _: None
        )
    side = int(np.ceil(count**0.5))
    for number, root in enumerate(roots):
        root.location = (number % side * 2, number // side * 2, 0)
    spines = [obj for obj in bpy.data.objects if obj.type == "EMPTY" and obj.humangl.part == "spine"]
    driver.look(Euler((1.1, 0, 0)).to_quaternion(), (side - 1, side - 1, 1), 3 * side + 2)
    context, view, target_image = bpy.context, driver.region().data, gpu.types.GPUOffScreen(WIDTH, HEIGHT)

    def move() -> None:
        for joint in spines:
            joint.rotation_quaternion.x += 0.02
        context.view_layer.update()

    def ours(draw: object, *more: object) -> None:
        with (
            target_image.bind(),
            gpu.matrix.push_pop(),
            gpu.matrix.push_pop_projection(),
            gpu_state.state("LESS_EQUAL", True),
        ):
            gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 1), depth=1)
            gpu.matrix.load_matrix(view.view_matrix @ Matrix.Translation((-max(2, 2 * side - 1.2), 0, 0)))
            gpu.matrix.load_projection_matrix(view.window_matrix)
            cache = figure_cache.for_scene(context.scene)
            draw(cache, "BESIDE", "NESTED", cache.visible(context, context.space_data), *more)
            # Reading a pixel waits for the drawing to finish.
            gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")

    def blenders() -> None:
        target_image.draw_view3d(
            context.scene, context.view_layer, context.space_data, context.region, view.view_matrix, view.window_matrix
        )
        with target_image.bind():
            gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")

    none_differ = np.zeros(17 * count, bool)
    with driver.in_viewport():
        return {
            "batched": milliseconds(lambda: ours(gl_path.draw_batched), 7, move),
            "still": milliseconds(lambda: ours(gl_path.draw_batched), 7),
            "reference": milliseconds(lambda: ours(gl_path.draw_reference, none_differ), 7, move),
            "blender": milliseconds(blenders, 7, move),
        }


def run() -> None:
    driver.area().spaces.active.overlay.show_overlays = False
    print(f"Blender {bpy.app.version_string}, drawn by {gpu.platform.renderer_get()}")
    results = {count: measure(count) for count in (1, 100, 1000)}
    for count, times in results.items():
        print(f"{count:5} figures: " + ", ".join(f"{name} {ms:.1f} ms" for name, ms in times.items()))
    ratio, growth = (
        results[1000]["reference"] / results[1000]["batched"],
        results[1000]["batched"] / results[100]["batched"],
    )
    target(f"at 1,000, batched is {ratio:.1f}x as fast as the reference (2x or more)", ratio >= 2)
    target(f"ten times the figures take {growth:.1f}x the time (10x or less)", growth <= 10)


def main(_arguments: list[str]) -> int:
    driver.start(run)
    return 0
