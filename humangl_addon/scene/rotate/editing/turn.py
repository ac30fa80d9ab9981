"""Rotates the points of one or more objects in Edit Mode."""

from dataclasses import replace

import numpy as np
from bpy.types import Context
from mathutils import Quaternion, Vector

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalVectors, Scalars, WorldTurns, WorldVectors
from ....core.rotate.drag import AXES, Drag, object_turn
from ....core.rotate.proportional import Proportional
from ..targets import own_axes, pivot_among
from .points import EditedPoints

# When the circle of proportional editing grows, distances are measured out to this multiple of its radius.
# Most steps of the mouse wheel then need no new measurement.
REACH_MARGIN = 1.3
# The pseudo-inverse ignores an axis whose scale is below this fraction of the largest scale.
MIN_RELATIVE_SCALE = 1e-7


class EditTurn:
    """Applies the Fixed and View methods in Edit Mode. The local axes of the points are those of their object."""

    def __init__(
        self,
        context: Context,
        parts: list[EditedPoints],
        view: Quaternion,
        proportional: Proportional | None,
        is_individual: bool,
    ) -> None:
        self.parts, self.view, self.axes = parts, view, own_axes(parts[0].obj)
        pivot = pivot_of(context, parts)
        self.pivot, self.is_individual = Vector(pivot.tolist()), is_individual
        self._turning = [_TurningPart(part, pivot, self.is_individual) for part in parts]
        self.proportional, self._reach, self._is_turned = proportional, 0.0, False
        if proportional:
            self.resize(proportional.size)

    def resize(self, size: float) -> None:
        """Sets the radius of proportional editing, and updates the weights of the points."""
        assert self.proportional
        self.restore()
        self.proportional = replace(self.proportional, size=size)
        if size > self._reach:
            # The first measurement covers only the circle, so that the drag starts quickly.
            self._reach = size * (REACH_MARGIN if self._reach else 1)
            self._measure(self.proportional)
        for each in self._turning:
            each.update_weights(self.proportional)

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(drag, self.view, self.axes)
        in_world = self.axes @ turn if drag.uses_own_axes else turn
        if turn.length == 0:
            self.restore()
            return in_world
        self._is_turned = True
        for each in self._turning:
            if self.is_individual and drag.uses_own_axes:
                each.turn(np.array(own_axes(each.part.obj) @ turn, float))
            elif self.is_individual and drag.holds_normal and (axes := each.normal_axes()) is not None:
                angle = turn.dot(drag.frame @ AXES[drag.axis])
                each.turn(axes @ np.array(AXES[drag.axis]) * angle)
            else:
                each.turn(np.array(in_world, float))
        return in_world

    def restore(self) -> None:
        for part in self.parts if self._is_turned else ():
            part.restore()
        self._is_turned = False

    def commit(self, context: Context) -> bool:
        may_merge = context.mode == "EDIT_MESH" and context.scene.tool_settings.use_mesh_automerge
        has_moved = self._is_turned and (may_merge or any(each.has_moved for each in self._turning))
        for part in self.parts if has_moved else ():
            part.finish()
        if not has_moved:
            self.restore()
        return has_moved

    def centre_near(self, point: Vector) -> Vector:
        """Returns the pivot of the selected point that is nearest to `point`."""
        found = [each.nearest_selected(np.array(point)) for each in self._turning if each.part.is_selected.any()]
        return Vector(min(found, key=lambda pair: pair[0])[1].tolist())

    def _measure(self, proportional: Proportional) -> None:
        """Measures each point's distance from the selection: along the geometry where possible with Connected Only."""
        for each in self._turning if proportional.is_connected else ():
            each.measure_connected(self._reach)
        by_straight_line = [each for each in self._turning if not (proportional.is_connected and each.is_connected)]
        if not by_straight_line:
            return
        leads = [each.part.leads() for each in self._turning]
        selected = np.concatenate([each.world_positions()[is_lead] for each, is_lead in zip(self._turning, leads)])
        origins = np.concatenate([each.origins_at(is_lead) for each, is_lead in zip(self._turning, leads)])
        for each in by_straight_line:
            (unselected,) = np.nonzero(~each.part.is_selected)
            distances, nearest = proportional.distances(
                selected, each.world_positions()[unselected], self.view, self._reach
            )
            each.distances[unselected] = distances
            if each.shares_origins:
                each.origins[unselected] = origins[nearest]


class _TurningPart:
    """Rotates the points of one object."""

    def __init__(self, part: EditedPoints, pivot: WorldVectors, is_individual: bool) -> None:
        self.part, individual_origins = part, part.individual_origins() if is_individual else None
        # With the pseudo-inverse, a mesh that a zero scale has flattened still rotates within its plane.
        self._from_world = np.linalg.pinv(part.frames, MIN_RELATIVE_SCALE)
        local_pivot = np.linalg.pinv(part.matrix[:3, :3], MIN_RELATIVE_SCALE) @ (pivot - part.matrix[:3, 3])
        # There is one origin for all the points, or one for each.
        self.origins: LocalVectors = local_pivot if individual_origins is None else individual_origins.copy()
        self.shares_origins = individual_origins is not None and part.shares_origins()
        self.distances, self.is_connected, self.has_moved = np.zeros(len(part.starts)), False, False
        self._rows: Indices = np.arange(len(part.starts))
        self._weights: Scalars | None = None
        self._offsets: LocalVectors | None = None
        self._normal_axes: Bases | None = None
        self._sources: Indices | None = None

    def world_positions(self) -> WorldVectors:
        return self.part.in_world(self.part.starts if self.shares_origins else self.part.anchors())

    def origins_at(self, rows: Indices) -> LocalVectors:
        return np.asarray(np.broadcast_to(self.origins, self.part.starts.shape)[rows])

    def nearest_selected(self, point: WorldVectors) -> tuple[float, WorldVectors]:
        """Returns the distance to the nearest selected point, and the pivot of that point."""
        (rows,) = np.nonzero(self.part.is_selected)
        distances = rot.length(self.part.in_world(self.part.starts[rows]) - point)
        return float(distances.min()), self.part.in_world(self.origins_at(rows[distances.argmin()]))

    def measure_connected(self, reach: float) -> None:
        if found := self.part.connected_distances(reach):
            (self.distances, self._sources), self.is_connected = found, True
            if self.shares_origins:
                self.origins = self.origins[self._sources]

    def update_weights(self, proportional: Proportional) -> None:
        weights = np.where(self.part.is_selected, 1, proportional.weights(self.distances))
        (self._rows,) = np.nonzero(weights)
        self._weights, self._offsets = weights[self._rows], None

    def normal_axes(self) -> Bases | None:
        """Returns the Normal orientation of each point that rotates."""
        if self._normal_axes is None:
            self.part.restore()
            self._normal_axes = self.part.individual_normal_axes()
        return None if self._normal_axes is None else self._normal_axes[self._rows]

    def turn(self, turns: WorldTurns) -> None:
        """Rotates the points by one rotation vector for all, or by one for each. They all have the same angle."""
        part, rows = self.part, self._rows
        if not len(rows):
            return
        if self._offsets is None:
            self._starts = part.starts[rows]
            self._offsets = self._starts - (self.origins if self.origins.ndim == 1 else self.origins[rows])
            self.has_moved = bool(self._offsets.any()) or part.obj.type == "META"
        frames, from_world = (each if each.ndim == 2 else each[rows] for each in (part.frames, self._from_world))
        # This is Rodrigues' rotation formula, R = I + sin(angle) K + (1 - cos(angle)) K², in the points' own space.
        # K is the cross-product matrix of the axis.
        cross_matrix = rot.cross(rot.unit(turns)[..., None, :], np.eye(3)).swapaxes(-1, -2)
        sine_term = from_world @ cross_matrix @ frames
        cosine_term = from_world @ cross_matrix @ cross_matrix @ frames
        angle = float(rot.length(turns).max())
        if self._weights is None and sine_term.ndim == 2 and self.origins.ndim == 1:
            linear = np.eye(3) + np.sin(angle) * sine_term + (1 - np.cos(angle)) * cosine_term
            if part.turn_rigidly(linear, self.origins):
                return
        weights = np.ones((1, 1)) if self._weights is None else self._weights[:, None]
        shifts = np.sin(angle * weights) * _transformed(sine_term, self._offsets)
        shifts += (1 - np.cos(angle * weights)) * _transformed(cosine_term, self._offsets)
        part.write(rows, self._starts + shifts, turns * weights)


def pivot_of(context: Context, parts: list[EditedPoints]) -> WorldVectors:
    points = np.concatenate([part.in_world(part.anchors()[part.is_selected]) for part in parts])
    wants_active = context.scene.tool_settings.transform_pivot_point == "ACTIVE_ELEMENT"
    return pivot_among(context, points, parts[0].active_centre() if wants_active else None)


def _transformed(matrices: Bases, vectors: LocalVectors) -> LocalVectors:
    return np.asarray(vectors @ matrices.T) if matrices.ndim == 2 else rot.transform(matrices, vectors)
