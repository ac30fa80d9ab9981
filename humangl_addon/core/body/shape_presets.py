"""The preset body shapes, and random shapes for the people of a crowd."""

from random import Random

from .body import Body
from .proportions import Shape

SHAPES = {
    "DEFAULT": Shape(1.75),
    "MAN": Shape(1.8, build=1.08, shoulder_width=1.1, hip_width=0.95, waist=1.02),
    "WOMAN": Shape(
        1.65,
        build=0.92,
        shoulder_width=1.05,
        hip_width=1.05,
        arm_length=0.97,
        leg_length=1.02,
        waist=0.88,
        muscle=0.72,
        bust=0.6,
        arm_gap=1,
    ),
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
    "HERO": Shape(1.95, build=1.04, shoulder_width=1.06, muscle=1.55, stature=0.65),
    "HEAVY": Shape(1.75, weight=1.55, age=45),
    "ELDERLY": Shape(1.66, build=0.98, age=80, arm_gap=0.3),
    "TEEN": Shape(1.58, build=0.96, hip_width=0.98, muscle=0.9, weight=0.85, age=13),
    "CHIBI": Shape(1.0, stature=-0.93),
}
# In a random shape, each slider differs from 1 by at most this much.
_MAX_DEVIATIONS = {
    "build": 0.16,
    "shoulder_width": 0.08,
    "hip_width": 0.08,
    "head_size": 0.06,
    "arm_length": 0.04,
    "leg_length": 0.06,
}


def has_shape_sliders(body: Body) -> bool:
    """Returns whether the body has all the sliders that a random shape sets."""
    return body.sliders >= _MAX_DEVIATIONS.keys()


def random_shape(height: float, random: Random) -> Shape:
    return Shape(
        height, **{slider: 1 + random.uniform(-deviation, deviation) for slider, deviation in _MAX_DEVIATIONS.items()}
    )
