"""Scenes for two: what a change bakes again, and how the time grows with the number of figures."""

from math import cos, pi, sin

import bpy

from humangl_addon.scene.directing import auto_rebake, beat_baking

from .. import furniture, stage
from . import milliseconds, target

ops = bpy.ops.humangl
MAX_RATIO = 13


def pairs(count: int) -> list[bpy.types.Object]:
    """Each pair has its own table. One picks up a mug, they shake hands, the mug is given, and they walk off."""
    stage.clear()
    roots = []
    for x in range(0, 6 * count, 6):
        furniture.add_table((x, -2.5, 0), 0, (1, 0.7))
        mug, giver, taker = furniture.add_mug((x, -2.35, 0.75)), stage.add((x, 0, 0)), stage.add((x + 2, -1, 0))
        stage.select(giver)
        for kind, other in (("PICK_UP", mug), ("SHAKE_HANDS", taker), ("GIVE", taker), ("WALK_WITH", taker)):
            ops.add_beat(kind=kind, target=other.name)
        roots += [giver, taker]
    stage.select(*roots)
    return roots


def crossing(count: int) -> None:
    """The figures stand in a ring, and each walks through its middle to the other side."""
    stage.clear()
    places = [(6 * cos(2 * pi * number / count), 6 * sin(2 * pi * number / count), 0) for number in range(count)]
    roots = [stage.add(place) for place in places]
    with auto_rebake.paused():
        for root, (x, y, _) in zip(roots, places):
            beat = root.humangl.beats.add()
            beat.kind, beat.target = "WALK", stage.add_mark((-1.3 * x, -1.3 * y, 0))
    stage.select(*roots)


def main(_arguments: list[str]) -> int:
    times = []
    for count in (1, 10):
        roots = pairs(count)
        times.append(milliseconds(ops.perform, 3))
        assert not any(root.humangl.direction_error for root in roots)
    few, many = times
    claim = f"{few:.0f} ms for 2 figures, {many:.0f} ms for 20, {many / few:.1f}x ({MAX_RATIO}x at most)"
    target(f"pairs: {claim}", many <= MAX_RATIO * few)

    baked, perform = [], beat_baking.perform
    beat_baking.perform = lambda scheduler, figure, *others: (
        baked.append(figure.root),
        perform(scheduler, figure, *others),
    )[1]
    change = milliseconds(lambda: setattr(roots[0].humangl.beats[0], "seconds", 6), 1)
    beat_baking.perform = perform
    target(f"a change to one of 20 figures bakes {len(baked)}, in {change:.0f} ms", set(baked) == set(roots[:2]))

    times = []
    for count in (2, 20):
        crossing(count)
        times.append(milliseconds(ops.perform, 1 if count > 2 else 3))
    few, many = times
    print(f"all crossing at one point: {few:.0f} ms for 2 figures, {many:.0f} ms for 20, {many / few:.0f}x")
    return 0
