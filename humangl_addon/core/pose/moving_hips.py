"""What pulling on a figure does: moving its hips, aiming a limb and turning its head."""

import numpy as np

from ..body import limits
from ..math import rotations as rot
from ..math.arrays import Array
from .skeleton import Pose, Skeleton
from .two_bone_ik import Limb, legs

SLACK = 1e-4
NECK_SHARE = 0.44
# The most that the hips go back: for each metre that they go down, and in all, in legs.
SITTING_BACK, FURTHEST_BACK = 1.2, 0.33


def move_hips(skeleton: Skeleton, pose: Pose, by: Array, limited: bool) -> Pose:
    """The feet stay planted, so the body goes only as far as the legs and the floor allow.

    Where the ankles cannot bend enough for it to go straight down, it sits back.
    """
    both = legs(skeleton)
    ankles = [leg.position(pose) for leg in both]
    tilts = [skeleton.orientation(pose, leg.last) for leg in both]
    frame = skeleton.joints(pose, [skeleton.body.top])[skeleton.body.top][:3, :3]
    into_frame, spans = np.linalg.pinv(frame), [leg.local(pose, ankle) for leg, ankle in zip(both, ankles)]
    backwards = rot.unit(frame[:, 1] * (1, 1, 0)) * (limited and by[2] < 0)

    def partly(share: Array, back: Array) -> Array:
        furthest = np.minimum(-SITTING_BACK * share * by[2], FURTHEST_BACK * both[0].length)
        return np.asarray(share[..., None] * by + (back * furthest)[..., None] * backwards)

    def planted(moves: Array) -> tuple[Pose, Array]:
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
                result = result.changed({leg.end: leg.keeping(result, tilt)})
            strain = strain + rot.length(leg.position(result) - ankle)
            for name in (leg.upper, leg.last) if limited else ():
                strain = strain + leg.limit(name).excess(result.rotations[name])
        sunk = -skeleton.lowest(
            result, [skeleton.body.top, *(name for leg in both for name in (leg.upper, leg.lower) if name != leg.last)]
        )
        return result, strain + np.maximum(sunk, 0)

    tolerated = planted(np.zeros(3))[1] + SLACK
    # How far the move gets before it is first stopped, then the least sitting back that allows that.
    share, step, backs = 0.5, 1 / 16, np.linspace(0, 1, 17 if backwards.any() else 1)
    for _ in range(3):
        shares = np.unique(np.clip(share + step * np.arange(-8, 9), 0, 1))
        works = planted(partly(shares[:, None], backs))[1] <= tolerated
        row = max(int(np.logical_and.accumulate(works.any(1)).sum()) - 1, 0)
        reached, back = shares[row], backs[works[row].argmax()]
        share, step = reached + step / 2, step / 16
    backs = np.clip(back - np.linspace(1 / 16, 0, 33), 0, 1)
    back = backs[np.argmax(planted(partly(reached, backs))[1] <= tolerated)]
    result = planted(partly(reached, back))[0]
    # Holding the arms out lifts the hands of an upright body only.
    is_upright = rot.unit(frame[:, 2])[2] > 0.5
    return hands_off_the_floor(skeleton, result) if is_upright and skeleton.lowest(pose) > -0.01 else result


def hands_off_the_floor(skeleton: Skeleton, pose: Pose) -> Pose:
    """Arms that are long enough to go through the floor are held out from the body."""
    for arm, outwards in ((Limb(skeleton, "leftHand"), -rot.Y), (Limb(skeleton, "rightHand"), rot.Y)):
        is_sunk = skeleton.lowest(pose, [arm.last]) < -SLACK
        if is_sunk.any():
            hanging, angle, step = pose.rotations[arm.upper], is_sunk * 0.75, 0.375
            for _ in range(14):
                pose = pose.changed(
                    {arm.upper: arm.limit(arm.upper).clamp(rot.multiply(rot.about(outwards, angle), hanging))}
                )
                angle, step = angle - is_sunk * step * np.sign(skeleton.lowest(pose, [arm.last]) - SLACK), step / 2
    return pose


def aim(joint: Array, grabbed: Array, eye: Array, sight: Array) -> Array:
    """The rotation vector that swings a grabbed point about its joint, onto the line of sight or towards it."""
    arm = grabbed - joint
    nearest = eye + sight * rot.dot(joint - eye, sight) - joint
    depth = np.sqrt(max(float(rot.dot(arm, arm) - rot.dot(nearest, nearest)), 0))
    return rot.log(rot.between(arm, nearest + sight * depth * (1 if rot.dot(arm, sight) > 0 else -1)))


def aim_hinge(joint: Array, axis: Array, angles: Array, grabbed: Array, eye: Array, sight: Array) -> Array:
    """As `aim`, for a joint that can only turn by one of `angles` about `axis`."""
    points = joint + rot.rotate(rot.about(axis, angles), grabbed - joint)
    # Seen edge-on, two bends look the same: take the smaller.
    costs = rot.length(np.cross(points - eye, sight)) + 0.01 * rot.length(grabbed - joint) * np.abs(angles)
    return np.asarray(rot.unit(axis) * angles[costs.argmin()])


def shared_with_neck(turn: Array) -> dict[str, Array]:
    neck = rot.scaled(turn, NECK_SHARE)
    return {"neck": neck, "head": rot.multiply(rot.inverse(neck), turn)}


def look_at(skeleton: Skeleton, pose: Pose, target: Array, limited: bool) -> Pose:
    """The neck takes its share of the turn."""
    has_neck = "neck" in skeleton.body.parts
    trunk = skeleton.body.parts["neck" if has_neck else "head"].parent
    assert trunk
    # The eyes move as the head turns, so it takes a few rounds.
    for _ in range(5):
        joints = skeleton.joints(pose, ["head"])
        x, y, z = np.linalg.pinv(joints[trunk][:3, :3]) @ (target - (joints["head"] @ skeleton.boxes["head"])[:3, 3])
        angles = np.array([np.arctan2(-z, np.hypot(x, y)), 0, np.arctan2(x, -y)])
        if limited:
            angles = np.clip(angles, -np.radians((45, 0, 80)), np.radians((45, 0, 80)))
        turn = rot.from_euler(angles)
        rotations = shared_with_neck(turn) if has_neck else {"head": turn}
        pose = pose.changed(limits.clamp(skeleton.body, rotations) if limited else rotations)
    return pose
