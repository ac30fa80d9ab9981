"""Decides how the hands hold a prop: from the side, from above, or with one hand on each side.

A grip is in the space of a figure that faces −Y, with the middle of the prop's underside at the origin. That point is
the prop's base.
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...anim.humanoid_poses import BoneRotations
from ...anim.pose import Pose
from ...body.humanoid import HANDS, SIDES
from ...body.surfaces import outermost
from ...errors import HumanGLError
from ...locomotion.performer import Performer
from ...math import rotations as rot
from ...math.arrays import LocalVectors, Matrices, ModelMatrices, ModelRotations, ModelVectors, Scalars, Vectors
from ...math.channels import compose, transform_points
from ...math.headings import forwards
from ...pose import grasping
from ...world import boxes

# One hand takes a prop that is no wider than the first of these, or a flat one that is no longer than the second.
MAX_ONE_HAND_WIDTH = 0.165  # leg lengths
MAX_FLAT_LENGTH = 0.37  # leg lengths
MAX_TWO_HAND_WIDTH = 1.1  # leg lengths
MAX_PROP_LENGTH = 2.5  # leg lengths
# A lower prop leaves no room for the edge of the hand beside it, so it is taken from above.
MIN_SIDE_GRIP_HEIGHT = 0.07  # leg lengths
# The middle of the palm is at least this far above the surface, in a grip from the side and in one from above.
MIN_SIDE_GRIP_LEVEL = 0.068  # leg lengths
MIN_TOP_GRIP_LEVEL = 0.05  # leg lengths
MAX_GRIP_LEVEL = 1.2  # leg lengths
HAND_WIDTH = 0.1  # leg lengths
GRIP_LEVELS = 7
# A grip prefers a narrow part, and then the middle of the prop's height.
OFF_MIDDLE_COST = 0.15  # metres of width for each metre of height
# The palm is at most this far beyond the prop's near side.
MAX_GRIP_DEPTH = 0.09  # leg lengths
# A hand points further down the lower it is below the elbow.
PITCH_PER_DROP = np.radians(75)  # for each leg length
PITCH_RANGE = np.radians((-8, 40))
PITCHES = np.linspace(0, PITCH_RANGE[1], 9)
# If a hand at the side would have to be flatter by more than this, it takes the prop from above.
MAX_PITCH_ERROR = np.radians(20)
TOP_GRIP_PITCH = np.radians(14)
ELBOW_HEIGHT = 1.25  # leg lengths
# One hand points towards the middle of the body by this angle.
INWARD_TURN = np.radians(10)
# A prop lies at this share of the way from the middle of the hand's box to its far end.
PALM_SHIFT = 0.45
WIDTH_DIRECTIONS = forwards(np.linspace(0, np.pi, 12, endpoint=False))
# The fingers close on the convex shape that has a face in each of these directions.
FACE_NORMALS = rot.unit(outermost(rot.unit(np.mgrid[-2:3, -2:3, -2:3].reshape(3, -1).T)))
CACHE_DECIMALS = 4
# Something with no height, such as another figure's hand, has no surface below it.
FAR_BELOW = 10.0  # metres
NO_POINTS = np.zeros((0, 3))


class HandPlace(NamedTuple):
    # 0 is the left hand.
    side: int
    wrist: Vectors
    turn: ModelRotations


@dataclass(frozen=True)
class PropGrip:
    # The prop follows the last hand.
    hands: tuple[HandPlace, ...]
    # The points of the part of the prop that the hands are on.
    held_points: Vectors
    # The prop's bounds.
    bounds: boxes.Boxes
    is_from_above: bool = False

    @property
    def sides(self) -> list[int]:
        return [hand.side for hand in self.hands]

    def wrists(self, base: ModelVectors, heading: float) -> ModelVectors:
        """Returns (..., hands, 3) for bases of any shape."""
        offsets = rot.rotate(rot.about(rot.Z, heading), np.array([hand.wrist for hand in self.hands]))
        return np.asarray(base[..., None, :] + offsets)

    def orientations(self, heading: float) -> ModelRotations:
        return rot.multiply(rot.about(rot.Z, heading), np.array([hand.turn for hand in self.hands]))

    def hands_as_faced(self, performer: Performer) -> Vectors:
        """Returns the outermost points of the palms, in the grip space of a figure on the other side of the prop."""
        points = []
        for hand in self.hands:
            part = HANDS[hand.side]
            palm = transform_points(performer.skeleton.box(part), performer.skeleton.body.parts[part].surface.hull)
            points.append(hand.wrist + rot.rotate(hand.turn, palm))
        return np.asarray(np.concatenate(points) * (-1, -1, 1))

    def fingers(self, performer: Performer, hand: HandPlace, other_hands: Vectors = NO_POINTS) -> BoneRotations:
        """Returns the rotations that close the hand's fingers on the prop. A body with no fingers has none."""
        if not performer.skeleton.body.digits(SIDES[hand.side]):
            return {}
        points = rot.rotate(rot.inverse(hand.turn), np.concatenate([self.held_points, other_hands]) - hand.wrist)
        # The last four numbers are the plane that the prop rests on.
        level = hand.wrist[2] if self.bounds[1, 2] else FAR_BELOW
        planes = np.concatenate([(points @ FACE_NORMALS.T).max(0), rot.rotate(rot.inverse(hand.turn), rot.Z), [level]])
        return _closed_fingers(performer, hand.side, (planes.round(CACHE_DECIMALS) + 0).tobytes())


@dataclass(frozen=True)
class HeldProp:
    name: str
    grip: PropGrip
    # It takes the prop from where the user has put it, in the shared space, to the grip's space.
    to_grip: Matrices


@dataclass(frozen=True)
class PropShape:
    """A prop where it is now, in one figure's model space."""

    name: str
    performer: Performer
    triangles: ModelVectors
    _by_level: dict[float, ModelVectors] = field(default_factory=dict)

    @cached_property
    def points(self) -> ModelVectors:
        return outermost(self.triangles.reshape(-1, 3))

    @cached_property
    def base(self) -> ModelVectors:
        """It is the mean of the middles in many directions, so it hardly changes when the prop is turned."""
        reaches = self.points @ WIDTH_DIRECTIONS.T
        middle = (reaches.min(0) + reaches.max(0)) @ WIDTH_DIRECTIONS / len(WIDTH_DIRECTIONS)
        return np.append(middle[:2], self.points[:, 2].min())

    @property
    def height(self) -> float:
        return float(np.ptp(self.points[:, 2]))

    @property
    def is_flat(self) -> bool:
        return self.height < MIN_SIDE_GRIP_HEIGHT * self.performer.leg_length

    @property
    def needs_two_hands(self) -> bool:
        leg, widths = self.performer.leg_length, _widths(self.points)
        if widths.min() > MAX_TWO_HAND_WIDTH * leg or max(widths.max(), self.height) > MAX_PROP_LENGTH * leg:
            raise HumanGLError(f'"{self.name}" is too large to carry: choose a smaller object')
        if self.is_flat:
            return bool(widths.max() > MAX_FLAT_LENGTH * leg)
        return bool(self._sections[1].min() > MAX_ONE_HAND_WIDTH * leg or widths.min() > 2 * MAX_FLAT_LENGTH * leg)

    def grip(
        self,
        heading: float,
        sides: list[int],
        floor: float,
        avoided_level: float | None = None,
        from_above: bool = False,
    ) -> PropGrip:
        """`floor` is the height that the figure stands on. Another figure's hand may be at the `avoided_level`."""
        leg, to_grip = self.performer.leg_length, np.linalg.inv(placement(self.base, heading))
        bounds = boxes.around(transform_points(to_grip, self.points))
        levels, widths = self._sections
        costs = widths * (len(sides) == 1) + OFF_MIDDLE_COST * np.abs(levels - self.height / 2)
        if avoided_level is not None:
            costs = costs + np.maximum(HAND_WIDTH * leg - np.abs(levels - avoided_level), 0)
        level = float(levels[costs.argmin()])
        # The fingers of a hand that points down must not go through the surface.
        wanted, hands = pitch_at(self.performer, self.base[2] + level - floor), []
        lowest_levels = _finger_drops(self.performer)
        level = max(level, min(float(np.interp(wanted, PITCHES, lowest_levels)), float(levels[-1])))
        pitch = min(wanted, float(np.interp(level, lowest_levels, PITCHES)))
        if len(sides) == 1 and (from_above or self.is_flat or wanted - pitch > MAX_PITCH_ERROR):
            held = transform_points(to_grip, self._around(self.height))
            turn = hand_turn(sides[0], TOP_GRIP_PITCH, INWARD_TURN, is_palm_down=True)
            contact = np.append(_grip_middle(held, leg)[:2], max(self.height, MIN_TOP_GRIP_LEVEL * leg))
            return PropGrip((hand_on(self.performer, sides[0], contact, turn),), held, bounds, is_from_above=True)
        held = transform_points(to_grip, self._around(level))
        middle = np.append(_grip_middle(held, leg)[:2], level)
        for side in sides:
            turn = hand_turn(side, pitch, INWARD_TURN * (len(sides) == 1))
            inwards = rot.rotate(turn, -SIDES[side].sign * rot.X)
            hands.append(hand_on(self.performer, side, middle + inwards * ((held - middle) @ inwards).min(), turn))
        return PropGrip(tuple(hands), held, bounds)

    @cached_property
    def _sections(self) -> tuple[Scalars, Scalars]:
        """The heights above the base at which a hand may hold the prop, and its least width around each."""
        leg = self.performer.leg_length
        lowest = MIN_SIDE_GRIP_LEVEL * leg
        levels = np.linspace(
            lowest, np.clip(self.height - HAND_WIDTH * leg / 3, lowest, MAX_GRIP_LEVEL * leg), GRIP_LEVELS
        )
        return levels, np.array([_widths(self._around(level)).min() for level in levels])

    def _around(self, level: float) -> ModelVectors:
        """Returns the outermost points of the part that a hand at this level covers."""
        if level not in self._by_level:
            heights = level + HAND_WIDTH * self.performer.leg_length * np.array([-0.6, 0, 0.6])
            cuts = self.base[2] + np.clip(heights, 0.01 * self.height, 0.99 * self.height)
            self._by_level[level] = outermost(
                np.concatenate([grasping.cross_section(self.triangles, 2, z) for z in cuts])
            )
        return self._by_level[level]


def require_hands(performer: Performer) -> None:
    if not all(hand in performer.skeleton.body.parts for hand in HANDS):
        raise HumanGLError("This body has no hands: use another body")


def placement(base: ModelVectors, heading: float) -> ModelMatrices:
    """Returns the matrix from a grip's space to model space."""
    return compose(base, rot.about(rot.Z, heading), np.ones(3))


def pitch_at(performer: Performer, height: float) -> float:
    return float(np.clip(PITCH_PER_DROP * (ELBOW_HEIGHT - height / performer.leg_length), *PITCH_RANGE))


def hand_turn(side: int, pitch: float, inwards: float = 0.0, is_palm_down: bool = False) -> ModelRotations:
    """Returns the orientation of a hand that points forwards and `pitch` down, with its thumb up or its palm down."""
    sign = SIDES[side].sign
    rolled = rot.about(rot.Z, -sign * np.pi / 2 * is_palm_down)
    return rot.multiply(rot.about(rot.Z, -sign * inwards), rot.about(rot.X, pitch - np.pi / 2), rolled)


def hand_on(
    performer: Performer, side: int, contact: Vectors, turn: ModelRotations, shift: float = PALM_SHIFT
) -> HandPlace:
    """Returns the place of a hand whose palm touches a point. With no `shift`, the middle of the palm is on it."""
    skeleton, hand = performer.skeleton, HANDS[side]
    along = -shift / 2
    surface = skeleton.body.parts[hand].surface.vertices
    near = surface[np.argsort(rot.length(surface[:, 1:] - (0, along)))[: max(len(surface) // 4, 8)]]
    palm = skeleton.box(hand)[:3] @ (-SIDES[side].sign * (-SIDES[side].sign * near[:, 0]).max(), 0, along, 1)
    scale = rot.length(skeleton.joint(skeleton.rest(), hand)[:3, :3].T)
    return HandPlace(side, contact - rot.rotate(turn, palm * scale), turn)


@lru_cache(maxsize=128)
def _closed_fingers(performer: Performer, side: int, planes: bytes) -> BoneRotations:
    """Closes the fingers on a convex shape that rests on a plane. Both are in the hand's space."""
    face_distances, up, level = np.split(np.frombuffer(planes), [-4, -1])

    def distances(points: LocalVectors) -> Scalars:
        return np.asarray(np.minimum((points @ FACE_NORMALS.T - face_distances).max(-1), points @ up + level))

    hand = grasping.Hand(performer.skeleton, SIDES[side], np.eye(3))
    pose = grasping.close_on_prop(hand, Pose.rest(performer.skeleton.body), distances)[0]
    return {part: pose.rotation(part) for digit in hand.digits for part in digit}


@lru_cache(maxsize=16)
def _finger_drops(performer: Performer) -> Scalars:
    """Returns how far a hand reaches below the point that its palm touches, at each of the `PITCHES`."""
    hands = (hand_on(performer, 1, np.zeros(3), hand_turn(1, pitch)) for pitch in PITCHES)
    drops = [-(hand.wrist + rot.rotate(hand.turn, performer.hulls.of_part(HANDS[1])))[:, 2].min() for hand in hands]
    return np.asarray(np.maximum.accumulate(drops) + rot.TINY * np.arange(len(drops)))


def _widths(points: Vectors) -> Scalars:
    return np.asarray(np.ptp(points @ WIDTH_DIRECTIONS.T, axis=0))


def _grip_middle(points: Vectors, leg: float) -> Vectors:
    """Returns the middle of the points. On a deep prop, it is moved towards the figure."""
    low, high = boxes.around(points)
    return np.asarray(np.maximum((low + high) / 2, (-np.inf, high[1] - MAX_GRIP_DEPTH * leg, -np.inf)))
