"""Solves a clip's legs again for a body with other proportions, so that the feet roll and lift as before."""

from dataclasses import replace

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..math import rotations as rot
from ..math.arrays import Signal
from ..math.signals import blurred, envelope
from . import hip_height_refitting, leg_ik
from .leg_ik import Foot, Leg

# Toes that bend less than this count as straight.
MAX_STIFF_TOE_BEND = np.radians(2)


def is_needed(before: Skeleton, after: Skeleton) -> bool:
    """Returns whether the legs changed by more than a uniform scale, which would need no new rotations."""
    old, new = leg_ik.legs_of(before), leg_ik.legs_of(after)
    if not (old[0].limb.has_end and new[0].limb.has_end):
        return False
    ratio = hip_height_refitting.leg_ratio(before, after)
    return before.body is not after.body or any(
        np.abs(ratio * old_points - new_points).max() > hip_height_refitting.MIN_VISIBLE_GAP / 10
        for old_leg, leg in zip(old, new)
        for old_points, new_points in (
            (old_leg.corners, leg.corners),
            *((before.offset(part), after.offset(part)) for part in (leg.limb.upper, leg.limb.lower, leg.limb.end)),
        )
    )


def refit_legs(before: Skeleton, after: Skeleton, old_clip: Pose, clip: Pose, fps: float) -> Pose:
    """Scales the footprints, lifts and travel with the legs. The supporting leg stays about as straight as it was.

    `old_clip` and `clip` are the same motion, on the skeletons `before` and `after`.
    """
    old, new, ratio = _legs(before, old_clip), _legs(after, clip), hip_height_refitting.leg_ratio(before, after)
    old_feet = [leg.read(old_clip) for leg in old]
    feet = [replace(foot, print=foot.print * ratio, lift=foot.lift * ratio) for foot in old_feet]
    pose = replace(clip, shift=old_clip.shift * ratio)
    for side, leg in enumerate(new):
        # A rounded sole reaches lower than the edge that the solver pivots it on, so the lift is corrected.
        ankle_above_sole = leg.limb.position(pose)[:, 2] - after.lowest(pose, leg.limb.extremity)
        ankle_height = ratio * before.lowest(old_clip, old[side].limb.extremity) + ankle_above_sole
        feet[side] = replace(feet[side], lift=feet[side].lift + ankle_height - leg.ankle(feet[side])[:, 2])
    (room, support_room), (old_room, old_support_room) = _headroom(new, pose, feet), _headroom(old, old_clip, old_feet)
    # Smoothing keeps the hips from following a brief change of foot pitch. They still drop until both legs reach.
    rise = blurred(blurred(support_room - ratio * old_support_room, fps), fps)
    rise -= envelope(np.maximum(rise - room + ratio * np.minimum(old_room, 0), 0), fps)
    pose = pose.moved(rise[:, None] * rot.Z)
    for leg, foot in zip(new, feet):
        pose = leg.limb.placed(pose, leg.ankle(foot))
    # The lowest part may be a knee or the back, so the whole body's height is matched last.
    return pose.moved((ratio * before.lowest(old_clip) - after.lowest(pose))[:, None] * rot.Z)


def _legs(skeleton: Skeleton, clip: Pose) -> list[Leg]:
    """Returns both legs. A leg is marked as stiff if its toes never bend in the clip."""
    return [
        replace(
            leg, is_stiff=not leg.toes or np.abs(clip.rotation(leg.toes)[:, 0]).min() > np.cos(MAX_STIFF_TOE_BEND / 2)
        )
        for leg in leg_ik.legs_of(skeleton)
    ]


def _headroom(legs: list[Leg], pose: Pose, feet: list[Foot]) -> tuple[Signal, Signal]:
    """Returns how far the hips can rise for both legs, and for the supporting leg, which has the lower ankle."""
    rooms = np.array([leg.headroom(pose, foot) for leg, foot in zip(legs, feet)])
    left, right = (leg.ankle(foot)[:, 2] for leg, foot in zip(legs, feet))
    return rooms.min(0), np.where(left < right, *rooms)
