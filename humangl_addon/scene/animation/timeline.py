"""Evaluates objects on other frames, and leaves the scene as it was."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import ceil, floor
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, Scene

from ...core.math.arrays import Table, WorldMatrices
from ..bulk_access import CHANNEL_DEFAULTS, BulkAccess, for_objects
from . import actions

# In frames. A key that is this close to a whole frame counts as being on it.
WHOLE_FRAME_TOLERANCE = 1e-3
# Each entry holds a list of objects, or the pose bones of one armature, with their values for each channel.
SavedChannels = list[tuple[list[Any], dict[str, Table]]]


@contextmanager
def frame_and_poses_kept(context: Context) -> Iterator[None]:
    """Restores the current frame and the frame range on exit, and also the unkeyed poses that a frame change loses."""
    scene = context.scene
    frame, subframe, frame_range = scene.frame_current, scene.frame_subframe, (scene.frame_start, scene.frame_end)
    saved, time_stretch = _animated_channels(scene), scene.render.frame_map_new
    try:
        # Time Stretching is turned off, so that scene frames are the same as the frames of the keys.
        scene.render.frame_map_new = scene.render.frame_map_old
        yield
    finally:
        scene.render.frame_map_new = time_stretch
        if (scene.frame_start, scene.frame_end) != frame_range:
            scene.frame_start, scene.frame_end = frame_range
        scene.frame_set(frame, subframe=subframe)
        _restore(context, saved)


@contextmanager
def unkeyed_poses_kept(context: Context) -> Iterator[None]:
    """Restores unkeyed poses on exit. Use it around code that makes Blender evaluate the current frame's keys again."""
    saved = _animated_channels(context.scene)
    try:
        yield
    finally:
        context.view_layer.update()
        _restore(context, saved)


@contextmanager
def scratch_scene(name: str, objects: Iterable[Object] = ()) -> Iterator[Scene]:
    """Yields a temporary scene that holds these objects."""
    scene = bpy.data.scenes.new(name)
    try:
        for obj in objects:
            scene.collection.objects.link(obj)
        yield scene
    finally:
        bpy.data.scenes.remove(scene)


@contextmanager
def playback(context: Context, objects: Sequence[Object]) -> Iterator[Callable[[int], list[Object]]]:
    """Yields a function that returns evaluated copies of the objects on a frame. They are valid until its next call.

    Where possible the objects play in a temporary scene, where Blender evaluates only them and their dependencies. No
    window shows that scene, so Blender writes nothing back to the original objects.
    """
    with ExitStack() as cleanup:
        if needs_scene(objects):
            scene, layer = context.scene, context.view_layer
            cleanup.enter_context(frame_and_poses_kept(context))
        else:
            scene = cleanup.enter_context(scratch_scene("Playback", dict.fromkeys(objects)))
            scene.render.fps, scene.render.fps_base = context.scene.render.fps, context.scene.render.fps_base
            layer = scene.view_layers[0]
        # Blender evaluates a disabled object only if an enabled one depends on it, so each gets a temporary child.
        disabled = [obj for obj in objects if obj.hide_viewport or actions.curves_for(obj, "hide_viewport")]
        followers = [bpy.data.objects.new("Follower", None) for _ in disabled]
        if followers:
            cleanup.callback(bpy.data.batch_remove, followers)
        for follower, obj in zip(followers, disabled):
            follower.parent = obj
            scene.collection.objects.link(follower)

        def play(frame: int) -> list[Object]:
            scene.frame_set(frame)
            depsgraph = layer.depsgraph
            return [obj.evaluated_get(depsgraph) for obj in objects]

        yield play


def played_matrices(context: Context, objects: Sequence[Object], frames: Sequence[int]) -> WorldMatrices:
    """Returns the objects' world matrices on these frames, with the shape (frames, objects, 4, 4)."""
    with playback(context, objects) as play:
        return np.array([[np.array(each.matrix_world) for each in play(frame)] for frame in frames])


def needs_scene(objects: Iterable[Object]) -> bool:
    """Returns whether `playback` must play the whole scene to evaluate these objects."""
    return any(map(_needs_its_scene, with_dependencies(objects)))


def keep_poses_of_new_copies(context: Context) -> None:
    """Call this after copying objects. Blender evaluates a new copy's keys once, which overwrites its unkeyed pose."""
    with unkeyed_poses_kept(context):
        pass


def animated_frames(scene: Scene, objects: Iterable[Object]) -> range:
    """Returns the frames over which these objects, or their dependencies, move."""
    ends: list[float] = []
    for obj in with_dependencies(objects):
        ends += [end for keyed in actions.keyed_ranges(obj) for end in keyed]
        has_drivers = obj.animation_data and len(obj.animation_data.drivers)
        if has_drivers or obj.rigid_body or any(len(curve.modifiers) for curve in actions.curves_of(obj)):
            ends += [scene.frame_start, scene.frame_end]
    if not ends:
        return range(0)
    return range(floor(min(ends) + WHOLE_FRAME_TOLERANCE), ceil(max(ends) - WHOLE_FRAME_TOLERANCE) + 1)


def with_dependencies(objects: Iterable[Object]) -> Iterator[Object]:
    """Yields the objects, and all the objects that they depend on through parents, constraints and drivers."""
    queue, seen = list(objects), set()
    for obj in queue:
        if not isinstance(obj, Object) or obj in seen:
            continue
        seen.add(obj)
        yield obj
        constraint_owners: list[Any] = [obj, *(obj.pose.bones if obj.pose else ())]
        for constraint in (constraint for owner in constraint_owners for constraint in owner.constraints):
            queue += [getattr(each, "target", None) for each in (constraint, *getattr(constraint, "targets", ()))]
            queue.append(getattr(constraint, "pole_target", None))
        queue += [obj.parent, *(target.id for variable in _driver_variables(obj) for target in variable.targets)]


def _driver_variables(obj: Object) -> list[Any]:
    animations = (getattr(block, "animation_data", None) for block in (obj, obj.data))
    return [
        each for animation in animations if animation for curve in animation.drivers for each in curve.driver.variables
    ]


def _needs_its_scene(obj: Object) -> bool:
    """Rigid bodies are simulated by their scene, and a driver can read the scene's frame or properties."""
    return bool(obj.rigid_body) or any(
        variable.type == "CONTEXT_PROP" or isinstance(variable.targets[0].id, Scene)
        for variable in _driver_variables(obj)
    )


def _animated_channels(scene: Scene) -> SavedChannels:
    animated = [obj for obj in scene.objects if obj.animation_data and obj.is_editable]
    groups: list[Any] = [animated, *(list(obj.pose.bones) for obj in animated if obj.pose)]
    return [(owners, _channels_of(owners)) for owners in groups if owners]


def _channels_of(owners: list[Any]) -> dict[str, Table]:
    access = for_objects(owners) if isinstance(owners[0], Object) else BulkAccess(owners)
    return {
        name: access.read(name, len(neutral)) for name, neutral in CHANNEL_DEFAULTS.items() if hasattr(owners[0], name)
    }


def _restore(context: Context, saved: SavedChannels) -> None:
    for owners, before in saved:
        for name, values in _channels_of(owners).items():
            for row in np.flatnonzero((values != before[name]).any(1)):
                setattr(owners[row], name, before[name][row].tolist())
    context.view_layer.update()


def frame_rate(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base
