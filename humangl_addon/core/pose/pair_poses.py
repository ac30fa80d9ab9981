"""Poses for two figures, and how they are fitted to any two bodies."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import HANDS, SIDES
from ..body.surfaces import Triple
from ..ik.linkage import Linkage
from ..ik.two_bone_ik import legs
from ..math import rotations as rot
from ..math.arrays import Matrices, ModelVectors
from ..math.channels import compose, transform_points
from ..world.world import World
from . import settling, stored_poses
from .body_collision import Collision, OtherPart, Surroundings
from .landing import Landing, Touchdown
from .limb_contacts import normal_on_surface, point_on_surface
from .pull_setups import DragContext
from .stored_poses import StoredPose

# Two thick bodies move apart by this much at a time, until their trunks and legs are clear.
STEP_BACK = 0.006  # figure heights
MAX_STEPS_BACK = 40
STANDING_HEIGHT = 0.01  # figure heights


class Hold(NamedTuple):
    """A part of one figure lands on a part of the other. `figure` is 0 for the first one."""

    figure: int
    part: str
    other_part: str
    # The direction from the middle of the other part to the place, in that part's unit cube.
    spot: Triple


@dataclass(frozen=True)
class PairPose:
    name: str
    poses: tuple[StoredPose, StoredPose]
    # Where the second figure stands, in the first one's model space and in their mean height.
    place: tuple[float, float]
    heading: float
    holds: tuple[Hold, ...]
    # The two face each other, and the second role needs the taller figure.
    has_taller_second: bool = False


class FittedPair(NamedTuple):
    poses: list[Pose]
    # It goes from the second figure's model space to the first one's.
    placement: Matrices
    # The holds that could be made, each with the surface's normal in its own figure's model space.
    landed: list[tuple[Hold, ModelVectors]]


def roughly_fitted(pair: PairPose, skeletons: list[Skeleton]) -> FittedPair:
    """Takes the stored angles as they are. They are right for two Mannequins of the default shape."""
    poses = [stored_poses.fit(pose, skeleton, skeleton.rest()) for pose, skeleton in zip(pair.poses, skeletons)]
    height = np.mean([skeleton.height() for skeleton in skeletons])
    placement = compose(np.append(pair.place, 0) * height, rot.about(rot.Z, np.radians(pair.heading)), np.ones(3))
    return FittedPair(poses, placement, [])


def fitted(pair: PairPose, skeletons: list[Skeleton]) -> FittedPair:
    if pair.has_taller_second and skeletons[0].height() > skeletons[1].height():
        holds = tuple(hold._replace(figure=1 - hold.figure) for hold in pair.holds)
        pair = replace(pair, poses=pair.poses[::-1], holds=holds)
    fit = roughly_fitted(pair, skeletons)
    is_riding = any(hold.part == skeletons[hold.figure].body.top for hold in pair.holds)
    for _ in range(0 if is_riding else MAX_STEPS_BACK):
        if not _bodies_overlap(skeletons, fit):
            break
        fit.placement[:3, 3] += STEP_BACK * skeletons[0].height() * rot.unit(fit.placement[:3, 3])
    for hold in pair.holds:
        any(_land(skeletons, fit, each, pair.holds) for each in _ways_to_make(hold))
    for figure in (1, 0):
        solid = Surroundings(other_parts=_other_parts(skeletons, fit, figure))
        fit.poses[figure] = settling.pushed_out(_situation(skeletons, fit, figure), solid, limited=True)
    return fit


def _ways_to_make(hold: Hold) -> list[Hold]:
    """If a hand cannot reach another hand, that one comes to it. One that cannot reach a back takes the side."""
    x, y, z = hold.spot
    if hold.other_part in HANDS:
        palm = -SIDES[HANDS.index(hold.part)].sign / 2, y, z
        return [hold, Hold(1 - hold.figure, hold.other_part, hold.part, palm)]
    return [hold, *(hold._replace(spot=(x, y * share, z)) for share in (0.4, 0) if x and y)]


def _bodies_overlap(skeletons: list[Skeleton], fit: FittedPair) -> bool:
    linkage, body = Linkage(skeletons[0], fit.poses[0], [], limited=True), skeletons[0].body
    others = [each for each in _other_parts(skeletons, fit, 0) if not each.is_of_an_arm]
    collision, everything = (
        Collision(linkage, Surroundings(other_parts=others), pushes_out=True),
        np.ones(len(linkage.start), bool),
    )
    touched = collision.touched_by(body.all_but(body.arm_parts), linkage.first, everything)
    return not touched.isdisjoint(each.name for each in others)


def _land(skeletons: list[Skeleton], fit: FittedPair, hold: Hold, holds: tuple[Hold, ...]) -> bool:
    skeleton, other = skeletons[hold.figure], skeletons[1 - hold.figure]
    hold = hold._replace(part=skeleton.body.part_for(hold.part), other_part=other.body.part_for(hold.other_part))
    # An arm that has yet to land is not where it will be, so it must not be in the way.
    is_free = not any(each.figure != hold.figure for each, _ in fit.landed) and len({each.figure for each in holds}) > 1
    others = _other_parts(skeletons, fit, hold.figure)
    box = next(each for each in others if each.name == _name_of(hold.other_part))
    others = [each for each in others if not (is_free and each.is_of_an_arm) or each is box]
    point = point_on_surface(box.surface, hold.spot)
    normal = rot.unit(normal_on_surface(box.surface, hold.spot) @ np.linalg.inv(box.matrix[:3, :3]))
    situation, names = _situation(skeletons, fit, hold.figure), frozenset([box.name])
    landing = Landing(situation, hold.part, True, World(), Surroundings(other_parts=others), names, pushes_out=True)
    pose = landing.pose_on(Touchdown(transform_points(box.matrix, point), normal, box.name), np.zeros(0))
    if landing.has_landed:
        fit.poses[hold.figure] = pose
        fit.landed.append((hold, normal))
    return landing.has_landed


def _situation(skeletons: list[Skeleton], fit: FittedPair, figure: int) -> DragContext:
    """The feet that stand stay, and so does each part that has landed, or has been landed on."""
    skeleton, pose = skeletons[figure], fit.poses[figure]
    lowest = STANDING_HEIGHT * skeleton.height()
    standing = [leg.last for leg in legs(skeleton) if skeleton.lowest(pose, leg.extremity) < lowest]
    held = [hold.part if hold.figure == figure else hold.other_part for hold, _ in fit.landed]
    return DragContext(skeleton, pose, list(dict.fromkeys(held)), standing)


def _other_parts(skeletons: list[Skeleton], fit: FittedPair, figure: int) -> list[OtherPart]:
    other, to_own = skeletons[1 - figure], np.linalg.inv(fit.placement) if figure else fit.placement
    return [
        OtherPart(
            _name_of(part),
            other.body.parts[part].surface,
            to_own @ joint @ other.box(part),
            part in other.body.arm_parts,
        )
        for part, joint in other.joints(fit.poses[1 - figure]).items()
    ]


def _name_of(part: str) -> str:
    return f"the other's {part}"
