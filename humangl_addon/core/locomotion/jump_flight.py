"""Jumping from a stand. A jump's size runs from 1 down to that of a small hop, and its lengths go by the square."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ..anim.humanoid_poses import Degrees
from ..anim.pose import Pose
from ..body.humanoid import CHEST, HEAD, HIPS, LOWER_ARMS, NECK, SPINE, UPPER_ARMS
from ..ik import leg_ik
from ..ik.leg_ik import Foot, Plan
from ..math import rotations as rot
from ..math.arrays import Scalars, Seconds, Signal
from ..math.easing import arch, ease, spline
from ..world.ground import Ground
from ..world.track import Track
from .performer import GRAVITY, Performer
from .segments import MotionState, Segment
from .stage import AT_EASE, RELAXED_SINK, Stage, planted

# In legs: how far the hips drop before a jump, how high they fly, and how far the feet travel.
CROUCH, FLIGHT, DISTANCE = 0.3, 0.3, 1.15
# In legs: how far the hips sit back in the crouch, the feet tuck up in the air, and the knees are from straight
# at take-off. And the least that the hips sink on landing.
SITTING_BACK, TUCK, KNEE_SLACK, LEAST_GIVE = 0.13, 0.16, 0.012, 0.05
# Of the distance: how far the hips are ahead of the feet in the crouch and at take-off. They land as far behind.
CROUCH_LEAD, TAKE_OFF_LEAD = 0.1, 0.2
# Of the crouch's depth and of its sitting back, for the landing.
LANDING_DEPTH, LANDING_SITTING_BACK = 0.9, 0.8
# Of the launch's energy: the least that is left at touch-down.
LEAST_IMPACT = 0.1
# Seconds, for an adult: dipping, recovering and resting.
UNHURRIED = (0.5, 0.55, 0.3)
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
    reach: float
    # The hips' rise in the crouch, at take-off and at touch-down, and their speeds at the last two.
    low: float
    top: float
    down: float
    launch: float
    impact: float
    # Gravity cannot be hurried to fit the range, but the rest can.
    push: float
    flight: float
    absorb: float
    unhurried: list[float]
    # How much higher it lands than it stood.
    climb: float

    @classmethod
    def over(
        cls, performer: Performer, size: float, reach: float, climb: float, height: float, speed: float = 1.0
    ) -> "Jump":
        """`height` is how far the hips fly up."""
        leg, low, launch = performer.leg_length, -CROUCH * performer.leg_length * size**2, (2 * GRAVITY * height) ** 0.5
        top, down = _flight_ends(performer, TAKE_OFF_LEAD * reach, size)
        impact = np.maximum(launch**2 + 2 * GRAVITY * (top - down - climb), LEAST_IMPACT * launch**2) ** 0.5
        push, flight = 2 * (top - low) / launch, (launch + impact) / GRAVITY
        absorb = 2 * np.maximum(down - LANDING_DEPTH * low, LEAST_GIVE * leg) / impact
        unhurried = [seconds * size / (performer.tempo * speed) for seconds in UNHURRIED]
        return cls(size, reach, low, top, down, launch, impact, push, flight, absorb, unhurried, climb)

    def duration(self, hurry: float) -> float:
        return self.push + self.flight + self.absorb + hurry * sum(self.unhurried)


@dataclass(frozen=True)
class Flown:
    """The hips and the upper body, and then the feet, which have `covered` a share of the way."""

    ahead: Signal
    rise: Signal
    degrees: dict[str, Degrees]
    covered: Signal
    pitch: Signal


def jump_segment(
    stage: Stage,
    start: MotionState,
    end: MotionState,
    jump: Jump,
    track: Track,
    arm_swing: float,
    hurry: float = 1.0,
) -> Segment:
    """Along a track that leads from one stand to the other. `hurry` scales the time to crouch and to straighten up."""
    performer = stage.performer
    dip, recover, _ = (hurry * seconds for seconds in jump.unhurried)
    seconds = dip + jump.push + jump.flight + jump.absorb + recover

    def planned(times: Seconds) -> Plan:
        body = flown(performer, jump, dip, recover, times, arm_swing)
        points, headings = track.at(body.ahead)[0] + start.place[2] * rot.Z, start.heading + body.covered * turn
        pose = performer.pose(points, headings, 0, body.rise, **body.degrees)
        presence = ease(times, 0, dip / 2) * ease(seconds - times, 0, recover / 2)
        at_ease = performer.pose(points, headings, 0, body.rise, **AT_EASE)
        pose = Pose(pose.body, rot.blend(at_ease.rotations, pose.rotations, presence[:, None]), pose.shift)
        # The feet fall as the hips do, and tuck up besides.
        airborne = np.clip((times - dip - jump.push) / jump.flight, 0, 1)
        tuck = TUCK * performer.leg_length * jump.size**2 * arch(airborne) ** 2
        height = GRAVITY * jump.flight**2 / 8 * arch(airborne) + tuck
        feet = []
        for before, after in zip(start.feet, end.feet):
            way = after.place - before.place
            prints = before.place + np.outer(body.covered, way * (1, 1, 0))
            # Half of the height is the print's, since a high lift would let the hips leave the foot behind.
            prints[:, 2] += airborne * way[2] + height / 2
            tilts = rot.blend(before.tilt, after.tilt, body.covered)
            feet.append(Foot(prints, before.heading + turn * body.covered, body.pitch, height / 2, tilts))
        return Plan(pose, (feet[0], feet[1]), headings)

    turn = end.heading - start.heading
    return Segment(seconds, planned, 1.0, False, end.feet)


def flown(performer: Performer, leap: Jump, dip: float, recover: float, time: Seconds, arm_swing: float) -> Flown:
    """One jump, which takes these seconds to crouch and to straighten up."""
    leg, size = performer.leg_length, leap.size
    crouch, take_off, touch_down, lowest, upright = accumulate([dip, leap.push, leap.flight, leap.absorb, recover])

    def keyed(degrees: Scalars | list[float]) -> Signal:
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
    return Flown(
        spline(time, ahead), spline(time, rise), degrees, ease(time, take_off, touch_down), spline(time, pitch)
    )


def _flight_ends(performer: Performer, lead: float, size: float) -> list[float]:
    """The hips' height at take-off and at touch-down: all that the legs reach, less a little bend."""
    zeros = np.zeros(2)
    pose = performer.pose(np.outer((-lead, lead), rot.Y), zeros, 0, zeros, hips=(LEAN[2], 0, 0))
    stand = Stage(performer, Ground(), 1.0).standing_at(np.zeros(3), 0)
    left, right = (replace(planted(foot, 2), pitch=size * np.array([TOE_OFF, TOUCH_DOWN])) for foot in stand.feet)
    heights = leg_ik.headroom(performer.legs, Plan(pose, (left, right), zeros)) - KNEE_SLACK * performer.leg_length
    return list(heights.tolist())
