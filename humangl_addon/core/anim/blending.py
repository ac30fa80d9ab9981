"""Blends two poses, or two clips, under a mask."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ArrayLike, JointWeights, Scalars
from .pose import Pose


def blended(base: Pose, layer: Pose, mask: JointWeights, amount: ArrayLike = 1.0) -> Pose:
    """`amount` is one number, or one for each frame. The shift goes with the top joint, and the scales are `base`'s."""
    weights = np.asarray(amount, float)[..., None] * mask
    turns = rot.multiply(rot.inverse(base.rotations), layer.rotations)
    rotations = rot.multiply(base.rotations, rot.scaled(turns, weights))
    return Pose(base.body, rotations, base.shift + (layer.shift - base.shift) * weights[..., :1], base.scales)


def blended_within_limits(base: Pose, layer: Pose, amount: Scalars) -> Pose:
    """Of two clips, by an amount for each frame.

    The short way between two turns that a joint allows may lead through some that it does not, and may change sides
    from one frame to the next. The straight way between their swings and twists does neither.
    """
    changes = {}
    for name, limit in base.body.limits.items():
        if not np.array_equal(base.rotation(name), layer.rotation(name)):
            start, end = limit.angles(base.rotation(name)), limit.angles(layer.rotation(name))
            changes[name] = limit.rotations(start + (end - start) * amount[..., None])
    return base.changed(changes)
