"""Fits a sitting pose to a seat of any height."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..ik.two_bone_ik import arms, legs
from ..math import rotations as rot
from ..math.headings import forwards
from .limb_contacts import end_moved, touched
from .stored_poses import StoredPose
from .surface_placement import seat_depth

# In legs: how far the feet reach down for the floor. From a higher seat they dangle.
LONGEST_REACH = 0.08
# How far the feet go forwards for each bit that the seat is low.
STRETCH_OUT = 0.45


def seated(stored: StoredPose, skeleton: Skeleton, pose: Pose, seat: float, floor: float) -> Pose:
    body, soles = skeleton.body, float(skeleton.lowest(pose))
    rise = seat - (skeleton.joint(pose, body.top)[2, 3] - seat_depth(skeleton))
    before = pose = pose.moved(rise * rot.Z)
    lift = floor - soles - rise
    for leg in legs(skeleton):
        up = lift if lift > -LONGEST_REACH * leg.length else 0.0
        goal = skeleton.lowest(pose, leg.extremity) + up
        pose = end_moved(skeleton, pose, leg.chain, up * rot.Z + STRETCH_OUT * max(up, 0) * forwards(pose.heading()))
        # Again, since a limit may have tipped the foot.
        for _ in range(2):
            pose = end_moved(skeleton, pose, leg.chain, (goal - skeleton.lowest(pose, leg.extremity)) * rot.Z)
    for arm, leg in zip(arms(skeleton), legs(skeleton)):
        # A hand in the lap rises with it.
        was, now = (skeleton.joint(each, leg.lower)[:3, 3] for each in (before, pose))
        if rot.length(arm.position(pose) - was) < leg.length / 2:
            pose = end_moved(skeleton, pose, arm.chain, np.asarray(0.8 * (now - was)))
    for touch in stored.touches * 2:
        pose = touched(skeleton, pose, touch)
    return pose
