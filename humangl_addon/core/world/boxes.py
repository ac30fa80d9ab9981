"""Operations on arrays of axis-aligned bounding boxes."""

from typing import Annotated

import numpy as np

from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Array, Mask, Matrices, Scalars, Vectors

Boxes = Annotated[Array, "(…, 2, 3): the low corner and the high corner"]


def around(points: Vectors) -> Boxes:
    """Returns the bounding box of each group of points. `points` has the shape (…, points, 3)."""
    return np.stack([points.min(-2), points.max(-2)], axis=-2)


def hull(boxes: Boxes) -> Boxes:
    """Returns the smallest box that contains all the boxes."""
    return around(boxes.reshape(-1, 3))


def corners_of(box: Boxes) -> Vectors:
    return np.asarray(box.mean(0) + cube.CORNERS * (box[1] - box[0]))


def grown(boxes: Boxes, margin: float | Scalars) -> Boxes:
    return np.asarray(boxes + np.asarray(margin)[..., None, None] * [[-1], [1]])


def transformed(boxes: Boxes, matrices: Matrices) -> Boxes:
    """Moves each box by its matrix, and returns the axis-aligned box around the result."""
    centres, half_sizes = boxes.mean(-2), (boxes[..., 1, :] - boxes[..., 0, :]) / 2
    centres = rot.transform(matrices[..., :3, :3], centres) + matrices[..., :3, 3]
    half_sizes = rot.transform(np.abs(matrices[..., :3, :3]), half_sizes)
    return np.stack([centres - half_sizes, centres + half_sizes], axis=-2)


def overlap(a: Boxes, b: Boxes) -> Mask:
    return np.asarray(((a[..., 0, :] <= b[..., 1, :]) & (b[..., 0, :] <= a[..., 1, :])).all(-1))


def touching(boxes: Boxes, region: Boxes) -> Mask:
    """Returns whether each of `boxes` overlaps any box of `region`."""
    touches = overlap(boxes, hull(region))
    touches[touches] = overlap(boxes[touches, None], region).any(-1)
    return touches


def ray_entries(boxes: Boxes, origins: Vectors, directions: Vectors) -> Scalars:
    """Returns the distance at which each ray enters each box, by the slab method. It is infinite for a miss."""
    directions = np.where(np.abs(directions) < rot.TINY, rot.TINY, directions)
    to_low, to_high = (boxes[..., 0, :] - origins) / directions, (boxes[..., 1, :] - origins) / directions
    enters, leaves = np.minimum(to_low, to_high).max(-1), np.maximum(to_low, to_high).min(-1)
    return np.where((enters <= leaves) & (leaves >= 0), enters, np.inf)


def merged(boxes: Boxes, cell_size: float, max_count: int) -> Boxes:
    """Covers the boxes with at most `max_count` larger ones.

    Boxes whose centres are in the same cell of a horizontal grid are merged. The cell size doubles until few enough
    boxes are left.
    """
    while True:
        cells = np.floor(boxes[:, :, :2].mean(1) / cell_size)
        _, groups = np.unique(cells[:, 0] + 1j * cells[:, 1], return_inverse=True)
        order = np.argsort(groups)
        (starts,) = np.nonzero(np.diff(groups[order], prepend=-1))
        lows, highs = np.minimum.reduceat(boxes[order, 0], starts), np.maximum.reduceat(boxes[order, 1], starts)
        boxes, cell_size = np.stack([lows, highs], axis=1), 2 * cell_size
        if len(boxes) <= max_count:
            return boxes
