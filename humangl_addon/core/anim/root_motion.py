"""Parts a body's travel from its sway: the spot on the ground that a game would move the character by."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math import rotations as rot
from ..math.arrays import ModelMatrices, Signal, Table
from ..math.channels import compose

# Seconds: about a stride, and longer than a jump's flight.
WINDOW = 1.0
# Less than this is no travel. Lengths are shares of the figure's size.
LEAST_WAY, LEAST_CLIMB, LEAST_TURN = 0.2, 0.08, np.radians(30)


def root_motion(hips: ModelMatrices, lowest: Signal, size: float, fps: float) -> ModelMatrices:
    """Over frames, from the hips and the height of the body's lowest point."""
    reach = min(round(WINDOW * fps / 2), len(hips) - 1)
    axes = rot.unit_columns(hips[:, :3, :3])
    heading = np.unwrap(np.arctan2(axes[:, 1, 0] - axes[:, 0, 1], axes[:, 0, 0] + axes[:, 1, 1]))
    # Takes out jumps, and leaves stairs.
    width = 2 * reach + 1
    ground = sliding_window_view(sliding_window_view(np.pad(lowest, 2 * reach, "edge"), width).min(-1), width).max(-1)
    way = _steadied(hips[:, :2, 3], reach, LEAST_WAY * size)
    climb = _steadied(ground[:, None], reach, LEAST_CLIMB * size)
    turn = _steadied(heading[:, None], reach, LEAST_TURN)[:, 0]
    return compose(np.hstack([way, climb]), rot.about(rot.Z, turn), np.ones((len(hips), 3)))


def _steadied(values: Table, reach: int, least: float) -> Table:
    """A moving average that keeps both ends, or one value for what goes nowhere."""
    if np.ptp(values, axis=0).max() < least:
        middle = values.mean(0)
        return np.broadcast_to(middle * (np.abs(middle).max() >= least), values.shape)
    padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(sliding_window_view(padded, 2 * reach + 1, axis=0).mean(-1))
