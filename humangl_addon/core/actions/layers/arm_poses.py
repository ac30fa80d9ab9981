"""The poses with which an arm gets past obstacles, and the choice among them."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...anim.humanoid_poses import Degrees, from_degrees
from ...anim.pose import Pose
from ...ik.two_bone_ik import Limb
from ...math import rotations as rot
from ...math.arrays import Indices, LocalRotations, Scalars, Signal
from ...math.easing import ease
from ...world.body_hulls import BodyHulls
from ...world.collision import Obstacles
from ...world.limb_detours import cheapest_series

# The number 0 stands for the arm's own motion, and these poses have the numbers from 1.
ARM_POSES: tuple[dict[str, Degrees], ...] = (
    # Close to the side.
    {"UpperArm": (-4, -2, -14), "LowerArm": (-22, 0, 0), "Hand": (0, 4, 0)},
    # In front of the hips.
    {"UpperArm": (-16, 0, -48), "LowerArm": (-48, 0, -40), "Hand": (0, 0, 0)},
    # In the lap, with the elbow beside the body and in front of it.
    {"UpperArm": (0, -8, -58), "LowerArm": (-76, 0, -35), "Hand": (0, 0, 0)},
    {"UpperArm": (-18, 0, -62), "LowerArm": (-72, 0, -30), "Hand": (0, 0, 0)},
    # At the belly.
    {"UpperArm": (-12, -4, -62), "LowerArm": (-105, 0, -20), "Hand": (0, 0, 0)},
    # Over a table.
    {"UpperArm": (-45, -8, -48), "LowerArm": (-72, 0, -70), "Hand": (0, 0, 0)},
    # At the chest, with the elbow low and raised.
    {"UpperArm": (-20, 0, -45), "LowerArm": (-128, 0, -20), "Hand": (0, 0, 0)},
    {"UpperArm": (-58, 0, -60), "LowerArm": (-108, 0, -40), "Hand": (0, 0, 0)},
    # At the shoulder, from where the hand can go above a table or below it.
    {"UpperArm": (14, -10, -25), "LowerArm": (-128, 0, -20), "Hand": (0, 0, 0)},
    # High over a table.
    {"UpperArm": (-100, -6, -65), "LowerArm": (-85, 0, -40), "Hand": (0, 0, 0)},
    {"UpperArm": (-72, -6, -65), "LowerArm": (-70, 0, -50), "Hand": (0, 0, 0)},
    # With the elbow in front of the body, which makes the figure as narrow as its shoulders.
    {"UpperArm": (-38, 14, -30), "LowerArm": (-35, 0, -40), "Hand": (0, 0, 0)},
    {"UpperArm": (-50, 16, -30), "LowerArm": (-110, 0, -20), "Hand": (0, 0, 0)},
)
HOLDING_COST = 0.25  # per knot, for each radian away from the arm's own motion
CHANGING_COST = 1.0  # for each radian of change between two knots


@dataclass(frozen=True)
class ArmDetour:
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
        knot_rows, poses = np.indices((len(self.knots), len(ARM_POSES) + 1)).reshape(2, -1)
        frames = self.knots[knot_rows]
        turns = self._rotations(frames, poses).reshape(len(self.knots), len(ARM_POSES) + 1, -1, 4)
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
    return np.array([[pose[bone] for bone in bones] for pose in map(from_degrees, ARM_POSES)])


def _angles(first: LocalRotations, second: LocalRotations) -> Scalars:
    """Returns the sum of the angles between the bones of two arms."""
    return np.asarray(2 * np.arccos(np.minimum(np.abs(rot.dot(first, second)), 1)).sum(-1))
