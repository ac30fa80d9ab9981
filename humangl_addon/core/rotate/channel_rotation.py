"""Rotates objects or bones by rewriting their rotation and location channels, as Blender's transform tools do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, pi

import numpy as np

from ..math import rotations as rot
from ..math.arrays import (
    AxisAngles,
    Bases,
    EulerAngles,
    Indices,
    LocalRotations,
    LocalTurns,
    LocalVectors,
    Mask,
    WorldRotations,
    WorldTurns,
    WorldVectors,
)
from ..math.channels import AXIS_ANGLE, QUATERNION, Channels

# A rotation is applied to Euler angles in small steps, so that the angles count whole turns.
EULER_STEP = pi / 3  # radians
MAX_EULER_STEPS = 600


@dataclass(frozen=True)
class Locks:
    location: Mask
    # (w, x, y, z)
    rotation: Mask
    # Whether the rotation locks apply to the four stored numbers instead of to Euler angles.
    is_4d: Mask


@dataclass(frozen=True)
class Subjects:
    """The objects or bones to rotate, as they were when the drag began."""

    channels: Channels
    locks: Locks
    origins: WorldVectors
    # These convert from the space of the rotation channel to world space.
    frames: Bases
    # These convert from world space to the space of the location channel.
    to_location: Bases

    @cached_property
    def from_world(self) -> Bases:
        return invert(self.frames)

    @cached_property
    def rotations(self) -> LocalRotations:
        return self.channels.rotation()

    @cached_property
    def orientations(self) -> WorldRotations:
        """The rotations in world space, without any scale or shear of the parents."""
        orientations, rows = self.rotations.copy(), _not_identity(self.frames)
        orientations[rows] = rot.multiply(rot.nearest_rotation(self.frames[rows]), orientations[rows])
        return orientations

    def orientation(self, row: int) -> WorldRotations:
        """Returns one row of `orientations`, without computing the other rows."""
        return rot.multiply(rot.nearest_rotation(self.frames[row]), self.rotations[row])


@dataclass(frozen=True)
class Spin:
    """A rotation vector in world space. There is one for all subjects, or one for each subject."""

    world: WorldTurns
    # These rows rotate by `own` about their own axes, which is exact even under a sheared parent.
    own_rows: Mask
    own: LocalTurns


def invert(frames: Bases) -> Bases:
    """Inverts the matrices. For a matrix that a zero scale has made singular, it inverts only the rotation."""
    inverses, rows = frames.copy(), _not_identity(frames)
    matrices = frames[rows]
    is_singular = np.abs(np.linalg.det(rot.unit_columns(matrices))) < 1e-9
    matrices[is_singular] = rot.to_matrix(rot.nearest_rotation(matrices[is_singular]))
    inverses[rows] = np.linalg.inv(matrices)
    return inverses


def moved(subjects: Subjects, spin: Spin, pivot: WorldVectors) -> LocalVectors:
    """Returns the location channels after a rotation about `pivot`."""
    from_pivot = subjects.origins - pivot
    shift = rot.transform(
        subjects.to_location, rot.transform(rot.to_matrix(rot.exp(spin.world)), from_pivot) - from_pivot
    )
    return np.asarray(subjects.channels.location + np.where(subjects.locks.location, 0, shift))


def turned(subjects: Subjects, spin: Spin) -> Channels:
    """Returns the channels after the rotation. Each subject keeps its rotation mode and obeys its locks."""
    start, locks = subjects.channels, subjects.locks
    quaternions, eulers = start.rotation_quaternion.copy(), start.rotation_euler.copy()
    axis_angles = start.rotation_axis_angle.copy()
    deltas = start.delta_rotation()

    def local_turn(rows: Indices, fraction: float = 1.0) -> Bases:
        world = spin.world if spin.world.ndim == 1 else spin.world[rows]
        matrices = subjects.from_world[rows] @ rot.to_matrix(rot.exp(world * fraction)) @ subjects.frames[rows]
        own = spin.own_rows[rows]
        if own.any():
            turns = spin.own if spin.own.ndim == 1 else spin.own[rows[own]]
            matrices[own] = rot.to_matrix(rot.exp(rot.rotate(subjects.rotations[rows[own]], turns) * fraction))
        return np.asarray(matrices)

    angle = float(rot.length(spin.world).max())
    for order, rows in start.euler_groups():
        eulers[rows] = _turned_eulers(subjects, rows, order, deltas[rows], local_turn, angle)

    rows = np.flatnonzero((start.rotation_mode == QUATERNION) | (start.rotation_mode == AXIS_ANGLE))
    if len(rows):
        before = start[rows].own_rotation()
        short_way = rot.multiply(rot.from_matrix(local_turn(rows) @ rot.to_matrix(deltas[rows])), before)
        short_way = rot.multiply(rot.inverse(deltas[rows]), short_way)
        local = _local_vectors(subjects, spin, rows, deltas[rows])
        # The matrix loses the quaternion's sign, so the sign comes from the rotation vector.
        after = rot.align(short_way, rot.multiply(rot.exp(local), before))
        is_locked = locks.rotation[rows]
        is_4d = locks.is_4d[rows] & is_locked.any(-1)
        as_euler = ~is_4d & is_locked[:, 1:].any(-1)
        after[as_euler] = _lock_as_euler(after[as_euler], before[as_euler], is_locked[as_euler, 1:])
        after[is_4d] = short_way[is_4d]
        is_locked = is_locked & is_4d[:, None]

        is_quaternion = start.rotation_mode[rows, None] == QUATERNION
        norms = np.where(is_4d, rot.length(quaternions[rows]), 1)[:, None]
        quaternions[rows] = np.where(is_quaternion & ~is_locked, after * norms, quaternions[rows])
        new_axis_angles = np.where(
            is_4d[:, None], rot.to_axis_angle(after), _continuous_axis_angle(after, axis_angles[rows], local)
        )
        axis_angles[rows] = np.where(~is_quaternion & ~is_locked, new_axis_angles, axis_angles[rows])
    return replace(start, rotation_quaternion=quaternions, rotation_euler=eulers, rotation_axis_angle=axis_angles)


def _not_identity(frames: Bases) -> Indices:
    return np.flatnonzero((frames != np.eye(3)).any(axis=(1, 2)))


def _turned_eulers(
    subjects: Subjects,
    rows: Indices,
    order: str,
    deltas: LocalRotations,
    local_turn: Callable[..., Bases],
    angle: float,
) -> EulerAngles:
    before, is_locked = subjects.channels.rotation_euler[rows], subjects.locks.rotation[rows, 1:]
    start = rot.to_matrix(subjects.rotations[rows])
    has_delta = np.asarray(subjects.channels.delta_rotation_euler[rows].any(-1))
    undo_delta = rot.to_matrix(rot.inverse(deltas[has_delta]))
    eulers = before.astype(float)
    steps = min(max(ceil(angle / EULER_STEP), 1), MAX_EULER_STEPS)
    for step in range(1, steps + 1):
        matrices = local_turn(rows, step / steps) @ start
        if has_delta.any():
            without_shear = rot.to_matrix(rot.from_euler(rot.to_euler(matrices[has_delta], order), order))
            matrices[has_delta] = undo_delta @ without_shear
        eulers = rot.to_euler(matrices, order, eulers)
    # With a lock, the two Euler solutions give different poses. This picks Blender's, and keeps the whole turns.
    has_lock = np.asarray(is_locked.any(-1))
    if has_lock.any():
        near = np.where(has_delta[has_lock, None], 0, before[has_lock])
        eulers[has_lock] += rot.wrap(rot.to_euler(matrices[has_lock], order, near) - eulers[has_lock])
    return np.where(is_locked, before, eulers)


def _local_vectors(subjects: Subjects, spin: Spin, rows: Indices, deltas: LocalRotations) -> LocalTurns:
    """Returns the rotation vector in the channel's space.

    The result is approximate under shear, but it is good enough to choose signs and to count whole turns.
    """
    world = spin.world if spin.world.ndim == 1 else spin.world[rows]
    mirroring = np.sign(np.linalg.det(subjects.frames[rows]))[:, None]
    axes = rot.rotate(rot.inverse(deltas), rot.transform(subjects.from_world[rows], world) * mirroring)
    return np.asarray(rot.unit(axes) * rot.length(world)[..., None])


def _continuous_axis_angle(after: LocalRotations, before: AxisAngles, turn: LocalTurns) -> AxisAngles:
    """Converts `after` to (angle, axis), with the whole turns and the axis direction that continue from `before`."""
    values = rot.to_axis_angle(after)
    expected = rot.dot(before[:, :1] * rot.unit(before[:, 1:]) + turn, values[:, 1:])
    values[:, 0] = expected + rot.wrap(values[:, 0] - expected)
    return np.where(rot.dot(values[:, 1:], before[:, 1:])[:, None] < 0, -values, values)


def _lock_as_euler(after: LocalRotations, before: LocalRotations, is_locked: Mask) -> LocalRotations:
    """Applies per-axis locks to quaternions, by restoring the locked XYZ Euler angles from `before`."""
    eulers = np.where(is_locked, rot.to_euler(rot.to_matrix(before)), rot.to_euler(rot.to_matrix(after)))
    return np.where(is_locked.all(-1, keepdims=True), before, rot.align(rot.from_euler(eulers), after))
