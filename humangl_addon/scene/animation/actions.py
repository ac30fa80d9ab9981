"""Finds and creates F-curves in every supported Blender version. From Blender 4.4, actions have slots."""

from typing import Any

import bpy
from bpy.types import ID, Action, FCurve, NlaStrip, Object, PoseBone

HAS_SLOTS = bpy.app.version >= (4, 4)


def curves_of(owner: ID) -> Any:
    """Returns the curves that the owner's active action plays on it."""
    return curves_in(getattr(owner, "animation_data", None))


def curves_in(action_user: Any) -> Any:
    """Returns the curves of an NLA strip, or of an owner's animation data."""
    if not (action_user and action_user.action):
        return ()
    if not HAS_SLOTS:
        return action_user.action.fcurves
    strips = [strip for layer in action_user.action.layers for strip in layer.strips]
    channelbag = strips[0].channelbag(action_user.action_slot) if strips and action_user.action_slot else None
    return channelbag.fcurves if channelbag else ()


def all_strips_of(obj: Object) -> list[NlaStrip]:
    """Returns the object's NLA strips, including those on muted tracks."""
    return [strip for track in (obj.animation_data.nla_tracks if obj.animation_data else ()) for strip in track.strips]


def curves_for(owner: Object | PoseBone, channel: str) -> list[FCurve]:
    path = owner.path_from_id(channel)
    return [curve for curve in curves_of(owner.id_data) if curve.data_path == path]


def strips_of(obj: Object) -> list[NlaStrip]:
    """Returns the NLA strips on the object's unmuted tracks."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [strip for track in tracks if not track.mute for strip in track.strips]


def keyed_ranges(obj: Object) -> list[tuple[float, ...]]:
    """Returns the first and last frame of each curve that has keys, and of each strip on an unmuted track."""
    ranges = [tuple(curve.range()) for curve in curves_of(obj) if len(curve.keyframe_points)]
    return ranges + [(strip.frame_start, strip.frame_end) for strip in strips_of(obj)]


def rotation_channel(owner: Object | PoseBone) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")


def transform_channels(owner: Object | PoseBone) -> tuple[str, str, str]:
    return "location", rotation_channel(owner), "scale"


def new_action(name: str, slot_name: str) -> Action:
    """Returns an empty action for an object's NLA strip. Curves can be added to it at once."""
    action: Any = bpy.data.actions.new(name)
    if HAS_SLOTS:
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(action.slots.new("OBJECT", slot_name))
    return action  # type: ignore[no-any-return]


def assign_first_slot(strip: Any) -> None:
    """Assigns the first slot of the strip's action to the strip. Our actions have only one slot."""
    if HAS_SLOTS:
        strip.action_slot = strip.action.slots[0]


def ensure_curve(obj: Object, path: str, index: int) -> Any:
    action: Any = obj.animation_data.action
    if HAS_SLOTS:
        return action.fcurve_ensure_for_datablock(obj, path, index=index)
    return action.fcurves.find(path, index=index) or action.fcurves.new(path, index=index)
