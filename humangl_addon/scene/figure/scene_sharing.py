"""Which collections a scene has to itself, and which other scenes show too."""

from collections import defaultdict
from collections.abc import Iterable

import bpy
from bpy.types import Collection, Object, Scene


class Sharing:
    def __init__(self, scene: Scene) -> None:
        self._scene, self.here = scene, _with_children(scene.collection)
        # For each collection, another scene that shows it.
        self.other_scenes = {each: other for other in bpy.data.scenes if other != scene for each in _shown_in(other)}

    def homes_like(self, collections: Iterable[Collection]) -> list[Collection]:
        """Where a new object goes, to be in these collections and yet in no other scene."""
        homes = (each if self._is_own(each) else self._scene.collection for each in collections if each in self.here)
        return list(dict.fromkeys(homes)) or [self._scene.collection]

    def kept_elsewhere(self) -> set[Object]:
        """The objects that have a use outside this scene's own collections."""
        saved = {each for top in bpy.data.collections if top.use_fake_user for each in _with_children(top)}
        outside = (self.other_scenes.keys() | _shown_in(self._scene) | saved) - self.here
        return {obj for collection in outside for obj in collection.objects}

    def collections_by_object(self) -> dict[Object, list[Collection]]:
        """One pass over this scene, where `Object.users_collection` takes a pass for each object."""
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
    """Through instances too."""
    shown, queue = set(), [scene.collection]
    for collection in queue:
        if collection not in shown:
            shown.add(collection)
            queue += collection.children
            queue += filter(None, (obj.instance_collection for obj in collection.objects))
    return shown
