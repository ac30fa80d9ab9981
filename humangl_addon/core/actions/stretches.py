"""Decides which beats flow into each other, and finds the way of each one to its mark."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, pairwise

import numpy as np

from ..errors import HumanGLError
from ..locomotion.footstep_planner import ARRIVAL_DISTANCE, side_steps
from ..locomotion.gait_fitting import GaitChoice, estimated_gait
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.segments import MotionState
from ..locomotion.stage import Stage
from ..locomotion.styles import NORMAL
from ..locomotion.terrain import COARSE_SPACING, free_levels_along
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..math.headings import forwards, heading_of
from ..world.dead_ends import NoWay
from ..world.path_finding import Way
from .script import SEATING_KINDS, Arrival, Beat
from .seating.entries import Motion, SeatEntry
from .seating.entry_choice import entries_for
from .timing import MAX_FRAMES

# A walk with no mark and no time goes this far.
DEFAULT_WALK_DISTANCE = 4.0  # leg lengths
# A walk with no mark goes around things, unless that makes it longer than this. Then it is blocked.
MAX_AIMLESS_DETOUR = 1.5  # share of the straight line
# A figure that is this close to its place at a seat does not walk there first.
AT_SEAT_DISTANCE = 0.1  # leg lengths
# A figure that is this close to an arrival turns, and then steps there in any direction.
SHUFFLING_DISTANCE = 0.7  # leg lengths
# A figure stops on a mark that is nearer than this to the one before or after it.
MIN_FLOWING_STRETCH = 0.3  # leg lengths
# If the figure cannot get to this many of the entries onto a seat, it tries no more.
MAX_ENTRIES = 8
# Starting adds this time to a walk, and so does stopping.
STAND_SECONDS = 0.55


@dataclass(frozen=True)
class Stretch:
    """One beat's part of a trip."""

    beat: Beat
    way: Way
    # (points, 3): the rest of a curve that the user drew, after the way has led to its start.
    curve: ModelVectors = field(default_factory=lambda: np.zeros((0, 3)))
    # A Sit or a Lie ends at a seat. A walk to an arrival has an entry with no seat.
    entry: SeatEntry | None = None
    # The next beat is a Jump, which becomes a leap from this beat's mark.
    leaps: bool = False

    @property
    def line(self) -> ModelVectors:
        """The points that lead to this beat's mark. The previous mark is not included."""
        return np.concatenate([self.way.points, self.curve])

    @property
    def final_heading(self) -> float | None:
        """The heading that the figure turns to as it arrives, if any."""
        return self.entry.heading if self.entry else self.way.facing

    def is_there_already(self, stage: Stage, state: MotionState) -> bool:
        leg_length = stage.performer.leg_length
        if self.entry:
            distance = SHUFFLING_DISTANCE if self.beat.arrivals else AT_SEAT_DISTANCE
            return bool(rot.length(self.entry.place - state.place) < distance * leg_length)
        tolerance = ARRIVAL_DISTANCE if self.way.facing is None else AT_SEAT_DISTANCE
        return line_length(state.place, self.line) < tolerance * leg_length and not self.leaps


def gait_choice_of(beat: Beat) -> GaitChoice:
    """Returns the beat's gait. A figure always walks forwards to a seat, even in the Backwards style."""
    if beat.kind in SEATING_KINDS:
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
        try:
            stretch = _stretch_of(stage, beat, place, heading, (not number) + (not flows))
        except HumanGLError:
            if not number:
                raise
            # The figure stops before that beat, which raises the error again when it is planned.
            break
        line = stretch.line
        length = line_length(place, line)
        seconds += max(beat.seconds, length / estimated_gait(stage.performer, gait_choice_of(beat)).speed)
        if number and (length < shortest or seconds * stage.fps > MAX_FRAMES):
            break
        leaps = following is not None and _is_leap(beat, following) and stretch.way.facing is None
        stretches.append(replace(stretch, leaps=leaps))
        if not flows or length < shortest or stretch.final_heading is not None:
            break
        heading = float(heading_of(line[-1] - (line[-2] if len(line) > 1 else place))) + np.pi * beat.style.is_backwards
        place = _end_of(stage, place, stretch)
    return stretches


def _flows_into(beat: Beat, following: Beat) -> bool:
    goes_on = following.kind in GAIT_NAMES or (following.kind in SEATING_KINDS and following.mark is not None)
    if beat.kind not in GAIT_NAMES or beat.stop or not goes_on:
        return False
    return beat.style.is_backwards == gait_choice_of(following).style.is_backwards


def _is_leap(beat: Beat, following: Beat) -> bool:
    return (beat.kind, following.kind) == ("RUN", "JUMP") and following.mark is None and not beat.style.is_backwards


def _stretch_of(stage: Stage, beat: Beat, start: ModelVectors, heading: float, rest_count: int) -> Stretch:
    """Returns one beat's stretch. `rest_count` is the number of its two ends at which the figure is at rest."""
    mark = beat.mark
    if mark is None:
        return Stretch(beat, _way_ahead(stage, beat, start, heading, rest_count))
    if beat.kind in SEATING_KINDS:
        return _first_within_reach(stage, beat, start, entries_for(stage, beat, start))
    if beat.arrivals:
        entries = (SeatEntry(each.place, *each, partial(_shuffle_onto, stage, each)) for each in beat.arrivals)
        return _first_within_reach(stage, beat, start, entries)
    if mark.corners is not None:
        return Stretch(beat, stage.paths.way_to_solid(start, mark))
    is_a_curve = len(mark.points) > 1
    return Stretch(beat, stage.paths.way_to_point(start, mark.points[0], mark.name, is_a_curve), mark.points[1:])


def _first_within_reach(stage: Stage, beat: Beat, start: ModelVectors, entries: Iterator[SeatEntry]) -> Stretch:
    assert beat.mark
    failures = []
    for entry in islice(entries, MAX_ENTRIES):
        try:
            return Stretch(beat, stage.paths.way_to_point(start, entry.approach, beat.mark.name, True), entry=entry)
        except NoWay as failure:
            failures.append(failure)
    raise failures[0]


def _shuffle_onto(stage: Stage, arrival: Arrival, state: MotionState) -> Motion:
    if rot.length((arrival.place - state.place)[:2]) < AT_SEAT_DISTANCE * stage.performer.leg_length:
        return [], state
    trip = side_steps(stage, state, [arrival.place])
    return [trip.segment], trip.end_state


def _way_ahead(stage: Stage, beat: Beat, start: ModelVectors, heading: float, rest_count: int) -> Way:
    """Returns the way for a beat with no mark. If there is none, a straight line lets the terrain name the cause."""
    moving_seconds = max(beat.seconds - rest_count * STAND_SECONDS, beat.seconds / 3)
    distance = estimated_gait(stage.performer, gait_choice_of(beat)).speed * moving_seconds
    distance = distance or DEFAULT_WALK_DISTANCE * stage.performer.leg_length
    goal = start + forwards(heading + np.pi * beat.style.is_backwards) * distance
    with suppress(NoWay):
        way = stage.paths.way_to_point(start, goal, "", is_exact=True)
        if line_length(start, way.points) < MAX_AIMLESS_DETOUR * distance:
            return way
    return Way(goal[None])


def _end_of(stage: Stage, start: ModelVectors, stretch: Stretch) -> ModelVectors:
    """Returns the point of the floor at which the stretch ends. Only a way that was searched for knows its height."""
    if stretch.way.grid and not len(stretch.curve):
        return np.asarray(stretch.way.points[-1])
    spacing = COARSE_SPACING * stage.performer.leg_length
    lines = [np.linspace(a, b, int(line_length(a, b[None]) / spacing) + 2) for a, b in pairwise([start, *stretch.line])]
    points = np.concatenate(lines)
    return np.append(points[-1, :2], free_levels_along(stage, points, float(start[2]))[-1])
