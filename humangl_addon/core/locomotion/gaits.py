"""The numbers that describe a walk and a run. The left heel strikes at phase 0."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..math.arrays import Table
from .styles import Style

# A gait's numbers are floats. In a blend of gaits, each is an array with a value for every frame or every step.
Number = Any
# A run takes this share of a style.
RUN_STYLE_SHARE = 0.5


@dataclass(frozen=True)
class Gait:
    """For a height of 1.75 m. Lengths are in legs, angles in degrees and times in cycles."""

    steps_per_minute: Number
    step: Number
    stance: Number
    # The share of a stance's travel that the foot lands ahead of the hips.
    lead: Number
    # The foot's pitch over a cycle, as knots of (time, degrees, slope). All gaits have the same number of knots.
    pitch: tuple[tuple[Number, ...], ...]
    # The swinging foot's height: all through the swing, and more just after it leaves.
    clearance: Number
    kick: Number
    width: Number
    # Half the pelvis's rise and fall, and when it is highest: over the foot in a walk, in flight in a run.
    bounce: Number
    crest: Number
    sway: Number
    lean: Number
    # How much further than its share of the lean the pelvis tips forwards.
    pelvis_tilt: Number
    # Half of each range. The shoulders turn against the pelvis.
    pelvis_turn: Number
    shoulder_turn: Number
    # The middle of each range, and half of its width.
    arm_middle: Number
    arm_swing: Number
    elbow_middle: Number
    elbow_swing: Number
    arm_spread: Number
    # It is 1 for a run, and 0 for a walk.
    running: Number = 0.0
    head_pitch: Number = 0.0
    crouch: Number = 0.0
    # Factors on the pitch as the foot lands, and as it leaves.
    heel_strike: Number = 1.0
    toe_off: Number = 1.0
    # Radians of pitch over which a swinging foot's path is rounded.
    rounding: Number = 0.2
    # The share of its push-off that a foot has under a riser, which a stiff one would tip into.
    stair_push: Number = 0.55

    # `gait_fitting` sets the rest for one body and one speed. They are in metres, seconds and radians.
    step_length: Number = 0.0
    step_time: Number = 0.0
    # How far the hips are from their standing height, and the peak speed of a knee.
    rise: Number = 0.0
    knee_speed: Number = 0.0
    # The left arm swings this share more, and the right one this share less.
    arm_imbalance: Number = 0.0

    @property
    def speed(self) -> Number:
        return self.step_length / self.step_time


# fmt: off
# For feet that are stiff blocks.
STIFF_FOOT_GAITS = {
    "WALK": Gait(
        steps_per_minute=113, step=0.835, stance=0.6, lead=0.4,
        pitch=((0, -17, 0), (0.1, 0, 0), (0.35, 0, 0), (0.6, 42, 330), (0.68, 54, 0), (0.86, 2, -290), (1, -17, 0)),
        clearance=0.018, kick=0.012, width=0.85, bounce=0.025, crest=0.26, sway=0.022,
        lean=-0.5, pelvis_tilt=2.1, pelvis_turn=6.5, shoulder_turn=4.6,
        arm_middle=1, arm_swing=23.5, elbow_middle=25, elbow_swing=18, arm_spread=8,
    ),
    "RUN": Gait(
        steps_per_minute=166, step=1.22, stance=0.37, lead=0.3, running=1.0,
        pitch=((0, -8, 0), (0.06, 0, 0), (0.15, 0, 0), (0.37, 46, 330), (0.55, 84, 0), (0.84, 12, -260), (1, -8, 0)),
        clearance=0.11, kick=0.11, width=0.65, bounce=0.04, crest=0.435, sway=0.01,
        lean=11, pelvis_tilt=0, pelvis_turn=7, shoulder_turn=7,
        arm_middle=12, arm_swing=32, elbow_middle=88, elbow_swing=14, arm_spread=11.4,
    ),
}
# A foot that bends at its ball is a shorter lever than one that tips on its end, so its heel rises further.
# The walk is fitted to pyCGM2's CGM23-msm normative curves of the hip, knee and ankle.
BENDING_FOOT_GAITS = {
    "WALK": replace(
        STIFF_FOOT_GAITS["WALK"],
        step=0.785, stance=0.58, lead=0.425,
        pitch=((0, -14, 0), (0.1, 0, 0), (0.315, 0, 0), (0.58, 50, 570), (0.67, 62, 0), (0.856, 2, -220), (1, -14, 0)),
        clearance=0.017, kick=0.025, bounce=0.02, crest=0.28, rounding=0.08, stair_push=1,
    ),
    "RUN": replace(
        STIFF_FOOT_GAITS["RUN"],
        pitch=((0, -8, 0), (0.06, 0, 0), (0.15, 0, 0), (0.37, 57, 410), (0.55, 96, 0), (0.84, 15, -300), (1, -8, 0)),
        stair_push=0.8,
    ),
}
# fmt: on
GAIT_NAMES = tuple(STIFF_FOOT_GAITS)
NARROWEST_WIDTH = min(gait.width for gait in STIFF_FOOT_GAITS.values())

# The fields that a style multiplies, and those that it adds to, under the same name.
SCALED_BY_STYLE = (
    *("step", "width", "bounce", "sway", "toe_off", "heel_strike"),
    *("pelvis_turn", "shoulder_turn", "arm_swing", "elbow_swing"),
)
OFFSET_BY_STYLE = ("lean", "head_pitch", "arm_middle", "arm_spread", "elbow_middle", "crouch")


def styled(gait: Gait, style: Style) -> Gait:
    share = RUN_STYLE_SHARE if gait.running else 1.0

    def factor(name: str) -> float:
        return float(1 + share * (getattr(style, name) - 1))

    changes = {name: getattr(gait, name) * factor(name) for name in SCALED_BY_STYLE}
    changes |= {name: getattr(gait, name) + share * getattr(style, name) for name in OFFSET_BY_STYLE}
    changes["steps_per_minute"] = gait.steps_per_minute * factor("speed") / factor("step")
    # A run lifts its feet and bends its elbows enough already.
    if gait.running:
        changes["elbow_middle"] = gait.elbow_middle
    else:
        changes["clearance"] = gait.clearance * style.foot_lift
    return replace(gait, **changes)


def blended(gaits: Sequence[Gait], weights: Table) -> Gait:
    """`weights` is (..., gaits), and adds up to 1 over the gaits."""
    if len(gaits) == 1:
        return gaits[0]
    names = [field.name for field in fields(Gait) if field.name != "pitch"]
    numbers = weights @ np.array([[getattr(gait, name) for name in names] for gait in gaits])
    knots = np.einsum("...g,gkc->kc...", weights, np.array([gait.pitch for gait in gaits], float))
    return Gait(pitch=tuple(map(tuple, knots)), **dict(zip(names, np.moveaxis(numbers, -1, 0))))
