"""Solves a figure again after its seat, or the things that its parts are attached to, have moved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..ik.two_bone_ik import arms, legs
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import ModelRotations, ModelVectors
from . import settling
from .body_collision import Surroundings
from .pull_setups import SOFT_TARGET, WEAK_TARGET, DragContext

# A part that is this near to its place needs no solving.
IN_PLACE = 2e-4  # figure heights
# A part that cannot get this near to its place lets go.
MAX_MISS = 0.003  # figure heights


class Ride(NamedTuple):
    """Where the seat now wants the hips, and by how much it has turned."""

    place: ModelVectors
    turn: ModelRotations


def followed(
    situation: DragContext,
    attachments: Sequence[Target],
    ride: Ride | None,
    surroundings: Callable[[], Surroundings | None],
    limited: bool,
) -> Pose:
    """Returns the situation's own pose if nothing needs to move, or if all the parts that would have to let go."""
    skeleton, start, height = situation.skeleton, situation.pose, abs(situation.skeleton.height())
    feet: list[Target] = []
    if ride:
        top, pose = skeleton.body.top, _on_the_seat(situation, ride, IN_PLACE * height)
        if pose is start:
            situation = replace(situation, resting=[top, *situation.resting])
        else:
            feet = _feet_under(situation, pose)
            situation = replace(situation, pose=pose, resting=[top, *situation.resting], pinned=())
    goals, pose = list(attachments), situation.pose
    while feet or any(settling.miss_of(situation, pose, goal) > IN_PLACE * height for goal in goals):
        pose = settling.reaching(situation, goals, limited, [*feet, *_elbows(situation, goals)])
        misses = [settling.miss_of(situation, pose, goal) for goal in goals]
        if max(misses, default=0) < MAX_MISS * height:
            break
        del goals[int(np.argmax(misses))]
        pose = situation.pose
    if pose is start or (solid := surroundings()) is None:
        return pose
    held = [settling.where_it_is(skeleton, pose, goal) for goal in goals]
    return settling.pushed_out(replace(situation, pose=pose, attachments=held), solid, limited)


def _elbows(situation: DragContext, goals: Sequence[Target]) -> list[Target]:
    """A forearm tries to move as one piece with its hand, so that it stays clear of what the hand is on."""
    skeleton, pose, targets = situation.skeleton, situation.pose, []
    by_part = {goal.part: goal for goal in goals if goal.anchor is None}
    for arm in arms(skeleton):
        goal = by_part.get(arm.end)
        if goal and goal.turn is not None and goal.place is not None and arm.lower not in by_part:
            hand, elbow = skeleton.joint(pose, arm.end) @ (*goal.point, 1), skeleton.joint(pose, arm.lower)[:3, 3]
            turn = rot.multiply(goal.turn, rot.inverse(skeleton.orientation(pose, arm.end)))
            targets.append(Target(arm.lower, goal.place + rot.rotate(turn, elbow - hand[:3]), **WEAK_TARGET))
    return targets


def _on_the_seat(situation: DragContext, ride: Ride, tolerance: float) -> Pose:
    skeleton, pose, top = situation.skeleton, situation.pose, situation.skeleton.body.top
    move = ride.place - skeleton.joint(pose, top)[:3, 3]
    if rot.length(move) < tolerance and rot.length(rot.log(rot.align(ride.turn, rot.IDENTITY))) < tolerance:
        return pose
    return pose.changed({top: rot.multiply(ride.turn, pose.rotation(top))}).moved(move)


def _feet_under(situation: DragContext, carried: Pose) -> list[Target]:
    """Feet that stood on the floor go along with the seat, and keep their height as far as they can."""
    skeleton, targets = situation.skeleton, []
    for leg in legs(skeleton):
        if not set(situation.resting).isdisjoint(leg.extremity):
            old, new = leg.position(situation.pose), leg.position(carried)
            if abs(new[2] - old[2]) > IN_PLACE * leg.length:
                point = np.zeros(3) if leg.has_end else leg.tip
                turn = skeleton.orientation(carried, leg.last) if leg.has_end else None
                targets.append(Target(leg.last, np.append(new[:2], old[2]), turn, point, **SOFT_TARGET))
    return targets
