"""Lowers a figure onto a seat behind it. A high seat is perched on, and a higher one hopped onto."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import from_degrees
from ..anim.pose import Pose
from ..body.body import Body
from ..body.humanoid import CHEST, HANDS, HEAD, HIPS, LOWER_LEGS, NECK, SPINE, UPPER_LEGS
from ..errors import HumanGLError
from ..ik.two_bone_ik import arms
from ..locomotion.performer import Performer
from ..locomotion.segments import MotionState, Segment
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars, Seconds
from ..math.easing import arch, ease, spline
from ..math.headings import forwards
from ..pose.limb_contacts import Touch, touched
from ..pose.pose_groups.in_between_poses import SEATED
from ..pose.surface_placement import seat_depth
from .postures import HeldPosture, standing_pose
from .seats import Seat
from .spots import Spot

SITTING_TIME = 1.8  # seconds
HOPPING_TIME = 1.5  # seconds
# The share of getting up that a first step may take over.
RISING_OVERLAP = 0.2
# In legs: how near to the seat's edge the ankles may be.
NEAREST = 0.2
# In legs: how far behind the edge the hips go, at least and at most, and how much of the seat they need behind them.
PERCH, WELL_BACK, BEHIND = 0.02, 0.28, 0.17
# In legs: how far a sloping thigh on the edge may hold the pelvis off the seat, and how much it gives there.
PROPPED, GIVE = 0.003, 0.003
# The steepest that thighs slope down with the feet on the floor, and how far the shins lean.
STEEPEST, SHIN_LEAN = np.radians(23), np.radians(6)
# Degrees: how far the trunk folds, and the most that the hips' joints are asked for.
FOLD, MOST_FLEXION = 46, 119
# The share of a hop at which the feet leave the floor.
TAKE_OFF = 0.38
# As a share of an arm's length.
STRAIGHTEST_ARM = 0.975
ON_THE_THIGH = (0.15, -0.5, -0.12)
# Every way that a body can be clear of a seat's edge: from in front of it round to above it.
_OUTWARDS = rot.rotate(rot.about(rot.X, np.linspace(0, np.pi / 2, 46)), rot.Z)


class _Fit(NamedTuple):
    """How a body fits a seat."""

    # From the edge: back to the hips, and forwards to the ankles of the figure that stands before it.
    inset: float
    ahead: float
    # The feet do not reach the floor.
    dangles: bool


def require_ankles(stage: Stage) -> None:
    if not stage.performer.has_ankles:
        raise HumanGLError("This body has no ankles, so it cannot sit down over its feet")


def standing_place(stage: Stage, seat: Seat) -> ModelVectors:
    """Where the figure stands to sit down."""
    place = seat.edge + forwards(seat.heading) * _fit_of(stage.performer, seat).ahead
    return np.append(place[:2], seat.approach[2])


def onto(stage: Stage, state: MotionState, seat: Seat) -> tuple[Segment, MotionState]:
    """From a stand on the `standing_place`."""
    performer, fit = stage.performer, _fit_of(stage.performer, seat)
    spot = Spot.level(stage, state.place, state.heading)
    edge = rot.rotate(rot.inverse(spot.turn), seat.edge - spot.place) * (0, 1, 1) - GIVE * performer.leg_length * rot.Z
    sitting = _Sitting(performer, spot.local(standing_pose(stage, state)), edge, fit.inset, fit.dangles)
    seconds = (HOPPING_TIME if fit.dangles else SITTING_TIME) / np.sqrt(performer.tempo)

    def at(times: Seconds) -> Pose:
        return spot.put(sitting.at(times / seconds))

    lowering = Segment(seconds, at, 1.6, not fit.dangles).eased(first_speed=1)
    seated = HeldPosture(stage, at(np.array([seconds])).frames(0), [lowering], seat.mark)
    return lowering, MotionState(state.feet, replace(seated, rising_overlap=0 if fit.dangles else RISING_OVERLAP))


def _fit_of(performer: Performer, seat: Seat) -> _Fit:
    leg, thigh = performer.leg_length, float(rot.length(performer.skeleton.offset(LOWER_LEGS[0])))
    knee_height = leg - thigh - performer.legs[0].floor
    hip_height = seat.edge[2] - seat.approach[2] + seat_depth(performer.skeleton)
    thigh_slope = np.arcsin(np.clip((hip_height - knee_height) / thigh, -1, 1))
    dangles = bool(thigh_slope > STEEPEST)
    inset = WELL_BACK * leg if dangles else PROPPED * leg / max(np.tan(thigh_slope), 1e-3)
    inset = max(min(inset, WELL_BACK * leg, max(seat.depth - BEHIND * leg, seat.depth / 3)), PERCH * leg)
    ahead = 0 if dangles else thigh * np.cos(thigh_slope) - (leg - thigh) * np.sin(SHIN_LEAN) - inset
    backs = [(performer.skeleton.box(part) @ (0, 0.5, 0, 1))[1] for part in (UPPER_LEGS[0], LOWER_LEGS[0])]
    return _Fit(inset, max(ahead, NEAREST * leg, max(backs) + 0.08 * leg), dangles)


def _posed(body: Body) -> tuple[str, ...]:
    """The fingers only blend between two hands that are within their limits."""
    return body.all_but(set(body.branch(*HANDS)) - set(HANDS))


@dataclass(frozen=True)
class _Sitting:
    """From a stand on the origin, with the seat behind it."""

    performer: Performer
    stand: Pose
    edge: ModelVectors
    inset: float
    dangles: bool

    def at(self, shares: Scalars) -> Pose:
        skeleton, seated = self.performer.skeleton, self._seated
        pose = self._body(shares, seated)
        laid = ease(shares, *((0.3, 0.95) if self.dangles else (0.05, 0.5)))
        for arm, thigh in zip(arms(skeleton), UPPER_LEGS):
            # The hand comes round the outside of the thigh, and then rides on it.
            carry = skeleton.joint(pose, thigh) @ np.linalg.inv(skeleton.joint(seated, thigh))
            place = rot.transform(carry, (*arm.position(seated), 1))[:, :3]
            place += np.outer(arch(laid) * self.performer.leg_length, (0.03 * arm.chain.side.sign, -0.08, 0))
            # A short arm stops before it is straight, where its elbow would snap.
            shoulders = skeleton.joint(pose, arm.upper)[:, :3, 3]
            longest = STRAIGHTEST_ARM * arm.length
            place = (
                shoulders + rot.unit(place - shoulders) * np.minimum(rot.length(place - shoulders), longest)[:, None]
            )
            turn = rot.multiply(rot.from_matrix(carry[:, :3, :3]), skeleton.orientation(seated, arm.last))
            pose = arm.placed(pose, place, turn, laid)
        return pose.clamped(_posed(skeleton.body))

    @cached_property
    def _seated(self) -> Pose:
        skeleton = self.performer.skeleton
        hips = self.edge + self.inset * rot.Y + 0.8 * seat_depth(skeleton) * rot.Z
        pose = pose_defaults.posed(skeleton.body, from_degrees(SEATED)).moved(hips - skeleton.offset(skeleton.body.top))
        pose = self._clear_of_the_seat(pose.moved(np.zeros((1, 3))), np.full(1, float(not self.dangles)), rot.Z)
        pose = pose.frames(0) if pose.rotations.ndim > 2 else replace(pose, shift=pose.shift[0])
        for arm, thigh in zip(arms(skeleton) * 2, UPPER_LEGS * 2):
            pose = touched(skeleton, pose, Touch(arm.last, thigh, ON_THE_THIGH))
        return pose.clamped(_posed(skeleton.body))

    def _body(self, shares: Scalars, seated: Pose) -> Pose:
        skeleton, stand, leg = self.performer.skeleton, self.stand, self.performer.leg_length
        travel = seated.shift - stand.shift
        if self.dangles:
            top = max(travel[2], 0) + 0.07 * leg
            rise = spline(shares, [(0, 0), (0.26, -0.1 * leg), (TAKE_OFF, 0, 9 * top), (0.56, top), (0.74, travel[2])])
            back, bent, planted = (
                ease(shares, TAKE_OFF, 0.76),
                ease(shares, TAKE_OFF, 0.7),
                1 - ease(shares, 0.42, 0.66),
            )
            fold = 22 * spline(shares, [(0, 0), (0.28, 1), (0.6, 0.8), (1, 0)])
        else:
            rise, back = travel[2] * ease(shares, 0.04, 0.68), ease(shares, 0.06, 0.7)
            bent, planted = ease(shares, 0.04, 0.68), np.ones(len(shares))
            fold = FOLD * min(0.35 - travel[2] / (0.65 * leg), 1.15) * spline(shares, [(0, 0), (0.52, 1), (1, 0)])
        settled = ease(shares, 0.55, 1)
        amounts = np.tile(settled[:, None], len(skeleton.body.table))
        for parts, amount in ((skeleton.body.leg_parts, bent), (skeleton.body.arm_parts, ease(shares, 0.05, 0.5))):
            amounts[:, [skeleton.body.index[part] for part in parts]] = amount[:, None]
        shift = stand.shift + np.outer(back, travel * (1, 1, 0)) + np.outer(rise, rot.Z)
        pose = Pose(stand.body, rot.blend(stand.rotations, seated.rotations, amounts), shift)
        # On a low seat the thighs are in the way, so the back rounds instead.
        thigh = rot.rotate(skeleton.orientation(seated, UPPER_LEGS[0]), -rot.Z)
        room = MOST_FLEXION - np.degrees(np.arctan2(-thigh[1], -thigh[2]))
        tilt = fold * min(0.55, max(room, 0) / max(FOLD * 1.15, 1))
        folds = {HIPS: tilt, SPINE: 0.62 * (fold - tilt), CHEST: 0.38 * (fold - tilt), NECK: -fold / 4, HEAD: -fold / 4}
        turns = {
            bone: rot.multiply(rot.about(rot.X, np.radians(degrees)), pose.rotation(bone))
            for bone, degrees in folds.items()
            if bone in stand.body.parts
        }
        # The thighs turn as the room sees them, whatever the pelvis does.
        for bone in UPPER_LEGS:
            ends = [skeleton.orientation(each, bone) for each in (stand, seated)]
            turns[bone] = rot.multiply(rot.inverse(turns[HIPS]), rot.blend(ends[0], ends[1], bent))
        return self._clear_of_the_seat(pose.changed(turns), planted, None)

    def _clear_of_the_seat(self, pose: Pose, planted: Scalars, way: ModelVectors | None) -> Pose:
        """With the feet where they stood, as far as they are planted. It is pushed that way, or the shortest."""
        skeleton, limbs = self.performer.skeleton, [leg.limb for leg in self.performer.legs]
        hop = self.dangles * np.maximum(pose.shift[:, 2] - self.stand.shift[2], 0)
        for _ in range(8):
            solved = pose
            for limb in limbs:
                place, turn = limb.position(self.stand), skeleton.orientation(self.stand, limb.last)
                solved = limb.placed(solved, place + np.outer(hop, rot.Z), turn, planted)

            clearances = []
            for part, joint in skeleton.joints(solved, [skeleton.body.top, *UPPER_LEGS, *LOWER_LEGS]).items():
                rows = _OUTWARDS @ (joint @ skeleton.box(part))[:, :3]
                least = rows[..., 3] + skeleton.body.parts[part].surface.least_along(rows[..., :3])
                clearances.append(least - _OUTWARDS @ self.edge)
            each = np.arange(len(planted))
            deepest = np.array(clearances)[np.max(clearances, axis=-1).argmin(0), each]
            depth = np.maximum(-deepest.max(-1), 0)
            if depth.max() < 1e-4:
                break
            pose = pose.moved(depth[:, None] * (_OUTWARDS[deepest.argmax(-1)] if way is None else way))
        return solved
