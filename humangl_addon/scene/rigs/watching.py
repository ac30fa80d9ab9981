"""Reads where a figure's joints are on each frame, whatever moves them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.math import rotations as rot
from ...core.math.arrays import LocalMatrices, Signal, Table, WorldMatrices
from ...core.math.channels import QUATERNION, Channels, compose
from ..animation import actions, curves, timeline
from ..bulk_access import NEUTRAL, BulkAccess
from ..figure import figures
from ..figure.figures import Figure


def now(figure: Figure) -> dict[str, WorldMatrices]:
    """As one frame, with whatever is posed but not keyed."""
    return {name: world_now(figure.joints[name])[None] for name in figure.body.parts}


def world_now(obj: Object) -> WorldMatrices:
    """Blender does not keep up the matrix of a disabled object."""
    if figures.is_evaluated(obj) or obj.constraints:
        return np.array(obj.matrix_world, float)
    above = world_now(obj.parent) @ np.array(obj.matrix_parent_inverse) if obj.parent else np.eye(4)
    return np.asarray(above @ np.array(obj.matrix_basis))


def over(
    context: Context, figure: Figure, frames: range, progress: Callable[[float], None]
) -> tuple[WorldMatrices, dict[str, WorldMatrices]]:
    """The root on the first frame, and each joint on all. Plain keys are read many times as fast as they play."""
    chain = [*list(figures.ancestors(figure.root))[::-1], figure.root]
    joints = [figure.joints[name] for name in figure.body.parts]
    played = {obj: _plain_curves(obj) for obj in chain + joints}
    if None in played.values():
        worlds = np.empty((len(frames), 1 + len(joints), 4, 4))
        with timeline.playback(context, [figure.root, *joints]) as play:
            for number, frame in enumerate(frames):
                worlds[number] = BulkAccess(play(frame)).matrices("matrix_world")
                progress(number / len(frames))
        return worlds[0, 0], dict(zip(figure.body.parts, worlds.swapaxes(0, 1)[1:]))
    found: dict[Object, WorldMatrices] = {}
    channels, times = BulkAccess(list(played)).channels(), np.array(frames, float)
    for row, (obj, held) in enumerate(played.items()):
        local = _sampled(obj, channels[np.array([row])], held, times)
        if obj.parent and not obj.matrix_parent_inverse.is_identity:
            local = np.array(obj.matrix_parent_inverse) @ local
        found[obj] = found[obj.parent] @ local if obj.parent else local
    shape = (len(frames), 4, 4)
    return found[figure.root][0], {part: np.broadcast_to(found[j], shape) for part, j in zip(figure.body.parts, joints)}


def _plain_curves(obj: Object) -> Any:
    """The curves that alone move it from its parent, each at the scene's own time. None if there is more to it."""
    animation: Any = obj.animation_data
    if (
        obj.constraints
        or obj.rigid_body
        or (obj.parent and (obj.parent_type != "OBJECT" or obj.parent.type == "CURVE"))
    ):
        return None
    if not animation:
        return ()
    if animation.drivers or animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks):
        return None
    strips: list[Any] = actions.strips_of(obj)
    own = actions.curves_of(obj)
    if not strips:
        settings = animation.action_influence, animation.action_blend_type, animation.action_extrapolation
        return own if not own or settings == (1, "REPLACE", "HOLD") else None
    strip, held = strips[0], actions.curves_in(strips[0])
    ends = strip.action_frame_start, strip.action_frame_end
    is_plain = (
        (len(strips), len(own), animation.use_nla, strip.type) == (1, 0, True, "CLIP")
        and (strip.frame_start, strip.frame_end, strip.repeat) == (*ends, 1)
        and (strip.blend_type, strip.extrapolation, strip.blend_in, strip.blend_out) == ("REPLACE", "HOLD", 0, 0)
        and not (strip.mute or strip.use_reverse or strip.use_animated_influence or strip.use_animated_time)
        and not strip.modifiers
        and all(ends[0] <= c.range()[0] <= c.range()[1] <= ends[1] and _holds_its_ends(c) for c in held)
    )
    return held if is_plain else None


def _holds_its_ends(curve: Any) -> bool:
    return curve.extrapolation == "CONSTANT" and not curve.modifiers


def _sampled(obj: Object, channels: Channels, held: Any, frames: Signal) -> LocalMatrices:
    """`channels` is the object's one row. It gives one matrix if nothing is keyed."""
    keyed: dict[str, Table] = {}
    for curve in held:
        path = curve.data_path
        if path in NEUTRAL and not (curve.is_empty or curve.mute or (curve.group and curve.group.mute)):
            if path not in keyed:
                keyed[path] = np.tile(getattr(obj, path)[:], (len(frames), 1))
            is_still = len(curve.keyframe_points) == 1 and not curve.modifiers
            keyed[path][:, curve.array_index] = curves.sample(curve, frames[:1] if is_still else frames)
    if keyed.keys() - {"location", "rotation_quaternion"} or channels.rotation_mode[0] != QUATERNION:
        return replace(channels[np.zeros(len(frames) if keyed else 1, int)], **keyed).matrices()
    turns = keyed.get("rotation_quaternion", channels.own_rotation())
    places = keyed.get("location", channels.location) + channels.delta_location
    return compose(places, rot.multiply(channels.delta_rotation(), rot.unit(turns)), channels.scaling())
