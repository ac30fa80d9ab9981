"""From where the hips and the feet go to the turns of the legs.

A foot is described by the print that it would leave, and by how it is tipped on its heel or its toe
above that print. While the print stays put and the lift is zero, the foot cannot slide.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import SIDES, TOES
from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, ModelRotations, ModelVectors, Scalars, Seconds, Signal
from ..math.easing import ease
from ..math.headings import heading_by_left
from .foot_lock import hip_room
from .two_bone_ik import Limb, legs

# A leg is never quite straight, where the knee would snap.
STRETCH, PEG_STRETCH = 0.997, 0.975
# In legs: a foot that is far away pulls the hip no lower than this.
LOWEST_HIP = 0.595
# How far a thigh twists to follow its foot. The ankle makes the rest.
MAX_SWIVEL = np.radians(40)
TOUCHING = 0.001  # metres
MOST_SLIP = 0.002  # metres, on a frame
# In legs: points that are this near to the lowest are on the sole.
FLAT_SOLE = 1e-4
# The height in legs that a foot's toes clear first, and the share of any more that they use up to straighten.
TOE_CLEARANCE, TOE_DROOP = 0.005, 0.6


@dataclass(frozen=True)
class Foot:
    """`print` is on the floor, under the ankle of the flat foot. A positive pitch raises the heel."""

    print: ModelVectors
    heading: Angles
    pitch: Angles
    lift: Scalars
    # From level to the slope of the ground, if that may have one.
    tilt: ModelRotations | None = None
    # How far it sticks out over an edge, which it then tips on.
    overhang: Scalars | float = 0.0

    def frames(self, chosen: int | slice) -> "Foot":
        tilt = None if self.tilt is None else self.tilt[chosen]
        overhang = np.broadcast_to(self.overhang, self.lift.shape)[chosen]
        return Foot(self.print[chosen], self.heading[chosen], self.pitch[chosen], self.lift[chosen], tilt, overhang)


@dataclass(frozen=True)
class Plan:
    """A motion before its legs are solved. The pose has the hips' shift and the upper body."""

    pose: Pose
    feet: tuple[Foot, Foot]
    # The way that the body faces, without the swing of its pelvis.
    headings: Angles

    def moved(self, by: ModelVectors) -> "Plan":
        """Moves the hips, and leaves the feet."""
        return replace(self, pose=self.pose.moved(by))

    def frames(self, chosen: slice) -> "Plan":
        left, right = (foot.frames(chosen) for foot in self.feet)
        return Plan(self.pose.frames(chosen), (left, right), self.headings[chosen])

    @classmethod
    def joined(cls, plans: Sequence["Plan"]) -> "Plan":
        def joined(feet: Sequence[Foot]) -> Foot:
            rows = [
                (
                    f.print,
                    f.heading,
                    f.pitch,
                    f.lift,
                    np.tile(rot.IDENTITY, (len(f.lift), 1)) if f.tilt is None else f.tilt,
                    f.overhang + 0 * f.lift,
                )
                for f in feet
            ]
            return Foot(*map(np.concatenate, zip(*rows)))

        left, right = map(joined, zip(*(plan.feet for plan in plans)))
        return cls(
            Pose.joined([plan.pose for plan in plans]), (left, right), np.concatenate([p.headings for p in plans])
        )


@dataclass(frozen=True)
class Leg:
    limb: Limb
    # Whether it keeps its toes straight, and so tips on their ends.
    is_stiff: bool = False

    @cached_property
    def _rest(self) -> tuple[ModelVectors, ModelVectors]:
        skeleton = self.limb.skeleton
        corners = skeleton.undersides(skeleton.joints(skeleton.rest(), self.limb.extremity))
        ankle = self.limb.position(skeleton.rest())
        return ankle, corners - ankle[..., None, :]

    @property
    def rest_ankle(self) -> ModelVectors:
        return self._rest[0]

    @property
    def corners(self) -> ModelVectors:
        """All that the foot and its toes can stand on, from the ankle."""
        return self._rest[1]

    @cached_property
    def floor(self) -> float:
        """From the ankle."""
        return float(self.corners[:, 2].min())

    @cached_property
    def ends(self) -> tuple[float, float]:
        """From the ankle, along Y: the tip of the toes and the back of the heel."""
        return float(self.corners[:, 1].min()), float(self.corners[:, 1].max())

    @cached_property
    def length(self) -> float:
        return float(rot.length(self.hip(self.limb.skeleton.rest()) - self.rest_ankle))

    def hip(self, pose: Pose) -> ModelVectors:
        return self.limb.skeleton.joint(pose, self.limb.upper)[..., :3, 3]

    @cached_property
    def toes(self) -> str | None:
        return next((toes for toes in TOES if toes in self.limb.extremity), None)

    @cached_property
    def _pivots(self) -> tuple[Any, Any, Any]:
        """From the ankle: Y of the heel's edge, and Y and Z of the joint of the toes or else the sole's front edge."""
        skeleton, along = self.limb.skeleton, self.corners[..., 1]
        is_sole = self.corners[..., 2] < np.asarray(self.floor + FLAT_SOLE * self.length)[..., None]
        heel = np.where(is_sole, along, -np.inf).max(-1)
        if self.is_stiff or not self.toes:
            return heel, np.where(is_sole, along, np.inf).min(-1), self.floor
        ball = skeleton.joint(skeleton.rest(), self.toes)[..., :3, 3] - self.rest_ankle
        return heel, ball[..., 1], ball[..., 2]

    def ankle(self, foot: Foot) -> ModelVectors:
        (heel, ball, under_ball), is_on_toes = self._pivots, foot.pitch > 0
        edge, below = np.where(is_on_toes, ball, heel), np.where(is_on_toes, under_ball, self.floor)
        past = np.maximum(self.ends[0] + foot.overhang - edge, 0) * is_on_toes
        edge, below = edge + past, below + (self.floor - below) * ease(past, 0, 0.01 * self.length)
        sine, cosine = np.sin(foot.pitch), np.cos(foot.pitch)
        back = edge - edge * cosine + below * sine
        up = below - below * cosine - edge * sine - self.floor
        offset = np.broadcast_arrays(-back * np.sin(foot.heading), back * np.cos(foot.heading), up + foot.lift)
        level = np.stack(offset, axis=-1)
        return np.asarray(foot.print + (level if foot.tilt is None else rot.rotate(foot.tilt, level)))

    def read(self, pose: Pose) -> Foot:
        """The foot of any pose. Its roll is lost."""
        matrix = rot.to_matrix(self.limb.skeleton.orientation(pose, self.limb.last))
        heading = heading_by_left(matrix[..., 0])
        pitch = np.arctan2(matrix[..., 2, 1], matrix[..., 2, 2])
        gap = self.limb.position(pose) - self.ankle(Foot(np.zeros(3), heading, pitch, np.zeros(())))
        return Foot(gap * (1, 1, 0), heading, pitch, gap[..., 2])

    def headroom(self, pose: Pose, foot: Foot) -> Scalars:
        """How much higher the hips could be before this leg no longer reaches its foot."""
        hip = self.hip(pose)
        stretch = STRETCH
        if not self.limb.has_end:
            x, y, z = np.moveaxis(foot.print - hip, -1, 0)
            slant = np.arctan2(y * np.cos(foot.heading) - x * np.sin(foot.heading), -z)
            foot, stretch = replace(foot, pitch=slant + np.arccos(PEG_STRETCH)), PEG_STRETCH
        return hip_room(hip, self.ankle(foot), stretch * self.length, LOWEST_HIP * self.length)

    def solve(self, pose: Pose, foot: Foot) -> dict[str, LocalRotations]:
        limb = self.limb
        pelvis = rot.to_matrix(pose.rotation(pose.body.top))
        swivel = np.clip(rot.wrap(foot.heading - heading_by_left(pelvis[..., 0])), -MAX_SWIVEL, MAX_SWIVEL)
        if not limb.has_end:
            return self._solve_peg(pose, foot, swivel)
        low, high = np.radians(limb.limit(limb.end).x) * 0.95
        # Where the ankle cannot bend that far, the foot tips further on its edge.
        for _ in range(8):
            rotations = limb.solve(pose, self.ankle(foot), swivel)
            tilt = rot.multiply(rot.about(rot.Z, foot.heading), rot.about(rot.X, foot.pitch))
            tilt = tilt if foot.tilt is None else rot.multiply(foot.tilt, tilt)
            rotations[limb.end] = limb.end_rotation_for(pose.changed(rotations), tilt)
            bend = rot.swing_and_twist(rotations[limb.end])[..., 0]
            excess = np.clip(bend, low, high) - bend
            is_strained = np.abs(excess).max(-1, keepdims=True) >= 0.02
            if not is_strained.any():
                break
            foot = replace(foot, pitch=foot.pitch + excess * is_strained)
        if self.toes:
            # They lie flat while the heel rises, and straighten as they get room to.
            room = TOE_DROOP * (foot.lift - TOE_CLEARANCE * self.length) / (self._pivots[1] - self.ends[0])
            rotations[self.toes] = rot.about(rot.X, np.minimum(np.arcsin(np.clip(room, 0, 1)) - foot.pitch, 0))
        return rotations

    def _solve_peg(self, pose: Pose, foot: Foot, swivel: Angles) -> dict[str, LocalRotations]:
        """With no foot, the shin is the foot, so find the pitch at which the two agree."""
        pitch, step = np.full_like(foot.lift, 0.3), 0.6
        for _ in range(16):
            rotations = self.limb.solve(pose, self.ankle(replace(foot, pitch=pitch)), swivel)
            shin = rot.to_matrix(self.limb.skeleton.orientation(pose.changed(rotations), self.limb.lower))
            pitch, step = pitch + step * np.sign(np.arctan2(shin[..., 2, 1], shin[..., 2, 2]) - pitch), step / 2
        return rotations


def legs_of(skeleton: Skeleton) -> tuple[Leg, Leg]:
    left, right = legs(skeleton)
    return Leg(left), Leg(right)


def headroom(both: tuple[Leg, Leg], plan: Plan) -> Signal:
    """A foot that is well off the floor does not hold the hips down."""
    return np.asarray(
        np.minimum(*(leg.headroom(plan.pose, foot) + 4 * foot.lift for leg, foot in zip(both, plan.feet)))
    )


def knee_speeds(both: tuple[Leg, Leg], plan: Plan, times: Seconds, is_exact: bool = False) -> Signal:
    """In radians a second, for the quicker knee, from each frame to the next.

    The quick estimate misses what an ankle at its limit does to the knee.
    """
    stretches = [rot.length(leg.hip(plan.pose) - leg.ankle(foot)) / leg.length for leg, foot in zip(both, plan.feet)]
    bends = 2 * np.arccos(np.minimum(stretches, 1))
    if is_exact:
        solved = solve(both, plan)
        bends = np.array([rot.length(rot.log(solved.rotation(leg.limb.lower))) for leg in both])
    return np.asarray(np.abs(np.diff(bends)).max(0) / np.diff(times))


def shortfall(room: Signal, as_it_was: Signal | float) -> Signal:
    """How far the hips must sink, with this headroom.

    `as_it_was` fades from 1 where the first frame is given, and may have a straighter leg than we would.
    """
    return np.asarray(np.maximum(as_it_was * np.minimum(room[..., :1], 0) - room, 0))


def solve(both: tuple[Leg, Leg], plan: Plan, as_it_was: Signal | float = 0.0) -> Pose:
    """Within the joints' limits, with the hips lowered by the `shortfall`."""
    pose = plan.pose.moved(-shortfall(headroom(both, plan), as_it_was)[..., None] * rot.Z)
    rest = {name: rot.IDENTITY for leg in both for name in (leg.limb.upper, leg.limb.lower)}
    unbent = pose.changed(rest)
    solved = pose.changed({n: q for leg, foot in zip(both, plan.feet) for n, q in leg.solve(unbent, foot).items()})
    # Fingers are most of the joints, and no plan takes them out of their limits.
    return solved.clamped(
        pose.body.all_but(name for side in SIDES for digit in pose.body.digits(side) for name in digit)
    )


def slip(both: tuple[Leg, Leg], pose: Pose, feet: tuple[Foot, Foot]) -> float:
    """The furthest that a corner of a foot sinks into its print, or slides over it between two frames."""
    worst = 0.0
    for leg, foot in zip(both, feet):
        corners = leg.limb.skeleton.undersides(leg.limb.skeleton.joints(pose, leg.limb.extremity))
        up = rot.Z if foot.tilt is None else rot.rotate(foot.tilt, rot.Z)[:, None]
        heights = rot.dot(corners - foot.print[:, None], up)
        # A toe that sticks out over an edge dips below its print. A print that rises is that of a swinging foot.
        is_judged = (foot.overhang == 0) & ((foot.lift == 0) | (np.abs(np.gradient(foot.print[:, 2])) < 1e-6))
        is_down = (heights < TOUCHING) & is_judged[:, None]
        slides = rot.length(np.diff(corners, axis=0))[is_down[1:] & is_down[:-1]]
        worst = max(worst, -heights[is_down].min(initial=0), slides.max(initial=0))
    return float(worst)
