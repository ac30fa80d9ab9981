"""Standing idle."""

from dataclasses import replace
from math import tau

import numpy as np

from ..body.humanoid import ARMS, CHEST, HEAD, HIPS, NECK, SPINE
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, PerFigure, Seconds, Signal
from ..math.easing import ease
from ..pose.humanoid_poses import Degrees
from . import footing
from .footing import Plan
from .mover import Mover
from .moves import AT_EASE, RELAXED_SINK, STANCE_WIDTH, Move, Stage, State
from .track import Track

IDLE_PERIOD = 7.0  # seconds
# Seconds that a wait takes to come alive, and to settle again.
WAKING = 0.7


def idle_period(mover: Mover) -> PerFigure:
    """Before it is fitted to the frame range."""
    return IDLE_PERIOD / (mover.tempo * mover.settings.speed)


def idle(mover: Mover, times: Seconds, offset: PerFigure, track: Track, start: float) -> Plan:
    """As a loop. `offset` is in cycles."""
    period = idle_period(mover)
    looped, here = mover.looped(period), np.full_like(times, start)
    # A short loop makes smaller movements, not hurried ones.
    sway, rise, degrees = fidget(mover, tau * (times / looped + offset), np.minimum(looped / period, 1))
    points, headings = track.at(here)
    return Plan(
        mover.pose(points, headings, sway, rise, **degrees), side_by_side(mover, track, here, 0 * times, 0 * times)
    )


def waiting(stage: Stage, state: State, seconds: float) -> Move:
    def at(times: Seconds) -> Plan:
        mover, amount = stage.mover, ease(times, 0, WAKING) * ease(seconds - times, 0, WAKING)
        sway, rise, degrees = fidget(mover, tau * times * mover.tempo / IDLE_PERIOD + state.heading, amount)
        plan = stage.standing(state, len(times), sway, **degrees)
        return replace(plan, pose=plan.pose.moved(np.outer(rise + RELAXED_SINK * mover.leg, rot.Z)))

    return Move(seconds, at)


def fidget(mover: Mover, angle: Angles, amount: ArrayLike) -> tuple[Signal, Signal, dict[str, Degrees]]:
    """It breathes, shifts its weight and looks about. Returns the hips' sway and rise, and the joints' degrees."""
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
        drift = mover.settings.arm_swing * amount * np.sin(angle + arm.side.sign)
        changes |= {arm.upper: (2 * drift, -breath, 0), arm.lower: (3 * drift, 0, 0)}
    degrees = dict(AT_EASE)
    for bone, (x, y, twist) in changes.items():
        usual = AT_EASE.get(bone, (0, 0, 0))
        degrees[bone] = usual[0] + x, usual[1] + y, usual[2] + twist
    return 0.035 * mover.leg * weight, mover.leg * (0.001 * breath - RELAXED_SINK), degrees


def side_by_side(
    mover: Mover, track: Track, distance: Signal, pitch: Angles, lift: Signal
) -> tuple[footing.Foot, footing.Foot]:
    return mover.foot(0, track, distance, pitch, lift, STANCE_WIDTH), mover.foot(
        1, track, distance, pitch, lift, STANCE_WIDTH
    )
