"""Duplicate of a crowd against Shift+D, and how it and Delete grow."""

import bpy

from .. import stage
from . import milliseconds, target

FEW, MANY = 100, 1000
# Ten times the figures, with as much again for a busy machine and its caches.
LINEAR = 2 * MANY / FEW


def measure(count: int) -> dict[str, float]:
    def crowd() -> None:
        stage.clear()
        bpy.ops.humangl.add_figure(count=count)
        stage.select(*bpy.data.objects)

    # Delete takes the whole crowd: for each object that it frees, Blender walks all those that remain.
    actions = {
        "Duplicate": bpy.ops.humangl.copy_figure,
        "Shift+D": bpy.ops.object.duplicate,
        "Delete": bpy.ops.humangl.delete_figure,
    }
    times = {name: milliseconds(action, 1, crowd) for name, action in actions.items()}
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
