"""Two-bone inverse kinematics: computes the rotations that bring a wrist or an ankle to a target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anim import pose_defaults
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import ARMS, CHAINS, COLLARBONES, LEGS, Chain
from ..body.limits import Limit
from ..math import rotations as rot
from ..math.arrays import (
    Angles,
    ArrayLike,
    Bases,
    LocalRotations,
    LocalVectors,
    ModelMatrices,
    ModelRotations,
    ModelVectors,
    Scalars,
)

# In the search for a swivel, one radian past a joint limit costs as much as this much swivel.
LIMIT_PENALTY = 3000  # radians of swivel
# The search tries the whole circle in coarse steps, and then refines twice around the best angle.
COARSE_SWIVEL_STEPS = 360  # steps per half turn
SWIVEL_REFINEMENT = 20  # fine steps per coarser step
COLLARBONE_ITERATIONS = 2
BEND_TABLE_SIZE = 256  # rows


@dataclass(frozen=True)
class Limb:
    """An arm or a leg of a skeleton. If it has no hand or foot, the end of the lower box is its wrist or ankle."""

    skeleton: Skeleton
    chain: Chain

    @property
    def upper(self) -> str:
        return self.chain.upper

    @property
    def lower(self) -> str:
        return self.chain.lower

    @property
    def end(self) -> str:
        return self.chain.end

    @property
    def has_end(self) -> bool:
        return self.end in self.skeleton.body.parts

    @property
    def last(self) -> str:
        return self.end if self.has_end else self.lower

    @cached_property
    def extremity(self) -> tuple[str, ...]:
        """The last part with its fingers or toes."""
        return self.skeleton.body.branch(self.last)

    def limit(self, part: str) -> Limit:
        return self.skeleton.body.limits[part]

    @cached_property
    def tip(self) -> LocalVectors:
        """The wrist or ankle, in the lower joint's space."""
        if self.has_end:
            return self.skeleton.offset(self.end)
        return np.asarray((self.skeleton.box(self.lower) @ (0, 0, -0.5, 1))[..., :3])

    def position(self, pose: Pose) -> ModelVectors:
        lower = self.skeleton.joint(pose, self.lower)
        return np.asarray(rot.transform(lower[..., :3, :3], self.tip) + lower[..., :3, 3])

    def span(self, bend: Angles, twist: Angles | float = 0.0, side_bend: Angles | float = 0.0) -> LocalVectors:
        """Returns the vector from the upper joint to the tip, before the upper joint's rotation is applied."""
        lower, skeleton = _hinge_rotation(bend, twist, side_bend), self.skeleton
        reach = skeleton.offset(self.lower) + rot.rotate(lower, skeleton.scale(self.lower) * self.tip)
        return np.asarray(skeleton.scale(self.upper) * reach)

    @cached_property
    def length(self) -> float:
        return float(rot.length(self.span(np.zeros(()))))

    def socket(self, pose: Pose) -> ModelMatrices:
        """Returns the model-space matrix of the limb's parent joint."""
        parent = self.skeleton.body.parts[self.upper].parent
        assert parent
        return self.skeleton.joint(pose, parent)

    def to_local(self, pose: Pose, targets: ModelVectors) -> LocalVectors:
        """Converts targets to the parent joint's space, relative to the upper joint. This removes scale and shear."""
        socket = self.socket(pose)
        inside = rot.transform(invert_bases(socket[..., :3, :3]), targets - socket[..., :3, 3])
        return np.asarray(inside - self.skeleton.offset(self.upper))

    def solve(
        self, pose: Pose, targets: ModelVectors, swivel: Angles | float = 0.0, limited: bool = True
    ) -> dict[str, LocalRotations]:
        """Returns the rotations of the upper and the lower joint that reach the targets. It does not clamp them.

        The knee or elbow keeps the direction that it has in `pose`, rotated by `swivel`. If `limited` is false, it also
        keeps any sideways bend, which captured motion may have.
        """
        limit, goal = self.limit(self.upper), self.to_local(pose, targets)
        bend_before, side_bend, twist = np.moveaxis(rot.swing_and_twist(pose.rotation(self.lower)), -1, 0)
        bend = self.bend_for(rot.length(goal), float(np.mean(twist)), limited)
        side_bend_before = side_bend * (not limited)
        side_bend = np.clip(side_bend_before, -np.abs(bend), np.abs(bend))
        bend = np.copysign(np.sqrt(bend**2 - side_bend**2), bend)
        # The limb is aimed as one straight rod from the upper joint to the tip. The rod keeps its twist.
        rod_before = rot.multiply(
            pose.rotation(self.upper), rot.between(-rot.Z, self.span(bend_before, twist, side_bend_before))
        )
        twist_only = limit.rotations(limit.angles(rod_before) * (0, 0, 1))
        rod = rot.multiply(rot.between(rot.rotate(twist_only, -rot.Z), goal), twist_only, rot.about(rot.Z, swivel))
        return {
            self.upper: rot.multiply(rod, rot.between(self.span(bend, twist, side_bend), -rot.Z)),
            self.lower: _hinge_rotation(bend, twist, side_bend),
        }

    def placed(
        self, pose: Pose, targets: ModelVectors, orientation: ModelRotations | None = None, amount: ArrayLike = 1.0
    ) -> Pose:
        """Moves the wrist or ankle towards the targets by the fraction `amount`, ignoring the joint limits.

        The hand or foot rotates towards `orientation` by the same fraction. By default it keeps its orientation.
        """
        if np.ndim(amount) or amount != 1:
            now = self.position(pose)
            targets = now + (targets - now) * np.asarray(amount)[..., None]
        bent = pose.changed(self.solve(pose, targets, limited=False))
        if not self.has_end:
            return bent
        kept = self.skeleton.orientation(pose, self.end)
        wanted = kept if orientation is None else rot.blend(kept, orientation, amount)
        return bent.changed({self.end: self.end_rotation_for(bent, wanted)})

    def end_transform(self, pose: Pose) -> tuple[ModelVectors, ModelRotations]:
        """Returns the position of the wrist or ankle, and the orientation of the hand or foot."""
        return self.position(pose), self.skeleton.orientation(pose, self.last)

    def reach(self, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
        """Reaches for a target in one pose. The limb swivels only as its limits need, and a foot keeps its tilt."""
        reached = self._reach_once(pose, target, limited)
        # The collarbone follows the arm and so moves the shoulder joint. The arm is then solved again.
        for _ in range(COLLARBONE_ITERATIONS if self.skeleton.body.parts[self.upper].parent in COLLARBONES else 0):
            reached = self._reach_once(
                pose_defaults.with_collarbone_following(reached, pose, self.chain), target, limited
            )
        return reached

    def _reach_once(self, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
        swivel, step = 0.0, np.pi / COARSE_SWIVEL_STEPS
        for count in (COARSE_SWIVEL_STEPS, SWIVEL_REFINEMENT, SWIVEL_REFINEMENT) if limited else ():
            swivels = swivel + step * np.arange(-count, count + 1)
            excess = self.limit(self.upper).excess(self.solve(pose, target, swivels)[self.upper])
            costs = LIMIT_PENALTY * excess + np.abs(swivels)
            swivel, step = swivels[np.argmin(costs)], step / SWIVEL_REFINEMENT
        rotations = self.solve(pose, target, swivel, limited)
        if self.has_end and self.chain.is_leg:
            tilt = self.skeleton.orientation(pose, self.end)
            rotations[self.end] = self.end_rotation_for(pose.changed(rotations), tilt)
        return pose.changed(rotations).clamped(rotations if limited else ())

    def end_rotation_for(self, pose: Pose, orientation: ModelRotations) -> LocalRotations:
        """Returns the local rotation that gives the hand or foot this model-space orientation."""
        return rot.multiply(rot.inverse(self.skeleton.orientation(pose, self.lower)), orientation)

    def bend_for(self, distances: Scalars, twist: float, limited: bool) -> Angles:
        """Returns the bend of the knee or elbow at which the limb spans each distance.

        It uses a lookup table, because a non-uniform scale has no closed form. The result is exact for a uniform scale.
        """
        max_bend = np.radians(sum(self.limit(self.lower).x))
        bends = np.linspace(0, max_bend if limited else np.copysign(np.pi, max_bend), BEND_TABLE_SIZE)
        return _bend_from_table(distances, bends, rot.length(self.span(bends, twist)) ** 2)


def _bend_from_table(distances: Scalars, bends: Angles, squared_spans: Scalars) -> Angles:
    """Interpolates the bend for each distance. `squared_spans` has the limb's squared span for each of `bends`."""
    longest, max_bend = squared_spans.argmax(), bends[-1]
    bends, squared_spans = bends[longest:], np.minimum.accumulate(squared_spans[longest:])
    cosines = np.interp(distances**2, squared_spans[::-1], np.cos(bends - bends[0])[::-1])
    return np.asarray(bends[0] + np.copysign(np.arccos(cosines), max_bend))


def _hinge_rotation(bend: Angles, twist: Angles | float, side_bend: Angles | float) -> LocalRotations:
    return rot.from_swing_and_twist(np.stack(np.broadcast_arrays(bend, side_bend, twist), axis=-1))


def invert_bases(bases: Bases) -> Bases:
    """Inverts the matrices. It uses the much slower `pinv` only if a zero scale has made one singular."""
    try:
        return np.linalg.inv(bases)
    except np.linalg.LinAlgError:
        return np.linalg.pinv(bases)


def limb_ending_in(skeleton: Skeleton, part: str) -> Limb | None:
    limbs = (Limb(skeleton, chain) for chain in CHAINS)
    return next((limb for limb in limbs if part in (limb.end, limb.last)), None)


def arms(skeleton: Skeleton) -> tuple[Limb, Limb]:
    return Limb(skeleton, ARMS[0]), Limb(skeleton, ARMS[1])


def legs(skeleton: Skeleton) -> tuple[Limb, Limb]:
    return Limb(skeleton, LEGS[0]), Limb(skeleton, LEGS[1])
