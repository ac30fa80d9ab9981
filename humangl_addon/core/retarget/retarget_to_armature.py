"""Puts a figure's motion on a character, with its feet on the ground and planted where the figure's were."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.humanoid import CHEST, HIPS, LEGS, TOES, UPPER_LEGS, Chain
from ..ik.foot_lock import hip_room
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Quaternions, Scalars, Signal, Vectors
from ..math.easing import ease
from ..math.signals import blurred, envelope, floor_under
from . import hip_following, skin_extents
from .character import Character, Move, Turns
from .figure_motion import BALL, Example, Footwork

# In legs a second: a foot is planted while some point of its sole is slower than this.
STILL = 0.15
# In legs: how far a foot may be moved to pin it, how far the hips may sink for it, and a miss that shows.
FURTHEST_PIN, DEEPEST_SINK, SLIP = 0.5, 0.25, 0.02
# Of a leg's length: how straight it gets, unless the figure's is straighter. Beyond this a knee snaps.
STRAIGHTEST = 0.998
RAISING_ROUNDS, UNSEEN = 8, 0.005  # legs
# Of how far the figure's foot tips: the most that a small one does.
MOST_TIPPING = 1.3
# The most that a pelvis drops to one side in a walk.
HIP_DROP = np.radians(7)
MOST_TOE_BEND, TOE_CLEARANCE = np.radians(70), 0.04  # legs


@dataclass(frozen=True)
class Imitation:
    # By joint, from the character's model space to the example's space.
    moves: dict[int, Move]
    # The frames on which a planted foot is out of the leg's reach.
    slipping: Mask


@dataclass(frozen=True)
class _Leg:
    """As it is with the figure's angles."""

    hip: Vectors
    thigh: Vectors
    shin: Vectors
    # Where its ankle should be.
    goal: Vectors
    planted: Mask

    @property
    def span(self) -> Vectors:
        return np.asarray(self.thigh + self.shin)

    @property
    def length(self) -> float:
        return float(rot.length(self.thigh[0]) + rot.length(self.shin[0]))

    @property
    def reach(self) -> Signal:
        return np.asarray(np.maximum(rot.length(self.span), STRAIGHTEST * self.length))

    def carried(self, nudge: Vectors, hold: Scalars) -> "_Leg":
        """A foot in the air goes along with the hips."""
        slack = (self.hip + nudge + self.span - self.goal) * (1, 1, 0)
        return replace(self, hip=self.hip + nudge, goal=self.goal + slack * (1 - hold))


def imitate(example: Example, character: Character, own_path: bool, floor: float) -> Imitation:
    """On the figure's own path its steps are as long as the figure's. Otherwise they fit the character's legs.

    `floor` is the height of the figure's root, which the character's body stays above.
    """
    size = character.leg / np.mean([leg.length for leg in example.legs.values()])
    travel = 1.0 if own_path else float(size)
    turns = character.turns_for(example)
    turns[HIPS] = _steadied(example, character, turns[HIPS], float(size))
    # On the figure's path there may be a slope, which a foot must lie on as the figure's does.
    for chain in () if own_path else LEGS:
        turns |= _rolled(example, character, chain, turns, float(size))
    hips = travel * np.mean([leg.hip for leg in example.legs.values()], axis=0)
    legs = {leg: _leg(example, character, leg, turns, hips, float(size), travel) for leg in LEGS}
    if not own_path:
        holds = [hip_following.hold(leg.planted, example.fps) for leg in legs.values()]
        nudge = hip_following.followed([leg.goal - leg.hip - leg.span for leg in legs.values()], holds, example.fps)
        hips, legs = hips + nudge, {chain: legs[chain].carried(nudge, hold) for chain, hold in zip(LEGS, holds)}
    for chain, leg in legs.items():
        toes, legs[chain] = _toes_clear(example, character, chain, leg, turns, travel)
        turns |= toes
    shift = _hips_shift(list(legs.values()), example.fps)
    floors = np.min([np.full(len(hips), floor), *(travel * leg.lowest for leg in example.legs.values())], axis=0)
    slipping = [
        leg.planted & (rot.length(leg.goal - leg.hip - shift) > leg.reach + SLIP * leg.length) for leg in legs.values()
    ]
    is_upright = _is_upright(example, floors / travel)
    # A thick body, or a big head, is raised by the hips while the feet stay. A knee rises by less than they do.
    for _ in range(RAISING_ROUNDS):
        bent = dict(turns)
        for chain, leg in legs.items():
            gap = leg.goal - leg.hip - shift
            bent[chain.upper], bent[chain.lower] = _bent(leg, gap, turns[chain.upper], turns[chain.lower])
        moves = character.moves(bent, hips + shift)
        if is_upright:
            break
        sunk = np.maximum(floors - character.lowest_above_ankles(moves), 0)
        if sunk.max() < UNSEEN * character.leg:
            break
        shift = shift + envelope(sunk, example.fps)[:, None] * rot.Z
    return Imitation(moves, np.any(slipping, axis=0))


def _is_upright(example: Example, floors: Signal) -> bool:
    """Throughout, so that only feet come near the floor."""
    is_standing = all((leg.hip[:, 2] - floors > 0.85 * leg.length).all() for leg in example.legs.values())
    return is_standing and bool(rot.rotate(example.orientations[CHEST], rot.Z)[:, 2].min() > 0.85)


def _steadied(example: Example, character: Character, hips: Quaternions, size: float) -> Quaternions:
    """Hips that are wide for their legs drop less to the side, or one knee would bend to make up for it."""
    left, right = (leg.hip[0] for leg in example.legs.values())
    width = rot.length(character.at(UPPER_LEGS[0]) - character.at(UPPER_LEGS[1]))
    excess = max(1 - float(size * rot.length(left - right) / width), 0)
    across = rot.rotate(hips, rot.X)
    drop = np.clip(np.arcsin(np.clip(across[:, 2], -1, 1)), -HIP_DROP, HIP_DROP)
    # The axis shrinks to nothing as the body comes to lie on its side.
    return rot.multiply(rot.exp(rot.cross(rot.Z, across) * (excess * drop)[:, None]), hips)


def _rolled(example: Example, character: Character, chain: Chain, turns: Turns, size: float) -> Turns:
    """A foot that is big for its leg tips less than the figure's, and a small one more, so the knee bends alike."""
    figure, foot = example.legs[chain], turns[chain.end]
    at_rest = dict.fromkeys(turns, rot.IDENTITY[None])
    ours = rot.length(_sole(character, chain, at_rest, size * figure.footprint)[0]).sum()
    excess = 1 - min(size * rot.length(figure.footprint).sum() / max(ours, rot.TINY), MOST_TIPPING)
    up = rot.rotate(foot, rot.Z)
    # Not for a foot that kicks, kneels or lies.
    is_walking = ease(up[:, 2], 0, 0.4) * ease((figure.hip - figure.ankle)[:, 2] / figure.length, 0.3, 0.6)
    toes = TOES[LEGS.index(chain)]
    levelled = {chain.end: rot.scaled(rot.between(up, rot.Z), excess * is_walking)}
    if toes in turns and toes in example.bones:
        levelled[toes] = rot.scaled(rot.between(rot.rotate(turns[toes], rot.Z), rot.Z), excess * is_walking)
    elif toes in turns:
        levelled[toes] = levelled[chain.end]
    return {bone: rot.multiply(back, turns[bone]) for bone, back in levelled.items()}


def _leg(
    example: Example, character: Character, chain: Chain, turns: Turns, hips: Vectors, size: float, travel: float
) -> _Leg:
    figure, (hip, knee, ankle) = example.legs[chain], map(character.at, chain.bones)
    middle = np.mean([character.at(bone) for bone in UPPER_LEGS], axis=0)
    socket = hips + rot.rotate(turns[HIPS], hip - middle)
    thigh, shin = rot.rotate(turns[chain.upper], knee - hip), rot.rotate(turns[chain.lower], ankle - knee)
    sole = _sole(character, chain, turns, size * figure.footprint)
    goal = socket + thigh + shin + (travel - size) * (figure.ankle - figure.hip)
    # Each foot is as high as the figure's, so that it needs to know nothing of stairs.
    skin = skin_extents.lowest(character.outline_of(chain.end, without=TOES[LEGS.index(chain)]), turns[chain.end])
    goal[:, 2] = travel * figure.lowest - np.minimum(sole[..., 2].min(1), skin)
    pin, planted = _pin(figure, goal[:, None] + sole, travel, example.fps)
    furthest = FURTHEST_PIN * character.leg
    goal[:, :2] += pin * (furthest / np.maximum(rot.length(pin), furthest))[:, None]
    return _Leg(socket, thigh, shin, goal, planted)


def _toes_clear(
    example: Example, character: Character, chain: Chain, leg: _Leg, turns: Turns, travel: float
) -> tuple[Turns, _Leg]:
    """Long toes bend up rather than go into the ground. Where that is not enough, the foot is raised."""
    toes, own = TOES[LEGS.index(chain)], travel * example.legs[chain].lowest
    if toes not in turns:
        return {}, leg
    skin = character.outline_of(toes)
    if (length := -skin[:, 1].min()) <= 0:
        return {}, leg
    under_both = floor_under(travel * np.min([each.lowest for each in example.legs.values()], axis=0), example.fps)
    slack = np.maximum(own - under_both - TOE_CLEARANCE * leg.length, 0)
    ground = own - slack * (1 - hip_following.hold(leg.planted, example.fps)[:, 0])
    above = (leg.goal + rot.rotate(turns[chain.end], character.at(toes) - character.at(chain.end)))[:, 2] - ground
    room, pitch = (above - character.at(toes)[2]) / length, np.arctan2(*rot.to_matrix(turns[toes])[:, 2, 1:].T)
    excess = np.clip(pitch - np.arcsin(np.clip(room, 0, 1)), 0, MOST_TOE_BEND) * ease(room, 1.5, 1)
    bent = rot.multiply(turns[toes], rot.about(rot.X, -excess))
    sunk = np.maximum(-above - skin_extents.lowest(skin, bent), 0)
    return {toes: bent}, replace(leg, goal=leg.goal + sunk[:, None] * rot.Z)


def _sole(character: Character, chain: Chain, turns: Turns, usual: ModelVectors) -> Vectors:
    """(frames, 3, 3): from the ankle to the heel, the ball and the tip. The toes show the foot's size, if any."""
    ankle, toes = character.at(chain.end), TOES[LEGS.index(chain)]
    heel, ball, tip = usual * (1, 1, 0) - ankle[2] * rot.Z
    if toes not in turns:
        return np.stack([rot.rotate(turns[chain.end], point) for point in (heel, ball, tip)], axis=1)
    joint = character.at(toes) - ankle
    ahead = joint * (1, 1, 0)
    heel, ball, tip = (ahead * share - ankle[2] * rot.Z for share in (heel[1] / min(ball[1], -rot.TINY), 1, 1 / BALL))
    bend = rot.rotate(turns[chain.end], joint)
    front = [bend + rot.rotate(turns[toes], point - joint) for point in (ball, tip)]
    return np.stack([rot.rotate(turns[chain.end], heel), *front], axis=1)


def _pin(figure: Footwork, sole: Vectors, travel: float, fps: float) -> tuple[Vectors, Mask]:
    """The level shift by which the point that bears the weight slides no more than the figure's, and when one does."""
    count = len(sole)
    if count == 1:
        return np.zeros((1, 2)), np.ones(1, bool)
    theirs = np.diff(figure.sole, axis=0)
    speeds = rot.length(theirs) * fps / figure.length
    held = speeds.min(1) < STILL
    planted = np.r_[held, False] | np.r_[False, held]
    if not held.any():
        return np.zeros((count, 2)), planted
    weights = 1 / (speeds**2 + (STILL / 20) ** 2)
    slides = (weights[:, None] @ (np.diff(sole, axis=0) - travel * theirs))[:, 0, :2] / weights.sum(1, keepdims=True)
    offsets = -np.cumsum(np.r_[np.zeros((1, 2)), slides * held[:, None]], axis=0)
    # Each step lands where it moves the foot least.
    steps, frames = np.cumsum(np.r_[True, ~held]), np.arange(count)
    means = [np.bincount(steps, column) / np.maximum(np.bincount(steps), 1) for column in offsets.T]
    columns = [
        np.interp(frames, frames[planted], (each - mean[steps])[planted]) for each, mean in zip(offsets.T, means)
    ]
    return np.stack(columns, axis=-1), planted


def _hips_shift(legs: list[_Leg], fps: float) -> Vectors:
    """The hips go to where the knees bend as the figure's do, and sink where a leg would be too short."""
    rises, weights = [], []
    for leg in legs:
        gap, distance = leg.goal - leg.hip, rot.length(leg.span)
        room = hip_room(leg.hip, leg.goal, distance, leg.span[:, 2] / 2)
        upright = ease(-leg.span[:, 2] / np.maximum(distance, rot.TINY), 0.5, 0.8)
        rises.append(upright * room + (1 - upright) * (gap[:, 2] - leg.span[:, 2]))
        # The straighter a knee is, the more a small change of length bends it.
        weights.append((0.1 + blurred(leg.planted.astype(float), fps)) / (1.01 - distance / leg.length))
    rise = np.average(rises, axis=0, weights=weights)
    sinks = []
    for leg in legs:
        sinks.append(np.clip(rise - hip_room(leg.hip, leg.goal, leg.reach), 0, DEEPEST_SINK * leg.length) * leg.planted)
    return np.asarray((rise - envelope(np.max(sinks, axis=0), fps))[:, None] * rot.Z)


def _bent(leg: _Leg, gap: Vectors, upper: Quaternions, lower: Quaternions) -> tuple[Quaternions, Quaternions]:
    """The turns that put the ankle `gap` from the hip, or as near as it can get."""
    thigh, shin, line = rot.length(leg.thigh), rot.length(leg.shin), rot.unit(leg.span)
    # A straight leg shows no side to bend to.
    side = leg.thigh + rot.rotate(upper, -rot.Y) * 0.03 * leg.length
    side = rot.rotate(rot.between(line, gap), rot.unit(side - line * rot.dot(side, line)[:, None]))
    distance = np.clip(rot.length(gap), np.abs(thigh - shin) + 1e-9, leg.reach)
    along = (thigh**2 - shin**2 + distance**2) / (2 * distance)
    knee = rot.unit(gap) * along[:, None] + side * np.sqrt(np.maximum(thigh**2 - along**2, 0))[:, None]
    return (
        rot.multiply(rot.between(leg.thigh, knee), upper),
        rot.multiply(rot.between(leg.shin, rot.unit(gap) * distance[:, None] - knee), lower),
    )
