"""What the gestures share: following a target, and posing one arm."""

from collections.abc import Sequence

import numpy as np

from ...anim import pose_defaults
from ...anim.hand_poses import HAND_POSES
from ...anim.humanoid_poses import Degrees, from_degrees
from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.body import Region
from ...body.humanoid import ARMS, CHEST, HEAD, LEFT, SIDE_OF, SPINE, Chain
from ...ik.two_bone_ik import Limb
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, ModelVectors
from ...math.headings import forwards, heading_of
from ...math.signals import no_faster_than
from ...pose.head_aiming import look_at
from ..script import Gesture

# In seconds: how long a gesture takes to ease in, and to ease out.
EASE_TIME = 0.5
# How far round the eyes follow a target, and how far an arm does: across the body, and out to its own side.
GAZE_RANGE = np.radians((-115, 115))
ARM_RANGE = np.radians((-75, 135))
# In radians a second. A target that passes behind is found again on the other side, and not in one frame.
FASTEST_SWEEP = 5.0
# The share of a turn that the trunk makes.
TRUNK_SHARE = 0.33
# As a share of the arm's length: an elbow is never quite locked.
STRAIGHTEST = 0.99
ARM_OF = dict(zip((Region.LEFT_ARM, Region.RIGHT_ARM), ARMS))


def straight_ahead(stage: Stage, base: Pose) -> ModelVectors:
    """What a gesture with no object is aimed at."""
    head = stage.performer.skeleton.joint(base, HEAD)[:, :3, 3]
    return np.asarray(head + 10 * stage.performer.leg_length * rot.rotate(base.rotation(base.body.top), -rot.Y))


def followed_targets(
    stage: Stage, base: Pose, part: str, targets: ModelVectors, bounds: Angles
) -> tuple[ModelVectors, Angles]:
    """The targets as far as that part can follow them, and their bearings from the hips."""
    hips, origins = base.rotation(base.body.top), stage.performer.skeleton.joint(base, part)[:, :3, 3]
    seen = rot.rotate(rot.inverse(hips), targets - origins)
    middle = np.mean(bounds)
    bearings = np.clip(middle + rot.wrap(heading_of(seen) - middle), *np.sort(bounds))
    bearings = no_faster_than(bearings, FASTEST_SWEEP / stage.fps)
    seen = forwards(bearings) * rot.length(seen[:, :2])[:, None] + seen * rot.Z
    return origins + rot.rotate(hips, seen), bearings


def facing_with_arm(
    stage: Stage, base: Pose, gesture: Gesture, targets: ModelVectors
) -> tuple[Limb, Pose, ModelVectors]:
    """The arm that suits, the clip with its trunk turned to help, and the targets that the arm can follow."""
    bearing = followed_targets(stage, base, HEAD, targets, GAZE_RANGE)[1].mean()
    arm = ARM_OF[gesture.region or (Region.LEFT_ARM if bearing > np.radians(15) else Region.RIGHT_ARM)]
    followed, bearings = followed_targets(stage, base, arm.upper, targets, arm.side.sign * ARM_RANGE)
    twists = 1.4 * TRUNK_SHARE * (bearings - arm.side.sign * np.radians(25))
    return Limb(stage.performer.skeleton, arm), sharing_turn(base, (SPINE, CHEST), twists[:, None] * rot.Z), followed


def with_arm_extended(stage: Stage, limb: Limb, pose: Pose, wrists: ModelVectors, looked_at: ModelVectors) -> Pose:
    for is_last in (False, False, True):
        shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
        gaps = np.clip(rot.length(wrists - shoulders), 0.4 * limb.length, STRAIGHTEST * limb.length)
        solved = pose.changed(limb.solve(pose, shoulders + rot.unit(wrists - shoulders) * gaps[:, None]))
        pose = solved if is_last else pose_defaults.with_collarbone_following(solved, pose, limb.chain)
    followed, _ = followed_targets(stage, pose, HEAD, looked_at, GAZE_RANGE)
    return look_at(limb.skeleton, pose.clamped(limb.chain.bones), followed, True)


def with_arm_angles(clip: Pose, arm: Chain, angles: Sequence[Degrees], hand: str) -> Pose:
    fingers = {bone: rotation for bone, rotation in HAND_POSES[hand].items() if SIDE_OF[bone] == arm.side}
    layer = pose_defaults.posed(clip.body, fingers | from_degrees(dict(zip(arm.bones, angles)))).clamped(arm.bones)
    return with_region(clip, layer, Region.LEFT_ARM if arm.side == LEFT else Region.RIGHT_ARM)


def with_region(clip: Pose, layer: Pose, region: Region | None) -> Pose:
    mask = clip.body.masks[region or Region.UPPER_BODY][:, None] > 0
    return Pose(clip.body, np.where(mask, layer.rotations, clip.rotations), clip.shift)
