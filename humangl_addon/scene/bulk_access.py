"""Reads and writes one property of many objects or bones as an array."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..core.math.arrays import Indices, Matrices, Table
from ..core.math.channels import AXIS_ANGLE, MODES, QUATERNION, Channels
from ..core.rotate.channel_rotation import Locks

# The default value of each transform channel. A missing channel reads as this: bones have no deltas.
CHANNEL_DEFAULTS = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
    "delta_location": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_scale": (1, 1, 1),
}
# When at least this fraction of the file's objects is wanted, one `foreach_get` is faster than a call for each.
MIN_BULK_FRACTION = 1 / 32


class BulkAccess:
    """Reads and writes with one Python call per item, which is fastest for a few items."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def read(self, name: str, width: int, dtype: Any = np.float32) -> Table:
        values = [getattr(item, name) for item in self.items]
        if name == "rotation_mode":
            values = [MODES[mode] for mode in values]
        elif width == 16:
            values = [matrix.transposed() for matrix in values]
        return np.array(values, dtype).reshape(len(values), width)

    def write(self, name: str, values: Table) -> None:
        for item, value in zip(self.items, values.tolist()):
            setattr(item, name, value)

    def tag(self) -> None:
        """Tells the dependency graph about the writes. Only `foreach_set` needs this."""

    def matrices(self, name: str) -> Matrices:
        # Blender stores matrices in column-major order.
        return self.read(name, 16).reshape(-1, 4, 4).swapaxes(1, 2).astype(float)

    def channels(self) -> Channels:
        modes = self.read("rotation_mode", 1, np.int32)[:, 0]
        # Each read is a pass over the objects, so the rotation channels that no item uses are skipped.
        in_use = {"quaternion": modes == QUATERNION, "euler": modes > 0, "angle": modes == AXIS_ANGLE}
        return Channels(
            modes,
            **{
                name: self.read(name, len(neutral))
                if hasattr(self.items[0], name) and np.any(in_use.get(name.split("_")[-1], True))
                else np.tile(np.array(neutral, np.float32), (len(modes), 1))
                for name, neutral in CHANNEL_DEFAULTS.items()
            },
        )

    def locks(self) -> Locks:
        rotation = np.hstack([self.read("lock_rotation_w", 1, bool), self.read("lock_rotation", 3, bool)])
        return Locks(self.read("lock_location", 3, bool), rotation, self.read("lock_rotations_4d", 1, bool)[:, 0])


class CollectionAccess(BulkAccess):
    """Reads and writes a whole collection in one call. `indices` gives the position of each item in it."""

    def __init__(self, items: Sequence[Any], collection: Any, indices: Indices) -> None:
        super().__init__(items)
        self._collection, self._indices = collection, indices
        self._ids = self._current_ids()

    def is_current(self) -> bool:
        """Returns False once objects have been added to the collection, removed from it or reordered."""
        return np.array_equal(self._current_ids(), self._ids)

    def read(self, name: str, width: int, dtype: Any = np.float32) -> Table:
        return np.asarray(self._read_all(name, width, dtype, len(self._ids)).take(self._indices, axis=0))

    def write(self, name: str, values: Table) -> None:
        if not self.is_current():
            super().write(name, values)
            return
        everything = self._read_all(name, values.shape[1], np.float32, len(self._ids))
        everything[self._indices] = values
        self._collection.foreach_set(name, everything.ravel())

    def tag(self) -> None:
        transform = {"OBJECT"}
        for item in self.items:
            item.update_tag(refresh=transform)

    def _current_ids(self) -> Table:
        return self._read_all("session_uid", 1, np.int32, len(self._collection))

    def _read_all(self, name: str, width: int, dtype: Any, count: int) -> Table:
        values = np.empty((count, width), dtype)
        self._collection.foreach_get(name, values.ravel())
        return values


def for_objects(objects: Sequence[Object]) -> BulkAccess:
    """Returns the faster kind of access for these objects.

    It goes through `bpy.data.objects`, because a bulk write through a scene's own list makes Blender copy the scene.
    """
    everything = bpy.data.objects
    if len(objects) < MIN_BULK_FRACTION * (count := len(everything)):
        return BulkAccess(objects)
    ids = np.empty(count, np.int32)
    everything.foreach_get("session_uid", ids)
    order = np.argsort(ids)
    sorted_indices = np.searchsorted(ids[order], np.array([obj.session_uid for obj in objects], np.int32))
    return CollectionAccess(objects, everything, order[sorted_indices])
