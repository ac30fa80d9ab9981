"""Changes the shape and the part sizes of an existing figure.

The proportions are stored in the delta channels. The ordinary channels belong to the user and the user's keys.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.body.proportions import RestPlacement, Shape, sizes_for
from ...core.math.arrays import Scales
from ..figure import characters
from ..figure.figures import Figure, data, figure_of, with_mirror_joint
from ..figure.measurements import places_of, resize_markers, store_shape
from ..pose.posing import Poser
from . import key_refitting, pose_keeping

# As a fraction of the part's size. A smaller offset of a joint is rounding noise, and not a move by the user.
MIN_USER_OFFSET = 1e-5


def set_shape(figures: Sequence[Figure], shape: Shape) -> None:
    """Applies a shape. A part that the user has resized keeps its ratio to the size that the shape gives it."""
    for figure in figures:
        characters.require_own_shape(figure.root)
    with reshaping(figures, is_whole_shape=True):
        for figure in figures:
            store_shape(figure.root, shape)
            for name, size in sizes_for(figure.body, shape).items():
                if joint := figure.joints.get(name):
                    _resize(figure, joint, np.divide(data(joint).box_size, data(joint).base_size) * size)
                    data(joint).base_size = size


def set_size(joint: Object, size: Sequence[float]) -> None:
    figure = figure_of(joint)
    characters.require_own_shape(figure.root)
    with reshaping([figure]):
        for each in with_mirror_joint(joint, figure):
            _resize(figure, each, np.array(size))


def reset_parts(parts: Sequence[tuple[Figure, list[Object]]]) -> None:
    """Resets the size and the transform of parts. Each entry of `parts` is a figure and the joints to reset in it."""
    for figure, joints in parts:
        # Affect Only Parents leaves parent inverses on the child joints, and these are cleared here.
        # If the box has one too, they come from Ctrl+A and must stay.
        rotated_alone = [
            each for each in joints if all(box.matrix_parent_inverse == Matrix() for box in figure.boxes_of(each))
        ]
        for child in figure.joints.values():
            if child.parent in rotated_alone:
                child.matrix_parent_inverse = Matrix()
    with reshaping([figure for figure, _ in parts]):
        for figure, joints in parts:
            for joint in joints:
                _resize(figure, joint, np.array(data(joint).base_size))
    for joint in (joint for _, joints in parts for joint in joints):
        joint.location = joint.rotation_euler = (0, 0, 0)
        joint.rotation_quaternion, joint.rotation_axis_angle = (1, 0, 0, 0), (0, 0, 1, 0)
        joint.scale = (1, 1, 1)


@contextmanager
def reshaping(figures: Sequence[Figure], is_whole_shape: bool = False) -> Iterator[None]:
    """Moves the joints to fit the sizes that are set inside the `with` block, and keeps the figures on their floors."""
    # The joints of a cut-off limb cannot be laid out, but its boxes can still be resized.
    rooted = [figure for figure in figures if figure.has_root]
    readings = [key_refitting.read(Poser(figure)) for figure in rooted if figure.is_whole and figure.root.is_editable]
    old_places = [places_of(figure) for figure in rooted]
    with pose_keeping.kept(rooted, holds_only=not is_whole_shape):
        yield
        _move_joints(rooted, old_places)
        key_refitting.refit([(before, Poser(before.poser.figure)) for before in readings])


def _move_joints(figures: Sequence[Figure], old_places: Sequence[dict[str, RestPlacement]]) -> None:
    for figure, places in zip(figures, old_places):
        for name, place in resize_markers(figure).items():
            if joint := figure.joints.get(name):
                # Transforms to Deltas adds the user's own move to the delta location, and that move must stay.
                user_offset = np.array(joint.delta_location) - places[name].joint
                is_moved = np.abs(user_offset) > MIN_USER_OFFSET * place.size.max()
                joint.delta_location = (place.joint + user_offset * is_moved).tolist()


def _resize(figure: Figure, joint: Object, size: Scales) -> None:
    """Scales the box by the ratio of the sizes, because Ctrl+A may have moved its old size and offset into the mesh."""
    old = np.array(data(joint).box_size)
    data(joint).box_size = size.tolist()
    for box in figure.boxes_of(joint):
        ratio = np.array(data(joint).box_size) / old
        box.delta_location, box.delta_scale = (ratio * box.delta_location).tolist(), (ratio * box.delta_scale).tolist()
