"""Bakes a directed figure again after an edit to something that its motion depends on, and at no other time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import bpy
from bpy.types import Context, Object

from ...core.actions.script import PROP_KINDS
from ...core.errors import HumanGLError
from ..figure import figures, versioning
from ..figure.figures import Figure, data
from ..keying import beat_strips
from ..updates import Update
from ..world import shape_cache
from ..world.scene_set import SceneSet
from ..world.visibility import Visibility
from . import bake_record, beat_baking, copied_joints, partner_rows, targets, undo_history, unused_props, update_filter
from .casting import Casting
from .input_tracking import InputReading, Tracker, is_trackable
from .scheduling import Scheduler
from .update_filter import Watch

# A slower bake would make a drag lag, so it is debounced: it waits until the edits pause for `DEBOUNCE_TIME`.
MAX_LIVE_BAKE_TIME = 0.03  # seconds
DEBOUNCE_TIME = 0.15  # seconds
# Automatic bakes wait for one of these modes, except before a save. In other modes, a mesh may be half edited.
BAKING_MODES = ("OBJECT", "POSE", "EDIT_CURVE")
# A figure must be baked again after one that it depends on has changed, which takes another round.
MAX_ROUNDS = 3


@dataclass
class _Session:
    """The state of automatic baking for the open file. Every key is the session id of a root."""

    # This is False until a directed figure is found, so that files without one are not slowed down.
    is_needed: bool = False
    trackers: dict[int, Tracker] = field(default_factory=dict)
    watches: dict[int, Watch] = field(default_factory=dict)
    # The directed figures of the current scene. It is None when they must be listed again.
    figures: dict[int, Figure] | None = None
    # The inputs of these figures may have changed, and must be compared with those of their last bake.
    dirty: set[int] = field(default_factory=set)
    # These figures have not been checked since an undo or a redo.
    undone: set[int] = field(default_factory=set)
    # The session ids of all the props that figures have moved.
    moved_props: set[int] = field(default_factory=set)
    # The scene and its timing at the last update.
    scene: Any = None
    # When the last bake ended, and how long it took.
    bake_end: float = 0.0
    bake_seconds: float = 0.0


_session = _Session()
_pause_depth = 0


@contextmanager
def paused() -> Iterator[None]:
    """Suspends automatic baking, for work whose intermediate states must not be baked. Changes are still noted."""
    global _pause_depth
    _pause_depth += 1
    try:
        yield
    finally:
        _pause_depth -= 1


def directed_roots(context: Context) -> list[Object]:
    """Returns the roots of the scene's directed figures, including linked ones."""
    return [figure.root for figure in _figures(context).values()] if _session.is_needed else []


def missing_input(root: Object) -> str:
    tracker = _session.trackers.get(root.session_uid)
    return tracker.state.missing_input if tracker else ""


def perform(context: Context, chosen: Sequence[Figure], skips_missing: bool = False) -> None:
    """Bakes these figures now, whether or not anything has changed. The caller must be inside an undo step."""
    with paused():
        targets.release_deleted((figure.root for figure in chosen), Visibility(context))
        context.view_layer.update()
        _session.is_needed, _session.figures = True, None
        for figure in chosen:
            # The bake reports the error. Props get their tracks before the set is read.
            with suppress(HumanGLError):
                if beat_baking.rows_of(figure.root) and (skips_missing or not missing_input(figure.root)):
                    beat_baking.prepare(figure)
        scheduler = _new_scheduler(context, chosen)
        # Blender does not report changes to objects that it does not evaluate.
        shape_cache.forget_objects(scheduler.casting.scene_set.visibility.unevaluated)
        readings = [InputReading(scheduler, figure) for figure in chosen]
        roots = {figure.root for figure in chosen}
        trackers = [_session.trackers.get(each.root.session_uid) or Tracker(each) for each in readings]
        for figure in chosen if len(chosen) > 1 else ():
            scheduler.rehearse(figure.root)
        for tracker, reading in zip(trackers, readings):
            tracker.bake(reading, in_undo_step=True, skips_missing=skips_missing, together=roots)
            _store_tracker(tracker, reading)
            _session.undone.discard(reading.root.session_uid)
        _follow_changes(scheduler, chosen, in_undo_step=True)
        _redraw_timelines(context)
        undo_history.limit_memory(tracker.history for tracker in _session.trackers.values())


def bake_pending_edits(context: Context, in_undo_step: bool = False) -> None:
    """Bakes for any edits that are waiting. It updates the scene first, so no update handler may call it."""
    if _session.is_needed and not _pause_depth:
        with paused():
            context.view_layer.update()
        _update_dirty_figures(context, in_undo_step)


def after_property_edit(owner: Any, context: Context) -> None:
    """The update callback of the directing properties. Blender stores a button's undo step after this has run."""
    root = owner.id_data
    if (
        _pause_depth
        or not (data(root).auto_perform and is_trackable(root))
        or versioning.format_of(root) != versioning.FORMAT
    ):
        return
    figure = _figures(context).get(root.session_uid) or figures.figure_of(root)
    if root.session_uid not in _session.trackers or not all(map(beat_strips.can_rewrite, figure.joints.values())):
        perform(context, [figure])
        return
    _session.dirty.add(root.session_uid)
    if not _defer_if_busy(context):
        bake_pending_edits(context)


def after_link_edit(row: Any, context: Context) -> None:
    """The update callback of a row's kind and target. They may add a partner's row, or a prop's track."""
    root = row.id_data
    if _pause_depth or not is_trackable(root) or versioning.format_of(root) != versioning.FORMAT:
        return
    with paused():
        partners = partner_rows.relink(context.scene, row)
    if partners or row.kind in (*PROP_KINDS, "SIT") or _session.moved_props:
        perform(context, figures.figures_of(each for each in (root, *partners) if data(each).auto_perform))
    else:
        after_property_edit(row, context)


def after_auto_perform_change(owner: Any, context: Context) -> None:
    """Catches up when `auto_perform` is turned on. The missed edits may be from before the file was opened."""
    root = owner.id_data
    if _pause_depth or not (owner.auto_perform and is_trackable(root)) or versioning.refusal(root):
        return
    _session.dirty.add(root.session_uid)
    bake_pending_edits(context, in_undo_step=True)
    tracker = _session.trackers.get(root.session_uid)
    if not tracker or (tracker.may_be_behind and owner.performed not in ("", tracker.state.inputs.digest())):
        perform(context, [figures.figure_of(root)])
    _session.trackers[root.session_uid].may_be_behind = False
    # Its partners may have been waiting for it.
    group = [root, *_new_scheduler(context).casting.partners_of(root)]
    if (
        group[1:]
        and all(data(each).auto_perform for each in group)
        and any(data(each).direction_error for each in group)
    ):
        perform(context, figures.figures_of(group))


def after_update(update: Update) -> None:
    _session.is_needed = _session.is_needed or any(map(beat_baking.is_directed, update.added))
    if not _session.is_needed:
        return
    context = bpy.context
    scene = context.scene.session_uid, bake_record.timing_of(context.scene), context.scene.frame_end
    if update.is_structural or scene != _session.scene:
        _session.figures, _session.scene = None, scene
        _session.dirty.update(_session.trackers, (obj.session_uid for obj in update.added))
    else:
        _session.dirty |= update_filter.concerned(context, update, _session.watches)
        # A linked figure has no tracker, and needs one as soon as it is made local.
        untracked = (_session.figures or {}).keys() - _session.trackers.keys()
        _session.dirty |= untracked if not update.is_playback else set()
    if update.is_after_undo:
        _session.undone.update(_session.trackers)
    if _pause_depth or not (_session.dirty or _session.figures is None):
        return
    # After an undo, restore the motion at once. That is quick, and must finish before the next undo.
    if (update.is_after_undo and not bpy.app.is_job_running("RENDER")) or not _defer_if_busy(context):
        _update_dirty_figures(context, in_undo_step=False)


def after_load() -> None:
    _session.is_needed = any(obj.type == "EMPTY" and beat_baking.is_directed(obj) for obj in bpy.data.objects)
    bake_pending_edits(bpy.context)


def before_save() -> None:
    """Bakes for any waiting edits, even in Edit Mode, so that the saved motion matches the saved scene."""
    if _session.dirty and not _pause_depth:
        with paused():
            bpy.context.view_layer.update()
        _update_dirty_figures(bpy.context, in_undo_step=False, waits_for_mode=False)
    for root in filter(is_trackable, directed_roots(bpy.context)):
        bake_record.update_names(root)


def forget_objects() -> None:
    _session.figures = None


def forget() -> None:
    global _session
    _session = _Session()
    if bpy.app.timers.is_registered(_on_debounce_timer):
        bpy.app.timers.unregister(_on_debounce_timer)


def _figures(context: Context) -> dict[int, Figure]:
    if _session.figures is None:
        roots = [obj for obj in context.scene.objects if obj.type == "EMPTY" and beat_baking.is_directed(obj)]
        _session.figures = {figure.root.session_uid: figure for figure in figures.figures_of(roots)}
        _session.dirty.update(_session.figures)
    return _session.figures


def _update_dirty_figures(context: Context, in_undo_step: bool, waits_for_mode: bool = True) -> None:
    if waits_for_mode and context.mode not in BAKING_MODES:
        return
    start, listed = perf_counter(), _figures(context)
    due, _session.dirty, scheduler = _session.dirty & listed.keys(), set(), _new_scheduler(context)
    with paused():
        changed = _update_figures(scheduler, [figure for uid, figure in listed.items() if uid in due], in_undo_step)
        _follow_changes(scheduler, changed, in_undo_step)
    if changed:
        undo_history.limit_memory(tracker.history for tracker in _session.trackers.values())
        _session.bake_end, _session.bake_seconds = perf_counter(), perf_counter() - start
        _redraw_timelines(context)


def _new_scheduler(context: Context, chosen: Sequence[Figure] = ()) -> Scheduler:
    current = (figure for figure in _figures(context).values() if not versioning.refusal(figure.root))
    return Scheduler(Casting(SceneSet(context), [*current, *chosen]))


def _follow_changes(scheduler: Scheduler, changed: Sequence[Figure], in_undo_step: bool) -> None:
    """Updates the figures that depend on the changed ones, and then puts back the props that nobody moves."""
    casting, listed = scheduler.casting, _figures(scheduler.casting.scene_set.context)
    for _ in range(MAX_ROUNDS if len(listed) + len(changed) > 1 else 0):
        if not changed:
            break
        joints = {joint.session_uid for figure in changed for joint in figure.joints.values()}
        roots = {figure.root.session_uid for figure in changed}
        watches = {uid: watch.other_datablocks for uid, watch in _session.watches.items() if uid in listed}
        aiming = {uid for uid, watched in watches.items() if not watched.isdisjoint(joints)}
        scheduler.forget(listed[uid].root for uid in aiming)
        due = aiming | {uid for uid, watched in watches.items() if not watched.isdisjoint(roots - {uid})}
        due.update(member.session_uid for figure in changed for member in casting.cast_of(figure.root) - {figure.root})
        changed = _update_figures(scheduler, [figure for uid, figure in listed.items() if uid in due], in_undo_step)
    if _session.moved_props:
        unused_props.put_back(casting.scene_set, _session.moved_props, in_undo_step)


def _update_figures(scheduler: Scheduler, due: Sequence[Figure], in_undo_step: bool) -> list[Figure]:
    """Returns the figures whose motion may have changed. All sketches come first, because they decide who is near."""
    readings = [InputReading(scheduler, figure) for figure in due]
    for reading in readings if len(scheduler.casting.figures) > 1 else ():
        tracker = _session.trackers.get(reading.root.session_uid)
        is_followed = reading.root in scheduler.casting.figures and data(reading.root).auto_perform
        if (
            tracker
            and is_followed
            and not tracker.recall_sketch(reading)
            and not reading.missing_input(tracker.state.record)
        ):
            scheduler.rehearse(reading.root)
    return [reading.figure for reading in readings if _update_figure(reading, in_undo_step)]


def _update_figure(reading: InputReading, in_undo_step: bool) -> bool:
    """Brings one figure up to date with its inputs. Returns whether its motion may have changed."""
    root, uid = reading.root, reading.root.session_uid
    is_undo, tracker = uid in _session.undone, _session.trackers.get(uid)
    _session.undone.discard(uid)
    if not is_trackable(root) or versioning.refusal(root) or (tracker and not data(root).auto_perform):
        return False
    if tracker is None:
        tracker = Tracker(reading)
        has_changed = data(root).auto_perform and _is_moved_copy(reading)
        if has_changed:
            tracker.bake(reading, in_undo_step)
    else:
        before = tracker.state
        has_changed = tracker.follow(reading, is_undo, in_undo_step)
        is_dragging = _is_modal_running(reading.scene_set.context)
        if tracker.state is not before and not is_undo:
            tracker.state.is_mid_drag = is_dragging and tracker.history.is_newest(tracker.state)
        tracker.state.is_mid_drag &= is_dragging
    _store_tracker(tracker, reading)
    return has_changed


def _is_moved_copy(reading: InputReading) -> bool:
    """Returns whether the figure is a copy that was moved or edited, so that its copied keys are out of date."""
    is_copy = any(map(copied_joints.is_copy, reading.figure.joints.values()))
    return is_copy and all(each.state.inputs.direction != reading.direction for each in _session.trackers.values())


def _store_tracker(tracker: Tracker, reading: InputReading) -> None:
    _session.trackers[reading.root.session_uid] = tracker
    _session.watches[reading.root.session_uid] = Watch.of_figure(reading, tracker.state)
    _session.moved_props.update(tracker.state.prop_keys)


def _defer_if_busy(context: Context) -> bool:
    """Returns True, and starts a timer for the bake, during playback, a render, or a drag with slow bakes."""
    is_waiting = bpy.app.timers.is_registered(_on_debounce_timer)
    is_dragging = is_waiting or perf_counter() - _session.bake_end < DEBOUNCE_TIME or _is_modal_running(context)
    if bpy.app.background or not (_is_playing(context) or (is_dragging and _session.bake_seconds > MAX_LIVE_BAKE_TIME)):
        return False
    if is_waiting:
        bpy.app.timers.unregister(_on_debounce_timer)
    bpy.app.timers.register(_on_debounce_timer, first_interval=DEBOUNCE_TIME)
    return True


def _redraw_timelines(context: Context) -> None:
    """Blender does not know that the Timeline shows the beats."""
    for area in (area for window in context.window_manager.windows for area in window.screen.areas):
        if area.type == "DOPESHEET_EDITOR":
            area.tag_redraw()


def _is_modal_running(context: Context) -> bool:
    running = (operator for window in context.window_manager.windows for operator in window.modal_operators)
    return any(operator.bl_idname.startswith(("TRANSFORM_OT", "HUMANGL_OT")) for operator in running)


def _is_playing(context: Context) -> bool:
    screens = (window.screen for window in context.window_manager.windows)
    return bpy.app.is_job_running("RENDER") or any(screen.is_animation_playing for screen in screens)


def _on_debounce_timer() -> float | None:
    if _is_playing(bpy.context):
        return DEBOUNCE_TIME
    bake_pending_edits(bpy.context)
    return None
