"""Gives each figure its own random seed for the small variations in its motion."""

from functools import cached_property
from itertools import count

import bpy
from bpy.types import Object

from . import figures
from .figures import data

UNSET = -1


class MotionSeeds:
    """Assigns unique seeds, and is valid until the scene changes. A copied figure gets a new seed at its first bake.

    Seeds go by the order in which the figures were added, and not by the order in which they are directed.
    """

    def __init__(self) -> None:
        self._used: set[Object] = set()

    def seed_of(self, root: Object) -> int:
        self._used.add(root)
        return self._seeds[root]

    def store(self, only: Object | None = None) -> None:
        """Stores the seeds that were asked for, or that of one figure."""
        for root in self._used if only is None else self._used & {only}:
            if data(root).motion_seed != self._seeds[root]:
                data(root).motion_seed = self._seeds[root]

    @cached_property
    def _seeds(self) -> dict[Object, int]:
        roots = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and figures.role(obj) == figures.ROOT)
        stored = {root: int(data(root).motion_seed) for root in sorted(roots, key=lambda root: root.session_uid)}
        oldest_owners = {seed: root for root, seed in reversed(stored.items()) if seed != UNSET}
        free = (seed for seed in count() if seed not in oldest_owners)
        return {root: seed if oldest_owners.get(seed) == root else next(free) for root, seed in stored.items()}
