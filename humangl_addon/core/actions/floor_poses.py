"""The poses that lead from standing on the origin to the floor: kneeling, on all fours, on one hip, and seated."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HIPS, LOWER_LEGS
from ..ik.two_bone_ik import legs
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..pose import stored_poses
from ..pose.library import LIBRARY
from ..pose.pose_groups.in_between_poses import SITTING_ON_ONE_HIP

# Two poses count as the same if their joints are this close on average.
SAME_POSE_DISTANCE = 0.015  # leg lengths


def poses_leading_to(skeleton: Skeleton, sequence: list[Pose], pose: Pose) -> list[Pose]:
    """Returns the sequence up to the pose in it that is most like `pose`, and then `pose` with its hips there."""

    def joint_places(each: Pose) -> ModelVectors:
        parts = [part for part in each.body.all_but(each.body.arm_parts) if each.body.parts[part].is_required]
        places = np.array([joint[:3, 3] for joint in skeleton.joints(each, parts).values()])
        return np.asarray(places - each.shift * (1, 1, 0))

    gaps = [rot.length(joint_places(each) - joint_places(pose)).mean() for each in sequence]
    count = 1 + int(np.argmin(gaps))
    if min(gaps) < SAME_POSE_DISTANCE * legs(skeleton)[0].length:
        lower = [pose.body.top, *pose.body.leg_parts]
        alike = pose.changed({part: sequence[count - 1].rotation(part) for part in lower})
        return [*sequence[: count - 1], Pose(pose.body, alike.rotations, sequence[count - 1].shift)]
    return [*sequence[:count], pose.moved((sequence[count - 1].shift - pose.shift) * (1, 1, 0))]


def way_down(skeleton: Skeleton, stand: Pose) -> list[Pose]:
    """Returns the four poses. Each is moved so that the part that carries the weight stays in its place."""
    kneel, all_fours, on_a_hip, seated = (
        stored_poses.fit(stored, skeleton, skeleton.rest())
        for stored in (LIBRARY["KNEEL"], LIBRARY["ALL_FOURS"], SITTING_ON_ONE_HIP, LIBRARY["SIT_ON_FLOOR"])
    )

    def aligned_at_joint(pose: Pose, before: Pose, part: str) -> Pose:
        return pose.moved((skeleton.joint(before, part) - skeleton.joint(pose, part))[:3, 3] * (1, 1, 0))

    front = legs(skeleton)[0]
    kneel = aligned_at_joint(kneel, stand, front.last)
    kneel = front.placed(kneel, front.position(stand), skeleton.orientation(stand, front.last)).clamped()
    all_fours = aligned_at_joint(all_fours, kneel, LOWER_LEGS[1])
    on_a_hip = aligned_at_joint(on_a_hip, all_fours, LOWER_LEGS[1])
    return [kneel, all_fours, on_a_hip, aligned_at_joint(seated, on_a_hip, HIPS)]
