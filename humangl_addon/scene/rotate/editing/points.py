"""Defines the interface that all kinds of edited data share: points that can be read, moved and restored."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalVectors, Mask, Scalars, Table, WorldTurns, WorldVectors
from ....core.math.channels import transform_points

# A normal counts as parallel to the X axis if the cosine of the angle between them is above this.
PARALLEL_COSINE = 0.9999
# A tangent is unusable if the sine of its angle to the normal is below this.
MIN_TANGENT_SINE = 1e-6


class EditedPoints:
    """Holds the points of one object, as they were at the mouse press.

    These are the points that the selection moves. With proportional editing, they are all the visible points.
    """

    starts: LocalVectors
    is_selected: Mask
    # These 3x3 matrices go from a point's space to world space. There is one for all points, or one for each.
    frames: Bases

    def __init__(self, obj: Object) -> None:
        self.obj: Any = obj
        self.matrix = np.array(obj.matrix_world, float)
        self.frames = self.matrix[:3, :3]

    def in_world(self, points: LocalVectors) -> WorldVectors:
        return transform_points(self.matrix, points)

    def anchors(self) -> LocalVectors:
        """Returns the position that counts for each point when the pivot and the distances are computed."""
        return self.starts

    def leads(self) -> Mask:
        """Marks the selected points that proportional editing measures from."""
        return self.is_selected

    def individual_origins(self) -> LocalVectors | None:
        """Returns each point's pivot for Individual Origins, or None where Blender uses the median instead."""
        return None

    def shares_origins(self) -> bool:
        """Returns whether, with Individual Origins, an unselected point uses the nearest selected point's origin."""
        return False

    def active_centre(self) -> WorldVectors | None:
        return None

    def connected_distances(self, reach: float) -> tuple[Scalars, Indices] | None:
        """Returns each point's distance for Connected Only, and the row of the point that it is measured from.

        The result is None where Blender ignores Connected Only.
        """
        return None

    def normal_axes(self, of_active: bool) -> Bases | None:
        """Returns Blender's Normal orientation in world space."""
        return None

    def individual_normal_axes(self) -> Bases | None:
        return None

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        """Moves these rows, and leaves all other points at their start positions.

        `turns` holds one rotation vector for all the rows, or one for each.
        """
        raise NotImplementedError

    def turn_rigidly(self, linear: Bases, centre: LocalVectors) -> bool:
        """Rotates every point by one matrix if this kind of data has a fast path for that. Returns whether it did."""
        return False

    def restore(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Runs once, when a turn that has moved something is confirmed."""


def read(items: Any, name: str, width: int = 1, dtype: Any = np.float32) -> Table:
    """Reads one property of a collection as an array. The array is flat if `width` is 1."""
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values if width > 1 else values[:, 0]


def clipped_by_mirrors(obj: Object, before: LocalVectors, after: LocalVectors) -> LocalVectors:
    """Applies the Clipping of Mirror modifiers, so that no point leaves a mirror plane or passes through it."""
    for mirror in clipping_mirrors(obj):
        to_mirror = (
            mirror.mirror_object.matrix_world.inverted_safe() @ obj.matrix_world if mirror.mirror_object else Matrix()
        )
        space = np.array(to_mirror, float)
        old, new = (transform_points(space, points) for points in (before, after))
        is_clipped = ((np.abs(old) <= mirror.merge_threshold) | (old * new < 0)) & np.array(mirror.use_axis[:])
        after = after - (new * is_clipped) @ np.linalg.pinv(space[:3, :3]).T
    return after


def clipping_mirrors(obj: Object) -> list[Any]:
    modifiers: Any = obj.modifiers
    return [each for each in modifiers if each.type == "MIRROR" and each.show_viewport and each.use_clip]


def axes_from(normals: WorldVectors, tangents: WorldVectors) -> Bases:
    """Returns orthonormal axes, with Z along the normal and Y as close to the tangent as possible.

    If the tangent is zero or parallel to the normal, an arbitrary perpendicular direction replaces it.
    """
    z = np.where(rot.length(normals)[..., None] > rot.TINY, rot.unit(normals), rot.Z)
    x = rot.cross(rot.unit(tangents), z)
    fallback_x = rot.cross(z, np.where(np.abs(z[..., :1]) > PARALLEL_COSINE, rot.Y, rot.X))
    x = rot.unit(np.where(rot.length(x)[..., None] > MIN_TANGENT_SINE, x, fallback_x))
    return np.stack([x, rot.cross(z, x), z], axis=-1)
