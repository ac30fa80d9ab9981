"""Finds the contacts between convex shapes and the triangles of the set.

The shape's points are tested against wide triangles, and points along all the triangles' edges against the shape's
planes. Neither test needs a closed mesh, or normals that point outwards.
"""

from typing import NamedTuple

import numpy as np

from ..math import rotations as rot
from ..math.arrays import Indices, Scalars, Table, Vectors
from . import boxes
from .boxes import Boxes
from .colliders import NO_CONTACTS, Colliders, ContactPoints, MinGaps, deepest_of_each_group, separating_planes
from .convex_shapes import points_along
from .world import World

# Nothing can go far into a narrower triangle without meeting the points on its edges.
MIN_TRIANGLE_WIDTH = 0.02  # metres
POINT_SPACING = 0.01  # metres
# The set is read this far around the shapes, and again when one leaves that space.
READING_MARGIN = 0.25  # metres
# Each shape keeps a list of what is near it, until it has moved this far.
NEIGHBOURHOOD = 0.03  # metres


class _Patch(NamedTuple):
    """A piece of the set. Each triangle and each point has the number of its object."""

    box: Boxes
    triangles: Vectors
    triangle_objects: Indices
    # (4, points), with a last row of ones.
    points: Table
    point_normals: Vectors
    point_objects: Indices


class _Near(NamedTuple):
    """The rows of the patch that are near a shape with this matrix."""

    matrix: Table
    triangles: Indices
    points: Indices


class SetContacts:
    """Lengths are `scale` times those of the world. The objects that it meets are numbered from `first_number` on."""

    def __init__(self, world: World, scale: float, first_number: int) -> None:
        self._world, self._scale, self._first_number = world, scale, first_number
        self.numbers: dict[str, int] = {}
        self._patch: _Patch | None = None
        self._near: dict[int, _Near] = {}

    def contacts(self, colliders: Colliders, rows: Indices, margin: float, min_gaps: MinGaps) -> ContactPoints:
        """Returns the contacts of these colliders that have a gap of less than `margin`."""
        if not len(rows):
            return NO_CONTACTS
        patch = self._patch_around(colliders, rows, margin + NEIGHBOURHOOD)
        if not patch.points.size and not len(patch.triangles):
            return NO_CONTACTS
        near = self._near_each(patch, colliders, rows, margin + NEIGHBOURHOOD)
        on_faces = _face_contacts(patch, colliders, rows, [each.triangles for each in near], margin)
        on_edges = _edge_contacts(patch, colliders, rows, [each.points for each in near], margin, min_gaps)
        return ContactPoints.joined([on_faces, on_edges])

    def _patch_around(self, colliders: Colliders, rows: Indices, margin: float) -> _Patch:
        half_sizes = np.abs(colliders.matrices[rows, :3, :3]).sum(-1) / 2 + margin
        needed = np.array(
            [(colliders.centres[rows] - half_sizes).min(0), (colliders.centres[rows] + half_sizes).max(0)]
        )
        patch = self._patch
        if patch is None or (needed[0] < patch.box[0]).any() or (needed[1] > patch.box[1]).any():
            self._patch, self._near = self._read(boxes.grown(needed, READING_MARGIN)), {}
        assert self._patch
        return self._patch

    def _read(self, box: Boxes) -> _Patch:
        by_name = self._world.triangles_in(box / self._scale)
        numbers = [self.numbers.setdefault(name, self._first_number + len(self.numbers)) for name in by_name]
        triangles = np.concatenate([np.zeros((0, 3, 3)), *by_name.values()]) * self._scale
        objects = np.repeat(np.array(numbers, int), [len(each) for each in by_name.values()])
        edges = np.roll(triangles, -1, axis=1) - triangles
        normals = rot.cross(edges[:, 0], edges[:, 1])
        is_wide = rot.length(normals) > MIN_TRIANGLE_WIDTH * rot.length(edges).max(-1, initial=0)
        points, owners = _points_on_edges(triangles, box)
        columns = np.vstack([points.T, np.ones(len(points))]).astype(np.float32)
        return _Patch(box, triangles[is_wide], objects[is_wide], columns, rot.unit(normals[owners]), objects[owners])

    def _near_each(self, patch: _Patch, colliders: Colliders, rows: Indices, reach: float) -> list[_Near]:
        far_away = np.full((4, 4), np.inf)
        before = np.array([self._near[row].matrix if row in self._near else far_away for row in rows.tolist()])
        moves = rot.length(np.abs(colliders.matrices[rows, :3] - before[:, :3]) @ (0.5, 0.5, 0.5, 1))
        for row in rows[moves > NEIGHBOURHOOD].tolist():
            inverse, limits = colliders.inverses[row, :3], 0.5 + reach / colliders.sizes[row]
            corners = patch.triangles @ inverse[:, :3].T + inverse[:, 3]
            normals = rot.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            meets_box = ((corners.min(1) < limits) & (corners.max(1) > -limits)).all(-1)
            meets_box &= np.abs(rot.dot(normals, corners[:, 0])) < np.abs(normals) @ limits
            is_in_box = (np.abs(inverse.astype(np.float32) @ patch.points) < limits[:, None]).all(0)
            self._near[row] = _Near(colliders.matrices[row], np.flatnonzero(meets_box), np.flatnonzero(is_in_box))
        return [self._near[row] for row in rows.tolist()]


def _points_on_edges(triangles: Vectors, box: Boxes) -> tuple[Vectors, Indices]:
    """Returns about one point in each small cell of the box that an edge passes, and the triangle of each point."""
    starts, steps = triangles.reshape(-1, 3), (np.roll(triangles, -1, axis=1) - triangles).reshape(-1, 3)
    # A long edge, such as that of a floor, is cut to the box first.
    crossings = (box[:, None] - starts) / np.where(np.abs(steps) < rot.TINY, rot.TINY, steps)
    enters, leaves = crossings.min(0).max(-1, initial=0), crossings.max(0).min(-1, initial=1)
    counts = (np.maximum(leaves - enters, 0) * rot.length(steps) / POINT_SPACING).astype(int)
    inner, edges = points_along(starts + enters[:, None] * steps, starts + leaves[:, None] * steps, counts)
    (corners,) = np.nonzero((enters == 0) & (leaves > 0))
    points, edges = np.concatenate([starts[corners], inner]), np.append(corners, edges)
    cell_counts = np.ceil((box[1] - box[0]) / POINT_SPACING).astype(int) + 1
    cells = np.ravel_multi_index(tuple(((points - box[0]) / POINT_SPACING).astype(int).T), cell_counts, mode="clip")
    kept = np.unique(cells, return_index=True)[1]
    return points[kept], edges[kept] // 3


def _face_contacts(
    patch: _Patch, colliders: Colliders, rows: Indices, near: list[Indices], margin: float
) -> ContactPoints:
    """A point meets a triangle if the ray from its shape's centre through it does. The centre is on the free side."""
    owners, triangles = np.repeat(rows, list(map(len, near))), np.concatenate(near)
    if not len(owners):
        return NO_CONTACTS
    centres = colliders.centres[owners]
    corners = patch.triangles[triangles] - centres[:, None]
    sides = rot.cross(corners, np.roll(corners, -1, axis=1))
    sides *= np.where(rot.dot(sides[:, 0], corners[:, 2]) < 0, -1, 1)[:, None, None]
    normals = -rot.unit(sides.sum(1))
    # The first three planes bound the cone of rays that meet the triangle. The last is the triangle's own.
    planes = np.concatenate([rot.unit(sides), normals[:, None]], axis=1)
    offsets = -rot.transform(planes, centres)
    offsets[:, 3] -= rot.dot(normals, corners[:, 0])
    planes = np.concatenate([planes, offsets[..., None]], axis=-1) @ colliders.matrices[owners]
    heights = planes.astype(np.float32) @ colliders.shapes.points[owners]
    gaps = np.where(heights[:, :3].min(1) >= -1e-5, heights[:, 3], np.inf)
    pairs, columns = deepest_of_each_group(gaps, margin)
    owners = owners[pairs]
    points = rot.transform(colliders.matrices[owners, :3], colliders.shapes.points[owners, :, columns])
    return ContactPoints(owners, patch.triangle_objects[triangles[pairs]], points, normals[pairs], gaps[pairs, columns])


def _edge_contacts(
    patch: _Patch, colliders: Colliders, rows: Indices, near: list[Indices], margin: float, min_gaps: MinGaps
) -> ContactPoints:
    (numbers,) = np.nonzero(list(map(len, near)))
    if not len(numbers):
        return NO_CONTACTS
    planes = colliders.planes_of(rows[numbers])
    gaps = np.concatenate([(own @ patch.points[:, near[number]]).max(0) for own, number in zip(planes, numbers)])
    shapes = np.repeat(np.arange(len(numbers)), [len(near[number]) for number in numbers])
    (close,) = np.nonzero(gaps < margin)
    shapes, columns = shapes[close], np.concatenate(near)[close]
    owners, objects, points = rows[numbers[shapes]], patch.point_objects[columns], patch.points[:, columns].T
    least = min_gaps(owners, objects)
    corners = (rot.transform(colliders.inverses[owners, :3], points) > 0) @ (1, 2, 4)
    kept = _lowest_of_each(8 * owners + corners, gaps[close] - least)
    planes, points = planes[shapes[kept]], points[kept]
    surface_normals = patch.point_normals[columns[kept]]
    normals, gaps = separating_planes(planes, rot.transform(planes, points), surface_normals, least[kept])
    return ContactPoints(owners[kept], objects[kept], points[:, :3], -normals, gaps)


def _lowest_of_each(groups: Indices, values: Scalars) -> Indices:
    order = np.lexsort((values, groups))
    return np.asarray(order[np.diff(groups[order], prepend=-1) > 0])
