"""Samples the world transforms of a figure's joints on each frame, whatever animates them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Context, Object

from ...core.math import rotations as rot
from ...core.math.arrays import Bases, LocalRotations, LocalVectors, Scales, Signal, Table, WorldMatrices
from ...core.math.channels import QUATERNION, Channels, compose
from ...core.retarget.figure_motion import JointSamples, rotations_of
from ..animation import actions, keyframes, timeline
from ..bulk_access import CHANNEL_DEFAULTS, BulkAccess
from ..figure import figures
from ..figure.figures import Figure

SCALE_TOLERANCE = 1e-5  # difference between the axes of a scale that still counts as uniform


def sample_current(figure: Figure) -> JointSamples:
    """Samples the present pose as one frame, including changes that are not keyed."""
    return JointSamples.of({name: current_world_matrix(figure.joints[name])[None] for name in figure.body.parts})


def current_world_matrix(obj: Object) -> WorldMatrices:
    """Returns the object's world matrix. Blender does not update that of a disabled object, so it is computed here."""
    if figures.is_evaluated(obj) or obj.constraints:
        return np.array(obj.matrix_world, float)
    above = current_world_matrix(obj.parent) @ np.array(obj.matrix_parent_inverse) if obj.parent else np.eye(4)
    return np.asarray(above @ np.array(obj.matrix_basis))


def sample_frames(
    context: Context, figure: Figure, frames: range, progress: Callable[[float], None]
) -> tuple[WorldMatrices, JointSamples]:
    """Returns the root's matrix on the first frame, and the joints' transforms on all the frames.

    If only plain keyframes move the figure, the curves are evaluated directly, which is much faster than playback.
    """
    chain = [*list(figures.ancestors(figure.root))[::-1], figure.root]
    joints = [figure.joints[name] for name in figure.body.parts]
    plain_curves = {obj: _plain_curves(obj) for obj in chain + joints}
    if None in plain_curves.values():
        worlds = np.empty((len(frames), 1 + len(joints), 4, 4))
        with timeline.playback(context, [figure.root, *joints]) as play:
            for number, frame in enumerate(frames):
                worlds[number] = BulkAccess(play(frame)).matrices("matrix_world")
                progress(number / len(frames))
        return worlds[0, 0], JointSamples.of(dict(zip(figure.body.parts, worlds.swapaxes(0, 1)[1:])))
    channels, times = BulkAccess(list(plain_curves)).channels(), np.array(frames, float)
    local = dict(zip(plain_curves, _local_transforms(plain_curves, channels, times)))

    @cache
    def placed(obj: Object) -> WorldMatrices:
        """Returns the object's world matrix on each frame, or a single matrix if nothing moves it."""
        matrices = compose(*local[obj])
        if obj.parent and not obj.matrix_parent_inverse.is_identity:
            matrices = np.array(obj.matrix_parent_inverse) @ matrices
        return placed(obj.parent) @ matrices if obj.parent else matrices

    def world(obj: Object) -> WorldMatrices:
        return np.broadcast_to(placed(obj), (len(frames), 4, 4))

    body, top = figure.body, world(joints[0])
    scales = np.vstack([local[joint][2] for joint in joints[1:]])
    if not (_is_uniform(top[:, :3, :3]) and np.ptp(scales, axis=1).max() < SCALE_TOLERANCE < scales.min()):
        return world(figure.root)[0], JointSamples.of(dict(zip(body.parts, map(world, joints))))
    # With uniform scales the rotations can simply be multiplied, which is much faster than using matrices.
    turns = {body.top: rotations_of(top)}
    for part, joint in zip(body.table[1:], joints[1:]):
        turns[part.name] = rot.multiply(turns[part.parent or ""], local[joint][1])
    legs = {part: world(figure.joints[part]) for part in (body.top, *body.leg_parts)}
    return world(figure.root)[0], JointSamples(turns, legs)


def _is_uniform(bases: Bases) -> bool:
    """Returns whether the matrices only rotate and scale uniformly, with no shear or mirroring."""
    squares = bases.swapaxes(-1, -2) @ bases
    is_square = np.abs(squares - squares[..., :1, :1] * np.eye(3)).max() < SCALE_TOLERANCE * squares.max()
    return bool(is_square and np.linalg.det(bases.reshape(-1, 3, 3)[0]) > 0)


def _plain_curves(obj: Object) -> Any:
    """Returns the object's F-curves, if they alone move it relative to its parent, and play in scene time.

    It returns None if anything else has an effect, such as a constraint, a driver or NLA blending.
    """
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
    strip, curves = strips[0], actions.curves_in(strips[0])
    ends = strip.action_frame_start, strip.action_frame_end
    is_plain = (
        (len(strips), len(own), animation.use_nla, strip.type) == (1, 0, True, "CLIP")
        and (strip.frame_start, strip.frame_end, strip.repeat) == (*ends, 1)
        and (strip.blend_type, strip.extrapolation, strip.blend_in, strip.blend_out) == ("REPLACE", "HOLD", 0, 0)
        and not (strip.mute or strip.use_reverse or strip.use_animated_influence or strip.use_animated_time)
        and not strip.modifiers
        and all(ends[0] <= c.range()[0] <= c.range()[1] <= ends[1] and _is_constant_outside_keys(c) for c in curves)
    )
    return curves if is_plain else None


def _is_constant_outside_keys(curve: Any) -> bool:
    return curve.extrapolation == "CONSTANT" and not curve.modifiers


def _local_transforms(
    plain_curves: Mapping[Object, Any], channels: Channels, frames: Signal
) -> Iterator[tuple[LocalVectors, LocalRotations, Scales]]:
    """Yields each object's local location, rotation and scale. A value that is not animated has only one row.

    `channels` has one row for each object in `plain_curves`.
    """
    constants = zip(channels.translation(), channels.rotation(), channels.scaling(), channels.delta_rotation())
    for row, ((obj, curves), (place, turn, scale, delta)) in enumerate(zip(plain_curves.items(), constants)):
        keyed = _evaluate_curves(obj, curves, frames)
        if keyed.keys() - {"location", "rotation_quaternion"} or channels.rotation_mode[row] != QUATERNION:
            own = replace(channels[np.full(max(map(len, keyed.values()), default=1), row)], **keyed)
            yield own.translation(), own.rotation(), own.scaling()
            continue
        if "location" in keyed:
            place = keyed["location"] + channels.delta_location[row]
        if "rotation_quaternion" in keyed:
            turn = rot.unit(keyed["rotation_quaternion"]) @ rot.multiply(delta, np.eye(4))
        yield place, turn, scale


def _evaluate_curves(obj: Object, curves: Any, frames: Signal) -> dict[str, Table]:
    """Evaluates the object's active transform curves, and returns a table of values for each data path."""
    live = [
        c
        for c in curves
        if c.data_path in CHANNEL_DEFAULTS and not (c.is_empty or c.mute or (c.group and c.group.mute))
    ]
    moving = [curve for curve in live if len(curve.keyframe_points) > 1 or curve.modifiers]
    keyed: dict[str, Table] = {}
    for curve in live:
        if (path := curve.data_path) not in keyed:
            keyed[path] = np.full(
                (len(frames) if moving else 1, len(CHANNEL_DEFAULTS[path])), getattr(obj, path)[:], float
            )
        keyed[path][:, curve.array_index] = keyframes.sample(curve, frames) if curve in moving else curve.evaluate(0)
    return keyed
