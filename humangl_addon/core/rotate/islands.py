"""Connected pieces of a mesh's selection, which Individual Origins turns each about its own centre."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..math.arrays import Indices, Vectors


def centres(points: Vectors, elements: Sequence[Sequence[int]], borders: Sequence[int]) -> Vectors:
    """For each point, the mean of the middles of its island's `elements`, which are edges or faces.

    `borders` has a number for each corner of each element, and elements that share a number are connected.
    A point in two islands goes with the later one, as in Blender, and a point in none is its own centre.
    """
    if not elements:
        return points
    sizes = np.array([len(element) for element in elements])
    corners, owners = np.fromiter(chain.from_iterable(elements), int), np.repeat(np.arange(len(sizes)), sizes)
    _, first_corners, shared = np.unique(borders, return_index=True, return_inverse=True)
    islands = _labels(len(sizes), owners, owners[first_corners[shared]])
    middles = np.add.reduceat(points[corners], np.cumsum(sizes) - sizes) / sizes[:, None]
    sums, island_of_point = np.zeros_like(middles), np.full(len(points), -1)
    np.add.at(sums, islands, middles)
    np.maximum.at(island_of_point, corners, islands[owners])
    means = sums[island_of_point] / np.bincount(islands)[island_of_point, None]
    return np.where(island_of_point[:, None] < 0, points, means)


def _labels(count: int, starts: Indices, ends: Indices) -> Indices:
    """The lowest index that each element is linked to, by union-find on all the links at once."""
    labels = np.arange(count)
    while not np.array_equal(a := labels[starts], b := labels[ends]):
        np.minimum.at(labels, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(above := labels[labels], labels):
            labels = above
    return labels
