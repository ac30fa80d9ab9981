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
# In a thorough search, all the promising blends at a knot are tested at once after this many have failed there.
MAX_LAZY_FAILURES = 4

# It gets fractional knots, and the options at the knots before and after each of them. It returns the limb's depths.
DepthsAt = Callable[[Scalars, Indices, Indices], Scalars]


def cheapest_series(knot_costs: Table, blend_costs: Table, depths_at: DepthsAt, is_thorough: bool) -> Indices:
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

    failures = np.zeros(len(blend_costs), int)
    for _ in range(MAX_ROUNDS):
        series = _viterbi(knot_costs, blend_costs)
        blends = np.array([np.arange(len(blend_costs)), series[:-1], series[1:]])
        if not (blends := blends[:, ~is_tested[tuple(blends)]]).size:
            return series
        limits = np.zeros(len(blend_costs))
        limits[blends[0]] = test(blends)
        failures += is_thorough & (limits > 0)
        end_costs = np.maximum(knot_depth_costs[:-1, :, None], knot_depth_costs[1:, None])
        may_be_better = end_costs < (limits * (failures >= MAX_LAZY_FAILURES))[:, None, None]
        if (others := np.array(np.nonzero(may_be_better & ~is_tested & np.isfinite(blend_costs)))).size:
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
