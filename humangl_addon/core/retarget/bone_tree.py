"""A skeleton's bones as matching sees them: without controls, over-long tips and feet that hang from the root."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Mask, WorldVectors
from . import bone_names
from .capture import Capture

# In the body's size.
LONGEST_TIP, SHORTEST_LOOSE_SEGMENT = 0.35, 0.05


class Tree:
    """`kept` are joints that count even if they move no skin."""

    def __init__(self, capture: Capture, kept: Collection[int]) -> None:
        overview, is_tip = capture.overview(), np.array(capture.is_tip)
        self.capture, self.rotations = capture, overview.rotations
        kept = {above for joint in kept for above in capture.lineage(joint)}
        counts = np.array([moves or joint in kept for joint, moves in enumerate(capture.moves_skin)])
        self.size = _body_size(overview.positions[:, counts & ~is_tip])
        self.positions, self.rest = (self._with_short_tips(at) for at in (overview.positions, capture.rest.positions))
        self._distances: dict[int, list[float]] = {}
        self.capture = capture = replace(capture, parents=self._rejoined(counts & ~is_tip))

        lengths = np.median(rot.length(self.positions - self.positions[:, self._parents()]), axis=0)
        self.lengths: list[float] = np.minimum(lengths, self.size).tolist()
        # Controls move no skin. The bare end of a branch that does is kept, for its length.
        self.children = [
            [child for child in children if counts[child]] or (children if counts[joint] else [])
            for joint, children in enumerate(capture.children)
        ]
        # From each joint's parent: the longest way down through it, and the length of all its bones.
        self.reach, self.bulk = list(self.lengths), list(self.lengths)
        for joint in sorted(range(len(lengths)), key=lambda joint: -len(capture.lineage(joint))):
            self.reach[joint] += max((self.reach[child] for child in self.children[joint]), default=0)
            self.bulk[joint] += sum(self.bulk[child] for child in self.children[joint])
        self.counts, self._kept = counts, kept

    def distance(self, a: int, b: int) -> float:
        if a not in self._distances:
            self._distances[a] = rot.length(self.positions - self.positions[:, [a]]).mean(0).tolist()
        return self._distances[a][b]

    def is_named(self, joint: int, pattern: str) -> bool:
        return not self.capture.is_tip[joint] and bone_names.says(self.capture.names[joint], pattern)

    def chain(self, joint: int) -> list[int]:
        """The main way down. A twist bone that hangs off a limb leads nowhere."""
        chain = [joint]
        while children := self.children[chain[-1]]:
            chain.append(max(children, key=lambda c: (c in self._kept, bool(self.children[c]), self.reach[c])))
        return chain

    def _parents(self) -> list[int]:
        return [joint if parent < 0 else parent for joint, parent in enumerate(self.capture.parents)]

    def _with_short_tips(self, positions: WorldVectors) -> WorldVectors:
        """Writers guess a tip's length, or leave it in another unit. Then only its direction is of use."""
        parents = self._parents()
        bones = positions - positions[:, parents]
        lengths = rot.length(bones).mean(0)
        usual = np.minimum(0.5 * lengths[parents], 0.08 * self.size)
        is_long = np.array(self.capture.is_tip) & (lengths > np.minimum(6 * lengths[parents], LONGEST_TIP * self.size))
        return np.where(is_long[:, None], positions[:, parents] + rot.unit(bones) * usual[:, None], positions)

    def _rejoined(self, is_bone: Mask) -> list[int]:
        """Parents, with each foot or hand that hangs from the root put back at the end of its limb."""
        capture, parents = self.capture, list(self.capture.parents)
        bones = np.flatnonzero(is_bone).tolist()
        below: dict[int, list[int]] = {joint: [] for joint in range(len(parents))}
        for joint in bones:
            for above in capture.lineage(joint)[1:]:
                below[above].append(joint)
        # The roots, and what hangs from those joints that carry most of the body.
        loose = [j for j in bones if parents[j] < 0 or len(below[parents[j]]) > len(bones) / 2]
        loose = [j for j in loose if len(below[j]) < len(bones) / 2 and not self.is_named(j, bone_names.CONTROL)]
        offers = []
        for end in (joint for joint in bones if len(below[joint]) <= 2 and len(capture.lineage(joint)) > 2):
            if self.distance(end, parents[end]) > SHORTEST_LOOSE_SEGMENT * self.size:
                offers += [(self._misfit(end, joint, below), end, joint) for joint in loose]
        taken: set[int] = set()
        for misfit, end, joint in sorted(offers):
            if misfit < 1 and taken.isdisjoint([joint, end, *below[end], parents[end]]):
                parents[joint] = end
                taken |= {joint, end}
        return parents

    def _misfit(self, end: int, joint: int, below: dict[int, list[int]]) -> float:
        """Under 1 if the joint is where a limb that stops short at `end` would go on to."""
        capture, at = self.capture, self.positions
        above, length = capture.lineage(end), self.distance(end, joint)
        is_like_a_segment = 0.4 < length / self.distance(end, above[1]) < 2.2
        if not is_like_a_segment or joint in above or capture.parents[joint] in above[:2]:
            return np.inf
        fork = next((j for j in above[1:] if sum(len(below[c]) > 0 for c in capture.children[j]) > 1), above[-1])
        # Only twist bones may lie between, and a whole leg does not go on past its toes.
        detours = [self.distance(end, each) + self.distance(each, joint) for each in below[end]]
        is_reached = any(self.distance(each, joint) < 0.1 * length for each in below[end])
        if is_reached or max(detours, default=0) > 1.02 * length or not 1.3 < self.distance(fork, joint) / length < 5.5:
            return np.inf
        seen = rot.rotate(rot.inverse(self.rotations[:, end]), at[:, joint] - at[:, end])
        wobble = float(rot.length(seen.std(0))) / length
        at = np.concatenate([self.rest, at])
        straightest = rot.dot(rot.unit(at[:, end] - at[:, above[1]]), rot.unit(at[:, joint] - at[:, end])).max()
        return float(wobble / 0.2 + (1 - straightest) / 0.15)


def _body_size(positions: WorldVectors) -> float:
    """Without the joints that the body leaves behind, such as a still root."""
    distances = np.median(rot.length(positions - np.median(positions, axis=1, keepdims=True)), axis=0)
    is_near = distances <= 3 * np.percentile(distances, 85)
    return float(np.median(rot.length(np.ptp(positions[:, is_near], axis=1))))
