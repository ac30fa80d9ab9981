"""Duplicate of a crowd against Shift+D, and Delete against a bare `batch_remove`."""

import bpy

from .. import stage
from . import milliseconds, target

FEW, MANY = 100, 300


def remove_all() -> None:
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.data.batch_remove(list(bpy.data.meshes))
    bpy.context.view_layer.update()


def measure(count: int) -> dict[str, float]:
    def crowd() -> None:
        # Far quicker than removing the last crowd.
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.humangl.add_figure(count=count)
        stage.select(*bpy.data.objects)
        bpy.context.view_layer.update()

    # Delete takes the whole crowd: for each object that it frees, Blender walks all those that remain.
    actions = {
        "Duplicate": bpy.ops.humangl.copy_figure,
        "Shift+D": bpy.ops.object.duplicate,
        "Delete": bpy.ops.humangl.delete_figure,
        "batch_remove": remove_all,
    }
    times = {name: milliseconds(action, 1, crowd) for name, action in actions.items()}
    print(f"{count} figures: " + ", ".join(f"{name} {time:.0f} ms" for name, time in times.items()), flush=True)
    for ours, peer in (("Duplicate", "Shift+D"), ("Delete", "batch_remove")):
        ratio = times[ours] / times[peer]
        target(f"{ours} of {count} takes {ratio:.2f}x {peer} (2x or less)", ratio <= 2)
    return times


def main(_arguments: list[str]) -> int:
    few, many = measure(FEW), measure(MANY)
    ours, peer = (many[name] / few[name] for name in ("Duplicate", "Shift+D"))
    target(f"from {FEW} to {MANY}, Duplicate grows {ours:.1f}x and Shift+D {peer:.1f}x (no more than it)", ours <= peer)
    return 0
