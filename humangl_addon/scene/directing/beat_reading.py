"""Reads a figure's beats and gestures from the scene, and converts them to the figure's model space."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.actions.actors import Prop
from ...core.actions.script import PROP_KINDS, SEATING_KINDS, SHARED_KINDS, Beat, Clip, Gesture
from ...core.body.body import Region
from ...core.body.humanoid import HEAD
from ...core.errors import HumanGLError
from ...core.locomotion.styles import STYLES
from ...core.math import rotations as rot
from ...core.math.arrays import Matrices, ModelVectors, WorldVectors
from ...core.math.channels import transform_points
from ...core.math.headings import heading_of
from ...core.pose.stored_poses import StoredPose
from ...core.retarget.retarget_to_figure import fit
from ...core.world import boxes
from ...core.world.marks import Mark
from ...core.world.outlines import Outline
from .. import figure_cache, units
from ..animation import timeline
from ..figure import figures, measurements
from ..figure.figures import data
from ..pose import bake_checks, saved_poses
from ..pose.posing import Poser
from ..transforms import needs_evaluation
from ..world import curve_lines, moving_objects
from ..world.scene_world import SceneWorld
from . import clips, prop_tracks, row_links
from .casting import Casting
from .figure_ground import FigureGround
from .targets import target_of

# A figure draws out no seat that is longer than this.
MAX_CHAIR_SIZE = 1.5  # metres
# A figure turns its prop about its own vertical, so a tilted figure would tip the prop.
MAX_ROOT_TILT = np.radians(1)
# For each corner of `Object.bound_box`, the axes on which it is at the high end.
BOUND_BOX_ORDER = np.array([(x, y, z) for x in (0, 1) for y, z in ((0, 0), (0, 1), (1, 1), (1, 0))], bool)


class BeatReader:
    """A moving mark is read on the performance's first frame. A gesture's target is read on each of its frames."""

    def __init__(self, ground: FigureGround, poser: Poser, casting: Casting) -> None:
        self.context, self.poser, self.root = ground.scene_set.context, poser, poser.figure.root
        self.first: int = data(self.root).start_frame
        self.ground, self._casting, self._scene_set, self._movers = ground, casting, ground.scene_set, ground.movers
        self.to_root, self._to_world = ground.to_root(poser), ground.to_world(poser)
        self.to_shared = units.scaling(casting.metres_per_unit) @ self._to_world
        self.world = SceneWorld(ground.solids, self._to_world)
        # The props that the beats may move, and the warnings of clips by their rows.
        self.props: dict[Object, Prop] = {}
        self.warnings: dict[Any, str] = {}

    def beat(self, row: Any) -> Beat:
        if not np.isfinite(row.seconds):
            raise HumanGLError("The beat's time is not a valid number: set Seconds again")
        target = target_of(row, self._scene_set.visibility) if row_links.has_target(row) else None
        beat = Beat(row.kind, None, row.seconds, _pose_of(row), None, row.stop, STYLES[row.style], row.until or None)
        if row.kind in SHARED_KINDS or (row.kind == "WAIT" and target):
            return self._with_link(beat, row)
        if other := row_links.figure_of(row):
            return replace(beat, figure=other.name_full)
        if row.kind in PROP_KINDS:
            return replace(beat, prop=self._prop(row, target).name)
        if row.kind == "CLIP":
            return replace(beat, clip=self._clip(row, target))
        if target is None:
            return beat
        mark = self._mark_of(row, target)
        is_a_chair = (
            row.kind == "SIT"
            and mark.corners is not None
            and Outline.of_corners(mark.corners).half_size.max() < MAX_CHAIR_SIZE / 2
        )
        return replace(
            beat, mark=mark, prop=self._prop(row, target).name if is_a_chair and not self._conflict(target) else ""
        )

    def check_gesture(self, row: Any) -> None:
        if row.frame_end <= row.frame_start:
            raise HumanGLError(f"The last frame, {row.frame_end}, must come after the first, {row.frame_start}")
        bake_checks.require_frame_budget(max(row.frame_end - row.frame_start + 1, row.frame_end - self.first), 1)
        target = target_of(row, self._scene_set.visibility) if row_links.has_target(row) else None
        if not target and row.kind in row_links.AIMED_GESTURES:
            preposition = {"REACH": "for", "LISTEN": "to"}.get(row.kind, "at")
            raise HumanGLError(f"Choose something to {row.kind.lower()} {preposition}")
        _pose_of(row)

    def gesture(self, row: Any, span: tuple[int, int], scheduled: Container[str]) -> Gesture:
        """`scheduled` has the names of the figures and the props whose motion the schedule knows."""
        region = Region[row.region] if row.region in ("LEFT_ARM", "RIGHT_ARM") else None
        gesture = Gesture(row.kind, span[0] - self.first, span[1] - self.first, None, _pose_of(row), region)
        gesture = replace(gesture, uses_collision=data(self.root).use_collision)
        if not (target := row.target if row_links.has_target(row) else None):
            return gesture
        if target.name_full in scheduled and target != self.root:
            return replace(gesture, subject=target.name_full)
        point = np.array([0.0, 0, 0, 1])
        if row_links.figure_of(row) and (other := figure_cache.shown_figure(target)).is_whole:
            target, box = other.joints[HEAD], other.boxes.get(HEAD)
            point = np.array(measurements.unit_cube_in_joint(box))[:, 3] if box else point
        return replace(gesture, target=(self._model_matrices(target, range(span[0], span[1] + 1)) @ point)[:, :3])

    def pieces_of(self, obj: Object) -> frozenset[str]:
        return frozenset(each.name for each in (obj, *self._scene_set.descendants_of(obj)))

    def _with_link(self, beat: Beat, row: Any) -> Beat:
        if (other := row_links.figure_of(row)) is None:
            raise HumanGLError("Choose the other figure")
        index = row_links.linked_index(row)
        if row.kind == "WAIT" and index is None:
            raise HumanGLError(f'The beat of "{other.name}" that this one waits for has been removed: choose another')
        if row.kind == "WAIT" and other not in self._casting.figures:
            return replace(beat, until=data(other).beats[index].frame_end)
        if row.kind != "WAIT" and not row_links.partner_of(row):
            raise HumanGLError(f'"{other.name}" does not have this beat in its list: choose the figure again')
        if row.kind == "GIVE" and not self._has_still_root:
            raise HumanGLError(f'The root of "{self.root.name}" is animated or tilted, so it cannot hold a prop')
        return replace(beat, figure=other.name_full, cue=index, leads=not row.is_partner)

    def _prop(self, row: Any, target: Object | None) -> Prop:
        if target is None:
            raise HumanGLError("Choose a door" if row.kind == "OPEN" else "Choose something to pick up")
        if conflict := self._conflict(target):
            raise HumanGLError(f'"{target.name}" {conflict}')
        solids = self.world.solids.of_objects([target, *self._scene_set.descendants_of(target)])
        if not solids:
            raise HumanGLError(f'"{target.name}" has no solid faces that show or render: choose another object')
        metres, bounds = self._casting.metres_per_unit, np.concatenate([solid.world_bounds for solid in solids])
        self.world.touched.update(solid.obj for solid in solids)
        self.world.note_searched(boxes.transformed(bounds, np.linalg.pinv(self._to_world)))

        def triangles() -> WorldVectors:
            meshes = (pair for solid in solids for pair in zip(solid.geometries, solid.matrices))
            placed = [transform_points(metres * matrix, each.vertices[each.triangles]) for each, matrix in meshes]
            return np.concatenate(placed)

        origin = metres * np.array(moving_objects.resting_matrix(target).translation)
        return self.props.setdefault(target, Prop(target.name_full, self.pieces_of(target), origin, triangles))

    def _conflict(self, prop: Object) -> str:
        if not self._has_still_root:
            return "cannot be moved by a figure whose root is animated or tilted"
        moved = self._casting.used_as(*PROP_KINDS)
        if above := next((each for each in figures.ancestors(prop) if each in moved), None):
            return f'is a child of "{above.name}", which a figure moves too: clear its parent'
        return prop_tracks.conflict_of(prop)

    @property
    def _has_still_root(self) -> bool:
        is_upright = rot.unit(self.to_shared[:3, 2])[2] > np.cos(MAX_ROOT_TILT)
        return bool(is_upright) and all(map(moving_objects.is_keyed_in_place, self._movers))

    def _clip(self, row: Any, target: Object | None) -> Clip:
        if not target and not row.filepath:
            raise HumanGLError("Choose a .bvh file or an armature")
        clip = clips.from_armature(self.context, target) if target else clips.from_file(self.context, row.filepath)
        self.warnings[row] = ". ".join(clip.warnings)
        return Clip(fit(clip.motion, self.poser.skeleton, np.zeros(3), 0.0, True), clip.motion.fps)

    def _mark_of(self, row: Any, target: Object) -> Mark:
        mark = self._mark(target)
        if row.kind not in SEATING_KINDS:
            return mark
        if mark.corners is None and self._scene_set.rows_of([target, *self._scene_set.descendants_of(target)]):
            cause = "is animated" if moving_objects.movers_of(target) else "has no solid faces that show or render"
            raise HumanGLError(f'"{target.name}" {cause}, so a figure cannot get onto it: choose another object')
        return replace(
            mark, taken=transform_points(np.linalg.inv(self.to_shared), self._casting.bystanders.sitting_on(target))
        )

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
            matrix = np.linalg.pinv(self.poser.to_world) @ np.array(moving_objects.resting_matrix(obj))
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
