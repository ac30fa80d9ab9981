"""Steps through frames and leaves the scene as it was."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import ceil, floor
from typing import Any

from bpy.types import Context, Object, Scene

from ..bulk_access import NEUTRAL
from ..figure import figures
from . import actions

# An object or bone, one of its channels, and that channel's values.
Saved = list[tuple[Any, str, Any]]


@contextmanager
def preserved(context: Context) -> Iterator[None]:
    """A change of frame throws away whatever has been posed but not keyed, so that is put back too."""
    scene = context.scene
    frame, subframe, ends = scene.frame_current, scene.frame_subframe, (scene.frame_start, scene.frame_end)
    saved, stretch = _animated_channels(scene), scene.render.frame_map_new
    try:
        # With Time Stretching, a frame of the scene would not be the frame of its keys.
        scene.render.frame_map_new = scene.render.frame_map_old
        yield
    finally:
        scene.render.frame_map_new = stretch
        if (scene.frame_start, scene.frame_end) != ends:
            scene.frame_start, scene.frame_end = ends
        scene.frame_set(frame, subframe=subframe)
        _restore(context, saved)


def keep_unkeyed_poses(context: Context) -> None:
    """Blender plays the keys of a new copy once, over whatever pose it was copied in."""
    saved = _animated_channels(context.scene)
    context.view_layer.update()
    _restore(context, saved)


def animated_frames(scene: Scene, objects: Iterable[Object]) -> range:
    """The frames over which these objects, their parents or their constraints' targets move."""
    ends: list[float] = []
    queue, seen = list(objects), set()
    for obj in queue:
        if obj in seen:
            continue
        seen.add(obj)
        holders: list[Any] = [obj, *(obj.pose.bones if obj.pose else ())]
        targets = (getattr(constraint, "target", None) for holder in holders for constraint in holder.constraints)
        queue.extend([*figures.ancestors(obj), *filter(None, targets)])
        ends += [end for keyed in actions.keyed_ranges(obj) for end in keyed]
        has_drivers = obj.animation_data and len(obj.animation_data.drivers)
        if has_drivers or any(len(curve.modifiers) for curve in actions.curves_of(obj)):
            ends += [scene.frame_start, scene.frame_end]
    return range(floor(min(ends) + 1e-3), ceil(max(ends) - 1e-3) + 1) if ends else range(0)


def _animated_channels(scene: Scene) -> Saved:
    animated = [obj for obj in scene.objects if obj.animation_data and obj.is_editable]
    owners: list[Any] = [*animated, *(bone for obj in animated if obj.pose for bone in obj.pose.bones)]
    return [(owner, name, getattr(owner, name)[:]) for owner in owners for name in NEUTRAL if hasattr(owner, name)]


def _restore(context: Context, saved: Saved) -> None:
    for owner, name, values in saved:
        if getattr(owner, name)[:] != values:
            setattr(owner, name, values)
    context.view_layer.update()
