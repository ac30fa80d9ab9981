"""Renders thumbnails of a posed body with a software rasteriser. It needs no GPU, so saved poses get one too."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..body.body import FACE
from ..body.humanoid import CHAINS
from ..body.mannequin import MANNEQUIN
from ..body.proportions import Shape
from ..body.surfaces import Surface
from ..math import rotations as rot
from ..math.arrays import Colors, ModelRotations, Vectors
from ..picture import passes
from ..picture.camera import Camera
from ..picture.rasteriser import Triangles
from . import pair_poses, stored_poses
from .pair_poses import PairPose
from .stored_poses import StoredPose

# A view is a camera's rotation, as in Blender: the camera looks along its own −Z, with Y up.
THREE_QUARTER_VIEW = rot.from_euler(np.radians((78, 0, 38)))
_SIDE_VIEW = rot.from_euler(np.radians((80, 0, 70)))
_FRONT_VIEW = rot.from_euler(np.radians((80, 0, 12)))
_LANDMARKS = [bone for chain in CHAINS for bone in chain.bones]
_MARGIN = 1.06  # the picture's width over the subject's
_MIN_POSE_WIDTH = 0.75  # figure heights that the picture of a whole pose spans
_RIGHT_VIEW_GAIN = 1.3  # how many times wider the limbs must spread from the right for that view to be chosen


def render(stored: StoredPose, size: int) -> Colors:
    """Renders the Mannequin in a pose. The view is from its left, unless the pose is much clearer from its right."""
    skeleton = _mannequin()
    pose = stored_poses.fit(stored, skeleton, skeleton.rest())
    places = np.array([joint[:3, 3] for joint in skeleton.joints(pose, _LANDMARKS).values()])
    views = THREE_QUARTER_VIEW, rot.mirrored(THREE_QUARTER_VIEW)
    from_left, from_right = (np.std(places @ rot.rotate(view, rot.X)) for view in views)
    view = views[int(from_right > _RIGHT_VIEW_GAIN * from_left)]
    return picture(skeleton, pose, size, view=view, min_width=_MIN_POSE_WIDTH)


def render_pair(pair: PairPose, size: int) -> Colors:
    skeleton = _mannequin()
    poses, placement, _ = pair_poses.roughly_fitted(pair, [skeleton] * 2)
    second = poses[1].turned(np.radians(pair.heading)).moved(placement[:3, 3])
    view = _SIDE_VIEW if abs(pair.place[1]) > abs(pair.place[0]) else _FRONT_VIEW
    triangles = Triangles.joined([_triangles(skeleton, pose, None, view) for pose in (poses[0], second)])
    return _filling_the_picture(triangles, size, _MIN_POSE_WIDTH)


def picture(
    skeleton: Skeleton,
    pose: Pose,
    size: int,
    parts: Sequence[str] | None = None,
    view: ModelRotations = THREE_QUARTER_VIEW,
    min_width: float = 0.0,
) -> Colors:
    """Renders these parts, or all, as RGBA rows from the bottom up, in display colours.

    The parts fill the picture, but it spans at least `min_width` metres.
    """
    return _filling_the_picture(_triangles(skeleton, pose, parts, view), size, min_width)


def _filling_the_picture(triangles: Triangles, size: int, min_width: float) -> Colors:
    low, high = triangles.corners.min((0, 1)), triangles.corners.max((0, 1))
    focal = np.full(2, size / max((high - low)[:2].max() * _MARGIN, min_width))
    centre = size / 2 - (low + high)[:2] / 2 * focal * (1, -1)
    camera = Camera(np.eye(4), True, centre, focal, (size, size), (-high[2] - 1, np.inf))
    pixels = passes.draw(triangles, camera, [passes.SHADED])[passes.SHADED][::-1] / 255
    pixels[..., :3] *= pixels[..., 3:]
    return np.asarray(pixels)


@cache
def _mannequin() -> Skeleton:
    return Skeleton.of_shape(MANNEQUIN, Shape(1))


@cache
def _corner_normals(surface: Surface) -> Vectors:
    """Returns the normal at each corner of each triangle, in the unit cube. The shape is (triangles, 3, 3)."""
    a, b, c = surface.vertices[surface.triangles.T]
    flat = np.repeat(rot.cross(b - a, c - a)[:, None], 3, axis=1)
    if not surface.is_smooth:
        return flat
    summed = np.zeros_like(surface.vertices)
    np.add.at(summed, surface.triangles, flat)
    return np.asarray(summed[surface.triangles])


def _triangles(skeleton: Skeleton, pose: Pose, parts: Sequence[str] | None, view: ModelRotations) -> Triangles:
    body, to_camera = skeleton.body, rot.to_matrix(view).T
    paints, groups = body.colors(body.palette), []
    for name, joint in skeleton.joints(pose, parts).items():
        part, box = body.parts[name], to_camera @ (joint @ skeleton.box(name))[:3]
        corners = (part.surface.vertices @ box[:, :3].T + box[:, 3])[part.surface.triangles]
        normals = rot.unit(_corner_normals(part.surface) @ np.linalg.inv(box[:, :3]))
        colors = np.where(part.surface.marked_triangles[:, None] & part.has_face, paints[FACE], paints[name])
        groups.append(Triangles(corners, normals, colors, np.zeros(len(corners), int)))
    return Triangles.joined(groups)
