"""Finds the optional bones of a skeleton whose limbs are known: collarbones, toes and fingers."""

from itertools import combinations

import numpy as np

from ..body.humanoid import ARMS, COLLARBONES, DIGITS, LEGS, TOES, Chain
from ..math import rotations as rot
from . import bone_names
from .capture import Capture

MIN_COLLARBONE_LENGTH = 0.1  # shoulder widths
MIN_FINGER_BONE_LENGTH = 1e-3  # forearm lengths
MIN_TIP_ALIGNMENT = 0.65  # cosine between a fingertip and the bone before it
MAX_THUMB_DISTANCE = 0.9  # share of the nearest finger's distance from the wrist


def find(capture: Capture, limbs: dict[str, int]) -> tuple[dict[str, int], dict[str, int]]:
    """Returns two maps from humanoid bones: to the bone's own joint, and to the joint at its far end."""
    joints, ends = {}, {}
    for arm, other, collarbone in zip(ARMS, ARMS[::-1], COLLARBONES):
        shoulder, shared = limbs[arm.upper], capture.lineage(limbs[other.upper])
        width = _distance(capture, shoulder, limbs[other.upper])
        for joint in capture.lineage(shoulder)[1:]:
            if joint not in shared and MIN_COLLARBONE_LENGTH * width < _distance(capture, joint, shoulder) < width:
                joints[collarbone], ends[collarbone] = joint, shoulder
                break
        for digit, chain in _digits(capture, arm, limbs).items():
            bones = [arm.side.name_of(stem) for stem in DIGITS[digit]]
            joints |= {bone: joint for bone, joint in zip(bones, chain) if not _is_marker(capture, joint)}
            ends |= {bone: joint for bone, joint in zip(bones, chain[1:]) if bone in joints}
            if capture.is_tip[chain[-1]] and not _is_tip_aligned(capture, chain):
                ends = {bone: joint for bone, joint in ends.items() if joint != chain[-1]}
    for leg, toes in zip(LEGS, TOES):
        if (toe := toe_of(capture, limbs[leg.end])) is not None:
            ends[leg.end] = toe
            if not _is_marker(capture, toe):
                joints[toes] = toe
    return joints, ends


def toe_of(capture: Capture, foot: int) -> int | None:
    """Returns the child of the foot that is its toe. A real joint is preferred, because exporters often guess tips."""
    return max(
        (child for child in capture.children[foot] if _distance(capture, foot, child) > 0),
        key=lambda c: (not capture.is_tip[c], capture.moves_skin[c], _distance(capture, foot, c)),
        default=None,
    )


def _distance(capture: Capture, a: int, b: int) -> float:
    return float(rot.length(capture.rest.positions[0, a] - capture.rest.positions[0, b]))


def _is_tip_aligned(capture: Capture, chain: list[int]) -> bool:
    """Returns whether the chain's tip continues in the finger's direction. A guessed tip may point anywhere."""
    before, last = rot.unit(np.diff(capture.rest.positions[0, chain[-3:]], axis=0))[[0, -1]]
    return bool(before @ last > MIN_TIP_ALIGNMENT)


def _is_marker(capture: Capture, joint: int) -> bool:
    """Returns whether the joint only marks the end of its parent bone."""
    is_last = all(capture.is_tip[child] for child in capture.children[joint])
    return capture.is_tip[joint] or (is_last and bone_names.matches(capture.names[joint], bone_names.MARKER))


def _digits(capture: Capture, arm: Chain, limbs: dict[str, int]) -> dict[str, list[int]]:
    """Returns each digit's joints from its knuckle outwards. Digits are identified by name, or else by position."""
    hand = limbs[arm.end]
    forearm, chains, tops = _distance(capture, limbs[arm.lower], hand), [], list(capture.children[hand])
    while tops:
        chain = [tops.pop(0)]
        while len(below := capture.children[chain[-1]]) == 1:
            chain += below
        tops += below
        steps = zip(chain, [hand, *chain])
        chain = [joint for joint, last in steps if _distance(capture, joint, last) > MIN_FINGER_BONE_LENGTH * forearm]
        if not below and sum(not capture.is_tip[joint] for joint in chain) >= 2 and capture.moves_skin[chain[0]]:
            chains.append(chain)
    found = {
        digit: chain
        for chain in chains[::-1]
        for digit, pattern in zip(DIGITS, bone_names.DIGITS)
        if bone_names.matches(capture.names[chain[1]], pattern)
    }
    if not found and 3 <= len(chains) <= len(DIGITS):
        # The thumb is the digit that is clearly nearest to the wrist. The index is the outer finger nearest to it.
        wrist_distances = {
            each[0]: _distance(capture, hand, each[0]) + _distance(capture, *each[:2]) for each in chains
        }
        thumb, *others = sorted(chains, key=lambda chain: wrist_distances[chain[0]])
        if wrist_distances[thumb[0]] < MAX_THUMB_DISTANCE * wrist_distances[others[0][0]]:
            knuckles = {chain[0]: _from_knuckle(capture, hand, chain)[0] for chain in others}
            outermost = max(combinations(knuckles.values(), 2), key=lambda pair: _distance(capture, *pair))
            index = min(outermost, key=lambda knuckle: _distance(capture, thumb[0], knuckle))
            others.sort(key=lambda chain: _distance(capture, index, knuckles[chain[0]]))
            found = dict(zip(DIGITS, [thumb, *others]))
    thumb_name = next(iter(DIGITS))
    return {name: chain if name == thumb_name else _from_knuckle(capture, hand, chain) for name, chain in found.items()}


def _from_knuckle(capture: Capture, hand: int, chain: list[int]) -> list[int]:
    """Drops the finger's metacarpal, if it has one. That bone is longer than its distance from the wrist."""
    is_in_palm = len(chain) > 4 and _distance(capture, hand, chain[0]) < _distance(capture, *chain[:2])
    return chain[is_in_palm:]
