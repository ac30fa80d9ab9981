"""Makes the transition from one pose to another, over a floor at height zero. Either pose may be moving.

Joints rotate the short way. A foot on the floor stays in its place until it is lifted, and the feet step in turn.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..ik.foot_lock import hip_room
from ..ik.two_bone_ik import Limb, arms, legs
from ..math import rotations as rot
from ..math.arrays import Mask, ModelRotations, ModelVectors, RotationVectors, Scalars, Seconds
from ..math.easing import arch, ease

# A hand or foot that is lower than this is on the floor.
CONTACT_HEIGHT = 0.02  # leg lengths
# A hand or foot that moves less than this stays in its place.
SAME_PLACE_DISTANCE = 5e-4  # leg lengths
# A hand or foot that is slower than this is at rest.
REST_SPEED = 0.3  # leg lengths per second
# That speed is measured over this time.
SPEED_SAMPLE_TIME = 0.01  # seconds
MIN_STEP_LIFT = 0.015  # leg lengths
MAX_STEP_LIFT = 0.06  # leg lengths
# If both feet must step, they move in the first two of these windows. Otherwise a limb moves during the third.
FIRST_WINDOW = (0.0, 0.52)  # shares of the transition
SECOND_WINDOW = (0.48, 1.0)  # shares of the transition
WHOLE_WINDOW = (0.0, 1.0)  # shares of the transition
# These add up to the natural time of a transition, for an adult.
MIN_TIME = 0.45  # seconds
TRAVEL_TIME = 0.5  # seconds per leg length that the hips move
TURN_TIME = 0.2  # seconds per radian of the largest joint rotation
# A joint's speed at either end has an effect for this long, so that a fast joint does not overshoot far.
MOMENTUM_TIME = 0.3  # seconds
# A leg stays this far from straight in mid-transition, because a straight knee would snap.
KNEE_SLACK = 0.006  # leg lengths
# A pose is on the floor if a knee or the hips are below these heights.
LOW_KNEE_HEIGHT = 0.12  # leg lengths
LOW_HIPS_HEIGHT = 0.25  # leg lengths
# A pose is also on the floor if the hips are below this height and are tipped further than this.
PRONE_HIPS_HEIGHT = 0.65  # leg lengths
PRONE_COSINE = 0.35  # cosine of the pelvis's angle from upright
# A foot tips on the points of its sole that are about this close to the lowest one.
SOLE_EDGE_HEIGHT = 0.001  # leg lengths
MAX_LEG_ITERATIONS = 6


@dataclass(frozen=True)
class MovingPose:
    """One pose, with the velocity of its hips and the angular velocities of its joints."""

    pose: Pose
    speed: ModelVectors = field(default_factory=lambda: np.zeros(3))
    spins: RotationVectors = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def on(cls, two_frames: Pose, frame: int, fps: float) -> "MovingPose":
        first, second = two_frames.frames(0), two_frames.frames(1)
        return cls(
            two_frames.frames(frame), (second.shift - first.shift) * fps, _joint_rotations_between(first, second) * fps
        )

    def after(self, seconds: float) -> Pose:
        rotations = rot.multiply(self.pose.rotations, rot.exp(self.spins * seconds))
        return Pose(self.pose.body, rotations, self.pose.shift + self.speed * seconds)


@dataclass(frozen=True)
class _Swing:
    """When a hand or foot moves, in shares of the transition, and how high. If `window` is None, it stays in place."""

    limb: Limb
    window: tuple[float, float] | None
    lift: float
    # The height of its lowest point in the first pose and in the last.
    heights: tuple[float, float]


@dataclass
class _Goal:
    """The IK goal of a hand or foot on each frame. `pose` is the blended pose at that limb's own timing."""

    limb: Limb
    pose: Pose
    place: ModelVectors
    turn: ModelRotations
    # Its underside must not go below this height.
    min_height: Scalars
    is_moving: Mask


@dataclass(frozen=True)
class PoseTransition:
    skeleton: Skeleton
    start: MovingPose
    end: MovingPose
    seconds: float

    def at(self, times: Seconds) -> Pose:
        skeleton, shares = self.skeleton, times / self.seconds
        # This keeps any floor penetration of the first and the last pose.
        floor = np.interp(shares, (0, 1), [min(float(skeleton.lowest(e.pose)), 0) for e in (self.start, self.end)])
        pose = self._with_legs(self._blend(shares, self.seconds), shares, floor)
        for swing in self._swings[2:]:
            pose = self._with_arm(pose, swing, shares, floor)
        pose = pose.clamped(self._joints_within_limits)
        return pose.moved(np.maximum(floor - skeleton.lowest(pose), 0)[:, None] * rot.Z)

    def _with_legs(self, pose: Pose, shares: Scalars, floor: Scalars) -> Pose:
        """Solves the legs for the feet's goals, and moves the hips until both legs reach within their limits."""
        skeleton, body = self.skeleton, self.skeleton.body
        goals = [self._goal(swing, shares) for swing in self._swings[:2]]
        for goal in goals:
            # The toes follow the foot's own timing. The thigh is half way between that timing and the body's.
            leg, upper = goal.limb, goal.limb.upper
            thigh = rot.multiply(rot.inverse(pose.rotation(body.top)), skeleton.orientation(goal.pose, upper))
            turns = {toes: goal.pose.rotation(toes) for toes in leg.extremity[1:]}
            hips = skeleton.joint(pose, upper)[:, :3, 3]
            reach = np.maximum(rot.length(leg.position(pose) - hips), leg.length * (1 - KNEE_SLACK * arch(shares)))
            pose = pose.changed(turns | {upper: rot.blend(pose.rotation(upper), thigh, 0.5)})
            pose = pose.moved(np.minimum(hip_room(hips, goal.place, reach, reach / 2), 0)[:, None] * rot.Z)
        trunk = body.all_but((*goals[0].limb.extremity, *goals[1].limb.extremity, *body.arm_parts))
        limited = [part for part in self._joints_within_limits if part in body.leg_parts]
        for _ in range(MAX_LEG_ITERATIONS):
            for goal in goals:
                pose = goal.limb.placed(pose, goal.place, goal.turn)
                if goal.limb.end in limited:
                    pose = _tipped_on_edge(goal, pose)
            # The hips rise if a knee is in the floor or is bent past its limit. A foot rises if its toe dips too low.
            penetration = np.maximum(floor - skeleton.lowest(pose, trunk), 0)
            clamped, worst = pose.clamped(limited), 0.0
            for goal in goals:
                hip, leg = skeleton.joint(pose, goal.limb.upper)[:, :3, 3], goal.limb
                overbend = rot.length(leg.position(clamped) - hip) - rot.length(leg.position(pose) - hip)
                penetration = np.maximum(penetration, overbend)
                dip = np.maximum(goal.min_height - skeleton.lowest(clamped, leg.extremity), 0)
                goal.place = goal.place + (dip * goal.is_moving)[:, None] * rot.Z

                worst = max(worst, dip.max(), rot.length(leg.position(clamped) - leg.position(pose)).max())
            if max(worst, penetration.max()) < SAME_PLACE_DISTANCE * goals[0].limb.length:
                break
            pose = clamped.moved(penetration[:, None] * rot.Z)
        for goal in goals:
            pose = goal.limb.placed(pose, goal.place, goal.turn)
        return pose

    def _with_arm(self, pose: Pose, swing: _Swing, shares: Scalars, floor: Scalars) -> Pose:
        """Pins a hand that stays in its place, and lifts any hand out of the floor."""
        arm, skeleton = swing.limb, self.skeleton
        if swing.window is None:
            goal = self._goal(swing, shares)
            pose = arm.placed(pose, goal.place, goal.turn)
        min_height = floor + swing.lift * arch(shares) * bool(swing.window)
        for _ in range(2):
            penetration = np.maximum(min_height - skeleton.lowest(pose, arm.extremity), 0)
            if penetration.any():
                raised = arm.placed(pose, arm.position(pose) + penetration[:, None] * rot.Z)
                pose = raised.clamped(part for part in self._joints_within_limits if part in arm.chain.bones)
        return pose

    def _blend(self, shares: Scalars, seconds: float) -> Pose:
        """Eases from the first pose to the last, and adds the motion that their velocities carry in and out."""
        start, end = self.start, self.end

        def coasting_time(elapsed: Scalars, lasting: float) -> Scalars:
            return np.asarray(elapsed * seconds * np.maximum(1 - elapsed * seconds / lasting, 0) ** 2)[:, None]

        progress, momentum_time = ease(shares)[:, None], min(seconds, MOMENTUM_TIME)
        shift = start.pose.shift + (end.pose.shift - start.pose.shift) * progress
        for lasting, axes in ((seconds, rot.X + rot.Y), (momentum_time, rot.Z)):
            shift = shift + axes * (
                start.speed * coasting_time(shares, lasting) - end.speed * coasting_time(1 - shares, lasting)
            )
        spun = (
            start.spins * coasting_time(shares, momentum_time)[:, None]
            - end.spins * coasting_time(1 - shares, momentum_time)[:, None]
        )
        rotations = rot.multiply(
            start.pose.rotations, rot.exp(_joint_rotations_between(start.pose, end.pose) * progress[:, None])
        )
        return Pose(start.pose.body, rot.multiply(rotations, rot.exp(spun)), shift)

    def _goal(self, swing: _Swing, shares: Scalars) -> _Goal:
        """Returns a limb's goal. It follows the blended pose, but with its own timing, and it stays above the floor."""
        limb, (first, last) = swing.limb, swing.window or WHOLE_WINDOW
        own_shares = np.clip((shares - first) / (last - first), 0, 1)
        pose, (lower, higher) = self._blend(own_shares, self.seconds * (last - first)), sorted(swing.heights)
        if swing.window is None:
            places, turns = zip(*(limb.end_transform(each.pose) for each in (self.start, self.end)))
            place, turn = (
                places[0] + np.outer(own_shares, places[1] - places[0]),
                rot.blend(turns[0], turns[1], own_shares),
            )
            return _Goal(limb, pose, place, turn, 0 * own_shares + min(lower, 0), own_shares < 0)
        place, turn = limb.end_transform(pose)
        min_height = min(lower, 0) + arch(own_shares) * (swing.lift + min(higher - lower, swing.lift))
        place = place + np.maximum(min_height - self.skeleton.lowest(pose, limb.extremity), 0)[:, None] * rot.Z
        return _Goal(limb, pose, place, turn, min_height, arch(own_shares) > 0)

    @cached_property
    def _joints_within_limits(self) -> list[str]:
        """The joints that are within their limits in both poses. Only these are clamped in between."""
        both = Pose.stacked([self.start.pose, self.end.pose])
        are_past_limits = np.abs(rot.dot(both.clamped().rotations, both.rotations)).min(0) < 1 - 1e-7
        return [part for part, is_past in zip(both.body.parts, are_past_limits) if not is_past]

    @cached_property
    def _swings(self) -> list[_Swing]:
        """The swings of the two legs, followed by those of the two arms."""
        return [*self._swings_of_pair(legs(self.skeleton)), *self._swings_of_pair(arms(self.skeleton))]

    def _swings_of_pair(self, limbs: tuple[Limb, Limb]) -> list[_Swing]:
        skeleton, leg = self.skeleton, legs(self.skeleton)[0].length
        after_start, before_end = self.start.after(SPEED_SAMPLE_TIME), self.end.after(-SPEED_SAMPLE_TIME)
        poses = Pose.stacked([self.start.pose, self.end.pose, after_start, before_end])
        swings, priorities = [], []
        is_on_floor = is_low(skeleton, self.start.pose) and is_low(skeleton, self.end.pose)
        for limb in limbs:
            (places, turns), heights = limb.end_transform(poses), skeleton.lowest(poses, limb.extremity)[:2]
            is_down = heights < CONTACT_HEIGHT * leg
            rests = is_down & (rot.length(places[2:] - places[:2]) < REST_SPEED * leg * SPEED_SAMPLE_TIME)
            turned = rot.length(rot.log(rot.align(rot.multiply(rot.inverse(turns[0]), turns[1]), rot.IDENTITY)))
            distance = float(rot.length(places[1] - places[0]) / leg + turned / 4)
            max_lift = 2 * MIN_STEP_LIFT if is_on_floor else MAX_STEP_LIFT
            lift = leg * min(MIN_STEP_LIFT + distance / 4, max_lift) * is_down.any()
            swings.append(
                _Swing(limb, None if distance < SAME_PLACE_DISTANCE else WHOLE_WINDOW, lift, (heights[0], heights[1]))
            )
            # A limb that starts in the air moves first, and a limb that ends in the air moves last.
            priorities.append((int(rests[1]) - int(rests[0]), distance))
        both_step = all(min(swing.heights) < CONTACT_HEIGHT * leg and swing.window for swing in swings)
        if not both_step or (
            is_on_floor and skeleton.joint(poses, skeleton.body.top)[:2, 2, 3].min() < LOW_HIPS_HEIGHT * leg
        ):
            return swings
        windows = (FIRST_WINDOW, SECOND_WINDOW) if priorities[0] >= priorities[1] else (SECOND_WINDOW, FIRST_WINDOW)
        return [_Swing(swing.limb, window, swing.lift, swing.heights) for swing, window in zip(swings, windows)]


def _tipped_on_edge(goal: _Goal, pose: Pose) -> Pose:
    """Tips the foot on its edge where the ankle cannot bend further. It also changes `goal` to match."""
    leg, skeleton = goal.limb, goal.limb.skeleton
    if leg.limit(leg.end).excess(pose.rotation(leg.end)).max() < 1e-4:
        return pose
    tipped = pose.clamped([leg.end])
    flat, sole = (skeleton.undersides(skeleton.joints(each, leg.extremity)) for each in (pose, tipped))
    heights = sole[..., 2:] / leg.length
    # These softmin weights pick the lowest points of the sole, which must stay where they were.
    weights = np.exp((heights.min(1, keepdims=True) - heights) / SOLE_EDGE_HEIGHT)
    moved = ((flat - sole) * weights).sum(1) / weights.sum(1)
    nearness = 1 - ease(goal.min_height, 0, CONTACT_HEIGHT * leg.length)
    goal.place, goal.turn = goal.place + moved * nearness[:, None], skeleton.orientation(tipped, leg.end)
    return leg.placed(tipped, goal.place, goal.turn)


def is_low(skeleton: Skeleton, pose: Pose) -> bool:
    """Returns whether the pose kneels, sits or lies on the floor, so that its weight is off its feet."""
    limbs, top = legs(skeleton), skeleton.body.top
    joints = skeleton.joints(pose, [top, *(limb.lower for limb in limbs)])
    hips, *knees = (joint[2, 3] / limbs[0].length for joint in joints.values())
    is_prone = rot.unit(joints[top][:3, 2])[2] < PRONE_COSINE and hips < PRONE_HIPS_HEIGHT
    return bool(is_prone or hips < LOW_HIPS_HEIGHT or min(knees) < LOW_KNEE_HEIGHT)


def natural_time(skeleton: Skeleton, start: Pose, end: Pose, tempo: float) -> float:
    travel = float(rot.length(end.shift - start.shift)) / legs(skeleton)[0].length
    return (
        MIN_TIME + TRAVEL_TIME * travel + TURN_TIME * float(rot.length(_joint_rotations_between(start, end)).max())
    ) / tempo


def _joint_rotations_between(start: Pose, end: Pose) -> RotationVectors:
    return rot.log(rot.align(rot.multiply(rot.inverse(start.rotations), end.rotations), rot.IDENTITY))
