"""Pairs a skeleton's joints with the humanoid vocabulary, by its shape, its skin and its names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NoReturn

import numpy as np

from ..body.humanoid import ARMS, CHAINS, CHEST, FEET, HANDS, HEAD, HIPS, LEGS, UPPER_ARMS, UPPER_LEGS, Pair, label
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import WorldVectors
from . import bone_names, extremities, neutral_pose
from .bone_tree import Tree
from .capture import Capture
from .extremities import toe_of
from .limb_finding import BY_HAND, Branches, RigLimb, fan_in, limb_in, pairs_of, side_named
from .rig_map import RigMap

PARTS = (HIPS, CHEST, HEAD, *(bone for arm, leg in zip(ARMS, LEGS) for bone in (*arm.bones, *leg.bones)))
# Evidence for left and right, in the sine of a knee's bend: from a foot that points forwards, and from clear names.
TOE_VOTE, NAME_VOTE, WEAK_VOTE = 0.75, 1.1, 0.15


def match(capture: Capture, corrections: Mapping[str, str]) -> RigMap:
    """`corrections` names the joints of some or all of PARTS. They also steer the search for the others."""
    distinct, chosen = joint_names(capture), {}
    for part, name in corrections.items():
        if part not in PARTS:
            raise HumanGLError(f'"{part}" cannot be matched: use one of {", ".join(PARTS)}')
        if name not in distinct:
            raise HumanGLError(f'There is no joint called "{name}" for the {label(part)}')
        chosen[part] = distinct.index(name)
    tree = Tree(capture, chosen.values())
    search = _Search(tree, chosen)
    if capture.skinned and len(chosen) < len(PARTS) and len(search.pairs) < 2:
        # The mesh may be a jacket alone.
        return match(replace(capture, skinned=frozenset()), corrections)
    joints = chosen if len(chosen) == len(PARTS) else search.find() | chosen
    spans = [UPPER_LEGS, UPPER_ARMS, (UPPER_LEGS[0], UPPER_ARMS[0])]
    spans += [span for chain in CHAINS for span in pairwise(chain.bones)]
    for a, b in spans:
        if not tree.distance(joints[a], joints[b]) > 1e-4 * tree.size:
            raise HumanGLError(f'The {label(a)} and the {label(b)} are both at "{distinct[joints[b]]}"')
    optional, ends = extremities.find(capture, joints)
    joints = {part: joints[part] for part in PARTS} | optional
    ends |= {start: joints[end] for chain in CHAINS for start, end in pairwise(chain.bones)}
    rest = neutral_pose.Actor.of(capture.rest, joints, ends)
    facing = neutral_pose.facing(rest)
    doubts = [
        f'Check the {label(part)}, matched to "{distinct[joints[part]]}": {reason}'
        for part, reason in search.doubts.items()
        if part not in chosen
    ]
    return RigMap(distinct, joints, ends, neutral_pose.neutrals(rest.seen_from(facing)), facing, doubts)


def joint_names(capture: Capture) -> list[str]:
    """Made distinct."""
    return [name if name and capture.names.index(name) == i else f"{name} #{i}" for i, name in enumerate(capture.names)]


def _refuse(reason: str) -> NoReturn:
    raise HumanGLError(f"The skeleton is not a humanoid: {reason}")


class _Search:
    def __init__(self, tree: Tree, chosen: Mapping[str, int]) -> None:
        self.tree, self.capture, self.chosen = tree, tree.capture, chosen
        # By part.
        self.doubts: dict[str, str] = {}

    @cached_property
    def pairs(self) -> list[Branches]:
        return pairs_of(self.tree, self.chosen)

    def find(self) -> dict[str, int]:
        tree = self.tree
        leg_pair, arm_pair = self._legs_and_arms()
        legs = self._limbs(leg_pair, None)
        arms = self._limbs(arm_pair, legs[0].span)
        if not 0.25 < arms[0].span / legs[0].span < 2.5:
            _refuse("its arms and legs are out of all proportion")
        self._put_left_first(legs, arms)
        joints = {
            bone: joint for chain, limb in zip(CHAINS, arms + legs) for bone, joint in zip(chain.bones, limb.joints)
        }
        self._refuse_animals(joints)
        self._doubt_limbs(arms + legs)
        tops = {chain[0] for pair in (leg_pair, arm_pair) for chain in pair.chains}
        trunk = [j for j, counts in enumerate(tree.counts) if counts and tops.isdisjoint(self.capture.lineage(j))]
        hips, chest = leg_pair.fork, arm_pair.fork
        up = self._middle(joints, UPPER_ARMS) - self._middle(joints, UPPER_LEGS)
        # Some rigs hang the collarbones from the neck.
        if tree.is_named(chest, bone_names.NECK) and chest != hips:
            chest = max(self.capture.parents[chest], 0)
        bones = [j for j in trunk if not self.capture.is_tip[j] and not tree.is_named(j, bone_names.NECK)]
        # A neck starts about level with the shoulders.
        depths = rot.dot(self._middle(joints, UPPER_ARMS)[:, None] - tree.positions, up[:, None]).mean(0)
        bones = [joint for joint in bones if depths[joint] > 0.05 * rot.dot(up, up).mean()]
        for part, fork, pair in ((HIPS, hips, UPPER_LEGS), (CHEST, chest, UPPER_ARMS)):
            joints[part] = self.chosen.get(part, self._carrier(fork, bones, self._middle(joints, pair), up))
        joints[HEAD] = self._head(trunk, joints)
        if joints[HEAD] == joints[CHEST]:
            self.doubts[HEAD] = "no joint was found above the shoulders"
        return joints

    def _middle(self, joints: Mapping[str, int], pair: Pair) -> WorldVectors:
        return np.asarray(self.tree.positions[:, [joints[bone] for bone in pair]].mean(1))

    def _limbs(self, pair: Branches, leg: float | None) -> list[RigLimb]:
        found = (limb_in(self.tree, chain, leg is None, leg, self.chosen) for chain in pair.chains)
        return [limb for limb in found if limb]

    def _legs_and_arms(self) -> tuple[Branches, Branches]:
        pairs = self.pairs
        if len(pairs) < 2:
            _refuse(f"it needs two legs and two arms, and has {'one' if pairs else 'no'} matching pair of limbs")
        first = pairs[0]
        # Two pairs of one name, or from one place, leave room for a pair that is the other kind of limb.
        second = max(
            pairs[1:],
            key=lambda pair: (pair.legginess * first.legginess < 0, pair.score * (1 + (pair.fork != first.fork))),
        )
        is_clear = first.legginess * second.legginess < 0
        others = [pair for pair in pairs[1:] if pair is not second]
        alike = [pair for pair in others if pair.score > (0.75 if is_clear else 0.5) * second.score]
        if len(alike) > 1:
            _refuse(f"it has {len(alike) + 2} pairs of limbs")
        legs, arms = (first, second) if self._are_legs(first, second) else (second, first)
        if alike:
            rival = self.capture.names[alike[0].limbs[0].joints[0]]
            self.doubts[(UPPER_LEGS if second is legs else UPPER_ARMS)[0]] = f'another limb starts at "{rival}"'
        return legs, arms

    def _are_legs(self, pair: Branches, other: Branches) -> bool:
        if abs(pair.legginess - other.legginess) > 0.3:
            return pair.legginess > other.legginess
        if pair.fork != other.fork:
            for upper, lower in ((pair, other), (other, pair)):
                if upper.fork in self.capture.lineage(lower.fork) and self.capture.parents[upper.fork] >= 0:
                    return upper is pair
        has_fingers = [fan_in(self.tree, each.chains[0]) is not None for each in (pair, other)]
        if has_fingers[0] != has_fingers[1]:
            return has_fingers[1]
        # Legs start closer together than arms do, and are longer.
        ratios = [
            each.limbs[0].span / max(self.tree.distance(*(limb.joints[0] for limb in each.limbs)), rot.TINY)
            for each in (pair, other)
        ]
        return ratios[0] > ratios[1]

    def _doubt_limbs(self, limbs: list[RigLimb]) -> None:
        for chain, limb, twin in zip(CHAINS, limbs, (limbs[1], limbs[0], limbs[3], limbs[2])):
            hints = bone_names.LEG_JOINTS if chain.is_leg else bone_names.ARM_JOINTS
            if limb.rival:
                bone, rival = next((b, r) for b, j, r in zip(chain.bones, limb.joints, limb.rival) if j != r)
                self.doubts[bone] = f'"{self.capture.names[rival]}" fits about as well'
            elif limb.span > 1.3 * twin.span:
                self.doubts[chain.end] = "this limb is much longer than the other"
            elif self.tree.is_named(limb.joints[1], hints[1]) or self.tree.is_named(limb.joints[2], hints[0]):
                self.doubts[chain.lower] = "the names along this limb do not fit its shape"
            elif all(self.tree.is_named(joint, bone_names.CONTROL) for joint in limb.joints):
                self.doubts[chain.upper] = "it is named like a control"

    def _carrier(self, fork: int, bones: list[int], middle: WorldVectors, up: WorldVectors) -> int:
        """The joint that two limbs ride on. In a flattened rig they hang from one that is far off."""
        at = self.tree.positions
        if rot.length(at[:, fork] - middle).mean() < 0.75 * rot.length(up).mean() or not bones:
            return fork
        seen = rot.rotate(rot.inverse(self.tree.rotations[:, bones]), middle[:, None] - at[:, bones])
        return bones[int(np.argmin(rot.length(seen.std(0)) + 0.1 * rot.length(seen).mean(0)))]

    def _refuse_animals(self, joints: dict[str, int]) -> None:
        """A person may crawl or sit all through a clip, but does not rest like that too."""
        at = np.concatenate([self.tree.rest, self.tree.positions])

        def line(starts: Pair, ends: Pair) -> WorldVectors:
            return rot.unit(sum(at[:, joints[end]] - at[:, joints[start]] for start, end in zip(starts, ends)))

        leg, arm, trunk = line(UPPER_LEGS, FEET), line(UPPER_ARMS, HANDS), line(UPPER_LEGS, UPPER_ARMS)
        in_line = -rot.dot(leg, trunk)
        if in_line[0] < 0.8 and ((np.abs(in_line) < 0.7) & (rot.dot(leg, arm) > 0.6))[1:].mean() > 0.7:
            _refuse("it stands on four legs")
        if any(self.tree.is_named(joints[bone], bone_names.WING) for bone in ARMS[0].bones):
            _refuse("it has wings for arms")
        # Wings that nothing names are taken for the legs.
        thigh, shin = (self.tree.distance(joints[a], joints[b]) for a, b in pairwise(LEGS[0].bones))
        is_splayed = rot.length(at[:, joints[FEET[0]]] - at[:, joints[FEET[1]]]) > 1.6 * (thigh + shin)
        if is_splayed[0] and is_splayed[1:].mean() > 0.7:
            _refuse("its legs stick straight out to the sides, as wings do")
        foot = self.tree.chain(joints[FEET[0]])
        toes = [child for joint in foot for child in self.tree.children[joint] if self.tree.children[child]]
        if (
            sum(self.tree.reach[toe] > 0.6 * shin for toe in toes if toe not in foot) >= 2
            and fan_in(self.tree, self.tree.chain(joints[UPPER_ARMS[0]])) is None
        ):
            _refuse("it has a bird's long toes, and no fingers")
        # With the forelimbs out to the sides, as no sitter keeps them.
        spread = rot.length(at[:, joints[HANDS[0]]] - at[:, joints[HANDS[1]]])
        is_spread = spread > 2 * rot.length(at[:, joints[UPPER_ARMS[0]]] - at[:, joints[UPPER_ARMS[1]]])
        if in_line.max() < 0.8 and (is_spread[1:].mean() > 0.7 or (is_spread[0] and abs(in_line[0]) < 0.8)):
            _refuse("its trunk lies across its legs, as a bird's or a crab's does")

    def _put_left_first(self, legs: list[RigLimb], arms: list[RigLimb]) -> None:
        """Knees and toes point forwards, and names count for more than a knee that is a little off."""
        tree, at = self.tree, self.tree.positions
        hips, shoulders = ([at[:, limb.joints[0]] for limb in pair] for pair in (legs, arms))
        across, up = rot.unit(hips[0] - hips[1]), sum(shoulders) - sum(hips)
        if not rot.length(up).mean() > 0.05 * tree.size:
            _refuse("it has no trunk between its arms and its legs")
        if rot.dot(shoulders[0] - shoulders[1], across).mean() < 0:
            arms.reverse()
        shape = named = by_hand = 0.0
        for hip, knee, ankle in (leg.joints for leg in legs):
            shin = rot.unit(at[:, ankle] - at[:, knee])
            shape += rot.dot(rot.cross(rot.unit(at[:, knee] - at[:, hip]), shin), across).mean()
            if (toe := toe_of(self.capture, ankle)) is not None:
                shape += TOE_VOTE * rot.dot(rot.cross(rot.unit(at[:, toe] - at[:, ankle]), shin), across).mean()
        for limb, sign in zip(legs + arms, (1, -1, 1, -1)):
            named += NAME_VOTE / 4 * sign * side_named(tree, list(limb.joints))
            by_hand += sign * sum(c.side.sign for c in CHAINS for b in c.bones if self.chosen.get(b) in limb.joints)
        # Failing all that, people mostly go forwards.
        shape += 0.03 * rot.dot(rot.cross(across, rot.unit(up)), rot.unit(hips[0][-1] - hips[0][0])).mean()
        evidence = shape + named + BY_HAND * by_hand
        if evidence < 0:
            legs.reverse()
            arms.reverse()
        if not by_hand and evidence * named < 0:
            self.doubts[UPPER_LEGS[0]] = "by the knees and toes, the names have left and right swapped"
        elif abs(evidence) < WEAK_VOTE:
            self.doubts[UPPER_LEGS[0]] = "little tells left from right"

    def _head(self, trunk: list[int], joints: dict[str, int]) -> int:
        tree, at, chest = self.tree, self.tree.positions, joints[CHEST]
        shoulders = self._middle(joints, UPPER_ARMS)
        up = shoulders - self._middle(joints, UPPER_LEGS)
        heights = rot.dot(at - shoulders[:, None], rot.unit(up)[:, None]).mean(0)
        below = self.capture.lineage(chest)
        candidates = {*trunk, *(child for joint in trunk for child in tree.children[joint] if not tree.counts[child])}
        above = [j for j in sorted(candidates) if j not in below and heights[j] > 0]
        # The neck need not hang from the chest, but a prop that is far off is no head.
        near = rot.length(at - shoulders[:, None]).max(0) < 1.2 * rot.length(up).mean()
        free = [j for j in above if chest in self.capture.lineage(j)] or [j for j in above if near[j]]
        if not free:
            return chest
        chain = [j for j in self.capture.lineage(max(free, key=lambda j: heights[j]))[::-1] if j in above]
        named = [j for j in chain if tree.is_named(j, bone_names.HEAD)]
        # Eyes, jaws and hair branch from the head.
        forks = [j for j in chain if len(tree.children[j]) > 1 and all(child in above for child in tree.children[j])]
        bones = [j for j in chain if tree.counts[j] and not self.capture.is_tip[j]]
        # A last bone that starts at the crown only marks it.
        if len(bones) > 2 and heights[bones[-1]] > max(2 * heights[bones[-2]], 0.5 * rot.length(up).mean()):
            bones.pop()
        head = (named or forks or bones[::-1] or [chest])[0]
        return head if named else next((j for j in bones if tree.distance(j, head) < 1e-3 * tree.size), head)
