"""The unit cube that every box is."""

from itertools import product

import numpy as np

from . import rotations as rot
from .arrays import Indices, Mask, Matrices, Scalars, Vectors

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# Counter-clockwise from outside: −X, +X, −Y, +Y, −Z, +Z.
FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
FRONT_FACE = 2


def corners_of(matrices: Matrices) -> Vectors:
    """(..., 8, 3) points for (..., 4, 4) box matrices."""
    return np.asarray(CORNERS @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3])


def hits(matrices: Matrices, origins: Vectors, directions: Vectors) -> tuple[Scalars, Indices]:
    """How far along each ray it enters each box, infinite for a miss, and the axis of that face."""
    inverses = np.linalg.pinv(matrices[..., :3, :3])
    start = rot.transform(inverses, origins - matrices[..., :3, 3])
    step = rot.transform(inverses, directions)
    step = np.where(np.abs(step) < rot.TINY, rot.TINY, step)
    near, far = (-0.5 * np.sign(step) - start) / step, (0.5 * np.sign(step) - start) / step
    entry = near.max(-1)
    return np.where((entry <= far.min(-1)) & (entry > 0), entry, np.inf), near.argmax(-1)


def hits_in_order(matrices: Matrices, allowed: Mask, origin: Vectors, direction: Vectors) -> list[tuple[int, float]]:
    """The boxes on a ray of unit direction and their distances, nearest first."""
    centres = matrices[:, :3, 3] - origin
    # A sphere that holds any box, however sheared, spares most of them the exact test.
    radii_squared = 0.75 * np.einsum("nij,nij->n", matrices[:, :3, :3], matrices[:, :3, :3])
    (close,) = np.nonzero(allowed & (rot.dot(centres, centres) - (centres @ direction) ** 2 <= radii_squared))
    close = close[np.linalg.det(matrices[close, :3, :3]) != 0]
    distances = hits(matrices[close], origin, direction)[0]
    return [(int(close[i]), float(distances[i])) for i in distances.argsort() if np.isfinite(distances[i])]
