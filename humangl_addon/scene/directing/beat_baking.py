"""Bakes a figure's beats and gestures. If one cannot be done, its row says why and the last good motion stays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from bpy.types import Object, Scene

from ...core.actions.schedule import direct
from ...core.actions.script import BeatError
from ...core.anim.pose import Pose
from ...core.errors import HumanGLError
from ...core.locomotion.performer import Performer
from ...core.locomotion.stage import Stage
from ...core.locomotion.variation import Variation
from ..animation import actions, timeline
from ..figure import figures
from ..figure.figures import Figure, data
from ..figure.motion_seeds import UNSET
from ..keying import beat_strips
from ..pose import bake_checks
from . import crowd_animation, moving_obstacles, taken_places, trail
from .bake_record import BakeRecord
from .beat_reading import BeatReader
from .figure_ground import FigureGround

Read = TypeVar("Read")
# This is the last frame of a new scene in Blender.
DEFAULT_SCENE_END = 250
# After its beats, a figure idles until the scene ends, within these limits.
MIN_IDLE_TIME = 1  # seconds
MAX_IDLE_TIME = 120  # seconds
# A figure is directed if any of these properties of its root is not empty.
DIRECTING_PROPERTIES = ("beats", "gestures", "crowd_part", "trail")


def is_directed(obj: Object) -> bool:
    return figures.role(obj) == figures.ROOT and any(getattr(data(obj), name) for name in DIRECTING_PROPERTIES)


def rows_of(root: Object) -> list[Any]:
    return [*data(root).beats, *data(root).gestures]


def last_frame(root: Object) -> int:
    """Returns the last frame of the beats and gestures, without the idling after them."""
    return int(max([data(root).start_frame, *(row.frame_end for row in rows_of(root))]))


def idles_too_briefly(figure: Figure, scene: Scene) -> bool:
    """Returns whether the scene outlasts the figure's keys, and a new bake would make them longer.

    A performance from file format 2 had no idling, and is left as it is.
    """
    strips_found = filter(None, map(beat_strips.strip_of, figure.joints.values()))
    if (strip := next(strips_found, None)) is None or data(figure.root).motion_seed == UNSET:
        return False
    return bool(strip.frame_end < min(scene.frame_end, _idle_end(figure, scene, last_frame(figure.root))))


def warnings_of(root: Object) -> list[str]:
    rows = enumerate(data(root).beats, 1)
    return [f"Beat {number}, {row.kind.title()}: {row.warning}" for number, row in rows if row.warning]


def perform(ground: FigureGround, figure: Figure, last_record: BakeRecord, in_undo_step: bool) -> BakeRecord:
    """Bakes the figure and returns the new record. Any error is stored in the root's `direction_error`.

    Outside an undo step, the figure's strips must exist already.
    """
    root, reader = figure.root, None
    clear_errors(root)
    for row in rows_of(root):
        row.warning = ""
    try:
        if not (rows_of(root) or data(root).crowd_part):
            _remove_performance(figure, in_undo_step)
            return last_record
        poser = bake_checks.require_directable(figure)
        # This comes first, so that a beat which fails now can be baked automatically once it is corrected.
        if in_undo_step:
            beat_strips.prepare(figure)
        reader = BeatReader(ground, poser)
        _bake(reader, ground)
        record = BakeRecord.of_bake(reader.context.scene, reader.world)
    except HumanGLError as error:
        data(root).direction_error = str(error)
        # The last good motion stays, so the record keeps the objects and the libraries that it depends on.
        record = replace(last_record, searched_space=reader.world.searched_space()) if reader else last_record
    record.store(root)
    return record


def clear_errors(root: Object) -> None:
    data(root).direction_error = data(root).dead_end = ""
    for row in rows_of(root):
        row.error = ""


def clear(chosen: Sequence[Figure]) -> None:
    """Removes the figures' beats, gestures and strips. The marks belong to the user, so they stay."""
    beat_strips.remove(joint for figure in chosen for joint in figure.joints.values())
    for figure in chosen:
        _clear_root(figure.root)


def _bake(reader: BeatReader, ground: FigureGround) -> None:
    poser, scene, seeds = reader.poser, reader.context.scene, ground.scene_set.motion_seeds
    stored = data(poser.figure.root)
    beats = [_read(reader.beat, row, f"Beat {number}") for number, row in enumerate(stored.beats, 1)]
    gestures = [_read(reader.gesture, row, f"Gesture {number}") for number, row in enumerate(stored.gestures, 1)]
    fps, first = timeline.frame_rate(scene), stored.start_frame
    earlier, lead_in = crowd_animation.split_at(poser, first, fps) if stored.crowd_part else (None, None)
    stage = Stage(Performer(poser.skeleton), reader.world, fps, Variation(seeds.seed_of(poser.figure.root)))

    def idle_frames(last: int) -> int:
        return int(_idle_end(poser.figure, scene, first + last) - first - last)

    try:
        performance = direct(stage, beats, gestures, lead_in, idle_frames)
    except BeatError as error:
        if error.way is not None:
            trail.store_dead_end(poser, error.way)
        raise _record_row_error(stored.beats[error.index], f"Beat {error.index + 1}", error) from None
    clip = Pose.joined([earlier, performance.clip]) if earlier else performance.clip
    keyed_from = first - (earlier.frame_count if earlier else 0)
    beat_strips.write(poser.figure, replace(clip, shift=clip.shift / poser.metres), keyed_from)
    for row, (start, end) in zip(stored.beats, performance.spans):
        row.frame_start, row.frame_end = first + start, first + end
    for number, warning in performance.warnings.items():
        stored.beats[number].warning = warning
    trail.store(poser, performance)
    taken_places.store(poser, performance)
    taken_places.warn_of_shared_places(ground.scene_set, poser.figure.root)
    moving_obstacles.warn_of_hits(
        ground, stage.performer, performance.clip, reader.to_root, reader.world.searched_space()
    )
    seeds.store()
    _extend_scene(scene, last_frame(poser.figure.root))


def _idle_end(figure: Figure, scene: Scene, last: int) -> int:
    """Returns the frame on which the idling after frame `last` ends. It ends before the user's own strips."""
    fps = timeline.frame_rate(scene)
    end = min(max(scene.frame_end, last + round(MIN_IDLE_TIME * fps)), last + round(MAX_IDLE_TIME * fps))
    for joint in figure.joints.values():
        for strip in actions.strips_of(joint):
            if strip != beat_strips.strip_of(joint) and strip.frame_end > last:
                end = min(end, max(int(strip.frame_start) - 1, last))
    return int(end)


def _read(read: Callable[[Any], Read], row: Any, title: str) -> Read:
    try:
        return read(row)
    except HumanGLError as error:
        raise _record_row_error(row, title, error) from None


def _record_row_error(row: Any, title: str, error: HumanGLError) -> HumanGLError:
    """Stores the error on its row, and returns a new error that also names the row."""
    row.error = str(error)
    return HumanGLError(f"{title}, {row.kind.title()}: {error}")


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
    for name in (*DIRECTING_PROPERTIES, "performed", "bake_record", "direction_error", "dead_end"):
        data(root).property_unset(name)


def _extend_scene(scene: Scene, last: int) -> None:
    """Extends the scene to the frame `last`, unless the user has chosen the scene's last frame."""
    if scene.is_editable and scene.frame_end < last and scene.frame_end in (DEFAULT_SCENE_END, data(scene).grown_end):
        scene.frame_end = data(scene).grown_end = last
