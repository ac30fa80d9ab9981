"""Finds the animated objects that cross a figure's path, and says when one of them hits the figure.

A figure does not avoid such an object, because the user usually times one of them to the other.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.anim.pose import Pose
from ...core.body.humanoid import label
from ...core.locomotion.performer import Performer
from ...core.math import rotations as rot
from ...core.math.arrays import Indices, Matrices, ModelMatrices
from ...core.math.channels import transform_points
from ...core.world import boxes
from ...core.world.boxes import Boxes
from ...core.world.collision import Obstacles
from ..animation import timeline
from ..figure.figures import data
from ..world import shape_cache
from ..world.scene_set import SceneSet
from ..world.shape_cache import ObjectShape
from .figure_ground import FigureGround
from .signatures import placement_digest

# The space that an object passes through is measured on at most this many frames.
SWEEP_SAMPLES = 64
# An object that goes less deep into the figure only touches it.
MIN_HIT_DEPTH = 0.02  # metres
# The body reaches no further than this from its hips.
BODY_REACH = 1.4  # leg lengths
FRAMES_AT_ONCE = 96


@dataclass(frozen=True)
class MovingObstacle:
    obj: Object
    shape: ObjectShape
    # This changes when the object's animation or its shape does.
    checksum: int


# Each object's session id gives the checksum and the frames of its last sweep, and the boxes that it passed through.
_sweeps: dict[int, tuple[tuple[int, range], Boxes]] = {}


def near(ground: FigureGround, space: Boxes) -> list[MovingObstacle]:
    """Returns the objects that pass through the space on any frame, even if they are hidden."""
    scene_set, found = ground.scene_set, []
    objects = [obj for obj in scene_set.moving_scenery if ground.is_watched(obj) and not ground.carries_along(obj)]
    for obj, shape in zip(
        objects, shape_cache.shapes_of(scene_set.context, objects, scene_set.visibility, ground.frame)
    ):
        content = placement_digest(obj), [geometry.checksum for geometry in shape.geometries]
        obstacle = MovingObstacle(obj, shape, zlib.crc32(repr(content).encode()))
        if shape.geometries and boxes.touching(_swept_space(scene_set, obstacle), space).any():
            found.append(obstacle)
    return found


def warn_of_hits(ground: FigureGround, performer: Performer, clip: Pose, to_root: Matrices, space: Boxes) -> None:
    """Adds a warning to the beat in which each object first hits the figure.

    The clip starts on the first frame of the beats, and `to_root` converts from model space to the root's space.
    """
    root, scene_set = ground.root, ground.scene_set
    beats, hips = data(root).beats, clip.shift + performer.skeleton.offset(clip.body.top)
    reach = boxes.grown(boxes.around(hips[:, None]), BODY_REACH * performer.leg_length)
    for obstacle in near(ground, space) if beats else ():
        if not scene_set.visibility.renders_or_shows(obstacle.obj, ground.frame):
            continue
        is_near = boxes.touching(
            boxes.transformed(reach, ground.root_matrix @ to_root), _swept_space(scene_set, obstacle)
        )
        (rows,) = np.nonzero(is_near | bool(ground.movers))
        for start in range(0, len(rows), FRAMES_AT_ONCE):
            own_rows = rows[start : start + FRAMES_AT_ONCE]
            played = timeline.played_matrices(
                scene_set.context, [root, obstacle.obj], (ground.frame + own_rows).tolist()
            )
            matrices = np.linalg.pinv(played[:, 0] @ to_root) @ played[:, 1]
            if hit := _first_hit(performer, clip, own_rows, obstacle.shape, np.nan_to_num(matrices)):
                frame = ground.frame + hit[0]
                beat = next((row for row in beats if frame <= row.frame_end), beats[-1])
                warning = f'"{obstacle.obj.name}" hits the {label(hit[1]).lower()} on frame {frame}: change the timing'
                beat.warning = ". ".join(filter(None, (beat.warning, warning)))
                break


def forget() -> None:
    _sweeps.clear()


def _swept_space(scene_set: SceneSet, obstacle: MovingObstacle) -> Boxes:
    obj, shape = obstacle.obj, obstacle.shape
    frames = timeline.animated_frames(scene_set.context.scene, [obj]) or range(1)
    if obj.session_uid not in _sweeps or _sweeps[obj.session_uid][0] != (obstacle.checksum, frames):
        samples = np.linspace(frames[0], frames[-1], np.clip(len(frames), 2, SWEEP_SAMPLES)).round().astype(int)
        bounds = boxes.hull(boxes.transformed(np.array([each.bounds for each in shape.geometries]), shape.matrices))
        placed = boxes.transformed(bounds, timeline.played_matrices(scene_set.context, [obj], samples.tolist())[:, 0])
        swept = boxes.around(np.concatenate([placed[:-1], placed[1:]], axis=1))
        _sweeps[obj.session_uid] = (obstacle.checksum, frames), swept
    return _sweeps[obj.session_uid][1]


def _first_hit(
    performer: Performer, clip: Pose, rows: Indices, shape: ObjectShape, matrices: ModelMatrices
) -> tuple[int, str] | None:
    """Returns the first row on which the object is inside the figure, and the part that it is deepest in."""
    # The test is in the object's space, which is scaled to metres.
    scale = np.append(np.maximum(rot.length(matrices[:, :3, :3].swapaxes(1, 2)).max(0), rot.TINY), 1)
    meshes = zip(shape.geometries, np.diag(scale) @ shape.matrices)
    triangles = [transform_points(matrix, each.vertices[each.triangles]) for each, matrix in meshes]
    obstacles, to_object = Obstacles({"": np.concatenate(triangles)}), np.linalg.pinv(matrices / scale)
    # An object that is scaled to nothing is not there.
    is_there = np.abs(np.linalg.det(matrices / scale)) > 1e-3
    joints = performer.skeleton.joints(clip.frames(rows), performer.hulls.parts)
    placed = ((performer.hulls.of_part(part), to_object @ joint) for part, joint in joints.items())
    depths = np.array([obstacles.penetration([part], len(rows)).depths * is_there for part in placed])
    for row in np.flatnonzero(depths.max(0) > MIN_HIT_DEPTH)[:1]:
        return int(rows[row]), list(joints)[depths[:, row].argmax()]
    return None
