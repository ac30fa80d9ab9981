"""String pulling: replaces a path of cells with a few straight lines that have as much clearance."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Vectors
from .heightfield import CELL_SIZE
from .nav_grid import NavGrid, points_along
from .walkable import Agent

# A straight line may have this much less clearance than the cells had, which is about the grid's own error.
CLEARANCE_SLACK = 0.6 * CELL_SIZE  # metres
# A line that starts or ends in a tight place must gain this much clearance on its way from there.
WIDENING = 0.5  # metres per metre
CORNER_SPACING = 2  # cells between the corners that are tried


def is_clear(grid: NavGrid, start: Vectors, end: Vectors, clearance: float) -> bool:
    """Returns whether the floor leads straight from one point to the other, with this clearance on the way."""
    line = points_along(start, end)
    heights, clearances = grid.walk(line, float(start[2]))
    from_start, from_end = (rot.length((line - each)[:, :2]) for each in (start, end))
    near_the_ends = np.minimum(clearances[0] + WIDENING * from_start, clearances[-1] + WIDENING * from_end)
    has_room = (clearances > 0) & (clearances >= np.minimum(clearance, near_the_ends) - CLEARANCE_SLACK)
    return bool(abs(heights[-1] - end[2]) <= grid.max_step / 2 and has_room.all())


def shortened(grid: NavGrid, agent: Agent, start: Vectors, nodes: Indices) -> Vectors:
    """Returns the corners after `start`. The last corner is the last node."""
    rows = np.append(np.arange(0, len(nodes) - 1, CORNER_SPACING), len(nodes) - 1)
    points, clearances, corners, here = grid.points[nodes[rows]], grid.margins[nodes[rows]], [], 0

    def reaches(there: int) -> bool:
        # Tight ends must not allow a line that is tight in its middle too.
        from_ends = np.minimum(*(rot.length(points[here : there + 1] - points[end]) for end in (here, there)))
        inner = clearances[here : there + 1][from_ends > agent.comfort_clearance]
        return is_clear(grid, points[here], points[there], float(inner.min(initial=agent.comfort_clearance)))

    while here < len(points) - 1:
        # A binary search finds a far corner that is in sight. The end is tried first, as it often is.
        near, far = here + 1, len(points) - 1
        near = far if reaches(far) else near
        while far - near > 1:
            middle = (near + far) // 2
            near, far = (middle, far) if reaches(middle) else (near, middle)
        corners.append(points[near])
        here = near
    return np.array(corners or [np.append(start[:2], points[0, 2])])
