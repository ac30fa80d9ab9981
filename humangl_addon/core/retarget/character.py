"""Somebody else's skeleton at rest, and how its joints turn when it does what a figure does."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import tau
from typing import NamedTuple

import numpy as np

from ..body.humanoid import (
    ARMS,
    CHAINS,
    CHEST,
    FEET,
    HEAD,
    HIPS,
    LEGS,
    NECK,
    PARENTS,
    SPINE,
    TOES,
    UPPER_LEGS,
    Chain,
    path_to,
)
from ..math import rotations as rot
from ..math.arrays import Angles, ModelVectors, Quaternions, Signal, Vectors, WorldVectors
from . import skin_extents
from .capture import Capture
from .figure_motion import Example
from .rig_map import RigMap

# In legs: how far above and below the lowest joint of a foot the object's origin is taken for the floor.
ORIGIN_ON_FLOOR = (0.1, 0.3)
# In its segment's length: how far to the side a twist bone may lie.
BESIDE = 0.1
# The twist at a shoulder, which is negative outwards, and how much of it is left to the elbow. A walk leaves none.
SHOULDER_TWISTS, LEFT_TO_THE_ELBOW = np.radians([(-240, -180, -45, 45, 90), (0, -80, 0, 0, 25)])


class Move(NamedTuple):
    """Takes whatever rides on a bone from its place at rest to its place on each frame: `start` goes to `end`."""

    start: Vectors
    end: Vectors
    turn: Quaternions

    def of(self, point: Vectors) -> Vectors:
        return np.asarray(rot.rotate(self.turn, point - self.start) + self.end)

    def after(self, first: "Move") -> "Move":
        return Move(first.start, self.of(first.end), rot.multiply(self.turn, first.turn))

    def inverse(self) -> "Move":
        return Move(self.end, self.start, rot.inverse(self.turn))


STAY = Move(np.zeros(3), np.zeros(3), rot.IDENTITY)
# By humanoid bone: the turn from rest, on each frame.
Turns = Mapping[str, Quaternions]


@dataclass(frozen=True)
class Character:
    """Its model space is as a figure's, with the origin on the floor under the hips, but in the world's units."""

    skeleton: Capture
    rig: RigMap
    # By joint, at rest: the vertices that it moves most.
    skin: Mapping[int, WorldVectors]

    @cached_property
    def stance(self) -> Move:
        """From model space to the world."""
        at = rot.rotate(rot.inverse(self.rig.facing), self.skeleton.rest.positions[0])
        feet = [joint for foot in FEET for joint in self._branch(self.rig.joints[foot])]
        lowest, leg = at[feet, 2].min(), self.leg
        is_on_floor = -ORIGIN_ON_FLOOR[0] * leg < lowest - at[0, 2] < ORIGIN_ON_FLOOR[1] * leg
        x, y, _ = at[[self.rig.joints[bone] for bone in UPPER_LEGS]].mean(0)
        origin = rot.rotate(self.rig.facing, (x, y, at[0, 2] if is_on_floor else lowest))
        return Move(np.zeros(3), origin, self.rig.facing)

    @cached_property
    def points(self) -> ModelVectors:
        return self.stance.inverse().of(self.skeleton.rest.positions[0])

    @cached_property
    def leg(self) -> float:
        at: WorldVectors = self.skeleton.rest.positions[0]
        spans = (span for leg in LEGS for span in pairwise(leg.bones))
        return sum(float(rot.length(at[self.rig.joints[a]] - at[self.rig.joints[b]])) for a, b in spans) / 2

    @cached_property
    def _stature(self) -> float:
        up = rot.rotate(self.stance.turn, rot.Z)
        return float(
            (np.vstack([self.skeleton.rest.positions[0], *self.skin.values()]) @ up).max() - self.stance.end @ up
        )

    def _outline(self, joint: int) -> ModelVectors:
        """Of the skin on it. A sole that is modelled below the floor counts as on it."""
        points = (self.skin[joint] - self.stance.end) @ rot.to_matrix(self.stance.turn)
        above = self.skeleton.lineage(joint)
        is_on_a_leg = any(self.rig.joints[leg.upper] in above and self.rig.joints[leg.end] not in above for leg in LEGS)
        outline = skin_extents.outline(
            points, self.points[[joint, *self.skeleton.children[joint]]], self._stature, is_on_a_leg
        )
        return np.maximum(outline, (-np.inf, -np.inf, 0))

    @cached_property
    def _body_outlines(self) -> dict[int, ModelVectors]:
        feet = {joint for foot in FEET for joint in self._branch(self.rig.joints[foot])}
        return {joint: points for joint in self.skin.keys() - feet if len(points := self._outline(joint))}

    def outline_of(self, bone: str, without: str = "") -> ModelVectors:
        """Of the skin on a bone and all that hangs from it, from its joint. `without` leaves out a branch."""
        branch = self._branch(self.rig.joints[bone], self.rig.joints.get(without, -1))
        return np.vstack([np.zeros(3), *(self._outline(j) - self.at(bone) for j in branch if j in self.skin)])

    def lowest_above_ankles(self, moves: Mapping[int, Move]) -> Signal:
        """The height of the lowest skin that is not on a foot."""
        least = np.array(np.inf)
        for joint, points in self._body_outlines.items():
            if move := next((moves[above] for above in self.skeleton.lineage(joint) if above in moves), None):
                least = np.minimum(least, skin_extents.lowest(points - move.start, move.turn) + move.end[:, 2])
        return least

    def at(self, bone: str) -> ModelVectors:
        return np.asarray(self.points[self.rig.joints[bone]])

    def turns_for(self, example: Example) -> dict[str, Quaternions]:
        """By humanoid bone. Collarbones and fingers that the figure lacks are left out."""
        needed = {HIPS, CHEST, HEAD, *TOES, *(bone for chain in CHAINS for bone in chain.bones)} | example.bones
        rest = rot.multiply(rot.inverse(self.rig.facing), self.skeleton.rest.rotations[0])
        turns = {bone: example.orientations[bone] for bone in (SPINE, NECK)}
        for bone, joint in self.rig.joints.items():
            if bone in needed:
                at_rest = self.rig.orientation(bone, rest[joint])
                turns[bone] = rot.multiply(example.orientations[bone], rot.inverse(at_rest))
        return turns

    def moves(self, turns: Turns, hips: Vectors) -> dict[int, Move]:
        """Of each joint that must be driven, when the middle of the hip joints is at `hips`. No bone stretches."""
        joints = self.rig.joints
        moves: dict[int, Move] = {}

        def hang(joint: int, carrier: int, turn: Quaternions) -> None:
            if joint not in moves:
                # A rig may hang a foot from its root, or a collarbone from its neck.
                above = next((each for each in self.skeleton.lineage(joint) if each in moves), carrier)
                holder = moves[above if carrier in self.skeleton.lineage(above) else carrier]
                moves[joint] = Move(self.points[joint], holder.of(self.points[joint]), turn)

        middle = np.mean([self.at(bone) for bone in UPPER_LEGS], axis=0)
        moves[joints[HIPS]] = Move(middle, hips, turns[HIPS])
        for bone in PARENTS:
            if bone != HIPS and bone in joints and bone in turns:
                parent = next(each for each in path_to(bone)[-2::-1] if each in joints and each in turns)
                carrier = joints[parent]
                for joint, turn in self._trunk_between(parent, bone, turns):
                    hang(joint, carrier, turn)
                    carrier = joint
                hang(joints[bone], carrier, turns[bone])
        for arm in ARMS:
            moves |= self._twist_bones(arm, moves)
        return moves | self._strays(moves)

    def _branch(self, top: int, without: int = -1) -> list[int]:
        joints = [top]
        for joint in joints:
            joints += [child for child in self.skeleton.children[joint] if child != without]
        return joints

    def _trunk_between(self, parent: str, bone: str, turns: Turns) -> list[tuple[int, Quaternions]]:
        """Any number of spine bones share the figure's bend, and neck bones all turn as its neck."""
        if bone not in (CHEST, HEAD):
            return []
        shared = self.skeleton.lineage(self.rig.joints[parent])
        between = [joint for joint in self.skeleton.lineage(self.rig.joints[bone])[:0:-1] if joint not in shared]
        if bone == HEAD:
            return [(joint, turns[NECK]) for joint in between]
        shares = np.linspace(-1, 1, len(between) + 2)[1:-1]
        return [
            (joint, rot.blend(turns[SPINE], turns[CHEST if share > 0 else HIPS], abs(share)))
            for joint, share in zip(between, shares)
        ]

    def _twist_bones(self, arm: Chain, moves: Mapping[int, Move]) -> dict[int, Move]:
        """They spread the twist at the shoulder down the upper arm, and that at the wrist up the forearm.

        An upper arm that has none shares a large twist with the elbow, or the skin of the shoulder would be wrung.
        """
        upper, lower, hand = (self.rig.joints[bone] for bone in arm.bones)
        socket = next((moves[j] for j in self.skeleton.lineage(upper)[1:] if j in moves), moves[self.rig.joints[CHEST]])
        found = {}
        for start, end, other in ((upper, lower, socket), (lower, hand, moves[hand])):
            origin, line = self.points[start], self.points[end] - self.points[start]
            leading = self.skeleton.lineage(end)
            for joint in self._branch(start, without=end):
                point = self.points[joint] - origin
                share = float(point @ line / (line @ line))
                is_free = joint not in moves and not self.skeleton.is_tip[joint] and self.skeleton.moves_skin[joint]
                is_inside = -BESIDE < share < 1 + BESIDE and rot.length(point - share * line) < BESIDE * rot.length(
                    line
                )
                if is_free and is_inside:
                    # In the chain of the upper arm, one would turn against a parent that has the whole twist.
                    part = share if start == lower else (1 - share) * (joint not in leading)
                    twist = rot.about(line, part * _twist(moves[start].turn, other.turn, line))
                    found[joint] = moves[start].after(Move(origin, origin, twist))
            if start == upper and not found:
                line = line * arm.side.sign
                twists = _twist(socket.turn, moves[upper].turn, line)
                if (left := np.interp(twists, SHOULDER_TWISTS, LEFT_TO_THE_ELBOW, period=tau)).any():
                    found[upper] = moves[upper].after(Move(origin, origin, rot.about(line, -left)))
        return found

    def _strays(self, moves: Mapping[int, Move]) -> dict[int, Move]:
        """Bones with skin on them that hang from nothing that moves ride on the nearest that does."""
        driven = list(moves)
        carrying = {above for joint in driven for above in self.skeleton.lineage(joint)}
        return {
            joint: moves[driven[int(rot.length(self.points[driven] - self.points[joint]).argmin())]]
            for joint in sorted(self.skeleton.skinned - carrying)
            if moves.keys().isdisjoint(self.skeleton.lineage(joint))
        }


def _twist(start: Quaternions, end: Quaternions, axis: Vectors) -> Angles:
    step = rot.multiply(rot.inverse(start), end)
    return np.unwrap(rot.wrap(2 * np.arctan2(step[:, 1:] @ rot.unit(axis), step[:, 0])))
