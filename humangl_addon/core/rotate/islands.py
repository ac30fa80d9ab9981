"""Connected pieces of a mesh's selection, which Individual Origins turns each about its own centre."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..math.arrays import Indices, Vectors


@dataclass(frozen=True)
class Islands:
    """An island's number is that of its first element. A point that is in none has −1."""

    of_elements: Indices
    of_points: Indices
    # The points of all the elements, one element after another, and how many each element has.
    corners: Indices
    sizes: Indices


def find(point_count: int, elements: Sequence[Sequence[int]], borders: Sequence[int]) -> Islands:
    """`elements` are edges or faces. `borders` has a number for each of their corners, and a shared number links two.

    A point in two islands goes with the later one, as in Blender.
    """
    sizes = np.array([len(element) for element in elements], int)
    corners, owners = np.fromiter(chain.from_iterable(elements), int), np.repeat(np.arange(len(sizes)), sizes)
    _, first_corners, shared = np.unique(np.array(borders, int), return_index=True, return_inverse=True)
    of_elements, of_points = _labels(len(sizes), owners, owners[first_corners[shared]]), np.full(point_count, -1)
    np.maximum.at(of_points, corners, of_elements[owners])
    return Islands(of_elements, of_points, corners, sizes)


def centres(points: Vectors, islands: Islands) -> Vectors:
    """For each point, the mean of the middles of its island's elements. A point in no island is its own centre."""
    if not len(islands.sizes):
        return points
    middles = (
        np.add.reduceat(points[islands.corners], np.cumsum(islands.sizes) - islands.sizes) / islands.sizes[:, None]
    )
    sums = np.zeros_like(middles)
    np.add.at(sums, islands.of_elements, middles)
    means = sums[islands.of_points] / np.bincount(islands.of_elements)[islands.of_points, None]
    return np.where(islands.of_points[:, None] < 0, points, means)


def _labels(count: int, starts: Indices, ends: Indices) -> Indices:
    """The lowest index that each element is linked to, by union-find on all the links at once."""
    labels = np.arange(count)
    while not np.array_equal(a := labels[starts], b := labels[ends]):
        np.minimum.at(labels, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(above := labels[labels], labels):
            labels = above
    return labels
