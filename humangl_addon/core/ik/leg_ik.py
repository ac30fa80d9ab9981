"""Leg IK: computes the rotations of the legs from the positions of the hips and the feet.

A foot is described by its footprint, and by how far it is pitched on its heel or its toes above that footprint. A foot
cannot slide while its footprint stays still and its lift is zero.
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

# A leg never straightens fully, because the knee would snap there.
MAX_STRETCH = 0.997  # fraction of the leg's length
MAX_FOOTLESS_STRETCH = 0.975  # fraction of the leg's length
# A foot that is far away pulls the hip no lower than this above the ankle.
MIN_HIP_HEIGHT = 0.595  # leg lengths
# A lifted foot allows the hips this much extra height.
HEADROOM_PER_LIFT = 4  # metres per metre of lift
# A thigh twists at most this far to follow its foot. The ankle does the rest.
MAX_SWIVEL = np.radians(40)
# A point of a foot that is lower than this touches the ground.
CONTACT_HEIGHT = 0.001  # metres
MAX_FOOT_SLIP = 0.002  # metres per frame
# Points that are this near to the lowest point belong to the sole.
SOLE_TOLERANCE = 1e-4  # leg lengths
# As a ledge moves the front pivot back by this much, the pivot drops from the toe joint to the sole.
LEDGE_BLEND_DISTANCE = 0.01  # leg lengths
# The toes of a lifting foot first clear this height, and then use a fraction of any further lift to straighten.
TOE_CLEARANCE = 0.005  # leg lengths
TOE_STRAIGHTENING = 0.6  # fraction of the lift
# The foot's pitch is corrected until the ankle is within this much of its range.
USABLE_ANKLE_RANGE = 0.95  # fraction of the joint's limit
ANKLE_TOLERANCE = 0.02  # radians
MAX_ANKLE_ITERATIONS = 8
# These control the search for the pitch of a shin that has no foot.
SHIN_START_PITCH = 0.3  # radians
SHIN_START_STEP = 0.6  # radians
SHIN_BISECTION_STEPS = 16


@dataclass(frozen=True)
class Foot:
    """The placement of a foot. `print` is on the floor, under the flat foot's ankle. Positive pitch raises the heel."""

    print: ModelVectors
    heading: Angles
    pitch: Angles
    lift: Scalars
    # The rotation from level to the slope of the ground. None means that the ground is level.
    tilt: ModelRotations | None = None
    # How far the foot sticks out over a ledge. The foot then pivots on that ledge.
    overhang: Scalars | float = 0.0

    def frames(self, chosen: int | slice) -> "Foot":
        tilt = None if self.tilt is None else self.tilt[chosen]
        overhang = np.broadcast_to(self.overhang, self.lift.shape)[chosen]
        return Foot(self.print[chosen], self.heading[chosen], self.pitch[chosen], self.lift[chosen], tilt, overhang)


@dataclass(frozen=True)
class Plan:
    """A motion whose legs are not solved yet. The pose has the hips' shift and the upper body's rotations."""

    pose: Pose
    feet: tuple[Foot, Foot]
    # The direction that the body faces, without the swing of the pelvis.
    headings: Angles

    def moved(self, by: ModelVectors) -> "Plan":
        """Moves the hips, and leaves the feet where they are."""
        return replace(self, pose=self.pose.moved(by))

    def frames(self, chosen: slice) -> "Plan":
        left, right = (foot.frames(chosen) for foot in self.feet)
        return Plan(self.pose.frames(chosen), (left, right), self.headings[chosen])

    @classmethod
    def joined(cls, plans: Sequence["Plan"]) -> "Plan":
        def joined_feet(feet: Sequence[Foot]) -> Foot:
            rows = [
                (
                    foot.print,
                    foot.heading,
                    foot.pitch,
                    foot.lift,
                    np.tile(rot.IDENTITY, (len(foot.lift), 1)) if foot.tilt is None else foot.tilt,
                    foot.overhang + 0 * foot.lift,
                )
                for foot in feet
            ]
            return Foot(*map(np.concatenate, zip(*rows)))

        left, right = map(joined_feet, zip(*(plan.feet for plan in plans)))
        return cls(
            Pose.joined([plan.pose for plan in plans]), (left, right), np.concatenate([p.headings for p in plans])
        )


@dataclass(frozen=True)
class Leg:
    limb: Limb
    # Whether the toes stay straight, so that the foot pivots on their tips.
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
        """The points on which the foot and its toes can stand, relative to the ankle."""
        return self._rest[1]

    @cached_property
    def floor(self) -> float:
        """The height of the sole relative to the ankle, in the rest pose."""
        return float(self.corners[:, 2].min())

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The Y coordinates of the tip of the toes and of the back of the heel, relative to the ankle."""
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
        """The points that the foot pivots on, relative to the ankle: the heel's Y, and the front pivot's Y and Z.

        The front pivot is the toe joint. If the toes are stiff or missing, it is the front edge of the sole.
        """
        skeleton, along = self.limb.skeleton, self.corners[..., 1]
        is_sole = self.corners[..., 2] < np.asarray(self.floor + SOLE_TOLERANCE * self.length)[..., None]
        heel = np.where(is_sole, along, -np.inf).max(-1)
        if self.is_stiff or not self.toes:
            return heel, np.where(is_sole, along, np.inf).min(-1), self.floor
        ball = skeleton.joint(skeleton.rest(), self.toes)[..., :3, 3] - self.rest_ankle
        return heel, ball[..., 1], ball[..., 2]

    def ankle(self, foot: Foot) -> ModelVectors:
        """Returns the ankle's position for a foot that is rolled onto its heel or its toes."""
        heel_y, ball_y, ball_z = self._pivots
        is_on_toes = foot.pitch > 0
        pivot_y, pivot_z = np.where(is_on_toes, ball_y, heel_y), np.where(is_on_toes, ball_z, self.floor)
        # If the front pivot is past a ledge, the foot pivots on the ledge instead.
        past_ledge = np.maximum(self.ends[0] + foot.overhang - pivot_y, 0) * is_on_toes
        pivot_y = pivot_y + past_ledge
        pivot_z = pivot_z + (self.floor - pivot_z) * ease(past_ledge, 0, LEDGE_BLEND_DISTANCE * self.length)
        sine, cosine = np.sin(foot.pitch), np.cos(foot.pitch)
        back = pivot_y - pivot_y * cosine + pivot_z * sine
        up = pivot_z - pivot_z * cosine - pivot_y * sine - self.floor
        offset = np.broadcast_arrays(-back * np.sin(foot.heading), back * np.cos(foot.heading), up + foot.lift)
        level = np.stack(offset, axis=-1)
        return np.asarray(foot.print + (level if foot.tilt is None else rot.rotate(foot.tilt, level)))

    def read(self, pose: Pose) -> Foot:
        """Measures the placement of the foot in any pose. The foot's sideways roll is lost."""
        matrix = rot.to_matrix(self.limb.skeleton.orientation(pose, self.limb.last))
        heading = heading_by_left(matrix[..., 0])
        pitch = np.arctan2(matrix[..., 2, 1], matrix[..., 2, 2])
        gap = self.limb.position(pose) - self.ankle(Foot(np.zeros(3), heading, pitch, np.zeros(())))
        return Foot(gap * (1, 1, 0), heading, pitch, gap[..., 2])

    def headroom(self, pose: Pose, foot: Foot) -> Scalars:
        """Returns how far the hips can rise before this leg no longer reaches its foot."""
        hip = self.hip(pose)
        stretch = MAX_STRETCH
        if not self.limb.has_end:
            x, y, z = np.moveaxis(foot.print - hip, -1, 0)
            slant = np.arctan2(y * np.cos(foot.heading) - x * np.sin(foot.heading), -z)
            foot, stretch = replace(foot, pitch=slant + np.arccos(MAX_FOOTLESS_STRETCH)), MAX_FOOTLESS_STRETCH
        return hip_room(hip, self.ankle(foot), stretch * self.length, MIN_HIP_HEIGHT * self.length)

    def solve(self, pose: Pose, foot: Foot) -> dict[str, LocalRotations]:
        limb = self.limb
        pelvis = rot.to_matrix(pose.rotation(pose.body.top))
        swivel = np.clip(rot.wrap(foot.heading - heading_by_left(pelvis[..., 0])), -MAX_SWIVEL, MAX_SWIVEL)
        if not limb.has_end:
            return self._solve_footless(pose, foot, swivel)
        low, high = np.radians(limb.limit(limb.end).x) * USABLE_ANKLE_RANGE
        # If the ankle cannot bend far enough, the foot pitches further on its heel or its toes.
        for _ in range(MAX_ANKLE_ITERATIONS):
            rotations = limb.solve(pose, self.ankle(foot), swivel)
            orientation = rot.multiply(rot.about(rot.Z, foot.heading), rot.about(rot.X, foot.pitch))
            orientation = orientation if foot.tilt is None else rot.multiply(foot.tilt, orientation)
            rotations[limb.end] = limb.end_rotation_for(pose.changed(rotations), orientation)
            bend = rot.swing_and_twist(rotations[limb.end])[..., 0]
            excess = np.clip(bend, low, high) - bend
            is_past_limit = np.abs(excess).max(-1, keepdims=True) >= ANKLE_TOLERANCE
            if not is_past_limit.any():
                break
            foot = replace(foot, pitch=foot.pitch + excess * is_past_limit)
        if self.toes:
            # The toes lie flat while the heel rises, and straighten as the foot lifts.
            room = TOE_STRAIGHTENING * (foot.lift - TOE_CLEARANCE * self.length) / (self._pivots[1] - self.ends[0])
            rotations[self.toes] = rot.about(rot.X, np.minimum(np.arcsin(np.clip(room, 0, 1)) - foot.pitch, 0))
        return rotations

    def _solve_footless(self, pose: Pose, foot: Foot, swivel: Angles) -> dict[str, LocalRotations]:
        """Solves a leg that has no foot. Bisection finds the foot pitch that equals the pitch of the shin."""
        pitch, step = np.full_like(foot.lift, SHIN_START_PITCH), SHIN_START_STEP
        for _ in range(SHIN_BISECTION_STEPS):
            rotations = self.limb.solve(pose, self.ankle(replace(foot, pitch=pitch)), swivel)
            shin = rot.to_matrix(self.limb.skeleton.orientation(pose.changed(rotations), self.limb.lower))
            shin_pitch = np.arctan2(shin[..., 2, 1], shin[..., 2, 2])
            pitch, step = pitch + step * np.sign(shin_pitch - pitch), step / 2
        return rotations


def legs_of(skeleton: Skeleton) -> tuple[Leg, Leg]:
    left, right = legs(skeleton)
    return Leg(left), Leg(right)


def headroom(leg_pair: tuple[Leg, Leg], plan: Plan) -> Signal:
    """Returns how far the hips can rise with both feet in reach. A lifted foot restricts the hips less."""
    left, right = (
        leg.headroom(plan.pose, foot) + HEADROOM_PER_LIFT * foot.lift for leg, foot in zip(leg_pair, plan.feet)
    )
    return np.asarray(np.minimum(left, right))


def knee_speeds(leg_pair: tuple[Leg, Leg], plan: Plan, times: Seconds, is_exact: bool = False) -> Signal:
    """Returns the angular speed of the faster knee between consecutive frames, in radians per second.

    Without `is_exact`, it is a quick estimate that ignores how an ankle at its limit changes the knee.
    """
    stretches = [
        rot.length(leg.hip(plan.pose) - leg.ankle(foot)) / leg.length for leg, foot in zip(leg_pair, plan.feet)
    ]
    bends = 2 * np.arccos(np.minimum(stretches, 1))
    if is_exact:
        solved = solve(leg_pair, plan)
        bends = np.array([rot.length(rot.log(solved.rotation(leg.limb.lower))) for leg in leg_pair])
    return np.asarray(np.abs(np.diff(bends)).max(0) / np.diff(times))


def shortfall(room: Signal, entry_weight: Signal | float) -> Signal:
    """Returns how far the hips must drop for the legs to reach, given the headroom `room`.

    A first frame that comes from an earlier motion may have a straighter leg than this solver allows. `entry_weight`
    fades from 1 on that frame, and cancels that fraction of the first frame's drop.
    """
    return np.asarray(np.maximum(entry_weight * np.minimum(room[..., :1], 0) - room, 0))


def solve(leg_pair: tuple[Leg, Leg], plan: Plan, entry_weight: Signal | float = 0.0) -> Pose:
    """Solves both legs within the joint limits, after lowering the hips by the `shortfall`."""
    pose = plan.pose.moved(-shortfall(headroom(leg_pair, plan), entry_weight)[..., None] * rot.Z)
    rest = {name: rot.IDENTITY for leg in leg_pair for name in (leg.limb.upper, leg.limb.lower)}
    unbent = pose.changed(rest)
    solved = pose.changed(
        {part: rotation for leg, foot in zip(leg_pair, plan.feet) for part, rotation in leg.solve(unbent, foot).items()}
    )
    # The fingers are not clamped, for speed. They are most of the joints, and no plan moves them past their limits.
    fingers = (name for side in SIDES for digit in pose.body.digits(side) for name in digit)
    return solved.clamped(pose.body.all_but(fingers))


def slip(leg_pair: tuple[Leg, Leg], pose: Pose, feet: tuple[Foot, Foot]) -> float:
    """Returns the worst foot slip: how far a point of a foot sinks into its footprint, or slides in one frame."""
    worst = 0.0
    for leg, foot in zip(leg_pair, feet):
        corners = leg.limb.skeleton.undersides(leg.limb.skeleton.joints(pose, leg.limb.extremity))
        up = rot.Z if foot.tilt is None else rot.rotate(foot.tilt, rot.Z)[:, None]
        heights = rot.dot(corners - foot.print[:, None], up)
        # Two cases are not slips: toes that dip over a ledge, and a swinging foot whose footprint changes height.
        is_checked = (foot.overhang == 0) & ((foot.lift == 0) | (np.abs(np.gradient(foot.print[:, 2])) < 1e-6))
        is_touching = (heights < CONTACT_HEIGHT) & is_checked[:, None]
        slides = rot.length(np.diff(corners, axis=0))[is_touching[1:] & is_touching[:-1]]
        worst = max(worst, -heights[is_touching].min(initial=0), slides.max(initial=0))
    return float(worst)
