"""The Blender properties in which a root stores each beat and each gesture."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...core.actions.script import SHARED_KINDS
from ...core.locomotion.styles import STYLES
from ...core.pose.library import LIBRARY
from ..figure import figures
from ..pose import saved_poses
from . import row_links
from .auto_rebake import after_link_edit, after_property_edit

# Files store the numbers of these items, so they must never change.
BEATS = [
    ("WALK", "Walk", "Walk to a mark, along a curve, or straight on", "MOD_DYNAMICPAINT", 0),
    ("RUN", "Run", "Run to a mark, along a curve, or straight on", "FF", 1),
    ("WAIT", "Wait", "Stay in place for a time, or until another figure has finished a beat", "PAUSE", 2),
    ("TURN", "Turn", "Turn to face something, or make a half turn", "FILE_REFRESH", 3),
    ("SIT", "Sit", "Go to an object and sit on it, or sit on the floor", "TRIA_DOWN_BAR", 4),
    ("LIE", "Lie", "Go to a bed or a sofa and lie down on it, or lie on the floor", "TRIA_LEFT_BAR", 9),
    ("STAND", "Stand", "Get up", "TRIA_UP_BAR", 5),
    ("JUMP", "Jump", "Jump from a stand, or leap out of a run", "SPHERECURVE", 6),
    ("POSE", "Pose", "Take a pose and hold it", "ARMATURE_DATA", 7),
    ("CLIP", "Clip", "Play a .bvh file, or an armature's animation", "ACTION", 8),
    ("PICK_UP", "Pick Up", "Go to a prop and take it", "EXPORT", 10),
    ("PUT_DOWN", "Put Down", "Put the prop on a surface or an Empty, or down in front", "IMPORT", 11),
    ("OPEN", "Open", "Open a door about its origin, and go through", "MESH_PLANE", 12),
    ("GIVE", "Give", "Hand the prop to another figure", "UV_SYNC_SELECT", 13),
    ("SHAKE_HANDS", "Shake Hands", "Shake hands with another figure", "VIEW_PAN", 14),
    ("WALK_WITH", "Walk With", "Walk beside another figure, to the next Walk's mark or straight on", "COMMUNITY", 15),
]
GESTURES = [
    ("WAVE", "Wave", "Wave a hand", "VIEW_PAN", 0),
    ("POINT", "Point", "Point at an object", "FORWARD", 1),
    ("LOOK", "Look", "Look at an object, which may move", "HIDE_OFF", 2),
    ("NOD", "Nod", "Nod the head", "USER", 3),
    ("REACH", "Reach", "Reach for an object", "CON_KINEMATIC", 4),
    ("POSE", "Pose", "Take a pose with the upper body or one arm", "ARMATURE_DATA", 5),
    ("TALK", "Talk", "Talk to another figure, who looks back and nods", "OUTLINER_OB_SPEAKER", 6),
    ("LISTEN", "Listen", "Look at somebody and nod", "SOUND", 7),
]
REGIONS = [
    ("AUTO", "Automatic", "Choose the arm automatically. A pose uses the whole upper body", 0),
    ("LEFT_ARM", "Left Arm", "", 1),
    ("RIGHT_ARM", "Right Arm", "", 2),
]
EDITED: dict[str, Any] = {"options": set(), "update": after_property_edit}
SECONDS: dict[str, Any] = {
    "name": "Seconds",
    "description": "How long the beat lasts. At 0, it takes its natural time",
    "min": 0,
    "soft_max": 60,
    "step": 10,
}
UNTIL: dict[str, Any] = {
    "name": "Until",
    "description": "The frame on which the beat must end. This replaces its seconds. At 0, it is not used",
}
CUE: dict[str, Any] = {
    "name": "Cue",
    "description": "The number of the other figure's beat whose end this waits for",
    "min": 1,
}
LINKING: dict[str, Any] = {"options": set(), "update": after_link_edit}
STOP: dict[str, Any] = {"name": "Stop", "description": "Come to rest on the mark, even if another walk or run follows"}
STYLE: dict[str, Any] = {
    "name": "Style",
    "description": "How the figure walks or runs",
    "items": [(name, style.label, style.description, style.number) for name, style in STYLES.items()],
}
# From Blender 4.5, a property needs this option to accept a path that starts with //.
PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def pose_names(_self: Any, _context: Any, _typed: str) -> list[str]:
    return [*(pose.name for pose in LIBRARY.values()), *map(saved_poses.name_in, saved_poses.files())]


def _after_new_target(row: Any, context: Context) -> None:
    # A click on a figure picks a box, or the skin of its character.
    picked = figures.member_for(row.target)
    means_the_figure = row_links.is_beat(row) or row.kind in row_links.PARTNER_KINDS or picked != row.target
    root = figures.root_of(picked) if means_the_figure and figures.role(picked) != figures.JOINT else None
    if root and root not in (row.target, row.id_data) and row.kind != "CLIP":
        row.target = root
        return
    row.target_name = row.target.name if row.target else ""
    after_link_edit(row, context)


def _cue_of(row: Any) -> int:
    index = row_links.linked_index(row) if row.kind == "WAIT" else None
    return 0 if index is None else index + 1


def _set_cue(row: Any, number: int) -> None:
    if row.kind == "WAIT" and figures.role(row.target) == figures.ROOT and (beats := figures.data(row.target).beats):
        row.linked_id = row_links.id_of(beats[min(max(number, 1), len(beats)) - 1])


def _may_be_target(row: Any, obj: Object) -> bool:
    if row.kind == "CLIP":
        return obj.type == "ARMATURE"
    if row.kind in SHARED_KINDS or row.kind == "WAIT":
        return figures.root_for(obj) not in (None, row.id_data)
    # A gesture may aim at a part of its own figure. A beat cannot go there.
    is_own_part = isinstance(row, BeatRow) and figures.role(obj) and row.id_data in figures.ancestors(obj)
    return obj != row.id_data and not is_own_part


class Row:
    """The properties that beats and gestures share. Blender inherits properties only from a plain class like this."""

    target: PointerProperty(
        name="Target",
        description="The object that the beat or gesture uses, such as a mark, a seat or something to look at",
        type=Object,
        poll=_may_be_target,
        update=_after_new_target,
    )
    # The name stays after the target is deleted, so that the error can name it.
    target_name: StringProperty(options={"HIDDEN"})
    # This number stays with the row when its list changes. At 0, it has none yet.
    row_id: IntProperty(options={"HIDDEN"})
    # The `row_id` of the target's row that this one waits for, or is paired with.
    linked_id: IntProperty(options={"HIDDEN"})
    # The row was added as the partner of the other one. In a Give, this figure takes the prop.
    is_partner: BoolProperty(options={"HIDDEN"})
    pose: StringProperty(name="Pose", description="A built-in pose, or one of yours", search=pose_names, **EDITED)
    error: StringProperty(name="Error", description="Why the beat or gesture cannot be done", options={"HIDDEN"})
    warning: StringProperty(
        name="Warning", description="A possible problem with the beat or gesture", options={"HIDDEN"}
    )


class BeatRow(Row, PropertyGroup):
    kind: EnumProperty(name="Beat", items=BEATS, **LINKING)
    seconds: FloatProperty(**SECONDS, **EDITED)
    until: IntProperty(**UNTIL, **EDITED)
    cue: IntProperty(**CUE, get=_cue_of, set=_set_cue, **EDITED)
    stop: BoolProperty(**STOP, **EDITED)
    style: EnumProperty(**STYLE, **EDITED)
    filepath: StringProperty(
        name="File", description="A .bvh file", subtype="FILE_PATH", options=PATH_OPTIONS, update=after_property_edit
    )
    frame_start: IntProperty(name="Start", description="The beat's first frame in the last bake", options={"HIDDEN"})
    frame_end: IntProperty(name="End", description="The beat's last frame in the last bake", options={"HIDDEN"})


class GestureRow(Row, PropertyGroup):
    kind: EnumProperty(name="Gesture", items=GESTURES, **LINKING)
    frame_start: IntProperty(name="Start", description="The frame on which the gesture starts to ease in", **EDITED)
    frame_end: IntProperty(name="End", description="The frame by which the gesture has eased out", **EDITED)
    region: EnumProperty(
        name="With", description="The part of the body that makes the gesture", items=REGIONS, **EDITED
    )
    # JSON with the start after the last bake, the `row_id` of the beat that the gesture moves with, and its offset.
    anchor: StringProperty(options={"HIDDEN"})
