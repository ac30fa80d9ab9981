"""The selected vertices of the meshes that are in Edit Mode."""

from itertools import chain
from typing import Any

import bmesh
import numpy as np
from bmesh.types import BMFace, BMVert
from bpy.types import Context, Object
from mathutils import Vector

from ...core.math.arrays import LocalVectors, WorldVectors
from ...core.rotate import islands
from .targets import pivot_among, to_world


class MeshSelection:
    """One mesh's, as it was at the press. With a shape key active, the positions are that key's."""

    def __init__(self, obj: Any) -> None:
        self.obj, self.bmesh = obj, bmesh.from_edit_mesh(obj.data)
        self.vertices = [vertex for vertex in self.bmesh.verts if vertex.select]
        self.starts = [vertex.co.copy() for vertex in self.vertices]
        numbers = chain.from_iterable(map(Vector.to_tuple, self.starts))
        self.points: LocalVectors = np.fromiter(numbers, float, 3 * len(self.starts)).reshape(-1, 3)

    def island_centres(self) -> LocalVectors:
        """One for each vertex."""
        by_faces = self.bmesh.select_mode == {"FACE"}
        candidates: Any = self.bmesh.faces if by_faces else self.bmesh.edges
        elements = [each for each in candidates if each.select]
        rows = {vertex: row for row, vertex in enumerate(self.vertices)}
        corners = [[rows[vertex] for vertex in each.verts] for each in elements]
        # Faces that only touch at a corner are apart.
        self.bmesh.edges.index_update()
        borders = (edge.index for face in elements for edge in face.edges) if by_faces else chain.from_iterable(corners)
        return islands.centres(self.points, corners, list(borders))

    def active_centre(self) -> WorldVectors | None:
        element: Any = self.bmesh.select_history.active
        face = self.bmesh.faces.active
        if face and face.select and (element is None or isinstance(element, BMFace)):
            element = face
        if element is None:
            return None
        vertices = [element] if isinstance(element, BMVert) else element.verts
        return to_world(self.obj, np.mean([vertex.co[:] for vertex in vertices], axis=0))


def edited_objects(context: Context) -> list[Object]:
    """Those with something selected, the active one first. Linked duplicates count once."""
    objects: list[Any] = list(context.objects_in_mode_unique_data)
    return [obj for obj in objects if obj.data.total_vert_sel]


def from_selection(context: Context) -> list[MeshSelection]:
    return [MeshSelection(obj) for obj in edited_objects(context)]


def pivot(context: Context, selections: list[MeshSelection]) -> WorldVectors:
    points = np.concatenate([to_world(each.obj, each.points) for each in selections])
    return pivot_among(context, points, selections[0].active_centre())
