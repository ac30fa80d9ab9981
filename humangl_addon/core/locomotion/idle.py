"""Standing idle: a figure breathes, shifts its weight and looks about."""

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
# Seconds that a wait takes to come alive, and to settle again.
WAKING_TIME = 0.7


def waiting(stage: Stage, state: MotionState, seconds: float) -> Segment:
    """It starts and ends in the plain stand."""
    return Segment(seconds, lambda times: _idling(stage, state, *waiting_cycle(stage, times, seconds), 1.0))


def idle_loop(stage: Stage, state: MotionState, seconds: float, speed: float, arm_swing: float) -> Segment:
    """It repeats after these seconds, and can be sampled before and after them."""
    natural = IDLE_PERIOD / (stage.performer.tempo * speed)
    period = seconds / max(round(seconds / natural), 1)
    # A short loop makes smaller movements, not hurried ones.
    amount, phase = min(period / natural, 1), stage.variation.phase
    return Segment(seconds, lambda times: _idling(stage, state, tau * (times / period + phase), amount, arm_swing))


def waiting_cycle(stage: Stage, times: Seconds, seconds: float) -> tuple[Angles, Signal]:
    """The angle and the amount for `fidget`. The angle's rate drifts, so that a long wait does not repeat."""
    variation = stage.variation
    angles = tau * (times * stage.performer.tempo * variation.idle_rate / IDLE_PERIOD + variation.phase)
    return angles + 0.9 * np.sin(0.37 * angles), ease(times, 0, WAKING_TIME) * ease(seconds - times, 0, WAKING_TIME)


def _idling(stage: Stage, state: MotionState, angles: Angles, amount: ArrayLike, arm_swing: float) -> Plan:
    sway, rise, degrees = fidget(stage.performer, angles, amount, arm_swing)
    plan = stage.standing(state, len(angles), sway, **degrees)
    return plan.moved(np.outer(rise + RELAXED_SINK * stage.performer.leg_length, rot.Z))


def fidget(
    performer: Performer, angle: Angles, amount: ArrayLike, arm_swing: float = 1.0
) -> tuple[Signal, Signal, dict[str, Degrees]]:
    """Returns the hips' sway and rise, and the joints' degrees."""
    weight, breath = amount * np.sin(angle), amount * np.sin(2 * angle + 1)
    gaze = amount * (np.sin(angle + 2) + 0.4 * np.sin(2 * angle))
    changes: dict[str, Degrees] = {
        HIPS: (0, -2.2 * weight, 2 * weight),
        SPINE: (-0.6 * breath, 2 * weight, 0),
        CHEST: (-1.3 * breath, 1.2 * weight, 1.5 * gaze - 1.5 * weight),
        NECK: (breath, -0.6 * weight, 4 * gaze),
        HEAD: (0.9 * breath + gaze, 0, 7 * gaze),
    }
    for arm in ARMS:
        drift = arm_swing * amount * np.sin(angle + arm.side.sign)
        changes |= {arm.upper: (2 * drift, -breath, 0), arm.lower: (3 * drift, 0, 0)}
    degrees = dict(AT_EASE)
    for bone, (x, y, twist) in changes.items():
        usual = AT_EASE.get(bone, (0, 0, 0))
        degrees[bone] = usual[0] + x, usual[1] + y, usual[2] + twist
    return 0.035 * performer.leg_length * weight, performer.leg_length * (0.001 * breath - RELAXED_SINK), degrees
