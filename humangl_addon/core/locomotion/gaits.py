"""The numbers that describe a walk and a run. The left heel strikes at phase 0."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..math.arrays import Table
from .styles import Style

# A gait's numbers are floats. In a blend of gaits, each is an array with a value for every frame or every step.
Number = Any
# A style changes a run by this share of what it changes in a walk.
RUN_STYLE_SHARE = 0.5


@dataclass(frozen=True)
class Gait:
    """The numbers are for a figure 1.75 m tall. Lengths are in leg lengths, angles in degrees and times in cycles."""

    steps_per_minute: Number
    # The length of one step.
    step: Number
    # How long a foot is on the ground.
    stance: Number
    # The foot lands ahead of the hips by this share of the distance that they travel during its stance.
    lead: Number
    # The foot's pitch over a cycle, as knots of (time, degrees, slope). All gaits have the same number of knots.
    pitch: tuple[tuple[Number, ...], ...]
    # The swinging foot is lifted by `clearance` in mid-swing. `kick` adds height just after toe-off.
    clearance: Number
    kick: Number
    # The distance between the feet, as a share of that distance in the rest pose.
    width: Number
    # The amplitude of the pelvis's rise and fall, and the phase of its peak: mid-stance in a walk, mid-flight in a run.
    bounce: Number
    crest: Number
    sway: Number
    lean: Number
    # The pelvis tips forwards by this angle, in addition to its share of the lean.
    pelvis_tilt: Number
    # These are amplitudes. The shoulders turn against the pelvis.
    pelvis_turn: Number
    shoulder_turn: Number
    # These are the mean angle and the amplitude of the upper arm, and then of the elbow.
    arm_middle: Number
    arm_swing: Number
    elbow_middle: Number
    elbow_swing: Number
    arm_spread: Number
    # This is 1 for a run, and 0 for a walk.
    running: Number = 0.0
    head_pitch: Number = 0.0
    crouch: Number = 0.0
    # These multiply the foot's pitch as it lands, and as it leaves.
    heel_strike: Number = 1.0
    toe_off: Number = 1.0
    # A swinging foot's path is smoothed over this range of pitch around level, in radians.
    rounding: Number = 0.2
    # A foot against a riser keeps this share of its push-off pitch. With all of it, a stiff foot would hit the riser.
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
# These gaits are for feet that have no toe joint.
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

# A style multiplies the first of these fields, and adds to the second. `Style` uses the same field names.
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
    """Returns the weighted mean of the gaits. `weights` is (..., gaits), and adds up to 1 along its last axis."""
    if len(gaits) == 1:
        return gaits[0]
    names = [field.name for field in fields(Gait) if field.name != "pitch"]
    numbers = weights @ np.array([[getattr(gait, name) for name in names] for gait in gaits])
    knots = np.einsum("...g,gkc->kc...", weights, np.array([gait.pitch for gait in gaits], float))
    return Gait(pitch=tuple(map(tuple, knots)), **dict(zip(names, np.moveaxis(numbers, -1, 0))))
