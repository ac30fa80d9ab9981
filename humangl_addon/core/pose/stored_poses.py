"""Poses that fit any figure: rotations under humanoid names, and rules for resting on the floor."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import BoneRotations, off_body
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import FEET, HANDS, Chain, Side
from ..ik.hands_above_floor import hands_off_the_floor
from ..ik.two_bone_ik import legs
from ..math import rotations as rot
from ..math.arrays import Angles, LocalRotations, Scalars
from .limb_contacts import Touch, planted, touched

# Each pass of the search: its step, and how many it takes each way. The first spans 45°, where there may be
# several ways to touch the floor. Within one of its steps there is only one, so the others narrow down by thirds.
_FINEST = np.radians(45) / 1600
SETTLING_STEPS = ((40 * _FINEST, 40), (27 * _FINEST, 1), (9 * _FINEST, 2), (3 * _FINEST, 2), (_FINEST, 2))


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
    # Limbs that bend or straighten until their hand or foot is on the floor too.
    planted: tuple[Chain, ...] = ()
    touches: tuple[Touch, ...] = ()
    # Whether it fits itself to a seat under the hips.
    is_seated: bool = False


def store(name: str, skeleton: Skeleton, pose: Pose) -> StoredPose:
    rotations = off_body(_facing(pose, 0) if has_travelled(skeleton, pose) else pose)
    return StoredPose(name, rotations, float(skeleton.lowest(pose)) / skeleton.height())


def fit(stored: StoredPose, skeleton: Skeleton, before: Pose) -> Pose:
    return fit_all(stored, [skeleton], [before])[0]


def fit_all(stored: StoredPose, skeletons: Sequence[Skeleton], befores: Sequence[Pose]) -> list[Pose]:
    """For figures of one body. Each stays over the same spot. Away from its root it keeps its heading too."""
    crowd = Skeleton.stacked(skeletons)
    body, heights = crowd.body, crowd.heights()
    pose = pose_defaults.posed(body, stored.rotations).moved(np.array([before.shift for before in befores]))
    if stored.support:
        pose = pose.clamped()
        for contact in [each for each in stored.contacts if each.joint in body.parts] * 2:
            pose = _settle(crowd, heights, pose, stored.support, contact)
        pose = crowd.dropped(pose, body.all_but((*body.arm_parts, *body.branch(*(c.lower for c in stored.planted)))))
        # Twice, since a limit may turn a hand, and one arm may lie on the other.
        for limb in stored.planted * 2:
            pose = planted(crowd, pose, limb)
        for touch in stored.touches * 2:
            pose = touched(crowd, pose, touch)
        pose = hands_off_the_floor(crowd, pose)
    pose = crowd.dropped(pose).moved(rot.Z * stored.lift * heights[:, None])
    rotations = np.broadcast_to(pose.rotations, (len(skeletons), len(body.table), 4))
    poses = [Pose(body, *each) for each in zip(rotations, pose.shift)]
    return [
        _facing(pose, before.heading()) if has_travelled(skeleton, before) else pose
        for pose, skeleton, before in zip(poses, skeletons, befores)
    ]


def standing(skeleton: Skeleton) -> Pose:
    """At rest, with the soles on the floor even if the hips or the legs are scaled."""
    height = float(skeleton.lowest(skeleton.rest(), skeleton.body.soles))
    return skeleton.rest().moved(-height * rot.Z) if abs(height) > 1e-5 * skeleton.height() else skeleton.rest()


def flipped(skeleton: Skeleton, pose: Pose) -> Pose:
    """About the root or, away from it, about the body's own middle."""
    other_way = _copied_across(pose, pose.body.parts)
    if has_travelled(skeleton, pose):
        return _facing(other_way, pose.heading())
    return replace(other_way, shift=pose.shift * (-1, 1, 1))


def mirrored(pose: Pose, source: Side) -> Pose:
    body = pose.body
    return _copied_across(pose, (p.name for p in body.table if p.side == source and p.opposite in body.parts))


def _copied_across(pose: Pose, parts: Iterable[str]) -> Pose:
    return pose.changed({pose.body.opposites[part]: rot.mirrored(pose.rotation(part)) for part in parts})


def has_travelled(skeleton: Skeleton, pose: Pose) -> bool:
    return bool(pose.shift[:2].any() and rot.length(pose.shift[:2]) > legs(skeleton)[0].length / 2)


def _facing(pose: Pose, heading: float) -> Pose:
    return pose.turned(heading - pose.heading())


def _settle(crowd: Skeleton, heights: Scalars, pose: Pose, support: str, contact: Contact) -> Pose:
    body = crowd.body

    def swung(angles: Angles) -> dict[str, LocalRotations]:
        turns = {contact.joint: angles}
        if contact.level and contact.level in body.parts:
            turns[contact.level] = -angles
        rotations = {name: rot.multiply(rot.about(rot.X, by), pose.rotation(name)) for name, by in turns.items()}
        return {name: body.limits[name].clamp(q) if name in body.limits else q for name, q in rotations.items()}

    def resting_on(bone: str) -> Sequence[str]:
        """A hand or foot rests on its fingers or toes too."""
        return body.branch(body.part_for(bone)) if bone in (*HANDS, *FEET) else [body.part_for(bone)]

    best = np.zeros(1)
    for step, count in SETTLING_STEPS:
        angles = best + step * np.arange(-count, count + 1)[:, None]
        tried = swung(angles)
        gaps = crowd.lowest(pose, resting_on(contact.part), tried) - crowd.lowest(pose, resting_on(support), tried)
        costs = np.abs(gaps) / heights + 0.01 * np.abs(angles)
        best = best + step * (costs.argmin(axis=0) - count)
    return pose.changed(swung(best))
