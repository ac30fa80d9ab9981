"""Retargets an actor's motion to one figure, with its feet on the floor and planted where the actor's were."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..anim import pose_defaults
from ..anim.humanoid_poses import from_orientations
from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import CHEST, HANDS, LEGS, LOWER_LEGS, NECK, REQUIRED, TOES, Chain
from ..ik.foot_lock import hip_room
from ..ik.hip_height_refitting import MIN_VISIBLE_GAP
from ..ik.leg_ik import Foot, Leg, legs_of
from ..ik.two_bone_ik import Limb, arms
from ..math import rotations as rot
from ..math.arrays import Mask, ModelMatrices, ModelRotations, ModelVectors, Signal
from ..math.easing import ease
from ..math.signals import blurred, envelope, fill_gaps
from . import hip_following
from .actor_motion import ActorMotion

SWING_CLEARANCE = 0.004  # leg lengths that a foot in the air stays above the floor, so that it does not scrape
MAX_LOCK_OFFSET = 0.15  # leg lengths that a foot may be moved to lock it in place
HOVER_RANGE = (0.03, 0.06)  # leg lengths above the floor, over which a still foot stops being pulled down
MAX_HIP_SINK = 0.1  # leg lengths that the hips may sink so that a leg reaches its foot
MAX_LEG_COMPRESSION = 0.08  # leg lengths that a foot may be pushed up to stay above the floor
SHIN_ITERATIONS = 2

# These weigh the corners of a foot, to find the point that bears the weight.
CONTACT_FALLOFF = 0.002  # leg lengths of height over which a corner's weight falls by a factor of e
MIN_TOE_SHARE = 0.25  # share of the weight on the front of the foot while the actor is on the heel
EXTRA_TOE_SHARE = 0.6  # share that is added while the actor is on the toes

FLAT_TILT = np.radians(5)  # radians; a planted foot with less tilt is laid flat
KEPT_TILT = np.radians(16)  # radians; a foot with more tilt keeps the actor's

# These add foot roll for an actor with big feet.
MAX_HEEL_UP = np.radians(60)  # radians that the heel rises in a walk
MAX_TOES_UP = np.radians(18)  # radians that the toes rise in a walk
ROLL_SAMPLES = 16  # angles at which the ankle's height is measured
# More roll than this would push the toes into the floor.
MAX_ANKLE_RISE = 1.6  # times the rise of the actor's ankle
WALKING_THIGH_RANGE = (0.3, 0.6)  # cosine of the thigh's lean, over which a leg gradually counts as walking

# Every body follows these bones. It follows the others only if it has them.
ALWAYS_FOLLOWED = REQUIRED | {CHEST, NECK}


@dataclass(frozen=True)
class _LegPositions:
    """The positions of a leg's hip, its ankle and the corners of its foot, on each frame."""

    leg: Leg
    hip: ModelVectors
    ankle: ModelVectors
    corners: ModelVectors

    @classmethod
    def of(cls, leg: Leg, joints: dict[str, ModelMatrices]) -> "_LegPositions":
        limb = leg.limb
        corners = limb.skeleton.undersides({part: joints[part] for part in limb.extremity})
        return cls(
            leg,
            joints[limb.upper][:, :3, 3],
            joints[limb.lower][:, :3] @ (*limb.tip, 1),
            corners,
        )

    def moved(self, by: ModelVectors) -> "_LegPositions":
        return _LegPositions(self.leg, self.hip + by, self.ankle + by, self.corners + by[:, None])


def fit(motion: ActorMotion, skeleton: Skeleton, start: ModelVectors, heading: float, travels: bool) -> Pose:
    """Returns the motion as a clip for this skeleton, which starts at `start` with this heading.

    If `travels` is false, the clip plays in place.
    """
    legs = dict(zip(LEGS, legs_of(skeleton)))
    world = {
        bone: turns
        for bone, turns in motion.orientations.items()
        if bone in ALWAYS_FOLLOWED or bone in skeleton.body.parts
    }
    for side, toes in zip(LEGS, TOES):
        world[side.end] = _with_foot_roll(motion, legs[side])
        for bone in world.keys() & {side.end, toes}:
            world[bone] = _flattened(world[bone], motion.contacts.down[side], motion.fps)
    pose = pose_defaults.posed(skeleton.body, from_orientations(world))
    pose = pose.moved(motion.hips * np.mean([leg.length for leg in legs.values()]))
    # From here on the body only shifts, so its joints are placed once.
    joints = skeleton.joints(pose)
    depths = skeleton.depths(joints)
    shift = _ground_shift(motion, skeleton.body, depths, legs)[:, None] * rot.Z
    placed = {side: _LegPositions.of(leg, joints).moved(shift) for side, leg in legs.items()}
    ankles = {side: _locked_ankles(motion, side, positions) for side, positions in placed.items()}
    holds = {side: hip_following.plant_weight(motion.contacts.planted[side], motion.fps) for side in legs}
    hip_shift = hip_following.hip_shift(
        [ankles[side] - placed[side].ankle for side in legs], list(holds.values()), motion.fps
    )
    hip_shift[:, 2] -= _hip_sink(motion, placed, ankles, hip_shift)
    pose = pose.moved(shift + hip_shift)
    for side, leg in legs.items():
        # A foot in the air goes along with the hips.
        ankles[side] += (placed[side].ankle + hip_shift - ankles[side]) * (1, 1, 0) * (1 - holds[side])
        pose = leg.limb.placed(pose, ankles[side])
    raised = _with_shins_clear(pose, [leg.limb for leg in legs.values()], list(ankles.values()))
    pose, hip_shift = raised, hip_shift + raised.shift - pose.shift

    # A hand that would go through the floor is lifted by bending the elbow.
    for arm in arms(skeleton):
        sunk = np.maximum(-_lowest_height(depths, arm.extremity) - (shift + hip_shift)[:, 2], 0)
        if sunk.any():
            pose = arm.placed(pose, arm.position(pose) + sunk[:, None] * rot.Z)

    moved = (pose.shift - pose.shift[0]) * (travels, travels, 0) + pose.shift * rot.Z
    return replace(pose.turned(heading), shift=rot.rotate(rot.about(rot.Z, heading), moved) + start * (1, 1, 0))


def _lowest_height(depths: Mapping[str, Signal], parts: Iterable[str]) -> Signal:
    return np.asarray(np.min([depths[part] for part in parts], axis=0))


def _with_foot_roll(motion: ActorMotion, leg: Leg) -> ModelRotations:
    """Returns the foot's orientations, with more roll if the actor's feet are big.

    A foot that is big for its leg lifts the ankle with little roll. The figure's must roll more to lift it as far.
    """
    side = leg.limb.chain
    feet = motion.orientations[side.end]
    if motion.foot_size == 1:
        return feet
    pitch, tipped = np.arctan2(*rot.to_matrix(feet)[:, 2, 1:].T), np.zeros(len(feet))
    for max_pitch in (-MAX_TOES_UP, MAX_HEEL_UP):
        pitches = np.linspace(0, max_pitch, ROLL_SAMPLES)
        heights = leg.ankle(Foot(np.zeros(3), np.zeros(()), pitches, np.zeros(())))[:, 2]
        needed_pitch = np.interp(
            MAX_ANKLE_RISE * motion.contacts.rises[side] * leg.length, heights - heights[0], np.abs(pitches)
        )
        actor_pitch = np.maximum(pitch * np.sign(max_pitch), 0)
        tipped += np.sign(max_pitch) * np.clip(needed_pitch, actor_pitch, actor_pitch * motion.foot_size)
    # The roll is unchanged for a foot that kicks, kneels or lies.
    is_walking = ease(rot.rotate(motion.orientations[side.upper], rot.Z)[:, 2], *WALKING_THIGH_RANGE)
    return rot.multiply(feet, rot.about(rot.X, (tipped - pitch) * is_walking))


def _flattened(feet: ModelRotations, planted: Mask, fps: float) -> ModelRotations:
    """Lays a foot flat while it is planted and nearly flat already."""
    to_flat = rot.between(rot.rotate(feet, rot.Z), rot.Z)
    share = (1 - ease(rot.length(rot.log(to_flat)), FLAT_TILT, KEPT_TILT)) * envelope(planted.astype(float), fps)
    return rot.multiply(rot.scaled(to_flat, share), feet)


def _ground_shift(motion: ActorMotion, body: Body, depths: dict[str, Signal], legs: dict[Chain, Leg]) -> Signal:
    """Returns the vertical shift that keeps the body as high as the actor was, with its grounded feet on the ground."""
    contacts, length = motion.contacts, legs[LEGS[0]].length
    weights = np.array([contacts.down[side] for side in legs])
    soles = np.array(
        [_lowest_height(depths, leg.limb.extremity) - contacts.levels[side] * length for side, leg in legs.items()]
    )
    floor = blurred(_lowest_height(depths, body.parts) - contacts.lowest * length, motion.fps)
    lower = np.where(weights, soles, soles.max(0)).min(0)
    weights = weights * (1 - ease((soles - lower) / length, *HOVER_RANGE))
    gaps = ((soles - floor) * weights).sum(0) / np.maximum(weights.sum(0), rot.TINY)
    floor = floor + blurred(fill_gaps(gaps, weights.sum(0) > 0, motion.fps), motion.fps)
    upper = _lowest_height(depths, body.all_but(body.branch(*LOWER_LEGS, *HANDS)))
    # A leg can bend a little to keep its foot above the floor. More would change the pose, so the body rises.
    sunk = np.maximum(floor - upper, floor - soles.min(0) - MAX_LEG_COMPRESSION * length)
    return np.asarray(envelope(np.maximum(sunk, 0), motion.fps) - floor)


def _locked_ankles(motion: ActorMotion, side: Chain, positions: _LegPositions) -> ModelVectors:
    """Locks the foot: returns the ankle positions at which a planted foot rolls on the floor and does not slide."""
    contacts, leg, corners = motion.contacts, positions.leg, positions.corners
    planted, down = contacts.planted[side], contacts.down[side]
    heights = np.asfortranarray(corners[..., 2] - contacts.levels[side][:, None] * leg.length)
    sole = heights.min(axis=-1)
    # The weight is on the lowest edge of the foot. On a flat foot it is on the end that the actor pivoted on.
    frontness = (leg.corners[:, 1].max() - leg.corners[:, 1]) / max(float(np.ptp(leg.corners[:, 1])), rot.TINY)
    toe_share = MIN_TOE_SHARE + EXTRA_TOE_SHARE * contacts.on_toe[side][:, None]
    lowness = np.exp((sole[:, None] - heights) / (CONTACT_FALLOFF * leg.length))
    weights = lowness * (frontness * toe_share + (1 - frontness) * (1 - toe_share) + 1e-6)
    weights = weights[1:] + weights[:-1]
    slides = (weights[:, None] @ np.diff(corners, axis=0))[:, 0] / weights.sum(1, keepdims=True)
    offsets = -np.cumsum(np.concatenate([np.zeros((1, 3)), slides]), axis=0)
    # Each step's mean offset is removed, so that the lock moves the foot as little as possible.
    steps = np.cumsum(~planted)
    counts = np.maximum(np.bincount(steps, planted), 1)
    for axis in (0, 1):
        offsets[:, axis] -= (np.bincount(steps, offsets[:, axis] * planted) / counts)[steps]
    # The offset is limited, so that the figure follows an actor who slides slowly for a long way.
    offsets *= np.minimum(MAX_LOCK_OFFSET * leg.length / np.maximum(rot.length(offsets[:, :2]), rot.TINY), 1)[:, None]
    # A foot that is held still above the floor stays there.
    offsets[:, 2] = -sole * (1 - ease(sole / leg.length, *HOVER_RANGE))
    offsets = np.stack([fill_gaps(*each, motion.fps) for each in zip(offsets.T, (planted, planted, down))], axis=-1)
    offsets[:, 2] = np.maximum(offsets[:, 2], SWING_CLEARANCE * leg.length * ~down - sole)
    return np.asarray(positions.ankle + offsets)


def _hip_sink(
    motion: ActorMotion, placed: dict[Chain, _LegPositions], ankles: dict[Chain, ModelVectors], hip_shift: ModelVectors
) -> Signal:
    """Returns how far the hips must go down on the frames where a leg is too short to reach its foot."""
    sinks = []
    for side, positions in placed.items():
        drop = -hip_room(positions.hip + hip_shift, ankles[side], positions.leg.length)
        sinks.append(np.clip(drop, 0, MAX_HIP_SINK * positions.leg.length) * motion.contacts.down[side])
    return envelope(np.max(sinks, axis=0), motion.fps)


def _with_shins_clear(pose: Pose, legs: Sequence[Limb], ankles: Sequence[ModelVectors]) -> Pose:
    """Lifts the shins out of the floor.

    A shin's edge can go into the floor beside a planted foot, or when the figure has no feet.
    """
    skeleton, shins = legs[0].skeleton, [leg.lower for leg in legs]
    if skeleton.lowest(pose, shins).min() > -MIN_VISIBLE_GAP:
        return pose
    for _ in range(SHIN_ITERATIONS if legs[0].has_end else 0):
        sunk = np.maximum([-skeleton.lowest(pose, [shin]) for shin in shins], 0)
        # The shin's lower end is raised. If that is the knee the hips rise, and otherwise the ankle does.
        kneels = np.array([skeleton.joint(pose, shin)[:, 2, 3] < at[:, 2] for shin, at in zip(shins, ankles)])
        pose = pose.moved((sunk * kneels).max(0)[:, None] * rot.Z)
        ankles = [ankle + lift[:, None] * rot.Z for ankle, lift in zip(ankles, sunk * ~kneels)]
        for leg, ankle in zip(legs, ankles):
            pose = leg.placed(pose, ankle)
    return pose.moved(np.maximum(-skeleton.lowest(pose, shins), 0)[:, None] * rot.Z)
