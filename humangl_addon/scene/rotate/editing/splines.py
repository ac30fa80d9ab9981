"""The control points and handles of a curve or a surface in Edit Mode."""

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

BEZIER_PLACES = ("handle_left", "co", "handle_right")
BEZIER_SELECTIONS = ("select_left_handle", "select_control_point", "select_right_handle")
HANDLE_TYPES = ("handle_left_type", "handle_right_type")
# Blender's numbers for the types of handle.
FREE, AUTO, VECTOR, ALIGNED = 0, 1, 2, 3


class _Spline:
    """Its arrays have a row for each point. A Bézier point has three: its left handle, itself and its right handle."""

    def __init__(self, spline: Any, hides_handles: bool) -> None:
        self.spline, self.is_bezier = spline, spline.type == "BEZIER"
        self.points = spline.bezier_points if self.is_bezier else spline.points
        self.is_shown = ~read(self.points, "hide", dtype=bool)
        if not self.is_bezier:
            self._weighted = read(self.points, "co", 4)
            self.starts = self.anchors = self.knots = self._weighted[:, :3].astype(float)
            self.is_selected = self.is_moved = read(self.points, "select", dtype=bool) & self.is_shown
            return
        places = np.stack([read(self.points, name, 3) for name in BEZIER_PLACES], axis=1).astype(float)
        picked = np.stack([read(self.points, name, dtype=bool) for name in BEZIER_SELECTIONS], axis=1)
        picked = (picked[:, [1, 1, 1]] if hides_handles else picked) & self.is_shown[:, None]
        self._types = np.stack([read(self.points, name, dtype=np.int32) for name in HANDLE_TYPES], axis=1)
        self.starts, self.knots = places.reshape(-1, 3), np.repeat(places[:, 1], 3, axis=0)
        # A selected point takes its handles along.
        self.is_selected, self.is_moved = picked.ravel(), (picked | picked[:, 1:2]).ravel()
        self.anchors = np.where(np.repeat(picked[:, 1] | hides_handles, 3)[:, None], self.knots, self.starts)
        self.is_shown = np.repeat(self.is_shown, 3)

    def loosen_handles(self, turns_about_points: bool) -> None:
        """As in Blender, an automatic handle becomes aligned, and a vector handle free, when it is moved by itself."""
        if not self.is_bezier:
            return
        moved: Any = self.is_moved.reshape(-1, 3) & [True, not turns_about_points, True]
        is_partial = (moved.any(1) & ~moved.all(1))[:, None]
        # From Blender 5, the automatic handles of a whole point turn with it too.
        is_whole = np.asarray(self.is_selected.reshape(-1, 3).all(1))
        is_turned = is_partial | (is_whole[:, None] & (bpy.app.version >= (5, 0)))
        types = np.where(is_turned & (self._types == AUTO), ALIGNED, self._types)
        self._set_types(np.where(is_partial & (types == VECTOR) & (moved[:, [0, 2]] != moved[:, 1:2]), FREE, types))

    def write(self, positions: LocalVectors) -> None:
        """`foreach_set` leaves the handles as they are given."""
        if self.is_bezier:
            for name, column in zip(BEZIER_PLACES, positions.reshape(-1, 3, 3).swapaxes(0, 1)):
                self.points.foreach_set(name, column.astype(np.float32).ravel())
        else:
            self.points.foreach_set("co", np.c_[positions, self._weighted[:, 3]].astype(np.float32).ravel())

    def update_handles(self) -> None:
        """Setting any one point has Blender work out the spline's automatic and aligned handles."""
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
    def __init__(self, context: Context, obj: Object, takes_all: bool) -> None:
        super().__init__(obj)
        pane = viewport.current(context)
        hides_handles = bool(pane and pane.space.overlay.display_handle == "NONE")
        splines = [_Spline(spline, hides_handles) for spline in self.obj.data.splines]
        self._splines = [spline for spline in splines if takes_all or spline.is_moved.any()]
        self._ends = np.cumsum([len(spline.starts) for spline in self._splines], dtype=int)[:-1]
        self._everywhere = self._joined("starts")
        (self._taken,) = np.nonzero(self._joined("is_shown" if takes_all else "is_moved"))
        self.starts, self.is_selected = self._everywhere[self._taken], self._joined("is_selected")[self._taken]
        self.turns_about_points = context.scene.tool_settings.transform_pivot_point == "INDIVIDUAL_ORIGINS"

    @property
    def point_count(self) -> int:
        """A Bézier point counts once, however many of its handles are taken."""
        taken = np.split(np.isin(np.arange(len(self._everywhere)), self._taken), self._ends)
        return sum(int(own.reshape(-1, 3 if s.is_bezier else 1).any(1).sum()) for s, own in zip(self._splines, taken))

    def anchors(self) -> LocalVectors:
        return np.asarray(self._joined("knots" if self.turns_about_points else "anchors")[self._taken])

    def individual_origins(self) -> LocalVectors | None:
        return self.anchors() if self.obj.type == "CURVE" else None

    def active_centre(self) -> WorldVectors | None:
        return active_point.place()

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
        """Z runs along the curve."""
        tangents = np.concatenate([_tangents_of(spline)[spline.is_moved] for spline in self._splines])
        return axes_from(self.frames @ tangents.sum(0), self.frames @ rot.Z)

    def individual_normal_axes(self) -> Bases:
        tangents = np.concatenate([_tangents_of(spline) for spline in self._splines])[self._taken]
        return axes_from(tangents @ self.frames.T, self.frames @ rot.Z)

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        everywhere = self._everywhere.copy()
        everywhere[self._taken[rows]] = clipped_by_mirrors(self.obj, self.starts[rows], positions)
        if self.obj.data.dimensions == "2D":
            everywhere[:, 2] = 0
        for spline, own in zip(self._splines, np.split(everywhere, self._ends)):
            spline.loosen_handles(self.turns_about_points)
            spline.write(own)
            spline.update_handles()
        self.obj.data.update_tag()

    def restore(self) -> None:
        for spline in self._splines:
            spline.restore()
        self.obj.data.update_tag()

    def _joined(self, name: str) -> Any:
        nothing: Mask | LocalVectors = np.zeros(0, bool) if name.startswith("is_") else np.zeros((0, 3))
        return np.concatenate([nothing, *(getattr(spline, name) for spline in self._splines)])


def _tangents_of(spline: _Spline) -> LocalVectors:
    if spline.is_bezier:
        before, own, after = (np.repeat(each, 3, axis=0) for each in spline.starts.reshape(-1, 3, 3).swapaxes(0, 1))
    else:
        padded = np.pad(spline.starts, ((1, 1), (0, 0)), "wrap" if spline.spline.use_cyclic_u else "edge")
        before, own, after = padded[:-2], spline.starts, padded[2:]
    return rot.unit(rot.unit(before - own) + rot.unit(own - after))
