"""Ready-made shapes, and the variety of shapes in a crowd."""

from random import Random

from .body import Body
from .proportions import Shape

SHAPES = {
    "DEFAULT": Shape(1.75),
    "MAN": Shape(1.8, build=1.08, shoulder_width=1.1, hip_width=0.95, waist=1.02),
    "WOMAN": Shape(1.65, build=0.92, shoulder_width=0.97, hip_width=1.07, arm_length=0.98, leg_length=1.02, waist=0.88),
    "CHILD": Shape(
        1.15,
        build=1.02,
        shoulder_width=0.96,
        hip_width=0.94,
        head_size=1.32,
        arm_length=0.9,
        leg_length=0.87,
        waist=1.1,
    ),
}
# How far each factor may be from 1 in a crowd.
_SPREADS = {
    "build": 0.16,
    "shoulder_width": 0.08,
    "hip_width": 0.08,
    "head_size": 0.06,
    "arm_length": 0.04,
    "leg_length": 0.06,
}


def takes_shapes(body: Body) -> bool:
    return body.sliders >= _SPREADS.keys()


def random_shape(height: float, random: Random) -> Shape:
    return Shape(height, **{slider: 1 + random.uniform(-spread, spread) for slider, spread in _SPREADS.items()})
