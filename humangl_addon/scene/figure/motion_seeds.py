"""Gives each figure its own random seed for the small variations in its motion."""

from functools import cached_property
from itertools import count

import bpy
from bpy.types import Object

from . import figures
from .figures import data

UNSET = -1


class MotionSeeds:
    """Assigns unique seeds, and is valid until the scene changes. A copied figure gets a new seed at its first bake."""

    def __init__(self) -> None:
        self._new: dict[Object, int] = {}

    def seed_of(self, root: Object) -> int:
        seed = self._new.get(root, data(root).motion_seed)
        if self._owners.setdefault(seed, root) != root or seed == UNSET:
            seed = self._new[root] = next(each for each in count() if each not in self._owners)
            self._owners[seed] = root
        return int(seed)

    def store(self) -> None:
        for root, seed in self._new.items():
            data(root).motion_seed = seed
        self._new.clear()

    @cached_property
    def _owners(self) -> dict[int, Object]:
        """Maps each seed to the oldest figure that has it."""
        roots = (obj for obj in bpy.data.objects if obj.type == "EMPTY" and figures.role(obj) == figures.ROOT)
        return {data(root).motion_seed: root for root in sorted(roots, key=lambda root: -root.session_uid)}
