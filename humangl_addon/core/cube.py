"""The unit cube that every box is."""

from itertools import product

import numpy as np

from .rotations import Array

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Counter-clockwise from outside: −X, +X, −Y, +Y, −Z, +Z.
FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
FRONT_FACE = 2


def corners_of(matrices: Array) -> Array:
    """(..., 8, 3) points for (..., 4, 4) box matrices."""
    return np.asarray(CORNERS @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3])
