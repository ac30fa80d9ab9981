"""What the kinds of edited data share: points that can be read, moved and put back."""

from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....core.math import rotations as rot
from ....core.math.arrays import Bases, Indices, LocalVectors, Mask, Scalars, Table, WorldTurns, WorldVectors


class EditedPoints:
    """The points of one object, as they were at the press.

    They are the ones that the selection moves or, for proportional editing, all that are not hidden.
    """

    starts: LocalVectors
    is_selected: Mask
    # From a point's space to the world's, without the translation. There is one for all, or one for each.
    frames: Bases

    def __init__(self, obj: Object) -> None:
        self.obj: Any = obj
        self.matrix = np.array(obj.matrix_world, float)
        self.frames = self.matrix[:3, :3]

    def in_world(self, points: LocalVectors) -> WorldVectors:
        return np.asarray(points @ self.matrix[:3, :3].T + self.matrix[:3, 3])

    def anchors(self) -> LocalVectors:
        """Where each point counts as being, for the pivot and for distances."""
        return self.starts

    def leads(self) -> Mask:
        """The selected points that proportional editing measures from."""
        return self.is_selected

    def individual_origins(self) -> LocalVectors | None:
        """One for each point. It is None where Blender uses the median instead."""
        return None

    def shares_origins(self) -> bool:
        """Whether, with Individual Origins, an unselected point turns about the origin of the nearest selected one."""
        return False

    def active_centre(self) -> WorldVectors | None:
        return None

    def connected_distances(self, reach: float) -> tuple[Scalars, Indices] | None:
        """Also returns the selected point that each distance is from. It is None where Blender ignores the setting."""
        return None

    def normal_axes(self, of_active: bool) -> Bases | None:
        """Blender's Normal orientation, in the world."""
        return None

    def individual_normal_axes(self) -> Bases | None:
        return None

    def write(self, rows: Indices, positions: LocalVectors, turns: WorldTurns) -> None:
        """The other points are at their starts. `turns` has one for all the rows, or one for each."""
        raise NotImplementedError

    def turn_rigidly(self, linear: Bases, centre: LocalVectors) -> bool:
        """Turns every point by one matrix, if there is a quick way to. Returns whether there is."""
        return False

    def restore(self) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Runs once, when a turn that has moved something is confirmed."""


def read(items: Any, name: str, width: int = 1, dtype: Any = np.float32) -> Table:
    """One property of a collection. A single number gives a flat array."""
    values = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values if width > 1 else values[:, 0]


def clipped_by_mirrors(obj: Object, before: LocalVectors, after: LocalVectors) -> LocalVectors:
    """A Mirror modifier's Clipping: no point leaves its plane or passes through it."""
    for mirror in clipping_mirrors(obj):
        to_mirror = (
            mirror.mirror_object.matrix_world.inverted_safe() @ obj.matrix_world if mirror.mirror_object else Matrix()
        )
        space = np.array(to_mirror, float)
        old, new = (points @ space[:3, :3].T + space[:3, 3] for points in (before, after))
        is_held = ((np.abs(old) <= mirror.merge_threshold) | (old * new < 0)) & np.array(mirror.use_axis[:])
        after = after - (new * is_held) @ np.linalg.pinv(space[:3, :3]).T
    return after


def clipping_mirrors(obj: Object) -> list[Any]:
    modifiers: Any = obj.modifiers
    return [each for each in modifiers if each.type == "MIRROR" and each.show_viewport and each.use_clip]


def axes_from(normals: WorldVectors, tangents: WorldVectors) -> Bases:
    """Z is along the normal, and Y is as near to the tangent as it can be. Any tangent does for one that is no use."""
    z = np.where(rot.length(normals)[..., None] > rot.TINY, rot.unit(normals), rot.Z)
    x = rot.cross(rot.unit(tangents), z)
    spare = rot.cross(z, np.where(np.abs(z[..., :1]) > 0.9999, rot.Y, rot.X))
    x = rot.unit(np.where(rot.length(x)[..., None] > 1e-6, x, spare))
    return np.stack([x, rot.cross(z, x), z], axis=-1)
