"""Tests a bone match on the character's skin, which a wrong match stretches or leaves in the floor."""

from typing import NamedTuple

import numpy as np

from ..body.humanoid import LOWER_ARMS, LOWER_LEGS, PARENTS, UPPER_LEGS
from ..math import rotations as rot
from ..math.arrays import Indices, WorldVectors
from .character import NO_TRANSFORM, Character

# In the test pose, the character has walked this far, and its hips, knees and elbows are bent by this angle.
TEST_TRAVEL = 3  # character heights
TEST_BEND = np.radians(30)
MAX_STRETCH = 0.2  # character heights that an edge may grow in that pose
MAX_SINK = 0.1  # leg lengths that the body may reach below the soles


class Seams(NamedTuple):
    """The edges of the skin whose two ends follow different joints."""

    # (edges, 2)
    joints: Indices
    # (edges, 2, 3), at rest
    points: WorldVectors


def fault_of(character: Character, seams: Seams) -> str | None:
    """Returns a sentence for the user if the skin would stretch or sink."""
    names = character.rig.names
    if len(seams.joints):
        growths = _growths(character, seams)
        if growths.max() > MAX_STRETCH * character.height:
            first, second = (names[joint] for joint in seams.joints[growths.argmax()])
            return f'The skin stretches between "{first}" and "{second}": check the bone matches near them'
    up = rot.rotate(character.stance.turn, rot.Z)
    for joint, points in character.skin.items():
        is_below_soles = character.points[joint, 2] < 0
        if is_below_soles and ((character.stance.end - points) @ up).max() > MAX_SINK * character.leg:
            return f'The skin of "{names[joint]}" is lower than the feet, and sinks into the floor: check the legs'
    return None


def _growths(character: Character, seams: Seams) -> WorldVectors:
    orientations = dict.fromkeys(PARENTS, rot.IDENTITY[None])
    for bones, bend in (((*UPPER_LEGS, *LOWER_ARMS), -TEST_BEND), (LOWER_LEGS, TEST_BEND)):
        orientations |= dict.fromkeys(bones, rot.about(rot.X, [bend]))
    hips = character.between_hips - TEST_TRAVEL * character.height * rot.Y
    moves = character.moves(character.turns_for(orientations, frozenset()), hips[None])
    rest = character.stance.inverse().apply(seams.points)
    moved = rest.copy()
    for joint in np.unique(seams.joints).tolist():
        move = next((moves[above] for above in character.skeleton.lineage(joint) if above in moves), NO_TRANSFORM)
        moved[seams.joints == joint] = move.apply(rest[seams.joints == joint])
    return np.asarray(rot.length(moved[:, 0] - moved[:, 1]) - rot.length(rest[:, 0] - rest[:, 1]))
