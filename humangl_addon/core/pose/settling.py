"""Corrects a pose that nobody is dragging: it brings parts back to their holds, and pushes limbs out of things."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HANDS, HEAD, NECK
from ..ik import whole_body_ik
from ..ik.constraints import Floor, ShoulderRange
from ..ik.linkage import Linkage
from ..ik.whole_body_ik import GOAL_WEIGHT, Problem, Target
from ..math import rotations as rot
from . import pull_setups, surface_placement
from .body_collision import Surroundings, collision_with_holds
from .free_joints import usable_unknowns
from .pull_setups import SOFT_TARGET, WEAK_TARGET, DragContext, own_chain
from .pull_springs import Springs
from .pulling import MAX_VIOLATION, TARGET_TOLERANCE, Pull

PUSHING_STEPS = 24  # solver steps
# The joints resist more than in a drag, so that they turn no further than they must.
STIFFENING = 100  # factor
# A larger turn of a joint would make a library pose look like another pose.
MAX_CORRECTION = np.radians(35)
RETRY_SCATTERS = (0.3, 0.6, 0.9, 1.2)  # radians


def miss_of(situation: DragContext, pose: Pose, target: Target) -> float:
    """Returns how far a part is from the place of its target, in metres."""
    if target.place is None:
        return 0.0
    skeleton = situation.skeleton
    place = (skeleton.joint(pose, target.anchor) @ (*target.place, 1))[:3] if target.anchor else target.place
    return float(rot.length((skeleton.joint(pose, target.part) @ (*target.point, 1))[:3] - place))


def where_it_is(skeleton: Skeleton, pose: Pose, hold: Target) -> Target:
    """Moves a hold to where its part is now. A pin that starts broken would stop every other move."""
    place = (skeleton.joint(pose, hold.part) @ (*hold.point, 1))[:3]
    now = replace(hold, place=place, turn=None if hold.turn is None else skeleton.orientation(pose, hold.part))
    return surface_placement.anchored(skeleton, pose, now, hold.anchor) if hold.anchor else now


def reaching(situation: DragContext, goals: Sequence[Target], limited: bool, soft: Sequence[Target] = ()) -> Pose:
    """Moves the parts as near to their goals as the holds allow. The limbs move first, and then the whole body.

    If the parts cannot have their orientations too, their positions come first.
    """
    body, goals = situation.skeleton.body, [replace(goal, weight=GOAL_WEIGHT) for goal in goals]
    parts = [target.part for target in (*goals, *soft)]
    loosened = replace(
        situation.without_attachments_of(parts),
        pinned=[part for part in situation.pinned if part not in parts],
        resting=[part for part in situation.resting if part == body.top or part not in body.branch(*parts)],
    )
    setup = pull_setups.for_moving(replace(loosened, carrying=()), parts[0], whole_body=True, keeps_tilt=False)
    anchors = [goal.anchor for goal in goals if goal.anchor]
    hands = [anchor for anchor in anchors if anchor in HANDS]
    is_held = any(hold.is_fixed for hold in setup.holds) or any(setup.fixed_shift)
    setup = replace(
        setup,
        leading=[joint for part in (*parts, *hands) for joint in own_chain(body, part)],
        # A figure that only its goals hold must be free to go to them.
        moves_hips=not is_held and any(goal.anchor is None for goal in goals),
        standing_on=(),
        helpers=[*parts, *anchors],
        lands=True,
    )
    pull = Pull(situation.skeleton, situation.pose, parts[0], setup, limited)
    first, *others = *goals, *soft
    pull.settle(first, 0.0, extras=others)
    if goals and pull.miss > TARGET_TOLERANCE:
        places = [replace(goal, turn=None) for goal in goals]
        turns = [replace(goal, place=None, **SOFT_TARGET) for goal in goals if goal.turn is not None]
        pull.settle(places[0], 0.0, extras=[*places[1:], *turns, *soft])
    return pull.pose


def pushed_out(
    situation: DragContext,
    surroundings: Surroundings,
    limited: bool,
    only: Sequence[str] = (),
    moves_hips: bool = False,
    max_turn: float = np.inf,
) -> Pose:
    """Turns the limbs and the head out of whatever they are in, while the holds stay.

    With `only`, no other parts turn. With `moves_hips`, the trunk then gets out of things too. A limb that would
    have to turn further than `max_turn` stays as it is.
    """
    skeleton, body = situation.skeleton, situation.skeleton.body
    holds = [hold for hold in pull_setups.hold_targets(situation) if hold.is_pin]
    linkage = Linkage(skeleton, situation.pose, [name for h in holds for name in (h.part, h.anchor) if name], limited)
    collision, unknowns = collision_with_holds(linkage, surroundings, holds, pushes_out=True), linkage.start
    if not (stuck := collision.stuck_parts(linkage.first)):
        return situation.pose
    springs, usable = Springs(linkage, (), False, False), usable_unknowns(linkage, situation.locked)
    usable[-3:] = np.logical_not(situation.locked_shift)
    floors = np.minimum(linkage.lowest_heights(linkage.first), 0)
    # A hand tries to stay, so that it still touches what it touched.
    hands = [pull_setups.pin(skeleton, situation.pose, hand) for hand in HANDS if hand in body.parts]
    problem = Problem(
        [*holds, *(replace(hand, **WEAK_TARGET) for hand in hands)],
        usable,
        linkage.low,
        linkage.high,
        springs.stiffness * STIFFENING,
        springs.friction,
        lambda _placed: linkage.start,
        (Floor(linkage, floors), ShoulderRange(linkage), collision),
    )
    random = np.random.default_rng(0)
    # The groups are solved one at a time, so that one which cannot get free does not stop the others. The arms come
    # first, because a hand should leave a thigh and not push it away. They come again when the rest has moved.
    for group in (body.arm_parts, (NECK, HEAD), body.leg_parts, *[linkage.parts] * moves_hips, body.arm_parts):
        is_whole, chains = group is linkage.parts, (own_chain(body, part) for part in stuck.intersection(group))
        turning = group if is_whole else body.branch(*(chain[-1] for chain in chains))
        free = linkage.unknowns_of(set(turning).intersection(group, linkage.parts, only or group))
        free[-3:] = is_whole
        if not stuck or not (free := free & usable).any():
            continue
        first, depth = unknowns, collision.gaps(linkage.place(unknowns), free).violation
        # A limb that is caught between two things may get free from a slightly different pose.
        for scatter in (0, *(each for each in RETRY_SCATTERS if each < max_turn and not is_whole)):
            seed = first + free * random.uniform(-scatter, scatter, len(first))
            solved = whole_body_ik.solve(linkage, replace(problem, free=free), seed, PUSHING_STEPS).unknowns
            new_depth, pose = collision.gaps(linkage.place(solved), free).violation, linkage.pose_at(solved)
            slips = [miss_of(situation, pose, hold) - miss_of(situation, situation.pose, hold) for hold in holds]
            is_near = np.abs(solved - linkage.start).max() < max_turn
            if new_depth < (MAX_VIOLATION if scatter else depth) and is_near and max(slips, default=0) < MAX_VIOLATION:
                unknowns, depth = solved, new_depth
            if depth < MAX_VIOLATION:
                break
        stuck = collision.stuck_parts(linkage.place(unknowns))
    return linkage.pose_at(unknowns)
