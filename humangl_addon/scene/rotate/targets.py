"""Describes the objects or bones that a rotation acts on, and finds its pivot point."""

from dataclasses import dataclass, field

import numpy as np
from bpy.types import Context, Object
from mathutils import Quaternion

from ...core.math import rotations as rot
from ...core.math.arrays import LocalVectors, Mask, WorldRotations, WorldVectors
from ...core.math.channels import transform_points
from ...core.rotate.channel_rotation import Subjects
from ..bulk_access import BulkAccess


@dataclass(frozen=True)
class Targets:
    access: BulkAccess
    subjects: Subjects
    # This marks the rows whose origins count for the median and the bounding box.
    in_centre: Mask
    # These describe the active object or bone. It has a row only if it is one of the targets.
    active_row: int | None = None
    active_origin: WorldVectors | None = None
    active_axes: WorldRotations | None = None
    constrained: list[int] = field(default_factory=list)
    # This many rows at the end are not selected. Only proportional editing rotates them.
    neighbour_count: int = 0

    @property
    def selected_count(self) -> int:
        return len(self.in_centre) - self.neighbour_count

    def axes(self) -> WorldRotations:
        """Returns the orientation that the Fixed method and local axes use."""
        if self.active_row is None and self.active_axes is not None:
            return self.active_axes
        return self.subjects.orientation(self.active_row or 0)

    def pivot(self, context: Context) -> WorldVectors:
        return pivot_among(context, self.subjects.origins[self.in_centre], self.active_origin)


def pivot_among(context: Context, points: WorldVectors, active: WorldVectors | None) -> WorldVectors:
    """Returns the pivot that the scene's Transform Pivot Point gives for these selected points and this active one."""
    kind = context.scene.tool_settings.transform_pivot_point
    if kind == "CURSOR":
        return np.array(context.scene.cursor.location)
    if kind == "ACTIVE_ELEMENT" and active is not None:
        return active
    if kind == "BOUNDING_BOX_CENTER":
        return np.asarray((points.min(0) + points.max(0)) / 2)
    return np.asarray(points.mean(0))


def to_world(obj: Object, points: LocalVectors) -> WorldVectors:
    matrix = np.array(obj.matrix_world, float)
    return transform_points(matrix, points)


def own_axes(obj: Object) -> Quaternion:
    return Quaternion(rot.nearest_rotation(np.array(obj.matrix_world, float)[:3, :3]).tolist())


def uses_individual_origins(context: Context) -> bool:
    return context.scene.tool_settings.transform_pivot_point == "INDIVIDUAL_ORIGINS"
