"""The Shake Hands beat: two figures meet, standing or seated, and shake their right hands."""

from math import tau

import numpy as np

from ...anim.pose import Pose
from ...body.humanoid import HANDS, LOWER_ARMS, UPPER_ARMS
from ...errors import HumanGLError
from ...locomotion.stage import Stage
from ...math import rotations as rot
from ...math.arrays import Indices
from ...math.channels import transform_points
from ...math.easing import ease
from ...math.headings import forwards, leftwards
from ..handling import grips, meeting, reaching
from ..handling.grips import HandPlace, PropGrip
from ..handling.meeting import Party
from ..handling.reaching import ReachFrames
from ..layers.hand_layer import HandTransforms
from ..progress import Ensemble, Progress

RIGHT_HAND = 1
# Both hands point down by this angle, so they cross, and each one's fingers go under the other's palm.
HAND_PITCH = np.radians(27)
# The hand of the figure with the higher shoulder points further down, and the other's less.
TILT_PER_DROP = np.radians(45)  # for each metre
MAX_TILT = np.radians(30)
# The other's wrist may be bent, so the fingers take its forearm to be this much thicker.
FOREARM_MARGIN = 1.3
# The ball of the thumb stands out from the palm, so the palms stay this far apart.
PALM_GAP = 0.007  # metres
# Each hand comes to the other from this far to the side, and as far back.
APPROACH_DISTANCE = 0.035  # metres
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
    drop = _shoulder_height(leader) - _shoulder_height(other)
    tilt = float(np.clip(TILT_PER_DROP * drop, -MAX_TILT, MAX_TILT))
    both = _grip(leader, other, tilt), _grip(other, leader, -tilt)
    *parties, frames = meeting.meet(ensemble, leader, other, both, SHAKING_TIME)
    for party in parties:
        _key_hand(party, frames)
        reaching.hold_aside(party.me, frames)


def _shoulder_height(me: Progress) -> float:
    skeleton = me.performer.skeleton
    return float(
        skeleton.joint(me.seated.pose if me.seated else skeleton.rest(), UPPER_ARMS[RIGHT_HAND])[2, 3]
        - bool(me.seated) * me.state.place[2]
    )


def _grip(me: Progress, you: Progress, tilt: float) -> PropGrip:
    """Returns the grip on the other's palm, which faces this one's from the opposite direction."""
    theirs, skeleton = _palm_on_origin(you, -tilt), you.performer.skeleton
    palm = transform_points(skeleton.box(HANDS[RIGHT_HAND]), skeleton.body.parts[HANDS[RIGHT_HAND]].surface.hull)
    # The fingers reach past the other's wrist, so the end of the forearm counts too.
    forearm = you.performer.hulls.of_part(LOWER_ARMS[RIGHT_HAND]) - skeleton.offset(HANDS[RIGHT_HAND])
    points = np.concatenate([palm, np.minimum(FOREARM_MARGIN * forearm, (np.inf, np.inf, np.ptp(palm[:, 2])))])
    return PropGrip(
        (_palm_on_origin(me, tilt),), (theirs.wrist + rot.rotate(theirs.turn, points)) * (-1, -1, 1), np.zeros((2, 3))
    )


def _palm_on_origin(me: Progress, tilt: float) -> HandPlace:
    return grips.hand_on(
        me.performer, RIGHT_HAND, -PALM_GAP / 2 * rot.X, grips.hand_turn(RIGHT_HAND, HAND_PITCH + tilt), shift=0.0
    )


def _key_hand(party: Party, frames: ReachFrames) -> None:
    me, grip, point, heading = party
    (wrist,), (orientation,) = grip.wrists(point, heading), grip.orientations(heading)

    def goal(_stage: Stage, _clip: Pose, numbers: Indices) -> HandTransforms:
        shares = (numbers - frames.touch) / (frames.leave - frames.touch)
        rises = (
            SHAKE_HEIGHT
            * np.sin(tau * SHAKE_COUNT * shares)
            * ease(shares, 0, SHAKE_FADE)
            * ease(1 - shares, 0, SHAKE_FADE)
        )
        return wrist + np.outer(rises, rot.Z), np.tile(orientation, (len(numbers), 1))

    away = -APPROACH_DISTANCE * (leftwards(heading) + forwards(heading))
    reaching.touch(me, RIGHT_HAND, goal, away, grip.fingers(me.performer, grip.hands[0]), frames)
