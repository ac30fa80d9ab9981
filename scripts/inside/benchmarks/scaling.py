"""Every operator that acts on the selected figures, on ten times as many of them.

It needs a window. Without one Blender never empties its queue of notifiers, which it searches for each removal.
"""

from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO

import bpy

from .. import driver, stage
from . import milliseconds, scratch, target

FEW, MANY = 10, 100
MAX_RATIO = 13
ops = bpy.ops.humangl


def standing() -> None:
    pass


def walking() -> None:
    ops.animate(motion="WALK", frame_start=1, frame_end=30)


def directed() -> None:
    ops.add_beat(kind="WALK")


def mannequins() -> None:
    ops.set_body(preset="MANNEQUIN")


def copied_pose() -> None:
    ops.apply_pose(pose="GUARD")
    ops.copy_pose()


def with_camera() -> None:
    stage.add_camera(stage.THREE_QUARTERS, (0, 0, 1), 30)


def with_every_part_selected() -> None:
    ops.select_figure()


# The figures' state, the operator and its options.
CASES: list[tuple[Callable[[], None], str, dict[str, object]]] = [
    (standing, "add_beat", {"kind": "WALK"}),
    (directed, "add_beat", {"kind": "WAIT"}),
    (standing, "add_mark", {"location": (0, -1, 0)}),
    (directed, "add_gesture", {"kind": "WAVE"}),
    (directed, "perform", {}),
    (standing, "animate", {"frame_end": 50}),
    (walking, "animate", {"frame_start": 31, "frame_end": 60}),
    (directed, "animate", {"frame_start": 31, "frame_end": 60}),
    *((state, "set_body", {"preset": "MANNEQUIN"}) for state in (standing, walking, directed)),
    (mannequins, "set_body", {"preset": "ADULT"}),
    *((state, "set_shape", {"shape": "CHILD"}) for state in (standing, walking, directed)),
    *((state, "clear_animation", {}) for state in (walking, directed)),
    *((state, "copy_figure", {}) for state in (walking, directed)),
    *((state, "delete_figure", {}) for state in (walking, directed)),
    *((state, "key_pose", {}) for state in (standing, directed)),
    (standing, "set_colors", {"scheme": "CLAY"}),
    (standing, "select_figure", {}),
    (standing, "apply_pose", {"pose": "SIT"}),
    (copied_pose, "paste_pose", {}),
    *((copied_pose, name, {}) for name in ("flip_pose", "mirror_pose", "reset_pose", "drop_to_floor", "unpin_all")),
    (standing, "look_at", {}),
    (standing, "reach", {"part": "leftHand", "target": (0, 0, 1)}),
    (mannequins, "set_hand", {"pose": "Fist"}),
    (with_every_part_selected, "reset_part", {}),
    (with_every_part_selected, "select_joint", {}),
    (standing, "rotate", {"method": "FIXED", "drag": (50, 0)}),
    (standing, "compare", {}),
    (walking, "make_armature", {}),
    (walking, "export_figure", {"filepath": str(scratch("figures.glb"))}),
    (with_camera, "export_openpose", {"filepath": str(scratch("figures.json"))}),
]


def time_of(count: int, state: Callable[[], None], name: str, options: dict[str, object], repeats: int) -> float:
    def prepare() -> None:
        stage.clear()
        with redirect_stdout(StringIO()):
            ops.add_figure(count=count)
            state()
        bpy.context.view_layer.update()
        driver.tick(2)

    return milliseconds(lambda: getattr(ops, name)(**options), repeats, prepare)


def run(arguments: list[str]) -> None:
    for state, name, options in CASES:
        if not arguments or name in arguments:
            few, many = time_of(FEW, state, name, options, 3), time_of(MANY, state, name, options, 1)
            times = f"{few:.0f} ms for {FEW}, {many:.0f} ms for {MANY}"
            claim = f"{name}, {state.__name__.replace('_', ' ')}: {times}, {many / few:.1f}x ({MAX_RATIO}x at most)"
            target(claim, many <= MAX_RATIO * few)


def main(arguments: list[str]) -> int:
    driver.start(lambda: run(arguments))
    return 0
