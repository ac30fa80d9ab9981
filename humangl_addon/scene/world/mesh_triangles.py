"""Keeps a copy of a mesh's triangles, with a BVH tree for ray casts. Identical meshes share one copy."""

import zlib
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from bpy.types import Mesh
from mathutils.bvhtree import BVHTree

from ...core.math.arrays import Indices, LocalVectors
from ...core.world import boxes
from ...core.world.boxes import Boxes

# Triangles that follow each other in a mesh are usually close together, so a search skips whole chunks of them.
CHUNK_SIZE = 128  # triangles


class Geometry:
    def __init__(self, vertices: LocalVectors, triangles: Indices, checksum: int) -> None:
        self.vertices, self.triangles, self.checksum = vertices, triangles, checksum
        self.bounds: Boxes = boxes.around(vertices).astype(float)

    @cached_property
    def tree(self) -> Any:
        return BVHTree.FromPolygons(self.vertices.tolist(), self.triangles.tolist(), all_triangles=True)

    @cached_property
    def _triangle_bounds(self) -> Boxes:
        first, second, third = (self.vertices[corner] for corner in self.triangles.T)
        lows, highs = np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)
        return np.stack([lows, highs], axis=1)

    @cached_property
    def _chunk_bounds(self) -> Boxes:
        starts, (lows, highs) = np.arange(0, len(self.triangles), CHUNK_SIZE), self._triangle_bounds.swapaxes(0, 1)
        return np.stack([np.minimum.reduceat(lows, starts), np.maximum.reduceat(highs, starts)], axis=1)

    def triangles_within(self, box: Boxes) -> Indices:
        """Returns the vertex indexes of the triangles whose bounds overlap the box."""
        box = box.astype(np.float32)
        rows = (
            CHUNK_SIZE * np.flatnonzero(boxes.overlap(self._chunk_bounds, box))[:, None] + range(CHUNK_SIZE)
        ).ravel()
        rows = rows[rows < len(self.triangles)]
        return np.asarray(self.triangles[rows[boxes.overlap(self._triangle_bounds[rows], box)]])

    def checksum_within(self, box: Boxes) -> int | None:
        """Returns a checksum of the triangles whose bounds overlap the box, or None if there are none."""
        if (box[0] <= self.bounds[0]).all() and (self.bounds[1] <= box[1]).all():
            return self.checksum
        inside = self.triangles_within(box)
        return zlib.crc32(self.vertices[inside].tobytes()) if len(inside) else None


_by_content: WeakValueDictionary[tuple[int, int, int], Geometry] = WeakValueDictionary()


def geometry_of(mesh: Mesh | None) -> Geometry | None:
    """Returns the shared geometry of the mesh, or None if the mesh has no faces."""
    if mesh is None or not len(mesh.polygons):
        return None
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    checksum = zlib.crc32(triangles.tobytes(), zlib.crc32(vertices.tobytes()))
    return _by_content.setdefault((checksum, len(vertices), len(triangles)), Geometry(vertices, triangles, checksum))
