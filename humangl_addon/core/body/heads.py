"""Measures a body's height in heads, and finds the shape that has a given number of them."""

from collections.abc import Mapping

from ..math.arrays import Scales
from .body import Body
from .humanoid import HEAD
from .proportions import Shape, sizes_for, standing_height

MIN_HEADS = 2.5
MAX_HEADS = 9.0
# Wider than a default body needs, so that the whole range is in reach with a large or a small Head Size too.
STATURE_RANGE = (-2.0, 4.0)
BISECTION_STEPS = 20


def heads_of(body: Body, shape: Shape, sizes: Mapping[str, Scales]) -> float:
    return standing_height(body, sizes, shape) / float(sizes[body.part_for(HEAD)][2])


def with_heads(body: Body, shape: Shape, heads: float, resized: Mapping[str, Scales]) -> Shape:
    """Returns the shape with the stature that comes nearest to this many heads.

    `resized` has the factors by which the user has resized single parts.
    """
    low, high = STATURE_RANGE
    for _ in range(BISECTION_STEPS):
        shape = shape._replace(stature=(low + high) / 2)
        sizes = {name: size * resized.get(name, 1) for name, size in sizes_for(body, shape).items()}
        low, high = (shape.stature, high) if heads_of(body, shape, sizes) < heads else (low, shape.stature)
    return shape
