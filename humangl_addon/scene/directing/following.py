"""Performs again whenever something that a performance depends on has changed.

Blender may store an undo step before it tells us of the change. Such a step holds stale keys with their stale
fingerprint, so they are put right as soon as an undo or a redo brings them back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Context, Depsgraph, Object, Scene

from .. import app_handlers
from ..figure import figures, versioning
from ..figure.figures import data
from . import fingerprints, performing

# In seconds: a bake that takes longer than the first would make a drag lag, so it waits for a lull of the second.
QUICK, LULL = 0.03, 0.15
# In any other mode a mesh may be half edited.
MODES = ("OBJECT", "POSE", "EDIT_CURVE")


class _State:
    # False until a file is seen to have beats, so that others pay nothing.
    is_needed = False
    is_paused = False
    # When the last bake ended, and how long it took.
    ended = cost = 0.0
    # Names, since an undo would leave objects behind that are no longer safe to touch.
    roots: list[str] = []
    # The session ids of the roots that may have been baked since Blender stored its last undo step.
    unstored: set[int] = set()


@contextmanager
def paused() -> Iterator[None]:
    """Around work that passes through states which are not to be performed."""
    was_paused, _State.is_paused = _State.is_paused, True
    try:
        yield
    finally:
        _State.is_paused = was_paused


def watch() -> None:
    _State.is_needed = True


def directed_roots(scene: Scene) -> list[Object]:
    """As of the last change."""
    found: list[Object | None] = [scene.objects.get(name) for name in _State.roots]
    return [root for root in found if root and performing.is_directed(root)]


def follow(context: Context) -> None:
    """Performs each figure that is out of date, now."""
    if not _State.is_needed or _State.is_paused or context.mode not in MODES:
        return
    with paused():
        context.view_layer.update()
        roots = [obj for obj in context.scene.objects if obj.type == "EMPTY" and performing.is_directed(obj)]
        _State.roots = [root.name for root in roots]
        roots = [root for root in roots if not (root.library or root.override_library or versioning.refusal(root))]
        for root in roots:
            performing.release_deleted_targets(root)
        start, has_baked, found = perf_counter(), False, figures.figures_of(roots)
        # The second round is for one that is looking at another, which has just changed its way.
        for _ in range(2):
            stale = [each for each in found if data(each.root).performed != fingerprints.of_figure(context, each)]
            if not stale:
                break
            for figure in stale:
                performing.perform(context, figure)
                _State.unstored.add(figure.root.session_uid)
            context.view_layer.update()
            has_baked = True
        if has_baked:
            _State.ended, _State.cost = perf_counter(), perf_counter() - start


def after_edit(_row: Any, context: Context) -> None:
    watch()
    _follow_or_wait(context)


def _follow_or_wait(context: Context) -> None:
    if _State.is_paused:
        return
    is_waiting = bpy.app.timers.is_registered(_after_lull)
    is_dragging = is_waiting or perf_counter() - _State.ended < LULL or _has_modal(context)
    if bpy.app.background or not (_is_playing(context) or (is_dragging and _State.cost > QUICK)):
        follow(context)
        return
    if is_waiting:
        bpy.app.timers.unregister(_after_lull)
    bpy.app.timers.register(_after_lull, first_interval=LULL)


def _has_modal(context: Context) -> bool:
    running = (operator for window in context.window_manager.windows for operator in window.modal_operators)
    return any(operator.bl_idname.startswith(("TRANSFORM_OT", "HUMANGL_OT")) for operator in running)


def _is_playing(context: Context) -> bool:
    screens = (window.screen for window in context.window_manager.windows)
    return bpy.app.is_job_running("RENDER") or any(screen.is_animation_playing for screen in screens)


def _after_lull() -> float | None:
    if _is_playing(bpy.context):
        return LULL
    follow(bpy.context)
    return None


def _after_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if _is_for_us(scene, depsgraph):
        fingerprints.notice(depsgraph)
        _follow_or_wait(bpy.context)


def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    """A script's change that is followed by `frame_set` sends no update of its own."""
    if bpy.app.background and not _State.is_paused:
        _after_update(scene, depsgraph)


def _is_for_us(scene: Scene, depsgraph: Depsgraph) -> bool:
    """Renders and exports play graphs and scenes of their own."""
    return _State.is_needed and depsgraph.mode == "VIEWPORT" and scene.original == bpy.context.scene


def _before_undo(*_: Any) -> None:
    """Other handlers first mend what the step holds, with updates of their own."""
    _State.is_paused = True


def _after_undo(*_: Any) -> None:
    """Blender restores only what differs between two steps, so a later bake may be left in part of a figure."""
    _State.is_paused = False
    fingerprints.forget()
    if not _State.is_needed:
        return
    unstored, _State.unstored = _State.unstored, set()
    for root in (obj for obj in bpy.data.objects if obj.session_uid in unstored and obj.is_editable):
        data(root).performed = ""
    if _is_playing(bpy.context):
        _follow_or_wait(bpy.context)
    else:
        follow(bpy.context)


def _before_save(*_: Any) -> None:
    if bpy.app.timers.is_registered(_after_lull):
        follow(bpy.context)


def _after_load(*_: Any) -> None:
    fingerprints.forget()
    roots = [obj for obj in bpy.data.objects if obj.type == "EMPTY" and performing.is_directed(obj)]
    _State.roots, _State.cost = [root.name for root in roots], 0
    _State.is_needed = _State.is_needed or bool(roots)


def _before_load(*_: Any) -> None:
    _State.is_needed = False


HANDLERS: Any = [
    (handlers.depsgraph_update_post, _after_update),
    (handlers.frame_change_post, _after_frame_change),
    (handlers.save_pre, _before_save),
    (handlers.load_pre, _before_load),
    *((events, _before_undo) for events in (handlers.undo_pre, handlers.redo_pre)),
    *((events, _after_undo) for events in (handlers.undo_post, handlers.redo_post)),
    *((events, _after_load) for events in (*versioning.EVENTS, handlers.load_post_fail)),
]


def register() -> None:
    app_handlers.add(HANDLERS)
    bpy.app.timers.register(_after_load)


def unregister() -> None:
    app_handlers.remove(HANDLERS)
    for timer in (_after_load, _after_lull):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    _State.is_needed = False
