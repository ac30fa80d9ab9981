"""Reads what is around a crowd: the set, the figures, and the meshes or the curve that the people are on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.crowd import places, placing
from ...core.crowd.places import Place
from ...core.crowd.requests import CrowdRequest
from ...core.crowd.site import CrowdSurroundings
from ...core.errors import HumanGLError
from ...core.math.arrays import Matrices, ModelVectors, Table
from ...core.math.channels import transform_points
from .. import units
from ..directing.bystanders import Bystanders
from ..figure.figures import data
from ..world import curve_lines, moving_objects, scenery
from ..world.ray_casting import Solids
from ..world.scene_set import SceneSet
from ..world.scene_world import SceneWorld

# Points of figures that are this near to each other count as one.
FIGURE_PRECISION = 0.1  # metres


class CrowdSet:
    """The set as it is on the scene's first frame. `from_world` converts to the crowd's model space."""

    def __init__(self, context: Context, chosen: Sequence[Object], from_world: Matrices) -> None:
        for obj in chosen:
            if not np.isfinite(from_world @ np.array(obj.matrix_world)).all():
                raise HumanGLError(f'The transform of "{obj.name}" is not finite: correct it')
        self._depsgraph, self.chosen, self.from_world = context.evaluated_depsgraph_get(), chosen, from_world
        self.scene_set, frame, always = SceneSet(context), context.scene.frame_start, set(chosen)

        def counts(obj: Object) -> bool:
            # The user has chosen these objects, so they count even if they are hidden or displayed as wire.
            return obj in always or (
                scenery.looks_solid(obj)
                and scenery.is_scenery(obj)
                and self.scene_set.visibility.renders_or_shows(obj, frame)
                and all(map(moving_objects.is_keyed_in_place, moving_objects.movers_of(obj)))
            )

        self.solids = Solids(self.scene_set, counts, frame, self.scene_set.resting_matrices, with_wires=True)
        self.surroundings = CrowdSurroundings(SceneWorld(self.solids, np.linalg.inv(from_world)), self._figure_points())

    def place(self, width: float, density: str, request: CrowdRequest) -> Place | None:
        """`width` is in metres, and `density` is the name of a vertex group or is empty."""
        if density and not any(density in obj.vertex_groups for obj in self.chosen if obj.type == "MESH"):
            raise HumanGLError(f'The crowd is on no mesh with a vertex group called "{density}": choose another group')
        if not self.chosen:
            return None
        first = self.chosen[0]
        if first.type == "CURVE":
            line, is_closed = curve_lines.polyline_of(first)
            line = transform_points(self.from_world @ np.array(first.matrix_world), line)
            return placing.band_along(line, is_closed, width, self.surroundings, request)
        if first.type != "MESH":
            raise HumanGLError(f'"{first.name}" is neither a mesh nor a curve: choose another object')
        triangles, weights = map(np.concatenate, zip(*(self._surface_of(obj, density) for obj in self.chosen)))
        if not len(triangles):
            raise HumanGLError(f'"{first.name}" has no faces to stand on: choose another mesh')
        if not weights.any():
            raise HumanGLError(f'The vertex group "{density}" has no weight: paint where the people are')
        return places.on_meshes(triangles, weights if density else None)

    def _surface_of(self, obj: Object, density: str) -> tuple[ModelVectors, Table]:
        """Returns the triangles, and the weights at their corners. A mesh without the group has full weight."""
        if obj.type == "MESH" and density in obj.vertex_groups:
            return self._painted_surface_of(obj, obj.vertex_groups[density].index)
        pieces = [
            transform_points(matrix, geometry.vertices)[geometry.triangles]
            for solid in self.solids.of_objects([obj])
            for geometry, matrix in zip(solid.geometries, self.from_world @ solid.matrices)
        ]
        triangles = np.concatenate([np.zeros((0, 3, 3)), *pieces])
        return triangles, np.ones((len(triangles), 3))

    def _painted_surface_of(self, obj: Object, group: int) -> tuple[ModelVectors, Table]:
        mesh: Any = obj.evaluated_get(self._depsgraph).data
        vertices, triangles = np.empty((len(mesh.vertices), 3)), np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", vertices.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        weights = np.array([sum(each.weight for each in v.groups if each.group == group) for v in mesh.vertices], float)
        return transform_points(self.from_world @ np.array(obj.matrix_world), vertices)[triangles], weights[triangles]

    def _figure_points(self) -> ModelVectors:
        """A figure that only plays its crowd animation is left out, or it would close the route that it came from."""
        roots = [root for root in self.scene_set.figure_roots if data(root).beats or not data(root).crowd_part]
        figures = Bystanders(self.scene_set, roots)
        points = np.concatenate([np.zeros((0, 3)), *(figures.recorded(root).points.reshape(-1, 3) for root in roots)])
        points = transform_points(self.from_world, points / units.metres_per_unit(self.scene_set.context.scene))
        return np.asarray(np.unique(np.rint(points / FIGURE_PRECISION), axis=0) * FIGURE_PRECISION)
