"""Puts an actor's motion on one figure, with its feet on the floor and planted where the actor's were."""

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
from ..ik.hip_height_refitting import UNSEEN
from ..ik.leg_ik import Foot, Leg, legs_of
from ..ik.two_bone_ik import Limb, arms
from ..math import rotations as rot
from ..math.arrays import Mask, ModelMatrices, ModelRotations, ModelVectors, Signal
from ..math.easing import ease
from ..math.signals import blurred, bridged, envelope
from . import hip_following
from .actor_motion import ActorMotion

# In legs: how far a foot that is not planted stays off the floor, so that it does not scrape.
CLEARANCE = 0.004
# In legs: how far a foot may be moved to pin it, and the heights between which it stops being pulled down.
FURTHEST_PIN, HOVER = 0.15, (0.03, 0.06)
# A planted foot that is tilted by less than the first lies flat. From the second it is as the actor's was.
FLAT, TILTED = np.radians(5), np.radians(16)
# How far the heel and the toes rise in a walk.
HEEL_UP, TOES_UP = np.radians(60), np.radians(18)
# It tips only as far as lifts its ankle this many times as high as the actor's, or its toes would dig in.
RISE_MARGIN = 1.6
MOST_GIVE = 0.08  # in legs
SHIN_ROUNDS = 2
# Any body follows these bones, and the others only if it has them.
USUAL = REQUIRED | {CHEST, NECK}


@dataclass(frozen=True)
class _PlacedLimb:
    """Where a leg's joints and the corners of its foot are."""

    leg: Leg
    hip: ModelVectors
    ankle: ModelVectors
    corners: ModelVectors

    @classmethod
    def of(cls, leg: Leg, joints: dict[str, ModelMatrices]) -> "_PlacedLimb":
        limb = leg.limb
        corners = limb.skeleton.undersides({part: joints[part] for part in limb.extremity})
        return cls(
            leg,
            joints[limb.upper][:, :3, 3],
            joints[limb.lower][:, :3] @ (*limb.tip, 1),
            corners,
        )

    def moved(self, by: ModelVectors) -> "_PlacedLimb":
        return _PlacedLimb(self.leg, self.hip + by, self.ankle + by, self.corners + by[:, None])


def fit(motion: ActorMotion, skeleton: Skeleton, start: ModelVectors, heading: float, travels: bool) -> Pose:
    legs = dict(zip(LEGS, legs_of(skeleton)))
    world = {bone: turns for bone, turns in motion.orientations.items() if bone in USUAL or bone in skeleton.body.parts}
    for side, toes in zip(LEGS, TOES):
        world[side.end] = _tipped(motion, legs[side])
        for bone in world.keys() & {side.end, toes}:
            world[bone] = _flattened(world[bone], motion.contacts.down[side], motion.fps)
    pose = pose_defaults.posed(skeleton.body, from_orientations(world))
    pose = pose.moved(motion.hips * np.mean([leg.length for leg in legs.values()]))
    # From here on the body only shifts, so its joints are placed once.
    joints = skeleton.joints(pose)
    depths = skeleton.depths(joints)
    shift = _grounding(motion, skeleton.body, depths, legs)[:, None] * rot.Z
    placed = {side: _PlacedLimb.of(leg, joints).moved(shift) for side, leg in legs.items()}
    ankles = {side: _planted_ankles(motion, side, limb_at) for side, limb_at in placed.items()}
    holds = {side: hip_following.hold(motion.contacts.planted[side], motion.fps) for side in legs}
    nudge = hip_following.followed(
        [ankles[side] - placed[side].ankle for side in legs], list(holds.values()), motion.fps
    )
    nudge[:, 2] -= _sink(motion, placed, ankles, nudge)
    pose = pose.moved(shift + nudge)
    for side, leg in legs.items():
        # A foot in the air goes along with the hips.
        ankles[side] += (placed[side].ankle + nudge - ankles[side]) * (1, 1, 0) * (1 - holds[side])
        pose = leg.limb.placed(pose, ankles[side])
    raised = _with_shins_clear(pose, [leg.limb for leg in legs.values()], list(ankles.values()))
    pose, nudge = raised, nudge + raised.shift - pose.shift

    # A hand that would go through the floor is lifted by bending the elbow.
    for arm in arms(skeleton):
        sunk = np.maximum(-_deepest(depths, arm.extremity) - (shift + nudge)[:, 2], 0)
        if sunk.any():
            pose = arm.placed(pose, arm.position(pose) + sunk[:, None] * rot.Z)

    moved = (pose.shift - pose.shift[0]) * (travels, travels, 0) + pose.shift * rot.Z
    return replace(pose.turned(heading), shift=rot.rotate(rot.about(rot.Z, heading), moved) + start * (1, 1, 0))


def _deepest(depths: Mapping[str, Signal], parts: Iterable[str]) -> Signal:
    return np.asarray(np.min([depths[part] for part in parts], axis=0))


def _tipped(motion: ActorMotion, leg: Leg) -> ModelRotations:
    """A foot that is big for its leg lifts the ankle by tipping a little, where the figure's must tip more."""
    side = leg.limb.chain
    feet = motion.orientations[side.end]
    if motion.foot_size == 1:
        return feet
    pitch, tipped = np.arctan2(*rot.to_matrix(feet)[:, 2, 1:].T), np.zeros(len(feet))
    for most in (-TOES_UP, HEEL_UP):
        pitches = np.linspace(0, most, 16)
        heights = leg.ankle(Foot(np.zeros(3), np.zeros(()), pitches, np.zeros(())))[:, 2]
        enough = np.interp(
            RISE_MARGIN * motion.contacts.rises[side] * leg.length, heights - heights[0], np.abs(pitches)
        )
        own = np.maximum(pitch * np.sign(most), 0)
        tipped += np.sign(most) * np.clip(enough, own, own * motion.foot_size)
    # Not for one that kicks, kneels or lies.
    is_walking = ease(rot.rotate(motion.orientations[side.upper], rot.Z)[:, 2], 0.3, 0.6)
    return rot.multiply(feet, rot.about(rot.X, (tipped - pitch) * is_walking))


def _flattened(feet: ModelRotations, planted: Mask, fps: float) -> ModelRotations:
    to_flat = rot.between(rot.rotate(feet, rot.Z), rot.Z)
    share = (1 - ease(rot.length(rot.log(to_flat)), FLAT, TILTED)) * envelope(planted.astype(float), fps)
    return rot.multiply(rot.scaled(to_flat, share), feet)


def _grounding(motion: ActorMotion, body: Body, depths: dict[str, Signal], legs: dict[Chain, Leg]) -> Signal:
    """The rise that keeps the body as far off the ground as the actor was, with the feet that are down on it."""
    contacts, length = motion.contacts, legs[LEGS[0]].length
    weights = np.array([contacts.down[side] for side in legs])
    soles = np.array(
        [_deepest(depths, leg.limb.extremity) - contacts.levels[side] * length for side, leg in legs.items()]
    )
    floor = blurred(_deepest(depths, body.parts) - contacts.lowest * length, motion.fps)
    lower = np.where(weights, soles, soles.max(0)).min(0)
    weights = weights * (1 - ease((soles - lower) / length, *HOVER))
    gaps = ((soles - floor) * weights).sum(0) / np.maximum(weights.sum(0), rot.TINY)
    floor = floor + blurred(bridged(gaps, weights.sum(0) > 0, motion.fps), motion.fps)
    upper = _deepest(depths, body.all_but(body.branch(*LOWER_LEGS, *HANDS)))
    # A leg can give a little to stay above the floor, but more would change its shape.
    sunk = np.maximum(floor - upper, floor - soles.min(0) - MOST_GIVE * length)
    return np.asarray(envelope(np.maximum(sunk, 0), motion.fps) - floor)


def _planted_ankles(motion: ActorMotion, side: Chain, limb_at: _PlacedLimb) -> ModelVectors:
    """Where the ankle must be for a planted foot to roll on the floor and never slide."""
    contacts, leg, corners = motion.contacts, limb_at.leg, limb_at.corners
    planted, down = contacts.planted[side], contacts.down[side]
    heights = np.asfortranarray(corners[..., 2] - contacts.levels[side][:, None] * leg.length)
    sole = heights.min(axis=-1)
    # The point that bears the weight: the lowest edge or, on a flat foot, wherever the actor turned.
    frontness = (leg.corners[:, 1].max() - leg.corners[:, 1]) / max(float(np.ptp(leg.corners[:, 1])), rot.TINY)
    toe = 0.25 + 0.6 * contacts.on_toe[side][:, None]
    weights = np.exp((sole[:, None] - heights) / (0.002 * leg.length)) * (
        frontness * toe + (1 - frontness) * (1 - toe) + 1e-6
    )
    weights = weights[1:] + weights[:-1]
    slides = (weights[:, None] @ np.diff(corners, axis=0))[:, 0] / weights.sum(1, keepdims=True)
    offsets = -np.cumsum(np.concatenate([np.zeros((1, 3)), slides]), axis=0)
    # Each step lands where it moves the foot least.
    steps = np.cumsum(~planted)
    counts = np.maximum(np.bincount(steps, planted), 1)
    for axis in (0, 1):
        offsets[:, axis] -= (np.bincount(steps, offsets[:, axis] * planted) / counts)[steps]
    # However slowly the actor glides, the figure must go along in the end.
    offsets *= np.minimum(FURTHEST_PIN * leg.length / np.maximum(rot.length(offsets[:, :2]), rot.TINY), 1)[:, None]
    # A foot that is held still above the floor stays there.
    offsets[:, 2] = -sole * (1 - ease(sole / leg.length, *HOVER))
    offsets = np.stack([bridged(*each, motion.fps) for each in zip(offsets.T, (planted, planted, down))], axis=-1)
    offsets[:, 2] = np.maximum(offsets[:, 2], CLEARANCE * leg.length * ~down - sole)
    return np.asarray(limb_at.ankle + offsets)


def _sink(
    motion: ActorMotion, placed: dict[Chain, _PlacedLimb], ankles: dict[Chain, ModelVectors], nudge: ModelVectors
) -> Signal:
    """How far the hips go down where a leg would be too short."""
    sinks = []
    for side, limb_at in placed.items():
        drop = -hip_room(limb_at.hip + nudge, ankles[side], limb_at.leg.length)
        sinks.append(np.clip(drop, 0, 0.1 * limb_at.leg.length) * motion.contacts.down[side])
    return envelope(np.max(sinks, axis=0), motion.fps)


def _with_shins_clear(pose: Pose, legs: Sequence[Limb], ankles: Sequence[ModelVectors]) -> Pose:
    """The edge of a shin can dig in beside a foot that is on the floor, or that is not there to keep it level."""
    skeleton, shins = legs[0].skeleton, [leg.lower for leg in legs]
    if skeleton.lowest(pose, shins).min() > -UNSEEN:
        return pose
    for _ in range(SHIN_ROUNDS if legs[0].has_end else 0):
        sunk = np.maximum([-skeleton.lowest(pose, [shin]) for shin in shins], 0)
        # The lower end is raised: a knee by the hips, and otherwise the ankle.
        kneels = np.array([skeleton.joint(pose, shin)[:, 2, 3] < at[:, 2] for shin, at in zip(shins, ankles)])
        pose = pose.moved((sunk * kneels).max(0)[:, None] * rot.Z)
        ankles = [ankle + lift[:, None] * rot.Z for ankle, lift in zip(ankles, sunk * ~kneels)]
        for leg, ankle in zip(legs, ankles):
            pose = leg.placed(pose, ankle)
    return pose.moved(np.maximum(-skeleton.lowest(pose, shins), 0)[:, None] * rot.Z)
