"""Converts a drag to a rotation by the FIXED, VIEW or ORBIT method. docs/rotate.md gives the formulas.

Rotations are passed as rotation vectors, because a quaternion cannot count whole turns.
"""

from dataclasses import dataclass, replace
from math import atan2, copysign, cos, pi, sin, tau
from typing import Any

from mathutils import Matrix, Quaternion, Vector

from .grab_point import GrabPoint

SENSITIVITY = 0.01  # radians per pixel
FRONT_VIEW = Quaternion((1, 0, 0), pi / 2)
GLOBAL_AXES = Matrix.Identity(3).freeze()
AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}
# An axis that looks shorter than this on screen gives no direction to drag across.
MIN_AXIS_ON_SCREEN = 0.25  # fraction of the axis's true length


@dataclass(frozen=True)
class Drag:
    """The mouse's offset in pixels from where the drag began, with y up, and the settings that interpret it."""

    method: str
    dx: float
    dy: float
    sensitivity: float = SENSITIVITY
    invert: bool = False
    # The constraint axis is FREE, X, Y, Z or ROLL.
    axis: str = "FREE"
    local: bool = False
    # A constraint axis that is not local belongs to this Transform Orientation, whose world axes are `frame`.
    orientation: str = "GLOBAL"
    frame: Any = GLOBAL_AXES
    level: bool = False
    # The sky is seen from inside, so it is the far side that follows the cursor.
    from_inside: bool = False
    # With the Grab feel, this is the point that the user clicked.
    grip: GrabPoint | None = None
    # With Accumulate, this is the view-space rotation by which the mouse's path differs from a straight drag.
    detour: Quaternion | None = None
    # The snap increment is in radians. The Trackball feel snaps its two angles separately, as Blender's trackball does.
    snap: float = 0
    snaps_each_angle: bool = False

    @property
    def pixels(self) -> tuple[float, float]:
        return (-self.dx, -self.dy) if self.invert else (self.dx, self.dy)

    def snapped(self, angle: float) -> float:
        return round(angle / self.snap) * self.snap if self.snap else angle

    @property
    def radians(self) -> Vector:
        return Vector((self.dx, self.dy)) * (-self.sensitivity if self.invert else self.sensitivity)

    @property
    def uses_own_axes(self) -> bool:
        return self.local if self.axis in AXES else self.method == "FIXED" and self.axis == "FREE"

    @property
    def holds_normal(self) -> bool:
        return self.axis in AXES and not self.local and self.orientation == "NORMAL"


def with_level_constraint(drag: Drag) -> Drag:
    """Turns a level drag of the selection into a drag about Z: the world's Z, or the object's own Z for FIXED."""
    if not drag.level or drag.method == "ORBIT" or drag.axis != "FREE":
        return replace(drag, level=drag.level and drag.method == "ORBIT")
    return replace(drag, axis="Z", local=drag.method == "FIXED", orientation="GLOBAL", frame=GLOBAL_AXES)


def exp(turn: Vector) -> Quaternion:
    """Converts a rotation vector to a quaternion. Unlike `Quaternion(axis, angle)`, it keeps the sign past 180°."""
    half = turn.length / 2
    return Quaternion((cos(half), *(turn.normalized() * sin(half))[:]))


def held_axis(drag: Drag, view: Quaternion, axes: Quaternion) -> Vector:
    """Returns the constraint axis in world space. `axes` is the orientation that a local axis belongs to."""
    if drag.axis == "ROLL":
        return view @ Vector((0, 0, -1))
    return axes @ AXES[drag.axis] if drag.local else (drag.frame @ AXES[drag.axis]).normalized()


def pull_direction(axis: Vector, view: Quaternion, from_inside: bool = False) -> Vector:
    """Returns the screen direction in which a drag gives a positive rotation about `axis`.

    The direction is across the axis. If the axis points along the line of sight, dragging right rotates clockwise.
    """
    in_view = view.conjugated() @ axis
    across = Vector((in_view.y, -in_view.x)) * (-1 if from_inside else 1)
    return across.normalized() if across.length > MIN_AXIS_ON_SCREEN else Vector((copysign(1, -in_view.z), 0))


def straight_turn(drag: Drag) -> Vector:
    """Returns the trackball rotation for a straight drag, in view space."""
    across, up = drag.radians[:]
    return Vector((up, -across, 0) if drag.from_inside else (-up, across, 0))


def screen_turn(drag: Drag) -> Vector:
    """Returns the unconstrained rotation for the drag's Feel setting, in view space."""
    turn = drag.grip.turn(*drag.pixels) if drag.grip else straight_turn(drag)
    if drag.snaps_each_angle:
        return Vector([drag.snapped(angle) for angle in turn[:]])
    if drag.detour is not None:
        turn = _log_near(exp(turn) @ drag.detour, turn)
    return turn.normalized() * drag.snapped(turn.length) if drag.snap else turn


def object_turn(drag: Drag, view: Quaternion, axes: Quaternion) -> Vector:
    """Returns the rotation for FIXED or VIEW: in the object's axes if `drag.uses_own_axes`, else in world space."""
    if drag.axis != "FREE":
        axis = held_axis(drag, view, axes)
        angle = None
        if drag.grip:
            follow = drag.grip.spin if drag.level and not drag.from_inside else drag.grip.angle
            angle = follow(view.conjugated() @ axis, *drag.pixels)
        if angle is None:
            angle = drag.radians.dot(pull_direction(axis, view, drag.from_inside))
        return (AXES[drag.axis] if drag.uses_own_axes else axis) * drag.snapped(angle)
    turn = screen_turn(drag)
    return Vector((turn.x, -turn.z, turn.y)) if drag.method == "FIXED" else view @ turn


def orbit_turn(drag: Drag, view: Quaternion, axes: Quaternion) -> Vector:
    """Returns the viewpoint's rotation in world space. It is the opposite of the rotation that VIEW gives."""
    if drag.level and drag.axis == "FREE":
        return _level_orbit(drag, view)
    turn = object_turn(drag, view, axes)
    return -(axes @ turn if drag.uses_own_axes else turn)


def _level_orbit(drag: Drag, view: Quaternion) -> Vector:
    """Returns a turntable orbit, which keeps the horizon level: a yaw about Z and a pitch about a level axis."""
    across, up = drag.radians[:]
    right, screen_up = view @ AXES["X"], view @ AXES["Y"]
    level_right = Vector((right.x, right.y, 0))
    pitch_axis = level_right.normalized() if level_right.length > 1e-3 else right
    # When the view is upside down, the yaw is reversed so that it still follows the cursor.
    yaw = -across if screen_up.z < -1e-4 else across
    pitch = -up
    if drag.grip:
        yaw, pitch = drag.grip.yaw_and_pitch(
            view.conjugated() @ AXES["Z"], view.conjugated() @ pitch_axis, *drag.pixels
        )
    axis, angle = (exp(AXES["Z"] * -drag.snapped(yaw)) @ exp(pitch_axis * -drag.snapped(pitch))).to_axis_angle()
    return axis * angle


def _log_near(rotation: Quaternion, near: Vector) -> Vector:
    """Converts a quaternion to a rotation vector, and adds the whole turns that bring it closest to `near`."""
    sine = Vector(rotation[1:])
    axis, angle = sine.normalized(), 2 * atan2(sine.length, rotation.w)
    return axis * (angle + tau * round((near.dot(axis) - angle) / tau))
