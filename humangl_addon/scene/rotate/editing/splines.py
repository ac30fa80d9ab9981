"""Reads and writes the control points and handles of a curve or a surface in Edit Mode."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalVectors, Mask, Scalars, WorldTurns, WorldVectors
from ....core.rotate import connected_distances
from ... import viewport
from . import active_point
from .points import EditedPoints, axes_from, clipped_by_mirrors, read

BEZIER_POSITIONS = ("handle_left", "co", "handle_right")
BEZIER_SELECTIONS = ("select_left_handle", "select_control_point", "select_right_handle")
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
# Blender's enum values for the handle types.
FREE = 0
AUTO = 1
VECTOR = 2
ALIGNED = 3


class _Spline:
    """Holds one spline, with a row for each point. A Bézier point has three rows: left handle, point, right handle."""

    def __init__(self, spline: Any, hides_handles: bool) -> None:
        self.spline, self.is_bezier = spline, spline.type == "BEZIER"
        self.points = spline.bezier_points if self.is_bezier else spline.points
        self.is_shown = ~read(self.points, "hide", dtype=bool)
        if not self.is_bezier:
            self._weighted = read(self.points, "co", 4)
            self.starts = self.anchors = self.knots = self._weighted[:, :3].astype(float)
            self.is_selected = self.is_moved = read(self.points, "select", dtype=bool) & self.is_shown
            return
        positions = np.stack([read(self.points, name, 3) for name in BEZIER_POSITIONS], axis=1).astype(float)
        picked = np.stack([read(self.points, name, dtype=bool) for name in BEZIER_SELECTIONS], axis=1)
        picked = (picked[:, [1, 1, 1]] if hides_handles else picked) & self.is_shown[:, None]
        self._types = np.stack([read(self.points, name, dtype=np.int32) for name in HANDLE_TYPES], axis=1)
        self.starts, self.knots = positions.reshape(-1, 3), np.repeat(positions[:, 1], 3, axis=0)
        # The handles of a selected point move with it.
        self.is_selected, self.is_moved = picked.ravel(), (picked | picked[:, 1:2]).ravel()
        self.anchors = np.where(np.repeat(picked[:, 1] | hides_handles, 3)[:, None], self.knots, self.starts)
        self.is_shown = np.repeat(self.is_shown, 3)

    def convert_handle_types(self, turns_about_points: bool) -> None:
        """As in Blender, a handle that moves without its point changes from Auto to Aligned, or from Vector to Free."""
        if not self.is_bezier:
            return
        moved: Any = self.is_moved.reshape(-1, 3) & [True, not turns_about_points, True]
        is_partial = (moved.any(1) & ~moved.all(1))[:, None]
        # From Blender 5, the Auto handles of a fully selected point rotate with it too.
        is_whole = np.asarray(self.is_selected.reshape(-1, 3).all(1))
        is_turned = is_partial | (is_whole[:, None] & (bpy.app.version >= (5, 0)))
        types = np.where(is_turned & (self._types == AUTO), ALIGNED, self._types)
        differs_from_point = moved[:, [0, 2]] != moved[:, 1:2]
        self._set_types(np.where(is_partial & (types == VECTOR) & differs_from_point, FREE, types))

    def write(self, positions: LocalVectors) -> None:
        """Writes with `foreach_set`, which does not make Blender recompute the handles."""
        if self.is_bezier:
            for name, column in zip(BEZIER_POSITIONS, positions.reshape(-1, 3, 3).swapaxes(0, 1)):
                self.points.foreach_set(name, column.astype(np.float32).ravel())
        else:
            self.points.foreach_set("co", np.c_[positions, self._weighted[:, 3]].astype(np.float32).ravel())

    def update_handles(self) -> None:
        """Setting any one point makes Blender recompute the spline's Auto and Aligned handles."""
        if self.is_bezier and len(self.points):
            self.points[0].co = self.points[0].co

    def restore(self) -> None:
        if self.is_bezier:
            self._set_types(self._types)
        self.write(self.starts)

    def _set_types(self, types: Indices) -> None:
        for name, column in zip(HANDLE_TYPES, types.T):
            self.points.foreach_set(name, column.astype(np.int32))


class SplinePoints(EditedPoints):
    def __init__(self, context: Context, obj: Object, include_unselected: bool) -> None:
        super().__init__(obj)
        pane = viewport.current(context)
        hides_handles = bool(pane and pane.space.overlay.display_handle == "NONE")
        splines = [_Spline(spline, hides_handles) for spline in self.obj.data.splines]
        self._splines = [spline for spline in splines if include_unselected or spline.is_moved.any()]
        self._split_rows = np.cumsum([len(spline.starts) for spline in self._splines], dtype=int)[:-1]
        self._all_starts = self._concatenated("starts")
        (self._included,) = np.nonzero(self._concatenated("is_shown" if include_unselected else "is_moved"))
        self.starts, self.is_selected = (
            self._all_starts[self._included],
            self._concatenated("is_selected")[self._included],
        )
        self.turns_about_points = context.scene.tool_settings.transform_pivot_point == "INDIVIDUAL_ORIGINS"

    @property
    def point_count(self) -> int:
        """Counts the included control points. A Bézier point counts once, however many of its handles are included."""
        is_included = np.split(np.isin(np.arange(len(self._all_starts)), self._included), self._split_rows)
        return sum(
            int(mask.reshape(-1, 3 if spline.is_bezier else 1).any(1).sum())
            for spline, mask in zip(self._splines, is_included)
        )

    def anchors(self) -> LocalVectors:
        return np.asarray(self._concatenated("knots" if self.turns_about_points else "anchors")[self._included])

    def individual_origins(self) -> LocalVectors | None:
        return self.anchors() if self.obj.type == "CURVE" else None

    def active_centre(self) -> WorldVectors | None:
        return active_point.position()

    def connected_distances(self, reach: float) -> tuple[Scalars, Indices]:
        lines = [
            (
                self.in_world((each.knots if self.turns_about_points else each.anchors)[each.is_shown]),
                each.is_selected[each.is_shown],
                each.spline.use_cyclic_u,
            )
            for each in self._splines
        ]
        return np.concatenate([connected_distances.along_line(*line) for line in lines]), np.arange(len(self.starts))

    def normal_axes(self, of_active: bool) -> Bases | None:
        """Returns axes whose Z runs along the curve."""
        tangents = np.concatenate([_tangents_of(spline)[spline.is_moved] for spline in self._splines])
        return axes_from(self.frames @ tangents.sum(0), self.frames @ rot.Z)

    def individual_normal_axes(self) -> Bases:
        tangents = np.concatenate([_tangents_of(spline) for spline in self._splines])[self._included]
        return axes_from(tangents @ self.frames.T, self.frames @ rot.Z)

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        all_positions = self._all_starts.copy()
        all_positions[self._included[rows]] = clipped_by_mirrors(self.obj, self.starts[rows], positions)
        if self.obj.data.dimensions == "2D":
            all_positions[:, 2] = 0
        for spline, own in zip(self._splines, np.split(all_positions, self._split_rows)):
            spline.convert_handle_types(self.turns_about_points)
            spline.write(own)
            spline.update_handles()
        self.obj.data.update_tag()

    def restore(self) -> None:
        for spline in self._splines:
            spline.restore()
        self.obj.data.update_tag()

    def _concatenated(self, name: str) -> Any:
        empty: Mask | LocalVectors = np.zeros(0, bool) if name.startswith("is_") else np.zeros((0, 3))
        return np.concatenate([empty, *(getattr(spline, name) for spline in self._splines)])


def _tangents_of(spline: _Spline) -> LocalVectors:
    if spline.is_bezier:
        before, own, after = (np.repeat(each, 3, axis=0) for each in spline.starts.reshape(-1, 3, 3).swapaxes(0, 1))
    else:
        padded = np.pad(spline.starts, ((1, 1), (0, 0)), "wrap" if spline.spline.use_cyclic_u else "edge")
        before, own, after = padded[:-2], spline.starts, padded[2:]
    return rot.unit(rot.unit(before - own) + rot.unit(own - after))
