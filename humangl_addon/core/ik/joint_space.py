"""Three numbers for each joint, in which its limits are a plain box.

They are the swing and the twist of `limits`, with the swing's rounded outline stretched out to a rectangle.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ..anim.pose import Pose
from ..body.limits import SQUARENESS
from ..math import rotations as rot
from ..math.arrays import Array, Bases, LocalRotations, SwingTwists, Table

# (joints, 3) radians.
Coordinates = Annotated[Array, "(joints, 3)"]

# A pose that is no further than this past a limit, in radians, is on it.
ON_THE_LIMIT = 1e-3
# With limits off. A swing of half a turn has no direction.
WIDEST = np.radians(175)
_MIRROR = np.array([1, -1, -1])
# Takes a vector to the matrix of its cross product.
_SKEW = -np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)


class JointSpace:
    """Of some joints of a pose. A joint that is past its limit may stay there, but goes no further."""

    def __init__(self, pose: Pose, parts: Sequence[str], limited: bool) -> None:
        middles, angles, ranges, rounded = [], [], [], []
        for part in parts:
            rotation, limit = pose.rotation(part), pose.body.limits.get(part)
            # Even with limits off, a hinge is a hinge.
            if limit and (limited or (0, 0) in (limit.x, limit.y)):
                sides = _MIRROR if limit.is_right else np.ones(3)
                middles.append(rot.mirrored(limit.middle) if limit.is_right else limit.middle)
                angles.append(limit.angles(rotation) * sides)
                reach = np.radians([limit.x, limit.y, limit.twist]) * sides[:, None]
                ranges.append(np.sort(reach if limited else np.sign(reach) * WIDEST))
                rounded.append(limited and limit.excess(rotation) < ON_THE_LIMIT)
            else:
                middles.append(rotation)
                angles.append(np.zeros(3))
                ranges.append(np.tile((-WIDEST, WIDEST), (3, 1)))
                rounded.append(False)
        self._middles = np.array(middles)
        self._middle_bases, self._rounding = rot.to_matrix(self._middles), np.array(rounded)[:, None] / 2
        low, high = np.moveaxis(np.array(ranges), -1, 0)
        self._inverse_ends = [np.divide(1, end, np.zeros_like(end), where=end != 0)[:, :2] for end in (low, high)]
        self.start = self._unrounded(np.array(angles))
        self.start = np.where(self._rounding > 0, np.clip(self.start, low, high), self.start)
        self.low, self.high = np.minimum(low, self.start), np.maximum(high, self.start)

    def rotations(self, coordinates: Coordinates) -> LocalRotations:
        swings = self._rounded(coordinates)[0]
        return rot.multiply(self._middles, rot.from_swing_and_twist(np.c_[swings, coordinates[:, 2]]))

    def bases(self, coordinates: Coordinates) -> tuple[Bases, Bases]:
        """Each joint's local rotation, and the axis that each of its numbers turns it about, as its parent sees it."""
        swings, slopes = self._rounded(coordinates)
        angle = np.maximum(np.hypot(swings[:, 0], swings[:, 1]), 1e-4)[:, None, None]
        skew = (swings @ _SKEW[:2]).reshape(-1, 3, 3)
        square, sine, versine = skew @ skew, np.sin(angle) / angle, (1 - np.cos(angle)) / angle**2
        swung = self._middle_bases + self._middle_bases @ (sine * skew + versine * square)
        axes = self._middle_bases + self._middle_bases @ (versine * skew + (1 - sine) / angle**2 * square)
        axes[..., :2], axes[..., 2] = axes[..., :2] @ slopes, swung[..., 2]
        cosines, sines = np.cos(coordinates[:, 2:]), np.sin(coordinates[:, 2:])
        x, y = swung[..., 0], swung[..., 1]
        swung[..., 0], swung[..., 1] = x * cosines + y * sines, y * cosines - x * sines
        return swung, axes

    def _per_radian(self, swings: Table) -> Table:
        return np.asarray(np.where(swings < 0, *self._inverse_ends))

    def _rounded(self, coordinates: Coordinates) -> tuple[Table, Table]:
        """The two swings, and how they change with the two numbers. Each shrinks as the other nears its end."""
        numbers = coordinates[:, :2]
        per_radian = self._per_radian(numbers)
        used = numbers * per_radian
        steepness = self._rounding * used ** (SQUARENESS - 1)
        left = 1 - steepness * used
        factors = left[:, ::-1] ** (1 / SQUARENESS)
        swings = numbers * factors
        across = -swings * (steepness * per_radian / left)[:, ::-1]
        return swings, np.stack([factors[:, 0], across[:, 0], across[:, 1], factors[:, 1]], -1).reshape(-1, 2, 2)

    def _unrounded(self, angles: SwingTwists) -> Coordinates:
        powers = (angles[:, :2] * self._per_radian(angles[:, :2])) ** SQUARENESS
        middle = 2 + powers - powers[:, ::-1]
        stretched = np.clip((middle - np.sqrt(np.maximum(middle**2 - 8 * powers, 0))) / 2, 0, 1)
        return np.column_stack(
            [angles[:, :2] / (1 - self._rounding * stretched[:, ::-1]) ** (1 / SQUARENESS), angles[:, 2]]
        )
