"""Converts rotations and rotation keys to a joint's current rotation mode.

When the user changes the mode, the old keys stay on a channel that Blender no longer plays. This module calls such keys
"stranded", and calls their joint "frozen" because it stops moving.
"""

from dataclasses import replace

import numpy as np
from bpy.types import FCurve, NlaStrip, Object

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import ArrayLike, LocalRotations, Signal, Table
from ...core.math.channels import AXIS_ANGLE, EULER_ORDERS, QUATERNION, Channels
from ..bulk_access import BulkAccess
from . import actions, keyframes

MODES_BY_CHANNEL = {
    "rotation_quaternion": [QUATERNION],
    "rotation_axis_angle": [AXIS_ANGLE],
    "rotation_euler": [*EULER_ORDERS],
}
# Two unit quaternions that are closer than this distance count as the same rotation.
ROTATION_TOLERANCE = 1e-5


def has_delta(joint: Object) -> bool:
    return any(joint.delta_rotation_euler[:] + joint.delta_rotation_quaternion[1:])


def rotation_values(joint: Object, quaternions: LocalRotations, near: Table) -> Table:
    """Returns the values of the joint's rotation channel that give these rotations, allowing for its delta rotation.

    Of the many equivalent values, it picks those that continue from `near`.
    """
    if has_delta(joint):
        quaternions = rot.multiply(rot.inverse(BulkAccess([joint]).channels().delta_rotation()[0]), quaternions)
    return continuity.to_channel_values(quaternions, joint.rotation_mode, near)


def has_stranded_keys(joint: Object) -> bool:
    """Returns whether the joint has stranded keys, in its action or in any NLA strip."""
    return any(stranded_curves(joint, strip) for strip in (None, *actions.all_strips_of(joint)))


def stranded_curves(joint: Object, strip: NlaStrip | None = None) -> list[FCurve]:
    """Returns the stranded rotation curves in the joint's action, or in `strip` if one is given.

    The list is empty if the channel of the current rotation mode has keys there.
    """
    curves = actions.curves_in(strip or joint.animation_data)
    keyed = [curve for curve in curves if curve.data_path in MODES_BY_CHANNEL and len(curve.keyframe_points)]
    if any(curve.data_path == actions.rotation_channel(joint) for curve in keyed):
        return []
    return [curve for curve in keyed if curve.data_path == keyed[-1].data_path]


class StrandedKeys:
    """Works out how a joint moved before its rotation mode was changed.

    `frozen` is the rotation value that the mode change left on the joint. It defaults to the joint's current value.
    """

    def __init__(self, joint: Object, frozen: ArrayLike | None = None, strip: NlaStrip | None = None) -> None:
        self.joint, self.curves, self.path = joint, stranded_curves(joint, strip), actions.rotation_channel(joint)
        self._all_curves = actions.curves_in(strip or joint.animation_data)
        self.keyed = np.unique(np.concatenate([keyframes.frames_of(curve) for curve in self.curves]))
        # Each mode interpolates differently, so the converted curves need a key on every frame.
        self.frames = np.union1d(self.keyed, np.arange(np.ceil(self.keyed[0]), self.keyed[-1]))
        self._channels = BulkAccess([joint]).channels()
        self._near = np.array(getattr(joint, self.path) if frozen is None else frozen, float)
        frozen_rotation = replace(self._channels, **{self.path: self._near[None]}).own_rotation()
        # Blender forgets the old Euler order. The right order is one that gives the frozen rotation on some frame.
        values, modes = self._old_values(self.frames), MODES_BY_CHANNEL[self.curves[0].data_path]
        matching = []
        for mode in modes:
            rotations = self._channels_in_mode(mode, values).own_rotation()
            distances = rot.length(rot.align(rotations, frozen_rotation) - frozen_rotation)
            if distances.min() < ROTATION_TOLERANCE:
                matching.append(mode)
        # If no mode matches, the joint is no longer in any rotation that its keys play.
        self._mode, self.is_unposed = (matching or modes)[0], bool(matching)

    def values_at(self, frames: Signal) -> Table:
        """Returns the old motion on these frames, as values for the current rotation channel."""
        return rotation_values(
            self.joint, self._channels_in_mode(self._mode, self._old_values(frames)).rotation(), self._near
        )

    def convert(self) -> None:
        """Replaces the stranded curves with curves on the current channel. Added keys get the type Generated."""
        posed = [keyframes.frames_of(c)[keyframes.read(c, "type")[:, 0] != keyframes.GENERATED] for c in self.curves]
        is_posed = np.isin(self.frames, np.concatenate(posed))
        types = np.where(is_posed, keyframes.KEYFRAME, keyframes.GENERATED).astype(np.int32)
        cycles = [modifier for modifier in self.curves[0].modifiers if modifier.type == "CYCLES"]
        for index, column in enumerate(self.values_at(self.frames).T):
            curve = self._all_curves.find(self.path, index=index) or self._all_curves.new(self.path, index=index)
            keyframes.write(curve, self.frames, column)
            curve.keyframe_points.foreach_set("type", types)
            for old in cycles:
                new = curve.modifiers.new("CYCLES")
                for name in ("mode_before", "mode_after", "cycles_before", "cycles_after", "mute"):
                    setattr(new, name, getattr(old, name))
        for curve in self.curves:
            self._all_curves.remove(curve)

    def _old_values(self, frames: Signal) -> Table:
        values = np.tile(getattr(self.joint, self.curves[0].data_path)[:], (len(frames), 1))
        for curve in self.curves:
            values[:, curve.array_index] = keyframes.sample(curve, frames)
        return values

    def _channels_in_mode(self, mode: int, values: Table) -> Channels:
        # `BulkAccess.channels` skips the delta rotations of unused modes, so they are read here.
        deltas = ("delta_rotation_quaternion", "delta_rotation_euler")
        fields = {name: np.tile(getattr(self.joint, name)[:], (len(values), 1)) for name in deltas}
        fields |= {"rotation_mode": np.full(len(values), mode), self.curves[0].data_path: values}
        return replace(self._channels[np.zeros(len(values), int)], **fields)


def value_at(obj: Object, path: str, frame: float) -> Table:
    """Returns the value that the object's action gives a channel on this frame. Stranded keys count too."""
    if path == actions.rotation_channel(obj) and stranded_curves(obj):
        return np.asarray(StrandedKeys(obj).values_at(np.array([frame]))[0])
    values = np.array(getattr(obj, path), float)
    for curve in actions.curves_for(obj, path):
        if len(curve.keyframe_points):
            values[curve.array_index] = curve.evaluate(frame)
    return values
