"""Corrects a limb slightly, so that its hand or foot meets the floor, the body or a handle on any figure.

The skeleton may be a stack of several figures.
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

PALM_OFFSET = 0.32  # forearm lengths from the wrist to the middle of the palm
# The middle of a handle in a fist, in forearm lengths from the wrist.
HANDLE_ALONG_HAND = 0.35
HANDLE_OFF_PALM = 0.12
HANDLE_PASSES = 5
_FAR_END = (0, 0, -0.5)  # the end of a part that is away from its joint, in the part's unit cube


@dataclass(frozen=True)
class Touch:
    """A rule that a palm, or the far end of a finger bone, lies on another part of the body.

    `spot` is a point in the unit cube of `part`. The contact is where the ray from the cube's centre to `spot` leaves
    the part's surface. A spot outside the cube puts the contact proportionally far off the surface.
    """

    bone: str
    part: str
    spot: Triple

    @property
    def arm(self) -> Chain:
        return next(arm for arm in ARMS if arm.side == humanoid.SIDE_OF[self.bone])


@dataclass(frozen=True)
class SharedHandle:
    """A rule that the fist `hand` closes on the straight handle that the other fist holds.

    A handle lies along the knuckles. `along` is the distance from the other fist towards its thumb, in forearm lengths.
    """

    hand: str
    along: float
    # Whether the fist keeps its own direction, as it does on the grip of a rifle.
    is_across: bool = False


def share_handle(skeleton: Skeleton, pose: Pose, rule: SharedHandle) -> Pose:
    """Moves and turns the second fist onto the handle. A body that has no hands is unchanged."""
    body = skeleton.body
    arm, holder = ARMS if ARMS[0].end == rule.hand else ARMS[::-1]
    if arm.end not in body.parts or holder.end not in body.parts:
        return pose
    held = _fist_centre(skeleton, pose, holder)
    axis = rot.rotate(skeleton.orientation(pose, holder.end), -rot.Y)
    along = rule.along * rot.length(skeleton.offset(holder.end))
    for _ in range(HANDLE_PASSES):
        if not rule.is_across:
            pose = _with_knuckles_along(skeleton, pose, arm, axis)
        pose = move_limb_end(skeleton, pose, arm, held + along[..., None] * axis - _fist_centre(skeleton, pose, arm))
        # A fist that cannot reach its place slides along the handle.
        along = rot.dot(_fist_centre(skeleton, pose, arm) - held, axis)
    return pose


def _fist_centre(skeleton: Skeleton, pose: Pose, arm: Chain) -> ModelVectors:
    forearm = rot.length(skeleton.offset(arm.end))[..., None]
    return _local_to_model(skeleton, pose, arm.end, forearm * (-arm.side.sign * HANDLE_OFF_PALM, 0, -HANDLE_ALONG_HAND))


def _with_knuckles_along(skeleton: Skeleton, pose: Pose, arm: Chain, axis: ModelVectors) -> Pose:
    """Turns a hand until its knuckles lie along `axis`, with the thumb towards the end that it is nearer to."""
    limits, hand = skeleton.body.limits, skeleton.orientation(pose, arm.end)
    knuckles = rot.rotate(hand, rot.Y)
    wanted = rot.multiply(rot.between(knuckles, np.sign(rot.dot(knuckles, axis))[..., None] * axis), hand)
    from_upper_arm = rot.multiply(rot.inverse(skeleton.orientation(pose, arm.upper)), wanted)
    # A wrist hardly twists, so the forearm does that.
    lower = pose.rotation(arm.lower)
    twist = rot.swing_and_twist(rot.multiply(rot.inverse(lower), from_upper_arm))[..., 2]
    lower = limits[arm.lower].clamp(rot.multiply(lower, rot.about(rot.Z, twist)))
    wrist = limits[arm.end].clamp(rot.multiply(rot.inverse(lower), from_upper_arm))
    return pose.changed({arm.lower: lower, arm.end: wrist})


def apply_touch(skeleton: Skeleton, pose: Pose, touch: Touch) -> Pose:
    """Moves the arm so that the touch is made. A body that has no hands, or lacks the touched part, is unchanged."""
    body = skeleton.body
    if touch.arm.end not in body.parts or touch.part not in body.parts:
        return pose
    return move_limb_end(skeleton, pose, touch.arm, _touch_gap(skeleton, pose, touch))


def _touch_gap(skeleton: Skeleton, pose: Pose, touch: Touch) -> ModelVectors:
    """Returns the vector from the palm or the finger to the spot that it should touch."""
    body, arm = skeleton.body, touch.arm
    toucher = body.part_for(touch.bone)
    if touch.bone == arm.end:
        inner_side = _cube_to_local(skeleton, toucher, (-arm.side.sign / 2, 0, 0))
        point = inner_side * rot.X + PALM_OFFSET * skeleton.offset(toucher)
    else:
        point = _cube_to_local(skeleton, toucher, _FAR_END)
    standoff = 2 * max(map(abs, touch.spot))
    spot = _cube_to_local(skeleton, touch.part, standoff * point_on_surface(body.parts[touch.part].surface, touch.spot))
    return np.asarray(
        _local_to_model(skeleton, pose, touch.part, spot) - _local_to_model(skeleton, pose, toucher, point)
    )


def plant_on_floor(skeleton: Skeleton, pose: Pose, limb: Chain) -> Pose:
    """Moves the limb's hand or foot straight up or down until it is on the floor."""
    extremity = skeleton.body.branch(skeleton.body.part_for(limb.end))
    return move_limb_end(skeleton, pose, limb, -skeleton.lowest(pose, extremity)[..., None] * rot.Z)


def move_limb_end(skeleton: Skeleton, pose: Pose, limb: Chain, by: ModelVectors) -> Pose:
    """Moves the limb's hand or foot by the vector `by`, with two-bone IK.

    As far as the joint limits allow, the hand or foot keeps its orientation, and the elbow or knee stays on its side.
    """
    body, has_end = skeleton.body, limb.end in skeleton.body.parts
    upper, lower = pose.rotation(limb.upper), pose.rotation(limb.lower)
    tip = skeleton.offset(limb.end) if has_end else _cube_to_local(skeleton, limb.lower, _FAR_END)
    upper_bone, lower_bone = skeleton.offset(limb.lower), rot.rotate(lower, tip * skeleton.scale(limb.lower))
    upper_bone, lower_bone = upper_bone * skeleton.scale(limb.upper), lower_bone * skeleton.scale(limb.upper)
    parent_orientation = skeleton.orientation(pose, body.parts[limb.upper].parent)
    goal = rot.rotate(upper, upper_bone + lower_bone) + rot.rotate(rot.inverse(parent_orientation), by)

    # The law of cosines gives the bend of the elbow or knee at which the limb spans the distance to the goal.
    lengths = np.maximum(rot.length(upper_bone) * rot.length(lower_bone), rot.TINY)
    wanted_dot = (rot.dot(goal, goal) - rot.dot(upper_bone, upper_bone) - rot.dot(lower_bone, lower_bone)) / 2
    old_bend, new_bend = (
        np.arccos(np.clip(product / lengths, -1, 1)) for product in (rot.dot(upper_bone, lower_bone), wanted_dot)
    )
    hinge = body.limits[limb.lower]
    bent = hinge.clamp(rot.multiply(rot.about(np.sign(sum(hinge.x)) * rot.X, new_bend - old_bend), lower))
    span = upper_bone + rot.rotate(rot.multiply(bent, rot.inverse(lower)), lower_bone)
    swung = body.limits[limb.upper].clamp(rot.multiply(rot.between(rot.rotate(upper, span), goal), upper))
    changes = {limb.upper: swung, limb.lower: bent}
    if has_end:
        end_rotation = rot.multiply(rot.inverse(rot.multiply(swung, bent)), upper, lower, pose.rotation(limb.end))
        changes[limb.end] = body.limits[limb.end].clamp(end_rotation)
    return pose.changed(changes)


def _cube_to_local(skeleton: Skeleton, part: str, point: ArrayLike) -> LocalVectors:
    return np.asarray(skeleton.box(part)[..., :3, :] @ (*point, 1))


def _local_to_model(skeleton: Skeleton, pose: Pose, part: str | None, point: LocalVectors) -> ModelVectors:
    while part:
        point = skeleton.offset(part) + rot.rotate(pose.rotation(part), point * skeleton.scale(part))
        part = skeleton.body.parts[part].parent
    return np.asarray(point + pose.shift)


@cache
def point_on_surface(surface: Surface, towards: Triple) -> Vectors:
    """Returns the point where a ray from the centre of the unit cube last leaves the surface."""
    return np.asarray(towards / (normal_on_surface(surface, towards) @ towards))


@cache
def normal_on_surface(surface: Surface, towards: Triple) -> Vectors:
    """Returns the normal at that point. Its length is one over the distance from the centre to that face's plane."""
    inverses = np.linalg.pinv(surface.vertices[surface.triangles].swapaxes(-1, -2))
    shares = inverses @ towards
    return np.asarray(inverses[np.where((shares > -1e-9).all(-1), shares.sum(-1), np.inf).argmin()].sum(0))
