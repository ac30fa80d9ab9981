"""Points the head at a target."""

import numpy as np

from ..anim.humanoid_poses import shared_with_neck
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HEAD, NECK
from ..body.limits import HEAD_WITH_NECK
from ..ik.two_bone_ik import invert_bases
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..math.headings import heading_of

# The eyes move as the head turns, so the aim is repeated.
AIM_ITERATIONS = 5


def look_at(skeleton: Skeleton, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
    """Returns the pose with the face turned towards the target. The neck shares the rotation with the head."""
    has_neck = NECK in skeleton.body.parts
    trunk = skeleton.body.parts[NECK if has_neck else HEAD].parent
    assert trunk
    max_angles = np.radians((HEAD_WITH_NECK.x[1], 0, HEAD_WITH_NECK.twist[1]))
    for _ in range(AIM_ITERATIONS):
        joints = skeleton.joints(pose, [trunk, HEAD])
        eyes = (joints[HEAD] @ skeleton.box(HEAD))[..., :3, 3]
        towards = rot.transform(invert_bases(joints[trunk][..., :3, :3]), target - eyes)
        pitch = np.arctan2(-towards[..., 2], rot.length(towards[..., :2]))
        angles = np.stack([pitch, 0 * pitch, heading_of(towards)], axis=-1)
        turn = rot.from_euler(np.clip(angles, -max_angles, max_angles) if limited else angles)
        rotations = shared_with_neck(turn) if has_neck else {HEAD: turn}
        pose = pose.changed(rotations).clamped(rotations if limited else ())
    return pose
