"""A plot is one rectangle of a crowd's place, as a grid of the floor that people can reach.

It comes from the same heightfield as a figure's navigation grid, with larger cells.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Bases, Mask, ModelVectors, Scalars, Table, Vectors
from ..world.heightfield import Base, Floors, floors_of
from ..world.nav_tiles import straight_neighbours
from ..world.walkable import EASY_STEP, HEADROOM, MAX_SLOPE
from ..world.world import World
from . import grids

TALLEST_PERSON = 1.93  # metres
NO_BASE = Base(-np.inf, False)
# Indoors, a room is used if it has this share of the largest room's floor. A smaller one may be a hollow pillar.
MIN_ROOM_SHARE = 0.1
# Nobody is where the painted weight is lower.
MIN_WEIGHT = 0.01
# Heights that differ by less than this are level.
LEVEL = 1e-4  # metres


@dataclass(frozen=True, eq=False)
class Plot:
    """Its points are in metres from the middle of its first cell. The cells on its border have no floor."""

    # The middle of the first cell, and the rows that are the plot's axes, in model space.
    origin: ModelVectors
    axes: Bases
    cell: float
    # The highest point of the floor in each cell. It is NaN where nobody can be.
    tops: Table
    weights: Table

    def in_model(self, points: Vectors) -> ModelVectors:
        return np.asarray(points @ self.axes + self.origin)

    def clearances(self, reach: float) -> Table:
        """Returns the distance from each cell to the nearest obstacle or drop, up to about `reach`."""
        return grids.distances_to(np.isnan(self.tops), self.cell, reach + self.cell) - self.cell / 2

    def to_border(self) -> Table:
        """Returns the distance from each cell to the edge of the plot, where another plot may begin."""
        x, y = (np.minimum(np.arange(size), np.arange(size)[::-1]).astype(np.float32) for size in self.tops.shape)
        return np.asarray((np.minimum(x[:, None], y) - 0.5) * self.cell)

    def weights_at(self, points: Vectors) -> Scalars:
        return np.maximum(self.weights[grids.nearest_cells(self.tops.shape, self.cell, points)], MIN_WEIGHT)

    def slopes_at(self, points: Vectors) -> Vectors:
        """Returns the floor's rise per metre along X and Y. A step has none."""
        return np.asarray(self._slopes[grids.nearest_cells(self.tops.shape, self.cell, points)])

    def heights_at(self, points: Vectors) -> Scalars:
        x, y = grids.nearest_cells(self.tops.shape, self.cell, points)
        slopes, from_middle = self._slopes[x, y], points[..., :2] - self.cell * np.stack([x, y], axis=-1)
        middles = self.tops[x, y] - np.abs(slopes).sum(-1) * self.cell / 2
        return np.asarray(middles + (slopes * from_middle).sum(-1))

    def planes_under(self, world: World, centres: Vectors, offsets: Vectors) -> tuple[Scalars, Vectors]:
        """Measures the ground at the (centres, samples, 3) offsets, which are even around each centre.

        Returns the height of each sample, and the slope of the plane that fits each centre's samples best.
        """
        samples, levels = centres[:, None] + offsets, self.heights_at(centres)[:, None]
        heights = self.heights_at(samples)
        heights = np.where(np.isnan(heights), levels, heights)
        # A cell knows only its highest point, so rays measure the ground that is not level.
        (uneven,) = np.nonzero(np.ptp(heights, axis=1) > LEVEL)
        for rows in np.array_split(uneven, len(uneven) // 500 + 1):
            origins = self.in_model(samples[rows] * (1, 1, 0)) + (heights[rows, :, None] + EASY_STEP) * rot.Z
            hits = world.raycast(origins.reshape(-1, 3), -rot.Z, 2.5 * EASY_STEP)
            drops = hits.distances.reshape(origins.shape[:2]) - EASY_STEP
            heights[rows] -= np.where(np.isfinite(drops), drops, 0)
        across = offsets[..., :2].swapaxes(1, 2)
        slopes = np.linalg.solve(across @ offsets[..., :2], across @ (heights - levels)[..., None])
        return heights, slopes[..., 0]

    @cached_property
    def _slopes(self) -> Vectors:
        slopes = []
        for axis in (0, 1):
            before, after = (sign * (np.roll(self.tops, -sign, axis) - self.tops) / self.cell for sign in (-1, 1))
            # The smaller of the two rises leaves out a step, which is on one side only.
            smaller = np.sign(before + after) * np.minimum(np.abs(before), np.abs(after))
            slopes.append(np.nan_to_num(np.where(before * after > 0, smaller, 0)))
        return np.stack(slopes, axis=-1)


def top_of(triangles: Vectors, shape: tuple[int, int], cell: float) -> Table:
    """Returns the highest point of the triangles in each cell, or NaN. They are in metres from the grid's corner."""
    return np.asarray(np.fmax.reduce(floors_of(triangles, shape, TALLEST_PERSON, 0, NO_BASE, cell).heights))


def reachable_tops(solids: Vectors, surface_tops: Table, cell: float, is_indoors: bool) -> Table:
    """Returns the height of the floor in each cell that people can reach from the surface, and NaN in the others.

    `solids` has all the triangles, also those of the surface. Where two such floors share a cell, the upper one counts.
    """
    headroom, max_step = HEADROOM * TALLEST_PERSON, max(EASY_STEP, cell * float(np.tan(MAX_SLOPE)))
    floors = floors_of(solids, (len(surface_tops), surface_tops.shape[1]), headroom, max_step, NO_BASE, cell)
    is_reached = _is_reached(floors, surface_tops, headroom, max_step, is_indoors)
    tops = np.fmax.reduce(np.where(is_reached, floors.heights, np.nan))

    # A cell at a drop may be only partly covered, so it is left out.
    highest = np.where(np.isnan(surface_tops), np.nan, np.fmax.reduce(floors.heights))
    beside = np.pad(np.where(np.isnan(tops), highest, tops), 1, "edge")
    lowest_beside = np.minimum.reduce([beside[:-2, 1:-1], beside[2:, 1:-1], beside[1:-1, :-2], beside[1:-1, 2:]])
    return np.where(tops - lowest_beside <= max_step, tops, np.nan)


def _is_reached(floors: Floors, surface_tops: Table, headroom: float, max_step: float, is_indoors: bool) -> Mask:
    neighbours = straight_neighbours(floors, headroom, max_step)
    is_gentle = floors.is_gentle.ravel()
    # The rounded nose of a stair is steep, but it is only one cell wide.
    is_walkable = is_gentle | (is_gentle[neighbours] & (neighbours >= 0)).any(0)
    is_walkable &= (floors.heights >= surface_tops - max_step).ravel()
    directions, ones = np.nonzero((neighbours[:2] >= 0) & is_walkable & is_walkable[neighbours[:2]])
    parts = grids.connected_parts(len(is_walkable), ones, neighbours[directions, ones])

    def count_in_part(is_counted: Mask) -> Scalars:
        return np.bincount(parts, is_walkable & is_counted.ravel(), len(parts))[parts]

    # A closed building has a floor inside it too, but no way leads from there to the open sky.
    on_surface = count_in_part(floors.heights <= surface_tops + max_step)
    is_open = (
        on_surface >= MIN_ROOM_SHARE * on_surface.max() if is_indoors else count_in_part(np.isinf(floors.ceilings)) > 0
    )
    return np.asarray(is_walkable & (on_surface > 0) & is_open).reshape(floors.heights.shape)
