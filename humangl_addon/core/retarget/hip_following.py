"""How the hips share in what planted feet are moved by, in both directions of a retarget."""

from collections.abc import Sequence

import numpy as np

from ..math.arrays import Mask, Scalars, Vectors
from ..math.signals import blurred, envelope


def hold(planted: Mask, fps: float) -> Scalars:
    """(frames, 1): 1 while the foot is planted, and fading to 0 as it swings."""
    return envelope(planted.astype(float), fps)[:, None]


def followed(moves: Sequence[Vectors], holds: Sequence[Scalars], fps: float) -> Vectors:
    """The hips' level shift for these moves of the feet. With it the legs keep more of their angles."""
    weights = np.array(holds) + 0.01
    shared = (moves * weights).sum(0) / weights.sum(0)
    return np.stack([blurred(shared[:, 0], fps), blurred(shared[:, 1], fps), np.zeros(len(shared))], axis=-1)
