"""Moves the hips over planted feet."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelVectors, Scalars
from .floor_contact import SLACK, hands_off_the_floor
from .pose import Pose
from .skeleton import Skeleton
from .two_bone_ik import legs

# The most that the hips go back: for each metre that they go down, and in all, in legs.
SITTING_BACK, FURTHEST_BACK = 1.2, 0.33


def move_hips(skeleton: Skeleton, pose: Pose, by: ModelVectors, limited: bool) -> Pose:
    """The body goes only as far as the legs and the floor allow.

    Where the ankles cannot bend enough for it to go straight down, it sits back.
    """
    both = legs(skeleton)
    ankles = [leg.position(pose) for leg in both]
    tilts = [skeleton.orientation(pose, leg.last) for leg in both]
    frame = skeleton.joint(pose, skeleton.body.top)[:3, :3]
    into_frame, spans = np.linalg.pinv(frame), [leg.to_local(pose, ankle) for leg, ankle in zip(both, ankles)]
    backwards = rot.unit(frame[:, 1] * (1, 1, 0)) * (limited and by[2] < 0)
    off_the_floor = [skeleton.body.top, *(name for leg in both for name in (leg.upper, leg.lower) if name != leg.last)]

    def partial_move(share: Scalars, back: Scalars) -> ModelVectors:
        furthest = np.minimum(-SITTING_BACK * share * by[2], FURTHEST_BACK * both[0].length)
        return np.asarray(share[..., None] * by + (back * furthest)[..., None] * backwards)

    def planted(moves: ModelVectors) -> tuple[Pose, Scalars]:
        """The pose for each move, and how badly it fails."""
        for _ in range(8):
            for leg, span in zip(both, spans):
                gap = span - moves @ into_frame.T
                moves = moves + rot.transform(
                    frame, rot.unit(gap) * np.maximum(rot.length(gap) - leg.length, 0)[..., None]
                )
        result, strain = pose.moved(moves), np.zeros(moves.shape[:-1])
        for leg, ankle, tilt in zip(both, ankles, tilts):
            result = result.changed(leg.solve(pose, ankle - moves, limited=limited))
            if leg.has_end:
                result = result.changed({leg.end: leg.end_rotation_for(result, tilt)})
            strain = strain + rot.length(leg.position(result) - ankle)
            for name in (leg.upper, leg.last) if limited else ():
                strain = strain + leg.limit(name).excess(result.rotation(name))
        return result, strain + np.maximum(-skeleton.lowest(result, off_the_floor), 0)

    tolerated = planted(np.zeros(3))[1] + SLACK
    # How far the move gets before it is first stopped, then the least sitting back that allows that.
    share, step, backs = 0.5, 1 / 16, np.linspace(0, 1, 17 if backwards.any() else 1)
    for _ in range(3):
        shares = np.unique(np.clip(share + step * np.arange(-8, 9), 0, 1))
        works = planted(partial_move(shares[:, None], backs))[1] <= tolerated
        row = max(int(np.logical_and.accumulate(works.any(1)).sum()) - 1, 0)
        reached, back = shares[row], backs[works[row].argmax()]
        share, step = reached + step / 2, step / 16
    backs = np.clip(back - np.linspace(1 / 16, 0, 33), 0, 1)
    back = backs[np.argmax(planted(partial_move(reached, backs))[1] <= tolerated)]
    result = planted(partial_move(reached, back))[0]
    # Holding the arms out lifts the hands of an upright body only.
    is_upright = rot.unit(frame[:, 2])[2] > 0.5
    return hands_off_the_floor(skeleton, result) if is_upright and skeleton.lowest(pose) > -0.01 else result
