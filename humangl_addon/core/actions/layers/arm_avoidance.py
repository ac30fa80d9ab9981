"""Moves an arm out of the way where it would go into the set."""

import numpy as np

from ...anim.pose import Pose
from ...ik.two_bone_ik import Limb, arms
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices, ModelVectors, Signal
from ...world import boxes
from ...world.collision import Obstacles
from ...world.limb_detours import MAX_DEPTH
from .arm_detour import ArmDetour

# The arm is tested each time that its wrist or its elbow has moved this far.
SAMPLE_DISTANCE = 0.04  # leg lengths
SAMPLES_AT_ONCE = 64
# The hand and the skin of the arm are within this distance of the shoulder, the elbow and the wrist.
ARM_MARGIN = 0.25  # leg lengths
# A detour may start this long before the first contact, and end this long after the last.
LEAD_TIME = 1.3  # seconds
# The arm changes from one pose to the next in this time.
KNOT_TIME = 0.42  # seconds


def apply(stage: Stage, clip: Pose, weights: Signal) -> Pose:
    """`weights` is 0 on the frames that must not change."""
    for arm in arms(stage.performer.skeleton):
        samples, points = _samples(stage, clip, arm)
        contacts = samples[_depths(stage, clip, arm, samples, points) * weights[samples] > MAX_DEPTH]
        lead = round(LEAD_TIME * stage.fps)
        for group in np.split(contacts, np.flatnonzero(np.diff(contacts) > 2 * lead) + 1):
            if len(group):
                # A still arm has few samples, so the contact lasts until the next one.
                end = np.append(samples, clip.frame_count)[np.searchsorted(samples, group[-1], "right")]
                frames = np.arange(max(group[0] - lead, 0), min(end + lead + 1, clip.frame_count))
                clip = clip.with_frames(frames, _detoured(stage, clip, arm, frames, samples, weights))
    return clip


def _samples(stage: Stage, clip: Pose, arm: Limb) -> tuple[Indices, ModelVectors]:
    """Returns the frames to test, and the joints of the arm on those frames."""
    joints = stage.performer.skeleton.joints(clip, [arm.upper, arm.lower, arm.last]).values()
    points = np.stack([joint[:, :3, 3] for joint in joints], axis=1)
    travel = np.cumsum(rot.length(np.diff(points, axis=0, prepend=points[:1])).max(-1))
    (samples,) = np.nonzero(np.diff(travel // (SAMPLE_DISTANCE * stage.performer.leg_length), prepend=-1))
    return samples, points[samples]


def _depths(stage: Stage, clip: Pose, arm: Limb, samples: Indices, points: ModelVectors) -> Signal:
    depths, leg = np.zeros(len(samples)), stage.performer.leg_length
    # A body with no hands has no joint at the end of its forearm.
    margin = ARM_MARGIN * leg + (not arm.has_end) * arm.length / 2
    for start in range(0, len(samples), SAMPLES_AT_ONCE):
        rows = slice(start, start + SAMPLES_AT_ONCE)
        if obstacles := Obstacles.within(stage.world, boxes.grown(boxes.around(points[rows].reshape(-1, 3)), margin)):
            depths[rows] = stage.performer.hulls.penetration(
                obstacles, clip.frames(samples[rows]), arm.chain.bones
            ).depths
    return depths


def _detoured(stage: Stage, clip: Pose, arm: Limb, frames: Indices, samples: Indices, weights: Signal) -> Pose:
    part, spacing = clip.frames(frames), max(round(KNOT_TIME * stage.fps), 1)
    knots = np.append(np.arange(0, len(frames) - 1, spacing), len(frames) - 1)
    # A figure may sit for minutes. It needs no knots where it has long been still and will stay still.
    moving = np.append(samples[samples >= frames[0]] - frames[0], [0, len(frames) - 1])
    knots = knots[np.abs(knots[:, None] - moving[moving < len(frames)]).min(1) <= 2 * spacing]
    shoulders = stage.performer.skeleton.joint(part.frames(knots), arm.upper)[:, :3, 3]
    box = boxes.grown(boxes.around(shoulders), arm.length + ARM_MARGIN * stage.performer.leg_length)
    detour = ArmDetour(stage.performer.hulls, Obstacles.within(stage.world, box), part, arm, weights[frames], knots)
    return detour.best(is_free_at_start=frames[0] == 0, is_free_at_end=frames[-1] == clip.frame_count - 1)
