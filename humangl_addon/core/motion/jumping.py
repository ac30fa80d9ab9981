"""Jumping from a stand. A jump's size runs from 1 down to that of a small hop, and its lengths go by the square."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..body.humanoid import CHEST, HEAD, HIPS, LOWER_ARMS, NECK, SPINE, UPPER_ARMS
from ..errors import HumanGLError
from ..math.arrays import PerFigure, Scalars, Seconds, Signal
from ..math.easing import arch, ease, spline
from ..pose.humanoid_poses import Degrees
from ..pose.skeleton import per_figure
from . import footing
from .footing import Plan
from .mover import GRAVITY, Mover
from .moves import RELAXED_SINK
from .standing import side_by_side
from .track import Track

SIZES = np.linspace(1, 0.4, 13)
# In legs: how far the hips drop before a jump, how high they fly, and how far the feet travel.
CROUCH, FLIGHT, DISTANCE = 0.3, 0.3, 1.15
LONGEST_STRIDE = 1.3
# In legs: how far the hips sit back in the crouch, the feet tuck up in the air, and the knees are from straight
# at take-off. And the least that the hips sink on landing.
SITTING_BACK, TUCK, KNEE_SLACK, LEAST_GIVE = 0.13, 0.16, 0.012, 0.05
# Of the distance: how far the hips are ahead of the feet in the crouch and at take-off. They land as far behind.
CROUCH_LEAD, TAKE_OFF_LEAD = 0.1, 0.2
# Of the crouch's depth and of its sitting back, for the landing.
LANDING_DEPTH, LANDING_SITTING_BACK = 0.9, 0.8
# Of the launch's energy: the least that is left at touch-down.
LEAST_IMPACT = 0.1
# Seconds, for an adult: dipping, recovering and resting. They may shrink to the first share to fit one jump
# in, and to the second to fit in one more.
UNHURRIED = (0.5, 0.55, 0.3)
MOST_HURRY, HURRY_FOR_ANOTHER = 0.45, 0.7
# The feet's pitch, how much more they point in the air, and how fast they turn, in radians a second.
TOE_OFF, TOUCH_DOWN, POINTING, ROLL_RATE = np.radians(36), np.radians(16), 1.1, 2
# Shares of the push, the flight and the landing at which the heels rise, the toes point most and the heels are down.
HEELS_UP, TOES_POINTED, HEELS_DOWN = 0.45, 0.3, 0.35
# Degrees at the stand, the crouch, take-off, the top, touch-down and the landing's lowest point.
LEAN, LEAN_FOR_DISTANCE = np.array([1, 40, 8, 8, 14, 34]), np.array([0, 0, 10, 0, 0, 0])
ARM_SWING, ARM_SPREAD = np.array([0, 45, -105, -125, -65, -55]), np.array([-7, -10, -14, -22, -20, -12])
ELBOW = np.array([-14, -12, -40, -30, -35, -42])
ARM_HANG, ARM_TWIST = 3, -10
LEAN_SHARES = {HIPS: 0.6, SPINE: 0.25, CHEST: 0.15, NECK: -0.3, HEAD: -0.3}


@dataclass(frozen=True)
class Jump:
    """Lengths are in model space, and times in seconds."""

    size: float
    reach: PerFigure
    # The hips' rise in the crouch, at take-off and at touch-down, and their speeds at the last two.
    low: PerFigure
    top: PerFigure
    down: PerFigure
    launch: PerFigure
    impact: PerFigure
    # Gravity cannot be hurried to fit the range, but the rest can.
    push: PerFigure
    flight: PerFigure
    absorb: PerFigure
    unhurried: list[PerFigure]
    # How much higher it lands than it stood.
    climb: float

    @classmethod
    def of_size(cls, mover: Mover, size: float) -> "Jump":
        leg, settings = mover.leg, mover.settings
        reach = 0.0 if settings.in_place else DISTANCE * leg * min(settings.stride, LONGEST_STRIDE) * size**2
        return cls.over(mover, size, reach, 0.0, FLIGHT * leg * size**2)

    @classmethod
    def over(cls, mover: Mover, size: float, reach: PerFigure, climb: float, height: PerFigure) -> "Jump":
        """`height` is how far the hips fly up."""
        leg, low, launch = mover.leg, -CROUCH * mover.leg * size**2, (2 * GRAVITY * height) ** 0.5
        top, down = _flight_ends(mover, TAKE_OFF_LEAD * reach, size)
        impact = np.maximum(launch**2 + 2 * GRAVITY * (top - down - climb), LEAST_IMPACT * launch**2) ** 0.5
        push, flight = 2 * (top - low) / launch, (launch + impact) / GRAVITY
        absorb = 2 * np.maximum(down - LANDING_DEPTH * low, LEAST_GIVE * leg) / impact
        unhurried = [seconds * size / (mover.tempo * mover.settings.speed) for seconds in UNHURRIED]
        return cls(size, reach, low, top, down, launch, impact, push, flight, absorb, unhurried, climb)

    def duration(self, hurry: float) -> PerFigure:
        return self.push + self.flight + self.absorb + hurry * sum(self.unhurried)


@dataclass(frozen=True)
class Flown:
    """The hips and the upper body, and then the feet, which have `covered` a share of the way."""

    ahead: Signal
    rise: Signal
    degrees: dict[str, Degrees]
    covered: Signal
    pitch: Signal
    lift: Signal


def jump(mover: Mover, times: Seconds, offset: float, track: Track, start: float, wait: float) -> Plan:
    """One jump after another, from `wait` seconds on. `offset` is in jumps."""
    leap, period = fitted(mover, wait)
    done, time = np.divmod(np.maximum(times - wait + offset * period, 0), period)
    return planned(mover, leap, period, time, track, start + done * leap.reach)


def fitted(mover: Mover, wait: float) -> tuple[Jump, PerFigure]:
    """The jump and its period: as many whole ones as fit after the wait, with a rest after each, or one small hop."""
    room = mover.duration - wait
    for size in SIZES:
        leap = Jump.of_size(mover, size)
        if (least := np.max(leap.duration(MOST_HURRY))) <= room:
            return leap, room / np.maximum(np.floor(room / leap.duration(HURRY_FOR_ANOTHER)), 1)
    raise HumanGLError(f"A jump needs at least {wait + least:.1f} seconds: lengthen the frame range")


def planned(mover: Mover, leap: Jump, period: PerFigure, time: Seconds, track: Track, base: PerFigure) -> Plan:
    """At these times into a jump that starts `base` along the track."""
    hurry = np.minimum((period - leap.duration(0)) / sum(leap.unhurried), 1)
    dip, recover, _ = (hurry * seconds for seconds in leap.unhurried)
    body = flown(mover, leap, dip, recover, time, mover.settings.arm_swing)
    points, headings = track.at(base + body.ahead)
    return Plan(
        mover.pose(points, headings, 0, body.rise, **body.degrees),
        side_by_side(mover, track, base + leap.reach * body.covered, body.pitch, body.lift),
    )


def flown(mover: Mover, leap: Jump, dip: PerFigure, recover: PerFigure, time: Seconds, arm_swing: float) -> Flown:
    """One jump, which takes these seconds to crouch and to straighten up."""
    leg, size = mover.leg, leap.size
    crouch, take_off, touch_down, lowest, upright = accumulate([dip, leap.push, leap.flight, leap.absorb, recover])

    def keyed(degrees: Scalars | list[PerFigure]) -> Signal:
        moments = (0, crouch, take_off, (take_off + touch_down) / 2, touch_down, lowest, upright)
        return spline(time, list(zip(moments, (*degrees, degrees[0]))))

    reach, stand, sit = leap.reach, -RELAXED_SINK * leg, SITTING_BACK * leg * size**2
    lead = TAKE_OFF_LEAD * reach
    onwards = (reach - 2 * lead) / leap.flight
    rise = [
        (0, stand),
        (crouch, leap.low),
        (take_off, leap.top, leap.launch),
        (touch_down, leap.climb + leap.down, -leap.impact),
        (lowest, leap.climb + LANDING_DEPTH * leap.low),
        (upright, leap.climb + stand),
    ]
    ahead = [
        (0, 0),
        (crouch, CROUCH_LEAD * reach - sit),
        (take_off, lead, onwards),
        (touch_down, reach - lead, onwards),
        (lowest, reach - LANDING_SITTING_BACK * sit),
        (upright, reach),
    ]
    pitch = [
        (crouch + HEELS_UP * leap.push, 0),
        (take_off, TOE_OFF * size, ROLL_RATE),
        (take_off + TOES_POINTED * leap.flight, TOE_OFF * size * POINTING),
        (touch_down, TOUCH_DOWN * size, -ROLL_RATE),
        (touch_down + HEELS_DOWN * leap.absorb, 0),
    ]
    lean = size**2 * keyed([usual + more * reach / leg for usual, more in zip(LEAN, LEAN_FOR_DISTANCE)])
    degrees: dict[str, Degrees] = {bone: (share * lean, 0, 0) for bone, share in LEAN_SHARES.items()}
    swing = ARM_HANG + size**2 * arm_swing * keyed(ARM_SWING)
    degrees |= dict.fromkeys(UPPER_ARMS, (swing, keyed(ARM_SPREAD), ARM_TWIST))
    degrees |= dict.fromkeys(LOWER_ARMS, (keyed(ELBOW), 0, 0))
    air = arch(time, take_off, touch_down)
    lift = leg * size**2 * (FLIGHT * air + TUCK * air**2)
    return Flown(
        spline(time, ahead), spline(time, rise), degrees, ease(time, take_off, touch_down), spline(time, pitch), lift
    )


def _flight_ends(mover: Mover, lead: PerFigure, size: float) -> list[PerFigure]:
    """The hips' height at take-off and at touch-down: all that the legs reach, less a little bend."""
    track, zeros = Track.straight(np.zeros(3), 0), np.zeros(2)
    pose = mover.pose(*track.at(lead * np.array([1, -1])), 0, zeros, hips=(LEAN[2], 0, 0))
    feet = side_by_side(mover, track, zeros, size * np.array([TOE_OFF, TOUCH_DOWN]), zeros)
    heights = footing.headroom(mover.legs, Plan(pose, feet)) - KNEE_SLACK * mover.leg
    return [per_figure(height.reshape(np.shape(mover.leg))) for height in np.moveaxis(heights, -1, 0)]
