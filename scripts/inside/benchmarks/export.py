"""Make Armature and Export, against themselves on a tenth of the walkers and on one walker alone."""

import os
from pathlib import Path

import bpy

from .. import stage
from . import milliseconds, target

FRAMES = 100


def walkers(count: int) -> list[bpy.types.Object]:
    """All selected."""
    stage.clear()
    bpy.data.batch_remove(list(bpy.data.armatures))
    bpy.ops.humangl.add_figure(count=count)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=FRAMES)
    return [obj for obj in bpy.context.scene.objects if not obj.parent]


def export(ending: str, repeats: int) -> float:
    path = str(Path(os.environ["HUMANGL_SCRATCH"], f"walkers{ending}"))
    return milliseconds(lambda: bpy.ops.humangl.export_figure(filepath=path), repeats)


def rebuild() -> None:
    """Blender builds the whole dependency graph again after any data comes or goes, as an export's must."""
    bpy.data.scenes.remove(bpy.data.scenes.new("Empty"))
    bpy.context.view_layer.update()


def main(_arguments: list[str]) -> int:
    endings, one, every = (".glb", ".fbx"), {}, {}
    for count in (1, 10, 100):
        roots = walkers(count)
        stage.select(roots[0])
        one[count] = {ending: export(ending, 3) for ending in endings}
        print(f"{count:3} walkers: one rebuild of the scene takes {milliseconds(rebuild, 3):.0f} ms")
        stage.select(*roots)
        every[count] = {f"Export {ending}": export(ending, 1) for ending in endings}
        every[count]["Make Armature"] = milliseconds(bpy.ops.humangl.make_armature, 1)
        times = ", ".join(f"{name} {time:.0f} ms" for name, time in every[count].items())
        print(f"{count:3} walkers of {FRAMES} frames: {times}", flush=True)
    for name, time in every[100].items():
        growth = time / every[10][name]
        target(f"{name} takes {growth:.1f}x the time for ten times the walkers (about 10x)", growth < 12)
    for ending in endings:
        alone, among = one[1][ending], one[100][ending]
        claim = f"one {ending} among 100 walkers takes {among:.0f} ms, {among / alone:.1f}x its time alone (2x or less)"
        target(claim, among <= 2 * alone)
    return 0
