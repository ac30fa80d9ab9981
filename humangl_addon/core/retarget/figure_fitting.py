"""Gives a figure the joint positions and the thickness of a character, so that the character can follow it rigidly.

The character is measured in the figure's rest pose: upright, with straight legs and with its arms hanging.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..anim.skeleton import Skeleton
from ..body.body import Body
from ..body.humanoid import ARMS, CHEST, COLLARBONES, HEAD, HIPS, LEGS, NECK, PARENTS, SPINE, TOES, UPPER_ARMS, Chain
from ..body.proportions import RestPlacement, Shape
from ..math import rotations as rot
from ..math.arrays import ModelMatrices, ModelVectors
from ..math.channels import compose, transform_points
from ..pose.pose_groups.in_between_poses import SEATED
from ..world import boxes
from ..world.boxes import Boxes
from .character import Character

MIN_BOX_SIZE = 0.002  # character heights
# A part that has less skin than this keeps the shape that the body's table gives it.
MIN_SKIN_POINTS = 4
# The figure's chest takes the character's spine from the joint that is nearest to this height.
CHEST_HEIGHT = 0.58  # share of the way from the hips to the shoulders
# A collarbone that the character lacks gets this length, so that turning it does not move the arm.
MISSING_COLLARBONE_LENGTH = 0.01  # share of the arm's distance from the midline
# A foot that cannot bend rolls over this last part of its sole.
RIGID_TOE_LENGTH = 0.04  # foot lengths
# The figure's rounded heel and pelvis are made to touch down when the character's do, at these tilts.
HEEL_STRIKE = np.radians(18)
SEATED_TILT = np.radians(-SEATED[HIPS][0])
# Moving the bottom of the pelvis also changes its rounding, so that fit is repeated.
SEAT_ITERATIONS = 3


@dataclass(frozen=True)
class FigureFit:
    height: float
    places: dict[str, RestPlacement]
    # The part that each of the character's joints follows. Joints outside the body, such as a root, have none.
    parts: dict[int, str]
    # For each joint that must be driven, the matrix from the character's model space at rest to its part's space.
    to_part: dict[int, ModelMatrices]


def fit(character: Character, body: Body) -> FigureFit:
    neutral = _NeutralCharacter(character, body)
    standard = Skeleton.of_shape(body, Shape(1.0))
    scale = character.leg / sum(float(rot.length(standard.offset(part))) for part in _leg_parts_below_thigh(body))
    joints, bounds = dict[str, ModelVectors](), dict[str, Boxes]()
    for part in body.table:
        name, part_scale = part.name, neutral.hand_scale(part.name, standard) or scale
        usual_joint = joints[part.parent] + part_scale * standard.offset(name) if part.parent else np.zeros(3)
        joints[name] = neutral.joints.get(name, usual_joint)
        usual_box = part_scale * transform_points(standard.box(name), np.array([(-0.5,) * 3, (0.5,) * 3]))
        skin = neutral.skin.get(name, ())
        bounds[name] = boxes.around(np.array(skin)) if len(skin) >= MIN_SKIN_POINTS else joints[name] + usual_box
    for _ in range(SEAT_ITERATIONS):
        skin_below = _skin_below_part(body, body.top, neutral, bounds[body.top], SEATED_TILT)
        bounds[body.top][0, 2] -= skin_below / np.cos(SEATED_TILT)
    for arm in ARMS:
        _share_mitten(body, arm, neutral, joints, bounds)
    for leg, toes in zip(LEGS, TOES):
        _fit_sole(body, leg, toes, neutral, joints, bounds)
    places = {
        name: RestPlacement(
            joints[name] - (joints[part.parent] if part.parent else 0),
            bounds[name].mean(0) - joints[name],
            np.maximum(np.ptp(bounds[name], axis=0), MIN_BOX_SIZE * character.height),
        )
        for name, part in body.parts.items()
    }
    to_part = {
        joint: compose(-joints[neutral.parts[joint]], rot.IDENTITY, np.ones(3)) @ matrix
        for joint, matrix in neutral.matrices.items()
        if joint in neutral.parts
    }
    return FigureFit(float(bounds[body.part_for(HEAD)][1, 2]), places, neutral.parts, to_part)


def _leg_parts_below_thigh(body: Body) -> tuple[str, str]:
    """Their offsets add up to the leg's length. A body with no feet has a shin as long as its thigh."""
    return LEGS[0].lower, body.part_for(LEGS[0].end)


class _NeutralCharacter:
    """The character in the figure's rest pose, with its soles at height zero."""

    def __init__(self, character: Character, body: Body) -> None:
        self._character, self._body = character, body
        figure_bones = frozenset(bone for part in body.table for bone in part.bones)
        turns = character.turns_for(dict.fromkeys(PARENTS, rot.IDENTITY[None]), figure_bones)
        moves = character.moves(turns, character.between_hips[None])
        # Each driven joint has the matrix that takes it and its skin from rest to this pose.
        self.matrices = {
            joint: compose(move.apply(np.zeros(3)), move.turn, np.ones(3))[0] for joint, move in moves.items()
        }
        owners = self._bones_by_joint(set(turns))
        carried = {joint: owners[carrier] for joint, carrier in character.carriers_of_loose_joints(owners).items()}
        followed = owners | carried
        lineages = map(character.skeleton.lineage, range(len(character.points)))
        nearest = [next((above for above in lineage if above in followed), None) for lineage in lineages]
        self.parts = {joint: body.part_for(followed[above]) for joint, above in enumerate(nearest) if above is not None}

        ankle_rises = [
            self._position(character.rig.joints[leg.end])[2] - character.rest_position(leg.end)[2] for leg in LEGS
        ]
        for matrix in self.matrices.values():
            matrix[2, 3] -= min(ankle_rises)
        skins = defaultdict(list)
        for joint in character.skin.keys() & self.parts.keys():
            skins[self.parts[joint]].append(transform_points(self._matrix(joint), character.body_skin(joint)))
        self.skin = {part: np.vstack(groups) for part, groups in skins.items()}
        self.joints = self._joint_positions(owners)

    def hand_scale(self, part: str, standard: Skeleton) -> float | None:
        """Returns the size of the character's hand over the standard one, if the part is in a hand that has skin."""
        for hand in (arm.end for arm in ARMS):
            branch = self._body.branch(hand)
            if part in branch and (skins := [self.skin[each] for each in branch if len(self.skin.get(each, ()))]):
                length = self.joints[hand][2] - np.vstack(skins)[:, 2].min()
                usual = standard.joint(standard.rest(), hand)[2, 3] - standard.lowest(standard.rest(), branch)
                return float(length / usual) if length > 0 else None
        return None

    def _bones_by_joint(self, driven_bones: set[str]) -> dict[int, str]:
        """Returns the humanoid bone that each matched joint follows, and each joint of the spine and the neck."""
        character, joints = self._character, self._character.rig.joints
        owners: dict[int, str] = {}
        for bone in (bone for bone in PARENTS if bone in driven_bones and bone in joints):
            if bone not in TOES or self._has_toes(bone):
                owners.setdefault(joints[bone], bone)
        spine = [*character.joints_between(HIPS, CHEST), joints[CHEST]]
        wanted = np.interp(CHEST_HEIGHT, (0, 1), (character.between_hips[2], character.rest_position(UPPER_ARMS[0])[2]))
        first_of_chest = 1 + int(np.abs(character.points[spine[1:], 2] - wanted).argmin()) if spine[1:] else 0
        for place, joint in enumerate(spine):
            owners.setdefault(joint, SPINE if place < first_of_chest else CHEST)
        for joint in character.joints_between(CHEST, HEAD):
            owners.setdefault(joint, NECK)
        return owners

    def _has_toes(self, toes: str) -> bool:
        """The joint after a foot may be a heel, or a marker that moves no skin."""
        character, foot = self._character, LEGS[TOES.index(toes)].end
        is_ahead = character.rest_position(toes)[1] < character.rest_position(foot)[1]
        has_skin = not character.skin or any(
            map(character.skin.__contains__, character.branch(character.rig.joints[toes]))
        )
        return bool(is_ahead and has_skin)

    def _joint_positions(self, owners: dict[int, str]) -> dict[str, ModelVectors]:
        """A trunk joint that the character lacks goes to the next joint, so that turning it pulls nothing apart."""
        rig, found = self._character.rig, dict[str, ModelVectors]()
        for joint in sorted(owners):
            found.setdefault(owners[joint], self._position(joint))
        found[HIPS] = transform_points(self.matrices[rig.joints[HIPS]], self._character.between_hips)
        for bone, other in ((CHEST, HIPS), (SPINE, CHEST), (HEAD, CHEST), (NECK, HEAD)):
            found.setdefault(bone, found[other])
        for collarbone, arm in zip(COLLARBONES, UPPER_ARMS):
            found.setdefault(collarbone, found[arm] * (1 - MISSING_COLLARBONE_LENGTH, 1, 1))
        return {part.name: found[part.bones[0]] for part in self._body.table if part.bones and part.bones[0] in found}

    def _matrix(self, joint: int) -> ModelMatrices:
        return np.asarray(
            next(self.matrices[above] for above in self._character.skeleton.lineage(joint) if above in self.matrices)
        )

    def _position(self, joint: int) -> ModelVectors:
        return transform_points(self._matrix(joint), self._character.points[joint])


def _skin_below_part(body: Body, part: str, neutral: _NeutralCharacter, bounds: Boxes, tilt: float) -> float:
    """Returns how much lower the skin reaches than a rounded part in these bounds, when both are tilted backwards."""
    if len(skin := neutral.skin.get(part, np.zeros((0, 3)))) < MIN_SKIN_POINTS:
        return 0.0
    downwards = np.array([0, np.sin(tilt), -np.cos(tilt)])
    own = bounds.mean(0) + body.parts[part].surface.vertices * np.ptp(bounds, axis=0)
    return float((skin @ downwards).max() - (own @ downwards).max())


def _share_mitten(
    body: Body, arm: Chain, neutral: _NeutralCharacter, joints: dict[str, ModelVectors], bounds: dict[str, Boxes]
) -> None:
    """Ends the palm at the knuckles, if the character's hand has no finger bones."""
    fingers = body.digits(arm.side)[1:]
    if fingers and not any(finger[0] in neutral.joints for finger in fingers):
        bounds[arm.end][0, 2] = max(bounds[arm.end][0, 2], min(joints[finger[0]][2] for finger in fingers))


def _fit_sole(
    body: Body,
    leg: Chain,
    toes: str,
    neutral: _NeutralCharacter,
    joints: dict[str, ModelVectors],
    bounds: dict[str, Boxes],
) -> None:
    """Puts the foot and the toes on the floor, and makes them roll over the same edges as the character's sole."""
    foot = bounds[body.part_for(leg.end)]
    foot[0, 2] = 0
    if leg.end in body.parts:
        foot[1, 1] += max(_skin_below_part(body, leg.end, neutral, foot, HEEL_STRIKE), 0) / np.sin(HEEL_STRIKE)
    if toes not in body.parts:
        return
    if toes not in neutral.joints:
        length = RIGID_TOE_LENGTH * np.ptp(foot[:, 1])
        joints[toes] = np.array([foot[:, 0].mean(), foot[0, 1] + length / 2, length / 4])
        bounds[toes] = np.array([foot[0], (foot[1, 0], foot[0, 1] + length, length)])
    bounds[toes][0, 2] = 0
    # Whatever is ahead of the toe joint would go into the floor when the heel rises.
    foot[0, 1] = max(foot[0, 1], joints[toes][1])
