"""The peak memory of the largest bake, against a bare loop that makes the same keys. Each has its own process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np

from humangl_addon.scene.animation import actions

from .. import stage
from . import target

FIGURES, FRAMES = 5, 100_000


def bake() -> list[list[int]]:
    """Returns how many keys each curve of each joint has."""
    bpy.ops.humangl.add_figure(count=FIGURES)
    bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=FRAMES)
    return [[len(curve.keyframe_points) for curve in actions.curves_of(obj)] for obj in bpy.data.objects]


def bare_loop(counts: list[list[int]]) -> None:
    channels = [(path, index) for path in ("rotation_quaternion", "location") for index in range(4)]
    for lengths in filter(None, counts):
        bpy.context.collection.objects.link(obj := bpy.data.objects.new("Joint", None))
        obj.animation_data_create().action = bpy.data.actions.new("Action")
        for channel, length in zip(channels, lengths):
            points = actions.ensure_curve(obj, *channel).keyframe_points
            points.add(length)
            points.foreach_set("co", np.arange(length, dtype=np.float32).repeat(2))
    # To play keys, Blender makes a copy of them.
    print(f"the bare loop before it plays: {peak_gigabytes():.2f} GB")
    bpy.context.view_layer.update()


def peak_gigabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def main(arguments: list[str]) -> int:
    if sys.platform == "win32":
        print("Skipped: Python cannot read the peak memory on Windows.")
        return 0
    path = Path(os.environ["HUMANGL_SCRATCH"]) / "memory.json"
    if not arguments:
        # The wheel is a Python, which is not among its own arguments.
        command = [bpy.app.binary_path, *sys.argv[1:]] if bpy.app.binary_path else [sys.executable, *sys.argv]
        return max(subprocess.run([*command, side]).returncode for side in ("ours", "bare"))
    stage.clear()
    if arguments == ["ours"]:
        path.write_text(json.dumps([bake(), peak_gigabytes()]), "utf-8")
        return 0
    counts, ours = json.loads(path.read_text("utf-8"))
    bare_loop(counts)
    bare = peak_gigabytes()
    print(f"{FIGURES} figures, {FRAMES:,} frames, {sum(map(sum, counts)):,} keys: {ours:.2f} GB; bare {bare:.2f} GB")
    target(f"{ours / bare:.2f}x a bare loop's memory (1.2x or less)", ours <= 1.2 * bare)
    return 0
