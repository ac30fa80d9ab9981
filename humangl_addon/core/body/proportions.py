"""Computes the rest positions of a body's joints and boxes, for any proportions and sizes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from ..math.arrays import LocalVectors, ModelVectors, Scales, Vectors
from .body import Body, Part
from .surfaces import Triple


class Shape(NamedTuple):
    """The height in metres, and the sliders that change the body's proportions. The defaults change nothing."""

    height: float
    build: float = 1.0
    shoulder_width: float = 1.0
    hip_width: float = 1.0
    head_size: float = 1.0
    arm_length: float = 1.0
    leg_length: float = 1.0
    waist: float = 1.0
    muscle: float = 1.0
    weight: float = 1.0
    bust: float = 0.0  # from 0 to 1
    age: float = 30.0  # years
    arm_gap: float = 0.0  # from 0 to 1
    # This sets the height in heads. With no other change, −1 gives about 2.5 heads, and 1 gives about 9.
    stature: float = 0.0


@dataclass(frozen=True)
class RestPlacement:
    """A part in the rest pose. `joint` is relative to the parent's joint, and the box's `offset` to its own joint."""

    joint: LocalVectors
    offset: LocalVectors
    size: Scales


def sizes_for(body: Body, shape: Shape) -> dict[str, Scales]:
    """Returns the box sizes in metres. The body is `shape.height` tall, even with longer legs or a larger head."""
    sizes = {
        name: np.array([prod(getattr(shape, s) for s in names.split()) for names in part.sliders]) * part.size * scale
        for (name, part), scale in zip(body.parts.items(), _trait_effects(body, shape)[0])
    }
    height = standing_height(body, sizes, shape)
    return {name: size * (shape.height / height) for name, size in sizes.items()}


def standing_height(body: Body, sizes: Mapping[str, Scales], shape: Shape) -> float:
    return float(max(centre[2] + sizes[name][2] / 2 for name, centre in _standing_centres(body, sizes, shape).items()))


def places_for(body: Body, sizes: Mapping[str, Scales], pivots: str, shape: Shape) -> dict[str, RestPlacement]:
    offsets = {name: box_offset(part, sizes[name], pivots) for name, part in body.parts.items()}
    joints = {name: centre - offsets[name] for name, centre in _standing_centres(body, sizes, shape).items()}
    return {
        name: RestPlacement(joints[name] - (joints[part.parent] if part.parent else 0), offsets[name], sizes[name])
        for name, part in body.parts.items()
    }


def box_offset(part: Part, size: Scales, pivots: str) -> LocalVectors:
    """Returns the box's centre relative to its joint. It is zero unless the part pivots at the joint."""
    # Adding 0 turns −0.0 into 0.0.
    return -_in_unit_cube(part, part.joint) * size + 0 if pivots == "JOINT" else np.zeros(3)


def _standing_centres(body: Body, sizes: Mapping[str, Scales], shape: Shape) -> dict[str, ModelVectors]:
    """Returns the box centres. Each box touches its parent as in the table, and the lowest sole is on the floor."""
    centres: dict[str, ModelVectors] = {}
    for (name, part), shift in zip(body.parts.items(), _trait_effects(body, shape)[1]):
        if part.parent is None:
            centres[name] = np.zeros(3)
        else:
            contact = part.contact or part.joint
            in_parent = _in_unit_cube(body.parts[part.parent], contact) + shift
            on_parent = centres[part.parent] + in_parent * sizes[part.parent]
            centres[name] = on_parent - _in_unit_cube(part, contact) * sizes[name]
    floor = np.array([0, 0, min(centres[name][2] - sizes[name][2] / 2 for name in body.soles)])
    return {name: centre - floor for name, centre in centres.items()}


@lru_cache(maxsize=16)
def _trait_effects(body: Body, shape: Shape) -> tuple[Scales, Vectors]:
    """Returns a row for each part: the factors on its size, and its shift in its parent's unit cube."""
    scales, shifts = np.ones((len(body.table), 3)), np.zeros((len(body.table), 3))
    for trait in body.traits:
        if amount := np.interp(getattr(shape, trait.slider), trait.values, trait.amounts):
            scales *= np.array([trait.scale_of(part.stem) for part in body.table]) ** amount
            shifts += np.array([trait.shifts.get(part.stem, (0, 0, 0)) for part in body.table]) * amount
    shifts[:, 0] *= [part.side.sign if part.side else 1 for part in body.table]
    return scales, shifts


@cache
def _in_unit_cube(part: Part, point: Triple) -> Vectors:
    """Converts a point from the table's coordinates to those of the part's unit cube."""
    return np.array([(at - centre) / size for at, centre, size in zip(point, part.centre, part.size)])
