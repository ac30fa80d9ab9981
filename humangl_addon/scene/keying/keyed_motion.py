"""Reads the motion that a figure's keys play, so that a new motion can continue from it or blend into it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.actions.layers import joining, splicing
from ...core.actions.layers.splicing import NeighbouringKeys
from ...core.anim.pose import Pose
from ...core.ik.two_bone_ik import legs
from ...core.math.arrays import Signal, Table
from ..animation import actions, keyframes, timeline
from ..animation.rotation_modes import StrandedKeys, stranded_curves
from ..bulk_access import BulkAccess
from ..figure.figure_model import FigureModel
from ..figure.figures import Figure


def from_curves(model: FigureModel, curves_by_joint: Mapping[Object, Any], frames: Signal) -> Pose:
    """Returns the clip that these curves play on these frames. A channel with no curve keeps its current value."""

    def values(joint: Object, path: str) -> Table:
        table = np.tile(np.array(getattr(joint, path), float), (len(frames), 1))
        for curve in curves_by_joint.get(joint, ()):
            if curve.data_path == path and len(curve.keyframe_points):
                table[:, curve.array_index] = keyframes.sample(curve, frames)
        return table

    rotations = []
    for joint in model.joints.values():
        path = actions.rotation_channel(joint)
        # This repeats the joint's current channels once for each frame.
        channels = BulkAccess([joint]).channels()[np.zeros(len(frames), int)]
        played = StrandedKeys(joint).values_at(frames) if stranded_curves(joint) else values(joint, path)
        rotations.append(replace(channels, **{path: played}).rotation())
    return Pose(model.skeleton.body, np.stack(rotations, axis=1), values(model.top, "location") * model.metres)


def at(model: FigureModel, frames: Sequence[int]) -> Pose:
    """Returns the figure's poses on these frames. It samples the curves, unless Blender is needed to mix NLA strips."""
    if has_strips(model.figure):
        with timeline.playback(bpy.context, list(model.joints.values())) as play:
            played = [BulkAccess(play(frame)).channels() for frame in frames]
        return Pose.stacked([Pose(model.skeleton.body, c.rotation(), c.location[0] * model.metres) for c in played])
    return from_curves(model, {joint: actions.curves_of(joint) for joint in model.joints.values()}, np.array(frames))


def has_strips(figure: Figure) -> bool:
    return any(map(actions.strips_of, figure.joints.values()))


@dataclass(frozen=True)
class EarlierKeys:
    """Describes where earlier keys leave a figure. `last_two` holds its poses on `frame - 1` and on `frame`."""

    frame: int
    last_two: Pose


def earlier_keys_of(model: FigureModel, first: int, fps: float) -> EarlierKeys | None:
    """Returns the state from which a motion that starts on frame `first` continues, or None if no keys come earlier."""
    joints = model.joints.values()
    ends = [end for joint in joints for start, end in actions.keyed_ranges(joint) if start < first]
    if not ends:
        return None
    # A bake that runs through `first` will be replaced from there and may jump there, so the frame before is used.
    is_baked = max(ends) > first and any(first - 1 in keyframes.frames_of(c) for c in actions.curves_of(model.top))
    frame = first - 1 if max(ends) < first or is_baked else first
    leg_length = legs(model.skeleton)[0].length
    return EarlierKeys(
        frame, joining.last_two_frames_without_cut(at(model, range(frame - 2, frame + 1)), leg_length, fps)
    )


def later_keys_of(model: FigureModel, last: int, fps: float) -> NeighbouringKeys | None:
    """Returns the poses where keys resume after a motion that ends on frame `last`, or None if there are no such keys.

    NLA strips do not count, because keys in the active action hide them.
    """
    keyed = [curve for joint in model.joints.values() for curve in actions.curves_of(joint)]
    later = [keyframes.frames_of(curve) for curve in keyed if len(curve.keyframe_points) and curve.range()[1] > last]
    if not later:
        return None
    frame = ceil(min(frames[frames > last].min() for frames in later))
    backwards = at(model, range(frame + 2, frame - 1, -1))
    last_two = joining.last_two_frames_without_cut(backwards, legs(model.skeleton)[0].length, fps)
    return NeighbouringKeys(last_two.frames(slice(None, None, -1)), frame - last)


def into_later_keys(model: FigureModel, clip: Pose, first: int, fps: float) -> tuple[Pose, list[str]]:
    """Blends the end of a clip that starts on frame `first` into any later keys. Returns the clip and warnings."""
    later_keys = later_keys_of(model, first + len(clip.shift) - 1, fps)
    return splicing.join_to_later_keys(model.skeleton, clip, later_keys, fps) if later_keys else (clip, [])
