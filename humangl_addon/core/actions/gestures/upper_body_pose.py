"""The Pose gesture: the upper body or one arm takes a pose."""

from ...anim.pose import Pose
from ...locomotion.stage import Stage
from ...math.arrays import ModelVectors, Seconds
from ...pose import stored_poses
from ..script import Gesture
from .aiming import with_region


def at_full_weight(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, _targets: ModelVectors) -> Pose:
    assert gesture.pose
    skeleton = stage.performer.skeleton
    return with_region(base, stored_poses.fit(gesture.pose, skeleton, skeleton.rest()), gesture.region)
