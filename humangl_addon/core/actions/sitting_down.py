"""Lowers a figure onto a seat behind it. The figure perches on a high seat, and hops onto a still higher one."""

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
from ..pose.limb_contacts import Touch, apply_touch
from ..pose.pose_groups.in_between_poses import SEATED
from ..pose.surface_placement import seat_depth
from .postures import HeldPosture, standing_pose
from .seats import Seat
from .spots import Spot

SITTING_TIME = 1.8  # seconds
HOPPING_TIME = 1.5  # seconds
MAX_SITTING_SPEEDUP = 1.6  # factor on the speed
# A first step may replace this last part of getting up.
RISING_OVERLAP = 0.2  # share of the time

# The standing figure keeps its ankles and the backs of its legs at least this far from the seat's edge.
MIN_ANKLE_DISTANCE = 0.2  # leg lengths
MIN_CALF_DISTANCE = 0.08  # leg lengths
# The seated hips are between these distances behind the edge.
MIN_INSET = 0.02  # leg lengths
MAX_INSET = 0.28  # leg lengths
# The hips need this much of the seat behind them.
ROOM_BEHIND_HIPS = 0.17  # leg lengths
# A sloping thigh that rests on the edge may hold the pelvis this far above the seat.
MAX_PELVIS_GAP = 0.003  # leg lengths
# The body sinks this far into the seat.
SEAT_GIVE = 0.003  # leg lengths
# If the thighs would have to slope down more steeply for the feet to reach the floor, the feet dangle.
MAX_THIGH_SLOPE = np.radians(23)
SHIN_LEAN = np.radians(6)

# The trunk folds forwards on the way down. A lower seat makes it fold further, by up to `MAX_FOLD_SCALE` times.
TRUNK_FOLD = 46  # degrees
MAX_FOLD_SCALE = 1.15
# The pelvis makes up to this share of the fold, as far as the hip joints allow. The spine and the chest make the rest.
MAX_PELVIS_FOLD_SHARE = 0.55
MAX_HIP_FLEXION = 119  # degrees
HOP_TRUNK_FOLD = 22  # degrees
HOP_CROUCH_DEPTH = 0.1  # leg lengths
# In a hop, the hips rise this far above their final height.
HOP_CLEARANCE = 0.07  # leg lengths
# The feet leave the floor at this time.
HOP_TAKE_OFF = 0.38  # share of the hop

MAX_ARM_STRETCH = 0.975  # share of the arm's length
# Each hand rests on this point of its thigh's box.
HAND_ON_THIGH = (0.15, -0.5, -0.12)
# On its way there, the hand swings this far outwards and forwards.
HAND_DETOUR_OUT = 0.03  # leg lengths
HAND_DETOUR_FORWARDS = 0.08  # leg lengths
MAX_PUSH_ITERATIONS = 8
# A part is clear of the seat if one of these directions separates it from the edge. They run from up to forwards.
SEPARATING_DIRECTIONS = rot.rotate(rot.about(rot.X, np.linspace(0, np.pi / 2, 46)), rot.Z)


class _Fit(NamedTuple):
    """How a body fits a seat."""

    # The seated hips are this far behind the edge.
    inset: float
    # The ankles of the standing figure are this far in front of the edge.
    ahead: float
    # The feet do not reach the floor.
    dangles: bool


def require_ankles(stage: Stage) -> None:
    if not stage.performer.has_ankles:
        raise HumanGLError("This body has no ankles, so it cannot sit down: use another body")


def standing_place(stage: Stage, seat: Seat) -> ModelVectors:
    """Returns where the figure must stand before it sits down."""
    place = seat.edge + forwards(seat.heading) * _fit_of(stage.performer, seat).ahead
    return np.append(place[:2], seat.approach[2])


def onto(stage: Stage, state: MotionState, seat: Seat) -> tuple[Segment, MotionState]:
    """Sits a figure down that stands on its `standing_place`. Returns the motion and the seated state."""
    performer, fit = stage.performer, _fit_of(stage.performer, seat)
    spot = Spot.level(stage, state.place, state.heading)
    edge = (
        rot.rotate(rot.inverse(spot.turn), seat.edge - spot.place) * (0, 1, 1)
        - SEAT_GIVE * performer.leg_length * rot.Z
    )
    sitting = _Sitting(performer, spot.local(standing_pose(stage, state)), edge, fit.inset, fit.dangles)
    seconds = (HOPPING_TIME if fit.dangles else SITTING_TIME) / np.sqrt(performer.tempo)

    def at(times: Seconds) -> Pose:
        return spot.put(sitting.at(times / seconds))

    lowering = Segment(seconds, at, MAX_SITTING_SPEEDUP, not fit.dangles).eased(first_speed=1)
    seated = HeldPosture(stage, at(np.array([seconds])).frames(0), [lowering], seat.mark)
    return lowering, MotionState(state.feet, replace(seated, rising_overlap=0 if fit.dangles else RISING_OVERLAP))


def _fit_of(performer: Performer, seat: Seat) -> _Fit:
    leg, thigh = performer.leg_length, float(rot.length(performer.skeleton.offset(LOWER_LEGS[0])))
    knee_height = leg - thigh - performer.legs[0].floor
    hip_height = seat.edge[2] - seat.approach[2] + seat_depth(performer.skeleton)
    thigh_slope = np.arcsin(np.clip((hip_height - knee_height) / thigh, -1, 1))
    dangles = bool(thigh_slope > MAX_THIGH_SLOPE)
    inset = MAX_INSET * leg if dangles else MAX_PELVIS_GAP * leg / max(np.tan(thigh_slope), 1e-3)
    inset = max(min(inset, MAX_INSET * leg, max(seat.depth - ROOM_BEHIND_HIPS * leg, seat.depth / 3)), MIN_INSET * leg)
    ahead = 0 if dangles else thigh * np.cos(thigh_slope) - (leg - thigh) * np.sin(SHIN_LEAN) - inset
    backs = [(performer.skeleton.box(part) @ (0, 0.5, 0, 1))[1] for part in (UPPER_LEGS[0], LOWER_LEGS[0])]
    return _Fit(inset, max(ahead, MIN_ANKLE_DISTANCE * leg, max(backs) + MIN_CALF_DISTANCE * leg), dangles)


def _parts_to_clamp(body: Body) -> tuple[str, ...]:
    """Returns all parts except the fingers, which only blend between two poses that are within their limits."""
    return body.all_but(set(body.branch(*HANDS)) - set(HANDS))


@dataclass(frozen=True)
class _Sitting:
    """The motion of sitting down, for a figure that stands on the origin with the seat behind it."""

    performer: Performer
    stand: Pose
    edge: ModelVectors
    inset: float
    dangles: bool

    def at(self, shares: Scalars) -> Pose:
        skeleton, seated = self.performer.skeleton, self._seated
        pose = self._body(shares, seated)
        hand_weight = ease(shares, *((0.3, 0.95) if self.dangles else (0.05, 0.5)))
        for arm, thigh in zip(arms(skeleton), UPPER_LEGS):
            # The hand comes around the outside of the thigh, and then moves with the thigh.
            thigh_motion = skeleton.joint(pose, thigh) @ np.linalg.inv(skeleton.joint(seated, thigh))
            place = rot.transform(thigh_motion, (*arm.position(seated), 1))[:, :3]
            detour = (HAND_DETOUR_OUT * arm.chain.side.sign, -HAND_DETOUR_FORWARDS, 0)
            place += np.outer(arch(hand_weight) * self.performer.leg_length, detour)
            # A short arm stops before it is straight, where its elbow would snap.
            shoulders = skeleton.joint(pose, arm.upper)[:, :3, 3]
            longest = MAX_ARM_STRETCH * arm.length
            reach = np.minimum(rot.length(place - shoulders), longest)
            place = shoulders + rot.unit(place - shoulders) * reach[:, None]
            turn = rot.multiply(rot.from_matrix(thigh_motion[:, :3, :3]), skeleton.orientation(seated, arm.last))
            pose = arm.placed(pose, place, turn, hand_weight)
        return pose.clamped(_parts_to_clamp(skeleton.body))

    @cached_property
    def _seated(self) -> Pose:
        skeleton = self.performer.skeleton
        hips = self.edge + self.inset * rot.Y + 0.8 * seat_depth(skeleton) * rot.Z
        pose = pose_defaults.posed(skeleton.body, from_degrees(SEATED)).moved(hips - skeleton.offset(skeleton.body.top))
        pose = self._pushed_out_of_seat(pose.moved(np.zeros((1, 3))), np.full(1, float(not self.dangles)), rot.Z)
        pose = pose.frames(0) if pose.rotations.ndim > 2 else replace(pose, shift=pose.shift[0])
        for arm, thigh in zip(arms(skeleton) * 2, UPPER_LEGS * 2):
            pose = apply_touch(skeleton, pose, Touch(arm.last, thigh, HAND_ON_THIGH))
        return pose.clamped(_parts_to_clamp(skeleton.body))

    def _body(self, shares: Scalars, seated: Pose) -> Pose:
        skeleton, stand, leg = self.performer.skeleton, self.stand, self.performer.leg_length
        travel = seated.shift - stand.shift
        # The numbers in the eases and the first number of each knot are times, as shares of the motion.
        if self.dangles:
            apex = max(travel[2], 0) + HOP_CLEARANCE * leg
            crouch = -HOP_CROUCH_DEPTH * leg
            knots = [(0, 0), (0.26, crouch), (HOP_TAKE_OFF, 0, 9 * apex), (0.56, apex), (0.74, travel[2])]
            rise, back = spline(shares, knots), ease(shares, HOP_TAKE_OFF, 0.76)
            bent, planted = ease(shares, HOP_TAKE_OFF, 0.7), 1 - ease(shares, 0.42, 0.66)
            fold = HOP_TRUNK_FOLD * spline(shares, [(0, 0), (0.28, 1), (0.6, 0.8), (1, 0)])
        else:
            rise, back = travel[2] * ease(shares, 0.04, 0.68), ease(shares, 0.06, 0.7)
            bent, planted = ease(shares, 0.04, 0.68), np.ones(len(shares))
            fold_scale = min(0.35 - travel[2] / (0.65 * leg), MAX_FOLD_SCALE)
            fold = TRUNK_FOLD * fold_scale * spline(shares, [(0, 0), (0.52, 1), (1, 0)])
        settled = ease(shares, 0.55, 1)
        amounts = np.tile(settled[:, None], len(skeleton.body.table))
        for parts, amount in ((skeleton.body.leg_parts, bent), (skeleton.body.arm_parts, ease(shares, 0.05, 0.5))):
            amounts[:, [skeleton.body.index[part] for part in parts]] = amount[:, None]
        shift = stand.shift + np.outer(back, travel * (1, 1, 0)) + np.outer(rise, rot.Z)
        pose = Pose(stand.body, rot.blend(stand.rotations, seated.rotations, amounts), shift)
        # On a low seat the thighs are in the way, so the back rounds instead.
        thigh = rot.rotate(skeleton.orientation(seated, UPPER_LEGS[0]), -rot.Z)
        spare_flexion = MAX_HIP_FLEXION - np.degrees(np.arctan2(-thigh[1], -thigh[2]))
        tilt = fold * min(MAX_PELVIS_FOLD_SHARE, max(spare_flexion, 0) / max(TRUNK_FOLD * MAX_FOLD_SCALE, 1))
        folds = {HIPS: tilt, SPINE: 0.62 * (fold - tilt), CHEST: 0.38 * (fold - tilt), NECK: -fold / 4, HEAD: -fold / 4}
        turns = {
            bone: rot.multiply(rot.about(rot.X, np.radians(degrees)), pose.rotation(bone))
            for bone, degrees in folds.items()
            if bone in stand.body.parts
        }
        # The thighs are blended in model space, so that the tilt of the pelvis does not move them.
        for bone in UPPER_LEGS:
            ends = [skeleton.orientation(each, bone) for each in (stand, seated)]
            turns[bone] = rot.multiply(rot.inverse(turns[HIPS]), rot.blend(ends[0], ends[1], bent))
        return self._pushed_out_of_seat(pose.changed(turns), planted, None)

    def _pushed_out_of_seat(self, pose: Pose, planted: Scalars, direction: ModelVectors | None) -> Pose:
        """Pushes the hips and the legs out of the seat, along `direction`, or the shortest way if that is None.

        `planted` is the weight with which IK holds the feet where they stood.
        """
        skeleton, limbs = self.performer.skeleton, [leg.limb for leg in self.performer.legs]
        hop = self.dangles * np.maximum(pose.shift[:, 2] - self.stand.shift[2], 0)
        for _ in range(MAX_PUSH_ITERATIONS):
            solved = pose
            for limb in limbs:
                place, turn = limb.position(self.stand), skeleton.orientation(self.stand, limb.last)
                solved = limb.placed(solved, place + np.outer(hop, rot.Z), turn, planted)

            clearances = []
            for part, joint in skeleton.joints(solved, [skeleton.body.top, *UPPER_LEGS, *LOWER_LEGS]).items():
                rows = SEPARATING_DIRECTIONS @ (joint @ skeleton.box(part))[:, :3]
                nearest = rows[..., 3] + skeleton.body.parts[part].surface.min_projection(rows[..., :3])
                clearances.append(nearest - SEPARATING_DIRECTIONS @ self.edge)
            frames = np.arange(len(planted))
            deepest = np.array(clearances)[np.max(clearances, axis=-1).argmin(0), frames]
            depth = np.maximum(-deepest.max(-1), 0)
            if depth.max() < 1e-4:
                break
            pose = pose.moved(
                depth[:, None] * (SEPARATING_DIRECTIONS[deepest.argmax(-1)] if direction is None else direction)
            )
        return solved
