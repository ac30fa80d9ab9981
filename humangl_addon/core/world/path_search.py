"""A* search over the navigation grid. It expands a band of the best nodes at a time, which suits numpy."""

from collections.abc import Callable

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Scalars, Vectors
from .nav_grid import NavGrid
from .nav_tiles import STEP_LENGTHS
from .walkable import Agent

# Nodes whose estimates are this near to the best one are expanded together.
BAND = 0.35  # metres
# A step costs more with no clearance to spare, and more again in a squeeze.
DISCOMFORT_COST = 0.15  # share of the step's length
SQUEEZE_COST = 0.6  # share of the step's length
# A step that is higher than the agent's easy step costs as much as this much walking.
HIGH_STEP_COST = 4.0  # metres
# This near to its start, a figure may be in a tighter place than it would walk into.
ESCAPE_DISTANCE = 0.7  # metres
ESCAPE_COST = 6.0  # factor on the step's length
# Smaller gains are ignored, or the same nodes would be expanded again and again.
MIN_GAIN = 0.01  # metres
# A path of cells is up to 8% longer than a straight line. Beyond `EXACT_DISTANCE`, the estimate includes that, or a
# long search would spread over all the ground beside the line.
GRID_DETOUR = 0.09  # share of the distance
EXACT_DISTANCE = 15.0  # metres


class Search:
    def __init__(
        self,
        grid: NavGrid,
        agent: Agent,
        starts: Indices,
        distances_left: Callable[[Vectors], Scalars],
        arrival_costs: Callable[[Indices], Scalars],
        max_cost: float,
    ) -> None:
        """`arrival_costs` gives the cost of stopping on each node, which is infinite for a node that is not a goal.

        `distances_left` must be no more than the cost of any way on from each point.
        """
        self.grid, self._agent, self._open, self.start = grid, agent, starts, int(starts[0])
        self._distances_left, self._arrival_costs, self._limit = distances_left, arrival_costs, max_cost
        self.costs, self._parents = np.full(len(grid.points), np.inf), np.zeros(len(grid.points), np.int32)
        self.costs[starts] = 0
        self._estimates = self._estimates_of(starts)
        # This is the best node to stop on, once one has been found.
        self.arrival: int | None = None

    @property
    def is_finished(self) -> bool:
        return not len(self._open)

    @property
    def reached(self) -> Indices:
        return np.flatnonzero(np.isfinite(self.costs))

    def advance(self) -> None:
        is_due = self._estimates <= self._estimates.min() + BAND
        due = np.unique(self._open[is_due])
        totals = self.costs[due] + self._arrival_costs(due)
        if totals.min() < self._limit:
            self.arrival, self._limit = int(due[totals.argmin()]), float(totals.min())
        improved = self._expand(due)
        nodes = np.concatenate([self._open[~is_due], improved])
        estimates = np.concatenate([self._estimates[~is_due], self._estimates_of(improved)])
        is_promising = estimates < self._limit
        self._open, self._estimates = nodes[is_promising], estimates[is_promising]

    def path_to(self, node: int) -> Indices:
        nodes = [node]
        while nodes[-1] != self.start:
            nodes.append(int(self._parents[nodes[-1]]))
        return np.array(nodes[::-1])

    def _expand(self, nodes: Indices) -> Indices:
        """Steps from the nodes to their neighbours, and returns the neighbours that became cheaper."""
        sources, directions, targets = self.grid.links_from(nodes)
        if extra := len(self.grid.points) - len(self.costs):
            self.costs = np.pad(self.costs, (0, extra), constant_values=np.inf)
            self._parents = np.pad(self._parents, (0, extra))
        is_high = np.abs(self.grid.points[targets, 2] - self.grid.points[sources, 2]) > self._agent.easy_step
        offers = self.costs[sources] + STEP_LENGTHS[directions] * self._cost_factors(targets) + HIGH_STEP_COST * is_high
        (better,) = np.nonzero(offers < self.costs[targets] - MIN_GAIN)
        # Where several steps reach a node, the cheapest is written last.
        better = better[np.argsort(-offers[better])]
        self.costs[targets[better]], self._parents[targets[better]] = offers[better], sources[better]
        return np.unique(targets[better])

    def _estimates_of(self, nodes: Indices) -> Scalars:
        distances = self._distances_left(self.grid.points[nodes])
        return np.asarray(self.costs[nodes] + distances + GRID_DETOUR * np.maximum(distances - EXACT_DISTANCE, 0))

    def _cost_factors(self, nodes: Indices) -> Scalars:
        agent, clearances = self._agent, self.grid.clearances[nodes]
        limits = agent.squeeze_clearance, agent.walking_clearance, agent.comfort_clearance
        factors = np.interp(
            self.grid.margins[nodes], limits, (1 + DISCOMFORT_COST + SQUEEZE_COST, 1 + DISCOMFORT_COST, 1)
        )
        (tight,) = np.nonzero(clearances < agent.squeeze_clearance)
        if len(tight):
            from_start = rot.length(self.grid.points[nodes[tight]] - self.grid.points[self.start])
            factors[tight] = np.where(from_start < ESCAPE_DISTANCE, ESCAPE_COST, np.inf)
        return np.asarray(factors)
