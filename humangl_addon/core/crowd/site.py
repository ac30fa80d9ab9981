"""A site is a crowd's place within the set. It divides the place into plots, and reads only those that are needed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from ..actions.presence import MAX_LEVEL_GAP
from ..errors import HumanGLError
from ..math import rotations as rot
from ..math.arrays import Indices, ModelVectors, Table
from ..math.headings import forwards, leftwards
from ..world import boxes
from ..world.walkable import MAX_STEP
from ..world.world import World
from . import grids, plots
from .places import Place
from .plots import MIN_WEIGHT, TALLEST_PERSON, Plot

MAX_SIZE = 100_000  # metres
# A small place gets small cells. In the largest ones, a stair still has a cell for each tread.
CELL_SIZES = (0.1, 0.25)  # metres
WANTED_CELLS = 40_000
# People who are far apart get larger cells.
MAX_CELLS_PER_PERSON = 8  # along the distance between two people
# A plot has about this many cells of the place in it. Along a curve, most of its rectangle is empty.
PLOT_CELLS = 80_000
MAX_PLOT_CELLS = 640_000
# The search ends after this many rectangles, and after this many plots in a row that have no floor.
MAX_RECTANGLES = 20_000
MAX_EMPTY_PLOTS = 24
# A place is indoors if this share of it has something above it.
INDOOR_SHARE = 0.9
SKY_RAYS = 100
# People stay this far from the hips, the head, the hands and the feet of a figure.
FIGURE_RADIUS = 0.35  # metres


@dataclass(frozen=True)
class CrowdSurroundings:
    world: World
    # (points, 3): where the parts of the scene's figures are, on all frames.
    figure_points: ModelVectors


class Site:
    def __init__(self, place: Place, surroundings: CrowdSurroundings, gap: float, seed: int) -> None:
        """`gap` is the smallest distance between two people."""
        self.place, self.world, heading = place, surroundings.world, place.heading()
        self._axes = np.array([leftwards(heading), -forwards(heading), rot.Z])
        self._surface, self._figure_points = place.surface @ self._axes.T, surroundings.figure_points @ self._axes.T
        self._bounds = boxes.around(self._surface)
        self._low, high = boxes.hull(self._bounds)
        size = np.maximum((high - self._low)[:2], CELL_SIZES[0])
        if size.max() > MAX_SIZE:
            raise HumanGLError(
                f"That place is {size.max() / 1000:,.0f} km wide, which is too large for a crowd: use a smaller one"
            )
        self._cell = max(float(np.clip(sqrt(size.prod() / WANTED_CELLS), *CELL_SIZES)), gap / MAX_CELLS_PER_PERSON)
        cells = np.maximum(size // self._cell, 1).astype(int)
        covered = np.clip(place.areas.sum() / size.prod(), PLOT_CELLS / MAX_PLOT_CELLS, 1) if place.keeps_right else 1
        short, self._counts = int(cells.argmin()), np.ones(2, int)
        self._counts[short] = np.ceil(cells[short] / sqrt(PLOT_CELLS / covered))
        self._counts[1 - short] = np.ceil(cells.prod() / self._counts[short] / (PLOT_CELLS / covered))
        self._shape = cells // self._counts
        self._low[:2] += (size - self._shape * self._counts * self._cell) / 2
        self.rectangle_count = int(self._counts.prod())
        self._order = np.random.default_rng(seed).choice(
            self.rectangle_count, min(self.rectangle_count, MAX_RECTANGLES), replace=False
        )
        self._plots: dict[int, Plot | None] = {}
        self._empty_plot: Plot | None = None

    def plots(self) -> Iterator[Plot]:
        """Yields the plots in random order, so that the first few are spread over the whole place."""
        empty_plots = 0
        for number in self._order.tolist():
            if number not in self._plots:
                self._plots[number] = self._plot_at(np.array(divmod(number, self._counts[1])))
            if plot := self._plots[number]:
                empty_plots = (empty_plots + 1) * bool(np.isnan(plot.tops).all())
                if empty_plots > MAX_EMPTY_PLOTS:
                    return
                yield plot

    @cached_property
    def _is_indoors(self) -> bool:
        random, areas = np.random.default_rng(0), self.place.areas + rot.TINY
        corners = self.place.surface[random.choice(len(areas), SKY_RAYS, p=areas / areas.sum())]
        points = (corners * random.dirichlet(np.ones(3), SKY_RAYS)[..., None]).sum(1)
        is_covered = np.isfinite(self.world.raycast(points + TALLEST_PERSON * rot.Z, rot.Z).distances)
        return bool(is_covered.mean() >= INDOOR_SHARE)

    def _plot_at(self, position: Indices) -> Plot | None:
        cell, size = self._cell, np.append(self._shape * self._cell, 0)
        corner = (self._low + np.append(position, 0) * size) * (1, 1, 0)
        box = np.array([corner + (self._low[2] - 2 * MAX_STEP) * rot.Z, corner + size + MAX_SIZE * rot.Z])
        (rows,) = np.nonzero(boxes.overlap(self._bounds, box))
        if not len(rows):
            return None
        origin = (corner - (cell / 2, cell / 2, 0)) @ self._axes
        corners = np.stack(np.meshgrid(*box.T), axis=-1).reshape(-1, 3)
        in_set = self.world.triangles_in(boxes.around(corners @ self._axes)).values()
        low, high = boxes.grown(box, 2 * FIGURE_RADIUS)
        figure_points = self._figure_points[((low < self._figure_points) & (self._figure_points < high)).all(1)]
        # All the plots of open ground that have nothing on them are the same.
        is_empty = self.place.added_floor is self.place.surface and not (len(figure_points) or any(map(len, in_set)))
        if is_empty and self._empty_plot:
            return replace(self._empty_plot, origin=origin)

        shape, surface = (int(self._shape[0]), int(self._shape[1])), self._surface[rows] - corner
        solids = np.concatenate([self.place.added_floor, *in_set]) @ self._axes.T - corner
        tops = plots.reachable_tops(solids, plots.top_of(surface, shape, cell), cell, self._is_indoors)
        weights = np.ones(shape, np.float32)
        if self.place.weights is not None:
            # With the weights as heights, the heightfield interpolates them.
            weights = np.nan_to_num(plots.top_of(np.dstack([surface[..., :2], self.place.weights[rows]]), shape, cell))
        tops = np.pad(np.where(weights < MIN_WEIGHT, np.nan, tops), 1, constant_values=np.nan)
        _clear_around(tops, cell, figure_points - corner + (cell / 2, cell / 2, 0))
        plot = Plot(origin, self._axes, cell, tops, np.pad(weights, 1))
        if is_empty:
            self._empty_plot = plot
        return plot


def _clear_around(tops: Table, cell: float, figure_points: ModelVectors) -> None:
    """Takes away the floor near the points, except those on another storey."""
    heights = figure_points[:, 2] - tops[grids.nearest_cells(tops.shape, cell, figure_points)]
    distances = np.ones(tops.shape, np.float32)
    grids.approach(distances, cell, figure_points[~(np.abs(heights) > MAX_LEVEL_GAP)], FIGURE_RADIUS, cell)
    tops[distances < 0] = np.nan
