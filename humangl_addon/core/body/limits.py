"""Joint limits: how far each joint may rotate.

A rotation is split into a twist about the limb and a swing of the limb (swing-twist decomposition). The split is
singular for a swing of half a turn. The swing is therefore measured from the middle of the joint's range, which puts
the singularity out of reach. This lets an arm pass overhead without a flip.
"""

from dataclasses import dataclass, field

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, SwingTwists
from . import humanoid

# The swing's boundary is a superellipse with this exponent. 2 would give an ellipse, and infinity a rectangle.
SQUARENESS = 6
Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Limit:
    """The ranges of a joint in degrees, written for the left side.

    For a limb that hangs down, −x swings it forwards, −y swings it outwards, and +twist turns it outwards.
    """

    x: Range
    y: Range
    twist: Range
    middle: LocalRotations = field(default_factory=lambda: rot.IDENTITY)
    is_right: bool = False

    @property
    def is_hinge(self) -> bool:
        return self.y == (0, 0)

    def angles(self, rotations: LocalRotations) -> SwingTwists:
        """Converts rotations to swing and twist angles from the middle of the range, as for the left side."""
        left = rot.mirrored(rotations) if self.is_right else rotations
        angles = rot.swing_and_twist(rot.multiply(rot.inverse(self.middle), left))
        centre = np.radians(np.mean(self.twist))
        angles[..., 2] = centre + rot.wrap(angles[..., 2] - centre)
        return angles

    def rotations(self, angles: SwingTwists) -> LocalRotations:
        """Converts swing and twist angles back to rotations. This is the inverse of `angles`."""
        left = rot.multiply(self.middle, rot.from_swing_and_twist(angles))
        return rot.align(rot.mirrored(left) if self.is_right else left, rot.IDENTITY)

    def clamp(self, rotations: LocalRotations) -> LocalRotations:
        angles = self.angles(rotations)
        inside = self._clamped_angles(angles)
        return rot.align(rotations, rot.IDENTITY) if np.array_equal(inside, angles) else self.rotations(inside)

    def excess(self, rotations: LocalRotations) -> Angles:
        """Returns how far each rotation is past the limit, in radians. It is zero within the limit."""
        angles = self.angles(rotations)
        return rot.length(angles - self._clamped_angles(angles))

    def _clamped_angles(self, angles: SwingTwists) -> SwingTwists:
        low, high = np.radians([self.x, self.y, self.twist]).T
        inside = np.clip(angles, low, high)
        range_ends = np.where(inside < 0, np.minimum(low, -rot.TINY), np.maximum(high, rot.TINY))
        swing_fractions = inside[..., :2] / range_ends[..., :2]
        # This norm is 1 on the superellipse, so dividing by it moves a swing from outside onto the boundary.
        norm = (swing_fractions**SQUARENESS).sum(-1, keepdims=True) ** (1 / SQUARENESS)
        inside[..., :2] /= np.maximum(norm, 1)
        return np.asarray(inside)


# The middle of a shoulder's range is level, halfway between forwards and outwards. From there the
# arm hangs at x = 90 with a twist of −45.
_SHOULDER_MIDDLE = rot.from_euler(np.radians((-90, 0, 45)))
_LIMITS_BY_STEM = {
    "spine": Limit((-15, 45), (-20, 20), (-22, 22)),
    "chest": Limit((-10, 35), (-15, 15), (-23, 23)),
    "neck": Limit((-22, 22), (-22, 22), (-35, 35)),
    "head": Limit((-23, 23), (-23, 23), (-45, 45)),
    "UpperArm": Limit((-100, 97), (-110, 100), (-170, 60), _SHOULDER_MIDDLE),
    "LowerArm": Limit((-150, 0), (0, 0), (-80, 80)),
    "Hand": Limit((-30, 30), (-70, 80), (-15, 15)),
    # The hip and the knee have the range that they reach under the body's weight: cross-legged, or in a deep squat.
    "UpperLeg": Limit((-145, 35), (-75, 30), (-45, 100)),
    "LowerLeg": Limit((0, 155), (0, 0), (0, 0)),
    "Foot": Limit((-40, 50), (-25, 25), (-25, 25)),
    "Toes": Limit((-70, 40), (0, 0), (0, 0)),
    # A collarbone points outwards, so −y lifts it and −twist brings it forwards.
    "Shoulder": Limit((-10, 10), (-40, 10), (-25, 25)),
    # Fingers curl towards +y and spread about x. The thumb lies across them, and curls about x.
    "ThumbMetacarpal": Limit((-35, 45), (-20, 65), (-70, 15)),
    "ThumbProximal": Limit((-15, 60), (-15, 15), (-15, 15)),
    "ThumbDistal": Limit((-25, 85), (0, 0), (0, 0)),
    **{
        stem: Limit(spread, curl, (0, 0))
        for finger in ("Index", "Middle", "Ring", "Little")
        for stem, spread, curl in zip(
            humanoid.DIGITS[finger], ((-25, 25), (0, 0), (0, 0)), ((-30, 95), (0, 110), (-10, 80))
        )
    },
}
DEFAULT_LIMITS = {bone: limit for stem, limit in _LIMITS_BY_STEM.items() for bone in humanoid.PAIRS.get(stem, (stem,))}
# This limit is for a body whose head and neck are one part.
HEAD_WITH_NECK = Limit((-45, 45), (-45, 45), (-80, 80))
