"""Finds the lines that an illustrator would draw: outlines, overlaps, creases, and borders between colours."""

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Mask, Table
from .rasteriser import NO_TRIANGLE, Fragments

CREASE_ANGLE = np.radians(40)
# A surface overlaps another if the depth jumps by this much more than their slopes explain.
MIN_DEPTH_JUMP = 4  # widths of a pixel
# Lines inside an outline are lighter, as in a drawing.
INNER_LINE_WIDTH = 0.6  # factor


def ink(fragments: Fragments, width: float) -> Table:
    """Returns how much of each pixel the lines cover, from 0 to 1. `width` is in pixels."""
    triangles = fragments.triangle_map
    numbers = np.cumsum(fragments.is_covered).reshape(triangles.shape) - 1
    outer, inner = np.zeros((2, *triangles.shape), bool)
    for down, right in ((0, 1), (1, 0)):
        height, length = triangles.shape[0] - down, triangles.shape[1] - right
        rows, columns = np.nonzero(triangles[:height, :length] != triangles[down:, right:])
        here, there = (rows, columns), (rows + down, columns + right)
        is_outline = (triangles[here] == NO_TRIANGLE) | (triangles[there] == NO_TRIANGLE)
        is_inner = np.zeros_like(is_outline)
        firsts, seconds = numbers[here][~is_outline], numbers[there][~is_outline]
        is_inner[~is_outline] = _is_border(fragments, firsts, seconds)
        is_outline[~is_outline] = _is_overlap(fragments, firsts, seconds)
        for marks, is_line in ((outer, is_outline), (inner, is_inner)):
            for pixel_rows, pixel_columns in (here, there):
                marks[pixel_rows[is_line], pixel_columns[is_line]] = True
    return np.asarray(np.maximum(_widened(outer, width), _widened(inner, width * INNER_LINE_WIDTH)))


def _is_overlap(fragments: Fragments, firsts: Indices, seconds: Indices) -> Mask:
    rasteriser, depths = fragments.rasteriser, fragments.depths

    def continued(starts: Indices, ends: Indices) -> Table:
        """Returns how much the depth would change if the triangle at each start went on to the end."""
        return rasteriser.depths_at(fragments.triangles[starts], fragments.x[ends], fragments.y[ends]) - depths[starts]

    slopes, jumps = (
        np.array([continued(firsts, seconds), -continued(seconds, firsts)]),
        depths[seconds] - depths[firsts],
    )
    camera = rasteriser.camera
    margin = MIN_DEPTH_JUMP * (1 if camera.is_orthographic else depths[firsts]) / camera.focal[0]
    return np.asarray((jumps < slopes.min(0) - margin) | (jumps > slopes.max(0) + margin))


def _is_border(fragments: Fragments, firsts: Indices, seconds: Indices) -> Mask:
    triangles, first, second = fragments.rasteriser.triangles, fragments.triangles[firsts], fragments.triangles[seconds]
    is_crease = rot.dot(fragments.normals[firsts], fragments.normals[seconds]) < np.cos(CREASE_ANGLE)
    is_other_color = (triangles.colors[first] != triangles.colors[second]).any(-1)
    return np.asarray(is_crease | is_other_color | (triangles.owners[first] != triangles.owners[second]))


def _widened(marks: Mask, width: float) -> Table:
    """Widens lines that are two pixels wide, and gives them soft edges."""
    radius = width / 2 - 1
    reach = max(int(np.ceil(radius)), 0)
    rows, columns = np.nonzero(marks)
    cover = np.zeros(np.add(marks.shape, 2 * reach), np.float32)
    for down, right in np.ndindex(2 * reach + 1, 2 * reach + 1):
        if (share := min(radius + 1 - np.hypot(down - reach, right - reach), 1)) > 0:
            cover[rows + down, columns + right] = np.maximum(cover[rows + down, columns + right], share)
    return cover[reach : reach + marks.shape[0], reach : reach + marks.shape[1]]
