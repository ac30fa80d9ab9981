"""Look: follows the target with the head, and with the trunk if it is far round."""

import numpy as np

from ...anim.joint_turns import sharing_turn
from ...anim.pose import Pose
from ...body.humanoid import CHEST, HEAD, SPINE
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import ModelVectors, Seconds
from ...math.easing import ease
from ...pose.head_aiming import look_at
from ..script import Gesture
from .aiming import GAZE_RANGE, TRUNK_SHARE, followed_targets


def at_its_fullest(stage: Stage, base: Pose, _gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    followed, bearings = followed_targets(stage, base, HEAD, targets, GAZE_RANGE)
    # A glance leaves the trunk alone.
    twists = TRUNK_SHARE * bearings * ease(np.abs(bearings), 0, GAZE_RANGE[1] / 1.5)
    return look_at(
        stage.performer.skeleton, sharing_turn(base, (SPINE, CHEST), twists[:, None] * rot.Z), followed, True
    )
