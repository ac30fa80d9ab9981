"""Lists the objects of a scene that have a surface, with their matrices and their bounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Context, Object

from ...core.math.arrays import WorldMatrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from .. import bulk_access
from ..animation import timeline
from ..figure import figures
from ..figure.motion_seeds import MotionSeeds
from ..transforms import needs_evaluation, world_matrix
from ..updates import Update
from . import moving_objects, scenery, shape_cache, stand_ins
from .visibility import Visibility


@dataclass
class _Listing:
    """The data that changes only with the scene's structure. It is cached, because a large scene is slow to list."""

    objects: list[Object]
    rows: dict[Object, int]
    # These objects have modifiers, instances, shape keys or animated data.
    deformable: set[Object]
    children: dict[Object, list[Object]] | None = None


_listings: dict[int, _Listing] = {}


class SceneSet:
    """The set at one moment, which any number of figures can share.

    It holds references to objects, so it must not be kept after the scene changes.
    """

    def __init__(self, context: Context) -> None:
        self.context, self.visibility = context, Visibility(context)
        self.motion_seeds = MotionSeeds()

    @property
    def objects(self) -> list[Object]:
        return self._listing.objects

    @cached_property
    def figure_roots(self) -> list[Object]:
        return [obj for obj in self.context.scene.objects if obj.type == "EMPTY" and figures.role(obj) == figures.ROOT]

    @cached_property
    def moving_scenery(self) -> list[Object]:
        """The solid objects that keys or drivers move. It leaves out simulations, and whatever follows a figure."""
        candidates = dict.fromkeys(each for obj in self._animated for each in (obj, *self.descendants_of(obj)))
        solid = (
            obj
            for obj in candidates
            if obj in self._listing.rows and scenery.looks_solid(obj) and scenery.is_scenery(obj)
        )
        return [
            obj
            for obj in solid
            if (movers := moving_objects.movers_of(obj))
            and not any(map(figures.role, movers))
            and not timeline.needs_scene([obj])
        ]

    @cached_property
    def moved_props(self) -> list[Object]:
        """The objects that have a track on which HumanGL moves them."""
        return list(filter(moving_objects.prop_action_of, self._animated))

    @cached_property
    def resting_matrices(self) -> dict[Object, WorldMatrices]:
        """Where the user has put the surfaces of those objects."""
        pieces = (each for prop in self.moved_props for each in (prop, *self.descendants_of(prop)))
        return {obj: np.array(moving_objects.resting_matrix(obj)) for obj in pieces if obj in self._listing.rows}

    @cached_property
    def matrices(self) -> WorldMatrices:
        matrices = bulk_access.for_objects(self.objects).matrices("matrix_world")
        for obj in self._unevaluated:
            matrices[self._listing.rows[obj]] = world_matrix(obj)
        if constrained := [o for o in self._unevaluated if needs_evaluation(o) and not timeline.needs_scene([o])]:
            frame = self.context.scene.frame_current
            matrices[self.rows_of(constrained)] = timeline.played_matrices(self.context, constrained, [frame])[0]
        return matrices

    @cached_property
    def local_bounds(self) -> Boxes:
        bounds = boxes.around(bulk_access.for_objects(self.objects).read("bound_box", 24).reshape(-1, 8, 3))
        frame, visibility, deformable = self.context.scene.frame_current, self.visibility, self._listing.deformable
        unreliable = {*filter(_has_incomplete_bound_box, deformable), *deformable.intersection(self._unevaluated)}
        # An object that is switched off is skipped, because it may be far too heavy to evaluate.
        to_read = [obj for obj in unreliable if visibility.is_evaluated(obj) or visibility.renders_or_shows(obj, frame)]
        bounds[self.rows_of(to_read)] = shape_cache.bounds_of(self.context, to_read, visibility)
        return bounds.astype(float)

    @cached_property
    def world_bounds(self) -> Boxes:
        return boxes.transformed(self.local_bounds, self.matrices)

    def local_bounds_on(self, frame: int) -> Boxes:
        """Returns the local bounds on that frame. The result is `local_bounds` itself if no shape is animated."""
        animated = [obj for obj in self._with_animated_shapes if self.visibility.renders_or_shows(obj, frame)]
        if not animated:
            return self.local_bounds
        bounds = self.local_bounds.copy()
        bounds[self.rows_of(animated)] = shape_cache.bounds_of(self.context, animated, self.visibility, frame)
        return bounds

    def rows_of(self, objects: Sequence[Object]) -> list[int]:
        """Returns the objects' indexes in `objects`, leaving out any that has no surface or is not in the scene."""
        return [self._listing.rows[obj] for obj in objects if obj in self._listing.rows]

    def descendants_of(self, obj: Object) -> list[Object]:
        """Replaces `Object.children_recursive`, which would scan the whole file for each object."""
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
    def unevaluated_scenery_uids(self) -> set[int]:
        """The session ids of the objects that render but that Blender does not evaluate, and of their ancestors."""
        frame = self.context.scene.frame_current
        rendered = (obj for obj in self._unevaluated if self.visibility.renders_or_shows(obj, frame))
        return {each.session_uid for obj in rendered for each in (obj, *figures.ancestors(obj))}

    @cached_property
    def _animated(self) -> list[Object]:
        objects = self.context.scene.objects
        return [obj for obj in objects if (obj.animation_data or obj.constraints) and not figures.role(obj)]

    @cached_property
    def _with_animated_shapes(self) -> list[Object]:
        return [obj for obj in self._listing.deformable if scenery.has_animated_shape(obj) and scenery.is_scenery(obj)]

    @cached_property
    def _unevaluated(self) -> list[Object]:
        return [obj for obj in self.visibility.unevaluated if obj in self._listing.rows]

    @cached_property
    def _listing(self) -> _Listing:
        scene = self.context.scene
        if scene.session_uid not in _listings:
            objects = [obj for obj in scene.objects if scenery.has_surface(obj)]
            rows = {obj: row for row, obj in enumerate(objects)}
            _listings[scene.session_uid] = _Listing(objects, rows, set(filter(scenery.may_deform, objects)))
            shape_cache.keep_only({obj.session_uid for obj in objects})
        return _listings[scene.session_uid]


def world_bounds_of(context: Context, objects: Sequence[Object]) -> Boxes:
    """Returns the world bounds of a few objects that Blender has just evaluated, without scanning the scene."""
    access = bulk_access.for_objects(objects)
    bounds = boxes.around(access.read("bound_box", 24).reshape(-1, 8, 3))
    rows = [row for row, obj in enumerate(objects) if _has_incomplete_bound_box(obj)]
    bounds[rows] = shape_cache.bounds_of(context, [objects[row] for row in rows], Visibility(context))
    return boxes.transformed(bounds.astype(np.float64), access.matrices("matrix_world"))


def after_update(update: Update) -> None:
    if update.is_structural or (_listings and not update.is_playback and _has_new_kind_of_surface(update)):
        forget()


def forget() -> None:
    _listings.clear()


def _has_new_kind_of_surface(update: Update) -> bool:
    """Returns whether an object has become deformable without a structural update.

    That happens when an Empty starts to instance a collection, or when a mesh gets a shape key.
    """
    listing = _listings.get(update.depsgraph.scene.session_uid)
    changed = (block for block in update.changed.values() if isinstance(block, Object))
    unlisted = (obj for obj in changed if listing and obj not in listing.deformable)
    return any(scenery.may_deform(obj) and scenery.has_surface(obj) for obj in unlisted)


def _has_incomplete_bound_box(obj: Object) -> bool:
    """Returns whether the object's `bound_box` may leave out instances, or things that are disabled in viewports."""
    return scenery.has_instances(obj) or stand_ins.is_needed(obj)
