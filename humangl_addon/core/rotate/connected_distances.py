"""Distances along a surface or a line, for proportional editing with Connected Only."""

from math import hypot, sqrt

import numpy as np
from mathutils import Vector

from ..math import rotations as rot
from ..math.arrays import Mask, Scalars, Vectors


def across_triangle(
    goal: Vector, first: Vector, second: Vector, to_first: float, to_second: float, only_outwards: bool
) -> float:
    """The distance to a triangle's third corner, from the distances to the other two.

    It unfolds the surface, and measures from the one point that has both known distances (Novotni and Klein, 2002).
    Where that line would miss the edge between the two corners, it goes by way of a corner. So it does if the goal
    would be nearer than either corner, and `only_outwards` is set.
    """
    edge, arm = second - first, goal - first
    edge_length, arm_length = edge.length, arm.length
    if to_first and to_second and edge_length:
        # In the triangle's plane: x is along the edge, the goal is above it, and the source is below it.
        goal_x = arm.dot(edge) / edge_length
        goal_y = sqrt(max(arm_length**2 - goal_x**2, 0))
        source_x = (edge_length + (to_first**2 - to_second**2) / edge_length) / 2
        if (depth_squared := to_first**2 - source_x**2) > 0:
            depth = sqrt(depth_squared)
            crossing = source_x + (goal_x - source_x) * depth / (goal_y + depth)
            distance = hypot(goal_x - source_x, goal_y + depth)
            if 0 <= crossing <= edge_length and not (only_outwards and distance < max(to_first, to_second)):
                return distance
    return min(to_first + arm_length, to_second + (goal - second).length)


def along_line(points: Vectors, is_selected: Mask, is_closed: bool) -> Scalars:
    """From each point of a line to the nearest selected one."""
    if not is_selected.any():
        return np.full(len(points), np.inf)
    along = np.append(0, np.cumsum(rot.length(np.diff(points, axis=0))))
    sources = along[is_selected]
    lap = along[-1] + rot.length(points[-1] - points[0]) if is_closed else np.inf
    sources = np.concatenate([[sources[-1] - lap], sources, [sources[0] + lap]])
    later = np.searchsorted(sources, along).clip(1)
    return np.asarray(np.minimum(sources[later] - along, along - sources[later - 1]))
