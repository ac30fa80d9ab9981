"""Stores poses in a form that fits any figure, and fits, flips and mirrors them.

A stored pose has rotations by humanoid bone, and rules for how the body rests on the floor.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import BoneRotations, bones_from_pose
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import FEET, HANDS, HEAD, OPPOSITES, Chain, Side
from ..ik.hands_above_floor import keep_hands_above_floor
from ..ik.two_bone_ik import legs
from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, Scalars
from .limb_contacts import SharedHandle, Touch, apply_touch, plant_on_floor, share_handle

# A contact's angle is found by a coarse-to-fine grid search. Each pass is (step in radians, steps to each side).
# The first covers 45° each way, where several angles may touch the floor. Within one of its steps only one does, so
# the later passes divide the step by three.
_FINEST = np.radians(45) / 1600  # radians
CONTACT_SEARCH_PASSES = ((40 * _FINEST, 40), (27 * _FINEST, 1), (9 * _FINEST, 2), (3 * _FINEST, 2), (_FINEST, 2))
# This cost makes the search prefer the smallest swing that touches the floor.
SWING_COST = 0.01  # figure heights per radian
FLOOR_TOLERANCE = 1e-5  # figure heights


@dataclass(frozen=True)
class Contact:
    """A rule that swings `joint` forwards or back until `part` is on the floor. The part `level` keeps its tilt."""

    joint: str
    part: str
    level: str | None = None
    # Whether the joint swings to the left or right instead, as it must for a body that lies on its side.
    is_sideways: bool = False
    # How far above the floor the part rests, as on a table, in figure heights.
    height: float = 0.0


@dataclass(frozen=True)
class StoredPose:
    name: str
    rotations: BoneRotations
    # How far the lowest point is above the floor, in figure heights.
    lift: float = 0.0
    # The part that bears the body's weight, and the rules that bring other parts down to its height.
    support: str | None = None
    contacts: tuple[Contact, ...] = field(default=())
    # Limbs that bend or straighten until their hand or foot is on the floor too.
    planted: tuple[Chain, ...] = ()
    touches: tuple[Touch, ...] = ()
    handle: SharedHandle | None = None
    # Whether the pose adapts to a seat under the hips.
    is_seated: bool = False

    def touched_bones(self) -> tuple[tuple[str, str], ...]:
        """Returns each hand that lies on another bone, with that bone."""
        return tuple((touch.arm.end, touch.part) for touch in self.touches)

    def shared_handles(self) -> tuple[tuple[str, str], ...]:
        """Returns the hand that closes on a handle, if any, with the hand that holds that handle."""
        return ((self.handle.hand, OPPOSITES[self.handle.hand]),) if self.handle else ()


def store(name: str, skeleton: Skeleton, pose: Pose) -> StoredPose:
    rotations = bones_from_pose(_with_heading(pose, 0) if has_travelled(skeleton, pose) else pose)
    return StoredPose(name, rotations, float(skeleton.lowest(pose)) / skeleton.height())


def fit(stored: StoredPose, skeleton: Skeleton, before: Pose) -> Pose:
    return fit_all(stored, [skeleton], [before])[0]


def fit_all(stored: StoredPose, skeletons: Sequence[Skeleton], befores: Sequence[Pose]) -> list[Pose]:
    """Fits a stored pose to several figures that have the same body.

    Each figure stays over the same spot. One that has travelled away from its root keeps its heading too.
    """
    crowd = Skeleton.stacked(skeletons)
    body, heights = crowd.body, crowd.heights()
    pose = pose_defaults.posed(body, stored.rotations).moved(np.array([before.shift for before in befores]))
    if stored.support:
        pose = pose.clamped()
        # A hand that props the head goes there first, because that decides where its elbow is.
        for touch in [each for each in stored.touches if each.part == HEAD and stored.contacts] * 2:
            pose = apply_touch(crowd, pose, touch)
        for contact in [each for each in stored.contacts if each.joint in body.parts] * 2:
            pose = _solve_contact(crowd, heights, pose, stored.support, contact)
        planted_parts = body.branch(*(limb.lower for limb in stored.planted))
        pose = crowd.dropped(pose, body.all_but((*body.arm_parts, *planted_parts)))
        # These rules run twice, because a joint limit may turn a hand, and one arm may lie on the other.
        for limb in stored.planted * 2:
            pose = plant_on_floor(crowd, pose, limb)
        for touch in stored.touches * 2:
            pose = apply_touch(crowd, pose, touch)
        if stored.handle:
            pose = share_handle(crowd, pose, stored.handle)
        if not stored.lift:
            pose = keep_hands_above_floor(crowd, pose)
    pose = crowd.dropped(pose).moved(rot.Z * stored.lift * heights[:, None])
    rotations = np.broadcast_to(pose.rotations, (len(skeletons), len(body.table), 4))
    poses = [Pose(body, *each) for each in zip(rotations, pose.shift)]
    return [
        _with_heading(pose, before.heading()) if has_travelled(skeleton, before) else pose
        for pose, skeleton, before in zip(poses, skeletons, befores)
    ]


def standing(skeleton: Skeleton) -> Pose:
    """Returns the rest pose, with the soles on the floor even if the hips or the legs are scaled."""
    height = float(skeleton.lowest(skeleton.rest(), skeleton.body.soles))
    is_off_floor = abs(height) > FLOOR_TOLERANCE * skeleton.height()
    return skeleton.rest().moved(-height * rot.Z) if is_off_floor else skeleton.rest()


def flipped(skeleton: Skeleton, pose: Pose) -> Pose:
    """Swaps left and right. The mirror plane goes through the root, or through the body if that has travelled."""
    other_way = copied_across(pose, pose.body.parts)
    if has_travelled(skeleton, pose):
        return _with_heading(other_way, pose.heading())
    return replace(other_way, shift=pose.shift * (-1, 1, 1))


def mirrored(pose: Pose, source: Side) -> Pose:
    """Copies the pose of the `source` side onto the other side."""
    body = pose.body
    return copied_across(pose, (p.name for p in body.table if p.side == source and p.opposite in body.parts))


def copied_across(pose: Pose, parts: Iterable[str]) -> Pose:
    return pose.changed({pose.body.opposites[part]: rot.mirrored(pose.rotation(part)) for part in parts})


def has_travelled(skeleton: Skeleton, pose: Pose) -> bool:
    """Returns whether the hips have moved horizontally from the root by more than half a leg's length."""
    return bool(pose.shift[:2].any() and rot.length(pose.shift[:2]) > legs(skeleton)[0].length / 2)


def _with_heading(pose: Pose, heading: float) -> Pose:
    return pose.turned(heading - pose.heading())


def _solve_contact(crowd: Skeleton, heights: Scalars, pose: Pose, support: str, contact: Contact) -> Pose:
    """Swings the contact's joint until its part is as low as the `support` part."""
    body, axis = crowd.body, rot.Y if contact.is_sideways else rot.X

    def swung(angles: Angles) -> dict[str, LocalRotations]:
        turns = {contact.joint: angles}
        if contact.level and contact.level in body.parts:
            turns[contact.level] = -angles
        rotations = {name: rot.multiply(rot.about(axis, by), pose.rotation(name)) for name, by in turns.items()}
        return {name: body.limits[name].clamp(q) if name in body.limits else q for name, q in rotations.items()}

    def resting_on(bone: str) -> Sequence[str]:
        """Returns the parts that can touch the floor for a bone. A hand or foot includes its fingers or toes."""
        return body.branch(body.part_for(bone)) if bone in (*HANDS, *FEET) else [body.part_for(bone)]

    best = np.zeros(1)
    for step, count in CONTACT_SEARCH_PASSES:
        angles = best + step * np.arange(-count, count + 1)[:, None]
        tried = swung(angles)
        gaps = crowd.lowest(pose, resting_on(contact.part), tried) - crowd.lowest(pose, resting_on(support), tried)
        costs = np.abs(gaps / heights - contact.height) + SWING_COST * np.abs(angles)
        best = best + step * (costs.argmin(axis=0) - count)
    return pose.changed(swung(best))
