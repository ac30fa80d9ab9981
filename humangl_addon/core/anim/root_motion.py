"""Extracts root motion: the path on the ground that a game moves the character along, without the body's sway."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..math import rotations as rot
from ..math.arrays import ModelMatrices, Signal, Table
from ..math.channels import compose

# The smoothing window is about as long as a stride, and longer than the flight of a jump.
SMOOTHING_WINDOW = 1.0  # seconds
# Smaller movements count as sway, and do not move the root.
MIN_TRAVEL = 0.2  # fraction of the figure's size
MIN_CLIMB = 0.08  # fraction of the figure's size
MIN_TURN = np.radians(30)


def root_motion(hips: ModelMatrices, lowest: Signal, size: float, fps: float) -> ModelMatrices:
    """Returns the root's matrix on each frame, from the hips and the height of the body's lowest point."""
    radius = min(round(SMOOTHING_WINDOW * fps / 2), len(hips) - 1)
    axes = rot.unit_columns(hips[:, :3, :3])
    heading = np.unwrap(np.arctan2(axes[:, 1, 0] - axes[:, 0, 1], axes[:, 0, 0] + axes[:, 1, 1]))
    # A moving minimum and then a moving maximum (morphological opening) remove jumps but keep stairs.
    width = 2 * radius + 1
    minima = sliding_window_view(np.pad(lowest, 2 * radius, "edge"), width).min(-1)
    ground = sliding_window_view(minima, width).max(-1)
    travel = _smoothed(hips[:, :2, 3], radius, MIN_TRAVEL * size)
    climb = _smoothed(ground[:, None], radius, MIN_CLIMB * size)
    turn = _smoothed(heading[:, None], radius, MIN_TURN)[:, 0]
    return compose(np.hstack([travel, climb]), rot.about(rot.Z, turn), np.ones((len(hips), 3)))


def _smoothed(values: Table, radius: int, min_range: float) -> Table:
    """Smooths with a moving average that keeps both ends. Values that vary by less than `min_range` become constant."""
    if np.ptp(values, axis=0).max() < min_range:
        mean = values.mean(0)
        return np.broadcast_to(mean * (np.abs(mean).max() >= min_range), values.shape)
    padded = np.pad(values, ((radius, radius), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(sliding_window_view(padded, 2 * radius + 1, axis=0).mean(-1))
