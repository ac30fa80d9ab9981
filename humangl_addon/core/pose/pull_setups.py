"""What a pull on each part means: which joints lead, and what holds still meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import CHAINS, FEET, HANDS, UPPER_CHEST, UPPER_LEGS
from ..ik.two_bone_ik import Limb, arms, legs, limb_ending_in
from ..ik.whole_body_ik import PIN_WEIGHT, Target
from ..math import rotations as rot
from ..math.arrays import LocalVectors
from .pulling import PullSetup, own_chain, pin

# A wish that gives way to the target: an elbow's hand in a script, a cup's tilt, an upright chest.
WISH: dict[str, Any] = {"weight": 3.0, "longest_pull": 1e-3}
# A limb that is straighter than this has no elbow or knee to swing.
LEAST_BEND = np.radians(20)
# Of the lower segment: a press this near to the elbow or knee takes hold of that.
NEAR_THE_JOINT = 0.35


class Kind(Enum):
    """The values are for the viewport's header."""

    PLACE = "Placing"
    MOVE = "Moving"
    LEAN = "Leaning"
    SWING = "Swinging"
    SWIVEL = "Aiming"
    TURN = "Turning"


@dataclass(frozen=True)
class Situation:
    """A figure at the press, and what holds it."""

    skeleton: Skeleton
    pose: Pose
    pinned: Sequence[str] = ()
    # The parts that lie on the floor or on something else.
    resting: Sequence[str] = ()
    # The hands that hold a prop.
    carrying: Sequence[str] = ()
    locked: Sequence[str] = ()
    locked_shift: tuple[bool, ...] = (False, False, False)


def kind_of_drag(situation: Situation, part: str, point: LocalVectors) -> Kind:
    skeleton, body = situation.skeleton, situation.skeleton.body
    if part == body.top:
        return Kind.MOVE
    if limb_ending_in(skeleton, part):
        return Kind.PLACE
    if limb := _limb_through(skeleton, part):
        is_bent = abs(rot.swing_and_twist(situation.pose.rotation(limb.lower))[0]) > LEAST_BEND
        is_at_joint = part == limb.upper or rot.length(point) < NEAR_THE_JOINT * rot.length(limb.tip)
        return Kind.SWIVEL if is_bent and is_at_joint else Kind.SWING
    return Kind.SWING if body.parts[part].side or not body.parts[part].bones else Kind.LEAN


def for_drag(situation: Situation, part: str, kind: Kind) -> PullSetup:
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    if kind in (Kind.PLACE, Kind.MOVE, Kind.LEAN):
        return _pulled(situation, part, whole_body=True)
    if kind == Kind.SWIVEL and (limb := _limb_through(skeleton, part)):
        holds = [*_holds(situation, part), _held_tip(limb, pose), *_kept_tilt(limb, pose)]
        return PullSetup([limb.upper, limb.lower], holds=holds, whole_body=False, locked=situation.locked)
    holds = _holds(situation, part, released=body.branch(part) if part != body.top else ())
    if part == body.top and any(hold.is_pin for hold in holds):
        # The hips tilt under a chest that would rather stay, and shift only as far as the legs need.
        chest = body.part_for(UPPER_CHEST)
        holds += [Target(chest, turn=skeleton.orientation(pose, chest), **WISH)] * (chest != part)
        holds.append(Target(part, skeleton.joint(pose, part)[:3, 3], weight=0.3, longest_pull=1e-3))
        return PullSetup([part], True, holds, False, locked=situation.locked, fixed_shift=situation.locked_shift)
    leading = [part]
    if kind == Kind.SWING:
        # A finger bends along its whole length, and a foot gives way to the floor.
        leading += [each for each in own_chain(body, part)[1:] if each not in HANDS and each in body.branch(*HANDS)]
        leading += [each for each in body.branch(part)[1:] if each in FEET and each not in situation.pinned]
    return PullSetup(leading, False, holds, False, locked=situation.locked)


def handle_of(skeleton: Skeleton, part: str, kind: Kind, grabbed: LocalVectors) -> LocalVectors:
    """The point that follows the cursor. On the part's axis, it gives no hold to twist it by."""
    if kind == Kind.PLACE and (limb := limb_ending_in(skeleton, part)):
        return np.zeros(3) if limb.has_end else limb.tip
    if kind == Kind.MOVE:
        return np.zeros(3)
    return np.asarray(grabbed * rot.Z) if kind == Kind.LEAN or _limb_through(skeleton, part) else grabbed


def for_reach(situation: Situation, part: str, whole_body: bool) -> PullSetup:
    grip, limb = _pulled(situation, part, whole_body), _limb_through(situation.skeleton, part)
    if limb and part == limb.lower and limb.has_end and all(hold.part != limb.last for hold in grip.holds):
        return replace(grip, holds=[*grip.holds, replace(_held_tip(limb, situation.pose), **WISH)])
    return grip


def for_sitting_down(situation: Situation, feet: Sequence[Target]) -> PullSetup:
    """The feet leave where they stood, unless they are pinned."""
    holds = _holds(situation, situation.skeleton.body.top, released=situation.skeleton.body.leg_parts)
    holds += [foot for foot in feet if foot.part not in situation.pinned]
    return PullSetup(
        [situation.skeleton.body.top], True, holds, locked=situation.locked, fixed_shift=situation.locked_shift
    )


def _pulled(situation: Situation, part: str, whole_body: bool) -> PullSetup:
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    limb = limb_ending_in(skeleton, part) or next((leg for leg in legs(skeleton) if part in leg.extremity), None)
    holds = _holds(situation, part, released=limb.extremity if limb else ())
    standing_on = [leg.last for leg in legs(skeleton) if any(hold.part == leg.last for hold in holds)]
    is_seated = part != body.top and not set(situation.resting).isdisjoint((body.top, *UPPER_LEGS))
    # A hand or a knee that is down bears weight too, and whoever lifts a foot or moves the hips sees to the balance.
    is_balancing = not (
        is_seated
        or part in (body.top, *body.leg_parts)
        or {*situation.pinned, *situation.resting} - set(body.branch(part, *(leg.last for leg in legs(skeleton))))
    )
    if limb and (limb.chain.is_leg or limb.last in situation.carrying):
        holds += _kept_tilt(limb, pose)
    return PullSetup(
        own_chain(body, part),
        part == body.top,
        holds,
        whole_body,
        standing_on if is_balancing else (),
        situation.locked,
        (True,) * 3 if is_seated else situation.locked_shift,
    )


def _holds(situation: Situation, dragged: str, released: Sequence[str] = ()) -> list[Target]:
    """The pins, the feet that stand on something, and the tilt of any other hand that holds a prop."""
    skeleton, pose = situation.skeleton, situation.pose
    holds = [pin(skeleton, pose, part) for part in situation.pinned if part != dragged]
    for leg in legs(skeleton):
        if leg.last not in (*released, *situation.pinned) and not set(situation.resting).isdisjoint(leg.extremity):
            holds.append(pin(skeleton, pose, leg.last) if leg.has_end else _held_tip(leg, pose))
    for arm in arms(skeleton):
        if arm.last in situation.carrying and arm.last not in (dragged, *situation.pinned):
            holds += _kept_tilt(arm, pose)
    return holds


def _held_tip(limb: Limb, pose: Pose) -> Target:
    point = np.zeros(3) if limb.has_end else limb.tip
    return Target(limb.last, limb.position(pose), point=point, weight=PIN_WEIGHT)


def _kept_tilt(limb: Limb, pose: Pose) -> list[Target]:
    """A hand may still turn about the vertical, which spills nothing."""
    turn, slack = limb.skeleton.orientation(pose, limb.last), None if limb.chain.is_leg else rot.Z
    return [Target(limb.end, turn=turn, turn_slack=slack, **WISH)] * limb.has_end


def _limb_through(skeleton: Skeleton, part: str) -> Limb | None:
    return next((Limb(skeleton, chain) for chain in CHAINS if part in (chain.upper, chain.lower)), None)
