"""Decides what dragging each part does: which joints move first, and which parts stay in place."""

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

# The settings of a soft IK target, which gives way to the dragged one. Soft targets keep a hand in place while a script
# moves its elbow, keep a carried cup level, and keep the chest upright.
SOFT_TARGET: dict[str, Any] = {"weight": 3.0, "max_pull_distance": 1e-3}
# The settings of the still weaker target that keeps the hips in place while they tilt.
WEAK_TARGET: dict[str, Any] = {"weight": 0.3, "max_pull_distance": 1e-3}
# A straighter limb has no elbow or knee to swivel.
MIN_SWIVEL_BEND = np.radians(20)  # radians
# A click this near to the elbow or knee grabs that joint.
JOINT_GRAB_RADIUS = 0.35  # lengths of the forearm or shin


class DragKind(Enum):
    """The kinds of drag. The viewport's header shows the values."""

    PLACE = "Placing"
    MOVE = "Moving"
    LEAN = "Leaning"
    SWING = "Swinging"
    SWIVEL = "Aiming"
    TURN = "Turning"


@dataclass(frozen=True)
class DragContext:
    """A figure at the start of a drag, with its pins, contacts and locks."""

    skeleton: Skeleton
    pose: Pose
    pinned: Sequence[str] = ()
    # The parts that lie on the floor or on something else.
    resting: Sequence[str] = ()
    # The hands that hold a prop.
    carrying: Sequence[str] = ()
    locked: Sequence[str] = ()
    locked_shift: tuple[bool, ...] = (False, False, False)


def kind_of_drag(situation: DragContext, part: str, point: LocalVectors) -> DragKind:
    """Chooses the kind of drag for a click on `point`, which is in the space of the part's joint."""
    skeleton, body = situation.skeleton, situation.skeleton.body
    if part == body.top:
        return DragKind.MOVE
    if limb_ending_in(skeleton, part):
        return DragKind.PLACE
    if limb := _limb_with_segment(skeleton, part):
        is_bent = abs(rot.swing_and_twist(situation.pose.rotation(limb.lower))[0]) > MIN_SWIVEL_BEND
        is_at_joint = part == limb.upper or rot.length(point) < JOINT_GRAB_RADIUS * rot.length(limb.tip)
        return DragKind.SWIVEL if is_bent and is_at_joint else DragKind.SWING
    return DragKind.SWING if body.parts[part].side or not body.parts[part].bones else DragKind.LEAN


def for_drag(situation: DragContext, part: str, kind: DragKind) -> PullSetup:
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    if kind in (DragKind.PLACE, DragKind.MOVE, DragKind.LEAN):
        return _for_moving(situation, part, whole_body=True)
    if kind == DragKind.SWIVEL and (limb := _limb_with_segment(skeleton, part)):
        holds = [*_hold_targets(situation, part), _pin_limb_end(limb, pose), *_tilt_targets(limb, pose)]
        return PullSetup([limb.upper, limb.lower], holds=holds, whole_body=False, locked=situation.locked)
    holds = _hold_targets(situation, part, released=body.branch(part) if part != body.top else ())
    if part == body.top and any(hold.is_pin for hold in holds):
        # The hips tilt while the chest tries to keep its orientation. They shift only as far as the legs need.
        chest = body.part_for(UPPER_CHEST)
        holds += [Target(chest, turn=skeleton.orientation(pose, chest), **SOFT_TARGET)] * (chest != part)
        holds.append(Target(part, skeleton.joint(pose, part)[:3, 3], **WEAK_TARGET))
        return PullSetup([part], True, holds, False, locked=situation.locked, fixed_shift=situation.locked_shift)
    leading = [part]
    if kind == DragKind.SWING:
        # A finger bends along its whole length, and a foot gives way to the floor.
        leading += [each for each in own_chain(body, part)[1:] if each not in HANDS and each in body.branch(*HANDS)]
        leading += [each for each in body.branch(part)[1:] if each in FEET and each not in situation.pinned]
    return PullSetup(leading, False, holds, False, locked=situation.locked)


def drag_handle(skeleton: Skeleton, part: str, kind: DragKind, grabbed: LocalVectors) -> LocalVectors:
    """Returns the point of the part that follows the cursor.

    For a limb or the trunk the point is on the part's long axis, so that the drag cannot twist the part.
    """
    if kind == DragKind.PLACE and (limb := limb_ending_in(skeleton, part)):
        return np.zeros(3) if limb.has_end else limb.tip
    if kind == DragKind.MOVE:
        return np.zeros(3)
    return np.asarray(grabbed * rot.Z) if kind == DragKind.LEAN or _limb_with_segment(skeleton, part) else grabbed


def for_reach(situation: DragContext, part: str, whole_body: bool) -> PullSetup:
    """Returns the setup for the Reach operator. When an elbow or knee is moved, its hand or foot tries to stay."""
    setup, limb = _for_moving(situation, part, whole_body), _limb_with_segment(situation.skeleton, part)
    if limb and part == limb.lower and limb.has_end and all(hold.part != limb.last for hold in setup.holds):
        return replace(setup, holds=[*setup.holds, replace(_pin_limb_end(limb, situation.pose), **SOFT_TARGET)])
    return setup


def for_sitting_down(situation: DragContext, feet: Sequence[Target]) -> PullSetup:
    """Returns the setup that moves the hips onto a seat. The feet go to their new targets, unless they are pinned."""
    holds = _hold_targets(situation, situation.skeleton.body.top, released=situation.skeleton.body.leg_parts)
    holds += [foot for foot in feet if foot.part not in situation.pinned]
    return PullSetup(
        [situation.skeleton.body.top], True, holds, locked=situation.locked, fixed_shift=situation.locked_shift
    )


def _for_moving(situation: DragContext, part: str, whole_body: bool) -> PullSetup:
    """Returns the setup for moving a part to a position, as opposed to rotating it."""
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    limb = limb_ending_in(skeleton, part) or next((leg for leg in legs(skeleton) if part in leg.extremity), None)
    holds = _hold_targets(situation, part, released=limb.extremity if limb else ())
    standing_on = [leg.last for leg in legs(skeleton) if any(hold.part == leg.last for hold in holds)]
    is_seated = part != body.top and not set(situation.resting).isdisjoint((body.top, *UPPER_LEGS))
    # Balance is kept only for a figure that stands on its feet alone. A user who moves a leg or the hips controls the
    # balance directly.
    is_balancing = not (
        is_seated
        or part in (body.top, *body.leg_parts)
        or {*situation.pinned, *situation.resting} - set(body.branch(part, *(leg.last for leg in legs(skeleton))))
    )
    if limb and (limb.chain.is_leg or limb.last in situation.carrying):
        holds += _tilt_targets(limb, pose)
    return PullSetup(
        own_chain(body, part),
        part == body.top,
        holds,
        whole_body,
        standing_on if is_balancing else (),
        situation.locked,
        (True,) * 3 if is_seated else situation.locked_shift,
    )


def _hold_targets(situation: DragContext, dragged: str, released: Sequence[str] = ()) -> list[Target]:
    """Returns targets that hold the pinned parts, the feet that stand on something, and the tilt of carried props."""
    skeleton, pose = situation.skeleton, situation.pose
    holds = [pin(skeleton, pose, part) for part in situation.pinned if part != dragged]
    for leg in legs(skeleton):
        if leg.last not in (*released, *situation.pinned) and not set(situation.resting).isdisjoint(leg.extremity):
            holds.append(pin(skeleton, pose, leg.last) if leg.has_end else _pin_limb_end(leg, pose))
    for arm in arms(skeleton):
        if arm.last in situation.carrying and arm.last not in (dragged, *situation.pinned):
            holds += _tilt_targets(arm, pose)
    return holds


def _pin_limb_end(limb: Limb, pose: Pose) -> Target:
    point = np.zeros(3) if limb.has_end else limb.tip
    return Target(limb.last, limb.position(pose), point=point, weight=PIN_WEIGHT)


def _tilt_targets(limb: Limb, pose: Pose) -> list[Target]:
    """Returns a soft target that keeps a hand's or foot's orientation. A hand may still turn about the vertical."""
    turn, slack = limb.skeleton.orientation(pose, limb.last), None if limb.chain.is_leg else rot.Z
    return [Target(limb.end, turn=turn, turn_slack=slack, **SOFT_TARGET)] * limb.has_end


def _limb_with_segment(skeleton: Skeleton, part: str) -> Limb | None:
    """Returns the limb whose upper or lower segment is this part, if there is one."""
    return next((Limb(skeleton, chain) for chain in CHAINS if part in (chain.upper, chain.lower)), None)
