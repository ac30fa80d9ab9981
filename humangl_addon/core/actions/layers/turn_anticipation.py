"""Adds anticipation to turns: the head turns first, then the chest, and then the hips."""

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, NECK, SPINE
from ...math import rotations as rot
from ...math.arrays import Angles, RotationVectors, Signal

# The head and the chest turn this much earlier than the hips. The head's time was measured in gentle bends of acted
# walks.
HEAD_LEAD_TIME = 0.6  # seconds
CHEST_LEAD_TIME = 0.2  # seconds
# They get no further ahead of the hips than these angles.
MAX_HEAD_LEAD = np.radians(48)
MAX_CHEST_LEAD = np.radians(15)


def apply(clip: Pose, headings: Angles, weights: Signal, fps: float) -> Pose:
    """Returns the clip with anticipation. `weights` is 0 on the frames that must not change."""
    if np.ptp(headings) < 1e-6:
        return clip
    frames = np.arange(len(headings))

    def lead(seconds: float, limit: float) -> RotationVectors:
        ahead = np.interp(frames + seconds * fps, frames, headings) - headings
        return np.outer(weights * limit * np.tanh(ahead / limit), rot.Z)

    chest, head = lead(CHEST_LEAD_TIME, MAX_CHEST_LEAD), lead(HEAD_LEAD_TIME, MAX_HEAD_LEAD)
    return distribute_rotation(distribute_rotation(clip, (SPINE, CHEST), chest), (NECK, HEAD), head - chest)
