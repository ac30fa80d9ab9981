"""Brings the free hand to a prop that the other hand holds. Lengths are in the space of the holding hand's joint."""

from dataclasses import replace

import numpy as np

from ..anim.humanoid_poses import from_degrees
from ..anim.pose import Pose
from ..body.humanoid import ARMS, HANDS, SIDES
from ..errors import HumanGLError
from ..ik.whole_body_ik import PIN_WEIGHT, Target
from ..math import rotations as rot
from ..math.arrays import LocalVectors
from . import grasping, pull_setups, settling
from .body_collision import Surroundings
from .pull_setups import WEAK_TARGET, DragContext

# Two fists on one handle are this far apart.
FIST_SPACING = 1.2  # palm lengths
# The second fist needs this much of the handle beyond its middle.
MIN_HANDLE_END = 0.3  # palm lengths
# On a thicker prop, the palms face each other.
MAX_HANDLE_THICKNESS = 0.75  # palm lengths
# If the hands cannot meet where the prop is, both arms start from these angles, in front of the body.
READY_ANGLES = ((-35, -8, -25), (-70, 0, 0), (10, -20, 0))  # degrees, from the shoulder to the wrist
MAX_MISS = 1e-3  # figure heights


def wrist_for(hand: grasping.Hand, triangles: LocalVectors) -> LocalVectors:
    """Returns the place of the other wrist. That hand is a mirror image of this one, on the far side of the prop."""
    length, grip = hand.palm_length, hand.knuckles.mean(0)
    section = grasping.cross_section(triangles, 1, float(grip[1]))
    along = 0.0
    if np.ptp(section[:, 0]) < MAX_HANDLE_THICKNESS * length:
        # The little finger's side comes first, as on the hilt of a sword.
        room = triangles[..., 1].max() - grip[1], grip[1] - triangles[..., 1].min()
        needed = (FIST_SPACING + MIN_HANDLE_END) * length
        along = FIST_SPACING * length * (1 if room[0] > needed else -1 if room[1] > needed else 0)
    other = grasping.cross_section(triangles, 1, float(grip[1] + along))
    own_middle, other_middle = ((each.min(0) + each.max(0)) / 2 for each in (section, other))
    return np.array([own_middle[0] + other_middle[0], along, other_middle[2] - own_middle[2]])


def with_both_hands(
    situation: DragContext,
    holding: grasping.Hand,
    wrist: LocalVectors,
    surroundings: Surroundings | None,
    limited: bool,
) -> Pose:
    skeleton, start, side = situation.skeleton, situation.pose, SIDES.index(holding.side)
    first, second = HANDS[side], HANDS[1 - side]
    goal = Target(second, np.linalg.solve(holding.stretch, wrist), rot.IDENTITY, anchor=first)
    free_arms = [arm for arm in ARMS if set(situation.pinned).isdisjoint(arm.bones)]
    ready = from_degrees({part: angles for arm in free_arms for part, angles in zip(arm.bones, READY_ANGLES)})
    chest = skeleton.joint(start, pull_setups.own_chain(skeleton.body, first)[-1])
    is_in_front = (np.linalg.pinv(chest) @ skeleton.joint(start, first))[1, 3] < -2 * holding.palm_length
    only_second = start.changed({part: turn for part, turn in ready.items() if part in ARMS[1 - side].bones})
    for pose in [only_second] * bool(is_in_front) + [start.changed(ready)]:
        posed = replace(situation.without_attachments_of([second]), pose=pose, carrying=())
        staying = [replace(pull_setups.pin(skeleton, pose, first), **WEAK_TARGET)] * (first not in situation.pinned)
        pose = settling.reaching(posed, [goal], limited, staying)
        if settling.miss_of(posed, pose, goal) < MAX_MISS * abs(skeleton.height()):
            break
    else:
        raise HumanGLError(
            "The other hand cannot reach the prop: move the prop in front of the body, or remove the pins"
        )
    if surroundings is None:
        return pose
    grip = settling.where_it_is(skeleton, pose, replace(goal, weight=PIN_WEIGHT))
    return settling.pushed_out(replace(posed, pose=pose, attachments=[*posed.attachments, grip]), surroundings, limited)
