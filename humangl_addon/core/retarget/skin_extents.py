"""The outermost points of a character's skin, bone by bone, which must stay out of the floor."""

from itertools import product

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Quaternions, Signal

DIRECTIONS = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)])
# Of the stature. What is further from its bone than this hangs loose, as a cape does, and holds nobody up.
THICKEST = 0.2
# The same for a skirt, from the middle of the leg.
THICKEST_LEG = 0.085


def outline(points: ModelVectors, bone: ModelVectors, stature: float, is_on_a_leg: bool) -> ModelVectors:
    """`bone` has its joint and then those of its children."""
    reach = rot.length(bone - bone[0]).max() + THICKEST * stature
    is_near = rot.length(points - bone[0]) <= reach
    if is_on_a_leg:
        is_near &= rot.length((points - bone.mean(0))[:, :2]) <= THICKEST_LEG * stature
    points = np.asarray(points[is_near])
    if len(points) > len(DIRECTIONS):
        points = points.take(np.unique((points @ DIRECTIONS.T).argmax(0)), axis=0)
    return points


def lowest(points: ModelVectors, turns: Quaternions) -> Signal:
    """On each frame, when they are turned about the origin."""
    w, x, y, z = turns.T
    return np.asarray((points @ (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y))).min(0))
