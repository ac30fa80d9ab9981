"""Orbits the viewport or the camera around the selection."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.math.arrays import WorldVectors
from ...core.rotate import channel_rotation
from ...core.rotate.drag import Drag, exp, orbit_turn
from .. import viewport
from ..figure import figures, floor_frame
from ..viewport import Pane
from . import bone_targets, mode_points, object_targets
from .editing import modes
from .editing.turn import pivot_of
from .target_turn import TargetTurn
from .targets import Targets, own_axes, pivot_among, to_world


class CameraOrbit(TargetTurn):
    def __init__(self, camera: Object, centre: Vector, axes: Quaternion) -> None:
        super().__init__(object_targets.from_objects([camera]), viewport.orientation(camera), centre)
        self.axes = axes

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = orbit_turn(drag, self.view, self.axes)
        self.spin(context, channel_rotation.Spin(np.array(turn, float), np.zeros(1, bool), np.zeros(3)))
        return turn

    def commit(self, context: Context) -> bool:
        # In other modes an undo step holds only what is being edited, so a redo would orbit twice.
        return super().commit(context) and context.mode in ("OBJECT", "POSE")


class ViewportOrbit:
    def __init__(self, pane: Pane, centre: Vector, axes: Quaternion) -> None:
        self.pivot, self.view, self.axes = centre, pane.rotation, axes
        self._view, self._view_centre = pane.view, pane.centre
        names = ("view_rotation", "view_location", "view_perspective", "is_orthographic_side_view")
        self._saved = {name: getattr(pane.view, name) for name in names}
        self._saved |= {name: self._saved[name].copy() for name in names[:2]}
        # Like Blender's own orbit, this exits an unlocked camera view, and starts from the camera's position.
        self._projection = "PERSP" if pane.view.view_perspective == "PERSP" else "ORTHO"
        if pane.camera:
            self._projection = "ORTHO" if getattr(pane.camera.data, "type", "") == "ORTHO" else "PERSP"

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = orbit_turn(drag, self.view, self.axes)
        if turn.length == 0:
            self.restore()
            return turn
        rotation = exp(turn)
        self._view.view_perspective, self._view.is_orthographic_side_view = self._projection, False
        self._view.view_rotation = (rotation @ self.view).normalized()
        self._view.view_location = self.pivot + rotation @ (self._view_centre - self.pivot)
        return turn

    def restore(self) -> None:
        for name, value in self._saved.items():
            if getattr(self._view, name) != value:
                setattr(self._view, name, value)

    def commit(self, context: Context) -> bool:
        return False


def begin(context: Context, orbit: str, pane: Pane | None) -> CameraOrbit | ViewportOrbit:
    camera = pane.camera if pane and pane.space.lock_camera else None
    if orbit == "CAMERA":
        camera = context.scene.camera
        if camera is None:
            raise HumanGLError("The scene has no camera to orbit: add a camera, or orbit the viewport instead")
    if camera:
        if not object_targets.is_movable(camera):
            raise HumanGLError(f'The camera "{camera.name}" is linked from another file: make it local or override it')
        return CameraOrbit(camera, *_orbit_centre(context, pane, camera))
    if pane is None:
        raise HumanGLError("There is no 3D Viewport to orbit: run this in a 3D Viewport, or orbit the camera")
    if pane.view.lock_rotation:
        raise HumanGLError("This view's rotation is locked: turn off Lock Rotation, or use another view")
    return ViewportOrbit(pane, *_orbit_centre(context, pane, None))


def _centre_inside_object(context: Context, active: Object) -> WorldVectors | None:
    """Returns the pivot in a mode that works inside objects. A mode that has no selection uses the object's origin."""
    if context.mode in modes.MODES:
        return pivot_of(context, parts) if (parts := modes.selection(context)) else None
    centre = mode_points.pivot(context)
    if centre is not None or (context.mode.startswith("EDIT") and context.mode in mode_points.READERS):
        return centre
    return pivot_among(context, to_world(active, np.zeros((1, 3))), None)


def _orbit_centre(context: Context, pane: Pane | None, camera: Object | None) -> tuple[Vector, Quaternion]:
    """Returns the selection's pivot and axes. The camera is left out, so that it does not orbit itself."""
    active, targets = context.view_layer.objects.active, None
    if context.mode in ("POSE", "PAINT_WEIGHT") and context.selected_pose_bones:
        targets = bone_targets.from_selection(context)
    elif context.mode == "OBJECT":
        others = [obj for obj in context.selected_objects if obj != camera]
        targets = object_targets.from_subset(context, others, None if active == camera else active) if others else None
        targets = targets and _with_roots_under_figures(targets)
    elif context.mode != "POSE" and (centre := _centre_inside_object(context, active)) is not None:
        return Vector(centre.tolist()), own_axes(active)
    if targets:
        return Vector(targets.pivot(context).tolist()), Quaternion(targets.axes().tolist())
    return pane.centre if pane else context.scene.cursor.location.copy(), Quaternion()


def _with_roots_under_figures(targets: Targets) -> Targets:
    """Moves each root's origin to the floor under its figure's hips, because the figure may have walked away."""
    rows = {obj: row for row, obj in enumerate(targets.access.items) if figures.role(obj) == figures.ROOT}
    origins = targets.subjects.origins.copy()
    for figure in figures.figures_of(rows):
        if top := figure.joints.get(figure.body.top):
            origins[rows[figure.root]] = floor_frame.floor_of(top) @ (top.matrix_basis.translation * Vector((1, 1, 0)))
    active = targets.active_origin if targets.active_row is None else origins[targets.active_row]
    return replace(targets, subjects=replace(targets.subjects, origins=origins), active_origin=active)
