"""Finds the cheapest series of poses that takes a limb past some obstacles.

The limb has one of a few options at each knot, and blends between them. The Viterbi algorithm chooses the options. It
is lazy: it assumes that a blend is clear until that blend is part of the best series, and only then tests it.
"""

from collections.abc import Callable

import numpy as np

from ..math.arrays import Indices, Scalars, Table

# A limb that goes no deeper than this is clear.
MAX_DEPTH = 0.007  # metres
# This is the cost of each further metre of depth. It is far higher than the cost of any pose.
DEPTH_COST = 1500.0
# A blend is tested at these shares of the time between its knots.
BLEND_SAMPLES = np.linspace(0.12, 0.88, 7)
MAX_ROUNDS = 30
# After this many blends have failed at a knot, all the clear options there are tested against each other at once.
MAX_LAZY_FAILURES = 4

# It gets fractional knots, and the options at the knots before and after each of them. It returns the limb's depths.
DepthsAt = Callable[[Scalars, Indices, Indices], Scalars]


def cheapest_series(knot_costs: Table, blend_costs: Table, depths_at: DepthsAt) -> Indices:
    """Returns an option for each knot.

    `knot_costs` is (knots, options), and `blend_costs` is (knots − 1, options, options). Neither includes the depths.
    """

    def depth_costs(times: Scalars, first: Indices, second: Indices) -> Scalars:
        return np.asarray(DEPTH_COST * np.maximum(depths_at(times, first, second) - MAX_DEPTH, 0))

    knots, options = np.indices(knot_costs.shape).reshape(2, -1)
    knot_depth_costs = depth_costs(knots, options, options).reshape(knot_costs.shape)
    knot_costs, blend_costs = knot_costs + knot_depth_costs, blend_costs.copy()
    is_tested = np.zeros(blend_costs.shape, bool)

    def test(blends: Indices) -> Scalars:
        """`blends` has three rows: the knots, and the options before and after them."""
        times, (first, second) = (blends[0, :, None] + BLEND_SAMPLES).ravel(), blends[1:].repeat(len(BLEND_SAMPLES), 1)
        costs = depth_costs(times, first, second).reshape(-1, len(BLEND_SAMPLES)).max(1)
        blend_costs[tuple(blends)] += costs
        is_tested[tuple(blends)] = True
        return np.asarray(costs)

    is_clear, failures = (knot_depth_costs == 0) & np.isfinite(knot_costs), np.zeros(len(blend_costs), int)
    # That is slow, so it is done only if a clear series may exist.
    is_promising = is_clear[:-1, :, None] & is_clear[1:, None] & is_clear.any(1).all()
    for _ in range(MAX_ROUNDS):
        series = _viterbi(knot_costs, blend_costs)
        blends = np.array([np.arange(len(blend_costs)), series[:-1], series[1:]])
        if not (blends := blends[:, ~is_tested[tuple(blends)]]).size:
            return series
        failures[blends[0]] += test(blends) > 0
        if (others := np.argwhere(is_promising & ~is_tested & (failures >= MAX_LAZY_FAILURES)[:, None, None]).T).size:
            test(others)
    return _viterbi(knot_costs, np.where(is_tested, blend_costs, np.inf))


def _viterbi(knot_costs: Table, blend_costs: Table) -> Indices:
    totals, choices = knot_costs[0], []
    for blends, arrivals in zip(blend_costs, knot_costs[1:]):
        offers = totals[:, None] + blends
        choices.append(offers.argmin(0))
        totals = offers.min(0) + arrivals
    series = [int(totals.argmin())]
    for choice in reversed(choices):
        series.append(int(choice[series[-1]]))
    return np.array(series[::-1])
