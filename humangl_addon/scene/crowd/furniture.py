"""Divides the objects that a crowd sits on into pieces of furniture. One mesh may hold a whole row of chairs."""

from collections.abc import Hashable
from functools import cache

import numpy as np
from bpy.types import Object

from ...core.crowd.grids import connected_parts
from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import Indices
from ...core.math.channels import transform_points
from ...core.math.headings import heading_of
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ...core.world.marks import Mark
from ..directing.beat_reading import BOUND_BOX_ORDER
from ..world.mesh_triangles import Geometry
from .surroundings import CrowdSet

# Loose parts that are this near to each other belong to one piece.
MAX_GAP = 0.02  # metres
MAX_LOOSE_PARTS = 50_000
PARTS_AT_ONCE = 256
KEY_DECIMALS = 3


def pieces_of(crowd_set: CrowdSet) -> list[tuple[Mark, Hashable]]:
    """Returns each piece, with a key that is the same for its copies."""
    if not crowd_set.chosen:
        raise HumanGLError("There is nothing to sit on: select chairs, benches or sofas")
    # A chair is often the children of an Empty. A child that is chosen too must not count twice.
    families = {obj: crowd_set.scene_set.descendants_of(obj) for obj in crowd_set.chosen}
    children = {child for family in families.values() for child in family}
    loose_parts = cache(_loose_parts)
    pieces = []
    for top in (obj for obj in families if obj not in children):
        solids, matrix = crowd_set.solids.of_objects([top, *families[top]]), np.array(top.matrix_world)
        to_local = np.linalg.pinv(matrix)
        parts = [
            (boxes.transformed(loose_parts(geometry), to_local @ each), solid.obj.name, geometry.checksum)
            for solid in solids
            for geometry, each in zip(solid.geometries, solid.matrices)
        ]
        pieces += _pieces(crowd_set, top, parts) if parts else []
    return pieces


def _pieces(crowd_set: CrowdSet, top: Object, parts: list[tuple[Boxes, str, int]]) -> list[tuple[Mark, Hashable]]:
    """`parts` has the bounds of each mesh's loose parts in the space of `top`, its object's name and its checksum."""
    bounds, to_model = np.concatenate([each for each, _, _ in parts]), crowd_set.from_world @ np.array(top.matrix_world)
    if len(bounds) > MAX_LOOSE_PARTS:
        raise HumanGLError(f'"{top.name}" has more than {MAX_LOOSE_PARTS:,} loose parts: use simpler seats')
    owners = np.repeat(np.arange(len(parts)), [len(each) for each, _, _ in parts])
    labels = _touching(boxes.grown(bounds * rot.length(to_model[:3, :3].T), MAX_GAP / 2))
    # The front is the object's −Y axis, or its Z axis if it came from a file in which Y is up.
    level_axis = min((-to_model[:3, 1], to_model[:3, 2]), key=lambda axis: abs(rot.unit(axis)[2]))
    heading, pieces = float(heading_of(level_axis)), list[tuple[Mark, Hashable]]()
    upright = rot.to_matrix(rot.about(rot.Z, -heading)) @ to_model[:3, :3]
    for label in np.unique(labels):
        own, meshes = bounds[labels == label], [parts[row] for row in np.unique(owners[labels == label])]
        low, high = boxes.hull(own)
        corners = transform_points(to_model, np.where(BOUND_BOX_ORDER, high, low))
        mark = Mark(top.name, corners.mean(0)[None], corners, frozenset(name for _, name, _ in meshes), heading)
        shape = (((own - low) @ upright.T).round(KEY_DECIMALS) + 0).tobytes()
        pieces.append((mark, (shape, frozenset(checksum for *_, checksum in meshes))))
    return pieces


def _loose_parts(geometry: Geometry) -> Boxes:
    triangles = geometry.triangles
    labels = connected_parts(len(geometry.vertices), triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    used = np.unique(triangles)
    used = used[np.argsort(labels[used], kind="stable")]
    starts, points = np.flatnonzero(np.diff(labels[used], prepend=-1)), geometry.vertices[used].astype(float)
    return np.stack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)], axis=1)


def _touching(bounds: Boxes) -> Indices:
    """Returns a label for each box. Boxes that touch have the same label."""
    ones, others, order = [], [], np.argsort(bounds[:, 0, 0])
    for rows in np.array_split(order, len(order) // PARTS_AT_ONCE + 1):
        (near,) = np.nonzero(boxes.overlap(bounds, boxes.hull(bounds[rows])))
        one, other = np.nonzero(boxes.overlap(bounds[rows, None], bounds[near]))
        ones.append(rows[one])
        others.append(near[other])
    return connected_parts(len(bounds), np.concatenate(ones), np.concatenate(others))
