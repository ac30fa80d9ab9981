"""The Nod gesture: the head dips repeatedly."""

from math import tau

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import HEAD, NECK
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ..script import Gesture
from .aiming import EASE_TIME

NODS_PER_SECOND = 1.7
NOD_AMPLITUDE = np.radians(12)
# The head nods around a position that is tipped down by this much.
NOD_OFFSET = 0.7  # share of the amplitude


def at_full_weight(_stage: Stage, base: Pose, _gesture: Gesture, times: Seconds, _targets: ModelVectors) -> Pose:
    dip = NOD_AMPLITUDE * (NOD_OFFSET - np.cos(tau * NODS_PER_SECOND * (times - EASE_TIME / 2)))
    return distribute_rotation(base, (NECK, HEAD), dip[:, None] * rot.X)
