"""Selects the part of the set that is ground for one figure, as it is on the first frame of its performance."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Matrices, WorldMatrices
from ...core.world.boxes import Boxes
from ..animation import timeline
from ..figure.figure_model import FigureModel
from ..transforms import world_matrix
from ..world import moving_objects
from ..world.ray_casting import Solids
from ..world.scene_set import SceneSet
from ..world.scenery import is_scenery


class FigureGround:
    """A moving object does not count as ground, unless it carries the figure."""

    def __init__(self, scene_set: SceneSet, root: Object, first_frame: int) -> None:
        self.scene_set, self.root, self.frame = scene_set, root, first_frame
        self.movers = moving_objects.movers_of(root)

    @property
    def root_matrix(self) -> WorldMatrices:
        return self._carried[self.root] if self.movers else np.array(world_matrix(self.root))

    def to_root(self, model: FigureModel) -> Matrices:
        """Returns the matrix from the figure's model space to its root's space."""
        return np.asarray(np.linalg.pinv(np.array(world_matrix(self.root))) @ model.to_world)

    def to_world(self, model: FigureModel) -> WorldMatrices:
        return self.root_matrix @ self.to_root(model)

    @cached_property
    def solids(self) -> Solids:
        """The objects that the figure stands on and runs into."""
        return self._solids_where(self._renders_or_shows)

    @cached_property
    def watched_solids(self) -> Solids:
        """The same objects and also hidden ones, so that hiding an object does not look like an edit."""
        return self._solids_where(self.is_watched)

    @cached_property
    def switched_off(self) -> frozenset[int]:
        """The session ids of the objects that cannot be watched, because they are excluded or fully disabled."""
        unevaluated = self.scene_set.visibility.unevaluated
        return frozenset(obj.session_uid for obj in unevaluated if not self._renders_or_shows(obj))

    def absent_near(self, region: Boxes) -> frozenset[int]:
        """Returns the session ids of the objects that would be ground if they were not hidden or switched off."""
        watched = (solid.obj for solid in self.watched_solids.near(region))
        return self.switched_off | {obj.session_uid for obj in watched if not self._renders_or_shows(obj)}

    def is_watched(self, obj: Object) -> bool:
        return self.scene_set.visibility.is_evaluated(obj) or self._renders_or_shows(obj)

    def carries_along(self, obj: Object) -> bool:
        """Returns whether the object is still, or moves only with the figure's root."""
        return all(map(moving_objects.is_keyed_in_place, moving_objects.movers_of(obj) - self.movers))

    def _renders_or_shows(self, obj: Object) -> bool:
        return self.scene_set.visibility.renders_or_shows(obj, self.frame)

    def _solids_where(self, is_present: Callable[[Object], bool]) -> Solids:
        def counts(obj: Object) -> bool:
            return is_scenery(obj) and is_present(obj) and self.carries_along(obj)

        carried = {obj: matrix for obj, matrix in self._carried.items() if obj != self.root}
        return Solids(self.scene_set, counts, self.frame, self.scene_set.resting_matrices | carried)

    @cached_property
    def _carried(self) -> dict[Object, WorldMatrices]:
        """The matrices, on the first frame, of the root and the scenery that moves with it."""
        if not self.movers:
            return {}
        scenery = filter(is_scenery, self.scene_set.objects)
        carried = [self.root, *(obj for obj in scenery if set() < moving_objects.movers_of(obj) <= self.movers)]
        return dict(zip(carried, timeline.played_matrices(self.scene_set.context, carried, [self.frame])[0]))
