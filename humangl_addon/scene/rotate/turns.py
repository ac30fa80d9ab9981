"""A turn in progress: it remembers the scene at the press, and every step starts from there."""

from dataclasses import replace
from typing import Protocol

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion, Vector

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.channels import Channels
from ...core.rotate import turning
from ...core.rotate.drag import FRONT_VIEW, Drag, exp, object_turn, orbit_turn
from .. import viewport
from ..animation import autokey
from ..figure import figures, floor_frame
from ..viewport import Pane
from . import bone_targets, limit_constraints, object_targets
from .held_children import HeldChildren
from .targets import Targets, uses_individual_origins

ROTATIONS = ("rotation_quaternion", "rotation_euler", "rotation_axis_angle")


class Turn(Protocol):
    pivot: Vector
    # The view at the press, and the orientation that local axes belong to.
    view: Quaternion
    axes: Quaternion

    def apply(self, context: Context, drag: Drag) -> Vector:
        """Returns the turn as a rotation vector in the world."""

    def restore(self) -> None: ...

    def commit(self, context: Context) -> bool:
        """Returns whether the scene has changed, so that an undo step is due."""


class TargetTurn:
    """FIXED and VIEW, on objects or bones."""

    def __init__(self, targets: Targets, view: Quaternion, pivot: Vector) -> None:
        self.targets, self.view, self.pivot = targets, view, pivot
        self.axes = Quaternion(targets.axes().tolist())
        self.is_individual = self.only_locations = False
        self.held: HeldChildren | None = None
        self._written = targets.subjects.channels

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = object_turn(drag, self.view, self.axes)
        in_world = self.axes @ turn if drag.uses_own_axes else turn
        own_rows, world = np.zeros(len(self.targets.access.items), bool), np.array(in_world, float)
        if drag.uses_own_axes and self.is_individual:
            own_rows[:], world = True, rot.rotate(self.targets.subjects.orientations, turn[:])
        elif drag.uses_own_axes and (self.targets.active_row is not None or self.targets.active_axes is None):
            own_rows[self.targets.active_row or 0] = True
        self.spin(context, turning.Spin(world, own_rows, np.array(turn, float)))
        return in_world

    def spin(self, context: Context, spin: turning.Spin) -> None:
        if not spin.world.any():
            self.restore()
            return
        subjects = self.targets.subjects
        channels = (
            subjects.channels[np.arange(len(spin.own_rows))] if self.only_locations else turning.turned(subjects, spin)
        )
        location = subjects.channels.location.copy()
        # A pivot that is a lone target's origin, but for rounding, must not nudge it.
        if not self.is_individual and not np.allclose(subjects.origins, self.pivot[:], rtol=1e-7, atol=1e-7):
            location[:] = turning.moved(subjects, spin, np.array(self.pivot))
        channels = replace(channels, location=location)
        limit_constraints.clamp(self.targets, channels)
        self.write(channels)
        if self.held:
            self.held.hold(context.view_layer)

    def restore(self) -> None:
        self.write(self.targets.subjects.channels)
        if self.held:
            self.held.restore()

    def commit(self, context: Context) -> bool:
        start = self.targets.subjects.channels
        moved = (self._written.location != start.location).any(-1)
        turned = np.any([(getattr(self._written, n) != getattr(start, n)).any(-1) for n in ROTATIONS], axis=0)
        if not (moved.any() or turned.any()):
            return False
        changed = {"location": moved} | dict.fromkeys(ROTATIONS, turned)
        old = ({n: getattr(start, n)[row] for n, rows in changed.items() if rows[row]} for row in range(len(moved)))
        autokey.key_changes(context, zip(self.targets.access.items, old))
        return True

    def write(self, channels: Channels) -> None:
        before, self._written = self._written, channels
        for name in ("location", *ROTATIONS):
            if not np.array_equal(getattr(channels, name), getattr(before, name)):
                self.targets.access.write(name, getattr(channels, name))
        self.targets.access.tag()


class CameraOrbit(TargetTurn):
    def __init__(self, camera: Object, centre: Vector, axes: Quaternion) -> None:
        super().__init__(object_targets.from_objects([camera]), viewport.orientation(camera), centre)
        self.axes = axes

    def apply(self, context: Context, drag: Drag) -> Vector:
        turn = orbit_turn(drag, self.view, self.axes)
        self.spin(context, turning.Spin(np.array(turn, float), np.zeros(1, bool), np.zeros(3)))
        return turn


class ViewportOrbit:
    def __init__(self, pane: Pane, centre: Vector, axes: Quaternion) -> None:
        self.pivot, self.view, self.axes = centre, pane.rotation, axes
        self._view, self._looks_at = pane.view, pane.centre
        names = ("view_rotation", "view_location", "view_perspective", "is_orthographic_side_view")
        self._saved = {name: getattr(pane.view, name) for name in names}
        self._saved |= {name: self._saved[name].copy() for name in names[:2]}
        # Like Blender's own orbit, this leaves an unlocked camera view from where the camera stands.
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
        self._view.view_location = self.pivot + rotation @ (self._looks_at - self.pivot)
        return turn

    def restore(self) -> None:
        for name, value in self._saved.items():
            if getattr(self._view, name) != value:
                setattr(self._view, name, value)

    def commit(self, context: Context) -> bool:
        return False


def obstacle(context: Context, method: str) -> str | None:
    """Why this method cannot run now."""
    if context.mode not in ("OBJECT", "POSE"):
        return "HumanGL rotates in Object Mode and Pose Mode only"
    if method == "ORBIT":
        return None
    if context.mode == "POSE":
        return bone_targets.obstacle(context)
    if context.scene.tool_settings.use_transform_data_origin:
        return "Affect Only Origins is not supported: turn it off under Options"
    return None


def begin(context: Context, method: str, orbit: str, pane: Pane | None, view: Quaternion | None = None) -> Turn:
    """`view` stands in for the pane's, when a drag is redone."""
    if reason := obstacle(context, method):
        raise HumanGLError(reason)
    context.view_layer.update()
    if method == "ORBIT":
        return _begin_orbit(context, orbit, pane)
    targets, settings = _selection(context), context.scene.tool_settings
    if view is None:
        view = pane.rotation if pane else FRONT_VIEW
    turn = TargetTurn(targets, view, Vector(targets.pivot(context).tolist()))
    turn.is_individual = uses_individual_origins(context)
    turn.only_locations = settings.use_transform_pivot_point_align
    if settings.use_transform_skip_children and context.mode == "OBJECT":
        turn.held = HeldChildren(context, targets.access.items)
    return turn


def _selection(context: Context) -> Targets:
    return bone_targets.from_selection(context) if context.mode == "POSE" else object_targets.from_selection(context)


def _begin_orbit(context: Context, orbit: str, pane: Pane | None) -> Turn:
    camera = pane.camera if pane and pane.space.lock_camera else None
    if orbit == "CAMERA":
        camera = context.scene.camera
        if camera is None:
            raise HumanGLError("The scene has no camera to orbit")
    if camera:
        if not object_targets.is_movable(camera):
            raise HumanGLError(f'The camera, "{camera.name}", is linked from another file')
        return CameraOrbit(camera, *_orbit_centre(context, pane, camera))
    if pane is None:
        raise HumanGLError("There is no 3D Viewport to orbit")
    if pane.view.lock_rotation:
        raise HumanGLError("This view's rotation is locked")
    return ViewportOrbit(pane, *_orbit_centre(context, pane, None))


def _orbit_centre(context: Context, pane: Pane | None, camera: Object | None) -> tuple[Vector, Quaternion]:
    """The selection's pivot and axes. A camera does not circle itself."""
    if context.mode == "POSE":
        targets = bone_targets.from_selection(context) if context.selected_pose_bones else None
    else:
        others = [obj for obj in context.selected_objects if obj != camera]
        active = context.view_layer.objects.active
        targets = object_targets.from_subset(context, others, None if active == camera else active) if others else None
        targets = targets and _at_their_figures(targets)
    if targets:
        return Vector(targets.pivot(context).tolist()), Quaternion(targets.axes().tolist())
    return pane.centre if pane else context.scene.cursor.location.copy(), Quaternion()


def _at_their_figures(targets: Targets) -> Targets:
    """A root stands for the spot on its floor that its figure has walked to."""
    rows = {obj: row for row, obj in enumerate(targets.access.items) if figures.role(obj) == figures.ROOT}
    origins = targets.subjects.origins.copy()
    for figure in figures.figures_of(rows):
        if top := figure.joints.get(figure.body.top):
            origins[rows[figure.root]] = floor_frame.floor_of(top) @ (top.matrix_basis.translation * Vector((1, 1, 0)))
    active = targets.active_origin if targets.active_row is None else origins[targets.active_row]
    return replace(targets, subjects=replace(targets.subjects, origins=origins), active_origin=active)
