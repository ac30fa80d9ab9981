"""The Reach gesture: a palm goes to the target."""

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, OPPOSITES, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ..script import Gesture
from .aiming import choose_arm_and_turn, with_arm_angles, with_arm_extended

# The upper arm, the forearm and the hand have these angles before IK moves the arm.
ARM_ANGLES = ((-60, -15, 0), (-40, 0, -25), (0, 0, 0))  # degrees
# The trunk bends if the arm would have to stretch further than this.
COMFORTABLE_REACH = 0.95  # arm lengths
MAX_BEND = np.radians(55)
BEND_GAIN = 1.5  # radians per trunk length that the hand is short of the target
BEND_ITERATIONS = 4
# The bend fades out between these distances from the shoulder, because nobody bends for something that is far away.
BEND_FADE_START = 2  # arm lengths
BEND_FADE_END = 3.5  # arm lengths


def at_full_weight(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    """Brings the palm to the target. The trunk bends if the arm alone is too short."""
    limb, pose, followed = choose_arm_and_turn(stage, base, gesture, targets)
    skeleton, palm = limb.skeleton, float(rot.length(limb.skeleton.box(limb.end)[:3, 3])) if limb.has_end else 0.0
    pose = upright = with_arm_angles(pose, limb.chain, ARM_ANGLES, "Open")
    hips = skeleton.joint(pose, skeleton.body.top)[:, :3, 3]
    trunk = skeleton.joint(pose, limb.upper)[:, :3, 3] - hips
    axes = rot.rotate(
        rot.inverse(pose.rotation(skeleton.body.top)), rot.cross(rot.unit(trunk), rot.unit(followed - hips))
    )
    bends = np.zeros(len(hips))
    for _ in range(BEND_ITERATIONS):
        shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
        shortfall = rot.length(followed - shoulders) - palm - COMFORTABLE_REACH * limb.length
        bends = np.clip(bends + BEND_GAIN * shortfall / rot.length(trunk), 0, MAX_BEND)
        near = 1 - ease(rot.length(followed - hips - trunk), BEND_FADE_START * limb.length, BEND_FADE_END * limb.length)
        pose = distribute_rotation(upright, (SPINE, CHEST), axes * (bends * near)[:, None])
    # The other arm keeps hanging as it did before the trunk bent.
    other_arm = OPPOSITES[limb.upper]
    socket = skeleton.orientation(pose, skeleton.body.parts[other_arm].parent)
    pose = pose.changed(
        {other_arm: rot.multiply(rot.inverse(socket), skeleton.orientation(upright, other_arm))}
    ).clamped([other_arm])
    shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
    return with_arm_extended(stage, limb, pose, followed - palm * rot.unit(followed - shoulders), targets)
