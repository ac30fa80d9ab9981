"""Fits a gait to a body: the length and the time of its steps, and the height of its hips."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..ik import leg_ik
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Scalars
from ..world.track import Track
from ..world.world import World
from .course import Course
from .gaits import BENDING_FOOT_GAITS, STIFF_FOOT_GAITS, Gait, styled
from .performer import Performer
from .stage import Stage
from .step_timing import Step, Strides
from .styles import NORMAL, Style
from .variation import Variation

# A body without ankles takes shorter steps, and its feet land further ahead of the hips.
NO_ANKLE_STEP_SCALE = 0.72  # factor on `Gait.step`
NO_ANKLE_EXTRA_LEAD = 0.08  # added to `Gait.lead`
MAX_STRIDE_SCALE = 1.3  # natural steps
# If the joints cannot make a step, it is shortened by these factors in turn. Quicker steps keep the speed.
STEP_SCALES_TO_TRY = np.linspace(1, 0.7, 7)
# A foot may slip this far between two phases. A foot that is just leaving the floor moves about half as far.
MAX_PHASE_SLIP = 1.6e-3  # leg lengths
PHASES = np.arange(97) / 96  # cycles
# A longer step can slip briefly between two of `PHASES`, so it is checked at `FINE_PHASES`.
LONG_STEP = 1.1  # natural steps
FINE_PHASES = np.arange(601) / 600  # cycles
# This many steps at each end of a trial walk are not steady, and are not measured.
UNSTEADY_STEPS = 6
# A trip slows down where a knee is this many times as fast as it is in the steady gait.
KNEE_SPEED_MARGIN = 1.08


@dataclass(frozen=True)
class GaitChoice:
    # WALK or RUN.
    name: str = "WALK"
    style: Style = NORMAL
    # These multiply the style's natural values.
    speed: float = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0


def gait_for(stage: Stage, choice: GaitChoice) -> Gait:
    """Returns the chosen gait, fitted to the figure's body and with the figure's own variation."""
    variation = stage.variation
    gait = _fitted(stage.performer, replace(choice, stride=choice.stride * variation.step_length, arm_swing=1.0))
    arm_swing = choice.arm_swing * variation.arm_swing
    return replace(
        gait,
        arm_swing=gait.arm_swing * arm_swing,
        elbow_swing=gait.elbow_swing * arm_swing,
        elbow_middle=gait.elbow_middle + variation.elbow,
        arm_imbalance=variation.arm_imbalance,
        lean=gait.lean + variation.lean,
    )


def estimated_gait(performer: Performer, choice: GaitChoice) -> Gait:
    """Returns a cheap estimate of the gait. Its speed is right, but its steps may be too long for the joints."""
    gait = styled((BENDING_FOOT_GAITS if performer.legs[0].toes else STIFF_FOOT_GAITS)[choice.name], choice.style)
    if not performer.has_ankles:
        gait = replace(gait, step=gait.step * NO_ANKLE_STEP_SCALE, lead=gait.lead + NO_ANKLE_EXTRA_LEAD)
    natural_step = gait.step * performer.leg_length
    speed = choice.speed * natural_step * gait.steps_per_minute / 60 * performer.tempo
    # People go faster by lengthening and quickening their steps about equally.
    step_length = natural_step * min(choice.speed**0.5 * choice.stride, MAX_STRIDE_SCALE)
    return replace(gait, step_length=step_length, step_time=step_length / speed)


def steady_cycle(performer: Performer, gait: Gait, phases: Scalars) -> Plan:
    """Returns one cycle from the middle of a straight walk towards −Y on a level floor."""
    stage, count = Stage(performer, World(), 1.0, Variation()), 2 * UNSTEADY_STEPS + 2
    steps = [Step(number % 2, (number + 1) * gait.step_length, 0.0, gait.width) for number in range(count)]
    course = Course(Track.straight(np.zeros(3), 0), [gait], np.array([steps[-1].distance]), performer.leg_length)
    walk = estimated_gait(performer, GaitChoice())
    strides = Strides(stage, course, None, walk, stage.standing_at(np.zeros(3), 0), steps)
    return strides.plan(np.interp(UNSTEADY_STEPS / 2 + phases, strides.phases, strides.times))


@lru_cache(maxsize=512)
def _fitted(performer: Performer, choice: GaitChoice) -> Gait:
    """Shortens the steps until the feet do not slip, and measures the hips' height and the knees' peak speed."""
    wanted = estimated_gait(performer, choice)
    for share in STEP_SCALES_TO_TRY:
        gait = replace(wanted, step_length=share * wanted.step_length, step_time=share * wanted.step_time)
        phases = FINE_PHASES if gait.step_length > LONG_STEP * gait.step * performer.leg_length else PHASES
        plan = steady_cycle(performer, gait, phases)
        # The hips go as high as the legs allow, minus the style's crouch.
        rise = float(leg_ik.headroom(performer.legs, plan).min()) - gait.crouch * performer.leg_length
        plan = plan.moved(rise * rot.Z)
        slip = leg_ik.slip(performer.legs, leg_ik.solve(performer.legs, plan), plan.feet)
        if slip < MAX_PHASE_SLIP * performer.leg_length:
            break
    knee_speed = float(leg_ik.knee_speeds(performer.legs, plan, 2 * gait.step_time * phases).max())
    return replace(gait, rise=rise, knee_speed=KNEE_SPEED_MARGIN * knee_speed)
