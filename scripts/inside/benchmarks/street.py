"""A background crowd against 100 full figures, and their bake against a bare loop that fills as many curves."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import gpu
import numpy as np
from mathutils import Euler

from humangl_addon.core.crowd import loops
from humangl_addon.scene.animation import actions, keyframes

from .. import crowd_sets, driver, stage
from . import milliseconds, target

FIGURES = 100
# A third of the town is buildings.
TOWN_AREA = 5.8  # square metres for each person
OTHER_MOTIONS = (("RUN", False), ("IDLE", False), ("JUMP", False), ("WALK", True))


def clear() -> None:
    stage.clear()
    bpy.data.batch_remove(list(bpy.data.node_groups))
    loops.forget()


def remove_keys() -> None:
    bpy.data.batch_remove(list(bpy.data.actions))
    bpy.context.view_layer.update()


def frame_time(is_drawn: bool = False) -> float:
    frames = count(2)

    def play() -> None:
        bpy.context.scene.frame_set(next(frames))
        if is_drawn:
            driver.region().tag_redraw()
            driver.tick()

    return milliseconds(play, 3 if is_drawn else 31)


def file_megabytes() -> float:
    with TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=f"{folder}/crowd.blend", copy=True, compress=False)
        return Path(folder, "crowd.blend").stat().st_size / 1e6


def bare_bake_time() -> float:
    """Fills the same curves again, with keys that are ready."""
    keyed = {
        obj: [(curve.data_path, curve.array_index, keyframes.read(curve, "co").ravel()) for curve in held]
        for obj in bpy.data.objects
        if (held := actions.curves_of(obj))
    }

    def fill() -> None:
        for obj, columns in keyed.items():
            obj.animation_data.action = bpy.data.actions.new(obj.name)
            for path, index, keys in columns:
                curve = actions.ensure_curve(obj, path, index)
                curve.keyframe_points.add(len(keys) // 2)
                curve.keyframe_points.foreach_set("co", keys)
                curve.keyframe_points.foreach_set("interpolation", np.full(len(keys) // 2, keyframes.LINEAR, np.uint8))
                curve.update()
        bpy.context.view_layer.update()

    return milliseconds(fill, 5, remove_keys)


def bake_time(motion: str, in_place: bool = False) -> float:
    return milliseconds(lambda: bpy.ops.humangl.animate(motion=motion, in_place=in_place), 5, remove_keys)


def unrepeating_bakes() -> Iterator[tuple[str, float]]:
    """Each figure is solved by itself, since no cycle repeats."""
    bpy.context.scene.collection.objects.link(
        road := bpy.data.objects.new("Road", bpy.data.curves.new("Road", "CURVE"))
    )
    line = road.data.splines.new("POLY").points
    line.add(2)
    line.foreach_set("co", (0, 0, 0, 1, 0, -8, 0, 1, 8, -16, 0, 1))
    yield "along a curve", milliseconds(lambda: bpy.ops.humangl.animate(curve=road.name), 1, remove_keys)

    def stand() -> None:
        remove_keys()
        bpy.ops.humangl.animate(motion="IDLE", frame_start=-5, frame_end=0)

    yield "after earlier keys", milliseconds(bpy.ops.humangl.animate, 1, stand)


def crowd_costs(people: int, body: str, is_in_town: bool) -> np.ndarray:
    """Making it, a frame, and its file."""

    def prepare() -> None:
        clear()
        stage.select(*crowd_sets.town((TOWN_AREA * people) ** 0.5) if is_in_town else ())

    making = milliseconds(lambda: bpy.ops.humangl.add_crowd(count=people, body=body), 1, prepare)
    costs = making, frame_time(), file_megabytes()
    kind = f"{body.title()}s {'among buildings' if is_in_town else 'on open ground'}"
    print(f"{people:,} {kind}: made in {making:.0f} ms, a frame in {costs[1]:.1f} ms, {costs[2]:.1f} MB")
    return np.array(costs)


def check_crowds(body: str, is_in_town: bool, frame: float, making: float, max_share: int, max_file: int) -> None:
    """`frame` and `making` are the times of the full figures."""
    many, ours = crowd_costs(100_000, body, is_in_town), crowd_costs(10_000, body, is_in_town)
    print(f"a frame of 10,000 with drawing: {frame_time(is_drawn=True):.0f} ms")
    target(f"a frame of 10,000 takes {ours[1] / frame:.2f}x the figures' (under 0.5x)", ours[1] < frame / 2)
    share = ours[0] / making
    target(
        f"making them takes {share:.2f}x adding and animating the figures ({max_share}x or less)", share <= max_share
    )
    target(f"their file is {ours[2]:.1f} MB, uncompressed (under {max_file})", ours[2] < max_file)
    for name, ratio in zip(("to make", "for a frame", "in a file"), many / ours):
        target(f"100,000 cost {ratio:.1f}x as much {name} (12x or less)", ratio <= 12)


def run() -> None:
    driver.look(Euler((1.0, 0, 0.4)).to_quaternion(), (0, 0, 1), 200)
    with driver.in_viewport():
        adding = milliseconds(lambda: bpy.ops.humangl.add_figure(count=FIGURES, variety=True), 1, clear)
        for motion, in_place in OTHER_MOTIONS:
            ratio = bake_time(motion, in_place) / bare_bake_time()
            print(f"{motion.title()}{' in place' * in_place} bakes in {ratio:.1f}x a bare loop's time")
        for case, time in unrepeating_bakes():
            print(f"Walk {case} bakes in {time / bare_bake_time():.1f}x a bare loop's time")
        baking = bake_time("WALK")
        frame, drawn, bare = frame_time(), frame_time(is_drawn=True), bare_bake_time()
        print(f"{FIGURES} figures: added in {adding:.0f} ms, baked in {baking:.0f} ms, a frame in {frame:.1f} ms")
        print(f"a frame of the figures with drawing: {drawn:.0f} ms, by {gpu.platform.renderer_get()}")
        check_crowds("MANNEQUIN", True, frame, adding + baking, max_share=2, max_file=40)
        check_crowds("ADULT", False, frame, adding + baking, max_share=1, max_file=20)
    print(f"the figures' bake takes {baking / bare:.1f}x a bare loop's {bare:.0f} ms")


def main(_arguments: list[str]) -> int:
    driver.start(run)
    return 0
