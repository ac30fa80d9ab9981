"""Keeps a pose on its seat and its holds, and out of itself, when the figure gets another shape."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import LOWER_LEGS
from ..ik.two_bone_ik import legs
from ..ik.whole_body_ik import Target
from ..math import rotations as rot
from ..math.arrays import ModelVectors
from . import seated_poses, settling
from .body_collision import Surroundings
from .pull_setups import DragContext
from .stored_poses import StoredPose
from .surface_placement import seat_depth

# Shorter thighs would put the shins deep inside a seat, so they get shorter by this much at a time.
KNEE_STEP = 0.035  # metres
MAX_STEPS = 8
IN_PLACE = 2e-4  # figure heights


class SeatedPlace(NamedTuple):
    # Where the hips' joint belongs with the new shape.
    hips: ModelVectors
    # The height of the floor under the feet. It is None if they hang.
    floor: float | None


def on_its_holds(
    old: Skeleton,
    situation: DragContext,
    seat: SeatedPlace | None,
    goals: Sequence[Target],
    surroundings: Surroundings | None,
    limited: bool,
) -> Pose:
    """`situation` has the new skeleton, and neither pins nor attachments: the `goals` take their place."""
    skeleton = situation.skeleton
    if seat:
        situation = _seated(old, situation, seat, surroundings, limited)
    pose = situation.pose
    if any(settling.miss_of(situation, pose, goal) > IN_PLACE * abs(skeleton.height()) for goal in goals):
        pose = settling.reaching(situation, goals, limited)
    if surroundings is None:
        return pose
    held = [settling.where_it_is(skeleton, pose, goal) for goal in goals]
    return settling.pushed_out(replace(situation, pose=pose, attachments=held), surroundings, limited)


def _seated(
    old: Skeleton, situation: DragContext, seat: SeatedPlace, solid: Surroundings | None, limited: bool
) -> DragContext:
    new, pose, top = situation.skeleton, situation.pose, situation.skeleton.body.top
    shortening = float(rot.length(old.offset(LOWER_LEGS[0])) - rot.length(new.offset(LOWER_LEGS[0])))
    steps = min(ceil(shortening / KNEE_STEP), MAX_STEPS) if solid and old.body is new.body else 0
    level = float(seat.hips[2]) - seat_depth(new)
    for share in np.linspace(0, 1, max(steps, 0) + 1)[1:]:
        assert solid
        offsets, boxes = old.offsets + share * (new.offsets - old.offsets), old.boxes + share * (new.boxes - old.boxes)
        between = replace(new, offsets=offsets, boxes=boxes)
        pose = pose.moved(np.append(seat.hips[:2], level + seat_depth(between)) - between.joint(pose, top)[:3, 3])
        pose = settling.pushed_out(DragContext(between, pose), solid, limited, new.body.leg_parts)
    pose = pose.moved(seat.hips - new.joint(pose, top)[:3, 3])
    if seat.floor is not None:
        pose = seated_poses.seated(StoredPose("", {}), new, pose, level, seat.floor)
    tolerance = 10 * IN_PLACE * abs(new.height())
    floor = -np.inf if seat.floor is None else seat.floor
    standing = [leg.last for leg in legs(new) if new.lowest(pose, leg.extremity) < floor + tolerance]
    return replace(situation, pose=pose, resting=[top, *standing])
