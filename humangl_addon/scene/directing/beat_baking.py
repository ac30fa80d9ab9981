"""Bakes a figure's beats and gestures. If one cannot be done, its row says why and the last good motion stays."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bpy.types import Object, Scene

from ...core.actions.script import PROP_KINDS, BeatError, Performance
from ...core.actions.shot import Shot
from ...core.anim.pose import Pose
from ...core.errors import HumanGLError
from ..animation import actions
from ..figure import figures
from ..figure.figures import Figure, data
from ..keying import beat_strips
from ..pose import bake_checks
from . import beat_anchors, idling, moving_obstacles, prop_tracks, row_links, scheduling, trail
from .bake_record import BakeRecord
from .scheduling import RowError, Scheduler

# This is the last frame of a new scene in Blender.
DEFAULT_SCENE_END = 250
# A figure is directed if any of these properties of its root is not empty.
DIRECTING_PROPERTIES = ("beats", "gestures", "crowd_part", "trail")


def is_directed(obj: Object) -> bool:
    return figures.role(obj) == figures.ROOT and any(getattr(data(obj), name) for name in DIRECTING_PROPERTIES)


def rows_of(root: Object) -> list[Any]:
    return [*data(root).beats, *data(root).gestures]


def warnings_of(root: Object) -> list[str]:
    rows = enumerate(data(root).beats, 1)
    return [f"Beat {number}, {row_links.kind_name(row)}: {row.warning}" for number, row in rows if row.warning]


def perform(scheduler: Scheduler, figure: Figure, last_record: BakeRecord, in_undo_step: bool) -> BakeRecord:
    """Bakes the figure and returns the new record. Any error is stored in the root's `direction_error`.

    Outside an undo step, the strips of the figure and of its props must exist already.
    """
    root = figure.root
    clear_errors(root)
    for row in rows_of(root):
        row.warning = ""
    try:
        if not (rows_of(root) or data(root).crowd_part):
            _remove_performance(figure, in_undo_step)
            return replace(last_record, props=[])
        if in_undo_step:
            prepare(figure)
        record = _bake(scheduler, figure, in_undo_step)
    except HumanGLError as error:
        if isinstance(error, RowError):
            error.row.error = error.cause
        data(root).direction_error = str(error)
        # The last good motion stays, so the record keeps the objects and the libraries that it depends on.
        has_looked = root in scheduler.readers
        record = (
            replace(last_record, searched_space=record_of(scheduler, root).searched_space)
            if has_looked
            else last_record
        )
    record.store(root)
    return record


def prepare(figure: Figure) -> None:
    """Makes the strips. This comes first, so that a failed beat can be baked automatically once it is corrected."""
    bake_checks.require_directable(figure)
    beat_strips.prepare(figure)
    for row in data(figure.root).beats:
        if row.kind in PROP_KINDS and row.target and not prop_tracks.conflict_of(row.target):
            prop_tracks.require_track(row.target, in_undo_step=True)


def keep_clear_motion(scheduler: Scheduler, figure: Figure, last_record: BakeRecord) -> BakeRecord | None:
    """Call this when only the figures nearby have changed. If they make no difference, the keys stay.

    It returns the new record in that case, and otherwise None.
    """
    root = figure.root
    if last_record.gives_way or data(root).direction_error:
        return None
    with suppress(HumanGLError):
        scheduler.read(root)
        if not _meets_others(scheduler, root, scheduler.shot_of(root)):
            record = last_record.widened(record_of(scheduler, root), scheduler.casting.scene)
            data(root).sketch = scheduler.casting.sketch_of(root)
            record.store(root)
            return record
    return None


def record_of(scheduler: Scheduler, root: Object) -> BakeRecord:
    """A figure depends on whatever the others in its cast have looked at."""
    worlds = [scheduler.readers[each].world for each in scheduler.casting.cast_of(root) if each in scheduler.readers]
    return BakeRecord.of_bake(scheduler.casting.scene, worlds)


def clear_errors(root: Object) -> None:
    data(root).direction_error = data(root).dead_end = ""
    for row in rows_of(root):
        row.error = ""


def clear(chosen: Sequence[Figure]) -> None:
    """Removes the figures' beats, gestures and strips. The marks belong to the user, so they stay."""
    beat_strips.remove(joint for figure in chosen for joint in figure.joints.values())
    for figure in chosen:
        _clear_root(figure.root)


def _bake(scheduler: Scheduler, figure: Figure, in_undo_step: bool) -> BakeRecord:
    root, casting, stored = figure.root, scheduler.casting, data(figure.root)
    actor, reader, earlier = scheduler.read(root)
    poser, shot, first = reader.poser, scheduler.shot_of(root), actor.first_frame
    # This comes before any clip is made, so that all the figures idle until the last one has finished.
    _extend_scene(
        casting.scene, max((part.frame for part in shot.ensemble.parts.values() if not part.error), default=0)
    )
    try:
        performance = shot.performance_of(actor.name)
    except BeatError as error:
        if error.way is not None:
            trail.store_dead_end(poser, error.way)
        raise RowError(stored.beats[error.index], error) from None
    except RowError as error:
        if error.row.id_data == root:
            raise
        raise HumanGLError(f'"{error.row.id_data.name}" cannot be baked: correct it first') from None
    moved = _write_props(scheduler, root, performance, in_undo_step)
    clip = Pose.joined([earlier, performance.clip]) if earlier else performance.clip
    beat_strips.write(
        figure, replace(clip, shift=clip.shift / poser.metres), first - (earlier.frame_count if earlier else 0)
    )
    beat_anchors.store_spans(figure, shot.spans[actor.name])
    for row in (each for each in stored.gestures if each.kind == "LISTEN"):
        row.frame_start, row.frame_end = scheduling.gesture_span(row, shot.spans)
    for number, row in enumerate(stored.beats):
        row.warning = ". ".join(filter(None, (reader.warnings.get(row), performance.warnings.get(number))))
    trail.store(poser, performance)
    stored.sketch = casting.sketch_of(root)
    moving_obstacles.warn_of_hits(
        reader.ground, actor.stage.performer, performance.clip, reader.to_root, reader.world.searched_space()
    )
    casting.scene_set.motion_seeds.store(root)
    _extend_scene(casting.scene, idling.last_frame(root))
    return record_of(scheduler, root).with_motion(moved, _meets_others(scheduler, root, shot))


def _write_props(scheduler: Scheduler, root: Object, performance: Performance, in_undo_step: bool) -> list[Object]:
    """Keys the props that the figure moves, and returns them."""
    readers = (scheduler.readers[each] for each in scheduler.casting.needed_by(root) if each in scheduler.readers)
    moved = {
        obj: performance.props[prop.name]
        for reader in readers
        for obj, prop in reader.props.items()
        if prop.name in performance.props
    }
    for obj in moved:
        prop_tracks.require_track(obj, in_undo_step)
    for obj, track in moved.items():
        prop_tracks.write(obj, track, scheduler.casting.metres_per_unit)
    # A chair that nobody draws out any more goes back.
    motions = scheduler.shot_of(root).ensemble.props
    still = (obj for obj, prop in scheduler.readers[root].props.items() if not motions[prop.name].phases)
    prop_tracks.put_back(filter(beat_strips.action_of, still), removes_tracks=False)
    return list(moved)


def _meets_others(scheduler: Scheduler, root: Object, shot: Shot) -> bool:
    """Returns whether figures nearby affect this one, or one that it needs."""
    return shot.differs_from(scheduler.rehearse(root))


def _remove_performance(figure: Figure, in_undo_step: bool) -> None:
    """Leaves the figure in the pose of its first frame. Outside an undo step, its strips are only emptied."""
    bake_checks.require_no_nla_tweak(figure)
    first = data(figure.root).start_frame
    for joint in figure.joints.values():
        for curve in actions.curves_in(beat_strips.strip_of(joint)):
            getattr(joint, curve.data_path)[curve.array_index] = curve.evaluate(first)
        if not in_undo_step:
            beat_strips.replace_keys(joint, {}, (first, first + 1))
    if in_undo_step:
        beat_strips.remove(figure.joints.values())
    _clear_root(figure.root)


def _clear_root(root: Object) -> None:
    for name in (*DIRECTING_PROPERTIES, "performed", "bake_record", "direction_error", "dead_end", "sketch"):
        data(root).property_unset(name)


def _extend_scene(scene: Scene, last: int) -> None:
    """Extends the scene to the frame `last`, unless the user has chosen the scene's last frame."""
    if scene.is_editable and scene.frame_end < last and scene.frame_end in (DEFAULT_SCENE_END, data(scene).grown_end):
        scene.frame_end = data(scene).grown_end = last
