"""Works out which joints a pull may turn: those that lead, those that help, and limbs that only give way."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..body.humanoid import CHAINS
from ..ik.linkage import Linkage
from ..math.arrays import Mask
from .pull_setups import PullSetup, own_chain

MIN_JOINT_RANGE = 1e-3  # radians; an axis with less range is fixed


class FreeUnknowns(NamedTuple):
    leading: Mask
    # This includes the leading ones.
    movable: Mask
    # These belong to limbs that nothing holds. They are among the others, and move only to keep out of something.
    yielding: Mask


def usable_unknowns(linkage: Linkage, locked: Sequence[str]) -> Mask:
    is_locked = linkage.unknowns_of(set(locked) & linkage.index.keys())
    return np.asarray(~is_locked & (linkage.high - linkage.low > MIN_JOINT_RANGE))


def free_unknowns(linkage: Linkage, part: str, setup: PullSetup, limbs_give_way: bool) -> FreeUnknowns:
    usable = usable_unknowns(linkage, setup.locked)
    usable[-3:] = np.logical_not(setup.fixed_shift)
    leading = movable = _with_holds(linkage, setup, setup.leading, setup.moves_hips) & usable
    if setup.whole_body:
        targeted = [part, *setup.helpers, *(hold.part for hold in setup.holds)]
        is_above = linkage.is_moved_by[[linkage.index[name] for name in targeted]].any(0)
        # The hips may move only if something holds the figure. Otherwise it would float after the cursor.
        is_held = setup.moves_hips or any(hold.is_fixed for hold in setup.holds) or any(setup.fixed_shift)
        top = linkage.skeleton.body.top
        parts = [name for name in compress(linkage.parts, np.asarray(is_above)) if is_held or name != top]
        movable = leading | (_with_holds(linkage, setup, parts, is_held) & usable)
    if not limbs_give_way:
        return FreeUnknowns(leading, movable, np.zeros(len(usable), bool))
    # A hanging arm also gives way to a leg that is raised.
    moves_a_leg = part in linkage.skeleton.body.leg_parts
    first, later = (_loose_limbs(linkage, free, movable, moves_a_leg) & usable for free in (leading, movable))
    return FreeUnknowns(leading | first, movable | later, later)


def _with_holds(linkage: Linkage, setup: PullSetup, parts: Sequence[str], moves_hips: bool) -> Mask:
    """Marks the unknowns of these joints, and those of the limbs that must then move to keep their holds."""
    body, chosen = linkage.skeleton.body, list(parts)
    # A limb that moves for one hold may carry the anchor of another.
    for _ in range(2):
        moving = set(body.branch(*chosen, *[body.top] * moves_hips))
        for hold in setup.holds:
            if hold.part in moving or hold.anchor in moving:
                chosen += own_chain(body, hold.part)
            if hold.part in moving and hold.anchor and hold.part in setup.shared_grips:
                chosen += own_chain(body, hold.anchor)
    free = linkage.unknowns_of(chosen)
    free[-3:] = moves_hips
    return free


def _loose_limbs(linkage: Linkage, free: Mask, posed: Mask, with_arms: bool) -> Mask:
    """Marks the limbs that the free unknowns carry along, if none of their own unknowns is among the `posed` ones."""
    loose, can_move = np.zeros(len(free), bool), linkage.can_move(free)
    for chain in CHAINS:
        own = linkage.unknowns_of(part for part in chain.bones if part in linkage.index)
        if (can_move[linkage.index[chain.upper]] or (with_arms and not chain.is_leg)) and not (own & posed).any():
            loose |= own
    return loose
