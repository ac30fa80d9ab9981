"""Where the joints and boxes of a body go, for any proportions and sizes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from ..math.arrays import LocalVectors, ModelVectors, Scales, Vectors
from .body import Body, Part
from .surfaces import Triple


class Shape(NamedTuple):
    """The height in metres, and factors on the preset's proportions."""

    height: float
    build: float = 1.0
    shoulder_width: float = 1.0
    hip_width: float = 1.0
    head_size: float = 1.0
    arm_length: float = 1.0
    leg_length: float = 1.0
    waist: float = 1.0


@dataclass(frozen=True)
class Place:
    """A part at rest: its joint from the parent's joint, its box's centre from its own joint, and its size."""

    joint: LocalVectors
    offset: LocalVectors
    size: Scales


def sizes_for(body: Body, shape: Shape) -> dict[str, Scales]:
    """Box sizes in metres. Longer legs or a larger head do not make the body taller than `height`."""
    sizes = {
        name: np.array([prod(getattr(shape, s) for s in names.split()) for names in part.sliders]) * part.size
        for name, part in body.parts.items()
    }
    centres = _standing_centres(body, sizes)
    height = max(centres[name][2] + size[2] / 2 for name, size in sizes.items())
    return {name: size * (shape.height / height) for name, size in sizes.items()}


def places_for(body: Body, sizes: Mapping[str, Scales], pivots: str) -> dict[str, Place]:
    offsets = {name: box_offset(part, sizes[name], pivots) for name, part in body.parts.items()}
    joints = {name: centre - offsets[name] for name, centre in _standing_centres(body, sizes).items()}
    return {
        name: Place(joints[name] - (joints[part.parent] if part.parent else 0), offsets[name], sizes[name])
        for name, part in body.parts.items()
    }


def box_offset(part: Part, size: Scales, pivots: str) -> LocalVectors:
    return -_fraction(part, part.joint) * size + 0 if pivots == "JOINT" else np.zeros(3)


def _standing_centres(body: Body, sizes: Mapping[str, Scales]) -> dict[str, ModelVectors]:
    """Each box touches its parent where it does in the table, and the lower sole is on the floor."""
    centres: dict[str, ModelVectors] = {}
    for name, part in body.parts.items():
        if part.parent is None:
            centres[name] = np.zeros(3)
        else:
            contact = part.contact or part.joint
            on_parent = centres[part.parent] + _fraction(body.parts[part.parent], contact) * sizes[part.parent]
            centres[name] = on_parent - _fraction(part, contact) * sizes[name]
    floor = np.array([0, 0, min(centres[name][2] - sizes[name][2] / 2 for name in body.soles)])
    return {name: centre - floor for name, centre in centres.items()}


@cache
def _fraction(part: Part, point: Triple) -> Vectors:
    """The point in the coordinates of the part's unit cube."""
    return np.array([(at - centre) / size for at, centre, size in zip(point, part.centre, part.size)])
