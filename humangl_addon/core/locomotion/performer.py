"""The measurements of a body that the motion engine needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import Degrees, from_degrees
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body import humanoid
from ..body.humanoid import HIPS, SIDES
from ..ik.leg_ik import Leg, legs_of
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, ModelVectors, Signal
from ..math.headings import leftwards
from ..world.body_hulls import BodyHulls
from ..world.walkable import Agent

GRAVITY = 9.81  # m/s²
# The length from hip to ankle of a figure 1.75 m tall. The gaits' numbers are given for this length.
STANDARD_LEG_LENGTH = 0.859  # metres
TOE_OUT = np.radians(5)
# Relaxed arms hang this much wider than they do in the rest pose.
ARM_SPREAD = 0.04  # leg lengths


@dataclass(frozen=True, eq=False)
class Performer:
    """Performers with the same measurements compare equal, so they can share a cached gait."""

    skeleton: Skeleton

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Performer) and self._measures == other._measures

    def __hash__(self) -> int:
        return hash(self._measures)

    @cached_property
    def _measures(self) -> tuple[object, ...]:
        skeleton = self.skeleton
        return skeleton.body, *(each.tobytes() for each in (skeleton.offsets, skeleton.scales, skeleton.boxes))

    @cached_property
    def legs(self) -> tuple[Leg, Leg]:
        return legs_of(self.skeleton)

    @cached_property
    def leg_length(self) -> float:
        return min(leg.length for leg in self.legs)

    @cached_property
    def hulls(self) -> BodyHulls:
        return BodyHulls(self.skeleton)

    @cached_property
    def agent(self) -> Agent:
        parts = [*humanoid.UPPER_ARMS, *humanoid.UPPER_LEGS]
        joints = self.skeleton.joints(self.skeleton.rest(), parts)
        widest = max(
            np.abs(self.hulls.of_part(part) @ joint[0, :3] + joint[0, 3]).max() for part, joint in joints.items()
        )
        return Agent.of_body(abs(self.skeleton.height()), self.leg_length, float(widest) + ARM_SPREAD * self.leg_length)

    @property
    def upright(self) -> float:
        """The hips' rise at which both soles reach the floor. It is zero unless the legs were scaled or moved."""
        return -float(max(leg.rest_ankle[2] + leg.floor for leg in self.legs))

    @property
    def tempo(self) -> float:
        """How many times as fast as an adult the body moves. Legs swing like pendulums, so short ones are quicker."""
        return float(np.sqrt(STANDARD_LEG_LENGTH / self.leg_length))

    @property
    def has_ankles(self) -> bool:
        """Without ankles, the feet do not turn out and the trunk does not sway or turn, or the legs would scrape."""
        return self.legs[0].limb.has_end

    def stance(self, side: int, width: ArrayLike) -> tuple[ArrayLike, float]:
        """Returns how far a foot is to the left of the body's middle, and the angle by which it is turned out.

        `side` is 0 for the left foot. `width` is relative to the stance of the rest pose.
        """
        across = self.legs[side].rest_ankle[..., 0]
        return (across * width, TOE_OUT * SIDES[side].sign) if self.has_ankles else (across + 0 * width, 0.0)

    def pose(self, points: ModelVectors, headings: Angles, sway: ArrayLike, rise: Signal, **degrees: Degrees) -> Pose:
        """Returns poses with the hips over these ground points. `degrees` has the angles of each humanoid bone."""
        if not self.has_ankles:
            sway = 0
            degrees |= {bone: (angles[0], 0, 0) for bone, angles in degrees.items() if bone not in humanoid.SIDE_OF}
        rotations = from_degrees(degrees)
        rotations[HIPS] = rot.multiply(rot.about(rot.Z, headings), rotations[HIPS])
        shift = points + np.asarray(sway)[..., None] * leftwards(headings) + (self.upright + rise)[..., None] * rot.Z
        return pose_defaults.posed(self.skeleton.body, rotations).moved(shift)
