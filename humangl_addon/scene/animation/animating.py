"""Bakes a motion onto figures as ordinary keys, and clears it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Context, Object

from ...core.actions import quick
from ...core.actions.quick_plans import QuickMotion
from ...core.actions.timing import MAX_FRAMES
from ...core.errors import HumanGLError
from ...core.ik.two_bone_ik import legs
from ...core.locomotion.performer import Performer
from ...core.locomotion.routes import ROUNDING, TRACK_SAMPLES
from ...core.locomotion.stage import Stage
from ...core.locomotion.variation import Variation
from ...core.math import rotations as rot
from ...core.math.arrays import LocalVectors, WorldVectors
from ...core.world.track import Track
from ..directing import corrections, strips
from ..directing.figure_ground import FigureGround
from ..figure.figures import Figure, data
from ..pose.posing import Poser
from ..world.ground import SceneGround
from ..world.scene_set import SceneSet
from . import keyed_poses, keys, ownership

MOST_FIGURE_FRAMES = 500_000


@dataclass
class Outcome:
    replaced: int = 0
    warnings: list[str] = field(default_factory=list)


def movable(figure: Figure) -> Poser:
    """For a motion that goes into the user's own action."""
    if corrections.exist(figure.joints.values()):
        raise HumanGLError(
            f'"{figure.root.name}" has beats with corrections, which these keys would replace: '
            "add the motion as a beat, or press Clear Keys first"
        )
    return directable(figure)


def covering_warnings(figure: Figure) -> list[str]:
    if not (covered := strips.covered_frames(figure.joints.values())):
        return []
    return [f'On frames {covered[0]} to {covered[1]}, the keys of "{figure.root.name}" play in place of its beats']


def directable(figure: Figure) -> Poser:
    poser = Poser(figure)
    require_untweaked(figure)
    if data(figure.root).pivots == "CENTER":
        raise HumanGLError(
            f'"{figure.root.name}" has Center pivots, so its limbs would come apart as they swing: '
            "add a figure with Joint pivots"
        )
    if abs(np.linalg.det(rot.unit_columns(poser.to_world[:3, :3]))) < 1e-9 or not poser.skeleton.scales.all():
        raise HumanGLError(f'"{figure.root.name}" has a scale of zero')
    if not all(leg.length > 0 for leg in legs(poser.skeleton)):
        raise HumanGLError(f'A leg of "{figure.root.name}" has no length')
    return poser


def require_untweaked(figure: Figure) -> None:
    if any(joint.animation_data and joint.animation_data.use_tweak_mode for joint in figure.joints.values()):
        raise HumanGLError(f'An NLA strip of "{figure.root.name}" is being edited: leave Tweak Mode first')


def require_size(frame_count: int, figure_count: int) -> None:
    if frame_count > MAX_FRAMES:
        raise HumanGLError(f"That is {frame_count:,} frames, and the most is {MAX_FRAMES:,}")
    if frame_count * figure_count > MOST_FIGURE_FRAMES:
        raise HumanGLError(f"Figures times frames may be at most {MOST_FIGURE_FRAMES:,}: animate fewer at a time")


def animate(
    context: Context,
    figures: Sequence[Figure],
    settings: QuickMotion,
    frames: range,
    curve: Object | None,
    progress: Callable[[int], None],
) -> Outcome:
    require_size(len(frames), len(figures))
    fps, outcome, clips = keys.frame_rate(context.scene), Outcome(), []
    line = _points_of(curve) if curve else None
    posers = [movable(figure) for figure in figures]
    context.view_layer.update()
    scene_set = SceneSet(context)
    for number, poser in enumerate(posers):
        root, anchor = poser.figure.root, keyed_poses.anchor_for(poser, frames.start, fps)
        ground = SceneGround(FigureGround(scene_set, root, frames.start).solids, poser.to_world)
        stage = Stage(Performer(poser.skeleton), ground, fps, Variation(scene_set.motion_seeds.seed_of(root)))
        track = (
            Track.along(poser.from_world(line[0]), line[1], ROUNDING * stage.performer.leg_length, TRACK_SAMPLES)
            if line
            else None
        )
        # On a curve they queue, and the quick would walk through the slow.
        own = replace(settings, speed=settings.speed * (1 if curve else data(root).pace))
        before, skipped = (anchor.last_two, frames.start - anchor.frame) if anchor else (None, 0)
        result = quick.bake(stage, own, len(frames), before, skipped, track, number)
        clip = result.clip
        joined, warnings = keyed_poses.into_later_keys(poser, clip, frames.start, fps)
        if settings.in_place and not np.array_equal(joined.rotations[-1], clip.rotations[-1]):
            warnings.append("The motion blends into later keys, so it does not loop")
        clips.append((poser, joined))
        outcome.warnings += result.warnings + warnings
        progress(number)
    scene_set.motion_seeds.store()
    outcome.replaced = sum(poser.key_clip(clip, frames.start) for poser, clip in clips)
    outcome.warnings += [warning for figure in figures for warning in covering_warnings(figure)]
    return outcome


def clear(figures: Sequence[Figure]) -> None:
    """The roots' keys are the user's, and stay."""
    joints = [joint for figure in figures for joint in figure.joints.values()]
    ownership.drop_actions(joints)
    for joint in joints:
        strips.let_keys_correct(joint)


def _points_of(curve: Object) -> tuple[WorldVectors, bool]:
    points, is_closed = line_of(curve)
    world = np.array(curve.matrix_world)
    return points @ world[:3, :3].T + world[:3, 3], is_closed


def line_of(curve: Object) -> tuple[LocalVectors, bool]:
    """The first spline, and whether it is closed. From a bare copy, since a bevel would make it a tube."""
    if curve.type != "CURVE":
        raise HumanGLError(f'"{curve.name}" is not a curve')
    curve.update_from_editmode()
    bare = bpy.data.objects.new("Track", curve.data.copy())
    shape: bpy.types.Curve = bare.data  # type: ignore[assignment]
    try:
        shape.dimensions, shape.bevel_mode, shape.bevel_depth, shape.extrude = "3D", "ROUND", 0, 0
        shape.resolution_u = 32
        for spline in shape.splines[1:]:
            shape.splines.remove(spline)
        points = np.array([vertex.co[:] for vertex in bare.to_mesh().vertices])
        if len(points) < 2:
            raise HumanGLError(f'The curve "{curve.name}" has fewer than two points')
        return points, shape.splines[0].use_cyclic_u
    finally:
        bpy.data.batch_remove([bare, shape])
