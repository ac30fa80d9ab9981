"""Works out what the actor did, in terms that fit any figure."""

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
from ..math.signals import floor_under
from . import foot_contacts, neutral_pose
from .bone_matching import PARTS
from .capture import Capture
from .foot_contacts import Contacts
from .neutral_pose import USUAL_FOOT, Actor, end_of, frame_of, hanging, in_own_axes, on_average
from .rig_map import RigMap

STOOP, HIP_SWING, UNTURNED = np.radians((12, 10, 0.5))
# In legs. A tip that is further from the ankle is taken to be where it usually is.
LONGEST_FOOT = 0.6
# A twist bone may carry the turn that points an elbow, so it is followed besides the matched joints.
_TWIST = {chain: f"above {chain.lower}" for chain in CHAINS}


@dataclass(frozen=True)
class ActorMotion:
    """Z is up, the actor starts over the origin facing −Y, and lengths are in legs."""

    fps: float
    # By humanoid bone.
    orientations: dict[str, ModelRotations]
    hips: ModelVectors
    contacts: Contacts
    skipped_calibration: bool
    # As `Actor.foot_size`.
    foot_size: float
    # In the capture's own space: how the start is turned and where it is, and the length of a leg.
    frame: WorldRotations
    origin: WorldVectors
    leg: float

    def start_seen_from(self, other: "ActorMotion") -> tuple[ModelVectors, float]:
        """The place on the floor, in the other's legs, and the heading. Both are of one capture."""
        back = rot.inverse(other.frame)
        place = rot.rotate(back, self.origin - other.origin) / other.leg
        return place * (1, 1, 0), float(heading_by_left(rot.rotate(rot.multiply(back, self.frame), rot.X)))


def frame_count(capture: Capture, fps: float) -> int:
    return round((capture.frame_count - 1) * capture.frame_time * fps) + 1


def analyse(capture: Capture, rig_map: RigMap, fps: float, up_name: str | None = None) -> ActorMotion:
    joints = rig_map.joints | {_TWIST[c]: max(capture.parents[rig_map.joints[c.lower]], 0) for c in CHAINS}
    ends = {foot: joints[foot] for foot in FEET} | rig_map.ends
    wanted = sorted({*joints.values(), *ends.values()})
    places = [{bone: wanted.index(joint) for bone, joint in each.items()} for each in (joints, ends)]

    def sampled(frames: Signal) -> Actor:
        return _with_usual_feet(Actor.of(capture.sample(frames, wanted), *places))

    calibration = _calibration_frames(sampled(np.arange(min(capture.frame_count, 16), dtype=float)))
    step = 1 / (fps * capture.frame_time)
    # Files round their frame time, and 0.033333 means 30 frames a second.
    frames = np.arange(frame_count(capture, fps)) * (round(step) if abs(step - round(step)) < 2e-5 * step else step)
    actor = sampled(np.maximum(frames, calibration))
    rest = Actor.of(capture.rest, joints, ends)
    candidates = [sampled(np.zeros(1)), rest] if calibration else [rest]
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

    orientations, touches = _trunk(actor, reference), foot_contacts.find(actor, fps)
    for arm, leg in zip(ARMS, LEGS):
        orientations |= _arm(actor, reference, arm, orientations[CHEST])
        orientations |= neutral_pose.digits(actor, arm, orientations[arm.end])
        orientations |= _leg(actor, reference, leg, orientations[HIPS], touches.down[leg], touches.levels[leg], fps)
    orientations |= _riders(actor, reference, orientations)
    hips = actor.middle(UPPER_LEGS)
    hips = hips - hips[0] * (1, 1, 0)
    return ActorMotion(fps, orientations, hips, touches, calibration > 0, actor.foot_size, frame, origin, leg_length)


def _with_usual_feet(actor: Actor) -> Actor:
    toes = {
        end_of(foot): actor.at[foot] + rot.unit(line) * USUAL_FOOT * actor.leg
        for foot in FEET
        if rot.length(line := actor.line(foot, end_of(foot))).mean() > LONGEST_FOOT * actor.leg
    }
    return Actor({**actor.at, **toes}, actor.turn) if toes else actor


def _starting_frame(actor: Actor, up: WorldVectors, fps: float) -> WorldRotations:
    """The hips swing with each step, so their first second shows the heading better than their first frame."""
    across = actor.across(UPPER_LEGS)[: max(round(fps), 1)]
    # Lying on one side, the hips point up, and the body's length must do.
    if abs(across[0] @ up) > 0.95:
        return frame_of(rot.cross(actor.trunk[0], up), up)
    first = frame_of(across[0], up)
    swing = heading_by_left(rot.rotate(rot.inverse(first), across.mean(0)))
    return rot.multiply(first, rot.about(rot.Z, np.clip(swing, -HIP_SWING, HIP_SWING)))


def _calibration_frames(opening: Actor) -> int:
    """How many frames at the start hold one pose, from which the actor then jumps as nobody can."""
    steps = np.max([rot.length(np.diff(opening.at[bone], axis=0)) for bone in PARTS], axis=0) / opening.leg
    jump = int(np.argmax(steps > 1e-3)) if len(steps) else 0
    return jump + 1 if len(steps) > jump + 1 and steps[jump] > max(0.15, 3 * steps[jump + 1 : jump + 7].max()) else 0


def _trunk(actor: Actor, reference: Actor | None) -> dict[str, ModelRotations]:
    """The trunk is unbent as it is when the actor is most upright, unless the rest pose shows that to be a stoop."""
    trunk = rot.unit(actor.trunk)
    weights = np.exp(30 * (trunk[:, 2] - trunk[:, 2].max()))
    ups = {part: rot.unit(in_own_axes(actor.turn[part], trunk, weights)) for part in (HIPS, CHEST)}
    if reference:
        at_rest = {part: rot.unit(in_own_axes(reference.turn[part], reference.trunk)) for part in ups}
        ups = at_rest if min(ups[part] @ at_rest[part] for part in ups) < np.cos(STOOP) else ups
    hips, chest = (
        rot.multiply(actor.turn[part], frame_of(in_own_axes(actor.turn[part], actor.across(limb)), ups[part]))
        for part, limb in ((HIPS, UPPER_LEGS), (CHEST, UPPER_ARMS))
    )
    turns = actor.turn[HEAD]
    head = rot.multiply(turns, rot.inverse(reference.turn[HEAD]) if reference else on_average(turns, chest))
    return {
        HIPS: hips,
        SPINE: rot.blend(hips, chest, 0.5),
        CHEST: chest,
        NECK: rot.blend(chest, head, 0.5),
        HEAD: head,
    }


def _limb(
    actor: Actor, reference: Actor | None, chain: Chain, parent: ModelRotations
) -> tuple[ModelRotations, ModelRotations]:
    """Both segments point exactly where the actor's did, twisted so that the joint bends about X."""
    upper, lower, end = chain.bones
    first, second, turns = (
        rot.unit(actor.line(upper, lower)),
        rot.unit(actor.line(lower, end)),
        actor.turn[_TWIST[chain]],
    )
    bends = rot.cross(first, second) * (1 if chain.is_leg else -1)
    hinge = in_own_axes(turns, bends, rot.length(bends) ** 2)
    # A joint that never bends shows no hinge.
    if rot.length(bends).max() < 0.25:
        if reference:
            hinge = in_own_axes(reference.turn[_TWIST[chain]], rot.rotate(hanging(reference, upper, lower), rot.X))
        else:
            hinge = in_own_axes(turns, rot.rotate(hanging(actor, upper, lower, parent), rot.X))
    # A knee that only ever bends backwards has not turned round.
    elif chain.is_leg and rot.unit(hinge) @ in_own_axes(turns, rot.rotate(parent, rot.X)) < -0.5:
        hinge = -hinge
    above = frame_of(rot.rotate(turns, rot.unit(hinge)), -first)
    return above, rot.multiply(rot.between(first, second), above)


def _end_neutral(actor: Actor, reference: Actor | None, lower: str, end: str, limb: ModelRotations) -> Quaternions:
    if reference:
        return np.asarray(rot.multiply(rot.inverse(reference.turn[end]), hanging(reference, lower, end))[0])
    return on_average(actor.turn[end], limb)


def _arm(actor: Actor, reference: Actor | None, arm: Chain, chest: ModelRotations) -> dict[str, ModelRotations]:
    upper, lower = _limb(actor, reference, arm, chest)
    turns, palm = actor.turn[arm.end], neutral_pose.palm(actor, arm)
    still = _end_neutral(actor, reference, arm.lower, arm.end, lower) if palm is None else on_average(turns, palm)
    hand = rot.multiply(turns, still)
    # It is the forearm that turns the palm over.
    twist = rot.swing_and_twist(rot.multiply(rot.inverse(lower), hand))[:, 2]
    return {
        arm.upper: upper,
        arm.lower: rot.multiply(lower, rot.about(rot.Z, twist)),
        arm.end: hand,
    }


def _leg(
    actor: Actor, reference: Actor | None, leg: Chain, hips: ModelRotations, planted: Mask, level: Signal, fps: float
) -> dict[str, ModelRotations]:
    upper, lower = _limb(actor, reference, leg, hips)
    foot = leg.end
    turns, heights = actor.turn[foot], actor.at[foot][:, 2] - level
    heights = heights - floor_under(heights, fps)
    still = _end_neutral(actor, reference, leg.lower, foot, lower)
    # The floor knows best what flat is: a planted foot under an upright shin, with its heel down.
    flat = planted & (rot.rotate(lower, rot.Z)[:, 2] > 0.8)
    if flat.any():
        flat &= heights <= np.percentile(heights[flat], 30) + 0.01
        up = in_own_axes(turns[flat], rot.Z)
        toes = in_own_axes(turns, actor.line(foot, end_of(foot)))
        sideways = rot.cross(up, toes)
        on_floor = frame_of(sideways if rot.length(sideways) > 0.05 else rot.rotate(still, rot.X), up)
        # Unless the rest pose shows that the actor was on tiptoe all along.
        if not reference or rot.unit(up) @ rot.rotate(still, rot.Z) > np.cos(np.radians(22)):
            still = on_floor
    return {leg.upper: upper, leg.lower: lower, foot: rot.multiply(turns, still)}


def _riders(actor: Actor, reference: Actor | None, known: Mapping[str, ModelRotations]) -> dict[str, ModelRotations]:
    """Collarbones and toes, which are unturned as at rest. One that never turns is left to the figure."""
    orientations = {}
    for bone, parent in zip((*COLLARBONES, *TOES), (CHEST, CHEST, *FEET)):
        if bone in actor.turn:
            turns = rot.multiply(rot.inverse(actor.turn[parent]), actor.turn[bone])
            if reference:
                unturned = rot.multiply(rot.inverse(reference.turn[bone]), reference.turn[parent])
            else:
                unturned = on_average(turns, rot.IDENTITY)
            turns = rot.multiply(turns, unturned)
            if np.abs(turns[:, 0]).min() < np.cos(UNTURNED / 2):
                orientations[bone] = rot.multiply(
                    actor.turn[parent], turns, rot.inverse(actor.turn[parent]), known[parent]
                )
    return orientations
