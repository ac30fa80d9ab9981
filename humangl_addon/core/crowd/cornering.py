"""Computes the sway: a small shift and turn that lets a crowd instance follow a bend without foot sliding.

An instance that rotated about its centre would swing a planted foot sideways. With the sway it rotates about that foot
instead, and rotates less while both feet are down. On a gentle bend the sway is proportional to the curvature, so one
row for each pose works for every bend.
"""

from typing import Annotated

import numpy as np

from ..math.arrays import Array, ModelVectors

# Each row has metres along X and Y and radians of heading, for a curvature of 1 per metre to the left.
Sways = Annotated[Array, "(poses, 3)"]

# At this radius or more, a planted foot slides less than 1 cm per frame at 24 frames per second.
MIN_BEND_RADIUS = 1.2  # strides
CONTACT_HEIGHT = 0.004  # metres above the floor
# These penalise the sway's change between frames, and its size.
SWAY_CHANGE_WEIGHT = 0.2  # relative to foot sliding
SWAY_SIZE_WEIGHT = 0.01  # relative to foot sliding


def sways(feet: ModelVectors, pace: float) -> Sways:
    """Finds the sways that minimise foot sliding, by regularised least squares.

    `feet` has the (poses, points, 3) foot points of an in-place loop. `pace` is the speed in metres per frame.
    """
    count, next_feet = len(feet), np.roll(feet, -1, axis=0)
    poses, points = np.nonzero(np.maximum(feet, next_feet)[..., 2] < CONTACT_HEIGHT)
    x, y, _ = ((feet + next_feet)[poses, points] / 2).T
    change, pair_sum = (np.roll(np.eye(count), 1, axis=1) + sign * np.eye(count) for sign in (-1, 1))
    step, turn, zeros = change[poses], pair_sum[poses] / 2, np.zeros((len(poses), count))
    # A point slides when the shift changes, when the body rotates, and when the body does not face along its path.
    slides = np.block([[step, zeros, -y[:, None] * step - pace * turn], [zeros, step, x[:, None] * step]])
    uncorrected = pace * np.concatenate([-y, x])
    regularisation = np.kron(np.eye(3), SWAY_CHANGE_WEIGHT**2 * change.T @ change + SWAY_SIZE_WEIGHT**2 * np.eye(count))
    return np.linalg.solve(slides.T @ slides + regularisation, -slides.T @ uncorrected).reshape(3, count).T
