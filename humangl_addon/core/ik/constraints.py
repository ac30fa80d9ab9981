"""The conditions that whole-body IK must not break. Each one measures gaps, which must stay at or above zero.

Lengths in this module are for a figure of the standard height.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..body.humanoid import ARMS
from ..math import rotations as rot
from ..math.arrays import Mask, Scalars, Table
from .linkage import Linkage, LinkageState

# This converts an error of orientation to an equally important error of position.
METRES_PER_RADIAN = 0.2
# A part is checked against the floor when it is this near to it.
FLOOR_MARGIN = 0.08  # metres
# These point straight up and slightly to each side, so that a flat part is supported at its corners.
UP_DIRECTIONS = np.array([(0, 0, 1), (0.2, 0.2, 1), (0.2, -0.2, 1), (-0.2, 0.2, 1), (-0.2, -0.2, 1)])
# An arm that is beside the trunk may swing inwards by this much.
MAX_INWARD_SWING = 0.24  # sine of the angle
# An arm counts as beside the trunk until it swings forwards by this much.
BESIDE_TRUNK_MARGIN = 0.03  # sine of the angle
# An arm that is in front of the trunk or above the shoulder may swing further inwards.
INWARD_SWING_GAIN = 3  # inward sine per forward or upward sine


class Gaps(NamedTuple):
    sizes: Scalars
    # (gaps, unknowns): how each gap changes with each unknown.
    gradients: Table
    # A gap that is negative by less than this does not count as a violation.
    tolerances: Scalars | float = 0.0

    @property
    def violation(self) -> float:
        return float(-(self.sizes + self.tolerances).min(initial=0))


class Constraint(Protocol):
    @property
    def max_move(self) -> float:
        """No part may move further than this in one step of the solver."""

    def gaps(self, placed: LinkageState, free: Mask) -> Gaps:
        """`free` marks the unknowns that may change. A gap that none of them can change is left out."""


@dataclass(frozen=True)
class Floor:
    """Keeps each joint's part above its own height."""

    linkage: Linkage
    heights: Scalars
    max_move: float = np.inf

    def gaps(self, placed: LinkageState, free: Mask) -> Gaps:
        linkage = self.linkage
        is_near = linkage.lowest_heights(placed) < self.heights + FLOOR_MARGIN
        (near,) = np.nonzero(is_near & linkage.can_move(free))
        if not len(near):
            return Gaps(np.zeros(0), np.zeros((0, len(free))))
        hulls = linkage.hulls[near] @ placed.joints[near, :3].swapaxes(1, 2)
        lowest = (hulls @ UP_DIRECTIONS.T).argmin(1)
        points = np.take_along_axis(hulls, lowest[..., None], 1).reshape(-1, 3)
        joints = np.repeat(near, len(UP_DIRECTIONS))
        gradients = linkage.gradients_along(placed, linkage.movers[joints], points, np.tile(rot.Z, (len(points), 1)))
        return Gaps(points[:, 2] - self.heights[joints], gradients)


@dataclass(frozen=True)
class Balance:
    """Keeps the centre of mass over the feet."""

    linkage: Linkage
    # (sides, 3): the centre of mass stays where x·a + y·b + c ≥ 0 for each row.
    support: Table
    # Only these unknowns move for the sake of the balance.
    helpers: Mask
    max_move: float = np.inf

    def gaps(self, placed: LinkageState, _free: Mask) -> Gaps:
        (centre, jacobian), inwards = self.linkage.centre_of_mass(placed), self.support[:, :2]
        return Gaps(inwards @ centre[:2] + self.support[:, 2], inwards @ jacobian[:2] * self.helpers)


class ShoulderRange:
    """The shoulder's limit lets the arm cross the body, but a real arm can do that only in front or overhead."""

    max_move = np.inf

    def __init__(self, linkage: Linkage) -> None:
        self._linkage = linkage
        self._min_clearances = np.minimum(self._clearances(linkage.first)[0], 0)

    def gaps(self, placed: LinkageState, _free: Mask) -> Gaps:
        clearances, gradients = self._clearances(placed)
        return Gaps(METRES_PER_RADIAN * (clearances - self._min_clearances), METRES_PER_RADIAN * gradients)

    def _clearances(self, placed: LinkageState) -> tuple[Scalars, Table]:
        linkage = self._linkage
        clearances, gradients = np.zeros(2), np.zeros((2, len(linkage.start)))
        for row, arm in enumerate(ARMS):
            joint = linkage.index[arm.upper]
            socket, arm_direction = placed.turns[linkage.parents[joint]], -placed.turns[joint, :, 2]
            _, back, up = in_socket = arm_direction @ socket
            is_in_front, is_raised = back < -BESIDE_TRUNK_MARGIN, up > 0
            outwards = np.array([arm.side.sign, -INWARD_SWING_GAIN * is_in_front, INWARD_SWING_GAIN * is_raised])
            clearances[row] = MAX_INWARD_SWING + outwards @ (in_socket + np.array([0, BESIDE_TRUNK_MARGIN, 0]))
            gradients[row, 3 * joint : 3 * joint + 3] = placed.axes[joint] @ rot.cross(arm_direction, socket @ outwards)
        return clearances, gradients
