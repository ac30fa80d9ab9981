"""Adding a crowd, and using the sidebar and the Pose tool within one."""

from statistics import median
from time import perf_counter

import bpy
from mathutils import Euler, Vector

import humangl_addon
from humangl_addon.core.body.presets import BODIES
from humangl_addon.core.math import cube
from humangl_addon.scene import viewport
from humangl_addon.scene.pose import picking

from .. import driver, stage
from . import milliseconds, target


def bare_loop(count: int, parts: int) -> None:
    """As many objects and cubes, with names in ascending order, which is Blender's fastest case."""
    mesh, link = bpy.data.meshes.new("0"), bpy.context.collection.objects.link
    mesh.from_pydata(cube.CORNERS.tolist(), [], cube.FACES)
    for n in range(count):
        link(parent := bpy.data.objects.new(f"{n:04}", None))
        for part in range(parts):
            name, mesh = f"{n:04} {part:02}", mesh.copy()
            mesh.name = name
            joint, box = bpy.data.objects.new(name, None), bpy.data.objects.new(f"{name} Box", mesh)
            joint.parent, box.parent, parent = parent, joint, joint
            link(joint)
            link(box)
    bpy.context.view_layer.update()


def sidebar_time() -> float:
    """Every panel's own drawing code, with all of them open."""
    spent: dict[str, list[float]] = {}
    for panel in (cls for cls in humangl_addon.CLASSES if issubclass(cls, bpy.types.Panel)):

        def timed(draw: object, name: str) -> object:
            def timed_draw(self: bpy.types.Panel, context: bpy.types.Context) -> None:
                start = perf_counter()
                draw(self, context)
                spent.setdefault(name, []).append(1000 * (perf_counter() - start))

            return timed_draw

        panel.draw = timed(panel.draw, panel.__name__)
    for task in ("PART", "GL", "POSE", "HANDS", "SHAPE", "MOTION", "FILES"):
        driver.show_sidebar(task)
    return sum(map(median, spent.values()))


def time_adding(preset: str, count: int) -> None:
    body = BODIES[preset]
    with driver.in_viewport():
        bare = milliseconds(lambda: bare_loop(count, len(body.parts)), 3, stage.clear)
        ours = milliseconds(lambda: bpy.ops.humangl.add_figure(preset=preset, count=count), 3, stage.clear)
    target(
        f"{count} {body.label}s: {ours:.0f} ms, {ours / bare:.2f}x a bare loop's {bare:.0f} ms (2x or less)",
        ours <= 2 * bare,
    )


def run() -> None:
    for preset, count in (("MANNEQUIN", 100), ("ADULT", 300), ("ADULT", 1000)):
        time_adding(preset, count)

    root = bpy.context.view_layer.objects.active
    stage.select(stage.joints(root)["head"].children[0])
    driver.look(Euler((1.2, 0, 0)).to_quaternion(), (0, 0, 1), 12)
    panel = sidebar_time()
    with driver.in_viewport():
        context, mouse = bpy.context, Vector((driver.region().width / 2, driver.region().height / 2))
        pane = viewport.current(context)
        first = milliseconds(lambda: picking.pick(context, pane, mouse), 1)
        hover = milliseconds(lambda: picking.pick(context, pane, mouse), 11)
        ray = milliseconds(
            lambda: context.scene.ray_cast(context.evaluated_depsgraph_get(), *picking.ray(pane, mouse)), 11
        )
        children = milliseconds(lambda: root.children, 11)
    print(f"among 1,000: panels {panel:.1f} ms, hover {hover:.1f} ms (the first: {first:.0f} ms)")
    print(f"Scene.ray_cast {ray:.1f} ms, Object.children {children:.1f} ms")
    target(
        "panels and a hover cost less than those two, and fit a 60 Hz frame",
        panel + hover < min(ray + children, 1000 / 60),
    )


def main(_arguments: list[str]) -> int:
    driver.start(run)
    return 0
