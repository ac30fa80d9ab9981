"""Bakes a motion onto figures as ordinary keys, and clears it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.errors import HumanGLError
from ...core.math import rotations as rot
from ...core.math.arrays import WorldVectors
from ...core.motion.mover import Mover, Settings
from ...core.motion.perform import perform
from ...core.motion.track import Track
from ...core.pose.pose import Pose
from ..bulk_access import BulkAccess
from ..figure.figures import Figure, data
from ..pose.posing import Poser
from . import actions, keys, ownership, timeline

MOST_FRAMES, MOST_FIGURE_FRAMES = 100_000, 500_000


@dataclass
class Outcome:
    replaced: int = 0
    warnings: list[str] = field(default_factory=list)


def movable(figure: Figure) -> Poser:
    poser = Poser(figure)
    require_untweaked(figure)
    if data(figure.root).pivots == "CENTER":
        raise HumanGLError(
            f'"{figure.root.name}" has Center pivots, so its limbs would come apart as they swing: '
            "add a figure with Joint pivots"
        )
    if abs(np.linalg.det(poser.to_world)) < 1e-12 or not poser.skeleton.scales.all():
        raise HumanGLError(f'"{figure.root.name}" has a scale of zero')
    return poser


def require_untweaked(figure: Figure) -> None:
    if any(joint.animation_data and joint.animation_data.use_tweak_mode for joint in figure.joints.values()):
        raise HumanGLError(f'An NLA strip of "{figure.root.name}" is being edited: leave Tweak Mode first')


def require_size(frame_count: int, figure_count: int) -> None:
    if frame_count > MOST_FRAMES:
        raise HumanGLError(f"That is {frame_count:,} frames, and the most is {MOST_FRAMES:,}")
    if frame_count * figure_count > MOST_FIGURE_FRAMES:
        raise HumanGLError(f"Figures times frames may be at most {MOST_FIGURE_FRAMES:,}: animate fewer at a time")


def animate(
    context: Context,
    figures: Sequence[Figure],
    settings: Settings,
    frames: range,
    curve: Object | None,
    progress: Callable[[int], None],
) -> Outcome:
    require_size(len(frames), len(figures))
    fps, outcome, clips = keys.frame_rate(context.scene), Outcome(), []
    line = _points_of(curve) if curve else None
    for number, figure in enumerate(figures):
        poser = movable(figure)
        scale = float(rot.length(poser.to_world[:3, 2]))
        mover = Mover(poser.skeleton, settings, len(frames) / fps, scale)
        track = Track.along(poser.from_world(line[0]), line[1], 0.8 * mover.leg) if line else None
        anchor = anchor_frame(poser, frames.start)
        skipped = 0 if anchor is None else frames.start - anchor
        before = None if anchor is None else pose_at(poser, (anchor - 1, anchor))
        result = perform(mover, np.arange(len(frames) + skipped) / fps, before, track, number)
        clips.append(result.clip.frames(slice(skipped, None)))
        outcome.warnings += result.warnings
        progress(number)
    outcome.replaced = sum(keys.key_clip(figure, clip, frames.start) for figure, clip in zip(figures, clips))
    return outcome


def clear(figure: Figure) -> None:
    """The root's keys are the user's, and stay."""
    ownership.drop_actions(figure.joints.values())


def pose_at(poser: Poser, frames: Sequence[int]) -> Pose:
    """From the curves where that is enough, since a change of frame plays the whole scene."""
    if has_strips(poser.figure):
        return _played_pose(poser.figure, frames)
    rotations = []
    for joint in poser.joints.values():
        path, channels = actions.rotation_channel(joint), BulkAccess([joint] * len(frames)).channels()
        values = {path: np.array([keys.value_at(joint, path, frame) for frame in frames])}
        rotations.append(replace(channels, **values).rotation())
    top = poser.joints[poser.skeleton.body.top]
    shifts = np.array([keys.value_at(top, "location", frame) for frame in frames])
    return Pose(poser.skeleton.body, np.stack(rotations, axis=1), shifts)


def has_strips(figure: Figure) -> bool:
    return any(map(actions.strips_of, figure.joints.values()))


def _played_pose(figure: Figure, frames: Sequence[int]) -> Pose:
    body, played = figure.body, []
    with timeline.playback(bpy.context, [figure.joints[name] for name in body.parts]) as play:
        for frame in frames:
            channels = BulkAccess(play(frame)).channels()
            played.append(Pose(body, channels.rotation(), channels.location[body.index[body.top]].astype(float)))
    return Pose.stacked(played)


def anchor_frame(poser: Poser, first: int) -> int | None:
    """The frame whose pose a motion goes on from, if there are keys before it."""
    earlier = [end for joint in poser.joints.values() for start, end in actions.keyed_ranges(joint) if start < first]
    if not earlier:
        return None
    return first if max(earlier) >= first else first - 1


def _points_of(curve: Object) -> tuple[WorldVectors, bool]:
    """The first spline in the world, and whether it is closed. From a bare copy, since a bevel would make it a tube."""
    if curve.type != "CURVE":
        raise HumanGLError(f'"{curve.name}" is not a curve')
    bare = bpy.data.objects.new("Track", curve.data.copy())
    shape: bpy.types.Curve = bare.data  # type: ignore[assignment]
    try:
        shape.dimensions, shape.bevel_mode, shape.bevel_depth, shape.extrude = "3D", "ROUND", 0, 0
        shape.resolution_u = 32
        for spline in shape.splines[1:]:
            shape.splines.remove(spline)
        points = np.array([curve.matrix_world @ vertex.co for vertex in bare.to_mesh().vertices])
        if len(points) < 2:
            raise HumanGLError(f'The curve "{curve.name}" has fewer than two points')
        return points, shape.splines[0].use_cyclic_u
    finally:
        bpy.data.batch_remove([bare, shape])
