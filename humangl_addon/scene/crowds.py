"""Adds one figure or many, spaced out and varied."""

from collections.abc import Callable
from math import ceil, sqrt
from random import Random

from bpy.types import Collection, Object

from ..core import looks
from ..core.bodies import BODIES
from ..core.layout import Shape
from . import building
from .figures import Figure
from .materials import Paints

MOST_FIGURES = 2000
# Copying is much faster than building, so a large crowd repeats this many people.
MOST_STRANGERS = 48
SPACING = 0.8  # of the height


def add(
    collection: Collection,
    preset: str,
    pivots: str,
    height: float,
    count: int,
    seed: int,
    progress: Callable[[int], None],
) -> list[Object]:
    """Returns the roots, in rows around the origin."""
    body, random, paints = BODIES[preset], Random(seed), Paints()
    if count == 1:
        return [building.build(collection, preset, pivots, Shape(height), body.colors(body.palette), paints).root]
    columns, gap = ceil(sqrt(count)), SPACING * height
    strangers: list[Figure] = []
    roots = []
    for number in range(count):
        if number < MOST_STRANGERS:
            strangers.append(building.build(collection, preset, pivots, *looks.stranger(body, height, random), paints))
        root = strangers[number].root if number < MOST_STRANGERS else _copy(random.choice(strangers), collection)
        row, column = divmod(number, columns)
        x, y = column - (columns - 1) / 2, row - (ceil(count / columns) - 1) / 2
        root.location = ((x + random.uniform(-0.1, 0.1)) * gap, (y + random.uniform(-0.1, 0.1)) * gap, 0)
        roots.append(root)
        progress(number)
    return roots


def _copy(figure: Figure, collection: Collection) -> Object:
    """`lifecycle.duplicate` without the checks that a new figure does not need."""
    copies: dict[Object | None, Object] = {}
    link = collection.objects.link
    for member in figure.members:
        copy = copies[member] = member.copy()
        copy.parent = copies.get(member.parent)
        link(copy)
    return copies[figure.root]
