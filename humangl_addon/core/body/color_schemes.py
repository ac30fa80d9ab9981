"""The preset colour schemes, and random colours for the people of a crowd."""

from collections.abc import Mapping, Sequence
from random import Random

from .body import FACE, Body
from .humanoid import LEFT, RIGHT
from .surfaces import Triple

SCHEMES = {
    "DEFAULT": "The body's own colors",
    "CLAY": "One neutral gray",
    "WOOD": "An artist's wooden mannequin",
    "SIDES": "Blue on the left and red on the right",
}
_WOOD = (0.72, 0.47, 0.22)
_CLAY = (0.62, 0.62, 0.62)
_LEFT_BLUE = (0.08, 0.3, 0.9)
_RIGHT_RED = (0.9, 0.1, 0.08)
# On a head of one colour, the face is darker so that it can be seen.
_FACE_BRIGHTNESS = 0.4  # factor
_SKIN_COLORS = ((0.9, 0.63, 0.46), (0.76, 0.47, 0.3), (0.5, 0.27, 0.15), (0.26, 0.13, 0.07))
_PALETTE_CHOICES = {
    "top": (
        (0.06, 0.55, 0.45),
        (0.8, 0.13, 0.1),
        (0.9, 0.62, 0.1),
        (0.85, 0.85, 0.82),
        (0.15, 0.4, 0.8),
        (0.45, 0.2, 0.55),
    ),
    "bottom": ((0.12, 0.2, 0.45), (0.1, 0.1, 0.12), (0.48, 0.38, 0.22), (0.16, 0.25, 0.14)),
    "hair": ((0.1, 0.045, 0.02), (0.02, 0.02, 0.02), (0.45, 0.28, 0.06), (0.4, 0.4, 0.4)),
    "shoes": ((0.88, 0.88, 0.85), (0.05, 0.04, 0.04)),
}
# fmt: off
# These are mostly quiet colours, so that a crowd does not draw the eye from its set.
STREET_CLOTHES: dict[str, tuple[Triple, ...]] = {
    "top": (
        (0.8, 0.8, 0.77), (0.03, 0.05, 0.12), (0.42, 0.08, 0.06), (0.25, 0.36, 0.5), (0.2, 0.1, 0.2),
        (0.04, 0.04, 0.045), (0.13, 0.19, 0.1), (0.7, 0.46, 0.1), (0.32, 0.33, 0.35), (0.07, 0.24, 0.26),
        (0.55, 0.62, 0.66), (0.1, 0.18, 0.42),
    ),
    "bottom": ((0.05, 0.08, 0.17), (0.03, 0.03, 0.035), (0.38, 0.31, 0.2), (0.14, 0.2, 0.3), (0.12, 0.12, 0.13)),
    "shoes": ((0.7, 0.7, 0.68), (0.03, 0.025, 0.025), (0.12, 0.06, 0.03)),
}
# fmt: on


def scheme(body: Body, name: str) -> dict[str, Triple]:
    """Returns the colour of each part in the named scheme."""
    if name == "DEFAULT":
        return body.colors(body.palette)
    plain = _WOOD if name == "WOOD" else _CLAY
    colors = body.colors(dict.fromkeys(body.palette, plain) | {FACE: _darker(plain)})
    if name == "SIDES":
        for side, color in ((LEFT, _LEFT_BLUE), (RIGHT, _RIGHT_RED)):
            colors |= {part.name: color for part in body.table if part.side == side}
    return colors


def random_colors(
    body: Body, random: Random, choices: Mapping[str, Sequence[Triple]] = _PALETTE_CHOICES
) -> dict[str, Triple]:
    skin = random.choice(_SKIN_COLORS)
    palette = body.palette | {paint: random.choice(colors) for paint, colors in choices.items()}
    return body.colors(palette | {"skin": skin, FACE: skin if "hair" in body.palette else _darker(skin)})


def _darker(color: Triple) -> Triple:
    return color[0] * _FACE_BRIGHTNESS, color[1] * _FACE_BRIGHTNESS, color[2] * _FACE_BRIGHTNESS
