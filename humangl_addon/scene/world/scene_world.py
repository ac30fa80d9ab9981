"""Shows the set to one figure as a `World`, and records the space that was searched and the objects that were hit."""

from functools import cached_property, partial

import numpy as np
from bpy.types import Object

from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelVectors, Vectors, WorldMatrices
from ...core.math.channels import transform_points
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ...core.world.world import Piece, RayHits, World
from .mesh_triangles import Geometry
from .ray_casting import FAR, Solids

# The searched space is stored as boxes, which are merged on a grid of at least this cell size and then get a margin.
CELL_SIZE = 1.0  # metres
MARGIN = 0.05  # metres
MAX_BOXES = 256
# A piece whose matrix changes by less than this keeps its tiles in the navigation grid.
MATRIX_DECIMALS = 4


class SceneWorld(World):
    """Takes rays and boxes in the figure's model space, and answers from the scene's solids."""

    def __init__(self, solids: Solids, to_world: WorldMatrices) -> None:
        self.solids, self._to_world = solids, to_world
        self._basis, self._origin = to_world[:3, :3], to_world[:3, 3]
        self.to_grid = _grid_matrix(to_world)
        self.touched: set[Object] = set()
        self._searched = [np.array([[self._origin, self._origin]])]
        # The result of `searched_space`, and the number of searches that it covers.
        self._merged = 0, self._searched[0]

    def raycast(
        self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf, only: frozenset[str] = frozenset()
    ) -> RayHits:
        origins, directions = origins @ self._basis.T + self._origin, directions @ self._basis.T
        hits = self.solids.cast(origins, directions, reach, only)
        ends = origins + directions * np.minimum(hits.distances, min(reach, FAR))[:, None]
        self._searched.append(np.stack([np.minimum(origins, ends), np.maximum(origins, ends)], axis=1))
        self.touched.update(filter(None, hits.objects))
        names = {None: "", **{obj: obj.name for obj in set(hits.objects) if obj}}
        normals = hits.normals * np.where(rot.dot(hits.normals, directions) > 0, -1, 1)[:, None]
        return RayHits(hits.distances, rot.unit(normals @ self._basis), [names[obj] for obj in hits.objects])

    def pieces_in(self, box: Boxes) -> list[Piece]:
        world_box, pieces = boxes.transformed(box, self._grid_to_world), []
        for solid in self.solids.near(world_box[None]):
            for row in np.flatnonzero(boxes.overlap(solid.world_bounds, world_box)).tolist():
                geometry, matrix = solid.geometries[row], self._world_to_grid @ solid.matrices[row]
                key = geometry.checksum, (matrix.round(MATRIX_DECIMALS) + 0).tobytes()
                pieces.append(Piece(solid.obj.name, key, partial(_triangles_in, geometry, matrix)))
        return pieces

    def note_searched(self, space: Boxes) -> None:
        self._searched.append(boxes.transformed(space, self._to_world))

    @cached_property
    def _grid_to_world(self) -> WorldMatrices:
        return np.asarray(self._to_world @ np.linalg.inv(self.to_grid))

    @cached_property
    def _world_to_grid(self) -> Matrices:
        return np.linalg.pinv(self._grid_to_world)

    def searched_space(self) -> Boxes:
        """Returns boxes in world space around all the searches. No edit outside them could have changed a result."""
        if len(self._searched) == self._merged[0]:
            return self._merged[1]
        metre, searched = float(rot.length(self._basis[:, 2])), np.concatenate(self._searched)
        searched = searched[np.isfinite(searched).all((1, 2))]
        self._merged = (
            len(self._searched),
            boxes.grown(boxes.merged(searched, CELL_SIZE * metre, MAX_BOXES), MARGIN * metre),
        )
        return self._merged[1]


def _grid_matrix(to_world: WorldMatrices) -> Matrices:
    """Returns the matrix from model space to grid space, which is world space in metres with the figure's up as Z."""
    upright = rot.to_matrix(rot.between(to_world[:3, 2], rot.Z)) @ to_world[:3]
    matrix = np.eye(4)
    matrix[:3, :3] = rot.to_matrix(rot.about(rot.Z, np.arctan2(upright[1, 0], upright[0, 0])))
    matrix[:3, 3] = upright[:, 3] / max(float(rot.length(upright[:, 2])), rot.TINY)
    return matrix


def _triangles_in(geometry: Geometry, matrix: Matrices, box: Boxes) -> Vectors:
    rows = geometry.triangles_within(boxes.transformed(box, np.linalg.inv(matrix)))
    return transform_points(matrix, geometry.vertices[rows].reshape(-1, 3)).reshape(-1, 3, 3)
