"""Poses that fit any figure: rotations under humanoid names, and rules for resting on the floor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..body.humanoid import FEET, HANDS, Side
from ..math import rotations as rot
from ..math.arrays import Angles
from .floor_contact import hands_off_the_floor
from .humanoid_poses import BoneRotations, off_body, on_body
from .pose import Pose
from .skeleton import Skeleton
from .two_bone_ik import legs

SETTLING_RANGE = np.radians(45)


@dataclass(frozen=True)
class Contact:
    """Swing `joint` forwards or back until `part` is on the floor, keeping the tilt of `level`."""

    joint: str
    part: str
    level: str | None = None


@dataclass(frozen=True)
class StoredPose:
    name: str
    rotations: BoneRotations
    # How far above the floor the lowest point is, in heights.
    lift: float = 0.0
    # The part that the body's weight is on, and the others that must come down to it.
    support: str | None = None
    contacts: tuple[Contact, ...] = field(default=())


def store(name: str, skeleton: Skeleton, pose: Pose) -> StoredPose:
    rotations = off_body(_facing(pose, 0) if _has_travelled(skeleton, pose) else pose)
    return StoredPose(name, rotations, float(skeleton.lowest(pose)) / skeleton.height())


def fit(stored: StoredPose, skeleton: Skeleton, before: Pose) -> Pose:
    """The figure stays over the same spot. Away from its root it keeps its heading too."""
    body = skeleton.body
    pose = on_body(body, stored.rotations).moved(before.shift)
    if stored.support:
        pose = pose.clamped()
        for contact in stored.contacts * 2:
            pose = _settle(skeleton, pose, stored.support, contact)
        pose = hands_off_the_floor(skeleton, skeleton.dropped(pose, body.all_but(body.arm_parts)))
    if _has_travelled(skeleton, before):
        pose = _facing(pose, before.heading())
    return skeleton.dropped(pose).moved(rot.Z * stored.lift * skeleton.height())


def standing(skeleton: Skeleton) -> Pose:
    """At rest, with the soles on the floor even if the hips or the legs are scaled."""
    height = float(skeleton.lowest(skeleton.rest(), skeleton.body.soles))
    return skeleton.rest().moved(-height * rot.Z) if abs(height) > 1e-5 * skeleton.height() else skeleton.rest()


def flipped(skeleton: Skeleton, pose: Pose) -> Pose:
    """About the root or, away from it, about the body's own middle."""
    other_way = _copied_across(pose, pose.body.parts)
    if _has_travelled(skeleton, pose):
        return _facing(other_way, pose.heading())
    return replace(other_way, shift=pose.shift * (-1, 1, 1))


def mirrored(pose: Pose, source: Side) -> Pose:
    body = pose.body
    return _copied_across(pose, (p.name for p in body.table if p.side == source and p.opposite in body.parts))


def _copied_across(pose: Pose, parts: Iterable[str]) -> Pose:
    return pose.changed({pose.body.opposites[part]: rot.mirrored(pose.rotation(part)) for part in parts})


def _has_travelled(skeleton: Skeleton, pose: Pose) -> bool:
    return bool(rot.length(pose.shift[:2]) > legs(skeleton)[0].length / 2)


def _facing(pose: Pose, heading: float) -> Pose:
    return pose.turned(heading - pose.heading())


def _settle(skeleton: Skeleton, pose: Pose, support: str, contact: Contact) -> Pose:
    body = skeleton.body

    def swung(angles: Angles) -> Pose:
        rotations = {contact.joint: rot.multiply(rot.about(rot.X, angles), pose.rotation(contact.joint))}
        if contact.level and contact.level in body.parts:
            rotations[contact.level] = rot.multiply(rot.about(rot.X, -angles), pose.rotation(contact.level))
        return pose.changed(rotations).clamped(rotations)

    def resting_on(bone: str) -> Sequence[str]:
        """A hand or foot rests on its fingers or toes too."""
        return body.branch(body.part_for(bone)) if bone in (*HANDS, *FEET) else [body.part_for(bone)]

    best, height = 0.0, skeleton.height()
    for reach in (SETTLING_RANGE, SETTLING_RANGE / 40):
        angles = best + np.linspace(-reach, reach, 81)
        tried = swung(angles)
        gaps = skeleton.lowest(tried, resting_on(contact.part)) - skeleton.lowest(tried, resting_on(support))
        best = angles[np.argmin(np.abs(gaps) / height + 0.01 * np.abs(angles))]
    return swung(np.array(best))
