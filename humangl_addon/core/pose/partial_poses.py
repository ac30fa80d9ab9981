"""Applies a pose to a region of the body, or only part of the way."""

from collections.abc import Sequence

import numpy as np

from ..anim.blending import blended
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Region
from ..ik.hands_above_floor import keep_hands_above_floor
from ..math import rotations as rot

LIMIT_TOLERANCE = 1e-4  # radians past a joint limit that still count as within it


def applied(
    skeletons: Sequence[Skeleton], befores: Sequence[Pose], wholes: Sequence[Pose], region: Region, amount: float
) -> list[Pose]:
    """Blends each figure's pose from `befores` towards `wholes` by `amount`, in this region of the body only.

    `wholes` are the results of applying the whole pose. All the figures must have the same body.
    """
    if amount == 0 or (region is Region.WHOLE_BODY and amount == 1):
        return list(wholes if amount else befores)
    crowd, before, whole = Skeleton.stacked(skeletons), Pose.stacked(befores), Pose.stacked(wholes)
    body = crowd.body
    pose = blended(before, whole, body.masks[region], amount)
    if amount < 1:
        pose = _within_limits_between(pose, before, whole)
    if region in (Region.WHOLE_BODY, Region.LEGS):
        # Arms that were left hanging must not prop up a body that sits down.
        supporting_parts = body.all_but(body.arm_parts if region is Region.LEGS else ())
        lift = (1 - amount) * crowd.lowest(before, supporting_parts) + amount * crowd.lowest(whole)
        pose = keep_hands_above_floor(crowd, crowd.dropped(pose, supporting_parts)).moved(lift[:, None] * rot.Z)
    return [pose.frames(number) for number in range(len(skeletons))]


def _within_limits_between(pose: Pose, start: Pose, end: Pose) -> Pose:
    """Clamps each joint of a blended pose to its limits, if both `start` and `end` are within them.

    The shortest arc between two allowed rotations can pass through rotations that are not allowed.
    """
    changes = {}
    for name, limit in pose.body.limits.items():
        is_allowed = limit.excess(np.stack([start.rotation(name), end.rotation(name)])).max(0) < LIMIT_TOLERANCE
        changes[name] = np.where(is_allowed[:, None], limit.clamp(pose.rotation(name)), pose.rotation(name))
    return pose.changed(changes)
