"""Distances over a mesh's surface from its selected vertices, for Connected Only.

A front of edges spreads from the selection, wave by wave. The result depends on the order of the edges, so they are
taken one at a time, in Blender's order.
"""

from math import inf
from typing import Any

import bpy
from bmesh.types import BMEdge, BMesh, BMVert
from mathutils import Matrix, Vector

from ....core.rotate.connected_distances import across_triangle

# The front goes on for this many edge lengths past the reach: a vertex out there may still be found to be nearer.
OVERSHOOT_EDGES = 3
# From Blender 5, the front goes on along every edge, and a distance across a face never shrinks on the way.
IS_BLENDER_5 = bpy.app.version >= (5, 0)


def from_selection(
    mesh: BMesh, selected: list[BMVert], to_world: Matrix, reach: float
) -> dict[BMVert, tuple[float, BMVert]]:
    """For each vertex that it gets to: the distance, and the selected vertex that it is from."""
    front = _Front(selected, to_world)
    mesh.edges.index_update()
    wave = sorted({edge for vertex in selected for edge in vertex.link_edges if not edge.hide}, key=lambda e: e.index)
    while wave:
        wave = front.advance(wave, reach)
    return {vertex: (distance, front.sources[vertex]) for vertex, distance in front.distances.items()}


class _WorldPlaces(dict[BMVert, Vector]):
    def __init__(self, to_world: Matrix) -> None:
        self._to_world = to_world

    def __missing__(self, vertex: BMVert) -> Vector:
        place = self[vertex] = self._to_world @ vertex.co
        return place


class _FarCorners(dict[BMEdge, list[BMVert]]):
    """The other vertices of an edge's visible faces. An edge that has none is loose."""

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
        self._places, self._far_corners = _WorldPlaces(to_world), _FarCorners()
        self._next_wave: dict[BMEdge, None] = {}

    def advance(self, wave: list[BMEdge], reach: float) -> list[BMEdge]:
        """Returns the next wave."""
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
                self._go_along(edge, first, second)
                to_first, to_second = distance_of(first, inf), distance_of(second, inf)
            for corner in corners:
                if (known := distance_of(corner, inf)) > to_first and known > to_second:
                    places = self._places
                    distance = across_triangle(
                        places[corner], places[first], places[second], to_first, to_second, IS_BLENDER_5
                    )
                    if distance < known:
                        self._reach_across(edge, corner, distance, first)
        return list(self._next_wave)

    def _is_out_of_reach(self, first: BMVert, second: BMVert, reach: float) -> bool:
        limit = reach + OVERSHOOT_EDGES * (self._places[first] - self._places[second]).length
        return self.distances.get(first, inf) > limit and self.distances.get(second, inf) > limit

    def _go_along(self, edge: BMEdge, near: BMVert, far: BMVert) -> None:
        distance = self.distances[near] + (self._places[far] - self._places[near]).length
        if distance < self.distances.get(far, inf):
            self.distances[far], self.sources[far] = distance, self.sources[near]
            spreads = IS_BLENDER_5 or not self._far_corners[edge]
            for other in far.link_edges:
                if other != edge and not other.hide and (spreads or not self._far_corners[other]):
                    self._next_wave.setdefault(other)

    def _reach_across(self, edge: BMEdge, corner: BMVert, distance: float, origin: BMVert) -> None:
        self.distances[corner], self.sources[corner] = distance, self.sources[origin]
        for other in corner.link_edges:
            is_ready = other.other_vert(corner) in self.distances or not self._far_corners[other]
            if is_ready and other != edge and not other.hide:
                self._next_wave.setdefault(other)
