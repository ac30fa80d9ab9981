"""Defines the settings that a crowd stores. Changing any of them lays the crowd out again."""

from typing import Any

from bpy.props import CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.crowd.requests import MAX_PEOPLE
from ...core.errors import HumanGLError
from ..figure.crowd_lookup import is_crowd
from ..world.scenery import is_scenery
from . import crowds

# Files store an item's position, so new items go last.
MOTIONS = [
    ("IDLE", "Stand", "The people stand in one place"),
    ("WALK", "Walk", "The people walk along closed routes"),
    ("RUN", "Run", "The people run along closed routes"),
    ("SIT", "Sit", "The people sit on the selected chairs, benches and sofas"),
]
BODIES = [
    ("ADULT", "Adult", "People made of boxes"),
    ("MANNEQUIN", "Mannequin", "Rounded people, with several builds and walking styles"),
]
# The buttons add this body. A script gets Adults unless it asks, as it did in earlier releases.
BUTTON_BODY = "MANNEQUIN"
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
BODY: dict[str, Any] = {"name": "Body", "items": BODIES, "default": "ADULT"}
GROUPS: dict[str, Any] = {
    "name": "In Groups",
    "description": "Share of the people who walk in pairs or stand in small groups, where there is room for that",
    "subtype": "FACTOR",
    "default": 0.35,
    "min": 0,
    "max": 1,
}
DENSITY: dict[str, Any] = {
    "name": "Density",
    "description": "A vertex group of the surface. Nobody is where its weight is 0, and most people are where it is 1",
}


def can_be_sat_on(obj: Object) -> bool:
    """An Empty counts too, because its children or its instances may be a chair."""
    return obj.type in ("MESH", "EMPTY") and is_scenery(obj)


def can_hold_a_crowd(obj: Object) -> bool:
    return obj.type in ("MESH", "CURVE") and is_scenery(obj)


def _remake(self: Any, context: Context) -> None:
    if is_crowd(self.id_data):
        try:
            crowds.remake(context, self.id_data)
        except HumanGLError as error:
            # Blender does not let an update callback raise or report an error.
            self.error = str(error)


def _use_only_place(self: Any, context: Context) -> None:
    self.more_places.clear()
    _remake(self, context)


EDITED: dict[str, Any] = {"options": set(), "update": _remake}


class CrowdPlace(PropertyGroup):
    object: PointerProperty(type=Object)


class CrowdSettings(PropertyGroup):
    count: IntProperty(**COUNT, **EDITED)
    seed: IntProperty(**SEED, **EDITED)
    motion: EnumProperty(**MOTION, **EDITED)
    body: EnumProperty(**BODY, **EDITED)
    groups: FloatProperty(**GROUPS, **EDITED)
    density: StringProperty(**DENSITY, **EDITED)
    spacing: FloatProperty(**SPACING, **EDITED)
    width: FloatProperty(**WIDTH, **EDITED)
    place: PointerProperty(
        type=Object,
        name="On",
        description="A mesh to cover, a curve to follow, or a seat",
        poll=lambda self, obj: can_be_sat_on(obj) if self.motion == "SIT" else can_hold_a_crowd(obj),
        options=set(),
        update=_use_only_place,
    )
    # The other meshes or seats that were selected when the crowd was added.
    more_places: CollectionProperty(type=CrowdPlace)
    facing: PointerProperty(
        type=Object,
        name="Facing",
        description="An object that the standing people face, and also those on stools and benches",
        **EDITED,
    )
    # This says why the last change failed, for the panel to show.
    error: StringProperty(options={"HIDDEN"})
