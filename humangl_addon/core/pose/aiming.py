"""Points a limb at the cursor, and the head at a target."""

import numpy as np

from ..body.humanoid import HEAD, NECK
from ..body.limits import HEAD_WITH_NECK
from ..math import rotations as rot
from ..math.arrays import Angles, ModelVectors, RotationVectors, WorldVectors
from ..math.headings import heading_of
from .humanoid_poses import shared_with_neck
from .pose import Pose
from .skeleton import Skeleton


def aim(joint: WorldVectors, grabbed: WorldVectors, eye: WorldVectors, sight: WorldVectors) -> RotationVectors:
    """The turn in the world that swings a grabbed point about its joint, onto the line of sight or towards it."""
    arm = grabbed - joint
    nearest = eye + sight * rot.dot(joint - eye, sight) - joint
    depth = np.sqrt(max(float(rot.dot(arm, arm) - rot.dot(nearest, nearest)), 0))
    return rot.log(rot.between(arm, nearest + sight * depth * (1 if rot.dot(arm, sight) > 0 else -1)))


def aim_hinge(
    joint: WorldVectors,
    axis: WorldVectors,
    angles: Angles,
    grabbed: WorldVectors,
    eye: WorldVectors,
    sight: WorldVectors,
) -> RotationVectors:
    """As `aim`, for a joint that can only turn by one of `angles` about `axis`."""
    points = joint + rot.rotate(rot.about(axis, angles), grabbed - joint)
    # Seen edge-on, two bends look the same: take the smaller.
    costs = rot.length(np.cross(points - eye, sight)) + 0.01 * rot.length(grabbed - joint) * np.abs(angles)
    return np.asarray(rot.unit(axis) * angles[costs.argmin()])


def look_at(skeleton: Skeleton, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
    """The neck takes its share of the turn."""
    has_neck = NECK in skeleton.body.parts
    trunk = skeleton.body.parts[NECK if has_neck else HEAD].parent
    assert trunk
    furthest = np.radians((HEAD_WITH_NECK.x[1], 0, HEAD_WITH_NECK.twist[1]))
    # The eyes move as the head turns, so it takes a few rounds.
    for _ in range(5):
        joints = skeleton.joints(pose, [trunk, HEAD])
        towards = np.linalg.pinv(joints[trunk][:3, :3]) @ (target - (joints[HEAD] @ skeleton.box(HEAD))[:3, 3])
        angles = np.array([np.arctan2(-towards[2], rot.length(towards[:2])), 0, heading_of(towards)])
        turn = rot.from_euler(np.clip(angles, -furthest, furthest) if limited else angles)
        rotations = shared_with_neck(turn) if has_neck else {HEAD: turn}
        pose = pose.changed(rotations).clamped(rotations if limited else ())
    return pose
