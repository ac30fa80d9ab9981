"""Poses that fit any figure: rotations under Adult's part names, and rules for resting on the floor."""

from dataclasses import dataclass, field

import numpy as np

from ..body import limits
from ..body.bodies import ADULT, Body, opposite
from ..math import rotations as rot
from ..math.arrays import Array
from .moving_hips import hands_off_the_floor, shared_with_neck
from .skeleton import Pose, Skeleton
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
    rotations: dict[str, Array]
    # How far above the floor the lowest point is, in heights.
    lift: float = 0.0
    # The part that the body's weight is on, and the others that must come down to it.
    support: str | None = None
    contacts: tuple[Contact, ...] = field(default=())


def for_body(body: Body, rotations: dict[str, Array]) -> dict[str, Array]:
    """From Adult's names. A one-piece trunk takes the chest's orientation, and the legs stay where they were."""
    full = dict.fromkeys(ADULT.parts, rot.IDENTITY) | rotations
    if "torso" in body.parts:
        bend = rot.multiply(full["spine"], full["chest"])
        full["torso"], full["head"] = rot.multiply(full["hips"], bend), rot.multiply(full["neck"], full["head"])
        for leg in ("leftUpperLeg", "rightUpperLeg"):
            full[leg] = rot.multiply(rot.inverse(bend), full[leg])
    return {name: full[name] for name in body.parts}


def store(name: str, skeleton: Skeleton, pose: Pose) -> StoredPose:
    rotations = dict((_facing(skeleton, pose, 0) if _has_travelled(skeleton, pose) else pose).rotations)
    if "torso" in rotations:
        rotations["hips"] = rotations.pop("torso")
        rotations |= shared_with_neck(rotations["head"])
    return StoredPose(name, rotations, float(skeleton.lowest(pose)) / skeleton.height())


def fit(stored: StoredPose, skeleton: Skeleton, before: Pose) -> Pose:
    """The figure stays over the same spot. Away from its root it keeps its heading too."""
    pose = Pose(for_body(skeleton.body, stored.rotations), before.shift)
    if stored.support:
        pose = pose.changed(limits.clamp(skeleton.body, pose.rotations))
        for contact in stored.contacts * 2:
            pose = _settle(skeleton, pose, _nearest_part(skeleton.body, stored.support), contact)
        body = [name for name in skeleton.body.parts if not name.endswith(("Arm", "Hand"))]
        pose = hands_off_the_floor(skeleton, skeleton.dropped(pose, body))
    if _has_travelled(skeleton, before):
        pose = _facing(skeleton, pose, _heading(skeleton, before))
    return skeleton.dropped(pose).moved(rot.Z * stored.lift * skeleton.height())


def standing(skeleton: Skeleton) -> Pose:
    """At rest, with the soles on the floor even if the hips or the legs are scaled."""
    height = float(skeleton.lowest(skeleton.rest(), [leg.last for leg in legs(skeleton)]))
    return skeleton.rest().moved(-height * rot.Z) if abs(height) > 1e-5 * skeleton.height() else skeleton.rest()


def flipped(skeleton: Skeleton, pose: Pose) -> Pose:
    """About the root or, away from it, about the body's own middle."""
    rotations = {opposite(name): rot.mirrored(q) for name, q in pose.rotations.items()}
    if _has_travelled(skeleton, pose):
        return _facing(skeleton, Pose(rotations, pose.shift), _heading(skeleton, pose))
    return Pose(rotations, pose.shift * (-1, 1, 1))


def mirrored(pose: Pose, source: str) -> Pose:
    """`source` is `left` or `right`."""
    return pose.changed(
        {opposite(name): rot.mirrored(q) for name, q in pose.rotations.items() if name.startswith(source)}
    )


def _has_travelled(skeleton: Skeleton, pose: Pose) -> bool:
    return bool(rot.length(pose.shift[:2]) > legs(skeleton)[0].length / 2)


def _heading(skeleton: Skeleton, pose: Pose) -> float:
    """Where the hips face. A lying body heads towards its feet, or towards its head if it is face down."""
    _, back, up = rot.to_matrix(pose.rotations[skeleton.body.top]).T
    if abs(up[2]) < 0.5:
        back = -up if back[2] > 0.5 else up
    return float(np.arctan2(-back[0], back[1]))


def _facing(skeleton: Skeleton, pose: Pose, heading: float) -> Pose:
    top, turn = skeleton.body.top, rot.about(rot.Z, heading - _heading(skeleton, pose))
    return pose.changed({top: rot.multiply(turn, pose.rotations[top])})


def _nearest_part(body: Body, name: str) -> str:
    while name not in body.parts:
        name = ADULT.parts[name].parent or body.top
    return name


def _settle(skeleton: Skeleton, pose: Pose, support: str, contact: Contact) -> Pose:
    def swung(angles: Array) -> Pose:
        rotations = {contact.joint: rot.multiply(rot.about(rot.X, angles), pose.rotations[contact.joint])}
        if contact.level in pose.rotations:
            rotations[contact.level] = rot.multiply(rot.about(rot.X, -angles), pose.rotations[contact.level])
        return pose.changed(limits.clamp(skeleton.body, rotations))

    best, part = 0.0, _nearest_part(skeleton.body, contact.part)
    for reach in (SETTLING_RANGE, SETTLING_RANGE / 40):
        angles = best + np.linspace(-reach, reach, 81)
        gaps = skeleton.lowest(swung(angles), [part]) - skeleton.lowest(swung(angles), [support])
        best = angles[np.argmin(np.abs(gaps) / skeleton.height() + 0.01 * np.abs(angles))]
    return swung(np.array(best))
