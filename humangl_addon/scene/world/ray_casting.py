"""Casts rays at a chosen part of a scene's objects, to find what a figure stands on, lands on or is hidden by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Object
from mathutils import Vector

from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Scalars, WorldMatrices, WorldVectors
from ...core.world import boxes
from ...core.world.boxes import Boxes
from . import scenery, shape_cache
from .mesh_triangles import Geometry
from .scene_set import SceneSet

# A ray that hits nothing is taken to end at this distance.
FAR = 1e4  # lengths of the ray's direction
# Boxes are grown by this much, so that a ray does not slip past a flat one.
BOX_MARGIN = 1e-4  # share of the box's diagonal


@dataclass(frozen=True)
class Hits:
    """The results of a batch of ray casts. A ray that misses has an infinite distance, and no object."""

    distances: Scalars
    normals: WorldVectors
    objects: list[Object | None]


@dataclass(frozen=True)
class Solid:
    """An object's meshes, placed in the world. There is one for the object itself, and one for each instance."""

    obj: Object
    geometries: list[Geometry]
    matrices: WorldMatrices
    inverses: WorldMatrices
    local_bounds: Boxes
    world_bounds: Boxes

    @property
    def exact_bounds(self) -> Boxes:
        """The local bounds of each mesh, without the margin that `local_bounds` has."""
        return np.array([geometry.bounds for geometry in self.geometries])


class Solids:
    """Casts rays at the objects that the filter `counts` accepts. A mesh is read only when a ray comes near it."""

    def __init__(
        self,
        scene_set: SceneSet,
        counts: Callable[[Object], bool],
        frame: int | None = None,
        moved: Mapping[Object, WorldMatrices] | None = None,
        with_wires: bool = False,
    ) -> None:
        """With a `frame`, shapes are read on that frame.

        `moved` gives world matrices to use in place of those objects' current ones. An object that is displayed as
        wire counts only `with_wires`.
        """
        self._set, self._counts, self._frame = scene_set, counts, frame
        self._with_wires = with_wires
        self._matrices, self._bounds = scene_set.matrices, scene_set.world_bounds
        local_bounds = scene_set.local_bounds if frame is None else scene_set.local_bounds_on(frame)
        if moved:
            self._matrices = self._matrices.copy()
            self._matrices[scene_set.rows_of(list(moved))] = list(moved.values())
        if moved or local_bounds is not scene_set.local_bounds:
            self._bounds = boxes.transformed(local_bounds, self._matrices)
        self._by_row: dict[int, Solid | None] = {}

    @classmethod
    def shown(cls, context: Context, counts: Callable[[Object], bool]) -> "Solids":
        """Returns the solids that the viewport shows now."""
        context.evaluated_depsgraph_get()
        return cls(SceneSet(context), lambda obj: obj.visible_get() and counts(obj))

    def is_empty(self) -> bool:
        return not any(map(self._is_wanted, self._set.objects))

    def of_objects(self, objects: Sequence[Object]) -> list[Solid]:
        return self._solids_at(np.array(self._set.rows_of(objects), int))

    def near(self, region: Boxes) -> list[Solid]:
        return self._solids_at(np.flatnonzero(boxes.touching(self._bounds, region)))

    def cast(
        self, origins: WorldVectors, directions: WorldVectors, reach: float = np.inf, only: frozenset[str] = frozenset()
    ) -> Hits:
        """Casts rays from `origins`, which is (rays, 3). Distances are in multiples of the length of `directions`.

        If `only` has the names of some objects, the rays pass through all others.
        """
        count, directions = len(origins), np.broadcast_to(directions, origins.shape)
        distances, normals = np.full(count, np.inf), np.zeros((count, 3))
        objects: list[Object | None] = [None] * count
        if not count:
            return Hits(distances, normals, objects)
        swept = boxes.around(np.concatenate([origins, origins + directions * min(reach, FAR)]))
        (rows,) = np.nonzero(boxes.overlap(self._bounds, _with_margin(swept)))
        if only:
            rows = rows[[self._set.objects[row].name in only for row in rows.tolist()]]
        entries = boxes.ray_entries(_with_margin(self._bounds[rows])[:, None], origins, directions)
        enters_box = np.isfinite(entries) & (entries <= reach)
        # The nearest objects are tested first, so that objects which are hidden behind them are never read.
        for number in np.argsort(entries.min(1))[: np.count_nonzero(np.isfinite(entries).any(1))].tolist():
            (rays,) = np.nonzero(enters_box[number] & (entries[number] < distances))
            for solid in self._solids_at(rows[number, None]) if len(rays) else ():
                limits = np.minimum(distances[rays], reach)
                found, found_normals = _cast_at(solid, origins[rays], directions[rays], limits)
                hit = rays[is_nearer := found < limits]
                distances[hit], normals[hit] = found[is_nearer], found_normals[is_nearer]
                for ray in hit.tolist():
                    objects[ray] = solid.obj
        return Hits(distances, rot.unit(normals), objects)

    def _is_wanted(self, obj: Object) -> bool:
        return (self._with_wires or scenery.looks_solid(obj)) and self._counts(obj)

    def _solids_at(self, rows: Indices) -> list[Solid]:
        new = [row for row in rows.tolist() if row not in self._by_row]
        self._by_row |= dict.fromkeys(new)
        wanted = {row: obj for row in new if self._is_wanted(obj := self._set.objects[row])}
        found = shape_cache.shapes_of(self._set.context, list(wanted.values()), self._set.visibility, self._frame)
        for (row, obj), shape in zip(wanted.items(), found):
            self._by_row[row] = _placed(obj, shape, self._matrices[row])
        return [solid for row in rows.tolist() if (solid := self._by_row[row])]


def _placed(obj: Object, shape: shape_cache.ObjectShape, matrix: WorldMatrices) -> Solid | None:
    matrices = matrix @ shape.matrices
    (kept,) = np.nonzero(np.abs(np.linalg.det(np.nan_to_num(matrices))) > 0)
    if not len(kept):
        return None
    geometries, matrices = [shape.geometries[row] for row in kept], matrices[kept]
    bounds = _with_margin(np.array([geometry.bounds for geometry in geometries]))
    return Solid(obj, geometries, matrices, np.linalg.inv(matrices), bounds, boxes.transformed(bounds, matrices))


def _with_margin(bounds: Boxes) -> Boxes:
    return boxes.grown(bounds, BOX_MARGIN * rot.length(bounds[..., 1, :] - bounds[..., 0, :]))


def _cast_at(
    solid: Solid, origins: WorldVectors, directions: WorldVectors, limits: Scalars
) -> tuple[Scalars, WorldVectors]:
    """Returns the distances and the normals. A miss has its limit as its distance. The normals are not normalised."""
    swept = boxes.around(np.concatenate([origins, origins + directions * np.minimum(limits, FAR)[:, None]]))
    (near,) = np.nonzero(boxes.overlap(solid.world_bounds, swept))
    to_local = solid.inverses[near, :3, :3].swapaxes(1, 2)
    starts, steps = origins @ to_local + solid.inverses[near, None, :3, 3], directions @ to_local
    entries = boxes.ray_entries(solid.local_bounds[near, None], starts, steps)
    pairs = np.nonzero(entries < limits)
    distances, normals, pieces = limits.tolist(), [(0.0, 0.0, 0.0)] * len(origins), [0] * len(origins)
    columns = near[pairs[0]], pairs[1], entries[pairs], starts[pairs], steps[pairs], rot.length(steps[pairs])
    for piece, ray, entry, start, step, length in zip(*(column.tolist() for column in columns)):
        if entry < distances[ray]:
            _, normal, _, distance = solid.geometries[piece].tree.ray_cast(Vector(start), Vector(step))
            if distance is not None and distance / length < distances[ray]:
                distances[ray], normals[ray], pieces[ray] = distance / length, normal[:], piece
    return np.array(distances), np.einsum("ri,rij->rj", np.array(normals), solid.inverses[pieces, :3, :3])
