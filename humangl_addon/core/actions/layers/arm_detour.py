"""Chooses the poses with which an arm gets past obstacles."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...anim.humanoid_poses import from_degrees
from ...anim.pose import Pose
from ...ik.two_bone_ik import Limb
from ...math import rotations as rot
from ...math.arrays import Indices, LocalRotations, Scalars, Signal
from ...math.easing import ease
from ...pose.pose_groups.in_between_poses import AVOIDING_ARMS
from ...world.body_hulls import BodyHulls
from ...world.collision import Obstacles
from ...world.limb_detours import cheapest_series

HOLDING_COST = 0.25  # per knot, for each radian away from the arm's own motion
CHANGING_COST = 1.0  # for each radian of change between two knots


@dataclass(frozen=True)
class ArmDetour:
    """The option 0 is the arm's own motion, and the options from 1 are the poses in `AVOIDING_ARMS`."""

    hulls: BodyHulls
    obstacles: Obstacles
    clip: Pose
    arm: Limb
    # This is 0 on the frames that must not change.
    weights: Signal
    # These are frames of the clip, and include its first and its last.
    knots: Indices

    def best(self, is_free_at_start: bool, is_free_at_end: bool) -> Pose:
        """Returns the clip with the detour. At an end that is not free, the arm keeps its own motion."""
        knot_rows, poses = np.indices((len(self.knots), len(AVOIDING_ARMS) + 1)).reshape(2, -1)
        frames = self.knots[knot_rows]
        turns = self._rotations(frames, poses).reshape(len(self.knots), len(AVOIDING_ARMS) + 1, -1, 4)
        knot_costs = HOLDING_COST * _angles(turns, turns[:, :1])
        knot_costs[[0, -1], 1:] += np.where([[is_free_at_start], [is_free_at_end]], 0, np.inf)
        blend_costs = CHANGING_COST * _angles(turns[1:, :, None], turns[1:, None])
        series, frames = (
            cheapest_series(knot_costs, blend_costs, self._depths_at),
            np.arange(self.clip.frame_count),
        )
        before = np.minimum(np.searchsorted(self.knots, frames, "right") - 1, len(self.knots) - 2)
        shares = ease(frames, self.knots[before], self.knots[before + 1])
        return self._blended(frames, series[before], series[before + 1], shares)

    @cached_property
    def _bones(self) -> tuple[str, ...]:
        return tuple(bone for bone in self.arm.chain.bones if bone in self.clip.body.parts)

    def _rotations(self, frames: Indices, poses: Indices) -> LocalRotations:
        """Returns the (frames, bones, 4) rotations of the arm, which has one of the poses on each frame."""
        own = self.clip.rotations[frames[:, None], [self.clip.body.index[bone] for bone in self._bones]]
        amounts = self.weights[frames] * (poses > 0)
        return rot.blend(own, _pose_rotations(self._bones)[poses - 1], amounts[:, None])

    def _blended(self, frames: Indices, first: Indices, second: Indices, shares: Scalars) -> Pose:
        turns = rot.blend(self._rotations(frames, first), self._rotations(frames, second), shares[:, None])
        return self.clip.frames(frames).changed(dict(zip(self._bones, turns.swapaxes(0, 1)))).clamped(self._bones)

    def _depths_at(self, times: Scalars, first: Indices, second: Indices) -> Scalars:
        frames = np.round(np.interp(times, np.arange(len(self.knots)), self.knots)).astype(int)
        blended = self._blended(frames, first, second, ease(times % 1))
        return self.hulls.penetration(self.obstacles, blended, self._bones).depths


@cache
def _pose_rotations(bones: tuple[str, ...]) -> LocalRotations:
    return np.array([[pose[bone] for bone in bones] for pose in map(from_degrees, AVOIDING_ARMS)])


def _angles(first: LocalRotations, second: LocalRotations) -> Scalars:
    """Returns the sum of the angles between the bones of two arms."""
    return np.asarray(2 * np.arccos(np.minimum(np.abs(rot.dot(first, second)), 1)).sum(-1))
