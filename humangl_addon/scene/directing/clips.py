"""The motion of a Clip beat, which is kept until its file or its armature changes."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.rigs import actor_motion, actors, bvh, matching
from ...core.rigs.actor_motion import ActorMotion
from ...core.rigs.capture import Capture
from ..animation import animating, keys
from ..rigs import captures
from . import inputs

MOST_KEPT = 32


class Clip(NamedTuple):
    motion: ActorMotion
    warnings: list[str]


_kept: dict[Hashable, Clip] = {}


def from_file(context: Context, filepath: str) -> Clip:
    path = Path(bpy.path.abspath(filepath))
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise HumanGLError(f'The file "{filepath}" is missing') from None
    frame_time = 1 / keys.frame_rate(context.scene)
    return _clip(context, (path, status.st_mtime_ns, status.st_size), lambda: bvh.read(path, frame_time))


def from_armature(context: Context, armature: Object) -> Clip:
    source = armature.session_uid, inputs.target_digest(armature)
    return _clip(context, source, lambda: (captures.record(context, armature, lambda _share: None), []))


def _clip(context: Context, source: Hashable, read: Callable[[], tuple[Capture, list[str]]]) -> Clip:
    fps = keys.frame_rate(context.scene)
    clip = _kept.pop((source, fps), None)
    if clip is None:
        capture, warnings = read()
        animating.require_size(actor_motion.frame_count(capture, fps), 1)
        first, *others = actors.split(capture)
        rig_map = matching.match(first, {})
        if others:
            warnings.append(f"It has {len(others) + 1} actors, and the first is played")
        warnings += [f"{doubt}. Import it to correct that" for doubt in rig_map.doubts]
        clip = Clip(actor_motion.analyse(first, rig_map, fps), warnings)
    _kept[source, fps] = clip
    if len(_kept) > MOST_KEPT:
        del _kept[next(iter(_kept))]
    return clip
