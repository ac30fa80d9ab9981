"""Retargets a figure's motion to a character, with its feet on the ground and planted where the figure's were."""

from dataclasses import dataclass, replace

import numpy as np

from ..body.humanoid import CHEST, HIPS, LEGS, TOES, UPPER_LEGS, Chain
from ..ik.foot_lock import hip_room
from ..math import rotations as rot
from ..math.arrays import Mask, ModelVectors, Quaternions, Scalars, Signal, Vectors
from ..math.easing import ease
from ..math.signals import blurred, envelope, estimate_floor
from . import hip_following, skin_extents
from .character import Character, RigidTransform, Turns
from .figure_motion import BALL_OF_FOOT, FigureMotion, LegMotion

# A foot is planted while some point of its sole is slower than this.
PLANTED_SPEED = 0.15  # leg lengths per second
# Points of the sole that are slower than this bear about equal weight.
PIVOT_SPEED = PLANTED_SPEED / 20  # leg lengths per second
MAX_LOCK_OFFSET = 0.5  # leg lengths that a foot may be moved to lock it in place
MAX_HIP_SINK = 0.25  # leg lengths that the hips may sink so that a leg reaches its foot
VISIBLE_SLIP = 0.02  # leg lengths; the user is warned of a foot that misses by more
# A straighter knee pops, so a leg extends further only if the figure's does.
MAX_EXTENSION = 0.998  # share of the leg's length
KNEE_FORWARD_BIAS = 0.03  # leg lengths; it gives a straight leg a side to bend to
SWING_LEG_WEIGHT = 0.1  # a leg's say in the hips' height, to which planting adds 1
FULL_EXTENSION = 1.01  # share of the leg's length; it is above 1 so that a straight leg's weight stays finite
UPRIGHT_LEG_RANGE = (0.5, 0.8)  # cosine of the leg's lean

MAX_RAISING_ITERATIONS = 8
FLOOR_TOLERANCE = 0.005  # leg lengths that the body may sink into the floor
MIN_STANDING_HIP_HEIGHT = 0.85  # leg lengths
MIN_UPRIGHT_CHEST = 0.85  # cosine of the chest's lean
MAX_HIP_DROP = np.radians(7)  # radians that a pelvis tilts to one side in a walk

# A figure gradually counts as seated over these two ranges.
SEATED_THIGH_RANGE = (0.85, 0.45)  # cosine of the lean of the more upright thigh
SEATED_TRUNK_RANGE = (0.2, 0.6)  # cosine of the pelvis's lean

MAX_FOOT_ROLL_SCALE = 1.3  # how many times further than the figure's foot a small foot may roll
# A foot gradually counts as walking over these two ranges.
WALKING_SOLE_RANGE = (0, 0.4)  # cosine of the sole's tilt
WALKING_HIP_RANGE = (0.3, 0.6)  # leg lengths from the ankle up to the hip
MAX_TOE_BEND = np.radians(70)  # radians
TOE_CLEARANCE = 0.04  # leg lengths that swinging toes stay above the ground
TOE_BEND_FADE = (1.5, 1)  # toe lengths above the ground, over which the bend fades in


@dataclass(frozen=True)
class CharacterMotion:
    # For each joint, the transform from the character's model space to the space of the figure's motion.
    moves: dict[int, RigidTransform]
    # The frames on which a planted foot is out of the leg's reach.
    slipping: Mask


@dataclass(frozen=True)
class _LegState:
    """One of the character's legs, posed with the figure's angles, before IK."""

    hip: Vectors
    thigh: Vectors
    shin: Vectors
    # Where the ankle should be.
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
        return np.asarray(np.maximum(rot.length(self.span), MAX_EXTENSION * self.length))

    def shifted(self, hip_shift: Vectors, hold: Scalars) -> "_LegState":
        """Shifts the hip. A foot in the air follows it horizontally, and a planted foot keeps its goal."""
        slack = (self.hip + hip_shift + self.span - self.goal) * (1, 1, 0)
        return replace(self, hip=self.hip + hip_shift, goal=self.goal + slack * (1 - hold))


def retarget_motion(motion: FigureMotion, character: Character, own_path: bool, floor: float) -> CharacterMotion:
    """Returns the transforms that make the character copy the figure.

    With `own_path` the character follows the figure's path, with steps of the same length. Otherwise the steps are
    scaled to its legs. `floor` is the height of the figure's root, which the character's body stays above.
    """
    size_ratio = character.leg / np.mean([leg.length for leg in motion.legs.values()])
    travel_scale = 1.0 if own_path else float(size_ratio)
    turns = character.turns_for(motion.orientations, motion.bones)
    turns[HIPS] = _reduce_hip_drop(motion, character, turns[HIPS], float(size_ratio))
    # The figure's own path may be on a slope, where the foot must tilt exactly as the figure's does.
    for chain in () if own_path else LEGS:
        turns |= _scale_foot_roll(motion, character, chain, turns, float(size_ratio))
    hips = travel_scale * np.mean([leg.hip for leg in motion.legs.values()], axis=0)
    legs = {leg: _pose_leg(motion, character, leg, turns, hips, float(size_ratio), travel_scale) for leg in LEGS}
    if not own_path:
        holds = [hip_following.plant_weight(leg.planted, motion.fps) for leg in legs.values()]
        hip_shift = hip_following.hip_shift([leg.goal - leg.hip - leg.span for leg in legs.values()], holds, motion.fps)
        hips, legs = hips + hip_shift, {chain: legs[chain].shifted(hip_shift, hold) for chain, hold in zip(LEGS, holds)}
    for chain, leg in legs.items():
        toes, legs[chain] = _keep_toes_clear(motion, character, chain, leg, turns, travel_scale)
        turns |= toes
    shift = _vertical_hip_shift(list(legs.values()), motion.fps)
    if own_path and character.skin:
        shift = _onto_the_seat(motion, character, turns, hips, shift)
    floors = np.min([np.full(len(hips), floor), *(travel_scale * leg.lowest for leg in motion.legs.values())], axis=0)
    slipping = [
        leg.planted & (rot.length(leg.goal - leg.hip - shift) > leg.reach + VISIBLE_SLIP * leg.length)
        for leg in legs.values()
    ]
    is_upright = _is_upright(motion, floors / travel_scale)
    # If a thick body or a big head is in the floor, the hips rise while the feet stay. This is repeated, because a knee
    # rises less than the hips do.
    for _ in range(MAX_RAISING_ITERATIONS):
        bent = dict(turns)
        for chain, leg in legs.items():
            gap = leg.goal - leg.hip - shift
            bent[chain.upper], bent[chain.lower] = _solve_leg_ik(leg, gap, turns[chain.upper], turns[chain.lower])
        moves = character.moves(bent, hips + shift)
        if is_upright:
            break
        sunk = np.maximum(floors - character.lowest_above_ankles(moves), 0)
        if sunk.max() < FLOOR_TOLERANCE * character.leg:
            break
        shift = shift + envelope(sunk, motion.fps)[:, None] * rot.Z
    return CharacterMotion(moves, np.any(slipping, axis=0))


def _onto_the_seat(motion: FigureMotion, character: Character, turns: Turns, hips: Vectors, shift: Vectors) -> Vectors:
    """Changes the vertical shift while the figure sits, so that the character's skin rests on the same seat."""
    thigh_leans = np.max([rot.rotate(motion.orientations[thigh], rot.Z)[:, 2] for thigh in UPPER_LEGS], axis=0)
    trunk_leans = rot.rotate(motion.orientations[HIPS], rot.Z)[:, 2]
    is_seated = ease(thigh_leans, *SEATED_THIGH_RANGE) * ease(trunk_leans, *SEATED_TRUNK_RANGE)
    depths = np.maximum(-skin_extents.lowest(character.seat_outline, turns[HIPS]), character.thigh_depth)
    return np.asarray(shift + (is_seated * (motion.seat + depths - (hips + shift)[:, 2]))[:, None] * rot.Z)


def _is_upright(motion: FigureMotion, floors: Signal) -> bool:
    """Returns whether the figure stands upright on every frame, so that only its feet come near the floor."""
    is_standing = all(
        (leg.hip[:, 2] - floors > MIN_STANDING_HIP_HEIGHT * leg.length).all() for leg in motion.legs.values()
    )
    return is_standing and bool(rot.rotate(motion.orientations[CHEST], rot.Z)[:, 2].min() > MIN_UPRIGHT_CHEST)


def _reduce_hip_drop(motion: FigureMotion, character: Character, hips: Quaternions, size_ratio: float) -> Quaternions:
    """Reduces the sideways tilt of hips that are wide for their legs. Otherwise one knee would bend to absorb it."""
    left, right = (leg.hip[0] for leg in motion.legs.values())
    width = rot.length(character.rest_position(UPPER_LEGS[0]) - character.rest_position(UPPER_LEGS[1]))
    excess = max(1 - float(size_ratio * rot.length(left - right) / width), 0)
    across = rot.rotate(hips, rot.X)
    drop = np.clip(np.arcsin(np.clip(across[:, 2], -1, 1)), -MAX_HIP_DROP, MAX_HIP_DROP)
    # The axis shrinks to nothing as the body comes to lie on its side.
    return rot.multiply(rot.exp(rot.cross(rot.Z, across) * (excess * drop)[:, None]), hips)


def _scale_foot_roll(
    motion: FigureMotion, character: Character, chain: Chain, turns: Turns, size_ratio: float
) -> Turns:
    """Scales the foot's roll so that the knee bends as the figure's does: a big foot rolls less, a small one more."""
    figure, foot = motion.legs[chain], turns[chain.end]
    at_rest = dict.fromkeys(turns, rot.IDENTITY[None])
    foot_size = rot.length(_sole_points(character, chain, at_rest, size_ratio * figure.footprint)[0]).sum()
    excess = 1 - min(size_ratio * rot.length(figure.footprint).sum() / max(foot_size, rot.TINY), MAX_FOOT_ROLL_SCALE)
    up = rot.rotate(foot, rot.Z)
    # The roll is unchanged for a foot that kicks, kneels or lies.
    hip_height = (figure.hip - figure.ankle)[:, 2] / figure.length
    is_walking = ease(up[:, 2], *WALKING_SOLE_RANGE) * ease(hip_height, *WALKING_HIP_RANGE)
    toes = TOES[LEGS.index(chain)]
    levelled = {chain.end: rot.scaled(rot.between(up, rot.Z), excess * is_walking)}
    if toes in turns and toes in motion.bones:
        levelled[toes] = rot.scaled(rot.between(rot.rotate(turns[toes], rot.Z), rot.Z), excess * is_walking)
    elif toes in turns:
        levelled[toes] = levelled[chain.end]
    return {bone: rot.multiply(back, turns[bone]) for bone, back in levelled.items()}


def _pose_leg(
    motion: FigureMotion,
    character: Character,
    chain: Chain,
    turns: Turns,
    hips: Vectors,
    size_ratio: float,
    travel_scale: float,
) -> _LegState:
    """Poses a leg with the figure's angles, and finds the ankle's goal with the foot locked while it is planted."""
    figure, (hip, knee, ankle) = motion.legs[chain], map(character.rest_position, chain.bones)
    socket = hips + rot.rotate(turns[HIPS], hip - character.between_hips)
    thigh, shin = rot.rotate(turns[chain.upper], knee - hip), rot.rotate(turns[chain.lower], ankle - knee)
    sole = _sole_points(character, chain, turns, size_ratio * figure.footprint)
    goal = socket + thigh + shin + (travel_scale - size_ratio) * (figure.ankle - figure.hip)
    # Each foot is as high as the figure's, so stairs need no special handling.
    skin = skin_extents.lowest(character.outline_of(chain.end, without=TOES[LEGS.index(chain)]), turns[chain.end])
    goal[:, 2] = travel_scale * figure.lowest - np.minimum(sole[..., 2].min(1), skin)
    lock_offset, planted = _foot_lock(figure, goal[:, None] + sole, travel_scale, motion.fps)
    max_offset = MAX_LOCK_OFFSET * character.leg
    goal[:, :2] += lock_offset * (max_offset / np.maximum(rot.length(lock_offset), max_offset))[:, None]
    return _LegState(socket, thigh, shin, goal, planted)


def _keep_toes_clear(
    motion: FigureMotion, character: Character, chain: Chain, leg: _LegState, turns: Turns, travel_scale: float
) -> tuple[Turns, _LegState]:
    """Bends long toes up to keep them out of the ground. Where that is not enough, it raises the foot."""
    toes, foot_height = TOES[LEGS.index(chain)], travel_scale * motion.legs[chain].lowest
    if toes not in turns:
        return {}, leg
    skin = character.outline_of(toes)
    if (length := -skin[:, 1].min()) <= 0:
        return {}, leg
    under_both = estimate_floor(
        travel_scale * np.min([each.lowest for each in motion.legs.values()], axis=0), motion.fps
    )
    slack = np.maximum(foot_height - under_both - TOE_CLEARANCE * leg.length, 0)
    ground = foot_height - slack * (1 - hip_following.plant_weight(leg.planted, motion.fps)[:, 0])
    ankle_to_toes = character.rest_position(toes) - character.rest_position(chain.end)
    toe_joint = leg.goal + rot.rotate(turns[chain.end], ankle_to_toes)
    toe_height = toe_joint[:, 2] - ground
    # The room under the toes, in toe lengths, is the sine of the steepest pitch that keeps them out of the ground.
    room = (toe_height - character.rest_position(toes)[2]) / length
    pitch = np.arctan2(*rot.to_matrix(turns[toes])[:, 2, 1:].T)
    excess = np.clip(pitch - np.arcsin(np.clip(room, 0, 1)), 0, MAX_TOE_BEND) * ease(room, *TOE_BEND_FADE)
    bent = rot.multiply(turns[toes], rot.about(rot.X, -excess))
    sunk = np.maximum(-toe_height - skin_extents.lowest(skin, bent), 0)
    return {toes: bent}, replace(leg, goal=leg.goal + sunk[:, None] * rot.Z)


def _sole_points(character: Character, chain: Chain, turns: Turns, footprint: ModelVectors) -> Vectors:
    """Returns the offsets from the ankle to the heel, the ball and the toe tip. The shape is (frames, 3, 3).

    The toe joint gives the foot's size. A foot that has none uses `footprint`.
    """
    ankle, toes = character.rest_position(chain.end), TOES[LEGS.index(chain)]
    heel, ball, tip = footprint * (1, 1, 0) - ankle[2] * rot.Z
    if toes not in turns:
        return np.stack([rot.rotate(turns[chain.end], point) for point in (heel, ball, tip)], axis=1)
    joint = character.rest_position(toes) - ankle
    ahead = joint * (1, 1, 0)
    heel, ball, tip = (
        ahead * share - ankle[2] * rot.Z for share in (heel[1] / min(ball[1], -rot.TINY), 1, 1 / BALL_OF_FOOT)
    )
    toe_joint = rot.rotate(turns[chain.end], joint)
    front = [toe_joint + rot.rotate(turns[toes], point - joint) for point in (ball, tip)]
    return np.stack([rot.rotate(turns[chain.end], heel), *front], axis=1)


def _foot_lock(figure: LegMotion, sole: Vectors, travel_scale: float, fps: float) -> tuple[Vectors, Mask]:
    """Returns the horizontal offset that locks the foot, and the frames on which the foot is planted.

    With this offset, the point of the sole that bears the weight slides no more than the figure's does.
    """
    count = len(sole)
    if count == 1:
        return np.zeros((1, 2)), np.ones(1, bool)
    figure_moves = np.diff(figure.sole, axis=0)
    speeds = rot.length(figure_moves) * fps / figure.length
    held = speeds.min(1) < PLANTED_SPEED
    planted = np.r_[held, False] | np.r_[False, held]
    if not held.any():
        return np.zeros((count, 2)), planted
    weights = 1 / (speeds**2 + PIVOT_SPEED**2)
    extra_moves = np.diff(sole, axis=0) - travel_scale * figure_moves
    slides = (weights[:, None] @ extra_moves)[:, 0, :2] / weights.sum(1, keepdims=True)
    offsets = -np.cumsum(np.r_[np.zeros((1, 2)), slides * held[:, None]], axis=0)
    # Each step's mean offset is removed, so that the lock moves the foot as little as possible.
    steps, frames = np.cumsum(np.r_[True, ~held]), np.arange(count)
    means = [np.bincount(steps, column) / np.maximum(np.bincount(steps), 1) for column in offsets.T]
    columns = [
        np.interp(frames, frames[planted], (each - mean[steps])[planted]) for each, mean in zip(offsets.T, means)
    ]
    return np.stack(columns, axis=-1), planted


def _vertical_hip_shift(legs: list[_LegState], fps: float) -> Vectors:
    """Returns the vertical shift that makes the knees bend as the figure's do. It is lower where a leg is too short."""
    rises, weights = [], []
    for leg in legs:
        gap, distance = leg.goal - leg.hip, rot.length(leg.span)
        room = hip_room(leg.hip, leg.goal, distance, leg.span[:, 2] / 2)
        upright = ease(-leg.span[:, 2] / np.maximum(distance, rot.TINY), *UPRIGHT_LEG_RANGE)
        rises.append(upright * room + (1 - upright) * (gap[:, 2] - leg.span[:, 2]))
        # The straighter a knee is, the more a small change of length bends it.
        support = SWING_LEG_WEIGHT + blurred(leg.planted.astype(float), fps)
        weights.append(support / (FULL_EXTENSION - distance / leg.length))
    rise = np.average(rises, axis=0, weights=weights)
    sinks = []
    for leg in legs:
        sinks.append(np.clip(rise - hip_room(leg.hip, leg.goal, leg.reach), 0, MAX_HIP_SINK * leg.length) * leg.planted)
    return np.asarray((rise - envelope(np.max(sinks, axis=0), fps))[:, None] * rot.Z)


def _solve_leg_ik(
    leg: _LegState, gap: Vectors, upper: Quaternions, lower: Quaternions
) -> tuple[Quaternions, Quaternions]:
    """Solves two-bone IK: returns the rotations that put the ankle at `gap` from the hip, or as near as it gets."""
    thigh, shin, line = rot.length(leg.thigh), rot.length(leg.shin), rot.unit(leg.span)
    # A straight leg has no side to bend to, so the knee is biased forwards.
    side = leg.thigh + rot.rotate(upper, -rot.Y) * KNEE_FORWARD_BIAS * leg.length
    side = rot.rotate(rot.between(line, gap), rot.unit(side - line * rot.dot(side, line)[:, None]))
    distance = np.clip(rot.length(gap), np.abs(thigh - shin) + 1e-9, leg.reach)
    along = (thigh**2 - shin**2 + distance**2) / (2 * distance)
    knee = rot.unit(gap) * along[:, None] + side * np.sqrt(np.maximum(thigh**2 - along**2, 0))[:, None]
    return (
        rot.multiply(rot.between(leg.thigh, knee), upper),
        rot.multiply(rot.between(leg.shin, rot.unit(gap) * distance[:, None] - knee), lower),
    )
