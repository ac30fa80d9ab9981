"""Caches data about a scene's figures until an update makes it invalid.

Handlers drop these caches, and a handler may have no GPU context, where freeing a GPU object crashes Blender.
So nothing here may own a GPU object: `draw/drawing_cache.py` keeps those, and frees them at the next redraw.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Collection, Context, Material, Object, Scene

from ..core.math.arrays import Mask, WorldMatrices
from .figure import figures
from .figure.figure_arrays import FigureArrays
from .updates import Update
from .world.ray_casting import Solids

MAX_OLDER_MASKS = 8  # visibility masks that are kept when a new one is added


@dataclass(frozen=True)
class Pickable:
    """The data that picking needs, with one row for each box."""

    matrices: WorldMatrices
    selectable: Mask


class TransformCache:
    """Holds the values that are valid until anything moves. Each member is filled in at its first use."""

    def __init__(self) -> None:
        # The GL path keeps its comparisons here, by formula.
        self.comparisons: dict[str, Any] = {}
        self.pickable: Pickable | None = None
        # The objects that can hide a figure from the cursor.
        self.walls: Solids | None = None
        # Each box's Disable in Viewports, as bytes so that it can be part of a key.
        self.disabled: bytes | None = None


class SceneCache:
    def __init__(self, scene: Scene) -> None:
        self.figure_arrays = FigureArrays(scene)
        self.transform_cache = TransformCache()
        self.visibility: dict[Hashable, Mask] = {}

    def pickable(self) -> Pickable:
        transform_cache, boxes = self.transform_cache, self.figure_arrays
        if transform_cache.pickable is None:
            locked = boxes.box_access.read("hide_select", 1, bool)[:, 0]
            transform_cache.pickable = Pickable(np.ascontiguousarray(boxes.blender_matrices()), ~locked)
        return transform_cache.pickable

    def visible(self, context: Context, space: Any) -> Mask:
        """Returns a mask of the boxes that this viewport shows."""
        view = (
            space.as_pointer(),
            bool(space.local_view),
            space.use_local_collections,
            space.show_object_viewport_mesh,
        )
        return self._mask((*view, context.view_layer.name), lambda box: box.visible_get(viewport=space))

    def evaluated(self) -> Mask:
        return self._mask("evaluated", figures.is_evaluated)

    def _mask(self, name: Hashable, test: Callable[[Object], bool]) -> Mask:
        # Hiding can be animated, which sends no update, so the hidden flags are part of the key.
        transform_cache = self.transform_cache
        if transform_cache.disabled is None:
            transform_cache.disabled = self.figure_arrays.box_access.read("hide_viewport", 1, bool).tobytes()
        key = name, transform_cache.disabled
        if key not in self.visibility:
            self.visibility = dict(list(self.visibility.items())[-MAX_OLDER_MASKS:])
            self.visibility[key] = np.array([test(box) for box in self.figure_arrays.boxes], bool)
        return self.visibility[key]


_by_scene: dict[int, SceneCache] = {}


def for_scene(scene: Scene) -> SceneCache:
    """Returns the scene's cache. Each call checks it with one pass over all objects."""
    cache = _by_scene.get(scene.session_uid)
    # A script can remove or rename objects and draw again before Blender reports it.
    if cache is None or not cache.figure_arrays.node_access.is_current():
        cache = _by_scene[scene.session_uid] = SceneCache(scene)
    return cache


def for_picking(scene: Scene) -> SceneCache:
    """Works like `for_scene`, but skips the check if nothing has moved since the last pick.

    That is safe because the next pick then reads no channels.
    """
    cache = _by_scene.get(scene.session_uid)
    return cache if cache and cache.transform_cache.pickable else for_scene(scene)


def shown_figure(root: Object) -> figures.Figure:
    """Returns the figure of this root. Panels call it on every redraw, so it visits only that figure's objects."""
    cache = _by_scene.get(bpy.context.scene.session_uid)
    if cache and root in cache.figure_arrays.index:
        # A script can remove a part and read a slider before Blender reports it.
        with suppress(ReferenceError):
            return figures.gather(root, cache.figure_arrays.children)
    return figures.gather(root, for_scene(bpy.context.scene).figure_arrays.children)


def forget() -> None:
    _by_scene.clear()


def after_update(update: Update) -> None:
    for cache in _by_scene.values():
        cache.transform_cache = TransformCache()
    if not _by_scene or update.is_playback:
        return
    if update.depsgraph.id_type_updated("SCENE"):
        for cache in _by_scene.values():
            cache.visibility = {}
    if update.is_structural or any(_changes_figures(block, update) for block in update.changed.values()):
        forget()


def _changes_figures(block: ID, update: Update) -> bool:
    if isinstance(block, Object):
        return _changes_structure(block, block in update.reshaped)
    return isinstance(block, Collection | Material)


def _changes_structure(obj: Object, has_new_geometry: bool) -> bool:
    holders = [cache.figure_arrays for cache in _by_scene.values() if obj in cache.figure_arrays.index]
    if not holders:
        return figures.role(obj) is not None
    return has_new_geometry or not all(holder.has_same_parent(obj) for holder in holders)
