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
    """The hips' rise at which what was lowest is as far off the floor as it was, times `air_ratio`.

    `pose` is of the body after.
    """
    shared = {name: pose.rotation(name) for name in before.body.parts if name in after.body.parts}
    old = before.depths(before.joints(before.rest().changed(shared).moved(pose.shift)))
    gap, margin = np.min(list(old.values()), axis=0), TOUCHING * abs(before.height())
    # A part that the old body lacked may touch too.
    touching = [
        np.where(old.get(name, gap) <= gap + margin, depth, np.inf)
        for name, depth in after.depths(after.joints(pose)).items()
    ]
    lowest = np.min(touching, axis=0)
    change = np.where(np.abs(gap) < 2 * UNSEEN, 0, gap * air_ratio) - lowest
    return np.asarray(pose.shift[..., 2] + (change if np.abs(change).max() > UNSEEN else 0))
