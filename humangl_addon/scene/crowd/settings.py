"""Defines the settings that a crowd stores. Changing any of them lays the crowd out again."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.crowd.layout import MAX_PEOPLE
from ...core.errors import HumanGLError
from ..figure.crowd_lookup import is_crowd
from ..world.scenery import is_scenery
from . import crowds

# Files store an item's position, so new items go last.
MOTIONS = [
    ("IDLE", "Stand", "The people stand in one place"),
    ("WALK", "Walk", "The people walk in lanes"),
    ("RUN", "Run", "The people run in lanes"),
]
COUNT: dict[str, Any] = {
    "name": "Count",
    "description": f"Number of people, up to {MAX_PEOPLE:,}",
    "default": 100,
    "min": 1,
    "soft_max": 10_000,
}
SEED: dict[str, Any] = {
    "name": "Seed",
    "description": "Random seed. Each value gives a different arrangement of people",
    "min": 0,
}
MOTION: dict[str, Any] = {"name": "Motion", "items": MOTIONS, "default": "WALK"}
LENGTH: dict[str, Any] = {"unit": "LENGTH", "min": 0, "max": 1e6}
# The defaults of the spacing and the width are in metres.
SPACING: dict[str, Any] = LENGTH | {
    "name": "Spacing",
    "description": "Minimum distance between two people. They never overlap, even at zero",
    "default": 0.8,
}
WIDTH: dict[str, Any] = LENGTH | {"name": "Width", "description": "Width of the crowd along a curve", "default": 6.0}


def can_hold_a_crowd(obj: Object) -> bool:
    return obj.type in ("MESH", "CURVE") and is_scenery(obj)


def _remake(self: Any, context: Context) -> None:
    if is_crowd(self.id_data):
        try:
            crowds.remake(context, self.id_data)
        except HumanGLError as error:
            # Blender does not let an update callback raise or report an error.
            self.error = str(error)


EDITED: dict[str, Any] = {"options": set(), "update": _remake}


class CrowdSettings(PropertyGroup):
    count: IntProperty(**COUNT, **EDITED)
    seed: IntProperty(**SEED, **EDITED)
    motion: EnumProperty(**MOTION, **EDITED)
    spacing: FloatProperty(**SPACING, **EDITED)
    width: FloatProperty(**WIDTH, **EDITED)
    place: PointerProperty(
        type=Object,
        name="On",
        description="A mesh to cover, or a curve to follow",
        poll=lambda _self, obj: can_hold_a_crowd(obj),
        **EDITED,
    )
    facing: PointerProperty(type=Object, name="Facing", description="An object that the standing people face", **EDITED)
    # This says why the last change failed, for the panel to show.
    error: StringProperty(options={"HIDDEN"})
