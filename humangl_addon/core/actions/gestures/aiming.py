"""Helpers that the gestures share, for following a target and for posing one arm."""

from collections.abc import Sequence

import numpy as np

from ...anim import pose_defaults
from ...anim.hand_poses import HAND_POSES
from ...anim.humanoid_poses import Degrees, from_degrees
from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.body import Region
from ...body.humanoid import ARMS, CHEST, HEAD, LEFT, SIDE_OF, SPINE, Chain
from ...ik.two_bone_ik import Limb
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, ModelVectors
from ...math.headings import forwards, heading_of
from ...math.signals import rate_limited
from ...pose.head_aiming import look_at
from ..script import Gesture

# A gesture takes this long to ease in, and as long to ease out.
EASE_TIME = 0.5  # seconds
# The gaze follows a target within these bearings.
GAZE_RANGE = np.radians((-115, 115))
# An arm follows a target this far across the body, and this far out to its own side.
ARM_RANGE = np.radians((-75, 135))
# When a target passes behind the figure, the aim sweeps to the other side at this speed instead of jumping.
MAX_SWEEP_SPEED = 5.0  # radians per second
# The trunk makes this share of the turn towards a target that the figure looks at. It turns further to help an arm.
TRUNK_SHARE = 0.33
ARM_TRUNK_SHARE = 1.4 * TRUNK_SHARE
# An arm needs no help from the trunk for a target that is this far out to its own side.
NEUTRAL_ARM_BEARING = np.radians(25)
# The left arm is chosen for a target that is further to the left than this.
LEFT_ARM_BEARING = np.radians(15)
# The wrist stays between these distances from the shoulder, so the elbow is never fully folded or locked.
MIN_ARM_STRETCH = 0.4  # share of the arm's length
MAX_ARM_STRETCH = 0.99  # share of the arm's length
DEFAULT_TARGET_DISTANCE = 10  # leg lengths
ARM_OF = dict(zip((Region.LEFT_ARM, Region.RIGHT_ARM), ARMS))


def straight_ahead(stage: Stage, base: Pose) -> ModelVectors:
    """Returns points far ahead of the head, which a gesture aims at if it has no target."""
    head = stage.performer.skeleton.joint(base, HEAD)[:, :3, 3]
    return np.asarray(
        head + DEFAULT_TARGET_DISTANCE * stage.performer.leg_length * rot.rotate(base.rotation(base.body.top), -rot.Y)
    )


def limited_targets(
    stage: Stage, base: Pose, part: str, targets: ModelVectors, bounds: Angles
) -> tuple[ModelVectors, Angles]:
    """Limits the targets to the bearings that the part can follow. Returns them, and their bearings from the hips."""
    hips, origins = base.rotation(base.body.top), stage.performer.skeleton.joint(base, part)[:, :3, 3]
    local_offsets = rot.rotate(rot.inverse(hips), targets - origins)
    middle = np.mean(bounds)
    bearings = np.clip(middle + rot.wrap(heading_of(local_offsets) - middle), *np.sort(bounds))
    bearings = rate_limited(bearings, MAX_SWEEP_SPEED / stage.fps)
    local_offsets = forwards(bearings) * rot.length(local_offsets[:, :2])[:, None] + local_offsets * rot.Z
    return origins + rot.rotate(hips, local_offsets), bearings


def choose_arm_and_turn(
    stage: Stage, base: Pose, gesture: Gesture, targets: ModelVectors
) -> tuple[Limb, Pose, ModelVectors]:
    """Chooses an arm. Returns it, the clip with the trunk turned to help it, and the targets that it can follow."""
    bearing = limited_targets(stage, base, HEAD, targets, GAZE_RANGE)[1].mean()
    arm = ARM_OF[gesture.region or (Region.LEFT_ARM if bearing > LEFT_ARM_BEARING else Region.RIGHT_ARM)]
    followed, bearings = limited_targets(stage, base, arm.upper, targets, arm.side.sign * ARM_RANGE)
    twists = ARM_TRUNK_SHARE * (bearings - arm.side.sign * NEUTRAL_ARM_BEARING)
    return (
        Limb(stage.performer.skeleton, arm),
        distribute_rotation(base, (SPINE, CHEST), twists[:, None] * rot.Z),
        followed,
    )


def with_arm_extended(stage: Stage, limb: Limb, pose: Pose, wrists: ModelVectors, looked_at: ModelVectors) -> Pose:
    """Brings the wrist towards `wrists` by IK, with the collarbone following, and turns the head to `looked_at`."""
    for is_last in (False, False, True):
        shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
        gaps = np.clip(rot.length(wrists - shoulders), MIN_ARM_STRETCH * limb.length, MAX_ARM_STRETCH * limb.length)
        solved = pose.changed(limb.solve(pose, shoulders + rot.unit(wrists - shoulders) * gaps[:, None]))
        pose = solved if is_last else pose_defaults.with_collarbone_following(solved, pose, limb.chain)
    followed, _ = limited_targets(stage, pose, HEAD, looked_at, GAZE_RANGE)
    return look_at(limb.skeleton, pose.clamped(limb.chain.bones), followed, True)


def with_arm_angles(clip: Pose, arm: Chain, angles: Sequence[Degrees], hand: str) -> Pose:
    fingers = {bone: rotation for bone, rotation in HAND_POSES[hand].items() if SIDE_OF[bone] == arm.side}
    layer = pose_defaults.posed(clip.body, fingers | from_degrees(dict(zip(arm.bones, angles)))).clamped(arm.bones)
    return with_region(clip, layer, Region.LEFT_ARM if arm.side == LEFT else Region.RIGHT_ARM)


def with_region(clip: Pose, layer: Pose, region: Region | None) -> Pose:
    mask = clip.body.masks[region or Region.UPPER_BODY][:, None] > 0
    return Pose(clip.body, np.where(mask, layer.rotations, clip.rotations), clip.shift)
