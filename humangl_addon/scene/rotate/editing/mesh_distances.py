"""Measures geodesic distances over a mesh from its selected vertices, for Connected Only.

A front of edges spreads from the selection, one wave at a time. The result depends on the order of the edges, so they
are processed one by one, in Blender's order.
"""

from math import inf
from typing import Any

import bpy
from bmesh.types import BMEdge, BMesh, BMVert
from mathutils import Matrix, Vector

from ....core.rotate.connected_distances import across_triangle

# The front continues this many edge lengths past the reach, because a shorter path to a vertex may still be found.
OVERSHOOT_EDGES = 3
# From Blender 5, the front continues along every edge, and a distance never decreases across a face.
IS_BLENDER_5 = bpy.app.version >= (5, 0)


def from_selection(
    mesh: BMesh, selected: list[BMVert], to_world: Matrix, reach: float
) -> dict[BMVert, tuple[float, BMVert]]:
    """Returns the distance of each vertex that the front reaches, and the selected vertex that it is measured from."""
    front = _Front(selected, to_world)
    mesh.edges.index_update()
    wave = sorted({edge for vertex in selected for edge in vertex.link_edges if not edge.hide}, key=lambda e: e.index)
    while wave:
        wave = front.advance(wave, reach)
    return {vertex: (distance, front.sources[vertex]) for vertex, distance in front.distances.items()}


class _WorldPositions(dict[BMVert, Vector]):
    def __init__(self, to_world: Matrix) -> None:
        self._to_world = to_world

    def __missing__(self, vertex: BMVert) -> Vector:
        position = self[vertex] = self._to_world @ vertex.co
        return position


class _FarCorners(dict[BMEdge, list[BMVert]]):
    """Caches, for each edge, the other vertices of its visible faces. An edge with none counts as loose."""

    def __missing__(self, edge: Any) -> list[BMVert]:
        corners = self[edge] = []
        for loop in edge.link_loops:
            corner = loop if loop.face.hide else loop.link_loop_next.link_loop_next
            while corner != loop:
                corners.append(corner.vert)
                corner = corner.link_loop_next
        return corners


class _Front:
    def __init__(self, selected: list[BMVert], to_world: Matrix) -> None:
        self.distances, self.sources = dict.fromkeys(selected, 0.0), {vertex: vertex for vertex in selected}
        self._positions, self._far_corners = _WorldPositions(to_world), _FarCorners()
        self._next_wave: dict[BMEdge, None] = {}

    def advance(self, wave: list[BMEdge], reach: float) -> list[BMEdge]:
        """Updates the distances around the edges of this wave, and returns the next wave."""
        distance_of, self._next_wave = self.distances.get, {}
        for edge in reversed(wave):
            first, second = edge.verts
            to_first, to_second = distance_of(first, inf), distance_of(second, inf)
            if to_first > reach and to_second > reach and self._is_out_of_reach(first, second, reach):
                continue
            corners = self._far_corners[edge]
            if not corners or inf in (to_first, to_second):
                if to_first > to_second:
                    first, second = second, first
                self._relax_along_edge(edge, first, second)
                to_first, to_second = distance_of(first, inf), distance_of(second, inf)
            for corner in corners:
                if (known := distance_of(corner, inf)) > to_first and known > to_second:
                    positions = self._positions
                    distance = across_triangle(
                        positions[corner], positions[first], positions[second], to_first, to_second, IS_BLENDER_5
                    )
                    if distance < known:
                        self._update_across_face(edge, corner, distance, first)
        return list(self._next_wave)

    def _is_out_of_reach(self, first: BMVert, second: BMVert, reach: float) -> bool:
        limit = reach + OVERSHOOT_EDGES * (self._positions[first] - self._positions[second]).length
        return self.distances.get(first, inf) > limit and self.distances.get(second, inf) > limit

    def _relax_along_edge(self, edge: BMEdge, near: BMVert, far: BMVert) -> None:
        distance = self.distances[near] + (self._positions[far] - self._positions[near]).length
        if distance < self.distances.get(far, inf):
            self.distances[far], self.sources[far] = distance, self.sources[near]
            spreads = IS_BLENDER_5 or not self._far_corners[edge]
            for other in far.link_edges:
                if other != edge and not other.hide and (spreads or not self._far_corners[other]):
                    self._next_wave.setdefault(other)

    def _update_across_face(self, edge: BMEdge, corner: BMVert, distance: float, origin: BMVert) -> None:
        self.distances[corner], self.sources[corner] = distance, self.sources[origin]
        for other in corner.link_edges:
            is_ready = other.other_vert(corner) in self.distances or not self._far_corners[other]
            if is_ready and other != edge and not other.hide:
                self._next_wave.setdefault(other)
