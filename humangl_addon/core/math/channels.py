"""The transform channels of many objects or bones, as Blender stores them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from . import rotations as rot
from .arrays import (
    AxisAngles,
    EulerAngles,
    Indices,
    LocalMatrices,
    LocalRotations,
    LocalVectors,
    Mask,
    Matrices,
    Quaternions,
    Scales,
    Vectors,
)

# Blender stores its rotation modes as these numbers.
QUATERNION = 0
AXIS_ANGLE = -1
EULER_ORDERS = {1: "XYZ", 2: "XZY", 3: "YXZ", 4: "YZX", 5: "ZXY", 6: "ZYX"}
MODES = {"QUATERNION": QUATERNION, "AXIS_ANGLE": AXIS_ANGLE} | {name: n for n, name in EULER_ORDERS.items()}


@dataclass(frozen=True)
class Channels:
    """Each field has one row for each object or bone, and has the name of Blender's property."""

    rotation_mode: Indices
    location: LocalVectors
    rotation_quaternion: LocalRotations
    rotation_euler: EulerAngles
    rotation_axis_angle: AxisAngles
    scale: Scales
    delta_location: LocalVectors
    delta_rotation_quaternion: LocalRotations
    delta_rotation_euler: EulerAngles
    delta_scale: Scales

    def __getitem__(self, rows: Indices | Mask) -> "Channels":
        return Channels(*(getattr(self, field.name)[rows] for field in fields(self)))

    def euler_groups(self) -> Iterator[tuple[str, Indices]]:
        """Yields each Euler order that is in use, with the rows that use it."""
        for number, order in EULER_ORDERS.items():
            rows = np.flatnonzero(self.rotation_mode == number)
            if len(rows):
                yield order, rows

    def own_rotation(self) -> LocalRotations:
        """Returns the rotations without the delta rotations, as quaternions in every rotation mode."""
        quaternions = np.array(self.rotation_quaternion, float)
        is_axis_angle = self.rotation_mode == AXIS_ANGLE
        quaternions[is_axis_angle] = rot.from_axis_angle(self.rotation_axis_angle[is_axis_angle])
        for order, rows in self.euler_groups():
            quaternions[rows] = rot.from_euler(self.rotation_euler[rows], order)
        return _normalised(quaternions)

    def delta_rotation(self) -> LocalRotations:
        quaternions = np.array(self.delta_rotation_quaternion, float)
        quaternions[self.rotation_mode != QUATERNION] = rot.IDENTITY
        if self.delta_rotation_euler.any():
            for order, rows in self.euler_groups():
                quaternions[rows] = rot.from_euler(self.delta_rotation_euler[rows], order)
        return _normalised(quaternions)

    def rotation(self) -> LocalRotations:
        return rot.multiply(self.delta_rotation(), self.own_rotation())

    def translation(self) -> LocalVectors:
        return np.add(self.location, self.delta_location, dtype=float)

    def scaling(self) -> Scales:
        return np.multiply(self.scale, self.delta_scale, dtype=float)

    def matrices(self) -> LocalMatrices:
        """Returns the local matrices: translation · rotation · scale."""
        return compose(self.translation(), self.rotation(), self.scaling())


def compose(translations: Vectors, quaternions: Quaternions, scales: Scales) -> Matrices:
    matrices = np.zeros((*np.broadcast_shapes(quaternions.shape[:-1], translations.shape[:-1]), 4, 4))
    matrices[..., :3, :3] = rot.to_matrix(quaternions) * scales[..., None, :]
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1
    return matrices


def transform_points(matrix: Matrices, points: Vectors) -> Vectors:
    """Applies one 4 × 4 matrix to any number of points."""
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def _normalised(quaternions: Quaternions) -> Quaternions:
    """Normalises the quaternions. Like Blender, it reads an all-zero quaternion as a half turn about X."""
    quaternions[rot.dot(quaternions, quaternions) == 0, 1] = 1
    return rot.unit(quaternions)
