"""From a list of steps to motion: when each foot lands, and how the body rides over the feet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil

import numpy as np

from ..anim.pose import Pose
from ..ik import leg_ik
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Scalars, Seconds, Signal
from ..math.easing import arch, ease, monotone_spline
from ..math.headings import leftwards
from ..math.signals import envelope
from ..world.ground import Footprint
from . import gait_pose
from .course import Course
from .footsteps import Footsteps
from .gait_pose import BodyPath
from .gaits import Gait
from .performer import GRAVITY, Performer
from .segments import MotionState, Segment
from .stage import AT_EASE, RELAXED_SINK, STANCE_WIDTH, Stage
from .swing_clearance import over_the_ground
from .terrain import Terrain

# In cycles: leaning before the first foot leaves, and settling after the last one lands.
LEAD_IN_PHASE = 0.25
SETTLE_PHASE = 0.35
# In walking steps: how long those two take, and the closing step.
LEAD_IN_TIME = 0.42
SETTLE_TIME = 0.7
CLOSING_TIME = 0.85
# In seconds, for any body: a step on the spot, and the most that a turn spends on leaning and on settling.
TURNING_STEP_SECONDS = 0.345
TURN_LEAD_IN_SECONDS = 0.2
TURN_SETTLE_SECONDS = 0.34
# The share of the settling that the next segment may take over. The last foot is flat by then.
SKIPPABLE_SETTLING = 0.62
# A step's time follows its length between these shares of an easy step, so the speed does not depend on their number.
STEP_TIME_RANGE = (0.86, 1.12)
# For each leg's length of rise: how much longer a step takes, and how much of its cycle a foot gains on the ground.
CLIMB_TIME = 1.6
CLIMB_STANCE = 0.1
# The share of a rise that the hips have made when the foot lands.
HIPS_CLIMBED = 0.3
# Degrees of lean for each metre a second that is gained in a second, and the range of that lean.
ACCELERATION_LEAN = 2.5
ACCELERATION_LEAN_RANGE = (-5, 9)
MAX_ROLL = 16  # degrees
# The share of a lean into a bend that comes from putting the feet down on the outside.
FOOT_ROLL_SHARE = 0.3
LEAP_FLIGHT = 0.42  # seconds
# In walking steps: the lengths between which a step becomes a running one.
RUNNING_FROM = (0.85, 1.3)
# In legs: how far the hips may leave a running foot behind, and how much less straight the knees keep on rough ground.
FURTHEST_BEHIND = 0.56
KNEE_SLACK = 0.012
# For a body whose heels stick out behind the ankles by this share of the ankles' distance from the middle, or more.
OPENING_WIDTH = 0.4
HEEL_TO_STANCE = 0.55
# Prints that stand for the feet before and after, so that every phase has a swing to belong to.
PADDING = 3
# Samples a second, for the pelvis drop and for the speed of the knees.
SAMPLE_RATE = 30
# In radians a second, for a walking knee: where the pace starts to give way, and the most that it can be hurried to.
EASY_KNEE_SPEED = np.radians(570)
MAX_KNEE_SPEED = np.radians(720)
MAX_SPEEDUP = 1.3


@dataclass(frozen=True)
class Step:
    """Where one foot is put down, by the body's middle."""

    side: int
    distance: float
    heading: float
    width: float = STANCE_WIDTH
    is_leap: bool = False
    # How far it opens from the other foot, in the middle of a turn on the spot.
    opening: float = 0.0
    # From the track, for a step back to a seat.
    offset: ModelVectors = field(default_factory=lambda: np.zeros(3))


class Strides:
    """The arrays are over the steps, padding included. Each value is for the step that ends on its print."""

    REAL = slice(PADDING, -2 * PADDING)

    def __init__(
        self,
        stage: Stage,
        course: Course,
        terrain: Terrain | None,
        walk: Gait,
        stand: MotionState,
        steps: Sequence[Step],
        start: float = 0.0,
        last_feet: tuple[Footprint, Footprint] | None = None,
    ) -> None:
        """The figure is in `stand` at the distance `start`. Short running steps fall back to `walk`."""
        self.stage, self.performer, self.course, self.walk = stage, stage.performer, course, walk
        self._first = steps[0].side - PADDING
        standing = [Step((steps[0].side + back) % 2, start, stand.heading) for back in range(-PADDING, 0)]
        padded = [*standing, *steps, *([*standing, *steps][-2:] * PADDING)]
        columns = np.array([(step.side, step.distance, step.heading, step.width) for step in padded]).T
        self._sides, self.distances, self.headings, self._widths = columns
        self._widths += np.array([step.opening for step in padded]) * _opening_width(self.performer)
        self._offsets = np.array([step.offset for step in padded])
        self.is_leap = np.array([step.is_leap for step in padded])
        self.lengths = np.diff(self.distances, prepend=start)
        self.gait = course.gait_at(self.distances - self.lengths / 2)
        self.flight = LEAP_FLIGHT / self.performer.tempo
        # How far each step is a running one. Short ones are walked.
        self._running = self.gait.running * ease(self.lengths / walk.step_length, *RUNNING_FROM)
        # Whether the foot goes anywhere from each print.
        changes = sum(np.abs(each[2:] - each[:-2]) for each in (self.distances, self.headings, *self._offsets.T))
        self._moves: Mask = np.append(changes > 1e-6, [False] * 2)

        self.prints = self._footprints(stand, terrain, last_feet)
        self.levels = np.array([each.place[2] for each in self.prints])
        self.rises = np.diff(self.levels, prepend=self.levels[0])
        self.durations = self._durations()
        self.times, self.phases = self._schedule()
        self.landing = float(self.times[2:-1][self.is_leap[self.REAL]].sum())
        self.footsteps = over_the_ground(stage, self._level_footsteps(), self.distances, terrain)

    @property
    def end_state(self) -> MotionState:
        left, right = sorted(self.prints[-2:], key=lambda each: each.side)
        return MotionState((left, right))

    def plan(self, at: Seconds) -> Plan:
        performer, distances = self.performer, self.hip_distances(at)
        gait, path = self.course.gait_at(distances), self._body_path(at, distances)
        pose = gait_pose.body_pose(performer, gait, path)
        # The gait takes over from the stand as the steps lengthen.
        climbs = np.abs(self.rises) / performer.leg_length * (self.lengths > 0)
        least_presence = 0.3 * (1 - self.gait.running)
        presence = self._through(at, np.clip(1.6 * self._efforts + 3 * climbs, least_presence, 1), 0, 0, 0.1)
        sink = np.full(len(at), -RELAXED_SINK * performer.leg_length)
        at_ease = performer.pose(path.points, path.headings, 0, sink, **AT_EASE)
        rotations = rot.blend(at_ease.rotations, pose.rotations, presence[:, None])
        shift = pose.shift + (at_ease.shift - pose.shift) * np.outer(1 - presence, rot.Z)

        hop = np.outer(GRAVITY * self.flight**2 / 8 * arch(at, self.landing - self.flight, self.landing), rot.Z)
        feet = [gait_pose.foot_pose(performer, gait, side, path, self.footsteps) for side in (0, 1)]
        left, right = (replace(foot, print=foot.print + hop) for foot in feet)
        return Plan(Pose(pose.body, rotations, shift + hop), (left, right), path.headings)

    def hip_distances(self, at: Seconds) -> Signal:
        """The hips are behind each foot as it lands."""
        lengths = self.lengths
        lag = np.where(self.is_leap, 0.15, 2 * self._walk_or_run("lead") * self._walk_or_run("stance")) * lengths
        lag += 0.06 * np.roll(lengths, 1) * (lengths == 0)
        return self._through(at, self.distances - lag, self.distances[0], self.distances[-1], 0.04 * lengths[PADDING])

    def time_at(self, distances: Scalars) -> Seconds:
        """When the hips pass these distances. It is infinite past the end."""
        return np.asarray(np.interp(distances, *self._passing_times, right=np.inf))

    def under_way(self, at: Seconds, settling: float = 1.0) -> Signal:
        """From 0 at the stands to 1 between the first step and the last."""
        times = self.times
        return np.asarray(ease(at, 0, times[1]) * ease(times[-1] - at, 0, settling * (times[-1] - times[-2])))

    def _footprints(
        self, stand: MotionState, terrain: Terrain | None, last_feet: tuple[Footprint, Footprint] | None
    ) -> list[Footprint]:
        sides, rows = self._sides.astype(int), np.arange(len(self._sides))[self.REAL]
        centres = self.course.track.at(self.distances)[0] + self._offsets
        if terrain and terrain.is_level:
            centres -= self._outward_shifts()[:, None] * leftwards(self.headings)
        prints = [stand.feet[side] for side in sides[: rows[-1] + 1]]
        for side in (0, 1):
            own = rows[sides[rows] == side]
            centres[own, 2] = terrain.high_at(side, self.distances[own]) if terrain else stand.place[2]
            for row, made in zip(own, self.stage.footprints(side, centres[own], self.headings[own], self._widths[own])):
                prints[row] = made
        for row in (-2, -1) if last_feet else ():
            assert last_feet
            prints[row] = replace(last_feet[prints[row].side], heading=prints[row].heading)
        return [*prints, *(prints[-2:] * PADDING)]

    def _outward_shifts(self) -> Scalars:
        """In a bend the feet come down outside the path of the hips."""
        speeds = np.minimum(self.lengths, np.roll(self.lengths, -1)) / self.gait.step_time
        turn_rates = (np.roll(self.headings, -1) - np.roll(self.headings, 1)) / (2 * self.gait.step_time)
        slopes = np.clip(speeds * turn_rates / GRAVITY, *np.tan(np.radians((-MAX_ROLL, MAX_ROLL))))
        return np.asarray(FOOT_ROLL_SHARE * self.performer.leg_length * slopes * self.performer.has_ankles)

    def _walk_or_run(self, name: str) -> Scalars:
        """A number of the gait, or of the walk where a run's steps are too short to be run."""
        own = getattr(self.gait, name)
        return np.asarray(own + (getattr(self.walk, name) - own) * (self.gait.running - self._running))

    @cached_property
    def _walking_step_times(self) -> Seconds:
        gait = self.gait
        return np.asarray(gait.step_time + (self.walk.step_time - gait.step_time) * gait.running + 0 * self.lengths)

    def _durations(self) -> Seconds:
        gait, lengths, walking = self.gait, self.lengths, self._walking_step_times
        bend_factors = self.course.bend_factors(self.distances - lengths / 2)
        climbs = np.abs(self.rises) / self.performer.leg_length
        # A step in a bend is a little quicker, which makes up some of its lost length.
        shares = np.clip(lengths * bend_factors**0.75 / gait.step_length + 6 * climbs, *STEP_TIME_RANGE)
        # A run's first and last steps take their full time, or the speed would change too sharply.
        shares += np.maximum(1 - shares, 0) * gait.running * (bend_factors < 1.05)
        shares = np.where(climbs > 0.02, np.minimum(shares, 1), shares) + CLIMB_TIME * climbs
        step_times = gait.step_time + (walking - gait.step_time) * np.minimum(gait.running - self._running, 0.4)
        # Slow styles and slow speeds turn slowly too.
        turning = TURNING_STEP_SECONDS * np.clip(walking / self.walk.step_time, 1, 1.6) * (1 + CLIMB_TIME * climbs)
        closing = np.maximum(CLOSING_TIME * walking * (np.roll(self.lengths, -1) == 0), turning)
        on_the_spot = np.where((np.roll(lengths, 1) > 0) & ~self._turns, closing, turning)
        durations = np.where(lengths > 0, shares * step_times, on_the_spot)
        return np.asarray(np.where(self.is_leap, 2 * gait.stance * gait.step_time + self.flight, durations))

    @property
    def _turns(self) -> Mask:
        """Whether each step is part of a turn on the spot."""
        return np.asarray(
            np.abs(self.headings - self.headings[-1]) + np.abs(np.roll(self.headings, 1) - self.headings) > 0.1
        )

    def _schedule(self) -> tuple[Seconds, Signal]:
        """The time and the phase of the start, of the first lift, of each landing and of the end."""
        lead_in, settle = LEAD_IN_TIME * self._walking_step_times[0], SETTLE_TIME * self._walking_step_times[-1]
        if not self.lengths.any():
            lead_in, settle = TURN_LEAD_IN_SECONDS, TURN_SETTLE_SECONDS
        strikes = lead_in + np.cumsum(np.append(0, self.durations[self.REAL]))
        struck = (self._first + PADDING - 1 + np.arange(len(strikes))) / 2
        times = np.concatenate([[0], strikes, [strikes[-1] + settle]])
        return times, np.concatenate([[struck[0] - LEAD_IN_PHASE], struck, [struck[-1] + SETTLE_PHASE]])

    @cached_property
    def _passing_times(self) -> tuple[Scalars, Seconds]:
        times = np.linspace(0, self.times[-1], 16 * len(self.times))
        return self.hip_distances(times), times

    def _level_footsteps(self) -> Footsteps:
        """A print's stance belongs to the step after it."""
        leg_length, count = self.performer.leg_length, len(self.prints)
        stances = self._walk_or_run("stance") + CLIMB_STANCE * np.abs(self.rises) / leg_length
        stances = np.roll(np.where(self.is_leap, (1 - self.flight / self.durations) / 2, stances), -1)
        if np.any(self.gait.running):
            running = np.minimum(4 * np.roll(self.gait.running + 0 * stances, -1), 1)
            stances += running * np.minimum(self._longest_running_stances() - stances, 0)
        rows = ((each.place, each.heading, each.tilt, each.overhang) for each in self.prints)
        places, headings, tilts, overhangs = map(np.array, zip(*rows))
        zeros, moves = np.zeros(count), self._moves
        return Footsteps(
            self._first,
            places,
            headings,
            tilts,
            stances,
            overhangs,
            moves,
            moves,
            zeros > 0,
            zeros,
            zeros,
            self._bulges(),
        )

    def _longest_running_stances(self) -> Scalars:
        """A foot leaves before the hips are too far ahead. In a steady run, which was fitted, they may go further."""
        gait, leg_length = self.gait, self.performer.leg_length
        steady_reach = 2.02 * (1 - gait.lead) * gait.stance * gait.step_length
        changes = np.abs(np.roll(self.lengths, -1) / gait.step_length - 1) + np.abs(self.lengths / gait.step_length - 1)
        steadiness = 1 - ease(changes + np.abs(np.roll(self.rises, -1)) / leg_length, 0.01, 0.08)
        reach = FURTHEST_BEHIND * leg_length + steadiness * np.maximum(steady_reach - FURTHEST_BEHIND * leg_length, 0)
        left_behind = np.interp(self.time_at(self.distances + reach), self.times, self.phases, right=np.inf)
        return np.asarray(np.maximum(left_behind - (self._first + np.arange(len(reach))) / 2, 0.2))

    def _bulges(self) -> ModelVectors:
        """A swinging foot keeps to its own side of the track. The straight line would cross the other foot."""

        def beside_track(distances: Scalars, headings: Scalars) -> ModelVectors:
            centres, rows = self.course.track.at(distances)[0], self._sides[: len(distances), None]
            left, right = (self.stage.foot_places(side, centres, headings, 1.0) for side in (0, 1))
            return np.asarray(np.where(rows == 0, left, right))

        ends = beside_track(self.distances, self.headings)
        middles = beside_track(*((each[2:] + each[:-2]) / 2 for each in (self.distances, self.headings)))
        return np.pad(middles - (ends[2:] + ends[:-2]) / 2, ((0, 2), (0, 0)))

    @cached_property
    def _efforts(self) -> Scalars:
        return np.asarray(np.minimum((self.lengths + np.roll(self.lengths, -1)) / (2 * self.gait.step_length), 1.15))

    def _body_path(self, at: Seconds, distances: Signal) -> BodyPath:
        lengths, leg_length = self.lengths, self.performer.leg_length
        lower = np.minimum(self.levels, np.roll(self.levels, 1))
        levels = self._through(at, lower + HIPS_CLIMBED * np.abs(self.rises) * (lengths > 0), lower[1], lower[-1])
        points = self.course.track.at(distances)[0] + levels[:, None] * rot.Z
        if self._offsets.any():
            between_feet = (self._offsets + np.roll(self._offsets, 1, axis=0)) / 2
            points += np.stack([self._through(at, each, 0, each[-1]) for each in between_feet.T], axis=-1)

        between_feet = self.headings - np.diff(self.headings, prepend=self.headings[0]) / 2
        around = at + np.array([[-0.25], [0], [0.35]])
        earlier, headings, later = self._through(around, between_feet, self.headings[0], self.headings[-1])
        before, now, after = self.hip_distances(at + np.array([[-0.2], [0.1], [0.4]]))
        speeds, acceleration = (after - before) / 0.6, (after - 2 * now + before) / 0.3**2
        roll = np.degrees(np.arctan(speeds * (later - earlier) / 0.6 / GRAVITY))
        grades = np.clip(self.rises / np.maximum(lengths, 0.3 * leg_length), -0.7, 0.7) * (lengths > 0)
        # On a long flight the feet may share a tread now and then, so neighbours are averaged.
        grade, grade_ahead = self._through(
            at + np.array([[0], [0.5]]), np.convolve(grades, (0.25, 0.5, 0.25), "same"), 0, 0
        )
        under_way = self.under_way(at)
        return BodyPath(
            phase=np.interp(at, self.times, self.phases),
            points=points,
            headings=headings,
            effort=self._through(at, np.maximum(self._efforts, 0.12), 0, 0, 0.1),
            under_way=under_way,
            lean=np.clip(ACCELERATION_LEAN * acceleration, *ACCELERATION_LEAN_RANGE),
            roll=MAX_ROLL * np.tanh(roll / MAX_ROLL) * under_way,
            grade=grade,
            grade_ahead=grade_ahead,
        )

    def _through(self, at: Seconds, values: Scalars, start: float, finish: float, lead_in: float = 0.0) -> Signal:
        """Passes through each step's value as its foot lands."""
        return monotone_spline(at, self.times, np.concatenate([[start, start + lead_in], values[self.REAL], [finish]]))


@dataclass(frozen=True)
class Trip:
    """Any number of steps, as one segment."""

    segment: Segment
    end_state: MotionState
    # In seconds from its start: when the hips pass each mark but the last, and when a leap takes off.
    mark_times: Seconds = field(default_factory=lambda: np.zeros(0))
    take_off: float = 0.0

    def reversed(self, end_state: MotionState) -> "Trip":
        segment = replace(self.segment.reversed(), footprints=[*self.segment.footprints[-3::-1], *end_state.feet[::-1]])
        return Trip(segment, end_state, self.segment.seconds - self.mark_times[::-1])


def trip_of(strides: Strides, starts_in_stride: bool = False) -> Trip:
    """Where a leg would not reach, the hips sink smoothly. Where a walking knee would snap, the pace gives way."""
    performer, seconds, spacing = (
        strides.performer,
        float(strides.times[-1]),
        1 / (SAMPLE_RATE * strides.performer.tempo),
    )
    grid = np.append(spacing * np.arange(max(ceil(seconds / spacing - 0.5), 1)), seconds)
    coarse = strides.plan(grid)
    drops = envelope(_pelvis_drops(strides, coarse), SAMPLE_RATE) * strides.under_way(grid, 0.5)

    gait = strides.course.gait_at(strides.hip_distances(grid[1:]))
    strains_ankles = bool(np.ptp(strides.levels) > 1e-4 and not performer.legs[0].toes)
    knee_speeds = leg_ik.knee_speeds(performer.legs, coarse.moved(-np.outer(drops, rot.Z)), grid, strains_ankles) * (
        gait.running < 0.1
    )
    is_level = (
        np.interp(
            grid[1:],
            strides.times[1:-1],
            np.convolve(np.abs(strides.rises), np.ones(3), "same")[PADDING - 1 : -2 * PADDING],
        )
        < 1e-3
    )
    easy_speeds = np.maximum(np.where(is_level, gait.knee_speed, 0), EASY_KNEE_SPEED)
    slowing = envelope(np.maximum(knee_speeds / easy_speeds, 1), SAMPLE_RATE)
    paced = np.append(0, np.cumsum(np.diff(grid) * slowing))
    max_speedup = float(np.clip(MAX_KNEE_SPEED / max((knee_speeds / slowing).max(), rot.TINY), 1, MAX_SPEEDUP))

    def planned(times: Seconds) -> Plan:
        at = np.interp(times, paced, grid)
        return strides.plan(at).moved(-np.outer(np.interp(at, grid, drops), rot.Z))

    start = float(np.interp(strides.time_at(np.zeros(())), grid, paced)) if starts_in_stride else 0.0
    settling = SKIPPABLE_SETTLING * (paced[-1] - np.interp(strides.times[-2], grid, paced)) / paced[-1]
    footprints = [
        each for each, distance in zip(strides.prints[Strides.REAL], strides.distances[PADDING:]) if distance >= 0
    ]
    whole = Segment(float(paced[-1]), planned, max_speedup, not strides.landing, footprints, float(settling))
    mark_times = np.interp(strides.time_at(strides.course.ends[:-1]), grid, paced) - start
    take_off = float(np.interp(strides.landing - strides.flight, grid, paced)) - start
    return Trip(whole.part(start, whole.seconds), strides.end_state, mark_times, take_off)


def _opening_width(performer: Performer) -> float:
    """As a share of the stance at rest: how much wider a foot steps for each radian that it opens.

    That keeps the heels apart. A wide stance needs less.
    """
    leg = performer.legs[0]
    return float(OPENING_WIDTH * min(leg.ends[1] / (HEEL_TO_STANCE * abs(leg.rest_ankle[0]) + rot.TINY), 1) ** 3)


def _pelvis_drops(strides: Strides, plan: Plan) -> Signal:
    legs = strides.performer.legs
    if np.ptp(strides.levels) < 1e-4:
        return np.maximum(-leg_ik.headroom(legs, plan), 0)
    room = np.minimum(*(leg.headroom(plan.pose, foot) for leg, foot in zip(legs, plan.feet)))
    return np.asarray(np.maximum(KNEE_SLACK * strides.performer.leg_length - room, 0))
