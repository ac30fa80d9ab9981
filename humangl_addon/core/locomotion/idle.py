"""The idle motion of a standing figure, which breathes, shifts its weight and looks around."""

from math import tau

import numpy as np

from ..anim.humanoid_poses import Degrees
from ..body.humanoid import ARMS, CHEST, HEAD, HIPS, NECK, SPINE
from ..ik.leg_ik import Plan
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, Seconds, Signal
from ..math.easing import ease
from .performer import Performer
from .segments import MotionState, Segment
from .stage import AT_EASE, RELAXED_SINK, Stage

IDLE_PERIOD = 7.0  # seconds
# The idle movements of a wait fade in over this time, and fade out over it.
FADE_TIME = 0.7  # seconds
# A slow sine wave shifts the cycle of a wait, so that a long wait does not repeat.
DRIFT_AMPLITUDE = 0.9  # radians
DRIFT_RATE = 0.37  # share of the cycle's rate
HIP_SWAY = 0.035  # leg lengths
BREATH_RISE = 0.001  # leg lengths


def waiting(stage: Stage, state: MotionState, seconds: float) -> Segment:
    """Returns an idle that starts and ends in the relaxed standing pose."""
    return Segment(seconds, lambda times: _idling(stage, state, *waiting_cycle(stage, times, seconds), 1.0))


def idle_loop(stage: Stage, state: MotionState, seconds: float, speed: float, arm_swing: float) -> Segment:
    """Returns an idle that repeats after `seconds`. It can also be sampled before its start and after its end."""
    natural = IDLE_PERIOD / (stage.performer.tempo * speed)
    period = seconds / max(round(seconds / natural), 1)
    # A short loop makes smaller movements, not hurried ones.
    amount, phase = min(period / natural, 1), stage.variation.phase
    return Segment(seconds, lambda times: _idling(stage, state, tau * (times / period + phase), amount, arm_swing))


def waiting_cycle(stage: Stage, times: Seconds, seconds: float) -> tuple[Angles, Signal]:
    """Returns the `angle` and the `amount` that `fidget` takes, for these times in a wait of `seconds`."""
    variation = stage.variation
    angles = tau * (times * stage.performer.tempo * variation.idle_rate / IDLE_PERIOD + variation.phase)
    drifting_angles = angles + DRIFT_AMPLITUDE * np.sin(DRIFT_RATE * angles)
    return drifting_angles, ease(times, 0, FADE_TIME) * ease(seconds - times, 0, FADE_TIME)


def _idling(stage: Stage, state: MotionState, angles: Angles, amount: ArrayLike, arm_swing: float) -> Plan:
    sway, rise, degrees = fidget(stage.performer, angles, amount, arm_swing)
    plan = stage.standing(state, len(angles), sway, **degrees)
    return plan.moved(np.outer(rise + RELAXED_SINK * stage.performer.leg_length, rot.Z))


def fidget(
    performer: Performer, angle: Angles, amount: ArrayLike, arm_swing: float = 1.0
) -> tuple[Signal, Signal, dict[str, Degrees]]:
    """Returns the hips' sway and rise, and the joints' angles in degrees, at this `angle` of the idle cycle."""
    weight_shift, breath = amount * np.sin(angle), amount * np.sin(2 * angle + 1)
    gaze = amount * (np.sin(angle + 2) + 0.4 * np.sin(2 * angle))
    changes: dict[str, Degrees] = {
        HIPS: (0, -2.2 * weight_shift, 2 * weight_shift),
        SPINE: (-0.6 * breath, 2 * weight_shift, 0),
        CHEST: (-1.3 * breath, 1.2 * weight_shift, 1.5 * gaze - 1.5 * weight_shift),
        NECK: (breath, -0.6 * weight_shift, 4 * gaze),
        HEAD: (0.9 * breath + gaze, 0, 7 * gaze),
    }
    for arm in ARMS:
        drift = arm_swing * amount * np.sin(angle + arm.side.sign)
        changes |= {arm.upper: (2 * drift, -breath, 0), arm.lower: (3 * drift, 0, 0)}
    degrees = dict(AT_EASE)
    for bone, (x, y, twist) in changes.items():
        usual = AT_EASE.get(bone, (0, 0, 0))
        degrees[bone] = usual[0] + x, usual[1] + y, usual[2] + twist
    sway = HIP_SWAY * performer.leg_length * weight_shift
    rise = performer.leg_length * (BREATH_RISE * breath - RELAXED_SINK)
    return sway, rise, degrees
