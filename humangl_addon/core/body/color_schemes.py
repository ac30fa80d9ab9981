"""Ready-made shapes and colours, and the variety in a crowd."""

from random import Random

from .bodies import Body, Triple
from .proportions import Shape

SHAPES = {
    "DEFAULT": Shape(1.75),
    "MAN": Shape(1.8, build=1.08, shoulder_width=1.1, hip_width=0.95),
    "WOMAN": Shape(1.65, build=0.92, shoulder_width=0.97, hip_width=1.07, arm_length=0.98, leg_length=1.02),
    "CHILD": Shape(
        1.15, build=1.02, shoulder_width=0.96, hip_width=0.94, head_size=1.32, arm_length=0.9, leg_length=0.87
    ),
}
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
    colors = body.colors(dict.fromkeys(body.palette, plain) | {"face": _darker(plain)})
    if name == "SIDES":
        for side, color in (("left", (0.08, 0.3, 0.9)), ("right", (0.9, 0.1, 0.08))):
            colors |= {part: color for part in body.parts if part.startswith(side)}
    return colors


def stranger(body: Body, height: float, random: Random) -> tuple[Shape, dict[str, Triple]]:
    spreads = Shape(0, 0.16, 0.08, 0.08, 0.06, 0.04, 0.06)
    shape = Shape(height, *(1 + random.uniform(-spread, spread) for spread in spreads[1:]))
    skin = random.choice(_SKINS)
    palette = {paint: random.choice(colors) for paint, colors in _CHOICES.items()}
    return shape, body.colors(palette | {"skin": skin, "face": skin if "hair" in body.palette else _darker(skin)})


def _darker(color: Triple) -> Triple:
    return color[0] * 0.4, color[1] * 0.4, color[2] * 0.4
