"""Performing beats again after a mark has moved, against setting the same keys with keyframe_insert."""

from itertools import cycle

import bpy

from humangl_addon.scene.animation import actions
from humangl_addon.scene.directing import auto_rebake
from humangl_addon.scene.keying import beat_strips

from .. import stage
from . import milliseconds, target

# Ten beats of 30 s in all: up some stairs, down again, and back to the start.
LAP = (
    ("WALK", (0, -4, 0.6), 6),
    ("WAIT", None, 1),
    ("TURN", (0, 0, 0), 3),
    ("WALK", (0, 0, 0), 6),
    ("WAIT", None, 1),
    ("RUN", (0, 5, 0), 4),
    ("WAIT", None, 1),
    ("TURN", (0, 0, 0), 3),
    ("WALK", (0, 0, 0), 4.5),
    ("WAIT", None, 0.5),
)


def directed(laps: int, preset: str) -> bpy.types.Object:
    stage.clear()
    stage.add_stairs(-1.8, steps=4, rise=0.15, landing=2)
    root = stage.add(preset=preset)
    with auto_rebake.paused():
        for kind, place, seconds in LAP * laps:
            beat = root.humangl.beats.add()
            beat.kind, beat.seconds, beat.target = kind, seconds, place and stage.add_mark(place)
    bpy.ops.humangl.perform()
    return root


def following_a_mark(root: bpy.types.Object, repeats: int = 5) -> float:
    """From the move to the scene being up to date."""
    mark, sides = root.humangl.beats[0].target, cycle((0.05, -0.05))

    def move() -> None:
        before, mark.location.x = root.humangl.performed, next(sides) + mark.location.x / 2
        bpy.context.view_layer.update()
        assert root.humangl.performed != before
        assert not root.humangl.direction_error, root.humangl.direction_error

    return milliseconds(move, repeats)


def inserting_the_keys_of(root: bpy.types.Object) -> float:
    values: dict[tuple[str, str, int], list[tuple[float, float]]] = {
        (name, curve.data_path, curve.array_index): [point.co[:] for point in curve.keyframe_points]
        for name, joint in stage.joints(root).items()
        for curve in actions.curves_in(beat_strips.strip_of(joint))
    }
    # A whole channel to a call, where all of it has the same frames, as a script would do it.
    channels: dict[tuple[str, str], dict[int, list[tuple[float, float]]]] = {}
    for (name, path, index), keyed in values.items():
        channels.setdefault((name, path), {})[index] = keyed
    preset = root.humangl.preset

    def fresh() -> None:
        stage.clear()
        stage.add(preset=preset)

    def insert() -> None:
        joints = stage.joints(bpy.context.active_object)
        for (name, path), columns in channels.items():
            if len(set(map(len, columns.values()))) == 1:
                for keys in zip(*columns.values()):
                    setattr(joints[name], path, [value for _, value in keys])
                    joints[name].keyframe_insert(path, frame=keys[0][0])
                continue
            for index, keyed in columns.items():
                for frame, value in keyed:
                    getattr(joints[name], path)[index] = value
                    joints[name].keyframe_insert(path, index=index, frame=frame)

    return milliseconds(insert, 3, fresh)


def main(_arguments: list[str]) -> int:
    for preset in ("ADULT", "MANNEQUIN"):
        root = directed(1, preset)
        ours, theirs = following_a_mark(root), inserting_the_keys_of(root)
        print(f"{preset.title()}, ten beats of 30 s: performed in {ours:.0f} ms; keyframe_insert {theirs:.0f} ms")
        target(f"{theirs / ours:.1f}x as fast (5x or more)", theirs >= 5 * ours)
    longer = following_a_mark(directed(4, "MANNEQUIN"), 3)
    target(f"four times the beats take {longer / ours:.1f}x the time (4.4x at most)", longer <= 4.4 * ours)

    root = directed(1, "MANNEQUIN")
    with auto_rebake.paused():
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=708, y_subdivisions=708, size=30)
        bpy.context.view_layer.update()
    first, later = following_a_mark(root, 1), following_a_mark(root)
    print(f"On a million triangles: the first change takes {first:.0f} ms, and each later one {later:.0f} ms")
    target(
        f"a later change takes {later / ours:.1f}x the time that it does without them (2x at most)", later <= 2 * ours
    )
    return 0
