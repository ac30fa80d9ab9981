"""Keeps a foot planted on the in-between frames of two poses that both stand on that foot."""

import numpy as np

from ..anim.pose import Pose
from ..math import rotations as rot
from ..math.arrays import LocalRotations
from .two_bone_ik import Limb

# Two positions that are this close count as the same.
POSITION_TOLERANCE = 0.025  # leg lengths
# A foot that is on the floor in both poses may slide this far from one to the other.
MAX_SLIDE = 0.5  # leg lengths
# A smaller drift is invisible, and is not corrected.
MIN_VISIBLE_DRIFT = 0.001  # leg lengths
# A foot that rotates further than this is not planted.
MAX_FOOT_ROTATION = np.radians(70)
# A shin with no foot tips onto its edge as it moves, so its height needs a few iterations.
HEIGHT_ITERATIONS = 3


def keep_foot_planted(leg: Limb, clip: Pose) -> dict[str, LocalRotations]:
    """Returns the leg rotations that keep the foot planted during a clip from one pose to another.

    The result is empty if the foot is not planted in both poses, or if it already stays in place.
    """
    skeleton, body, ends = leg.skeleton, clip.body, [0, -1]
    positions, orientations = leg.position(clip), skeleton.orientation(clip, leg.last)
    soles, lowest = skeleton.lowest(clip, leg.extremity), skeleton.lowest(clip, [body.top, *body.leg_parts])
    distance = rot.length(positions[-1] - positions[0])
    turn = rot.multiply(rot.align(orientations[-1], orientations[0]), rot.inverse(orientations[0]))
    is_on_floor = np.ptp([*soles[ends], *lowest[ends]]) < POSITION_TOLERANCE * leg.length
    if distance > (MAX_SLIDE if is_on_floor else POSITION_TOLERANCE) * leg.length:
        return {}
    if leg.has_end and rot.length(rot.log(turn)) > MAX_FOOT_ROTATION:
        return {}
    # The progress is measured from the pose and not from the time, so that the foot follows the easing of the keys.
    joint_rotations = [clip.rotation(part) for part in (body.top, leg.upper, leg.lower)]
    state = np.concatenate([clip.shift / leg.length, *(rot.align(each, each[0]) for each in joint_rotations)], axis=-1)
    from_start, to_end = (np.linalg.norm(state - state[end], axis=-1) for end in ends)
    progress = from_start / np.maximum(from_start + to_end, rot.TINY)
    goals = positions[0] + progress[:, None] * (positions[-1] - positions[0])
    heights = soles[0] + progress * (soles[-1] - soles[0])
    if max(rot.length(goals - positions).max(), np.abs(heights - soles).max()) < MIN_VISIBLE_DRIFT * leg.length:
        return {}
    orientations = rot.multiply(rot.scaled(turn, progress), orientations[0])
    for _ in range(HEIGHT_ITERATIONS):
        rotations = leg.solve(clip, goals, limited=False)
        if leg.has_end:
            rotations[leg.end] = leg.end_rotation_for(clip.changed(rotations), orientations)
        goals = goals + (heights - skeleton.lowest(clip.changed(rotations), leg.extremity))[:, None] * rot.Z
    return rotations
