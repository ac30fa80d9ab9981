"""A demo motion in which every joint rotates and scales, to show how the NESTED and FLAT formulas differ."""

from math import tau

import numpy as np

from ..anim.pose import Pose
from ..body.body import Body
from ..math import rotations as rot

PERIOD = 4.0  # seconds
SWING_AMPLITUDES = (0.6, 0.3, 0.25)  # radians about X, Y and Z
SWING_FREQUENCIES = (1, 2, 1)  # swings per cycle about X, Y and Z
# Each joint is this far ahead of the previous joint, so that they do not move in step.
SWING_PHASE_STEPS = (1.7, 0.9, 2.3)  # radians
# The parts on each side lean outwards, away from the trunk.
ARM_SPREAD = 0.6  # radians
LEG_SPREAD = 0.2  # radians
SCALE_AMPLITUDE = 0.15  # fraction of the size
SCALE_PHASES = (0, 0.5, 1)  # radians, for X, Y and Z


def demo_motion(body: Body, frame_count: int, fps: float) -> Pose:
    """Returns the demo clip, which loops after `frame_count` frames."""
    cycles = max(round(frame_count / fps / PERIOD), 1)
    phase = tau * cycles * np.arange(frame_count)[:, None] / frame_count
    rotations, scales = [], []
    for number, part in enumerate(body.table):
        amplitudes = np.array(SWING_AMPLITUDES) * (1 if part.parent else 0.5)
        spread = ARM_SPREAD if part.name in body.arm_parts else LEG_SPREAD
        outwards = np.array([0, -np.sign(part.centre[0]) * spread, 0])
        swing = amplitudes * np.sin(phase * SWING_FREQUENCIES + number * np.array(SWING_PHASE_STEPS))
        rotations.append(rot.exp(outwards + swing))
        scales.append(1 + SCALE_AMPLITUDE * np.sin(phase + number + np.array(SCALE_PHASES)))
    return Pose(body, np.stack(rotations, axis=1), scales=np.stack(scales, axis=1))
