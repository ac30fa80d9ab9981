"""Which way is up in a capture, and what counts as unturned for each of its joints.

A joint's own axes are arbitrary. Its neutral is the constant turn that takes them to the axes of our
figure's part: X to the left, Y backwards and Z up, with the arms hanging.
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
# How likely each of them is before anything is known.
USUAL_UP = np.array([-0.5, 0.3, 0.25, -0.5, -0.5, -0.5])
LEAN = np.radians(15)
# In legs, from the ankle to the ball. Over the range, a foot comes to count as big.
USUAL_FOOT, BIG_FOOT = 0.17, (0.25, 0.35)


@dataclass(frozen=True)
class Actor:
    """Positions and rotations by humanoid bone, with frames on the first axis."""

    at: Mapping[str, WorldVectors]
    turn: Mapping[str, WorldRotations]

    @classmethod
    def of(cls, frames: Frames, joints: Mapping[str, int], ends: Mapping[str, int]) -> "Actor":
        """The far end of a bone goes by `end_of` it."""
        at = {**joints, **{end_of(bone): joint for bone, joint in ends.items()}}
        return cls(
            {bone: frames.positions[:, joint] for bone, joint in at.items()},
            {bone: frames.rotations[:, joint] for bone, joint in joints.items()},
        )

    def middle(self, pair: Pair) -> WorldVectors:
        return np.asarray((self.at[pair[0]] + self.at[pair[1]]) / 2)

    def across(self, pair: Pair) -> WorldVectors:
        return rot.unit(self.at[pair[0]] - self.at[pair[1]])

    def line(self, start: str, end: str) -> WorldVectors:
        return np.asarray(self.at[end] - self.at[start])

    @property
    def trunk(self) -> WorldVectors:
        return np.asarray(self.middle(UPPER_ARMS) - self.middle(UPPER_LEGS))

    @cached_property
    def leg(self) -> float:
        bones = (self.line(start, end) for leg in LEGS for start, end in pairwise(leg.bones))
        return sum(float(np.median(rot.length(bone))) for bone in bones) / 2

    @cached_property
    def foot_size(self) -> float:
        """1 for anything like a person's feet, and otherwise how many times as big they are for their legs."""
        size = np.mean([rot.length(self.line(foot, end_of(foot))) for foot in FEET]) / self.leg
        return float(1 + (size / USUAL_FOOT - 1) * ease(size, *BIG_FOOT))

    def seen_from(self, frame: WorldRotations, scale: float = 1.0) -> "Actor":
        back = rot.inverse(frame)
        at = np.array(list(self.at.values())) @ (rot.to_matrix(frame) * scale)
        turns = np.array(list(self.turn.values())) @ rot.multiply(back, np.eye(4))
        return Actor(dict(zip(self.at, at)), dict(zip(self.turn, turns)))


def end_of(bone: str) -> str:
    return f"end of {bone}"


def frame_of(x: Vectors, z: Vectors) -> Quaternions:
    """The rotation whose Z is `z`, and whose X is as near to `x` as that allows."""
    z, x = np.broadcast_arrays(rot.unit(z), x)
    y = rot.unit(rot.cross(z, x))
    return rot.from_matrix(np.stack([rot.cross(y, z), y, z], axis=-1))


def in_own_axes(turns: WorldRotations, vectors: WorldVectors, weights: Signal | float = 1.0) -> Vectors:
    """The average of world vectors as a joint sees them."""
    return np.asarray((rot.rotate(rot.inverse(turns), vectors) * np.asarray(weights)[..., None]).mean(0))


def on_average(turns: WorldRotations, orientations: WorldRotations) -> Quaternions:
    """The neutral by which a joint has these orientations on average."""
    return rot.nearest_rotation(rot.to_matrix(rot.multiply(rot.inverse(turns), orientations)).mean(0))


def nearest_axis(direction: Vectors) -> Vectors:
    axis = int(np.abs(direction).argmax())
    return np.asarray(np.eye(3)[axis] * (1 if direction[axis] >= 0 else -1))


def facing(pose: Actor) -> WorldRotations:
    """From a figure's axes to those of one frame that stands. A slight lean is the pose's own."""
    up = rot.unit(pose.middle(UPPER_ARMS) - pose.middle(FEET))[0]
    return frame_of(pose.across(UPPER_LEGS)[0], nearest_axis(up) if nearest_axis(up) @ up > np.cos(LEAN) else up)


def hanging(pose: Actor, start: str, end: str, parent: ModelRotations = rot.IDENTITY) -> ModelRotations:
    """A limb's orientation if it had swung straight there from hanging."""
    return rot.multiply(rot.between(rot.rotate(parent, -rot.Z), pose.line(start, end)), parent)


def neutrals(pose: Actor) -> dict[str, Quaternions]:
    """From one frame that stands facing −Y, with its trunk, head, collarbones and feet unturned."""
    orientations = dict.fromkeys(pose.turn, rot.IDENTITY[None])
    for chain in CHAINS:
        upper = orientations[chain.upper] = hanging(pose, chain.upper, chain.lower)
        orientations[chain.lower] = hanging(pose, chain.lower, chain.end, upper)
    for arm in ARMS:
        hand = palm(pose, arm)
        orientations[arm.end] = orientations[arm.lower] if hand is None else hand
        orientations |= digits(pose, arm, orientations[arm.end])
    return {bone: rot.multiply(rot.inverse(turn), orientations[bone])[0] for bone, turn in pose.turn.items()}


def palm(pose: Actor, arm: Chain) -> ModelRotations | None:
    """The hand's orientation as its row of knuckles shows it."""
    row = [pose.at[digit[0]] for digit in MANNEQUIN.digits(arm.side)[1:] if digit[0] in pose.at]
    if len(row) < 2:
        return None
    back = pose.at[arm.end] - np.mean(row, axis=0)
    sideways = rot.cross(rot.unit(row[-1] - row[0]), rot.unit(back))
    return frame_of(sideways, back) if rot.length(sideways).min() > 0.5 else None


def digits(pose: Actor, arm: Chain, hand: ModelRotations) -> dict[str, ModelRotations]:
    """The orientations by which the Mannequin's fingers point as these do."""
    chains = [[MANNEQUIN.parts[bone] for bone in digit] for digit in MANNEQUIN.digits(arm.side)]
    lines = np.diff([[*(part.joint for part in chain), chain[-1].tip] for chain in chains], axis=1)
    orientations, last = dict[str, ModelRotations](), np.array([hand] * len(chains))
    for row, ours in zip(zip(*chains), lines.swapaxes(0, 1)):
        if shown := [number for number, part in enumerate(row) if end_of(part.name) in pose.at]:
            theirs = np.array([pose.line(row[number].name, end_of(row[number].name)) for number in shown])
            last[shown] = rot.multiply(rot.between(rot.rotate(last[shown], ours[shown, None]), theirs), last[shown])
        orientations |= {part.name: turns.copy() for part, turns in zip(row, last) if part.name in pose.turn}
    return orientations


def standing(pose: Actor) -> Actor | None:
    """One frame, turned to face −Y, if it is a T-pose, an A-pose or the like. Otherwise it is no neutral."""
    pose = pose.seen_from(facing(pose), 1 / max(pose.leg, rot.TINY))
    centre = pose.middle(UPPER_LEGS)[0]
    for pair in (UPPER_ARMS, LOWER_ARMS, HANDS, LOWER_LEGS, FEET):
        left, right = (pose.at[bone][0] - centre for bone in pair)
        if rot.length(left - right * (-1, 1, 1)) > 0.09 or left[0] <= 0:
            return None
    bones = [pose.trunk, *(pose.line(end, start) for start, end in pairwise(LEGS[0].bones))]
    is_upright = all(rot.unit(bone)[0, 2] > 0.88 and abs(rot.unit(bone)[0, 1]) < 0.2 for bone in bones)
    has_head_up = pose.at[HEAD][0, 2] >= pose.at[CHEST][0, 2] and abs(pose.line(CHEST, HEAD)[0, 0]) < 0.05
    return pose if is_upright and has_head_up else None


def up_axis(actor: Actor, rest_up: WorldVectors | None, stage: WorldMatrices) -> WorldVectors:
    """By the rest pose if there is one to trust, by the way that the body stands, and by where the floor is.

    The floor may be the world's, or that of `stage`, the object that holds the skeleton.
    """
    spread = slice(None, None, len(actor.at[HEAD]) // 200 + 1)
    world = np.array(list(UP_AXES.values()))
    axes = np.concatenate([world, rot.unit(world @ stage[:3, :3].T), [world[2] if rest_up is None else rest_up]])
    zeros = np.concatenate([np.zeros(len(world)), axes[len(world) :] @ stage[:3, 3]])
    uprightness = (rot.unit(actor.middle(UPPER_ARMS) - actor.middle(FEET)) @ axes.T).max(0)
    # The floor is level and usually at zero, so along the true up the lowest point keeps still, near there.
    lowest = ((np.array([actor.at[bone][spread] for bone in actor.turn]) @ axes.T).min(0) - zeros) / actor.leg
    wander, offset = lowest.std(0), np.abs(lowest.mean(0))
    is_on_a_floor = (offset < 0.2) & (lowest.min(0) > -0.15)
    usual = np.where(is_on_a_floor, np.maximum(np.resize(USUAL_UP, len(axes)), 0), np.resize(USUAL_UP, len(axes)))
    best = int(np.argmax((uprightness - 2 * np.minimum(wander, 0.4) - np.minimum(offset, 0.6) + usual)[:-1]))
    if rest_up is None:
        return np.asarray(axes[best])
    # A rest pose that is nearly along an axis only leans.
    along = np.flatnonzero(axes[:-1] @ rest_up > np.cos(LEAN))
    rest = int(along[(wander + 0.01 * offset)[along].argmin()]) if len(along) else -1
    # Some files rest along one axis and perform along another. Someone who lies down has the floor behind them.
    hips = (actor.middle(UPPER_LEGS) @ axes[rest] - zeros[rest]) / actor.leg
    lies = hips.min() > 0.06 and -0.15 < lowest[:, rest].min() < 0.6 and wander[rest] < 0.03 + 3 * wander[best]
    stands = (is_on_a_floor[best] and not lies) or wander[rest] > 0.3 + 3 * wander[best]
    return np.asarray(axes[best if stands and uprightness[best] > 0.9 > uprightness[rest] else rest])
