"""The scene's visible meshes, as things to stand on, land on and be hidden by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Context, Depsgraph, Object
from mathutils import Vector

from ..core.math import rotations as rot
from ..core.math.arrays import ModelVectors, Scalars, WorldMatrices, WorldVectors
from ..core.motion.ground import Casts, Ground
from .crowd.finding import is_crowd
from .figure import figures
from .figure.figures import Figure


@dataclass(frozen=True)
class Hits:
    """For each ray. One that misses has an infinite distance."""

    distances: Scalars
    normals: WorldVectors
    names: list[str]


class Solids:
    """Blender keeps each mesh's search tree until the mesh changes, so a large set is read only once.

    It holds objects, so it must not outlive a change of the scene.
    """

    def __init__(self, context: Context, counts: Callable[[Object], bool]) -> None:
        self._depsgraph: Depsgraph = context.evaluated_depsgraph_get()
        shown = [obj for obj in context.view_layer.objects if obj.type == "MESH" or obj.is_instancer]
        shown = [obj for obj in shown if counts(obj) and obj.visible_get() and not is_crowd(obj)]
        placed = [(obj, obj.matrix_world) for obj in shown if obj.type == "MESH"]
        if instancers := {obj for obj in shown if obj.is_instancer}:
            placed += [
                (each.instance_object.original, each.matrix_world.copy())
                for each in self._depsgraph.object_instances
                if each.is_instance and each.parent.original in instancers and each.instance_object != each.parent
            ]
        placed = [(obj, at) for obj, at in placed if obj.type == "MESH" and at.determinant() and _looks_solid(obj)]
        self.objects = [obj.evaluated_get(self._depsgraph) for obj, _ in placed]
        # A miss takes the last.
        self._names = [*(obj.name for obj, _ in placed), ""]
        self._inverses = np.linalg.inv(np.array([matrix for _, matrix in placed], float).reshape(-1, 4, 4))
        bounds = np.array([obj.bound_box for obj in self.objects], float).reshape(-1, 8, 3)
        margins = 1e-4 * rot.length(np.ptp(bounds, axis=1))[:, None]
        self._low, self._high = bounds.min(1) - margins, bounds.max(1) + margins

    def cast(self, origins: WorldVectors, directions: WorldVectors, reach: float = np.inf) -> Hits:
        """`origins` is (rays, 3). Distances are in lengths of `directions`."""
        count = len(origins)
        distances, nearest, normals = [np.inf] * count, [-1] * count, [(0.0, 0.0, 0.0)] * count
        if not count:
            return Hits(np.zeros(0), np.zeros((0, 3)), [])
        starts = origins @ self._inverses[:, :3, :3].swapaxes(1, 2) + self._inverses[:, None, :3, 3]
        steps = np.broadcast_to(directions, origins.shape) @ self._inverses[:, :3, :3].swapaxes(1, 2)
        safe = np.where(np.abs(steps) < rot.TINY, rot.TINY, steps)
        ends = (self._low[:, None] - starts) / safe, (self._high[:, None] - starts) / safe
        enters, leaves = np.minimum(*ends).max(-1), np.maximum(*ends).min(-1)
        solids, rays = np.nonzero((enters <= leaves) & (leaves >= 0) & (enters <= reach))
        order = np.argsort(enters[solids, rays])
        pairs = solids[order], rays[order]
        for solid, ray, entry, *line in zip(
            *(each.tolist() for each in (*pairs, enters[pairs], starts[pairs], steps[pairs]))
        ):
            if entry < distances[ray]:
                start, step = map(Vector, line)
                is_hit, point, normal, _ = self.objects[solid].ray_cast(start, step, depsgraph=self._depsgraph)
                if is_hit and (distance := (point - start).length / step.length) < min(distances[ray], reach):
                    distances[ray], nearest[ray], normals[ray] = distance, solid, normal[:]
        are_hit = np.isfinite(distances)
        turned = np.zeros((count, 3))
        turned[are_hit] = np.einsum(
            "ri,rij->rj", np.array(normals)[are_hit], self._inverses[np.array(nearest)[are_hit], :3, :3]
        )
        return Hits(np.array(distances), rot.unit(turned), [self._names[solid] for solid in nearest])


def _looks_solid(obj: Object) -> bool:
    """Wires and bounds are for cutters and guides."""
    return obj.display_type not in ("WIRE", "BOUNDS")


def around(context: Context, figure: Figure) -> Solids:
    """All but the figure itself and what it carries."""
    own = set(figure.members)
    return Solids(context, lambda obj: obj not in own and own.isdisjoint(figures.ancestors(obj)))


def is_scenery(obj: Object) -> bool:
    """No figure is, nor a rigged character, nor what either carries, nor a crowd."""
    is_carried = any(figures.role(each) or each.type == "ARMATURE" for each in (obj, *figures.ancestors(obj)))
    return not (is_carried or is_crowd(obj) or any(modifier.type == "ARMATURE" for modifier in obj.modifiers))


class SceneGround(Ground):
    """The scene's meshes in a figure's model space."""

    def __init__(
        self, context: Context, to_world: WorldMatrices, counts: Callable[[Object], bool] = is_scenery
    ) -> None:
        self._solids = Solids(context, counts)
        self._basis, self._origin = to_world[:3, :3], to_world[:3, 3]

    def cast(self, origins: ModelVectors, directions: ModelVectors, reach: float = np.inf) -> Casts:
        hits = self._solids.cast(origins @ self._basis.T + self._origin, directions @ self._basis.T, reach)
        return Casts(hits.distances, rot.unit(hits.normals @ self._basis), hits.names)
