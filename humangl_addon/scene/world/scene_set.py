"""The objects of a scene that have a surface, and where each of them is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Context, Object

from ...core.math.arrays import WorldMatrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from .. import bulk_access
from ..figure import figures
from ..transforms import world_matrix
from ..updates import Update
from . import scenery, shapes
from .visibility import Visibility


@dataclass
class _Listing:
    """What changes only with the scene's structure. In a large scene it is slow to list."""

    objects: list[Object]
    rows: dict[Object, int]
    instancers: list[Object]
    children: dict[Object, list[Object]] | None = None


_listings: dict[int, _Listing] = {}


class SceneSet:
    """It holds objects, so it must not outlive a change to the scene. One serves any number of figures."""

    def __init__(self, context: Context) -> None:
        self.context, self.visibility = context, Visibility(context)

    @property
    def objects(self) -> list[Object]:
        return self._listing.objects

    @cached_property
    def matrices(self) -> WorldMatrices:
        matrices = bulk_access.for_objects(self.objects).matrices("matrix_world")
        for obj in self._unevaluated:
            matrices[self._listing.rows[obj]] = world_matrix(obj)
        return matrices

    @cached_property
    def local_bounds(self) -> Boxes:
        bounds = boxes.around(bulk_access.for_objects(self.objects).read("bound_box", 24).reshape(-1, 8, 3))
        frame, visibility = self.context.scene.frame_current, self.visibility
        doubtful = {*self._listing.instancers, *filter(scenery.may_deform, self._unevaluated)}
        # What is switched off may be far too heavy to evaluate.
        to_read = [obj for obj in doubtful if visibility.is_evaluated(obj) or visibility.renders_or_shows(obj, frame)]
        bounds[self.rows_of(to_read)] = shapes.bounds_of(self.context, to_read, visibility)
        return bounds.astype(float)

    @cached_property
    def world_bounds(self) -> Boxes:
        return boxes.transformed(self.local_bounds, self.matrices)

    def rows_of(self, objects: Sequence[Object]) -> list[int]:
        """Leaves out the objects that have no surface, or are not in the scene."""
        return [self._listing.rows[obj] for obj in objects if obj in self._listing.rows]

    def descendants_of(self, obj: Object) -> list[Object]:
        """`Object.children_recursive` would take a pass over the file for each object."""
        listing = self._listing
        listing.children = listing.children or figures.children_by_parent()
        found = list(listing.children.get(obj, ()))
        for child in found:
            found += listing.children.get(child, ())
        return found

    @cached_property
    def unevaluated_uids(self) -> set[int]:
        return {obj.session_uid for obj in self.visibility.unevaluated}

    @cached_property
    def _unevaluated(self) -> list[Object]:
        return [obj for obj in self.visibility.unevaluated if obj in self._listing.rows]

    @cached_property
    def _listing(self) -> _Listing:
        scene = self.context.scene
        if scene.session_uid not in _listings:
            objects = [obj for obj in scene.objects if scenery.has_surface(obj)]
            rows = {obj: row for row, obj in enumerate(objects)}
            _listings[scene.session_uid] = _Listing(objects, rows, list(filter(scenery.has_instances, objects)))
            shapes.keep_only({obj.session_uid for obj in objects})
        return _listings[scene.session_uid]


def world_bounds_of(context: Context, objects: Sequence[Object]) -> Boxes:
    """For a few objects that Blender has just evaluated, without a pass over the scene."""
    access = bulk_access.for_objects(objects)
    bounds = boxes.around(access.read("bound_box", 24).reshape(-1, 8, 3))
    rows = [row for row, obj in enumerate(objects) if scenery.has_instances(obj)]
    bounds[rows] = shapes.bounds_of(context, [objects[row] for row in rows], Visibility(context))
    return boxes.transformed(bounds.astype(np.float64), access.matrices("matrix_world"))


def after_update(update: Update) -> None:
    if update.is_structural:
        forget()


def forget() -> None:
    _listings.clear()
