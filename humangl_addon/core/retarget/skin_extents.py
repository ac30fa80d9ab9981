"""Finds the outermost points of a character's skin on each bone, which must stay above the floor."""

from itertools import product

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Quaternions, Signal

DIRECTIONS = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)])
# Skin that is further from its bone than this is loose clothing, such as a cape, and cannot hold the body up.
MAX_THICKNESS = 0.2  # character heights
MAX_LEG_THICKNESS = 0.085  # character heights from the middle of the leg, which leaves out a skirt


def outline(points: ModelVectors, bone: ModelVectors, height: float, is_on_a_leg: bool) -> ModelVectors:
    """Returns the extreme points of a bone's skin in 26 directions, without loose clothing.

    `bone` holds the position of the bone's joint, and then those of its children.
    """
    reach = rot.length(bone - bone[0]).max() + MAX_THICKNESS * height
    is_near = rot.length(points - bone[0]) <= reach
    if is_on_a_leg:
        is_near &= rot.length((points - bone.mean(0))[:, :2]) <= MAX_LEG_THICKNESS * height
    points = np.asarray(points[is_near])
    if len(points) > len(DIRECTIONS):
        points = points.take(np.unique((points @ DIRECTIONS.T).argmax(0)), axis=0)
    return points


def lowest(points: ModelVectors, turns: Quaternions) -> Signal:
    """Returns the height of the lowest point on each frame, when the points are rotated about the origin."""
    # Only the Z row of each rotation matrix is needed.
    w, x, y, z = turns.T
    return np.asarray((points @ (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y))).min(0))
