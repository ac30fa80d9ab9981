"""Defines a body as a table of parts. Other code queries the table, and does not assume which parts exist."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..math.arrays import JointWeights, ModelVectors, Vectors
from . import humanoid
from .humanoid import COLLARBONES, RIGHT, SIDES, UPPER_ARMS, UPPER_LEGS, Side
from .limits import DEFAULT_LIMITS, Limit
from .surfaces import CUBE, Surface, Triple
from .traits import Trait

# This is the key for the front of the head, in a palette and in a table of colours by part.
FACE = "face"


class Region(Enum):
    WHOLE_BODY = auto()
    UPPER_BODY = auto()
    LEGS = auto()
    LEFT_ARM = auto()
    RIGHT_ARM = auto()


@dataclass(frozen=True, eq=False)
class Part:
    """One box of a body. The positions are for a body that stands at the origin, faces −Y and has its arms down."""

    name: str
    parent: str | None
    centre: Triple
    size: Triple
    joint: Triple
    # The key of the part's colour in the palette.
    paint: str
    # For each axis, the names of the shape sliders that stretch the box, separated by spaces.
    sliders: tuple[str, str, str] = ("", "", "")
    # The point that stays on the parent's box when either box is resized. The default is the joint.
    contact: Triple | None = None
    # The humanoid bones that the part combines, from the hips outwards. The default is the bone with the part's name.
    merges: tuple[str, ...] = ()
    # A limit that replaces the bone's default limit. It is written for the left side.
    limit: Limit | None = None
    has_face: bool = False
    # The mesh fits in the unit cube, and `size` scales it.
    surface: Surface = CUBE
    # `paired` sets these two fields.
    side: Side | None = None
    opposite: str | None = None

    @property
    def bones(self) -> tuple[str, ...]:
        """The humanoid bones that the part stands for. A part such as a tail has none, and only follows its parent."""
        return self.merges or ((self.name,) if self.name in humanoid.PARENTS else ())

    @property
    def stem(self) -> str:
        return self.name.removeprefix(self.side.prefix) if self.side else self.name

    @property
    def coarse_surface(self) -> Surface:
        """The same shape with fewer triangles. Figures from earlier releases have these meshes."""
        return self.surface.coarse or self.surface

    @property
    def is_required(self) -> bool:
        return not humanoid.REQUIRED.isdisjoint(self.bones)

    @property
    def direction(self) -> ModelVectors:
        """The signed axis along which the part points away from its joint."""
        away = np.subtract(self.centre, self.joint)
        axis = int(np.abs(away).argmax())
        return np.asarray(np.eye(3)[axis] * (-1 if away[axis] < 0 else 1))

    @cached_property
    def tip(self) -> Triple:
        """The end of the part that is furthest from its joint."""
        if self.surface is CUBE:
            return tuple((self.centre + self.direction * self.size / 2).tolist())
        points = self.surface.vertices * self.size + self.centre
        return tuple(points[np.linalg.norm(points - self.joint, axis=-1).argmax()].tolist())

    def in_unit_cube(self, point: Triple) -> Vectors:
        """Converts a point from the table's coordinates to those of the part's surface."""
        return np.asarray(np.subtract(point, self.centre) / self.size)


class FaceLandmarks(NamedTuple):
    """Points on the head. The right eye and ear are mirror images of the left ones."""

    nose: Triple
    left_eye: Triple
    left_ear: Triple


def paired(*left_parts: Part) -> list[Part]:
    """Builds the parts of both sides from the left parts, whose names have no side prefix (`UpperArm`)."""
    stems = {part.name for part in left_parts}

    def on_side(side: Side, other: Side, part: Part) -> Part:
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

    return [on_side(side, other, part) for side, other in (SIDES, SIDES[::-1]) for part in left_parts]


@dataclass(frozen=True, eq=False)
class Body:
    label: str
    description: str
    # The height is in metres. The table may use any unit.
    height: float
    # Parents come before their children. Every array with one row for each joint has this order.
    table: tuple[Part, ...]
    palette: dict[str, Triple]
    landmarks: FaceLandmarks | None = None
    traits: tuple[Trait, ...] = ()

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
        """The name of the root part, which is the ancestor of all the others."""
        return self.table[0].name

    @cached_property
    def opposites(self) -> dict[str, str]:
        """Maps each part to the same part on the other side, or to itself if there is none."""
        return {
            name: part.opposite if part.opposite and part.opposite in self.parts else name
            for name, part in self.parts.items()
        }

    @cached_property
    def limits(self) -> dict[str, Limit]:
        """The joint limits by part. The root part has none. A non-humanoid part has one only if its row gives it."""
        found = {name: part.limit or DEFAULT_LIMITS.get(name) for name, part in self.parts.items() if part.parent}
        return {name: replace(limit, is_right=self.parts[name].side == RIGHT) for name, limit in found.items() if limit}

    @cached_property
    def soles(self) -> tuple[str, ...]:
        """The parts that touch the floor in the rest pose."""
        return tuple(part.name for part in self.table if part.centre[2] - part.size[2] / 2 < 1e-9)

    @cached_property
    def sliders(self) -> frozenset[str]:
        """The fields of Shape that change this body, other than the height."""
        stems = {part.stem for part in self.table}
        of_traits = {trait.slider for trait in self.traits if not stems.isdisjoint({*trait.scales, *trait.shifts})}
        return frozenset(slider for part in self.table for axis in part.sliders for slider in axis.split()) | of_traits

    @cached_property
    def arm_parts(self) -> tuple[str, ...]:
        return self.branch(*UPPER_ARMS)

    @cached_property
    def leg_parts(self) -> tuple[str, ...]:
        return self.branch(*UPPER_LEGS)

    def digits(self, side: Side) -> list[tuple[str, ...]]:
        """Returns the parts of the thumb and each finger, from the palm outwards. It is empty if any is missing."""
        digits = [tuple(map(side.name_of, stems)) for stems in humanoid.DIGITS.values()]
        return digits if all(name in self.parts for digit in digits for name in digit) else []

    @cached_property
    def masks(self) -> dict[Region, JointWeights]:
        """The joint weights of each region.

        The hips belong to the legs, so that the legs and the upper body add up to the whole body. An arm includes its
        collarbone.
        """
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
        """Returns these parts and all their descendants. It ignores names that the body does not have."""
        found: dict[str, None] = {}
        for part in self.table:
            if part.name in tops or part.parent in found:
                found[part.name] = None
        return tuple(found)

    def all_but(self, names: Iterable[str]) -> tuple[str, ...]:
        left_out = set(names)
        return tuple(name for name in self.parts if name not in left_out)

    def part_for(self, bone: str) -> str:
        """Returns the part that stands for a humanoid bone, or else for the bone's nearest ancestor."""
        by_bone = {each: part.name for part in self.table for each in part.bones}
        return next(by_bone[each] for each in reversed(humanoid.path_to(bone)) if each in by_bone)

    def colors(self, palette: dict[str, Triple]) -> dict[str, Triple]:
        """Returns the colour of each part. The key FACE has the colour of the front of the head."""
        return {name: palette[part.paint] for name, part in self.parts.items()} | {FACE: palette[FACE]}

    def with_only(self, names: Iterable[str]) -> "Body":
        """Returns the body without the optional parts that a figure lacks, such as parts newer than its saved file.

        A figure that lacks a required part is broken. It gets the whole table, so that the missing part can be
        reported.
        """
        absent = frozenset(self.parts.keys() - set(names))
        is_broken = any(self.parts[name].is_required for name in absent)
        return _without(self, absent) if absent and not is_broken else self


@cache
def _without(body: Body, absent: frozenset[str]) -> Body:
    def nearest_kept(name: str | None) -> str | None:
        return nearest_kept(body.parts[name].parent) if name and name in absent else name

    table = tuple(replace(part, parent=nearest_kept(part.parent)) for part in body.table if part.name not in absent)
    return replace(body, table=table)
