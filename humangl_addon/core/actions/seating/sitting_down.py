"""Lowers a figure onto a seat behind it. Its heels rise on a high seat, and it hops onto a still higher one."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...anim import pose_defaults
from ...anim.humanoid_poses import from_degrees
from ...anim.pose import Pose
from ...body.body import Body
from ...body.humanoid import CHEST, HANDS, HEAD, HIPS, LOWER_LEGS, NECK, SPINE, UPPER_LEGS
from ...errors import HumanGLError
from ...ik.leg_ik import Foot, Leg
from ...ik.two_bone_ik import arms
from ...locomotion.performer import Performer
from ...locomotion.segments import MotionState, Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, ModelRotations, ModelVectors, Scalars, Seconds
from ...math.easing import arch, ease, spline
from ...pose.limb_contacts import Touch, apply_touch
from ...pose.pose_groups.in_between_poses import SEATED
from ...pose.surface_placement import seat_depth
from ...world.world import LevelWorld
from ..postures import HeldPosture, standing_pose
from ..spots import Spot
from .seats import Seat

SITTING_TIME = 1.8  # seconds
HOPPING_TIME = 1.5  # seconds
MAX_SITTING_SPEEDUP = 1.6  # factor on the speed
# A first step may replace this last part of getting up.
RISING_OVERLAP = 0.2  # share of the time

# The standing figure keeps its ankles and the backs of its legs at least this far from the seat's edge.
MIN_ANKLE_DISTANCE = 0.2  # leg lengths
MIN_CALF_DISTANCE = 0.08  # leg lengths
# The seated hips are at most this far behind the edge, which then leaves room for the calves.
MAX_INSET = 0.34  # leg lengths
# To keep its feet on the floor, a figure sits further forwards on a high seat, but no further than this.
MIN_INSET = 0.21  # leg lengths
# The hips need this much of the seat behind them.
ROOM_BEHIND_HIPS = 0.17  # leg lengths
# A sloping thigh that rests on the edge may hold the pelvis this far above the seat. If thick thighs take up that
# distance already, the slope may still add `MIN_SLOPE_GAP`.
MAX_PELVIS_GAP = 0.013  # leg lengths
MIN_SLOPE_GAP = 0.002  # leg lengths
# The heels rise to keep the thighs that level. The figure moves forwards on its seat before they pass the first angle.
EASY_HEEL_RAISE = np.radians(18)
MAX_HEEL_RAISE = np.radians(34)
HEEL_SAMPLES = 18
# The body sinks this far into the seat.
SEAT_GIVE = 0.003  # leg lengths
# If the thighs would have to slope down more steeply for flat feet to reach the floor, the figure hops up.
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

# The heels rise during this time.
HEEL_RAISE_TIME = (0.45, 0.8)  # shares of sitting down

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
    # The figure hops onto the seat, and its feet hang freely.
    dangles: bool
    # The seated feet are pitched on their toes by this angle, and the toes are this far above the floor.
    heel_raise: float = 0.0
    lift: float = 0.0


def require_ankles(stage: Stage) -> None:
    if not stage.performer.has_ankles:
        raise HumanGLError("This body has no ankles, so it cannot sit down: use another body")


def standing_place(stage: Stage, seat: Seat) -> ModelVectors:
    """Returns where the figure must stand before it sits down."""
    return seat.point(0, _fit_of(stage.performer, seat).ahead)


def onto(stage: Stage, state: MotionState, seat: Seat, fold_share: float = 1.0) -> tuple[Segment, HeldPosture]:
    """Sits a figure down that stands on its `standing_place`. Returns the motion and the seated posture.

    With a `fold_share` below 1, the trunk folds less on the way down.
    """
    spot, sitting = _sitting_from(stage, state, seat)
    sitting = replace(sitting, fold_share=fold_share)
    seconds = (HOPPING_TIME if sitting.dangles else SITTING_TIME) / np.sqrt(stage.performer.tempo)

    def at(times: Seconds) -> Pose:
        return spot.put(sitting.at(times / seconds))

    lowering = Segment(seconds, at, MAX_SITTING_SPEEDUP, not sitting.dangles, arms_give_way=True).eased(first_speed=1)
    seated = HeldPosture(stage, at(np.array([seconds])).frames(0), [lowering], seat.mark)
    return lowering, replace(seated, rising_overlap=0 if sitting.dangles else RISING_OVERLAP)


def seated_pose(stage: Stage, seat: Seat, place: ModelVectors) -> Pose:
    """Returns the pose on the seat, for a figure that stood at `place`."""
    level = replace(stage, world=LevelWorld(seat.floor))
    spot, sitting = _sitting_from(level, level.standing_at(place, seat.heading), seat)
    return spot.put(sitting.at(np.ones(1))).frames(0)


def _sitting_from(stage: Stage, state: MotionState, seat: Seat) -> tuple[Spot, "_Sitting"]:
    performer, spot = stage.performer, Spot.level(stage, state.place, state.heading)
    edge = rot.rotate(rot.inverse(spot.turn), seat.edge - spot.place)
    edge[2] -= SEAT_GIVE * performer.leg_length
    return spot, _Sitting(performer, spot.local(standing_pose(stage, state)), edge, _fit_of(performer, seat))


def _fit_of(performer: Performer, seat: Seat) -> _Fit:
    leg, thigh = performer.leg_length, float(rot.length(performer.skeleton.offset(LOWER_LEGS[0])))
    knee_height = leg - thigh - performer.legs[0].floor
    knee_drop = seat.edge[2] - seat.floor + seat_depth(performer.skeleton) - knee_height
    dangles = bool(knee_drop > thigh * np.sin(MAX_THIGH_SLOPE))
    deepest = min(MAX_INSET * leg, seat.inset or max(seat.depth - ROOM_BEHIND_HIPS * leg, seat.depth / 3))
    backs = [(performer.skeleton.box(part) @ (0, 0.5, 0, 1))[1] for part in (UPPER_LEGS[0], LOWER_LEGS[0])]
    nearest = max(MIN_ANKLE_DISTANCE * leg, max(backs) + MIN_CALF_DISTANCE * leg)
    if dangles:
        return _Fit(deepest, nearest, True)

    # A thigh that slopes down to the knee rests on the edge. The further back the hips are, the less it may slope.
    pitches = np.linspace(0, MAX_HEEL_RAISE, HEEL_SAMPLES)
    ankle_heights = performer.legs[0].ankle(Foot(np.zeros(3), 0 * pitches, pitches, 0 * pitches))[:, 2]
    rises, gap_moment = ankle_heights - ankle_heights[0], thigh * _slope_gap(performer)
    easy_inset = gap_moment / max(knee_drop - float(np.interp(EASY_HEEL_RAISE, pitches, rises)), rot.TINY)
    inset = deepest if seat.inset else min(deepest, max(easy_inset, MIN_INSET * leg))
    rise = max(knee_drop - gap_moment / inset, 0)
    slope = np.arcsin(np.clip((knee_drop - rise) / thigh, -1, 1))
    ahead = thigh * np.cos(slope) - (leg - thigh) * np.sin(SHIN_LEAN) - inset
    return _Fit(inset, max(ahead, nearest), False, float(np.interp(rise, rises, pitches)), max(rise - rises[-1], 0))


@lru_cache(maxsize=16)
def _slope_gap(performer: Performer) -> float:
    """Returns how far a slope of the thighs may lift the pelvis."""
    skeleton, leg = performer.skeleton, performer.leg_length
    pose = pose_defaults.posed(skeleton.body, from_degrees(SEATED))
    level_gap = float(skeleton.lowest(pose, [skeleton.body.top]) - skeleton.lowest(pose, UPPER_LEGS))
    return max(MAX_PELVIS_GAP * leg - max(level_gap, 0), MIN_SLOPE_GAP * leg)


def _parts_to_clamp(body: Body) -> tuple[str, ...]:
    """Returns all parts except the fingers, which only blend between two poses that are within their limits."""
    return body.all_but(set(body.branch(*HANDS)) - set(HANDS))


@dataclass(frozen=True)
class _Sitting:
    """The motion of sitting down, for a figure that stands on the origin with the seat behind it."""

    performer: Performer
    stand: Pose
    edge: ModelVectors
    fit: _Fit
    fold_share: float = 1.0

    @property
    def dangles(self) -> bool:
        return self.fit.dangles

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
        hips = self.edge + self.fit.inset * rot.Y + 0.8 * seat_depth(skeleton) * rot.Z
        pose = pose_defaults.posed(skeleton.body, from_degrees(SEATED)).moved(hips - skeleton.offset(skeleton.body.top))
        pose = self._pushed_out_of_seat(
            pose.moved(np.zeros((1, 3))), np.full(1, float(not self.dangles)), np.ones(1), rot.Z
        )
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
        fold, settled = self.fold_share * fold, ease(shares, 0.55, 1)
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
        return self._pushed_out_of_seat(pose.changed(turns), planted, ease(shares, *HEEL_RAISE_TIME), None)

    def _pushed_out_of_seat(
        self, pose: Pose, planted: Scalars, raised: Scalars, direction: ModelVectors | None
    ) -> Pose:
        """Pushes the hips and the legs out of the seat, along `direction`, or the shortest way if that is None.

        `planted` is the weight with which IK holds the feet where they stood. `raised` is the share by which the
        heels have risen.
        """
        skeleton, legs = self.performer.skeleton, self.performer.legs
        hop = self.dangles * np.maximum(pose.shift[:, 2] - self.stand.shift[2], 0)
        pitches, lifts = self.fit.heel_raise * raised, hop + self.fit.lift * ease(raised, 0.5, 1)
        goals = [self._foot_goal(leg, pitches, lifts) for leg in legs]
        if not self.dangles:
            pose = pose.changed({leg.toes: rot.about(rot.X, -pitches) for leg in legs if leg.toes})
        for _ in range(MAX_PUSH_ITERATIONS):
            solved = pose
            for leg, goal in zip(legs, goals):
                solved = leg.limb.placed(solved, *goal, planted)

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

    def _foot_goal(self, leg: Leg, pitches: Angles, lifts: Scalars) -> tuple[ModelVectors, ModelRotations]:
        """Returns the ankle's position and the foot's orientation, for a foot that is raised from where it stood."""
        place, turn = leg.limb.end_transform(self.stand)
        pitched, flat = (
            leg.ankle(Foot(np.zeros(3), 0 * pitches, each, 0 * pitches)) for each in (pitches, 0 * pitches)
        )
        ankles = place + rot.rotate(turn, pitched - flat) + np.outer(lifts, rot.Z)
        return ankles, rot.multiply(turn, rot.about(rot.X, pitches))
