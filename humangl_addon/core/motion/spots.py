"""A spot on the ground, from which a figure stands on the origin, facing −Y, on a floor at zero."""

from dataclasses import dataclass

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelRotations, ModelVectors
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from .bridging import Bridge, Passing, natural_time
from .moves import Move, Stage, State


@dataclass(frozen=True)
class Spot:
    skeleton: Skeleton
    place: ModelVectors
    turn: ModelRotations

    @classmethod
    def level(cls, stage: Stage, place: ModelVectors, heading: float) -> "Spot":
        return cls(stage.mover.skeleton, place, rot.about(rot.Z, heading))

    @classmethod
    def under(cls, stage: Stage, state: State) -> "Spot":
        """It slopes as the ground does."""
        left, right = state.feet
        up = rot.unit(rot.rotate(left.tilt, rot.Z) + rot.rotate(right.tilt, rot.Z))
        middle = (left.place + right.place) / 2
        place = middle - rot.Z * abs((left.place - middle) @ up)
        return cls(stage.mover.skeleton, place, rot.multiply(rot.between(rot.Z, up), rot.about(rot.Z, state.heading)))

    def point(self, local: ModelVectors) -> ModelVectors:
        return np.asarray(self.place + rot.rotate(self.turn, local))

    def put(self, local: Pose) -> Pose:
        top = local.body.top
        pivot, turned = self.skeleton.offset(top), local.changed({top: rot.multiply(self.turn, local.rotation(top))})
        return Pose(local.body, turned.rotations, self.point(local.shift + pivot) - pivot)

    def local(self, pose: Pose) -> Pose:
        back = rot.inverse(self.turn)
        return Spot(self.skeleton, -rot.rotate(back, self.place), back).put(pose)

    def bridge(self, stage: Stage, start: Pose | Passing, end: Pose | Passing, seconds: float = 0.0) -> Move:
        """Between poses as this spot sees them."""
        first, last = (each if isinstance(each, Passing) else Passing(each) for each in (start, end))
        seconds = seconds or natural_time(self.skeleton, first.pose, last.pose, stage.mover.tempo)
        # Whole frames, so that a clip that comes next is played on its own.
        seconds = max(round(seconds * stage.fps), 1) / stage.fps
        bridge = Bridge(self.skeleton, first, last, seconds)
        return Move(seconds, lambda times: self.put(bridge.at(times)), 1.5, False)
