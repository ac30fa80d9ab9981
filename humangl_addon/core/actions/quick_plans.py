"""The segments of a quick motion. Unlike a beat it has no goal, and is cut off where its frames end."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor

import numpy as np

from ..errors import HumanGLError
from ..ik.leg_ik import Plan
from ..locomotion.course import Course
from ..locomotion.footstep_planner import RUN_UP_STEPS, Ending, plan_trip, survey_for
from ..locomotion.gait_fitting import LONGEST_STEP, GaitChoice, gait_for
from ..locomotion.gaits import GAIT_NAMES
from ..locomotion.idle import idle_loop
from ..locomotion.jump_flight import DISTANCE, FLIGHT, Jump, jump_segment
from ..locomotion.jump_planner import clearing_jump
from ..locomotion.routes import ROUNDING, TRACK_SAMPLES
from ..locomotion.segments import InStride, MotionState, Segment, flowing_on, total_seconds
from ..locomotion.stage import Stage
from ..locomotion.styles import NORMAL, Style
from ..locomotion.terrain import followed
from ..locomotion.trips import SLOWEST_STRIDE, come_to_rest, gait_in_stride, leaving_stride, phase_like, plan_backwards
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..math.headings import forwards
from ..world.ground import Level
from ..world.track import Track
from .layers import joining

# In seconds: how much is planned before the first frame and after the last.
MARGIN = 0.75
# In legs: how finely the height of the ground is followed.
TRACK_SPACING = 0.1
# In legs: a jump that climbs or drops less than this is a level one.
LEVEL = 0.01
# A jump's sizes are tried until one fits the frames.
JUMP_SIZES = np.linspace(1, 0.4, 13)
# The crouch, the recovery and the rest may shrink to these shares: to fit one jump in, and to fit in one more.
MAX_JUMP_HURRY = 0.45
HURRY_FOR_ANOTHER_JUMP = 0.7
# In seconds, for an adult: the pause before the first jump, after earlier keys.
JUMP_PAUSE = 0.4


@dataclass(frozen=True)
class QuickMotion:
    # IDLE, WALK, RUN or JUMP.
    name: str
    in_place: bool = False
    # Factors on what is natural.
    speed: float = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0
    style: Style = NORMAL

    @property
    def gait_choice(self) -> GaitChoice:
        return GaitChoice(self.name, self.style, self.speed, self.stride, self.arm_swing)


@dataclass(frozen=True)
class Span:
    """The time and the way that a quick motion has."""

    # What a loop must fit, and that with any frames that lead in from earlier keys.
    seconds: float
    shown_seconds: float
    curve: Track | None
    # The distance along the curve at which the figure starts.
    start: float

    def track(self, state: MotionState, length: float, leg_length: float, behind: float = 0.0) -> Track:
        """From `behind` the start, at which it has the distance 0."""
        if self.curve is None:
            return Track.straight(state.place, state.heading)
        part = self.curve.from_distance(self.start - behind, behind + length, ROUNDING / TRACK_SAMPLES * leg_length)
        return replace(part, distances=part.distances - behind).facing_near(state.heading)


def plan(
    stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None, nudge: float
) -> tuple[list[Segment], float]:
    """Also returns the time in them of the first frame. `nudge` is added to the phase that fits the entry best."""
    state = _first_state(stage, motion, span, entry)
    if motion.in_place:
        stage = replace(stage, ground=Level(float(state.place[2])))
        state = replace(stage.standing_at(state.place, state.heading), stride=state.stride)
    if state.stride:
        state = replace(state, stride=replace(state.stride, phase=state.stride.phase + nudge))
    if motion.name in GAIT_NAMES:
        return _walking(stage, motion, span, state, entry, nudge), 0.0
    stopping, state = come_to_rest(stage, state)
    if stopping and span.curve:
        span = replace(span, start=span.curve.nearest(state.place))
    if motion.name == "IDLE":
        idling = idle_loop(stage, state, span.seconds, motion.speed, motion.arm_swing)
        return [*flowing_on(stopping), idling], 0.0
    if entry and not stopping:
        stopping = [_standing(stage, state, (1 + stage.variation.phase) * JUMP_PAUSE / stage.performer.tempo)]
    return _jumping(stage, motion, span, state, flowing_on(stopping))


def _first_state(stage: Stage, motion: QuickMotion, span: Span, entry: joining.Entry | None) -> MotionState:
    if entry:
        return entry.state(stage, _manner(motion))
    place, heading = (span.curve or Track.straight(np.zeros(3), 0)).at(np.array(span.start))
    level = stage.ground.heights(place, stage.performer.leg_length)
    return stage.standing_at(place + level * rot.Z, float(heading))


def _manner(motion: QuickMotion) -> GaitChoice:
    """Earlier keys are taken to be in the same manner, which is so when a walk is made longer."""
    return motion.gait_choice if motion.name in GAIT_NAMES and not motion.style.is_backwards else GaitChoice()


def _walking(
    stage: Stage, motion: QuickMotion, span: Span, state: MotionState, entry: joining.Entry | None, nudge: float
) -> list[Segment]:
    leg_length, is_backwards = stage.performer.leg_length, motion.style.is_backwards
    gait = gait_for(stage, motion.gait_choice)
    if motion.in_place:
        step_time = span.seconds / max(round(span.seconds / (2 * gait.step_time)), 1) / 2
        gait = replace(gait, step_time=step_time, knee_speed=np.inf)
    goes_on_backwards = entry is not None and is_backwards and entry.speed < -SLOWEST_STRIDE * leg_length
    is_steady = entry is None or motion.in_place or goes_on_backwards
    stopping: list[Segment] = []
    if is_steady:
        phase = stage.variation.phase
        if entry:
            phase = phase_like(stage, gait, entry.hips, entry.last_feet, entry.heading)[1] + nudge
        state = replace(state, stride=InStride(gait.speed, phase, motion.name))
    elif is_backwards:
        stopping, state = come_to_rest(stage, state)

    entry_gait = gait_in_stride(stage, state.stride, _manner(motion)) if state.stride and not is_steady else gait
    # In whole strides, which a backwards walk needs to start at its phase.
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
        course = course if entry_gait is gait else leaving_stride(course, entry_gait)
        state = (
            state
            if state.stride is None
            else replace(state, feet=stage.standing_at(state.place, float(track.at(np.zeros(()))[1])).feet)
        )
        segment = plan_trip(stage, state, course, ending, survey_for(stage, state, course, ending)).segment
    return [_on_a_treadmill(segment, gait.speed * forwards(track.headings[0])) if motion.in_place else segment]


def _steadily_backwards(stage: Stage, state: MotionState, course: Course) -> Segment:
    """It is the walk that comes from the course's end and passes its start, played in reverse."""
    gait, leg_length = course.gaits[0], course.leg_length
    way = np.linspace(0, course.length, ceil(course.length / (TRACK_SPACING * leg_length)) + 1)
    level = followed(stage, course.track.at(way)[0], way, float(state.place[2]))[-1]
    back = course.reversed()
    far_end = replace(
        stage.standing_at(back.track.points[0] + level * rot.Z, back.track.headings[0]), stride=state.stride
    )
    back = replace(back, gaits=[gait] * 2, ends=back.length + np.array([0, RUN_UP_STEPS * gait.step_length]))
    ending = Ending(is_open=True)
    trip = plan_trip(stage, far_end, back, ending, survey_for(stage, far_end, back, ending))
    return trip.segment.part(0, float(trip.mark_times[0])).reversed()


def _on_a_treadmill(segment: Segment, velocity: ModelVectors) -> Segment:
    def held(times: Seconds) -> Plan:
        plan, travel = segment.at(times), np.outer(times, velocity)
        assert isinstance(plan, Plan)
        left, right = (replace(foot, print=foot.print - travel) for foot in plan.feet)
        return replace(plan.moved(-travel), feet=(left, right))

    return replace(segment, at=held)


def _jumping(
    stage: Stage, motion: QuickMotion, span: Span, state: MotionState, before: list[Segment]
) -> tuple[list[Segment], float]:
    """As many whole jumps as fit after the segments `before`, with a rest after each, or else one small hop."""
    leg_length, room = stage.performer.leg_length, span.seconds - total_seconds(before)
    for size in JUMP_SIZES.tolist():
        reach = 0.0 if motion.in_place else DISTANCE * leg_length * min(motion.stride, LONGEST_STEP) * size**2
        jump = Jump.over(stage.performer, size, reach, 0.0, FLIGHT * leg_length * size**2, motion.speed)
        if jump.duration(MAX_JUMP_HURRY) <= room:
            break
    else:
        least = total_seconds(before) + jump.duration(MAX_JUMP_HURRY)
        raise HumanGLError(f"A jump needs at least {ceil(least * 10) / 10:.1f} seconds: lengthen the frame range")
    count = max(floor(room / jump.duration(HURRY_FOR_ANOTHER_JUMP)), 1)
    period = room / count
    hurry = min((period - jump.duration(0)) / sum(jump.unhurried), 1)

    # With no earlier keys the figure is part of the way through a jump, and has made one before that.
    first, last = 0 if before else -1, count + 2
    track = span.track(state, (last + 1) * reach + leg_length, leg_length, reach)
    stands = _stands_along(stage, state, track, reach, range(first, last + 1))
    segments = list(before)
    for number, (start, end) in enumerate(pairwise(stands), first):
        own_track = replace(track, distances=track.distances - number * reach)
        if abs(end.place[2] - start.place[2]) < LEVEL * leg_length:
            segment = jump_segment(
                stage,
                start,
                end,
                replace(jump, climb=end.place[2] - start.place[2]),
                own_track,
                motion.arm_swing,
                hurry,
            )
        else:
            segment = clearing_jump(stage, start, end, own_track, reach, size, motion.arm_swing)[1]
        segments += [segment, _standing(stage, end, max(period - segment.seconds, 1e-6))]
    return segments, 0.0 if before else total_seconds(segments[:2]) + stage.variation.phase * period


def _stands_along(stage: Stage, state: MotionState, track: Track, reach: float, numbers: range) -> list[MotionState]:
    """Stand 0 is `state`, and the others are whole jumps from it."""
    if not reach:
        return [state] * len(numbers)
    samples_in_a_jump = ceil(reach / (TRACK_SPACING * stage.performer.leg_length))
    way = np.linspace(0, numbers[-1] * reach, numbers[-1] * samples_in_a_jump + 1)
    levels = followed(stage, track.at(way)[0], way, float(state.place[2]))[::samples_in_a_jump]
    points, headings = track.at(np.array(numbers) * reach)
    return [
        stage.standing_at(point + levels[max(number, 0)] * rot.Z, heading) if number else state
        for number, point, heading in zip(numbers, points, headings.tolist())
    ]


def _standing(stage: Stage, state: MotionState, seconds: float) -> Segment:
    return Segment(seconds, lambda times: stage.standing(state, len(times)))
