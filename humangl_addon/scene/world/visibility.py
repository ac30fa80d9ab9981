"""Finds out which of a scene's objects render or show, in any of its view layers.

It reads the stored switches, because `Object.visible_get` also depends on local view and on the current view layer.
"""

from collections.abc import Iterator
from functools import cached_property

from bpy.types import Context, LayerCollection, Object, ViewLayer

from ..animation import actions


class Visibility:
    """The results are cached, so an instance is valid only until the next change to the scene."""

    def __init__(self, context: Context) -> None:
        self._scene, self._layer = context.scene, context.view_layer

    def is_evaluated(self, obj: Object) -> bool:
        """Returns whether the viewport's dependency graph keeps the object's matrix and mesh up to date."""
        return obj in self._enabled and not obj.hide_viewport

    def is_excluded(self, obj: Object) -> bool:
        """Returns whether the object is in the scene, but in none of its view layers."""
        return obj in self._excluded

    def is_in_scene(self, obj: Object) -> bool:
        return obj in self._included or obj in self._excluded

    def renders_or_shows(self, obj: Object, frame: int) -> bool:
        if obj in self._rendered and not _is_switch_on(obj, "hide_render", frame):
            return True
        if _is_switch_on(obj, "hide_viewport", frame):
            return False
        return any(obj in shown and not obj.hide_get(view_layer=layer) for layer, shown in self._shown)

    @cached_property
    def unevaluated(self) -> set[Object]:
        disabled = {obj for obj in self._enabled if obj.hide_viewport}
        return (self._included - self._enabled) | self._excluded | disabled

    @cached_property
    def _enabled(self) -> set[Object]:
        return self._objects_of(self._layer, "hide_viewport")

    @cached_property
    def _included(self) -> set[Object]:
        return set().union(*(self._objects_of(layer) for layer in self._scene.view_layers))

    @cached_property
    def _excluded(self) -> set[Object]:
        tops = (layer.layer_collection for layer in self._scene.view_layers)
        excluded = (each for top in tops for each in _walk(top) if each.exclude)
        return {obj for each in excluded for obj in each.collection.objects} - self._included

    @cached_property
    def _rendered(self) -> set[Object]:
        return set().union(*(self._objects_of(layer, "hide_render") for layer in self._scene.view_layers))

    @cached_property
    def _shown(self) -> list[tuple[ViewLayer, set[Object]]]:
        return [(layer, self._objects_of(layer, "hide_viewport", True)) for layer in self._scene.view_layers]

    @staticmethod
    def _objects_of(layer: ViewLayer, switch: str = "", skips_hidden: bool = False) -> set[Object]:
        """Returns the layer's objects, without those of collections that are excluded or have this switch on."""
        found = (each for each in _walk(layer.layer_collection, switch, skips_hidden) if not each.exclude)
        return {obj for each in found for obj in each.collection.objects}


def _walk(top: LayerCollection, switch: str = "", skips_hidden: bool = False) -> Iterator[LayerCollection]:
    if not (switch and getattr(top.collection, switch)) and not (skips_hidden and top.hide_viewport):
        yield top
        for child in top.children:
            yield from _walk(child, switch, skips_hidden)


def _is_switch_on(obj: Object, switch: str, frame: int) -> bool:
    """Returns the switch's value on that frame, since it may be keyed."""
    keyed = actions.curves_for(obj, switch) if obj.animation_data else []
    return bool(keyed[0].evaluate(frame) if keyed else getattr(obj, switch))
