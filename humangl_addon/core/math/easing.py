"""Easing."""

from collections.abc import Iterable, Sequence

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


def spline(time: Scalars, knots: Sequence[tuple[ArrayLike, ...]]) -> Scalars:
    """Through (time, value) or (time, value, slope) knots, holding its ends."""
    full = [(*knot, 0)[:3] for knot in knots]
    span = sum((time > knot[0] for knot in full[1:-1]), np.zeros((), int))
    starts, ends = ([np.choose(span, column) for column in zip(*each)] for each in (full[:-1], full[1:]))
    return _hermite(time, starts, ends)


def _hermite(time: Scalars, start: Iterable[Scalars], end: Iterable[Scalars]) -> Scalars:
    """Between two knots, each a time, a value and a slope."""
    (first, value, slope), (last, last_value, last_slope) = start, end
    u = np.clip((time - first) / (last - first), 0, 1)
    bulge = (last - first) * u * (1 - u) * (slope * (1 - u) - last_slope * u)
    return np.asarray(value + (last_value - value) * ease(u) + bulge)


def monotone_spline(time: Scalars, knots: Signal, values: Signal) -> Scalars:
    """Through the values without overshooting any, and at rest at both ends."""
    spans = np.diff(knots)
    slopes = np.diff(values) / spans
    before, after = slopes[:-1], slopes[1:]
    weights = (2 * spans[1:] + spans[:-1]) / (3 * (spans[1:] + spans[:-1]))
    mean = weights * after + (1 - weights) * before
    inner = np.divide(before * after, mean, np.zeros_like(mean), where=before * after > 0)
    table = np.array([knots, values, np.pad(inner, 1)])
    span = np.searchsorted(knots[1:-1], time)
    return _hermite(time, table[:, span], table[:, span + 1])
