"""Shows a world in which some objects have moved or gone, and in which other figures stand in the way."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np

from ..math import rotations as rot
from ..math.arrays import ModelMatrices, ModelVectors, Vectors
from ..math.channels import transform_points
from ..math.headings import forwards
from . import boxes
from .boxes import Boxes
from .world import Piece, RayHits, World

# A ray passes through at most this many faces of objects that are no longer there.
MAX_PASSED_FACES = 16
PASSING_STEP = 1e-4  # lengths of the ray's direction
PILLAR_SIDES = 8
KEY_DECIMALS = 4

# The names of an object's pieces, and the matrix that moves them. With None, they are gone.
Moves = Mapping[frozenset[str], ModelMatrices | None]


class ChangedWorld(World):
    def __init__(self, world: World, moves: Moves, pillars: Sequence[ModelVectors] = ()) -> None:
        """`pillars` are triangles that block ways. Rays pass through them, so nobody stands or sits on one."""
        self._world, self._moves, self._pillars = world, moves, pillars
        self._changed = frozenset[str]().union(*moves)
        self.floor, self.lowest, self.to_grid = world.floor, world.lowest, world.to_grid

    def raycast(
        self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf, only: frozenset[str] = frozenset()
    ) -> RayHits:
        directions = np.broadcast_to(directions, origins.shape)
        hits = self._cast_at_unchanged(origins, directions, reach, only)
        for pieces, matrix in self._moves.items():
            if matrix is not None and (wanted := pieces & only if only else pieces):
                back = np.linalg.inv(matrix)
                found = self._world.raycast(transform_points(back, origins), directions @ back[:3, :3].T, reach, wanted)
                for ray in np.flatnonzero(found.distances < hits.distances).tolist():
                    hits.distances[ray], hits.names[ray] = found.distances[ray], found.names[ray]
                    hits.normals[ray] = matrix[:3, :3] @ found.normals[ray]
        return hits

    def pieces_in(self, box: Boxes) -> list[Piece]:
        pieces = [piece for piece in self._world.pieces_in(box) if piece.name not in self._changed]
        for names, matrix in self._moves.items():
            if matrix is not None:
                in_grid = self.to_grid @ matrix @ np.linalg.inv(self.to_grid)
                for piece in self._world.pieces_in(boxes.transformed(box, np.linalg.inv(in_grid))):
                    if piece.name in names:
                        key = piece.key, in_grid.round(KEY_DECIMALS).tobytes()
                        pieces.append(Piece(piece.name, key, partial(_moved_triangles, piece, in_grid)))
        if self._pillars:
            pieces += compress(self._pillar_pieces, boxes.overlap(self._pillar_bounds, box))
        return pieces

    def note_searched(self, space: Boxes) -> None:
        self._world.note_searched(space)

    @cached_property
    def _pillar_pieces(self) -> list[Piece]:
        placed = map(self.in_grid, self._pillars)
        return [Piece("", each.round(KEY_DECIMALS).tobytes(), partial(_all_of, each)) for each in placed]

    @cached_property
    def _pillar_bounds(self) -> Boxes:
        return boxes.around(self.in_grid(np.reshape(self._pillars, (len(self._pillars), -1, 3))))

    def _cast_at_unchanged(
        self, origins: ModelVectors, directions: ModelVectors, reach: float, only: frozenset[str]
    ) -> RayHits:
        hits = self._world.raycast(origins, directions, reach, only)
        for _ in range(MAX_PASSED_FACES):
            rays = [ray for ray, name in enumerate(hits.names) if name in self._changed]
            if not rays:
                break
            passed = hits.distances[rays] + PASSING_STEP
            found = self._world.raycast(
                origins[rays] + passed[:, None] * directions[rays], directions[rays], reach, only
            )
            distances = np.where(passed + found.distances <= reach, passed + found.distances, np.inf)
            hits.distances[rays], hits.normals[rays] = distances, found.normals
            for ray, name, distance in zip(rays, found.names, distances):
                hits.names[ray] = name if np.isfinite(distance) else ""
        return hits


def pillar(centre: ModelVectors, radius: float, half_height: float) -> ModelVectors:
    """Returns the triangles of an upright prism with a lid."""
    ring = centre + radius * forwards(np.linspace(0, 2 * np.pi, PILLAR_SIDES + 1))
    low, high = ring - half_height * rot.Z, ring + half_height * rot.Z
    middle = np.tile(centre + half_height * rot.Z, (PILLAR_SIDES, 1))
    faces = ((low[:-1], low[1:], high[1:]), (low[:-1], high[1:], high[:-1]), (high[:-1], high[1:], middle))
    return np.concatenate([np.stack(corners, axis=1) for corners in faces])


def _moved_triangles(piece: Piece, matrix: ModelMatrices, box: Boxes) -> Vectors:
    return transform_points(matrix, piece.triangles_in(boxes.transformed(box, np.linalg.inv(matrix))))


def _all_of(triangles: Vectors, _box: Boxes) -> Vectors:
    return triangles
