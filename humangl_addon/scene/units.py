"""Converts between metres and scene units.

Defaults, gravity, speeds and tolerances are in real metres. Length properties are in scene units.
"""

from bpy.types import Scene


def metres_per_unit(scene: Scene) -> float:
    """Blender ignores Unit Scale while the unit system is None."""
    settings = scene.unit_settings
    return 1.0 if settings.system == "NONE" else settings.scale_length


def from_metres(scene: Scene, length: float) -> float:
    return length / metres_per_unit(scene)
