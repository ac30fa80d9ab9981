"""Nod: dips the head again and again."""

from math import tau

import numpy as np

from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.humanoid import HEAD, NECK
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ..script import Gesture
from .aiming import EASE_TIME

NODS_A_SECOND = 1.7


def at_its_fullest(_stage: Stage, base: Pose, _gesture: Gesture, times: Seconds, _targets: ModelVectors) -> Pose:
    dip = np.radians(12) * (0.7 - np.cos(tau * NODS_A_SECOND * (times - EASE_TIME / 2)))
    return sharing_turn(base, (NECK, HEAD), dip[:, None] * rot.X)
