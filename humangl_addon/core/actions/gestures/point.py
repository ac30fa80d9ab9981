"""The Point gesture: an arm and its index finger aim at the target."""

import numpy as np

from ...anim.pose import Pose
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ..script import Gesture
from .aiming import choose_arm_and_turn, with_arm_angles, with_arm_extended

# The upper arm, the forearm and the hand have these angles before IK aims the arm.
ARM_ANGLES = ((-85, -20, 0), (-10, 0, -35), (0, 0, 0))  # degrees
# The wrist stops this far short of a near target, so that the finger does not touch it.
TARGET_GAP = 0.45  # arm lengths
MIN_WRIST_DISTANCE = 0.6  # arm lengths from the shoulder


def at_full_weight(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    limb, pose, followed = choose_arm_and_turn(stage, base, gesture, targets)
    pose = with_arm_angles(pose, limb.chain, ARM_ANGLES, "Point")
    shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
    gaps = np.maximum(rot.length(followed - shoulders) - TARGET_GAP * limb.length, MIN_WRIST_DISTANCE * limb.length)
    return with_arm_extended(stage, limb, pose, shoulders + rot.unit(followed - shoulders) * gaps[:, None], targets)
