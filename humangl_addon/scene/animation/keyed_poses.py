"""Reads what a figure's keys do, to go on from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.actions.layers import joining, splicing
from ...core.actions.layers.splicing import Neighbour
from ...core.anim.pose import Pose
from ...core.ik.two_bone_ik import legs
from ...core.math.arrays import Signal, Table
from ..bulk_access import BulkAccess
from ..figure.figures import Figure
from ..pose.posing import Poser
from . import actions, curves, timeline
from .rotation_modes import StrandedKeys, stranded_curves


def from_curves(poser: Poser, curves_by_joint: Mapping[Object, Any], frames: Signal) -> Pose:
    """The clip that these curves play. A channel that has none stays as it is."""

    def values(joint: Object, path: str) -> Table:
        table = np.tile(np.array(getattr(joint, path), float), (len(frames), 1))
        for curve in curves_by_joint.get(joint, ()):
            if curve.data_path == path and len(curve.keyframe_points):
                table[:, curve.array_index] = curves.sample(curve, frames)
        return table

    rotations = []
    for joint in poser.joints.values():
        path, channels = actions.rotation_channel(joint), BulkAccess([joint]).channels()[np.zeros(len(frames), int)]
        played = StrandedKeys(joint).values_at(frames) if stranded_curves(joint) else values(joint, path)
        rotations.append(replace(channels, **{path: played}).rotation())
    return Pose(poser.skeleton.body, np.stack(rotations, axis=1), values(poser.top, "location") * poser.metres)


def at(poser: Poser, frames: Sequence[int]) -> Pose:
    """From the curves where that is enough, since mixing strips takes Blender itself."""
    if has_strips(poser.figure):
        with timeline.playback(bpy.context, list(poser.joints.values())) as play:
            played = [BulkAccess(play(frame)).channels() for frame in frames]
        return Pose.stacked([Pose(poser.skeleton.body, c.rotation(), c.location[0] * poser.metres) for c in played])
    return from_curves(poser, {joint: actions.curves_of(joint) for joint in poser.joints.values()}, np.array(frames))


def has_strips(figure: Figure) -> bool:
    return any(map(actions.strips_of, figure.joints.values()))


@dataclass(frozen=True)
class Anchor:
    """Where earlier keys leave a figure: a frame, and the clip of the frame before it and of itself."""

    frame: int
    last_two: Pose


def anchor_for(poser: Poser, first: int, fps: float) -> Anchor | None:
    """For a motion that starts on frame `first`, if there are keys before it."""
    joints = poser.joints.values()
    ends = [end for joint in joints for start, end in actions.keyed_ranges(joint) if start < first]
    if not ends:
        return None
    # A bake that runs through `first` is about to be replaced there, and may have a seam.
    is_baked = max(ends) > first and any(first - 1 in curves.frames_of(c) for c in actions.curves_of(poser.top))
    frame = first - 1 if max(ends) < first or is_baked else first
    leg = legs(poser.skeleton)[0].length
    return Anchor(frame, joining.without_cut(at(poser, range(frame - 2, frame + 1)), leg, fps))


def sequel_for(poser: Poser, last: int, fps: float) -> Neighbour | None:
    """For a motion that ends on frame `last`, if there are keys after it. Strips do not count: keys hide them."""
    keyed = [curve for joint in poser.joints.values() for curve in actions.curves_of(joint)]
    later = [curves.frames_of(curve) for curve in keyed if len(curve.keyframe_points) and curve.range()[1] > last]
    if not later:
        return None
    frame = ceil(min(frames[frames > last].min() for frames in later))
    backwards = at(poser, range(frame + 2, frame - 1, -1))
    last_two = joining.without_cut(backwards, legs(poser.skeleton)[0].length, fps)
    return Neighbour(last_two.frames(slice(None, None, -1)), frame - last)


def into_later_keys(poser: Poser, clip: Pose, first: int, fps: float) -> tuple[Pose, list[str]]:
    """A clip that is to be keyed from frame `first`, with its end blended into any keys after it, and warnings."""
    sequel = sequel_for(poser, first + len(clip.shift) - 1, fps)
    return splicing.into_later(poser.skeleton, clip, sequel, fps) if sequel else (clip, [])
