"""Describes a figure's motion as the bone orientations and foot paths that a character can follow."""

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
from ..pose.surface_placement import seat_depth

BALL_OF_FOOT = 0.7  # share of the way from the ankle to the toe tip, for a foot with no toe joint
# A figure with no feet gets virtual ones. They blend from following the shin to lying level as the shin stands up.
LEVEL_FOOT_RANGE = (0.2, 0.6)  # cosine of the shin's lean
SOLE_TOLERANCE = 0.002  # leg lengths above the foot's lowest point that still count as the sole


@dataclass(frozen=True)
class JointSamples:
    """A figure's joints on each frame: the rotations of all, and the matrices of at least the hips and the legs."""

    turns: Mapping[str, WorldRotations]
    joints: Mapping[str, WorldMatrices]

    @classmethod
    def of(cls, joints: Mapping[str, WorldMatrices]) -> "JointSamples":
        return cls({part: rotations_of(matrices) for part, matrices in joints.items()}, joints)

    def seen_from(self, place: WorldVectors, turn: WorldRotations) -> "JointSamples":
        back, turning = np.linalg.inv(compose(place, turn, np.ones(3))), rot.multiply(rot.inverse(turn), np.eye(4))
        turns = {part: each @ turning for part, each in self.turns.items()}
        return JointSamples(turns, {part: back @ matrices for part, matrices in self.joints.items()})


@dataclass(frozen=True)
class LegMotion:
    """The motion of one of the figure's legs."""

    hip: WorldVectors
    ankle: WorldVectors
    # The positions of the heel, the ball and the toe tip. The shape is (frames, 3, 3).
    sole: WorldVectors
    # The height of the foot's lowest point.
    lowest: Signal
    # The offsets from the ankle to those three points, at rest.
    footprint: WorldVectors
    length: float


@dataclass(frozen=True)
class FigureMotion:
    """The motion that a character copies, by frame. It may be in any space that has Z up."""

    fps: float
    # The keys are humanoid bones. A bone that the figure lacks has the orientation of the part above it.
    orientations: dict[str, WorldRotations]
    # The humanoid bones that the figure really has.
    bones: frozenset[str]
    legs: dict[Chain, LegMotion]
    # The height of the surface that the figure would sit on.
    seat: Signal

    @classmethod
    def of(cls, skeleton: Skeleton, samples: JointSamples, fps: float) -> "FigureMotion":
        body, joints = skeleton.body, samples.joints
        # Under a negative scale the figure's left arm is seen as a right one.
        is_mirrored = np.linalg.det(joints[body.top][0]) < 0
        visible_as = {name: body.opposites[name] if is_mirrored else name for name in body.parts}
        turns = {name: samples.turns[visible_as[name]] for name in body.parts}
        carriers: dict[str, str] = {bone: part.name for part in body.table for bone in part.bones}
        bones = frozenset(carriers)
        for bone, parent in PARENTS.items():
            carriers.setdefault(bone, carriers.get(parent or "", body.top))
        orientations = {bone: turns[part] for bone, part in carriers.items()}
        legs = {}
        for leg, toes, figure_leg in zip(LEGS, TOES, LEGS[::-1] if is_mirrored else LEGS):
            legs[leg] = _leg_motion(Limb(skeleton, figure_leg), joints)
            if leg.end not in bones:
                orientations[leg.end] = orientations[toes] = _level_foot(orientations[leg.lower])
        top = joints[body.top]
        return cls(fps, orientations, bones, legs, top[:, 2, 3] - seat_depth(skeleton) * rot.length(top[:, :3, 2]))


def rotations_of(matrices: WorldMatrices) -> WorldRotations:
    """Returns the rotations of these matrices. If they are mirrored, their X axis is flipped first."""
    return rot.from_matrix(matrices[:, :3, :3] * (-1 if np.linalg.det(matrices[0]) < 0 else 1, 1, 1))


def _level_foot(shin: WorldRotations) -> WorldRotations:
    level = rot.about(rot.Z, heading_by_left(rot.rotate(shin, rot.X)))
    return rot.blend(shin, level, ease(rot.rotate(shin, rot.Z)[:, 2], *LEVEL_FOOT_RANGE))


def _leg_motion(limb: Limb, joints: Mapping[str, WorldMatrices]) -> LegMotion:
    skeleton, parts = limb.skeleton, limb.extremity
    hip, knee = (joints[part][:, :3, 3] for part in (limb.upper, limb.lower))
    ankle = joints[limb.lower][:, :3] @ (*limb.tip, 1)
    length = float(np.median(rot.length(knee - hip) + rot.length(ankle - knee)))

    rest = skeleton.joints(skeleton.rest(), [limb.lower, *parts])
    rest_ankle = rest[limb.lower][:3] @ (*limb.tip, 1)
    underside = skeleton.undersides({part: rest[part] for part in parts}) - rest_ankle
    floor, front = underside[:, 2].min(), underside[:, 1].min()
    flat = underside[underside[:, 2] < floor + SOLE_TOLERANCE * limb.length, 1]
    ball = rest[parts[-1]][1, 3] - rest_ankle[1] if len(parts) > 1 else BALL_OF_FOOT * front
    footprint = np.array([(0, along, floor) for along in (flat.max(), ball, flat.min())])
    sole = [
        joints[part][:, :3] @ (np.linalg.pinv(rest[part]) @ (*(rest_ankle + point), 1))
        for part, point in zip((parts[0], parts[-1], parts[-1]), footprint)
    ]
    lowest = np.min(list(skeleton.depths({part: joints[part] for part in parts}).values()), axis=0)
    return LegMotion(hip, ankle, np.stack(sole, axis=1), lowest, footprint * length / limb.length, length)
