"""Gives each joint three coordinates in which its limits are simple lower and upper bounds, for the IK solver.

The coordinates are the swing and the twist of `body/limits.py`, with the swing's rounded boundary stretched to a
rectangle.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ..anim.pose import Pose
from ..body.limits import SQUARENESS
from ..math import rotations as rot
from ..math.arrays import Array, Bases, LocalRotations, SwingTwists, Table

Coordinates = Annotated[Array, "(joints, 3) radians"]

# A joint that is less than this past its limit counts as being on the limit.
LIMIT_TOLERANCE = 1e-3  # radians
# This bound applies when the limits are off, because a swing of half a turn is singular.
MAX_FREE_ANGLE = np.radians(175)
_MIRROR = np.array([1, -1, -1])
# A vector times this table gives the vector's cross-product matrix, flattened.
_SKEW = -np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)


class JointSpace:
    """The coordinates of some joints of a pose. A joint that is past its limit may stay there, but go no further."""

    def __init__(self, pose: Pose, parts: Sequence[str], limited: bool) -> None:
        middles, angles, ranges, is_rounded = [], [], [], []
        for part in parts:
            rotation, limit = pose.rotation(part), pose.body.limits.get(part)
            # A hinge keeps its locked axes even when the limits are off.
            if limit and (limited or (0, 0) in (limit.x, limit.y)):
                signs = _MIRROR if limit.is_right else np.ones(3)
                middles.append(rot.mirrored(limit.middle) if limit.is_right else limit.middle)
                angles.append(limit.angles(rotation) * signs)
                bounds = np.radians([limit.x, limit.y, limit.twist]) * signs[:, None]
                ranges.append(np.sort(bounds if limited else np.sign(bounds) * MAX_FREE_ANGLE))
                is_rounded.append(limited and limit.excess(rotation) < LIMIT_TOLERANCE)
            else:
                middles.append(rotation)
                angles.append(np.zeros(3))
                ranges.append(np.tile((-MAX_FREE_ANGLE, MAX_FREE_ANGLE), (3, 1)))
                is_rounded.append(False)
        self._middles = np.array(middles)
        self._middle_bases, self._rounding = rot.to_matrix(self._middles), np.array(is_rounded)[:, None] / 2
        low, high = np.moveaxis(np.array(ranges), -1, 0)
        self._inverse_ends = [np.divide(1, end, np.zeros_like(end), where=end != 0)[:, :2] for end in (low, high)]
        self.start = self._to_coordinates(np.array(angles))
        self.start = np.where(self._rounding > 0, np.clip(self.start, low, high), self.start)
        self.low, self.high = np.minimum(low, self.start), np.maximum(high, self.start)

    def rotations(self, coordinates: Coordinates) -> LocalRotations:
        swings = self._to_swings(coordinates)[0]
        return rot.multiply(self._middles, rot.from_swing_and_twist(np.c_[swings, coordinates[:, 2]]))

    def bases(self, coordinates: Coordinates) -> tuple[Bases, Bases]:
        """Returns each joint's local rotation matrix, and each coordinate's rotation axis in the parent's space."""
        swings, swing_jacobians = self._to_swings(coordinates)
        angle = np.maximum(np.hypot(swings[:, 0], swings[:, 1]), 1e-4)[:, None, None]
        skew = (swings @ _SKEW[:2]).reshape(-1, 3, 3)
        skew_squared, sine, versine = skew @ skew, np.sin(angle) / angle, (1 - np.cos(angle)) / angle**2
        # Rodrigues' formula gives the swing's matrix, and the Jacobian of the exponential map gives its axes.
        swung = self._middle_bases + self._middle_bases @ (sine * skew + versine * skew_squared)
        axes = self._middle_bases + self._middle_bases @ (versine * skew + (1 - sine) / angle**2 * skew_squared)
        axes[..., :2], axes[..., 2] = axes[..., :2] @ swing_jacobians, swung[..., 2]
        # The twist rotates the X and Y columns about Z.
        cosines, sines = np.cos(coordinates[:, 2:]), np.sin(coordinates[:, 2:])
        x, y = swung[..., 0], swung[..., 1]
        swung[..., 0], swung[..., 1] = x * cosines + y * sines, y * cosines - x * sines
        return swung, axes

    def _fraction_per_radian(self, swings: Table) -> Table:
        """Returns the fraction of its range that one radian is, for each swing on its present side of zero."""
        return np.asarray(np.where(swings < 0, *self._inverse_ends))

    def _to_swings(self, coordinates: Coordinates) -> tuple[Table, Table]:
        """Converts coordinates to the two swing angles, and also returns the 2×2 Jacobian of that conversion.

        Each swing shrinks as the other nears the end of its range, which rounds the corners of the rectangle.
        """
        swing_coordinates = coordinates[:, :2]
        per_radian = self._fraction_per_radian(swing_coordinates)
        fractions = swing_coordinates * per_radian
        steepness = self._rounding * fractions ** (SQUARENESS - 1)
        remaining = 1 - steepness * fractions
        factors = remaining[:, ::-1] ** (1 / SQUARENESS)
        swings = swing_coordinates * factors
        cross_terms = -swings * (steepness * per_radian / remaining)[:, ::-1]
        jacobians = np.stack([factors[:, 0], cross_terms[:, 0], cross_terms[:, 1], factors[:, 1]], -1)
        return swings, jacobians.reshape(-1, 2, 2)

    def _to_coordinates(self, angles: SwingTwists) -> Coordinates:
        """Converts swing and twist angles to coordinates. This inverts `_to_swings` by solving a quadratic."""
        powers = (angles[:, :2] * self._fraction_per_radian(angles[:, :2])) ** SQUARENESS
        linear_term = 2 + powers - powers[:, ::-1]
        stretched = np.clip((linear_term - np.sqrt(np.maximum(linear_term**2 - 8 * powers, 0))) / 2, 0, 1)
        factors = (1 - self._rounding * stretched[:, ::-1]) ** (1 / SQUARENESS)
        return np.column_stack([angles[:, :2] / factors, angles[:, 2]])
