"""Walk and Run. Beats that flow into each other are planned as one trip, which may end in a leap or on a seat."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...errors import HumanGLError
from ...locomotion.footstep_planner import plan_trip, turn_on_the_spot
from ...locomotion.gait_fitting import GaitChoice, gait_for, unfitted
from ...locomotion.gaits import GAIT_NAMES, Gait
from ...locomotion.segments import MotionState, Segment, flowing_on, total_seconds
from ...locomotion.stage import Stage
from ...locomotion.trips import gait_in_stride, leaving_stride, plan_backwards
from ...math import rotations as rot
from ...math.arrays import Scalars
from .. import sitting_down, timing
from ..postures import get_up
from ..route_planning import STAND_SECONDS, Route, Stretch, find_route, flowing_stretches, gait_choice_of, line_length
from ..script import Beat, PlannedBeats

# As shares of its natural speed: from a stroll to a very brisk walk.
SPEED_RANGE = (0.3, 1.75)
# Speeds are rounded to this, so that few gaits have to be fitted.
SPEED_STEP = 0.025
TIMING_ROUNDS = 6
# About what these add to a walk: each leg's length of climbing, and turning round and sitting down.
CLIMBING_SECONDS = 1.9
SEAT_SECONDS = 2.4
# A beat is near enough to its time if it must be stretched by less than this share.
TIMING_TOLERANCE = 0.06
# As a share of a natural step. Any more speed comes from quicker steps.
LONGEST_TIMED_STEP = 1.09
# In radians a second. A walking knee that is quicker looks like a snap.
MAX_TIMED_KNEE_SPEED = np.radians(720)
# No walk or run is this many times as fast as its natural speed.
MAX_SPEEDUP = 3.0
# In legs: the longest beat, and how near a mark must be to stop on it when the figure is in stride.
MAX_DISTANCE = 6000
ROOM_TO_FLOW_IN = 2.5


def plan(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> PlannedBeats:
    rising, state = get_up(state)
    stretches = flowing_stretches(stage, state, beats)
    if stretches[0].is_there_already(stage, state):
        return _on_the_spot(stage, state, rising, stretches[0])
    while True:
        route = find_route(stage, state, stretches)
        planned, too_slow = _timed(stage, state, flowing_on(rising), route)
        if too_slow is None:
            return planned
        # That beat has time to spare, so it stops on its mark and waits there.
        stretches = route.stretches[: too_slow + 1]


def flows_from_stride(stage: Stage, state: MotionState, beat: Beat) -> bool:
    if beat.kind not in GAIT_NAMES or beat.style.is_backwards:
        return False
    room = np.inf if beat.mark is None else rot.length((beat.mark.points[0] - state.place)[:2])
    return bool(room > ROOM_TO_FLOW_IN * stage.performer.leg_length)


def least_seconds(stage: Stage, state: MotionState, beat: Beat) -> float:
    """A quick lower bound, so that a beat which is far too long is refused before it is planned."""
    if beat.mark is None or beat.kind not in (*GAIT_NAMES, "SIT"):
        return beat.seconds
    distance, limit = line_length(state.place, beat.mark.points), MAX_DISTANCE * stage.performer.leg_length
    if distance > limit:
        raise HumanGLError(f'"{beat.mark.name}" is too far: the limit is {limit:,.0f} m')
    speed = unfitted(stage.performer, gait_choice_of(beat)).speed
    return float(max(beat.seconds, distance / speed / (MAX_SPEEDUP if beat.seconds else 1)))


def _on_the_spot(stage: Stage, state: MotionState, rising: list[Segment], stretch: Stretch) -> PlannedBeats:
    if stretch.seat is None:
        return PlannedBeats([rising], state)
    trip = turn_on_the_spot(stage, state, stretch.seat.heading)
    lowering, seated = sitting_down.onto(stage, trip.end_state, stretch.seat)
    return PlannedBeats([[*rising, trip.segment, lowering]], seated)


def _timed(stage: Stage, state: MotionState, rising: list[Segment], route: Route) -> tuple[PlannedBeats, int | None]:
    """Finds each stretch's speed. Also returns the first stretch that cannot go slowly enough to pass its mark."""
    wanted = np.array([stretch.beat.seconds for stretch in route.stretches])
    speeds = _rounded(np.divide(_estimated_seconds(route, rising), wanted, np.ones(len(wanted)), where=wanted > 0))
    for _ in range(TIMING_ROUNDS):
        planned = _at_speeds(stage, state, rising, route, speeds)
        taken = np.array([total_seconds(segments) for segments in planned.segments[: len(wanted)]])
        misses = np.divide(taken, wanted, np.ones(len(wanted)), where=wanted > 0)
        better = _rounded(speeds * misses**1.15)
        better = np.where(np.abs(misses - 1) > TIMING_TOLERANCE, better, speeds)
        # A beat that cannot be hurried enough must aim a little early.
        least = np.array([timing.least_seconds(segments) for segments in planned.segments[: len(wanted)]])
        faster = np.minimum(np.maximum(better, speeds + SPEED_STEP) + SPEED_STEP, SPEED_RANGE[1])
        better = np.where((wanted > 0) & (least > wanted), faster, better)
        if np.array_equal(better, speeds):
            break
        speeds = better
    (too_slow,) = np.nonzero(misses < 0.8)
    if route.ending.leaps and misses[-1] < 0.4:
        raise HumanGLError("That is too slow a run to leap from")
    return planned, next((int(row) for row in too_slow if row < len(wanted) - 1), None)


def _estimated_seconds(route: Route, rising: list[Segment]) -> Scalars:
    """For each stretch at its natural speed. A good first guess saves planning the trip again."""
    course = route.course
    seconds = np.diff(course.ends, prepend=0) / [gait.speed for gait in course.gaits]
    climbs = np.interp(np.append(0, course.ends), route.terrain.distances, route.terrain.climbed)
    seconds += CLIMBING_SECONDS * np.diff(climbs) / course.leg_length
    seconds[0] += total_seconds(rising) + STAND_SECONDS
    seconds[-1] += STAND_SECONDS + (SEAT_SECONDS if route.stretches[-1].seat else 0)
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
            course = leaving_stride(course, gait_in_stride(stage, state.stride, GaitChoice()))
        trip = plan_trip(stage, state, course, route.ending, route.terrain)

    whole, end_state = trip.segment, trip.end_state
    mark_times = trip.mark_times[len(trip.mark_times) + 1 - len(stretches) :].tolist()
    cuts = [0.0, *mark_times, *[trip.take_off] * route.ending.leaps, whole.seconds]
    segments = [[replace(whole.part(start, end), can_slow_down=True)] for start, end in pairwise(cuts)]
    segments[0][:0] = rising
    if route.ending.leaps:
        segments[-1] = [replace(segments[-1][0], max_speedup=1.0, can_slow_down=False)]
    if last.seat:
        lowering, end_state = sitting_down.onto(stage, end_state, last.seat)
        segments[-1] = [*flowing_on(segments[-1]), lowering]
    return PlannedBeats(segments, end_state)


def _gait_of(stage: Stage, beat: Beat, speed: float) -> Gait:
    stride = min(LONGEST_TIMED_STEP / speed**0.5, 1)
    gait = gait_for(stage, replace(gait_choice_of(beat), speed=speed, stride=stride))
    return replace(gait, knee_speed=min(gait.knee_speed, MAX_TIMED_KNEE_SPEED))
