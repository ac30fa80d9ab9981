"""Two-bone inverse kinematics: the turns that bring a wrist or an ankle to a point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body.limits import Limit, limit_of
from ..math import rotations as rot
from ..math.arrays import Array
from .skeleton import Pose, Skeleton

ENDS = ("leftHand", "rightHand", "leftFoot", "rightFoot")
# When the elbow is placed, a radian past a limit costs as much as this many radians of swivel.
STRICTNESS = 3000


@dataclass(frozen=True)
class Limb:
    skeleton: Skeleton
    # One of ENDS. Where the body lacks that part, the end of the lower box stands for it.
    end: str

    @property
    def upper(self) -> str:
        return self.end.replace("Hand", "UpperArm").replace("Foot", "UpperLeg")

    @property
    def lower(self) -> str:
        return self.upper.replace("Upper", "Lower")

    @property
    def has_end(self) -> bool:
        return self.end in self.skeleton.body.parts

    @property
    def last(self) -> str:
        return self.end if self.has_end else self.lower

    def limit(self, name: str) -> Limit:
        limit = limit_of(self.skeleton.body, name)
        assert limit
        return limit

    @cached_property
    def tip(self) -> Array:
        """The wrist or ankle, in the lower joint's space."""
        if self.has_end:
            return self.skeleton.offsets[self.end]
        return np.asarray((self.skeleton.boxes[self.lower] @ (0, 0, -0.5, 1))[:3])

    def position(self, pose: Pose) -> Array:
        return rot.transform(self.skeleton.joints(pose, [self.lower])[self.lower], (*self.tip, 1))[..., :3]

    def span(self, bend: Array, twist: Array | float = 0.0) -> Array:
        """From the upper joint to the tip, before the upper joint turns."""
        lower = rot.multiply(rot.about(rot.X, bend), rot.about(rot.Z, twist))
        scales = self.skeleton.scales
        reach = self.skeleton.offsets[self.lower] + rot.rotate(lower, scales[self.lower] * self.tip)
        return np.asarray(scales[self.upper] * reach)

    @cached_property
    def length(self) -> float:
        return float(rot.length(self.span(np.zeros(()))))

    def local(self, pose: Pose, targets: Array) -> Array:
        """Points of the root's space as seen from the upper joint, before it turns. Scale and shear drop out."""
        parent = self.skeleton.body.parts[self.upper].parent
        assert parent
        frame = self.skeleton.joints(pose, [parent])[parent]
        inside = rot.transform(np.linalg.pinv(frame[..., :3, :3]), targets - frame[..., :3, 3])
        return np.asarray(inside - self.skeleton.offsets[self.upper])

    def solve(self, pose: Pose, targets: Array, swivel: Array | float = 0.0, limited: bool = True) -> dict[str, Array]:
        """The knee or elbow keeps the side that it points to in `pose`, turned by `swivel`. Nothing is clamped."""
        limit, goal = self.limit(self.upper), self.local(pose, targets)
        bend_before, _, twist = np.moveaxis(rot.swing_and_twist(pose.rotations[self.lower]), -1, 0)
        bend = self._bend(rot.length(goal), float(np.mean(twist)), limited)
        # Think of the limb as one straight rod to its tip. The rod keeps its twist.
        rod_before = rot.multiply(pose.rotations[self.upper], rot.between(-rot.Z, self.span(bend_before, twist)))
        middle = limit.rotations(limit.angles(rod_before) * (0, 0, 1))
        rod = rot.multiply(rot.between(rot.rotate(middle, -rot.Z), goal), middle, rot.about(rot.Z, swivel))
        return {
            self.upper: rot.multiply(rod, rot.between(self.span(bend, twist), -rot.Z)),
            self.lower: rot.multiply(rot.about(rot.X, bend), rot.about(rot.Z, twist)),
        }

    def reach(self, pose: Pose, target: Array, limited: bool) -> Pose:
        """For one frame. It swivels no more than the limits demand, and a foot keeps its tilt."""
        swivel, step = 0.0, np.pi / 360
        for count in (360, 20, 20) if limited else ():
            swivels = swivel + step * np.arange(-count, count + 1)
            excess = self.limit(self.upper).excess(self.solve(pose, target, swivels)[self.upper])
            swivel, step = swivels[np.argmin(STRICTNESS * excess + np.abs(swivels))], step / 20
        rotations = self.solve(pose, target, swivel, limited)
        if self.has_end and self.end.endswith("Foot"):
            rotations[self.end] = self.keeping(pose.changed(rotations), self.skeleton.orientation(pose, self.end))
        return pose.changed({n: self.limit(n).clamp(q) for n, q in rotations.items()} if limited else rotations)

    def keeping(self, pose: Pose, orientation: Array) -> Array:
        """The rotation that gives the hand or foot this orientation."""
        return rot.multiply(rot.inverse(self.skeleton.orientation(pose, self.lower)), orientation)

    def _bend(self, distances: Array, twist: float, limited: bool) -> Array:
        """From a table, since an uneven scale leaves no closed form. It is exact for an even one."""
        most = np.radians(sum(self.limit(self.lower).x))
        bends = np.linspace(0, most if limited else np.copysign(np.pi, most), 256)
        squares = rot.length(self.span(bends, twist)) ** 2
        bends, squares = bends[squares.argmax() :], np.minimum.accumulate(squares[squares.argmax() :])
        cosines = np.interp(distances**2, squares[::-1], np.cos(bends - bends[0])[::-1])
        return np.asarray(bends[0] + np.copysign(np.arccos(cosines), most))


def end_for(skeleton: Skeleton, part: str) -> str | None:
    """The limb that this part is the last of."""
    return next((end for end in ENDS if part in (end, Limb(skeleton, end).last)), None)


def legs(skeleton: Skeleton) -> tuple[Limb, Limb]:
    return Limb(skeleton, "leftFoot"), Limb(skeleton, "rightFoot")
