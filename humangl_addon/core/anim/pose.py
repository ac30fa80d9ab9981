"""The Pose class, which holds both single poses and clips. A clip is a pose with a frame axis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..body.body import Body
from ..math import rotations as rot
from ..math.arrays import Indices, LocalRotations, Mask, ModelVectors, Scales, Signal
from ..math.headings import heading_of


@dataclass(frozen=True)
class Pose:
    """Any leading axes are frames, or candidates in a search. The fields' leading axes broadcast together."""

    body: Body
    # (..., joints, 4)
    rotations: LocalRotations
    # (..., 3): the offset of the root joint from its rest position.
    shift: ModelVectors = field(default_factory=lambda: np.zeros(3))
    # (..., joints, 3): set only if the clip animates the scales. Otherwise the skeleton's scales apply.
    scales: Scales | None = None

    @classmethod
    def rest(cls, body: Body) -> "Pose":
        return cls(body, np.tile(rot.IDENTITY, (len(body.table), 1)))

    @classmethod
    def stacked(cls, poses: Sequence["Pose"]) -> "Pose":
        """Makes a clip that has these poses as its frames."""
        return cls(poses[0].body, np.array([p.rotations for p in poses]), np.array([p.shift for p in poses]))

    @classmethod
    def joined(cls, clips: Sequence["Pose"]) -> "Pose":
        """Concatenates the clips in time."""
        rotations = [np.broadcast_to(c.rotations, (len(c.shift), *c.rotations.shape[-2:])) for c in clips]
        return cls(clips[0].body, np.concatenate(rotations), np.concatenate([clip.shift for clip in clips]))

    @property
    def frame_count(self) -> int:
        return len(self.rotations)

    def frames(self, chosen: int | slice | Mask | Indices) -> "Pose":
        scales = None if self.scales is None else self.scales[chosen]
        return Pose(self.body, self.rotations[chosen], self.shift[chosen], scales)

    def with_frames(self, chosen: slice | Mask | Indices, others: "Pose") -> "Pose":
        rotations, shift = self.rotations.copy(order="K"), self.shift.copy()
        rotations[chosen], shift[chosen] = others.rotations, others.shift
        return Pose(self.body, rotations, shift, self.scales)

    def between(self, before: Indices, after: Indices, share: Signal) -> "Pose":
        """Interpolates from each frame in `before` to the matching frame in `after`, by the fraction `share`."""
        shift = self.shift[before] + (self.shift[after] - self.shift[before]) * share[:, None]
        return Pose(self.body, rot.blend(self.rotations[before], self.rotations[after], share[:, None]), shift)

    def sampled(self, frames: Signal) -> "Pose":
        """Samples a clip of two or more frames at fractional frames. Past its ends, it extrapolates."""
        before = np.clip(np.floor(frames).astype(int), 0, self.frame_count - 2)
        return self.between(before, before + 1, frames - before)

    def rotation(self, part: str) -> LocalRotations:
        return self.rotations[..., self.body.index[part], :]

    def changed(self, rotations: Mapping[str, LocalRotations]) -> "Pose":
        """Returns a copy in which these parts have new rotations."""
        frames = np.broadcast_shapes(self.rotations.shape[:-2], *(q.shape[:-1] for q in rotations.values()))
        # Each joint's frames lie together in memory, since most work is on one joint at a time.
        changed = np.moveaxis(np.empty((len(self.body.table), *frames, 4)), 0, -2)
        changed[...] = self.rotations
        for part, rotation in rotations.items():
            changed[..., self.body.index[part], :] = rotation
        return Pose(self.body, changed, self.shift, self.scales)

    def moved(self, by: ModelVectors) -> "Pose":
        return Pose(self.body, self.rotations, self.shift + by, self.scales)

    def clamped(self, parts: Iterable[str] | None = None) -> "Pose":
        """Returns the pose with these joints, or all joints, clamped to their limits."""
        limits = self.body.limits
        names = limits if parts is None else filter(limits.__contains__, parts)
        return self.changed({name: limits[name].clamp(self.rotation(name)) for name in names})

    def heading(self) -> float:
        """Returns the heading of the hips. A lying body heads towards its feet, or its head if it is face down."""
        _, back, up = rot.to_matrix(self.rotation(self.body.top)).T
        is_lying = abs(up[2]) < 0.5
        if is_lying:
            back = -up if back[2] > 0.5 else up
        return float(heading_of(-back))

    def turned(self, angle: float) -> "Pose":
        """Returns the pose rotated about the vertical axis through the hips."""
        top = self.body.top
        return self.changed({top: rot.multiply(rot.about(rot.Z, angle), self.rotation(top))})
