"""Two-bone inverse kinematics: the turns that bring a wrist or an ankle to a point."""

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

# When the elbow is placed, a radian past a limit costs as much as this many radians of swivel.
STRICTNESS = 3000
COLLARBONE_ROUNDS = 2


@dataclass(frozen=True)
class Limb:
    """Where the body has no hand or foot, the end of the lower box stands for it."""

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

    def span(self, bend: Angles, twist: Angles | float = 0.0, aside: Angles | float = 0.0) -> LocalVectors:
        """From the upper joint to the tip, before the upper joint turns."""
        lower, skeleton = _hinged(bend, twist, aside), self.skeleton
        reach = skeleton.offset(self.lower) + rot.rotate(lower, skeleton.scale(self.lower) * self.tip)
        return np.asarray(skeleton.scale(self.upper) * reach)

    @cached_property
    def length(self) -> float:
        return float(rot.length(self.span(np.zeros(()))))

    def socket(self, pose: Pose) -> ModelMatrices:
        """The joint that the limb hangs from."""
        parent = self.skeleton.body.parts[self.upper].parent
        assert parent
        return self.skeleton.joint(pose, parent)

    def to_local(self, pose: Pose, targets: ModelVectors) -> LocalVectors:
        """As seen from the upper joint, before it turns. Scale and shear drop out."""
        socket = self.socket(pose)
        inside = rot.transform(invert_bases(socket[..., :3, :3]), targets - socket[..., :3, 3])
        return np.asarray(inside - self.skeleton.offset(self.upper))

    def solve(
        self, pose: Pose, targets: ModelVectors, swivel: Angles | float = 0.0, limited: bool = True
    ) -> dict[str, LocalRotations]:
        """The knee or elbow keeps the side that it points to in `pose`, turned by `swivel`. Nothing is clamped.

        Unless `limited`, it also keeps what it was bent out of its plane, as an actor's may be.
        """
        limit, goal = self.limit(self.upper), self.to_local(pose, targets)
        bend_before, aside, twist = np.moveaxis(rot.swing_and_twist(pose.rotation(self.lower)), -1, 0)
        bend = self.bend_for(rot.length(goal), float(np.mean(twist)), limited)
        aside_before = aside * (not limited)
        aside = np.clip(aside_before, -np.abs(bend), np.abs(bend))
        bend = np.copysign(np.sqrt(bend**2 - aside**2), bend)
        # Think of the limb as one straight rod to its tip. The rod keeps its twist.
        rod_before = rot.multiply(
            pose.rotation(self.upper), rot.between(-rot.Z, self.span(bend_before, twist, aside_before))
        )
        middle = limit.rotations(limit.angles(rod_before) * (0, 0, 1))
        rod = rot.multiply(rot.between(rot.rotate(middle, -rot.Z), goal), middle, rot.about(rot.Z, swivel))
        return {
            self.upper: rot.multiply(rod, rot.between(self.span(bend, twist, aside), -rot.Z)),
            self.lower: _hinged(bend, twist, aside),
        }

    def placed(
        self, pose: Pose, targets: ModelVectors, orientation: ModelRotations | None = None, amount: ArrayLike = 1.0
    ) -> Pose:
        """Moves the wrist or ankle that much of the way to the targets, with no limits.

        The hand or foot turns as far towards `orientation`, or else keeps the one that it has.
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
        """The position of the wrist or ankle, and the orientation of the hand or foot."""
        return self.position(pose), self.skeleton.orientation(pose, self.last)

    def reach(self, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
        """For one frame. It swivels no more than the limits demand, and a foot keeps its tilt."""
        reached = self._reached(pose, target, limited)
        # A collarbone that follows the arm moves its socket, so it takes a few rounds.
        for _ in range(COLLARBONE_ROUNDS if self.skeleton.body.parts[self.upper].parent in COLLARBONES else 0):
            reached = self._reached(pose_defaults.with_collarbone_following(reached, pose, self.chain), target, limited)
        return reached

    def _reached(self, pose: Pose, target: ModelVectors, limited: bool) -> Pose:
        swivel, step = 0.0, np.pi / 360
        for count in (360, 20, 20) if limited else ():
            swivels = swivel + step * np.arange(-count, count + 1)
            excess = self.limit(self.upper).excess(self.solve(pose, target, swivels)[self.upper])
            swivel, step = swivels[np.argmin(STRICTNESS * excess + np.abs(swivels))], step / 20
        rotations = self.solve(pose, target, swivel, limited)
        if self.has_end and self.chain.is_leg:
            tilt = self.skeleton.orientation(pose, self.end)
            rotations[self.end] = self.end_rotation_for(pose.changed(rotations), tilt)
        return pose.changed(rotations).clamped(rotations if limited else ())

    def end_rotation_for(self, pose: Pose, orientation: ModelRotations) -> LocalRotations:
        """What gives the hand or foot this orientation."""
        return rot.multiply(rot.inverse(self.skeleton.orientation(pose, self.lower)), orientation)

    def bend_for(self, distances: Scalars, twist: float, limited: bool) -> Angles:
        """From a table, since an uneven scale leaves no closed form. It is exact for an even one."""
        most = np.radians(sum(self.limit(self.lower).x))
        bends = np.linspace(0, most if limited else np.copysign(np.pi, most), 256)
        return _looked_up(distances, bends, rot.length(self.span(bends, twist)) ** 2)


def _looked_up(distances: Scalars, bends: Angles, squares: Scalars) -> Angles:
    """`squares` has the square of the limb's span for each of `bends`."""
    longest, most = squares.argmax(), bends[-1]
    bends, squares = bends[longest:], np.minimum.accumulate(squares[longest:])
    cosines = np.interp(distances**2, squares[::-1], np.cos(bends - bends[0])[::-1])
    return np.asarray(bends[0] + np.copysign(np.arccos(cosines), most))


def _hinged(bend: Angles, twist: Angles | float, aside: Angles | float) -> LocalRotations:
    return rot.from_swing_and_twist(np.stack(np.broadcast_arrays(bend, aside, twist), axis=-1))


def invert_bases(bases: Bases) -> Bases:
    """Many times as fast as `pinv`, which only a basis that a zero scale has flattened needs."""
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
