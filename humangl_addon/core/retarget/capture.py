"""Holds a skeleton and its recorded motion, from a file or an armature, in the source's own units and axes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..math.arrays import Indices, Signal, WorldMatrices, WorldRotations, WorldVectors

MAX_JOINTS = 1000  # joints in one skeleton
MAX_DEPTH = 100  # levels of the hierarchy
OVERVIEW_FRAMES = 60  # frames that bone matching looks at


@dataclass(frozen=True)
class Frames:
    """World transforms, indexed by frame and then by joint."""

    positions: WorldVectors
    rotations: WorldRotations


@dataclass(frozen=True)
class Capture:
    names: list[str]
    # A parent comes before its children. A root's parent is −1.
    parents: list[int]
    # A tip only marks the far end of a leaf bone, as a BVH End Site does. It is not a real joint.
    is_tip: list[bool]
    frame_time: float
    frame_count: int
    rest: Frames
    # Returns the transforms at the given frames, which may be fractional, of the given joints.
    sample: Callable[[Signal, Sequence[int]], Frames]
    # The joints that a mesh is weighted to, if there is one.
    skinned: frozenset[int] = frozenset()
    # The world matrix of the object that holds the skeleton.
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
        """Says for each joint whether it or a descendant deforms the mesh. With no mesh, every joint counts."""
        carriers = {above for joint in self.skinned for above in self.lineage(joint)}
        return [joint in carriers or not carriers for joint in range(len(self.parents))]

    def overview(self) -> Frames:
        """Samples every joint on evenly spaced frames. It skips the first frame, which may be a calibration pose."""
        frames = np.linspace(min(1, self.frame_count - 1), self.frame_count - 1, OVERVIEW_FRAMES)
        return self.sample(np.unique(frames.round()), range(len(self.names)))

    @cached_property
    def _lineages(self) -> dict[int, list[int]]:
        return {-1: []}

    def lineage(self, joint: int) -> list[int]:
        """Returns the joint and then its ancestors, up to the root."""
        if joint not in self._lineages:
            self._lineages[joint] = [joint, *self.lineage(self.parents[joint])]
        return self._lineages[joint]


def surrounding_frames(frames: Signal, count: int) -> tuple[Indices, Indices, Signal]:
    """Returns the whole frames before and after each fractional frame, and the blend factor between them."""
    before = np.clip(np.floor(frames), 0, count - 1).astype(int)
    return before, np.minimum(before + 1, count - 1), np.clip(frames - before, 0, 1)
