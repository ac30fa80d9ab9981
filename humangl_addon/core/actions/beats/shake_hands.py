"""The Shake Hands beat: two figures meet, standing or seated, and shake their right hands."""

from math import tau

import numpy as np

from ...anim.hand_poses import HAND_POSES
from ...anim.pose import Pose
from ...body.humanoid import HANDS, LOWER_ARMS
from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices
from ...math.channels import transform_points
from ...math.easing import ease
from ..handling import grips, meeting, reaching
from ..handling.grips import HandPlace, PropGrip
from ..handling.meeting import Party
from ..handling.reaching import ReachFrames
from ..layers.hand_layer import HandKey, HandTransforms
from ..progress import Ensemble, Progress

RIGHT_HAND = 1
# Both hands point down by this angle, so they cross, and each one's fingers go under the other's palm.
HAND_PITCH = np.radians(24)
SHAKING_TIME = 1.7  # seconds
SHAKE_COUNT = 3
SHAKE_HEIGHT = 0.022  # metres
# The shaking fades in and out over this time.
SHAKE_FADE = 0.25  # share of the shaking


def direct(ensemble: Ensemble, leader: Progress, other: Progress) -> None:
    for me in (leader, other):
        grips.require_hands(me.performer)
        if RIGHT_HAND not in me.free_sides:
            raise HumanGLError(f'"{me.name}" has something in its right hand: add a Put Down before this beat')
    both = _grip(leader, other), _grip(other, leader)
    *parties, frames = meeting.meet(ensemble, leader, other, both, SHAKING_TIME)
    for party in parties:
        _key_hand(party, frames)


def _grip(me: Progress, you: Progress) -> PropGrip:
    """Returns the grip on the other's palm, which faces this one's from the opposite direction."""
    theirs, skeleton = _palm_on_origin(you), you.performer.skeleton
    palm = transform_points(skeleton.box(HANDS[RIGHT_HAND]), skeleton.body.parts[HANDS[RIGHT_HAND]].surface.hull)
    # The fingers reach past the other's wrist, so the end of the forearm counts too.
    forearm = you.performer.hulls.of_part(LOWER_ARMS[RIGHT_HAND]) - skeleton.offset(HANDS[RIGHT_HAND])
    points = np.concatenate([palm, np.minimum(forearm, (np.inf, np.inf, np.ptp(palm[:, 2])))])
    return PropGrip(
        (_palm_on_origin(me),), (theirs.wrist + rot.rotate(theirs.turn, points)) * (-1, -1, 1), np.zeros((2, 3))
    )


def _palm_on_origin(me: Progress) -> HandPlace:
    return grips.hand_on(me.performer, RIGHT_HAND, np.zeros(3), grips.hand_turn(RIGHT_HAND, HAND_PITCH), shift=0.0)


def _key_hand(party: Party, frames: ReachFrames) -> None:
    me, grip, point, heading = party
    (wrist,), (orientation,) = grip.wrists(point, heading), grip.orientations(heading)
    closing = max(me.frames_in(reaching.GRIP_TIME / 2), 1)

    def goal(_stage: Stage, _clip: Pose, numbers: Indices) -> HandTransforms:
        shares = (numbers - frames.touch) / (frames.leave - frames.touch)
        rises = (
            SHAKE_HEIGHT
            * np.sin(tau * SHAKE_COUNT * shares)
            * ease(shares, 0, SHAKE_FADE)
            * ease(1 - shares, 0, SHAKE_FADE)
        )
        return wrist + np.outer(rises, rot.Z), np.tile(orientation, (len(numbers), 1))

    closed = grip.fingers(me.performer, grip.hands[0])
    fingers = {frames.touch: HAND_POSES["Open"], frames.leave: HAND_POSES["Open"]}
    fingers |= dict.fromkeys(
        (min(frames.touch + closing, frames.middle), max(frames.leave - closing, frames.middle)), closed
    )
    keys = [HandKey(frame, goal, fingers[frame]) for frame in sorted(fingers)]
    me.hand_keys[RIGHT_HAND].extend([HandKey(frames.start), *keys, HandKey(frames.end)])
