"""A heading is a turn about Z. At zero a thing faces −Y, and has its left towards +X."""

import numpy as np

from . import rotations as rot
from .arrays import Angles, ArrayLike, Vectors


def forwards(heading: ArrayLike) -> Vectors:
    return np.stack([np.sin(heading), -np.cos(heading), np.zeros_like(heading)], axis=-1)


def leftwards(heading: ArrayLike) -> Vectors:
    return forwards(np.asarray(heading) + np.pi / 2)


def heading_of(facing: Vectors) -> Angles:
    return np.asarray(np.arctan2(facing[..., 0], -facing[..., 1]))


def heading_by_left(left: Vectors) -> Angles:
    """For a foot or a pelvis, whose left stays level however far it pitches."""
    return heading_of(rot.cross(left, rot.Z))
