"""Keeps the hands out of the floor."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..math import rotations as rot
from ..math.arrays import ArrayLike
from .two_bone_ik import arms

FLOOR_TOLERANCE = 1e-4  # metres
# The search for the arm's outward angle starts here, and can reach twice this angle.
START_ANGLE = 0.75  # radians
BISECTION_STEPS = 14


def keep_hands_above_floor(skeleton: Skeleton, pose: Pose, floors: tuple[ArrayLike, ArrayLike] = (0.0, 0.0)) -> Pose:
    """Swings an arm outwards if its hand is below the floor, by an angle that is found by bisection.

    `floors` has the height of the floor under each hand.
    """
    for arm, floor in zip(arms(skeleton), floors):
        is_sunk = skeleton.lowest(pose, arm.extremity) < floor - FLOOR_TOLERANCE
        if is_sunk.any():
            outwards, original = -arm.chain.side.sign * rot.Y, pose.rotation(arm.upper)
            angle, step = is_sunk * START_ANGLE, START_ANGLE / 2
            for _ in range(BISECTION_STEPS):
                raised = rot.multiply(rot.about(outwards, angle), original)
                pose = pose.changed({arm.upper: raised}).clamped([arm.upper])
                clearance = skeleton.lowest(pose, arm.extremity) - floor - FLOOR_TOLERANCE
                angle = angle - is_sunk * step * np.sign(clearance)
                step /= 2
    return pose
