"""The body and the feet at each phase of a gait."""

from dataclasses import dataclass
from math import tau

import numpy as np

from ..anim.humanoid_poses import Degrees
from ..anim.pose import Pose
from ..body.humanoid import ARMS
from ..ik.leg_ik import Foot
from ..math import rotations as rot
from ..math.arrays import Angles, ModelVectors, Signal
from ..math.easing import arch, ease, spline
from .footsteps import Footsteps
from .gaits import Gait
from .performer import Performer

# With no ankles, feet are lifted this many times as high.
PEG_LIFT = 2
# In legs: a foot that is raised over an edge gets no more than this of a run's kick on top.
STAIR_LIFT = 0.05
# Degrees by which the pelvis drops on the side of the swinging leg.
PELVIS_DROP = 3
# Degrees by which the trunk leans over the loaded foot, for each leg's length of the hips' sway.
TRUNK_SWAY = 45
# In cycles: how far the forearm trails the upper arm.
FOREARM_LAG = 0.05
# The share of their swing that the arms keep on stairs, where the steps are short.
CLIMBING_ARM_SWING = 0.75
# Degrees, on a slope of 1 in 1: the trunk's lean, and how far the head tips to look at the treads.
CLIMBING_LEAN = 17
CLIMBING_GAZE = 34
# The share of a lean into a bend that the pelvis makes. The spine makes the rest.
PELVIS_ROLL_SHARE = 0.45


@dataclass(frozen=True)
class BodyPath:
    """How the body rides over its feet, on each frame."""

    phase: Signal
    # On the ground under the hips.
    points: ModelVectors
    headings: Angles
    # The length of the steps, as a share of the gait's own.
    effort: Signal
    # From 0 in a stand to 1 in stride.
    under_way: Signal
    # Degrees: the lean into a change of speed, and the lean to the left into a bend.
    lean: Signal
    roll: Signal
    # The ground's rise over its run: under the feet, and a step ahead.
    grade: Signal
    grade_ahead: Signal


def vigour_of(performer: Performer, gait: Gait, effort: Signal) -> Signal:
    """The length of the steps, as a share of those for which the gait's numbers are given."""
    return np.asarray(effort * gait.step_length / (gait.step * performer.leg_length))


def body_pose(performer: Performer, gait: Gait, path: BodyPath) -> Pose:
    """The legs are still to be solved."""
    phase, leg_length, vigour = path.phase, performer.leg_length, vigour_of(performer, gait, path.effort)
    # These are +1 when the left leg is forwards, and when the weight is on it.
    left_forward, left_loaded = np.cos(tau * (phase + 0.03)), np.cos(tau * (phase - gait.stance / 2))
    climbing = ease(np.abs(path.grade), 0.05, 0.3) * path.under_way
    arm_vigour = vigour + np.maximum(CLIMBING_ARM_SWING - vigour, 0) * climbing

    pelvis_turn, shoulder_turn = (
        gait.pelvis_turn * vigour * left_forward,
        gait.shoulder_turn * arm_vigour * left_forward,
    )
    twist = pelvis_turn + shoulder_turn
    drop = PELVIS_DROP * path.effort * np.cos(tau * (phase - 0.15))
    lean = gait.lean + path.under_way * (path.lean + CLIMBING_LEAN * np.maximum(path.grade, -0.15))
    gaze = gait.head_pitch + CLIMBING_GAZE * np.abs(path.grade_ahead) * path.under_way
    spine_roll = (1 - PELVIS_ROLL_SHARE) * path.roll + TRUNK_SWAY * gait.sway * left_loaded * path.under_way

    bob = gait.bounce * leg_length * np.abs(vigour) ** 1.5 * np.cos(2 * tau * (phase - gait.crest))
    rise = gait.rise * (0.3 + 0.7 * path.effort**2) - gait.crouch * leg_length * (1 - climbing) + bob
    return performer.pose(
        path.points,
        path.headings,
        gait.sway * leg_length * left_loaded * path.under_way,
        rise,
        hips=(0.6 * lean + gait.pelvis_tilt, PELVIS_ROLL_SHARE * path.roll - drop, -pelvis_turn),
        spine=(0.3 * lean - 1.4 * gait.pelvis_tilt, 0.7 * drop + 0.7 * spine_roll, twist / 2),
        chest=(0.1 * lean + 0.25 * np.maximum(gait.head_pitch, 0), 0.5 * drop + 0.3 * spine_roll, twist / 2),
        neck=(0.5 * gaze - 0.3 * lean, -0.2 * drop - 0.25 * path.roll, -shoulder_turn / 2),
        head=(0.5 * gaze - 0.4 * lean, -0.25 * path.roll, -shoulder_turn / 2),
        **_arms(gait, phase, arm_vigour),
    )


def foot_pose(performer: Performer, gait: Gait, side: int, path: BodyPath, footsteps: Footsteps) -> Foot:
    leg_length, size = performer.leg_length, np.clip(vigour_of(performer, gait, path.effort), 0, 1.1)
    cycles, within_cycle = np.divmod(path.phase - side / 2, 1)
    leaving = (2 * cycles + side - footsteps.first).astype(int)
    stance = footsteps.stances[leaving]
    swing = np.clip((within_cycle - stance) / (1 - stance), 0, 1)

    usual_phase = np.minimum(within_cycle / stance, 1) * gait.stance + swing * (1 - gait.stance)
    pitch = np.radians(spline(usual_phase, gait.pitch)) * size**0.7
    strike = gait.heel_strike * footsteps.strikes[np.where(swing > 0, leaving, np.maximum(leaving - 2, 0))]
    push = gait.toe_off * footsteps.moves[leaving] * (1 + (gait.stair_push - 1) * footsteps.under_riser[leaving])
    pitch = pitch * np.where(pitch > 0, push, strike)

    kick = gait.kick * size * 2.5 * (1 - swing) * ease(swing, 0, 0.35)
    lift = leg_length * arch(swing) * (gait.clearance * (0.5 + 0.5 * size) + kick)
    lift = np.where(footsteps.crosses_edge[leaving], np.minimum(lift, STAIR_LIFT * leg_length * arch(swing)), lift)
    if performer.has_ankles:
        # In the air, this rounds off the moment when the foot's lowest edge changes from toe to heel.
        toe, heel = performer.legs[side].ends
        lift = lift + (heel - toe) / 2 * (np.hypot(pitch, gait.rounding * arch(swing)) - np.abs(pitch))
    else:
        lift = lift * PEG_LIFT

    covered, height = footsteps.swung(leaving, swing)
    place, heading = footsteps.between(leaving, covered)
    place[..., 2] = height
    tilt = rot.blend(footsteps.tilts[leaving], footsteps.tilts[leaving + 2], covered)
    overhang = footsteps.overhangs[leaving] * (1 - ease(swing, 0.1, 0.6))
    return Foot(place, heading, pitch, lift * footsteps.moves[leaving], tilt, overhang)


def _arms(gait: Gait, phase: Signal, vigour: Signal) -> dict[str, Degrees]:
    degrees: dict[str, Degrees] = {}
    for arm in ARMS:
        swing = (arm.side.sign + gait.arm_imbalance) * vigour
        upper, lower = (swing * np.cos(tau * (phase - lag)) for lag in (0, FOREARM_LAG))
        degrees[arm.upper] = (gait.arm_middle + gait.arm_swing * upper, -gait.arm_spread, -12)
        degrees[arm.lower] = (gait.elbow_swing * lower - gait.elbow_middle, 0, 0)
        degrees[arm.end] = (-3, 6, 0)
    return degrees
