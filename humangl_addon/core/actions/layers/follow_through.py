"""Adds follow-through: the hands and the head lag behind the body, and overshoot a little when it stops."""

from math import ceil, tau

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import ARMS, HEAD, NECK
from ...math import rotations as rot
from ...math.arrays import Angles, RotationVectors, Signal
from ...math.easing import ease
from ...math.headings import forwards

# A damped spring pulls each part back.
DECAY_TIME = 0.13  # seconds
SPRING_PERIOD = 0.62  # seconds
# The spring's impulse response is cut off after the first time, and fades out over the second.
RESPONSE_TIME = 0.7  # seconds
RESPONSE_FADE_TIME = 0.2  # seconds
# The hand trails by the angle that its forearm turns in this time, up to the limit.
HAND_DRAG = 0.045  # seconds
MAX_HAND_TRAIL = np.radians(16)
# The head tips back in proportion to the hips' forward acceleration, up to the limit.
HEAD_DRAG = np.radians(0.9)  # per leg length per second squared
MAX_HEAD_TRAIL = np.radians(6)
VERTICAL_DRAG_SHARE = 0.4  # share of `HEAD_DRAG`


def apply(clip: Pose, headings: Angles, weights: Signal, leg_length: float, fps: float) -> Pose:
    """Returns the clip with follow-through. `weights` is 0 on the frames that must not change."""

    def trailing(drive: Signal, limit: float) -> RotationVectors:
        return np.outer(weights * limit * np.tanh(_spring_response(drive, fps) / limit), rot.X)

    for arm in (arm for arm in ARMS if arm.end in clip.body.parts):
        forearm = rot.multiply(clip.rotation(arm.upper), clip.rotation(arm.lower))
        turns = rot.log(rot.align(rot.multiply(rot.inverse(forearm[:-1]), forearm[1:]), rot.IDENTITY))
        spin = np.append(0, turns[:, 0]) * fps
        clip = distribute_rotation(clip, (arm.end,), trailing(-HAND_DRAG * spin, MAX_HAND_TRAIL))

    accelerations = np.pad(np.diff(clip.shift, 2, axis=0), ((2, 0), (0, 0)))[: len(headings)] * fps**2 / leg_length
    # An upward acceleration tips the head forwards, and a forward acceleration tips it back.
    push = VERTICAL_DRAG_SHARE * accelerations[:, 2] - rot.dot(accelerations, forwards(headings))
    return distribute_rotation(clip, (NECK, HEAD), trailing(HEAD_DRAG * push, MAX_HEAD_TRAIL))


def _spring_response(drive: Signal, fps: float) -> Signal:
    """Filters the signal with a damped spring. A constant signal comes out unchanged."""
    times = np.arange(ceil(RESPONSE_TIME * fps) + 1) / fps
    damped_sine = np.exp(-times / DECAY_TIME) * np.sin(tau * (times + 0.5 / fps) / SPRING_PERIOD)
    kernel = damped_sine * ease(RESPONSE_TIME - times, 0, RESPONSE_FADE_TIME)
    return np.convolve(drive, kernel / max(kernel.sum(), np.abs(kernel).sum() / 2))[: len(drive)]
