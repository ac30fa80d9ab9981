"""Finds which way is up in a capture, and which rotation of each joint counts as its neutral pose.

A joint's own axes are arbitrary. Its neutral is the constant rotation that takes them to the axes of a figure's part: X
to the left, Y backwards and Z up, with the arms hanging.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..body.humanoid import (
    ARMS,
    CHAINS,
    CHEST,
    COLLARBONES,
    FEET,
    HANDS,
    HEAD,
    LEGS,
    LOWER_ARMS,
    LOWER_LEGS,
    UPPER_ARMS,
    UPPER_LEGS,
    Chain,
    Pair,
)
from ..body.mannequin import MANNEQUIN
from ..math import rotations as rot
from ..math.arrays import ModelRotations, Quaternions, Signal, Vectors, WorldMatrices, WorldRotations, WorldVectors
from ..math.easing import ease
from .capture import Frames

UP_AXES = {sign + name: axis * factor for sign, factor in (("", 1), ("-", -1)) for name, axis in zip("XYZ", np.eye(3))}
# The score of each of UP_AXES before the motion is examined. Most files have Y or Z up.
UP_AXIS_PRIORS = np.array([-0.5, 0.3, 0.25, -0.5, -0.5, -0.5])
MAX_LEAN = np.radians(15)  # radians from an axis within which a standing pose only leans
USUAL_FOOT = 0.17  # leg lengths from the ankle to the ball of the foot
BIG_FOOT_RANGE = (0.25, 0.35)  # leg lengths over which a foot gradually counts as big
MIN_POSED_TURN = np.radians(8)  # radians; a head or a chest that is turned less in a rest pose counts as straight
MIN_KNUCKLE_SPREAD = 0.5  # sine of the angle between the row of knuckles and the hand's length

# A T-pose or an A-pose is within these limits.
MAX_ASYMMETRY = 0.09  # leg lengths between a joint and its mirrored twin
MIN_BONE_UPRIGHTNESS = 0.88  # cosine between the vertical and the trunk, thigh or shin
MAX_BONE_PITCH = 0.2  # sine of the same bones' lean forwards or back
MAX_HEAD_OFFSET = 0.05  # leg lengths to the side of the chest

# These choose the up axis. Heights are those of the body's lowest joint along the axis, and wander is their
# standard deviation over the clip.
UP_AXIS_SAMPLES = 200  # frames
MAX_FLOOR_OFFSET = 0.2  # leg lengths from zero to the mean height
MAX_FLOOR_DEPTH = 0.15  # leg lengths below zero
MAX_SCORED_WANDER = 0.4  # leg lengths; more costs nothing extra
MAX_SCORED_OFFSET = 0.6  # leg lengths; more costs nothing extra
OFFSET_TIE_BREAK = 0.01  # weight of the offset against the wander
MIN_LYING_HIP_HEIGHT = 0.06  # leg lengths
MAX_LYING_HEIGHT = 0.6  # leg lengths, as on a bed
LYING_WANDER = 0.03  # leg lengths
NO_FLOOR_WANDER = 0.3  # leg lengths; an axis with more has no floor
WANDER_RATIO = 3  # times the best axis's wander, which is added to both limits above
STANDING_UPRIGHTNESS = 0.9  # cosine between the body and the axis


@dataclass(frozen=True)
class ActorFrames:
    """Positions and rotations by humanoid bone, with frames on the first axis."""

    position: Mapping[str, WorldVectors]
    turn: Mapping[str, WorldRotations]

    @classmethod
    def of(cls, frames: Frames, joints: Mapping[str, int], ends: Mapping[str, int]) -> "ActorFrames":
        """Picks the matched joints out of `frames`. The far end of a bone is stored under the key `end_of(bone)`."""
        position = {**joints, **{end_of(bone): joint for bone, joint in ends.items()}}
        return cls(
            {bone: frames.positions[:, joint] for bone, joint in position.items()},
            {bone: frames.rotations[:, joint] for bone, joint in joints.items()},
        )

    def middle(self, pair: Pair) -> WorldVectors:
        return np.asarray((self.position[pair[0]] + self.position[pair[1]]) / 2)

    def across(self, pair: Pair) -> WorldVectors:
        """Returns the direction from the right joint of a pair to the left one."""
        return rot.unit(self.position[pair[0]] - self.position[pair[1]])

    def line(self, start: str, end: str) -> WorldVectors:
        return np.asarray(self.position[end] - self.position[start])

    @property
    def trunk(self) -> WorldVectors:
        return np.asarray(self.middle(UPPER_ARMS) - self.middle(UPPER_LEGS))

    @cached_property
    def leg(self) -> float:
        bones = (self.line(start, end) for leg in LEGS for start, end in pairwise(leg.bones))
        return sum(float(np.median(rot.length(bone))) for bone in bones) / 2

    @cached_property
    def foot_size(self) -> float:
        """Returns 1 for feet of about human size, and otherwise how many times too big they are for the legs."""
        size = np.mean([rot.length(self.line(foot, end_of(foot))) for foot in FEET]) / self.leg
        return float(1 + (size / USUAL_FOOT - 1) * ease(size, *BIG_FOOT_RANGE))

    def seen_from(self, frame: WorldRotations, scale: float = 1.0) -> "ActorFrames":
        """Returns the actor in the axes of the rotation `frame`, with its positions scaled."""
        back = rot.inverse(frame)
        position = np.array(list(self.position.values())) @ (rot.to_matrix(frame) * scale)
        turns = np.array(list(self.turn.values())) @ rot.multiply(back, np.eye(4))
        return ActorFrames(dict(zip(self.position, position)), dict(zip(self.turn, turns)))


def end_of(bone: str) -> str:
    return f"end of {bone}"


def rotation_from_axes(x: Vectors, z: Vectors) -> Quaternions:
    """Returns the rotation whose Z axis is `z`, and whose X axis is as near to `x` as that allows."""
    z, x = np.broadcast_arrays(rot.unit(z), x)
    y = rot.unit(rot.cross(z, x))
    return rot.from_matrix(np.stack([rot.cross(y, z), y, z], axis=-1))


def mean_local_vector(turns: WorldRotations, vectors: WorldVectors, weights: Signal | float = 1.0) -> Vectors:
    """Converts world vectors to a joint's local axes, and averages them over the frames."""
    return np.asarray((rot.rotate(rot.inverse(turns), vectors) * np.asarray(weights)[..., None]).mean(0))


def mean_neutral(turns: WorldRotations, orientations: WorldRotations) -> Quaternions:
    """Returns the neutral that gives a joint these orientations on average."""
    return rot.nearest_rotation(rot.to_matrix(rot.multiply(rot.inverse(turns), orientations)).mean(0))


def nearest_axis(direction: Vectors) -> Vectors:
    axis = int(np.abs(direction).argmax())
    return np.asarray(np.eye(3)[axis] * (1 if direction[axis] >= 0 else -1))


def facing(pose: ActorFrames) -> WorldRotations:
    """Returns the rotation from a figure's axes to those of a standing pose of one frame.

    If the pose leans only slightly, the nearest world axis is taken as up.
    """
    up = rot.unit(pose.middle(UPPER_ARMS) - pose.middle(FEET))[0]
    return rotation_from_axes(
        pose.across(UPPER_LEGS)[0], nearest_axis(up) if nearest_axis(up) @ up > np.cos(MAX_LEAN) else up
    )


def hanging(pose: ActorFrames, start: str, end: str, parent: ModelRotations = rot.IDENTITY) -> ModelRotations:
    """Returns the orientation that a limb has after the shortest swing from hanging down to its present direction."""
    return rot.multiply(rot.between(rot.rotate(parent, -rot.Z), pose.line(start, end)), parent)


def neutrals(pose: ActorFrames) -> dict[str, Quaternions]:
    """Returns each bone's neutral, from one frame that stands facing −Y.

    The hips, head and feet are taken to be in their neutral pose on that frame.
    """
    orientations = dict.fromkeys(pose.turn, rot.IDENTITY[None])
    chest = rot.between(rot.X, pose.across(UPPER_ARMS))
    if rot.length(rot.log(chest))[0] > MIN_POSED_TURN:
        orientations |= dict.fromkeys(orientations.keys() & {CHEST, *COLLARBONES}, chest)
    for chain in CHAINS:
        upper = orientations[chain.upper] = hanging(pose, chain.upper, chain.lower)
        orientations[chain.lower] = hanging(pose, chain.lower, chain.end, upper)
    for arm in ARMS:
        hand = palm(pose, arm)
        orientations[arm.end] = orientations[arm.lower] if hand is None else hand
        orientations |= digits(pose, arm, orientations[arm.end])
    return {bone: rot.multiply(rot.inverse(turn), orientations[bone])[0] for bone, turn in pose.turn.items()}


def head_turn_by_axes(pose: ActorFrames) -> ModelRotations:
    """Returns how the head is turned on one frame that stands facing −Y, if its joint's axes were square at first.

    Most rigs are built that way, but not all. So the caller must confirm the result.
    """
    axes = rot.to_matrix(pose.turn[HEAD][0])
    square = np.array([nearest_axis(axis) for axis in axes.T]).T
    turn = rot.from_matrix(axes @ square.T)
    is_turned = np.linalg.det(square) > 0 and rot.length(rot.log(turn)) > MIN_POSED_TURN
    return np.asarray(turn if is_turned else rot.IDENTITY)[None]


def palm(pose: ActorFrames, arm: Chain) -> ModelRotations | None:
    """Returns the hand's orientation from its row of knuckles, or None if they do not show it."""
    row = [pose.position[digit[0]] for digit in MANNEQUIN.digits(arm.side)[1:] if digit[0] in pose.position]
    if len(row) < 2:
        return None
    back = pose.position[arm.end] - np.mean(row, axis=0)
    sideways = rot.cross(rot.unit(row[-1] - row[0]), rot.unit(back))
    return rotation_from_axes(sideways, back) if rot.length(sideways).min() > MIN_KNUCKLE_SPREAD else None


def digits(pose: ActorFrames, arm: Chain, hand: ModelRotations) -> dict[str, ModelRotations]:
    """Returns the orientations that make the Mannequin's fingers point as the actor's do."""
    chains = [[MANNEQUIN.parts[bone] for bone in digit] for digit in MANNEQUIN.digits(arm.side)]
    lines = np.diff([[*(part.joint for part in chain), chain[-1].tip] for chain in chains], axis=1)
    orientations, current = dict[str, ModelRotations](), np.array([hand] * len(chains))
    for row, mannequin_lines in zip(zip(*chains), lines.swapaxes(0, 1)):
        if present := [number for number, part in enumerate(row) if end_of(part.name) in pose.position]:
            actor_lines = np.array([pose.line(row[number].name, end_of(row[number].name)) for number in present])
            current[present] = rot.multiply(
                rot.between(rot.rotate(current[present], mannequin_lines[present, None]), actor_lines), current[present]
            )
        orientations |= {part.name: turns.copy() for part, turns in zip(row, current) if part.name in pose.turn}
    return orientations


def standing(pose: ActorFrames) -> ActorFrames | None:
    """Returns a pose of one frame, turned to face −Y, if it is a T-pose, an A-pose or similar. Otherwise None."""
    pose = pose.seen_from(facing(pose), 1 / max(pose.leg, rot.TINY))
    centre = pose.middle(UPPER_LEGS)[0]
    for pair in (UPPER_ARMS, LOWER_ARMS, HANDS, LOWER_LEGS, FEET):
        left, right = (pose.position[bone][0] - centre for bone in pair)
        if rot.length(left - right * (-1, 1, 1)) > MAX_ASYMMETRY or left[0] <= 0:
            return None
    bones = [pose.trunk, *(pose.line(end, start) for start, end in pairwise(LEGS[0].bones))]
    is_upright = all(
        rot.unit(bone)[0, 2] > MIN_BONE_UPRIGHTNESS and abs(rot.unit(bone)[0, 1]) < MAX_BONE_PITCH for bone in bones
    )
    has_head_up = (
        pose.position[HEAD][0, 2] >= pose.position[CHEST][0, 2] and abs(pose.line(CHEST, HEAD)[0, 0]) < MAX_HEAD_OFFSET
    )
    return pose if is_upright and has_head_up else None


def up_axis(actor: ActorFrames, rest_up: WorldVectors | None, stage: WorldMatrices) -> WorldVectors:
    """Finds the up direction from the rest pose if it is reliable, from how the body stands, and from the floor.

    The floor may be the world's, or that of the object that holds the skeleton, whose matrix is `stage`.
    """
    sampled = slice(None, None, len(actor.position[HEAD]) // UP_AXIS_SAMPLES + 1)
    world = np.array(list(UP_AXES.values()))
    # The candidates are the world's six axes, the object's six, and last the rest pose's own up.
    axes = np.concatenate([world, rot.unit(world @ stage[:3, :3].T), [world[2] if rest_up is None else rest_up]])
    floor_heights = np.concatenate([np.zeros(len(world)), axes[len(world) :] @ stage[:3, 3]])
    uprightness = (rot.unit(actor.middle(UPPER_ARMS) - actor.middle(FEET)) @ axes.T).max(0)
    # The floor is level and usually at zero. So along the true up axis, the lowest joint stays steady and near zero.
    lowest = (
        (np.array([actor.position[bone][sampled] for bone in actor.turn]) @ axes.T).min(0) - floor_heights
    ) / actor.leg
    wander, offset = lowest.std(0), np.abs(lowest.mean(0))
    is_on_a_floor = (offset < MAX_FLOOR_OFFSET) & (lowest.min(0) > -MAX_FLOOR_DEPTH)
    priors = np.resize(UP_AXIS_PRIORS, len(axes))
    priors = np.where(is_on_a_floor, np.maximum(priors, 0), priors)
    scores = uprightness - 2 * np.minimum(wander, MAX_SCORED_WANDER) - np.minimum(offset, MAX_SCORED_OFFSET) + priors
    best = int(np.argmax(scores[:-1]))
    if rest_up is None:
        return np.asarray(axes[best])
    # A rest pose that is nearly along an axis only leans, so that axis is used in its place.
    along = np.flatnonzero(axes[:-1] @ rest_up > np.cos(MAX_LEAN))
    rest = int(along[(wander + OFFSET_TIE_BREAK * offset)[along].argmin()]) if len(along) else -1
    # In some files the rest pose stands along one axis and the motion along another. That must not be confused with an
    # actor who lies on the floor.
    hips = (actor.middle(UPPER_LEGS) @ axes[rest] - floor_heights[rest]) / actor.leg
    lies = (
        hips.min() > MIN_LYING_HIP_HEIGHT
        and -MAX_FLOOR_DEPTH < lowest[:, rest].min() < MAX_LYING_HEIGHT
        and wander[rest] < LYING_WANDER + WANDER_RATIO * wander[best]
    )
    stands = (is_on_a_floor[best] and not lies) or wander[rest] > NO_FLOOR_WANDER + WANDER_RATIO * wander[best]
    return np.asarray(axes[best if stands and uprightness[best] > STANDING_UPRIGHTNESS > uprightness[rest] else rest])
