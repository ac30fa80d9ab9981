"""Finds the outermost points of a character's skin on each bone, which must stay above the floor."""

from itertools import product

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Quaternions, Signal

DIRECTIONS = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)])
# Skin that is further from its bone than this is loose clothing, such as a cape, and cannot hold the body up.
MAX_THICKNESS = 0.2  # character heights
MAX_LEG_THICKNESS = 0.085  # character heights from the middle of the leg, which leaves out a skirt


def without_loose_clothing(points: ModelVectors, bone: ModelVectors, height: float, is_on_a_leg: bool) -> ModelVectors:
    """`bone` holds the position of the bone's joint, and then those of its children."""
    reach = rot.length(bone - bone[0]).max() + MAX_THICKNESS * height
    is_near = rot.length(points - bone[0]) <= reach
    if is_on_a_leg:
        is_near &= rot.length((points - bone.mean(0))[:, :2]) <= MAX_LEG_THICKNESS * height
    return np.asarray(points[is_near])


def outline(points: ModelVectors) -> ModelVectors:
    """Returns the extreme points in 26 directions."""
    return (
        points.take(np.unique((points @ DIRECTIONS.T).argmax(0)), axis=0) if len(points) > len(DIRECTIONS) else points
    )


def asymmetry(points: ModelVectors) -> float:
    """Returns the mean distance by which the outline differs from its mirror image in X."""
    extents, mirrored = ((points @ each.T).max(0) for each in (DIRECTIONS, DIRECTIONS * (-1, 1, 1)))
    return float(np.abs(extents - mirrored).mean())


def lowest(points: ModelVectors, turns: Quaternions) -> Signal:
    """Returns the height of the lowest point on each frame, when the points are rotated about the origin."""
    # Only the Z row of each rotation matrix is needed.
    w, x, y, z = turns.T
    return np.asarray((points @ (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y))).min(0))
