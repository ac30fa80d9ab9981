"""Joint transforms for each frame: what poses, gaits and motion capture all produce."""

from dataclasses import dataclass, field

import numpy as np

from . import rotations as rot
from .arrays import Array


@dataclass(frozen=True)
class Clip:
    """By part name, with frames on the first axis. A part that is left out is not touched."""

    rotations: dict[str, Array]
    locations: dict[str, Array] = field(default_factory=dict)
    scales: dict[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(next(iter(self.rotations.values())))

    def after(self, frame_count: int) -> "Clip":
        """Without its first frames."""
        channels = (self.rotations, self.locations, self.scales)
        return Clip(*({name: values[frame_count:] for name, values in channel.items()} for channel in channels))


def continuous(quaternions: Array, start: Array) -> Array:
    """Signs chosen so that no two neighbours interpolate the long way round."""
    steps = rot.dot(quaternions, np.concatenate([start[None], quaternions[:-1]]))
    return np.asarray(quaternions * np.cumprod(np.where(steps < 0, -1, 1))[:, None])


def continuous_eulers(quaternions: Array, order: str, start: Array) -> Array:
    first, second = rot.euler_solutions(rot.to_matrix(quaternions), order)
    previous = np.concatenate([start[None], first[:-1]])
    swaps = np.abs(rot.wrap(second - previous)).sum(-1) < np.abs(rot.wrap(first - previous)).sum(-1)
    chosen = np.where(np.cumsum(swaps)[:, None] % 2, second, first)
    return np.unwrap(np.concatenate([start[None], chosen]), axis=0)[1:]


def in_mode(quaternions: Array, mode: str, start: Array) -> Array:
    """As values for the channel of that rotation mode, which go on smoothly from its value `start`."""
    if mode == "QUATERNION":
        return continuous(quaternions, start)
    if mode != "AXIS_ANGLE":
        return continuous_eulers(quaternions, mode, start)
    values = rot.to_axis_angle(continuous(quaternions, rot.from_axis_angle(start)))
    # Through a zero turn the axis reverses. A negative angle keeps it steady.
    signs = np.sign(rot.dot(continuous(values[:, 1:], start[1:]), values[:, 1:]))
    return np.asarray(values * signs[:, None])
