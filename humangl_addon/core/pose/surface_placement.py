"""Lays a palm, a sole or the seat flat on a surface."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import FEET, HANDS, UPPER_LEGS
from ..ik.leg_ik import legs_of
from ..ik.two_bone_ik import legs, limb_ending_in
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import LocalVectors, ModelVectors
from ..math.headings import forwards, leftwards
from .pull_setups import WISH

# In legs: how far ahead of a seat the feet go.
FEET_AHEAD = 0.52
# In legs: how far below the hips a seated knee may be.
THIGH_SLOPE = 0.05


def face_of(skeleton: Skeleton, part: str) -> tuple[LocalVectors, LocalVectors] | None:
    """The middle of the side of a part that lands on things, and the way that it faces."""
    if part == skeleton.body.top:
        return -rot.Z * seat_depth(skeleton), -rot.Z
    if limb := limb_ending_in(skeleton, part):
        facing = -rot.X * limb.chain.side.sign if limb.has_end and not limb.chain.is_leg else -rot.Z
        return np.asarray(skeleton.box(part)[:3] @ (*facing / 2, 1)), facing
    return None


def seat_depth(skeleton: Skeleton) -> float:
    """From the hips' joint down to a seat: under the pelvis, or under level thighs if that is lower."""
    pelvis, thigh = skeleton.box(skeleton.body.top), skeleton.box(UPPER_LEGS[0])
    under_thigh = thigh[1, 3] + abs(thigh[1, 1]) / 2 - skeleton.offset(UPPER_LEGS[0])[2]
    return float(max(abs(pelvis[2, 2]) / 2 - pelvis[2, 3], under_thigh))


def target_on(skeleton: Skeleton, pose: Pose, part: str, place: ModelVectors, normal: ModelVectors) -> Target:
    """A palm may spin on the surface as its arm needs. A sole and the seat keep their heading."""
    face = face_of(skeleton, part)
    assert face
    orientation = skeleton.orientation(pose, part)
    turn = rot.multiply(rot.between(rot.rotate(orientation, face[1]), -normal), orientation)
    if part not in HANDS:
        return Target(part, place, turn if part in (skeleton.body.top, *FEET) else None, face[0])
    # The fingers would rather point ahead on a table, and up on a wall.
    ahead = forwards(pose.heading()) + rot.Z
    along = rot.unit(ahead - normal * (ahead @ normal))
    turn = rot.multiply(rot.between(rot.rotate(turn, -rot.Z), along), turn)
    turn = rot.multiply(rot.between(rot.rotate(turn, face[1]), -normal), turn)
    return Target(part, place, turn, face[0], turn_slack=normal)


def feet_before_a_seat(skeleton: Skeleton, pose: Pose, seat: ModelVectors, floor: float) -> list[Target]:
    """Flat on the floor, or as near to it as they get."""
    heading, targets = pose.heading(), []
    for leg in legs_of(skeleton):
        place = (
            seat * (1, 1, 0)
            + FEET_AHEAD * leg.length * forwards(heading)
            + 1.3 * leg.rest_ankle[0] * leftwards(heading)
        )
        # From a high seat the shins hang, and do not strain for the floor.
        hip = seat[2] + seat_depth(skeleton) + skeleton.offset(leg.limb.upper)[2]
        place[2] = max(floor + leg.rest_ankle[2], hip - rot.length(leg.limb.tip) - THIGH_SLOPE * leg.length)
        point, turn = (np.zeros(3), rot.about(rot.Z, heading)) if leg.limb.has_end else (leg.limb.tip, None)
        targets.append(Target(leg.limb.last, place, turn, point, **WISH))
    return targets


def ready_to_sit(
    skeleton: Skeleton, pose: Pose, seat: ModelVectors, feet: Sequence[Target], pinned: Sequence[str]
) -> Pose:
    """A pose to solve from, with the knees in front. From straight legs the solver may as well kneel."""
    top = skeleton.body.top
    sat = pose.moved(seat + seat_depth(skeleton) * rot.Z - skeleton.joint(pose, top)[:3, 3])
    for leg, foot in zip(legs(skeleton), feet):
        if foot.place is not None and set(pinned).isdisjoint(skeleton.body.branch(leg.upper)):
            sat = sat.changed({leg.upper: rot.about(rot.X, -np.pi / 2), leg.lower: rot.about(rot.X, np.pi / 2)})
            sat = leg.reach(sat, foot.place, limited=True)
    # Pins must hold at the start, so then it is for the solver to move the hips.
    return replace(sat, shift=pose.shift) if pinned else sat
