"""A spot is a local space on the ground, in which a figure stands on the origin of a level floor and faces −Y."""

from dataclasses import dataclass

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..locomotion.segments import MotionState, Segment
from ..locomotion.stage import Stage
from ..math import rotations as rot
from ..math.arrays import ModelRotations, ModelVectors
from .pose_transition import MovingPose, PoseTransition, natural_time

MAX_TRANSITION_SPEEDUP = 1.5  # factor on the speed


@dataclass(frozen=True)
class Spot:
    skeleton: Skeleton
    place: ModelVectors
    turn: ModelRotations

    @classmethod
    def level(cls, stage: Stage, place: ModelVectors, heading: float) -> "Spot":
        return cls(stage.performer.skeleton, place, rot.about(rot.Z, heading))

    @classmethod
    def under(cls, stage: Stage, state: MotionState) -> "Spot":
        """Returns the spot under the figure's feet, tilted to the slope of the ground."""
        left, right = state.feet
        up = rot.unit(rot.rotate(left.tilt, rot.Z) + rot.rotate(right.tilt, rot.Z))
        middle = (left.place + right.place) / 2
        place = middle - rot.Z * abs((left.place - middle) @ up)
        return cls(
            stage.performer.skeleton, place, rot.multiply(rot.between(rot.Z, up), rot.about(rot.Z, state.heading))
        )

    def point(self, local: ModelVectors) -> ModelVectors:
        return np.asarray(self.place + rot.rotate(self.turn, local))

    def put(self, local: Pose) -> Pose:
        """Converts a pose from the spot's space to model space."""
        top = local.body.top
        pivot, turned = self.skeleton.offset(top), local.changed({top: rot.multiply(self.turn, local.rotation(top))})
        return Pose(local.body, turned.rotations, self.point(local.shift + pivot) - pivot)

    def local(self, pose: Pose) -> Pose:
        """Converts a pose from model space to the spot's space."""
        back = rot.inverse(self.turn)
        return Spot(self.skeleton, -rot.rotate(back, self.place), back).put(pose)

    def transition(
        self, stage: Stage, start: Pose | MovingPose, end: Pose | MovingPose, seconds: float = 0.0
    ) -> Segment:
        """Returns a transition in model space between two poses that are given in the spot's space."""
        first, last = (each if isinstance(each, MovingPose) else MovingPose(each) for each in (start, end))
        seconds = seconds or natural_time(self.skeleton, first.pose, last.pose, stage.performer.tempo)
        # The time is rounded to whole frames, so that a clip which follows is sampled exactly on its own frames.
        seconds = max(round(seconds * stage.fps), 1) / stage.fps
        transition = PoseTransition(self.skeleton, first, last, seconds)
        return Segment(seconds, lambda times: self.put(transition.at(times)), MAX_TRANSITION_SPEEDUP, False)
