"""F-curves, in the way of each Blender version: actions have slots from 4.4."""

from typing import Any

import bpy
from bpy.types import ID, Action, FCurve, NlaStrip, Object, PoseBone

HAS_SLOTS = bpy.app.version >= (4, 4)


def curves_of(owner: ID) -> Any:
    """The curves that the owner's action plays on it."""
    return curves_in(getattr(owner, "animation_data", None))


def curves_in(player: Any) -> Any:
    """Of an NLA strip, or of an owner's animation data."""
    if not (player and player.action):
        return ()
    if not HAS_SLOTS:
        return player.action.fcurves
    strips = [strip for layer in player.action.layers for strip in layer.strips]
    bag = strips[0].channelbag(player.action_slot) if strips and player.action_slot else None
    return bag.fcurves if bag else ()


def all_strips_of(obj: Object) -> list[NlaStrip]:
    """Muted ones too."""
    return [strip for track in (obj.animation_data.nla_tracks if obj.animation_data else ()) for strip in track.strips]


def curves_for(owner: Object | PoseBone, channel: str) -> list[FCurve]:
    path = owner.path_from_id(channel)
    return [curve for curve in curves_of(owner.id_data) if curve.data_path == path]


def strips_of(obj: Object) -> list[NlaStrip]:
    """The NLA strips that play."""
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [strip for track in tracks if not track.mute for strip in track.strips]


def keyed_ranges(obj: Object) -> list[tuple[float, ...]]:
    """The first and last frame of each curve and each strip."""
    ranges = [tuple(curve.range()) for curve in curves_of(obj) if len(curve.keyframe_points)]
    return ranges + [(strip.frame_start, strip.frame_end) for strip in strips_of(obj)]


def rotation_channel(owner: Object | PoseBone) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")


def transform_channels(owner: Object | PoseBone) -> tuple[str, str, str]:
    return "location", rotation_channel(owner), "scale"


def new_action(name: str, slot_name: str) -> Action:
    """Ready to take curves, for an object's strip."""
    action: Any = bpy.data.actions.new(name)
    if HAS_SLOTS:
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(action.slots.new("OBJECT", slot_name))
    return action  # type: ignore[no-any-return]


def play_only_slot(strip: Any) -> None:
    if HAS_SLOTS:
        strip.action_slot = strip.action.slots[0]


def ensure_curve(obj: Object, path: str, index: int) -> Any:
    action: Any = obj.animation_data.action
    if HAS_SLOTS:
        return action.fcurve_ensure_for_datablock(obj, path, index=index)
    return action.fcurves.find(path, index=index) or action.fcurves.new(path, index=index)
