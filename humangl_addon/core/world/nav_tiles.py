"""Builds one square of the navigation grid: its floors, the steps between them, and the clearance of each floor."""

from dataclasses import dataclass

import numpy as np

from ..math.arrays import Indices, Mask, Scalars, Table, Vectors
from .heightfield import CELL_SIZE, Base, Floors, floors_of

TILE_CELLS = 48  # cells along each side
# The apron is the border around a tile in which obstacles are looked for.
APRON_CELLS = 12
TILE_SIZE = TILE_CELLS * CELL_SIZE  # metres
APRON = APRON_CELLS * CELL_SIZE  # metres
MAX_CLEARANCE = APRON  # metres
# The four straight neighbours of a cell, and then the four diagonal ones.
DIRECTIONS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
STEP_LENGTHS = CELL_SIZE * np.hypot(*DIRECTIONS.T)
NO_LINK = -1
# A steep strip that is at most twice this wide can be walked over. The rounded nose of a stair is such a strip.
NOSE_CELLS = 2
# The head needs this much room above the higher of two treads.
STAIR_HEADROOM = 0.93  # share of the headroom

# A floor is the corner of a step if, this far away, the floor is a step lower in at least this many of the directions.
CORNER_REACH = 3  # cells
CORNER_DIRECTIONS = 5
MIN_STEP_HEIGHT = 0.08  # metres


@dataclass(frozen=True)
class NavTile:
    """Each array starts with (layers, TILE_CELLS, TILE_CELLS). The height is NaN where nobody can walk."""

    heights: Table
    # A clearance is the distance to the nearest obstacle or drop. A margin also counts the corners of steps, so that
    # a way meets stairs squarely if it can.
    clearances: Table
    margins: Table
    # Each direction has the layer of the neighbour that a step leads to, or NO_LINK.
    links: Indices


def build(triangles: Vectors, headroom: float, max_step: float, base: Base) -> NavTile:
    """`triangles` is in metres from the corner of the tile's apron."""
    size = TILE_CELLS + 2 * APRON_CELLS
    floors = floors_of(triangles, (size, size), headroom, max_step, base)
    heights, neighbours = floors.heights.ravel(), straight_neighbours(floors, headroom, max_step)

    is_walkable = floors.is_gentle.ravel()
    for _ in range(NOSE_CELLS):
        is_walkable = is_walkable | (is_walkable[neighbours] & (neighbours >= 0)).any(0)
    is_walkable &= ~_is_too_steep(heights, neighbours, max_step)
    neighbours = np.where(is_walkable & is_walkable[neighbours], neighbours, NO_LINK)
    neighbours = np.vstack([neighbours, _diagonal_neighbours(neighbours)])

    inner = np.s_[..., APRON_CELLS:-APRON_CELLS, APRON_CELLS:-APRON_CELLS]
    clearances = np.where(is_walkable, MAX_CLEARANCE, 0).astype(np.float32)
    clearances = _spread_from(is_walkable & (neighbours[:4] < 0).any(0), clearances, neighbours)
    margins = _spread_from(_is_corner_of_a_step(heights, neighbours), clearances, neighbours)
    layers = np.where(neighbours < 0, NO_LINK, neighbours // size**2).astype(np.int16).reshape(8, -1, size, size)
    walkable_heights = np.where(is_walkable, heights, np.nan)
    heights, clearances, margins = np.reshape([walkable_heights, clearances, margins], (3, -1, size, size))[
        inner
    ].copy()
    return NavTile(heights, clearances, margins, np.moveaxis(layers[inner], 0, -1).copy())


def straight_neighbours(floors: Floors, headroom: float, max_step: float) -> Indices:
    """Returns the flat index of each floor's neighbours, as (4, floors). At the grid's edge, a floor is its own."""
    (length, width), neighbours = floors.heights.shape[1:], []
    for across, along in DIRECTIONS[:4]:
        rows = (np.arange(length) + across).clip(0, length - 1)[:, None]
        columns = (np.arange(width) + along).clip(0, width - 1)
        found = np.full(floors.heights.shape, NO_LINK)
        beside = zip(floors.heights[:, rows, columns], floors.ceilings[:, rows, columns])
        for layer, (heights, ceilings) in enumerate(beside):
            opening = np.minimum(floors.ceilings, ceilings) - np.maximum(floors.heights, heights)
            is_linked = (np.abs(heights - floors.heights) <= max_step) & (opening >= STAIR_HEADROOM * headroom)
            found = np.where(is_linked, (layer * length + rows) * width + columns, found)
        neighbours.append(found.ravel())
    return np.array(neighbours)


def _diagonal_neighbours(straight: Indices) -> Indices:
    """Returns the diagonal neighbours. A diagonal step needs both ways around the corner to be open."""
    diagonals = []
    for first in range(4):
        second = (first + 1) % 4
        one_way, other_way = straight[second, straight[first]], straight[first, straight[second]]
        is_linked = (straight[first] >= 0) & (straight[second] >= 0) & (one_way == other_way)
        diagonals.append(np.where(is_linked, one_way, NO_LINK))
    return np.array(diagonals)


def _is_too_steep(heights: Scalars, neighbours: Indices, max_step: float) -> Mask:
    """Finds two steps that are only a cell or two apart, as on the front of a sofa. No foot fits between them."""
    around = np.where(neighbours < 0, np.arange(len(heights)), neighbours)
    highest = np.maximum(heights, heights[around].max(0))
    lowest = np.minimum(heights, heights[around].min(0))
    return np.asarray(np.maximum(highest, highest[around].max(0)) - lowest > max_step + CELL_SIZE)


def _is_corner_of_a_step(heights: Scalars, neighbours: Indices) -> Mask:
    """Finds the corners of stairs and of small blocks. The corner of a kerb does not count."""
    (edges,) = np.nonzero(((heights - heights[neighbours[:4]] > MIN_STEP_HEIGHT) & (neighbours[:4] >= 0)).any(0))
    reached, directions, rises = np.tile(edges, (len(DIRECTIONS), 1)), np.arange(len(DIRECTIONS))[:, None], []
    for _ in range(APRON_CELLS - 1):
        reached = np.where((onwards := neighbours[directions, reached]) >= 0, onwards, reached)
        rises.append(heights[reached] - heights[edges])
    near, far = rises[CORNER_REACH - 1], rises[-1]
    is_on_stairs, is_on_a_block = (far > MIN_STEP_HEIGHT).any(0), (far < -MIN_STEP_HEIGHT).all(0)
    is_corner = np.zeros(len(heights), bool)
    # A straight edge has lower floor in at most four of the eight directions.
    is_corner[edges] = ((near < -MIN_STEP_HEIGHT).sum(0) >= CORNER_DIRECTIONS) & (is_on_stairs | is_on_a_block)
    return is_corner


def _spread_from(is_source: Mask, limits: Scalars, neighbours: Indices) -> Scalars:
    """Runs a chamfer distance transform. Each floor gets its distance to the nearest source, up to its limit."""
    clearances, (front,) = limits.copy(), np.nonzero(is_source)
    clearances[front] = CELL_SIZE
    while len(front):
        reached, offered = neighbours[:, front], (clearances[front] + STEP_LENGTHS[:, None]).astype(np.float32)
        is_nearer = (reached >= 0) & (offered < clearances[reached])
        np.minimum.at(clearances, reached[is_nearer], offered[is_nearer])
        front = np.unique(reached[is_nearer])
    return clearances
