"""Works out what the actor did, in terms that fit any figure."""

from dataclasses import dataclass

import numpy as np

from ..body.humanoid import ARMS, CHAINS, CHEST, HEAD, HIPS, LEGS, NECK, SPINE, TOES, UPPER_ARMS, UPPER_LEGS, Chain
from ..math import rotations as rot
from ..math.arrays import Mask, ModelRotations, ModelVectors, Quaternions, Signal, WorldRotations, WorldVectors
from ..math.headings import heading_by_left
from ..math.signals import floor_under
from . import neutral
from .capture import Capture, Frames
from .extremities import toe_of
from .matching import PARTS
from .neutral import Actor, frame_of, hanging, in_own_axes, on_average
from .rig_map import RigMap

# In legs a second. A foot is planted from when it is slower than the first, if it gets slower than the second.
SLOW, STILL = 0.4, 0.25
# A foot that creeps further than this, in legs, is moving slowly: there it is planted only below CREEP.
WANDER, CREEP = 0.09, 0.07
STOOP, HIP_SWING = np.radians(12), np.radians(10)
NEAR_THE_FLOOR = 0.14  # in legs
# The actor's joints that are followed besides the matched ones. A twist bone may carry the turn that points an elbow.
_TOE = dict(zip(LEGS, TOES))
_TWIST = {chain: f"above {chain.lower}" for chain in CHAINS}


@dataclass(frozen=True)
class ActorMotion:
    """Z is up, the actor starts over the origin facing −Y, and lengths are in legs."""

    fps: float
    # By humanoid bone.
    orientations: dict[str, ModelRotations]
    hips: ModelVectors
    # For each leg: the frames on which the foot is planted, and how much it is on its toe, not its heel.
    planted: dict[Chain, Mask]
    on_toe: dict[Chain, Signal]
    skipped_calibration: bool


def frame_count(capture: Capture, fps: float) -> int:
    return round((capture.frame_count - 1) * capture.frame_time * fps) + 1


def analyse(capture: Capture, rig_map: RigMap, fps: float, up_name: str | None = None) -> ActorMotion:
    matched = rig_map.joints
    joints = {part: matched[part] for part in PARTS}
    for leg in LEGS:
        toe = toe_of(capture, matched[leg.end])
        joints[_TOE[leg]] = matched[leg.end] if toe is None else toe
    joints |= {_TWIST[chain]: max(capture.parents[matched[chain.lower]], 0) for chain in CHAINS}

    def named(frames: Frames) -> Actor:
        return Actor(*(dict(zip(joints, values.swapaxes(0, 1))) for values in (frames.positions, frames.rotations)))

    def sampled(frames: Signal) -> Actor:
        return named(capture.sample(frames, list(joints.values())))

    calibration = _calibration_frames(sampled(np.arange(min(capture.frame_count, 16), dtype=float)))
    step = 1 / (fps * capture.frame_time)
    # Files round their frame time, and 0.033333 means 30 frames a second.
    frames = np.arange(frame_count(capture, fps)) * (round(step) if abs(step - round(step)) < 2e-5 * step else step)
    actor = sampled(np.maximum(frames, calibration))
    rest = named(
        Frames(*(values[:, list(joints.values())] for values in (capture.rest.positions, capture.rest.rotations)))
    )
    candidates = [sampled(np.zeros(1)), rest] if calibration else [rest]
    reference, rest_up = next(
        ((turned, neutral.nearest_axis(pose.trunk[0])) for pose in candidates if (turned := neutral.standing(pose))),
        (None, None),
    )

    up = neutral.UP_AXES[up_name] if up_name else neutral.up_axis(actor, rest_up)
    actor = actor.seen_from(_starting_frame(actor, up, fps), 1 / actor.leg)

    orientations = _trunk(actor, reference)
    planted, on_toe = _contacts(actor, fps)
    for arm, leg in zip(ARMS, LEGS):
        orientations |= _arm(actor, reference, arm, orientations[CHEST])
        orientations |= _leg(actor, reference, leg, orientations[HIPS], planted[leg], fps)
    hips = actor.middle(UPPER_LEGS)
    return ActorMotion(fps, orientations, hips - hips[0] * (1, 1, 0), planted, on_toe, calibration > 0)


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
    steps = np.max([rot.length(np.diff(points, axis=0)) for points in opening.at.values()], axis=0) / opening.leg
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
    above = frame_of(rot.rotate(turns, rot.unit(hinge)), -first)
    return above, rot.multiply(rot.between(first, second), above)


def _end_neutral(actor: Actor, reference: Actor | None, lower: str, end: str, limb: ModelRotations) -> Quaternions:
    if reference:
        return np.asarray(rot.multiply(rot.inverse(reference.turn[end]), hanging(reference, lower, end))[0])
    return on_average(actor.turn[end], limb)


def _arm(actor: Actor, reference: Actor | None, arm: Chain, chest: ModelRotations) -> dict[str, ModelRotations]:
    upper, lower = _limb(actor, reference, arm, chest)
    hand = rot.multiply(actor.turn[arm.end], _end_neutral(actor, reference, arm.lower, arm.end, lower))
    # It is the forearm that turns the palm over.
    twist = rot.swing_and_twist(rot.multiply(rot.inverse(lower), hand))[:, 2]
    return {
        arm.upper: upper,
        arm.lower: rot.multiply(lower, rot.about(rot.Z, twist)),
        arm.end: hand,
    }


def _leg(
    actor: Actor, reference: Actor | None, leg: Chain, hips: ModelRotations, planted: Mask, fps: float
) -> dict[str, ModelRotations]:
    upper, lower = _limb(actor, reference, leg, hips)
    foot = leg.end
    turns, heights = actor.turn[foot], actor.at[foot][:, 2]
    heights = heights - floor_under(heights, fps)
    still = _end_neutral(actor, reference, leg.lower, foot, lower)
    # The floor knows best what flat is: a planted foot under an upright shin, with its heel down.
    flat = planted & (rot.rotate(lower, rot.Z)[:, 2] > 0.8)
    if flat.any():
        flat &= heights <= np.percentile(heights[flat], 30) + 0.01
        up = in_own_axes(turns[flat], rot.Z)
        toes = in_own_axes(turns, actor.line(foot, _TOE[leg]))
        sideways = rot.cross(up, toes)
        level = frame_of(sideways if rot.length(sideways) > 0.05 else rot.rotate(still, rot.X), up)
        # Unless the rest pose shows that the actor was on tiptoe all along.
        if not reference or rot.unit(up) @ rot.rotate(still, rot.Z) > np.cos(np.radians(22)):
            still = level
    return {leg.upper: upper, leg.lower: lower, foot: rot.multiply(turns, still)}


def _contacts(actor: Actor, fps: float) -> tuple[dict[Chain, Mask], dict[Chain, Signal]]:
    planted, on_toe = {}, {}
    floor = floor_under(np.min([points[:, 2] for points in actor.at.values()], axis=0), fps)
    for leg in LEGS:
        heel, toe = (_speeds(actor.at[bone], fps) for bone in (leg.end, _TOE[leg]))
        is_low = np.minimum(actor.at[leg.end][:, 2], actor.at[_TOE[leg]][:, 2]) < floor + NEAR_THE_FLOOR
        slow = is_low & (np.minimum(heel, toe) < SLOW)
        runs = np.cumsum(~slow)
        planted[leg] = slow & np.isin(runs, runs[slow & (np.minimum(heel, toe) < STILL)])
        moves = [np.diff(actor.at[bone], axis=0, prepend=actor.at[bone][:1]) for bone in (leg.end, _TOE[leg])]
        creep = np.where((heel < toe)[:, None], *moves) * (slow & np.roll(slow, 1))[:, None]
        wanders = rot.length(np.stack([np.bincount(runs, column) for column in creep.T], axis=-1)) > WANDER
        planted[leg] &= ~wanders[runs] | (np.minimum(heel, toe) < CREEP)
        on_toe[leg] = heel**2 / (heel**2 + toe**2 + 0.1**2)
    return planted, on_toe


def _speeds(points: ModelVectors, fps: float) -> Signal:
    """Over about a twentieth of a second, before or after each frame, whichever is the slower."""
    gap, frames = max(round(fps / 20), 1), np.arange(len(points))
    both = [np.clip(frames + step, 0, len(points) - 1) for step in (-gap, gap)]
    speeds = [
        np.where(o == frames, np.inf, rot.length(points[o] - points) * fps / np.maximum(abs(o - frames), 1))
        for o in both
    ]
    return np.nan_to_num(np.minimum(*speeds), posinf=0)
