"""A whole operation and one mouse move, against Blender's trackball. The scene's update is included."""

import random
from collections.abc import Callable
from math import isqrt
from statistics import median
from time import perf_counter

import bmesh
import bpy

from humangl_addon.core.rotate.drag import Drag
from humangl_addon.scene.rotate import turns

from .. import driver, stage
from . import target


def timed(action: Callable[[], object]) -> float:
    start = perf_counter()
    action()
    bpy.context.view_layer.update()
    return 1000 * (perf_counter() - start)


def race() -> tuple[float, float, float]:
    """On the selection: our operation, the trackball, and one move of a drag."""
    rng, context = random.Random(0), bpy.context

    def once() -> tuple[float, float, float]:
        ours = timed(lambda: bpy.ops.humangl.rotate(drag=(40, 30)))
        theirs = timed(lambda: bpy.ops.transform.trackball(value=(-0.3, 0.4)))
        turn = turns.begin(context, "VIEW", "VIEWPORT", None)
        drag = Drag("VIEW", rng.uniform(0, 70), rng.uniform(0, 70))
        return ours, theirs, timed(lambda: turn.apply(context, drag))

    # In turns, so that a slow moment of the machine hits all.
    ours, theirs, move = map(median, zip(*(once() for _ in range(11))))
    return ours, theirs, move


def on_objects(count: int) -> tuple[float, float, float]:
    stage.clear()
    rng = random.Random(0)
    for _ in range(count):
        obj = bpy.data.objects.new("Thing", None)
        obj.location, obj.rotation_euler = ([rng.uniform(-3, 3) for _ in range(3)] for _ in range(2))
        bpy.context.scene.collection.objects.link(obj)
    with driver.in_viewport():
        bpy.ops.object.select_all(action="SELECT")
        return race()


class Stopwatch(bpy.types.Operator):
    """Sees each mouse move before a drag does. The scene's update stops the clock, so drawing is left out."""

    bl_idname, bl_label, bl_options = "wm.stopwatch", "Stopwatch", {"MODAL_PRIORITY"}
    started = stopped = 0.0

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.modal_handler_add(self)
        bpy.app.handlers.depsgraph_update_post.append(lambda *_: setattr(Stopwatch, "stopped", perf_counter()))
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            Stopwatch.started = perf_counter()
        return {"PASS_THROUGH"}


def live_drag(start_drag: Callable[[], object]) -> tuple[float, float]:
    """The start, which includes the first move, and the median of the later moves."""
    with driver.in_viewport():
        start = timed(start_drag)
    driver.tick()
    times = []
    for _ in range(6):
        driver.move_by(5, 3)
        # Blender updates the scene after its timers, which drive us.
        driver.tick()
        times.append(1000 * (Stopwatch.stopped - Stopwatch.started))
    driver.tap("ESC")
    assert min(times) > 0, f"a move did not update the scene: {times}"
    return start + times[0], median(times[1:])


def edit_grid(count: int) -> None:
    stage.clear()
    bpy.utils.register_class(Stopwatch)
    with driver.in_viewport():
        bpy.ops.wm.stopwatch("INVOKE_DEFAULT")
        # Out of sight, which spares a software renderer.
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=isqrt(count), y_subdivisions=isqrt(count), location=(0, 0, 500))
        bpy.context.space_data.overlay.show_overlays = False
        bpy.ops.object.mode_set(mode="EDIT")
    driver.move(driver.middle())


def select_patch_proportionally() -> None:
    """About 38% of the grid is then inside the circle."""
    with driver.in_viewport():
        bpy.ops.mesh.select_all(action="DESELECT")
    mesh = bmesh.from_edit_mesh(bpy.context.object.data)
    for vertex in mesh.verts:
        vertex.select = vertex.co.length < 0.1
    mesh.select_flush_mode()
    settings = bpy.context.scene.tool_settings
    settings.use_proportional_edit, settings.proportional_distance = True, 0.6


def race_on_vertices(title: str) -> tuple[float, float]:
    """Returns our time over the trackball's, for the start and for one move."""
    ours, theirs = [], []
    for _ in range(5):
        ours.append(live_drag(lambda: bpy.ops.humangl.rotate("INVOKE_DEFAULT", begin="NOW")))
        theirs.append(live_drag(lambda: bpy.ops.transform.trackball("INVOKE_DEFAULT")))
    (start, move), (their_start, their_move) = (map(median, zip(*times)) for times in (ours, theirs))
    print(f"{title}: start {start:.0f} ms against {their_start:.0f}, one move {move:.1f} ms against {their_move:.1f}")
    return start / their_start, move / their_move


def run() -> None:
    for count in (1, 1000, 10000):
        ours, theirs, move = on_objects(count)
        print(f"{count:6} objects: operation {ours:.1f} ms, trackball {theirs:.1f} ms, one move {move:.1f} ms")
        if count > 1:
            limit = 0.9 if count == 10000 else 1.5
            target(f"{ours / theirs:.2f}x the trackball's time ({limit}x or less)", ours <= limit * theirs)
    edit_grid(100000)
    move = race_on_vertices("100000 vertices")[1]
    target(f"{move:.2f}x the trackball's time for a move (1.0x or less)", move <= 1)
    select_patch_proportionally()
    for is_connected in (False, True):
        bpy.context.scene.tool_settings.use_proportional_connected = is_connected
        start, move = race_on_vertices("Connected Only" if is_connected else "Proportional")
        target(f"{start:.2f}x the trackball's time to start (1.0x or less)", start <= 1)
        target(f"{move:.2f}x the trackball's time for a move (1.0x or less)", move <= 1)


def main(_arguments: list[str]) -> int:
    driver.start(run)
    return 0
