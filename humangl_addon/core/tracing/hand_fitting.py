"""Turns the wrists and bends the fingers to match the hand points of a picture."""

import numpy as np

from ..anim.hand_poses import HAND_POSES
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.humanoid import ARMS, Chain
from ..ik import whole_body_ik
from ..ik.constraints import ShoulderRange
from ..ik.linkage import Linkage
from ..ik.whole_body_ik import Problem, Target
from ..math import rotations as rot
from ..math.arrays import Table
from ..openpose import keypoints
from ..openpose.keypoints import LEFT_HAND, RIGHT_HAND
from .sightlines import Sightlines

MIN_POINTS = 8
# These are tried with each hand pose: the twist of the forearm, and the two bends of the wrist.
TWISTS = np.radians(np.linspace(-75, 75, 7))
WRIST_ANGLES = np.radians([(x, y, 0) for x in (-20, 0, 20) for y in (-55, -25, 0, 25, 55)])
WRIST_COST = 2e-4  # square figure heights per square radian
# The hand in the picture may be this much smaller or larger than the figure's.
SIZE_RANGE = (0.75, 1.33)  # factors
STIFFNESS = 2e-5
STEPS = 8


def with_hands(skeleton: Skeleton, pose: Pose, lines: Sightlines, limited: bool) -> Pose:
    for arm, rows in zip(ARMS, (LEFT_HAND, RIGHT_HAND)):
        is_seen = lines.is_seen[rows]
        if skeleton.body.digits(arm.side) and is_seen.sum() >= MIN_POINTS:
            seen = lines.points[rows][is_seen] @ lines.axes[:2].T
            pose, shape = _nearest_hand_pose(skeleton, pose, lines, arm, rows, seen - seen.mean(0))
            pose = _solved(skeleton, pose, lines, arm, rows, shape, limited)
    return pose


def _nearest_hand_pose(
    skeleton: Skeleton, pose: Pose, lines: Sightlines, arm: Chain, rows: slice, seen: Table
) -> tuple[Pose, Table]:
    """Returns the best of the hand poses, and the seen points at the size of the figure's hand."""
    limits, fingers = pose.body.limits, pose.body.branch(arm.end)[1:]
    forearms = np.tile(limits[arm.lower].angles(pose.rotation(arm.lower)), (len(TWISTS), 1))
    forearms[:, 2] = TWISTS
    # The candidates have the axes (twist, wrist, hand pose).
    tried = pose.changed(
        {name: np.array([hand[name] for hand in HAND_POSES.values()]) for name in fingers}
        | {arm.lower: limits[arm.lower].rotations(forearms)[:, None, None]}
        | {arm.end: limits[arm.end].rotations(WRIST_ANGLES)[:, None]}
    )
    flat = keypoints.in_model(skeleton, tried, rows)[..., lines.is_seen[rows], :] @ lines.axes[:2].T
    flat -= flat.mean(-2, keepdims=True)
    sizes = np.clip((flat * seen).sum((-1, -2)) / np.maximum((flat**2).sum((-1, -2)), rot.TINY), *SIZE_RANGE)
    costs = ((flat * sizes[..., None, None] - seen) ** 2).sum((-1, -2)) / skeleton.height() ** 2
    costs += WRIST_COST * (WRIST_ANGLES**2).sum(-1)[:, None]
    best = np.unravel_index(costs.argmin(), costs.shape)
    return Pose(pose.body, tried.rotations[best], pose.shift), seen / sizes[best]


def _solved(
    skeleton: Skeleton, pose: Pose, lines: Sightlines, arm: Chain, rows: slice, shape: Table, limited: bool
) -> Pose:
    is_seen, hand = lines.is_seen[rows], pose.body.branch(arm.end)
    points = keypoints.in_model(skeleton, pose, rows)[is_seen]
    # The wrist stays where the body's points have put it.
    origin = points[0] - shape[0] @ lines.axes[:2] if is_seen[0] else points.mean(0)
    anchors = [anchor for anchor, seen in zip(keypoints.anchors(pose.body)[rows], is_seen) if anchor and seen]
    targets = [
        Target(anchor.part, place, None, anchor.in_joint(skeleton), 1.0, np.finfo(np.float32).max.item(), lines.axes[2])
        for anchor, place in zip(anchors, origin + shape @ lines.axes[:2])
    ]
    linkage = Linkage(skeleton, pose, hand, limited)
    free, stiffness = linkage.unknowns_of(hand), np.full(len(linkage.start), STIFFNESS)
    free[3 * linkage.index[arm.lower] + 2] = True
    problem = Problem(
        targets,
        free,
        linkage.low,
        linkage.high,
        stiffness,
        np.zeros_like(stiffness),
        lambda _placed: linkage.start,
        [ShoulderRange(linkage)],
        lever=0.005,
    )
    return linkage.pose_at(whole_body_ik.solve(linkage, problem, linkage.start, STEPS).unknowns)
