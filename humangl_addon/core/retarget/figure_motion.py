"""What a figure does, in the terms in which a character can follow it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..anim.skeleton import Skeleton
from ..body.humanoid import LEGS, PARENTS, TOES, Chain
from ..ik.two_bone_ik import Limb
from ..math import rotations as rot
from ..math.arrays import Signal, WorldMatrices, WorldRotations, WorldVectors
from ..math.channels import compose
from ..math.easing import ease
from ..math.headings import heading_by_left

# Where there are no toes, the ball of the foot is this far from the ankle to the tip.
BALL = 0.7
# A shin with no foot has a level one while its top is the second of these high, in its own length.
LEVEL_FOOT = (0.2, 0.6)


@dataclass(frozen=True)
class Film:
    """A figure's parts on each frame: the turns of all, and the matrices of at least the hips and the legs."""

    turns: Mapping[str, WorldRotations]
    joints: Mapping[str, WorldMatrices]

    @classmethod
    def of(cls, joints: Mapping[str, WorldMatrices]) -> "Film":
        return cls({part: turns_of(matrices) for part, matrices in joints.items()}, joints)

    def seen_from(self, place: WorldVectors, turn: WorldRotations) -> "Film":
        back, turning = np.linalg.inv(compose(place, turn, np.ones(3))), rot.multiply(rot.inverse(turn), np.eye(4))
        turns = {part: each @ turning for part, each in self.turns.items()}
        return Film(turns, {part: back @ matrices for part, matrices in self.joints.items()})


@dataclass(frozen=True)
class Footwork:
    hip: WorldVectors
    ankle: WorldVectors
    # (frames, 3, 3): the heel, the ball and the tip.
    sole: WorldVectors
    # The height of the foot's lowest point.
    lowest: Signal
    # At rest, from the ankle to those three.
    footprint: WorldVectors
    length: float


@dataclass(frozen=True)
class Example:
    """By frame, in any space that has Z up."""

    fps: float
    # By humanoid bone. One that the figure lacks turns as the part above it.
    orientations: dict[str, WorldRotations]
    # Those that it has.
    bones: frozenset[str]
    legs: dict[Chain, Footwork]

    @classmethod
    def of(cls, skeleton: Skeleton, film: Film, fps: float) -> "Example":
        body, joints = skeleton.body, film.joints
        # Under a negative scale the figure's left arm is seen as a right one.
        is_mirrored = np.linalg.det(joints[body.top][0]) < 0
        seen = {name: body.opposites[name] if is_mirrored else name for name in body.parts}
        turns = {name: film.turns[seen[name]] for name in body.parts}
        carriers: dict[str, str] = {bone: part.name for part in body.table for bone in part.bones}
        bones = frozenset(carriers)
        for bone, parent in PARENTS.items():
            carriers.setdefault(bone, carriers.get(parent or "", body.top))
        orientations = {bone: turns[part] for bone, part in carriers.items()}
        legs = {}
        for leg, toes, own in zip(LEGS, TOES, LEGS[::-1] if is_mirrored else LEGS):
            legs[leg] = _footwork(Limb(skeleton, own), joints)
            if leg.end not in bones:
                orientations[leg.end] = orientations[toes] = _level_foot(orientations[leg.lower])
        return cls(fps, orientations, bones, legs)


def turns_of(matrices: WorldMatrices) -> WorldRotations:
    return rot.from_matrix(matrices[:, :3, :3] * (-1 if np.linalg.det(matrices[0]) < 0 else 1, 1, 1))


def _level_foot(shin: WorldRotations) -> WorldRotations:
    level = rot.about(rot.Z, heading_by_left(rot.rotate(shin, rot.X)))
    return rot.blend(shin, level, ease(rot.rotate(shin, rot.Z)[:, 2], *LEVEL_FOOT))


def _footwork(limb: Limb, joints: Mapping[str, WorldMatrices]) -> Footwork:
    skeleton, parts = limb.skeleton, limb.extremity
    hip, knee = (joints[part][:, :3, 3] for part in (limb.upper, limb.lower))
    ankle = joints[limb.lower][:, :3] @ (*limb.tip, 1)
    length = float(np.median(rot.length(knee - hip) + rot.length(ankle - knee)))

    rest = skeleton.joints(skeleton.rest(), [limb.lower, *parts])
    at = rest[limb.lower][:3] @ (*limb.tip, 1)
    under = skeleton.undersides({part: rest[part] for part in parts}) - at
    floor, front = under[:, 2].min(), under[:, 1].min()
    flat = under[under[:, 2] < floor + 0.002 * limb.length, 1]
    ball = rest[parts[-1]][1, 3] - at[1] if len(parts) > 1 else BALL * front
    footprint = np.array([(0, along, floor) for along in (flat.max(), ball, flat.min())])
    sole = [
        joints[part][:, :3] @ (np.linalg.pinv(rest[part]) @ (*(at + point), 1))
        for part, point in zip((parts[0], parts[-1], parts[-1]), footprint)
    ]
    lowest = np.min(list(skeleton.depths({part: joints[part] for part in parts}).values()), axis=0)
    return Footwork(hip, ankle, np.stack(sole, axis=1), lowest, footprint * length / limb.length, length)
