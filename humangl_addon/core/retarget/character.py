"""Describes the user's rigged character at rest, and works out how its bones move to copy a figure."""

from collections.abc import Collection, Mapping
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
    LOWER_LEGS,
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
from . import neutral_pose, skin_extents
from .capture import Capture
from .rig_map import RigMap

# Without skin, the object's origin is taken as the floor if it is this near to the lowest joint of the feet.
MAX_ORIGIN_ABOVE_FEET = 0.1  # leg lengths
MAX_ORIGIN_BELOW_FEET = 0.3  # leg lengths
SYMMETRY_TOLERANCE = 0.002  # character heights
MAX_PITCH_ERROR = 0.03  # the Y and Z parts of a quaternion that only pitches
MAX_TWIST_BONE_OFFSET = 0.1  # segment lengths that a twist bone may lie away from its segment
# This curve maps the twist at a shoulder to the part of it that is moved to the elbow. Outward twists are negative.
# The twists of a walk all stay at the shoulder.
SHOULDER_TWISTS = np.radians((-240, -180, -45, 45, 90))  # radians
ELBOW_TWISTS = np.radians((0, -80, 0, 0, 25))  # radians


class RigidTransform(NamedTuple):
    """A rotation by `turn` about the point `start`, which then moves to `end`.

    For a bone, it takes any attached point from its rest position to its position on each frame.
    """

    start: Vectors
    end: Vectors
    turn: Quaternions

    def apply(self, point: Vectors) -> Vectors:
        return np.asarray(rot.rotate(self.turn, point - self.start) + self.end)

    def after(self, first: "RigidTransform") -> "RigidTransform":
        """Returns the transform that applies `first` and then this one."""
        return RigidTransform(first.start, self.apply(first.end), rot.multiply(self.turn, first.turn))

    def inverse(self) -> "RigidTransform":
        return RigidTransform(self.end, self.start, rot.inverse(self.turn))


NO_TRANSFORM = RigidTransform(np.zeros(3), np.zeros(3), rot.IDENTITY)
# For each humanoid bone, its rotation away from rest on each frame.
Turns = Mapping[str, Quaternions]


@dataclass(frozen=True)
class Character:
    """A rigged character at rest.

    Its model space has a figure's axes, with the origin on the floor under the hips, but uses the world's units.
    """

    skeleton: Capture
    rig: RigMap
    # For each joint, the rest positions of the vertices on which it has the largest weight.
    skin: Mapping[int, WorldVectors]

    @cached_property
    def stance(self) -> RigidTransform:
        """Returns the transform from the character's model space to the world."""
        positions = rot.rotate(rot.inverse(self.rig.facing), self.skeleton.rest.positions[0])
        x, y, _ = positions[[self.rig.joints[bone] for bone in UPPER_LEGS]].mean(0)
        origin = rot.rotate(self.rig.facing, (x, y, self._floor_height(positions[:, 2])))
        return RigidTransform(np.zeros(3), origin, self.rig.facing)

    def _floor_height(self, heights: Signal) -> float:
        """Returns the height of the skin's soles. Without soles, it is that of the origin or of the feet."""
        feet = [joint for foot in FEET for joint in self.branch(self.rig.joints[foot])]
        shins = [joint for shin in LOWER_LEGS for joint in self.branch(self.rig.joints[shin])]
        up = rot.rotate(self.rig.facing, rot.Z)
        sole = min(((self.skin[joint] @ up).min() for joint in self.skin.keys() & {*feet, *shins}), default=np.inf)
        if sole < heights[[self.rig.joints[foot] for foot in FEET]].min() or (
            np.isfinite(sole) and self.skeleton.is_tip[feet[0]]
        ):
            return float(sole)
        # Importers guess the tips, which may point through the floor.
        lowest_tip = heights[feet].min()
        lowest_joint = min((heights[joint] for joint in feet if not self.skeleton.is_tip[joint]), default=lowest_tip)
        is_on_floor = (
            lowest_joint - MAX_ORIGIN_BELOW_FEET * self.leg
            < heights[0]
            < lowest_joint + MAX_ORIGIN_ABOVE_FEET * self.leg
        )
        return float(
            heights[0] if is_on_floor or abs(lowest_tip - heights[0]) < MAX_ORIGIN_ABOVE_FEET * self.leg else lowest_tip
        )

    @cached_property
    def points(self) -> ModelVectors:
        return self.stance.inverse().apply(self.skeleton.rest.positions[0])

    @cached_property
    def leg(self) -> float:
        positions: WorldVectors = self.skeleton.rest.positions[0]
        spans = (span for leg in LEGS for span in pairwise(leg.bones))
        return (
            sum(float(rot.length(positions[self.rig.joints[a]] - positions[self.rig.joints[b]])) for a, b in spans) / 2
        )

    @cached_property
    def height(self) -> float:
        up = rot.rotate(self.stance.turn, rot.Z)
        return float(
            (np.vstack([self.skeleton.rest.positions[0], *self.skin.values()]) @ up).max() - self.stance.end @ up
        )

    def body_skin(self, joint: int) -> ModelVectors:
        """Returns a joint's skin without loose clothing. A hem that is modelled below the floor is raised to it."""
        points = (self.skin[joint] - self.stance.end) @ rot.to_matrix(self.stance.turn)
        above = self.skeleton.lineage(joint)
        is_on_a_leg = any(self.rig.joints[leg.upper] in above and self.rig.joints[leg.end] not in above for leg in LEGS)
        bone = self.points[[joint, *self.skeleton.children[joint]]]
        points = skin_extents.without_loose_clothing(points, bone, self.height, is_on_a_leg)
        return np.maximum(points, (-np.inf, -np.inf, 0))

    def _outline(self, joint: int) -> ModelVectors:
        return skin_extents.outline(self.body_skin(joint))

    @cached_property
    def _body_outlines(self) -> dict[int, ModelVectors]:
        feet = {joint for foot in FEET for joint in self.branch(self.rig.joints[foot])}
        return {joint: points for joint in self.skin.keys() - feet if len(points := self._outline(joint))}

    def outline_of(self, bone: str, without: str = "") -> ModelVectors:
        """Returns the outermost points of the skin on a bone and its descendants, relative to the bone's joint.

        `without` names a bone whose branch is left out.
        """
        branch = self.branch(self.rig.joints[bone], self.rig.joints.get(without, -1))
        return np.vstack(
            [np.zeros(3), *(self._outline(j) - self.rest_position(bone) for j in branch if j in self.skin)]
        )

    @cached_property
    def seat_outline(self) -> ModelVectors:
        """Returns the outermost points of the pelvis, relative to the point between the hip joints."""
        pelvis = [self._outline(joint) for joint in self.skeleton.lineage(self.rig.joints[HIPS]) if joint in self.skin]
        return np.asarray(np.vstack([self.between_hips, *pelvis]) - self.between_hips)

    @cached_property
    def thigh_depth(self) -> float:
        """Returns how far the skin of a thigh reaches behind its bone."""
        thigh = self.outline_of(UPPER_LEGS[0], without=LOWER_LEGS[0])
        return float(thigh[:, 1].max())

    @cached_property
    def between_hips(self) -> ModelVectors:
        return np.asarray(np.mean([self.rest_position(bone) for bone in UPPER_LEGS], axis=0))

    def lowest_above_ankles(self, moves: Mapping[int, RigidTransform]) -> Signal:
        """Returns the height, on each frame, of the lowest skin that is not on a foot."""
        lowest = np.array(np.inf)
        for joint, points in self._body_outlines.items():
            if move := next((moves[above] for above in self.skeleton.lineage(joint) if above in moves), None):
                lowest = np.minimum(lowest, skin_extents.lowest(points - move.start, move.turn) + move.end[:, 2])
        return lowest

    def rest_position(self, bone: str) -> ModelVectors:
        return np.asarray(self.points[self.rig.joints[bone]])

    def turns_for(self, orientations: Turns, figure_bones: frozenset[str]) -> dict[str, Quaternions]:
        """Returns each humanoid bone's rotation from rest, except collarbones and fingers that the figure lacks."""
        needed = {HIPS, CHEST, HEAD, *TOES, *(bone for chain in CHAINS for bone in chain.bones)} | figure_bones
        rest = rot.multiply(rot.inverse(self.rig.facing), self.skeleton.rest.rotations[0])
        turns = {bone: orientations[bone] for bone in (SPINE, NECK)}
        for bone, joint in self.rig.joints.items():
            if bone in needed:
                at_rest = self._head_at_rest if bone == HEAD else self.rig.orientation(bone, rest[joint])
                turns[bone] = rot.multiply(orientations[bone], rot.inverse(at_rest))
        return turns

    @cached_property
    def _head_at_rest(self) -> Quaternions:
        """The head may be turned in the rest pose. Its axes show how, if its skin or a posed body confirms it."""
        rest = neutral_pose.ActorFrames.of(self.skeleton.rest, self.rig.joints, self.rig.ends)
        turn = neutral_pose.head_turn_by_axes(rest.seen_from(self.rig.facing))[0]
        if turn[0] == 1:
            return rot.IDENTITY
        skin = self.outline_of(HEAD)
        before, after = (skin_extents.asymmetry(each) for each in (skin, rot.rotate(rot.inverse(turn), skin)))
        tolerance = SYMMETRY_TOLERANCE * self.height
        is_pitched_in_a_pose = np.abs(turn[2:]).max() < MAX_PITCH_ERROR and not neutral_pose.standing(rest)
        return turn if after < before - tolerance or is_pitched_in_a_pose else rot.IDENTITY

    def moves(self, turns: Turns, hips: Vectors) -> dict[int, RigidTransform]:
        """Returns the transform of each joint that must be driven, by forward kinematics. No bone stretches.

        `hips` is the position of the point midway between the hip joints.
        """
        joints = self.rig.joints
        moves: dict[int, RigidTransform] = {}

        def attach(joint: int, carrier: int, turn: Quaternions) -> None:
            if joint not in moves:
                # A rig may hang a foot from its root, or a collarbone from its neck. A thigh stays in its socket.
                above = next((each for each in self.skeleton.lineage(joint) if each in moves), carrier)
                is_thigh = joint in (joints[thigh] for thigh in UPPER_LEGS)
                holder = moves[above if carrier in self.skeleton.lineage(above) and not is_thigh else carrier]
                moves[joint] = RigidTransform(self.points[joint], holder.apply(self.points[joint]), turn)

        moves[joints[HIPS]] = RigidTransform(self.between_hips, hips, turns[HIPS])
        for bone in PARENTS:
            if bone != HIPS and bone in joints and bone in turns:
                parent = next(each for each in path_to(bone)[-2::-1] if each in joints and each in turns)
                carrier = joints[parent]
                for joint, turn in self._trunk_between(parent, bone, turns):
                    attach(joint, carrier, turn)
                    carrier = joint
                attach(joints[bone], carrier, turns[bone])
        for arm in ARMS:
            moves |= self._twist_bones(arm, moves)
        return moves | {joint: moves[carrier] for joint, carrier in self.carriers_of_loose_joints(moves).items()}

    def branch(self, top: int, without: int = -1) -> list[int]:
        joints = [top]
        for joint in joints:
            joints += [child for child in self.skeleton.children[joint] if child != without]
        return joints

    def joints_between(self, parent: str, bone: str) -> list[int]:
        """Returns the joints above a humanoid bone that are not above another one, from the top down."""
        shared = self.skeleton.lineage(self.rig.joints[parent])
        return [joint for joint in self.skeleton.lineage(self.rig.joints[bone])[:0:-1] if joint not in shared]

    def _trunk_between(self, parent: str, bone: str, turns: Turns) -> list[tuple[int, Quaternions]]:
        """Returns the rotations of the spine or neck joints between two humanoid bones.

        Any number of spine bones share the figure's bend. All the neck bones turn as the figure's neck does.
        """
        if bone not in (CHEST, HEAD):
            return []
        between = self.joints_between(parent, bone)
        if bone == HEAD:
            return [(joint, turns[NECK]) for joint in between]
        shares = np.linspace(-1, 1, len(between) + 2)[1:-1]
        return [
            (joint, rot.blend(turns[SPINE], turns[CHEST if share > 0 else HIPS], abs(share)))
            for joint, share in zip(between, shares)
        ]

    def _twist_bones(self, arm: Chain, moves: Mapping[int, RigidTransform]) -> dict[int, RigidTransform]:
        """Returns transforms that spread the shoulder's and the wrist's twist over the arm's twist bones.

        An upper arm with no twist bone passes part of a large twist to the elbow. Otherwise the skin of the shoulder
        would collapse.
        """
        upper, lower, hand = (self.rig.joints[bone] for bone in arm.bones)
        socket = next((moves[j] for j in self.skeleton.lineage(upper)[1:] if j in moves), moves[self.rig.joints[CHEST]])
        found = {}
        for start, end, other in ((upper, lower, socket), (lower, hand, moves[hand])):
            origin, line = self.points[start], self.points[end] - self.points[start]
            main_chain = self.skeleton.lineage(end)
            for joint in self.branch(start, without=end):
                point = self.points[joint] - origin
                share = float(point @ line / (line @ line))
                is_free = joint not in moves and not self.skeleton.is_tip[joint] and self.skeleton.moves_skin[joint]
                is_along = -MAX_TWIST_BONE_OFFSET < share < 1 + MAX_TWIST_BONE_OFFSET
                is_inside = is_along and rot.length(point - share * line) < MAX_TWIST_BONE_OFFSET * rot.length(line)
                if is_free and is_inside:
                    # A twist bone between the shoulder and the elbow is not untwisted, because it would turn against a
                    # parent that has the whole twist.
                    twist_share = share if start == lower else (1 - share) * (joint not in main_chain)
                    twist = rot.about(line, twist_share * _twist(moves[start].turn, other.turn, line))
                    found[joint] = moves[start].after(RigidTransform(origin, origin, twist))
            if start == upper and not found:
                line = line * arm.side.sign
                twists = _twist(socket.turn, moves[upper].turn, line)
                if (elbow_twist := np.interp(twists, SHOULDER_TWISTS, ELBOW_TWISTS, period=tau)).any():
                    found[upper] = moves[upper].after(RigidTransform(origin, origin, rot.about(line, -elbow_twist)))
        return found

    def carriers_of_loose_joints(self, driven: Collection[int]) -> dict[int, int]:
        """Returns a driven joint for each skinned joint that has no driven ancestor, so that no skin stays behind."""
        joints, hips = list(driven), self.rig.joints[HIPS]
        return {
            joint: hips
            if joint in self.skeleton.lineage(hips)
            else joints[int(rot.length(self.points[joints] - self.points[joint]).argmin())]
            for joint in sorted(self.skeleton.skinned)
            if not any(above in driven for above in self.skeleton.lineage(joint))
        }


def _twist(start: Quaternions, end: Quaternions, axis: Vectors) -> Angles:
    """Returns the twist about `axis` from one rotation to the other on each frame, with no jumps of a full turn."""
    step = rot.multiply(rot.inverse(start), end)
    return np.unwrap(rot.wrap(2 * np.arctan2(step[:, 1:] @ rot.unit(axis), step[:, 0])))
