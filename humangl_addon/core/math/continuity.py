"""Rotations over frames, in forms that interpolate without a spin."""

import numpy as np

from . import rotations as rot
from .arrays import EulerAngles, Quaternions, Table


def continuous(quaternions: Quaternions, start: Quaternions) -> Quaternions:
    """Signs chosen so that no two neighbours interpolate the long way round."""
    flips = rot.dot(quaternions, np.concatenate([start[None], quaternions[:-1]])) < 0
    return np.asarray(quaternions * np.cumprod(1 - 2 * flips)[:, None] if flips.any() else quaternions)


def continuous_eulers(quaternions: Quaternions, order: str, start: EulerAngles) -> EulerAngles:
    first, second = rot.euler_solutions(rot.to_matrix(quaternions), order)
    previous = np.concatenate([start[None], first[:-1]])
    swaps = np.abs(rot.wrap(second - previous)).sum(-1) < np.abs(rot.wrap(first - previous)).sum(-1)
    chosen = np.where(np.cumsum(swaps)[:, None] % 2, second, first)
    return np.unwrap(np.concatenate([start[None], chosen]), axis=0)[1:]


def in_mode(quaternions: Quaternions, mode: str, start: Table) -> Table:
    """As values for the channel of that rotation mode, which go on smoothly from its value `start`."""
    if mode == "QUATERNION":
        return continuous(quaternions, start)
    if mode != "AXIS_ANGLE":
        return continuous_eulers(quaternions, mode, start)
    values = rot.to_axis_angle(continuous(quaternions, rot.from_axis_angle(start)))
    # A zero turn has no axis of its own, so it takes that of the frame before, or of the first that has one.
    has_axis = np.abs(values[:, 0]) > 1e-4
    values[:, 1:] = values[np.maximum.accumulate(np.where(has_axis, np.arange(len(values)), has_axis.argmax())), 1:]
    # Through a zero turn the axis reverses. A negative angle keeps it steady.
    signs = np.sign(rot.dot(continuous(values[:, 1:], start[1:]), values[:, 1:]))
    return np.asarray(values * signs[:, None])
