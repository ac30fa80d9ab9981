"""Foot lock: holds the feet on their goals, and drops the pelvis where a leg would be too short for that.

It corrects finished motion, such as a blend between two beats. A walk places its feet with `leg_ik`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..math import rotations as rot
from ..math.arrays import ArrayLike, ModelRotations, ModelVectors, Scalars, Vectors
from .two_bone_ik import Limb


class FootGoal(NamedTuple):
    leg: Limb
    ankle: ModelVectors
    orientation: ModelRotations


def hip_room(hips: Vectors, ankles: Vectors, reach: ArrayLike, min_height: ArrayLike = 0.0) -> Scalars:
    """Returns how far each hip joint can rise before its leg is `reach` long. A negative result is a pelvis drop.

    The result never puts the hip lower than `min_height` above the ankle.
    """
    gaps = ankles - hips
    squared_height = np.square(reach) - rot.length(gaps[..., :2]) ** 2
    return np.asarray(gaps[..., 2] + np.sqrt(np.maximum(squared_height, np.square(min_height))))


def lock_feet(pose: Pose, goals: Sequence[FootGoal], max_stretch: float = 1.0) -> Pose:
    """Puts the feet on their goals. `max_stretch` is the fraction of its length that a leg may extend to."""
    for leg, ankle, _ in goals:
        room = hip_room(leg.skeleton.joint(pose, leg.upper)[..., :3, 3], ankle, max_stretch * leg.length)
        pose = pose.moved(np.minimum(room, 0)[..., None] * rot.Z)
    for leg, ankle, orientation in goals:
        pose = leg.placed(pose, ankle, orientation)
    return pose
