"""Bakes a quick motion onto figures as ordinary keys, and clears keys."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Context, Object

from ...core.actions import quick
from ...core.actions.quick_plans import QuickMotion
from ...core.locomotion.performer import Performer
from ...core.locomotion.routes import ROUNDING, TRACK_SAMPLES
from ...core.locomotion.stage import Stage
from ...core.locomotion.variation import Variation
from ...core.math.arrays import WorldVectors
from ...core.math.channels import transform_points
from ...core.world.track import Track
from ..animation import timeline
from ..figure.figures import Figure, data
from ..keying import beat_strips, keyed_motion, shared_actions
from ..pose.bake_checks import BakeOutcome, covered_beat_warnings, poser_for_keying, require_frame_budget
from ..world.curve_lines import polyline_of
from ..world.scene_set import SceneSet
from ..world.scene_world import SceneWorld
from .figure_ground import FigureGround


def animate(
    context: Context,
    figures: Sequence[Figure],
    settings: QuickMotion,
    frames: range,
    curve: Object | None,
    progress: Callable[[int], None],
) -> BakeOutcome:
    require_frame_budget(len(frames), len(figures))
    fps, outcome, clips = timeline.frame_rate(context.scene), BakeOutcome(), []
    line = _points_of(curve) if curve else None
    posers = [poser_for_keying(figure) for figure in figures]
    context.view_layer.update()
    scene_set = SceneSet(context)
    for number, poser in enumerate(posers):
        root, anchor = poser.figure.root, keyed_motion.earlier_keys_of(poser, frames.start, fps)
        world = SceneWorld(FigureGround(scene_set, root, frames.start).solids, poser.to_world)
        stage = Stage(Performer(poser.skeleton), world, fps, Variation(scene_set.motion_seeds.seed_of(root)))
        rounding = ROUNDING * stage.performer.leg_length
        track = Track.along(poser.from_world(line[0]), line[1], rounding, TRACK_SAMPLES) if line else None
        # Figures on a curve follow each other, so their own pace is ignored. Fast ones would walk through slow ones.
        own = replace(settings, speed=settings.speed * (1 if curve else data(root).pace))
        before, skipped = (anchor.last_two, frames.start - anchor.frame) if anchor else (None, 0)
        result = quick.bake(stage, own, len(frames), before, skipped, track, number)
        clip = result.clip
        joined, warnings = keyed_motion.into_later_keys(poser, clip, frames.start, fps)
        if settings.in_place and not np.array_equal(joined.rotations[-1], clip.rotations[-1]):
            warnings.append("The motion blends into later keys, so it does not loop")
        clips.append((poser, joined))
        outcome.warnings += result.warnings + warnings
        progress(number)
    scene_set.motion_seeds.store()
    outcome.replaced = sum(poser.key_clip(clip, frames.start) for poser, clip in clips)
    outcome.warnings += [warning for figure in figures for warning in covered_beat_warnings(figure)]
    return outcome


def clear(figures: Sequence[Figure]) -> None:
    """Removes the keys of the figures' joints. Keys on the roots belong to the user, so they stay."""
    joints = [joint for figure in figures for joint in figure.joints.values()]
    shared_actions.drop_actions(joints)
    for joint in joints:
        beat_strips.set_keys_to_combine(joint)


def _points_of(curve: Object) -> tuple[WorldVectors, bool]:
    points, is_closed = polyline_of(curve)
    world = np.array(curve.matrix_world)
    return transform_points(world, points), is_closed
