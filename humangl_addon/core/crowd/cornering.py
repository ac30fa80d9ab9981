"""How a rigid instance takes a bend without dragging its feet.

Turned about its middle, it would swing a planted foot sideways. So it turns about that foot, and less while both are
down. For a gentle bend the correction is in proportion to the curvature, so one row for each pose serves any bend.
"""

from typing import Annotated

import numpy as np

from ..math.arrays import Array, ModelVectors

# For a curvature of 1 per metre to the left: metres along X and Y, and radians of heading.
Sways = Annotated[Array, "(poses, 3)"]

# In strides: the least radius at which a planted foot slides under 1 cm a frame, at 24 a second.
TIGHTEST_BEND = 1.2
PLANTED = 0.004  # metres above the floor
# Against a foot's slide: the weight of a sway's change from one frame to the next, and of its size.
SMOOTHNESS, SMALLNESS = 0.2, 0.01


def sways(feet: ModelVectors, pace: float) -> Sways:
    """By least squares. `feet` is (poses, points, 3) over a loop on the spot, and `pace` the metres of a frame."""
    count, following = len(feet), np.roll(feet, -1, axis=0)
    poses, points = np.nonzero(np.maximum(feet, following)[..., 2] < PLANTED)
    x, y, _ = ((feet + following)[poses, points] / 2).T
    change, mean = (np.roll(np.eye(count), 1, axis=1) + sign * np.eye(count) for sign in (-1, 1))
    step, turn, none = change[poses], mean[poses] / 2, np.zeros((len(poses), count))
    # A point slides by the change of the shift, by the turn about the middle, and by walking askew.
    slides = np.block([[step, none, -y[:, None] * step - pace * turn], [none, step, x[:, None] * step]])
    uncorrected = pace * np.concatenate([-y, x])
    calm = np.kron(np.eye(3), SMOOTHNESS**2 * change.T @ change + SMALLNESS**2 * np.eye(count))
    return np.linalg.solve(slides.T @ slides + calm, -slides.T @ uncorrected).reshape(3, count).T
