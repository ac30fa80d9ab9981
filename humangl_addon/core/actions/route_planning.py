"""Decides which beats flow into each other, and finds a clear track through their marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import HumanGLError
from ..locomotion import routes
from ..locomotion.course import Course
from ..locomotion.footstep_planner import ARRIVED, Ending, survey_for
from ..locomotion.gait_fitting import GaitChoice, unfitted
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.segments import MotionState
from ..locomotion.stage import Stage
from ..locomotion.styles import NORMAL
from ..locomotion.terrain import Blocked, Terrain
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..math.headings import forwards, heading_of
from ..world.marks import Mark
from ..world.track import Track
from . import detours, sitting_down
from .script import Beat
from .seats import Seat, seats_on
from .timing import MAX_FRAMES

# In legs: how far a walk with no mark goes, and how far it keeps from a thing that it walks up to or round.
DEFAULT_WALK_DISTANCE = 4.0
OBSTACLE_CLEARANCE = 0.5
# In legs: how wide a berth a seat is given, and how near to its place a figure sits down with no step.
SEAT_CLEARANCE = 0.65
AT_THE_SEAT = 0.1
# In legs: a figure stops on a mark that is nearer than this to the one before or after it.
SHORTEST_FLOWING_STRETCH = 0.3
# Seconds that starting or stopping adds to a walk.
STAND_SECONDS = 0.55


@dataclass(frozen=True)
class Stretch:
    """One beat's part of a trip."""

    beat: Beat
    # (points, 3): the way from the mark before, which is not among them.
    line: ModelVectors
    # For a Sit: its seat, and the stretches to the object's other seats, which are tried if this one is blocked.
    seat: Seat | None = None
    alternatives: tuple["Stretch", ...] = ()
    # The Jump beat after it is a leap from its mark.
    leaps: bool = False
    # It has been shortened, to end in front of its own solid mark.
    is_shortened: bool = False

    def is_there_already(self, stage: Stage, state: MotionState) -> bool:
        leg_length = stage.performer.leg_length
        if self.seat:
            place = sitting_down.standing_place(stage, self.seat)
            return bool(rot.length(place - state.place) < AT_THE_SEAT * leg_length)
        return line_length(state.place, self.line) < ARRIVED * leg_length and not self.leaps


@dataclass(frozen=True)
class Route:
    stretches: list[Stretch]
    course: Course
    ending: Ending
    terrain: Terrain


def gait_choice_of(beat: Beat) -> GaitChoice:
    """Nobody walks up to a seat backwards."""
    if beat.kind == "SIT":
        return GaitChoice("WALK", NORMAL if beat.style.is_backwards else beat.style)
    return GaitChoice(beat.kind, beat.style)


def line_length(start: ModelVectors, line: ModelVectors) -> float:
    return float(rot.length(np.diff([start, *line], axis=0)[:, :2]).sum())


def flowing_stretches(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> list[Stretch]:
    """Of the first beat, and of those that follow it with no stop."""
    shortest = SHORTEST_FLOWING_STRETCH * stage.performer.leg_length
    stretches, place, heading, seconds = list[Stretch](), state.place, state.heading, 0.0
    for number, beat in enumerate(beats):
        following = beats[number + 1] if number + 1 < len(beats) else None
        flows = following is not None and _flows_into(beat, following)
        try:
            stretch = _stretch_of(
                stage, beat, place, heading, None if number else state.beside, (not number) + (not flows)
            )
        except HumanGLError:
            if not number:
                raise
            # That beat then reports it, from a stand.
            break
        length = line_length(place, stretch.line)
        seconds += max(beat.seconds, length / unfitted(stage.performer, gait_choice_of(beat)).speed)
        if number and (length < shortest or seconds * stage.fps > MAX_FRAMES):
            break
        stretches.append(replace(stretch, leaps=following is not None and _is_leap(beat, following)))
        if not flows or length < shortest:
            break
        before = stretch.line[-2] if len(stretch.line) > 1 else place
        place, heading = (
            stretch.line[-1],
            float(heading_of(stretch.line[-1] - before)) + np.pi * beat.style.is_backwards,
        )
    return stretches


def find_route(stage: Stage, state: MotionState, stretches: list[Stretch]) -> Route:
    """Where a curve is blocked, the figure stops on the mark before it, or turns on the spot, or tries another seat."""
    starts_in_a_curve, causes = True, list[Blocked]()
    while True:
        course, ending = _course_of(stage, state, stretches, starts_in_a_curve), _ending_of(stage, stretches[-1])
        try:
            terrain = survey_for(stage, state, course, ending)
            _require_seat_level(stage, stretches[-1], course, terrain)
            return Route(stretches, course, ending, terrain)
        except Blocked as blocked:
            row = min(int(np.searchsorted(course.ends, blocked.distance)), len(stretches) - 1)
            stretch, mark = stretches[row], stretches[row].beat.mark
            if mark and blocked.name in mark.pieces and not (stretch.seat or stretch.leaps or stretch.is_shortened):
                stretches = [*stretches[:row], _shortened(stage, stretch, course, row, blocked.distance)]
            elif len(stretches) > 1:
                stretches = stretches[: max(row, 1)]
            elif starts_in_a_curve and not state.stride:
                starts_in_a_curve = False
            elif stretch.alternatives:
                causes.append(blocked)
                stretches = [replace(stretch.alternatives[0], alternatives=stretch.alternatives[1:])]
            else:
                raise [*causes, blocked][0] from None


def _flows_into(beat: Beat, following: Beat) -> bool:
    goes_on = following.kind in GAIT_NAMES or (following.kind == "SIT" and following.mark is not None)
    if beat.kind not in GAIT_NAMES or beat.stop or not goes_on:
        return False
    return beat.style.is_backwards == gait_choice_of(following).style.is_backwards


def _is_leap(beat: Beat, following: Beat) -> bool:
    return (beat.kind, following.kind) == ("RUN", "JUMP") and following.mark is None and not beat.style.is_backwards


def _stretch_of(
    stage: Stage, beat: Beat, start: ModelVectors, heading: float, left_seat: Mark | None, stands: int
) -> Stretch:
    """`stands` is the number of its ends at which the figure is at rest."""
    leg_length, mark = stage.performer.leg_length, beat.mark
    if beat.kind == "SIT":
        assert mark
        sitting_down.require_ankles(stage)
        ways = []
        for seat in seats_on(stage, mark, start):
            line = detours.round_about(mark, start, seat.approach[None], SEAT_CLEARANCE * leg_length)
            ways.append(Stretch(beat, detours.round_about(left_seat, start, line, SEAT_CLEARANCE * leg_length), seat))
        return replace(ways[0], alternatives=tuple(ways[1:]))
    if mark:
        line = mark.points
    else:
        moving_seconds = max(beat.seconds - stands * STAND_SECONDS, beat.seconds / 3)
        distance = unfitted(stage.performer, gait_choice_of(beat)).speed * moving_seconds
        direction = forwards(heading + np.pi * beat.style.is_backwards)
        line = (start + direction * (distance or DEFAULT_WALK_DISTANCE * leg_length))[None]
    return Stretch(beat, detours.round_about(left_seat, start, line, OBSTACLE_CLEARANCE * leg_length))


def _course_of(stage: Stage, state: MotionState, stretches: list[Stretch], starts_in_a_curve: bool) -> Course:
    first, leg_length = stretches[0].beat, stage.performer.leg_length
    gaits = [unfitted(stage.performer, gait_choice_of(stretch.beat)) for stretch in stretches]
    follows_a_curve = first.mark is not None and len(first.mark.points) > 1
    curves_off = state.stride or (starts_in_a_curve and not (follows_a_curve or first.style.is_backwards))
    track, ends = routes.track_through(
        state.place,
        [stretch.line for stretch in stretches],
        [gait.speed for gait in gaits],
        leg_length,
        state.heading if curves_off else None,
        state.stride.speed if state.stride else 0.0,
    )
    if ends[-1] < ARRIVED * leg_length:
        track, ends = Track.straight(state.place, state.heading), np.full(len(ends), ARRIVED * leg_length)
    return Course(track, gaits, ends, leg_length)


def _ending_of(stage: Stage, last: Stretch) -> Ending:
    if last.seat:
        return Ending(last.seat.heading, sitting_down.standing_place(stage, last.seat))
    return Ending(leaps=last.leaps)


def _shortened(stage: Stage, stretch: Stretch, course: Course, row: int, blocked_at: float) -> Stretch:
    """The figure walks up to a solid mark, not into it."""
    start = course.ends[row - 1] if row else 0.0
    end = course.track.at(np.array([max(blocked_at - OBSTACLE_CLEARANCE * stage.performer.leg_length, start)]))[0]
    return replace(stretch, line=np.concatenate([stretch.line[:-1], end]), is_shortened=True)


def _require_seat_level(stage: Stage, last: Stretch, course: Course, terrain: Terrain) -> None:
    level = min(float(terrain.high_at(side, np.array(course.length))) for side in (0, 1))
    if last.seat and abs(level - last.seat.approach[2]) > 0.1 * stage.performer.leg_length:
        raise Blocked(f'There is no way to the floor in front of "{last.seat.mark.name}"', "", course.length)
