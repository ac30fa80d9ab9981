"""Small corrections to a limb, so that a hand or foot meets the floor or the body whatever the proportions.

The skeleton may be a stacked crowd.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body import humanoid
from ..body.humanoid import ARMS, Chain
from ..body.surfaces import Surface, Triple
from ..math import rotations as rot
from ..math.arrays import ArrayLike, LocalVectors, ModelVectors, Vectors

# From the wrist to the middle of the palm, in forearms.
PALM = 0.32
_FAR_END = (0, 0, -0.5)


@dataclass(frozen=True)
class Touch:
    """A hand's palm, or the far end of a finger's bone, lies on `part`, towards `spot` of its unit cube.

    A spot outside the cube stands off the surface in proportion.
    """

    bone: str
    part: str
    spot: Triple

    @property
    def arm(self) -> Chain:
        return next(arm for arm in ARMS if arm.side == humanoid.SIDE_OF[self.bone])


def touched(skeleton: Skeleton, pose: Pose, touch: Touch) -> Pose:
    """A body with no hands, or without that part, is left as it is."""
    body = skeleton.body
    if touch.arm.end not in body.parts or touch.part not in body.parts:
        return pose
    return end_moved(skeleton, pose, touch.arm, gap_of(skeleton, pose, touch))


def gap_of(skeleton: Skeleton, pose: Pose, touch: Touch) -> ModelVectors:
    body, arm = skeleton.body, touch.arm
    toucher = body.part_for(touch.bone)
    if touch.bone == arm.end:
        inner_side = _in_box(skeleton, toucher, (-arm.side.sign / 2, 0, 0))
        point = inner_side * rot.X + PALM * skeleton.offset(toucher)
    else:
        point = _in_box(skeleton, toucher, _FAR_END)
    standoff = 2 * max(map(abs, touch.spot))
    spot = _in_box(skeleton, touch.part, standoff * _on_surface(body.parts[touch.part].surface, touch.spot))
    return np.asarray(_in_model(skeleton, pose, touch.part, spot) - _in_model(skeleton, pose, toucher, point))


def planted(skeleton: Skeleton, pose: Pose, limb: Chain) -> Pose:
    """With the hand or foot straight above or below where it was, on the floor."""
    extremity = skeleton.body.branch(skeleton.body.part_for(limb.end))
    return end_moved(skeleton, pose, limb, -skeleton.lowest(pose, extremity)[..., None] * rot.Z)


def end_moved(skeleton: Skeleton, pose: Pose, limb: Chain, by: ModelVectors) -> Pose:
    """The hand or foot keeps its turn, and the elbow or knee its side, as far as the limits allow."""
    body, has_end = skeleton.body, limb.end in skeleton.body.parts
    upper, lower = pose.rotation(limb.upper), pose.rotation(limb.lower)
    tip = skeleton.offset(limb.end) if has_end else _in_box(skeleton, limb.lower, _FAR_END)
    first, second = skeleton.offset(limb.lower), rot.rotate(lower, tip * skeleton.scale(limb.lower))
    first, second = first * skeleton.scale(limb.upper), second * skeleton.scale(limb.upper)
    socket = skeleton.orientation(pose, body.parts[limb.upper].parent)
    goal = rot.rotate(upper, first + second) + rot.rotate(rot.inverse(socket), by)

    lengths = np.maximum(rot.length(first) * rot.length(second), rot.TINY)
    wanted = (rot.dot(goal, goal) - rot.dot(first, first) - rot.dot(second, second)) / 2
    before, after = (np.arccos(np.clip(product / lengths, -1, 1)) for product in (rot.dot(first, second), wanted))
    hinge = body.limits[limb.lower]
    bent = hinge.clamp(rot.multiply(rot.about(np.sign(sum(hinge.x)) * rot.X, after - before), lower))
    span = first + rot.rotate(rot.multiply(bent, rot.inverse(lower)), second)
    swung = body.limits[limb.upper].clamp(rot.multiply(rot.between(rot.rotate(upper, span), goal), upper))
    changes = {limb.upper: swung, limb.lower: bent}
    if has_end:
        kept = rot.multiply(rot.inverse(rot.multiply(swung, bent)), upper, lower, pose.rotation(limb.end))
        changes[limb.end] = body.limits[limb.end].clamp(kept)
    return pose.changed(changes)


def _in_box(skeleton: Skeleton, part: str, point: ArrayLike) -> LocalVectors:
    return np.asarray(skeleton.box(part)[..., :3, :] @ (*point, 1))


def _in_model(skeleton: Skeleton, pose: Pose, part: str | None, point: LocalVectors) -> ModelVectors:
    while part:
        point = skeleton.offset(part) + rot.rotate(pose.rotation(part), point * skeleton.scale(part))
        part = skeleton.body.parts[part].parent
    return np.asarray(point + pose.shift)


@cache
def _on_surface(surface: Surface, towards: Triple) -> Vectors:
    """Where a ray from the middle of the unit cube last leaves the surface."""
    corners = surface.vertices[surface.triangles].swapaxes(-1, -2)
    shares = np.linalg.pinv(corners) @ towards
    return np.asarray(towards / shares[(shares > -1e-9).all(-1)].sum(-1).min())
