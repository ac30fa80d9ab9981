"""Holds a figure in a posture, such as sitting or a pose, and gets it up again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..anim.humanoid_poses import from_degrees
from ..anim.pose import Pose
from ..body.humanoid import ARMS, CHEST, FEET, HEAD, HIPS, LOWER_LEGS, NECK, SPINE
from ..ik import leg_ik
from ..ik.two_bone_ik import arms
from ..locomotion import idle
from ..locomotion.segments import MotionState, Segment
from ..locomotion.stage import AT_EASE, Stage
from ..math import rotations as rot
from ..math.arrays import ModelVectors, Seconds
from ..world.marks import Mark


@dataclass(frozen=True)
class HeldPosture:
    """A pose that a figure rests in. The figure gets up by playing `way_down` in reverse."""

    stage: Stage
    pose: Pose
    way_down: Sequence[Segment]
    seat: Mark | None = None
    fidgets: bool = True
    # For a pose that is held on a seat, this is the plain sitting posture that came before it.
    under: "HeldPosture | None" = None
    # A first step may replace this share of the last segment of getting up.
    rising_overlap: float = 0.0

    OCCUPYING_PARTS: ClassVar[tuple[str, ...]] = (HIPS,)

    def held(self, seconds: float) -> Segment:
        """Returns the held pose. A figure that `fidgets` breathes and looks around, while its hands stay in place."""
        performer = self.stage.performer

        def at(times: Seconds) -> Pose:
            angles, amount = idle.waiting_cycle(self.stage, times, seconds)
            degrees = idle.fidget(performer, angles, self.fidgets * amount)[2]
            moving = [bone for bone in (SPINE, CHEST, NECK, HEAD) if bone in self.pose.body.parts]
            now, usual = from_degrees(degrees), from_degrees(dict.fromkeys(moving, (0, 0, 0)) | AT_EASE)
            pose = self.pose.changed(
                {bone: rot.multiply(self.pose.rotation(bone), rot.inverse(usual[bone]), now[bone]) for bone in moving}
            ).moved(np.zeros((len(times), 3)))
            if not self.fidgets:
                return pose
            for arm in arms(performer.skeleton):
                pose = arm.placed(pose, arm.position(self.pose), performer.skeleton.orientation(self.pose, arm.last))
            return pose.clamped([*moving, *(bone for arm in ARMS for bone in arm.bones)])

        return Segment(seconds, at, arms_give_way=self.seat is not None and (self.fidgets or isinstance(self, Lying)))

    def occupied_points(self) -> ModelVectors:
        """Returns the points from which other figures must keep away."""
        joints = self.stage.performer.skeleton.joints(self.pose, self.OCCUPYING_PARTS)
        return np.array([joint[:3, 3] for joint in joints.values()])

    def rising(self) -> list[Segment]:
        *first, last = (segment.reversed() for segment in reversed(self.way_down))
        return [*first, replace(last, settling_share=(self.under or self).rising_overlap)]


@dataclass(frozen=True)
class Lying(HeldPosture):
    """A figure that lies on a bed or a sofa. `under` is the posture in which it sat on the edge."""

    OCCUPYING_PARTS = (HIPS, HEAD, *LOWER_LEGS, *FEET)


def resting(stage: Stage, state: MotionState, seconds: float) -> Segment:
    return state.posture.held(seconds) if state.posture else idle.waiting(stage, state, seconds)


def get_up(state: MotionState) -> tuple[list[Segment], MotionState]:
    if state.posture is None:
        return [], state
    return state.posture.rising(), MotionState(state.feet)


def standing_pose(stage: Stage, state: MotionState) -> Pose:
    return leg_ik.solve(stage.performer.legs, stage.standing(state, 1)).frames(0)
