"""Easing."""

from collections.abc import Sequence

import numpy as np

from .arrays import ArrayLike, Scalars, Signal


def ease(time: ArrayLike, start: ArrayLike = 0.0, end: ArrayLike = 1.0) -> Scalars:
    """From 0 to 1 between those times, at rest at both."""
    u = np.clip((time - start) / (end - start), 0, 1)
    return np.asarray(u * u * (3 - 2 * u))


def arch(time: ArrayLike, start: ArrayLike = 0.0, end: ArrayLike = 1.0) -> Scalars:
    """Up to 1 and down again between those times. It leaves 0 at full speed, as a foot must leave the floor."""
    u = np.clip((time - start) / (end - start), 0, 1)
    return np.asarray(4 * u * (1 - u))


def spline(time: Scalars, knots: Sequence[tuple[float, ...]]) -> Scalars:
    """Through (time, value) or (time, value, slope) knots, holding its ends."""
    times, values, slopes = np.array([(*knot, 0)[:3] for knot in knots], float).T
    return _hermite(time, times, values, slopes)


def _hermite(time: Scalars, times: Signal, values: Signal, slopes: Signal) -> Scalars:
    i = np.clip(np.searchsorted(times, time) - 1, 0, len(times) - 2)
    span = times[i + 1] - times[i]
    u = np.clip((time - times[i]) / span, 0, 1)
    bulge = span * u * (1 - u) * (slopes[i] * (1 - u) - slopes[i + 1] * u)
    return np.asarray(values[i] + (values[i + 1] - values[i]) * ease(u) + bulge)


def monotone_spline(time: Scalars, knots: Signal, values: Signal) -> Scalars:
    """Through the values without overshooting any, and at rest at both ends."""
    spans = np.diff(knots)
    slopes = np.diff(values) / spans
    before, after = slopes[:-1], slopes[1:]
    weights = (2 * spans[1:] + spans[:-1]) / (3 * (spans[1:] + spans[:-1]))
    mean = weights * after + (1 - weights) * before
    inner = np.divide(before * after, mean, np.zeros_like(mean), where=before * after > 0)
    return _hermite(time, knots, values, np.pad(inner, 1))
