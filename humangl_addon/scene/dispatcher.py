"""Receives Blender's events, and calls their listeners in the order in which they are listed here.

No other module adds an application handler. docs/development.md says what a listener may write.
"""

from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ..core.math.arrays import Indices
from ..core.world import nav_grid
from . import figure_cache
from .directing import auto_rebake, bake_inputs, bake_record, copied_joints, moving_obstacles
from .figure import applied_transforms, copied_boxes, versioning
from .figure_editing import pose_keeping
from .pose import attachment_following
from .retarget import following
from .updates import Update
from .world import scene_set, shape_cache

AFTER_UPDATE: tuple[Callable[[Update], None], ...] = (
    # New objects are repaired first. A copied box must lose its role before a migration mistakes it for a part.
    copied_boxes.after_update,
    versioning.after_update,
    copied_joints.after_update,
    # The effects of Apply Transform (Ctrl+A) are repaired before anything reads the figure.
    applied_transforms.after_update,
    following.after_update,
    # Caches drop what has changed.
    figure_cache.after_update,
    scene_set.after_update,
    shape_cache.after_update,
    # Attached parts read the set, and may move a figure that others must walk around.
    attachment_following.after_update,
    # The bake comes last, since it reads all of the above.
    auto_rebake.after_update,
)
# An undo or a file load makes every reference to Blender's data invalid.
FORGET_OBJECTS = (
    applied_transforms.forget_objects,
    figure_cache.forget,
    scene_set.forget,
    attachment_following.forget_objects,
    auto_rebake.forget_objects,
)
FORGET_FILE = (
    *FORGET_OBJECTS,
    *(
        module.forget
        for module in (
            copied_boxes,
            copied_joints,
            applied_transforms,
            shape_cache,
            nav_grid,
            bake_inputs,
            bake_record,
            moving_obstacles,
            attachment_following,
            pose_keeping,
        )
    ),
    auto_rebake.forget,
)
AFTER_UNDO = (applied_transforms.after_undo,)
# Blender stores a file's first undo step after these.
AFTER_LOAD = (copied_boxes.after_import, versioning.migrate, attachment_following.after_load, auto_rebake.after_load)
# These run inside the undo step of Append and Link.
AFTER_IMPORT = (copied_boxes.after_import, versioning.migrate)
BEFORE_SAVE = (auto_rebake.before_save,)
EDITABLE_TYPES: Any = ("OBJECT", "MESH", "CURVE", "KEY", "ARMATURE", "ACTION", "NODETREE")


class _State:
    # The `session_uid` of every object at the last update. It is None until the open file has been read.
    known_objects: Indices | None = None
    # Session ids only grow, so an object with a higher one is new, and was not brought back by an undo.
    highest_id = 0
    scene_id = 0
    is_after_undo = False
    has_pending_edits = False


def _call(listeners: Iterable[Callable[[], object]]) -> None:
    for listener in listeners:
        listener()


def _object_ids() -> Indices:
    ids = np.empty(len(bpy.data.objects), np.int32)
    bpy.data.objects.foreach_get("session_uid", ids)
    return ids


def _added_objects() -> list[Object]:
    known, _State.known_objects = _State.known_objects, _object_ids()
    are_new = ~np.isin(_State.known_objects, known)
    return list(compress(bpy.data.objects, are_new.tolist())) if are_new.any() else []


def _dispatch_update(scene: Scene, depsgraph: Depsgraph, is_playback: bool) -> None:
    # Renders, exports and our own sampling evaluate other graphs and scenes, which are ignored.
    if depsgraph.mode != "VIEWPORT" or scene.original != bpy.context.scene:
        return
    if _State.known_objects is None:
        _after_load()
    has_other_scene = scene.original.session_uid != _State.scene_id
    is_structural = depsgraph.id_type_updated("COLLECTION") or has_other_scene or _State.is_after_undo
    update = Update(depsgraph, is_playback and not is_structural, _State.is_after_undo, is_structural)
    _State.scene_id, _State.is_after_undo = scene.original.session_uid, False
    if update.is_structural:
        update.added = _added_objects()
        update.created = [obj for obj in update.added if obj.session_uid > _State.highest_id]
        _State.highest_id = max([_State.highest_id, *(obj.session_uid for obj in update.created)])
    for listener in AFTER_UPDATE:
        listener(update)


def _before_update(*_: Any) -> None:
    applied_transforms.before_update()


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    _dispatch_update(scene, depsgraph, is_playback=False)


def _before_frame_change(scene: Scene, *_: Any) -> None:
    """Notes any edit that has had no update yet. Blender reports such an edit only with the frame change."""
    if scene.original == bpy.context.scene and (depsgraph := bpy.context.view_layer.depsgraph):
        _State.has_pending_edits = any(map(depsgraph.id_type_updated, EDITABLE_TYPES))


def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    _dispatch_update(scene, depsgraph, is_playback=not _State.has_pending_edits)


def _before_undo(*_: Any) -> None:
    _call(FORGET_OBJECTS)


def _after_undo(*_: Any) -> None:
    _State.is_after_undo = True
    _call(AFTER_UNDO)


def _before_load(*_: Any) -> None:
    _State.known_objects, _State.is_after_undo = None, False
    _call(FORGET_FILE)


def _after_load(*_: Any) -> None:
    _State.known_objects, _State.scene_id = _object_ids(), bpy.context.scene.session_uid
    _State.highest_id = int(_State.known_objects.max(initial=0))
    _call(AFTER_LOAD)
    applied_transforms.watch_selection(bpy.context.view_layer)


def _after_import(*_: Any) -> None:
    _call(AFTER_IMPORT)


def _before_save(*_: Any) -> None:
    _call(BEFORE_SAVE)


def _after_enabling() -> None:
    """Reads the open file. A timer calls this, because an add-on cannot access the file while it registers."""
    needs_undo_step = any(map(versioning.is_older, bpy.data.objects))
    if _State.known_objects is None:
        _after_load()
    undo_push: Any = bpy.ops.ed.undo_push
    if needs_undo_step and undo_push.poll():
        undo_push(message="Update Figures")


# Blender 4.2 has no `blend_import_post`. In that version, the next update reports the imported objects.
HANDLERS = {
    "depsgraph_update_pre": _before_update,
    "depsgraph_update_post": _after_update,
    "frame_change_pre": _before_frame_change,
    "frame_change_post": _after_frame_change,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_pre": _before_load,
    "load_post": _after_load,
    "load_post_fail": _after_load,
    **({"blend_import_post": _after_import} if hasattr(handlers, "blend_import_post") else {}),
    "save_pre": _before_save,
}


def register() -> None:
    for event, handler in HANDLERS.items():
        getattr(handlers, event).append(handlers.persistent(handler))
    bpy.app.timers.register(_after_enabling)


def unregister() -> None:
    for event, handler in HANDLERS.items():
        getattr(handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_after_enabling):
        bpy.app.timers.unregister(_after_enabling)
    _before_load()
