"""Removes jumps from a sequence of rotations, so that interpolation between keys adds no extra spin."""

import numpy as np

from . import rotations as rot
from .arrays import EulerAngles, Quaternions, Table

# A smaller rotation has no reliable axis.
MIN_ANGLE_FOR_AXIS = 1e-4  # radians


def continuous(quaternions: Quaternions, start: Quaternions) -> Quaternions:
    """Flips signs so that each quaternion interpolates the short way from the one before it, or from `start`."""
    flips = rot.dot(quaternions, np.concatenate([start[None], quaternions[:-1]])) < 0
    return np.asarray(quaternions * np.cumprod(1 - 2 * flips)[:, None] if flips.any() else quaternions)


def continuous_eulers(quaternions: Quaternions, order: str, start: EulerAngles) -> EulerAngles:
    """Converts to Euler angles that stay close to those of the previous frame, like an Euler filter."""
    first, second = rot.euler_solutions(rot.to_matrix(quaternions), order)
    previous = np.concatenate([start[None], first[:-1]])
    swaps = np.abs(rot.wrap(second - previous)).sum(-1) < np.abs(rot.wrap(first - previous)).sum(-1)
    chosen = np.where(np.cumsum(swaps)[:, None] % 2, second, first)
    return np.unwrap(np.concatenate([start[None], chosen]), axis=0)[1:]


def to_channel_values(quaternions: Quaternions, mode: str, start: Table) -> Table:
    """Converts to the channel values of a rotation mode. The values continue smoothly from the value `start`."""
    if mode == "QUATERNION":
        return continuous(quaternions, start)
    if mode != "AXIS_ANGLE":
        return continuous_eulers(quaternions, mode, start)
    values = rot.to_axis_angle(continuous(quaternions, rot.from_axis_angle(start)))
    # A frame with no rotation has no axis. It copies the previous frame's axis, or else the first axis in the clip.
    has_axis = np.abs(values[:, 0]) > MIN_ANGLE_FOR_AXIS
    source_frames = np.maximum.accumulate(np.where(has_axis, np.arange(len(values)), has_axis.argmax()))
    values[:, 1:] = values[source_frames, 1:]
    # The axis reverses when the rotation passes through zero. Negating both the angle and the axis keeps it steady.
    signs = np.sign(rot.dot(continuous(values[:, 1:], start[1:]), values[:, 1:]))
    return np.asarray(values * signs[:, None])
