"""Proportional editing: points near the selection get a fraction of its rotation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from mathutils import Quaternion, Vector

from ..math.arrays import Indices, Scalars, WorldVectors
from ..math.nearest import nearest

# Blender's falloff curves. Each takes the nearness, which is 1 at the selection and 0 on the circle.
FALLOFFS: dict[str, Callable[[Scalars], Scalars]] = {
    "SMOOTH": lambda nearness: nearness**2 * (3 - 2 * nearness),
    "SPHERE": lambda nearness: np.sqrt(nearness * (2 - nearness)),
    "ROOT": np.sqrt,
    "INVERSE_SQUARE": lambda nearness: nearness * (2 - nearness),
    "SHARP": np.square,
    "LINEAR": lambda nearness: nearness,
    "CONSTANT": np.ones_like,
    # The seed is fixed, so that a redo gives the same result.
    "RANDOM": lambda nearness: nearness * np.random.default_rng(0).random(len(nearness)),
}


@dataclass(frozen=True)
class Proportional:
    # The circle's radius, in world units.
    size: float
    falloff: str
    is_connected: bool = False
    is_projected: bool = False

    def weights(self, distances: Scalars) -> Scalars:
        nearness = np.maximum(1 - distances / self.size, 0)
        return np.where(distances <= self.size, FALLOFFS[self.falloff](nearness), 0)

    def distances(
        self, selected: WorldVectors, others: WorldVectors, view: Quaternion, reach: float
    ) -> tuple[Scalars, Indices]:
        """Returns the straight distance from each of `others` to the nearest selected point, and that point's row."""
        if self.is_projected:
            sight = np.array(view @ Vector((0, 0, 1)))
            selected, others = (points - np.outer(points @ sight, sight) for points in (selected, others))
        return nearest(selected, others, reach)
