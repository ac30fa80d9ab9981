"""Filters over time. Durations are in seconds."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Mask, Signal

SMOOTHING = 0.12
# Longer than any jump's flight.
LONGEST_FLIGHT = 1.3


def blurred(values: Signal, fps: float) -> Signal:
    margin = _frames(SMOOTHING, fps)
    window = np.hanning(2 * margin + 3)[1:-1]
    return np.convolve(_padded(values, margin), window / window.sum(), "valid")


def envelope(values: Signal, fps: float) -> Signal:
    """Smooth, and nowhere below `values`."""
    return blurred(_highest(values, _frames(SMOOTHING, fps)), fps)


def floor_under(lowest: Signal, fps: float) -> Signal:
    """It follows a capture that drifts up and down, and passes under its jumps."""
    margin = _frames(LONGEST_FLIGHT / 2, fps)
    return _highest(-_highest(-lowest, margin), margin)


def bridged(values: Signal, known: Mask, fps: float) -> Signal:
    """Straight across short gaps between the known frames, and fading to zero in long ones."""
    if not known.any():
        return np.zeros(len(known))
    frames = np.arange(len(known))
    nearness = np.minimum(2 * envelope(envelope(known.astype(float), fps), fps) ** 4, 1)
    return np.asarray(np.interp(frames, frames[known], values[known]) * nearness)


def no_faster_than(values: Signal, step: float) -> Signal:
    """A jump is spread over the frames on both sides of it. Far from one, nothing changes."""
    ramp = step * np.arange(len(values))

    def above(signal: Signal) -> Signal:
        from_before = np.maximum.accumulate(signal + ramp) - ramp
        return np.asarray(np.maximum(from_before, np.maximum.accumulate((signal - ramp)[::-1])[::-1] + ramp))

    return np.asarray((above(values) - above(-values)) / 2)


def _frames(duration: float, fps: float) -> int:
    return max(round(duration * fps), 1)


def _padded(values: Signal, margin: int) -> Signal:
    return np.concatenate([values[:1].repeat(margin), values, values[-1:].repeat(margin)])


def _highest(values: Signal, margin: int) -> Signal:
    """Within `margin` frames of each frame."""
    return np.asarray(sliding_window_view(_padded(values, margin), len(values)).max(0))
