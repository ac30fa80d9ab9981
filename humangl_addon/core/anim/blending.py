"""Blends two poses, or two clips, under a mask."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ArrayLike, JointWeights, Scalars
from .pose import Pose


def blended(base: Pose, layer: Pose, mask: JointWeights, amount: ArrayLike = 1.0) -> Pose:
    """Blends from `base` towards `layer`. `amount` is one number, or one number for each frame.

    The shift uses the weight of the root joint. The scales come from `base`.
    """
    weights = np.asarray(amount, float)[..., None] * mask
    turns = rot.multiply(rot.inverse(base.rotations), layer.rotations)
    rotations = rot.multiply(base.rotations, rot.scaled(turns, weights))
    return Pose(base.body, rotations, base.shift + (layer.shift - base.shift) * weights[..., :1], base.scales)


def blended_within_limits(base: Pose, layer: Pose, amount: Scalars) -> Pose:
    """Blends two clips by interpolating each joint's swing and twist angles, with an amount for each frame.

    The shortest arc between two allowed rotations may pass outside the joint's limit, and may flip from one frame to
    the next. Interpolating the angles avoids both problems.
    """
    changes = {}
    for name, limit in base.body.limits.items():
        if not np.array_equal(base.rotation(name), layer.rotation(name)):
            start, end = limit.angles(base.rotation(name)), limit.angles(layer.rotation(name))
            changes[name] = limit.rotations(start + (end - start) * amount[..., None])
    return base.changed(changes)
