"""Reads a figure's beats and gestures from the scene, and converts them to the figure's model space."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.actions.script import SEATING_KINDS, Beat, Clip, Gesture
from ...core.body.body import Region
from ...core.errors import HumanGLError
from ...core.locomotion.styles import STYLES
from ...core.math.arrays import Matrices, ModelVectors
from ...core.math.channels import transform_points
from ...core.math.headings import heading_of
from ...core.pose.stored_poses import StoredPose
from ...core.retarget.retarget_to_figure import fit
from ...core.world import boxes
from ...core.world.marks import Mark
from ..animation import timeline
from ..figure.figures import data
from ..pose import bake_checks, saved_poses
from ..pose.posing import Poser
from ..transforms import needs_evaluation, world_matrix
from ..world import curve_lines, moving_objects
from ..world.scene_world import SceneWorld
from . import clips, taken_places
from .figure_ground import FigureGround
from .targets import target_of

# These kinds can have a target.
BEATS_WITH_TARGET = ("WALK", "RUN", "TURN", "SIT", "LIE", "JUMP", "CLIP")
GESTURES_WITH_TARGET = ("WAVE", "POINT", "LOOK", "REACH")
# These gestures must have a target.
AIMED_GESTURES = ("POINT", "LOOK", "REACH")
# For each corner of `Object.bound_box`, the axes on which it is at the high end.
BOUND_BOX_ORDER = np.array([(x, y, z) for x in (0, 1) for y, z in ((0, 0), (0, 1), (1, 1), (1, 0))], bool)


class BeatReader:
    """A moving mark is read on the performance's first frame. A gesture's target is read on each of its frames."""

    def __init__(self, ground: FigureGround, poser: Poser) -> None:
        self.context, self.poser, self.root = ground.scene_set.context, poser, poser.figure.root
        self.first: int = data(self.root).start_frame
        self._scene_set, self._movers = ground.scene_set, ground.movers
        # This matrix converts from model space to the root's space.
        self.to_root = np.linalg.pinv(np.array(world_matrix(self.root))) @ poser.to_world
        self._to_world = ground.root_matrix @ self.to_root
        self.world = SceneWorld(ground.solids, self._to_world)

    def beat(self, row: Any) -> Beat:
        if not np.isfinite(row.seconds):
            raise HumanGLError("The beat's time is not a valid number: set Seconds again")
        target = target_of(row, self._scene_set.visibility) if row.kind in BEATS_WITH_TARGET else None
        if row.kind != "CLIP":
            return Beat(
                row.kind,
                self._mark_of(row, target) if target else None,
                row.seconds,
                _pose_of(row),
                None,
                row.stop,
                STYLES[row.style],
            )
        if not target and not row.filepath:
            raise HumanGLError("Choose a .bvh file or an armature")
        clip = clips.from_armature(self.context, target) if target else clips.from_file(self.context, row.filepath)
        row.warning = ". ".join(clip.warnings)
        fitted = Clip(fit(clip.motion, self.poser.skeleton, np.zeros(3), 0.0, True), clip.motion.fps)
        return Beat(row.kind, None, row.seconds, clip=fitted)

    def gesture(self, row: Any) -> Gesture:
        if row.frame_end <= row.frame_start:
            raise HumanGLError(f"The last frame, {row.frame_end}, must come after the first, {row.frame_start}")
        frames = range(row.frame_start, row.frame_end + 1)
        bake_checks.require_frame_budget(max(len(frames), row.frame_end - self.first), 1)
        target = target_of(row, self._scene_set.visibility) if row.kind in GESTURES_WITH_TARGET else None
        if not target and row.kind in AIMED_GESTURES:
            raise HumanGLError(f"Choose something to {row.kind.lower()} {'for' if row.kind == 'REACH' else 'at'}")
        places = self._model_matrices(target, frames)[:, :3, 3] if target else None
        region = Region[row.region] if row.region in ("LEFT_ARM", "RIGHT_ARM") else None
        return Gesture(row.kind, frames[0] - self.first, frames[-1] - self.first, places, _pose_of(row), region)

    def _mark_of(self, row: Any, target: Object) -> Mark:
        mark = self._mark(target)
        if row.kind not in SEATING_KINDS:
            return mark
        if mark.corners is None and self._scene_set.rows_of([target, *self._scene_set.descendants_of(target)]):
            cause = "is animated" if moving_objects.movers_of(target) else "has no solid faces that show or render"
            raise HumanGLError(f'"{target.name}" {cause}, so a figure cannot get onto it: choose another object')
        return replace(mark, taken=self.poser.from_world(taken_places.of_others(self._scene_set, self.root)))

    def _mark(self, obj: Object) -> Mark:
        (matrix,) = self._model_matrices(obj, [self.first])

        def placed(points: Any) -> ModelVectors:
            return transform_points(matrix, np.array(points))

        if obj.type == "CURVE":
            points, is_closed = curve_lines.polyline_of(obj)
            return Mark(obj.name, placed(np.concatenate([points, points[:1]]) if is_closed else points))
        solids = self.world.solids.of_objects([obj, *self._scene_set.descendants_of(obj)])
        if not solids:
            return Mark(obj.name, placed([(0, 0, 0)]), heading=float(heading_of(-matrix[:3, 1])))
        # A chair is often the children of an Empty, or an instance. Its bounds are in its own space.
        to_local = np.linalg.pinv(self._to_world @ matrix)
        pieces = [boxes.transformed(solid.exact_bounds, to_local @ solid.matrices) for solid in solids]
        low, high = boxes.hull(np.concatenate(pieces))
        corners, names = np.where(BOUND_BOX_ORDER, high, low), frozenset(solid.obj.name for solid in solids)
        self.world.note_searched(boxes.around(placed(corners))[None])
        return Mark(obj.name, placed([(0, 0, 0)]), placed(corners), names)

    def _model_matrices(self, obj: Object, frames: Sequence[int]) -> Matrices:
        is_known = not needs_evaluation(obj) or self._scene_set.visibility.is_evaluated(obj)
        if moving_objects.movers_of(obj) == self._movers and is_known:
            matrix = np.linalg.pinv(self.poser.to_world) @ np.array(world_matrix(obj))
            matrices = np.tile(matrix, (len(frames), 1, 1))
        else:
            roots, worlds = timeline.played_matrices(self.context, [self.root, obj], frames).swapaxes(0, 1)
            matrices = np.linalg.pinv(roots @ self.to_root) @ worlds
        if not np.isfinite(matrices).all():
            raise HumanGLError(f'The transform of "{obj.name}" is not finite: check its location, rotation and scale')
        return matrices


def _pose_of(row: Any) -> StoredPose | None:
    if row.kind == "POSE" and not row.pose:
        raise HumanGLError("Choose a pose")
    return saved_poses.find(row.pose) if row.kind == "POSE" else None
