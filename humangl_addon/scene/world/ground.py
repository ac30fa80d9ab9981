"""Uses the set as a figure's ground, and records the space that its rays searched and the objects that they hit."""

import numpy as np
from bpy.types import Object

from ...core.math import rotations as rot
from ...core.math.arrays import ModelVectors, WorldMatrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ...core.world.ground import Ground, RayHits
from .ray_casting import FAR, Solids

# The searched space is stored as boxes, which are merged on a grid of at least this cell size and then get a margin.
CELL_SIZE = 1.0  # metres
MARGIN = 0.05  # metres
MAX_BOXES = 256


class SceneGround(Ground):
    """Takes rays in the figure's model space, and casts them at the scene's solids."""

    def __init__(self, solids: Solids, to_world: WorldMatrices) -> None:
        self.solids, self._basis, self._origin = solids, to_world[:3, :3], to_world[:3, 3]
        self.touched: set[Object] = set()
        self._searched = [np.array([[self._origin, self._origin]])]

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> RayHits:
        origins, directions = origins @ self._basis.T + self._origin, directions @ self._basis.T
        hits = self.solids.cast(origins, directions, reach)
        ends = origins + directions * np.minimum(hits.distances, min(reach, FAR))[:, None]
        self.note_searched(np.stack([np.minimum(origins, ends), np.maximum(origins, ends)], axis=1))
        self.touched.update(filter(None, hits.objects))
        names = {None: "", **{obj: obj.name for obj in set(hits.objects) if obj}}
        return RayHits(hits.distances, rot.unit(hits.normals @ self._basis), [names[obj] for obj in hits.objects])

    def note_searched(self, world_boxes: Boxes) -> None:
        self._searched.append(world_boxes)

    def searched_space(self) -> Boxes:
        """Returns boxes in world space around all the rays. No edit outside them could have changed a result."""
        metre, searched = float(rot.length(self._basis[:, 2])), np.concatenate(self._searched)
        searched = searched[np.isfinite(searched).all((1, 2))]
        return boxes.grown(boxes.merged(searched, CELL_SIZE * metre, MAX_BOXES), MARGIN * metre)
