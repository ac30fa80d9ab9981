"""Converts between headings and directions.

A heading is an angle about Z. At heading zero, a figure faces −Y and its left side is towards +X.
"""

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
    """Returns the heading from the left axis. This suits a foot or a pelvis, since pitch does not change that axis."""
    return heading_of(rot.cross(left, rot.Z))
