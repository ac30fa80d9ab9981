"""The transform channels of many objects or bones, as Blender stores them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from . import rotations as rot
from .arrays import Array

# Blender's numbers for its rotation modes.
QUATERNION, AXIS_ANGLE = 0, -1
EULER_ORDERS = {1: "XYZ", 2: "XZY", 3: "YXZ", 4: "YZX", 5: "ZXY", 6: "ZYX"}
MODES = {"QUATERNION": QUATERNION, "AXIS_ANGLE": AXIS_ANGLE} | {name: n for n, name in EULER_ORDERS.items()}


@dataclass(frozen=True)
class Channels:
    """One row per owner. The fields have Blender's property names."""

    rotation_mode: Array
    location: Array
    rotation_quaternion: Array
    rotation_euler: Array
    rotation_axis_angle: Array
    scale: Array
    delta_location: Array
    delta_rotation_quaternion: Array
    delta_rotation_euler: Array
    delta_scale: Array

    def __getitem__(self, rows: Array) -> "Channels":
        return Channels(*(getattr(self, field.name)[rows] for field in fields(self)))

    def euler_groups(self) -> Iterator[tuple[str, Array]]:
        for number, order in EULER_ORDERS.items():
            rows = np.flatnonzero(self.rotation_mode == number)
            if len(rows):
                yield order, rows

    def own_rotation(self) -> Array:
        quaternions = np.array(self.rotation_quaternion, float)
        rows = self.rotation_mode == AXIS_ANGLE
        quaternions[rows] = rot.from_axis_angle(self.rotation_axis_angle[rows])
        for order, rows in self.euler_groups():
            quaternions[rows] = rot.from_euler(self.rotation_euler[rows], order)
        return _usable(quaternions)

    def delta_rotation(self) -> Array:
        quaternions = np.array(self.delta_rotation_quaternion, float)
        quaternions[self.rotation_mode != QUATERNION] = rot.IDENTITY
        if self.delta_rotation_euler.any():
            for order, rows in self.euler_groups():
                quaternions[rows] = rot.from_euler(self.delta_rotation_euler[rows], order)
        return _usable(quaternions)

    def rotation(self) -> Array:
        return rot.multiply(self.delta_rotation(), self.own_rotation())

    def translation(self) -> Array:
        return np.add(self.location, self.delta_location, dtype=float)

    def scaling(self) -> Array:
        return np.multiply(self.scale, self.delta_scale, dtype=float)

    def matrices(self) -> Array:
        """T·R·S."""
        return compose(self.translation(), self.rotation(), self.scaling())


def compose(translations: Array, quaternions: Array, scales: Array) -> Array:
    matrices = np.zeros((*np.broadcast_shapes(quaternions.shape[:-1], translations.shape[:-1]), 4, 4))
    matrices[..., :3, :3] = rot.to_matrix(quaternions) * scales[..., None, :]
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1
    return matrices


def _usable(quaternions: Array) -> Array:
    """Unit length. Blender reads an all-zero quaternion as a half turn about X."""
    quaternions[rot.dot(quaternions, quaternions) == 0, 1] = 1
    return rot.unit(quaternions)
