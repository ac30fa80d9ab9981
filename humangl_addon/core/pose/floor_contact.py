"""Keeps the hands out of the floor."""

import numpy as np

from ..math import rotations as rot
from .pose import Pose
from .skeleton import Skeleton
from .two_bone_ik import arms

SLACK = 1e-4


def hands_off_the_floor(skeleton: Skeleton, pose: Pose) -> Pose:
    """Arms that are long enough to go through the floor are held out from the body."""
    for arm in arms(skeleton):
        is_sunk, outwards = skeleton.lowest(pose, arm.extremity) < -SLACK, -arm.chain.side.sign * rot.Y
        if is_sunk.any():
            hanging, angle, step = pose.rotation(arm.upper), is_sunk * 0.75, 0.375
            for _ in range(14):
                pose = pose.changed({arm.upper: rot.multiply(rot.about(outwards, angle), hanging)}).clamped([arm.upper])
                angle, step = angle - is_sunk * step * np.sign(skeleton.lowest(pose, arm.extremity) - SLACK), step / 2
    return pose
