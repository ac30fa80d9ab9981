"""The scene's visible meshes, as things to stand on, land on and be hidden by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Depsgraph, Object
from mathutils import Vector

from ..core.math import rotations as rot
from ..core.math.arrays import Scalars, WorldVectors
from .figure import figures
from .figure.figures import Figure


@dataclass(frozen=True)
class Hits:
    """For each ray. One that misses has an infinite distance."""

    distances: Scalars
    normals: WorldVectors
    objects: list[Object | None]


class Solids:
    """Blender keeps each mesh's search tree until the mesh changes, so a large set is read only once.

    It holds objects, so it must not outlive a change of the scene.
    """

    def __init__(self, context: Context, counts: Callable[[Object], bool]) -> None:
        self._depsgraph: Depsgraph = context.evaluated_depsgraph_get()
        shown = [obj for obj in context.view_layer.objects if obj.type == "MESH" or obj.is_instancer]
        shown = [obj for obj in shown if counts(obj) and obj.visible_get()]
        placed = [(obj, obj.matrix_world) for obj in shown if obj.type == "MESH"]
        if instancers := {obj for obj in shown if obj.is_instancer}:
            placed += [
                (each.instance_object.original, each.matrix_world.copy())
                for each in self._depsgraph.object_instances
                if each.is_instance and each.parent.original in instancers and each.instance_object != each.parent
            ]
        placed = [(obj, at) for obj, at in placed if obj.type == "MESH" and at.determinant() and _looks_solid(obj)]
        self.objects = [obj.evaluated_get(self._depsgraph) for obj, _ in placed]
        self._inverses = np.linalg.inv(np.array([matrix for _, matrix in placed], float).reshape(-1, 4, 4))
        bounds = np.array([obj.bound_box for obj in self.objects], float).reshape(-1, 8, 3)
        margins = 1e-4 * rot.length(np.ptp(bounds, axis=1))[:, None]
        self._low, self._high = bounds.min(1) - margins, bounds.max(1) + margins

    def cast(self, origins: WorldVectors, directions: WorldVectors, reach: float = np.inf) -> Hits:
        """`origins` is (rays, 3). Distances are in lengths of `directions`."""
        count = len(origins)
        distances, normals = np.full(count, np.inf), np.zeros((count, 3))
        objects: list[Object | None] = [None] * count
        starts = origins @ self._inverses[:, :3, :3].swapaxes(1, 2) + self._inverses[:, None, :3, 3]
        steps = np.broadcast_to(directions, origins.shape) @ self._inverses[:, :3, :3].swapaxes(1, 2)
        safe = np.where(np.abs(steps) < rot.TINY, rot.TINY, steps)
        ends = (self._low[:, None] - starts) / safe, (self._high[:, None] - starts) / safe
        enters, leaves = np.minimum(*ends).max(-1), np.maximum(*ends).min(-1)
        solids, rays = np.nonzero((enters <= leaves) & (leaves >= 0) & (enters <= reach))
        order = np.argsort(enters[solids, rays])
        for solid, ray in zip(solids[order].tolist(), rays[order].tolist()):
            if enters[solid, ray] < distances[ray]:
                start, step = Vector(starts[solid, ray]), Vector(steps[solid, ray])
                is_hit, point, normal, _ = self.objects[solid].ray_cast(start, step, depsgraph=self._depsgraph)
                if is_hit and (distance := (point - start).length / step.length) < min(distances[ray], reach):
                    distances[ray], objects[ray] = distance, self.objects[solid].original
                    normals[ray] = normal[:] @ self._inverses[solid, :3, :3]
        return Hits(distances, rot.unit(normals), objects)


def _looks_solid(obj: Object) -> bool:
    """Wires and bounds are for cutters and guides."""
    return obj.display_type not in ("WIRE", "BOUNDS")


def around(context: Context, figure: Figure) -> Solids:
    """All but the figure itself and what it carries."""
    own = set(figure.members)
    return Solids(context, lambda obj: obj not in own and own.isdisjoint(figures.ancestors(obj)))
