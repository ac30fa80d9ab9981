"""Measures how deeply the parts of a body reach into the set, with the separating axis test."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, LocalVectors, ModelMatrices, ModelVectors, Scalars
from . import boxes
from .boxes import Boxes
from .world import World

# A part that is less deep than this only touches.
TOUCH = 0.004  # metres
# These directions of a part are tried as separating axes: through its faces, its edges and its corners.
PART_AXES = np.array([axis for axis in product((-1, 0, 1), repeat=3) if axis > (0, 0, 0)], float)
# This limits the memory beside a dense mesh.
MAX_PAIRS_AT_ONCE = 2000  # pairs of a frame and a triangle


@dataclass(frozen=True)
class Penetration:
    """The deepest contact on each frame. Its depth is 0 and its name is empty on a frame that has none."""

    depths: Scalars
    names: list[str]

    @property
    def deepest(self) -> tuple[float, str]:
        frame = int(self.depths.argmax())
        return float(self.depths[frame]), self.names[frame]


class Obstacles:
    """Some triangles of the set, with the names of their objects."""

    def __init__(self, triangles: Mapping[str, ModelVectors]) -> None:
        self._names = ["", *triangles]
        self._triangles = np.concatenate([np.zeros((0, 3, 3)), *triangles.values()])
        self._owners = np.repeat(np.arange(1, len(self._names)), [len(each) for each in triangles.values()])
        self._bounds = boxes.around(self._triangles)

    @classmethod
    def within(cls, world: World, box: Boxes) -> "Obstacles":
        world.note_searched(box[None])
        return cls(world.triangles_in(box))

    def __bool__(self) -> bool:
        return bool(len(self._triangles))

    def penetration(self, parts: Iterable[tuple[LocalVectors, ModelMatrices]], frame_count: int) -> Penetration:
        """Each part is the points of its convex hull, and its matrix on each frame."""
        depths, owners = np.zeros(frame_count), np.zeros(frame_count, int)
        for hull, matrices in parts if self else ():
            frames, rows = self._near_pairs(boxes.transformed(boxes.around(hull), matrices))
            for start in range(0, len(frames), MAX_PAIRS_AT_ONCE):
                own_frames, own_rows = (each[start : start + MAX_PAIRS_AT_ONCE] for each in (frames, rows))
                found = _overlaps(hull, matrices[own_frames], self._triangles[own_rows])
                # Where a frame has several contacts, the deepest is written last.
                (deeper,) = np.nonzero(found > np.maximum(depths[own_frames], TOUCH))
                deeper = deeper[np.argsort(found[deeper])]
                depths[own_frames[deeper]], owners[own_frames[deeper]] = found[deeper], self._owners[own_rows[deeper]]
        return Penetration(depths, [self._names[owner] for owner in owners.tolist()])

    def _near_pairs(self, part_bounds: Boxes) -> tuple[Indices, Indices]:
        part_bounds = boxes.grown(part_bounds, -TOUCH)
        (near,) = np.nonzero(boxes.overlap(self._bounds, boxes.hull(part_bounds)))
        frames, rows = np.nonzero(boxes.overlap(part_bounds[:, None], self._bounds[near]))
        return frames, near[rows]


def _overlaps(hull: LocalVectors, matrices: ModelMatrices, triangles: ModelVectors) -> Scalars:
    """Returns how far the part must move to leave the triangle, for each pair of a matrix and a triangle."""
    bases, corners = matrices[:, :3, :3], triangles - matrices[:, None, :3, 3]
    edges = np.roll(corners, -1, axis=1) - corners
    normals = rot.cross(edges[:, 0], edges[:, 1])[:, None]
    depths = _overlaps_along(normals, hull, bases, corners)
    # Each group of axes separates many pairs, so the next group has fewer to test.
    (rows,) = np.nonzero(depths > TOUCH)
    part_axes = PART_AXES @ bases[rows].swapaxes(1, 2)
    depths[rows] = np.minimum(depths[rows], _overlaps_along(part_axes, hull, bases[rows], corners[rows]))
    (rows,) = np.nonzero(depths > TOUCH)
    sides = np.concatenate([bases[rows].swapaxes(1, 2), normals[rows]], axis=1)
    across_edges = rot.cross(edges[rows, :, None], sides[:, None]).reshape(len(rows), 12, 3)
    depths[rows] = np.minimum(depths[rows], _overlaps_along(across_edges, hull, bases[rows], corners[rows]))
    return depths


def _overlaps_along(axes: ModelVectors, hull: LocalVectors, bases: ModelMatrices, corners: ModelVectors) -> Scalars:
    """Returns the least overlap along any of each pair's axes, which are (pairs, axes, 3)."""
    lengths = rot.length(axes)
    of_part = ((axes @ bases).reshape(-1, 3) @ hull.T).reshape(*lengths.shape, len(hull))
    of_triangle = axes @ corners.swapaxes(1, 2)
    overlaps = np.minimum(of_part.max(-1) - of_triangle.min(-1), of_triangle.max(-1) - of_part.min(-1))
    in_metres = np.divide(overlaps, lengths, np.full(lengths.shape, np.inf), where=lengths > 1e-9)
    return np.asarray(in_metres.min(-1, initial=np.inf))
