"""F-curves, in the way of each Blender version: actions have slots from 4.4."""

from typing import Any

import bpy
from bpy.types import ID, FCurve, Object, PoseBone

HAS_SLOTS = bpy.app.version >= (4, 4)


def curves_of(owner: ID) -> Any:
    """The curves that the owner's action plays on it."""
    animation: Any = getattr(owner, "animation_data", None)
    if not (animation and animation.action):
        return ()
    if not HAS_SLOTS:
        return animation.action.fcurves
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bag = strips[0].channelbag(animation.action_slot) if strips and animation.action_slot else None
    return bag.fcurves if bag else ()


def curves_for(owner: Object | PoseBone, channel: str) -> list[FCurve]:
    path = owner.path_from_id(channel)
    return [curve for curve in curves_of(owner.id_data) if curve.data_path == path]


def rotation_channel(owner: Object | PoseBone) -> str:
    names = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return names.get(owner.rotation_mode, "rotation_euler")
