"""A recorded skeleton, from a file or from an armature, in its own units and axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..math.arrays import Indices, Signal, WorldRotations, WorldVectors

MOST_JOINTS, MOST_DEPTH = 1000, 100


@dataclass(frozen=True)
class Frames:
    """In the world, by frame and then by joint."""

    positions: WorldVectors
    rotations: WorldRotations


@dataclass(frozen=True)
class Capture:
    names: list[str]
    # Parents come first, and a root has −1.
    parents: list[int]
    # The tip of a last bone, which is no joint of its own.
    is_tip: list[bool]
    frame_time: float
    frame_count: int
    rest: Frames
    # These joints at these frames, which may be fractions.
    sample: Callable[[Signal, Sequence[int]], Frames]

    def overview(self) -> Frames:
        """Every joint on a spread of frames, leaving out the first, which may be a calibration pose."""
        frames = np.linspace(min(1, self.frame_count - 1), self.frame_count - 1, 60)
        return self.sample(np.unique(frames.round()), range(len(self.names)))

    def lineage(self, joint: int) -> list[int]:
        """The joint and all above it."""
        joints = [joint]
        while self.parents[joints[-1]] >= 0:
            joints.append(self.parents[joints[-1]])
        return joints


def neighbours(frames: Signal, count: int) -> tuple[Indices, Indices, Signal]:
    """The whole frames on either side, and how far towards the second each one is."""
    before = np.clip(np.floor(frames), 0, count - 1).astype(int)
    return before, np.minimum(before + 1, count - 1), np.clip(frames - before, 0, 1)
