"""Poses the body and the feet for each phase of a gait."""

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

# A body without ankles lifts its feet this many times as high.
NO_ANKLE_LIFT_SCALE = 2
# A foot that crosses an edge is raised already, so the gait adds no more than this to its height.
MAX_STAIR_LIFT = 0.05  # leg lengths
# A foot's pitch and lift grow with the length of the step, up to this length.
MAX_FOOT_STEP_SCALE = 1.1  # natural steps
FOOT_PITCH_EXPONENT = 0.7
# The kick is the extra lift just after toe-off. It builds up in this time, and fades until the foot lands.
KICK_RISE_TIME = 0.35  # share of the swing
KICK_GAIN = 2.5  # factor on `Gait.kick`
# A foot stops tipping on the edge under it during this part of its swing.
OVERHANG_FADE = (0.1, 0.6)  # shares of the swing
# The pelvis drops by this angle on the side of the swinging leg.
PELVIS_DROP = 3  # degrees
# The drop is largest this long after a heel strike, and the pelvis is turned furthest this long before one.
PELVIS_DROP_LAG = 0.15  # cycles
PELVIS_TURN_LEAD = 0.03  # cycles
# The hips' bounce grows with this power of the step length.
BOUNCE_EXPONENT = 1.5
# The trunk leans over the foot that carries the weight.
TRUNK_SWAY = 45  # degrees per leg length of the hips' sway
# The forearm swings this much later than the upper arm.
FOREARM_LAG = 0.05  # cycles
UPPER_ARM_TWIST = -12  # degrees
HAND_ANGLES = (-3, 6, 0)  # degrees
# The pose blends from level walking to climbing between these grades.
CLIMBING_GRADES = (0.05, 0.3)  # rise over run
# The arms keep this much of their swing on stairs, although the steps are short.
CLIMBING_ARM_SWING = 0.75  # share of the gait's swing
# On a slope the trunk leans forwards, and the head tips down to look at the ground.
CLIMBING_LEAN = 17  # degrees at a grade of 1
CLIMBING_GAZE = 34  # degrees at a grade of 1
# On a steeper descent, the trunk leans no further back.
MIN_LEAN_GRADE = -0.15  # rise over run
# The pelvis makes this share of a lean into a bend, and the spine makes the rest.
PELVIS_ROLL_SHARE = 0.45


@dataclass(frozen=True)
class BodyPath:
    """The movement of the body over its feet. Each field has a value for every frame."""

    phase: Signal
    # These points are on the ground under the hips.
    points: ModelVectors
    headings: Angles
    # The length of the steps, as a share of the gait's own.
    effort: Signal
    # This is 0 while the figure stands, and 1 while it is in stride.
    under_way: Signal
    # In degrees: the forward lean from acceleration, and the lean to the left in a bend.
    lean: Signal
    roll: Signal
    # The ground's rise over its run: under the feet, and a step ahead.
    grade: Signal
    grade_ahead: Signal


def _step_scale(performer: Performer, gait: Gait, effort: Signal) -> Signal:
    """Returns the length of the steps, as a share of the length for which the gait's numbers are given."""
    return np.asarray(effort * gait.step_length / (gait.step * performer.leg_length))


def body_pose(performer: Performer, gait: Gait, path: BodyPath) -> Pose:
    """Returns the pose of the hips and the upper body. Leg IK poses the legs later."""
    phase, leg_length, step_scale = path.phase, performer.leg_length, _step_scale(performer, gait, path.effort)
    # These are +1 when the left leg is forwards, and when the weight is on it.
    left_forward, left_loaded = np.cos(tau * (phase + PELVIS_TURN_LEAD)), np.cos(tau * (phase - gait.stance / 2))
    climbing = ease(np.abs(path.grade), *CLIMBING_GRADES) * path.under_way
    arm_scale = step_scale + np.maximum(CLIMBING_ARM_SWING - step_scale, 0) * climbing

    pelvis_turn = gait.pelvis_turn * step_scale * left_forward
    shoulder_turn = gait.shoulder_turn * arm_scale * left_forward
    twist = pelvis_turn + shoulder_turn
    drop = PELVIS_DROP * path.effort * np.cos(tau * (phase - PELVIS_DROP_LAG))
    lean = gait.lean + path.under_way * (path.lean + CLIMBING_LEAN * np.maximum(path.grade, MIN_LEAN_GRADE))
    gaze = gait.head_pitch + CLIMBING_GAZE * np.abs(path.grade_ahead) * path.under_way
    spine_roll = (1 - PELVIS_ROLL_SHARE) * path.roll + TRUNK_SWAY * gait.sway * left_loaded * path.under_way

    bob = gait.bounce * leg_length * np.abs(step_scale) ** BOUNCE_EXPONENT * np.cos(2 * tau * (phase - gait.crest))
    # Short steps need only a part of the gait's change in hip height.
    rise_share = 0.3 + 0.7 * path.effort**2
    rise = gait.rise * rise_share - gait.crouch * leg_length * (1 - climbing) + bob
    return performer.pose(
        path.points,
        path.headings,
        gait.sway * leg_length * left_loaded * path.under_way,
        rise,
        # Each row is the bone's pitch, roll and twist. The neck and the head turn back, which steadies the gaze.
        hips=(0.6 * lean + gait.pelvis_tilt, PELVIS_ROLL_SHARE * path.roll - drop, -pelvis_turn),
        spine=(0.3 * lean - 1.4 * gait.pelvis_tilt, 0.7 * drop + 0.7 * spine_roll, twist / 2),
        chest=(0.1 * lean + 0.25 * np.maximum(gait.head_pitch, 0), 0.5 * drop + 0.3 * spine_roll, twist / 2),
        neck=(0.5 * gaze - 0.3 * lean, -0.2 * drop - 0.25 * path.roll, -shoulder_turn / 2),
        head=(0.5 * gaze - 0.4 * lean, -0.25 * path.roll, -shoulder_turn / 2),
        **_arm_angles(gait, phase, arm_scale),
    )


def foot_pose(performer: Performer, gait: Gait, side: int, path: BodyPath, footsteps: Footsteps) -> Foot:
    leg_length = performer.leg_length
    step_scale = np.clip(_step_scale(performer, gait, path.effort), 0, MAX_FOOT_STEP_SCALE)
    cycles, within_cycle = np.divmod(path.phase - side / 2, 1)
    leaving = (2 * cycles + side - footsteps.first).astype(int)
    stance = footsteps.stances[leaving]
    swing = np.clip((within_cycle - stance) / (1 - stance), 0, 1)

    # The pitch curve assumes the gait's own stance time, so each step's stance and swing are rescaled to match it.
    usual_phase = np.minimum(within_cycle / stance, 1) * gait.stance + swing * (1 - gait.stance)
    pitch = np.radians(spline(usual_phase, gait.pitch)) * step_scale**FOOT_PITCH_EXPONENT
    strike = gait.heel_strike * footsteps.strikes[np.where(swing > 0, leaving, np.maximum(leaving - 2, 0))]
    push = gait.toe_off * footsteps.moves[leaving] * (1 + (gait.stair_push - 1) * footsteps.under_riser[leaving])
    pitch = pitch * np.where(pitch > 0, push, strike)

    kick = gait.kick * step_scale * KICK_GAIN * (1 - swing) * ease(swing, 0, KICK_RISE_TIME)
    lift = leg_length * arch(swing) * (gait.clearance * (0.5 + 0.5 * step_scale) + kick)
    lift = np.where(footsteps.crosses_edge[leaving], np.minimum(lift, MAX_STAIR_LIFT * leg_length * arch(swing)), lift)
    if performer.has_ankles:
        # In the air, this rounds off the moment when the foot's lowest edge changes from toe to heel.
        toe, heel = performer.legs[side].ends
        lift = lift + (heel - toe) / 2 * (np.hypot(pitch, gait.rounding * arch(swing)) - np.abs(pitch))
    else:
        lift = lift * NO_ANKLE_LIFT_SCALE

    covered, height = footsteps.swing_progress(leaving, swing)
    place, heading = footsteps.between(leaving, covered)
    place[..., 2] = height
    tilt = rot.blend(footsteps.tilts[leaving], footsteps.tilts[leaving + 2], covered)
    overhang = footsteps.overhangs[leaving] * (1 - ease(swing, *OVERHANG_FADE))
    return Foot(place, heading, pitch, lift * footsteps.moves[leaving], tilt, overhang)


def _arm_angles(gait: Gait, phase: Signal, step_scale: Signal) -> dict[str, Degrees]:
    degrees: dict[str, Degrees] = {}
    for arm in ARMS:
        swing = (arm.side.sign + gait.arm_imbalance) * step_scale
        upper, lower = (swing * np.cos(tau * (phase - lag)) for lag in (0, FOREARM_LAG))
        degrees[arm.upper] = (gait.arm_middle + gait.arm_swing * upper, -gait.arm_spread, UPPER_ARM_TWIST)
        degrees[arm.lower] = (gait.elbow_swing * lower - gait.elbow_middle, 0, 0)
        degrees[arm.end] = HAND_ANGLES
    return degrees
