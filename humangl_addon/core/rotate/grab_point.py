"""The Grab feel: the clicked point stays under the cursor, and moves on a sphere around the pivot (an arcball)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from mathutils import Quaternion, Vector

from ..math import rotations as rot
from ..math.arrays import Vectors

# A point that is nearer than this to the pivot or to a constraint axis cannot control a rotation.
MIN_LEVER_PIXELS = 3  # pixels
# A click on empty space grabs a sphere. These three values limit its size and the depth of the grabbed point.
MIN_SPHERE_RADIUS = 100  # pixels
SPHERE_MARGIN = 1.4  # factor on the distance from the centre to the cursor's ray
MAX_TOWARDS_EYE = 0.8  # fraction of the distance from the centre to the eye
# When the line of sight is nearer to an axis than this, the cursor circles the axis instead of crossing it.
MIN_SIGHT_SINE = 0.5  # sine of the angle between them


@dataclass(frozen=True)
class GrabPoint:
    """The point that the user grabbed. Positions are in the view's axes, relative to the pivot."""

    point: Vectors
    # The eye is None in an orthographic view.
    eye: Vectors | None
    # The width of a pixel at the point's depth.
    pixel: float

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> "GrabPoint":
        return cls(np.array(numbers[:3]), np.array(numbers[3:6]) if numbers[6] else None, numbers[7])

    def numbers(self) -> list[float]:
        """Packs the fields for an operator property, so that a redo needs neither the view nor the surface."""
        return [*self.point, *(np.zeros(3) if self.eye is None else self.eye), self.eye is not None, self.pixel]

    def pulled(self, dx: float, dy: float) -> Vectors:
        """Returns where the cursor's ray meets the sphere, on the same side as the grabbed point.

        If the ray misses, it returns the point of the sphere that is nearest to the ray.
        """
        if dx == dy == 0:
            return self.point
        cursor, radius = self.point + np.array([dx, dy, 0]) * self.pixel, float(rot.length(self.point))
        sight = self._line_of_sight(cursor)
        nearest = cursor - sight * (cursor @ sight)
        # A point on the sphere's outline, as on a bone that is seen from the side, moves on the near half.
        side = 1 if self.point @ self._line_of_sight(self.point) > 1e-3 * radius else -1
        half_chord = sqrt(max(radius**2 - nearest @ nearest, 0))
        return rot.unit(nearest + sight * side * half_chord) * radius

    def turn(self, dx: float, dy: float) -> Vector:
        return Vector(rot.log(rot.between(self.point, self.pulled(dx, dy))).tolist())

    def angle(self, axis: Vector, dx: float, dy: float) -> float | None:
        """Returns the angle about `axis` that brings the point nearest to the cursor, or None if it is on the axis."""
        if rot.length(rot.cross(axis[:], self.point)) < MIN_LEVER_PIXELS * self.pixel:
            return None
        return _angle_about(np.array(axis), self.point, self.pulled(dx, dy))

    def spin(self, axis: Vector, dx: float, dy: float) -> float | None:
        """Returns the angle about `axis` at which the point follows the cursor's movement across the axis.

        The angle keeps growing after the cursor leaves the point's circle, so that one drag can make a full turn.
        """
        pole, cursor = np.array(axis, float), self.point + np.array([dx, dy, 0]) * self.pixel
        # The rest is computed in the plane perpendicular to the axis.
        point, cursor, sight, start_sight = (
            each - pole * (each @ pole)
            for each in (self.point, cursor, self._line_of_sight(cursor), self._line_of_sight(self.point))
        )
        radius = float(rot.length(point))
        if rot.length(start_sight) < MIN_SIGHT_SINE or radius < MIN_LEVER_PIXELS * self.pixel:
            return self.angle(axis, dx, dy)
        sight, side = rot.unit(sight), 1 if point @ start_sight > 0 else -1
        sideways = rot.cross(pole, sight)

        def angle_at(offset: float) -> float:
            overshoot = max(abs(offset) - radius, 0) / max(radius, MIN_SPHERE_RADIUS * self.pixel)
            return float(np.arcsin(np.clip(offset / radius, -1, 1)) + np.copysign(overshoot, offset))

        start = angle_at(point @ rot.cross(pole, rot.unit(start_sight)))
        return side * (angle_at(cursor @ sideways) - start) + _angle_about(pole, start_sight, sight)

    def yaw_and_pitch(self, up: Vector, right: Vector, dx: float, dy: float) -> tuple[float, float]:
        """Returns the angles about `up` and then `right` that bring the point as near to the cursor as they can."""
        if dx == dy == 0:
            return 0, 0
        yaw_axis, pitch_axis, goal = np.array(up, float), np.array(right, float), self.pulled(dx, dy)
        ahead, height = rot.cross(yaw_axis, pitch_axis), self.point @ yaw_axis
        depth = sqrt(max(self.point @ self.point - height**2 - (goal @ pitch_axis) ** 2, 0))
        after_yaw = (
            yaw_axis * height + pitch_axis * (goal @ pitch_axis) + ahead * np.copysign(depth, self.point @ ahead)
        )
        return _angle_about(yaw_axis, self.point, after_yaw), _angle_about(pitch_axis, after_yaw, goal)

    def _line_of_sight(self, through: Vectors) -> Vectors:
        return -rot.Z if self.eye is None else rot.unit(through - self.eye)


@dataclass(frozen=True)
class ViewProjection:
    """The projection of a view, which converts between world space and pixels."""

    rotation: Quaternion
    eye: Vector
    is_perspective: bool
    # The pixel that lies straight ahead of the eye.
    middle: Vector
    # The number of pixels per unit of length. In perspective, it is measured at a depth of 1.
    focal: float

    def seen(self, point: Vector) -> Vector:
        """Converts a world point to the view's axes, relative to the eye."""
        return self.rotation.conjugated() @ (point - self.eye)

    def pixel_width(self, depth: float) -> float:
        return (max(abs(depth), 1e-6) if self.is_perspective else 1) / self.focal

    def pixel_of(self, point: Vector) -> Vector:
        seen = self.seen(point)
        return self.middle + seen.xy / self.pixel_width(seen.z)

    def ray(self, pixel: Vector) -> tuple[Vector, Vector]:
        """Returns the origin and the direction of the ray through a pixel, in world space."""
        across = ((pixel - self.middle) / self.focal).to_3d()
        if self.is_perspective:
            return self.eye, self.rotation @ (across - Vector((0, 0, 1))).normalized()
        return self.eye + self.rotation @ across, self.rotation @ Vector((0, 0, -1))

    def grip(self, pivot: Vector, point: Vector) -> GrabPoint:
        from_pivot = np.array(self.rotation.conjugated() @ (point - pivot), float)
        eye = -np.array(self.seen(pivot), float) if self.is_perspective else None
        return GrabPoint(from_pivot, eye, self.pixel_width(self.seen(point).z))

    def on_sphere(self, pixel: Vector, centre: Vector, radius: float) -> Vector:
        """Returns the point under `pixel` on a sphere. The sphere grows if it is tiny or the ray would miss it."""
        start, sight = self.ray(pixel)
        centre_depth = (centre - start).dot(sight)
        ray_distance = (start + sight * centre_depth - centre).length
        radius = max(radius, MIN_SPHERE_RADIUS * self.pixel_width(self.seen(centre).z), ray_distance * SPHERE_MARGIN)
        hit_depth = centre_depth - sqrt(radius**2 - ray_distance**2)
        return start + sight * (
            max(hit_depth, abs(centre_depth) * (1 - MAX_TOWARDS_EYE), 1e-3) if self.is_perspective else hit_depth
        )


def _angle_about(axis: Vectors, start: Vectors, end: Vectors) -> float:
    return float(np.arctan2(rot.cross(start, end) @ axis, start @ end - (start @ axis) * (end @ axis)))
