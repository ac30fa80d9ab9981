"""Baking a walk, against setting the same keys with keyframe_insert."""

import bpy

from humangl_addon.scene.animation import actions

from .. import stage
from . import fresh_figure, milliseconds, target

FRAMES = 1000


def main(_arguments: list[str]) -> int:
    ours = milliseconds(
        lambda: bpy.ops.humangl.animate(motion="WALK", frame_start=1, frame_end=FRAMES), 7, fresh_figure
    )
    values: dict[tuple[str, str], list[list[float]]] = {}
    for name, joint in stage.joints(bpy.context.active_object).items():
        for curve in actions.curves_of(joint):
            values.setdefault((name, curve.data_path), []).append([point.co.y for point in curve.keyframe_points])

    def insert_one_by_one() -> None:
        joints = stage.joints(bpy.context.active_object)
        for (name, path), columns in values.items():
            for frame, value in enumerate(zip(*columns), 1):
                setattr(joints[name], path, value)
                joints[name].keyframe_insert(path, frame=frame)

    theirs = milliseconds(insert_one_by_one, 3, fresh_figure)
    print(f"{FRAMES} frames: baked in {ours:.0f} ms, the motion's maths included; keyframe_insert {theirs:.0f} ms")
    target(f"{theirs / ours:.1f}x as fast (10x or more)", theirs >= 10 * ours)
    return 0
