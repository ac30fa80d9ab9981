"""Trips that are planned in another way than straight from a course: backwards, and from a stride to a stop."""

from dataclasses import replace

import numpy as np

from ..ik.leg_ik import Foot
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.ground import Unbroken
from ..world.track import Track
from .course import BLEND_REACH, Course
from .footstep_planner import Ending, plan_trip, survey_for
from .gait_fitting import PHASES, GaitChoice, gait_for, steady_cycle, unfitted
from .gaits import GAIT_NAMES, Gait
from .segments import InStride, MotionState, Segment
from .stage import Stage
from .step_timing import Trip
from .terrain import Terrain

# In legs a second: a figure that is slower counts as standing.
SLOWEST_STRIDE = 0.3
# The speeds that a gait can have, as shares of its natural one.
SPEED_RANGE = (0.2, 2.2)
# A figure stops on its next step, unless that lands within this share of a step. A run takes more steps.
COMMITTED_SHARE = 0.35
# In steps: how much further a figure then goes.
WALK_BRAKING = 0.6
RUN_BRAKING = 0.85


def plan_backwards(stage: Stage, state: MotionState, course: Course, terrain: Terrain) -> Trip:
    """It is the trip from the course's end to the figure's stand, played in reverse."""
    back = course.reversed()
    level = min(float(terrain.high_at(side, np.array(course.length))) for side in (0, 1))
    heading = state.heading + float(rot.wrap(back.track.headings[-1] - state.heading))
    end = stage.standing_at(back.track.points[0] + level * rot.Z, heading + np.diff(back.track.headings[[-1, 0]])[0])
    ending = Ending(state.heading, feet=state.feet)
    return plan_trip(stage, end, back, ending, survey_for(stage, end, back, ending)).reversed(end)


def come_to_rest(stage: Stage, state: MotionState) -> tuple[list[Segment], MotionState]:
    """Nothing can refuse a stop, so walls and drops are ignored."""
    if state.stride is None:
        return [], state
    stage, gait = replace(stage, ground=Unbroken(stage.ground)), gait_in_stride(stage, state.stride, GaitChoice())
    until_landing = 1 - 2 * state.stride.phase % 1
    steps = until_landing + 2 * gait.lead * gait.stance
    steps += RUN_BRAKING if gait.running else WALK_BRAKING * (until_landing < COMMITTED_SHARE)
    track, ends = Track.straight(state.place, state.heading), np.array([steps * gait.step_length])
    course = Course(track, [gait], ends, stage.performer.leg_length)
    trip = plan_trip(stage, state, course, Ending(), survey_for(stage, state, course, Ending()))
    return [trip.segment], trip.end_state


def gait_in_stride(stage: Stage, stride: InStride, manner: GaitChoice) -> Gait:
    """The gait that the figure is in, with the style, the stride and the arm swing of `manner`."""
    natural = replace(manner, name=stride.gait_name, speed=1.0)
    factor = float(np.clip(stride.speed / unfitted(stage.performer, natural).speed, *SPEED_RANGE))
    return gait_for(stage, replace(natural, speed=round(factor, 2)))


def leaving_stride(course: Course, gait: Gait) -> Course:
    """With a first stretch in the gait that the figure is in, which blends into the course's own."""
    first_end = min(BLEND_REACH * course.leg_length, 0.9 * float(course.ends[0]))
    return replace(course, gaits=[gait, *course.gaits], ends=np.append(first_end, course.ends))


def stride_like(
    stage: Stage, hips: ModelVectors, feet: list[Foot], heading: float, speed: float, manner: GaitChoice
) -> InStride | None:
    """The gait and the phase in which the feet are most as these are. It is None for a figure that is standing."""
    if speed < SLOWEST_STRIDE * stage.performer.leg_length:
        return None
    matches = []
    for name in GAIT_NAMES:
        gait = gait_in_stride(stage, InStride(speed, 0.0, name), manner)
        cost, phase = phase_like(stage, gait, hips, feet, heading)
        # The nearer a gait is to its natural speed, the more likely it is.
        natural = unfitted(stage.performer, replace(manner, name=name, speed=1.0))
        matches.append((cost + 0.1 * np.log(speed / natural.speed) ** 2, phase, name))
    _, phase, name = min(matches)
    return InStride(speed, phase, name)


def phase_like(stage: Stage, gait: Gait, hips: ModelVectors, feet: list[Foot], heading: float) -> tuple[float, float]:
    """Returns how poor the best match is, and its phase."""
    cycle, leg_length = steady_cycle(stage.performer, gait, PHASES), stage.performer.leg_length
    costs = np.zeros(len(PHASES))
    for ours, theirs in zip(cycle.feet, feet):
        from_hips = rot.rotate(rot.about(rot.Z, -heading), theirs.print - hips)
        apart = (ours.print - cycle.pose.shift - from_hips) * (1, 1, 0)
        costs += (rot.length(apart) ** 2 + (ours.lift - theirs.lift) ** 2) / leg_length**2
        costs += 0.05 * (ours.pitch - theirs.pitch) ** 2 + 0.05 * ((ours.lift > 1e-3) != (theirs.lift > 1e-3))
    return float(costs.min()), float(PHASES[costs.argmin()])
