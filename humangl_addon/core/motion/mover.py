"""What every motion starts from: the body, the timing and the user's settings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body import humanoid
from ..body.humanoid import HIPS, SIDES
from ..math import rotations as rot
from ..math.arrays import Angles, ArrayLike, ModelVectors, PerFigure, Scalars, Signal
from ..math.headings import leftwards
from ..pose import natural
from ..pose.humanoid_poses import Degrees, from_degrees
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton, per_figure
from .footing import Foot, Leg, legs_of
from .track import Track

GRAVITY = 9.81
# Hip to ankle at a height of 1.75 m, for which the gaits' figures are given.
STANDARD_LEG = 0.859
TOE_OUT = np.radians(5)


@dataclass(frozen=True)
class Settings:
    motion: str
    in_place: bool = False
    speed: PerFigure = 1.0
    stride: float = 1.0
    arm_swing: float = 1.0


@dataclass(frozen=True, eq=False)
class Mover:
    skeleton: Skeleton
    settings: Settings
    # Seconds: the length of the frame range, which a loop must fit.
    duration: float

    @cached_property
    def legs(self) -> tuple[Leg, Leg]:
        return legs_of(self.skeleton)

    @cached_property
    def leg(self) -> PerFigure:
        return per_figure(np.minimum(*(leg.length for leg in self.legs)))

    @property
    def upright(self) -> PerFigure:
        """The hips' rise at which both soles reach the floor: zero, unless the legs have been scaled or moved."""
        return -np.maximum(*(leg.rest_ankle[..., 2] + leg.floor for leg in self.legs))

    @property
    def tempo(self) -> PerFigure:
        """Legs swing as pendulums do: shorter ones are quicker."""
        return (STANDARD_LEG / self.leg) ** 0.5

    @property
    def has_ankles(self) -> bool:
        """Without them the feet cannot turn out, nor the trunk sway or turn, unless the legs scrape."""
        return self.legs[0].limb.has_end

    def looped(self, period: PerFigure) -> PerFigure:
        return per_figure(self.duration / np.maximum(np.round(self.duration / period), 1))

    def stance(self, side: int, width: ArrayLike) -> tuple[ArrayLike, float]:
        """How far to the left of the body's middle a foot is, and how far it is turned out.

        `side` is 0 for the left, and `width` is relative to the stance at rest.
        """
        across = self.legs[side].rest_ankle[..., 0]
        return (across * width, TOE_OUT * SIDES[side].sign) if self.has_ankles else (across + 0 * width, 0.0)

    def foot(self, side: int, track: Track, distance: Scalars, pitch: ArrayLike, lift: ArrayLike, width: float) -> Foot:
        (points, headings), (across, toe_out) = track.at(distance), self.stance(side, width)
        pitch, lift, _ = np.broadcast_arrays(pitch, lift, distance)
        return Foot(points + np.asarray(across)[..., None] * leftwards(headings), headings + toe_out, pitch, lift)

    def pose(self, points: ModelVectors, headings: Angles, sway: ArrayLike, rise: Signal, **degrees: Degrees) -> Pose:
        """Over these points of the ground. `degrees` is by humanoid bone."""
        if not self.has_ankles:
            sway = 0
            degrees |= {bone: (angles[0], 0, 0) for bone, angles in degrees.items() if bone not in humanoid.SIDE_OF}
        rotations = from_degrees(degrees)
        rotations[HIPS] = rot.multiply(rot.about(rot.Z, headings), rotations[HIPS])
        shift = points + np.asarray(sway)[..., None] * leftwards(headings) + (self.upright + rise)[..., None] * rot.Z
        return natural.posed(self.skeleton.body, rotations).moved(shift)
