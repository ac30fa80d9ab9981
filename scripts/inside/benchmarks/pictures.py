"""Import OpenPose against one second for a person, and Export Picture against a small Cycles render."""

from functools import partial

import bpy

from .. import stage
from . import milliseconds, scratch, target


def main(_arguments: list[str]) -> int:
    stage.clear()
    stage.add(preset="MANNEQUIN")
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 0.9), 6)
    points, times = str(scratch("pose.json")), []
    for pose in ("STAND", "KICK", "GUARD", "THINKER", "CROSS-LEGGED", "HUG_KNEES"):
        bpy.ops.humangl.apply_pose(pose=pose)
        milliseconds(partial(bpy.ops.humangl.export_openpose, filepath=points), 1)
        times.append(milliseconds(partial(bpy.ops.humangl.import_openpose, filepath=points), 3))
    target(f"One person with hands: {min(times):.0f} to {max(times):.0f} ms (under 1,000)", max(times) < 1000)

    bpy.ops.humangl.apply_pose(pose="KICK")
    export = partial(bpy.ops.humangl.export_picture, filepath=str(scratch("a.png")), overwrite=True)
    passes = {"LINES", "SHADED", "DEPTH", "NORMAL", "OPENPOSE"}
    ours = milliseconds(partial(export, passes=passes, width=1920, height=1080), 3)
    cycles = milliseconds(partial(stage.render, str(scratch("render.png")), 1920, 1080, samples=1), 1)
    print(f"Five passes at 1920 × 1080: {ours:.0f} ms, {ours / cycles:.2f}x a Cycles render with one sample")
    return 0
