"""Loads the motion of a Clip beat, and caches it until its file or its armature changes."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.retarget import actor_motion, actor_splitting, bone_matching, bvh
from ...core.retarget.actor_motion import ActorMotion
from ...core.retarget.capture import Capture
from ..animation import timeline
from ..pose import bake_checks
from ..retarget import capture_to_figure
from .signatures import placement_digest

MAX_CACHED_CLIPS = 32


class CaptureClip(NamedTuple):
    motion: ActorMotion
    warnings: list[str]


# The least recently used clip comes first.
_cache: dict[Hashable, CaptureClip] = {}


def from_file(context: Context, filepath: str) -> CaptureClip:
    path = Path(bpy.path.abspath(filepath))
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise HumanGLError(f'The file "{filepath}" is missing: choose another file') from None
    frame_time = 1 / timeline.frame_rate(context.scene)
    return _clip(context, (path, status.st_mtime_ns, status.st_size), lambda: bvh.read(path, frame_time))


def from_armature(context: Context, armature: Object) -> CaptureClip:
    source = armature.session_uid, placement_digest(armature)
    return _clip(context, source, lambda: (capture_to_figure.record(context, armature, lambda _share: None), []))


def _clip(context: Context, source: Hashable, read: Callable[[], tuple[Capture, list[str]]]) -> CaptureClip:
    fps = timeline.frame_rate(context.scene)
    clip = _cache.pop((source, fps), None)
    if clip is None:
        capture, warnings = read()
        bake_checks.require_frame_budget(actor_motion.frame_count(capture, fps), 1)
        first, *others = actor_splitting.split(capture)
        rig_map = bone_matching.match(first, {})
        if others:
            warnings.append(f"The clip has {len(others) + 1} actors, and only the first is played")
        warnings += [f"{doubt}. Import the clip to correct that" for doubt in rig_map.doubts]
        clip = CaptureClip(actor_motion.analyse(first, rig_map, fps), warnings)
    _cache[source, fps] = clip
    if len(_cache) > MAX_CACHED_CLIPS:
        del _cache[next(iter(_cache))]
    return clip
