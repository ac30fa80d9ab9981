"""Reach: brings a palm to the target."""

import numpy as np

from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.humanoid import CHEST, OPPOSITES, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ..script import Gesture
from .aiming import facing_with_arm, with_arm_angles, with_arm_extended

# The most that the trunk bends to reach.
MAX_BEND = np.radians(55)


def at_its_fullest(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    """The palm goes to the target. The trunk bends to make up what the arm lacks."""
    limb, pose, followed = facing_with_arm(stage, base, gesture, targets)
    skeleton, palm = limb.skeleton, float(rot.length(limb.skeleton.box(limb.end)[:3, 3])) if limb.has_end else 0.0
    pose = upright = with_arm_angles(pose, limb.chain, ((-60, -15, 0), (-40, 0, -25), (0, 0, 0)), "Open")
    hips = skeleton.joint(pose, skeleton.body.top)[:, :3, 3]
    trunk = skeleton.joint(pose, limb.upper)[:, :3, 3] - hips
    axes = rot.rotate(
        rot.inverse(pose.rotation(skeleton.body.top)), rot.cross(rot.unit(trunk), rot.unit(followed - hips))
    )
    bends = np.zeros(len(hips))
    for _ in range(4):
        shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
        lack = rot.length(followed - shoulders) - palm - 0.95 * limb.length
        bends = np.clip(bends + 1.5 * lack / rot.length(trunk), 0, MAX_BEND)
        # Nobody bends for what is still far off.
        near = 1 - ease(rot.length(followed - hips - trunk), 2 * limb.length, 3.5 * limb.length)
        pose = sharing_turn(upright, (SPINE, CHEST), axes * (bends * near)[:, None])
    # The other arm goes on hanging as it did.
    free = OPPOSITES[limb.upper]
    socket = skeleton.orientation(pose, skeleton.body.parts[free].parent)
    pose = pose.changed({free: rot.multiply(rot.inverse(socket), skeleton.orientation(upright, free))}).clamped([free])
    shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
    return with_arm_extended(stage, limb, pose, followed - palm * rot.unit(followed - shoulders), targets)
