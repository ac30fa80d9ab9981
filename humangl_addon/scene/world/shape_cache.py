"""Reads the surfaces of objects, instances included, and caches each until Blender reports a change to it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Collection, Context, Depsgraph, Object

from ...core.math.arrays import Matrices
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ..animation import timeline
from ..updates import Update
from . import scenery, stand_ins
from .mesh_triangles import Geometry, geometry_of
from .visibility import Visibility

# This maps the object in a dependency graph (a stand-in, or the original itself) to the original.
Proxies = dict[Object, Object]
Reader = Callable[[Depsgraph, Proxies], Iterable[tuple[Object, Any]]]


@dataclass(frozen=True)
class ObjectShape:
    """An object's own mesh and the meshes of its instances. Each matrix converts from a mesh to the object's space."""

    geometries: list[Geometry]
    matrices: Matrices


# The outer key is the object's session id. The inner key is the reader and the frame.
_cache: dict[int, dict[tuple[Reader, int | None], Any]] = defaultdict(dict)
# These are the session ids of the cached objects whose shape may change with the current frame.
_deforming: set[int] = set()
# This keeps a changed object's BVH trees alive, so that they are reused if its meshes turn out to be the same.
_outdated: dict[int, Any] = {}
# This maps the session id of an instanced object or collection to the session ids of the objects that instance it.
_instancers: dict[int, set[int]] = defaultdict(set)
# This maps the session id of a cached object to that of the collection which it instanced when it was read.
_collections: dict[int, int | None] = {}


def shapes_of(
    context: Context, objects: Sequence[Object], visibility: Visibility, frame: int | None
) -> list[ObjectShape]:
    """Returns the objects' shapes on that frame, or their current shapes if `frame` is None."""
    return _cached(context, objects, visibility, frame, _read_shapes)


def bounds_of(context: Context, objects: Sequence[Object], visibility: Visibility, frame: int | None = None) -> Boxes:
    """Returns the local bounds of objects whose `bound_box` is stale or incomplete."""
    return np.reshape(_cached(context, objects, visibility, frame, _read_bounds), (-1, 2, 3))


def instancers_of(changed: Iterable[int]) -> set[int]:
    return {instancer for uid in changed if uid in _instancers for instancer in _instancers[uid]}


def after_update(update: Update) -> None:
    if _deforming if update.is_playback else _cache:
        switched = (obj for obj in update.changed.values() if isinstance(obj, Object) and _has_switched_collection(obj))
        for uid in {obj.session_uid for obj in (*update.reshaped, *switched)} | instancers_of(update.changed):
            if not update.is_playback:
                _forget(uid)
            elif uid in _deforming:
                # Entries for a specific frame are still valid.
                _deforming.discard(uid)
                _cache[uid] = {
                    (read, frame): found for (read, frame), found in _cache[uid].items() if frame is not None
                }


def forget_objects(objects: Iterable[Object]) -> None:
    for obj in objects:
        _forget(obj.session_uid)


def keep_only(uids: set[int]) -> None:
    for store in (_cache, _outdated):
        for uid in store.keys() - uids:
            del store[uid]


def forget() -> None:
    for store in (_cache, _deforming, _outdated, _instancers, _collections):
        store.clear()


def _forget(uid: int) -> None:
    _deforming.discard(uid)
    if found := _cache.pop(uid, None):
        _outdated[uid] = found


def _has_switched_collection(obj: Object) -> bool:
    """Returns whether the object now instances another collection. Blender does not report that as new geometry."""
    return obj.session_uid in _cache and _collections.get(obj.session_uid) != _collection_uid(obj)


def _collection_uid(obj: Object) -> int | None:
    collection = obj.instance_collection if obj.instance_type == "COLLECTION" else None
    return collection.session_uid if collection else None


def _cached(
    context: Context, objects: Sequence[Object], visibility: Visibility, frame: int | None, read: Reader
) -> list[Any]:
    keys = {obj: (read, frame if scenery.may_deform(obj) else None) for obj in objects}
    missing = [obj for obj, key in keys.items() if key not in _cache[obj.session_uid]]
    is_now = (None, context.scene.frame_current_final)
    in_viewport = {obj: obj for obj in missing if keys[obj][1] in is_now and _is_readable(context, obj, visibility)}
    found = dict(read(context.view_layer.depsgraph, in_viewport)) if in_viewport else {}
    if elsewhere := [obj for obj in missing if obj not in in_viewport]:
        found |= _read_in_scratch_scene(context, elsewhere, frame, read)
    for obj, value in found.items():
        _cache[obj.session_uid][keys[obj]], _collections[obj.session_uid] = value, _collection_uid(obj)
        if frame is None and scenery.may_deform(obj):
            _deforming.add(obj.session_uid)
    return [_cache[obj.session_uid][keys[obj]] for obj in objects]


def _is_readable(context: Context, obj: Object, visibility: Visibility) -> bool:
    """Returns whether the viewport's dependency graph has the whole object.

    Blender evaluates a hidden object, but does not list its instances.
    """
    may_subdivide = obj.is_instancer or any(modifier.type in ("SUBSURF", "MULTIRES") for modifier in obj.modifiers)
    if stand_ins.is_needed(obj) or (may_subdivide and context.scene.render.use_simplify):
        return False
    return visibility.is_evaluated(obj) and (not scenery.has_instances(obj) or obj.visible_get())


def _read_in_scratch_scene(
    context: Context, objects: Sequence[Object], frame: int | None, read: Reader
) -> dict[Object, Any]:
    with ExitStack() as cleanup:
        proxies = {stand_ins.make(obj, cleanup): obj for obj in objects}
        instanced = [child for obj in objects if obj.instance_type in ("VERTS", "FACES") for child in obj.children]
        scene = cleanup.enter_context(timeline.scratch_scene("Set", {*proxies, *instanced}))
        scene.render.fps, scene.render.fps_base = context.scene.render.fps, context.scene.render.fps_base
        scene.frame_set(context.scene.frame_current if frame is None else frame)
        return dict(read(scene.view_layers[0].depsgraph, proxies))


def _read_shapes(depsgraph: Depsgraph, proxies: Proxies) -> Iterator[tuple[Object, ObjectShape]]:
    instances = _read_instances(depsgraph, proxies, lambda instance: geometry_of(instance.data))
    for proxy, obj in proxies.items():
        pieces = [(geometry, matrix) for geometry, matrix in instances[proxy] if geometry]
        if proxy.type == "MESH":
            evaluated = proxy.evaluated_get(depsgraph)
            # This also works in Edit Mode, where `data` has no faces.
            if own := geometry_of(evaluated.to_mesh()):
                pieces.append((own, np.eye(4)))
            evaluated.to_mesh_clear()
        yield obj, ObjectShape([geometry for geometry, _ in pieces], np.reshape([at for _, at in pieces], (-1, 4, 4)))


def _read_bounds(depsgraph: Depsgraph, proxies: Proxies) -> Iterator[tuple[Object, Boxes]]:
    def own_bounds(obj: Object) -> Boxes:
        return boxes.around(np.array(obj.bound_box))

    instances = _read_instances(depsgraph, proxies, own_bounds)
    for proxy, obj in proxies.items():
        bounds, matrices = zip((own_bounds(proxy.evaluated_get(depsgraph)), np.eye(4)), *instances[proxy])
        yield obj, boxes.hull(boxes.transformed(np.array(bounds), np.array(matrices)))


def _read_instances(
    depsgraph: Depsgraph, proxies: Proxies, read: Callable[[Any], Any]
) -> dict[Object, list[tuple[Any, Matrices]]]:
    """Returns, for each proxy, the result of `read` and the matrix in the proxy's space of each solid instance."""
    found: dict[Object, list[tuple[Any, Matrices]]] = defaultdict(list)
    to_local = {
        proxy: proxy.evaluated_get(depsgraph).matrix_world.inverted_safe()
        for proxy in proxies
        if scenery.has_instances(proxy)
    }
    for proxy in to_local:
        for uid in _contents_of(proxies[proxy].instance_collection):
            _instancers[uid].add(proxies[proxy].session_uid)
    by_mesh, is_solid = {}, {}
    for instance in depsgraph.object_instances if to_local else ():
        if not instance.is_instance or (proxy := instance.parent.original) not in to_local:
            continue
        source, shown = instance.instance_object.original, instance.object
        if (proxy, source) not in is_solid:
            is_solid[proxy, source] = source == proxy or (scenery.looks_solid(source) and scenery.is_scenery(source))
            if source != proxy:
                _instancers[source.session_uid].add(proxies[proxy].session_uid)
        if shown.type == "MESH" and is_solid[proxy, source]:
            # An instance's mesh can be read only during its own iteration.
            if (mesh := shown.data.as_pointer()) not in by_mesh:
                by_mesh[mesh] = read(shown)
            found[proxy].append((by_mesh[mesh], np.array(to_local[proxy] @ instance.matrix_world)))
    return found


def _contents_of(collection: Collection | None) -> list[int]:
    if collection is None:
        return []
    own = [block.session_uid for block in (collection, *collection.children_recursive, *collection.all_objects)]
    return own + [uid for obj in collection.all_objects for uid in _contents_of(obj.instance_collection)]
