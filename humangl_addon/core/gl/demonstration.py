"""A motion in which every joint turns and scales on every frame, to tell NESTED from FLAT."""

from math import tau

import numpy as np

from ..anim.pose import Pose
from ..body.body import Body
from ..math import rotations as rot

PERIOD = 4.0  # seconds


def wriggle(body: Body, frame_count: int, fps: float) -> Pose:
    """It loops over `frame_count`."""
    cycles = max(round(frame_count / fps / PERIOD), 1)
    phase = tau * cycles * np.arange(frame_count)[:, None] / frame_count
    rotations, scales = [], []
    for number, part in enumerate(body.table):
        swing = np.array([0.6, 0.3, 0.25]) * (1 if part.parent else 0.5)
        outwards = np.array([0, -np.sign(part.centre[0]) * (0.6 if part.name in body.arm_parts else 0.2), 0])
        rotations.append(rot.exp(outwards + swing * np.sin(phase * (1, 2, 1) + number * np.array([1.7, 0.9, 2.3]))))
        scales.append(1 + 0.15 * np.sin(phase + number + np.array([0, 0.5, 1])))
    return Pose(body, np.stack(rotations, axis=1), scales=np.stack(scales, axis=1))
