"""The preset hand poses, and the functions that measure and set the curl and spread of a hand."""

import numpy as np

from ..body import humanoid
from ..body.humanoid import Side
from ..body.surfaces import Triple
from ..math.arrays import SwingTwists
from .humanoid_poses import BoneRotations, from_degrees
from .pose import Pose

# A finger has, in degrees, its spread towards the little finger and then the curl of each joint from the palm outwards.
Finger = tuple[float, float, float, float]
# A thumb has the swing and twist of its base, as in `body/limits.py`, and then the curl of its two other joints.
Thumb = tuple[Triple, float, float]


def _hands(thumb: Thumb, *fingers: Finger) -> BoneRotations:
    """Returns the rotations for both hands. `fingers` go from the index finger to the little finger."""
    rows: list[tuple[Triple, ...]] = [(thumb[0], (thumb[1], 0, 0), (thumb[2], 0, 0))]
    rows += [((spread, base, 0), (0, middle, 0), (0, tip, 0)) for spread, base, middle, tip in fingers]
    return from_degrees(
        {stem: each for stems, row in zip(humanoid.DIGITS.values(), rows) for stem, each in zip(stems, row)}
    )


# fmt: off
_SHUT = (0, 88, 100, 55)  # degrees: a finger of a fist
_TUCKED = ((6, 43, -5), 38, 62)  # degrees: the thumb of a fist
HAND_POSES: dict[str, BoneRotations] = {
    # Each finger is a little more curled than the one before.
    "Relaxed": _hands(((14, 20, -25), 10, 14), (0, 12, 18, 8), (0, 17, 24, 11), (0, 21, 29, 13), (0, 25, 32, 15)),
    "Open": _hands(((-5, 5, -10), 0, -5), (-7, 0, 3, 2), (-1, 0, 4, 2), (5, 1, 5, 2), (13, 2, 5, 3)),
    "Flat": _hands(((6, 0, 0), 14, 4), (1, 0, 0, 0), (0, 0, 0, 0), (-1, 0, 0, 0), (-2, 0, 0, 0)),
    "Spread": _hands(((-25, 0, 0), -8, -18), (-18, -8, 0, 0), (-5, -8, 0, 0), (7, -8, 0, 0), (20, -8, 0, 0)),
    "Fist": _hands(_TUCKED, _SHUT, _SHUT, _SHUT, _SHUT),
    "Point": _hands(_TUCKED, (0, 4, 2, 0), _SHUT, _SHUT, _SHUT),
    "Pinch": _hands(((17, 22, -44), 3, 12), (0, 48, 48, 25), (0, 72, 92, 45), (0, 78, 95, 48), (0, 82, 95, 50)),
    "Grip": _hands(((6, 40, -50), 28, 38), (0, 48, 68, 38), (0, 52, 70, 40), (0, 54, 68, 40), (0, 54, 60, 38)),
    "Cup": _hands(((24, 14, -15), 12, 8), (3, 28, 24, 12), (0, 28, 26, 12), (-3, 30, 24, 12), (-7, 32, 20, 12)),
    "Thumbs Up": _hands(((-18, 12, -10), -12, -22), _SHUT, _SHUT, _SHUT, _SHUT),
    "Peace": _hands(((24, 42, -39), 47, 45), (-14, 0, 0, 0), (8, 0, 0, 0), _SHUT, _SHUT),
    "OK": _hands(((5, 29, -44), 20, 30), (0, 45, 55, 35), (0, 14, 18, 8), (8, 4, 12, 6), (20, -6, 8, 4)),
    "Claw": _hands(((-10, 15, -30), 25, 55), (-14, -8, 62, 48), (-3, -8, 66, 48), (8, -6, 64, 48), (20, -6, 60, 48)),
    "Pen": _hands(((15, 20, -39), 2, 10), (0, 42, 48, 18), (-4, 55, 50, 22), (0, 68, 72, 35), (0, 75, 78, 40)),
    "Horns": _hands(((16, 44, -25), 42, 52), (-6, 0, 0, 0), _SHUT, _SHUT, (12, 0, 0, 0)),
    "Beckon": _hands(_TUCKED, (0, 8, 62, 42), _SHUT, _SHUT, _SHUT),
}
# fmt: on


def with_hand(pose: Pose, side: Side, hand: BoneRotations) -> Pose:
    return pose.changed({name: hand[name] for digit in pose.body.digits(side) for name in digit})


def curl_of(pose: Pose, side: Side) -> float:
    """Measures the curl, which is 0 for straight fingers and 1 for a fist."""
    return float(_angles(pose, side)[1:, :, 1].sum() / _preset_angles(pose, side, "Fist")[1:, :, 1].sum())


def spread_of(pose: Pose, side: Side) -> float:
    """Measures the spread, which is 0 for parallel fingers and 1 for fully spread fingers."""
    fan = _preset_angles(pose, side, "Spread")[1:, 0, 0]
    return float(_angles(pose, side)[1:, 0, 0] @ fan / (fan @ fan))


def curled(pose: Pose, side: Side, curl: float) -> Pose:
    """Sets the curl by blending the hand towards a fist or a flat hand, so a pointing finger stays straighter."""
    angles, now = _angles(pose, side), curl_of(pose, side)
    goal = _preset_angles(pose, side, "Fist" if curl > now else "Flat")
    goal[1:, 0, 0] = angles[1:, 0, 0]
    return _with_angles(pose, side, angles + (goal - angles) * _blend_factor(now, curl))


def spread(pose: Pose, side: Side, amount: float) -> Pose:
    angles, now = _angles(pose, side), spread_of(pose, side)
    fan = _preset_angles(pose, side, "Spread")[:, 0, 0]
    angles[1:, 0, 0] += (fan[1:] * (amount > now) - angles[1:, 0, 0]) * _blend_factor(now, amount)
    # The thumb of a fist stays on its fingers.
    angles[0, 0, 0] += fan[0] * (amount - now) * (1 - curl_of(pose, side))
    return _with_angles(pose, side, angles)


def _blend_factor(now: float, wanted: float) -> float:
    """Returns the blend factor that takes `now` to `wanted`, blending towards 1 to rise or towards 0 to fall."""
    end = 1 if wanted > now else 0
    return (wanted - now) / (end - now) if wanted != now else 0


def _angles(pose: Pose, side: Side) -> SwingTwists:
    """Returns the (digits, joints, 3) angles of a hand, as for the left side. Digit 0 is the thumb."""
    limits = pose.body.limits
    return np.array([[limits[name].angles(pose.rotation(name)) for name in digit] for digit in pose.body.digits(side)])


def _preset_angles(pose: Pose, side: Side, name: str) -> SwingTwists:
    return _angles(with_hand(pose, side, HAND_POSES[name]), side)


def _with_angles(pose: Pose, side: Side, angles: SwingTwists) -> Pose:
    limits, names = pose.body.limits, [name for digit in pose.body.digits(side) for name in digit]
    turns = {name: limits[name].rotations(each) for name, each in zip(names, angles.reshape(-1, 3))}
    return pose.changed(turns).clamped(names)
