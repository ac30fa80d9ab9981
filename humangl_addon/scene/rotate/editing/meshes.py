"""Reads and writes the vertices of a mesh in Edit Mode. If a shape key is active, the positions are that key's."""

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

# If less than this fraction of the vertices moves, updating their normals one by one is faster than updating all.
PARTIAL_UPDATE_FRACTION = 0.1
# `turn_rigidly` inverts its matrices, so it refuses an object whose matrix has a higher condition number than this.
MAX_CONDITION_NUMBER = 1e4


class MeshPoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        mesh, self._is_proportional = self.obj.data, include_unselected
        self.bmesh = bmesh.from_edit_mesh(mesh)
        self._mirror_axes = [axis for axis, name in enumerate("xyz") if getattr(mesh, f"use_mirror_{name}")]
        all_vertices: list[Any] = list(self.bmesh.verts)
        if include_unselected or self._mirror_axes:
            self.vertices = list(compress(all_vertices, (~_flags(all_vertices, "hide")).tolist()))
            self.is_selected = _flags(self.vertices, "select")
        else:
            self.vertices = list(filter(attrgetter("select"), all_vertices))
            self.is_selected = np.ones(len(self.vertices), bool)
        self.starts = positions_of(self.vertices)
        self._mirroring = self._find_twins(include_unselected) if self._mirror_axes else None
        if (deformations := cages.deformations(context, obj, self.bmesh, self.vertices)) is not None:
            self.frames = deformations
        # These record what the drag has done so far: the matrices of `turn_rigidly`, and the vertices that have moved.
        self._rigid_matrices: list[LocalMatrices] = []
        self._writer: _VertexWriter | None = None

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
        """Uses `BMesh.transform`, which is several times faster than setting each vertex from Python."""
        if self._mirror_axes or clipping_mirrors(self.obj) or np.linalg.cond(self.frames) > MAX_CONDITION_NUMBER:
            return False
        if self._writer and not self._rigid_matrices:
            self.restore()
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = linear, centre - linear @ centre
        self._writer = self._writer or _VertexWriter(self, np.arange(len(self.starts)))
        self._transform(matrix @ np.linalg.inv(self._rigid_matrices[-1]) if self._rigid_matrices else matrix)
        self._rigid_matrices.append(matrix)
        self._writer.update_mesh(bends_faces=len(self.vertices) < len(self.bmesh.verts))
        return True

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        if clipping_mirrors(self.obj):
            # Blender also clips the vertices that are outside the circle of proportional editing.
            all_positions = self.starts.copy()
            all_positions[rows] = positions
            rows, positions = self._changed(clipped_by_mirrors(self.obj, self.starts, all_positions))
        if self._mirror_axes:
            rows, positions = self._mirrored(rows, positions)
        if not (self._writer and np.array_equal(self._writer.rows, rows)):
            self.restore()
            self._writer = _VertexWriter(self, rows)
        self._rigid_matrices.clear()
        self._writer.set(positions)
        self._writer.update_mesh()

    def restore(self) -> None:
        if self._writer:
            self._writer.set(self.starts[self._writer.rows])
            self._writer.update_mesh()
        self._writer, self._rigid_matrices = None, []

    def finish(self) -> None:
        # Applying the last matrix to the start positions removes the rounding errors of the steps in between.
        if self._writer and len(self._rigid_matrices) > 1:
            self._writer.set(self.starts)
            self._transform(self._rigid_matrices[-1])
            self._writer.update_mesh()
        if bpy.context.scene.tool_settings.use_mesh_automerge:
            twins: Any = self._mirroring.followers if self._mirroring else []
            rows = np.union1d(np.flatnonzero(self.is_selected), twins).astype(int)
            auto_merge.merge(self.obj, self.bmesh, [self.vertices[row] for row in rows], self._is_proportional)

    def _find_twins(self, include_unselected: bool) -> Mirroring:
        """Pairs each vertex with its mirror twin.

        Without proportional editing, it also drops the vertices that are neither selected nor twins of selected ones.
        """
        may_lead = self.is_selected | include_unselected
        if self.obj.data.use_mirror_topology:
            twins = dict.fromkeys(self._mirror_axes, self._topology_twins())
        else:
            needs_twin = may_lead | (len(self._mirror_axes) > 1)
            twins = {axis: symmetry.twins_by_position(self.starts, needs_twin, axis) for axis in self._mirror_axes}
        found = symmetry.mirroring(self.starts, self.is_selected, may_lead, twins)
        is_kept = may_lead.copy()
        is_kept[found.followers] = True
        self.vertices = list(compress(self.vertices, is_kept.tolist()))
        self.starts, self.is_selected = self.starts[is_kept], self.is_selected[is_kept]
        new_rows = is_kept.cumsum() - 1
        return Mirroring(new_rows[found.followers], new_rows[found.leaders], found.signs)

    def _topology_twins(self) -> Indices:
        self.bmesh.verts.index_update()
        edges = np.array([(edge.verts[0].index, edge.verts[1].index) for edge in self.bmesh.edges], int).reshape(-1, 2)
        indices = np.array([vertex.index for vertex in self.vertices])
        # The extra last entry maps the index -1, which means "no twin", to the row -1.
        rows = np.full(len(self.bmesh.verts) + 1, -1)
        rows[indices] = np.arange(len(indices))
        return np.asarray(rows[symmetry.twins_by_topology(len(self.bmesh.verts), edges)[indices]])

    def _mirrored(self, rows: Indices, positions: LocalVectors) -> tuple[Indices, LocalVectors]:
        """Keeps vertices on their mirror planes, and moves each follower to its leader's mirrored position."""
        assert self._mirroring
        is_on_plane = (np.abs(self.starts) < symmetry.TOLERANCE) & np.isin(range(3), self._mirror_axes)
        all_positions = self.starts.copy()
        all_positions[rows] = positions
        all_positions[is_on_plane] = 0
        followers, leaders = self._mirroring.followers, self._mirroring.leaders
        all_positions[followers] = all_positions[leaders] * self._mirroring.signs
        return self._changed(all_positions)

    def _changed(self, all_positions: LocalVectors) -> tuple[Indices, LocalVectors]:
        (rows,) = np.nonzero((all_positions != self.starts).any(1) | self.is_selected)
        return rows, all_positions[rows]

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
        """Holds the selected faces in Face select mode, or else the selected edges."""
        candidates: Any = self.bmesh.faces if self.bmesh.select_mode == {"FACE"} else self.bmesh.edges
        return list(filter(attrgetter("select"), candidates))

    @cached_property
    def _islands(self) -> islands.Islands:
        corners = [[self._rows[vertex] for vertex in each.verts] for each in self._elements]
        borders = list(chain.from_iterable(corners))
        if self.bmesh.select_mode == {"FACE"}:
            # Faces that share only a corner belong to different islands.
            self.bmesh.edges.index_update()
            borders = [edge.index for face in self._elements for edge in face.edges]
        return islands.find(len(self.starts), corners, borders)


class _VertexWriter:
    """Writes new positions to the same set of vertices many times, and updates their normals."""

    def __init__(self, points: MeshPoints, rows: Indices) -> None:
        self.rows, self._mesh = rows, points.obj.data
        self._vertices = [points.vertices[row] for row in rows.tolist()]
        self._needs_new_normals: list[Any] = [points.bmesh]
        if len(rows) < PARTIAL_UPDATE_FRACTION * len(points.bmesh.verts):
            faces = {face for vertex in self._vertices for face in vertex.link_faces}
            # A vertex takes its normal from its faces, so those come first.
            self._needs_new_normals = [
                *faces,
                *{vertex for face in faces for vertex in face.verts}.union(self._vertices),
            ]

    def set(self, positions: LocalVectors) -> None:
        # An empty deque runs the loop in C.
        set_position: Any = BMVert.co.__set__
        deque(map(set_position, self._vertices, zip(*positions.T.tolist())), 0)

    def update_mesh(self, bends_faces: bool = True) -> None:
        for each in self._needs_new_normals:
            each.normal_update()
        bmesh.update_edit_mesh(self._mesh, loop_triangles=bends_faces, destructive=False)


def positions_of(vertices: Any) -> LocalVectors:
    numbers = chain.from_iterable(map(Vector.to_tuple, map(attrgetter("co"), vertices)))
    return np.fromiter(numbers, float, 3 * len(vertices)).reshape(-1, 3)


def _flags(elements: list[Any], name: str) -> Mask:
    return np.fromiter(map(attrgetter(name), elements), bool, len(elements))
