"""Duplicate and Delete of a crowd, against Blender's own on the same objects."""

import bpy

from .. import stage
from . import milliseconds, target

FEW, MANY = 100, 1000
# Ten times the figures, with as much again for a busy machine and its caches.
LINEAR = 2 * MANY / FEW


def measure(count: int) -> dict[str, float]:
    stage.clear()
    bpy.ops.humangl.add_figure(count=count)
    originals = list(bpy.data.objects)
    times = {"Duplicate": milliseconds(bpy.ops.humangl.copy_figure, 1)}
    times["Delete"] = milliseconds(bpy.ops.humangl.delete_figure, 1)
    stage.select(*originals)
    times["Shift+D"] = milliseconds(bpy.ops.object.duplicate, 1)
    print(f"{count} figures: " + ", ".join(f"{name} {time:.0f} ms" for name, time in times.items()), flush=True)
    return times


def main(_arguments: list[str]) -> int:
    few, many = measure(FEW), measure(MANY)
    ratio, growth = many["Duplicate"] / many["Shift+D"], {name: many[name] / few[name] for name in many}
    target(f"Duplicate of {MANY} takes {ratio:.2f}x Shift+D (2x or less)", ratio <= 2)
    print(f"Shift+D takes {growth['Shift+D']:.0f}x the time for 10x the figures")
    for name in ("Duplicate", "Delete"):
        target(f"{name} takes {growth[name]:.0f}x the time for 10x ({LINEAR:.0f}x or less)", growth[name] <= LINEAR)
    return 0
