"""The Talk gesture, which moves the hands and the head, and the Listen gesture, which looks back and nods."""

from math import tau

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import ARMS, HEAD, NECK
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds, Signal
from ...math.easing import ease
from ..script import Gesture
from . import look
from .aiming import ARM_OF, with_arm_angles

# The hands mark stressed words at about the first rate. Each hand opens and closes with the phrases, at the second.
STRESS_RATE = 1.5  # per second
PHRASE_RATE = 0.31  # per second
STRESS_NOD = np.radians(3)
# A listener nods a few times, and then pauses.
NOD_RATE = 1.9  # per second
NOD_DEPTH = np.radians(11)
NODDING_PERIOD = 2.6  # seconds
NODDING_TIME = (0.5, 1.7)  # seconds into each period
NODDING_FADE = 0.3  # seconds


def talking(stage: Stage, base: Pose, gesture: Gesture, times: Seconds, targets: ModelVectors) -> Pose:
    pose = look.at_full_weight(stage, base, gesture, times, targets)
    stress = _irregular_wave(stage, STRESS_RATE * times)
    for arm in [ARM_OF[gesture.region]] if gesture.region else ARMS:
        phrase = _irregular_wave(stage, PHRASE_RATE * times + arm.side.sign / 5)
        beats = stress * (1 + phrase) / 2
        upper_arm = (-8 - 6 * phrase + 3 * beats, -9, 8 * phrase - 9)
        forearm = (-88 - 12 * phrase + 13 * beats, 0, 32 + 22 * phrase)
        pose = with_arm_angles(pose, arm, (upper_arm, forearm, (8 * beats, -10 - 8 * phrase, 0)), "Open")
    return distribute_rotation(pose, (NECK, HEAD), np.outer(STRESS_NOD * stress, rot.X))


def listening(stage: Stage, base: Pose, gesture: Gesture, times: Seconds, targets: ModelVectors) -> Pose:
    (start, end), cycle = NODDING_TIME, times % NODDING_PERIOD
    is_nodding = ease(cycle - start, 0, NODDING_FADE) * ease(end - cycle, 0, NODDING_FADE)
    dips = NOD_DEPTH * is_nodding * (1 - np.cos(tau * NOD_RATE * (cycle - start))) / 2
    pose = look.at_full_weight(stage, base, gesture, times, targets)
    return distribute_rotation(pose, (NECK, HEAD), np.outer(dips, rot.X))


def _irregular_wave(stage: Stage, cycles: Signal) -> Signal:
    """Returns a wave between −1 and 1 whose cycles differ in length."""
    angles = tau * (cycles * stage.variation.idle_rate + stage.variation.phase)
    return np.asarray(np.sin(angles + 1.1 * np.sin(0.43 * angles)))
