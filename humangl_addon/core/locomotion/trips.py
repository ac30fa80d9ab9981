"""Plans special trips: going backwards, and stopping from a stride.

It also finds the gait that a moving figure is in.
"""

from dataclasses import replace

import numpy as np

from ..ik.leg_ik import Foot
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..world.track import Track
from ..world.world import ObstacleFreeWorld
from .course import BLEND_REACH, Course
from .footstep_planner import Ending, plan_trip, survey_for
from .gait_fitting import PHASES, GaitChoice, estimated_gait, gait_for, steady_cycle
from .gaits import GAIT_NAMES, Gait
from .segments import InStride, MotionState, Segment
from .stage import Stage
from .terrain import Terrain
from .trip_pacing import Trip

# A slower figure counts as standing.
MIN_STRIDE_SPEED = 0.3  # leg lengths per second
SPEED_RANGE = (0.2, 2.2)  # shares of a gait's natural speed
# A walking figure stops on its next step, unless that step lands sooner than this. It then goes `WALK_BRAKING` further.
MIN_STOPPING_NOTICE = 0.35  # steps
WALK_BRAKING = 0.6  # steps
# A running figure always goes this much further.
RUN_BRAKING = 0.85  # steps
# The gait that the figure is already in lasts for no more than this.
MAX_ENTRY_GAIT_SHARE = 0.9  # share of the course's first stretch

# The weights for matching a pose to a gait. A foot that is one leg length from its place costs 1.
SPEED_COST = 0.1  # times the squared logarithm of the speed over the natural speed
PITCH_COST = 0.05  # per squared radian of difference in a foot's pitch
CONTACT_COST = 0.05  # for a foot that is planted in only one of the two
# A foot that is lifted less counts as planted.
MIN_LIFT = 1e-3  # metres


def plan_backwards(stage: Stage, state: MotionState, course: Course, terrain: Terrain) -> Trip:
    """Plans a forward trip from the course's end to where the figure stands, and plays it in reverse."""
    back = course.reversed()
    level = min(float(terrain.high_at(side, np.array(course.length))) for side in (0, 1))
    heading = state.heading + float(rot.wrap(back.track.headings[-1] - state.heading))
    end = stage.standing_at(back.track.points[0] + level * rot.Z, heading + np.diff(back.track.headings[[-1, 0]])[0])
    ending = Ending(state.heading, feet=state.feet)
    return plan_trip(stage, end, back, ending, survey_for(stage, end, back, ending)).reversed(end)


def come_to_rest(stage: Stage, state: MotionState) -> tuple[list[Segment], MotionState]:
    """Stops a figure that is in stride. A stop must not fail, so walls and drops are ignored."""
    if state.stride is None:
        return [], state
    stage, gait = (
        replace(stage, world=ObstacleFreeWorld(stage.world)),
        gait_in_stride(stage, state.stride, GaitChoice()),
    )
    until_landing = 1 - 2 * state.stride.phase % 1
    steps = until_landing + 2 * gait.lead * gait.stance
    steps += RUN_BRAKING if gait.running else WALK_BRAKING * (until_landing < MIN_STOPPING_NOTICE)
    track, ends = Track.straight(state.place, state.heading), np.array([steps * gait.step_length])
    course = Course(track, [gait], ends, stage.performer.leg_length)
    trip = plan_trip(stage, state, course, Ending(), survey_for(stage, state, course, Ending()))
    return [trip.segment], trip.end_state


def gait_in_stride(stage: Stage, stride: InStride, manner: GaitChoice) -> Gait:
    """Returns the gait that the figure is in, with the style, the stride and the arm swing of `manner`."""
    natural = replace(manner, name=stride.gait_name, speed=1.0)
    factor = float(np.clip(stride.speed / estimated_gait(stage.performer, natural).speed, *SPEED_RANGE))
    return gait_for(stage, replace(natural, speed=round(factor, 2)))


def with_entry_gait(course: Course, gait: Gait) -> Course:
    """Starts the course with a short stretch in the figure's present `gait`, which blends into the course's own."""
    first_end = min(BLEND_REACH * course.leg_length, MAX_ENTRY_GAIT_SHARE * float(course.ends[0]))
    return replace(course, gaits=[gait, *course.gaits], ends=np.append(first_end, course.ends))


def match_stride(
    stage: Stage, hips: ModelVectors, feet: list[Foot], heading: float, speed: float, manner: GaitChoice
) -> InStride | None:
    """Returns the gait and the phase that match these feet best, or None if the figure is standing."""
    if speed < MIN_STRIDE_SPEED * stage.performer.leg_length:
        return None
    matches = []
    for name in GAIT_NAMES:
        gait = gait_in_stride(stage, InStride(speed, 0.0, name), manner)
        cost, phase = match_phase(stage, gait, hips, feet, heading)
        # The nearer a gait is to its natural speed, the more likely it is.
        natural = estimated_gait(stage.performer, replace(manner, name=name, speed=1.0))
        matches.append((cost + SPEED_COST * np.log(speed / natural.speed) ** 2, phase, name))
    _, phase, name = min(matches)
    return InStride(speed, phase, name)


def match_phase(stage: Stage, gait: Gait, hips: ModelVectors, feet: list[Foot], heading: float) -> tuple[float, float]:
    """Finds the phase of the gait that matches these feet best. Returns the cost of that match, and the phase."""
    cycle, leg_length = steady_cycle(stage.performer, gait, PHASES), stage.performer.leg_length
    costs = np.zeros(len(PHASES))
    for gait_foot, given_foot in zip(cycle.feet, feet):
        from_hips = rot.rotate(rot.about(rot.Z, -heading), given_foot.print - hips)
        offsets = (gait_foot.print - cycle.pose.shift - from_hips) * (1, 1, 0)
        costs += (rot.length(offsets) ** 2 + (gait_foot.lift - given_foot.lift) ** 2) / leg_length**2
        contact_differs = (gait_foot.lift > MIN_LIFT) != (given_foot.lift > MIN_LIFT)
        costs += PITCH_COST * (gait_foot.pitch - given_foot.pitch) ** 2 + CONTACT_COST * contact_differs
    return float(costs.min()), float(PHASES[costs.argmin()])
