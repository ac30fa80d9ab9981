"""Chooses the few looks that a crowd's people share. They are the same for every seed, which only hands them out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from random import Random

from ..body.color_schemes import STREET_CLOTHES, random_colors
from ..body.presets import BODIES
from ..body.proportions import Shape
from ..body.shape_presets import SHAPES, random_shape
from ..body.surfaces import Triple
from ..locomotion.styles import STYLES

ADULT_SPEEDS = (0.85, 1.12)  # factors on the normal speed
# The Mannequins take these builds and walking styles in turn.
MANNEQUIN_TYPES = (
    *(("MAN", "NORMAL"), ("WOMAN", "NORMAL"), ("HEAVY", "TIRED"), ("WOMAN", "NORMAL"), ("DEFAULT", "NORMAL")),
    *(("ELDERLY", "ELDERLY"), ("TEEN", "NORMAL"), ("MAN", "PROUD"), ("WOMAN", "TIRED"), ("HEAVY", "NORMAL")),
)
# People share a route only if their speeds are alike, so the slow styles go faster than they do on a figure.
STYLE_SPEEDS = {"NORMAL": (0.86, 1.05), "TIRED": (0.82, 0.9), "PROUD": (0.84, 0.9), "ELDERLY": (0.76, 0.8)}
MANNEQUIN_HEIGHTS = (1.66, 1.78)  # metres, before each person's own scale
BUILD_RANGE = (0.94, 1.06)  # factors


@dataclass(frozen=True)
class Look:
    """One variant of a person. The defaults are those of a file that does not store the field."""

    shape: Shape
    colors: dict[str, Triple]
    # A factor on the speed of the style.
    speed: float
    body: str = "ADULT"
    style: str = "NORMAL"


def looks_of(body: str, motion: str) -> Iterator[Look]:
    """Yields looks without end."""
    random = Random(1)
    for (build, style), top in zip(cycle(MANNEQUIN_TYPES), cycle(STREET_CLOTHES["top"])):
        if body == "ADULT":
            shape, colors = random_shape(BODIES[body].height, random), random_colors(BODIES[body], random)
            yield Look(shape, colors, random.uniform(*ADULT_SPEEDS))
            continue
        shape, style = SHAPES[build], style if motion == "WALK" else "NORMAL"
        height = min(max(shape.height, MANNEQUIN_HEIGHTS[0]), MANNEQUIN_HEIGHTS[1])
        shape = shape._replace(height=height, build=shape.build * random.uniform(*BUILD_RANGE))
        speed = random.uniform(*STYLE_SPEEDS[style]) / STYLES[style].speed
        yield Look(shape, random_colors(BODIES[body], random, STREET_CLOTHES | {"top": (top,)}), speed, body, style)
