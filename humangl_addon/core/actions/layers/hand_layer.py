"""Moves the hands to keyed goals, such as a prop or another figure's palm. It is the last layer, so goals are met."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ...anim.blending import blended_within_limits
from ...anim.humanoid_poses import BoneRotations, from_degrees
from ...anim.pose import Pose
from ...body.humanoid import UPPER_ARMS
from ...ik.two_bone_ik import Limb, arms
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Angles, Indices, LocalRotations, Mask, ModelRotations, ModelVectors, Scalars
from ...math.channels import compose
from ...math.easing import ease
from ...math.headings import heading_of
from ...math.signals import blurred
from ...world import boxes
from ...world.collision import Obstacles

# IK starts from these angles of the upper arm and the forearm.
ARM_ANGLES = ((-20, -14, 0), (-70, 0, 0))  # degrees
# The elbow's swivel is a soft choice among these, which keeps it continuous from frame to frame.
SWIVELS = np.radians(np.linspace(-75, 75, 11))
SWIVEL_COST = 0.12  # radians past a joint limit, for each square radian of swivel
SWIVEL_SOFTNESS = 0.03  # radians past a joint limit
# A raised forearm that goes into a shelf costs this much.
SHELF_COST = 12.0  # radians past a joint limit, for each metre
FOREARM_RADIUS = 0.07  # leg lengths
RAISED_WRIST = 0.5  # arm lengths below the shoulder
GOAL_MARGIN = 1.5  # seconds
MAX_STRETCH = 0.998  # share of the arm's length
# A hand goes up before it goes across, and across before it goes down. That keeps it clear of a table's edge.
EARLY_MOVE = (0.0, 0.6)  # shares of the time between two keys
LATE_MOVE = (0.25, 1.0)
# A way that goes around the trunk by the first of these angles is straight, and by the second it is an arc.
ARC_ANGLES = np.radians((40, 70))
# If a way is blocked, it bends back and up by the first of these that is clear.
DETOURS = sorted(product((0, 0.1, 0.2, 0.32), (0, 0.08, 0.18)), key=sum)  # leg lengths
MAX_DEPTH = 0.005  # metres
HAND_REACH = 0.5  # leg lengths from the wrist, with a detour
# IK takes over a free arm in this share of the time to the next key.
TAKE_OVER = 0.35

HandTransforms = tuple[ModelVectors, ModelRotations]
# It gets some frames of the clip and their numbers, and returns the wrist's position and the hand's orientation.
HandGoal = Callable[[Stage, Pose, Indices], HandTransforms]


class HandKey(NamedTuple):
    frame: int
    # With None, the arm is free and plays the clip.
    goal: HandGoal | None = None
    fingers: BoneRotations = {}


def fixed(wrist: ModelVectors, orientation: ModelRotations) -> HandGoal:
    return lambda _stage, _clip, frames: (np.tile(wrist, (len(frames), 1)), np.tile(orientation, (len(frames), 1)))


def shifted(goal: HandGoal, offset: ModelVectors) -> HandGoal:
    def moved(stage: Stage, clip: Pose, frames: Indices) -> HandTransforms:
        wrists, orientations = goal(stage, clip, frames)
        return wrists + offset, orientations

    return moved


def is_busy(keys: Sequence[HandKey], first: int, last: int) -> bool:
    ends = [*keys[1:], HandKey(last + 1)]
    return any((a.goal or b.goal) and a.frame < last and b.frame > first for a, b in zip(keys, ends))


def apply(stage: Stage, clip: Pose, keys: Sequence[Sequence[HandKey]], first_frame: int) -> Pose:
    """The right hand is solved first, because the left one follows it on a prop that both hold."""
    for arm, own in reversed(list(zip(arms(stage.performer.skeleton), keys))):
        if own:
            ended = [*own, own[-1]._replace(frame=first_frame + clip.frame_count)]
            spans = [(a, b) for a, b in pairwise(ended) if (a.goal or b.goal) and b.frame > a.frame]
            clip = _with_arm(stage, clip, arm, spans, first_frame)
    return clip


def _with_arm(stage: Stage, clip: Pose, arm: Limb, spans: list[tuple[HandKey, HandKey]], first_frame: int) -> Pose:
    digits = [part for digit in clip.body.digits(arm.chain.side) for part in digit]
    pieces = []
    for before, after in spans:
        frames = np.arange(before.frame, after.frame)
        base, shares = clip.frames(frames - first_frame), (frames - before.frame) / len(frames)
        start = _goal_of(before, stage, clip, arm, frames - first_frame, first_frame)
        end = (
            start if after.goal is before.goal else _goal_of(after, stage, clip, arm, frames - first_frame, first_frame)
        )
        weights = ease(
            np.minimum(1 if before.goal else shares, 1 if after.goal else 1 - shares) + 0 * shares, 0, TAKE_OVER
        )
        fingers = rot.blend(_fingers_of(before, base, digits), _fingers_of(after, base, digits), ease(shares)[:, None])
        path = start
        if end is not start:
            # A hand that holds something goes around the trunk. A straight way could lead through the shoulder.
            trunk = _trunk_axis(arm, base) if before.goal and after.goal else None
            path = _around_obstacles(stage, base, arm, *_between(start, end, shares, trunk), shares)
        pieces.append((frames, *path, weights, fingers))
    frames, wrists, orientations, weights, fingers = map(np.concatenate, zip(*pieces))
    base = clip.frames(frames - first_frame)
    reached = blended_within_limits(base, _reaching(stage, base, arm, wrists, orientations), weights)
    return clip.with_frames(frames - first_frame, reached.changed(dict(zip(digits, fingers.swapaxes(0, 1)))))


def _goal_of(key: HandKey, stage: Stage, clip: Pose, arm: Limb, rows: Indices, first_frame: int) -> HandTransforms:
    """A goal may be smoothed over time. It gets some frames more on each side, so that it has no jump at a key."""
    if key.goal is None:
        return arm.end_transform(clip.frames(rows))
    margin = round(GOAL_MARGIN * stage.fps)
    wider = np.arange(max(rows[0] - margin, 0), min(rows[-1] + margin + 1, clip.frame_count))
    wrists, orientations = key.goal(stage, clip.frames(wider), wider + first_frame)
    return wrists[rows - wider[0]], orientations[rows - wider[0]]


def _fingers_of(key: HandKey, base: Pose, parts: list[str]) -> LocalRotations:
    """Returns (frames, parts, 4). The fingers of a free hand are those of the clip."""
    rotations = base.changed({part: key.fingers[part] for part in parts if part in key.fingers}).rotations
    return rotations[:, [base.body.index[part] for part in parts]]


def _trunk_axis(arm: Limb, base: Pose) -> ModelVectors:
    """Returns the point on the floor below the middle of the shoulders."""
    shoulders = [joint[:, :3, 3] for joint in arm.skeleton.joints(base, UPPER_ARMS).values()]
    return np.asarray(np.mean(shoulders, axis=0) * (1, 1, 0))


def _between(start: HandTransforms, end: HandTransforms, shares: Scalars, axis: ModelVectors | None) -> HandTransforms:
    """The way is straight as seen from above, or else an arc around the vertical line through `axis`."""
    early, late = ease(shares, *EARLY_MOVE), ease(shares, *LATE_MOVE)
    is_rising = end[0][-1, 2] > start[0][0, 2]
    across, upwards = (
        (late, early) if is_rising else (1 - ease(1 - shares, *LATE_MOVE), 1 - ease(1 - shares, *EARLY_MOVE))
    )
    wrists = start[0] + (end[0] - start[0]) * np.stack([across, across, upwards], axis=-1)
    if axis is not None:
        # The hand turns as it goes around. Otherwise a prop in both hands would swing into the body.
        turning = np.abs(rot.wrap(heading_of(end[0] - axis) - heading_of(start[0] - axis))).max()
        bulge = float(ease(turning, *ARC_ANGLES))
        radii = [rot.length((each - axis)[:, :2]) for each in (start[0], end[0], wrists)]
        outwards = rot.unit((wrists - axis) * (1, 1, 0))
        wrists = wrists + bulge * outwards * (radii[0] + across * (radii[1] - radii[0]) - radii[2])[:, None]
        upwards = upwards + bulge * (across - upwards)
    return wrists, rot.blend(start[1], end[1], upwards)


def _around_obstacles(
    stage: Stage, base: Pose, arm: Limb, wrists: ModelVectors, orientations: ModelRotations, shares: Scalars
) -> HandTransforms:
    """Bends the hand's way backwards and upwards, as far as it must to miss a table or a shelf."""
    leg, hull = stage.performer.leg_length, stage.performer.hulls.of_part(arm.last)
    obstacles = Obstacles.within(stage.world, boxes.grown(boxes.around(wrists), HAND_REACH * leg))
    pointing = rot.rotate(orientations, -rot.Z)
    backwards = -rot.unit(pointing[rot.length(pointing[:, :2]).argmax()] * (1, 1, 0))
    options = []
    for retreat, lift in DETOURS if obstacles else DETOURS[:1]:
        bent = wrists + leg * np.outer(np.sin(np.pi * shares) ** 2, retreat * backwards + lift * rot.Z)
        depths = obstacles.penetration([(hull, compose(bent, orientations, np.ones(3)))], len(bent)).depths
        if obstacles and _are_raised(base, arm, bent).any():
            forearms = stage.performer.hulls.penetration(
                obstacles, _reaching(stage, base, arm, bent, orientations), [arm.lower]
            )
            depths = np.maximum(depths, forearms.depths)
        options.append((float(np.maximum(depths - MAX_DEPTH, 0).sum()), bent))
        if not options[-1][0]:
            break
    return min(options, key=lambda option: option[0])[1], orientations


def _reaching(stage: Stage, base: Pose, arm: Limb, wrists: ModelVectors, orientations: ModelRotations) -> Pose:
    """The joints are not clamped, because a clamped hand would tip its prop. The swivel keeps them in range."""
    shoulders = arm.skeleton.joint(base, arm.upper)[:, :3, 3]
    distances = np.minimum(rot.length(wrists - shoulders), MAX_STRETCH * arm.length)
    wrists = shoulders + rot.unit(wrists - shoulders) * distances[:, None]
    start = base.changed(from_degrees(dict(zip(arm.chain.bones, ARM_ANGLES))))
    costs, (raised,) = [], np.nonzero(_are_raised(base, arm, wrists))
    for swivel in SWIVELS:
        solved = _solved(start, arm, wrists, orientations, swivel)
        costs.append(
            SWIVEL_COST * swivel**2
            + np.sum([arm.limit(part).excess(solved.rotation(part)) for part in arm.chain.bones], axis=0)
        )
        if len(raised):
            costs[-1][raised] += SHELF_COST * _depths_in_a_shelf(stage, solved.frames(raised), arm, wrists[raised])
    shares = np.exp((np.min(costs, axis=0) - costs) / SWIVEL_SOFTNESS)
    return _solved(start, arm, wrists, orientations, blurred(SWIVELS @ shares / shares.sum(0), stage.fps))


def _are_raised(base: Pose, arm: Limb, wrists: ModelVectors) -> Mask:
    return np.asarray(arm.skeleton.joint(base, arm.upper)[:, 2, 3] - wrists[:, 2] < RAISED_WRIST * arm.length)


def _depths_in_a_shelf(stage: Stage, pose: Pose, arm: Limb, wrists: ModelVectors) -> Scalars:
    """Returns how far the forearm is below a surface that the wrist is above."""
    elbows, radius = arm.skeleton.joint(pose, arm.lower)[:, :3, 3], FOREARM_RADIUS * stage.performer.leg_length
    points = np.linspace(elbows, wrists, 4)[:3]
    above = points * (1, 1, 0) + np.outer(wrists[:, 2], rot.Z)
    levels = stage.world.levels_under(above.reshape(-1, 3)).reshape(len(points), -1)
    return np.asarray(np.maximum(levels + radius - points[..., 2], 0).max(0))


def _solved(pose: Pose, arm: Limb, wrists: ModelVectors, orientations: ModelRotations, swivels: Angles | float) -> Pose:
    """The forearm makes the hand's twist, as it does in a real arm."""
    bent = pose.changed(arm.solve(pose, wrists, swivels))
    twists = np.clip(
        rot.swing_and_twist(arm.end_rotation_for(bent, orientations))[..., 2], *np.radians(arm.limit(arm.lower).twist)
    )
    twisted = pose.changed({arm.lower: rot.multiply(pose.rotation(arm.lower), rot.about(rot.Z, twists))})
    bent = pose.changed(arm.solve(twisted, wrists, swivels))
    return bent.changed({arm.end: arm.end_rotation_for(bent, orientations)})
