"""Vectorised rotation maths on numpy arrays.

Quaternions are (w, x, y, z) on the last axis. Matrices act on column vectors. A rotation vector
points along the axis, and its length is the angle, which may exceed a full turn.
"""

import numpy as np

from .arrays import (
    Angles,
    ArrayLike,
    AxisAngles,
    Bases,
    Complexes,
    EulerAngles,
    Quaternions,
    RotationVectors,
    Scalars,
    SwingTwists,
    Vectors,
)

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
X = np.array([1.0, 0.0, 0.0])
Y = np.array([0.0, 1.0, 0.0])
Z = np.array([0.0, 0.0, 1.0])
# This is the smallest divisor, which prevents a division by zero.
TINY = 1e-12
# Below this cosine of the middle angle, Blender treats Euler angles as gimbal-locked.
GIMBAL_LOCK_COSINE = 3.75e-5
# Two directions are nearly opposite below this cosine of the angle between them.
OPPOSITE_COSINE = -0.999


def length(vectors: ArrayLike) -> Scalars:
    return np.asarray(np.sqrt(dot(vectors, vectors)))


def dot(a: ArrayLike, b: ArrayLike) -> Scalars:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def unit(vectors: ArrayLike) -> Vectors:
    """Normalises the vectors. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(length(vectors), TINY)[..., None])


def wrap(angles: ArrayLike) -> Angles:
    """Wraps the angles into the range from −π to π."""
    return np.asarray((np.asarray(angles) + np.pi) % (2 * np.pi) - np.pi)


def cross(a: ArrayLike, b: ArrayLike) -> Vectors:
    """Returns the cross product. This is several times as fast as `np.cross`."""
    a, b = np.asarray(a), np.asarray(b)
    product = np.empty(np.broadcast(a, b).shape)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        product[..., i] = a[..., j] * b[..., k] - a[..., k] * b[..., j]
    return product


def _as_complex(quaternions: Quaternions) -> tuple[Complexes, Complexes]:
    """Views each quaternion as two complex numbers, (w + xi) + (y + zi)j, which numpy multiplies in one pass."""
    pairs = np.ascontiguousarray(quaternions, float).view(complex)
    return pairs[..., 0], pairs[..., 1]


def multiply(first: Quaternions, *others: Quaternions) -> Quaternions:
    a, b = _as_complex(first)
    for other in others:
        c, d = _as_complex(other)
        a, b = a * c - b * d.conj(), a * d + b * c.conj()
    product = np.empty((*a.shape, 2), complex)
    product[..., 0], product[..., 1] = a, b
    return product.view(float)


def inverse(quaternions: Quaternions) -> Quaternions:
    return np.asarray(quaternions * (1, -1, -1, -1))


def rotate(quaternions: Quaternions, vectors: ArrayLike) -> Vectors:
    """Rotates the vectors. This is q·v·q⁻¹, expanded in the complex pairs of `_as_complex`."""
    (a, b), vectors = _as_complex(quaternions), np.asarray(vectors, float)
    x, yz = vectors[..., 0], vectors[..., 1] + 1j * vectors[..., 2]
    turned, xi = a * yz, 1j * x
    first, second = a * xi - b * yz.conj(), turned - b * xi
    result = np.empty((*first.shape, 3))
    result[..., 0] = (first * a.conj() + second * b.conj()).imag
    yz = second * a - first * b
    result[..., 1], result[..., 2] = yz.real, yz.imag
    return result


def transform(matrices: Bases, vectors: ArrayLike) -> Vectors:
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def exp(vectors: ArrayLike) -> Quaternions:
    """Converts rotation vectors to quaternions (the exponential map)."""
    angles = length(vectors)
    quaternions = np.empty((*angles.shape, 4))
    quaternions[..., 0] = np.cos(angles / 2)
    quaternions[..., 1:] = vectors * (np.sin(angles / 2) / np.maximum(angles, TINY))[..., None]
    return quaternions


def log(quaternions: Quaternions) -> RotationVectors:
    """Converts quaternions to rotation vectors, with angles of up to a full turn."""
    angle = 2 * np.arctan2(length(quaternions[..., 1:]), quaternions[..., 0])
    return np.asarray(unit(quaternions[..., 1:]) * angle[..., None])


def about(axis: ArrayLike, angles: ArrayLike) -> Quaternions:
    return exp(np.asarray(angles, float)[..., None] * unit(axis))


def align(quaternions: Quaternions, reference: Quaternions) -> Quaternions:
    """Returns the same rotations, each with the sign that is nearer to `reference`."""
    return np.asarray(quaternions * np.where(dot(quaternions, reference) < 0, -1.0, 1.0)[..., None])


def to_matrix(quaternions: Quaternions) -> Bases:
    x, y, z, w = (quaternions[..., i] for i in (1, 2, 3, 0))
    matrices = np.empty((*quaternions.shape[:-1], 3, 3))
    for i, j, k, a, b, c in ((0, 1, 2, x, y, z), (1, 2, 0, y, z, x), (2, 0, 1, z, x, y)):
        symmetric, skew = 2 * a * b, 2 * w * c
        matrices[..., j, i] = symmetric + skew
        matrices[..., i, j] = symmetric - skew
        matrices[..., k, k] = 1 - 2 * (a * a + b * b)
    return matrices


def unit_columns(matrices: Bases) -> Bases:
    return unit(matrices.swapaxes(-1, -2)).swapaxes(-1, -2)


def from_matrix(matrices: Bases) -> Quaternions:
    """Converts matrices to quaternions by Mike Day's method, so that a sheared matrix gives Blender's result."""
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
    chosen = np.take_along_axis(np.array(candidates), largest[None, None], axis=0)[0]
    return align(unit(np.moveaxis(chosen, 0, -1)), IDENTITY)


def nearest_rotation(matrices: Bases) -> Quaternions:
    """Returns each matrix's rotation without its scale, mirroring and shear, by polar decomposition."""
    left, _, right = np.linalg.svd(matrices)
    orthogonal = left @ right
    return from_matrix(orthogonal * np.sign(np.linalg.det(orthogonal))[..., None, None])


def from_euler(angles: ArrayLike, order: str = "XYZ") -> Quaternions:
    """Converts Euler angles, which are always stored as (x, y, z). The first axis of `order` is applied first."""
    half = np.asarray(angles, float) / 2
    turns = np.zeros((3, *half.shape[:-1], 4))
    for axis in range(3):
        turns[axis, ..., 0], turns[axis, ..., axis + 1] = np.cos(half[..., axis]), np.sin(half[..., axis])
    return multiply(*(turns["XYZ".index(letter)] for letter in reversed(order)))


def euler_solutions(matrices: Bases, order: str = "XYZ") -> tuple[EulerAngles, EulerAngles]:
    """Returns both sets of Euler angles that give each matrix."""
    m = unit_columns(matrices)
    i, j, k = ("XYZ".index(letter) for letter in order)
    cosine = np.hypot(m[..., i, i], m[..., j, i])
    locked = cosine <= GIMBAL_LOCK_COSINE
    first = np.empty(m.shape[:-1])
    first[..., i] = np.where(locked, np.arctan2(-m[..., j, k], m[..., j, j]), np.arctan2(m[..., k, j], m[..., k, k]))
    first[..., j] = np.arctan2(-m[..., k, i], cosine)
    first[..., k] = np.where(locked, 0, np.arctan2(m[..., j, i], m[..., i, i]))
    second = first + np.pi
    second[..., j] = np.pi - first[..., j]
    second = np.where(locked[..., None], first, wrap(second))
    handedness = 1 if order in "XYZXY" else -1
    return first * handedness, second * handedness


def to_euler(matrices: Bases, order: str = "XYZ", near: ArrayLike = 0.0) -> EulerAngles:
    """Returns the Euler angles that are closest to `near`. They may include whole turns."""
    first, second = (wrap(solution - near) for solution in euler_solutions(matrices, order))
    use_second = np.abs(first).sum(-1) > np.abs(second).sum(-1)
    return np.asarray(near + np.where(use_second[..., None], second, first))


def from_axis_angle(values: AxisAngles) -> Quaternions:
    """Converts Blender's (angle, x, y, z) to quaternions. A zero axis means no rotation."""
    return about(values[..., 1:], values[..., 0])


def to_axis_angle(quaternions: Quaternions) -> AxisAngles:
    vectors = log(quaternions)
    angles = length(vectors)[..., None]
    return np.concatenate([angles, np.where(angles > 1e-9, unit(vectors), Y)], axis=-1)


def between(start: ArrayLike, end: ArrayLike) -> Quaternions:
    """Returns the shortest rotations from `start` to `end`. Opposite directions rotate about X if they can."""
    start, end = unit(start), unit(end)
    axis, cosine = cross(start, end), dot(start, end)
    sine = length(axis)
    if (cosine < OPPOSITE_COSINE).any():
        not_parallel = np.where(np.abs(start[..., :1]) < 0.9, X, Y)
        fallback_axis = cross(cross(start, not_parallel), start)
        axis = np.where(sine[..., None] > 1e-9, axis, fallback_axis)
    return about(axis, np.arctan2(sine, cosine))


def scaled(quaternions: Quaternions, fraction: ArrayLike) -> Quaternions:
    """Returns that fraction of each rotation, along the shortest arc."""
    return exp(log(align(quaternions, IDENTITY)) * np.asarray(fraction)[..., None])


def blend(start: Quaternions, end: Quaternions, fraction: ArrayLike) -> Quaternions:
    """Interpolates along the shortest arc by normalised linear interpolation (nlerp).

    The result is exact halfway, and its speed is nearly constant if the two rotations are close.
    """
    return unit(start + (align(end, start) - start) * np.asarray(fraction)[..., None])


def mirrored(quaternions: Quaternions) -> Quaternions:
    """Mirrors the rotations across the YZ plane, which swaps left and right."""
    return np.asarray(quaternions * (1, 1, -1, -1))


def swing_and_twist(quaternions: Quaternions) -> SwingTwists:
    """Returns the swing-twist decomposition as (x, y, twist).

    The twist about Z is applied first. The swing follows, and its rotation vector is (x, y, 0).
    """
    twist = wrap(2 * np.arctan2(quaternions[..., 3], quaternions[..., 0]))
    angles = log(align(multiply(quaternions, about(Z, -twist)), IDENTITY))
    angles[..., 2] = twist
    return angles


def from_swing_and_twist(angles: SwingTwists) -> Quaternions:
    return multiply(exp(angles * (1, 1, 0)), about(Z, angles[..., 2]))
