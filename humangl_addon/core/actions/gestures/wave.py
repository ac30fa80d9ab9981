"""The Wave gesture: a raised forearm swings from side to side. The shoulder and the trunk move with it."""

from math import tau

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.body import Region
from ...body.humanoid import CHEST, HEAD, NECK, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ..script import Gesture
from . import look
from .aiming import ARM_OF, EASE_TIME, with_arm_angles

WAVES_PER_SECOND = 2.0
# The hand swings later than the forearm. The shoulder and the trunk swing earlier.
HAND_LAG = 0.15  # waves
SHOULDER_LEAD = 0.1  # waves
# The trunk leans away from the raised arm, twists towards it, and rocks with each wave.
TRUNK_LEAN = 6  # degrees
TRUNK_TWIST = 6  # degrees
TRUNK_ROCK = 1.3  # degrees
# The neck and the head lean back the other way, so that the head stays nearly upright.
HEAD_COUNTER_LEAN = 0.6  # share of the trunk's lean


def at_full_weight(stage: Stage, base: Pose, gesture: Gesture, times: Seconds, targets: ModelVectors) -> Pose:
    arm = ARM_OF[gesture.region or Region.RIGHT_ARM]
    waves = WAVES_PER_SECOND * stage.variation.idle_rate**0.5 * (times - EASE_TIME)
    started = ease(times, EASE_TIME / 2, EASE_TIME)
    shoulder, forearm, hand = (started * np.sin(tau * (waves - lag)) for lag in (-SHOULDER_LEAD, 0, HAND_LAG))

    leans = arm.side.sign * np.radians(TRUNK_ROCK * shoulder - TRUNK_LEAN)[:, None] * rot.Y
    pose = distribute_rotation(base, (SPINE, CHEST), leans + arm.side.sign * np.radians(TRUNK_TWIST) * rot.Z)
    pose = distribute_rotation(pose, (NECK, HEAD), -HEAD_COUNTER_LEAN * leans)
    if gesture.target is not None:
        pose = look.at_full_weight(stage, pose, gesture, times, targets)
    upper_arm_degrees = (-30 + 3 * shoulder, -72 + 7 * shoulder, 78)
    forearm_degrees = (-92 + 17 * forearm, 0, -62)
    hand_degrees = (-14 * hand, -8, 0)
    return with_arm_angles(pose, arm, (upper_arm_degrees, forearm_degrees, hand_degrees), "Open")
