"""Distances along a surface or a line, for proportional editing with Connected Only."""

from math import hypot, sqrt

import numpy as np
from mathutils import Vector

from ..math import rotations as rot
from ..math.arrays import Mask, Scalars, Vectors


def across_triangle(
    goal: Vector, first: Vector, second: Vector, to_first: float, to_second: float, only_outwards: bool
) -> float:
    """Returns the geodesic distance to a triangle's third corner, from the distances to the other two corners.

    It unfolds the surface into a plane, and measures from the virtual source that has both known distances (Novotni and
    Klein, 2002). If that straight line misses the edge between the two corners, the path goes through a corner instead.
    With `only_outwards`, it also goes through a corner if the line is shorter than either known distance.
    """
    edge, to_goal = second - first, goal - first
    edge_length, goal_distance = edge.length, to_goal.length
    if to_first and to_second and edge_length:
        # In the triangle's plane: x is along the edge, the goal is above it, and the source is below it.
        goal_x = to_goal.dot(edge) / edge_length
        goal_y = sqrt(max(goal_distance**2 - goal_x**2, 0))
        source_x = (edge_length + (to_first**2 - to_second**2) / edge_length) / 2
        if (depth_squared := to_first**2 - source_x**2) > 0:
            depth = sqrt(depth_squared)
            crossing = source_x + (goal_x - source_x) * depth / (goal_y + depth)
            distance = hypot(goal_x - source_x, goal_y + depth)
            if 0 <= crossing <= edge_length and not (only_outwards and distance < max(to_first, to_second)):
                return distance
    return min(to_first + goal_distance, to_second + (goal - second).length)


def along_line(points: Vectors, is_selected: Mask, is_closed: bool) -> Scalars:
    """Returns the distance along a polyline from each point to the nearest selected point."""
    if not is_selected.any():
        return np.full(len(points), np.inf)
    along = np.append(0, np.cumsum(rot.length(np.diff(points, axis=0))))
    sources = along[is_selected]
    loop_length = along[-1] + rot.length(points[-1] - points[0]) if is_closed else np.inf
    sources = np.concatenate([[sources[-1] - loop_length], sources, [sources[0] + loop_length]])
    next_source = np.searchsorted(sources, along).clip(1)
    return np.asarray(np.minimum(sources[next_source] - along, along - sources[next_source - 1]))
