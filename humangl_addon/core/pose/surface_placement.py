"""Builds the IK targets that lay a palm, a sole, an elbow, a knee, the back or the buttocks on a surface."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import CHEST, FEET, HANDS, SPINE, UPPER_LEGS
from ..ik.leg_ik import legs_of
from ..ik.two_bone_ik import legs, limb_ending_in
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import LocalVectors, ModelVectors
from ..math.channels import transform_points
from ..math.headings import forwards, leftwards
from .pull_setups import SOFT_TARGET, limb_with_segment

FEET_AHEAD = 0.52  # leg lengths from the seat forwards to the feet
FEET_AHEAD_ON_FLOOR = 0.68  # leg lengths; from a low seat the feet go further, or the knees would meet the chest
MAX_KNEE_DROP = 0.05  # leg lengths that a seated knee may be below the hip
SEATED_STANCE_WIDTH = 1.3  # times the distance between the feet at rest


class ContactSpot(NamedTuple):
    """Where a part meets a surface, in the space of its joint."""

    point: LocalVectors
    # The point stays this far from the surface. A round part, such as an elbow, is held by its middle, so it can roll.
    standoff: float = 0.0
    # The side that lies flat on the surface, if the part has one.
    facing: LocalVectors | None = None


def contact_spot(skeleton: Skeleton, part: str) -> ContactSpot:
    body, box = skeleton.body, skeleton.box(part)
    if part == body.top:
        return ContactSpot(np.zeros(3), seat_depth(skeleton), -rot.Z)
    if limb := limb_ending_in(skeleton, part):
        facing = -rot.X * limb.chain.side.sign if limb.has_end and not limb.chain.is_leg else -rot.Z
        return ContactSpot(box[:3] @ (*facing / 2, 1), 0.0, facing)
    if (limb := limb_with_segment(skeleton, part)) and part == limb.lower:
        # The elbow or the knee is whatever the two segments have beyond that joint.
        lower = transform_points(box, body.parts[part].surface.hull)
        upper = transform_points(skeleton.box(limb.upper), body.parts[limb.upper].surface.hull) - skeleton.offset(part)
        beyond = np.concatenate([lower[lower[:, 2] >= 0], upper[upper[:, 2] <= 0]])
        return ContactSpot(np.zeros(3), float(rot.length(beyond).max(initial=0)))
    return ContactSpot(box[:3] @ (0, 0.5, 0, 1) if part in (SPINE, CHEST) else np.zeros(3))


def seat_depth(skeleton: Skeleton) -> float:
    """Returns how far a seat is below the hips' joint: under the pelvis, or under level thighs if they are lower."""
    pelvis, thigh = skeleton.box(skeleton.body.top), skeleton.box(UPPER_LEGS[0])
    under_thigh = thigh[1, 3] + abs(thigh[1, 1]) / 2 - skeleton.offset(UPPER_LEGS[0])[2]
    return float(max(abs(pelvis[2, 2]) / 2 - pelvis[2, 3], under_thigh))


def surface_target(skeleton: Skeleton, pose: Pose, part: str, place: ModelVectors, normal: ModelVectors) -> Target:
    """Returns the target that lays a part flat on a surface at `place`.

    A palm may spin on the surface as its arm needs. A sole and the hips keep their heading.
    """
    point, standoff, facing = contact_spot(skeleton, part)
    target, orientation = Target(part, place + standoff * normal, point=point), skeleton.orientation(pose, part)
    if facing is None or part not in (skeleton.body.top, *FEET, *HANDS):
        return target
    turn = rot.multiply(rot.between(rot.rotate(orientation, facing), -normal), orientation)
    if part not in HANDS:
        return replace(target, turn=turn)
    # The fingers prefer to point forwards on a table, and up on a wall.
    ahead = forwards(pose.heading()) + rot.Z
    along = rot.unit(ahead - normal * (ahead @ normal))
    turn = rot.multiply(rot.between(rot.rotate(turn, -rot.Z), along), turn)
    turn = rot.multiply(rot.between(rot.rotate(turn, facing), -normal), turn)
    return replace(target, turn=turn, turn_slack=normal)


def anchored(skeleton: Skeleton, pose: Pose, target: Target, anchor: str) -> Target:
    """Converts a target from model space to the space of another part, so that it moves with that part."""
    to_anchor, turned_back = (
        np.linalg.pinv(skeleton.joint(pose, anchor)),
        rot.inverse(skeleton.orientation(pose, anchor)),
    )
    return replace(
        target,
        anchor=anchor,
        place=None if target.place is None else transform_points(to_anchor, target.place),
        turn=None if target.turn is None else rot.multiply(turned_back, target.turn),
        turn_slack=None if target.turn_slack is None else rot.rotate(turned_back, target.turn_slack),
    )


def seated_foot_targets(skeleton: Skeleton, pose: Pose, seat: ModelVectors, floor: float) -> list[Target]:
    """Returns targets that put the feet flat on the floor in front of a seat, or as near to it as they reach."""
    heading, targets = pose.heading(), []
    for leg in legs_of(skeleton):
        ahead = max(FEET_AHEAD * leg.length, FEET_AHEAD_ON_FLOOR * leg.length - (seat[2] - floor) / 2)
        place = (
            seat * (1, 1, 0) + ahead * forwards(heading) + SEATED_STANCE_WIDTH * leg.rest_ankle[0] * leftwards(heading)
        )
        # From a high seat the shins hang, and do not strain for the floor.
        hip = seat[2] + seat_depth(skeleton) + skeleton.offset(leg.limb.upper)[2]
        place[2] = max(floor + leg.rest_ankle[2], hip - rot.length(leg.limb.tip) - MAX_KNEE_DROP * leg.length)
        point, turn = (np.zeros(3), rot.about(rot.Z, heading)) if leg.limb.has_end else (leg.limb.tip, None)
        targets.append(Target(leg.limb.last, place, turn, point, **SOFT_TARGET))
    return targets


def initial_seated_pose(
    skeleton: Skeleton, pose: Pose, seat: ModelVectors, feet: Sequence[Target], pinned: Sequence[str]
) -> Pose:
    """Returns a starting pose for the solver, with the knees in front. From straight legs it might kneel instead."""
    top = skeleton.body.top
    sat = pose.moved(seat + seat_depth(skeleton) * rot.Z - skeleton.joint(pose, top)[:3, 3])
    for leg, foot in zip(legs(skeleton), feet):
        if foot.place is not None and set(pinned).isdisjoint(skeleton.body.branch(leg.upper)):
            sat = sat.changed({leg.upper: rot.about(rot.X, -np.pi / 2), leg.lower: rot.about(rot.X, np.pi / 2)})
            sat = leg.reach(sat, foot.place, limited=True)
    # The pins must hold in the starting pose, so with any pin the solver moves the hips itself.
    return replace(sat, shift=pose.shift) if pinned else sat
