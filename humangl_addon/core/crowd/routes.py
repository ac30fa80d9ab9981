"""Finds closed routes on a plot. They never cross, so that people with the same speed never meet.

The first route follows the outline of the free floor, and each next one follows the outline of what is left. So a
route passes a bench or a car and goes on, and it goes up any stairs that are wide enough to come down again.
"""

from dataclasses import dataclass
from math import tau
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..math import rotations as rot
from ..math.arrays import Angles, Mask, Table, Vectors
from ..math.headings import heading_of, leftwards
from . import grids
from .neighbours import close_pairs
from .places import arc_lengths
from .plots import Plot

STEP = 0.33  # metres between the points of a route
# An outline is smoothed with these weights. It starts this far from any obstacle, because that cuts its corners.
SMOOTHING = np.hanning(9)[1:-1] / np.hanning(9).sum()
SLACK = 0.12  # metres
# Smoothing also tightens a bend, so a bend starts wider than it must be.
BEND_MARGIN = 1.15  # factor on the radius
# Nobody turns more tightly than this.
MIN_TURN_RADIUS = 0.3  # metres
# The room rises less steeply than this in the middle of a passage, and more steeply in a corner.
PASSAGE_GRADIENT = 0.55
# A shorter route is used only if it bends gently around free floor, or if the plot has no longer one.
MIN_LENGTH = 30.0  # metres
# The outline is moved this far away from a point at which it failed.
DETOUR = 0.3  # metres
MAX_ROUNDS = 150
FAR = 1e6  # metres
# One round in this many makes routes that are wide enough for pairs.
PAIR_PERIOD = 3
# The space between routes varies by up to this much, so that they wind.
MEANDER = 0.35  # metres
MEANDER_LENGTH = 19.0  # metres
# A route may cross a kerb, but it must not run along one for this many points.
KERB_POINTS = 5
KERB_HEIGHT = 0.05  # metres
FOOT_OFFSET = 0.2  # metres to the side
# Routes do not cross the line at this share of the largest painted weight, so that each side has its own density.
DENSE_SHARE = 0.5


class Walker(NamedTuple):
    """What a person needs, in metres."""

    half_width: float
    # The distance from the toes to the heel in a full step.
    length: float
    # The distance between two people who pass, or who walk side by side.
    across: float
    # Planted feet stay still in a bend of this radius.
    bend_radius: float

    @property
    def tight_radius(self) -> float:
        """The radius of a turn at the end of the narrowest passage."""
        return max(self.across / 2 + SLACK / 2, self.length / 3)


@dataclass(frozen=True, eq=False)
class ClosedRoute:
    # The points are the same distance apart, and the last one leads to the first.
    points: Vectors
    # On a route for pairs, each of the two walks this far from the line. Otherwise it is 0.
    aside: float

    @property
    def chords(self) -> Vectors:
        return np.asarray(np.roll(self.points, -1, axis=0) - self.points)

    @property
    def step(self) -> float:
        return float(rot.length(self.chords).mean())

    @property
    def length(self) -> float:
        return self.step * len(self.points)

    @property
    def turns(self) -> Angles:
        """The turn to the left at each point."""
        headings = heading_of(self.chords)
        return rot.wrap(headings - np.roll(headings, 1))

    @property
    def lefts(self) -> Vectors:
        return leftwards(heading_of(self.chords + np.roll(self.chords, 1, axis=0)))


class RouteFinder:
    """Each route has the floor that is still free on its left, so that its people keep to the right."""

    def __init__(self, plot: Plot, walker: Walker, extra_gap: float | None, random: Generator) -> None:
        """With no `extra_gap`, the routes are packed as closely as they can be, and none is for pairs."""
        self._plot, self._walker, self._has_pairs = plot, walker, extra_gap is not None
        self._wide_radius = max(BEND_MARGIN * walker.bend_radius, walker.tight_radius)
        self._reach = self._wide_radius + plot.cell + SLACK + walker.across / 2 * self._has_pairs
        self._gaps = np.zeros((), np.float32) if extra_gap is None else extra_gap + _meanders(plot, random)
        # These say how far a person's middle may go from each cell, for the set, the routes and the failed points.
        self._to_set = np.minimum(plot.clearances(self._reach + walker.half_width), self._to_density_line())
        self._to_set = np.minimum(self._to_set - walker.half_width, plot.to_border() - walker.across / 2)
        self._to_routes, self._to_failures = np.full((2, *plot.tops.shape), FAR, np.float32)
        self.routes: list[ClosedRoute] = []

    def find(self) -> list[ClosedRoute]:
        rounds = 0
        for _ in range(MAX_ROUNDS):
            is_for_pairs, count = self._has_pairs and rounds % PAIR_PERIOD == 1, len(self.routes)
            has_failed = self._add_routes(self._walker.across / 2 * is_for_pairs)
            if len(self.routes) > count or (is_for_pairs and not has_failed):
                rounds += 1
            elif not has_failed:
                break
        return self.routes

    def _add_routes(self, aside: float) -> bool:
        """Adds a route for each outline of the free floor. Returns whether one failed, and is worth another try."""
        outlines = [line for line in self._outlines(aside) if arc_lengths(line)[-1] > tau * MIN_TURN_RADIUS]
        lengths = [float(arc_lengths(line)[-1]) for line in outlines]
        min_length = MIN_LENGTH if self.routes else min(MIN_LENGTH, max(lengths, default=0) / 2)
        has_failed, to_older_routes = False, self._to_routes.copy()
        for length, line in sorted(zip(lengths, outlines), key=lambda each: -each[0]):
            if length < min(min_length, tau * self._walker.bend_radius):
                break
            route = ClosedRoute(_evened(_smoothed(_evened(line))), aside)
            is_gentle_ring = route.turns.sum() > 0 and self._is_gentle(route)
            if length < min_length and not is_gentle_ring:
                continue
            if (is_bad := self._is_bad(route, to_older_routes)).any():
                grids.approach(self._to_failures, self._plot.cell, route.points[is_bad], DETOUR + aside, self._reach)
                has_failed = True
            elif grids.sampled(self._to_routes, self._plot.cell, route.points).min() >= aside:
                radius, reach = self._walker.across + aside, self._reach + float(self._gaps.max())
                grids.approach(self._to_routes, self._plot.cell, route.points, radius, reach)
                self.routes.append(route)
        return has_failed

    def _outlines(self, aside: float) -> list[Vectors]:
        """Rolls a wide disc through the free floor, and a smaller one through each narrow passage."""
        cell = self._plot.cell
        room = np.minimum(np.minimum(self._to_set, self._to_routes - self._gaps) - SLACK - aside, self._to_failures)
        is_passage = np.hypot(*np.gradient(room, cell)) < PASSAGE_GRADIENT
        is_centre = (room >= self._wide_radius) | (is_passage & (room >= self._walker.tight_radius + aside))
        if not is_centre.any():
            return []
        radii = np.where(is_centre, np.minimum(room, self._wide_radius + cell), 0)
        return grids.outlines(grids.union_of_discs(radii, cell), cell)

    def _is_gentle(self, route: ClosedRoute) -> bool:
        return bool(np.abs(route.turns).max() * self._walker.bend_radius <= route.step)

    def _is_bad(self, route: ClosedRoute, to_routes: Table) -> Mask:
        points, cell, width = route.points, self._plot.cell, self._walker.across + 2 * route.aside
        room = grids.sampled(np.minimum(self._to_set, to_routes), cell, points)
        is_bad = (room < route.aside) | (np.abs(route.turns) * (MIN_TURN_RADIUS + route.aside) > route.step)
        one, other = close_pairs(points, width)
        meets_itself = np.minimum(other - one, len(points) - (other - one)) * route.step > 2 * width
        is_bad[one[meets_itself]] = is_bad[other[meets_itself]] = True
        return np.asarray(is_bad | self._is_along_a_kerb(route))

    def _is_along_a_kerb(self, route: ClosedRoute) -> Mask:
        to_left = (FOOT_OFFSET + route.aside) * route.lefts
        rise = self._plot.heights_at(route.points + to_left) - self._plot.heights_at(route.points - to_left)
        steps = rise - 2 * (self._plot.slopes_at(route.points) * to_left[:, :2]).sum(-1)
        around = [np.roll(np.abs(steps) > KERB_HEIGHT, shift - KERB_POINTS // 2) for shift in range(KERB_POINTS)]
        return np.asarray(np.all(around, axis=0))

    def _to_density_line(self) -> Table:
        plot, reach = self._plot, self._reach + self._walker.half_width + self._plot.cell
        is_dense = plot.weights > DENSE_SHARE * plot.weights.max()
        is_sparse = ~is_dense & np.isfinite(plot.tops)
        if not is_sparse.any():
            return np.full(plot.tops.shape, reach, np.float32)
        to_sparse, to_dense = (grids.distances_to(each, plot.cell, reach) for each in (is_sparse, is_dense))
        return np.where(is_dense, to_sparse, to_dense) - plot.cell / 2


def _meanders(plot: Plot, random: Generator) -> Table:
    x, y = np.indices(plot.tops.shape, np.float32) * np.float32(tau * plot.cell / MEANDER_LENGTH)
    first, second = random.uniform(0, tau, 2).tolist()
    return np.asarray(MEANDER / 4 * (2 + np.sin(x + 0.3 * y + first) + np.sin(0.8 * y - 0.4 * x + second)))


def _evened(points: Vectors) -> Vectors:
    closed = np.concatenate([points, points[:1]])
    distances = arc_lengths(closed)
    even = np.linspace(0, distances[-1], max(round(distances[-1] / STEP), len(SMOOTHING)), endpoint=False)
    return np.stack([np.interp(even, distances, column) for column in closed.T], axis=-1)


def _smoothed(points: Vectors) -> Vectors:
    """Also adds points, so that the line stays smooth between them."""
    shifted = np.array([np.roll(points, shift - len(SMOOTHING) // 2, axis=0) for shift in range(len(SMOOTHING))])
    points = np.tensordot(SMOOTHING, shifted, 1)
    for _ in range(2):
        chords = np.roll(points, -1, axis=0) - points
        points = np.stack([points + chords / 4, points + 3 * chords / 4], axis=1).reshape(-1, 3)
    return points
