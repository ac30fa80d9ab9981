"""Solves the legs of a clip again for a body of other proportions, so that its feet roll and lift as they did."""

from dataclasses import replace

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Signal
from ..pose import regrounding
from ..pose.pose import Pose
from ..pose.skeleton import Skeleton
from . import footing
from .footing import Foot, Leg


def is_needed(before: Skeleton, after: Skeleton) -> bool:
    """Legs that have only been scaled move as they did with the same turns."""
    old, new = footing.legs_of(before), footing.legs_of(after)
    if before.body is not after.body or not old[0].limb.has_end:
        return False
    ratio = regrounding.leg_ratio(before, after)
    return any(
        np.abs(ratio * a - b).max() > regrounding.UNSEEN / 10
        for was, leg in zip(old, new)
        for a, b in (
            (was.corners, leg.corners),
            *((before.offset(part), after.offset(part)) for part in (leg.limb.upper, leg.limb.lower, leg.limb.end)),
        )
    )


def refooted(before: Skeleton, after: Skeleton, clip: Pose) -> Pose:
    """Footprints, lifts and travel scale with the legs, and the more stretched leg stays as stretched."""
    old, new, ratio = footing.legs_of(before), footing.legs_of(after), regrounding.leg_ratio(before, after)
    feet = old[0].read(clip), old[1].read(clip)
    left, right = (replace(foot, print=foot.print * ratio, lift=foot.lift * ratio) for foot in feet)
    pose = replace(clip, shift=clip.shift * ratio)
    rise = _headroom(new, pose, (left, right)) - ratio * _headroom(old, clip, feet)
    pose = pose.moved(rise[:, None] * rot.Z)
    for leg, foot in zip(new, (left, right)):
        limb = leg.limb
        pose = pose.changed(limb.solve(pose, leg.ankle(foot), limited=False))
        pose = pose.changed({limb.end: limb.end_rotation_for(pose, before.orientation(clip, limb.end))})
    # Knees or a back may be what touches the floor.
    return pose.moved((ratio * before.lowest(clip) - after.lowest(pose))[:, None] * rot.Z)


def _headroom(legs: tuple[Leg, Leg], pose: Pose, feet: tuple[Foot, Foot]) -> Signal:
    return np.asarray(np.minimum(*(leg.headroom(pose, foot) for leg, foot in zip(legs, feet))))
