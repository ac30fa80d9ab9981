"""The head leads a turn, then the chest, and then the hips."""

import numpy as np

from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, NECK, SPINE
from ...math import rotations as rot
from ...math.arrays import Angles, RotationVectors, Signal

# In seconds: how far ahead of the hips each one turns. The head's was measured in gentle bends of acted walks.
HEAD_LEAD_TIME = 0.6
CHEST_LEAD_TIME = 0.2
# The most that each gets ahead of the hips.
MAX_HEAD_LEAD = np.radians(48)
MAX_CHEST_LEAD = np.radians(15)


def apply(clip: Pose, headings: Angles, weights: Signal, fps: float) -> Pose:
    """`weights` is 0 on the frames that must stay as they are."""
    if np.ptp(headings) < 1e-6:
        return clip
    frames = np.arange(len(headings))

    def lead(seconds: float, limit: float) -> RotationVectors:
        ahead = np.interp(frames + seconds * fps, frames, headings) - headings
        return np.outer(weights * limit * np.tanh(ahead / limit), rot.Z)

    chest, head = lead(CHEST_LEAD_TIME, MAX_CHEST_LEAD), lead(HEAD_LEAD_TIME, MAX_HEAD_LEAD)
    return sharing_turn(sharing_turn(clip, (SPINE, CHEST), chest), (NECK, HEAD), head - chest)
