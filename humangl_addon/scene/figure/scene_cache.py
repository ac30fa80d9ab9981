"""Keeps what was worked out about a scene's figures for as long as it stays true."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Collection, Context, Depsgraph, Material, Object, Scene

from ...core.math.arrays import Mask
from . import figures
from .figure_arrays import FigureArrays

T = TypeVar("T")


class SceneCache:
    def __init__(self, scene: Scene) -> None:
        self.arrays = FigureArrays(scene)
        self.posed: dict[Hashable, Any] = {}
        self.visibility: dict[Hashable, Mask] = {}

    def until_moved(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self.posed:
            self.posed[key] = compute()
        result: T = self.posed[key]
        return result

    def visible(self, context: Context, space: Any) -> Mask:
        """Which boxes this viewport shows."""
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
        # Hiding can be animated, which sends no update.
        key = name, self.until_moved("hidden", lambda: self.arrays.box_access.read("hide_viewport", 1, bool).tobytes())
        if key not in self.visibility:
            self.visibility = dict(list(self.visibility.items())[-8:])
            self.visibility[key] = np.array([test(box) for box in self.arrays.boxes], bool)
        return self.visibility[key]


_by_scene: dict[int, SceneCache] = {}


def of(scene: Scene, *wanted: Hashable) -> SceneCache:
    """Naming the only results that are wanted saves a pass over the objects, if they are all at hand."""
    cache = _by_scene.get(scene.session_uid)
    if cache and wanted and all(key in cache.posed for key in wanted):
        return cache
    # A script can remove or rename objects and draw again before Blender reports it.
    if cache is None or not cache.arrays.node_access.is_current():
        cache = _by_scene[scene.session_uid] = SceneCache(scene)
    return cache


def forget(*_: Any) -> None:
    _by_scene.clear()


def _after_frame_change(*_: Any) -> None:
    for cache in _by_scene.values():
        cache.posed = {}


def _after_update(_scene: Scene, depsgraph: Depsgraph) -> None:
    if not _by_scene:
        return
    _after_frame_change()
    for update in depsgraph.updates:
        changed = update.id.original
        if isinstance(changed, Scene):
            for cache in _by_scene.values():
                cache.visibility = {}
        elif isinstance(changed, Collection | Material) or (
            isinstance(changed, Object) and _changes_structure(changed, update.is_updated_geometry)
        ):
            forget()
            return


def _changes_structure(obj: Object, has_new_geometry: bool) -> bool:
    holders = [cache.arrays for cache in _by_scene.values() if obj in cache.arrays.index]
    if not holders:
        return figures.role(obj) is not None
    return has_new_geometry or not all(arrays.has_same_parent(obj) for arrays in holders)


HANDLERS: Any = [
    (handlers.depsgraph_update_post, _after_update),
    (handlers.frame_change_post, _after_frame_change),
    *((events, forget) for events in (handlers.load_pre, handlers.undo_pre, handlers.redo_pre)),
]


def register() -> None:
    for events, handler in HANDLERS:
        events.append(bpy.app.handlers.persistent(handler))


def unregister() -> None:
    for events, handler in HANDLERS:
        events.remove(handler)
    forget()
