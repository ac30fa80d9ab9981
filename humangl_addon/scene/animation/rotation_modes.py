"""Rotations in a joint's own mode. A change of mode strands its keys on a channel that Blender no longer plays."""

from dataclasses import replace

import numpy as np
from bpy.types import FCurve, NlaStrip, Object

from ...core.math import continuity
from ...core.math import rotations as rot
from ...core.math.arrays import ArrayLike, LocalRotations, Signal, Table
from ...core.math.channels import AXIS_ANGLE, EULER_ORDERS, QUATERNION, Channels
from ..bulk_access import BulkAccess
from . import actions, keyframes

MODES_OF = {"rotation_quaternion": [QUATERNION], "rotation_axis_angle": [AXIS_ANGLE], "rotation_euler": [*EULER_ORDERS]}
SAME_ROTATION = 1e-5


def has_delta(joint: Object) -> bool:
    return any(joint.delta_rotation_euler[:] + joint.delta_rotation_quaternion[1:])


def rotation_values(joint: Object, quaternions: LocalRotations, near: Table) -> Table:
    """What the joint's rotation channel must hold to give these rotations, whatever its mode and delta."""
    if has_delta(joint):
        quaternions = rot.multiply(rot.inverse(BulkAccess([joint]).channels().delta_rotation()[0]), quaternions)
    return continuity.in_mode(quaternions, joint.rotation_mode, near)


def is_frozen(joint: Object) -> bool:
    return any(stranded_curves(joint, strip) for strip in (None, *actions.all_strips_of(joint)))


def stranded_curves(joint: Object, strip: NlaStrip | None = None) -> list[FCurve]:
    """In its action, or in one of its strips. None, once the channel of its present mode has keys there."""
    held = actions.curves_in(strip or joint.animation_data)
    keyed = [curve for curve in held if curve.data_path in MODES_OF and len(curve.keyframe_points)]
    if any(curve.data_path == actions.rotation_channel(joint) for curve in keyed):
        return []
    return [curve for curve in keyed if curve.data_path == keyed[-1].data_path]


class StrandedKeys:
    """How a joint played before its mode was changed. `frozen` is the value that the change left it with."""

    def __init__(self, joint: Object, frozen: ArrayLike | None = None, strip: NlaStrip | None = None) -> None:
        self.joint, self.curves, self.path = joint, stranded_curves(joint, strip), actions.rotation_channel(joint)
        self._held = actions.curves_in(strip or joint.animation_data)
        self.keyed = np.unique(np.concatenate([keyframes.frames_of(curve) for curve in self.curves]))
        # No two modes interpolate alike, so it takes a key on every frame.
        self.frames = np.union1d(self.keyed, np.arange(np.ceil(self.keyed[0]), self.keyed[-1]))
        self._channels = BulkAccess([joint]).channels()
        self._near = np.array(getattr(joint, self.path) if frozen is None else frozen, float)
        left_at = replace(self._channels, **{self.path: self._near[None]}).own_rotation()
        # Blender forgets an Euler order, but the joint froze in a rotation that only the right one gives.
        values, modes = self._old_values(self.frames), MODES_OF[self.curves[0].data_path]
        tried = {mode: self._as(mode, values).own_rotation() for mode in modes}
        matching = [m for m, q in tried.items() if rot.length(rot.align(q, left_at) - left_at).min() < SAME_ROTATION]
        self._mode, self.is_unposed = (matching or modes)[0], bool(matching)

    def values_at(self, frames: Signal) -> Table:
        return rotation_values(self.joint, self._as(self._mode, self._old_values(frames)).rotation(), self._near)

    def convert(self) -> None:
        posed = [keyframes.frames_of(c)[keyframes.read(c, "type")[:, 0] != keyframes.GENERATED] for c in self.curves]
        types = np.where(np.isin(self.frames, np.concatenate(posed)), 0, keyframes.GENERATED).astype(np.int32)
        cycles = [modifier for modifier in self.curves[0].modifiers if modifier.type == "CYCLES"]
        for index, column in enumerate(self.values_at(self.frames).T):
            curve = self._held.find(self.path, index=index) or self._held.new(self.path, index=index)
            keyframes.write(curve, self.frames, column)
            curve.keyframe_points.foreach_set("type", types)
            for old in cycles:
                new = curve.modifiers.new("CYCLES")
                for name in ("mode_before", "mode_after", "cycles_before", "cycles_after", "mute"):
                    setattr(new, name, getattr(old, name))
        for curve in self.curves:
            self._held.remove(curve)

    def _old_values(self, frames: Signal) -> Table:
        values = np.tile(getattr(self.joint, self.curves[0].data_path)[:], (len(frames), 1))
        for curve in self.curves:
            values[:, curve.array_index] = keyframes.sample(curve, frames)
        return values

    def _as(self, mode: int, values: Table) -> Channels:
        # The deltas of a mode that is not in use have not been read.
        deltas = ("delta_rotation_quaternion", "delta_rotation_euler")
        fields = {name: np.tile(getattr(self.joint, name)[:], (len(values), 1)) for name in deltas}
        fields |= {"rotation_mode": np.full(len(values), mode), self.curves[0].data_path: values}
        return replace(self._channels[np.zeros(len(values), int)], **fields)


def value_at(obj: Object, path: str, frame: float) -> Table:
    if path == actions.rotation_channel(obj) and stranded_curves(obj):
        return np.asarray(StrandedKeys(obj).values_at(np.array([frame]))[0])
    values = np.array(getattr(obj, path), float)
    for curve in actions.curves_for(obj, path):
        if len(curve.keyframe_points):
            values[curve.array_index] = curve.evaluate(frame)
    return values
