"""The vertices of a mesh in Edit Mode. With a shape key active, their positions are that key's."""

from collections import deque
from functools import cached_property
from itertools import chain, compress
from operator import attrgetter
from typing import Any

import bmesh
import bpy
import numpy as np
from bmesh.types import BMFace, BMVert
from bpy.types import Context, Object
from mathutils import Matrix, Vector

from ....core.math.arrays import Bases, Indices, LocalMatrices, LocalVectors, Mask, Scalars, WorldTurns, WorldVectors
from ....core.rotate import islands, symmetry
from ....core.rotate.symmetry import Mirroring
from . import auto_merge, cages, mesh_distances, mesh_normals
from .points import EditedPoints, clipped_by_mirrors, clipping_mirrors

# Up to this share of a mesh, renewing normals one by one beats renewing them all.
SMALL_SHARE = 0.1


class MeshPoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, takes_all: bool) -> None:
        super().__init__(obj)
        mesh, self._takes_all = self.obj.data, takes_all
        self.bmesh = bmesh.from_edit_mesh(mesh)
        self._mirror_axes = [axis for axis, name in enumerate("xyz") if getattr(mesh, f"use_mirror_{name}")]
        everything: list[Any] = list(self.bmesh.verts)
        if takes_all or self._mirror_axes:
            self.vertices = list(compress(everything, (~_flags(everything, "hide")).tolist()))
            self.is_selected = _flags(self.vertices, "select")
        else:
            self.vertices = list(filter(attrgetter("select"), everything))
            self.is_selected = np.ones(len(self.vertices), bool)
        self.starts = positions_of(self.vertices)
        self._mirroring = self._find_twins(takes_all) if self._mirror_axes else None
        if (deformations := cages.deformations(context, obj, self.bmesh, self.vertices)) is not None:
            self.frames = deformations
        # What the last turn has done: the matrices of the quick way, or else the rows that were written.
        self._steps: list[LocalMatrices] = []
        self._written: _Written | None = None

    def leads(self) -> Mask:
        leads = self.is_selected.copy()
        leads[self._mirroring.followers if self._mirroring else []] = False
        return leads

    def individual_origins(self) -> LocalVectors:
        return islands.centres(self.starts, self._islands)

    def shares_origins(self) -> bool:
        return True

    def active_centre(self) -> WorldVectors | None:
        if (element := self._active_element()) is None:
            return None
        return self.in_world(positions_of([element] if isinstance(element, BMVert) else element.verts).mean(0))

    def connected_distances(self, reach: float) -> tuple[Scalars, Indices]:
        selected = list(compress(self.vertices, self.is_selected.tolist()))
        found = mesh_distances.from_selection(self.bmesh, selected, self.obj.matrix_world.to_3x3(), reach)
        distances, sources, rows = np.full(len(self.starts), np.inf), np.arange(len(self.starts)), self._rows
        for vertex, (distance, source) in found.items():
            distances[rows[vertex]], sources[rows[vertex]] = distance, rows[source]
        return distances, sources

    def normal_axes(self, of_active: bool) -> Bases | None:
        active = self._active_element() if of_active else None
        return mesh_normals.of_selection(self.bmesh, active, self.matrix[:3, :3])

    def individual_normal_axes(self) -> Bases:
        return mesh_normals.of_islands(self.vertices, self._elements, self._islands, self.matrix[:3, :3])

    def turn_rigidly(self, linear: Bases, centre: LocalVectors) -> bool:
        """This is several times as fast as handing Blender new numbers for each vertex."""
        if self._mirror_axes or clipping_mirrors(self.obj) or np.linalg.cond(self.frames) > 1e4:
            return False
        if self._written and not self._steps:
            self.restore()
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = linear, centre - linear @ centre
        self._written = self._written or _Written(self, np.arange(len(self.starts)))
        self._transform(matrix @ np.linalg.inv(self._steps[-1]) if self._steps else matrix)
        self._steps.append(matrix)
        self._written.show(bends_faces=len(self.vertices) < len(self.bmesh.verts))
        return True

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        if clipping_mirrors(self.obj):
            # Blender also clips the vertices that are outside the circle of proportional editing.
            everywhere = self.starts.copy()
            everywhere[rows] = positions
            rows, positions = self._changed(clipped_by_mirrors(self.obj, self.starts, everywhere))
        if self._mirror_axes:
            rows, positions = self._mirrored(rows, positions)
        if not (self._written and np.array_equal(self._written.rows, rows)):
            self.restore()
            self._written = _Written(self, rows)
        self._steps.clear()
        self._written.set(positions)
        self._written.show()

    def restore(self) -> None:
        if self._written:
            self._written.set(self.starts[self._written.rows])
            self._written.show()
        self._written, self._steps = None, []

    def finish(self) -> None:
        # This takes out the rounding that has built up from step to step.
        if self._written and len(self._steps) > 1:
            self._written.set(self.starts)
            self._transform(self._steps[-1])
            self._written.show()
        if bpy.context.scene.tool_settings.use_mesh_automerge:
            twins: Any = self._mirroring.followers if self._mirroring else []
            rows = np.union1d(np.flatnonzero(self.is_selected), twins).astype(int)
            auto_merge.merge(self.obj, self.bmesh, [self.vertices[row] for row in rows], self._takes_all)

    def _find_twins(self, takes_all: bool) -> Mirroring:
        """Without proportional editing, it then drops the vertices that are neither selected nor their twins."""
        may_lead = self.is_selected | takes_all
        if self.obj.data.use_mirror_topology:
            twins = dict.fromkeys(self._mirror_axes, self._topology_twins())
        else:
            asked = may_lead | (len(self._mirror_axes) > 1)
            twins = {axis: symmetry.twins_by_place(self.starts, asked, axis) for axis in self._mirror_axes}
        found = symmetry.mirroring(self.starts, self.is_selected, may_lead, twins)
        is_kept = may_lead.copy()
        is_kept[found.followers] = True
        self.vertices = list(compress(self.vertices, is_kept.tolist()))
        self.starts, self.is_selected, new_rows = self.starts[is_kept], self.is_selected[is_kept], is_kept.cumsum() - 1
        return Mirroring(new_rows[found.followers], new_rows[found.leaders], found.signs)

    def _topology_twins(self) -> Indices:
        self.bmesh.verts.index_update()
        edges = np.array([(edge.verts[0].index, edge.verts[1].index) for edge in self.bmesh.edges], int).reshape(-1, 2)
        indices, rows = np.array([vertex.index for vertex in self.vertices]), np.full(len(self.bmesh.verts) + 1, -1)
        rows[indices] = np.arange(len(indices))
        return np.asarray(rows[symmetry.twins_by_topology(len(self.bmesh.verts), edges)[indices]])

    def _mirrored(self, rows: Indices, positions: LocalVectors) -> tuple[Indices, LocalVectors]:
        """A vertex on a mirror's plane stays on it, and each follower takes its leader's mirrored place."""
        assert self._mirroring
        is_on_plane = (np.abs(self.starts) < symmetry.TOLERANCE) & np.isin(range(3), self._mirror_axes)
        everywhere = self.starts.copy()
        everywhere[rows] = positions
        everywhere[is_on_plane] = 0
        followers, leaders = self._mirroring.followers, self._mirroring.leaders
        everywhere[followers] = everywhere[leaders] * self._mirroring.signs
        return self._changed(everywhere)

    def _changed(self, everywhere: LocalVectors) -> tuple[Indices, LocalVectors]:
        (rows,) = np.nonzero((everywhere != self.starts).any(1) | self.is_selected)
        return rows, everywhere[rows]

    def _active_element(self) -> Any:
        element: Any = self.bmesh.select_history.active
        face = self.bmesh.faces.active
        return face if face and face.select and (element is None or isinstance(element, BMFace)) else element

    def _transform(self, matrix: LocalMatrices) -> None:
        self.bmesh.transform(Matrix(matrix.tolist()), filter={"SELECT"})

    @cached_property
    def _rows(self) -> dict[BMVert, int]:
        return {vertex: row for row, vertex in enumerate(self.vertices)}

    @cached_property
    def _elements(self) -> list[Any]:
        """The selected faces in Face select mode, or else the selected edges."""
        candidates: Any = self.bmesh.faces if self.bmesh.select_mode == {"FACE"} else self.bmesh.edges
        return list(filter(attrgetter("select"), candidates))

    @cached_property
    def _islands(self) -> islands.Islands:
        corners = [[self._rows[vertex] for vertex in each.verts] for each in self._elements]
        borders = list(chain.from_iterable(corners))
        if self.bmesh.select_mode == {"FACE"}:
            # Faces that only touch at a corner are apart.
            self.bmesh.edges.index_update()
            borders = [edge.index for face in self._elements for edge in face.edges]
        return islands.find(len(self.starts), corners, borders)


class _Written:
    """Some of the vertices, ready to be given new positions again and again."""

    def __init__(self, points: MeshPoints, rows: Indices) -> None:
        self.rows, self._mesh = rows, points.obj.data
        self._vertices = [points.vertices[row] for row in rows.tolist()]
        self._with_normals: list[Any] = [points.bmesh]
        if len(rows) < SMALL_SHARE * len(points.bmesh.verts):
            faces = {face for vertex in self._vertices for face in vertex.link_faces}
            # A vertex takes its normal from its faces, so those come first.
            self._with_normals = [*faces, *{vertex for face in faces for vertex in face.verts}.union(self._vertices)]

    def set(self, positions: LocalVectors) -> None:
        # An empty deque runs the loop in C.
        set_position: Any = BMVert.co.__set__
        deque(map(set_position, self._vertices, zip(*positions.T.tolist())), 0)

    def show(self, bends_faces: bool = True) -> None:
        for each in self._with_normals:
            each.normal_update()
        bmesh.update_edit_mesh(self._mesh, loop_triangles=bends_faces, destructive=False)


def positions_of(vertices: Any) -> LocalVectors:
    numbers = chain.from_iterable(map(Vector.to_tuple, map(attrgetter("co"), vertices)))
    return np.fromiter(numbers, float, 3 * len(vertices)).reshape(-1, 3)


def _flags(elements: list[Any], name: str) -> Mask:
    return np.fromiter(map(attrgetter(name), elements), bool, len(elements))
