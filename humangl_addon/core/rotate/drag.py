"""The three ways to turn a drag into a rotation. docs/rotate.md derives them.

Turns are passed on as rotation vectors, because a quaternion cannot tell 400° from 40°.
"""

from dataclasses import dataclass, replace
from math import atan2, copysign, cos, pi, sin, tau
from typing import Any

from mathutils import Matrix, Quaternion, Vector

from .grab_point import GrabPoint

SENSITIVITY = 0.01
FRONT_VIEW = Quaternion((1, 0, 0), pi / 2)
GLOBAL_AXES = Matrix.Identity(3).freeze()
AXES = {"X": Vector((1, 0, 0)), "Y": Vector((0, 1, 0)), "Z": Vector((0, 0, 1))}
# An axis that looks shorter than this on screen gives no direction to drag across.
END_ON = 0.25


@dataclass(frozen=True)
class Drag:
    """Pixels from where the button went down, y up, and how to read them."""

    method: str
    dx: float
    dy: float
    sensitivity: float = SENSITIVITY
    invert: bool = False
    # FREE, X, Y, Z or ROLL.
    axis: str = "FREE"
    local: bool = False
    # Unless it is local: the Transform Orientation that a held axis belongs to, and its axes in the world.
    orientation: str = "GLOBAL"
    frame: Any = GLOBAL_AXES
    level: bool = False
    # The sky is seen from inside, so it is the far side that follows the cursor.
    from_inside: bool = False
    # With the Grab feel, the point that was pressed.
    grip: GrabPoint | None = None
    # With Accumulate, the turn in the view's axes by which the mouse's path differs from a straight one.
    detour: Quaternion | None = None
    # Radians to round the angle to. The Trackball feel rounds its two angles, as Blender's does, and not their sum.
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


def kept_level(drag: Drag) -> Drag:
    """A level turn of the selection spins it on its base: about the world's Z, or about its own for FIXED."""
    if not drag.level or drag.method == "ORBIT" or drag.axis != "FREE":
        return replace(drag, level=drag.level and drag.method == "ORBIT")
    return replace(drag, axis="Z", local=drag.method == "FIXED", orientation="GLOBAL", frame=GLOBAL_AXES)


def exp(turn: Vector) -> Quaternion:
    """Unlike `Quaternion(axis, angle)`, this keeps its sign past 180°."""
    half = turn.length / 2
    return Quaternion((cos(half), *(turn.normalized() * sin(half))[:]))


def held_axis(drag: Drag, view: Quaternion, axes: Quaternion) -> Vector:
    """In the world. `axes` is the orientation that a local axis belongs to."""
    if drag.axis == "ROLL":
        return view @ Vector((0, 0, -1))
    return axes @ AXES[drag.axis] if drag.local else (drag.frame @ AXES[drag.axis]).normalized()


def pull_direction(axis: Vector, view: Quaternion, from_inside: bool = False) -> Vector:
    """The way to drag for a positive turn about `axis`: across it, or rightwards for clockwise."""
    seen = view.conjugated() @ axis
    across = Vector((seen.y, -seen.x)) * (-1 if from_inside else 1)
    return across.normalized() if across.length > END_ON else Vector((copysign(1, -seen.z), 0))


def straight_turn(drag: Drag) -> Vector:
    """The trackball's turn, in the view's axes."""
    across, up = drag.radians[:]
    return Vector((up, -across, 0) if drag.from_inside else (-up, across, 0))


def screen_turn(drag: Drag) -> Vector:
    """The free turn by the drag's feel, in the view's axes."""
    turn = drag.grip.turn(*drag.pixels) if drag.grip else straight_turn(drag)
    if drag.snaps_each_angle:
        return Vector([drag.snapped(angle) for angle in turn[:]])
    if drag.detour is not None:
        turn = _log_near(exp(turn) @ drag.detour, turn)
    return turn.normalized() * drag.snapped(turn.length) if drag.snap else turn


def object_turn(drag: Drag, view: Quaternion, axes: Quaternion) -> Vector:
    """The turn of FIXED or VIEW: in the object's own axes if `drag.uses_own_axes`, else in the world."""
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
    """The eye's turn in the world: the opposite of the turn that VIEW would give the scene."""
    if drag.level and drag.axis == "FREE":
        return _level_orbit(drag, view)
    turn = object_turn(drag, view, axes)
    return -(axes @ turn if drag.uses_own_axes else turn)


def _level_orbit(drag: Drag, view: Quaternion) -> Vector:
    across, up = drag.radians[:]
    right, screen_up = view @ AXES["X"], view @ AXES["Y"]
    level_right = Vector((right.x, right.y, 0))
    hinge = level_right.normalized() if level_right.length > 1e-3 else right
    # Upside down, the same turn about Z would run against the cursor.
    yaw, pitch = -across if screen_up.z < -1e-4 else across, -up
    if drag.grip:
        yaw, pitch = drag.grip.yaw_and_pitch(view.conjugated() @ AXES["Z"], view.conjugated() @ hinge, *drag.pixels)
    axis, angle = (exp(AXES["Z"] * -drag.snapped(yaw)) @ exp(hinge * -drag.snapped(pitch))).to_axis_angle()
    return axis * angle


def _log_near(rotation: Quaternion, near: Vector) -> Vector:
    """The rotation vector with the whole turns that bring it closest to `near`."""
    sine = Vector(rotation[1:])
    axis, angle = sine.normalized(), 2 * atan2(sine.length, rotation.w)
    return axis * (angle + tau * round((near.dot(axis) - angle) / tau))
