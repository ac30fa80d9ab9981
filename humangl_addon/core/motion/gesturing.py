"""Gestures, which play over any beat and ease in and out."""

from collections.abc import Callable, Sequence
from math import tau

import numpy as np

from ..body.body import Region
from ..body.humanoid import ARMS, CHEST, HEAD, LEFT, NECK, OPPOSITES, SIDE_OF, SPINE, Chain
from ..math import rotations as rot
from ..math.arrays import Angles, ModelVectors, RotationVectors, Seconds
from ..math.easing import ease
from ..math.headings import forwards, heading_of
from ..math.signals import no_faster_than
from ..pose import natural, stored_poses
from ..pose.aiming import look_at
from ..pose.blending import blended_within_limits
from ..pose.hands import HAND_POSES
from ..pose.humanoid_poses import Degrees, from_degrees
from ..pose.pose import Pose
from ..pose.two_bone_ik import Limb
from .moves import Stage
from .script import Gesture

# The clip with the gesture at its full, on frames at these times from the gesture's start.
Maker = Callable[[Stage, Pose, Gesture, Seconds, ModelVectors], Pose]

EASE_TIME = 0.5  # seconds
WAVES_A_SECOND, NODS_A_SECOND = 2.0, 1.7
# How far round the eyes follow a target, and an arm does: across the body, and out to its own side.
GAZE_RANGE, ARM_RANGE = np.radians((-115, 115)), np.radians((-75, 135))
# Radians a second. A target that passes behind is found again on the other side, and not in one frame.
FASTEST_SWEEP = 5.0
# The share of a turn that the trunk makes, and the most that it bends to reach.
TRUNK_SHARE, MOST_BEND = 0.33, np.radians(55)
# Of the arm's length: an elbow is never quite locked.
STRAIGHTEST = 0.99
ARM_OF = dict(zip((Region.LEFT_ARM, Region.RIGHT_ARM), ARMS))


def played_over(stage: Stage, clip: Pose, gestures: Sequence[Gesture]) -> Pose:
    """Each plays over those before it."""
    rotations = clip.rotations.copy()
    for gesture in gestures:
        window = slice(max(gesture.first, 0), max(min(gesture.last + 1, clip.frame_count), 0))
        counted = np.arange(window.start, window.stop) - gesture.first
        if len(counted):
            base, times = Pose(clip.body, rotations[window], clip.shift[window]), counted / stage.fps
            targets = _ahead(stage, base) if gesture.target is None else gesture.target[counted]
            left = (gesture.last - gesture.first) / stage.fps - times
            full = MAKERS[gesture.kind](stage, base, gesture, times, targets)
            amount = ease(times, 0, EASE_TIME) * ease(left, 0, EASE_TIME)
            rotations[window] = blended_within_limits(base, full, amount).rotations
    return Pose(clip.body, rotations, clip.shift)


def _wave(stage: Stage, base: Pose, gesture: Gesture, times: Seconds, targets: ModelVectors) -> Pose:
    # The hand trails the forearm.
    swing, trail = (np.sin(tau * (WAVES_A_SECOND * (times - EASE_TIME) - lag)) for lag in (0, 0.15))
    swing, trail = (each * ease(times, EASE_TIME / 2, EASE_TIME) for each in (swing, trail))
    pose = base if gesture.target is None else _look(stage, base, gesture, times, targets)
    angles = (-30, -72 - 3 * swing, 78), (-92 + 20 * swing, 0, -62), (-14 * trail, -8, 0)
    return _with_arm(pose, ARM_OF[gesture.region or Region.RIGHT_ARM], angles, "Open")


def _nod(_stage: Stage, base: Pose, _gesture: Gesture, times: Seconds, _targets: ModelVectors) -> Pose:
    dip = np.radians(12) * (0.7 - np.cos(tau * NODS_A_SECOND * (times - EASE_TIME / 2)))
    return _turned(base, (NECK, HEAD), dip[:, None] * rot.X)


def _look(stage: Stage, base: Pose, _gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    followed, bearings = _followed(stage, base, HEAD, targets, GAZE_RANGE)
    # A glance leaves the trunk alone.
    twists = TRUNK_SHARE * bearings * ease(np.abs(bearings), 0, GAZE_RANGE[1] / 1.5)
    return look_at(stage.mover.skeleton, _turned(base, (SPINE, CHEST), twists[:, None] * rot.Z), followed, True)


def _point(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    limb, pose, followed = _facing(stage, base, gesture, targets)
    pose = _with_arm(pose, limb.chain, ((-85, -20, 0), (-10, 0, -35), (0, 0, 0)), "Point")
    shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
    # The finger stops short of a near target.
    gaps = np.maximum(rot.length(followed - shoulders) - 0.45 * limb.length, 0.6 * limb.length)
    return _extended(stage, limb, pose, shoulders + rot.unit(followed - shoulders) * gaps[:, None], targets)


def _reach(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, targets: ModelVectors) -> Pose:
    """The palm goes to the target. The trunk bends to make up what the arm lacks."""
    limb, pose, followed = _facing(stage, base, gesture, targets)
    skeleton, palm = limb.skeleton, float(rot.length(limb.skeleton.box(limb.end)[:3, 3])) if limb.has_end else 0.0
    pose = upright = _with_arm(pose, limb.chain, ((-60, -15, 0), (-40, 0, -25), (0, 0, 0)), "Open")
    hips = skeleton.joint(pose, skeleton.body.top)[:, :3, 3]
    trunk = skeleton.joint(pose, limb.upper)[:, :3, 3] - hips
    axes = rot.rotate(
        rot.inverse(pose.rotation(skeleton.body.top)), rot.cross(rot.unit(trunk), rot.unit(followed - hips))
    )
    bends = np.zeros(len(hips))
    for _ in range(4):
        shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
        lack = rot.length(followed - shoulders) - palm - 0.95 * limb.length
        bends = np.clip(bends + 1.5 * lack / rot.length(trunk), 0, MOST_BEND)
        # Nobody bends for what is still far off.
        near = 1 - ease(rot.length(followed - hips - trunk), 2 * limb.length, 3.5 * limb.length)
        pose = _turned(upright, (SPINE, CHEST), axes * (bends * near)[:, None])
    # The other arm goes on hanging as it did.
    free = OPPOSITES[limb.upper]
    socket = skeleton.orientation(pose, skeleton.body.parts[free].parent)
    pose = pose.changed({free: rot.multiply(rot.inverse(socket), skeleton.orientation(upright, free))}).clamped([free])
    shoulders = skeleton.joint(pose, limb.upper)[:, :3, 3]
    return _extended(stage, limb, pose, followed - palm * rot.unit(followed - shoulders), targets)


def _pose(stage: Stage, base: Pose, gesture: Gesture, _times: Seconds, _targets: ModelVectors) -> Pose:
    assert gesture.pose
    skeleton = stage.mover.skeleton
    return _with_region(base, stored_poses.fit(gesture.pose, skeleton, skeleton.rest()), gesture.region)


def _ahead(stage: Stage, base: Pose) -> ModelVectors:
    """What a gesture with no object is aimed at."""
    head = stage.mover.skeleton.joint(base, HEAD)[:, :3, 3]
    return np.asarray(head + 10 * stage.mover.leg * rot.rotate(base.rotation(base.body.top), -rot.Y))


def _followed(
    stage: Stage, base: Pose, part: str, targets: ModelVectors, bounds: Angles
) -> tuple[ModelVectors, Angles]:
    """The targets as far as that part can follow them, and their bearings from the hips."""
    hips, origins = base.rotation(base.body.top), stage.mover.skeleton.joint(base, part)[:, :3, 3]
    seen = rot.rotate(rot.inverse(hips), targets - origins)
    middle = np.mean(bounds)
    bearings = np.clip(middle + rot.wrap(heading_of(seen) - middle), *np.sort(bounds))
    bearings = no_faster_than(bearings, FASTEST_SWEEP / stage.fps)
    seen = forwards(bearings) * rot.length(seen[:, :2])[:, None] + seen * rot.Z
    return origins + rot.rotate(hips, seen), bearings


def _facing(stage: Stage, base: Pose, gesture: Gesture, targets: ModelVectors) -> tuple[Limb, Pose, ModelVectors]:
    """The arm that suits, the clip with its trunk turned to help, and the targets that the arm can follow."""
    bearing = _followed(stage, base, HEAD, targets, GAZE_RANGE)[1].mean()
    arm = ARM_OF[gesture.region or (Region.LEFT_ARM if bearing > np.radians(15) else Region.RIGHT_ARM)]
    followed, bearings = _followed(stage, base, arm.upper, targets, arm.side.sign * ARM_RANGE)
    twists = 1.4 * TRUNK_SHARE * (bearings - arm.side.sign * np.radians(25))
    return Limb(stage.mover.skeleton, arm), _turned(base, (SPINE, CHEST), twists[:, None] * rot.Z), followed


def _extended(stage: Stage, limb: Limb, pose: Pose, wrists: ModelVectors, looked_at: ModelVectors) -> Pose:
    for is_last in (False, False, True):
        shoulders = limb.skeleton.joint(pose, limb.upper)[:, :3, 3]
        gaps = np.clip(rot.length(wrists - shoulders), 0.4 * limb.length, STRAIGHTEST * limb.length)
        solved = pose.changed(limb.solve(pose, shoulders + rot.unit(wrists - shoulders) * gaps[:, None]))
        pose = solved if is_last else natural.with_collarbone_following(solved, pose, limb.chain)
    followed, _ = _followed(stage, pose, HEAD, looked_at, GAZE_RANGE)
    return look_at(limb.skeleton, pose.clamped(limb.chain.bones), followed, True)


def _turned(clip: Pose, bones: Sequence[str], turns: RotationVectors) -> Pose:
    """Those of the bones that the body has share the turn, as far as their limits let them."""
    parts = [bone for bone in bones if bone in clip.body.limits]
    share = rot.exp(turns / max(len(parts), 1))
    return clip.changed({part: rot.multiply(share, clip.rotation(part)) for part in parts}).clamped(parts)


def _with_arm(clip: Pose, arm: Chain, angles: Sequence[Degrees], hand: str) -> Pose:
    fingers = {bone: rotation for bone, rotation in HAND_POSES[hand].items() if SIDE_OF[bone] == arm.side}
    layer = natural.posed(clip.body, fingers | from_degrees(dict(zip(arm.bones, angles)))).clamped(arm.bones)
    return _with_region(clip, layer, Region.LEFT_ARM if arm.side == LEFT else Region.RIGHT_ARM)


def _with_region(clip: Pose, layer: Pose, region: Region | None) -> Pose:
    mask = clip.body.masks[region or Region.UPPER_BODY][:, None] > 0
    return Pose(clip.body, np.where(mask, layer.rotations, clip.rotations), clip.shift)


MAKERS: dict[str, Maker] = {"WAVE": _wave, "POINT": _point, "LOOK": _look, "NOD": _nod, "REACH": _reach, "POSE": _pose}
