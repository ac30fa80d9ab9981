"""A goal says on which nodes a search may end, and what each of them costs. Its points are in grid space."""

from dataclasses import dataclass

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Mask, Scalars, Vectors
from .heightfield import CELL_SIZE
from .nav_grid import NavGrid
from .outlines import Outline
from .world import World

# Stopping short of the goal costs this many times as much as walking.
SHORTFALL_COST = 8.0
# A figure must see its goal from this height, or it could stop on the other side of a wall.
EYE_HEIGHT = 1.5  # metres
# A ray to the goal ends this far before it, because the goal may lie on a surface.
SIGHT_MARGIN = 0.05  # share of the ray
# A larger goal is sampled less densely, to find the nodes around it.
MAX_SAMPLES = 200  # along each side


@dataclass(frozen=True)
class Goal:
    world: World
    outline: Outline
    # The figure looks at the outline at this height.
    top: float
    # These are the lowest and the highest floor on which the figure may stop.
    levels: tuple[float, float]
    # The figure may stop this far from the outline, and needs this clearance there.
    max_shortfall: float
    clearance: float
    # These objects are the goal, so they do not hide it.
    pieces: frozenset[str] = frozenset()

    @property
    def point(self) -> Vectors:
        return np.asarray(self.outline.centre + self.top * rot.Z)

    def distances_left(self, points: Vectors) -> Scalars:
        climbs = np.maximum(self.levels[0] - points[:, 2], points[:, 2] - self.levels[1])
        return np.asarray(np.maximum(self.outline.distances(points), climbs))

    def arrival_costs(self, grid: NavGrid, nodes: Indices) -> Scalars:
        points = grid.points[nodes]
        shortfalls = self.outline.distances(points)
        is_on_level = (self.levels[0] <= points[:, 2]) & (points[:, 2] <= self.levels[1])
        is_goal = is_on_level & (shortfalls <= self.max_shortfall) & (grid.clearances[nodes] >= self.clearance)
        # No wall fits between the goal and a node that has more clearance than shortfall.
        (unsure,) = np.nonzero(is_goal & (shortfalls > grid.clearances[nodes]))
        if len(unsure):
            is_goal[unsure] = self._is_seen_from(points[unsure])
        return np.where(is_goal, SHORTFALL_COST * shortfalls, np.inf)

    def nodes(self, grid: NavGrid) -> Indices:
        """Returns the nodes on which a search may end."""
        reach = self.outline.half_size + self.max_shortfall
        counts = np.minimum(np.ceil(reach / CELL_SIZE).astype(int) + 1, MAX_SAMPLES)
        offsets = np.stack(np.meshgrid(*map(np.linspace, -reach, reach, counts)), axis=-1).reshape(-1, 2)
        nodes = np.unique(grid.nodes_over(self.outline.centre + offsets @ self.outline.axes)[0])
        return np.asarray(nodes[np.isfinite(self.arrival_costs(grid, nodes))])

    def _is_seen_from(self, points: Vectors) -> Mask:
        """Returns whether the eyes see the goal, or at least the air above it."""
        eyes, targets = self.world.in_model(points + EYE_HEIGHT * rot.Z), self.outline.nearest(points)
        sights = self.world.in_model(targets + self.top * rot.Z) - eyes
        is_seen = np.zeros(len(points), bool)
        for rays in (sights * (1, 1, 0), sights):
            (hidden,) = np.nonzero(~is_seen)
            names = self.world.raycast(eyes[hidden], rays[hidden], 1 - SIGHT_MARGIN).names
            is_seen[hidden] = [not name or name in self.pieces for name in names]
        return is_seen
