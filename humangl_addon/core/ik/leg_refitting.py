"""Solves the legs of a clip again for a body of other proportions, so that its feet roll and lift as they did."""

from dataclasses import replace

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..math import rotations as rot
from ..math.arrays import Signal
from ..math.signals import blurred, envelope
from . import hip_height_refitting, leg_ik
from .leg_ik import Foot, Leg

UNBENT = np.radians(2)


def is_needed(before: Skeleton, after: Skeleton) -> bool:
    """Legs that have only been scaled move as they did with the same turns."""
    old, new = leg_ik.legs_of(before), leg_ik.legs_of(after)
    if not (old[0].limb.has_end and new[0].limb.has_end):
        return False
    ratio = hip_height_refitting.leg_ratio(before, after)
    return before.body is not after.body or any(
        np.abs(ratio * a - b).max() > hip_height_refitting.UNSEEN / 10
        for was, leg in zip(old, new)
        for a, b in (
            (was.corners, leg.corners),
            *((before.offset(part), after.offset(part)) for part in (leg.limb.upper, leg.limb.lower, leg.limb.end)),
        )
    )


def refooted(before: Skeleton, after: Skeleton, was: Pose, clip: Pose, fps: float) -> Pose:
    """Footprints, lifts and travel scale with the legs, and the leg that bears the weight stays about as stretched.

    `was` and `clip` are one motion, on the body before and after.
    """
    old, new, ratio = _legs(before, was), _legs(after, clip), hip_height_refitting.leg_ratio(before, after)
    old_feet = [leg.read(was) for leg in old]
    feet = [replace(foot, print=foot.print * ratio, lift=foot.lift * ratio) for foot in old_feet]
    pose = replace(clip, shift=was.shift * ratio)
    for side, leg in enumerate(new):
        # A rounded sole is lower than the edge that it is taken to tip on.
        under_ankle = leg.limb.position(pose)[:, 2] - after.lowest(pose, leg.limb.extremity)
        wanted = ratio * before.lowest(was, old[side].limb.extremity) + under_ankle
        feet[side] = replace(feet[side], lift=feet[side].lift + wanted - leg.ankle(feet[side])[:, 2])
    (room, bearing), (old_room, old_bearing) = _headroom(new, pose, feet), _headroom(old, was, old_feet)
    # The hips do not follow a foot that tips further for a moment, as long as the legs reach.
    rise = blurred(blurred(bearing - ratio * old_bearing, fps), fps)
    rise -= envelope(np.maximum(rise - room + ratio * np.minimum(old_room, 0), 0), fps)
    pose = pose.moved(rise[:, None] * rot.Z)
    for leg, foot in zip(new, feet):
        pose = leg.limb.placed(pose, leg.ankle(foot))
    # Knees or a back may be what touches the floor.
    return pose.moved((ratio * before.lowest(was) - after.lowest(pose))[:, None] * rot.Z)


def _legs(skeleton: Skeleton, clip: Pose) -> list[Leg]:
    return [
        replace(leg, is_stiff=not leg.toes or np.abs(clip.rotation(leg.toes)[:, 0]).min() > np.cos(UNBENT / 2))
        for leg in leg_ik.legs_of(skeleton)
    ]


def _headroom(legs: list[Leg], pose: Pose, feet: list[Foot]) -> tuple[Signal, Signal]:
    """How much higher the hips could be for both legs, and for the one whose ankle is lower."""
    rooms = np.array([leg.headroom(pose, foot) for leg, foot in zip(legs, feet)])
    left, right = (leg.ankle(foot)[:, 2] for leg, foot in zip(legs, feet))
    return rooms.min(0), np.where(left < right, *rooms)
