"""Makes temporary, fully enabled copies of objects of which the viewport shows less than a render does."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Collection, Object


def is_needed(obj: Object) -> bool:
    """Returns whether the object, one of its modifiers or a part of its instanced collection is off in viewports."""
    if obj.hide_viewport or any(each.show_render and not each.show_viewport for each in obj.modifiers):
        return True
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    if collection is None:
        return False
    has_disabled_collection = any(each.hide_viewport for each in (collection, *collection.children_recursive))
    return has_disabled_collection or any(map(is_needed, _members(collection)))


def make(obj: Object, cleanup: ExitStack) -> Object:
    """Returns a stand-in, or the object itself if it needs none. `cleanup` deletes the copies."""
    made: list[Any] = []
    cleanup.callback(lambda: made and bpy.data.batch_remove(made))
    return _stand_in(obj, made)


def _stand_in(obj: Object, made: list[Any]) -> Object:
    if not is_needed(obj):
        return obj
    made.append(copy := obj.copy())
    copy.hide_viewport = False
    for modifier in copy.modifiers:
        modifier.show_viewport |= modifier.show_render
    if obj.instance_type == "COLLECTION" and obj.instance_collection:
        made.append(collection := bpy.data.collections.new("Stand-in"))
        collection.instance_offset = obj.instance_collection.instance_offset
        for member in set(_members(obj.instance_collection)):
            collection.objects.link(_stand_in(member, made))
        copy.instance_collection = collection
    return copy


def _members(collection: Collection) -> Iterator[Object]:
    """Yields the objects of the collection and of its children that render or show."""
    if not (collection.hide_viewport and collection.hide_render):
        yield from (obj for obj in collection.objects if not (obj.hide_viewport and obj.hide_render))
        for child in collection.children:
            yield from _members(child)
