"""The Grab feel: a point on a sphere about the pivot, which follows the cursor's ray."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from mathutils import Quaternion, Vector

from ..math import rotations as rot
from ..math.arrays import Vectors

# A point that is fewer pixels than this from the pivot or from a held axis gives no lever.
LEAST_LEVER = 3
# In pixels: the smallest sphere that a press on nothing takes hold of.
LEAST_RADIUS = 100
# That sphere reaches this far past the press, and at most this far towards the eye.
PAST_THE_PRESS, TOWARDS_THE_EYE = 1.4, 0.8
# Seen from more nearly along an axis than this sine, the cursor circles the axis instead of crossing it.
STEEP_SIGHT = 0.5


@dataclass(frozen=True)
class GrabPoint:
    """In the view's axes, from the pivot."""

    point: Vectors
    # None in an orthographic view.
    eye: Vectors | None
    # The width of a pixel at the point's depth.
    pixel: float

    @classmethod
    def from_numbers(cls, numbers: Sequence[float]) -> "GrabPoint":
        return cls(np.array(numbers[:3]), np.array(numbers[3:6]) if numbers[6] else None, numbers[7])

    def numbers(self) -> list[float]:
        """For an operator's property, so that a redo needs neither the view nor the surface."""
        return [*self.point, *(np.zeros(3) if self.eye is None else self.eye), self.eye is not None, self.pixel]

    def pulled(self, dx: float, dy: float) -> Vectors:
        """Where the cursor's ray meets the sphere, on the point's side. Past the outline, the nearest place."""
        if dx == dy == 0:
            return self.point
        through, radius = self.point + np.array([dx, dy, 0]) * self.pixel, float(rot.length(self.point))
        sight = self._sight(through)
        nearest = through - sight * (through @ sight)
        # A point on the outline, as on a bone that is seen from the side, comes towards the viewer.
        side = 1 if self.point @ self._sight(self.point) > 1e-3 * radius else -1
        return rot.unit(nearest + sight * side * sqrt(max(radius**2 - nearest @ nearest, 0))) * radius

    def turn(self, dx: float, dy: float) -> Vector:
        return Vector(rot.log(rot.between(self.point, self.pulled(dx, dy))).tolist())

    def angle(self, axis: Vector, dx: float, dy: float) -> float | None:
        """The turn about `axis` that brings the point nearest to the cursor. None if it lies on the axis."""
        if rot.length(rot.cross(axis[:], self.point)) < LEAST_LEVER * self.pixel:
            return None
        return _angle_about(np.array(axis), self.point, self.pulled(dx, dy))

    def spin(self, axis: Vector, dx: float, dy: float) -> float | None:
        """The turn about `axis` that keeps the point level with the cursor, across the axis.

        Once the cursor is past the point's circle, the turn goes on, so that one drag can spin a thing right round.
        """
        pole, through = np.array(axis, float), self.point + np.array([dx, dy, 0]) * self.pixel
        point, through, sight, first_sight = (
            each - pole * (each @ pole) for each in (self.point, through, self._sight(through), self._sight(self.point))
        )
        radius = float(rot.length(point))
        if rot.length(first_sight) < STEEP_SIGHT or radius < LEAST_LEVER * self.pixel:
            return self.angle(axis, dx, dy)
        sight, side = rot.unit(sight), 1 if point @ first_sight > 0 else -1
        aside = rot.cross(pole, sight)

        def bearing(offset: float) -> float:
            past = max(abs(offset) - radius, 0) / max(radius, LEAST_RADIUS * self.pixel)
            return float(np.arcsin(np.clip(offset / radius, -1, 1)) + np.copysign(past, offset))

        start = bearing(point @ rot.cross(pole, rot.unit(first_sight)))
        return side * (bearing(through @ aside) - start) + _angle_about(pole, first_sight, sight)

    def yaw_and_pitch(self, up: Vector, right: Vector, dx: float, dy: float) -> tuple[float, float]:
        """The turns about `up` and then `right` that carry the point, as far as those two can."""
        if dx == dy == 0:
            return 0, 0
        pole, hinge, goal = np.array(up, float), np.array(right, float), self.pulled(dx, dy)
        ahead, height = rot.cross(pole, hinge), self.point @ pole
        depth = sqrt(max(self.point @ self.point - height**2 - (goal @ hinge) ** 2, 0))
        midway = pole * height + hinge * (goal @ hinge) + ahead * np.copysign(depth, self.point @ ahead)
        return _angle_about(pole, self.point, midway), _angle_about(hinge, midway, goal)

    def _sight(self, through: Vectors) -> Vectors:
        return -rot.Z if self.eye is None else rot.unit(through - self.eye)


@dataclass(frozen=True)
class Lens:
    """How a view puts the world on its pixels."""

    rotation: Quaternion
    eye: Vector
    is_perspective: bool
    # The pixel that lies straight ahead, and the pixels to a unit: in perspective, at a depth of one.
    middle: Vector
    focal: float

    def seen(self, point: Vector) -> Vector:
        """In the view's axes, from the eye."""
        return self.rotation.conjugated() @ (point - self.eye)

    def pixel_width(self, depth: float) -> float:
        return (max(abs(depth), 1e-6) if self.is_perspective else 1) / self.focal

    def pixel_of(self, point: Vector) -> Vector:
        seen = self.seen(point)
        return self.middle + seen.xy / self.pixel_width(seen.z)

    def ray(self, pixel: Vector) -> tuple[Vector, Vector]:
        """A start and a direction, in the world."""
        across = ((pixel - self.middle) / self.focal).to_3d()
        if self.is_perspective:
            return self.eye, self.rotation @ (across - Vector((0, 0, 1))).normalized()
        return self.eye + self.rotation @ across, self.rotation @ Vector((0, 0, -1))

    def grip(self, pivot: Vector, point: Vector) -> GrabPoint:
        arm = np.array(self.rotation.conjugated() @ (point - pivot), float)
        eye = -np.array(self.seen(pivot), float) if self.is_perspective else None
        return GrabPoint(arm, eye, self.pixel_width(self.seen(point).z))

    def on_sphere(self, pixel: Vector, centre: Vector, radius: float) -> Vector:
        """The point under `pixel` on a sphere of about this radius, resized so that there is one."""
        start, sight = self.ray(pixel)
        along = (centre - start).dot(sight)
        miss = (start + sight * along - centre).length
        radius = max(radius, LEAST_RADIUS * self.pixel_width(self.seen(centre).z), miss * PAST_THE_PRESS)
        front = along - sqrt(radius**2 - miss**2)
        return start + sight * (max(front, abs(along) * (1 - TOWARDS_THE_EYE), 1e-3) if self.is_perspective else front)


def _angle_about(axis: Vectors, start: Vectors, end: Vectors) -> float:
    return float(np.arctan2(rot.cross(start, end) @ axis, start @ end - (start @ axis) * (end @ axis)))
