"""Converts between metres and scene units.

Defaults, gravity, speeds and tolerances are in real metres. Length properties are in scene units.
"""

import numpy as np
from bpy.types import Scene

from ..core.math.arrays import Matrices


def metres_per_unit(scene: Scene) -> float:
    """Blender ignores Unit Scale while the unit system is None."""
    settings = scene.unit_settings
    return 1.0 if settings.system == "NONE" else settings.scale_length


def from_metres(scene: Scene, length: float) -> float:
    return length / metres_per_unit(scene)


def scaling(factor: float) -> Matrices:
    """Returns the matrix that multiplies every length by `factor`."""
    return np.diag([factor, factor, factor, 1.0])
