"""The poses of a hand."""

from ..body import humanoid
from ..body.surfaces import Triple
from .humanoid_poses import BoneRotations, from_degrees

# Degrees: the spread towards the little finger's side, then the curl of each joint from the palm outwards.
Finger = tuple[float, float, float, float]
# The swing and twist of its base, as in `limits`, then the curl of its two other joints.
Thumb = tuple[Triple, float, float]


def _hands(thumb: Thumb, *fingers: Finger) -> BoneRotations:
    """The fingers go from the index to the little one."""
    rows: list[tuple[Triple, ...]] = [(thumb[0], (thumb[1], 0, 0), (thumb[2], 0, 0))]
    rows += [((spread, base, 0), (0, middle, 0), (0, tip, 0)) for spread, base, middle, tip in fingers]
    return from_degrees(
        {stem: each for stems, row in zip(humanoid.DIGITS.values(), rows) for stem, each in zip(stems, row)}
    )


# fmt: off
_SHUT = (0, 88, 100, 55)
HAND_POSES: dict[str, BoneRotations] = {
    # Each finger is a little more curled than the one before.
    "Relaxed": _hands(((14, 20, -25), 10, 14), (0, 12, 18, 8), (0, 17, 24, 11), (0, 21, 29, 13), (0, 25, 32, 15)),
    "Open": _hands(((-5, 5, -10), 0, -5), (-7, 0, 3, 2), (-1, 0, 4, 2), (5, 1, 5, 2), (13, 2, 5, 3)),
    "Flat": _hands(((18, 0, 0), 12, 0), (1, 0, 0, 0), (0, 0, 0, 0), (-1, 0, 0, 0), (-2, 0, 0, 0)),
    "Spread": _hands(((-25, 0, 0), -8, -18), (-18, -8, 0, 0), (-4, -8, 0, 0), (10, -8, 0, 0), (24, -8, 0, 0)),
    "Fist": _hands(((10, 25, -45), 40, 50), _SHUT, _SHUT, _SHUT, _SHUT),
    "Point": _hands(((10, 25, -45), 40, 50), (0, 4, 2, 0), _SHUT, _SHUT, _SHUT),
    "Pinch": _hands(((15, 25, -40), 12, 20), (0, 48, 48, 25), (0, 45, 60, 30), (0, 52, 68, 32), (0, 58, 72, 35)),
    "Grip": _hands(((5, 30, -55), 25, 35), (0, 48, 68, 38), (0, 52, 70, 40), (0, 54, 68, 40), (0, 54, 60, 38)),
    "Cup": _hands(((24, 14, -15), 12, 8), (3, 28, 24, 12), (0, 28, 26, 12), (-3, 30, 24, 12), (-7, 32, 20, 12)),
    "Thumbs Up": _hands(((-28, 0, 0), -12, -22), _SHUT, _SHUT, _SHUT, _SHUT),
    "Peace": _hands(((15, 25, -55), 45, 35), (-14, 0, 0, 0), (8, 0, 0, 0), _SHUT, _SHUT),
    "OK": _hands(((15, 25, -40), 12, 30), (0, 45, 55, 35), (0, 14, 18, 8), (8, 4, 12, 6), (20, -6, 8, 4)),
    "Claw": _hands(((-10, 15, -30), 25, 55), (-14, -8, 62, 48), (-3, -8, 66, 48), (8, -6, 64, 48), (20, -6, 60, 48)),
    "Pen": _hands(((15, 25, -40), 20, 10), (0, 42, 48, 18), (-4, 55, 50, 22), (0, 68, 72, 35), (0, 75, 78, 40)),
    "Horns": _hands(((15, 25, -55), 45, 35), (-6, 0, 0, 0), _SHUT, _SHUT, (12, 0, 0, 0)),
    "Beckon": _hands(((10, 25, -45), 40, 50), (0, 8, 62, 42), _SHUT, _SHUT, _SHUT),
}
# fmt: on
