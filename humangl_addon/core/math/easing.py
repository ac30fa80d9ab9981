"""Easing curves and cubic splines."""

from collections.abc import Iterable, Sequence

import numpy as np

from .arrays import ArrayLike, Scalars, Signal


def ease(time: ArrayLike, start: ArrayLike = 0.0, end: ArrayLike = 1.0) -> Scalars:
    """Smoothstep: rises from 0 at `start` to 1 at `end`, with zero slope at both."""
    u = np.clip((time - start) / (end - start), 0, 1)
    return np.asarray(u * u * (3 - 2 * u))


def arch(time: ArrayLike, start: ArrayLike = 0.0, end: ArrayLike = 1.0) -> Scalars:
    """A parabola that is 0 at `start` and `end`, and 1 halfway. It starts at full speed, as a lifting foot must."""
    u = np.clip((time - start) / (end - start), 0, 1)
    return np.asarray(4 * u * (1 - u))


def spline(time: Scalars, knots: Sequence[tuple[ArrayLike, ...]]) -> Scalars:
    """Evaluates a cubic Hermite spline through (time, value) or (time, value, slope) knots.

    A missing slope is zero. The value is constant before the first knot and after the last.
    """
    with_slopes = [(*knot, 0)[:3] for knot in knots]
    segment = sum((time > knot[0] for knot in with_slopes[1:-1]), np.zeros((), int))
    starts, ends = (
        [np.choose(segment, column) for column in zip(*segment_knots)]
        for segment_knots in (with_slopes[:-1], with_slopes[1:])
    )
    return _hermite(time, starts, ends)


def _hermite(time: Scalars, start: Iterable[Scalars], end: Iterable[Scalars]) -> Scalars:
    """Evaluates the cubic Hermite segment between two knots. Each knot is a time, a value and a slope."""
    (start_time, start_value, start_slope), (end_time, end_value, end_slope) = start, end
    u = np.clip((time - start_time) / (end_time - start_time), 0, 1)
    slope_term = (end_time - start_time) * u * (1 - u) * (start_slope * (1 - u) - end_slope * u)
    return np.asarray(start_value + (end_value - start_value) * ease(u) + slope_term)


def monotone_spline(time: Scalars, knots: Signal, values: Signal) -> Scalars:
    """Evaluates a monotone cubic spline (PCHIP), which never overshoots a value. Its slope is zero at both ends."""
    durations = np.diff(knots)
    slopes = np.diff(values) / durations
    before, after = slopes[:-1], slopes[1:]
    weights = (2 * durations[1:] + durations[:-1]) / (3 * (durations[1:] + durations[:-1]))
    mean = weights * after + (1 - weights) * before
    # The slope at a knot is the weighted harmonic mean of the slopes on its two sides, or zero at a peak.
    inner_slopes = np.divide(before * after, mean, np.zeros_like(mean), where=before * after > 0)
    table = np.array([knots, values, np.pad(inner_slopes, 1)])
    segment = np.searchsorted(knots[1:-1], time)
    return _hermite(time, table[:, segment], table[:, segment + 1])
