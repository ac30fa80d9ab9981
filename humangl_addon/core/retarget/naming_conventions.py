"""Finds the limbs of a skeleton whose names follow a known convention, and confirms them by their shape."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from ..math import rotations as rot
from . import bone_names
from .bone_tree import BoneTree
from .limb_finding import LimbPair, RigLimb

# Each row has the three joints of a limb, without the side, the numbers and the prefix that all its names share.
ARM_NAMES = (
    ("upperarm", "lowerarm", "wrist"),  # a wrist bone with a hand bone below it
    ("upperarm", "lowerarm", "hand"),  # Unreal, VRM
    ("upperarm", "forearm", "hand"),  # Biped, Rigify, Character Creator, Daz Genesis 9
    ("arm", "forearm", "hand"),  # Mixamo
    ("shldrbend", "forearmbend", "hand"),  # Daz Genesis 3 and 8
    ("shldr", "forearm", "hand"),  # earlier Daz figures
    ("腕", "ひじ", "手首"),  # MMD
    ("arm", "elbow", "wrist"),  # MMD in English
)
LEG_NAMES = (
    ("upperleg", "lowerleg", "foot"),  # VRM
    ("thigh", "calf", "foot"),  # Unreal, Biped, Character Creator
    ("thigh", "shin", "foot"),  # Rigify, Daz
    ("upleg", "leg", "foot"),  # Mixamo
    ("thighbend", "shin", "foot"),  # Daz Genesis 3 and 8
    ("足d", "ひざd", "足首d"),  # MMD, if it has a second set of leg bones for the skin
    ("足", "ひざ", "足首"),  # MMD
    ("leg", "knee", "ankle"),  # MMD in English
)
MIN_SEGMENT_RATIO = 0.35  # the shorter segment's length over the longer one's
MAX_SEGMENT_CHANGE = 0.2  # standard deviation of a segment's length during a clip, over that length


def find_named_pairs(tree: BoneTree) -> list[LimbPair]:
    """Returns the legs and the arms. The list is empty unless the names give both, and their shape agrees."""
    capture, by_stem = tree.capture, defaultdict[str, dict[int, int]](dict)
    for joint, name in enumerate(capture.names):
        if tree.is_used[joint] and not capture.is_tip[joint]:
            side, stem = bone_names.side_and_stem(name)
            # Parents come first, so the further bones of a divided limb are passed over.
            by_stem[stem].setdefault(side, joint)
    two_sided = {stem: (joints[1], joints[-1]) for stem, joints in by_stem.items() if {1, -1} <= joints.keys()}
    legs, arms = _best_pair(tree, two_sided, LEG_NAMES, 1), _best_pair(tree, two_sided, ARM_NAMES, -1)
    return [legs, arms] if legs and arms else []


def _best_pair(
    tree: BoneTree, joints: dict[str, tuple[int, int]], rows: Sequence[tuple[str, str, str]], leg_evidence: int
) -> LimbPair | None:
    """A control rig has several copies of a limb. The one that has the most bones with skin is chosen."""
    pairs = []
    for row in rows:
        for prefix in (stem.removesuffix(row[0]) for stem in joints if stem.endswith(row[0])):
            if all(prefix + stem in joints for stem in row):
                left, right = zip(*(joints[prefix + stem] for stem in row))
                if _is_a_limb(tree, left) and _is_a_limb(tree, right):
                    pairs.append(_pair_of(tree, left, right, leg_evidence))
    return max(
        filter(None, pairs),
        key=lambda pair: len(tree.capture.skinned.intersection(pair.limbs[0].joints[:2])),
        default=None,
    )


def _is_a_limb(tree: BoneTree, joints: tuple[int, ...]) -> bool:
    """The hand or foot may hang from a control, outside the limb."""
    (upper, lower, end), lineage = joints, tree.capture.lineage
    lengths = [rot.length(tree.positions[:, a] - tree.positions[:, b]) for a, b in pairwise(joints)]
    shorter, longer = sorted(float(each.mean()) for each in lengths)
    is_in_order = upper in lineage(lower) and end not in lineage(lower)
    is_rigid = all(each.std() < MAX_SEGMENT_CHANGE * each.mean() for each in lengths)
    return is_in_order and is_rigid and shorter > MIN_SEGMENT_RATIO * longer


def _pair_of(tree: BoneTree, left: tuple[int, ...], right: tuple[int, ...], leg_evidence: int) -> LimbPair | None:
    lineage = tree.capture.lineage
    shared = [joint for joint in lineage(left[0]) if joint in lineage(right[0])]
    if not shared or shared[0] in (left[0], right[0]):
        return None
    chains = [[*lineage(lower)[-len(shared) - 1 :: -1], *tree.chain(end)] for _, lower, end in (left, right)]
    limbs = [RigLimb(each, sum(tree.distance(a, b) for a, b in pairwise(each)), None) for each in (left, right)]
    return LimbPair(shared[0], (chains[0], chains[1]), (limbs[0], limbs[1]), limbs[0].span, leg_evidence)
