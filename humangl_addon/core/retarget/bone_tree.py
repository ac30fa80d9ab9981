"""Cleans up a skeleton's hierarchy for bone matching.

It leaves out control bones, shortens tips that are too long, and reattaches hands and feet that hang from the root.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Mask, WorldVectors
from . import bone_names
from .capture import Capture

# A tip that is longer than either limit is shortened.
MAX_TIP_LENGTH = 0.35  # body sizes
MAX_TIP_TO_PARENT = 6  # lengths of the bone before it
SHORTENED_TIP_LENGTH = 0.08  # body sizes

# These decide whether a detached hand or foot continues a limb. The missing segment is the one that would join them.
MIN_PREVIOUS_SEGMENT = 0.05  # body sizes
MIN_SEGMENT_RATIO = 0.4  # the missing segment's length over the previous one's
MAX_SEGMENT_RATIO = 2.2  # the same ratio
MIN_FORK_DISTANCE = 1.3  # missing segments from the limb's fork to the hand or foot
MAX_FORK_DISTANCE = 5.5  # missing segments
REACHED_DISTANCE = 0.1  # missing segments; a joint of the limb that is this near already is the hand or foot
MAX_DETOUR = 1.02  # missing segments, along a path through a twist bone
MAX_WOBBLE = 0.2  # missing segments that the hand or foot moves relative to the limb
MAX_PERMANENT_BEND = 0.15  # one minus the cosine of the bend when the limb is straightest

# A joint that is far from the body's centre does not count towards the body's size.
BODY_PERCENTILE = 85  # percentile of the joints' distances
OUTLIER_DISTANCE = 3  # times the distance at that percentile


class BoneTree:
    """A cleaned hierarchy with its measurements. `kept` lists joints that count as bones even if they move no skin."""

    def __init__(self, capture: Capture, kept: Collection[int]) -> None:
        overview, is_tip = capture.overview(), np.array(capture.is_tip)
        self.capture, self.rotations = capture, overview.rotations
        kept = {above for joint in kept for above in capture.lineage(joint)}
        is_used = np.array([moves or joint in kept for joint, moves in enumerate(capture.moves_skin)])
        self.size = _body_size(overview.positions[:, is_used & ~is_tip])
        self.positions, self.rest = (self._with_short_tips(at) for at in (overview.positions, capture.rest.positions))
        self._distances: dict[int, list[float]] = {}
        self.capture = capture = replace(capture, parents=self._reattached_parents(is_used & ~is_tip))

        lengths = np.median(rot.length(self.positions - self.positions[:, self._parents()]), axis=0)
        self.lengths: list[float] = np.minimum(lengths, self.size).tolist()
        # Control bones move no skin, so they are left out. The unweighted end of a skinned branch stays, for its
        # length.
        self.children = [
            [child for child in children if is_used[child]] or (children if is_used[joint] else [])
            for joint, children in enumerate(capture.children)
        ]
        # Both start at the joint's parent. `reach` is the longest path down through the joint, and `total_length` adds
        # up all the bones of its branch.
        self.reach, self.total_length = list(self.lengths), list(self.lengths)
        for joint in sorted(range(len(lengths)), key=lambda joint: -len(capture.lineage(joint))):
            self.reach[joint] += max((self.reach[child] for child in self.children[joint]), default=0)
            self.total_length[joint] += sum(self.total_length[child] for child in self.children[joint])
        # A joint is used if it or a descendant moves skin, or is one of `kept`.
        self.is_used, self._kept = is_used, kept

    def distance(self, a: int, b: int) -> float:
        """Returns the distance between two joints, averaged over the sampled frames."""
        if a not in self._distances:
            self._distances[a] = rot.length(self.positions - self.positions[:, [a]]).mean(0).tolist()
        return self._distances[a][b]

    def is_named(self, joint: int, pattern: str) -> bool:
        return not self.capture.is_tip[joint] and bone_names.matches(self.capture.names[joint], pattern)

    def chain(self, joint: int) -> list[int]:
        """Returns the main chain from a joint down to a leaf. It passes over twist bones and sleeves."""
        chain = [joint]
        while children := self.children[chain[-1]]:
            chain.append(max(children, key=self._rank_in_a_chain))
        return chain

    def side_chains(self, chain: list[int]) -> list[list[int]]:
        """Returns the chains that start like this one, and leave it by another bone that is not a twist bone."""
        return [
            [*chain[: place + 1], *self.chain(child)]
            for place, joint in enumerate(chain)
            for child in self.children[joint]
            if child not in chain and self.children[child] and not self.is_named(child, bone_names.TWIST)
        ]

    def leads_to_a_hand(self, joint: int) -> bool:
        return joint in self._leading_to_hands

    def has_digits(self, joint: int) -> bool:
        return sum(bool(self.children[child]) for child in self.children[joint]) >= 3

    def _rank_in_a_chain(self, joint: int) -> tuple[bool, bool, bool, float]:
        return joint in self._kept, bool(self.children[joint]), self.leads_to_a_hand(joint), self.reach[joint]

    @cached_property
    def _leading_to_hands(self) -> set[int]:
        hands = (
            joint
            for joint in range(len(self.children))
            if self.has_digits(joint) and not self.is_named(joint, bone_names.HEAD)
        )
        return {above for hand in hands for above in self.capture.lineage(hand)}

    def _parents(self) -> list[int]:
        return [joint if parent < 0 else parent for joint, parent in enumerate(self.capture.parents)]

    def _with_short_tips(self, positions: WorldVectors) -> WorldVectors:
        """Shortens tips that are implausibly long, and keeps their directions.

        Exporters often guess a tip's length, or leave it in another unit.
        """
        parents = self._parents()
        bones = positions - positions[:, parents]
        lengths = rot.length(bones).mean(0)
        usual = np.minimum(0.5 * lengths[parents], SHORTENED_TIP_LENGTH * self.size)
        longest = np.minimum(MAX_TIP_TO_PARENT * lengths[parents], MAX_TIP_LENGTH * self.size)
        is_long = np.array(self.capture.is_tip) & (lengths > longest)
        return np.where(is_long[:, None], positions[:, parents] + rot.unit(bones) * usual[:, None], positions)

    def _reattached_parents(self, is_bone: Mask) -> list[int]:
        """Returns the parents, with each hand or foot that hangs from the root reattached to the end of its limb."""
        capture, parents = self.capture, list(self.capture.parents)
        bones = np.flatnonzero(is_bone).tolist()
        descendants: dict[int, list[int]] = {joint: [] for joint in range(len(parents))}
        for joint in bones:
            for above in capture.lineage(joint)[1:]:
                descendants[above].append(joint)
        # The candidates are the roots, and the children of any joint that carries most of the body.
        detached = [j for j in bones if parents[j] < 0 or len(descendants[parents[j]]) > len(bones) / 2]
        detached = [j for j in detached if len(descendants[j]) < len(bones) / 2]
        # A foot may hang from an IK control. The list grows during the loop, so that it passes through several.
        for joint in detached:
            if self._is_control(joint):
                detached += [child for child in capture.children[joint] if is_bone[child]]
        detached = [joint for joint in detached if not self._is_control(joint)]
        candidates = []
        for end in (joint for joint in bones if len(descendants[joint]) <= 2 and len(capture.lineage(joint)) > 2):
            if self.distance(end, parents[end]) > MIN_PREVIOUS_SEGMENT * self.size:
                candidates += [(self._attachment_cost(end, joint, descendants), end, joint) for joint in detached]
        taken: set[int] = set()
        for misfit, end, joint in sorted(candidates):
            if misfit < 1 and taken.isdisjoint([joint, end, *descendants[end], parents[end]]):
                parents[joint] = end
                taken |= {joint, end}
        return parents

    def _is_control(self, joint: int) -> bool:
        skinned = self.capture.skinned
        return joint not in skinned if skinned else self.is_named(joint, bone_names.CONTROL)

    def _attachment_cost(self, end: int, joint: int, descendants: dict[int, list[int]]) -> float:
        """Scores how badly `joint` continues a limb that stops at `end`. A score below 1 is a fit."""
        capture, positions = self.capture, self.positions
        above, length = capture.lineage(end), self.distance(end, joint)
        is_like_a_segment = MIN_SEGMENT_RATIO < length / self.distance(end, above[1]) < MAX_SEGMENT_RATIO
        if not is_like_a_segment or joint in above or capture.parents[joint] in above[:2]:
            return np.inf
        fork = next((j for j in above[1:] if sum(len(descendants[c]) > 0 for c in capture.children[j]) > 1), above[-1])
        # Only twist bones may lie between the two joints. A leg that already has its foot needs no other.
        detours = [self.distance(end, each) + self.distance(each, joint) for each in descendants[end]]
        is_reached = any(self.distance(each, joint) < REACHED_DISTANCE * length for each in descendants[end])
        if is_reached or max(detours, default=0) > MAX_DETOUR * length:
            return np.inf
        if not MIN_FORK_DISTANCE < self.distance(fork, joint) / length < MAX_FORK_DISTANCE:
            return np.inf
        local_offsets = rot.rotate(rot.inverse(self.rotations[:, end]), positions[:, joint] - positions[:, end])
        wobble = float(rot.length(local_offsets.std(0))) / length
        positions = np.concatenate([self.rest, positions])
        straightest = rot.dot(
            rot.unit(positions[:, end] - positions[:, above[1]]), rot.unit(positions[:, joint] - positions[:, end])
        ).max()
        return float(wobble / MAX_WOBBLE + (1 - straightest) / MAX_PERMANENT_BEND)


def _body_size(positions: WorldVectors) -> float:
    """Returns the diagonal of the body's bounding box, without distant joints such as a root that stays behind."""
    distances = np.median(rot.length(positions - np.median(positions, axis=1, keepdims=True)), axis=0)
    is_near = distances <= OUTLIER_DISTANCE * np.percentile(distances, BODY_PERCENTILE)
    return float(np.median(rot.length(np.ptp(positions[:, is_near], axis=1))))
