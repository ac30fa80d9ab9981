"""Fits a sitting pose to a seat of any height."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..ik.two_bone_ik import arms, legs
from ..math import rotations as rot
from ..math.headings import forwards
from .limb_contacts import apply_touch, move_limb_end
from .stored_poses import StoredPose
from .surface_placement import seat_depth

# The feet reach down this far for the floor. From a higher seat they dangle.
MAX_FOOT_DROP = 0.08  # leg lengths
FOOT_ADVANCE = 0.45  # metres that the feet go forwards for each metre that the seat is too low
LAP_HAND_FOLLOW = 0.8  # share of the knee's movement that a hand in the lap follows


def seated(stored: StoredPose, skeleton: Skeleton, pose: Pose, seat: float, floor: float) -> Pose:
    """Moves the hips onto a seat and the feet onto the floor. `seat` and `floor` are heights in model space."""
    body, soles = skeleton.body, float(skeleton.lowest(pose))
    rise = seat - (skeleton.joint(pose, body.top)[2, 3] - seat_depth(skeleton))
    before = pose = pose.moved(rise * rot.Z)
    lift = floor - soles - rise
    for leg in legs(skeleton):
        up = lift if lift > -MAX_FOOT_DROP * leg.length else 0.0
        goal = skeleton.lowest(pose, leg.extremity) + up
        pose = move_limb_end(
            skeleton, pose, leg.chain, up * rot.Z + FOOT_ADVANCE * max(up, 0) * forwards(pose.heading())
        )
        # The height is corrected again, because a joint limit may have tilted the foot.
        for _ in range(2):
            pose = move_limb_end(skeleton, pose, leg.chain, (goal - skeleton.lowest(pose, leg.extremity)) * rot.Z)
    for arm, leg in zip(arms(skeleton), legs(skeleton)):
        # A hand that lies in the lap follows the knee.
        old_knee, new_knee = (skeleton.joint(each, leg.lower)[:3, 3] for each in (before, pose))
        if rot.length(arm.position(pose) - old_knee) < leg.length / 2:
            pose = move_limb_end(skeleton, pose, arm.chain, np.asarray(LAP_HAND_FOLLOW * (new_knee - old_knee)))
    for touch in stored.touches * 2:
        pose = apply_touch(skeleton, pose, touch)
    return pose
