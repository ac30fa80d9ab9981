"""Reading a BVH file, retargeting it and keying it on a figure, against Blender's importer alone."""

import os
import random
import sys
import tracemalloc
from pathlib import Path

import bpy

from .. import stage
from . import fresh_figure, milliseconds, target

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests"))
from bvh_writer import Family, text


def main(_arguments: list[str]) -> int:
    path = Path(os.environ["HUMANGL_SCRATCH"], "long.bvh")
    # A small skeleton at the scene's own rate is the least favourable case: every frame is keyed.
    header, rows = text(Family(fps=24, seconds=999 / 24), random.Random(0)).split("Frames: 1000\n")
    frame_time, rows = rows.split("\n", 1)

    def ours() -> None:
        bpy.ops.humangl.import_bvh(filepath=str(path))

    costs = {}
    for count in (1000, 3000, 30000):
        path.write_text(f"{header}Frames: {count}\n{frame_time}\n{rows * (count // 1000)}", "utf-8")
        time = milliseconds(ours, 7, fresh_figure)
        theirs = milliseconds(lambda: bpy.ops.import_anim.bvh(filepath=str(path)), 3, stage.clear)
        tracemalloc.start()
        milliseconds(ours, 1)
        costs[count] = time, tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{count:6} frames: {time:.0f} ms, peak {costs[count][1]:.0f} MB; Blender's importer {theirs:.0f} ms")
        target(f"{theirs / time:.1f}x as fast (3x or more)", theirs >= 3 * time)
    time, memory = (large / small for large, small in zip(costs[30000], costs[3000]))
    target(
        f"ten times the frames take {time:.1f}x the time and {memory:.1f}x the memory (about 10x)",
        max(time, memory) < 11,
    )
    return 0
