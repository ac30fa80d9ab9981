"""The Look gesture: the head follows the target. The trunk turns too if the target is far to one side."""

import numpy as np

from ...anim.joint_turns import distribute_rotation
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ...pose.head_aiming import look_at
from ..script import Gesture
from .aiming import GAZE_RANGE, TRUNK_SHARE, limited_targets

# The trunk makes its full share of the turn from this bearing on. A small glance hardly turns it.
FULL_TRUNK_BEARING = GAZE_RANGE[1] / 1.5  # radians


def at_full_weight(stage: Stage, base: Pose, _gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    followed, bearings = limited_targets(stage, base, HEAD, targets, GAZE_RANGE)
    twists = TRUNK_SHARE * bearings * ease(np.abs(bearings), 0, FULL_TRUNK_BEARING)
    return look_at(
        stage.performer.skeleton, distribute_rotation(base, (SPINE, CHEST), twists[:, None] * rot.Z), followed, True
    )


def glancing(stage: Stage, base: Pose, _gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    """Turns only the head, so that the hands can still reach what they were planned to reach."""
    return look_at(stage.performer.skeleton, base, limited_targets(stage, base, HEAD, targets, GAZE_RANGE)[0], True)
