"""Spreads one turn over several joints."""

from collections.abc import Sequence

from ..math import rotations as rot
from ..math.arrays import RotationVectors
from .pose import Pose


def sharing_turn(clip: Pose, bones: Sequence[str], turns: RotationVectors) -> Pose:
    """Those of the bones that the body has share the turn, as far as their limits let them."""
    parts = [bone for bone in bones if bone in clip.body.limits]
    share = rot.exp(turns / max(len(parts), 1))
    return clip.changed({part: rot.multiply(share, clip.rotation(part)) for part in parts}).clamped(parts)
