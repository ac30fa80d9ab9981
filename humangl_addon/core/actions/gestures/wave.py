"""Wave: swings a raised forearm. The shoulder and the trunk take part."""

from math import tau

import numpy as np

from ...anim.joint_turns import sharing_turn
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

WAVES_A_SECOND = 2.0
# In waves: how far the hand trails the forearm, and how far the shoulder and the trunk lead it.
HAND_LAG = 0.15
SHOULDER_LEAD = 0.1
# In degrees: how far the trunk leans away from the raised arm and opens towards it, and how far it rocks.
TRUNK_LEAN = 6
TRUNK_TWIST = 6
TRUNK_ROCK = 1.3


def at_its_fullest(stage: Stage, base: Pose, gesture: Gesture, times: Seconds, targets: ModelVectors) -> Pose:
    arm = ARM_OF[gesture.region or Region.RIGHT_ARM]
    waves = WAVES_A_SECOND * stage.variation.idle_rate**0.5 * (times - EASE_TIME)
    started = ease(times, EASE_TIME / 2, EASE_TIME)
    shoulder, forearm, hand = (started * np.sin(tau * (waves - lag)) for lag in (-SHOULDER_LEAD, 0, HAND_LAG))

    leans = arm.side.sign * np.radians(TRUNK_ROCK * shoulder - TRUNK_LEAN)[:, None] * rot.Y
    pose = sharing_turn(base, (SPINE, CHEST), leans + arm.side.sign * np.radians(TRUNK_TWIST) * rot.Z)
    # The head stays nearly upright.
    pose = sharing_turn(pose, (NECK, HEAD), -0.6 * leans)
    if gesture.target is not None:
        pose = look.at_its_fullest(stage, pose, gesture, times, targets)
    upper_arm = (-30 + 3 * shoulder, -72 + 7 * shoulder, 78)
    return with_arm_angles(pose, arm, (upper_arm, (-92 + 17 * forearm, 0, -62), (-14 * hand, -8, 0)), "Open")
