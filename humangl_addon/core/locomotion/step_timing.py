"""Turns a list of steps into motion: it decides when each foot lands, and how the body moves over the feet."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..anim.pose import Pose
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Scalars, Seconds, Signal
from ..math.easing import arch, ease, monotone_spline
from ..math.headings import leftwards
from ..world.world import Footprint
from . import gait_pose
from .course import Course
from .footsteps import Footsteps
from .gait_pose import BodyPath
from .gaits import Gait
from .performer import GRAVITY, Performer
from .segments import MotionState
from .stage import AT_EASE, RELAXED_SINK, STANCE_WIDTH, Stage
from .swing_clearance import with_swing_clearance
from .terrain import Terrain

# The figure leans before its first foot lifts (the lead-in), and settles after its last foot lands.
LEAD_IN_PHASE = 0.25  # cycles
SETTLE_PHASE = 0.35  # cycles
LEAD_IN_TIME = 0.42  # times of a walking step
SETTLE_TIME = 0.7  # times of a walking step
# The closing step brings the second foot beside the first.
CLOSING_TIME = 0.85  # times of a walking step
# A turn on the spot takes the same times for a body of any size.
TURNING_STEP_SECONDS = 0.345
TURN_LEAD_IN_SECONDS = 0.2
TURN_SETTLE_SECONDS = 0.34
# Slow styles and slow speeds also turn more slowly, by up to this factor.
MAX_TURN_SLOWDOWN = 1.6
# A step on the spot that involves a smaller turn than this is only a closing step.
MIN_TURN = 0.1  # radians

# Within this range a step's time is proportional to its length, so the speed does not depend on the number of steps.
STEP_TIME_RANGE = (0.86, 1.12)  # natural steps
# With an exponent below 1, a step in a bend is a little quicker, which makes up for some of its lost length.
BEND_TIME_EXPONENT = 0.75
# The track counts as straight where a bend shortens the steps by less than this factor.
STRAIGHT_BEND_FACTOR = 1.05
# A running step that is too short to be run moves its time towards that of a walking step, by up to this share.
MAX_WALK_TIME_SHARE = 0.4
# A step that rises or falls is timed as if it were longer, and then takes extra time as well.
CLIMB_LENGTH = 6  # natural steps per leg length of rise
CLIMB_TIME = 1.6  # step times per leg length of rise
# A step that rises or falls more than this is timed as at most one natural step, plus the extra time.
MIN_CLIMB = 0.02  # leg lengths
# The supporting foot also stays on the ground for longer.
CLIMB_STANCE = 0.1  # cycles per leg length of rise
# When a foot lands, the hips are this far from the lower of the two levels to the higher.
HIP_CLIMB_SHARE = 0.3  # share of the rise

# A step blends from walking to running between these lengths.
RUNNING_LENGTHS = (0.85, 1.3)  # walking steps
# A running foot lifts before the hips are this far ahead of it.
MAX_TRAILING_DISTANCE = 0.56  # leg lengths
MIN_RUNNING_STANCE = 0.2  # cycles
# A run blends from steady to unsteady as the relative changes of step length and of height add up to these values.
UNSTEADY_RANGE = (0.01, 0.08)
LEAP_FLIGHT = 0.42  # seconds, for an adult
# The hips are this far behind the foot that lands from a leap, and behind the closing step.
LEAP_HIP_LAG = 0.15  # share of the leap
CLOSING_HIP_LAG = 0.06  # share of the step before
# The hips move this far forwards during the lead-in.
LEAD_IN_TRAVEL = 0.04  # share of the first step

# These bound `BodyPath.effort`, and give its value at the end of the lead-in.
MIN_EFFORT = 0.12  # natural steps
MAX_EFFORT = 1.15  # natural steps
LEAD_IN_EFFORT = 0.1  # natural steps
# The weight of the gait's pose against the standing pose grows with the length and the rise of the steps.
GAIT_WEIGHT_PER_EFFORT = 1.6  # per natural step of length
GAIT_WEIGHT_PER_CLIMB = 3  # per leg length of rise
MIN_WALK_WEIGHT = 0.3
LEAD_IN_GAIT_WEIGHT = 0.1
# The trunk leans forwards as the figure speeds up, and backwards as it slows down.
ACCELERATION_LEAN = 2.5  # degrees per m/s²
ACCELERATION_LEAN_RANGE = (-5, 9)  # degrees
# The speed, the acceleration and the rate of turn are finite differences over this time.
DIFFERENCE_WINDOW = 0.6  # seconds
# These are the samples for those differences. They are centred a little ahead, so that the body leans early.
SPEED_SAMPLE_TIMES = np.array([[-0.2], [0.1], [0.4]])  # seconds from now
HEADING_SAMPLE_TIMES = np.array([[-0.25], [0], [0.35]])  # seconds from now
# The body leans into a bend by no more than this.
MAX_ROLL = 16  # degrees
# This share of that lean comes from putting the feet down towards the outside of the bend.
FOOT_ROLL_SHARE = 0.3
MAX_GRADE = 0.7  # rise over run
# The grade of a shorter step is measured over this length.
MIN_GRADE_RUN = 0.3  # leg lengths
GRADE_LOOKAHEAD = 0.5  # seconds

# A foot that opens in a turn on the spot also steps wider, so that the heels do not collide.
OPENING_WIDTH = 0.4  # rest stance widths per radian
# All of that width is needed if the heel reaches this far behind the ankle, or further.
LONG_HEEL = 0.55  # share of the ankle's distance from the body's middle
# This many standing footprints are added before the steps, and this many pairs after, so that every phase has a swing.
PADDING = 3


@dataclass(frozen=True)
class Step:
    """One placement of a foot. `distance` and `heading` are those of the body's middle, beside that foot."""

    side: int
    distance: float
    heading: float
    width: float = STANCE_WIDTH
    is_leap: bool = False
    # The foot is turned this far from the other foot. It is set only in the middle of a turn on the spot.
    opening: float = 0.0
    # The step is this far off the track, as when the figure steps back to a seat.
    offset: ModelVectors = field(default_factory=lambda: np.zeros(3))


class Strides:
    """A list of steps with their timing. `plan` samples their motion at any times.

    Each array has a value for every footprint, padding included. The value describes the step that ends there.
    """

    # This selects the real steps, without the padding.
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
        """The figure starts in `stand`, at the distance `start`. Steps that are too short to run use `walk`."""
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
        # This is 1 for a running step and 0 for a walking step. Short steps are walked even in a run.
        self._running = self.gait.running * ease(self.lengths / walk.step_length, *RUNNING_LENGTHS)
        # A foot moves if its next footprint differs from this one.
        changes = sum(np.abs(each[2:] - each[:-2]) for each in (self.distances, self.headings, *self._offsets.T))
        self._moves: Mask = np.append(changes > 1e-6, [False] * 2)

        self.prints = self._footprints(stand, terrain, last_feet)
        self.levels = np.array([each.place[2] for each in self.prints])
        self.rises = np.diff(self.levels, prepend=self.levels[0])
        self.durations = self._durations()
        self.times, self.phases = self._schedule()
        self.landing = float(self.times[2:-1][self.is_leap[self.REAL]].sum())
        self.footsteps = with_swing_clearance(stage, self._level_footsteps(), self.distances, terrain)

    @property
    def end_state(self) -> MotionState:
        left, right = sorted(self.prints[-2:], key=lambda each: each.side)
        return MotionState((left, right))

    def plan(self, at: Seconds) -> Plan:
        performer, distances = self.performer, self.hip_distances(at)
        gait, path = self.course.gait_at(distances), self._body_path(at, distances)
        pose = gait_pose.body_pose(performer, gait, path)
        # The pose blends from standing to the gait as the steps get longer.
        climbs = np.abs(self.rises) / performer.leg_length * (self.lengths > 0)
        step_weights = GAIT_WEIGHT_PER_EFFORT * self._efforts + GAIT_WEIGHT_PER_CLIMB * climbs
        min_weights = MIN_WALK_WEIGHT * (1 - self.gait.running)
        gait_weight = self._spline_through_steps(at, np.clip(step_weights, min_weights, 1), 0, 0, LEAD_IN_GAIT_WEIGHT)
        sink = np.full(len(at), -RELAXED_SINK * performer.leg_length)
        at_ease = performer.pose(path.points, path.headings, 0, sink, **AT_EASE)
        rotations = rot.blend(at_ease.rotations, pose.rotations, gait_weight[:, None])
        shift = pose.shift + (at_ease.shift - pose.shift) * np.outer(1 - gait_weight, rot.Z)

        hop = np.outer(GRAVITY * self.flight**2 / 8 * arch(at, self.landing - self.flight, self.landing), rot.Z)
        feet = [gait_pose.foot_pose(performer, gait, side, path, self.footsteps) for side in (0, 1)]
        left, right = (replace(foot, print=foot.print + hop) for foot in feet)
        return Plan(Pose(pose.body, rotations, shift + hop), (left, right), path.headings)

    def hip_distances(self, at: Seconds) -> Signal:
        """Returns the hips' distance along the track at these times. They are behind each foot as it lands."""
        lengths = self.lengths
        foot_lead = 2 * self._walk_or_run("lead") * self._walk_or_run("stance")
        lag = np.where(self.is_leap, LEAP_HIP_LAG, foot_lead) * lengths
        lag += CLOSING_HIP_LAG * np.roll(lengths, 1) * (lengths == 0)
        lead_in = LEAD_IN_TRAVEL * lengths[PADDING]
        return self._spline_through_steps(at, self.distances - lag, self.distances[0], self.distances[-1], lead_in)

    def time_at(self, distances: Scalars) -> Seconds:
        """Returns the times at which the hips pass these distances. A distance past the end gives infinity."""
        return np.asarray(np.interp(distances, *self._passing_times, right=np.inf))

    def under_way(self, at: Seconds, settling: float = 1.0) -> Signal:
        """Returns a weight that is 0 at the start and at the end, and 1 from the first lift to the last landing."""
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
        """Returns how far to its right each foot is moved, so that it lands outside the hips' path in a bend."""
        speeds = np.minimum(self.lengths, np.roll(self.lengths, -1)) / self.gait.step_time
        turn_rates = (np.roll(self.headings, -1) - np.roll(self.headings, 1)) / (2 * self.gait.step_time)
        slopes = np.clip(speeds * turn_rates / GRAVITY, *np.tan(np.radians((-MAX_ROLL, MAX_ROLL))))
        return np.asarray(FOOT_ROLL_SHARE * self.performer.leg_length * slopes * self.performer.has_ankles)

    def _walk_or_run(self, name: str) -> Scalars:
        """Returns a field of the gait for each step. Steps that are too short to run take the walk's value."""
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
        relative_lengths = lengths * bend_factors**BEND_TIME_EXPONENT / gait.step_length
        shares = np.clip(relative_lengths + CLIMB_LENGTH * climbs, *STEP_TIME_RANGE)
        # A run's first and last steps take their full time, or the speed would change too sharply.
        shares += np.maximum(1 - shares, 0) * gait.running * (bend_factors < STRAIGHT_BEND_FACTOR)
        shares = np.where(climbs > MIN_CLIMB, np.minimum(shares, 1), shares) + CLIMB_TIME * climbs
        walk_shares = np.minimum(gait.running - self._running, MAX_WALK_TIME_SHARE)
        step_times = gait.step_time + (walking - gait.step_time) * walk_shares
        turn_slowdown = np.clip(walking / self.walk.step_time, 1, MAX_TURN_SLOWDOWN)
        turning = TURNING_STEP_SECONDS * turn_slowdown * (1 + CLIMB_TIME * climbs)
        closing = np.maximum(CLOSING_TIME * walking * (np.roll(self.lengths, -1) == 0), turning)
        on_the_spot = np.where((np.roll(lengths, 1) > 0) & ~self._turns, closing, turning)
        durations = np.where(lengths > 0, shares * step_times, on_the_spot)
        return np.asarray(np.where(self.is_leap, 2 * gait.stance * gait.step_time + self.flight, durations))

    @property
    def _turns(self) -> Mask:
        """Whether each step is part of a turn on the spot."""
        remaining_turn, own_turn = self.headings - self.headings[-1], np.roll(self.headings, 1) - self.headings
        return np.asarray(np.abs(remaining_turn) + np.abs(own_turn) > MIN_TURN)

    def _schedule(self) -> tuple[Seconds, Signal]:
        """Returns the times and the phases of the start, the first lift, each landing and the end."""
        lead_in, settle = LEAD_IN_TIME * self._walking_step_times[0], SETTLE_TIME * self._walking_step_times[-1]
        if not self.lengths.any():
            lead_in, settle = TURN_LEAD_IN_SECONDS, TURN_SETTLE_SECONDS
        strikes = lead_in + np.cumsum(np.append(0, self.durations[self.REAL]))
        strike_phases = (self._first + PADDING - 1 + np.arange(len(strikes))) / 2
        times = np.concatenate([[0], strikes, [strikes[-1] + settle]])
        return times, np.concatenate(
            [[strike_phases[0] - LEAD_IN_PHASE], strike_phases, [strike_phases[-1] + SETTLE_PHASE]]
        )

    @cached_property
    def _passing_times(self) -> tuple[Scalars, Seconds]:
        times = np.linspace(0, self.times[-1], 16 * len(self.times))
        return self.hip_distances(times), times

    def _level_footsteps(self) -> Footsteps:
        """Returns the footsteps without any clearance. A footprint takes its stance from the step after it."""
        leg_length, count = self.performer.leg_length, len(self.prints)
        stances = self._walk_or_run("stance") + CLIMB_STANCE * np.abs(self.rises) / leg_length
        stances = np.roll(np.where(self.is_leap, (1 - self.flight / self.durations) / 2, stances), -1)
        if np.any(self.gait.running):
            # The limit on a running stance applies in full once the gait is a quarter of the way to a run.
            running = np.minimum(4 * np.roll(self.gait.running + 0 * stances, -1), 1)
            stances += running * np.minimum(self._longest_running_stances() - stances, 0)
        rows = ((each.place, each.heading, each.tilt, each.overhang) for each in self.prints)
        places, headings, tilts, overhangs = map(np.array, zip(*rows))
        zeros, moves = np.zeros(count), self._moves
        return Footsteps(
            first=self._first,
            places=places,
            headings=headings,
            tilts=tilts,
            stances=stances,
            overhangs=overhangs,
            moves=moves,
            strikes=moves,
            crosses_edge=zeros > 0,
            under_riser=zeros,
            clearances=zeros,
            bulges=self._bulges(),
        )

    def _longest_running_stances(self) -> Scalars:
        """Returns the longest stance for each footprint, so that the foot lifts before the hips are too far ahead.

        In a steady run the hips may go further, because gait fitting has checked that the legs reach.
        """
        gait, leg_length = self.gait, self.performer.leg_length
        # A stance lasts `2 * stance` steps. The extra 1% keeps the limit from touching a steady run.
        steady_reach = 2.02 * (1 - gait.lead) * gait.stance * gait.step_length
        changes = np.abs(np.roll(self.lengths, -1) / gait.step_length - 1) + np.abs(self.lengths / gait.step_length - 1)
        steadiness = 1 - ease(changes + np.abs(np.roll(self.rises, -1)) / leg_length, *UNSTEADY_RANGE)
        usual_reach = MAX_TRAILING_DISTANCE * leg_length
        reach = usual_reach + steadiness * np.maximum(steady_reach - usual_reach, 0)
        lift_off_phases = np.interp(self.time_at(self.distances + reach), self.times, self.phases, right=np.inf)
        return np.asarray(np.maximum(lift_off_phases - (self._first + np.arange(len(reach))) / 2, MIN_RUNNING_STANCE))

    def _bulges(self) -> ModelVectors:
        """Returns the mid-swing offsets that keep each foot on its own side of the track, clear of the other foot."""

        def beside_track(distances: Scalars, headings: Scalars) -> ModelVectors:
            centres, rows = self.course.track.at(distances)[0], self._sides[: len(distances), None]
            left, right = (self.stage.foot_places(side, centres, headings, 1.0) for side in (0, 1))
            return np.asarray(np.where(rows == 0, left, right))

        ends = beside_track(self.distances, self.headings)
        middles = beside_track(*((each[2:] + each[:-2]) / 2 for each in (self.distances, self.headings)))
        return np.pad(middles - (ends[2:] + ends[:-2]) / 2, ((0, 2), (0, 0)))

    @cached_property
    def _efforts(self) -> Scalars:
        stride_lengths = self.lengths + np.roll(self.lengths, -1)
        return np.asarray(np.minimum(stride_lengths / (2 * self.gait.step_length), MAX_EFFORT))

    def _body_path(self, at: Seconds, distances: Signal) -> BodyPath:
        lengths, leg_length = self.lengths, self.performer.leg_length
        lower = np.minimum(self.levels, np.roll(self.levels, 1))
        hip_levels = lower + HIP_CLIMB_SHARE * np.abs(self.rises) * (lengths > 0)
        levels = self._spline_through_steps(at, hip_levels, lower[1], lower[-1])
        points = self.course.track.at(distances)[0] + levels[:, None] * rot.Z
        if self._offsets.any():
            between_feet = (self._offsets + np.roll(self._offsets, 1, axis=0)) / 2
            points += np.stack([self._spline_through_steps(at, each, 0, each[-1]) for each in between_feet.T], axis=-1)

        between_feet = self.headings - np.diff(self.headings, prepend=self.headings[0]) / 2
        earlier, headings, later = self._spline_through_steps(
            at + HEADING_SAMPLE_TIMES, between_feet, self.headings[0], self.headings[-1]
        )
        before, now, after = self.hip_distances(at + SPEED_SAMPLE_TIMES)
        speeds = (after - before) / DIFFERENCE_WINDOW
        acceleration = (after - 2 * now + before) / (DIFFERENCE_WINDOW / 2) ** 2
        centripetal_acceleration = speeds * (later - earlier) / DIFFERENCE_WINDOW
        roll = np.degrees(np.arctan(centripetal_acceleration / GRAVITY))

        runs = np.maximum(lengths, MIN_GRADE_RUN * leg_length)
        grades = np.clip(self.rises / runs, -MAX_GRADE, MAX_GRADE) * (lengths > 0)
        # On long stairs both feet sometimes land on one tread, so each grade is averaged with its neighbours.
        smooth_grades = np.convolve(grades, (0.25, 0.5, 0.25), "same")
        grade, grade_ahead = self._spline_through_steps(at + np.array([[0], [GRADE_LOOKAHEAD]]), smooth_grades, 0, 0)
        under_way = self.under_way(at)
        return BodyPath(
            phase=np.interp(at, self.times, self.phases),
            points=points,
            headings=headings,
            effort=self._spline_through_steps(at, np.maximum(self._efforts, MIN_EFFORT), 0, 0, LEAD_IN_EFFORT),
            under_way=under_way,
            lean=np.clip(ACCELERATION_LEAN * acceleration, *ACCELERATION_LEAN_RANGE),
            roll=MAX_ROLL * np.tanh(roll / MAX_ROLL) * under_way,
            grade=grade,
            grade_ahead=grade_ahead,
        )

    def _spline_through_steps(
        self, at: Seconds, values: Scalars, start: float, finish: float, lead_in: float = 0.0
    ) -> Signal:
        """Samples a monotone spline that reaches each step's value as its foot lands."""
        return monotone_spline(at, self.times, np.concatenate([[start, start + lead_in], values[self.REAL], [finish]]))


def _opening_width(performer: Performer) -> float:
    """Returns how much wider a foot steps for each radian that it opens, as a share of the rest stance.

    The extra width keeps the heels apart. A body with a wide stance or short heels needs less.
    """
    leg = performer.legs[0]
    heel_share = leg.ends[1] / (LONG_HEEL * abs(leg.rest_ankle[0]) + rot.TINY)
    return float(OPENING_WIDTH * min(heel_share, 1) ** 3)
