"""From a list of steps to motion: when each foot lands, and how the body rides over the feet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Mask, Scalars, Seconds, Signal
from ..math.easing import arch, ease, monotone_spline
from ..math.signals import envelope
from ..pose.pose import Pose
from . import footing
from .cycles import natural_cycle
from .footing import Plan
from .footsteps import Footsteps
from .gaits import Cycle
from .ground import Footprint
from .mover import GRAVITY
from .moves import AT_EASE, RELAXED_SINK, STANCE_WIDTH, Move, Stage, State
from .swinging import over_the_ground
from .terrain import Terrain
from .track import Track

# In cycles: leaning before the first foot leaves, and settling after the last one lands.
LEAD_IN, SETTLE = 0.25, 0.35
# In the time of a walk's step: how long those take, and the closing step, a turning one and one that is left out.
LEAD_IN_TIME, SETTLE_TIME, CLOSING_TIME, TURNING_TIME, IDLE_TIME = 0.5, 0.8, 0.95, 0.85, 0.2
# For each leg's length of rise: how much longer a step takes, and how much of its cycle a foot gains on the ground.
CLIMB_TIME, CLIMB_STANCE = 1.6, 0.1
# The share of a rise that the hips have made when the foot lands.
HIPS_CLIMBED = 0.3
# Degrees of lean for each metre a second that is gained in a second, and for the steepest of slopes.
STARTING_LEAN, CLIMBING_LEAN = 2.5, 14
LEAP_FLIGHT = 0.42  # seconds
# Of a walk's step: the lengths between which a step becomes a run's.
RUNNING_FROM = (0.85, 1.3)
# In legs: how far the hips may leave a running foot behind, and how much less straight the knees keep on rough ground.
FURTHEST_BEHIND, KNEE_SLACK = 0.56, 0.012
# Prints that stand for the feet before and after, so that every phase has a swing to belong to.
PADDING = 3
SMOOTHING_RATE = 30
# Radians a second, for a walking knee: where the pace starts to give way, and the most that it can be hurried to.
EASY_KNEE_SPEED, MOST_KNEE_SPEED = np.radians((570, 720))
MOST_HURRY = 1.6


@dataclass(frozen=True)
class Step:
    """Where one foot is put down, by the body's middle."""

    side: int
    distance: float
    heading: float
    width: float = STANCE_WIDTH
    is_leap: bool = False


@dataclass(frozen=True)
class Journey:
    move: Move
    state: State
    # Seconds from its start, for a run that ends in a leap.
    take_off: float = 0.0


def stepped(
    stage: Stage, cycle: Cycle, state: State, track: Track, steps: list[Step], terrain: Terrain | None
) -> Journey:
    if not steps:
        return Journey(Move(0.0, lambda times: stage.standing(state, len(times))), state)
    standing = [Step((steps[0].side + back) % 2, 0.0, state.heading) for back in range(-PADDING, 0)]
    prints = _footprints(stage, state, track, steps, terrain)
    prints = [*(state.feet[step.side] for step in standing), *prints, *(prints[-2:] * PADDING)]
    strides = Strides(stage, cycle, track, terrain, [*standing, *steps, *(steps[-2:] * PADDING)], prints)
    made = [each for each, has_moved in zip(prints[Strides.REAL], strides.moves[PADDING - 2 :]) if has_moved]
    move = replace(_within_reach(strides), can_dawdle=not strides.landing, footprints=made)
    end = State((prints[-2], prints[-1]) if prints[-1].side else (prints[-1], prints[-2]))
    return Journey(move, end, max(strides.landing - strides.flight, 0))


class Strides:
    """The arrays are over the steps, padding included. Each is for the step that ends on its print."""

    REAL = slice(PADDING, -2 * PADDING)

    def __init__(
        self,
        stage: Stage,
        cycle: Cycle,
        track: Track,
        terrain: Terrain | None,
        steps: Sequence[Step],
        prints: Sequence[Footprint],
    ) -> None:
        self.cycle, self.mover, self.track, self.prints = cycle, cycle.mover, track, prints
        self.walk, self.first = natural_cycle(stage.mover, "WALK"), steps[PADDING].side - PADDING
        self.distances, self.headings = np.array([(step.distance, step.heading) for step in steps]).T
        self.levels = np.array([each.place[2] for each in prints])
        self.lengths, self.rises = np.diff(self.distances, prepend=0), np.diff(self.levels, prepend=self.levels[0])
        self.is_leap = np.array([step.is_leap for step in steps])
        self.flight = LEAP_FLIGHT / self.mover.tempo
        # Whether the foot goes anywhere from each print.
        changes = sum(np.abs(each[2:] - each[:-2]) for each in (self.distances, self.headings))
        self.moves: Mask = np.append(changes > 1e-6, [False] * 2)
        # How far each step is a run's. Short ones are a walk's.
        self.running = ease(self.lengths / (self.walk.stride / 2), *RUNNING_FROM) * (cycle is not self.walk)
        self.durations = self._durations()
        strikes = LEAD_IN_TIME * self.walk.period / 2 + np.cumsum(np.append(0, self.durations[self.REAL]))
        self.times = np.concatenate([[0], strikes, [strikes[-1] + SETTLE_TIME * self.walk.period / 2]])
        struck = (self.first + PADDING - 1 + np.arange(len(strikes))) / 2
        self.phases = np.concatenate([[struck[0] - LEAD_IN], struck, [struck[-1] + SETTLE]])
        self.landing = float(strikes[1:][self.is_leap[self.REAL]].sum())
        self.footsteps = over_the_ground(stage, self._footsteps(), self.distances, terrain)

    def plan(self, at: Seconds) -> Plan:
        mover, lengths = self.mover, self.lengths
        lower = np.minimum(self.levels, np.roll(self.levels, 1))
        levels = self._through(at, lower + HIPS_CLIMBED * np.abs(self.rises) * (lengths > 0), lower[1], lower[-1])
        points = self.track.at(self._distance(at))[0] + levels[:, None] * rot.Z
        between = self.headings - np.diff(self.headings, prepend=self.headings[0]) / 2
        headings = self._through(at, between, self.headings[0], self.headings[-1])
        efforts = np.minimum((lengths + np.roll(lengths, -1)) / self.cycle.stride, 1.15)
        effort, sway = self._through(at, np.maximum(efforts, 0.12), 0, 0, 0.1), self.under_way(at)
        phase = np.interp(at, self.times, self.phases)
        plan = self.cycle.plan(phase, self.footsteps, points, headings, effort, sway * self._lean(at), sway)
        # The gait takes over from the stand as the steps lengthen.
        presence = self._through(at, np.clip(1.6 * efforts, 0.3 * (self.cycle is self.walk), 1), 0, 0, 0.1)
        at_ease = mover.pose(points, headings, 0, np.full(len(at), -RELAXED_SINK * mover.leg), **AT_EASE)
        rotations = rot.blend(at_ease.rotations, plan.pose.rotations, presence[:, None])
        shift = plan.pose.shift + (at_ease.shift - plan.pose.shift) * np.outer(1 - presence, rot.Z)
        hop = np.outer(GRAVITY * self.flight**2 / 8 * arch(at, self.landing - self.flight, self.landing), rot.Z)
        left, right = (replace(foot, print=foot.print + hop) for foot in plan.feet)
        return Plan(Pose(plan.pose.body, rotations, shift + hop), (left, right))

    def under_way(self, at: Seconds, settling: float = 1.0) -> Signal:
        """From 0 at the stands to 1 between the first step and the last."""
        times = self.times
        return np.asarray(ease(at, 0, times[1]) * ease(times[-1] - at, 0, settling * (times[-1] - times[-2])))

    def _durations(self) -> Seconds:
        walk, cycle, lengths = self.walk, self.cycle, self.lengths
        shares = np.where(lengths > 0, 1 + CLIMB_TIME * np.abs(self.rises) / self.mover.leg, TURNING_TIME)
        shares[(lengths == 0) & (np.roll(lengths, 1) > 0)] = CLOSING_TIME
        shares[2:][~self.moves[:-2]] = IDLE_TIME
        pace = np.maximum(self.running, 0.6 * (lengths > 0))
        durations = shares * (walk.period + (cycle.period - walk.period) * pace) / 2
        return np.asarray(np.where(self.is_leap, cycle.gait.stance * cycle.period + self.flight, durations))

    def _footsteps(self) -> Footsteps:
        """A print's stance belongs to the step after it."""
        walk, leg = self.walk.gait, self.mover.leg
        stances = walk.stance + (self.cycle.gait.stance - walk.stance) * self.running
        stances += CLIMB_STANCE * np.abs(self.rises) / leg
        stances = np.roll(np.where(self.is_leap, (1 - self.flight / self.durations) / 2, stances), -1)
        if self.cycle is not self.walk:
            times = np.linspace(0, self.times[-1], 16 * len(self.times))
            left = np.interp(self.distances + FURTHEST_BEHIND * leg, self._distance(times), times, right=np.inf)
            struck = (self.first + np.arange(len(stances))) / 2
            stances = np.minimum(
                stances, np.maximum(np.interp(left, self.times, self.phases, right=np.inf) - struck, 0.2)
            )
        rows = ((each.place, each.heading, each.tilt, each.overhang) for each in self.prints)
        places, headings, tilts, overhangs = map(np.array, zip(*rows))
        level = Footsteps.level(self.first, places, headings, walk.stance)
        return replace(level, stances=stances, moves=self.moves, strikes=self.moves, overhangs=overhangs, tilts=tilts)

    def _distance(self, at: Seconds) -> Signal:
        """The hips', which are behind each foot as it lands."""
        walk, gait, lengths = self.walk.gait, self.cycle.gait, self.lengths
        behind = 2 * (walk.lead * walk.stance * (1 - self.running) + gait.lead * gait.stance * self.running)
        lag = np.where(self.is_leap, 0.15, behind) * lengths + 0.06 * np.roll(lengths, 1) * (lengths == 0)
        return self._through(at, self.distances - lag, 0, self.distances[-1], 0.04 * lengths[PADDING])

    def _lean(self, at: Seconds) -> Signal:
        """Into a start and a climb, and back against a stop."""
        after, now, before = self._distance(at + np.array([[0.4], [0.1], [-0.2]]))
        grades = np.clip(self.rises / np.maximum(self.lengths, 0.3 * self.mover.leg), -0.2, 0.7) * (self.lengths > 0)
        gain = (after - 2 * now + before) / 0.3**2
        return np.asarray(np.clip(STARTING_LEAN * gain, -5, 9) + CLIMBING_LEAN * self._through(at, grades, 0, 0))

    def _through(self, at: Seconds, values: Scalars, start: float, finish: float, lead_in: float = 0.0) -> Signal:
        """Through each step's value as its foot lands."""
        return monotone_spline(at, self.times, np.concatenate([[start, start + lead_in], values[self.REAL], [finish]]))


def _within_reach(strides: Strides) -> Move:
    """Where a leg would not reach, the hips sink smoothly. Where a walking knee would snap, the pace gives way."""
    mover, seconds = strides.mover, float(strides.times[-1])
    grid, spacing = np.linspace(0, seconds, ceil(seconds * SMOOTHING_RATE * mover.tempo) + 1, retstep=True)
    coarse, slack = strides.plan(grid), KNEE_SLACK * mover.leg * (np.ptp(strides.levels) > 1e-4)
    room = footing.headroom(mover.legs, coarse)
    if slack:
        room = np.minimum(*(leg.headroom(coarse.pose, foot) for leg, foot in zip(mover.legs, coarse.feet)))
    sinks = envelope(np.maximum(slack - room, 0), SMOOTHING_RATE) * strides.under_way(grid, 0.5)
    paced, most_hurry = grid, MOST_HURRY
    if strides.cycle is strides.walk:
        spans = [
            leg.hip(coarse.pose) - np.outer(sinks, rot.Z) - leg.ankle(foot)
            for leg, foot in zip(mover.legs, coarse.feet)
        ]
        knees = 2 * np.arccos(np.minimum(rot.length(np.array(spans)) / mover.leg, 1))
        speeds = np.abs(np.diff(knees)).max(0) / spacing
        slowing = envelope(np.maximum(speeds / EASY_KNEE_SPEED, 1), SMOOTHING_RATE)
        paced = np.append(0, np.cumsum(spacing * slowing))
        most_hurry = float(np.clip(MOST_KNEE_SPEED / max((speeds / slowing).max(), rot.TINY), 1, MOST_HURRY))

    def planned(times: Seconds) -> Plan:
        at = np.interp(times, paced, grid)
        plan = strides.plan(at)
        return replace(plan, pose=plan.pose.moved(-np.outer(np.interp(at, grid, sinks), rot.Z)))

    return Move(float(paced[-1]), planned, most_hurry)


def _footprints(
    stage: Stage, state: State, track: Track, steps: Sequence[Step], terrain: Terrain | None
) -> list[Footprint]:
    made = []
    for side in (0, 1):
        distances, headings, widths = np.array([(s.distance, s.heading, s.width) for s in steps if s.side == side]).T
        levels = terrain.high_at(side, distances) if terrain else np.full(len(distances), state.place[2])
        made.append(iter(stage.footprints(side, track.at(distances)[0] + np.outer(levels, rot.Z), headings, widths)))
    return [next(made[step.side]) for step in steps]
