"""Recomputes the height of the hips when a posed figure gets a new shape or body."""

from collections.abc import Container, Mapping

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..math.arrays import Scalars
from .two_bone_ik import legs

# Parts that are this near to the lowest part count as touching the floor too.
CONTACT_MARGIN = 0.02  # fraction of the figure's height
# A gap of this size is invisible. It is not worth a change to the user's keys, but such gaps must not add up.
MIN_VISIBLE_GAP = 5e-4  # metres


def leg_ratio(before: Skeleton, after: Skeleton) -> float:
    old, new = (min(leg.length for leg in legs(skeleton)) for skeleton in (before, after))
    return new / old if old > 0 else 1.0


def refit_hip_height(before: Skeleton, after: Skeleton, old_pose: Pose, pose: Pose, air_ratio: float) -> Scalars:
    """Returns the hips' vertical shift that keeps the lowest parts at their old height, times `air_ratio`.

    `old_pose` and `pose` are the same pose, on the skeletons `before` and `after`.
    """
    old, new = before.depths(before.joints(old_pose)), after.depths(after.joints(pose))
    # A part that only one body has counts as a piece of its parent.
    shared = old.keys() & new.keys()
    old, new = _merged_into_parents(before.body, old, shared), _merged_into_parents(after.body, new, shared)
    gap, margin = np.min(list(old.values()), axis=0), CONTACT_MARGIN * abs(before.height())
    lowest = np.min([np.where(old[name] <= gap + margin, depth, np.inf) for name, depth in new.items()], axis=0)
    change = np.where(np.abs(gap) < 2 * MIN_VISIBLE_GAP, 0, gap * air_ratio) - lowest
    return np.asarray(pose.shift[..., 2] + (change if np.abs(change).max() > MIN_VISIBLE_GAP else 0))


def _merged_into_parents(body: Body, depths: Mapping[str, Scalars], kept: Container[str]) -> dict[str, Scalars]:
    """Merges the lowest height of each part that is not in `kept` into that of its parent."""
    merged = dict(depths)
    for part in reversed(body.table):
        if part.name not in kept and part.parent:
            merged[part.parent] = np.minimum(merged[part.parent], merged.pop(part.name))
    return merged
