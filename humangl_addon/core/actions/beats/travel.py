"""The Walk and Run beats. Beats that flow into each other are one trip, which may end in a leap or on a seat."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...errors import HumanGLError
from ...locomotion.footstep_planner import plan_trip, turn_on_the_spot
from ...locomotion.gait_fitting import GaitChoice, estimated_gait, gait_for
from ...locomotion.gaits import GAIT_NAMES, Gait
from ...locomotion.segments import MotionState, Segment, total_seconds, without_final_settling
from ...locomotion.stage import Stage
from ...locomotion.trips import gait_in_stride, plan_backwards, with_entry_gait
from ...math import rotations as rot
from ...math.arrays import Scalars
from .. import timing
from ..postures import get_up
from ..route_planning import Route, find_route
from ..script import SEATING_KINDS, Beat, PlannedBeats
from ..stretches import STAND_SECONDS, Stretch, flowing_stretches, gait_choice_of, line_length

# The speed of a timed beat ranges from a stroll to a very brisk walk.
SPEED_RANGE = (0.3, 1.75)  # shares of the natural speed
# Speeds are rounded to multiples of this, so that few gaits have to be fitted.
SPEED_STEP = 0.025  # share of the natural speed
MAX_TIMING_ITERATIONS = 6
# Each iteration multiplies the speed by the ratio of the time taken to the time wanted, raised to this power.
CORRECTION_EXPONENT = 1.15
# These estimate the time that climbing, and turning around and sitting down, add to a walk.
CLIMBING_SECONDS = 1.9  # per leg length of climb
SEAT_SECONDS = 2.4
# A beat whose time is wrong by less than this keeps its speed, and is stretched to fit.
TIMING_TOLERANCE = 0.06  # share of its time
# A beat that fills less of its time than this stops on its mark and waits. For a run before a leap, that is an error.
MIN_FLOWING_TIME_SHARE = 0.8
MIN_LEAPING_TIME_SHARE = 0.4
# Any more speed comes from quicker steps.
MAX_TIMED_STEP_LENGTH = 1.09  # natural steps
# A faster knee looks like a snap in a walk.
MAX_TIMED_KNEE_SPEED = np.radians(720)  # per second
# No walk or run is this many times as fast as its natural speed.
MAX_SPEEDUP = 3.0
MAX_DISTANCE = 6000  # leg lengths in one beat
# A figure that is already in stride stops first if its mark is nearer than this.
MIN_FLOW_IN_DISTANCE = 2.5  # leg lengths


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    rising, state = get_up(state)
    stretches = flowing_stretches(stage, state, beats)
    if stretches[0].is_there_already(stage, state):
        return _on_the_spot(stage, state, rising, stretches[0])
    while True:
        route = find_route(stage, state, stretches)
        planned, too_early = _plan_timed(stage, state, without_final_settling(rising), route)
        if too_early is None:
            return planned
        # That beat has time to spare, so it stops on its mark and waits there.
        stretches = route.stretches[: too_early + 1]


def flows_from_stride(stage: Stage, state: MotionState, beat: Beat) -> bool:
    """Returns whether a figure that is already in stride can start this beat without stopping first."""
    if beat.kind not in GAIT_NAMES or beat.style.is_backwards:
        return False
    room = np.inf if beat.mark is None else rot.length((beat.mark.points[0] - state.place)[:2])
    return bool(room > MIN_FLOW_IN_DISTANCE * stage.performer.leg_length)


def min_seconds(stage: Stage, state: MotionState, beat: Beat) -> float:
    """Returns a cheap lower bound on the beat's time, so that a far too long beat is refused before it is planned."""
    if beat.mark is None or beat.kind not in (*GAIT_NAMES, *SEATING_KINDS):
        return beat.seconds
    distance, limit = line_length(state.place, beat.mark.points), MAX_DISTANCE * stage.performer.leg_length
    if distance > limit:
        raise HumanGLError(f'"{beat.mark.name}" is too far: the limit is {limit:,.0f} m. Move it closer')
    speed = estimated_gait(stage.performer, gait_choice_of(beat)).speed
    return float(max(beat.seconds, distance / speed / (MAX_SPEEDUP if beat.seconds else 1)))


def _on_the_spot(stage: Stage, state: MotionState, rising: list[Segment], stretch: Stretch) -> PlannedBeats:
    if stretch.final_heading is None:
        return PlannedBeats([rising], state)
    trip = turn_on_the_spot(stage, state, stretch.final_heading)
    if stretch.entry is None:
        return PlannedBeats([[*rising, trip.segment]], trip.end_state)
    getting_on, seated = stretch.entry.perform(trip.end_state)
    return PlannedBeats([[*rising, trip.segment, *getting_on]], seated, stretch.entry.warning)


def _plan_timed(
    stage: Stage, state: MotionState, rising: list[Segment], route: Route
) -> tuple[PlannedBeats, int | None]:
    """Plans the trip repeatedly, until the speed of each stretch fits its beat's time.

    Also returns the index of the first stretch before the last that reaches its mark too early, or None.
    """
    wanted = np.array([stretch.beat.seconds for stretch in route.stretches])
    speeds = _rounded(np.divide(_estimated_seconds(route, rising), wanted, np.ones(len(wanted)), where=wanted > 0))
    for _ in range(MAX_TIMING_ITERATIONS):
        planned = _at_speeds(stage, state, rising, route, speeds)
        taken = np.array([total_seconds(segments) for segments in planned.segments[: len(wanted)]])
        time_ratios = np.divide(taken, wanted, np.ones(len(wanted)), where=wanted > 0)
        new_speeds = _rounded(speeds * time_ratios**CORRECTION_EXPONENT)
        new_speeds = np.where(np.abs(time_ratios - 1) > TIMING_TOLERANCE, new_speeds, speeds)
        # If a beat's segments cannot be sped up enough to fit its time, it needs a faster gait.
        shortest = np.array([timing.min_seconds(segments) for segments in planned.segments[: len(wanted)]])
        faster = np.minimum(np.maximum(new_speeds, speeds + SPEED_STEP) + SPEED_STEP, SPEED_RANGE[1])
        new_speeds = np.where((wanted > 0) & (shortest > wanted), faster, new_speeds)
        if np.array_equal(new_speeds, speeds):
            break
        speeds = new_speeds
    (too_early,) = np.nonzero(time_ratios < MIN_FLOWING_TIME_SHARE)
    if route.ending.leaps and time_ratios[-1] < MIN_LEAPING_TIME_SHARE:
        raise HumanGLError("The run is too slow to leap from: give it less time")
    return planned, next((int(row) for row in too_early if row < len(wanted) - 1), None)


def _estimated_seconds(route: Route, rising: list[Segment]) -> Scalars:
    """Estimates each stretch's time at its natural speed. A good first guess saves planning the trip again."""
    course = route.course
    seconds = np.diff(course.ends, prepend=0) / [gait.speed for gait in course.gaits]
    climbs = np.interp(np.append(0, course.ends), route.terrain.distances, route.terrain.climbed)
    seconds += CLIMBING_SECONDS * np.diff(climbs) / course.leg_length
    seconds[0] += total_seconds(rising) + STAND_SECONDS
    seconds[-1] += STAND_SECONDS + (SEAT_SECONDS if route.stretches[-1].entry else 0)
    return np.asarray(seconds)


def _rounded(speeds: Scalars) -> Scalars:
    return np.asarray(np.clip(np.round(speeds / SPEED_STEP) * SPEED_STEP, *SPEED_RANGE))


def _at_speeds(stage: Stage, state: MotionState, rising: list[Segment], route: Route, speeds: Scalars) -> PlannedBeats:
    stretches, last = route.stretches, route.stretches[-1]
    gaits = [_gait_of(stage, stretch.beat, speed) for stretch, speed in zip(stretches, speeds.tolist())]
    course = replace(route.course, gaits=gaits)
    if gait_choice_of(last.beat).style.is_backwards:
        trip = plan_backwards(stage, state, course, route.terrain)
    else:
        if state.stride:
            course = with_entry_gait(course, gait_in_stride(stage, state.stride, GaitChoice()))
        trip = plan_trip(stage, state, course, route.ending, route.terrain)

    whole, end_state = trip.segment, trip.end_state
    mark_times = trip.mark_times[len(trip.mark_times) + 1 - len(stretches) :].tolist()
    cuts = [0.0, *mark_times, *[trip.take_off] * route.ending.leaps, whole.seconds]
    segments = [[replace(whole.part(start, end), can_slow_down=True)] for start, end in pairwise(cuts)]
    segments[0][:0] = rising
    if route.ending.leaps:
        segments[-1] = [replace(segments[-1][0], max_speedup=1.0, can_slow_down=False)]
    if last.entry:
        getting_on, end_state = last.entry.perform(end_state)
        segments[-1] = [*without_final_settling(segments[-1]), *getting_on]
    return PlannedBeats(segments, end_state, last.entry.warning if last.entry else "")


def _gait_of(stage: Stage, beat: Beat, speed: float) -> Gait:
    stride = min(MAX_TIMED_STEP_LENGTH / speed**0.5, 1)
    gait = gait_for(stage, replace(gait_choice_of(beat), speed=speed, stride=stride))
    return replace(gait, knee_speed=min(gait.knee_speed, MAX_TIMED_KNEE_SPEED))
