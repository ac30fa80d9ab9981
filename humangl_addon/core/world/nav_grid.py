"""The navigation grid is a graph of floor cells. A tile of it is built only when a search comes to it.

Its points are in grid space, so a tile serves every figure and is kept from one bake to the next.
"""

from collections import OrderedDict
from collections.abc import Hashable

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Scalars, Table, Vectors
from . import nav_tiles
from .heightfield import CELL_SIZE, Base
from .nav_tiles import APRON, DIRECTIONS, NO_LINK, TILE_CELLS, TILE_SIZE, NavTile
from .world import World

# A tile takes about 65 kB for each storey.
MAX_CACHED_TILES = 600
# A tile reaches this far up and down.
VERTICAL_REACH = 1e4  # metres
FIRST_CAPACITY = 8 * TILE_CELLS**2  # nodes
# A tile's two coordinates are packed into one number with this factor.
TILE_CODE = 2**24
# No wall can fall between two points of a line that are this far apart.
LINE_SPACING = 0.7 * CELL_SIZE  # metres

_cache: OrderedDict[Hashable, NavTile] = OrderedDict()


class NavGrid:
    """A node is one floor of one cell. The arrays over the nodes grow as tiles are loaded."""

    def __init__(self, world: World, headroom: float, max_step: float, meshes_only: bool = False) -> None:
        """With `meshes_only`, the grid leaves out the world's level floor."""
        self._world, self._headroom, self.max_step = world, headroom, max_step
        floor = -np.inf if meshes_only else round(world.floor + float(world.to_grid[2, 3]), 4)
        self._base = Base(floor, bool(np.isfinite(world.lowest)))
        self.count = 0
        self.points: Vectors = np.empty((FIRST_CAPACITY, 3))
        self.clearances: Scalars = np.empty(FIRST_CAPACITY, np.float32)
        self.margins: Scalars = np.empty(FIRST_CAPACITY, np.float32)
        self._cells = np.empty((FIRST_CAPACITY, 2), int)
        self._links = np.empty((FIRST_CAPACITY, len(DIRECTIONS)), np.int16)
        # Each tile's code gives its first node and its number of layers.
        self._tiles: dict[int, tuple[int, int]] = {}

    def nodes_over(self, points: Vectors) -> tuple[Indices, Table]:
        """Returns the nodes in each point's column and their heights, as (points, layers). A missing one has NaN."""
        firsts, layer_counts = self._first_nodes(np.floor(points[:, :2] / CELL_SIZE).astype(int))
        layers = np.arange(layer_counts.max(initial=1))
        nodes = firsts[:, None] + TILE_CELLS**2 * np.minimum(layers, layer_counts[:, None] - 1)
        return nodes, np.where(layers < layer_counts[:, None], self.points[nodes, 2], np.nan)

    def room_at(self, points: Vectors) -> tuple[Scalars, Scalars]:
        """Returns the clearance and the margin of the floor near each point. They are 0 if none is within a step."""
        nodes, heights = self.nodes_over(points.reshape(-1, 3))
        gaps = np.nan_to_num(np.abs(heights - points.reshape(-1, 3)[:, 2:]), nan=np.inf)
        nearest = nodes[np.arange(len(nodes)), gaps.argmin(1)]
        found = np.where(gaps.min(1) <= self.max_step, [self.clearances[nearest], self.margins[nearest]], 0)
        return found[0].reshape(points.shape[:-1]), found[1].reshape(points.shape[:-1])

    def walk(self, points: Vectors, height: float) -> tuple[Scalars, Scalars]:
        """Follows the floor from `height` along points that are close together. Returns heights and margins.

        Where there is no floor within a step, the height stays and the margin is 0.
        """
        nodes, layers = self.nodes_over(points)
        heights, margins = [], []
        for options, rooms in zip(layers.tolist(), self.margins[nodes].tolist()):
            margin = 0.0
            for option, room in zip(options, rooms):
                if abs(option - height) <= self.max_step:
                    height, margin = option, room
            heights.append(height)
            margins.append(margin)
        return np.array(heights), np.array(margins)

    def links_from(self, nodes: Indices) -> tuple[Indices, Indices, Indices]:
        """Returns every step from these nodes: the node that it leaves, its direction, and the node that it reaches."""
        layers = self._links[nodes]
        rows, directions = np.nonzero(layers != NO_LINK)
        firsts = self._first_nodes(self._cells[nodes[rows]] + DIRECTIONS[directions])[0]
        return nodes[rows], directions, firsts + TILE_CELLS**2 * layers[rows, directions].astype(int)

    def _first_nodes(self, cells: Indices) -> tuple[Indices, Indices]:
        """Returns the lowest node of each cell, and the number of layers in its tile."""
        tiles, within = np.divmod(cells, TILE_CELLS)
        codes, rows = np.unique((tiles + TILE_CODE // 2) @ (TILE_CODE, 1), return_inverse=True)
        loaded = np.array([self._tiles.get(code) or self._load(code) for code in codes.tolist()], int).reshape(-1, 2)
        return loaded[rows, 0] + within @ (TILE_CELLS, 1), loaded[rows, 1]

    def _load(self, code: int) -> tuple[int, int]:
        place = np.array(divmod(code, TILE_CODE)) - TILE_CODE // 2
        tile = self._tile_at(place)
        rows = slice(self.count, self.count + tile.heights.size)
        while rows.stop > len(self.points):
            doubled = (
                np.concatenate([each, each])
                for each in (self.points, self.clearances, self.margins, self._cells, self._links)
            )
            self.points, self.clearances, self.margins, self._cells, self._links = doubled
        self._cells[rows] = np.indices(tile.heights.shape)[1:].reshape(2, -1).T + place * TILE_CELLS
        self.points[rows, :2], self.points[rows, 2] = (self._cells[rows] + 0.5) * CELL_SIZE, tile.heights.ravel()
        self.clearances[rows], self.margins[rows] = tile.clearances.ravel(), tile.margins.ravel()
        self._links[rows] = tile.links.reshape(-1, len(DIRECTIONS))
        self.count, self._tiles[code] = rows.stop, (rows.start, len(tile.heights))
        return self._tiles[code]

    def _tile_at(self, place: Indices) -> NavTile:
        corner = np.append(place * TILE_SIZE - APRON, 0)
        width = TILE_SIZE + 2 * APRON
        box = corner + np.array([(0, 0, -VERTICAL_REACH), (width, width, VERTICAL_REACH)])
        pieces = self._world.pieces_in(box)
        # All the tiles with nothing in them are the same.
        where = tuple(place.tolist()) if pieces else None
        key = where, self._headroom, self.max_step, self._base, frozenset(piece.key for piece in pieces)
        if key not in _cache:
            triangles = np.concatenate([np.zeros((0, 3, 3)), *(piece.triangles_in(box) for piece in pieces)])
            _cache[key] = nav_tiles.build(triangles - corner, self._headroom, self.max_step, self._base)
        _cache.move_to_end(key)
        if len(_cache) > MAX_CACHED_TILES:
            _cache.popitem(last=False)
        return _cache[key]


def points_along(start: Vectors, end: Vectors) -> Vectors:
    return np.linspace(start, end, int(rot.length((end - start)[:2]) / LINE_SPACING) + 2)


def forget() -> None:
    _cache.clear()
