"""Puts an actor's motion on one figure, with its feet on the floor and planted where the actor's were."""

from dataclasses import dataclass

import numpy as np

from ..body.bodies import ADULT
from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Array
from ..math.continuity import Clip
from ..math.easing import ease
from ..math.signals import blurred, bridged, envelope, floor_under
from ..motion.footing import Leg, legs_of
from ..pose import stored_poses
from ..pose.skeleton import Pose, Skeleton
from ..pose.two_bone_ik import Limb
from .actor_motion import ActorMotion
from .neutral import SIDES

# In legs: how far a foot that is not planted stays off the floor, so that it does not scrape.
CLEARANCE = 0.004
# In legs: how far a foot may be moved to pin it, and the heights between which it stops being pulled down.
FURTHEST_PIN, HOVER = 0.15, (0.03, 0.06)
# A planted foot that is tilted by less than the first lies flat. From the second it is as the actor's was.
FLAT, TILTED = np.radians(5), np.radians(16)


@dataclass(frozen=True)
class _Chain:
    """Where a leg's joints and the corners of its foot are. An arm fits it too."""

    leg: Leg
    hip: Array
    knee: Array
    ankle: Array
    corners: Array

    @classmethod
    def of(cls, leg: Leg, joints: dict[str, Array]) -> "_Chain":
        limb = leg.limb
        corners = cube.corners_of(joints[limb.last] @ limb.skeleton.boxes[limb.last])
        return cls(
            leg,
            joints[limb.upper][:, :3, 3],
            joints[limb.lower][:, :3, 3],
            joints[limb.lower][:, :3] @ (*limb.tip, 1),
            corners,
        )

    def moved(self, by: Array) -> "_Chain":
        return _Chain(self.leg, self.hip + by, self.knee + by, self.ankle + by, self.corners + by[:, None])


def fit(study: ActorMotion, skeleton: Skeleton, start: Array, heading: float, travels: bool) -> Clip:
    legs = dict(zip(SIDES, legs_of(skeleton)))
    world = dict(study.orientations)
    for side in SIDES:
        world[f"{side}Foot"] = _flattened(world[f"{side}Foot"], study.planted[side], study.fps)
    local = {
        n: rot.multiply(rot.inverse(world[p.parent]), world[n]) if p.parent else world[n]
        for n, p in ADULT.parts.items()
    }
    pose = Pose(
        stored_poses.for_body(skeleton.body, local), study.hips * np.mean([leg.length for leg in legs.values()])
    )

    # From here on the body only shifts, so its joints are placed once.
    joints = skeleton.joints(pose)
    depths = skeleton.depths(joints)
    shift = _grounding(study, depths, legs)[:, None] * rot.Z
    chains = {side: _Chain.of(leg, joints).moved(shift) for side, leg in legs.items()}
    ankles = {side: _planted_ankles(study, side, chain) for side, chain in chains.items()}
    nudge = _nudge(study, chains, ankles)
    pose = pose.moved(shift + nudge)
    for side, chain in chains.items():
        pose = pose.changed(_bent_to(chain.moved(nudge), pose, ankles[side]))
    # With no foot to keep level, a shin tips as its knee bends, and its edge would dig in.
    if shins := [leg.limb.last for leg in legs.values() if not leg.limb.has_end]:
        lift = np.maximum(-skeleton.lowest(pose, shins), 0)[:, None] * rot.Z
        pose, nudge = pose.moved(lift), nudge + lift

    # A hand that would go through the floor is lifted by bending the elbow.
    for arm in (Limb(skeleton, f"{side}Hand") for side in SIDES):
        sunk = np.maximum(-depths[arm.last] - (shift + nudge)[:, 2], 0)
        if sunk.any():
            chain = _Chain.of(Leg(arm), joints).moved(shift + nudge)
            pose = pose.changed(_bent_to(chain, pose, chain.ankle + sunk[:, None] * rot.Z))

    top, turn = skeleton.body.top, rot.about(rot.Z, heading)
    moved = (pose.shift - pose.shift[0]) * (travels, travels, 0) + pose.shift * rot.Z
    rotations = pose.rotations | {top: rot.multiply(turn, pose.rotations[top])}
    return Clip(rotations, {top: rot.rotate(turn, moved) + start * (1, 1, 0)})


def _flattened(feet: Array, planted: Array, fps: float) -> Array:
    to_flat = rot.between(rot.rotate(feet, rot.Z), rot.Z)
    share = (1 - ease(rot.length(rot.log(to_flat)), FLAT, TILTED)) * envelope(planted.astype(float), fps)
    return rot.multiply(rot.scaled(to_flat, share), feet)


def _grounding(study: ActorMotion, depths: dict[str, Array], legs: dict[str, Leg]) -> Array:
    """The rise that puts planted feet on the floor, and nothing else under it."""
    weights = np.array([study.planted[side] for side in legs])
    soles = np.array([depths[leg.limb.last] for leg in legs.values()])
    floor = blurred(floor_under(np.min(list(depths.values()), axis=0), study.fps), study.fps)
    lower = np.where(weights, soles, soles.max(0)).min(0)
    weights = weights * (1 - ease((soles - lower) / legs["left"].length, *HOVER))
    gaps = ((soles - floor) * weights).sum(0) / np.maximum(weights.sum(0), rot.TINY)
    floor = floor + blurred(bridged(gaps, weights.sum(0) > 0, study.fps), study.fps)
    upper = np.min([depth for name, depth in depths.items() if not name.endswith(("Foot", "LowerLeg", "Hand"))], axis=0)
    return np.asarray(envelope(np.maximum(floor - upper, 0), study.fps) - floor)


def _planted_ankles(study: ActorMotion, side: str, chain: _Chain) -> Array:
    """Where the ankle must be for a planted foot to roll on the floor and never slide."""
    planted, leg, corners = study.planted[side], chain.leg, chain.corners
    heights = np.asfortranarray(corners[..., 2])
    sole = heights.min(axis=-1)
    # The point that bears the weight: the lowest edge or, on a flat foot, wherever the actor turned.
    frontness = (leg.corners[:, 1].max() - leg.corners[:, 1]) / max(float(np.ptp(leg.corners[:, 1])), rot.TINY)
    toe = 0.25 + 0.6 * study.on_toe[side][:, None]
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
    offsets = np.stack([bridged(column, planted, study.fps) for column in offsets.T], axis=-1)
    offsets[:, 2] = np.maximum(offsets[:, 2], CLEARANCE * leg.length * ~planted - sole)
    return np.asarray(chain.ankle + offsets)


def _nudge(study: ActorMotion, chains: dict[str, _Chain], ankles: dict[str, Array]) -> Array:
    """The hips follow what both feet were moved by, and sink where a leg would be too short."""
    shared = np.mean([ankles[side] - chain.ankle for side, chain in chains.items()], axis=0)
    nudge = np.stack([blurred(column, study.fps) for column in (shared * (1, 1, 0)).T], axis=-1)
    sinks = []
    for side, chain in chains.items():
        gap, length = chain.hip + nudge - ankles[side], chain.leg.length
        tallest = np.sqrt(np.maximum(length**2 - rot.length(gap[:, :2]) ** 2, 0))
        sinks.append(np.clip(gap[:, 2] - tallest, 0, 0.1 * length) * study.planted[side])
    return np.asarray(nudge - envelope(np.max(sinks, axis=0), study.fps)[:, None] * rot.Z)


def _bent_to(chain: _Chain, pose: Pose, ankles: Array) -> dict[str, Array]:
    """Unlike `Limb.solve`, this keeps whatever the actor's knee did out of its plane."""
    leg, hip, knee, ankle = chain.leg, chain.hip, chain.knee, chain.ankle
    limb, skeleton = leg.limb, leg.limb.skeleton
    upper, lower, last = (skeleton.orientation(pose, name) for name in (limb.upper, limb.lower, limb.last))
    thigh, shin, line = rot.length(knee - hip), rot.length(ankle - knee), rot.unit(ankle - hip)
    # A straight limb shows no side to bend to: a knee goes forwards, and an elbow back.
    side = knee - hip + rot.rotate(upper, rot.Y if limb.end.endswith("Hand") else -rot.Y) * 0.03 * leg.length
    side = rot.rotate(rot.between(line, ankles - hip), rot.unit(side - line * rot.dot(side, line)[:, None]))
    distance = np.clip(rot.length(ankles - hip), np.abs(thigh - shin) + 1e-9, thigh + shin)
    along = (thigh**2 - shin**2 + distance**2) / (2 * distance)
    bent = hip + rot.unit(ankles - hip) * along[:, None] + side * np.sqrt(np.maximum(thigh**2 - along**2, 0))[:, None]
    upper = rot.multiply(rot.between(knee - hip, bent - hip), upper)
    lower = rot.multiply(rot.between(ankle - knee, ankles - bent), lower)
    return {
        limb.last: rot.multiply(rot.inverse(lower), last),
        limb.upper: rot.multiply(
            rot.inverse(skeleton.orientation(pose, skeleton.body.parts[limb.upper].parent)), upper
        ),
        limb.lower: rot.multiply(rot.inverse(upper), lower),
    }
