"""Chooses the footsteps of a trip: starting, following a course, turning, leaping and stopping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of, leftwards
from ..world.track import Track
from ..world.world import Footprint
from .course import Course
from .footholds import END_STEP_LENGTH, footholds
from .gait_fitting import GaitChoice, estimated_gait, gait_for
from .segments import MotionState, Segment
from .stage import STANCE_WIDTH, Stage
from .step_timing import Step, Strides
from .terrain import Terrain, survey
from .trip_pacing import Trip, trip_of

# In a turn on the spot, a foot may land turned this far from the other foot. The inside foot opens (toes apart), and
# the outside foot closes (toes together).
MAX_OPENING = np.radians(91)
MAX_CLOSING = np.radians(18)
# That turn may take the foot this far around the body. Only wide hips on short legs come to this limit.
MAX_TURNING_TRAVEL = 0.3  # leg lengths
# These are the limits for a foot that also moves forwards, and so lands clear of the other foot.
MAX_STRIDING_OPENING = np.radians(75)
MAX_STRIDING_CLOSING = np.radians(50)
# The last stride before a turn on the spot, such as at a seat, may already open this far.
MAX_ARRIVAL_OPENING = np.radians(73)
# A larger turn on arrival is also tried in the other direction, which may need fewer steps.
NEARLY_HALF_TURN = np.radians(160)
# A smaller turn does not decide which foot goes first.
SLIGHT_TURN = np.radians(10)
HEADING_TOLERANCE = 1e-3  # radians
# The first step may go this far sideways.
MAX_SIDE_STEP = 0.2  # leg lengths
# Each of several steps sideways is at most this long.
SIDE_STEP_LENGTH = 0.32  # leg lengths
# A figure that is this close to its goal has already arrived.
ARRIVAL_DISTANCE = 0.01  # leg lengths
# The lengths of the leap and of the three braking steps after it.
LEAP_STEPS = (1.9, 0.85, 0.6, 0.4)  # running steps
# A trip that starts in stride is planned from this many steps earlier. Those steps are never shown.
RUN_UP_STEPS = 8


@dataclass(frozen=True)
class Ending:
    """How a trip ends. By default, the figure stops at the end of its course and faces along it."""

    # The figure turns to this heading as it arrives, and then stands at this place near the end of the course.
    heading: float | None = None
    place: ModelVectors | None = None
    # The feet must end exactly on these footprints.
    feet: tuple[Footprint, Footprint] | None = None
    # The figure leaps from the end of the course, and stops after landing.
    leaps: bool = False
    # The end is never shown, so the last step need not land exactly on it.
    is_open: bool = False


def turn_on_the_spot(stage: Stage, state: MotionState, heading: float) -> Trip:
    goal = state.heading + float(rot.wrap(heading - state.heading))
    return _steps_on_the_spot(stage, state, _turning_steps(stage, [state.heading] * 2, goal, 0.0))


def side_steps(stage: Stage, state: MotionState, corners: Sequence[ModelVectors]) -> Trip:
    """Moves a standing figure through these points without turning. One foot steps out, and the other follows it."""
    leg_length, steps = stage.performer.leg_length, list[Step]()
    leading = int((corners[-1] - state.place) @ leftwards(state.heading) < 0)
    for start, end in pairwise([state.place, *corners]):
        count = ceil(rot.length((end - start)[:2]) / (SIDE_STEP_LENGTH * leg_length))
        for place in np.linspace(start, end, count + 1)[1:]:
            offset = (place - state.place) * (1, 1, 0)
            steps += [Step(side, 0.0, state.heading, offset=offset) for side in (leading, 1 - leading)]
    return _steps_on_the_spot(stage, state, steps)


def _steps_on_the_spot(stage: Stage, state: MotionState, steps: list[Step]) -> Trip:
    if not steps:
        return Trip(Segment(0.0, lambda times: stage.standing(state, len(times))), state)
    walk = gait_for(stage, GaitChoice())
    course = Course(Track.straight(state.place, steps[-1].heading), [walk], np.zeros(1), stage.performer.leg_length)
    return trip_of(Strides(stage, course, None, walk, state, steps))


def survey_for(stage: Stage, state: MotionState, course: Course, ending: Ending) -> Terrain:
    """Measures the terrain that this trip will cross. Raises `Blocked` if something is in the way."""
    leap_distances = _leap_distances(stage, course, ending)
    leap_span = np.array([course.length, leap_distances[0]]) if ending.leaps else leap_distances
    behind = (RUN_UP_STEPS + 2) * course.gaits[0].step_length if state.stride else 0.0
    return survey(
        stage, course.track, leap_distances.max(initial=course.length), float(state.place[2]), leap_span, behind
    )


def plan_trip(stage: Stage, state: MotionState, course: Course, ending: Ending, terrain: Terrain) -> Trip:
    """Plans the steps along a course that starts where the figure is. The figure may be standing or in stride."""
    course = replace(course, track=course.track.facing_near(state.heading))
    stand, start, steps = _run_up(stage, state, course, terrain) if state.stride else (state, 0.0, [])
    if not state.stride:
        steps = _starting_turn_steps(stage, state, course)
    side = 1 - steps[-1].side if steps else _first_side(stage, state, course)
    first_distance = steps[-1].distance if steps else 0.0
    first_share = 1.0 if state.stride else _first_step_share(course, steps[-1].heading if steps else state.heading)
    if ending.is_open and terrain.is_level:
        course = _extended_to_whole_steps(course, first_distance, first_share)
    stops = not (ending.leaps or ending.is_open)
    distances = footholds(stage, course, terrain, first_distance, side, first_share, stops)
    steps += _striding_steps(course, steps, stand, side, np.append(distances, _leap_distances(stage, course, ending)))
    if ending.leaps:
        steps[-len(LEAP_STEPS)] = replace(steps[-len(LEAP_STEPS)], is_leap=True)
    steps = _with_arrival(stage, course, stand, steps, ending)
    walk = estimated_gait(stage.performer, GaitChoice())
    return trip_of(Strides(stage, course, terrain, walk, stand, steps, start, ending.feet), bool(state.stride))


def _leap_distances(stage: Stage, course: Course, ending: Ending) -> Scalars:
    running_step = estimated_gait(stage.performer, GaitChoice("RUN")).step_length
    return np.asarray(course.length + running_step * np.cumsum(LEAP_STEPS if ending.leaps else ()))


def _run_up(
    stage: Stage, state: MotionState, course: Course, terrain: Terrain
) -> tuple[MotionState, float, list[Step]]:
    """Plans the hidden steps that bring the hips over the start at the state's gait phase.

    Returns the standing state before those steps, its distance along the track, and the steps.
    """
    assert state.stride
    gait, phase = course.gaits[0], state.stride.phase % 1
    last_landed, foot_lead = floor(2 * phase), 2 * gait.lead * gait.stance
    numbers = np.arange(last_landed - RUN_UP_STEPS, last_landed + 1)
    distances = gait.step_length * (numbers + foot_lead - 2 * phase)
    points, headings = course.track.at(distances)
    stand = stage.standing_at(points[0] + terrain.high_at(0, distances[0]) * rot.Z, float(headings[0]))
    steps = [
        Step(number % 2, distance, heading, gait.width)
        for number, distance, heading in zip(numbers.tolist(), distances, headings)
    ]
    return stand, float(distances[0]), steps[1:]


def _starting_turn_steps(stage: Stage, state: MotionState, course: Course) -> list[Step]:
    """Returns the steps on the spot that turn the figure until its first stride can finish the turn."""
    turn = float(course.track.headings[0]) - state.heading
    if abs(turn) <= MAX_STRIDING_OPENING:
        return []
    on_the_spot = np.copysign(min(abs(turn), MAX_OPENING), turn)
    *earlier, outside = _turning_steps(stage, [state.heading] * 2, state.heading + on_the_spot, 0.0)
    return [
        *earlier,
        replace(outside, heading=outside.heading + np.clip(turn - on_the_spot, -MAX_CLOSING, MAX_CLOSING)),
    ]


def _first_side(stage: Stage, state: MotionState, course: Course) -> int:
    """Chooses the foot for the first step. In a turn, the inside foot goes first."""
    turn = float(course.track.at(np.array(course.leg_length / 2))[1]) - state.heading
    return int(turn < 0) if abs(turn) > SLIGHT_TURN else stage.variation.first_side


def _first_step_share(course: Course, heading: float) -> float:
    """Returns the first step's length, in natural steps.

    A sideways step is short, because the ankle of the standing foot cannot lean far.
    """
    ends = course.track.at(np.array([0, course.leg_length / 2]))[0]
    turn = abs(float(rot.wrap(heading_of(ends[1] - ends[0]) - heading)))
    sideways = abs(np.sin(min(turn, np.pi / 2)))
    longest = MAX_SIDE_STEP * course.leg_length / max(sideways, rot.TINY)
    return float(min(course.step_counts(0, min(longest, 2 * course.gaits[0].step_length))[1][-1], END_STEP_LENGTH))


def _extended_to_whole_steps(course: Course, start: float, first_share: float) -> Course:
    """Lengthens the course to a whole number of steps, so that no step has to stretch to reach its end."""
    distances, counts = course.step_counts(start, course.length + 2 * course.gaits[-1].step_length)
    whole = np.ceil(np.interp(course.length, distances, counts)) - 1 + first_share
    return replace(course, ends=np.append(course.ends[:-1], np.interp(whole, counts, distances)))


def _striding_steps(
    course: Course, earlier: Sequence[Step], stand: MotionState, side: int, distances: Scalars
) -> list[Step]:
    """Returns a step at each distance. Each foot points along the track, as far as it can turn from the other."""
    steps, last_heading = [], earlier[-1].heading if earlier else stand.heading
    widths = np.broadcast_to(course.gait_at(distances).width, distances.shape)
    for distance, heading, width in zip(distances.tolist(), course.track.at(distances)[1].tolist(), widths.tolist()):
        max_left, max_right = (MAX_STRIDING_CLOSING, MAX_STRIDING_OPENING)[:: 1 if side else -1]
        last_heading += min(max(heading - last_heading, -max_right), max_left)
        steps.append(Step(side, distance, last_heading, width))
        side = 1 - side
    return steps


def _with_arrival(stage: Stage, course: Course, stand: MotionState, steps: list[Step], ending: Ending) -> list[Step]:
    """Adds the steps that bring the feet side by side. If the figure must turn, its last stride starts the turn."""
    last, previous = replace(steps[-1], width=STANCE_WIDTH), steps[-2].heading if steps[1:] else stand.heading
    along_track = float(course.track.at(np.array(last.distance))[1])
    turn = float(rot.wrap((along_track if ending.heading is None else ending.heading) - last.heading))
    if abs(turn) < HEADING_TOLERANCE and ending.place is None:
        return [*steps[:-1], last, replace(last, side=1 - last.side, is_leap=False)]
    offset = (
        np.zeros(3)
        if ending.place is None
        else (ending.place - course.track.at(np.array(last.distance))[0]) * (1, 1, 0)
    )

    def arrival(whole_turn: float) -> list[Step]:
        opens = (whole_turn > 0) == (last.side == 0)
        room = (min(MAX_ARRIVAL_OPENING, _max_opening(stage)) if opens else MAX_CLOSING) - (
            last.heading - previous
        ) * np.sign(whole_turn)
        turned = replace(last, heading=last.heading + np.clip(abs(whole_turn), 0, max(room, 0)) * np.sign(whole_turn))
        goal, headings = last.heading + whole_turn, [turned.heading] * 2
        # The other foot is still a step behind. Offset its heading by one radian, so that it gets a turning step.
        headings[1 - last.side] -= np.copysign(1, whole_turn)
        turning = _turning_steps(stage, headings, goal, last.distance, 1 - last.side)
        if len(turning) == 1 and offset.any():
            turning.append(replace(turning[0], side=last.side))
        return [turned, *turning[:-2], *(replace(step, offset=offset) for step in turning[-2:])]

    other_way = [turn - np.copysign(2 * np.pi, turn)] if abs(turn) > NEARLY_HALF_TURN else []
    return [*steps[:-1], *min(map(arrival, [turn, *other_way]), key=len)]


def _max_opening(stage: Stage) -> float:
    half_stance = max(abs(float(stage.performer.legs[0].rest_ankle[0])), rot.TINY)
    return float(min(MAX_OPENING, MAX_TURNING_TRAVEL * stage.performer.leg_length / half_stance))


def _turning_steps(
    stage: Stage, headings: list[float], goal: float, distance: float, side: int | None = None
) -> list[Step]:
    """Returns the steps on the spot that turn the feet from `headings` to `goal`.

    The inside foot opens and the outside foot follows, so the feet never cross.
    """
    direction = float(np.sign(2 * goal - sum(headings)))
    inside, headings, steps = int(direction < 0), list(headings), []
    side = inside if side is None else side
    while max(abs(goal - heading) for heading in headings) > HEADING_TOLERANCE:
        remaining = (goal - headings[1 - side]) * direction
        turn = min(remaining, _max_opening(stage) if side == inside else MAX_CLOSING)
        headings[side] = headings[1 - side] + turn * direction
        is_final = turn == remaining
        steps.append(Step(side, distance, headings[side], opening=0.0 if is_final else turn))
        side = 1 - side
    return steps
