"""A body as the motion engine measures it."""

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

GRAVITY = 9.81  # m/s²
# In metres: from hip to ankle at a height of 1.75 m, for which the gaits' figures are given.
STANDARD_LEG = 0.859
TOE_OUT = np.radians(5)


@dataclass(frozen=True, eq=False)
class Performer:
    """Two that measure the same are equal, so a gait that was fitted to one serves the other."""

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

    @property
    def upright(self) -> float:
        """The hips' rise at which both soles reach the floor: zero, unless the legs have been scaled or moved."""
        return -float(max(leg.rest_ankle[2] + leg.floor for leg in self.legs))

    @property
    def tempo(self) -> float:
        """Legs swing as pendulums do: shorter ones are quicker."""
        return float(np.sqrt(STANDARD_LEG / self.leg_length))

    @property
    def has_ankles(self) -> bool:
        """Without them the feet cannot turn out, nor the trunk sway or turn, unless the legs scrape."""
        return self.legs[0].limb.has_end

    def stance(self, side: int, width: ArrayLike) -> tuple[ArrayLike, float]:
        """How far to the left of the body's middle a foot is, and how far it is turned out.

        `side` is 0 for the left, and `width` is relative to the stance at rest.
        """
        across = self.legs[side].rest_ankle[..., 0]
        return (across * width, TOE_OUT * SIDES[side].sign) if self.has_ankles else (across + 0 * width, 0.0)

    def pose(self, points: ModelVectors, headings: Angles, sway: ArrayLike, rise: Signal, **degrees: Degrees) -> Pose:
        """Over these points of the ground. `degrees` is by humanoid bone."""
        if not self.has_ankles:
            sway = 0
            degrees |= {bone: (angles[0], 0, 0) for bone, angles in degrees.items() if bone not in humanoid.SIDE_OF}
        rotations = from_degrees(degrees)
        rotations[HIPS] = rot.multiply(rot.about(rot.Z, headings), rotations[HIPS])
        shift = points + np.asarray(sway)[..., None] * leftwards(headings) + (self.upright + rise)[..., None] * rot.Z
        return pose_defaults.posed(self.skeleton.body, rotations).moved(shift)
