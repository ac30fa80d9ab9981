"""Chooses the footsteps of a trip: setting off, following a course, turning, leaping and stopping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from ..math.headings import heading_of
from ..world.ground import Footprint
from ..world.track import Track
from .course import Course
from .footholds import OPENING, footholds
from .gait_fitting import GaitChoice, gait_for, unfitted
from .segments import MotionState, Segment
from .stage import STANCE_WIDTH, Stage
from .step_timing import Step, Strides, Trip, trip_of
from .terrain import Terrain, survey

# How far a foot may be turned from the other: on the inside of a turn, where it opens, and on the outside.
MAX_OPENING = np.radians(91)
MAX_CLOSING = np.radians(18)
# The same for a foot that also travels, and so lands clear of the other.
MAX_STRIDING_OPENING = np.radians(75)
MAX_STRIDING_CLOSING = np.radians(50)
# How far the last step before a seat is turned already, on the inside of the turn.
ARRIVING_OPENING = np.radians(73)
# In legs: how far a first step may go to the side.
MAX_SIDE_STEP = 0.2
# A smaller turn does not decide which foot goes first.
SLIGHT_TURN = np.radians(10)
# In legs: a figure that is nearer than this is there already.
ARRIVED = 0.01
# In running steps: a leap's length, and the steps that it takes to stop after it.
LEAP_STEPS = (1.9, 0.85, 0.6, 0.4)
# A trip that starts in stride has this many steps before its start, which are never shown.
RUN_UP_STEPS = 8


@dataclass(frozen=True)
class Ending:
    """By default, the figure stops at the end of its course, facing along it."""

    # The heading that it turns to as it arrives, and the place near the end where it then stands.
    heading: float | None = None
    place: ModelVectors | None = None
    # Exactly where its feet must be.
    feet: tuple[Footprint, Footprint] | None = None
    # It leaps from the end of the course, and stops after that.
    leaps: bool = False
    # The end is never shown, so the steps before it need not be fitted to it.
    is_open: bool = False


def turn_on_the_spot(stage: Stage, state: MotionState, heading: float) -> Trip:
    goal = state.heading + float(rot.wrap(heading - state.heading))
    if not (steps := _turning_steps([state.heading] * 2, goal, 0.0)):
        return Trip(Segment(0.0, lambda times: stage.standing(state, len(times))), state)
    walk = gait_for(stage, GaitChoice())
    course = Course(Track.straight(state.place, heading), [walk], np.zeros(1), stage.performer.leg_length)
    return trip_of(Strides(stage, course, None, walk, state, steps))


def survey_for(stage: Stage, state: MotionState, course: Course, ending: Ending) -> Terrain:
    """Raises `Blocked` if something is in the way."""
    after = _leap_distances(stage, course, ending)
    leapt = np.array([course.length, after[0]]) if ending.leaps else after
    behind = (RUN_UP_STEPS + 2) * course.gaits[0].step_length if state.stride else 0.0
    return survey(stage, course.track, after.max(initial=course.length), float(state.place[2]), leapt, behind)


def plan_trip(stage: Stage, state: MotionState, course: Course, ending: Ending, terrain: Terrain) -> Trip:
    """The course starts where the figure is, in a stand or in stride."""
    course = replace(course, track=course.track.facing_near(state.heading))
    stand, start, steps = _run_up(stage, state, course, terrain) if state.stride else (state, 0.0, [])
    if not state.stride:
        steps = _setting_off(state, course)
    side = 1 - steps[-1].side if steps else _first_side(stage, state, course)
    first_distance = steps[-1].distance if steps else 0.0
    first_share = 1.0 if state.stride else _first_step_share(course, steps[-1].heading if steps else state.heading)
    if ending.is_open and terrain.is_level:
        course = _in_whole_steps(course, first_distance, first_share)
    stops = not (ending.leaps or ending.is_open)
    distances = footholds(stage, course, terrain, first_distance, side, first_share, stops)
    steps += _striding_steps(course, steps, stand, side, np.append(distances, _leap_distances(stage, course, ending)))
    if ending.leaps:
        steps[-len(LEAP_STEPS)] = replace(steps[-len(LEAP_STEPS)], is_leap=True)
    steps = _with_arrival(course, stand, steps, ending)
    walk = unfitted(stage.performer, GaitChoice())
    return trip_of(Strides(stage, course, terrain, walk, stand, steps, start, ending.feet), bool(state.stride))


def _leap_distances(stage: Stage, course: Course, ending: Ending) -> Scalars:
    running_step = unfitted(stage.performer, GaitChoice("RUN")).step_length
    return np.asarray(course.length + running_step * np.cumsum(LEAP_STEPS if ending.leaps else ()))


def _run_up(
    stage: Stage, state: MotionState, course: Course, terrain: Terrain
) -> tuple[MotionState, float, list[Step]]:
    """Steps that bring the hips over the start at the state's phase. Also returns the stand before them, and where."""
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


def _setting_off(state: MotionState, course: Course) -> list[Step]:
    """Steps on the spot, until the first stride can make the rest of the turn."""
    turn = float(course.track.headings[0]) - state.heading
    if abs(turn) <= MAX_STRIDING_OPENING:
        return []
    on_the_spot = np.copysign(min(abs(turn), MAX_OPENING), turn)
    inside, outside = _turning_steps([state.heading] * 2, state.heading + on_the_spot, 0.0)
    return [inside, replace(outside, heading=outside.heading + np.clip(turn - on_the_spot, -MAX_CLOSING, MAX_CLOSING))]


def _first_side(stage: Stage, state: MotionState, course: Course) -> int:
    """The foot on the inside of a turn opens it."""
    turn = float(course.track.at(np.array(course.leg_length / 2))[1]) - state.heading
    return int(turn < 0) if abs(turn) > SLIGHT_TURN else stage.variation.first_side


def _first_step_share(course: Course, heading: float) -> float:
    """In easy steps. A step to the side is short, since the ankle that stays behind cannot lean far."""
    end = course.track.at(np.array([0, course.leg_length / 2]))[0]
    sideways = abs(np.sin(min(abs(float(rot.wrap(heading_of(end[1] - end[0]) - heading))), np.pi / 2)))
    longest = MAX_SIDE_STEP * course.leg_length / max(sideways, rot.TINY)
    return float(min(course.step_counts(0, min(longest, 2 * course.gaits[0].step_length))[1][-1], OPENING))


def _in_whole_steps(course: Course, start: float, first_share: float) -> Course:
    """Lengthens it so that no step must be stretched to meet its end."""
    distances, counts = course.step_counts(start, course.length + 2 * course.gaits[-1].step_length)
    whole = np.ceil(np.interp(course.length, distances, counts)) - 1 + first_share
    return replace(course, ends=np.append(course.ends[:-1], np.interp(whole, counts, distances)))


def _striding_steps(
    course: Course, earlier: Sequence[Step], stand: MotionState, side: int, distances: Scalars
) -> list[Step]:
    """Each foot lands along the track, as far as it can turn from the other."""
    steps, last_heading = [], earlier[-1].heading if earlier else stand.heading
    widths = np.broadcast_to(course.gait_at(distances).width, distances.shape)
    for distance, heading, width in zip(distances.tolist(), course.track.at(distances)[1].tolist(), widths.tolist()):
        left, right = (MAX_STRIDING_CLOSING, MAX_STRIDING_OPENING)[:: 1 if side else -1]
        last_heading += min(max(heading - last_heading, -right), left)
        steps.append(Step(side, distance, last_heading, width))
        side = 1 - side
    return steps


def _with_arrival(course: Course, stand: MotionState, steps: list[Step], ending: Ending) -> list[Step]:
    """Adds the steps that bring the feet side by side. The last stride starts any turn."""
    last, previous = replace(steps[-1], width=STANCE_WIDTH), steps[-2].heading if steps[1:] else stand.heading
    along_track = float(course.track.at(np.array(last.distance))[1])
    turn = float(rot.wrap((along_track if ending.heading is None else ending.heading) - last.heading))
    if abs(turn) < 1e-3 and ending.place is None:
        return [*steps[:-1], last, replace(last, side=1 - last.side, is_leap=False)]
    offset = (
        np.zeros(3)
        if ending.place is None
        else (ending.place - course.track.at(np.array(last.distance))[0]) * (1, 1, 0)
    )

    def arrival(whole_turn: float) -> list[Step]:
        opens = (whole_turn > 0) == (last.side == 0)
        room = (ARRIVING_OPENING if opens else MAX_CLOSING) - (last.heading - previous) * np.sign(whole_turn)
        turned = replace(last, heading=last.heading + np.clip(abs(whole_turn), 0, max(room, 0)) * np.sign(whole_turn))
        goal, headings = last.heading + whole_turn, [turned.heading] * 2
        # The other foot is still a step behind, so it must move in any case.
        headings[1 - last.side] -= np.copysign(1, whole_turn)
        turning = _turning_steps(headings, goal, last.distance, 1 - last.side)
        if len(turning) == 1 and offset.any():
            turning.append(replace(turning[0], side=last.side))
        return [turned, *turning[:-2], *(replace(step, offset=offset) for step in turning[-2:])]

    other_way = [turn - np.copysign(2 * np.pi, turn)] if abs(turn) > np.radians(160) else []
    return [*steps[:-1], *min(map(arrival, [turn, *other_way]), key=len)]


def _turning_steps(headings: list[float], goal: float, distance: float, side: int | None = None) -> list[Step]:
    """From feet with these headings. The inside foot opens and the other one joins it, so that they never cross."""
    direction = float(np.sign(2 * goal - sum(headings)))
    inside, headings, steps = int(direction < 0), list(headings), []
    side = inside if side is None else side
    while max(abs(goal - heading) for heading in headings) > 1e-3:
        remaining = (goal - headings[1 - side]) * direction
        turn = min(remaining, MAX_OPENING if side == inside else MAX_CLOSING)
        headings[side] = headings[1 - side] + turn * direction
        is_final = turn == remaining
        steps.append(Step(side, distance, headings[side], opening=0.0 if is_final else turn))
        side = 1 - side
    return steps
