"""Where the hips go when a body is reshaped under a pose."""

import numpy as np

from ..math.arrays import Scalars
from .pose import Pose
from .skeleton import Skeleton
from .two_bone_ik import legs

# In heights: parts that are this near to the lowest one touch the floor with it.
TOUCHING = 0.02
# In metres: a gap that nobody would see. It is not worth changing the user's keys for, but must not add up.
UNSEEN = 5e-4


def leg_ratio(before: Skeleton, after: Skeleton) -> float:
    old, new = (min(leg.length for leg in legs(skeleton)) for skeleton in (before, after))
    return new / old if old > 0 else 1.0


def regrounded_rise(before: Skeleton, after: Skeleton, pose: Pose, air_ratio: float) -> Scalars:
    """The hips' rise at which what was lowest is as far off the floor as it was, times `air_ratio`."""
    old, new = (np.array(list(skeleton.depths(skeleton.joints(pose)).values())) for skeleton in (before, after))
    gap = old.min(0)
    lowest = np.where(old <= gap + TOUCHING * abs(before.height()), new, np.inf).min(0)
    change = np.where(np.abs(gap) < 2 * UNSEEN, 0, gap * air_ratio) - lowest
    return np.asarray(pose.shift[..., 2] + (change if np.abs(change).max() > UNSEEN else 0))
