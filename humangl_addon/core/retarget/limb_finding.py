"""Finds the pairs of limbs in a skeleton, and the three joints of each limb."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, zip_longest
from math import log, sqrt

import numpy as np

from ..body.humanoid import CHAINS
from ..math import rotations as rot
from . import bone_names
from .bone_tree import Tree

# Of a limb's lower segment to its upper one, and of an arm to a leg.
SHIN_TO_THIGH, FOREARM_TO_ARM, ARM_TO_LEG = 1.0, 0.87, 0.63
LONGEST_CHAIN = 14
# A limb's segments are at least this long: in each other's length, and in the body's size.
LEAST_BALANCE, SHORTEST_SEGMENT = 0.4, 0.03
# What a limb's score gains for covering its whole chain, for a middle joint that bends, and for each telling name.
COVERAGE_GAIN, BEND_GAIN, NAME_GAIN = 4, 0.3, 1.2
# What it loses for the wrong ratio of segments, the wrong length, crooked segments, and each tip or twist bone.
RATIO_COST, LENGTH_COST, CROOKED_COST, NOT_A_JOINT_COST = 1.5, 2.5, 60, 0.5
# By how much of its length a line is shorter than its bones: when it is straight but for rounding, and clearly bent.
STRAIGHT, CLEARLY_BENT = 1e-4, 0.01
FAN_GAIN, NEVER_STRAIGHT_COST = 1, 25
TIE_BREAK, CLOSE_CALL, BY_HAND = 1e-4, 0.15, 100


@dataclass(frozen=True)
class RigLimb:
    joints: tuple[int, ...]
    span: float
    # Other joints that fit about as well.
    rival: tuple[int, ...] | None


@dataclass(frozen=True)
class Branches:
    """Two branches that mirror each other, each as its main chain of joints."""

    fork: int
    chains: tuple[list[int], list[int]]
    limbs: tuple[RigLimb, RigLimb]
    # Their length, times how likely they are to be real limbs.
    score: float
    # Above zero for legs and below for arms, by their names or the user's word.
    legginess: float


def pairs_of(tree: Tree, chosen: Mapping[str, int]) -> list[Branches]:
    """The likeliest first."""
    found = []
    for fork, children in enumerate(tree.children):
        long = [c for c in children if tree.reach[c] > 0.15 * tree.size and len(tree.chain(c)) >= 3]
        for a, b in combinations(sorted(long, key=lambda c: -tree.reach[c])[:12], 2):
            if pair := _pair(tree, fork, (tree.chain(a), tree.chain(b)), chosen):
                found.append(pair)
    pairs: list[Branches] = []
    for pair in sorted(found, key=lambda pair: -pair.score):
        above = {joint for chain in pair.chains for joint in tree.capture.lineage(chain[0])}
        # A control rig has several copies of each limb, in one place.
        taken = [joint for other in pairs for chain in other.chains for joint in chain]
        is_apart = all(tree.distance(pair.limbs[0].joints[1], joint) > 0.15 * pair.limbs[0].span for joint in taken)
        if is_apart and above.isdisjoint(taken):
            pairs.append(pair)
    return pairs


def _pair(tree: Tree, fork: int, chains: tuple[list[int], list[int]], chosen: Mapping[str, int]) -> Branches | None:
    a, b = (chain[0] for chain in chains)
    shapes = [sorted((tree.lengths[joint] for joint in chain), reverse=True) for chain in chains]
    difference = sum(abs(x - y) for x, y in zip_longest(*shapes, fillvalue=0)) / tree.reach[a]
    # A prop in one hand spoils the likeness, but not the names.
    sides = [side_named(tree, chain) for chain in chains]
    kinds = [_share_named(tree, chain, bone_names.LEG) - _share_named(tree, chain, bone_names.ARM) for chain in chains]
    is_named = sides[0] * sides[1] < -0.25 and kinds[0] * kinds[1] > 0
    if kinds[0] * kinds[1] < 0 or not (is_named or (difference < 0.3 and 0.6 < tree.bulk[a] / tree.bulk[b] < 1.67)):
        return None
    first, second = (limb_in(tree, chain, kinds[0] >= 0, None, chosen) for chain in chains)
    if not first or not second:
        return None
    score = min(first.span, second.span) * (1 - min(2 * difference, 0.6)) * (1.5 if kinds[0] else 1)
    score *= 1 - 0.8 * _share_named(tree, list(first.joints), bone_names.CONTROL)
    # Hips and shoulders keep their width, and a real limb can be straight. Controls for feet do neither.
    at = np.concatenate([tree.rest, tree.positions])
    widths = rot.length(tree.positions[:, first.joints[0]] - tree.positions[:, second.joints[0]])
    score *= max(1 - 3 * float(widths.std()) / first.span, 0.3)
    score *= min(float(rot.length(at[:, first.joints[0]] - at[:, first.joints[2]]).max()) / first.span + 0.1, 1) ** 2
    by_hand = [
        1 if limb.is_leg else -1 for limb in CHAINS for bone in limb.bones if chosen.get(bone) in chains[0] + chains[1]
    ]
    legginess = sum(kinds) + BY_HAND * sum(by_hand)
    return Branches(fork, chains, (first, second), score * (BY_HAND if by_hand else 1), legginess)


def fan_in(tree: Tree, chain: list[int]) -> int | None:
    """The place in the chain from which three or more digits start."""
    is_fan = (sum(bool(tree.children[child]) for child in tree.children[joint]) >= 3 for joint in chain)
    return max((place for place, fans in enumerate(is_fan) if fans and place >= 2), default=None)


def side_named(tree: Tree, joints: list[int]) -> float:
    """From 1 if all say left, to −1 if all say right."""
    return _share_named(tree, joints, bone_names.LEFT) - _share_named(tree, joints, bone_names.RIGHT)


def _share_named(tree: Tree, joints: list[int], pattern: str) -> float:
    return sum(tree.is_named(joint, pattern) for joint in joints) / len(joints)


def limb_in(tree: Tree, chain: list[int], is_leg: bool, leg: float | None, chosen: Mapping[str, int]) -> RigLimb | None:
    """The three joints with two straight segments of about equal length between them. `leg` is a leg's length."""
    chain = chain[:LONGEST_CHAIN]
    points = tree.positions[:, chain]
    at = np.concatenate([tree.rest[:, chain], points])
    gaps = np.maximum(rot.length(at[:, :, None] - at[:, None]), rot.TINY)
    straightest = (gaps[:, :, None] / (gaps[..., None] + gaps[:, None])).max(0).tolist()
    # Frame by frame, since bones may stretch.
    alongs = np.cumsum(rot.length(np.diff(points, axis=1, prepend=points[:, :1])), axis=1)
    ways = np.maximum(np.abs(alongs[:, :, None] - alongs[:, None]), rot.TINY)
    # How much shorter the straight line is than the way along the bones: next to nothing past a twist bone.
    bent = (1 - (gaps[1:] / ways).mean(0)).tolist()
    along = np.median(alongs, axis=0).tolist()
    whole = along[-1] + tree.lengths[chain[0]]
    gains = np.transpose([_gains(tree, joint, is_leg, chosen) for joint in chain]).tolist()
    # A limb ends where its digits fan out.
    fan = fan_in(tree, chain)
    scored = []
    for a, b, c in combinations(range(len(chain)), 3):
        upper, lower = along[b] - along[a], along[c] - along[b]
        if min(upper, lower) <= max(LEAST_BALANCE * max(upper, lower), SHORTEST_SEGMENT * tree.size):
            continue
        score = gains[0][a] + gains[1][b] + gains[2][c] + BEND_GAIN * min(bent[a][c] / CLEARLY_BENT, 1)
        score -= RATIO_COST * abs(log(lower / upper / (SHIN_TO_THIGH if is_leg else FOREARM_TO_ARM)))
        score -= sum(sqrt(CROOKED_COST * max(abs(bent[i][j]) - STRAIGHT, 0)) for i, j in ((a, b), (b, c)))
        score += 0 if fan is None else FAN_GAIN * ((c == fan) - (along[c] - along[fan] > 0.1 * lower))
        # A knee is straight at some time, as an ankle never is, and a limb starts near the trunk.
        least_bent = 1 - straightest[a][b][c]
        score -= min(NEVER_STRAIGHT_COST * max(least_bent - 0.03, 0), 1) + (along[a] > 0.55 * (upper + lower))
        if leg:
            score -= min(LENGTH_COST * abs(log((upper + lower) / (ARM_TO_LEG * leg))), 1)
        score += (COVERAGE_GAIN / 4 if leg else COVERAGE_GAIN) * (upper + lower) / whole
        # Of joints in one place, the last starts a limb and the first ends it.
        scored.append((score + TIE_BREAK * (a - b - c), (a, b, c), upper + lower))
    if not scored:
        return None
    score, best, span = max(scored)
    rivals = (
        tuple(chain[i] for i in other)
        for each, other, _ in sorted(scored, reverse=True)
        if each > score - CLOSE_CALL and max(abs(along[i] - along[j]) for i, j in zip(best, other)) > 0.1 * span
    )
    return RigLimb(tuple(chain[i] for i in best), span, next(rivals, None))


def _gains(tree: Tree, joint: int, is_leg: bool, chosen: Mapping[str, int]) -> list[float]:
    """What a joint gains as the first of a limb, the second and the third."""
    is_twist = tree.is_named(joint, bone_names.TWIST)
    hints = bone_names.LEG_JOINTS if is_leg else bone_names.ARM_JOINTS
    named = [False, *(tree.is_named(joint, hint) and not is_twist for hint in hints)]
    cost = NOT_A_JOINT_COST * (tree.capture.is_tip[joint] + is_twist)
    cost += NAME_GAIN * tree.is_named(joint, f"{bone_names.MARKER}|{bone_names.COLLARBONE}")
    # A choice that goes against a clear name may be a slip, so the rest of the limb does not follow it.
    own = {bone for bone, each in chosen.items() if each == joint}
    by_hand = [bool(own) and any(limb.bones[place] in own for limb in CHAINS) for place in range(3)]
    return [
        NAME_GAIN * fits + BY_HAND * (is_chosen and fits == any(named)) - cost
        for fits, is_chosen in zip(named, by_hand)
    ]
