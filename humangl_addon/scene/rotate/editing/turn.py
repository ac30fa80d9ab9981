"""Turns the edited points of one or more objects."""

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

# Distances are measured this many times as far as the circle reaches, so that the wheel seldom has to measure again.
SPARE_REACH = 1.3


class EditTurn:
    """FIXED and VIEW. The own axes of the points are those of their object."""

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
        assert self.proportional
        self.restore()
        self.proportional = replace(self.proportional, size=size)
        if size > self._reach:
            # The first measuring keeps to the circle, for a quick start.
            self._reach = size * (SPARE_REACH if self._reach else 1)
            self._measure(self.proportional)
        for each in self._turning:
            each.weigh(self.proportional)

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
        """The point that the selection near there turns about."""
        found = [each.nearest_selected(np.array(point)) for each in self._turning if each.part.is_selected.any()]
        return Vector(min(found, key=lambda pair: pair[0])[1].tolist())

    def _measure(self, proportional: Proportional) -> None:
        for each in self._turning if proportional.is_connected else ():
            each.measure_connected(self._reach)
        straight = [each for each in self._turning if not (proportional.is_connected and each.is_connected)]
        if not straight:
            return
        leads = [each.part.leads() for each in self._turning]
        selected = np.concatenate([each.places()[is_lead] for each, is_lead in zip(self._turning, leads)])
        origins = np.concatenate([each.origins_at(is_lead) for each, is_lead in zip(self._turning, leads)])
        for each in straight:
            (others,) = np.nonzero(~each.part.is_selected)
            distances, nearest = proportional.distances(selected, each.places()[others], self.view, self._reach)
            each.distances[others] = distances
            if each.shares_origins:
                each.origins[others] = origins[nearest]


class _TurningPart:
    def __init__(self, part: EditedPoints, pivot: WorldVectors, is_individual: bool) -> None:
        self.part, own = part, part.individual_origins() if is_individual else None
        # A mesh that a zero scale has flattened still turns within its plane.
        self._from_world = np.linalg.pinv(part.frames, 1e-7)
        shared = np.linalg.pinv(part.matrix[:3, :3], 1e-7) @ (pivot - part.matrix[:3, 3])
        # One for all the points, or one for each.
        self.origins: LocalVectors = shared if own is None else own.copy()
        self.shares_origins = own is not None and part.shares_origins()
        self.distances, self.is_connected, self.has_moved = np.zeros(len(part.starts)), False, False
        self._rows: Indices = np.arange(len(part.starts))
        self._weights: Scalars | None = None
        self._arms: LocalVectors | None = None
        self._normal_axes: Bases | None = None
        self._sources: Indices | None = None

    def places(self) -> WorldVectors:
        return self.part.in_world(self.part.starts if self.shares_origins else self.part.anchors())

    def origins_at(self, rows: Indices) -> LocalVectors:
        return np.asarray(np.broadcast_to(self.origins, self.part.starts.shape)[rows])

    def nearest_selected(self, point: WorldVectors) -> tuple[float, WorldVectors]:
        """Its distance, and what it turns about."""
        (rows,) = np.nonzero(self.part.is_selected)
        distances = rot.length(self.part.in_world(self.part.starts[rows]) - point)
        return float(distances.min()), self.part.in_world(self.origins_at(rows[distances.argmin()]))

    def measure_connected(self, reach: float) -> None:
        if found := self.part.connected_distances(reach):
            (self.distances, self._sources), self.is_connected = found, True
            if self.shares_origins:
                self.origins = self.origins[self._sources]

    def weigh(self, proportional: Proportional) -> None:
        weights = np.where(self.part.is_selected, 1, proportional.weights(self.distances))
        (self._rows,) = np.nonzero(weights)
        self._weights, self._arms = weights[self._rows], None

    def normal_axes(self) -> Bases | None:
        """One for each point that turns."""
        if self._normal_axes is None:
            self.part.restore()
            self._normal_axes = self.part.individual_normal_axes()
        return None if self._normal_axes is None else self._normal_axes[self._rows]

    def turn(self, turns: WorldTurns) -> None:
        """`turns` has one for all the points that turn, or one for each. They all have the same angle."""
        part, rows = self.part, self._rows
        if not len(rows):
            return
        if self._arms is None:
            self._starts = part.starts[rows]
            self._arms = self._starts - (self.origins if self.origins.ndim == 1 else self.origins[rows])
            self.has_moved = bool(self._arms.any()) or part.obj.type == "META"
        frames, from_world = (each if each.ndim == 2 else each[rows] for each in (part.frames, self._from_world))
        # Rodrigues' formula, in the points' own space.
        crossing = rot.cross(rot.unit(turns)[..., None, :], np.eye(3)).swapaxes(-1, -2)
        sideways, inwards = from_world @ crossing @ frames, from_world @ crossing @ crossing @ frames
        angle = float(rot.length(turns).max())
        if self._weights is None and sideways.ndim == 2 and self.origins.ndim == 1:
            linear = np.eye(3) + np.sin(angle) * sideways + (1 - np.cos(angle)) * inwards
            if part.turn_rigidly(linear, self.origins):
                return
        weights = np.ones((1, 1)) if self._weights is None else self._weights[:, None]
        shifts = np.sin(angle * weights) * _transformed(sideways, self._arms)
        shifts += (1 - np.cos(angle * weights)) * _transformed(inwards, self._arms)
        part.write(rows, self._starts + shifts, turns * weights)


def pivot_of(context: Context, parts: list[EditedPoints]) -> WorldVectors:
    points = np.concatenate([part.in_world(part.anchors()[part.is_selected]) for part in parts])
    wants_active = context.scene.tool_settings.transform_pivot_point == "ACTIVE_ELEMENT"
    return pivot_among(context, points, parts[0].active_centre() if wants_active else None)


def _transformed(matrices: Bases, vectors: LocalVectors) -> LocalVectors:
    return np.asarray(vectors @ matrices.T) if matrices.ndim == 2 else rot.transform(matrices, vectors)
