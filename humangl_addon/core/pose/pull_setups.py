"""Decides what dragging each part does: which joints move first, and which parts stay in place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import CHAINS, CHEST, FEET, HANDS, SPINE, UPPER_CHEST, UPPER_LEGS
from ..ik.two_bone_ik import Limb, arms, legs, limb_ending_in
from ..ik.whole_body_ik import PIN_WEIGHT, Target
from ..math import rotations as rot
from ..math.arrays import LocalVectors

# The settings of a soft IK target, which gives way to the dragged one. Soft targets keep a hand in place while a script
# moves its elbow, keep a carried cup level, and keep the chest upright.
SOFT_TARGET: dict[str, Any] = {"weight": 3.0, "max_pull_distance": 1e-3}
# The settings of the still weaker target that keeps the hips in place while they tilt.
WEAK_TARGET: dict[str, Any] = {"weight": 0.3, "max_pull_distance": 1e-3}
# The settings of the target that keeps dragged hips from tipping over, only to get a little nearer to the cursor.
STEADY_TARGET: dict[str, Any] = {"weight": 25.0}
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
class PullSetup:
    """Says which joints may move during a pull, and which parts must stay."""

    # The joints that move first, and whether the hips' position moves with them.
    leading: Sequence[str]
    moves_hips: bool = False
    # The pins, and any soft targets.
    holds: Sequence[Target] = ()
    whole_body: bool = True
    # The feet that the centre of mass must stay over. It is empty if balance does not matter.
    standing_on: Sequence[str] = ()
    # The joints that the user has locked, and the axes along which a lock or a seat stops the hips from moving.
    locked: Sequence[str] = ()
    fixed_shift: tuple[bool, ...] = (False, False, False)
    # More parts whose joints help when the whole body does.
    helpers: Sequence[str] = ()
    # The hands that are on a prop which the other hand carries.
    shared_grips: Sequence[str] = ()
    # Whether the target lays the part on a surface.
    lands: bool = False
    # Whether parts that start inside something must come out.
    pushes_out: bool = False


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
    # A pin for each part that is attached to something, and the hands among them that share a prop with the other hand.
    attachments: Sequence[Target] = ()
    shared_grips: Sequence[str] = ()

    def without_attachments_of(self, parts: Collection[str]) -> "DragContext":
        return replace(self, attachments=[each for each in self.attachments if each.part not in parts])


def kind_of_drag(situation: DragContext, part: str, point: LocalVectors) -> DragKind:
    """Chooses the kind of drag for a click on `point`, which is in the space of the part's joint."""
    skeleton, body = situation.skeleton, situation.skeleton.body
    if part == body.top:
        return DragKind.MOVE
    if limb_ending_in(skeleton, part):
        return DragKind.PLACE
    if limb := limb_with_segment(skeleton, part):
        is_bent = abs(rot.swing_and_twist(situation.pose.rotation(limb.lower))[0]) > MIN_SWIVEL_BEND
        is_at_joint = part == limb.upper or rot.length(point) < JOINT_GRAB_RADIUS * rot.length(limb.tip)
        return DragKind.SWIVEL if is_bent and is_at_joint else DragKind.SWING
    return DragKind.SWING if body.parts[part].side or not body.parts[part].bones else DragKind.LEAN


def dragged_off(situation: DragContext, part: str, kind: DragKind) -> list[str]:
    """Returns the parts that this drag takes off whatever they are attached to. A hand keeps a shared prop."""
    body, parts = situation.skeleton.body, [part]
    if kind == DragKind.SWIVEL and (limb := limb_with_segment(situation.skeleton, part)):
        parts = [limb.upper, limb.lower]
    elif kind in (DragKind.SWING, DragKind.TURN) and body.parts[part].side:
        parts = list(body.branch(part))
    elif kind == DragKind.LEAN and part in (SPINE, CHEST):
        parts = [SPINE, CHEST]
    elif kind == DragKind.TURN and part == body.top:
        parts = []
    return [each for each in parts if each not in situation.shared_grips]


def for_drag(situation: DragContext, part: str, kind: DragKind, keeps_tilt: bool = True) -> PullSetup:
    """Without `keeps_tilt`, a hand that holds a prop may turn it."""
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    common: dict[str, Any] = {"whole_body": False, "locked": situation.locked, "shared_grips": situation.shared_grips}
    if kind == DragKind.MOVE:
        setup, level = for_moving(situation, part, whole_body=True), skeleton.orientation(pose, part)
        return replace(setup, holds=[*setup.holds, Target(part, turn=level, **STEADY_TARGET)])
    if kind in (DragKind.PLACE, DragKind.LEAN):
        return for_moving(situation, part, whole_body=True, keeps_tilt=keeps_tilt)
    if kind == DragKind.SWIVEL and (limb := limb_with_segment(skeleton, part)):
        # A foot that stands may roll onto its side, as it does when the knee goes out to sit cross-legged.
        holds = hold_targets(situation, part, released=limb.extremity)
        if all(each.part != limb.last for each in situation.attachments):
            holds += [_pin_limb_end(limb, pose), *_tilt_targets(limb, pose)]
        return PullSetup([limb.upper, limb.lower], holds=holds, **common)
    holds = hold_targets(situation, part, released=body.branch(part) if part != body.top else ())
    if part == body.top and any(hold.is_fixed for hold in holds):
        # The hips tilt while the chest tries to keep its orientation. They shift only as far as the legs need.
        chest = body.part_for(UPPER_CHEST)
        holds += [Target(chest, turn=skeleton.orientation(pose, chest), **SOFT_TARGET)] * (chest != part)
        holds.append(Target(part, skeleton.joint(pose, part)[:3, 3], **WEAK_TARGET))
        return PullSetup([part], True, holds, fixed_shift=situation.locked_shift, **common)
    leading = [part]
    if kind == DragKind.SWING:
        # A finger bends along its whole length, and a foot gives way to the floor.
        leading += [each for each in own_chain(body, part)[1:] if each not in HANDS and each in body.branch(*HANDS)]
        leading += [each for each in body.branch(part)[1:] if each in FEET and each not in situation.pinned]
    return PullSetup(leading, False, holds, **common)


def drag_handle(skeleton: Skeleton, part: str, kind: DragKind, grabbed: LocalVectors) -> LocalVectors:
    """Returns the point of the part that follows the cursor.

    For a limb or the trunk the point is on the part's long axis, so that the drag cannot twist the part.
    """
    if kind == DragKind.PLACE and (limb := limb_ending_in(skeleton, part)):
        return np.zeros(3) if limb.has_end else limb.tip
    if kind == DragKind.MOVE:
        return np.zeros(3)
    return np.asarray(grabbed * rot.Z) if kind == DragKind.LEAN or limb_with_segment(skeleton, part) else grabbed


def facing_the_viewer(situation: DragContext, pose: Pose, target: Target) -> Target:
    """Returns a soft target that lets a dragged prop turn only about the line of sight."""
    assert target.slack is not None
    first, now = (situation.skeleton.orientation(each, target.part) for each in (situation.pose, pose))
    change, axis = rot.multiply(now, rot.inverse(first)), rot.unit(target.slack)
    about_the_axis = rot.unit(np.append(change[0], axis * (change[1:] @ axis)))
    return Target(target.part, turn=rot.multiply(about_the_axis, first), turn_slack=axis, **SOFT_TARGET)


def for_reach(situation: DragContext, part: str, whole_body: bool) -> PullSetup:
    """Returns the setup for the Reach operator. When an elbow or knee is moved, its hand or foot tries to stay."""
    setup, limb = for_moving(situation, part, whole_body), limb_with_segment(situation.skeleton, part)
    if limb and part == limb.lower and limb.has_end and all(hold.part != limb.last for hold in setup.holds):
        return replace(setup, holds=[*setup.holds, replace(_pin_limb_end(limb, situation.pose), **SOFT_TARGET)])
    return setup


def for_sitting_down(situation: DragContext, feet: Sequence[Target]) -> PullSetup:
    """Returns the setup that moves the hips onto a seat. The feet go to their new targets, unless they are pinned."""
    holds = hold_targets(situation, situation.skeleton.body.top, released=situation.skeleton.body.leg_parts)
    holds += [foot for foot in feet if foot.part not in situation.pinned]
    return PullSetup(
        [situation.skeleton.body.top], True, holds, locked=situation.locked, fixed_shift=situation.locked_shift
    )


def for_moving(situation: DragContext, part: str, whole_body: bool, keeps_tilt: bool = True) -> PullSetup:
    """Returns the setup for moving a part to a position, as opposed to rotating it."""
    skeleton, pose, body = situation.skeleton, situation.pose, situation.skeleton.body
    limb = limb_ending_in(skeleton, part) or next((leg for leg in legs(skeleton) if part in leg.extremity), None)
    holds = hold_targets(situation, part, released=limb.extremity if limb else ())
    keeps_tilt = keeps_tilt and not (situation.shared_grips and part in HANDS)
    standing_on = [leg.last for leg in legs(skeleton) if any(hold.part == leg.last and hold.is_fixed for hold in holds)]
    supported = {*situation.resting, *(each.part for each in situation.attachments if each.is_fixed)}
    is_seated = part != body.top and not supported.isdisjoint((body.top, *UPPER_LEGS))
    # Balance is kept only for a figure that stands on its feet alone. A user who moves a leg or the hips controls the
    # balance directly.
    is_balancing = not (
        is_seated
        or part in (body.top, *body.leg_parts)
        or {*situation.pinned, *supported} - set(body.branch(part, *(leg.last for leg in legs(skeleton))))
    )
    if limb and keeps_tilt and (limb.chain.is_leg or limb.last in situation.carrying):
        holds += _tilt_targets(limb, pose)
    return PullSetup(
        own_chain(body, part),
        part == body.top,
        holds,
        whole_body,
        standing_on if is_balancing else (),
        situation.locked,
        (True,) * 3 if is_seated else situation.locked_shift,
        shared_grips=situation.shared_grips,
    )


def hold_targets(situation: DragContext, dragged: str = "", released: Sequence[str] = ()) -> list[Target]:
    """Returns targets that hold the pinned and attached parts, the feet that stand, and the tilt of carried props."""
    skeleton, pose = situation.skeleton, situation.pose
    holds = [pin(skeleton, pose, part) for part in situation.pinned if part != dragged]
    holds += [each for each in situation.attachments if each.part not in situation.pinned or each.anchor]
    held = [hold.part for hold in holds]
    for leg in legs(skeleton):
        if leg.last not in (*released, *situation.pinned, *held) and not set(situation.resting).isdisjoint(
            leg.extremity
        ):
            holds.append(pin(skeleton, pose, leg.last) if leg.has_end else _pin_limb_end(leg, pose))
    # A prop in both hands must be free to tilt, or the wrists could not follow it.
    for arm in () if situation.shared_grips else arms(skeleton):
        if arm.last in situation.carrying and arm.last not in (dragged, *held):
            holds += _tilt_targets(arm, pose)
    return holds


def _pin_limb_end(limb: Limb, pose: Pose) -> Target:
    point = np.zeros(3) if limb.has_end else limb.tip
    return Target(limb.last, limb.position(pose), point=point, weight=PIN_WEIGHT)


def _tilt_targets(limb: Limb, pose: Pose) -> list[Target]:
    """Returns a soft target that keeps a hand's or foot's orientation. A hand may still turn about the vertical."""
    turn, slack = limb.skeleton.orientation(pose, limb.last), None if limb.chain.is_leg else rot.Z
    return [Target(limb.end, turn=turn, turn_slack=slack, **SOFT_TARGET)] * limb.has_end


def limb_with_segment(skeleton: Skeleton, part: str) -> Limb | None:
    """Returns the limb whose upper or lower segment is this part, if there is one."""
    return next((Limb(skeleton, chain) for chain in CHAINS if part in (chain.upper, chain.lower)), None)


def own_chain(body: Body, part: str) -> list[str]:
    """Returns the joints that move a part without moving any other limb: those of its arm, its leg or the trunk."""
    chain, name = [], part
    while (row := body.parts[name]).parent and row.side == body.parts[part].side:
        chain.append(name)
        name = row.parent
    return chain


def pin(skeleton: Skeleton, pose: Pose, part: str) -> Target:
    return Target(part, skeleton.joint(pose, part)[:3, 3], skeleton.orientation(pose, part), weight=PIN_WEIGHT)
