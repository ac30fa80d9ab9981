"""Keeps a foot on the ground between two poses that both stand on it."""

import numpy as np

from ..anim.pose import Pose
from ..math import rotations as rot
from ..math.arrays import LocalRotations
from .two_bone_ik import Limb

# In legs: a difference of place that is none, how far a foot may glide on the floor, and a stray that nobody sees.
SAME_PLACE, LONGEST_GLIDE, UNSEEN = 0.025, 0.5, 0.001
MOST_TURN = np.radians(70)
# A shin with no foot tips on to its edge as it is moved, so its height takes a few rounds.
ROUNDS = 3


def kept_planted(leg: Limb, clip: Pose) -> dict[str, LocalRotations]:
    """The leg's turns over a clip from one pose to another. None, if it is not planted in both or stays so anyway."""
    skeleton, body, ends = leg.skeleton, clip.body, [0, -1]
    places, turns = leg.position(clip), skeleton.orientation(clip, leg.last)
    soles, lowest = skeleton.lowest(clip, leg.extremity), skeleton.lowest(clip, [body.top, *body.leg_parts])
    apart, turn = (
        rot.length(places[-1] - places[0]),
        rot.multiply(rot.align(turns[-1], turns[0]), rot.inverse(turns[0])),
    )
    stands = np.ptp([*soles[ends], *lowest[ends]]) < SAME_PLACE * leg.length
    if apart > (LONGEST_GLIDE if stands else SAME_PLACE) * leg.length:
        return {}
    if leg.has_end and rot.length(rot.log(turn)) > MOST_TURN:
        return {}
    # How far along it is comes from the pose itself, so that the keys' own easing carries over.
    turning = [clip.rotation(part) for part in (body.top, leg.upper, leg.lower)]
    state = np.concatenate([clip.shift / leg.length, *(rot.align(each, each[0]) for each in turning)], axis=-1)
    gone, left = (np.linalg.norm(state - state[end], axis=-1) for end in ends)
    share = gone / np.maximum(gone + left, rot.TINY)
    goals, heights = places[0] + share[:, None] * (places[-1] - places[0]), soles[0] + share * (soles[-1] - soles[0])
    if max(rot.length(goals - places).max(), np.abs(heights - soles).max()) < UNSEEN * leg.length:
        return {}
    turns = rot.multiply(rot.scaled(turn, share), turns[0])
    for _ in range(ROUNDS):
        rotations = leg.solve(clip, goals, limited=False)
        if leg.has_end:
            rotations[leg.end] = leg.end_rotation_for(clip.changed(rotations), turns)
        goals = goals + (heights - skeleton.lowest(clip.changed(rotations), leg.extremity))[:, None] * rot.Z
    return rotations
