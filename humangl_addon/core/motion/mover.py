"""What every motion starts from: the body, the timing and the user's settings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Array, ArrayLike
from ..pose import stored_poses
from ..pose.skeleton import Pose, Skeleton
from .footing import Foot, Leg, legs_of
from .track import Track, leftwards

GRAVITY = 9.81
# Hip to ankle at a height of 1.75 m, for which the gaits' figures are given.
STANDARD_LEG = 0.859
TOE_OUT = np.radians(5)
SIDES = (("left", 1), ("right", -1))


@dataclass(frozen=True)
class Settings:
    motion: str
    in_place: bool = False
    speed: float = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0


@dataclass(frozen=True)
class Mover:
    skeleton: Skeleton
    settings: Settings
    # Seconds: the length of the frame range, which a loop must fit.
    duration: float
    # Metres of the world for each unit of the root's space.
    scale: float = 1.0

    @cached_property
    def legs(self) -> tuple[Leg, Leg]:
        return legs_of(self.skeleton)

    @property
    def leg(self) -> float:
        return min(leg.length for leg in self.legs)

    @property
    def upright(self) -> float:
        """The hips' rise at which both soles reach the floor: zero, unless the legs have been scaled or moved."""
        return -max(float(leg.rest_ankle[2] + leg.corners[:, 2].min()) for leg in self.legs)

    @property
    def tempo(self) -> float:
        """Legs swing as pendulums do: shorter ones are quicker."""
        return float(np.sqrt(STANDARD_LEG / (self.leg * self.scale)))

    @property
    def supple(self) -> float:
        """0 for a body with no ankles, whose hips cannot sway or turn unless its legs scrape."""
        return float(self.legs[0].limb.has_end)

    def looped(self, period: float) -> float:
        return self.duration / max(round(self.duration / period), 1)

    def foot(
        self, side: int, track: Track, distance: Array, pitch: ArrayLike, lift: ArrayLike, width: float = 1
    ) -> Foot:
        """`side` is 0 for the left, and `width` is relative to the stance at rest."""
        points, headings = track.at(distance)
        across = self.legs[side].rest_ankle[0] * (1 + (width - 1) * self.supple)
        pitch, lift, _ = np.broadcast_arrays(pitch, lift, distance)
        return Foot(
            points + across * leftwards(headings), headings + TOE_OUT * SIDES[side][1] * self.supple, pitch, lift
        )

    def pose(
        self, track: Track, distance: Array, sway: ArrayLike, rise: Array, **degrees: tuple[ArrayLike, ...]
    ) -> Pose:
        """Angles are (swing x, swing y, twist), written as for the left side."""
        points, headings = track.at(distance)
        rotations = {}
        for name, angles in degrees.items():
            x, y, twist = angles
            if name in ("hips", "spine", "chest", "neck", "head"):
                y, twist = y * self.supple, twist * self.supple
            rotation = rot.from_swing_and_twist(np.radians(np.stack(np.broadcast_arrays(x, y, twist), axis=-1)))
            rotations[name] = rot.mirrored(rotation) if name.startswith("right") else rotation
        rotations["hips"] = rot.multiply(rot.about(rot.Z, headings), rotations["hips"])
        shift = (
            points
            + (sway * self.supple * np.ones_like(rise))[:, None] * leftwards(headings)
            + (self.upright + rise)[:, None] * rot.Z
        )
        return Pose(stored_poses.for_body(self.skeleton.body, rotations), shift)
