"""Point: aims an arm and a finger at the target."""

import numpy as np

from ...anim.pose import Pose
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ..script import Gesture
from .aiming import facing_with_arm, with_arm_angles, with_arm_extended


def at_its_fullest(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    limb, pose, followed = facing_with_arm(stage, base, gesture, targets)
    pose = with_arm_angles(pose, limb.chain, ((-85, -20, 0), (-10, 0, -35), (0, 0, 0)), "Point")
    shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
    # The finger stops short of a near target.
    gaps = np.maximum(rot.length(followed - shoulders) - 0.45 * limb.length, 0.6 * limb.length)
    return with_arm_extended(stage, limb, pose, shoulders + rot.unit(followed - shoulders) * gaps[:, None], targets)
