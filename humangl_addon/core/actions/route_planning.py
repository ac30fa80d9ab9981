"""Decides which beats flow into each other, and finds a clear track through their marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import HumanGLError
from ..locomotion import routes
from ..locomotion.course import Course
from ..locomotion.footstep_planner import ARRIVAL_DISTANCE, Ending, survey_for
from ..locomotion.gait_fitting import GaitChoice, estimated_gait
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

# A walk with no mark and no time goes this far.
DEFAULT_WALK_DISTANCE = 4.0  # leg lengths
# A figure keeps this far from an object that it walks up to or around.
OBSTACLE_CLEARANCE = 0.5  # leg lengths
# A figure on its way to sit down keeps this far from the seats that it walks around.
SEAT_CLEARANCE = 0.65  # leg lengths
# A figure that is this close to its place in front of a seat does not walk there first.
AT_SEAT_DISTANCE = 0.1  # leg lengths
# The route must end this close to the height of the floor in front of the seat.
SEAT_LEVEL_TOLERANCE = 0.1  # leg lengths
# A figure stops on a mark that is nearer than this to the one before or after it.
MIN_FLOWING_STRETCH = 0.3  # leg lengths
# Starting adds this time to a walk, and so does stopping.
STAND_SECONDS = 0.55


@dataclass(frozen=True)
class Stretch:
    """One beat's part of a trip."""

    beat: Beat
    # (points, 3): the points that lead to this beat's mark. The previous mark is not included.
    line: ModelVectors
    # A Sit has a seat. The stretches to the object's other seats are tried if this one is blocked.
    seat: Seat | None = None
    alternatives: tuple["Stretch", ...] = ()
    # The next beat is a Jump, which becomes a leap from this beat's mark.
    leaps: bool = False
    # The mark is solid, so the stretch was shortened to end in front of it.
    is_shortened: bool = False

    def is_there_already(self, stage: Stage, state: MotionState) -> bool:
        leg_length = stage.performer.leg_length
        if self.seat:
            place = sitting_down.standing_place(stage, self.seat)
            return bool(rot.length(place - state.place) < AT_SEAT_DISTANCE * leg_length)
        return line_length(state.place, self.line) < ARRIVAL_DISTANCE * leg_length and not self.leaps


@dataclass(frozen=True)
class Route:
    stretches: list[Stretch]
    course: Course
    ending: Ending
    terrain: Terrain


def gait_choice_of(beat: Beat) -> GaitChoice:
    """Returns the beat's gait. A figure always walks forwards to a seat, even in the Backwards style."""
    if beat.kind == "SIT":
        return GaitChoice("WALK", NORMAL if beat.style.is_backwards else beat.style)
    return GaitChoice(beat.kind, beat.style)


def line_length(start: ModelVectors, line: ModelVectors) -> float:
    return float(rot.length(np.diff([start, *line], axis=0)[:, :2]).sum())


def flowing_stretches(stage: Stage, state: MotionState, beats: Sequence[Beat]) -> list[Stretch]:
    """Returns the stretches of the first beat, and of the beats that follow it without a stop."""
    shortest = MIN_FLOWING_STRETCH * stage.performer.leg_length
    stretches, place, heading, seconds = list[Stretch](), state.place, state.heading, 0.0
    for number, beat in enumerate(beats):
        following = beats[number + 1] if number + 1 < len(beats) else None
        flows = following is not None and _flows_into(beat, following)
        left_seat, rest_count = None if number else state.beside, (not number) + (not flows)
        try:
            stretch = _stretch_of(stage, beat, place, heading, left_seat, rest_count)
        except HumanGLError:
            if not number:
                raise
            # The figure stops before that beat, which raises the error again when it is planned.
            break
        length = line_length(place, stretch.line)
        seconds += max(beat.seconds, length / estimated_gait(stage.performer, gait_choice_of(beat)).speed)
        if number and (length < shortest or seconds * stage.fps > MAX_FRAMES):
            break
        stretches.append(replace(stretch, leaps=following is not None and _is_leap(beat, following)))
        if not flows or length < shortest:
            break
        before = stretch.line[-2] if len(stretch.line) > 1 else place
        place = stretch.line[-1]
        heading = float(heading_of(place - before)) + np.pi * beat.style.is_backwards
    return stretches


def find_route(stage: Stage, state: MotionState, stretches: list[Stretch]) -> Route:
    """Finds a clear route through the stretches, or through the first few of them.

    If the track is blocked, these are tried in order: stopping in front of a solid mark, stopping on an earlier mark,
    turning on the spot instead of starting in an arc, and going to another seat on the same object.
    """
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
    stage: Stage, beat: Beat, start: ModelVectors, heading: float, left_seat: Mark | None, rest_count: int
) -> Stretch:
    """Returns one beat's stretch. `rest_count` is the number of its two ends at which the figure is at rest."""
    leg_length, mark = stage.performer.leg_length, beat.mark
    if beat.kind == "SIT":
        assert mark
        sitting_down.require_ankles(stage)
        candidates = []
        for seat in seats_on(stage, mark, start):
            line = detours.with_detour(mark, start, seat.approach[None], SEAT_CLEARANCE * leg_length)
            candidates.append(
                Stretch(beat, detours.with_detour(left_seat, start, line, SEAT_CLEARANCE * leg_length), seat)
            )
        return replace(candidates[0], alternatives=tuple(candidates[1:]))
    if mark:
        line = mark.points
    else:
        moving_seconds = max(beat.seconds - rest_count * STAND_SECONDS, beat.seconds / 3)
        distance = estimated_gait(stage.performer, gait_choice_of(beat)).speed * moving_seconds
        direction = forwards(heading + np.pi * beat.style.is_backwards)
        line = (start + direction * (distance or DEFAULT_WALK_DISTANCE * leg_length))[None]
    return Stretch(beat, detours.with_detour(left_seat, start, line, OBSTACLE_CLEARANCE * leg_length))


def _course_of(stage: Stage, state: MotionState, stretches: list[Stretch], starts_in_a_curve: bool) -> Course:
    first, leg_length = stretches[0].beat, stage.performer.leg_length
    gaits = [estimated_gait(stage.performer, gait_choice_of(stretch.beat)) for stretch in stretches]
    follows_a_curve = first.mark is not None and len(first.mark.points) > 1
    starts_along_heading = state.stride or (starts_in_a_curve and not (follows_a_curve or first.style.is_backwards))
    track, ends = routes.track_through(
        state.place,
        [stretch.line for stretch in stretches],
        [gait.speed for gait in gaits],
        leg_length,
        state.heading if starts_along_heading else None,
        state.stride.speed if state.stride else 0.0,
    )
    if ends[-1] < ARRIVAL_DISTANCE * leg_length:
        track, ends = Track.straight(state.place, state.heading), np.full(len(ends), ARRIVAL_DISTANCE * leg_length)
    return Course(track, gaits, ends, leg_length)


def _ending_of(stage: Stage, last: Stretch) -> Ending:
    if last.seat:
        return Ending(last.seat.heading, sitting_down.standing_place(stage, last.seat))
    return Ending(leaps=last.leaps)


def _shortened(stage: Stage, stretch: Stretch, course: Course, row: int, blocked_at: float) -> Stretch:
    """Ends the stretch in front of its solid mark, so that the figure does not walk into the mark."""
    start = course.ends[row - 1] if row else 0.0
    end = course.track.at(np.array([max(blocked_at - OBSTACLE_CLEARANCE * stage.performer.leg_length, start)]))[0]
    return replace(stretch, line=np.concatenate([stretch.line[:-1], end]), is_shortened=True)


def _require_seat_level(stage: Stage, last: Stretch, course: Course, terrain: Terrain) -> None:
    level = min(float(terrain.high_at(side, np.array(course.length))) for side in (0, 1))
    if last.seat and abs(level - last.seat.approach[2]) > SEAT_LEVEL_TOLERANCE * stage.performer.leg_length:
        cause = f'There is no way to the floor in front of "{last.seat.mark.name}": add marks that lead there'
        raise Blocked(cause, "", course.length)
