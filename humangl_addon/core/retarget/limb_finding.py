"""Finds the pairs of limbs in a skeleton, and the three joints of each limb."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, zip_longest
from math import log, sqrt

import numpy as np

from ..body.humanoid import CHAINS
from ..math import rotations as rot
from . import bone_names
from .bone_tree import BoneTree

# The usual proportions of a person, as ratios of lengths.
SHIN_TO_THIGH = 1.0
FOREARM_TO_UPPER_ARM = 0.87
ARM_TO_LEG = 0.63

# These choose the pairs of branches that may be limbs.
MIN_BRANCH_LENGTH = 0.15  # body sizes
MAX_BRANCHES = 12  # the longest branches of one fork that are compared
MIN_COPY_DISTANCE = 0.15  # limb lengths; a nearer limb is a copy in a control rig
MIN_SIDE_EVIDENCE = 0.25  # product of the shares of the two chains' names that say opposite sides
MAX_SHAPE_DIFFERENCE = 0.3  # share of the branch's length
MAX_START_DIFFERENCE = 0.03  # share of the length that two unlike limbs have in common
MIN_TOTAL_LENGTH_RATIO = 0.6  # one branch's bones over the other's
MAX_TOTAL_LENGTH_RATIO = 1.67  # the same ratio

# These scale a pair's score.
MAX_ASYMMETRY_PENALTY = 0.6  # share of the score
NAMED_LIMB_FACTOR = 1.5  # for names that say arm or leg
CONTROL_NAME_PENALTY = 0.8  # share of the score, if every joint is named like a control
WIDTH_CHANGE_PENALTY = 3  # share of the score per limb length that the pair's width varies
MIN_WIDTH_FACTOR = 0.3  # share of the score that this penalty always leaves
EXTENSION_SLACK = 0.1  # share of its length by which a limb may fail to straighten, with no penalty

# These choose the three joints of a limb.
MAX_CHAIN_JOINTS = 14  # joints at the start of a chain that are tried
MIN_SEGMENT_RATIO = 0.4  # the shorter segment's length over the longer one's
MIN_SEGMENT_LENGTH = 0.03  # body sizes
FAN_TOLERANCE = 0.1  # lower segments that a limb may go on past the start of its digits
MAX_LIMB_START = 0.55  # limb lengths from the start of the chain
MAX_SHORT_COLLARBONE = 0.22  # upper arm lengths
MIN_SHOULDER_WIDTH = 0.15  # leg lengths; a joint that is nearer to the other arm's start is in the trunk
MIN_RIVAL_DISTANCE = 0.1  # limb lengths by which another choice must differ to be reported
# A bend is measured as the share by which the straight line is shorter than the path along the bones.
STRAIGHT_BEND = 1e-4  # no more than rounding errors
CLEAR_BEND = 0.01
MAX_PERMANENT_BEND = 0.03  # what a knee or elbow may keep when it is straightest

# These add points to the score of three joints, or take points from it.
COVERAGE_GAIN = 4  # for covering the whole chain
BEND_GAIN = 0.3  # for a middle joint that bends
NAME_GAIN = 1.2  # for each name that fits
FAN_GAIN = 1  # for ending where the digits start
USER_CHOICE_WEIGHT = 100  # for a joint that the user chose, which outweighs all other evidence
RATIO_COST = 1.5  # times the log of the error in the segments' ratio
LENGTH_COST = 2.5  # times the log of the error in an arm's length
CROOKED_COST = 60  # times the bend within a segment, under a square root
COLLARBONE_COST = 0.8  # for an arm that starts with what is shaped like a collarbone
NOT_A_JOINT_COST = 0.5  # for each tip or twist bone
NEVER_STRAIGHT_COST = 25  # times the bend past MAX_PERMANENT_BEND
TIE_BREAK = 1e-4  # for each place along the chain
RIVAL_MARGIN = 0.15  # another choice within this many points is reported as a doubt


@dataclass(frozen=True)
class RigLimb:
    joints: tuple[int, ...]
    span: float
    # Another choice of joints that fits about as well, if there is one.
    rival: tuple[int, ...] | None
    score: float = 0.0


@dataclass(frozen=True)
class LimbPair:
    """Two branches that mirror each other, each as its main chain of joints."""

    fork: int
    chains: tuple[list[int], list[int]]
    limbs: tuple[RigLimb, RigLimb]
    # The limbs' length, scaled by how likely they are to be real limbs.
    score: float
    # This is positive for legs and negative for arms, judged by the names and the user's corrections.
    leg_evidence: float


def find_limb_pairs(tree: BoneTree, chosen: Mapping[str, int]) -> list[LimbPair]:
    """Returns the skeleton's pairs of limbs, the most likely first. `chosen` holds the joints that the user chose."""
    found = []
    for fork, children in enumerate(tree.children):
        long = [c for c in children if tree.reach[c] > MIN_BRANCH_LENGTH * tree.size and len(tree.chain(c)) >= 3]
        for a, b in combinations(sorted(long, key=lambda c: -tree.reach[c])[:MAX_BRANCHES], 2):
            if pair := _score_pair(tree, fork, (tree.chain(a), tree.chain(b)), chosen):
                found.append(pair)
    pairs: list[LimbPair] = []
    for pair in sorted(found, key=lambda pair: -pair.score):
        above = {joint for chain in pair.chains for joint in tree.capture.lineage(chain[0])}
        # A control rig has several copies of each limb in one place. Only the best copy is kept.
        taken = [joint for other in pairs for chain in other.chains for joint in chain]
        limb = pair.limbs[0]
        is_apart = all(tree.distance(limb.joints[1], joint) > MIN_COPY_DISTANCE * limb.span for joint in taken)
        if is_apart and above.isdisjoint(taken):
            pairs.append(pair)
    return pairs


def _score_pair(
    tree: BoneTree, fork: int, chains: tuple[list[int], list[int]], chosen: Mapping[str, int]
) -> LimbPair | None:
    """Scores two chains as a pair of limbs. It returns None if they cannot be one."""
    a, b = (chain[0] for chain in chains)
    shapes = [sorted((tree.lengths[joint] for joint in chain), reverse=True) for chain in chains]
    difference = sum(abs(x - y) for x, y in zip_longest(*shapes, fillvalue=0)) / tree.reach[a]
    # A prop in one hand makes the two shapes differ, so matching names are enough too.
    sides = [side_by_name(tree, chain) for chain in chains]
    kinds = [_share_named(tree, chain, bone_names.LEG) - _share_named(tree, chain, bone_names.ARM) for chain in chains]
    is_named = sides[0] * sides[1] < -MIN_SIDE_EVIDENCE and kinds[0] * kinds[1] > 0
    is_alike = (
        difference < MAX_SHAPE_DIFFERENCE
        and MIN_TOTAL_LENGTH_RATIO < tree.total_length[a] / tree.total_length[b] < MAX_TOTAL_LENGTH_RATIO
    )
    if kinds[0] * kinds[1] < 0 or not (is_named or is_alike or _start_alike(tree, chains)):
        return None
    first, second = (find_limb(tree, chain, kinds[0] >= 0, chosen) for chain in chains)
    if not first or not second:
        return None
    symmetry = 1 - min(2 * difference, MAX_ASYMMETRY_PENALTY)
    score = min(first.span, second.span) * symmetry * (NAMED_LIMB_FACTOR if kinds[0] else 1)
    score *= 1 - CONTROL_NAME_PENALTY * _share_named(tree, list(first.joints), bone_names.CONTROL)
    # Hips and shoulders keep their width, and a real limb can be straight. Controls for feet do neither.
    with_rest = np.concatenate([tree.rest, tree.positions])
    widths = rot.length(tree.positions[:, first.joints[0]] - tree.positions[:, second.joints[0]])
    score *= max(1 - WIDTH_CHANGE_PENALTY * float(widths.std()) / first.span, MIN_WIDTH_FACTOR)
    extension = float(rot.length(with_rest[:, first.joints[0]] - with_rest[:, first.joints[2]]).max()) / first.span
    score *= min(extension + EXTENSION_SLACK, 1) ** 2
    user_votes = [
        1 if limb.is_leg else -1 for limb in CHAINS for bone in limb.bones if chosen.get(bone) in chains[0] + chains[1]
    ]
    leg_evidence = sum(kinds) + USER_CHOICE_WEIGHT * sum(user_votes)
    return LimbPair(fork, chains, (first, second), score * (USER_CHOICE_WEIGHT if user_votes else 1), leg_evidence)


def _start_alike(tree: BoneTree, chains: tuple[list[int], list[int]]) -> bool:
    """Returns whether two chains have the same bones up to the end of one, as an arm and an arm with no hand do."""
    lengths = np.array([(tree.lengths[a], tree.lengths[b]) for a, b in zip(*chains)][:-1])
    return len(lengths) >= 3 and bool(np.abs(np.diff(lengths)).sum() < MAX_START_DIFFERENCE * lengths[:, 0].sum())


def digit_fork(tree: BoneTree, chain: list[int]) -> int | None:
    """Returns the index in the chain of the last joint from which three or more digits branch, if there is one."""
    return max((place for place, joint in enumerate(chain) if place >= 2 and tree.has_digits(joint)), default=None)


def side_by_name(tree: BoneTree, joints: list[int]) -> float:
    """Returns a value from 1, if all the joints' names say left, to −1, if they all say right."""
    return _share_named(tree, joints, bone_names.LEFT) - _share_named(tree, joints, bone_names.RIGHT)


def _share_named(tree: BoneTree, joints: list[int], pattern: str) -> float:
    return sum(tree.is_named(joint, pattern) for joint in joints) / len(joints)


def find_arms(tree: BoneTree, pair: LimbPair, leg_length: float, chosen: Mapping[str, int]) -> list[RigLimb]:
    """Finds the joints of a pair of arms. It also tries side branches, since a sleeve can be longer than a hand."""
    arms = []
    for (main, other), limb in zip((pair.chains, pair.chains[::-1]), pair.limbs):
        in_trunk = tree.distance(main[0], other[0]) < MIN_SHOULDER_WIDTH * leg_length
        chains = [main] if tree.leads_to_a_hand(main[0]) else [main, *tree.side_chains(main)]
        found = (find_limb(tree, chain, False, chosen, leg_length, in_trunk) for chain in chains)
        arms.append(max(filter(None, found), key=lambda arm: arm.score, default=limb))
    return arms


def find_limb(
    tree: BoneTree,
    chain: list[int],
    is_leg: bool,
    chosen: Mapping[str, int],
    leg_length: float | None = None,
    starts_in_trunk: bool = False,
) -> RigLimb | None:
    """Finds the three joints of a chain that best form a limb: two straight segments of about equal length.

    Every choice of three is scored. For an arm, `leg_length` gives the expected size if the legs are known.
    """
    chain = chain[:MAX_CHAIN_JOINTS]
    points = tree.positions[:, chain]
    with_rest = np.concatenate([tree.rest[:, chain], points])
    gaps = np.maximum(rot.length(with_rest[:, :, None] - with_rest[:, None]), rot.TINY)
    # For each three joints: the straight line over the two segments, on the frame where that ratio is largest.
    straightest = (gaps[:, :, None] / (gaps[..., None] + gaps[:, None])).max(0).tolist()
    # The distances along the chain are measured on each frame, because bones may stretch.
    along_by_frame = np.cumsum(rot.length(np.diff(points, axis=1, prepend=points[:, :1])), axis=1)
    path_lengths = np.maximum(np.abs(along_by_frame[:, :, None] - along_by_frame[:, None]), rot.TINY)
    # The bend between each two joints. It is almost zero if only twist bones lie between them.
    bends = (1 - (gaps[1:] / path_lengths).mean(0)).tolist()
    along = np.median(along_by_frame, axis=0).tolist()
    chain_length = along[-1] + tree.lengths[chain[0]]
    gains = np.transpose([_joint_scores(tree, joint, is_leg, chosen) for joint in chain]).tolist()
    # A limb ends where its digits fan out.
    fan = digit_fork(tree, chain)
    scored = []
    for a, b, c in combinations(range(len(chain)), 3):
        upper, lower = along[b] - along[a], along[c] - along[b]
        if min(upper, lower) <= max(MIN_SEGMENT_RATIO * max(upper, lower), MIN_SEGMENT_LENGTH * tree.size):
            continue
        score = gains[0][a] + gains[1][b] + gains[2][c] + BEND_GAIN * min(bends[a][c] / CLEAR_BEND, 1)
        score -= RATIO_COST * abs(log(lower / upper / (SHIN_TO_THIGH if is_leg else FOREARM_TO_UPPER_ARM)))
        score -= sum(sqrt(CROOKED_COST * max(abs(bends[i][j]) - STRAIGHT_BEND, 0)) for i, j in ((a, b), (b, c)))
        score += 0 if fan is None else FAN_GAIN * ((c == fan) - (along[c] - along[fan] > FAN_TOLERANCE * lower))
        # A knee is straight on some frame, but an ankle never is. A limb also starts near the trunk.
        min_bend = 1 - straightest[a][b][c]
        starts_late = along[a] > MAX_LIMB_START * (upper + lower)
        score -= min(NEVER_STRAIGHT_COST * max(min_bend - MAX_PERMANENT_BEND, 0), 1) + starts_late
        if leg_length:
            score -= min(LENGTH_COST * abs(log((upper + lower) / (ARM_TO_LEG * leg_length))), 1)
            is_short = along[1] < MAX_SHORT_COLLARBONE * upper and not tree.is_named(chain[1], bone_names.TWIST)
            score -= COLLARBONE_COST * (a == 0 and (starts_in_trunk or is_short))
        score += (COVERAGE_GAIN / 4 if leg_length else COVERAGE_GAIN) * (upper + lower) / chain_length
        # Among joints at the same position, the last one starts a limb and the first one ends it.
        scored.append((score + TIE_BREAK * (a - b - c), (a, b, c), upper + lower))
    if not scored:
        return None
    score, best, span = max(scored)
    rivals = (
        tuple(chain[i] for i in other)
        for each, other, _ in sorted(scored, reverse=True)
        if each > score - RIVAL_MARGIN
        and max(abs(along[i] - along[j]) for i, j in zip(best, other)) > MIN_RIVAL_DISTANCE * span
    )
    return RigLimb(tuple(chain[i] for i in best), span, next(rivals, None), score)


def _joint_scores(tree: BoneTree, joint: int, is_leg: bool, chosen: Mapping[str, int]) -> list[float]:
    """Returns the points that a joint scores as the first, the second and the third joint of a limb."""
    is_twist = tree.is_named(joint, bone_names.TWIST)
    hints = bone_names.LEG_JOINTS if is_leg else bone_names.ARM_JOINTS
    named = [tree.is_named(joint, hint) and not is_twist for hint in (bone_names.UPPER_ARM, *hints)]
    cost = NOT_A_JOINT_COST * (tree.capture.is_tip[joint] + is_twist)
    cost += NAME_GAIN * tree.is_named(joint, f"{bone_names.MARKER}|{bone_names.COLLARBONE}")
    # A user's choice that contradicts a clear name may be a mistake, so the rest of the limb does not follow it.
    chosen_bones = {bone for bone, each in chosen.items() if each == joint}
    chosen_as = [bool(chosen_bones) and any(limb.bones[place] in chosen_bones for limb in CHAINS) for place in range(3)]
    return [
        NAME_GAIN * fits + USER_CHOICE_WEIGHT * (is_chosen and fits == any(named)) - cost
        for fits, is_chosen in zip(named, chosen_as)
    ]
