"""The motion of a standing jump.

A jump's `size` is 1 for a full jump, and less for a hop. Its lengths scale with the square of its size.
"""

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
from ..world.track import Track
from ..world.world import World
from .performer import GRAVITY, Performer
from .segments import MotionState, Segment
from .stage import AT_EASE, RELAXED_SINK, Stage, planted

# These lengths are for a jump of size 1.
CROUCH_DEPTH = 0.3  # leg lengths
JUMP_HEIGHT = 0.3  # leg lengths that the hips rise in the air
JUMP_DISTANCE = 1.15  # leg lengths
CROUCH_SETBACK = 0.13  # leg lengths that the hips move back in the crouch
TUCK_HEIGHT = 0.16  # leg lengths that the feet are pulled up in the air
# At take-off and at touch-down, the hips are this much lower than straight legs would hold them.
KNEE_SLACK = 0.012  # leg lengths
MIN_LANDING_SINK = 0.05  # leg lengths
# The hips are this far ahead of the feet in the crouch, and at take-off. They land `TAKE_OFF_LEAD` behind the feet.
CROUCH_LEAD = 0.1  # share of the jump's distance
TAKE_OFF_LEAD = 0.2  # share of the jump's distance
LANDING_DEPTH = 0.9  # share of `CROUCH_DEPTH`
LANDING_SETBACK = 0.8  # share of `CROUCH_SETBACK`
# At least this much energy is left at touch-down, even in a jump onto something high.
MIN_IMPACT_ENERGY = 0.1  # share of the energy at take-off
# The natural times of crouching, of straightening up after the landing, and of the rest before another jump.
UNHURRIED_TIMES = (0.5, 0.55, 0.3)  # seconds, for an adult

TOE_OFF_PITCH = np.radians(36)
TOUCH_DOWN_PITCH = np.radians(16)
FLIGHT_PITCH_SCALE = 1.1  # factor on `TOE_OFF_PITCH`
FOOT_PITCH_RATE = 2  # radians per second, at take-off and at touch-down
HEELS_UP_TIME = 0.45  # share of the push
TOES_POINTED_TIME = 0.3  # share of the flight
HEELS_DOWN_TIME = 0.35  # share of the landing

# Each array has the degrees at six moments: standing, crouch, take-off, apex, touch-down and the landing's low point.
LEAN = np.array([1, 40, 8, 8, 14, 34])
LEAN_FOR_DISTANCE = np.array([0, 0, 10, 0, 0, 0])  # added per leg length of the jump's distance
ARM_SWING = np.array([0, 45, -105, -125, -65, -55])
ARM_SPREAD = np.array([-7, -10, -14, -22, -20, -12])
ELBOW = np.array([-14, -12, -40, -30, -35, -42])

ARM_HANG = 3  # degrees
ARM_TWIST = -10  # degrees
LEAN_SHARES = {HIPS: 0.6, SPINE: 0.25, CHEST: 0.15, NECK: -0.3, HEAD: -0.3}


@dataclass(frozen=True)
class Jump:
    """The measurements of one jump. Lengths are in model space, and times are in seconds."""

    size: float
    # The horizontal distance.
    reach: float
    # The hips' height above their standing height.
    crouch_rise: float
    take_off_rise: float
    touch_down_rise: float
    # The hips' vertical speeds.
    launch_speed: float
    impact_speed: float
    # Gravity fixes the times of the push, the flight and the landing. Only the `unhurried` times can be shortened.
    push: float
    flight: float
    absorb: float
    unhurried: list[float]
    # The figure lands this much higher than it started.
    climb: float

    @classmethod
    def over(
        cls, performer: Performer, size: float, reach: float, climb: float, height: float, speed: float = 1.0
    ) -> "Jump":
        """Works out a ballistic jump over the distance `reach`, in which the hips rise by `height` after take-off."""
        leg = performer.leg_length
        crouch_rise = -CROUCH_DEPTH * leg * size**2
        launch_speed = (2 * GRAVITY * height) ** 0.5
        take_off_rise, touch_down_rise = _flight_end_heights(performer, TAKE_OFF_LEAD * reach, size)
        fall = take_off_rise - touch_down_rise - climb
        impact_speed = np.maximum(launch_speed**2 + 2 * GRAVITY * fall, MIN_IMPACT_ENERGY * launch_speed**2) ** 0.5
        push = 2 * (take_off_rise - crouch_rise) / launch_speed
        flight = (launch_speed + impact_speed) / GRAVITY
        absorb = 2 * np.maximum(touch_down_rise - LANDING_DEPTH * crouch_rise, MIN_LANDING_SINK * leg) / impact_speed
        unhurried = [seconds * size / (performer.tempo * speed) for seconds in UNHURRIED_TIMES]
        return cls(
            size,
            reach,
            crouch_rise,
            take_off_rise,
            touch_down_rise,
            launch_speed,
            impact_speed,
            push,
            flight,
            absorb,
            unhurried,
            climb,
        )

    def duration(self, hurry: float) -> float:
        return self.push + self.flight + self.absorb + hurry * sum(self.unhurried)


@dataclass(frozen=True)
class JumpCurves:
    """The animated values of one jump, on each frame."""

    # The hips' distance along the track, and their height above their standing height.
    ahead: Signal
    rise: Signal
    degrees: dict[str, Degrees]
    # The share of the way that the feet have covered, and their pitch.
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
    """Returns a jump along `track`, from `start` to `end`. `hurry` scales the times to crouch and to straighten up."""
    performer = stage.performer
    crouch_time, recovery_time, _ = (hurry * seconds for seconds in jump.unhurried)
    seconds = crouch_time + jump.push + jump.flight + jump.absorb + recovery_time

    def planned(times: Seconds) -> Plan:
        body = _jump_curves(performer, jump, crouch_time, recovery_time, times, arm_swing)
        points, headings = track.at(body.ahead)[0] + start.place[2] * rot.Z, start.heading + body.covered * turn
        pose = performer.pose(points, headings, 0, body.rise, **body.degrees)
        jump_weight = ease(times, 0, crouch_time / 2) * ease(seconds - times, 0, recovery_time / 2)
        at_ease = performer.pose(points, headings, 0, body.rise, **AT_EASE)
        pose = Pose(pose.body, rot.blend(at_ease.rotations, pose.rotations, jump_weight[:, None]), pose.shift)
        # The feet follow the same parabola as the hips, and are also tucked up.
        airborne = np.clip((times - crouch_time - jump.push) / jump.flight, 0, 1)
        tuck = TUCK_HEIGHT * performer.leg_length * jump.size**2 * arch(airborne) ** 2
        height = GRAVITY * jump.flight**2 / 8 * arch(airborne) + tuck
        feet = []
        for before, after in zip(start.feet, end.feet):
            travel = after.place - before.place
            prints = before.place + np.outer(body.covered, travel * (1, 1, 0))
            # Half of the height goes into the print, because leg IK lets the hips leave a highly lifted foot behind.
            prints[:, 2] += airborne * travel[2] + height / 2
            tilts = rot.blend(before.tilt, after.tilt, body.covered)
            feet.append(Foot(prints, before.heading + turn * body.covered, body.pitch, height / 2, tilts))
        return Plan(pose, (feet[0], feet[1]), headings)

    turn = end.heading - start.heading
    return Segment(seconds, planned, 1.0, False, end.feet)


def _jump_curves(
    performer: Performer, jump: Jump, crouch_time: float, recovery_time: float, time: Seconds, arm_swing: float
) -> JumpCurves:
    """Samples the splines of one jump at these times."""
    leg, size = performer.leg_length, jump.size
    crouch, take_off, touch_down, lowest, upright = accumulate(
        [crouch_time, jump.push, jump.flight, jump.absorb, recovery_time]
    )

    def keyed(degrees: Scalars | list[float]) -> Signal:
        moments = (0, crouch, take_off, (take_off + touch_down) / 2, touch_down, lowest, upright)
        return spline(time, list(zip(moments, (*degrees, degrees[0]))))

    reach, stand, setback = jump.reach, -RELAXED_SINK * leg, CROUCH_SETBACK * leg * size**2
    lead = TAKE_OFF_LEAD * reach
    forward_speed = (reach - 2 * lead) / jump.flight
    rise = [
        (0, stand),
        (crouch, jump.crouch_rise),
        (take_off, jump.take_off_rise, jump.launch_speed),
        (touch_down, jump.climb + jump.touch_down_rise, -jump.impact_speed),
        (lowest, jump.climb + LANDING_DEPTH * jump.crouch_rise),
        (upright, jump.climb + stand),
    ]
    ahead = [
        (0, 0),
        (crouch, CROUCH_LEAD * reach - setback),
        (take_off, lead, forward_speed),
        (touch_down, reach - lead, forward_speed),
        (lowest, reach - LANDING_SETBACK * setback),
        (upright, reach),
    ]
    pitch = [
        (crouch + HEELS_UP_TIME * jump.push, 0),
        (take_off, TOE_OFF_PITCH * size, FOOT_PITCH_RATE),
        (take_off + TOES_POINTED_TIME * jump.flight, TOE_OFF_PITCH * size * FLIGHT_PITCH_SCALE),
        (touch_down, TOUCH_DOWN_PITCH * size, -FOOT_PITCH_RATE),
        (touch_down + HEELS_DOWN_TIME * jump.absorb, 0),
    ]
    lean = size**2 * keyed([usual + more * reach / leg for usual, more in zip(LEAN, LEAN_FOR_DISTANCE)])
    degrees: dict[str, Degrees] = {bone: (share * lean, 0, 0) for bone, share in LEAN_SHARES.items()}
    swing = ARM_HANG + size**2 * arm_swing * keyed(ARM_SWING)
    degrees |= dict.fromkeys(UPPER_ARMS, (swing, keyed(ARM_SPREAD), ARM_TWIST))
    degrees |= dict.fromkeys(LOWER_ARMS, (keyed(ELBOW), 0, 0))
    return JumpCurves(
        spline(time, ahead), spline(time, rise), degrees, ease(time, take_off, touch_down), spline(time, pitch)
    )


def _flight_end_heights(performer: Performer, lead: float, size: float) -> list[float]:
    """Returns the hips' rise at take-off and at touch-down, where the legs are almost straight."""
    zeros = np.zeros(2)
    pose = performer.pose(np.outer((-lead, lead), rot.Y), zeros, 0, zeros, hips=(LEAN[2], 0, 0))
    stand = Stage(performer, World(), 1.0).standing_at(np.zeros(3), 0)
    left, right = (
        replace(planted(foot, 2), pitch=size * np.array([TOE_OFF_PITCH, TOUCH_DOWN_PITCH])) for foot in stand.feet
    )
    heights = leg_ik.headroom(performer.legs, Plan(pose, (left, right), zeros)) - KNEE_SLACK * performer.leg_length
    return list(heights.tolist())
