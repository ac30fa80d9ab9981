"""Follow-through: the hands and the head trail what carries them, and swing on a little when it stops."""

from math import ceil, tau

import numpy as np

from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.humanoid import ARMS, HEAD, NECK
from ...math import rotations as rot
from ...math.arrays import Angles, RotationVectors, Signal
from ...math.easing import ease
from ...math.headings import forwards

# Each is pulled back by a damped spring. These are its decay time, its period and how long it is felt, in seconds.
DECAY_TIME = 0.13
SPRING_PERIOD = 0.62
MEMORY = 0.7
# The hand trails by the turn that its forearm makes in this many seconds, up to the limit.
HAND_DRAG = 0.045
MAX_HAND_TRAIL = np.radians(16)
# The head tips back by this angle for each leg's length a second that the hips gain in a second, up to the limit.
HEAD_DRAG = np.radians(0.9)
MAX_HEAD_TRAIL = np.radians(6)


def apply(clip: Pose, headings: Angles, weights: Signal, leg_length: float, fps: float) -> Pose:
    """`weights` is 0 on the frames that must stay as they are."""

    def trailing(drive: Signal, limit: float) -> RotationVectors:
        return np.outer(weights * limit * np.tanh(_spring_response(drive, fps) / limit), rot.X)

    for arm in (arm for arm in ARMS if arm.end in clip.body.parts):
        forearm = rot.multiply(clip.rotation(arm.upper), clip.rotation(arm.lower))
        turns = rot.log(rot.align(rot.multiply(rot.inverse(forearm[:-1]), forearm[1:]), rot.IDENTITY))
        spin = np.append(0, turns[:, 0]) * fps
        clip = sharing_turn(clip, (arm.end,), trailing(-HAND_DRAG * spin, MAX_HAND_TRAIL))

    accelerations = np.pad(np.diff(clip.shift, 2, axis=0), ((2, 0), (0, 0)))[: len(headings)] * fps**2 / leg_length
    # A push from below nods the head, as a push from behind tips it back.
    push = 0.4 * accelerations[:, 2] - rot.dot(accelerations, forwards(headings))
    return sharing_turn(clip, (NECK, HEAD), trailing(HEAD_DRAG * push, MAX_HEAD_TRAIL))


def _spring_response(drive: Signal, fps: float) -> Signal:
    """A steady drive comes out unchanged."""
    times = np.arange(ceil(MEMORY * fps) + 1) / fps
    kernel = (
        np.exp(-times / DECAY_TIME) * np.sin(tau * (times + 0.5 / fps) / SPRING_PERIOD) * ease(MEMORY - times, 0, 0.2)
    )
    return np.convolve(drive, kernel / max(kernel.sum(), np.abs(kernel).sum() / 2))[: len(drive)]
