"""Keeps the hands out of the floor."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..math import rotations as rot
from ..math.arrays import ArrayLike
from .two_bone_ik import arms

SLACK = 1e-4


def hands_off_the_floor(skeleton: Skeleton, pose: Pose, floors: tuple[ArrayLike, ArrayLike] = (0.0, 0.0)) -> Pose:
    """Arms that are long enough to go through the floor are held out from the body.

    `floors` has the height of the floor under each hand.
    """
    for arm, floor in zip(arms(skeleton), floors):
        is_sunk, outwards = skeleton.lowest(pose, arm.extremity) < floor - SLACK, -arm.chain.side.sign * rot.Y
        if is_sunk.any():
            hanging, angle, step = pose.rotation(arm.upper), is_sunk * 0.75, 0.375
            for _ in range(14):
                pose = pose.changed({arm.upper: rot.multiply(rot.about(outwards, angle), hanging)}).clamped([arm.upper])
                angle, step = (
                    angle - is_sunk * step * np.sign(skeleton.lowest(pose, arm.extremity) - floor - SLACK),
                    step / 2,
                )
    return pose
