"""Finds the hips, chest, head and limbs of a skeleton from its shape. Names only tip the balance."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, pairwise, zip_longest
from math import log, sqrt

import numpy as np

from ..body.humanoid import (
    ARMS,
    CHAINS,
    CHEST,
    FEET,
    HANDS,
    HEAD,
    HIPS,
    LEGS,
    NECK,
    UPPER_ARMS,
    UPPER_LEGS,
    Pair,
    label,
)
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import WorldVectors
from . import extremities, neutral
from .capture import Capture
from .extremities import toe_of
from .rig_map import RigMap

PARTS = (HIPS, CHEST, HEAD, *(bone for arm, leg in zip(ARMS, LEGS) for bone in (*arm.bones, *leg.bones)))
# What the second and third joints of a limb tend to be called. The first has too many meanings.
HINTS = {
    "Arm": ("elbow|fore.?arm|low(er)?.?arm", "wrist|hand(?!.*(end|index|middle|ring|pinky|thumb))"),
    "Leg": ("knee|shin|calf|low(er)?.?leg", "ankle|foot"),
}
NOT_A_JOINT = "twist|roll"
# Of a limb's lower segment to its upper one, and of an arm to a leg.
LOWER_TO_UPPER, ARM_TO_LEG = {"Arm": 0.87, "Leg": 1.0}, 0.63
LONGEST_LIMB_CHAIN = 14
# A limb's segments are at least this long: in each other's length, and in the body's size.
LEAST_BALANCE, SHORTEST_SEGMENT = 0.4, 0.03
# What a limb's score gains for covering its whole chain, for a middle joint that bends, and for each telling name.
COVERAGE_GAIN, BEND_GAIN, NAME_GAIN = 4, 0.3, 0.6
# What it loses for the wrong ratio of segments, the wrong length, crooked segments, and each tip or twist bone.
RATIO_COST, LENGTH_COST, CROOKED_COST, NOT_A_JOINT_COST = 1.5, 2.5, 60, 0.5
# By how much of its length a line is shorter than its bones: when it is straight but for rounding, and clearly bent.
STRAIGHT, CLEARLY_BENT = 1e-4, 0.01
TIE_BREAK = 1e-4


@dataclass(frozen=True)
class _Branches:
    """Two branches that mirror each other, each as its longest chain of joints."""

    fork: int
    chains: tuple[list[int], list[int]]
    # The three joints of the first, if it is a limb.
    limb: tuple[int, ...]


def match(capture: Capture, corrections: Mapping[str, str]) -> RigMap:
    """`corrections` names the joints of some or all of PARTS."""
    names, chosen = joint_names(capture), {}
    for part, name in corrections.items():
        if part not in PARTS:
            raise HumanGLError(f'"{part}" cannot be matched: use one of {", ".join(PARTS)}')
        if name not in names:
            raise HumanGLError(f'There is no joint called "{name}" for the {label(part)}')
        chosen[part] = names.index(name)
    shape = _Shape(capture)
    joints = chosen if len(chosen) == len(PARTS) else shape.find() | chosen
    spans = [UPPER_LEGS, UPPER_ARMS, (UPPER_LEGS[0], UPPER_ARMS[0])]
    spans += [span for chain in CHAINS for span in pairwise(chain.bones)]
    for a, b in spans:
        if not shape.distance(joints[a], joints[b]) > 1e-4 * shape.size:
            raise HumanGLError(f'The {label(a)} and the {label(b)} are both at "{names[joints[b]]}"')
    optional, ends = extremities.find(capture, joints)
    joints = {part: joints[part] for part in PARTS} | optional
    ends |= {start: joints[end] for chain in CHAINS for start, end in pairwise(chain.bones)}
    rest = neutral.Actor.of(capture.rest, joints, ends)
    facing = neutral.facing(rest)
    return RigMap(names, joints, ends, neutral.neutrals(rest.seen_from(facing)), facing, [])


def joint_names(capture: Capture) -> list[str]:
    """Made distinct."""
    return [name if name and capture.names.index(name) == i else f"{name} #{i}" for i, name in enumerate(capture.names)]


def _body_size(positions: WorldVectors) -> float:
    """Without the joints that the body leaves behind, such as a still root."""
    distances = np.median(rot.length(positions - np.median(positions, axis=1, keepdims=True)), axis=0)
    is_near = distances <= 3 * np.percentile(distances, 85)
    return float(np.median(rot.length(np.ptp(positions[:, is_near], axis=1))))


class _Shape:
    def __init__(self, capture: Capture) -> None:
        overview = capture.overview()
        self.capture, self.positions, self.rotations = capture, overview.positions, overview.rotations
        self.children: list[list[int]] = [[] for _ in capture.names]
        parents = [joint if parent < 0 else parent for joint, parent in enumerate(capture.parents)]
        self.size = _body_size(self.positions)
        lengths = np.median(rot.length(self.positions - self.positions[:, parents]), axis=0)
        self.lengths: list[float] = np.minimum(lengths, self.size).tolist()
        # From each joint's parent: the longest way down through it, and the length of all its bones.
        self.reach: list[float] = list(self.lengths)
        self.bulk: list[float] = list(self.lengths)
        for joint, parent in reversed(list(enumerate(capture.parents))):
            # Controls move no skin. The bare end of a branch that does is kept, for its length.
            is_bare_end = parent in capture.skinned and not any(capture.moves_skin[c] for c in capture.children[parent])
            if parent >= 0 and (capture.moves_skin[joint] or is_bare_end):
                self.children[parent].insert(0, joint)
                self.reach[parent] = max(self.reach[parent], self.lengths[parent] + self.reach[joint])
                self.bulk[parent] += self.bulk[joint]

    def distance(self, a: int, b: int) -> float:
        return float(rot.length(self.positions[:, a] - self.positions[:, b]).mean())

    def find(self) -> dict[str, int]:
        legs, arms = self._legs_and_arms()
        found = {"Leg": [self._limb(chain, "Leg", None)[1] for chain in legs.chains]}
        leg_length = self._span(found["Leg"][0])
        found["Arm"] = [self._limb(chain, "Arm", ARM_TO_LEG * leg_length)[1] for chain in arms.chains]
        if not 0.25 < self._span(found["Arm"][0]) / leg_length < 2.5:
            raise HumanGLError("The skeleton is not a humanoid: its arms and legs are out of all proportion")
        self._put_left_first(found["Leg"], found["Arm"])
        joints = {
            bone: joint
            for chain, limb in zip(CHAINS, found["Arm"] + found["Leg"])
            for bone, joint in zip(chain.bones, limb)
        }
        # Some rigs hang the collar bones from the neck.
        chest = (
            self.capture.parents[arms.fork] if self._is_named(arms.fork, NECK) and arms.fork != legs.fork else arms.fork
        )
        self._refuse_four_legs(joints)
        limbs = {chain[0] for pair in (legs, arms) for chain in pair.chains}
        trunk = [joint for joint in range(len(self.lengths)) if limbs.isdisjoint(self.capture.lineage(joint))]
        joints[HIPS] = self._carrier(legs.fork, trunk, *(joints[bone] for bone in UPPER_LEGS))
        joints[CHEST] = self._carrier(max(chest, 0), trunk, *(joints[bone] for bone in UPPER_ARMS))
        return joints | {HEAD: self._head(trunk, joints)}

    def _carrier(self, fork: int, trunk: list[int], left: int, right: int) -> int:
        """The joint that two limbs ride on. In a flattened rig they hang from its root instead."""
        width = self.distance(left, right)
        if self.distance(fork, left) < 3 * width or self.capture.parents[fork] >= 0:
            return fork
        joints = [joint for joint in trunk if not self.capture.is_tip[joint]]
        middle = (self.positions[:, [left]] + self.positions[:, [right]]) / 2
        seen = rot.rotate(rot.inverse(self.rotations[:, joints]), middle - self.positions[:, joints])
        return joints[int(np.argmin(rot.length(seen.std(0)) + 0.1 * rot.length(seen).mean(0)))]

    def _refuse_four_legs(self, joints: dict[str, int]) -> None:
        """A person may crawl all through a clip, but does not rest like that too."""
        at = np.concatenate([self.capture.rest.positions, self.positions])

        def line(starts: Pair, ends: Pair) -> WorldVectors:
            return rot.unit(sum(at[:, joints[end]] - at[:, joints[start]] for start, end in zip(starts, ends)))

        leg, arm, trunk = line(UPPER_LEGS, FEET), line(UPPER_ARMS, HANDS), line(UPPER_LEGS, UPPER_ARMS)
        is_on_all_fours = (np.abs(rot.dot(leg, trunk)) < 0.55) & (rot.dot(leg, arm) > 0.7)
        if is_on_all_fours[0] and is_on_all_fours.mean() > 0.7:
            raise HumanGLError("The skeleton is not a humanoid: it stands on four legs")

    def _is_named(self, joint: int, pattern: str) -> bool:
        return not self.capture.is_tip[joint] and bool(
            re.search(pattern, self.capture.names[joint][-60:], re.IGNORECASE)
        )

    def _span(self, limb: tuple[int, ...]) -> float:
        return self.distance(limb[0], limb[1]) + self.distance(limb[1], limb[2])

    def _chain(self, joint: int) -> list[int]:
        """Real joints outrank tips, and a twist bone that hangs off the limb never leads further."""
        chain = [joint]
        while children := self.children[chain[-1]]:
            chain.append(max(children, key=lambda child: (bool(self.children[child]), self.reach[child])))
        return chain

    def _mirrors(self, a: int, b: int) -> bool:
        shapes = [sorted((self.lengths[joint] for joint in self._chain(top)), reverse=True) for top in (a, b)]
        difference = sum(abs(x - y) for x, y in zip_longest(*shapes, fillvalue=0))
        return difference < 0.3 * self.reach[a] and 0.6 < self.bulk[a] / self.bulk[b] < 1.67

    def _apart(self, a: _Branches, b: _Branches) -> float:
        return min(self.distance(a.limb[1], other) for chain in b.chains for other in chain[-LONGEST_LIMB_CHAIN:])

    def _legs_and_arms(self) -> tuple[_Branches, _Branches]:
        scored = []
        for fork, children in enumerate(self.children):
            long = [c for c in children if self.reach[c] > 0.15 * self.size and len(self._chain(c)) >= 3]
            for a, b in combinations(sorted(long, key=lambda c: -self.reach[c])[:10], 2):
                if self._mirrors(a, b):
                    chains = self._chain(a), self._chain(b)
                    limbs = [self._limb(chain, "Leg", None) for chain in chains]
                    pair = _Branches(fork, chains, limbs[0][1])
                    if min(score for score, _ in limbs) > -np.inf:
                        hints = "|".join(hint for pair_of_hints in HINTS.values() for hint in pair_of_hints)
                        is_named = any(self._is_named(joint, hints) for joint in pair.chains[0])
                        scored.append((min(self._span(limb) for _, limb in limbs) * (1.5 if is_named else 1), pair))
        pairs: list[_Branches] = []
        spans = []
        for span, pair in sorted(scored, key=lambda item: -item[0]):
            above = {joint for chain in pair.chains for joint in self.capture.lineage(chain[0])}
            # A control rig has several copies of each limb, in one place.
            is_apart = all(self._apart(pair, other) > 0.15 * span for other in pairs)
            if is_apart and all(above.isdisjoint(chain) for other in pairs for chain in other.chains):
                pairs.append(pair)
                spans.append(span)
        if len(pairs) > 3 and spans[3] > 0.75 * spans[1]:
            raise HumanGLError(f"The skeleton is not a humanoid: it has {len(pairs)} pairs of limbs")
        if len(pairs) < 2:
            found = "one matching pair" if pairs else "no matching pair"
            raise HumanGLError(
                f"The skeleton is not a humanoid: it needs two legs and two arms, and has {found} of limbs"
            )
        longer, shorter = pairs[:2]
        is_upside_down = shorter.fork in self.capture.lineage(longer.fork)[1:]
        return (shorter, longer) if is_upside_down else (longer, shorter)

    def _limb(self, chain: list[int], kind: str, expected: float | None) -> tuple[float, tuple[int, ...]]:
        """The three joints with two straight segments of about equal length between them, and their score."""
        chain = chain[:LONGEST_LIMB_CHAIN]
        along = np.cumsum([self.lengths[joint] for joint in chain])
        points = self.positions[:, chain]
        # How much shorter the straight line is than the way along the bones: next to nothing past a twist bone.
        bent = 1 - rot.length(points[:, :, None] - points[:, None]).mean(0) / np.maximum(
            np.abs(along[:, None] - along), rot.TINY
        )
        best: tuple[float, tuple[int, ...]] = (-np.inf, ())
        for a, b, c in combinations(range(len(chain)), 3):
            upper, lower = along[b] - along[a], along[c] - along[b]
            if min(upper, lower) <= max(LEAST_BALANCE * max(upper, lower), SHORTEST_SEGMENT * self.size):
                continue
            score = -RATIO_COST * abs(log(lower / upper / LOWER_TO_UPPER[kind])) + BEND_GAIN * min(
                bent[a, c] / CLEARLY_BENT, 1
            )
            score -= sum(sqrt(CROOKED_COST * max(abs(bent[i, j]) - STRAIGHT, 0)) for i, j in ((a, b), (b, c)))
            score += (
                -min(LENGTH_COST * abs(log((upper + lower) / expected)), 1)
                if expected
                else COVERAGE_GAIN * (upper + lower) / along[-1]
            )
            score += NAME_GAIN * sum(self._is_named(chain[i], hint) for i, hint in zip((b, c), HINTS[kind]))
            score -= NOT_A_JOINT_COST * (
                self.capture.is_tip[chain[c]] + sum(self._is_named(chain[i], NOT_A_JOINT) for i in (a, b, c))
            )
            # Of joints in one place, the last starts a limb and the first ends it.
            score += TIE_BREAK * (a - b - c)
            best = max(best, (float(score), (chain[a], chain[b], chain[c])))
        return best

    def _put_left_first(self, legs: list[tuple[int, ...]], arms: list[tuple[int, ...]]) -> None:
        """Knees and toes point forwards."""
        at = self.positions
        across = rot.unit(at[:, legs[0][0]] - at[:, legs[1][0]])
        up = at[:, arms[0][0]] + at[:, arms[1][0]] - at[:, legs[0][0]] - at[:, legs[1][0]]
        evidence = 0.0
        for hip, knee, ankle in legs:
            shin = rot.unit(at[:, ankle] - at[:, knee])
            evidence += rot.dot(rot.cross(rot.unit(at[:, knee] - at[:, hip]), shin), across).mean()
            if (toe := toe_of(self.capture, ankle)) is not None:
                evidence += 0.5 * rot.dot(rot.cross(rot.unit(at[:, toe] - at[:, ankle]), shin), across).mean()
        for limb, sign in zip(legs, (1, -1)):
            for pattern, side in (
                (r"left|(^|[\W_])l([\W_]|$)|^l(?-i:[A-Z])", 1),
                (r"right|(^|[\W_])r([\W_]|$)|^r(?-i:[A-Z])", -1),
            ):
                evidence += 0.15 * sign * side * self._is_named(limb[1], pattern)
        # Failing all that, people mostly go forwards.
        travel = rot.unit(at[-1, legs[0][0]] - at[0, legs[0][0]])
        evidence += 0.03 * rot.dot(rot.cross(across, rot.unit(up)), travel).mean()
        if evidence < 0:
            legs.reverse()
        if not rot.length(up).mean() > 0.05 * self.size:
            raise HumanGLError("The skeleton is not a humanoid: it has no trunk between its arms and its legs")
        if rot.dot(at[:, arms[0][0]] - at[:, arms[1][0]], at[:, legs[0][0]] - at[:, legs[1][0]]).mean() < 0:
            arms.reverse()

    def _head(self, trunk: list[int], joints: dict[str, int]) -> int:
        at, chest = self.positions, joints[CHEST]
        shoulders, hips = (at[:, [joints[bone] for bone in pair]].mean(1) for pair in (UPPER_ARMS, UPPER_LEGS))
        up = shoulders - hips
        heights = rot.dot(at - shoulders[:, None], rot.unit(up)[:, None]).mean(0)
        below = self.capture.lineage(chest)
        above = [j for j in trunk if j not in below and heights[j] > 0]
        # The neck need not hang from the chest, but a prop that is far off is no head.
        near = rot.length(at - shoulders[:, None]).max(0) < 1.2 * rot.length(up).mean()
        free = [j for j in above if chest in self.capture.lineage(j)] or [j for j in above if near[j]]
        if not free:
            return chest
        chain = [j for j in self.capture.lineage(max(free, key=lambda j: heights[j]))[::-1] if j in above]
        named = [j for j in chain if self._is_named(j, "(?<!fore)head")]
        # Eyes, jaws and hair branch from the head.
        forks = [j for j in chain if len(self.children[j]) > 1 and all(child in above for child in self.children[j])]
        return (named or forks or [j for j in chain[::-1] if not self.capture.is_tip[j]] or [chest])[0]
