"""Tells which collections belong to one scene alone, and which ones other scenes show too."""

from collections import defaultdict
from collections.abc import Iterable

import bpy
from bpy.types import Collection, Object, Scene


class SceneSharing:
    def __init__(self, scene: Scene) -> None:
        self._scene, self.here = scene, _with_children(scene.collection)
        # This maps each collection that another scene shows to one such scene.
        self.other_scenes = {each: other for other in bpy.data.scenes if other != scene for each in _shown_in(other)}

    def collections_for_new_object(self, collections: Iterable[Collection]) -> list[Collection]:
        """Returns the collections for a new object: these ones, unless the object would appear in another scene.

        The scene's own top collection replaces any collection that is shared or linked.
        """
        homes = (each if self._is_own(each) else self._scene.collection for each in collections if each in self.here)
        return list(dict.fromkeys(homes)) or [self._scene.collection]

    def kept_elsewhere(self) -> set[Object]:
        """Returns the objects that are also used outside this scene's own collections."""
        saved = {each for top in bpy.data.collections if top.use_fake_user for each in _with_children(top)}
        outside = (self.other_scenes.keys() | _shown_in(self._scene) | saved) - self.here
        return {obj for collection in outside for obj in collection.objects}

    def collections_by_object(self) -> dict[Object, list[Collection]]:
        """Finds every object's collections in one pass. `Object.users_collection` takes a pass for each object."""
        found = defaultdict(list)
        for collection in self.here:
            for obj in collection.objects:
                found[obj].append(collection)
        return found

    def _is_own(self, collection: Collection) -> bool:
        return not (collection in self.other_scenes or collection.library or collection.override_library)


def _with_children(top: Collection) -> set[Collection]:
    return {top, *top.children_recursive}


def _shown_in(scene: Scene) -> set[Collection]:
    """Returns the collections that the scene shows, directly or through collection instances."""
    shown, queue = set(), [scene.collection]
    for collection in queue:
        if collection not in shown:
            shown.add(collection)
            queue += collection.children
            queue += filter(None, (obj.instance_collection for obj in collection.objects))
    return shown
