"""The motion of a Clip beat, which is kept until its file or its armature changes."""

from collections.abc import Callable, Hashable
from pathlib import Path

import bpy
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.rigs import actor_motion, bvh, matching
from ...core.rigs.actor_motion import ActorMotion
from ...core.rigs.capture import Capture
from ..animation import animating, keys
from ..rigs import captures
from . import fingerprints

MOST_KEPT = 32
_kept: dict[Hashable, ActorMotion] = {}


def from_file(context: Context, filepath: str) -> ActorMotion:
    path = Path(bpy.path.abspath(filepath))
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise HumanGLError(f'The file "{filepath}" is missing') from None
    return _motion(context, (path, status.st_mtime_ns, status.st_size), lambda: bvh.read(path)[0])


def from_armature(context: Context, armature: Object) -> ActorMotion:
    source = armature.session_uid, fingerprints.of_target(armature)
    return _motion(context, source, lambda: captures.record(context, armature, lambda _share: None))


def _motion(context: Context, source: Hashable, read: Callable[[], Capture]) -> ActorMotion:
    fps = keys.frame_rate(context.scene)
    motion = _kept.pop((source, fps), None)
    if motion is None:
        capture = read()
        animating.require_size(actor_motion.frame_count(capture, fps), 1)
        motion = actor_motion.analyse(capture, matching.match(capture, {}), fps)
    _kept[source, fps] = motion
    if len(_kept) > MOST_KEPT:
        del _kept[next(iter(_kept))]
    return motion
