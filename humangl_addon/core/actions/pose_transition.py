"""Bridges from one pose to another over a floor at zero. Either may be on the move.

Joints turn the short way. A foot that is down stays put until it is picked up, and the two take turns.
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

# In legs: a hand or foot that is lower than the first is down, and one that moves less than the second stays.
DOWN, SAME_PLACE = 0.02, 5e-4
# In legs a second: a hand or foot that is slower is still.
STILL = 0.3
# In legs: the least and the most that a step is lifted.
LEAST_LIFT, MOST_LIFT = 0.015, 0.06
# Shares of the bridge in which the first and the second of two feet move, and in which a single one does.
FIRST, SECOND, ALONE = (0.0, 0.52), (0.48, 1.0), (0.0, 1.0)
# Seconds, for an adult: the least, and what the hips' travel in legs and the widest turn in radians add.
LEAST_TIME, TRAVEL_TIME, TURN_TIME = 0.45, 0.5, 0.2
# Seconds after which a joint's speed is spent, so that a quick one does not fling it far.
MOMENTUM = 0.3
# Of a leg's length: how far from straight it stays on the way, where the knee would snap.
SLACK = 0.006
# In legs: a knee or the hips are on the floor below these, and so are hips that are tipped to less than this cosine.
LOW_KNEE, LOW_HIPS, PRONE_HIPS, PRONE = 0.12, 0.25, 0.65, 0.35
# In legs: how near to the lowest point of a sole its edge is.
EDGE = 0.001
ROUNDS = 6


@dataclass(frozen=True)
class MovingPose:
    """One pose, and the speeds of its hips and of its joints."""

    pose: Pose
    speed: ModelVectors = field(default_factory=lambda: np.zeros(3))
    spins: RotationVectors = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def on(cls, two_frames: Pose, frame: int, fps: float) -> "MovingPose":
        first, second = two_frames.frames(0), two_frames.frames(1)
        return cls(two_frames.frames(frame), (second.shift - first.shift) * fps, _turns(first, second) * fps)

    def after(self, seconds: float) -> Pose:
        rotations = rot.multiply(self.pose.rotations, rot.exp(self.spins * seconds))
        return Pose(self.pose.body, rotations, self.pose.shift + self.speed * seconds)


@dataclass(frozen=True)
class _Swing:
    """When a hand or foot moves, in shares of the bridge, and how high it is lifted. With no `window`, it stays."""

    limb: Limb
    window: tuple[float, float] | None
    lift: float
    # Of its lowest point, at each end.
    heights: tuple[float, float]


@dataclass
class _Goal:
    """Where a hand or foot is to be on each frame. `pose` is the blend at that limb's own time."""

    limb: Limb
    pose: Pose
    place: ModelVectors
    turn: ModelRotations
    # The least height of its underside.
    least: Scalars
    is_moving: Mask


@dataclass(frozen=True)
class PoseTransition:
    skeleton: Skeleton
    start: MovingPose
    end: MovingPose
    seconds: float

    def at(self, times: Seconds) -> Pose:
        skeleton, shares = self.skeleton, times / self.seconds
        # An end that is in the floor already is come to as it is.
        floor = np.interp(shares, (0, 1), [min(float(skeleton.lowest(e.pose)), 0) for e in (self.start, self.end)])
        pose = self._on_its_legs(self._blend(shares, self.seconds), shares, floor)
        for swing in self._swings[2:]:
            pose = self._with_arm(pose, swing, shares, floor)
        pose = pose.clamped(self._limited)
        return pose.moved(np.maximum(floor - skeleton.lowest(pose), 0)[:, None] * rot.Z)

    def _on_its_legs(self, pose: Pose, shares: Scalars, floor: Scalars) -> Pose:
        skeleton, body = self.skeleton, self.skeleton.body
        goals = [self._goal(swing, shares) for swing in self._swings[:2]]
        for goal in goals:
            # The toes keep time with their foot, and the knee half does.
            leg, upper = goal.limb, goal.limb.upper
            thigh = rot.multiply(rot.inverse(pose.rotation(body.top)), skeleton.orientation(goal.pose, upper))
            turns = {toes: goal.pose.rotation(toes) for toes in leg.extremity[1:]}
            hips = skeleton.joint(pose, upper)[:, :3, 3]
            reach = np.maximum(rot.length(leg.position(pose) - hips), leg.length * (1 - SLACK * arch(shares)))
            pose = pose.changed(turns | {upper: rot.blend(pose.rotation(upper), thigh, 0.5)})
            pose = pose.moved(np.minimum(hip_room(hips, goal.place, reach, reach / 2), 0)[:, None] * rot.Z)
        trunk = body.all_but((*goals[0].limb.extremity, *goals[1].limb.extremity, *body.arm_parts))
        limited = [part for part in self._limited if part in body.leg_parts]
        for _ in range(ROUNDS):
            for goal in goals:
                pose = goal.limb.placed(pose, goal.place, goal.turn)
                if goal.limb.end in limited:
                    pose = _tipped(goal, pose)
            # The hips rise for a knee that is in the floor or folded too far, and a foot for a toe that dips.
            sunk = np.maximum(floor - skeleton.lowest(pose, trunk), 0)
            clamped, worst = pose.clamped(limited), 0.0
            for goal in goals:
                hip, leg = skeleton.joint(pose, goal.limb.upper)[:, :3, 3], goal.limb
                sunk = np.maximum(sunk, rot.length(leg.position(clamped) - hip) - rot.length(leg.position(pose) - hip))
                dip = np.maximum(goal.least - skeleton.lowest(clamped, leg.extremity), 0)
                goal.place = goal.place + (dip * goal.is_moving)[:, None] * rot.Z

                worst = max(worst, dip.max(), rot.length(leg.position(clamped) - leg.position(pose)).max())
            if max(worst, sunk.max()) < SAME_PLACE * goals[0].limb.length:
                break
            pose = clamped.moved(sunk[:, None] * rot.Z)
        for goal in goals:
            pose = goal.limb.placed(pose, goal.place, goal.turn)
        return pose

    def _with_arm(self, pose: Pose, swing: _Swing, shares: Scalars, floor: Scalars) -> Pose:
        arm, skeleton = swing.limb, self.skeleton
        if swing.window is None:
            goal = self._goal(swing, shares)
            pose = arm.placed(pose, goal.place, goal.turn)
        least = floor + swing.lift * arch(shares) * bool(swing.window)
        for _ in range(2):
            sunk = np.maximum(least - skeleton.lowest(pose, arm.extremity), 0)
            if sunk.any():
                raised = arm.placed(pose, arm.position(pose) + sunk[:, None] * rot.Z)
                pose = raised.clamped(part for part in self._limited if part in arm.chain.bones)
        return pose

    def _blend(self, shares: Scalars, seconds: float) -> Pose:
        start, end = self.start, self.end

        def carried(elapsed: Scalars, lasting: float) -> Scalars:
            return np.asarray(elapsed * seconds * np.maximum(1 - elapsed * seconds / lasting, 0) ** 2)[:, None]

        done, brief = ease(shares)[:, None], min(seconds, MOMENTUM)
        shift = start.pose.shift + (end.pose.shift - start.pose.shift) * done
        for lasting, axes in ((seconds, rot.X + rot.Y), (brief, rot.Z)):
            shift = shift + axes * (start.speed * carried(shares, lasting) - end.speed * carried(1 - shares, lasting))
        spun = start.spins * carried(shares, brief)[:, None] - end.spins * carried(1 - shares, brief)[:, None]
        rotations = rot.multiply(start.pose.rotations, rot.exp(_turns(start.pose, end.pose) * done[:, None]))
        return Pose(start.pose.body, rot.multiply(rotations, rot.exp(spun)), shift)

    def _goal(self, swing: _Swing, shares: Scalars) -> _Goal:
        """A foot goes the way that the joints' turns would take it, but in its own time and off the floor."""
        limb, (first, last) = swing.limb, swing.window or ALONE
        own = np.clip((shares - first) / (last - first), 0, 1)
        pose, (lower, higher) = self._blend(own, self.seconds * (last - first)), sorted(swing.heights)
        if swing.window is None:
            places, turns = zip(*(limb.end_transform(each.pose) for each in (self.start, self.end)))
            place, turn = places[0] + np.outer(own, places[1] - places[0]), rot.blend(turns[0], turns[1], own)
            return _Goal(limb, pose, place, turn, 0 * own + min(lower, 0), own < 0)
        place, turn = limb.end_transform(pose)
        least = min(lower, 0) + arch(own) * (swing.lift + min(higher - lower, swing.lift))
        place = place + np.maximum(least - self.skeleton.lowest(pose, limb.extremity), 0)[:, None] * rot.Z
        return _Goal(limb, pose, place, turn, least, arch(own) > 0)

    @cached_property
    def _limited(self) -> list[str]:
        """The joints that are within their limits at both ends."""
        both = Pose.stacked([self.start.pose, self.end.pose])
        excess = np.abs(rot.dot(both.clamped().rotations, both.rotations)).min(0) < 1 - 1e-7
        return [part for part, is_past in zip(both.body.parts, excess) if not is_past]

    @cached_property
    def _swings(self) -> list[_Swing]:
        """The legs', then the arms'."""
        return [*self._pair(legs(self.skeleton)), *self._pair(arms(self.skeleton))]

    def _pair(self, limbs: tuple[Limb, Limb]) -> list[_Swing]:
        skeleton, leg, instant = self.skeleton, legs(self.skeleton)[0].length, 0.01
        poses = Pose.stacked([self.start.pose, self.end.pose, self.start.after(instant), self.end.after(-instant)])
        swings, urgencies = [], []
        is_floor_work = is_low(skeleton, self.start.pose) and is_low(skeleton, self.end.pose)
        for limb in limbs:
            (places, turns), heights = limb.end_transform(poses), skeleton.lowest(poses, limb.extremity)[:2]
            is_down = heights < DOWN * leg
            rests = is_down & (rot.length(places[2:] - places[:2]) < STILL * leg * instant)
            turned = rot.length(rot.log(rot.align(rot.multiply(rot.inverse(turns[0]), turns[1]), rot.IDENTITY)))
            distance = float(rot.length(places[1] - places[0]) / leg + turned / 4)
            lift = leg * min(LEAST_LIFT + distance / 4, 2 * LEAST_LIFT if is_floor_work else MOST_LIFT) * is_down.any()
            swings.append(_Swing(limb, None if distance < SAME_PLACE else ALONE, lift, (heights[0], heights[1])))
            # One that is in the air comes down first, and one that ends in the air leaves last.
            urgencies.append((int(rests[1]) - int(rests[0]), distance))
        stands = all(min(swing.heights) < DOWN * leg and swing.window for swing in swings)
        if not stands or (is_floor_work and skeleton.joint(poses, skeleton.body.top)[:2, 2, 3].min() < LOW_HIPS * leg):
            return swings
        windows = (FIRST, SECOND) if urgencies[0] >= urgencies[1] else (SECOND, FIRST)
        return [_Swing(swing.limb, window, swing.lift, swing.heights) for swing, window in zip(swings, windows)]


def _tipped(goal: _Goal, pose: Pose) -> Pose:
    """Where the ankle can bend no further, the foot tips on its edge, and its goal goes along."""
    leg, skeleton = goal.limb, goal.limb.skeleton
    if leg.limit(leg.end).excess(pose.rotation(leg.end)).max() < 1e-4:
        return pose
    tipped = pose.clamped([leg.end])
    flat, sole = (skeleton.undersides(skeleton.joints(each, leg.extremity)) for each in (pose, tipped))
    heights = sole[..., 2:] / leg.length
    weights = np.exp((heights.min(1, keepdims=True) - heights) / EDGE)
    moved = ((flat - sole) * weights).sum(1) / weights.sum(1)
    nearness = 1 - ease(goal.least, 0, DOWN * leg.length)
    goal.place, goal.turn = goal.place + moved * nearness[:, None], skeleton.orientation(tipped, leg.end)
    return leg.placed(tipped, goal.place, goal.turn)


def is_low(skeleton: Skeleton, pose: Pose) -> bool:
    """Whether it kneels, sits or lies on the floor, so that its weight is off its feet."""
    limbs, top = legs(skeleton), skeleton.body.top
    joints = skeleton.joints(pose, [top, *(limb.lower for limb in limbs)])
    hips, *knees = (joint[2, 3] / limbs[0].length for joint in joints.values())
    is_prone = rot.unit(joints[top][:3, 2])[2] < PRONE and hips < PRONE_HIPS
    return bool(is_prone or hips < LOW_HIPS or min(knees) < LOW_KNEE)


def natural_time(skeleton: Skeleton, start: Pose, end: Pose, tempo: float) -> float:
    travel = float(rot.length(end.shift - start.shift)) / legs(skeleton)[0].length
    return (LEAST_TIME + TRAVEL_TIME * travel + TURN_TIME * float(rot.length(_turns(start, end)).max())) / tempo


def _turns(start: Pose, end: Pose) -> RotationVectors:
    return rot.log(rot.align(rot.multiply(rot.inverse(start.rotations), end.rotations), rot.IDENTITY))
