"""Analyses a motion capture into bone orientations, a hip path and foot contacts that fit any figure."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..body.humanoid import (
    ARMS,
    CHAINS,
    CHEST,
    COLLARBONES,
    FEET,
    HEAD,
    HIPS,
    LEGS,
    NECK,
    SPINE,
    TOES,
    UPPER_ARMS,
    UPPER_LEGS,
    Chain,
)
from ..math import rotations as rot
from ..math.arrays import Mask, ModelRotations, ModelVectors, Quaternions, Signal, WorldRotations, WorldVectors
from ..math.headings import heading_by_left
from ..math.signals import estimate_floor
from . import foot_contacts, neutral_pose
from .bone_matching import PARTS
from .capture import Capture
from .foot_contacts import Contacts
from .neutral_pose import USUAL_FOOT, ActorFrames, end_of, hanging, mean_local_vector, mean_neutral, rotation_from_axes
from .rig_map import RigMap

FRAME_TIME_TOLERANCE = 2e-5  # relative error that rounding in a file may cause
# A toe tip that is further from the ankle is moved to the usual distance.
MAX_FOOT_LENGTH = 0.6  # leg lengths
MAX_HIP_SWING = np.radians(10)  # radians by which the starting heading may differ from the first frame's
LYING_ON_SIDE = 0.95  # cosine between the line through the hips and the vertical

# A capture may open with a still calibration pose, and then jump to the performance.
CALIBRATION_SEARCH = 16  # frames at the start that are examined
MAX_CALIBRATION_STEP = 1e-3  # leg lengths per frame that still count as not moving
MIN_JUMP_STEP = 0.15  # leg lengths in one frame
MIN_JUMP_RATIO = 3  # times the largest step in the frames after the jump
FRAMES_AFTER_JUMP = 6  # frames

UPRIGHT_SHARPNESS = 30  # how fast a frame's weight falls with the cosine of the trunk's lean
STOOP_ANGLE = np.radians(12)  # radians between the most upright trunk and the rest pose's
MIN_HEAD_GAIN = np.radians(12)  # radians by which another neutral must bring the head nearer to the chest
MIN_HINGE_BEND = 0.25  # sine of the bend that shows an elbow's or knee's axis
REVERSED_HINGE = -0.5  # cosine between a knee's axis and the hips' X axis
MIN_JOINT_MOTION = np.radians(0.5)  # radians; a collarbone or toe that turns less is not animated

# These choose the frames on which a foot is flat on the floor.
UPRIGHT_SHIN = 0.8  # cosine of the shin's lean
HEEL_DOWN_PERCENTILE = 30  # percentile of the ankle's heights
HEEL_DOWN_MARGIN = 0.01  # leg lengths above that percentile
MIN_TOE_OFFSET = 0.05  # leg lengths in front of the ankle at which the toes show the foot's heading
TIPTOE_ANGLE = np.radians(22)  # radians between the foot on the floor and the foot at rest

# The parent of each elbow and knee is sampled too. It may be a twist bone, whose rotation aims the joint.
_TWIST_KEYS = {chain: f"above {chain.lower}" for chain in CHAINS}


@dataclass(frozen=True)
class ActorMotion:
    """An analysed capture. Z is up, the actor starts over the origin facing −Y, and lengths are in leg lengths."""

    fps: float
    # The keys are humanoid bones.
    orientations: dict[str, ModelRotations]
    hips: ModelVectors
    contacts: Contacts
    skipped_calibration: bool
    # See `ActorFrames.foot_size`.
    foot_size: float
    # The starting orientation, the starting position and the length of a leg, all in the capture's own space.
    frame: WorldRotations
    origin: WorldVectors
    leg: float

    def start_relative_to(self, other: "ActorMotion") -> tuple[ModelVectors, float]:
        """Returns this actor's starting position and heading relative to another actor of the same capture.

        The position is on the floor, in the other actor's leg lengths.
        """
        back = rot.inverse(other.frame)
        place = rot.rotate(back, self.origin - other.origin) / other.leg
        return place * (1, 1, 0), float(heading_by_left(rot.rotate(rot.multiply(back, self.frame), rot.X)))


def frame_count(capture: Capture, fps: float) -> int:
    return round((capture.frame_count - 1) * capture.frame_time * fps) + 1


def analyse(capture: Capture, rig_map: RigMap, fps: float, up_name: str | None = None) -> ActorMotion:
    """Resamples a capture at `fps` and analyses it. `up_name` is a key of `UP_AXES`, or None to detect the up axis."""
    joints = rig_map.joints | {_TWIST_KEYS[c]: max(capture.parents[rig_map.joints[c.lower]], 0) for c in CHAINS}
    ends = {foot: joints[foot] for foot in FEET} | rig_map.ends
    wanted = sorted({*joints.values(), *ends.values()})
    columns = [{bone: wanted.index(joint) for bone, joint in each.items()} for each in (joints, ends)]

    def sampled(frames: Signal) -> ActorFrames:
        return _with_usual_feet(ActorFrames.of(capture.sample(frames, wanted), *columns))

    calibration = _calibration_frames(sampled(np.arange(min(capture.frame_count, CALIBRATION_SEARCH), dtype=float)))
    step = 1 / (fps * capture.frame_time)
    # Files round their frame time, and 0.033333 means 30 frames a second.
    is_whole_step = abs(step - round(step)) < FRAME_TIME_TOLERANCE * step
    frames = np.arange(frame_count(capture, fps)) * (round(step) if is_whole_step else step)
    actor = sampled(np.maximum(frames, calibration))
    rest = ActorFrames.of(capture.rest, joints, ends)
    candidates = [sampled(np.zeros(1)), rest] if calibration else [rest]
    # The reference is the first of these poses that is a T-pose, an A-pose or similar.
    reference, rest_up = next(
        (
            (turned, rot.rotate(neutral_pose.facing(pose), rot.Z))
            for pose in candidates
            if (turned := neutral_pose.standing(pose))
        ),
        (None, None),
    )

    up = neutral_pose.UP_AXES[up_name] if up_name else neutral_pose.up_axis(actor, rest_up, capture.stage)
    frame, origin, leg_length = _starting_frame(actor, up, fps), actor.middle(UPPER_LEGS)[0], actor.leg
    actor = actor.seen_from(frame, 1 / leg_length)

    orientations, contacts = _trunk_orientations(actor, reference), foot_contacts.find(actor, fps)
    for arm, leg in zip(ARMS, LEGS):
        orientations |= _arm_orientations(actor, reference, arm, orientations[CHEST])
        orientations |= neutral_pose.digits(actor, arm, orientations[arm.end])
        orientations |= _leg_orientations(
            actor, reference, leg, orientations[HIPS], contacts.down[leg], contacts.levels[leg], fps
        )
    orientations |= _collarbones_and_toes(actor, reference, orientations)
    hips = actor.middle(UPPER_LEGS)
    hips = hips - hips[0] * (1, 1, 0)
    return ActorMotion(fps, orientations, hips, contacts, calibration > 0, actor.foot_size, frame, origin, leg_length)


def _with_usual_feet(actor: ActorFrames) -> ActorFrames:
    """Moves toe tips that are implausibly far from their ankles to the usual distance."""
    toes = {
        end_of(foot): actor.position[foot] + rot.unit(line) * USUAL_FOOT * actor.leg
        for foot in FEET
        if rot.length(line := actor.line(foot, end_of(foot))).mean() > MAX_FOOT_LENGTH * actor.leg
    }
    return ActorFrames({**actor.position, **toes}, actor.turn) if toes else actor


def _starting_frame(actor: ActorFrames, up: WorldVectors, fps: float) -> WorldRotations:
    """Returns the rotation from a figure's axes to the actor's at the start.

    The hips swing with each step, so their first second shows the heading better than their first frame does.
    """
    across = actor.across(UPPER_LEGS)[: max(round(fps), 1)]
    # When the actor lies on one side, the line through the hips is vertical, so the trunk gives the heading.
    if abs(across[0] @ up) > LYING_ON_SIDE:
        return rotation_from_axes(rot.cross(actor.trunk[0], up), up)
    first = rotation_from_axes(across[0], up)
    swing = heading_by_left(rot.rotate(rot.inverse(first), across.mean(0)))
    return rot.multiply(first, rot.about(rot.Z, np.clip(swing, -MAX_HIP_SWING, MAX_HIP_SWING)))


def _calibration_frames(opening: ActorFrames) -> int:
    """Counts the opening frames that hold one pose, if the actor then jumps out of it impossibly fast."""
    steps = np.max([rot.length(np.diff(opening.position[bone], axis=0)) for bone in PARTS], axis=0) / opening.leg
    jump = int(np.argmax(steps > MAX_CALIBRATION_STEP)) if len(steps) else 0
    later_steps = steps[jump + 1 : jump + 1 + FRAMES_AFTER_JUMP]
    is_jump = len(later_steps) > 0 and steps[jump] > max(MIN_JUMP_STEP, MIN_JUMP_RATIO * later_steps.max())
    return jump + 1 if is_jump else 0


def _trunk_orientations(actor: ActorFrames, reference: ActorFrames | None) -> dict[str, ModelRotations]:
    """Returns the orientations of the hips, spine, chest, neck and head.

    The trunk counts as straight when the actor is most upright, unless the rest pose shows that to be a stoop.
    """
    trunk = rot.unit(actor.trunk)
    weights = np.exp(UPRIGHT_SHARPNESS * (trunk[:, 2] - trunk[:, 2].max()))
    ups = {part: rot.unit(mean_local_vector(actor.turn[part], trunk, weights)) for part in (HIPS, CHEST)}
    if reference:
        at_rest = {part: rot.unit(mean_local_vector(reference.turn[part], reference.trunk)) for part in ups}
        ups = at_rest if min(ups[part] @ at_rest[part] for part in ups) < np.cos(STOOP_ANGLE) else ups
    hips, chest = (
        rot.multiply(
            actor.turn[part], rotation_from_axes(mean_local_vector(actor.turn[part], actor.across(limb)), ups[part])
        )
        for part, limb in ((HIPS, UPPER_LEGS), (CHEST, UPPER_ARMS))
    )
    turns = actor.turn[HEAD]
    head = _head_from_rest(turns, reference, chest) if reference else rot.multiply(turns, mean_neutral(turns, chest))
    return {
        HIPS: hips,
        SPINE: rot.blend(hips, chest, 0.5),
        CHEST: chest,
        NECK: rot.blend(chest, head, 0.5),
        HEAD: head,
    }


def _head_from_rest(turns: WorldRotations, reference: ActorFrames, chest: ModelRotations) -> ModelRotations:
    """The rest pose may have a turned head. That is believed if the clip's head is then much nearer to straight."""
    from_rest = rot.multiply(turns, rot.inverse(reference.turn[HEAD]))
    from_axes = rot.multiply(from_rest, neutral_pose.head_turn_by_axes(reference))
    rest_error, axes_error = (rot.length(rot.log(mean_neutral(head, chest))) for head in (from_rest, from_axes))
    return from_axes if axes_error < rest_error - MIN_HEAD_GAIN else from_rest


def _limb_orientations(
    actor: ActorFrames, reference: ActorFrames | None, chain: Chain, parent: ModelRotations
) -> tuple[ModelRotations, ModelRotations]:
    """Returns the orientations of a limb's two segments.

    Both point exactly where the actor's did, and are twisted so that the elbow or knee bends about X.
    """
    upper, lower, end = chain.bones
    upper_direction, lower_direction, turns = (
        rot.unit(actor.line(upper, lower)),
        rot.unit(actor.line(lower, end)),
        actor.turn[_TWIST_KEYS[chain]],
    )
    bends = rot.cross(upper_direction, lower_direction) * (1 if chain.is_leg else -1)
    hinge = mean_local_vector(turns, bends, rot.length(bends) ** 2)
    # A joint that never bends does not show its axis, so the axis of a hanging limb is used.
    if rot.length(bends).max() < MIN_HINGE_BEND:
        if reference:
            hinge = mean_local_vector(
                reference.turn[_TWIST_KEYS[chain]], rot.rotate(hanging(reference, upper, lower), rot.X)
            )
        else:
            hinge = mean_local_vector(turns, rot.rotate(hanging(actor, upper, lower, parent), rot.X))
    # A knee that only ever bends backwards is overextended. It does not mean that the leg has turned round.
    elif chain.is_leg and rot.unit(hinge) @ mean_local_vector(turns, rot.rotate(parent, rot.X)) < REVERSED_HINGE:
        hinge = -hinge
    upper_orientation = rotation_from_axes(rot.rotate(turns, rot.unit(hinge)), -upper_direction)
    return upper_orientation, rot.multiply(rot.between(upper_direction, lower_direction), upper_orientation)


def _end_neutral(
    actor: ActorFrames, reference: ActorFrames | None, lower: str, end: str, limb: ModelRotations
) -> Quaternions:
    """Returns the neutral of a hand or foot: from the reference pose, or else from its average against the limb."""
    if reference:
        return np.asarray(rot.multiply(rot.inverse(reference.turn[end]), hanging(reference, lower, end))[0])
    return mean_neutral(actor.turn[end], limb)


def _arm_orientations(
    actor: ActorFrames, reference: ActorFrames | None, arm: Chain, chest: ModelRotations
) -> dict[str, ModelRotations]:
    upper, lower = _limb_orientations(actor, reference, arm, chest)
    turns, palm = actor.turn[arm.end], neutral_pose.palm(actor, arm)
    neutral = _end_neutral(actor, reference, arm.lower, arm.end, lower) if palm is None else mean_neutral(turns, palm)
    hand = rot.multiply(turns, neutral)
    # The hand's twist goes to the forearm, which is what turns the palm over.
    twist = rot.swing_and_twist(rot.multiply(rot.inverse(lower), hand))[:, 2]
    return {
        arm.upper: upper,
        arm.lower: rot.multiply(lower, rot.about(rot.Z, twist)),
        arm.end: hand,
    }


def _leg_orientations(
    actor: ActorFrames,
    reference: ActorFrames | None,
    leg: Chain,
    hips: ModelRotations,
    planted: Mask,
    level: Signal,
    fps: float,
) -> dict[str, ModelRotations]:
    upper, lower = _limb_orientations(actor, reference, leg, hips)
    # A figure's knee cannot bend backwards, so such a leg becomes straight.
    is_backwards = rot.dot(rot.rotate(upper, -rot.Y), actor.line(leg.lower, leg.end))[:, None] > 0
    straight = rot.multiply(rot.between(actor.line(leg.upper, leg.lower), actor.line(leg.upper, leg.end)), upper)
    upper, lower = np.where(is_backwards, straight, upper), np.where(is_backwards, straight, lower)
    foot = leg.end
    turns, heights = actor.turn[foot], actor.position[foot][:, 2] - level
    heights = heights - estimate_floor(heights, fps)
    neutral = _end_neutral(actor, reference, leg.lower, foot, lower)
    # The best sign of a flat foot is a planted one under an upright shin, with its heel down.
    flat = planted & (rot.rotate(lower, rot.Z)[:, 2] > UPRIGHT_SHIN)
    if flat.any():
        flat &= heights <= np.percentile(heights[flat], HEEL_DOWN_PERCENTILE) + HEEL_DOWN_MARGIN
        up = mean_local_vector(turns[flat], rot.Z)
        toes = mean_local_vector(turns, actor.line(foot, end_of(foot)))
        sideways = rot.cross(up, toes)
        on_floor = rotation_from_axes(
            sideways if rot.length(sideways) > MIN_TOE_OFFSET else rot.rotate(neutral, rot.X), up
        )
        # That is used unless the rest pose shows that the actor was on tiptoe all the time.
        if not reference or rot.unit(up) @ rot.rotate(neutral, rot.Z) > np.cos(TIPTOE_ANGLE):
            neutral = on_floor
    return {leg.upper: upper, leg.lower: lower, foot: rot.multiply(turns, neutral)}


def _collarbones_and_toes(
    actor: ActorFrames, reference: ActorFrames | None, known: Mapping[str, ModelRotations]
) -> dict[str, ModelRotations]:
    """Returns the orientations of the collarbones and toes, measured from the rest pose or else from their average.

    A bone that never turns is left out, so that the figure's default applies to it.
    """
    orientations = {}
    for bone, parent in zip((*COLLARBONES, *TOES), (CHEST, CHEST, *FEET)):
        if bone in actor.turn:
            turns = rot.multiply(rot.inverse(actor.turn[parent]), actor.turn[bone])
            if reference:
                neutral = rot.multiply(rot.inverse(reference.turn[bone]), reference.turn[parent])
            else:
                neutral = mean_neutral(turns, rot.IDENTITY)
            turns = rot.multiply(turns, neutral)
            if np.abs(turns[:, 0]).min() < np.cos(MIN_JOINT_MOTION / 2):
                orientations[bone] = rot.multiply(
                    actor.turn[parent], turns, rot.inverse(actor.turn[parent]), known[parent]
                )
    return orientations
