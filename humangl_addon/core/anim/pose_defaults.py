"""What a body does by itself where a pose is silent: collarbones rise with the arms, and hands relax."""

import numpy as np

from ..body.body import Body
from ..body.humanoid import ARMS, COLLARBONES, Chain, Side
from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, Scalars
from ..math.easing import ease
from .hand_poses import HAND_POSES
from .humanoid_poses import BoneRotations, on_body
from .pose import Pose

# An arm lifts its collarbone between these angles from hanging, by up to the last.
LIFT_FROM, LIFT_UNTIL, MOST_LIFT = np.radians((45, 180, 30))


def posed(body: Body, rotations: BoneRotations) -> Pose:
    """As `on_body`, with those of the body's own parts filled in."""
    filled = {bone: q for bone, q in HAND_POSES["Relaxed"].items() if bone in body.parts} | dict(rotations)
    for arm, collarbone in zip(ARMS, COLLARBONES):
        if collarbone in body.parts and collarbone not in filled and arm.upper in filled:
            filled[collarbone] = collarbone_for(arm.side, filled[arm.upper])
            filled[arm.upper] = rot.multiply(rot.inverse(filled[collarbone]), filled[arm.upper])
    return on_body(body, filled)


def collarbone_for(side: Side, arm: LocalRotations) -> LocalRotations:
    """`arm` is the upper arm's turn as the chest sees it."""
    return rot.about(-side.sign * rot.Y, collarbone_lift(rot.rotate(arm, rot.Z)[..., 2]))


def collarbone_lift(hanging: Scalars) -> Angles:
    """`hanging` is the cosine of the arm's angle from the trunk."""
    return np.asarray(MOST_LIFT * ease(np.arccos(np.clip(hanging, -1, 1)), LIFT_FROM, LIFT_UNTIL))


def with_collarbone_following(pose: Pose, before: Pose, arm: Chain) -> Pose:
    """After an arm has been moved from `before`. It points the same way, and any shrug stays."""
    collarbone = pose.body.parts[arm.upper].parent
    if collarbone not in COLLARBONES:
        return pose
    old, new = (rot.multiply(each.rotation(collarbone), each.rotation(arm.upper)) for each in (before, pose))
    gained = rot.multiply(collarbone_for(arm.side, new), rot.inverse(collarbone_for(arm.side, old)))
    lifted = pose.body.limits[collarbone].clamp(rot.multiply(gained, before.rotation(collarbone)))
    return pose.changed({collarbone: lifted, arm.upper: rot.multiply(rot.inverse(lifted), new)})
