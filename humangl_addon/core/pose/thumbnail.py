"""A small picture of a pose, by casting rays at its boxes. It needs no GPU, so saved poses get one too."""

import numpy as np

from ..body.body import FACE
from ..body.presets import ADULT
from ..body.proportions import Shape
from ..math import cube
from ..math import rotations as rot
from ..math.arrays import Colors
from . import stored_poses
from .skeleton import Skeleton
from .stored_poses import StoredPose

_RIGHT, _UP, _BACK = rot.to_matrix(rot.from_euler(np.radians((76, 0, 42)))).T
_LIGHT = rot.unit(_BACK + 0.7 * _UP - 0.6 * _RIGHT)


def render(stored: StoredPose, size: int) -> Colors:
    """RGBA rows from the bottom up, in display colours."""
    skeleton = Skeleton.of_shape(ADULT, Shape(1))
    joints = skeleton.joints(stored_poses.fit(stored, skeleton, skeleton.rest()))
    boxes = {name: joint @ skeleton.box(name) for name, joint in joints.items()}
    flat = {name: cube.corners_of(box) @ np.array([_RIGHT, _UP]).T for name, box in boxes.items()}
    points = np.concatenate(list(flat.values()))
    middle, half = (points.min(0) + points.max(0)) / 2, max(np.ptp(points, axis=0).max() * 0.53, 0.42)
    xs, ys = (centre + np.linspace(-half, half, 2 * size) for centre in middle)

    picture, depth = np.zeros((2 * size, 2 * size, 4)), np.full((2 * size, 2 * size), np.inf)
    colors = ADULT.colors(ADULT.palette)
    for name, box in boxes.items():
        columns, rows = (
            slice(*np.searchsorted(at, (seen.min(), seen.max()))) for at, seen in zip((xs, ys), flat[name].T)
        )
        distances, axes = cube.hits(box, xs[columns, None] * _RIGHT + ys[rows, None, None] * _UP + 100 * _BACK, -_BACK)
        facing = np.sign(_BACK @ box[:3, :3])
        paints = np.array(
            [colors[FACE if ADULT.parts[name].has_face and (axis, facing[1]) == (1, -1) else name] for axis in range(3)]
        )
        lit = paints * (0.35 + 0.75 * np.maximum(_LIGHT @ rot.unit_columns(box[:3, :3]) * facing, 0))[:, None]
        nearer = distances < depth[rows, columns]
        depth[rows, columns][nearer] = distances[nearer]
        picture[rows, columns][nearer] = np.c_[np.minimum(lit, 1) ** (1 / 2.2), np.ones(3)][axes[nearer]]
    return np.asarray(picture.reshape(size, 2, size, 2, 4).mean(axis=(1, 3)))
