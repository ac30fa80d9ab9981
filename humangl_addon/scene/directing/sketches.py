"""A sketch is the rough way that a figure would take if it were alone. Figures whose sketches touch are baked together.

It is stored on the root, so that one figure can find its neighbours without planning all the others.
"""

import json
from functools import lru_cache

import numpy as np
from bpy.types import Object

from ...core.actions.progress import Progress
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Vectors
from ...core.math.channels import transform_points
from ...core.world import boxes
from ..figure.figures import data
from ..transforms import world_matrix
from . import trail

CELL_SIZE = 0.25  # metres
# A sketch covers this much around the way, which leaves room for a detour.
RADIUS = 0.4  # figure heights
MAX_RADIUS = 5.0  # metres
# A cell's two coordinates are packed into one number with this factor.
CELL_CODE = 2**24


def of_rehearsal(me: Progress) -> str:
    footprints = [
        *me.actor.first_state.feet,
        *(each for segment in me.segments for each in segment.footprints),
        *me.state.feet,
    ]
    way = me.actor.shared(np.array([each.place for each in footprints]))
    return _text(way, [points for points, _ in me.seats], me.performer.agent.headroom)


def of_root(root: Object, metres_per_unit: float) -> str:
    """A figure that was baked by an earlier release has only its trail."""
    if (text := data(root).sketch) or not (found := trail.of(root)):
        return str(text)
    matrix = world_matrix(root)
    way = metres_per_unit * transform_points(np.array(matrix), found.path)
    return _text(way, [], metres_per_unit * matrix.median_scale * data(root).height)


@lru_cache(maxsize=1024)
def cells_of(text: str) -> frozenset[int]:
    if not text:
        return frozenset()
    reach, cells = json.loads(text)
    steps = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    around = steps[rot.length(steps) <= reach + rot.TINY] @ (CELL_CODE, 1)
    return frozenset(np.unique(np.array(cells)[:, None] + around).tolist())


def bounds_of(text: str) -> Vectors:
    """Returns the low corner and the high corner of a box around the sketch's way, in metres. It has no height."""
    x, y = np.divmod(np.array(json.loads(text)[1]) + CELL_CODE // 2, CELL_CODE)
    return boxes.around(CELL_SIZE * np.stack([x, y - CELL_CODE // 2, 0 * x], axis=1))


def cells_at(points: Vectors) -> Indices:
    """The points are in metres."""
    return np.asarray(
        np.floor(np.nan_to_num(points[..., :2]).clip(-1e6, 1e6) / CELL_SIZE).astype(np.int64) @ (CELL_CODE, 1)
    )


def _text(way: Vectors, seats: list[Vectors], height: float) -> str:
    distances = np.append(0, np.cumsum(rot.length(np.diff(way, axis=0))))
    even = np.append(np.arange(0, distances[-1], CELL_SIZE), distances[-1])
    points = np.concatenate([np.stack([np.interp(even, distances, axis) for axis in way.T], axis=1), *seats])
    return json.dumps([round(min(RADIUS * height, MAX_RADIUS) / CELL_SIZE), np.unique(cells_at(points)).tolist()])
