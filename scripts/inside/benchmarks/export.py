"""Make Armature and Export, against themselves on a tenth of the walkers and on one walker alone."""

import os
from pathlib import Path

import bpy

from .. import stage
from . import milliseconds, target

FRAMES = 100
# What Walk gives in a new scene. A crowd adds a fixed cost to an export, which weighs more on a shorter clip.
USUAL_FRAMES = 250
ENDINGS = (".glb", ".fbx")


def walkers(count: int, frames: int) -> list[bpy.types.Object]:
    """All selected."""
    stage.clear()
    bpy.data.batch_remove(list(bpy.data.armatures))
    bpy.ops.humangl.add_figure(count=count)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=frames)
    return [obj for obj in bpy.context.scene.objects if not obj.parent]


def export(ending: str, repeats: int) -> float:
    path = str(Path(os.environ["HUMANGL_SCRATCH"], f"walkers{ending}"))
    return milliseconds(lambda: bpy.ops.humangl.export_figure(filepath=path), repeats)


def rebuild() -> None:
    """Blender builds the whole dependency graph again after any data comes or goes, as an export's must."""
    bpy.data.scenes.remove(bpy.data.scenes.new("Empty"))
    bpy.context.view_layer.update()


def main(_arguments: list[str]) -> int:
    every = {}
    for count in (1, 10, 100):
        walkers(count, FRAMES)
        every[count] = {f"Export {ending}": export(ending, 1) for ending in ENDINGS}
        every[count]["Make Armature"] = milliseconds(bpy.ops.humangl.make_armature, 1)
        times = ", ".join(f"{name} {time:.0f} ms" for name, time in every[count].items())
        print(f"{count:3} walkers of {FRAMES} frames: {times}", flush=True)
    for name, time in every[100].items():
        growth = time / every[10][name]
        target(f"{name} takes {growth:.1f}x the time for ten times the walkers (about 10x)", growth < 12)
    for frames in (USUAL_FRAMES, FRAMES):
        one = {}
        for count in (1, 100):
            stage.select(walkers(count, frames)[0])
            one[count] = {ending: export(ending, 5) for ending in ENDINGS}
        print(f"{frames} frames: one rebuild of the scene of 100 takes {milliseconds(rebuild, 3):.0f} ms")
        for ending in ENDINGS:
            alone, among = one[1][ending], one[100][ending]
            print(f"one {ending} among 100 takes {among:.0f} ms, {among / alone:.1f}x its time alone")
    return 0
