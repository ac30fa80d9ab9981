"""Removes the action that Apply to Armature made before, if the user has neither changed it nor used it elsewhere."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Action, Object

from ..animation import actions, keyframes
from ..figure.figures import data


@contextmanager
def replacing(armature: Object, name: str) -> Iterator[None]:
    """Use it around the code that gives the armature a new action with this name."""
    stored, animation = data(armature), armature.animation_data
    earlier: Action | None = stored.applied_action
    # The two users are the armature and our pointer. A fake user means that the user wants to keep the action.
    is_unused = earlier and animation and animation.action == earlier and earlier.users == 2
    is_replaced = is_unused and stored.applied_checksum == _checksum(armature, name)
    yield
    stored.applied_action = action = armature.animation_data.action
    if earlier and is_replaced:
        bpy.data.actions.remove(earlier)
        action.name = name
    stored.applied_checksum = _checksum(armature, name)


def _checksum(armature: Object, wanted_name: str) -> str:
    """The wanted name has the figure's name in it, so the action of another figure never matches."""
    action = armature.animation_data.action
    checksum = zlib.crc32(repr((wanted_name, action.name, action.use_frame_range, len(action.pose_markers))).encode())
    for curve in actions.curves_of(armature):
        settings = curve.data_path, curve.array_index, curve.mute, curve.extrapolation, len(curve.modifiers)
        checksum = zlib.crc32(repr(settings).encode(), checksum)
        for field in ("co", "interpolation"):
            checksum = zlib.crc32(keyframes.read(curve, field).tobytes(), checksum)
    return f"{checksum:08x}"
