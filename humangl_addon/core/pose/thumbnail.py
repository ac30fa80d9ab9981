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
from ..math.arrays import Colors, Indices, ModelRotations, Table, Vectors
from . import pair_poses, stored_poses
from .pair_poses import PairPose
from .stored_poses import StoredPose

# A view is a camera's rotation, as in Blender: the camera looks along its own −Z, with Y up.
THREE_QUARTER_VIEW = rot.from_euler(np.radians((78, 0, 38)))
_SIDE_VIEW = rot.from_euler(np.radians((80, 0, 70)))
_FRONT_VIEW = rot.from_euler(np.radians((80, 0, 12)))
# The direction to the light, in camera space: above, behind and to the left of the camera.
_LIGHT = rot.unit((-0.6, 0.7, 1))
_LANDMARKS = [bone for chain in CHAINS for bone in chain.bones]
_MARGIN = 1.06  # the picture's width over the subject's
_MIN_POSE_WIDTH = 0.75  # figure heights that the picture of a whole pose spans
_RIGHT_VIEW_GAIN = 1.3  # how many times wider the limbs must spread from the right for that view to be chosen
_AMBIENT_LIGHT = 0.2  # linear intensity
_DIFFUSE_LIGHT = 0.95  # linear intensity
_DISPLAY_GAMMA = 2.2  # exponent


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
    corners, colors = map(
        np.concatenate, zip(*(_lit_triangles(skeleton, pose, None, view) for pose in (poses[0], second)))
    )
    return _filling_the_picture(corners, colors, size, _MIN_POSE_WIDTH)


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
    return _filling_the_picture(*_lit_triangles(skeleton, pose, parts, view), size, min_width)


def _filling_the_picture(corners: Vectors, colors: Vectors, size: int, min_width: float) -> Colors:
    low, high = corners.min((0, 1)), corners.max((0, 1))
    width = max((high - low)[:2].max() * _MARGIN, min_width)
    # Four samples to a pixel smooth the edges.
    samples = _rasterised(((corners - (low + high) / 2) / width + 0.5) * 2 * size - 0.5, colors, 2 * size)
    pixels = (samples[::2, ::2] + samples[::2, 1::2] + samples[1::2, ::2] + samples[1::2, 1::2]) / 4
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


def _lit_triangles(
    skeleton: Skeleton, pose: Pose, parts: Sequence[str] | None, view: ModelRotations
) -> tuple[Vectors, Vectors]:
    """Returns the triangles' corners in camera space, and their lit colours. Both shapes are (triangles, 3, 3)."""
    body, to_camera = skeleton.body, rot.to_matrix(view).T
    paints = body.colors(body.palette)
    corners, normals, colors = [], [], []
    for name, joint in skeleton.joints(pose, parts).items():
        part, box = body.parts[name], to_camera @ (joint @ skeleton.box(name))[:3]
        corners.append((part.surface.vertices @ box[:, :3].T + box[:, 3])[part.surface.triangles])
        normals.append(_corner_normals(part.surface).reshape(-1, 3) @ np.linalg.inv(box[:, :3]))
        colors.append(np.where(part.surface.marked_triangles[:, None] & part.has_face, paints[FACE], paints[name]))
    lambert = np.maximum(rot.unit(np.concatenate(normals)) @ _LIGHT, 0).reshape(-1, 3, 1)
    light = _AMBIENT_LIGHT + _DIFFUSE_LIGHT * lambert
    return np.concatenate(corners), np.minimum(np.concatenate(colors)[:, None] * light, 1) ** (1 / _DISPLAY_GAMMA)


def _rasterised(corners: Vectors, colors: Vectors, size: int) -> Colors:
    """Draws the front-facing triangles with barycentric colours. Corners are in pixels, and a larger Z is nearer."""
    areas = rot.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
    corners, colors, areas = (each[areas > 1e-9] for each in (corners, colors, areas))
    triangles, columns, rows = _bounding_box_pixels(corners[..., :2])
    x, y = corners[triangles, :, 0] - columns[:, None], corners[triangles, :, 1] - rows[:, None]
    after, before = [1, 2, 0], [2, 0, 1]
    weights = (x[:, after] * y[:, before] - x[:, before] * y[:, after]) / areas[triangles, None]
    is_inside = (weights > -1e-9).all(-1)
    triangles, weights, pixels = triangles[is_inside], weights[is_inside], (rows * size + columns)[is_inside]
    nearest_first = np.argsort(-rot.dot(weights, corners[triangles, :, 2]))
    shown = nearest_first[np.unique(pixels[nearest_first], return_index=True)[1]]
    samples = np.zeros((size * size, 4))
    samples[pixels[shown], :3] = np.einsum("pc,pci->pi", weights[shown], colors[triangles[shown]])
    samples[pixels[shown], 3] = 1
    return samples.reshape(size, size, 4)


def _bounding_box_pixels(outlines: Table) -> tuple[Indices, Indices, Indices]:
    """Returns the triangle, column and row of every pixel in each triangle's bounding box."""
    firsts = np.ceil(outlines.min(1)).astype(int)
    spans = np.floor(outlines.max(1)).astype(int) + 1 - firsts
    counts = spans.prod(-1)
    triangles = np.repeat(np.arange(len(counts)), counts)
    rows, columns = np.divmod(np.arange(len(triangles)) - (counts.cumsum() - counts)[triangles], spans[triangles, 0])
    return triangles, firsts[triangles, 0] + columns, firsts[triangles, 1] + rows
