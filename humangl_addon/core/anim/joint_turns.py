"""Distributes one rotation over several joints."""

from collections.abc import Sequence

from ..math import rotations as rot
from ..math.arrays import RotationVectors
from .pose import Pose


def distribute_rotation(clip: Pose, bones: Sequence[str], turns: RotationVectors) -> Pose:
    """Adds an equal share of the rotation to each of these bones that the body has, within the joint limits."""
    parts = [bone for bone in bones if bone in clip.body.limits]
    share = rot.exp(turns / max(len(parts), 1))
    return clip.changed({part: rot.multiply(share, clip.rotation(part)) for part in parts}).clamped(parts)
