"""Finds the islands (connected pieces) of a mesh selection. Individual Origins rotates each about its centre."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..math.arrays import Indices, Vectors


@dataclass(frozen=True)
class Islands:
    """An island's number is the index of its first element. A point that is in no island has −1."""

    of_elements: Indices
    of_points: Indices
    # The points of all the elements, one element after another, and how many each element has.
    corners: Indices
    sizes: Indices


def find(point_count: int, elements: Sequence[Sequence[int]], borders: Sequence[int]) -> Islands:
    """Groups `elements`, which are edges or faces, into islands.

    `borders` has a number for each corner of each element. Two elements are connected if they share such a number. A
    point that is in two islands belongs to the later one, as in Blender.
    """
    sizes = np.array([len(element) for element in elements], int)
    corners, owners = np.fromiter(chain.from_iterable(elements), int), np.repeat(np.arange(len(sizes)), sizes)
    _, first_corners, shared = np.unique(np.array(borders, int), return_index=True, return_inverse=True)
    of_elements, of_points = (
        _component_labels(len(sizes), owners, owners[first_corners[shared]]),
        np.full(point_count, -1),
    )
    np.maximum.at(of_points, corners, of_elements[owners])
    return Islands(of_elements, of_points, corners, sizes)


def centres(points: Vectors, islands: Islands) -> Vectors:
    """Returns the centre of each point's island: the mean of its elements' centres. Other points stay as they are."""
    if not len(islands.sizes):
        return points
    first_corners = np.cumsum(islands.sizes) - islands.sizes
    element_centres = np.add.reduceat(points[islands.corners], first_corners) / islands.sizes[:, None]
    sums = np.zeros_like(element_centres)
    np.add.at(sums, islands.of_elements, element_centres)
    means = sums[islands.of_points] / np.bincount(islands.of_elements)[islands.of_points, None]
    return np.where(islands.of_points[:, None] < 0, points, means)


def _component_labels(count: int, starts: Indices, ends: Indices) -> Indices:
    """Labels each element with the lowest index that it is connected to, by union-find on all links at once."""
    labels = np.arange(count)
    while not np.array_equal(a := labels[starts], b := labels[ends]):
        np.minimum.at(labels, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(grandparents := labels[labels], labels):
            labels = grandparents
    return labels
