"""Reads a figure's beats and gestures out of the scene, into its model space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Context, Object
from mathutils import Matrix, Vector

from ...core.body.body import Region
from ...core.errors import HumanGLError
from ...core.math.arrays import LocalVectors, Matrices, ModelVectors, WorldMatrices
from ...core.motion.script import Beat, Gesture, Mark
from ...core.pose.stored_poses import StoredPose
from ..animation import animating, timeline
from ..figure.figures import data
from ..pose import saved_poses
from ..pose.posing import Poser
from ..solids import SceneGround, is_scenery
from . import clips, movement

# The kinds that take an object, and those that cannot do without.
BEATS_WITH_TARGET = ("WALK", "RUN", "TURN", "SIT", "JUMP", "CLIP")
GESTURES_WITH_TARGET, AIMED_GESTURES = ("WAVE", "POINT", "LOOK", "REACH"), ("POINT", "LOOK", "REACH")
# For each corner of `Object.bound_box`, the axes on which it is at the high end.
BOUND_BOX_ORDER = np.array([(x, y, z) for x in (0, 1) for y, z in ((0, 0), (0, 1), (1, 1), (1, 0))], bool)


class Reader:
    """What moves is read on the performance's first frame, and a gesture's object on each of its frames."""

    def __init__(self, context: Context, poser: Poser) -> None:
        self.context, self.poser, self.root = context, poser, poser.figure.root
        self.first: int = data(self.root).start_frame
        self._movers = movement.movers_of(self.root)
        # From the model space to the root's.
        self._floor = np.linalg.pinv(np.array(self.root.matrix_world)) @ poser.to_world

    def ground(self) -> SceneGround:
        """What moves is no ground, unless it carries the figure."""
        to_world = self.poser.to_world
        if self.root in self._movers:
            to_world = self._played([self.root], [self.first])[0, 0] @ self._floor
        return SceneGround(
            self.context, to_world, lambda obj: is_scenery(obj) and movement.movers_of(obj) <= self._movers
        )

    def beat(self, row: Any) -> Beat:
        if not np.isfinite(row.seconds):
            raise HumanGLError("Its time must be a number")
        target = _target_of(row) if row.kind in BEATS_WITH_TARGET else None
        if row.kind != "CLIP":
            return Beat(row.kind, self._mark(target) if target else None, row.seconds, _pose_of(row))
        if not target and not row.filepath:
            raise HumanGLError("Choose a .bvh file or an armature")
        clip = clips.from_armature(self.context, target) if target else clips.from_file(self.context, row.filepath)
        row.warning = ". ".join(clip.warnings)
        return Beat(row.kind, None, row.seconds, clip=clip.motion)

    def gesture(self, row: Any) -> Gesture:
        if row.frame_end <= row.frame_start:
            raise HumanGLError(f"The last frame, {row.frame_end}, must come after the first, {row.frame_start}")
        frames = range(row.frame_start, row.frame_end + 1)
        animating.require_size(len(frames), 1)
        target = _target_of(row) if row.kind in GESTURES_WITH_TARGET else None
        if not target and row.kind in AIMED_GESTURES:
            raise HumanGLError(f"Choose something to {row.kind.lower()} {'for' if row.kind == 'REACH' else 'at'}")
        places = self._in_model(target, frames)[:, :3, 3] if target else None
        region = Region[row.region] if row.region in ("LEFT_ARM", "RIGHT_ARM") else None
        return Gesture(row.kind, frames[0] - self.first, frames[-1] - self.first, places, _pose_of(row), region)

    def _mark(self, obj: Object) -> Mark:
        (matrix,) = self._in_model(obj, [self.first])

        def placed(points: Any) -> ModelVectors:
            return np.asarray(np.array(points) @ matrix[:3, :3].T + matrix[:3, 3])

        if obj.type == "CURVE":
            points, is_closed = animating.line_of(obj)
            return Mark(obj.name, placed(np.concatenate([points, points[:1]]) if is_closed else points))
        pieces = self._pieces(obj)
        if not pieces:
            return Mark(obj.name, placed([(0, 0, 0)]))
        points = np.concatenate(list(pieces.values()))
        bounds = np.where(BOUND_BOX_ORDER, points.max(0), points.min(0))
        return Mark(obj.name, placed([(0, 0, 0)]), placed(bounds), frozenset(piece.name for piece in pieces))

    def _pieces(self, obj: Object) -> dict[Object, LocalVectors]:
        """The corners of its meshes in its own space. A chair is often the children of an Empty, or an instance."""
        below = [child for child in obj.children_recursive if is_scenery(child) and child.visible_get()]
        matrices = {obj: Matrix()} | {child: obj.matrix_world.inverted_safe() @ child.matrix_world for child in below}
        for holder, matrix in list(matrices.items()):
            if holder.instance_type == "COLLECTION" and (held := holder.instance_collection):
                moved = matrix @ Matrix.Translation(-held.instance_offset)
                matrices |= {each: moved @ each.matrix_world for each in held.all_objects}
        depsgraph = self.context.view_layer.depsgraph
        return {
            each: np.array([matrix @ Vector(corner) for corner in each.evaluated_get(depsgraph).bound_box])
            for each, matrix in matrices.items()
            if each.type == "MESH"
        }

    def _in_model(self, obj: Object, frames: Sequence[int]) -> Matrices:
        if movement.movers_of(obj) == self._movers and obj.visible_get():
            matrices = np.tile(np.linalg.pinv(self.poser.to_world) @ np.array(obj.matrix_world), (len(frames), 1, 1))
        else:
            roots, worlds = self._played([self.root, obj], frames).swapaxes(0, 1)
            matrices = np.linalg.pinv(roots @ self._floor) @ worlds
        if not np.isfinite(matrices).all():
            raise HumanGLError(f'The place of "{obj.name}" is not finite')
        return matrices

    def _played(self, objects: Sequence[Object], frames: Sequence[int]) -> WorldMatrices:
        with timeline.playback(self.context, objects) as play:
            return np.array([[np.array(each.matrix_world) for each in play(frame)] for frame in frames])


def _target_of(row: Any) -> Object | None:
    if row.target is None and row.target_name:
        raise HumanGLError(f'"{row.target_name}" has been deleted')
    target: Object | None = row.target
    return target


def _pose_of(row: Any) -> StoredPose | None:
    if row.kind == "POSE" and not row.pose:
        raise HumanGLError("Choose a pose")
    return saved_poses.find(row.pose) if row.kind == "POSE" else None
