"""Standing idle."""

from math import tau

import numpy as np

from ..body.humanoid import ARMS
from ..math.arrays import Angles, Seconds, Signal
from ..pose.humanoid_poses import Degrees
from . import footing
from .footing import Plan
from .mover import Mover
from .track import Track

IDLE_PERIOD = 7.0  # seconds
STANCE_WIDTH = 1.25
# In legs: how far the hips sink in a relaxed stand.
RELAXED_SINK = 0.009


def idle(mover: Mover, times: Seconds, offset: float, track: Track, start: float) -> Plan:
    """It breathes, shifts its weight and looks about. `offset` is in cycles."""
    period = IDLE_PERIOD / (mover.tempo * mover.settings.speed)
    looped = mover.looped(period)
    # A short loop makes smaller movements, not hurried ones.
    amount, angle = min(looped / period, 1), tau * (times / looped + offset)
    weight, breath = amount * np.sin(angle), amount * np.sin(2 * angle + 1)
    gaze = amount * (np.sin(angle + 2) + 0.4 * np.sin(2 * angle))
    arms: dict[str, Degrees] = {}
    for arm in ARMS:
        drift = mover.settings.arm_swing * amount * np.sin(angle + arm.side.sign)
        arms[arm.upper] = (3 + 2 * drift, -7 - breath, -10)
        arms[arm.lower] = (-14 + 3 * drift, 0, 0)
        arms[arm.end] = (-3, 6, 0)
    here = np.full_like(times, start)
    pose = mover.pose(
        track,
        here,
        0.035 * mover.leg * weight,
        mover.leg * (0.001 * breath - RELAXED_SINK),
        hips=(0, -2.2 * weight, 2 * weight),
        spine=(1 - 0.6 * breath, 2 * weight, 0),
        chest=(-1.3 * breath, 1.2 * weight, 1.5 * gaze - 1.5 * weight),
        neck=(1 + breath, -0.6 * weight, 4 * gaze),
        head=(0.9 * breath + gaze, 0, 7 * gaze),
        **arms,
    )
    return Plan(pose, side_by_side(mover, track, here, 0 * times, 0 * times))


def side_by_side(
    mover: Mover, track: Track, distance: Signal, pitch: Angles, lift: Signal
) -> tuple[footing.Foot, footing.Foot]:
    return mover.foot(0, track, distance, pitch, lift, STANCE_WIDTH), mover.foot(
        1, track, distance, pitch, lift, STANCE_WIDTH
    )
