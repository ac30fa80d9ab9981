"""The unit cube, and ray tests against boxes. A box is the unit cube transformed by a matrix."""

from itertools import product

import numpy as np

from . import rotations as rot
from .arrays import Indices, Mask, Matrices, Scalars, Vectors

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# The corners of a face go counter-clockwise as seen from outside. The faces are −X, +X, −Y, +Y, −Z, +Z.
FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
FRONT_FACE = 2


def corners_of(matrices: Matrices) -> Vectors:
    """Returns the (..., 8, 3) corners of the boxes with these (..., 4, 4) matrices."""
    return np.asarray(CORNERS @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3])


def hits(matrices: Matrices, origins: Vectors, directions: Vectors) -> tuple[Scalars, Indices]:
    """Intersects rays with boxes by the slab method.

    Returns the distance at which each ray enters its box, or infinity for a miss, and the axis of the face that it
    hits.
    """
    inverses = np.linalg.pinv(matrices[..., :3, :3])
    start = rot.transform(inverses, origins - matrices[..., :3, 3])
    step = rot.transform(inverses, directions)
    step = np.where(np.abs(step) < rot.TINY, rot.TINY, step)
    near, far = (-0.5 * np.sign(step) - start) / step, (0.5 * np.sign(step) - start) / step
    entry = near.max(-1)
    return np.where((entry <= far.min(-1)) & (entry > 0), entry, np.inf), near.argmax(-1)


def hits_in_order(matrices: Matrices, allowed: Mask, origin: Vectors, direction: Vectors) -> list[tuple[int, float]]:
    """Returns the index and distance of each allowed box that a ray hits, nearest first. `direction` has length 1."""
    centres = matrices[:, :3, 3] - origin
    # A bounding sphere rejects most boxes before the exact test. This radius is large enough for any shear.
    radii_squared = 0.75 * np.einsum("nij,nij->n", matrices[:, :3, :3], matrices[:, :3, :3])
    from_ray_squared = rot.dot(centres, centres) - (centres @ direction) ** 2
    (candidates,) = np.nonzero(allowed & (from_ray_squared <= radii_squared))
    candidates = candidates[np.linalg.det(matrices[candidates, :3, :3]) != 0]
    distances = hits(matrices[candidates], origin, direction)[0]
    return [(int(candidates[i]), float(distances[i])) for i in distances.argsort() if np.isfinite(distances[i])]
