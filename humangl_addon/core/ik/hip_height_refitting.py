"""Where the hips go when a body is reshaped under a pose."""

from collections.abc import Container, Mapping

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..math.arrays import Scalars
from .two_bone_ik import legs

# In heights: parts that are this near to the lowest one touch the floor with it.
TOUCHING = 0.02
# In metres: a gap that nobody would see. It is not worth changing the user's keys for, but must not add up.
UNSEEN = 5e-4


def leg_ratio(before: Skeleton, after: Skeleton) -> float:
    old, new = (min(leg.length for leg in legs(skeleton)) for skeleton in (before, after))
    return new / old if old > 0 else 1.0


def regrounded_rise(before: Skeleton, after: Skeleton, was: Pose, pose: Pose, air_ratio: float) -> Scalars:
    """The hips' rise at which what was lowest is as far off the floor as it was, times `air_ratio`.

    `was` and `pose` are one pose, on the body before and after.
    """
    old, new = before.depths(before.joints(was)), after.depths(after.joints(pose))
    # A part that only one body has counts with the one that it hangs from.
    shared = old.keys() & new.keys()
    old, new = _by_carrier(before.body, old, shared), _by_carrier(after.body, new, shared)
    gap, margin = np.min(list(old.values()), axis=0), TOUCHING * abs(before.height())
    lowest = np.min([np.where(old[name] <= gap + margin, depth, np.inf) for name, depth in new.items()], axis=0)
    change = np.where(np.abs(gap) < 2 * UNSEEN, 0, gap * air_ratio) - lowest
    return np.asarray(pose.shift[..., 2] + (change if np.abs(change).max() > UNSEEN else 0))


def _by_carrier(body: Body, depths: Mapping[str, Scalars], kept: Container[str]) -> dict[str, Scalars]:
    merged = dict(depths)
    for part in reversed(body.table):
        if part.name not in kept and part.parent:
            merged[part.parent] = np.minimum(merged[part.parent], merged.pop(part.name))
    return merged
