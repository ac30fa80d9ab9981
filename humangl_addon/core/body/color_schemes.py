"""Ready-made colours, and the variety of colours in a crowd."""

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
_SKINS = ((0.9, 0.63, 0.46), (0.76, 0.47, 0.3), (0.5, 0.27, 0.15), (0.26, 0.13, 0.07))
_CHOICES = {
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


def scheme(body: Body, name: str) -> dict[str, Triple]:
    """Colours by part."""
    if name == "DEFAULT":
        return body.colors(body.palette)
    plain = (0.72, 0.47, 0.22) if name == "WOOD" else (0.62, 0.62, 0.62)
    colors = body.colors(dict.fromkeys(body.palette, plain) | {FACE: _darker(plain)})
    if name == "SIDES":
        for side, color in ((LEFT, (0.08, 0.3, 0.9)), (RIGHT, (0.9, 0.1, 0.08))):
            colors |= {part.name: color for part in body.table if part.side == side}
    return colors


def random_colors(body: Body, random: Random) -> dict[str, Triple]:
    skin = random.choice(_SKINS)
    palette = body.palette | {paint: random.choice(colors) for paint, colors in _CHOICES.items()}
    return body.colors(palette | {"skin": skin, FACE: skin if "hair" in body.palette else _darker(skin)})


def _darker(color: Triple) -> Triple:
    return color[0] * 0.4, color[1] * 0.4, color[2] * 0.4
