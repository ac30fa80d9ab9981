"""A body is a table of parts. Code asks it about them, and never goes by their names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..math.arrays import JointWeights, ModelVectors, Vectors
from . import humanoid
from .humanoid import COLLARBONES, RIGHT, SIDES, UPPER_ARMS, UPPER_LEGS, Side
from .limits import USUAL_LIMITS, Limit
from .surfaces import CUBE, Surface, Triple

# The entry of a palette, and of a table of colours by part, for the front of the head.
FACE = "face"


class Region(Enum):
    WHOLE_BODY = auto()
    UPPER_BODY = auto()
    LEGS = auto()
    LEFT_ARM = auto()
    RIGHT_ARM = auto()


@dataclass(frozen=True, eq=False)
class Part:
    """One box of a body that stands at the origin, faces −Y and has its arms down."""

    name: str
    parent: str | None
    centre: Triple
    size: Triple
    joint: Triple
    # The entry of the palette that colours it.
    paint: str
    # For each axis, the sliders that stretch the box.
    sliders: tuple[str, str, str] = ("", "", "")
    # The point that stays on the parent's box when either is resized, if that is not the joint.
    contact: Triple | None = None
    # The humanoid bones that it moves as, from the hips outwards, if they are not just the one of its name.
    merges: tuple[str, ...] = ()
    # If it is not the usual one for that bone. It is given for the left side.
    limit: Limit | None = None
    has_face: bool = False
    # Within the unit cube, which the size then scales.
    surface: Surface = CUBE
    # Set by `paired`.
    side: Side | None = None
    opposite: str | None = None

    @property
    def bones(self) -> tuple[str, ...]:
        """None for a part such as a tail, which only rides along."""
        return self.merges or ((self.name,) if self.name in humanoid.PARENTS else ())

    @property
    def is_required(self) -> bool:
        return not humanoid.REQUIRED.isdisjoint(self.bones)

    @property
    def direction(self) -> ModelVectors:
        """The axis along which it points away from its joint."""
        away = np.subtract(self.centre, self.joint)
        axis = int(np.abs(away).argmax())
        return np.asarray(np.eye(3)[axis] * (-1 if away[axis] < 0 else 1))

    @cached_property
    def tip(self) -> Triple:
        """Its far end."""
        if self.surface is CUBE:
            return tuple((self.centre + self.direction * self.size / 2).tolist())
        points = self.surface.vertices * self.size + self.centre
        return tuple(points[np.linalg.norm(points - self.joint, axis=-1).argmax()].tolist())

    def in_unit_cube(self, point: Triple) -> Vectors:
        """Where a point of the table is among its surface's vertices."""
        return np.asarray(np.subtract(point, self.centre) / self.size)


class FaceLandmarks(NamedTuple):
    """Points on the head. The right side mirrors the left."""

    nose: Triple
    left_eye: Triple
    left_ear: Triple


def paired(*left_parts: Part) -> list[Part]:
    """Both sides' parts, from the left one's. These go by the stems of their names, such as `UpperArm`."""
    stems = {part.name for part in left_parts}

    def on(side: Side, other: Side, part: Part) -> Part:
        def placed(point: Triple) -> Triple:
            return side.sign * point[0], point[1], point[2]

        return replace(
            part,
            name=side.name_of(part.name),
            parent=side.name_of(part.parent) if part.parent and part.parent in stems else part.parent,
            centre=placed(part.centre),
            joint=placed(part.joint),
            contact=part.contact and placed(part.contact),
            merges=tuple(map(side.name_of, part.merges)),
            surface=part.surface if side.sign > 0 else part.surface.mirrored(),
            side=side,
            opposite=other.name_of(part.name),
        )

    return [on(side, other, part) for side, other in (SIDES, SIDES[::-1]) for part in left_parts]


@dataclass(frozen=True, eq=False)
class Body:
    label: str
    description: str
    # In metres. The table is in any unit.
    height: float
    # Parents come first. Arrays over joints are in this order.
    table: tuple[Part, ...]
    palette: dict[str, Triple]
    landmarks: FaceLandmarks | None = None

    @cached_property
    def parts(self) -> dict[str, Part]:
        return {part.name: part for part in self.table}

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.parts)}

    @cached_property
    def parents(self) -> tuple[int, ...]:
        return tuple(self.index[part.parent] if part.parent else -1 for part in self.table)

    @property
    def top(self) -> str:
        """The part that all the others hang from."""
        return self.table[0].name

    @cached_property
    def opposites(self) -> dict[str, str]:
        """A part with no twin is its own opposite."""
        return {
            name: part.opposite if part.opposite and part.opposite in self.parts else name
            for name, part in self.parts.items()
        }

    @cached_property
    def limits(self) -> dict[str, Limit]:
        """The top part has none, nor has one that the vocabulary lacks, unless its row gives one."""
        found = {name: part.limit or USUAL_LIMITS.get(name) for name, part in self.parts.items() if part.parent}
        return {name: replace(limit, is_right=self.parts[name].side == RIGHT) for name, limit in found.items() if limit}

    @cached_property
    def soles(self) -> tuple[str, ...]:
        """The parts that it stands on."""
        return tuple(part.name for part in self.table if part.centre[2] - part.size[2] / 2 < 1e-9)

    @cached_property
    def sliders(self) -> frozenset[str]:
        return frozenset(slider for part in self.table for axis in part.sliders for slider in axis.split())

    @cached_property
    def arm_parts(self) -> tuple[str, ...]:
        return self.branch(*UPPER_ARMS)

    @cached_property
    def leg_parts(self) -> tuple[str, ...]:
        return self.branch(*UPPER_LEGS)

    def digits(self, side: Side) -> list[tuple[str, ...]]:
        """The parts of the thumb and of each finger, from the palm outwards. None unless it has them all."""
        digits = [tuple(map(side.name_of, stems)) for stems in humanoid.DIGITS.values()]
        return digits if all(name in self.parts for digit in digits for name in digit) else []

    @cached_property
    def masks(self) -> dict[Region, JointWeights]:
        """The hips go with the legs, so that those and the upper body make up the whole. An arm has its collarbone."""
        legs = (self.top, *self.leg_parts)
        left_arm, right_arm = (self.branch(*tops) for tops in zip(COLLARBONES, UPPER_ARMS))
        members = {
            Region.WHOLE_BODY: tuple(self.parts),
            Region.UPPER_BODY: self.all_but(legs),
            Region.LEGS: legs,
            Region.LEFT_ARM: left_arm,
            Region.RIGHT_ARM: right_arm,
        }
        return {region: np.array([name in names for name in self.parts], float) for region, names in members.items()}

    def branch(self, *tops: str) -> tuple[str, ...]:
        """Those of these parts that it has, and all that hang from them."""
        found: dict[str, None] = {}
        for part in self.table:
            if part.name in tops or part.parent in found:
                found[part.name] = None
        return tuple(found)

    def all_but(self, names: Iterable[str]) -> tuple[str, ...]:
        left_out = set(names)
        return tuple(name for name in self.parts if name not in left_out)

    def part_for(self, bone: str) -> str:
        """The part that stands for a humanoid bone or, failing that, for the nearest one above it."""
        by_bone = {each: part.name for part in self.table for each in part.bones}
        return next(by_bone[each] for each in reversed(humanoid.path_to(bone)) if each in by_bone)

    def colors(self, palette: dict[str, Triple]) -> dict[str, Triple]:
        """By part, and under FACE for the front of the head."""
        return {name: palette[part.paint] for name, part in self.parts.items()} | {FACE: palette[FACE]}

    def with_only(self, names: Iterable[str]) -> "Body":
        """Without the optional parts that a figure lacks, such as those that the table gained after it was saved.

        A figure that lacks a required part is broken, and is held to the whole table so that the gap gets named.
        """
        absent = frozenset(self.parts.keys() - set(names))
        return _without(self, absent) if absent and not any(self.parts[name].is_required for name in absent) else self


@cache
def _without(body: Body, absent: frozenset[str]) -> Body:
    def kept(name: str | None) -> str | None:
        return kept(body.parts[name].parent) if name and name in absent else name

    table = tuple(replace(part, parent=kept(part.parent)) for part in body.table if part.name not in absent)
    return replace(body, table=table)
