"""Turns a seated figure about its hips, from one seated pose to another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, HIPS, NECK, SPINE
from ...ik.two_bone_ik import arms
from ...locomotion.segments import Segment
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices, ModelVectors, Scalars
from ...math.easing import arch, ease
from ...math.headings import forwards, leftwards
from ...world import boxes
from ...world.collision import Obstacles
from ...world.limb_detours import cheapest_series
from ..spots import Spot

MAX_PIVOT_SPEEDUP = 1.4  # factor on the speed
# The feet leave the floor in this time, and come down again in the same time.
LIFT_TIME = 0.1  # share of the pivot
# To get past a table's leg, or to lower its knee under a low table, a foot may move sideways and forwards by these.
SIDEWAYS_OFFSETS = (0, -0.13, 0.13, -0.28, 0.28)  # leg lengths
FORWARD_OFFSETS = (0, 0.12, 0.22, 0.29, -0.1, -0.2)  # leg lengths
FOOT_OFFSETS = np.array([(x, -y, 0) for x, y in product(SIDEWAYS_OFFSETS, FORWARD_OFFSETS)])
# A foot has one of those offsets at each of these times.
KNOTS = np.linspace(LIFT_TIME, 1 - LIFT_TIME, 9)  # shares of the pivot
HOLDING_COST = 1.0  # per knot, for each leg length of offset
CHANGING_COST = 30.0  # for each square leg length of change between two knots
# The feet stay at least this far apart.
MIN_FOOT_GAP = 0.12  # leg lengths
# The legs reach no further than this from the hips.
LEG_REACH = 1.3  # leg lengths


class PivotTiming(NamedTuple):
    seconds: float
    # Each pair has the shares of that time at which a movement starts and ends.
    turning: tuple[float, float]
    # Sideways and backwards are relative to the last pose.
    sliding_sideways: tuple[float, float]
    sliding_backwards: tuple[float, float]
    stretching: tuple[float, float]
    # The feet are raised by this much while they move.
    lift: float  # leg lengths
    # The trunk leans forwards by this much in mid-turn, which takes the shoulders away from a backrest.
    lean: float = 0.0  # radians


@dataclass(frozen=True)
class Pivot:
    stage: Stage
    start: Pose
    end: Pose
    # These are the headings of the two poses. The figure turns by their difference.
    headings: tuple[float, float]
    timing: PivotTiming
    # Each foot has a row with its offset at each knot, as indexes into `FOOT_OFFSETS`.
    options: Indices = field(default_factory=lambda: np.zeros((2, len(KNOTS)), int))

    @property
    def segment(self) -> Segment:
        seconds = self.timing.seconds / np.sqrt(self.stage.performer.tempo)
        return Segment(seconds, lambda times: self.at(times / seconds), MAX_PIVOT_SPEEDUP, arms_give_way=True)

    def at(self, shares: Scalars) -> Pose:
        before, blend = np.divmod(np.interp(shares, KNOTS, np.arange(len(KNOTS))), 1)
        first = before.astype(int)
        second = np.minimum(first + 1, len(KNOTS) - 1)
        upright = self._posed(shares, [_offsets(each[first], each[second], blend) for each in self.options])
        leans = np.outer(self.timing.lean * arch(shares), rot.X)
        pose = distribute_rotation(distribute_rotation(upright, (SPINE, CHEST), leans), (NECK, HEAD), -leans / 2)
        for arm in arms(self.stage.performer.skeleton):
            pose = arm.placed(pose, *arm.end_transform(upright)).clamped(arm.chain.bones)
        return pose

    def around_obstacles(self) -> "Pivot":
        """Returns the pivot with the foot offsets that keep the legs clear. The leading leg chooses first."""
        reach = LEG_REACH * self.stage.performer.leg_length
        hips = np.array([self.stage.performer.skeleton.joint(pose, HIPS)[:3, 3] for pose in (self.start, self.end)])
        obstacles = Obstacles.within(self.stage.world, boxes.grown(boxes.around(hips), reach))
        leading, options = int(self.headings[1] < self.headings[0]), self.options.copy()
        options[leading] = self._options_for(leading, obstacles, None)
        options[1 - leading] = self._options_for(1 - leading, obstacles, options[leading])
        return replace(self, options=options)

    def _options_for(self, side: int, obstacles: Obstacles, of_other_foot: Indices | None) -> Indices:
        performer = self.stage.performer
        limb = performer.legs[side].limb

        def depths_at(times: Scalars, first: Indices, second: Indices) -> Scalars:
            offsets = _offsets(first, second, times % 1)
            pose = self._posed(np.interp(times, np.arange(len(KNOTS)), KNOTS), [offsets, offsets], [side])
            return performer.hulls.penetration(obstacles, pose, pose.body.branch(limb.upper)).depths

        knot_costs = np.tile(HOLDING_COST * rot.length(FOOT_OFFSETS), (len(KNOTS), 1))
        # The foot starts where it stood, and ends straight in front of its knee.
        knot_costs[0, 1:] = knot_costs[-1, FOOT_OFFSETS[:, 0] != 0] = np.inf
        if of_other_foot is not None:
            outwards = (FOOT_OFFSETS[:, 0] - FOOT_OFFSETS[of_other_foot, :1]) * limb.chain.side.sign
            stance = 2 * abs(performer.legs[side].rest_ankle[0]) / performer.leg_length
            knot_costs[outwards < MIN_FOOT_GAP - stance - rot.TINY] = np.inf
        changes = CHANGING_COST * rot.length(FOOT_OFFSETS[:, None] - FOOT_OFFSETS) ** 2
        return cheapest_series(knot_costs, np.tile(changes, (len(KNOTS) - 1, 1, 1)), depths_at)

    @cached_property
    def _places(self) -> ModelVectors:
        skeleton = self.stage.performer.skeleton
        return np.array([skeleton.joint(pose, HIPS)[:3, 3] * (1, 1, 0) for pose in (self.start, self.end)])

    @cached_property
    def _ends(self) -> Pose:
        """The two poses, each with its hips over the origin and facing −Y."""
        spots = (Spot.level(self.stage, place, heading) for place, heading in zip(self._places, self.headings))
        return Pose.stacked([spot.local(pose) for spot, pose in zip(spots, (self.start, self.end))])

    def _posed(self, shares: Scalars, offsets: list[ModelVectors], sides: Sequence[int] = (0, 1)) -> Pose:
        performer, timing, zeros = self.stage.performer, self.timing, np.zeros(len(shares), int)
        turned, stretched = ease(shares, *timing.turning), ease(shares, *timing.stretching)
        pose = self._ends.between(zeros, zeros + 1, stretched)
        lifts = np.outer(timing.lift * ease(np.minimum(shares, 1 - shares), 0, LIFT_TIME), rot.Z)
        for side in sides:
            limb = performer.legs[side].limb
            (before, after), turns = limb.end_transform(self._ends)
            ankles = before + np.outer(stretched, after - before) + (lifts + offsets[side]) * performer.leg_length
            pose = limb.placed(pose, ankles, rot.blend(turns[0], turns[1], stretched))
        turns = rot.about(rot.Z, self.headings[0] + turned * (self.headings[1] - self.headings[0]))
        places = self._places[:1]
        for axis, span in ((leftwards, timing.sliding_sideways), (forwards, timing.sliding_backwards)):
            direction = axis(self.headings[1])
            places = places + np.outer(
                ease(shares, *span), direction * ((self._places[1] - self._places[0]) @ direction)
            )
        return Spot(performer.skeleton, places, turns).put(pose.clamped(pose.body.leg_parts))


def _offsets(first: Indices, second: Indices, shares: Scalars) -> ModelVectors:
    return np.asarray(FOOT_OFFSETS[first] + ease(shares)[:, None] * (FOOT_OFFSETS[second] - FOOT_OFFSETS[first]))
