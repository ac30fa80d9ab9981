"""Plans the segments of a quick motion. Unlike a beat, it has no goal and is cut off where its frames end."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor

import numpy as np

from ..errors import HumanGLError
from ..ik.leg_ik import Plan
from ..locomotion.course import Course
from ..locomotion.footstep_planner import RUN_UP_STEPS, Ending, plan_trip, survey_for
from ..locomotion.gait_fitting import MAX_STRIDE_SCALE, GaitChoice, gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import idle_loop
from ..locomotion.jump_flight import JUMP_DISTANCE, JUMP_HEIGHT, Jump, jump_segment
from ..locomotion.jump_planner import clearing_jump
from ..locomotion.routes import ROUNDING, TRACK_SAMPLES
from ..locomotion.segments import InStride, MotionState, Segment, total_seconds, without_final_settling
from ..locomotion.stage import Stage
from ..locomotion.styles import NORMAL, Style
from ..locomotion.terrain import ground_levels_along
from ..locomotion.trips import (
    MIN_STRIDE_SPEED,
    come_to_rest,
    gait_in_stride,
    match_phase,
    plan_backwards,
    with_entry_gait,
)
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..math.headings import forwards
from ..world.track import Track
from ..world.world import LevelWorld
from .layers import joining

# This much extra motion is planned before the first frame and after the last.
MARGIN = 0.75  # seconds
# The height of the ground is sampled at this spacing.
TRACK_SPACING = 0.1  # leg lengths
# A jump that climbs or drops less than this counts as level.
LEVEL_TOLERANCE = 0.01  # leg lengths
# These sizes are tried in turn, until a jump fits into the frames.
JUMP_SIZES = np.linspace(1, 0.4, 13)  # shares of a full jump
# The crouch, the recovery and the rest may shrink this far to fit in one jump, and this far to fit in one more.
MAX_JUMP_HURRY = 0.45  # share of their natural time
HURRY_FOR_ANOTHER_JUMP = 0.7  # share of their natural time
# After earlier keys, a figure pauses for at least this long before its first jump.
JUMP_PAUSE = 0.4  # seconds, for an adult


@dataclass(frozen=True)
class QuickMotion:
    # IDLE, WALK, RUN or JUMP.
    name: str
    in_place: bool = False
    # These multiply the natural values.
    speed: float = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0
    style: Style = NORMAL

    @property
    def gait_choice(self) -> GaitChoice:
        return GaitChoice(self.name, self.style, self.speed, self.stride, self.arm_swing)


@dataclass(frozen=True)
class Span:
    """The time that a quick motion has, and the curve that it follows."""

    # A loop must fit into this time.
    seconds: float
    # This also includes the frames between earlier keys and the first frame.
    shown_seconds: float
    curve: Track | None
    # The distance along the curve at which the figure starts.
    start: float

    def track(self, state: MotionState, length: float, leg_length: float, behind: float = 0.0) -> Track:
        """Returns the track to follow. It has the distance 0 at the figure's start, and extends `behind` that."""
        if self.curve is None:
            return Track.straight(state.place, state.heading)
        part = self.curve.from_distance(self.start - behind, behind + length, ROUNDING / TRACK_SAMPLES * leg_length)
        return replace(part, distances=part.distances - behind).facing_near(state.heading)


def plan(
    stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None, phase_offset: float
) -> tuple[list[Segment], float]:
    """Returns the segments, and the time in them of the first frame.

    `phase_offset` is added to the gait phase that matches the entry best.
    """
    state = _first_state(stage, motion, span, entry)
    if motion.in_place:
        stage = replace(stage, world=LevelWorld(float(state.place[2])))
        state = replace(stage.standing_at(state.place, state.heading), stride=state.stride)
    if state.stride:
        state = replace(state, stride=replace(state.stride, phase=state.stride.phase + phase_offset))
    if motion.name in GAIT_NAMES:
        return _walking(stage, motion, span, state, entry, phase_offset), 0.0
    stopping, state = come_to_rest(stage, state)
    if stopping and span.curve:
        span = replace(span, start=span.curve.nearest(state.place))
    if motion.name == "IDLE":
        idling = idle_loop(stage, state, span.seconds, motion.speed, motion.arm_swing)
        return [*without_final_settling(stopping), idling], 0.0
    if entry and not stopping:
        stopping = [_standing(stage, state, (1 + stage.variation.phase) * JUMP_PAUSE / stage.performer.tempo)]
    return _jumping(stage, motion, span, state, without_final_settling(stopping))


def _first_state(stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None) -> MotionState:
    if entry:
        return entry.state(stage, _manner(motion))
    place, heading = (span.curve or Track.straight(np.zeros(3), 0)).at(np.array(span.start))
    level = stage.world.heights(place, stage.performer.leg_length)
    return stage.standing_at(place + level * rot.Z, float(heading))


def _manner(motion: QuickMotion) -> GaitChoice:
    """Returns the gait choice that earlier keys are assumed to have: the same one, as when a walk is extended."""
    return motion.gait_choice if motion.name in GAIT_NAMES and not motion.style.is_backwards else GaitChoice()


def _walking(
    stage: Stage, motion: QuickMotion, span: Span, state: MotionState, entry: joining.Entry | None, phase_offset: float
) -> list[Segment]:
    leg_length, is_backwards = stage.performer.leg_length, motion.style.is_backwards
    gait = gait_for(stage, motion.gait_choice)
    if motion.in_place:
        step_time = span.seconds / max(round(span.seconds / (2 * gait.step_time)), 1) / 2
        gait = replace(gait, step_time=step_time, knee_speed=np.inf)
    goes_on_backwards = entry is not None and is_backwards and entry.speed < -MIN_STRIDE_SPEED * leg_length
    is_steady = entry is None or motion.in_place or goes_on_backwards
    stopping: list[Segment] = []
    if is_steady:
        phase = stage.variation.phase
        if entry:
            phase = match_phase(stage, gait, entry.hips, entry.last_feet, entry.heading)[1] + phase_offset
        state = replace(state, stride=InStride(gait.speed, phase, motion.name))
    elif is_backwards:
        stopping, state = come_to_rest(stage, state)

    entry_gait = gait_in_stride(stage, state.stride, _manner(motion)) if state.stride and not is_steady else gait
    # The length is a whole number of strides, so that a backwards walk starts at the right phase.
    strides = ceil((span.shown_seconds + MARGIN) * gait.speed / (2 * gait.step_length)) + 2
    length = 2 * strides * gait.step_length + 4 * max(entry_gait.step_length - gait.step_length, 0)
    behind = 2 * RUN_UP_STEPS * max(gait.step_length, entry_gait.step_length)
    if is_backwards and span.curve is None:
        track = Track.straight(state.place, state.heading + np.pi)
    else:
        track = span.track(state, length + behind, leg_length, behind)
    course, ending = Course(track, [gait], np.array([length]), leg_length), Ending(is_open=True)

    if is_backwards and not state.stride:
        return [*stopping, plan_backwards(stage, state, course, survey_for(stage, state, course, ending)).segment]
    if is_backwards:
        segment = _steadily_backwards(stage, state, course)
    else:
        course = course if entry_gait is gait else with_entry_gait(course, entry_gait)
        if state.stride is not None:
            along_track = stage.standing_at(state.place, float(track.at(np.zeros(()))[1]))
            state = replace(state, feet=along_track.feet)
        segment = plan_trip(stage, state, course, ending, survey_for(stage, state, course, ending)).segment
    return [_in_place(segment, gait.speed * forwards(track.headings[0])) if motion.in_place else segment]


def _steadily_backwards(stage: Stage, state: MotionState, course: Course) -> Segment:
    """Plans a forward walk from the course's end past its start, and plays it in reverse."""
    gait, leg_length = course.gaits[0], course.leg_length
    distances = np.linspace(0, course.length, ceil(course.length / (TRACK_SPACING * leg_length)) + 1)
    level = ground_levels_along(stage, course.track.at(distances)[0], distances, float(state.place[2]))[-1]
    back = course.reversed()
    far_end = replace(
        stage.standing_at(back.track.points[0] + level * rot.Z, back.track.headings[0]), stride=state.stride
    )
    back = replace(back, gaits=[gait] * 2, ends=back.length + np.array([0, RUN_UP_STEPS * gait.step_length]))
    ending = Ending(is_open=True)
    trip = plan_trip(stage, far_end, back, ending, survey_for(stage, far_end, back, ending))
    return trip.segment.part(0, float(trip.mark_times[0])).reversed()


def _in_place(segment: Segment, velocity: ModelVectors) -> Segment:
    """Subtracts the travel at this velocity from the hips and the feet, as on a treadmill."""

    def without_travel(times: Seconds) -> Plan:
        plan, travel = segment.at(times), np.outer(times, velocity)
        assert isinstance(plan, Plan)
        left, right = (replace(foot, print=foot.print - travel) for foot in plan.feet)
        return replace(plan.moved(-travel), feet=(left, right))

    return replace(segment, at=without_travel)


def _jumping(
    stage: Stage, motion: QuickMotion, span: Span, state: MotionState, before: list[Segment]
) -> tuple[list[Segment], float]:
    """Plans as many whole jumps as fit after the segments `before`, with a rest after each.

    If no full jump fits, it plans one smaller hop. Also returns the time of the first frame.
    """
    leg_length, available_seconds = stage.performer.leg_length, span.seconds - total_seconds(before)
    for size in JUMP_SIZES.tolist():
        reach = 0.0 if motion.in_place else JUMP_DISTANCE * leg_length * min(motion.stride, MAX_STRIDE_SCALE) * size**2
        jump = Jump.over(stage.performer, size, reach, 0.0, JUMP_HEIGHT * leg_length * size**2, motion.speed)
        if jump.duration(MAX_JUMP_HURRY) <= available_seconds:
            break
    else:
        min_seconds = total_seconds(before) + jump.duration(MAX_JUMP_HURRY)
        raise HumanGLError(f"A jump needs at least {ceil(min_seconds * 10) / 10:.1f} seconds: lengthen the frame range")
    count = max(floor(available_seconds / jump.duration(HURRY_FOR_ANOTHER_JUMP)), 1)
    period = available_seconds / count
    hurry = min((period - jump.duration(0)) / sum(jump.unhurried), 1)

    # With no earlier keys, the motion starts in the middle of a jump cycle, so one more jump is planned before it.
    first, last = 0 if before else -1, count + 2
    track = span.track(state, (last + 1) * reach + leg_length, leg_length, reach)
    stands = _stands_along(stage, state, track, reach, range(first, last + 1))
    segments = list(before)
    for number, (start, end) in enumerate(pairwise(stands), first):
        own_track = replace(track, distances=track.distances - number * reach)
        if abs(end.place[2] - start.place[2]) < LEVEL_TOLERANCE * leg_length:
            level_jump = replace(jump, climb=end.place[2] - start.place[2])
            segment = jump_segment(stage, start, end, level_jump, own_track, motion.arm_swing, hurry)
        else:
            segment = clearing_jump(stage, start, end, own_track, reach, size, motion.arm_swing)[1]
        segments += [segment, _standing(stage, end, max(period - segment.seconds, 1e-6))]
    return segments, 0.0 if before else total_seconds(segments[:2]) + stage.variation.phase * period


def _stands_along(stage: Stage, state: MotionState, track: Track, reach: float, numbers: range) -> list[MotionState]:
    """Returns a standing state for each number. Number 0 is `state`, and number n is n jumps further on."""
    if not reach:
        return [state] * len(numbers)
    samples_per_jump = ceil(reach / (TRACK_SPACING * stage.performer.leg_length))
    distances = np.linspace(0, numbers[-1] * reach, numbers[-1] * samples_per_jump + 1)
    levels = ground_levels_along(stage, track.at(distances)[0], distances, float(state.place[2]))[::samples_per_jump]
    points, headings = track.at(np.array(numbers) * reach)
    return [
        stage.standing_at(point + levels[max(number, 0)] * rot.Z, heading) if number else state
        for number, point, heading in zip(numbers, points, headings.tolist())
    ]


def _standing(stage: Stage, state: MotionState, seconds: float) -> Segment:
    return Segment(seconds, lambda times: stage.standing(state, len(times)))
