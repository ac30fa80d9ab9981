"""Computes the Normal orientation of a mesh's selection, in which Z points out of the surface and Y lies along it."""

from typing import Any

import numpy as np
from bmesh.types import BMEdge, BMesh, BMFace, BMVert
from mathutils import Vector, geometry

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, LocalVectors
from ....core.rotate.islands import Islands
from .points import axes_from


def of_selection(mesh: BMesh, active: Any, to_world: Bases) -> Bases:
    elements: Any = mesh.faces, mesh.edges, mesh.verts
    faces, edges, vertices = ([each for each in kind if each.select] for kind in elements)
    if active is not None or faces:
        chosen = faces if active is None else [active]
        return _in_world(np.sum([_of_element(each) for each in chosen], axis=0), to_world)
    if len(vertices) == 3:
        return _in_world(np.array(_of_three_vertices(vertices, edges)), to_world)
    if len(edges) == 1 or len(vertices) == 2:
        return _in_world(np.array(_of_two_vertices(*(edges[0].verts if len(edges) == 1 else vertices))), to_world)
    return _in_world(np.sum([_of_element(vertex) for vertex in vertices], axis=0), to_world)


def of_islands(vertices: list[BMVert], elements: list[Any], islands: Islands, to_world: Bases) -> Bases:
    """Returns the axes of each vertex's island. A vertex that is in no island gets its own axes."""
    own = np.array([_of_element(vertex) for vertex in vertices])
    if elements:
        sums = np.zeros((len(elements), 2, 3))
        np.add.at(sums, islands.of_elements, np.array([_of_element(each) for each in elements]))
        own = np.where(islands.of_points[:, None, None] < 0, own, sums[islands.of_points])
    return _in_world(own, to_world)


def _in_world(normals_and_tangents: LocalVectors, to_world: Bases) -> Bases:
    normals, tangents = np.moveaxis(normals_and_tangents, -2, 0)
    return axes_from(normals @ np.linalg.pinv(to_world), rot.transform(to_world, tangents))


def _of_element(element: Any) -> Any:
    """Returns the normal and the tangent of a face, an edge or a vertex."""
    if isinstance(element, BMFace):
        return element.normal, -_face_tangent(element)
    return _of_two_vertices(*element.verts) if isinstance(element, BMEdge) else (element.normal, Vector())


def _face_tangent(face: Any) -> Any:
    if len(face.verts) > 4:
        return face.calc_tangent_edge()
    between_pair = face.calc_tangent_edge_pair()
    if len(face.verts) == 4:
        return between_pair
    # In a triangle, that tangent passes through the middle of one edge. Blender uses that edge as the tangent.
    centre = face.calc_center_median()
    edges = [(loop.vert.co, loop.link_loop_next.vert.co) for loop in face.loops]

    def alignment(ends: Any) -> Any:
        middle = ends[0].lerp(ends[1], 0.5)
        return abs(between_pair.dot((middle - centre).normalized()))

    start, end = max(edges, key=alignment)
    return (start - end).normalized()


def _of_two_vertices(first: BMVert, second: BMVert) -> Any:
    along, normal = first.co - second.co, first.normal + second.normal
    return (normal - normal.project(along)).normalized() if along.length else normal, along.normalized()


def _of_three_vertices(vertices: list[BMVert], edges: list[BMEdge]) -> Any:
    """Returns the normal and a tangent of the vertices' plane. The normal is on the side of their own normals."""
    normal = geometry.normal([vertex.co for vertex in vertices])
    if normal.dot(vertices[0].normal + vertices[1].normal + vertices[2].normal) < 0:
        normal.negate()
    first, second = max(edges, key=BMEdge.calc_length).verts if edges else vertices[:2]
    return normal, first.co - second.co
