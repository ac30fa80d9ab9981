"""Moves a door or a chair with one hand. The thing follows a given path, and the hand follows the thing."""

from collections.abc import Callable

import numpy as np

from ...anim.hand_poses import HAND_POSES
from ...anim.pose import Pose
from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices, ModelMatrices, ModelVectors
from ...math.headings import forwards
from ..layers.hand_layer import HandTransforms
from ..progress import Progress
from . import grips, reaching
from .grips import PropGrip
from .reaching import ReachFrames

# The hand comes to its handle from this far above it, and this far in front.
APPROACH_HEIGHT = 0.04  # leg lengths
APPROACH_SETBACK = 0.17  # leg lengths


def free_side(me: Progress, preferred: int, name: str) -> int:
    grips.require_hands(me.performer)
    if not me.free_sides:
        raise HumanGLError(f'The figure needs a free hand for "{name}": add a Put Down before this beat')
    return preferred if preferred in me.free_sides else me.free_sides[0]


def grip_of(me: Progress, side: int) -> PropGrip:
    """Returns a grip from above, whose base is the handle."""
    turn = grips.hand_turn(side, 0.0, is_palm_down=True)
    return PropGrip((grips.hand_on(me.performer, side, np.zeros(3), turn),), np.zeros((1, 3)), np.zeros((2, 3)))


def move(
    stage: Stage,
    me: Progress,
    side: int,
    handle: ModelVectors,
    path: Callable[[Indices], ModelMatrices],
    frames: ReachFrames,
    name: str,
    hand_pose: str,
) -> None:
    """Takes the handle, and follows the path's displacements until the frame on which the hand leaves."""
    grip, heading = grip_of(me, side), me.state.heading
    offset, (orientation,) = grip.wrists(np.zeros(3), heading)[0], grip.orientations(heading)

    def wrists_on(numbers: Indices) -> ModelVectors:
        return np.asarray(rot.transform(path(np.minimum(numbers, frames.leave)), (*handle, 1))[:, :3] + offset)

    def goal(_stage: Stage, _clip: Pose, numbers: Indices) -> HandTransforms:
        return wrists_on(numbers), np.tile(orientation, (len(numbers), 1))

    reaching.lean(stage, me, wrists_on(np.array([frames.touch, frames.leave]))[:, None], [side], frames, name)
    away = me.performer.leg_length * (APPROACH_HEIGHT * rot.Z - APPROACH_SETBACK * forwards(heading))
    reaching.touch(me, side, goal, away, HAND_POSES[hand_pose], frames)
    reaching.glance_at(me, handle, frames._replace(end=frames.leave))
