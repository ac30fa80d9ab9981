"""Fits a gait to a body: the length and the time of its steps, and the height of its hips."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..ik import leg_ik
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Scalars
from ..world.ground import Ground
from ..world.track import Track
from .course import Course
from .gaits import BENDING_FOOT_GAITS, STIFF_FOOT_GAITS, Gait, styled
from .performer import Performer
from .stage import Stage
from .step_timing import Step, Strides
from .styles import NORMAL, Style
from .variation import Variation

# With no ankles, steps are this share as long, and land this much further ahead.
PEG_STEP = 0.72
PEG_LEAD = 0.08
# As a share of a natural step.
LONGEST_STEP = 1.3
# Where the joints cannot make a step, these shares of it are tried, and quicker steps keep the speed.
SHORTER_STEPS = np.linspace(1, 0.7, 7)
# In legs, from one phase to the next. A foot that is just leaving the floor moves by about half of this.
MAX_SLIP = 1.6e-3
PHASES = np.arange(97) / 96
# A step that is longer than this share of a natural one can fail for a moment between two of those phases.
LONG_STEP = 1.1
FINE_PHASES = np.arange(601) / 600
# The first and the last steps of a trial walk are not steady yet.
UNSTEADY_STEPS = 6
# The pace gives way where a knee is this many times as fast as in a steady gait.
KNEE_SPEED_MARGIN = 1.08


@dataclass(frozen=True)
class GaitChoice:
    # WALK or RUN.
    name: str = "WALK"
    style: Style = NORMAL
    # Factors on what is natural for the style.
    speed: float = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0


def gait_for(stage: Stage, choice: GaitChoice) -> Gait:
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


def unfitted(performer: Performer, choice: GaitChoice) -> Gait:
    """It is quick, and has the right speed. Its steps may be too long for the joints."""
    gait = styled((BENDING_FOOT_GAITS if performer.legs[0].toes else STIFF_FOOT_GAITS)[choice.name], choice.style)
    if not performer.has_ankles:
        gait = replace(gait, step=gait.step * PEG_STEP, lead=gait.lead + PEG_LEAD)
    natural_step = gait.step * performer.leg_length
    speed = choice.speed * natural_step * gait.steps_per_minute / 60 * performer.tempo
    # People go faster by lengthening and quickening their steps about equally.
    step_length = natural_step * min(choice.speed**0.5 * choice.stride, LONGEST_STEP)
    return replace(gait, step_length=step_length, step_time=step_length / speed)


def steady_cycle(performer: Performer, gait: Gait, phases: Scalars) -> Plan:
    """One cycle from the middle of a straight walk on a level floor. It heads towards −Y."""
    stage, count = Stage(performer, Ground(), 1.0, Variation()), 2 * UNSTEADY_STEPS + 2
    steps = [Step(number % 2, (number + 1) * gait.step_length, 0.0, gait.width) for number in range(count)]
    course = Course(Track.straight(np.zeros(3), 0), [gait], np.array([steps[-1].distance]), performer.leg_length)
    walk = unfitted(performer, GaitChoice())
    strides = Strides(stage, course, None, walk, stage.standing_at(np.zeros(3), 0), steps)
    return strides.plan(np.interp(UNSTEADY_STEPS / 2 + phases, strides.phases, strides.times))


@lru_cache(maxsize=512)
def _fitted(performer: Performer, choice: GaitChoice) -> Gait:
    wanted = unfitted(performer, choice)
    for share in SHORTER_STEPS:
        gait = replace(wanted, step_length=share * wanted.step_length, step_time=share * wanted.step_time)
        phases = FINE_PHASES if gait.step_length > LONG_STEP * gait.step * performer.leg_length else PHASES
        plan = steady_cycle(performer, gait, phases)
        # The hips go as high as the legs allow, less the style's crouch.
        rise = float(leg_ik.headroom(performer.legs, plan).min()) - gait.crouch * performer.leg_length
        plan = plan.moved(rise * rot.Z)
        if leg_ik.slip(performer.legs, leg_ik.solve(performer.legs, plan), plan.feet) < MAX_SLIP * performer.leg_length:
            break
    knee_speed = float(leg_ik.knee_speeds(performer.legs, plan, 2 * gait.step_time * phases).max())
    return replace(gait, rise=rise, knee_speed=KNEE_SPEED_MARGIN * knee_speed)
