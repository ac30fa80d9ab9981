"""Standing idle, and jumping from a stand."""

from math import floor, sqrt, tau

import numpy as np

from ..errors import HumanGLError
from ..math.arrays import Array, ArrayLike
from ..math.easing import arch, ease, spline
from . import footing
from .footing import Plan
from .mover import GRAVITY, SIDES, Mover
from .track import Track

IDLE_PERIOD = 7.0  # seconds
STANCE_WIDTH = 1.25
# In legs: how far the hips drop before a jump, how high they fly, and how far the feet travel.
CROUCH, FLIGHT, DISTANCE = 0.3, 0.3, 1.15
TOE_OFF, TOUCH_DOWN = np.radians(36), np.radians(16)


def idle(mover: Mover, times: Array, offset: float, track: Track, start: float) -> Plan:
    """It breathes, shifts its weight and looks about. `offset` is in cycles."""
    period = IDLE_PERIOD / (mover.tempo * mover.settings.speed)
    looped = mover.looped(period)
    # A short loop makes smaller movements, not hurried ones.
    amount, angle = min(looped / period, 1), tau * (times / looped + offset)
    weight, breath = amount * np.sin(angle), amount * np.sin(2 * angle + 1)
    gaze = amount * (np.sin(angle + 2) + 0.4 * np.sin(2 * angle))
    arms: dict[str, tuple[ArrayLike, ...]] = {}
    for side, sign in SIDES:
        drift = mover.settings.arm_swing * amount * np.sin(angle + sign)
        arms[f"{side}UpperArm"] = (3 + 2 * drift, -7 - breath, -10)
        arms[f"{side}LowerArm"] = (-14 + 3 * drift, 0, 0)
        arms[f"{side}Hand"] = (-3, 6, 0)
    here = np.full_like(times, start)
    pose = mover.pose(
        track,
        here,
        0.035 * mover.leg * weight,
        mover.leg * (0.001 * breath - 0.009),
        hips=(0, -2.2 * weight, 2 * weight),
        spine=(1 - 0.6 * breath, 2 * weight, 0),
        chest=(-1.3 * breath, 1.2 * weight, 1.5 * gaze - 1.5 * weight),
        neck=(1 + breath, -0.6 * weight, 4 * gaze),
        head=(0.9 * breath + gaze, 0, 7 * gaze),
        **arms,
    )
    return Plan(pose, _side_by_side(mover, track, here, 0 * times, 0 * times))


def jump(mover: Mover, times: Array, offset: float, track: Track, start: float, wait: float) -> Plan:
    """As many whole jumps as fit after `wait` seconds, with a rest after each, or one small hop."""
    leg, settings = mover.leg, mover.settings
    gravity, stand, room = GRAVITY / mover.scale, -0.009 * leg, mover.duration - wait
    for size in np.linspace(1, 0.4, 13):
        height, low = FLIGHT * leg * size**2, -CROUCH * leg * size**2
        reach = 0.0 if settings.in_place else DISTANCE * leg * min(settings.stride, 1.3) * size**2
        # The hips are ahead of the feet as they leave, and as far behind them as they land.
        lead, launch = 0.2 * reach, sqrt(2 * gravity * height)
        top, down = _flight_ends(mover, lead, size)
        impact = sqrt(max(launch**2 + 2 * gravity * (top - down), 0.1 * launch**2))
        flight = (launch + impact) / gravity
        push, absorb = 2 * (top - low) / launch, 2 * max(down - 0.9 * low, 0.05 * leg) / impact
        dip, recover, rest = np.array([0.5, 0.55, 0.3]) * size / (mover.tempo * settings.speed)
        # Gravity cannot be hurried to fit the range, but the rest can.
        fixed, free = push + flight + absorb, dip + recover + rest
        if fixed + 0.45 * free <= room:
            break
    else:
        raise HumanGLError(f"A jump needs at least {wait + fixed + 0.45 * free:.1f} seconds: lengthen the frame range")
    count, onwards = max(floor(room / (fixed + 0.7 * free)), 1), (reach - 2 * lead) / flight
    period = room / count
    squeeze = min((period - fixed) / free, 1)
    t1, t2, t3, t4, t5 = np.cumsum([dip * squeeze, push, flight, absorb, recover * squeeze])
    done, time = np.divmod(np.maximum(times - wait + offset * period, 0), period)

    def keyed(*values: float) -> Array:
        """At the stand, the crouch, take-off, the top, touch-down and the landing's lowest point."""
        return spline(time, list(zip((0, t1, t2, (t2 + t3) / 2, t3, t4, t5), (*values, values[0]))))

    sit, toe_off, touch_down = 0.13 * leg * size**2, TOE_OFF * size, TOUCH_DOWN * size
    rise = spline(time, [(0, stand), (t1, low), (t2, top, launch), (t3, down, -impact), (t4, 0.9 * low), (t5, stand)])
    ahead = [
        (0, 0),
        (t1, 0.1 * reach - sit),
        (t2, lead, onwards),
        (t3, reach - lead, onwards),
        (t4, reach - sit * 0.8),
        (t5, reach),
    ]
    lean, swing = size**2 * keyed(1, 40, 8 + 10 * reach / leg, 8, 14, 34), size**2 * settings.arm_swing
    arms: dict[str, tuple[ArrayLike, ...]] = {}
    for side, _ in SIDES:
        arms[f"{side}UpperArm"] = (
            3 + swing * keyed(0, 45, -105, -125, -65, -55),
            keyed(-7, -10, -14, -22, -20, -12),
            -10,
        )
        arms[f"{side}LowerArm"] = (keyed(-14, -12, -40, -30, -35, -42), 0, 0)
    base = start + done * reach
    pose = mover.pose(
        track,
        base + spline(time, ahead),
        0,
        rise,
        hips=(0.6 * lean, 0, 0),
        spine=(0.25 * lean, 0, 0),
        chest=(0.15 * lean, 0, 0),
        neck=(-0.3 * lean, 0, 0),
        head=(-0.3 * lean, 0, 0),
        **arms,
    )
    pitch = spline(
        time,
        [
            (t1 + 0.45 * push, 0),
            (t2, toe_off, 2),
            (t2 + 0.3 * flight, toe_off * 1.1),
            (t3, touch_down, -2),
            (t3 + 0.35 * absorb, 0),
        ],
    )
    air = arch(time, t2, t3)
    return Plan(
        pose,
        _side_by_side(
            mover, track, base + reach * ease(time, t2, t3), pitch, height * air + 0.16 * leg * (size * air) ** 2
        ),
    )


def _side_by_side(
    mover: Mover, track: Track, distance: Array, pitch: Array, lift: Array
) -> tuple[footing.Foot, footing.Foot]:
    return mover.foot(0, track, distance, pitch, lift, STANCE_WIDTH), mover.foot(
        1, track, distance, pitch, lift, STANCE_WIDTH
    )


def _flight_ends(mover: Mover, lead: float, size: float) -> Array:
    """The hips' height at take-off and at touch-down: all that the legs reach, less a little bend."""
    track, zeros = Track.straight(np.zeros(3), 0), np.zeros(2)
    pose = mover.pose(track, np.array([lead, -lead]), 0, zeros, hips=(8, 0, 0))
    feet = _side_by_side(mover, track, zeros, size * np.array([TOE_OFF, TOUCH_DOWN]), zeros)
    return footing.headroom(mover.legs, Plan(pose, feet)) - 0.012 * mover.leg
