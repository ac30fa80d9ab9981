"""Seeded scenes of two to four figures, with a door, furniture, props, cues and shared beats."""

from random import Random
from typing import NamedTuple

import bpy
import numpy as np

from humangl_addon.scene.directing import auto_rebake
from inside import furniture
from inside.stage import add_block
from support import add, empty, select

ops = bpy.ops.humangl


class Scene(NamedTuple):
    roots: list
    props: list
    furniture: list
    # For each prop that is put down at the end, the height of its surface.
    rests: dict


def beat(root, kind, target=None, **options):
    select(root)
    ops.add_beat(kind=kind, target=target.name if target else "", **options)


def build(seed, names="ABCD", is_reversed=False):
    """The names and the order in which the figures are baked must make no difference."""
    random = Random(seed)
    spots = [
        (x + random.uniform(-0.25, 0.25), y + random.uniform(-0.25, 0.25), 0)
        for x in (-3, -1, 1, 3)
        for y in (-2.4, 0, 2.4)
    ]
    random.shuffle(spots)
    height = random.uniform(0.45, 0.95)
    table = furniture.add_table(spots.pop(), random.uniform(0, 3), (0.9, 0.6), height)
    shelf, chair = (
        furniture.add_table(spots.pop(), random.uniform(0, 3), (0.7, 0.5), 0.7),
        furniture.add_chair(spots.pop(), random.uniform(0, 6)),
    )
    on_the_floor = random.random() < 0.3
    place = spots.pop() if on_the_floor else (*table.location[:2], height)
    is_large = random.random() < 0.25
    prop = (
        furniture.add_piece("Box", place, random.uniform(0, 3), [((-0.16, -0.12, 0), (0.16, 0.12, 0.22))])
        if is_large
        else furniture.add_mug(place)
    )
    count, has_door = random.randint(2, 4), random.random() < 0.4
    roots = []
    for number in range(count):
        start = (random.uniform(-1, 1), 6, 0) if has_door and not number else spots.pop()
        roots.append(
            add(start, preset=random.choice(["MANNEQUIN", "ADULT", "ADULT"]), height=random.uniform(1.3, 1.95))
        )
        roots[-1].name, roots[-1].rotation_euler.z = names[number], random.uniform(0, 6)
    first, second, *others = roots
    for root in roots:
        root.humangl.auto_perform = False
    if has_door:
        add_block("Wall", (-30, 4.2, 0), (-0.45, 4.3, 2.4)), add_block("Wall", (0.45, 4.2, 0), (30, 4.3, 2.4))
        beat(first, "OPEN", furniture.add_door((-0.44, 4.22, 0), 0))
    beat(first, "PICK_UP", prop)
    if sits := random.random() < 0.5:
        beat(second, "SIT", chair)
    beat(second, "WAIT", first, cue=len(first.humangl.beats))
    if sits and random.random() < 0.5:
        beat(second, "STAND")
    if not is_large:
        beat(first, "SHAKE_HANDS", second)
    beat(first, "GIVE", second)
    if random.random() < 0.5:
        beat(first, "WALK_WITH", second)
        beat(first, "WALK", empty("Mark", location=spots.pop()))
    beat(second, "PUT_DOWN", shelf)
    for root in others:
        beat(root, random.choice(["WALK", "WALK", "RUN"]), empty("Mark", location=spots.pop()))
        beat(root, *random.choice([("WALK", first), ("TURN", second), ("WAIT", first)]))
    if len(others) == 2:
        beat(others[0], "SHAKE_HANDS", others[1])
    with auto_rebake.paused():
        for root in roots:
            root.humangl.auto_perform = True
    for group in [[root] for root in roots[::-1]] if is_reversed else [roots]:
        select(*group)
        ops.perform()
    return Scene(roots, [prop], [table, shelf, chair], {prop: 0.7})


def move_things(scene, seed):
    random = Random(seed)
    table = scene.furniture[0]
    for obj in scene.furniture:
        shift = np.array([random.uniform(-0.15, 0.15), random.uniform(-0.15, 0.15), 0])
        for each in (obj, *(prop for prop in scene.props if obj is table and prop.location.z)):
            each.location = np.array(each.location) + shift
