"""Finds the nearest triangle at each pixel.

It works in homogeneous coordinates (Olano and Greer, 1997), so a triangle that passes behind the camera needs no
clipping.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Mask, Scalars, Table, Vectors
from .camera import Camera

NO_TRIANGLE = -1
# This many pixels are tested at once, which bounds the memory.
BATCH_PIXELS = 2**19
# A pixel on the edge between two triangles belongs to both.
EDGE_TOLERANCE = 1e-6  # pixels


@dataclass(frozen=True)
class Triangles:
    """Each field has a row for each triangle. `corners` and `normals` are (triangles, 3, 3), in camera space."""

    corners: Vectors
    normals: Vectors
    # Linear RGB.
    colors: Vectors
    # The number of the object that the triangle belongs to.
    owners: Indices

    @classmethod
    def joined(cls, groups: Sequence["Triangles"]) -> "Triangles":
        no_corners = np.zeros((0, 3, 3), np.float32)
        empty = cls(no_corners, no_corners, no_corners[:, 0], np.zeros(0, np.int32))
        return cls(*(np.concatenate([getattr(each, field.name) for each in (empty, *groups)]) for field in fields(cls)))


class Rasteriser:
    def __init__(self, triangles: Triangles, camera: Camera) -> None:
        self.triangles, self.camera = triangles, camera
        corners = camera.homogeneous(triangles.corners.astype(float))
        edges = rot.cross(corners[:, [1, 2, 0]], corners[:, [2, 0, 1]])
        volumes = rot.dot(edges[:, 0], corners[:, 0])
        is_flat = np.abs(volumes) < rot.TINY
        # A row times (x, y, 1) is the weight of one corner at that pixel. Inside the triangle, no weight is negative.
        self.weights = edges / np.where(is_flat, 1, volumes)[:, None, None]
        # This times (x, y, 1) is the depth in an orthographic view, and its inverse in a perspective view.
        per_corner = -triangles.corners[..., 2:] if camera.is_orthographic else 1
        self.depth_planes = (self.weights * per_corner).sum(1)
        # Seen from behind, a triangle winds the other way.
        self.facings = np.where(volumes < 0, 1, -1).astype(np.float32)
        is_in_front = corners[..., 2] > 0
        heights = corners[..., 1] / np.where(is_in_front, corners[..., 2], 1)
        is_whole = is_in_front.all(1)
        self._tops = np.where(is_whole, heights.min(1), -np.inf)
        self._bottoms = np.where(is_whole, heights.max(1), np.inf)
        self._tops[is_flat | ~is_in_front.any(1)] = np.inf

    def fragments(self, top: int, bottom: int) -> "Fragments":
        """Returns what is seen in these rows. They may reach past the edges of the picture."""
        width, (near, far) = self.camera.size[0], self.camera.clip
        # A key has the depth in its upper half, so the smallest key is that of the nearest triangle.
        keys = np.full((bottom - top) * width, np.iinfo(np.int64).max)
        for triangles, rows, columns in self._covered_pixels(top, bottom):
            depths = self.depths_at(triangles, columns + 0.5, rows + 0.5)
            is_seen = (depths >= near) & (depths <= far)
            new_keys = (depths - near).astype(np.float32).view(np.int32).astype(np.int64) << 32 | triangles
            np.minimum.at(keys, ((rows - top) * width + columns)[is_seen], new_keys[is_seen])
        return Fragments(self, top, keys.astype(np.int32).reshape(-1, width))

    def depths_at(self, triangles: Indices, x: Scalars, y: Scalars) -> Scalars:
        """Returns the depth of each triangle's plane at a pixel."""
        per_x, per_y, constant = (column[triangles] for column in self.depth_planes.T)
        values = per_x * x + per_y * y + constant
        return np.asarray(values if self.camera.is_orthographic else 1 / np.maximum(values, rot.TINY))

    def _covered_pixels(self, top: int, bottom: int) -> Iterator[tuple[Indices, Indices, Indices]]:
        """Yields the triangle, the row and the column of each pixel of each triangle, in batches."""
        firsts = np.ceil(np.clip(self._tops - 0.5, top, bottom)).astype(int)
        lasts = np.floor(np.clip(self._bottoms - 0.5, top - 1, bottom - 1)).astype(int)
        for triangles, rows in _ranges(firsts, lasts):
            weights = self.weights[triangles]
            slopes, at_left_edge = weights[..., 0], weights[..., 1] * (rows[:, None] + 0.5) + weights[..., 2]
            crossings = -at_left_edge / np.where(slopes == 0, 1e-100, slopes) - 0.5
            lefts = np.where(slopes >= 0, crossings, -np.inf).max(1) - EDGE_TOLERANCE
            rights = np.where(slopes < 0, crossings, np.inf).min(1) + EDGE_TOLERANCE
            width = self.camera.size[0]
            lefts, rights = np.ceil(np.clip(lefts, 0, width)), np.floor(np.clip(rights, -1, width - 1))
            for spans, columns in _ranges(lefts.astype(int), rights.astype(int)):
                yield triangles[spans], rows[spans], columns


class Fragments:
    """What some rows of the picture show. The properties have a row for each pixel that `is_covered`."""

    def __init__(self, rasteriser: Rasteriser, top: int, triangle_map: Indices) -> None:
        self.rasteriser, self.triangle_map = rasteriser, triangle_map
        self.is_covered: Mask = triangle_map != NO_TRIANGLE
        rows, columns = np.nonzero(self.is_covered)
        self.triangles, self.x, self.y = triangle_map[rows, columns], columns + 0.5, rows + top + 0.5

    @cached_property
    def depths(self) -> Scalars:
        return self.rasteriser.depths_at(self.triangles, self.x, self.y)

    @cached_property
    def normals(self) -> Vectors:
        """The shading normals in camera space, on the side that the camera sees."""
        rasteriser, pixels = self.rasteriser, np.column_stack([self.x, self.y, np.ones_like(self.x)])
        weights = np.einsum("pci,pi->pc", rasteriser.weights[self.triangles], pixels).astype(np.float32)
        weights *= rasteriser.facings[self.triangles, None]
        return rot.unit(np.einsum("pc,pci->pi", weights, rasteriser.triangles.normals[self.triangles]))

    def as_picture(self, values: Table) -> Table:
        """Puts one row of values at each covered pixel, and zeros at the others."""
        picture = np.zeros((*self.is_covered.shape, *values.shape[1:]), np.float32)
        picture[self.is_covered] = values
        return picture


def _ranges(firsts: Indices, lasts: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Yields, in batches, the number of each range and each whole number from its first to its last."""
    (numbers,) = np.nonzero(lasts >= firsts)
    batch_of = np.cumsum(lasts[numbers] - firsts[numbers] + 1) // BATCH_PIXELS
    for batch in np.split(numbers, np.flatnonzero(np.diff(batch_of)) + 1):
        counts = lasts[batch] - firsts[batch] + 1
        offsets = firsts[batch] - (np.cumsum(counts) - counts)
        yield np.repeat(batch, counts), np.arange(counts.sum()) + np.repeat(offsets, counts)
