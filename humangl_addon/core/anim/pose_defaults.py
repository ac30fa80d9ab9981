"""Fills in the joints that a pose does not set: the collarbones rise with the arms, and the hands relax."""

import numpy as np

from ..body.body import Body
from ..body.humanoid import ARMS, COLLARBONES, Chain, Side
from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, Scalars
from ..math.easing import ease
from .hand_poses import HAND_POSES
from .humanoid_poses import BoneRotations, pose_from_bones
from .pose import Pose

# The collarbone rises while the arm's angle from hanging down goes from the start angle to the end angle.
LIFT_START_ANGLE = np.radians(45)
LIFT_END_ANGLE = np.radians(180)
MAX_COLLARBONE_LIFT = np.radians(30)


def posed(body: Body, rotations: BoneRotations) -> Pose:
    """Converts bone rotations to a pose of this body, with default rotations for its fingers and collarbones."""
    filled = {bone: q for bone, q in HAND_POSES["Relaxed"].items() if bone in body.parts} | dict(rotations)
    for arm, collarbone in zip(ARMS, COLLARBONES):
        if collarbone in body.parts and collarbone not in filled and arm.upper in filled:
            filled[collarbone] = collarbone_for(arm.side, filled[arm.upper])
            filled[arm.upper] = rot.multiply(rot.inverse(filled[collarbone]), filled[arm.upper])
    return pose_from_bones(body, filled)


def collarbone_for(side: Side, arm: LocalRotations) -> LocalRotations:
    """Returns the collarbone's rotation. `arm` is the upper arm's rotation relative to the chest."""
    return rot.about(-side.sign * rot.Y, collarbone_lift(rot.rotate(arm, rot.Z)[..., 2]))


def collarbone_lift(hanging: Scalars) -> Angles:
    """Returns the angle by which the collarbone rises. `hanging` is the cosine of the arm's angle from the trunk."""
    arm_angle = np.arccos(np.clip(hanging, -1, 1))
    return np.asarray(MAX_COLLARBONE_LIFT * ease(arm_angle, LIFT_START_ANGLE, LIFT_END_ANGLE))


def with_collarbone_following(pose: Pose, before: Pose, arm: Chain) -> Pose:
    """Updates the collarbone after an arm has moved from `before`. The arm's direction and any shrug are kept."""
    collarbone = pose.body.parts[arm.upper].parent
    if collarbone not in COLLARBONES:
        return pose
    old, new = (rot.multiply(each.rotation(collarbone), each.rotation(arm.upper)) for each in (before, pose))
    added_lift = rot.multiply(collarbone_for(arm.side, new), rot.inverse(collarbone_for(arm.side, old)))
    lifted = pose.body.limits[collarbone].clamp(rot.multiply(added_lift, before.rotation(collarbone)))
    return pose.changed({collarbone: lifted, arm.upper: rot.multiply(rot.inverse(lifted), new)})
