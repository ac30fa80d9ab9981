"""Matches a skeleton's joints to the humanoid bones, by the skeleton's shape, its skin weights and its names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NoReturn

import numpy as np

from ..body.humanoid import ARMS, CHAINS, CHEST, FEET, HANDS, HEAD, HIPS, LEGS, UPPER_ARMS, UPPER_LEGS, Pair, label
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import WorldVectors
from . import bone_names, extremities, neutral_pose
from .bone_tree import BoneTree
from .capture import Capture
from .extremities import toe_of
from .limb_finding import (
    USER_CHOICE_WEIGHT,
    LimbPair,
    RigLimb,
    digit_fork,
    find_arms,
    find_limb,
    find_limb_pairs,
    side_by_name,
)
from .naming_conventions import find_named_pairs
from .rig_map import RigMap

TRUNK_PARTS = (HIPS, CHEST, HEAD)
PARTS = (*TRUNK_PARTS, *(bone for arm, leg in zip(ARMS, LEGS) for bone in (*arm.bones, *leg.bones)))
MIN_BONE_LENGTH = 1e-4  # body sizes
SAME_PLACE = 1e-3  # body sizes between two joints that count as one
MIN_TRUNK_LENGTH = 0.05  # body sizes, for the two sides of the trunk added together
MIN_ARM_TO_LEG = 0.25  # ratio of lengths
MAX_ARM_TO_LEG = 2.5  # ratio of lengths
MAX_LIMB_ASYMMETRY = 1.3  # ratio of a limb's length to its twin's, above which the user is warned

# Another pair of limbs is a rival if it has this share of the chosen pair's score.
RIVAL_SCORE = 0.5
RIVAL_SCORE_IF_NAMED = 0.75  # when names already tell the arms from the legs
CLEAR_LEG_EVIDENCE = 0.3  # difference in `LimbPair.leg_evidence` that decides which pair is the legs

MIN_CHEST_DEPTH = 0.05  # trunk lengths below the shoulders; a higher joint is part of the neck
MAX_FORK_DISTANCE = 0.75  # trunk lengths from a pair of limbs to the joint that carries them
CARRIER_DISTANCE_COST = 0.1  # weight of that joint's distance, against how much the limbs move relative to it
MAX_HEAD_DISTANCE = 1.2  # trunk lengths from the shoulders

# These tell animals from people.
MOST_OF_THE_CLIP = 0.7  # share of the frames
LEGS_IN_LINE = 0.8  # cosine between the legs and the trunk, above which the body stands upright
LEGS_ACROSS = 0.7  # the same cosine, below which the legs are across the trunk
LIMBS_PARALLEL = 0.6  # cosine between the arms and the legs
SPLAYED_FEET = 1.6  # leg lengths between the feet
BIRD_TOE_LENGTH = 0.6  # shin lengths

# Votes on which side is the left. A knee that bends forwards votes with the sine of its bend.
TOE_VOTE = 0.75  # for a foot that points forwards
NAME_VOTE = 1.1  # for clear names on all four limbs
TRAVEL_VOTE = 0.03  # for travelling forwards
MIN_SURE_VOTE = 0.15  # with a smaller total, the user is warned


def match(capture: Capture, corrections: Mapping[str, str]) -> RigMap:
    return next(matches(capture, corrections))


def matches(capture: Capture, corrections: Mapping[str, str]) -> Iterator[RigMap]:
    """Yields the match by the names, if they follow a convention, and then the match by the shape.

    It raises an error if the skeleton is not a humanoid. `corrections` holds the joint names that the user chose for
    some or all of PARTS. They also guide the search for the other parts.
    """
    distinct, chosen = joint_names(capture), {}
    for part, name in corrections.items():
        if part not in PARTS:
            raise HumanGLError(f'"{part}" cannot be matched: use one of {", ".join(PARTS)}')
        if name not in distinct:
            raise HumanGLError(f'There is no joint called "{name}" for the {label(part)}: choose another joint')
        chosen[part] = distinct.index(name)
    tree = BoneTree(capture, chosen.values())
    if len(chosen) == len(PARTS):
        yield _rig_map(capture, _BoneSearch(tree, chosen, []), chosen)
        return
    named = find_named_pairs(tree)
    named_joints = {joint for pair in named for limb in pair.limbs for joint in limb.joints}
    if named and all(joint in named_joints for part, joint in chosen.items() if part not in TRUNK_PARTS):
        search = _BoneSearch(tree, chosen, named, are_named=True)
        yield _rig_map(capture, search, search.find() | chosen)
    pairs = find_limb_pairs(tree, chosen)
    if capture.skinned and len(pairs) < 2:
        # The mesh may cover only part of the body, as a jacket does. Search again among all the bones.
        yield from matches(replace(capture, skinned=frozenset()), corrections)
    else:
        search = _BoneSearch(tree, chosen, pairs)
        yield _rig_map(capture, search, search.find() | chosen)


def _rig_map(capture: Capture, search: "_BoneSearch", joints: dict[str, int]) -> RigMap:
    tree, chosen, distinct = search.tree, search.chosen, joint_names(capture)
    spans = [UPPER_LEGS, UPPER_ARMS, (UPPER_LEGS[0], UPPER_ARMS[0])]
    spans += [span for chain in CHAINS for span in pairwise(chain.bones)]
    for a, b in spans:
        if not tree.distance(joints[a], joints[b]) > MIN_BONE_LENGTH * tree.size:
            raise HumanGLError(
                f'The {label(a)} and the {label(b)} are both at "{distinct[joints[b]]}": '
                "match one of them to another joint"
            )
    optional, ends = extremities.find(capture, joints)
    joints = {part: joints[part] for part in PARTS} | optional
    ends |= {start: joints[end] for chain in CHAINS for start, end in pairwise(chain.bones)}
    rest = neutral_pose.ActorFrames.of(capture.rest, joints, ends)
    facing = neutral_pose.facing(rest)
    doubts = [
        f'Check the {label(part)}, matched to "{distinct[joints[part]]}": {reason}'
        for part, reason in search.doubts.items()
        if part not in chosen
    ]
    return RigMap(distinct, joints, ends, neutral_pose.neutrals(rest.seen_from(facing)), facing, doubts)


def joint_names(capture: Capture) -> list[str]:
    """Returns the joints' names, with a number added to any that is empty or repeated."""
    return [name if name and capture.names.index(name) == i else f"{name} #{i}" for i, name in enumerate(capture.names)]


def _refuse(reason: str) -> NoReturn:
    raise HumanGLError(f"The skeleton is not a humanoid: {reason}")


class _BoneSearch:
    """The search for the limbs, the hips, the chest and the head of one skeleton."""

    def __init__(
        self, tree: BoneTree, chosen: Mapping[str, int], pairs: list[LimbPair], are_named: bool = False
    ) -> None:
        """`pairs` are the possible pairs of limbs, best first. If they `are_named`, their joints are final."""
        self.tree, self.capture, self.chosen = tree, tree.capture, chosen
        self.pairs, self.are_named = pairs, are_named
        # For each part whose match may be wrong, the reason.
        self.doubts: dict[str, str] = {}

    def find(self) -> dict[str, int]:
        tree = self.tree
        leg_pair, arm_pair = self._legs_and_arms()
        legs = self._legs(leg_pair)
        arms = list(arm_pair.limbs) if self.are_named else find_arms(tree, arm_pair, legs[0].span, self.chosen)
        if not (self.are_named or MIN_ARM_TO_LEG < arms[0].span / legs[0].span < MAX_ARM_TO_LEG):
            _refuse("its arms and legs are out of all proportion")
        self._put_left_first(legs, arms)
        joints = {
            bone: joint for chain, limb in zip(CHAINS, arms + legs) for bone, joint in zip(chain.bones, limb.joints)
        }
        self._refuse_animals(joints)
        self._note_doubtful_limbs(arms + legs)
        tops = {chain[0] for pair in (leg_pair, arm_pair) for chain in pair.chains}
        trunk = [j for j, is_used in enumerate(tree.is_used) if is_used and tops.isdisjoint(self.capture.lineage(j))]
        chest = arm_pair.fork
        up = self._middle(joints, UPPER_ARMS) - self._middle(joints, UPPER_LEGS)
        hips = self._pelvis(leg_pair.fork, self._middle(joints, UPPER_LEGS))
        # Some rigs hang the collarbones from the neck.
        if tree.is_named(chest, bone_names.NECK) and chest != hips:
            chest = max(self.capture.parents[chest], 0)
        bones = [j for j in trunk if not self.capture.is_tip[j] and not tree.is_named(j, bone_names.NECK)]
        # A neck starts about level with the shoulders.
        depths = rot.dot(self._middle(joints, UPPER_ARMS)[:, None] - tree.positions, up[:, None]).mean(0)
        bones = [joint for joint in bones if depths[joint] > MIN_CHEST_DEPTH * rot.dot(up, up).mean()]
        for part, fork, pair in ((HIPS, hips, UPPER_LEGS), (CHEST, chest, UPPER_ARMS)):
            joints[part] = self.chosen.get(part, self._carrier(fork, bones, self._middle(joints, pair), up))
        joints[HEAD] = self._head(trunk, joints)
        if joints[HEAD] == joints[CHEST]:
            self.doubts[HEAD] = "no joint was found above the shoulders"
        return joints

    def _middle(self, joints: Mapping[str, int], pair: Pair) -> WorldVectors:
        return np.asarray(self.tree.positions[:, [joints[bone] for bone in pair]].mean(1))

    def _pelvis(self, fork: int, between_hips: WorldVectors) -> int:
        """Returns the joint that the legs hang from, or its parent if that is the real pelvis, as in a Biped."""
        tree, parent = self.tree, self.capture.parents[fork]
        if parent < 0 or tree.is_named(fork, bone_names.PELVIS):
            return fork
        distances = rot.length(tree.positions[:, [parent, fork]] - between_hips[:, None]).mean(0)
        is_a_body_part = parent in self.capture.skinned or tree.is_named(parent, bone_names.PELVIS)
        return parent if is_a_body_part and distances[0] < distances[1] else fork

    def _legs(self, pair: LimbPair) -> list[RigLimb]:
        found = (
            pair.limbs if self.are_named else (find_limb(self.tree, each, True, self.chosen) for each in pair.chains)
        )
        return [limb for limb in found if limb]

    def _legs_and_arms(self) -> tuple[LimbPair, LimbPair]:
        pairs = [pair for pair in self.pairs if not self._is_on_the_head(pair)]
        if len(pairs) < 2:
            _refuse(f"it needs two legs and two arms, and has {'one' if pairs else 'no'} matching pair of limbs")
        first = pairs[0]
        # The second pair should be the other kind of limb, so a different kind of name or a different fork is
        # preferred.
        second = max(
            pairs[1:],
            key=lambda pair: (pair.leg_evidence * first.leg_evidence < 0, pair.score * (1 + (pair.fork != first.fork))),
        )
        is_clear = first.leg_evidence * second.leg_evidence < 0
        others = [pair for pair in pairs[1:] if pair is not second]
        rival_score = (RIVAL_SCORE_IF_NAMED if is_clear else RIVAL_SCORE) * second.score
        rivals = [pair for pair in others if pair.score > rival_score]
        if len(rivals) > 1:
            _refuse(f"it has {len(rivals) + 2} pairs of limbs")
        legs, arms = (first, second) if self._are_legs(first, second) else (second, first)
        if rivals:
            rival = self.capture.names[rivals[0].limbs[0].joints[0]]
            self.doubts[(UPPER_LEGS if second is legs else UPPER_ARMS)[0]] = f'another limb starts at "{rival}"'
        return legs, arms

    def _is_on_the_head(self, pair: LimbPair) -> bool:
        """Finds hair and long ears. They hang above two other pairs, from a joint that carries no neck."""
        above = self.capture.lineage(pair.fork)[1:]
        if len({other.fork for other in self.pairs}.intersection(above)) < 2:
            return False
        children, tops = self.tree.children, {chain[0] for other in self.pairs for chain in other.chains}
        onwards = [joint for child in children[pair.fork] if child not in tops for joint in children[child]]
        return self.tree.is_named(pair.fork, bone_names.HEAD) or all(self.capture.is_tip[joint] for joint in onwards)

    def _are_legs(self, pair: LimbPair, other: LimbPair) -> bool:
        """Returns whether `pair` is the legs and `other` the arms: by names, hierarchy, fingers, and last by shape."""
        if abs(pair.leg_evidence - other.leg_evidence) > CLEAR_LEG_EVIDENCE:
            return pair.leg_evidence > other.leg_evidence
        if pair.fork != other.fork:
            for upper, lower in ((pair, other), (other, pair)):
                if upper.fork in self.capture.lineage(lower.fork) and self.capture.parents[upper.fork] >= 0:
                    return upper is pair
        has_fingers = [digit_fork(self.tree, each.chains[0]) is not None for each in (pair, other)]
        if has_fingers[0] != has_fingers[1]:
            return has_fingers[1]
        # Legs start closer together than arms do, and are longer.
        ratios = [
            each.limbs[0].span / max(self.tree.distance(*(limb.joints[0] for limb in each.limbs)), rot.TINY)
            for each in (pair, other)
        ]
        return ratios[0] > ratios[1]

    def _note_doubtful_limbs(self, limbs: list[RigLimb]) -> None:
        for chain, limb, twin in zip(CHAINS, limbs, (limbs[1], limbs[0], limbs[3], limbs[2])):
            hints = bone_names.LEG_JOINTS if chain.is_leg else bone_names.ARM_JOINTS
            if limb.rival:
                bone, rival = next((b, r) for b, j, r in zip(chain.bones, limb.joints, limb.rival) if j != r)
                self.doubts[bone] = f'"{self.capture.names[rival]}" fits about as well'
            elif limb.span > MAX_LIMB_ASYMMETRY * twin.span:
                self.doubts[chain.end] = "this limb is much longer than the other"
            elif self.tree.is_named(limb.joints[1], hints[1]) or self.tree.is_named(limb.joints[2], hints[0]):
                self.doubts[chain.lower] = "the names along this limb do not fit its shape"
            elif all(self.tree.is_named(joint, bone_names.CONTROL) for joint in limb.joints):
                self.doubts[chain.upper] = "it is named like a control"

    def _carrier(self, fork: int, bones: list[int], middle: WorldVectors, up: WorldVectors) -> int:
        """Returns the joint that carries a pair of limbs, which is usually the fork that they hang from.

        In a flattened rig the fork is far away. Then the nearby joint that moves most rigidly with the limbs is used.
        """
        positions = self.tree.positions
        if rot.length(positions[:, fork] - middle).mean() < MAX_FORK_DISTANCE * rot.length(up).mean() or not bones:
            return fork
        local_offsets = rot.rotate(rot.inverse(self.tree.rotations[:, bones]), middle[:, None] - positions[:, bones])
        return bones[
            int(np.argmin(rot.length(local_offsets.std(0)) + CARRIER_DISTANCE_COST * rot.length(local_offsets).mean(0)))
        ]

    def _refuse_animals(self, joints: dict[str, int]) -> None:
        """Raises an error if the skeleton is shaped like an animal's.

        A person may crawl or sit through a whole clip, so the rest pose is checked too. It is row 0 of the arrays here.
        """
        positions = np.concatenate([self.tree.rest, self.tree.positions])

        def line(starts: Pair, ends: Pair) -> WorldVectors:
            return rot.unit(
                sum(positions[:, joints[end]] - positions[:, joints[start]] for start, end in zip(starts, ends))
            )

        leg, arm, trunk = line(UPPER_LEGS, FEET), line(UPPER_ARMS, HANDS), line(UPPER_LEGS, UPPER_ARMS)
        in_line = -rot.dot(leg, trunk)
        is_on_all_fours = (np.abs(in_line) < LEGS_ACROSS) & (rot.dot(leg, arm) > LIMBS_PARALLEL)
        if in_line[0] < LEGS_IN_LINE and is_on_all_fours[1:].mean() > MOST_OF_THE_CLIP:
            _refuse("it stands on four legs")
        if any(self.tree.is_named(joints[bone], bone_names.WING) for bone in ARMS[0].bones):
            _refuse("it has wings for arms")
        # Unnamed wings may have been mistaken for legs, so refuse legs that are spread very wide.
        thigh, shin = (self.tree.distance(joints[a], joints[b]) for a, b in pairwise(LEGS[0].bones))
        is_splayed = rot.length(positions[:, joints[FEET[0]]] - positions[:, joints[FEET[1]]]) > SPLAYED_FEET * (
            thigh + shin
        )
        if is_splayed[0] and is_splayed[1:].mean() > MOST_OF_THE_CLIP:
            _refuse("its legs stick straight out to the sides, as wings do")
        foot = self.tree.chain(joints[FEET[0]])
        toes = [child for joint in foot for child in self.tree.children[joint] if self.tree.children[child]]
        if (
            sum(self.tree.reach[toe] > BIRD_TOE_LENGTH * shin for toe in toes if toe not in foot) >= 2
            and digit_fork(self.tree, self.tree.chain(joints[UPPER_ARMS[0]])) is None
        ):
            _refuse("it has a bird's long toes, and no fingers")
        # A sitting person's trunk is across the legs too, but a person does not keep the arms spread out.
        spread = rot.length(positions[:, joints[HANDS[0]]] - positions[:, joints[HANDS[1]]])
        is_spread = spread > 2 * rot.length(positions[:, joints[UPPER_ARMS[0]]] - positions[:, joints[UPPER_ARMS[1]]])
        rests_spread = is_spread[0] and abs(in_line[0]) < LEGS_IN_LINE
        if in_line.max() < LEGS_IN_LINE and (is_spread[1:].mean() > MOST_OF_THE_CLIP or rests_spread):
            _refuse("its trunk lies across its legs, as a bird's or a crab's does")

    def _put_left_first(self, legs: list[RigLimb], arms: list[RigLimb]) -> None:
        """Reorders both pairs in place, so that the left limb is first.

        Knees, toes, names and the user's corrections all vote. Names outweigh a knee that bends slightly backwards.
        """
        tree, positions = self.tree, self.tree.positions
        hips, shoulders = ([positions[:, limb.joints[0]] for limb in pair] for pair in (legs, arms))
        across, up = rot.unit(hips[0] - hips[1]), sum(shoulders) - sum(hips)
        if not rot.length(up).mean() > MIN_TRUNK_LENGTH * tree.size:
            _refuse("it has no trunk between its arms and its legs")
        if rot.dot(shoulders[0] - shoulders[1], across).mean() < 0:
            arms.reverse()
        shape_vote = name_vote = user_vote = 0.0
        for hip, knee, ankle in (leg.joints for leg in legs):
            shin = rot.unit(positions[:, ankle] - positions[:, knee])
            shape_vote += rot.dot(rot.cross(rot.unit(positions[:, knee] - positions[:, hip]), shin), across).mean()
            if (toe := toe_of(self.capture, ankle)) is not None:
                shape_vote += (
                    TOE_VOTE
                    * rot.dot(rot.cross(rot.unit(positions[:, toe] - positions[:, ankle]), shin), across).mean()
                )
        for limb, sign in zip(legs + arms, (1, -1, 1, -1)):
            name_vote += NAME_VOTE / 4 * sign * side_by_name(tree, list(limb.joints))
            user_vote += sign * sum(c.side.sign for c in CHAINS for b in c.bones if self.chosen.get(b) in limb.joints)
        # The last tie-break is that people mostly travel forwards.
        forwards, travel = rot.cross(across, rot.unit(up)), rot.unit(hips[0][-1] - hips[0][0])
        shape_vote += TRAVEL_VOTE * rot.dot(forwards, travel).mean()
        evidence = shape_vote + name_vote + USER_CHOICE_WEIGHT * user_vote
        if evidence < 0:
            legs.reverse()
            arms.reverse()
        if not user_vote and evidence * name_vote < 0:
            self.doubts[UPPER_LEGS[0]] = "by the knees and toes, the names have left and right swapped"
        elif abs(evidence) < MIN_SURE_VOTE:
            self.doubts[UPPER_LEGS[0]] = "it is hard to tell left from right in this skeleton"

    def _head(self, trunk: list[int], joints: dict[str, int]) -> int:
        """Returns the head's joint, or the chest's if there is no joint above the shoulders."""
        tree, positions, chest = self.tree, self.tree.positions, joints[CHEST]
        shoulders = self._middle(joints, UPPER_ARMS)
        up = shoulders - self._middle(joints, UPPER_LEGS)
        heights = rot.dot(positions - shoulders[:, None], rot.unit(up)[:, None]).mean(0)
        chest_lineage = self.capture.lineage(chest)
        candidates = {*trunk, *(child for joint in trunk for child in tree.children[joint] if not tree.is_used[child])}
        above = [j for j in sorted(candidates) if j not in chest_lineage and heights[j] > 0]
        # The neck need not be a child of the chest, but a distant joint is a prop and not the head.
        near = rot.length(positions - shoulders[:, None]).max(0) < MAX_HEAD_DISTANCE * rot.length(up).mean()
        reachable = [j for j in above if chest in self.capture.lineage(j)] or [j for j in above if near[j]]
        if not reachable:
            return chest
        # A wing or a sword on the back may reach higher than the head.
        on_a_head = {j for j in reachable if any(tree.is_named(k, bone_names.HEAD) for k in self.capture.lineage(j))}
        chain = [
            j for j in self.capture.lineage(max(on_a_head or reachable, key=lambda j: heights[j]))[::-1] if j in above
        ]
        named = [j for j in chain if tree.is_named(j, bone_names.HEAD)]
        # Eyes, jaws and hair branch from the head.
        forks = [j for j in chain if len(tree.children[j]) > 1 and all(child in above for child in tree.children[j])]
        bones = [j for j in chain if tree.is_used[j] and not self.capture.is_tip[j]]
        # A last bone that starts at the top of the head is only an end marker.
        if len(bones) > 2 and heights[bones[-1]] > max(2 * heights[bones[-2]], 0.5 * rot.length(up).mean()):
            bones.pop()
        head = (named or forks or bones[::-1] or [chest])[0]
        return head if named else next((j for j in bones if tree.distance(j, head) < SAME_PLACE * tree.size), head)
