"""Turns objects or bones by rewriting their rotation and location channels, as Blender's transforms do."""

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

# Euler angles are followed along the turn in steps of this size, to count their whole turns.
EULER_STEP, MOST_STEPS = pi / 3, 600


@dataclass(frozen=True)
class Locks:
    location: Mask
    # (w, x, y, z)
    rotation: Mask
    # Whether the rotation locks hold the four stored numbers, not Euler angles.
    is_4d: Mask


@dataclass(frozen=True)
class Subjects:
    """Things to turn, as they were at the press."""

    channels: Channels
    locks: Locks
    origins: WorldVectors
    # From the space of the rotation channel to the world, and from the world to that of the location.
    frames: Bases
    to_location: Bases

    @cached_property
    def from_world(self) -> Bases:
        return invert(self.frames)

    @cached_property
    def rotations(self) -> LocalRotations:
        return self.channels.rotation()

    @cached_property
    def orientations(self) -> WorldRotations:
        """In the world, with any scale or shear of the parents taken out."""
        orientations, rows = self.rotations.copy(), _not_identity(self.frames)
        orientations[rows] = rot.multiply(rot.nearest_rotation(self.frames[rows]), orientations[rows])
        return orientations

    def orientation(self, row: int) -> WorldRotations:
        """One of `orientations`, without the work for the others."""
        return rot.multiply(rot.nearest_rotation(self.frames[row]), self.rotations[row])


@dataclass(frozen=True)
class Spin:
    """A rotation vector in the world, for all subjects or for each."""

    world: WorldTurns
    # These rows turn by `own` in their own axes, which is exact even under a sheared parent.
    own_rows: Mask
    own: LocalTurns


def invert(frames: Bases) -> Bases:
    """A frame that a zero scale has flattened counts as its rotation alone."""
    inverses, rows = frames.copy(), _not_identity(frames)
    solid = frames[rows]
    flat = np.abs(np.linalg.det(rot.unit_columns(solid))) < 1e-9
    solid[flat] = rot.to_matrix(rot.nearest_rotation(solid[flat]))
    inverses[rows] = np.linalg.inv(solid)
    return inverses


def moved(subjects: Subjects, spin: Spin, pivot: WorldVectors) -> LocalVectors:
    """The location channels after a turn about `pivot`."""
    arms = subjects.origins - pivot
    shift = rot.transform(subjects.to_location, rot.transform(rot.to_matrix(rot.exp(spin.world)), arms) - arms)
    return np.asarray(subjects.channels.location + np.where(subjects.locks.location, 0, shift))


def turned(subjects: Subjects, spin: Spin) -> Channels:
    """Each subject keeps its rotation mode."""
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
        after = rot.align(short_way, rot.multiply(rot.exp(local), before))
        held = locks.rotation[rows]
        is_4d = locks.is_4d[rows] & held.any(-1)
        as_euler = ~is_4d & held[:, 1:].any(-1)
        after[as_euler] = _lock_as_euler(after[as_euler], before[as_euler], held[as_euler, 1:])
        after[is_4d] = short_way[is_4d]
        held = held & is_4d[:, None]

        is_quaternion = start.rotation_mode[rows, None] == QUATERNION
        sizes = np.where(is_4d, rot.length(quaternions[rows]), 1)[:, None]
        quaternions[rows] = np.where(is_quaternion & ~held, after * sizes, quaternions[rows])
        wound = np.where(is_4d[:, None], rot.to_axis_angle(after), _wound(after, axis_angles[rows], local))
        axis_angles[rows] = np.where(~is_quaternion & ~held, wound, axis_angles[rows])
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
    before, held = subjects.channels.rotation_euler[rows], subjects.locks.rotation[rows, 1:]
    start = rot.to_matrix(subjects.rotations[rows])
    has_delta = np.asarray(subjects.channels.delta_rotation_euler[rows].any(-1))
    undo_delta = rot.to_matrix(rot.inverse(deltas[has_delta]))
    eulers = before.astype(float)
    steps = min(max(ceil(angle / EULER_STEP), 1), MOST_STEPS)
    for step in range(1, steps + 1):
        matrices = local_turn(rows, step / steps) @ start
        if has_delta.any():
            square = rot.to_matrix(rot.from_euler(rot.to_euler(matrices[has_delta], order), order))
            matrices[has_delta] = undo_delta @ square
        eulers = rot.to_euler(matrices, order, eulers)
    # With a lock, the two Euler solutions give different poses. Take Blender's, and keep our whole turns.
    locked = np.asarray(held.any(-1))
    if locked.any():
        near = np.where(has_delta[locked, None], 0, before[locked])
        eulers[locked] += rot.wrap(rot.to_euler(matrices[locked], order, near) - eulers[locked])
    return np.where(held, before, eulers)


def _local_vectors(subjects: Subjects, spin: Spin, rows: Indices, deltas: LocalRotations) -> LocalTurns:
    """The turn in the channel's space. Under shear it is rough, but good for signs and whole turns."""
    world = spin.world if spin.world.ndim == 1 else spin.world[rows]
    mirroring = np.sign(np.linalg.det(subjects.frames[rows]))[:, None]
    axes = rot.rotate(rot.inverse(deltas), rot.transform(subjects.from_world[rows], world) * mirroring)
    return np.asarray(rot.unit(axes) * rot.length(world)[..., None])


def _wound(after: LocalRotations, before: AxisAngles, turn: LocalTurns) -> AxisAngles:
    """As (angle, axis), with the whole turns and the side of the axis that follow from `before`."""
    values = rot.to_axis_angle(after)
    expected = rot.dot(before[:, :1] * rot.unit(before[:, 1:]) + turn, values[:, 1:])
    values[:, 0] = expected + rot.wrap(values[:, 0] - expected)
    return np.where(rot.dot(values[:, 1:], before[:, 1:])[:, None] < 0, -values, values)


def _lock_as_euler(after: LocalRotations, before: LocalRotations, held: Mask) -> LocalRotations:
    eulers = np.where(held, rot.to_euler(rot.to_matrix(before)), rot.to_euler(rot.to_matrix(after)))
    return np.where(held.all(-1, keepdims=True), before, rot.align(rot.from_euler(eulers), after))
