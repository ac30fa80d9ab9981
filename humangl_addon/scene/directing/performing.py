"""Bakes a figure's beats and gestures. If one cannot be done, its row says why and the last good motion stays."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import bpy
from bpy.types import Context, Object, Scene

from ...core.errors import HumanGLError
from ...core.motion.directing import direct
from ...core.motion.script import BeatError, Performance
from ...core.pose.pose import Pose
from ..animation import actions, animating, keys
from ..figure import figures
from ..figure.figures import Figure, data
from ..pose.posing import Poser
from . import crowd_part, fingerprints, strips, trail
from .reading import Reader

Read = TypeVar("Read")
FACTORY_END = 250
DIRECTIONS = ("beats", "gestures", "crowd_part", "trail")


def is_directed(obj: Object) -> bool:
    return figures.role(obj) == figures.ROOT and any(getattr(data(obj), name) for name in DIRECTIONS)


def rows_of(root: Object) -> list[Any]:
    return [*data(root).beats, *data(root).gestures]


def warnings_of(root: Object) -> list[str]:
    rows = enumerate(data(root).beats, 1)
    return [f"Beat {number}, {row.kind.title()}: {row.warning}" for number, row in rows if row.warning]


def perform(context: Context, figure: Figure) -> str:
    """Returns what is wrong, if anything is."""
    stored, rows = data(figure.root), rows_of(figure.root)
    for row in rows:
        row.error = row.warning = ""
    problem = ""
    try:
        if rows or stored.crowd_part:
            _bake(context, animating.directable(figure))
        else:
            _return_to_root(figure)
    except HumanGLError as error:
        problem = str(error)
    if rows or stored.crowd_part or problem:
        stored.direction_error, stored.performed = problem, fingerprints.of_figure(context, figure)
    return problem


def clear(figure: Figure) -> None:
    """The marks are the user's, and stay."""
    stored = data(figure.root)
    strips.remove(figure.joints.values())
    for name in (*DIRECTIONS, "performed", "direction_error"):
        stored.property_unset(name)


def release_deleted_targets(root: Object) -> None:
    """Our pointer would keep a deleted object in the file, unseen. Its name stays, for the error."""
    for row in rows_of(root):
        if (target := row.target) is None:
            continue
        name = target.name
        if not root.library and not target.library and not target.users_collection:
            row.target = None
            if not target.users:
                bpy.data.objects.remove(target)
        if row.target_name != name:
            row.target_name = name


def _bake(context: Context, poser: Poser) -> None:
    stored, reader = data(poser.figure.root), Reader(context, poser)
    beats = [_read(reader.beat, row, f"Beat {number}") for number, row in enumerate(stored.beats, 1)]
    gestures = [_read(reader.gesture, row, f"Gesture {number}") for number, row in enumerate(stored.gestures, 1)]
    fps, ground = keys.frame_rate(context.scene), reader.ground()
    first = stored.start_frame
    earlier, lead_in = crowd_part.split_at(poser, first, fps) if stored.crowd_part else (None, None)
    try:
        performance: Performance = direct(poser.skeleton, beats, gestures, ground, fps, lead_in)
    except BeatError as error:
        raise _blamed(stored.beats[error.index], f"Beat {error.index + 1}", error) from None
    clip = Pose.joined([earlier, performance.clip]) if earlier else performance.clip
    keyed_from = first - (earlier.frame_count if earlier else 0)
    strips.write(poser.figure, replace(clip, shift=clip.shift / poser.metres), keyed_from)
    for row, (start, end) in zip(stored.beats, performance.spans):
        row.frame_start, row.frame_end = first + start, first + end
    trail.store(poser, performance)
    _make_room(context.scene, keyed_from + clip.frame_count - 1)


def _read(read: Callable[[Any], Read], row: Any, title: str) -> Read:
    try:
        return read(row)
    except HumanGLError as error:
        raise _blamed(row, title, error) from None


def _blamed(row: Any, title: str, error: HumanGLError) -> HumanGLError:
    row.error = str(error)
    return HumanGLError(f"{title}, {row.kind.title()}: {error}")


def _return_to_root(figure: Figure) -> None:
    """It is left as it stood on the first frame."""
    animating.require_untweaked(figure)
    for joint in figure.joints.values():
        for curve in actions.curves_in(strips.strip_of(joint)):
            getattr(joint, curve.data_path)[curve.array_index] = curve.evaluate(data(figure.root).start_frame)
    clear(figure)


def _make_room(scene: Scene, last: int) -> None:
    """Unless the user has chosen the scene's last frame."""
    if scene.is_editable and scene.frame_end < last and scene.frame_end in (FACTORY_END, data(scene).grown_end):
        scene.frame_end = data(scene).grown_end = last
