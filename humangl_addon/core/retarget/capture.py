"""A recorded skeleton, from a file or from an armature, in its own units and axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..math.arrays import Indices, Signal, WorldMatrices, WorldRotations, WorldVectors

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
    # The joints that a mesh is weighted to, if there is one.
    skinned: frozenset[int] = frozenset()
    # Where the object that holds the skeleton is.
    stage: WorldMatrices = field(default_factory=lambda: np.eye(4))

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parents]
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(joint)
        return children

    @cached_property
    def moves_skin(self) -> list[bool]:
        """By itself or through a joint below it. With no mesh, any joint may."""
        carriers = {above for joint in self.skinned for above in self.lineage(joint)}
        return [joint in carriers or not carriers for joint in range(len(self.parents))]

    def overview(self) -> Frames:
        """Every joint on a spread of frames, leaving out the first, which may be a calibration pose."""
        frames = np.linspace(min(1, self.frame_count - 1), self.frame_count - 1, 60)
        return self.sample(np.unique(frames.round()), range(len(self.names)))

    @cached_property
    def _lineages(self) -> dict[int, list[int]]:
        return {-1: []}

    def lineage(self, joint: int) -> list[int]:
        """The joint and all above it."""
        if joint not in self._lineages:
            self._lineages[joint] = [joint, *self.lineage(self.parents[joint])]
        return self._lineages[joint]


def neighbours(frames: Signal, count: int) -> tuple[Indices, Indices, Signal]:
    """The whole frames on either side, and how far towards the second each one is."""
    before = np.clip(np.floor(frames), 0, count - 1).astype(int)
    return before, np.minimum(before + 1, count - 1), np.clip(frames - before, 0, 1)
