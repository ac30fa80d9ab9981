"""Shifts the hips along with the corrections that keep planted feet still. Both directions of retargeting use it."""

from collections.abc import Sequence

import numpy as np

from ..math.arrays import Mask, Scalars, Vectors
from ..math.signals import blurred, envelope

MIN_WEIGHT = 0.01  # added to each foot's weight, so that the average exists while both feet are in the air


def plant_weight(planted: Mask, fps: float) -> Scalars:
    """Returns a weight that is 1 while the foot is planted and fades to 0 as it swings. The shape is (frames, 1)."""
    return envelope(planted.astype(float), fps)[:, None]


def hip_shift(corrections: Sequence[Vectors], holds: Sequence[Scalars], fps: float) -> Vectors:
    """Returns the hips' horizontal shift: the smoothed average of the feet's corrections, weighted by `holds`.

    With this shift, the legs keep more of their original angles.
    """
    weights = np.array(holds) + MIN_WEIGHT
    shared = (corrections * weights).sum(0) / weights.sum(0)
    return np.stack([blurred(shared[:, 0], fps), blurred(shared[:, 1], fps), np.zeros(len(shared))], axis=-1)
