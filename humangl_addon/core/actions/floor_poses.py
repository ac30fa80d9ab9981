"""The way down to the floor, from a stand on the origin: onto a knee, onto the hands, onto a hip, and round to sit."""

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HIPS, LOWER_LEGS
from ..ik.two_bone_ik import legs
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from ..pose import stored_poses
from ..pose.library import LIBRARY
from ..pose.pose_groups.in_between_poses import ON_A_HIP

# In legs: poses whose joints are this near on average are the same.
ALIKE = 0.015


def way_to(skeleton: Skeleton, way: list[Pose], pose: Pose) -> list[Pose]:
    """As much of the way down as leads to this pose, and then the pose, moved to where that leaves the hips."""

    def shape(each: Pose) -> ModelVectors:
        parts = [part for part in each.body.all_but(each.body.arm_parts) if each.body.parts[part].is_required]
        places = np.array([joint[:3, 3] for joint in skeleton.joints(each, parts).values()])
        return np.asarray(places - each.shift * (1, 1, 0))

    gaps = [rot.length(shape(each) - shape(pose)).mean() for each in way]
    count = 1 + int(np.argmin(gaps))
    if min(gaps) < ALIKE * legs(skeleton)[0].length:
        lower = [pose.body.top, *pose.body.leg_parts]
        alike = pose.changed({part: way[count - 1].rotation(part) for part in lower})
        return [*way[: count - 1], Pose(pose.body, alike.rotations, way[count - 1].shift)]
    return [*way[:count], pose.moved((way[count - 1].shift - pose.shift) * (1, 1, 0))]


def way_down(skeleton: Skeleton, stand: Pose) -> list[Pose]:
    """The last is seated."""
    kneel, all_fours, on_a_hip, seated = (
        stored_poses.fit(stored, skeleton, skeleton.rest())
        for stored in (LIBRARY["KNEEL"], LIBRARY["ALL_FOURS"], ON_A_HIP, LIBRARY["SIT_ON_FLOOR"])
    )

    def following(pose: Pose, before: Pose, part: str) -> Pose:
        return pose.moved((skeleton.joint(before, part) - skeleton.joint(pose, part))[:3, 3] * (1, 1, 0))

    front = legs(skeleton)[0]
    kneel = following(kneel, stand, front.last)
    kneel = front.placed(kneel, front.position(stand), skeleton.orientation(stand, front.last)).clamped()
    all_fours = following(all_fours, kneel, LOWER_LEGS[1])
    on_a_hip = following(on_a_hip, all_fours, LOWER_LEGS[1])
    return [kneel, all_fours, on_a_hip, following(seated, on_a_hip, HIPS)]
