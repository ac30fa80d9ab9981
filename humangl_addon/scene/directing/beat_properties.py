"""A beat and a gesture, as a root stores them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.locomotion.styles import STYLES
from ...core.pose.library import LIBRARY
from ..pose import saved_poses
from .auto_rebake import after_property_edit

# Files store the numbers.
BEATS = [
    ("WALK", "Walk", "Walk to a mark, along a curve, or straight on", "MOD_DYNAMICPAINT", 0),
    ("RUN", "Run", "Run to a mark, along a curve, or straight on", "FF", 1),
    ("WAIT", "Wait", "Stay as it is, standing or seated", "PAUSE", 2),
    ("TURN", "Turn", "Turn to face something, or turn about", "FILE_REFRESH", 3),
    ("SIT", "Sit", "Go to an object and sit on it, or sit on the floor", "TRIA_DOWN_BAR", 4),
    ("STAND", "Stand", "Get up", "TRIA_UP_BAR", 5),
    ("JUMP", "Jump", "Jump from a stand, or leap out of a run", "SPHERECURVE", 6),
    ("POSE", "Pose", "Take a pose and hold it", "ARMATURE_DATA", 7),
    ("CLIP", "Clip", "Play a .bvh file, or an armature's animation", "ACTION", 8),
]
GESTURES = [
    ("WAVE", "Wave", "Wave a hand", "VIEW_PAN", 0),
    ("POINT", "Point", "Point at an object", "FORWARD", 1),
    ("LOOK", "Look", "Look at an object, which may move", "HIDE_OFF", 2),
    ("NOD", "Nod", "Nod the head", "USER", 3),
    ("REACH", "Reach", "Reach for an object", "CON_KINEMATIC", 4),
    ("POSE", "Pose", "Take a pose with the upper body or one arm", "ARMATURE_DATA", 5),
]
REGIONS = [
    ("AUTO", "Automatic", "The arm that suits it or, for a pose, the upper body", 0),
    ("LEFT_ARM", "Left Arm", "", 1),
    ("RIGHT_ARM", "Right Arm", "", 2),
]
EDITED: dict[str, Any] = {"options": set(), "update": after_property_edit}
SECONDS: dict[str, Any] = {
    "name": "Seconds",
    "description": "How long it lasts. At 0 it takes its natural time",
    "min": 0,
    "soft_max": 60,
    "step": 10,
}
STOP: dict[str, Any] = {"name": "Stop", "description": "Come to rest on the mark, even if another walk or run follows"}
STYLE: dict[str, Any] = {
    "name": "Style",
    "description": "The manner of a walk or a run",
    "items": [(name, style.label, style.description, style.number) for name, style in STYLES.items()],
}
# From Blender 4.5, a path that starts with // must say so.
PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def pose_names(_self: Any, _context: Any, _typed: str) -> list[str]:
    return [*(pose.name for pose in LIBRARY.values()), *map(saved_poses.name_in, saved_poses.files())]


def _after_new_target(row: Any, context: Context) -> None:
    row.target_name = row.target.name if row.target else ""
    after_property_edit(row, context)


def _may_be_target(row: Any, obj: Object) -> bool:
    return obj.type == "ARMATURE" if row.kind == "CLIP" else obj != row.id_data


class Row:
    """A plain class, since Blender takes inherited properties only from those."""

    target: PointerProperty(
        name="Target",
        description="The object that it is about",
        type=Object,
        poll=_may_be_target,
        update=_after_new_target,
    )
    # It outlives the object, to say what has been deleted.
    target_name: StringProperty(options={"HIDDEN"})
    pose: StringProperty(name="Pose", description="A built-in pose, or one of yours", search=pose_names, **EDITED)
    error: StringProperty(name="Error", description="Why it cannot be done", options={"HIDDEN"})
    warning: StringProperty(name="Warning", description="What may be wrong with it", options={"HIDDEN"})


class BeatRow(Row, PropertyGroup):
    kind: EnumProperty(name="Beat", items=BEATS, **EDITED)
    seconds: FloatProperty(**SECONDS, **EDITED)
    stop: BoolProperty(**STOP, **EDITED)
    style: EnumProperty(**STYLE, **EDITED)
    filepath: StringProperty(
        name="File", description="A .bvh file", subtype="FILE_PATH", options=PATH_OPTIONS, update=after_property_edit
    )
    frame_start: IntProperty(name="Start", description="The frame that it came to start on", options={"HIDDEN"})
    frame_end: IntProperty(name="End", description="The frame that it came to end on", options={"HIDDEN"})


class GestureRow(Row, PropertyGroup):
    kind: EnumProperty(name="Gesture", items=GESTURES, **EDITED)
    frame_start: IntProperty(name="Start", description="The frame on which it starts to ease in", **EDITED)
    frame_end: IntProperty(name="End", description="The frame by which it has eased out", **EDITED)
    region: EnumProperty(name="With", description="The part of the body that makes it", items=REGIONS, **EDITED)
