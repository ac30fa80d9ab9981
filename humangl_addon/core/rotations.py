"""Rotations as numpy arrays, any number at once.

Quaternions are (w, x, y, z) on the last axis. Matrices act on column vectors. A rotation vector
points along the axis, and its length is the angle, which may exceed a full turn.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Also takes the types of mathutils, which numpy reads as sequences.
ArrayLike = Any

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
X, Y, Z = np.eye(3)
TINY = 1e-12
# Below this cosine of the middle angle, Blender treats Euler angles as gimbal-locked.
GIMBAL = 3.75e-5


def length(vectors: ArrayLike) -> Array:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def dot(a: ArrayLike, b: ArrayLike) -> Array:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def unit(vectors: ArrayLike) -> Array:
    """Zero stays zero."""
    return np.asarray(vectors / np.maximum(length(vectors), TINY)[..., None])


def wrap(angles: ArrayLike) -> Array:
    """The same angles within half a turn of zero."""
    return np.asarray((np.asarray(angles) + np.pi) % (2 * np.pi) - np.pi)


def multiply(first: Array, *others: Array) -> Array:
    for other in others:
        aw, ax, ay, az = (first[..., i] for i in range(4))
        bw, bx, by, bz = (other[..., i] for i in range(4))
        first = np.stack(
            [
                aw * bw - ax * bx - ay * by - az * bz,
                aw * bx + ax * bw + ay * bz - az * by,
                aw * by - ax * bz + ay * bw + az * bx,
                aw * bz + ax * by - ay * bx + az * bw,
            ],
            axis=-1,
        )
    return first


def inverse(quaternions: Array) -> Array:
    return np.asarray(quaternions * (1, -1, -1, -1))


def rotate(quaternions: Array, vectors: ArrayLike) -> Array:
    vectors = np.asarray(vectors, float)
    twice_cross = 2 * np.cross(quaternions[..., 1:], vectors)
    return np.asarray(vectors + quaternions[..., :1] * twice_cross + np.cross(quaternions[..., 1:], twice_cross))


def transform(matrices: Array, vectors: ArrayLike) -> Array:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def exp(vectors: ArrayLike) -> Array:
    """The quaternions of rotation vectors."""
    half = length(vectors)[..., None] / 2
    return np.concatenate([np.cos(half), np.sin(half) * unit(vectors)], axis=-1)


def log(quaternions: Array) -> Array:
    """The rotation vectors of quaternions, of up to a full turn."""
    angle = 2 * np.arctan2(length(quaternions[..., 1:]), quaternions[..., 0])
    return np.asarray(unit(quaternions[..., 1:]) * angle[..., None])


def about(axis: ArrayLike, angles: ArrayLike) -> Array:
    return exp(np.asarray(angles, float)[..., None] * unit(axis))


def align(quaternions: Array, reference: Array) -> Array:
    """The same rotations, each with the sign that is nearer to `reference`."""
    return np.where(dot(quaternions, reference)[..., None] < 0, -quaternions, quaternions)


def to_matrix(quaternions: Array) -> Array:
    """Normalises, and takes a zero quaternion for Blender's half turn about X."""
    q = unit(quaternions)
    w, x, y, z = (q[..., i] for i in range(4))
    x = np.where(dot(q, q) < 0.5, 1.0, x)
    rows = [
        1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y),
        2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x),
        2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y),
    ]  # fmt: skip
    return np.stack(rows, axis=-1).reshape(*q.shape[:-1], 3, 3)


def unit_columns(matrices: Array) -> Array:
    return unit(matrices.swapaxes(-1, -2)).swapaxes(-1, -2)


def from_matrix(matrices: Array) -> Array:
    """By Mike Day's choice of the largest component, so that skewed matrices read as in Blender."""
    m = unit_columns(matrices)
    xx, yy, zz = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    wx, wy, wz = m[..., 2, 1] - m[..., 1, 2], m[..., 0, 2] - m[..., 2, 0], m[..., 1, 0] - m[..., 0, 1]
    xy, xz, yz = m[..., 0, 1] + m[..., 1, 0], m[..., 0, 2] + m[..., 2, 0], m[..., 1, 2] + m[..., 2, 1]
    candidates = [
        (1 + xx + yy + zz, wx, wy, wz),
        (wx, 1 + xx - yy - zz, xy, xz),
        (wy, xy, 1 - xx + yy - zz, yz),
        (wz, xz, yz, 1 - xx - yy + zz),
    ]
    largest = np.where(zz < 0, np.where(xx > yy, 1, 2), np.where(xx < -yy, 3, 0))
    return align(unit(np.stack([np.choose(largest, column) for column in candidates], axis=-1)), IDENTITY)


def nearest_rotation(matrices: Array) -> Array:
    """The quaternions that are left when scale, mirroring and shear are taken out."""
    left, _, right = np.linalg.svd(matrices)
    orthogonal = left @ right
    return from_matrix(orthogonal * np.sign(np.linalg.det(orthogonal))[..., None, None])


def from_euler(angles: ArrayLike, order: str = "XYZ") -> Array:
    """`angles` are always (x, y, z). As in Blender, the order's first axis turns first."""
    half = np.asarray(angles, float) / 2
    turns = np.zeros((3, *half.shape[:-1], 4))
    for axis in range(3):
        turns[axis, ..., 0], turns[axis, ..., axis + 1] = np.cos(half[..., axis]), np.sin(half[..., axis])
    return multiply(*(turns["XYZ".index(letter)] for letter in reversed(order)))


def euler_solutions(matrices: Array, order: str = "XYZ") -> tuple[Array, Array]:
    """Both sets of Euler angles that give each matrix."""
    m = unit_columns(matrices)
    i, j, k = ("XYZ".index(letter) for letter in order)
    cosine = np.hypot(m[..., i, i], m[..., j, i])
    locked = cosine <= GIMBAL
    first = np.empty(m.shape[:-1])
    first[..., i] = np.where(locked, np.arctan2(-m[..., j, k], m[..., j, j]), np.arctan2(m[..., k, j], m[..., k, k]))
    first[..., j] = np.arctan2(-m[..., k, i], cosine)
    first[..., k] = np.where(locked, 0, np.arctan2(m[..., j, i], m[..., i, i]))
    second = first + np.pi
    second[..., j] = np.pi - first[..., j]
    second = np.where(locked[..., None], first, wrap(second))
    handedness = 1 if order in "XYZXY" else -1
    return first * handedness, second * handedness


def to_euler(matrices: Array, order: str = "XYZ", near: ArrayLike = 0.0) -> Array:
    """The Euler angles that are closest to `near`, whole turns included."""
    first, second = (wrap(solution - near) for solution in euler_solutions(matrices, order))
    use_second = np.abs(first).sum(-1) > np.abs(second).sum(-1)
    return np.asarray(near + np.where(use_second[..., None], second, first))


def from_axis_angle(values: Array) -> Array:
    """From Blender's (angle, x, y, z), where a zero axis means no turn."""
    return about(values[..., 1:], values[..., 0])


def to_axis_angle(quaternions: Array) -> Array:
    vectors = log(quaternions)
    angles = length(vectors)[..., None]
    return np.concatenate([angles, np.where(angles > 1e-9, unit(vectors), Y)], axis=-1)


def between(start: ArrayLike, end: ArrayLike) -> Array:
    """The shortest turns from one direction to another. Opposite directions turn about X if they can."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    axis, cosine = np.cross(start, end), dot(start, end)
    spare = np.cross(np.cross(start, np.where(np.abs(start[..., :1]) < 0.9, X, Y)), start)
    return about(np.where(length(axis)[..., None] > 1e-9, axis, spare), np.arctan2(length(axis), cosine))


def scaled(quaternions: Array, fraction: ArrayLike) -> Array:
    """That much of each turn, the short way round."""
    return exp(log(align(quaternions, IDENTITY)) * np.asarray(fraction)[..., None])


def slerp(start: Array, end: Array, fraction: ArrayLike) -> Array:
    return multiply(start, scaled(multiply(inverse(start), end), fraction))


def mirrored(quaternions: Array) -> Array:
    """Left for right."""
    return np.asarray(quaternions * (1, 1, -1, -1))


def swing_and_twist(quaternions: Array) -> Array:
    """(x, y, twist): a twist about Z, followed by the turn whose rotation vector is (x, y, 0)."""
    twist = wrap(2 * np.arctan2(quaternions[..., 3], quaternions[..., 0]))
    angles = log(align(multiply(quaternions, about(Z, -twist)), IDENTITY))
    angles[..., 2] = twist
    return angles


def from_swing_and_twist(angles: Array) -> Array:
    return multiply(exp(angles * (1, 1, 0)), about(Z, angles[..., 2]))
