"""Blends two poses, or two clips, under a mask."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ArrayLike, JointWeights
from .pose import Pose


def blended(base: Pose, layer: Pose, mask: JointWeights, amount: ArrayLike = 1.0) -> Pose:
    """`amount` is one number, or one for each frame. The shift goes with the top joint, and the scales are `base`'s."""
    weights = np.asarray(amount, float)[..., None] * mask
    turns = rot.multiply(rot.inverse(base.rotations), layer.rotations)
    rotations = rot.multiply(base.rotations, rot.scaled(turns, weights))
    return Pose(base.body, rotations, base.shift + (layer.shift - base.shift) * weights[..., :1], base.scales)
