"""Filters for signals that have one value on each frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Mask, Signal

SMOOTHING_RADIUS = 0.12  # seconds
# No jump stays in the air for this long.
MAX_FLIGHT_TIME = 1.3  # seconds


def blurred(values: Signal, fps: float) -> Signal:
    """Smooths the signal with a Hann window."""
    margin = _frames(SMOOTHING_RADIUS, fps)
    window = np.hanning(2 * margin + 3)[1:-1]
    return np.convolve(_edge_padded(values, margin), window / window.sum(), "valid")


def envelope(values: Signal, fps: float) -> Signal:
    """Returns a smooth upper envelope, which is never below `values`."""
    return blurred(_moving_maximum(values, _frames(SMOOTHING_RADIUS, fps)), fps)


def estimate_floor(lowest: Signal, fps: float) -> Signal:
    """Estimates the floor's height from the body's lowest point, by morphological opening.

    The result follows a motion capture that drifts up and down, but it ignores jumps.
    """
    margin = _frames(MAX_FLIGHT_TIME / 2, fps)
    return _moving_maximum(-_moving_maximum(-lowest, margin), margin)


def fill_gaps(values: Signal, known: Mask, fps: float) -> Signal:
    """Fills the gaps between the known frames. It interpolates across a short gap, and fades to zero in a long one."""
    if not known.any():
        return np.zeros(len(known))
    frames = np.arange(len(known))
    fade = np.minimum(2 * envelope(envelope(known.astype(float), fps), fps) ** 4, 1)
    return np.asarray(np.interp(frames, frames[known], values[known]) * fade)


def rate_limited(values: Signal, step: float) -> Signal:
    """Limits the change per frame to `step`. A sudden change is spread over the frames before and after it."""
    ramp = step * np.arange(len(values))

    def upper_bound(signal: Signal) -> Signal:
        from_before = np.maximum.accumulate(signal + ramp) - ramp
        from_after = np.maximum.accumulate((signal - ramp)[::-1])[::-1] + ramp
        return np.asarray(np.maximum(from_before, from_after))

    return np.asarray((upper_bound(values) - upper_bound(-values)) / 2)


def _frames(duration: float, fps: float) -> int:
    return max(round(duration * fps), 1)


def _edge_padded(values: Signal, margin: int) -> Signal:
    return np.concatenate([values[:1].repeat(margin), values, values[-1:].repeat(margin)])


def _moving_maximum(values: Signal, margin: int) -> Signal:
    """Returns the maximum within `margin` frames of each frame."""
    return np.asarray(sliding_window_view(_edge_padded(values, margin), len(values)).max(0))
